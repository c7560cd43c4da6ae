//! The players: joining, leaving, their keys, and what they are told.

mod identity;
mod printing;
mod tally;

use std::net::SocketAddr;
use std::time::Duration;

use serde::Serialize;

pub(super) use self::identity::{is_harmless, plain_name};
use super::Game;
pub use super::bots::Bot;
use super::field::*;
pub use super::globals::Parms;
use super::messages::{Mailbox, svc};
use super::session::InfoKeys;
use crate::builtins::Random;
use crate::text::Shown;
use crate::value::{Entity, Vec3};
use crate::vm::Result;
pub use tally::Tally;

/// What decides a player's moves.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum Driver {
    /// Whoever calls [`Game::set_input`], such as a network server.
    Remote,
    /// The world's own simulation of a player.
    Simulated(Box<Bot>),
    /// The QuakeC, which made the player with `spawnclient` and writes its `movement` and buttons.
    Script,
}

/// What a player is doing with its keys and mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Input {
    /// Where it looks: pitch, yaw and roll.
    pub view: Vec3,
    /// The speeds that it wants forward, to the right and up.
    pub keys: Vec3,
    /// The fire button.
    pub attack: bool,
    /// The jump button.
    pub jump: bool,
    /// A one-off request, such as for a weapon, or 0.
    pub impulse: u8,
}

/// How a player on the network is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Connection {
    /// Where it is.
    pub address: SocketAddr,
    /// How long a packet takes there and back.
    pub ping: Duration,
}

/// A player who has a slot.
#[derive(Clone, Debug)]
pub struct Client {
    /// Its name.
    pub name: Vec<u8>,
    /// The colour of its shirt in the upper four bits, and that of its trousers in the lower.
    pub colors: u8,
    /// What decides its moves.
    pub driver: Driver,
    /// Its connection, which a network server fills in.
    pub connection: Option<Connection>,
    /// Whether it has entered the current level.
    pub in_game: bool,
    /// Its latest input.
    pub input: Input,
    /// What it brought into this level.
    pub parms: Parms,
    /// What has happened to it.
    pub tally: Tally,
    /// The info keys that it or the game has set.
    pub(super) keys: InfoKeys,
    /// Its colours have been written to a `clientcolors` field, so that a change there is the game's.
    pub(super) has_colors_field: bool,
    pub(super) was_alive: bool,
    /// It has jumped, and not let go of the button since.
    pub(super) jump_is_spent: bool,
}

/// A line of the scoreboard.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The number of the player's entity.
    pub entity: u32,
    /// Its name, safe to show.
    pub name: String,
    /// Its score.
    pub frags: i32,
    /// The world does not know this of a bot that the QuakeC runs by itself.
    #[serde(flatten)]
    pub tally: Option<Tally>,
}

impl Game {
    /// The client in a slot.
    #[inline]
    pub fn client(&self, slot: usize) -> Option<&Client> {
        self.host.session.clients.get(slot)?.as_ref()
    }

    pub(super) fn client_mut(&mut self, slot: usize) -> Option<&mut Client> {
        self.host.session.clients.get_mut(slot)?.as_mut()
    }

    /// The slots that have a client.
    pub fn taken_slots(&self) -> Vec<usize> {
        (0..self.host.session.clients.len()).filter(|&slot| self.client(slot).is_some()).collect()
    }

    /// The entity of a slot.
    pub fn player(&self, slot: usize) -> Entity {
        self.entity(slot as u32 + 1).unwrap_or(Entity::WORLD)
    }

    /// The slot of an entity, if a client is in it.
    pub fn slot_of(&self, entity: Entity) -> Option<usize> {
        (self.number(entity) as usize).checked_sub(1).filter(|&slot| self.client(slot).is_some())
    }

