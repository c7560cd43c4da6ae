//! Guards the builtins that send to players, and counts the bytes that the engine's buffers would hold.

use super::binding::{Guard, Plain};
use crate::target::rules::Hazard;
use crate::value::{Entity, truncate};
use crate::vm::Result;
use crate::world::Game;
use crate::world::field::*;

const BROADCAST: i32 = 0;
const ONE: i32 = 1;
const ALL: i32 = 2;
const INIT: i32 = 3;
const ENTITY: i32 = 5;
/// An engine drops a sound or a puff of particles unless this much room is left.
const EFFECT_ROOM: u32 = 21;
/// An engine whose sign-on has parts leaves this much room in the present one for each spawn function.
const SPAWNING_ROOM: u32 = 512;

/// How many bytes each of the engine's buffers holds.
#[derive(Clone, Default)]
pub(super) struct Messages {
    pub datagram: u32,
    pub reliable: u32,
    /// Those of the present part, if it has several.
    sign_on: u32,
    /// The entity whose spawn function last wrote to the sign-on.
    writer: Option<Entity>,
    pub statics: u32,
    /// How many calls from the engine had returned at the last write.
    returns: u64,
}

pub(super) fn guard(builtin: &str) -> Option<Guard> {
    Some(match builtin {
        "WriteByte" | "WriteChar" => |game, plain| write(game, plain, 1),
        "WriteShort" | "WriteEntity" => |game, plain| write(game, plain, 2),
        "WriteLong" | "WriteFloat" => |game, plain| write(game, plain, 4),
        "WriteCoord" => |game, plain| write(game, plain, game.rules().number_bytes().0),
        "WriteAngle" => |game, plain| write(game, plain, game.rules().number_bytes().1),
        "WriteString" => |game, plain| write(game, plain, game.string(game.arg(1)).len() as u32 + 1),
        "WriteUnterminatedString" => |game, plain| write(game, plain, game.string(game.arg(1)).len() as u32),
        "particle" => |game, plain| {
            game.count_effect(6);
            plain(game)
        },
        "multicast" => |game, plain| {
            let reach = truncate(game.arg(1));
            if !game.rules().multicast_reaches().contains(&reach) {
                game.forbid(Hazard::BadMulticast, &[&reach], format_args!("{reach} is no reach for multicast"))?;
            }
            plain(game)
        },
        "sprint" | "centerprint" | "ex_sprint" | "ex_centerprint" => {
            |game, plain| check_buffer(game, game.arg(0)).and_then(|()| plain(game))
        }
        "stuffcmd" => |game, plain| {
            require_slot(game, game.arg(0), Hazard::StuffToNonClient)?;
            check_buffer(game, game.arg(0)).and_then(|()| plain(game))
        },
        "setspawnparms" => {
            |game, plain| require_slot(game, game.arg(0), Hazard::ParmsOfNonClient).and_then(|()| plain(game))
        }
        "clientcommand" => {
            |game, plain| require_slot(game, game.arg(0), Hazard::CommandOfNonClient).and_then(|()| plain(game))
        }
        _ => return None,
    })
}

/// The slot that an entity is for, whether or not somebody has it.
fn slot_for(game: &Game, entity: Entity) -> Option<usize> {
    (game.number(entity) as usize).checked_sub(1).filter(|&slot| slot < game.host.slots())
}

fn require_slot(game: &Game, entity: Entity, hazard: Hazard) -> Result<()> {
    if slot_for(game, entity).is_some() {
        return Ok(());
    }
    game.forbid(hazard, &[], format_args!("{} is not a player", game.describe_entity(entity)))
}

/// An engine gives a slot its buffer when a player first takes it.
fn check_buffer(game: &Game, entity: Entity) -> Result<()> {
    let is_unused = |&slot: &usize| game.client(slot).is_none() && !game.referee().used_slots.contains(slot);
    let Some(slot) = slot_for(game, entity).filter(is_unused) else { return Ok(()) };
    game.forbid(Hazard::EmptySlot, &[], format_args!("a message is for player {}, whose slot is empty", slot + 1))
}

