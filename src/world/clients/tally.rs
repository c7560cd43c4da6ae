//! Counts each player's deaths and injuries.

use super::Driver;
use crate::value::Entity;
use crate::vm::Result;
use crate::world::Game;
use crate::world::field::*;

/// What has happened to a player, over all levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    /// How often it died.
    pub deaths: u64,
    /// In how many frames it was hurt and lived. Fatal blows are left out, as one telefrag would drown the rest.
    pub hits_taken: u64,
    /// By how much in all, counting what its armour stopped.
    pub damage_taken: f64,
}

impl Game {
    /// Notices that a player has died or come back. A life can begin and end within one frame, so this follows each
    /// call in which games respawn a player.
    #[inline]
    pub(in crate::world) fn note_life(&mut self, slot: usize, player: Entity) {
        let is_alive = self.at(player, HEALTH) > 0.0;
        if self.client(slot).is_some_and(|client| client.was_alive != is_alive) {
            self.set_alive(slot, is_alive);
        }
    }

    /// Closes a frame in which a player took `damage`.
    pub(super) fn note_damage(&mut self, slot: usize, player: Entity, damage: f32) {
        self.note_life(slot, player);
        if let Some(client) = self.client_mut(slot).filter(|client| client.was_alive && damage != 0.0) {
            client.tally.hits_taken += 1;
            client.tally.damage_taken += f64::from(damage);
        }
    }

    /// Asks the game to kill a player. id's puts it back in the same call, so the lost frags are the sign of a death.
    pub(in crate::world) fn commit_suicide(&mut self, slot: usize) -> Result<()> {
        let player = self.player(slot);
        let frags = self.at(player, FRAGS);
        self.note_life(slot, player);
        self.enter_at(|g| g.ClientKill, player)?;
        if self.at(player, FRAGS) < frags {
            self.set_alive(slot, false);
        }
        self.note_life(slot, player);
        Ok(())
    }

    #[cold]
    fn set_alive(&mut self, slot: usize, is_alive: bool) {
        let (origin, time) = (self.at(self.player(slot), ORIGIN), self.host.level.time);
        let Some(client) = self.client_mut(slot) else { return };
        client.tally.deaths += u64::from(std::mem::replace(&mut client.was_alive, is_alive) && !is_alive);
        if let Driver::Simulated(bot) = &mut client.driver {
            if is_alive { bot.respawn.appear_at(origin) } else { bot.respawn.die_at(time) }
        }
    }
}
