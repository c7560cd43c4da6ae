//! The players in a save. One who was on the network waits, out of play, for a client in its slot.

use std::collections::BTreeMap;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::SaveError;
use crate::vm::{Result, ensure};
use crate::world::clients::{Client, Driver, Input, Tally, plain_name};
use crate::world::field::V_ANGLE;
use crate::world::messages::svc;
use crate::world::session::InfoKeys;
use crate::world::{Game, Server, Settings};

/// The client in each slot, and the players who wait for one.
type Seating = (Vec<Option<Client>>, BTreeMap<usize, Client>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedPlayer {
    slot: usize,
    name: BString,
    colors: u8,
    driver: Driver,
    in_game: bool,
    input: Input,
    /// As bits, since games keep all sorts of things in them.
    parms: [u32; 16],
    tally: Tally,
    #[serde(default)]
    keys: InfoKeys,
    #[serde(default)]
    has_colors_field: bool,
    was_alive: bool,
    jump_is_spent: bool,
}

impl SavedPlayer {
    fn into_client(self) -> Client {
        Client {
            name: plain_name(&self.name),
            colors: self.colors,
            driver: self.driver,
            connection: None,
            in_game: self.in_game,
            input: self.input,
            parms: self.parms.map(f32::from_bits),
            tally: self.tally,
            keys: self.keys,
            has_colors_field: self.has_colors_field,
            was_alive: self.was_alive,
            jump_is_spent: self.jump_is_spent,
        }
    }

    pub fn all_of(game: &Game) -> Vec<Self> {
        let players = (0..game.host.session.clients.len()).filter_map(|slot| {
            let present = game.client(slot).filter(|client| client.in_game || !is_remote(client));
            let client = present.or(game.host.level.awaited.get(&slot))?.clone();
            Some(Self {
                slot,
                name: client.name.into(),
                colors: client.colors,
                driver: client.driver,
                in_game: client.in_game,
                input: client.input,
                parms: client.parms.map(f32::to_bits),
                tally: client.tally,
                keys: client.keys,
                has_colors_field: client.has_colors_field,
                was_alive: client.was_alive,
                jump_is_spent: client.jump_is_spent,
            })
        });
        players.collect()
    }

    /// Gives the slots to the saved players and to the remote clients that the server has now.
    pub fn seat(players: &[Self], slots: usize, server: &Server) -> Result<Seating, SaveError> {
        let present = &server.game.host.session.clients;
        let remote = |slot: usize| present.get(slot)?.as_ref().filter(|client| is_remote(client));
        ensure(slots <= Settings::MAX_PLAYERS, "players")?;
        let is_served = server.settings.expects_clients || (0..present.len()).any(|slot| remote(slot).is_some());
        if is_served && slots != present.len() {
            let cause =
                format!("it has {slots} player slots, and this server {}: start it with as many", present.len());
            return Err(SaveError::Refused(cause));
        }
        let signing_on = |slot| remote(slot).map(|client| Client { in_game: false, ..client.clone() });
        let (mut clients, mut awaited): Seating = ((0..slots).map(signing_on).collect(), BTreeMap::new());
        for player in players {
            let is_sound = player.slot < slots && !matches!(&player.driver, Driver::Simulated(bot) if !bot.is_sound());
            ensure(is_sound, "players")?;
            let (slot, in_game, client) = (player.slot, player.in_game, player.clone().into_client());
            // A client keeps its slot, and takes over from a bot that had it.
            if is_remote(&client) || remote(slot).is_some() {
                awaited.extend(in_game.then_some((slot, Client { driver: Driver::Remote, ..client })));
            } else {
                clients[slot] = Some(client);
            }
        }
        Ok((clients, awaited))
    }
}

fn is_remote(client: &Client) -> bool {
    matches!(client.driver, Driver::Remote)
}

impl Game {
    /// Lets a remote client go on as the saved player of its slot, and says whether there was one.
    pub(in crate::world) fn take_over(&mut self, slot: usize) -> Result<bool> {
        let saved = self.host.level.awaited.remove(&slot);
        let Some((saved, client)) = saved.zip(self.client_mut(slot).filter(|client| is_remote(client))) else {
            return Ok(false);
        };
        let (name, colors) = (client.name.clone(), client.colors);
        let (is_renamed, is_recoloured) = (name != saved.name, colors != saved.colors);
        *client = Client { connection: client.connection, ..saved };
        if is_renamed {
            self.rename(slot, &name)?;
        }
        if is_recoloured {
            self.set_colors(slot, colors);
        }
        let view = self.at(self.player(slot), V_ANGLE);
        self.mailbox(slot).reliable.byte(svc::SET_ANGLE).angle(view.x).angle(view.y).angle(0.0);
        Ok(true)
    }
}
