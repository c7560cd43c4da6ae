//! Who a player is: its name, its colours and its other info keys.

use super::client::{name_bytes, plain_name};
use crate::builtins::parse_int;
use crate::link::ProgsId;
use crate::text::Shown;
use crate::value::{Entity, truncate};
use crate::vm::{Host, Result};
use crate::world::Game;
use crate::world::field::*;

/// The last colour of Quake's palette that is not full-bright.
const LAST_COLOR: u8 = 13;

impl Game {
    pub(in crate::world) fn rename(&mut self, slot: usize, name: &[u8]) -> Result<()> {
        let name = plain_name(name);
        let string = self.intern(&name)?;
        if let Some(client) = self.client_mut(slot) {
            client.name = name;
            self.put(self.player(slot), NETNAME, string);
        }
        Ok(())
    }

    pub(in crate::world) fn set_colors(&mut self, slot: usize, colors: u8) {
        let has_field = self.has(CLIENTCOLORS);
        let Some(client) = self.client_mut(slot) else { return };
        (client.colors, client.has_colors_field) = (colors, has_field);
        self.put(self.player(slot), TEAM, f32::from(colors & 15) + 1.0);
        self.put(self.player(slot), CLIENTCOLORS, colors.into());
    }
}

/// Grants a client's wish for other colours, or leaves it to the game's `SV_ChangeTeam` if there is one.
pub(in crate::world) fn ask_for_colors(game: &mut Game, slot: usize, shirt: u8, trousers: u8) -> Result<()> {
    // The entity of a saved player is not this client's until it takes over.
    let is_its_own = !game.host.session.clients.has_saved_player(slot);
    let Some(function) = game.entry_point(ProgsId::BASE, "SV_ChangeTeam").filter(|_| is_its_own) else {
        game.set_colors(slot, shirt.min(LAST_COLOR) << 4 | trousers.min(LAST_COLOR));
        return Ok(());
    };
    game.set_arg(0, f32::from(shirt << 4 | trousers));
    game.sync_time();
    game.call_on(function, game.player(slot), Entity::WORLD)
}

/// Takes over what the game has written to a player's `netname` and `clientcolors`.
pub(in crate::world) fn adopt_identity(game: &mut Game, slot: usize, player: Entity) {
    let Some(client) = game.client(slot).filter(|client| client.in_game) else { return };
    let netname = game.text_at(player, NETNAME);
    if netname != client.name && !netname.is_empty() && !name_bytes(netname).eq(client.name.iter().copied()) {
        let name = plain_name(netname);
        game.client_mut(slot).into_iter().for_each(|client| client.name.clone_from(&name));
    }
    if !game.has(CLIENTCOLORS) {
        return;
    }
    let written = truncate(game.at(player, CLIENTCOLORS)) as u8;
    let Some(client) = game.client_mut(slot) else { return };
    if std::mem::replace(&mut client.has_colors_field, true) || written != 0 {
        client.colors = written;
    } else {
        // An addon has just brought the field.
        let colors = client.colors;
        game.put(player, CLIENTCOLORS, colors.into());
    }
}

/// Sets one of a client's info keys. Those for its name and colours change them.
pub(in crate::world) fn set_player_key(game: &mut Game, slot: usize, key: &[u8], value: &[u8]) -> Result<()> {
    let Some(client) = game.client_mut(slot) else { return Ok(()) };
    let (colors, color) = (client.colors, parse_int(value) as u8 & 15);
    match key {
        b"name" => game.rename(slot, value)?,
        b"topcolor" => game.set_colors(slot, color << 4 | colors & 15),
        b"bottomcolor" => game.set_colors(slot, colors & !15 | color),
        _ => {
            if let Err(full) = client.keys.set(key, value) {
                game.host.warn(&format!("player {} does not get the key {:.32}: {full}", slot + 1, Shown(key)));
            }
        }
    }
    Ok(())
}
