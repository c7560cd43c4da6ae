//! The messages that QuakeC writes itself, a value at a time.

use super::CHORE_COST;
use crate::value::{Entity, Str, Vec3, truncate};
use crate::vm::{Host, Linker, Machine, Result};
use crate::world::messages::Buffer;
use crate::world::{Game, World};

pub fn register(linker: &mut Linker<World>) {
    for (number, name) in [(52, "WriteByte"), (53, "WriteChar")] {
        linker.func(number, name, |game: &mut Game, to: f32, n: f32| {
            write(game, to, |out, _| out.byte(truncate(n) as u8))
        });
    }
    linker.func(54, "WriteShort", |game: &mut Game, to: f32, n: f32| write(game, to, |out, _| out.short(truncate(n))));
    linker.func(55, "WriteLong", |game: &mut Game, to: f32, n: f32| write(game, to, |out, _| out.long(truncate(n))));
    linker.func(56, "WriteCoord", |game: &mut Game, to: f32, n: f32| write(game, to, |out, _| out.coord(n)));
    linker.func(57, "WriteAngle", |game: &mut Game, to: f32, n: f32| write(game, to, |out, _| out.angle(n)));
    linker.func(58, "WriteString", |game: &mut Game, to: f32, text: Str| {
        let text = game.translation(text).unwrap_or_else(|| game.string(text).to_vec());
        game.charge(CHORE_COST + text.len() as u32);
        write(game, to, |out, _| out.text(&text))
    });
    linker.func(59, "WriteEntity", |game: &mut Game, to: f32, entity: Entity| {
        write(game, to, |out, machine| out.short(machine.number(entity) as i32))
    });
    linker.func(280, "WriteFloat", |game: &mut Game, to: f32, n: f32| {
        write(game, to, |out, _| out.raw(&n.to_le_bytes()))
    });
    linker
        .func(456, "WriteUnterminatedString", |game: &mut Game, to: f32, text: Str| {
            let length = game.string(text).len() as u32;
            game.charge(CHORE_COST + length / 4);
            write(game, to, |out, machine| out.raw(machine.string(text)))
        })
        .extension("DP_SV_WRITEUNTERMINATEDSTRING");
    linker.func(82, "multicast", multicast);
}

/// Writes to where one of QuakeC's `MSG_*` numbers says.
#[inline]
fn write(
    game: &mut Game,
    to: f32,
    write: impl for<'a> FnOnce(&'a mut Buffer, &Machine) -> &'a mut Buffer,
) -> Result<()> {
    let buffer = match truncate(to) {
        0 => &mut game.host.session.messages.everyone.unreliable,
        1 => match game.slot_of(game.check_entity(game.ask_caller(|g| g.msg_entity))?) {
            Some(slot) => &mut game.host.session.messages.clients[slot].reliable,
            None => return Ok(()),
        },
        2 => &mut game.host.session.messages.everyone.reliable,
        3 => &mut game.host.session.messages.sign_on,
        4 => &mut game.host.session.messages.multicast,
        _ => {
            game.host.warn("a message is written to a destination that does not exist, and is dropped");
            return Ok(());
        }
    };
    write(buffer, &game.machine);
    Ok(())
}

/// Sends what was written for it to all clients, or to those in hearing or sight of a place. Hearing reaches everyone.
fn multicast(game: &mut Game, origin: Vec3, to: f32) -> Result<()> {
    let (is_reliable, needs_sight) = (to >= 3.0, to == 2.0 || to == 5.0);
    let message = game.host.session.messages.multicast.bytes().unwrap_or_default().to_vec();
    game.host.session.messages.multicast.clear();
    game.charge(2 * CHORE_COST + message.len() as u32 / 8);
    if message.is_empty() {
        return Ok(());
    }
    let seen = game.seen_from(origin);
    for slot in game.taken_slots() {
        game.charge(CHORE_COST + message.len() as u32 / 8);
        if !needs_sight || seen.contains(game.leaf_at(game.eyes(game.player(slot)))) {
            let mailbox = game.mailbox(slot);
            if is_reliable { &mut mailbox.reliable } else { &mut mailbox.unreliable }.raw(&message);
        }
    }
    Ok(())
}