    /// Gives a new client the first free slot, if there is one. It is not in the game until it is [admitted](Self::admit).
    pub fn connect(&mut self, name: &[u8], driver: Driver) -> Result<Option<usize>> {
        let Some(slot) = self.host.session.clients.iter().position(Option::is_none) else { return Ok(None) };
        let is_remote = matches!(driver, Driver::Remote);
        self.host.session.messages.clients[slot].clear();
        self.host.session.clients[slot] = Some(Client {
            name: plain_name(name),
            colors: 0,
            driver,
            connection: None,
            in_game: false,
            input: Input::default(),
            parms: Parms::default(),
            tally: Tally::default(),
            keys: InfoKeys::default(),
            has_colors_field: false,
            was_alive: false,
            jump_is_spent: false,
        });
        if !is_remote {
            self.host.level.awaited.remove(&slot);
        }
        if !self.host.level.awaited.contains_key(&slot) {
            self.start_afresh(slot)?;
        }
        Ok(Some(slot))
    }

    /// Puts a simulated player into the game, if a slot is free.
    pub fn add_bot(&mut self) -> Result<Option<usize>> {
        let Some(free) = self.host.session.clients.iter().position(Option::is_none) else { return Ok(None) };
        let random = &mut self.host.session.state.random;
        let bot = Bot::new(Random::new(u64::from(random.bits()) << 32 | u64::from(random.bits())));
        self.connect(format!("bot{}", free + 1).as_bytes(), Driver::Simulated(Box::new(bot)))?;
        // Red and blue trousers make two teams.
        self.set_colors(free, (free % 14) as u8 * 16 + if free % 2 == 0 { 4 } else { 13 });
        self.admit(free)?;
        Ok(Some(free))
    }

    /// Gives a client what a new player starts with.
    pub(super) fn start_afresh(&mut self, slot: usize) -> Result<()> {
        self.enter_at(|g| g.SetNewParms, self.player(slot))?;
        self.keep_parms(slot);
        Ok(())
    }

    /// Asks the game what a client takes along to the next level.
    pub(super) fn pack_up(&mut self, slot: usize) -> Result<()> {
        if self.client(slot).is_some_and(|client| client.in_game) {
            self.enter_at(|g| g.SetChangeParms, self.player(slot))?;
            self.keep_parms(slot);
            self.adopt_identity(slot, self.player(slot));
        }
        Ok(())
    }

    fn keep_parms(&mut self, slot: usize) {
        let parms = self.ask_parms();
        if let Some(client) = self.client_mut(slot) {
            client.parms = parms;
        }
    }

    /// Puts a client into the level. A remote one needs this after each change of level.
    pub fn admit(&mut self, slot: usize) -> Result<()> {
        if self.client(slot).is_some() && self.take_over(slot)? {
            return Ok(());
        }
        let Some(client) = self.client_mut(slot).filter(|client| !client.in_game) else { return Ok(()) };
        (client.in_game, client.was_alive, client.input) = (true, false, Input::default());
        let (name, colors, parms) = (client.name.clone(), client.colors, client.parms);
        let player = self.player(slot);
        self.prepare_player(slot);
        self.rename(slot, &name)?;
        self.set_colors(slot, colors);
        if self.host.level.quakeworld {
            self.put(player, TEAM, 0.0);
        }
        self.tell_parms(parms);
        self.enter_at(|g| g.ClientConnect, player)?;
        self.enter_at(|g| g.PutClientInServer, player)?;
        self.note_life(slot, player);
        Ok(())
    }

    /// Makes a slot's entity that of a player who has just come.
    pub(super) fn prepare_player(&mut self, slot: usize) {
        let player = self.player(slot);
        self.clear_entity(player);
        self.put(player, COLORMAP, slot as f32 + 1.0);
        if self.host.level.quakeworld {
            self.put(player, GRAVITY, 1.0);
            self.put(player, MAXSPEED, self.rule(|r| r.sv_maxspeed));
        }
    }

    /// Takes a client out of the game and frees its slot.
    pub fn disconnect(&mut self, slot: usize) -> Result<()> {
        let was_in_game = self.client_mut(slot).is_some_and(|client| std::mem::take(&mut client.in_game));
        let player = self.player(slot);
        let outcome = if was_in_game { self.enter_at(|g| g.ClientDisconnect, player) } else { Ok(()) };
        let has_left = self.host.session.clients.get_mut(slot).and_then(Option::take).is_some();
        if has_left && !self.host.level.awaited.contains_key(&slot) {
            self.put(player, FRAGS, 0.0);
            self.put(player, CLIENTCOLORS, 0.0);
            self.put(player, NETNAME, Default::default());
            self.forget(player);
        }
        outcome
    }

