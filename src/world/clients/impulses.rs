//! Shows each impulse to mutators once, though a game may leave it in its field for many frames.

use crate::value::Entity;
use crate::vm::Result;
use crate::world::Game;
use crate::world::field::*;

/// Precedes `PlayerPreThink`.
#[inline]
pub(in crate::world) fn offer_impulse(game: &mut Game, slot: usize, player: Entity) -> Result<()> {
    let number = game.at(player, IMPULSE);
    let Some(client) = game.client_mut(slot) else { return Ok(()) };
    let is_new = std::mem::replace(&mut client.waiting_impulse, number.to_bits()) != number.to_bits();
    if is_new && number != 0.0 { raise(game, slot, player, number) } else { Ok(()) }
}

/// Follows `PlayerPostThink`. Once the game has cleared an impulse, the same number is a new one.
#[inline]
pub(in crate::world) fn note_impulse(game: &mut Game, slot: usize, player: Entity) {
    let bits = game.at(player, IMPULSE).to_bits();
    if let Some(client) = game.client_mut(slot).filter(|client| client.waiting_impulse != bits) {
        client.waiting_impulse = 0;
    }
}

#[cold]
fn raise(game: &mut Game, slot: usize, player: Entity, number: f32) -> Result<()> {
    game.sync_time();
    if game.raise_impulse(player, number)? {
        game.put(player, IMPULSE, 0.0);
    }
    // A hook may have put another in its place.
    let bits = game.at(player, IMPULSE).to_bits();
    game.client_mut(slot).into_iter().for_each(|client| client.waiting_impulse = bits);
    Ok(())
}