fn write(game: &mut Game, plain: Plain<'_>, bytes: u32) -> Result<()> {
    let (destination, capacity) = (truncate(game.arg(0)), game.referee().capacity);
    let (returns, sends_at_once) = (game.returns_to_engine(), game.rules().broadcasts_at_once());
    let messages = &mut game.referee_mut().messages;
    match destination {
        BROADCAST => {
            if std::mem::replace(&mut messages.returns, returns) != returns && sends_at_once {
                messages.datagram = 0;
            }
            messages.datagram = messages.datagram.saturating_add(bytes);
            check_room(game, Hazard::FullDatagram, game.referee().messages.datagram, capacity.datagram)?;
        }
        ALL => {
            messages.reliable = messages.reliable.saturating_add(bytes);
            check_room(game, Hazard::FullReliable, game.referee().messages.reliable, capacity.reliable)?;
        }
        ONE => {
            let player = game.caller_global(|g| g.msg_entity);
            require_slot(game, player, Hazard::WriteToNonClient)?;
            check_buffer(game, player)?;
            if !game.is_entity(player) {
                return Ok(());
            }
        }
        INIT if game.referee().has_spawned => {
            game.forbid(Hazard::LateSignOn, &[], "MSG_INIT is written to after the map has spawned")?;
            add_to_sign_on(game, 0, bytes)?;
        }
        INIT => {
            let writer = Some(game.this());
            let is_first = std::mem::replace(&mut game.referee_mut().messages.writer, writer) != writer;
            add_to_sign_on(game, if is_first { SPAWNING_ROOM } else { 0 }, bytes)?;
        }
        ENTITY if game.rules().has_destination(ENTITY) => {
            game.forbid(Hazard::NoEntityMessage, &[], "MSG_ENTITY is written to while no entity is being sent")?;
        }
        _ if game.rules().has_destination(destination) => {}
        _ => game.forbid(Hazard::BadDestination, &[], format_args!("{destination} is no destination for a message"))?,
    }
    plain(game)
}

fn check_room(game: &Game, hazard: Hazard, bytes: u32, room: u32) -> Result<()> {
    if bytes <= room {
        return Ok(());
    }
    let buffer = match hazard {
        Hazard::FullDatagram => "one frame's MSG_BROADCAST, with its sounds and particles,",
        Hazard::FullReliable => "one frame's MSG_ALL",
        _ => "the sign-on, with MSG_INIT, static entities, ambient sounds and baselines,",
    };
    game.forbid(hazard, &[], format_args!("{buffer} takes more than {room} bytes"))
}

/// Counts bytes of the sign-on. If that has parts, a new one starts unless so much room is left.
fn add_to_sign_on(game: &mut Game, wanted_room: u32, bytes: u32) -> Result<()> {
    let referee = game.referee_mut();
    let (part, used) = (referee.rules.sign_on_part(), &mut referee.messages.sign_on);
    if part.is_some_and(|part| *used + wanted_room > part) {
        *used = 0;
    }
    *used = used.saturating_add(bytes);
    let (used, room) = (*used, part.unwrap_or(referee.capacity.signon));
    check_room(game, Hazard::FullSignOn, used, room)
}

impl Game {
    /// Counts a message for everyone that has a place and so many more bytes, and is dropped if it does not fit.
    pub(super) fn count_effect(&mut self, bytes: u32) {
        let referee = self.referee_mut();
        if referee.rules.broadcasts_at_once() {
            referee.messages.datagram = 0;
        } else if referee.messages.datagram.saturating_add(EFFECT_ROOM) <= referee.capacity.datagram {
            referee.messages.datagram += bytes + 3 * referee.rules.number_bytes().0;
        }
    }

    pub(super) fn count_ambient_sound(&mut self) -> Result<()> {
        let bytes = 4 + 3 * self.rules().number_bytes().0;
        if self.rules().sign_on_holds().0 { add_to_sign_on(self, bytes, bytes) } else { Ok(()) }
    }

    pub(super) fn count_static(&mut self, entity: Entity) -> Result<()> {
        self.referee_mut().messages.statics += 1;
        let bytes = state_bytes(self, entity);
        if self.rules().sign_on_holds().0 { add_to_sign_on(self, bytes, bytes) } else { Ok(()) }
    }

    pub(super) fn count_baseline(&mut self, entity: Entity) -> Result<()> {
        let bytes = 2 + state_bytes(self, entity);
        if self.rules().sign_on_holds().1 { add_to_sign_on(self, bytes, bytes) } else { Ok(()) }
    }
}

/// What it takes to say how an entity looks and where it is. Numbers that need a second byte bring a byte of flags.
fn state_bytes(game: &Game, entity: Entity) -> u32 {
    let (coordinate, angle) = game.rules().number_bytes();
    let wide = [MODELINDEX, FRAME].into_iter().filter(|&key| game.at(entity, key) >= 256.0).count() as u32;
    5 + 3 * (coordinate + angle) + wide + wide.min(1)
}