    /// Takes a client's input. Its keys stay down until the next.
    pub fn set_input(&mut self, slot: usize, input: Input) {
        let Some(client) = self.client_mut(slot).filter(|client| client.in_game) else { return };
        client.input = input;
        let player = self.player(slot);
        self.put(player, V_ANGLE, input.view);
        self.put(player, MOVEMENT, input.keys);
        self.put(player, BUTTON0, input.attack.into());
        self.put(player, BUTTON2, input.jump.into());
        if input.impulse != 0 {
            self.put(player, IMPULSE, input.impulse.into());
        }
    }

    /// Lets every player's keys act, before anything moves.
    pub(super) fn steer_players(&mut self) {
        for slot in 0..self.host.session.clients.len() {
            let player = self.player(slot);
            let Some(client) = self.client_mut(slot).filter(|client| client.in_game) else { continue };
            let keys = match std::mem::replace(&mut client.driver, Driver::Remote) {
                Driver::Remote => client.input.keys,
                mut driver => {
                    let input = match &mut driver {
                        Driver::Simulated(bot) => bot.decide(self, player),
                        _ => self.scripted_input(player),
                    };
                    self.set_input(slot, input);
                    self.client_mut(slot).expect("no QuakeC has run since it was found").driver = driver;
                    input.keys
                }
            };
            self.steer(player, keys);
        }
    }

    fn scripted_input(&self, player: Entity) -> Input {
        let (attack, jump) = (self.at(player, BUTTON0) != 0.0, self.at(player, BUTTON2) != 0.0);
        Input { view: self.at(player, V_ANGLE), keys: self.at(player, MOVEMENT), attack, jump, impulse: 0 }
    }

    /// Tells every player of the harm that it took in this frame, and of a view that the game has forced on it.
    pub(super) fn brief_players(&mut self) {
        for slot in 0..self.host.session.clients.len() {
            if !self.client(slot).is_some_and(|client| client.in_game) {
                continue;
            }
            let player = self.player(slot);
            self.adopt_identity(slot, player);
            let (taken, stopped) = (self.at(player, DMG_TAKE), self.at(player, DMG_SAVE));
            let is_hit = taken != 0.0 || stopped != 0.0;
            if is_hit {
                let source = self.center(self.at(player, DMG_INFLICTOR));
                self.mailbox(slot).unreliable.raw(&[svc::DAMAGE, stopped as u8, taken as u8]).position(source);
                self.put(player, DMG_TAKE, 0.0);
                self.put(player, DMG_SAVE, 0.0);
            }
            let forced_view = (self.at(player, FIXANGLE) != 0.0).then(|| self.at(player, ANGLES));
            if let Some(view) = forced_view {
                self.mailbox(slot).unreliable.byte(svc::SET_ANGLE).angle(view.x).angle(view.y).angle(view.z);
                self.put(player, FIXANGLE, 0.0);
            }
            self.note_damage(slot, player, taken + stopped);
            let Some(client) = self.client_mut(slot) else { continue };
            if let (Driver::Simulated(bot), Some(view)) = (&mut client.driver, forced_view) {
                bot.find_itself_facing(view);
            }
        }
    }

    pub(super) fn mailbox(&mut self, slot: usize) -> &mut Mailbox {
        &mut self.host.session.messages.clients[slot]
    }

    /// The scoreboard, best first. It includes the bots that a game runs by itself, in slots or as ordinary entities.
    pub fn scores(&self) -> Vec<Score> {
        let score = |entity: Entity| {
            let (number, frags) = (self.number(entity), self.at(entity, FRAGS) as i32);
            let (name, client) =
                (self.text_at(entity, NETNAME), self.slot_of(entity).and_then(|slot| self.client(slot)));
            let has_slot = (1..=self.host.session.clients.len()).contains(&(number as usize));
            let plays = client.is_some() || !name.is_empty() && (has_slot || frags != 0);
            let tally = client.map(|client| client.tally);
            plays.then(|| Score { entity: number, name: Shown(name).to_string(), frags, tally })
        };
        let mut scores: Vec<Score> = self.entities().filter_map(score).collect();
        scores.sort_by_key(|score| std::cmp::Reverse(score.frags));
        scores
    }
}
