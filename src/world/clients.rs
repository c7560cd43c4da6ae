//! The players: joining, leaving, their keys, and what they are told.

mod client;
mod identity;
mod impulses;
mod slots;
mod tally;

use serde::Serialize;

pub(crate) use self::client::Connection;
pub(super) use self::client::is_harmless;
use self::client::plain_name;
pub use self::client::{Client, Driver, Input, Tally};
pub(super) use self::identity::{adopt_identity, ask_for_colors, set_player_key};
pub(super) use self::impulses::{note_impulse, offer_impulse};
pub(crate) use self::slots::Clients;
pub(super) use self::tally::{commit_suicide, note_life};
use super::Game;
use super::addons::lasting;
use super::bots::Bot;
use super::events::{Event, Mailbox};
use super::field::*;
use super::globals::Pick;
use super::physics::{run_command, steer};
use crate::builtins::Random;
use crate::text::Shown;
use crate::value::{Entity, Func, Vec3};
use crate::vm::Result;

/// The longest time that one command can move a player for.
const MAX_COMMAND_SECONDS: f64 = 1.0;
/// The time that handing a message to one client takes, beside its length.
const COST_PER_CLIENT: usize = 30;

/// A line of the scoreboard.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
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
        self.host.session.clients.get(slot)
    }

    pub(super) fn client_mut(&mut self, slot: usize) -> Option<&mut Client> {
        self.host.session.clients.get_mut(slot)
    }

    pub(crate) fn is_playing(&self, slot: usize) -> bool {
        self.host.session.clients.playing(slot).is_some()
    }

    /// The slots that have a client.
    pub fn taken_slots(&self) -> Vec<usize> {
        self.host.session.clients.iter().map(|(slot, _)| slot).collect()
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
        let Some(slot) = self.host.session.clients.free_slot() else { return Ok(None) };
        self.mailbox(slot).clear();
        self.host.session.clients.insert(Client { slot, name: plain_name(name), driver, ..Client::default() });
        if !self.host.session.clients.has_saved_player(slot) {
            set_new_parms(self, slot)?;
        }
        Ok(Some(slot))
    }

    /// Puts a simulated player into the game, if a slot is free.
    pub fn add_bot(&mut self) -> Result<Option<usize>> {
        let Some(free) = self.host.session.clients.free_slot() else { return Ok(None) };
        let random = &mut self.host.session.state.random;
        let bot = Bot::new(Random::new(u64::from(random.bits()) << 32 | u64::from(random.bits())));
        self.connect(format!("bot{}", free + 1).as_bytes(), Driver::Simulated(Box::new(bot)))?;
        // Red and blue trousers make two teams.
        self.set_colors(free, (free % 14) as u8 * 16 + if free % 2 == 0 { 4 } else { 13 });
        self.admit(free)?;
        Ok(Some(free))
    }

    /// Puts a client into the level. A remote one needs this after each change of level.
    pub fn admit(&mut self, slot: usize) -> Result<()> {
        if self.client(slot).is_some() && take_over(self, slot)? {
            return Ok(());
        }
        let Some(client) = self.client_mut(slot).filter(|client| !client.in_game) else { return Ok(()) };
        (client.in_game, client.was_alive, client.input) = (true, false, Input::default());
        let (name, colors, parms) = (client.name.clone(), client.colors, client.parms);
        let player = self.player(slot);
        self.prepare_player(slot);
        self.rename(slot, &name)?;
        self.set_colors(slot, colors);
        if !self.host.level.family.starts_on_team() {
            self.put(player, TEAM, 0.0);
        }
        self.put_parms(parms);
        lasting::put_back_fields(self, slot)?;
        self.call_entry(|g| g.ClientConnect, player)?;
        self.call_entry(|g| g.PutClientInServer, player)?;
        note_life(self, slot, player);
        Ok(())
    }

    /// Makes a slot's entity that of a player who has just come.
    pub(super) fn prepare_player(&mut self, slot: usize) {
        let player = self.player(slot);
        self.clear_entity(player);
        self.put(player, COLORMAP, slot as f32 + 1.0);
        self.host.level.family.prepare_player(self, player);
    }

    /// Takes a client out of the game and frees its slot.
    pub fn disconnect(&mut self, slot: usize) -> Result<()> {
        let was_in_game = self.client_mut(slot).is_some_and(|client| std::mem::take(&mut client.in_game));
        let player = self.player(slot);
        let outcome = if was_in_game { self.call_entry(|g| g.ClientDisconnect, player) } else { Ok(()) };
        let has_left = self.host.session.clients.remove(slot).is_some();
        if has_left && !self.host.session.clients.has_saved_player(slot) {
            self.put(player, FRAGS, 0.0);
            self.put(player, CLIENTCOLORS, 0.0);
            self.put(player, NETNAME, Default::default());
            self.forget(player);
        }
        outcome
    }

    /// Takes a client's input. Its keys stay down until the next, and each frame moves the player by them.
    pub fn set_input(&mut self, slot: usize, input: Input) {
        let Some(client) = self.client_mut(slot).filter(|client| client.in_game) else { return };
        (client.input, client.has_moved) = (input, None);
        let player = self.player(slot);
        self.put(player, V_ANGLE, input.view);
        self.put(player, MOVEMENT, input.keys);
        self.put(player, BUTTON0, input.attack.into());
        self.put(player, BUTTON2, input.jump.into());
        if input.impulse != 0 {
            self.put(player, IMPULSE, input.impulse.into());
        }
    }

    /// Moves a player by one command that lasts `seconds`, up to one, and runs the game's functions for that player.
    ///
    /// Call it between frames. From then on, frames leave the player where it is, until the next [`Self::set_input`].
    pub fn move_player(&mut self, slot: usize, input: Input, seconds: f64) -> Result<()> {
        let Some(&Client { has_moved, .. }) = self.host.session.clients.playing(slot) else { return Ok(()) };
        self.set_input(slot, input);
        let seconds = if seconds > 0.0 { seconds.min(MAX_COMMAND_SECONDS) } else { 0.0 };
        self.client_mut(slot).into_iter().for_each(|client| client.has_moved = Some(true));
        run_command(self, slot, input.keys, seconds, has_moved != Some(true))
    }

    pub(super) fn mailbox(&mut self, slot: usize) -> &mut Mailbox {
        &mut self.host.session.events.players[slot]
    }

    /// Prints on the server's console, unless the loop budget does not cover it.
    pub(super) fn print(&mut self, text: &[u8]) {
        self.charge_for_printing(text);
        if !self.is_running() || !self.has_overrun() {
            self.host.output.print(text);
        }
    }

    /// Prints on one client's console.
    pub fn print_to(&mut self, slot: usize, text: &[u8]) {
        self.charge_for_sending(text, 1);
        if let Some(mailbox) = self.host.session.events.players.get_mut(slot) {
            mailbox.reliable.push_text(Event::Print, text);
        }
    }

    /// Prints on every client's console, and on the server's.
    pub fn print_to_all(&mut self, text: &[u8]) {
        self.charge_for_sending(text, self.host.slots());
        self.host.session.events.everyone.reliable.push_text(Event::Print, text);
        self.print(text.strip_prefix(b"\x01").unwrap_or(text));
    }

    /// Charges the loop budget for sending text to so many clients.
    pub(super) fn charge_for_sending(&mut self, text: &[u8], clients: usize) {
        self.charge_for(clients.saturating_mul(COST_PER_CLIENT + text.len()));
    }

    /// The scoreboard, best first. It includes the bots that a game runs by itself, in slots or as ordinary entities.
    pub fn scores(&self) -> Vec<Score> {
        let score = |entity: Entity| {
            let (number, frags) = (self.number(entity), self.at(entity, FRAGS) as i32);
            let (name, client) =
                (self.text_at(entity, NETNAME), self.slot_of(entity).and_then(|slot| self.client(slot)));
            let has_slot = (1..=self.host.slots()).contains(&(number as usize));
            let plays = client.is_some() || !name.is_empty() && (has_slot || frags != 0);
            let tally = client.map(|client| client.tally);
            plays.then(|| Score { entity: number, name: Shown(name).to_string(), frags, tally })
        };
        let mut scores: Vec<Score> = self.entities().filter_map(score).collect();
        scores.sort_by_key(|score| std::cmp::Reverse(score.frags));
        scores
    }
}

pub(super) fn set_new_parms(game: &mut Game, slot: usize) -> Result<()> {
    ask_for_parms(game, slot, |g| g.SetNewParms)
}

/// Asks the game what a client takes along to the next level.
pub(super) fn set_change_parms(game: &mut Game, slot: usize) -> Result<()> {
    if game.is_playing(slot) {
        ask_for_parms(game, slot, |g| g.SetChangeParms)?;
        adopt_identity(game, slot, game.player(slot));
    }
    Ok(())
}

fn ask_for_parms(game: &mut Game, slot: usize, entry: impl Pick<Func>) -> Result<()> {
    game.call_entry(entry, game.player(slot))?;
    let parms = game.parms();
    game.client_mut(slot).into_iter().for_each(|client| client.parms = parms);
    Ok(())
}

/// Lets every player's keys act, before anything moves.
pub(super) fn steer_players(game: &mut Game) {
    for slot in 0..game.host.slots() {
        let player = game.player(slot);
        let Some(client) = game.client_mut(slot).filter(|it| it.in_game && it.moves_with_frames()) else { continue };
        let keys = match std::mem::replace(&mut client.driver, Driver::Remote) {
            Driver::Remote => client.input.keys,
            mut driver => {
                let input = match &mut driver {
                    Driver::Simulated(bot) => bot.decide(game, player),
                    Driver::Console(puppet) => puppet.decide(game.host.level.frame_time as f32),
                    _ => scripted_input(game, player),
                };
                game.set_input(slot, input);
                game.client_mut(slot).expect("no QuakeC has run since it was found").driver = driver;
                input.keys
            }
        };
        steer(game, player, keys);
    }
}

fn scripted_input(game: &Game, player: Entity) -> Input {
    let (attack, jump) = (game.at(player, BUTTON0) != 0.0, game.at(player, BUTTON2) != 0.0);
    Input { view: game.at(player, V_ANGLE), keys: game.at(player, MOVEMENT), attack, jump, impulse: 0 }
}

/// Tells every player of the harm that it took in this frame, and of a view that the game has forced on it.
pub(super) fn end_frame(game: &mut Game) {
    for slot in 0..game.host.slots() {
        if !game.is_playing(slot) {
            continue;
        }
        let player = game.player(slot);
        adopt_identity(game, slot, player);
        let (taken, saved) = (game.at(player, DMG_TAKE), game.at(player, DMG_SAVE));
        if taken != 0.0 || saved != 0.0 {
            let source = game.center(game.at(player, DMG_INFLICTOR));
            game.mailbox(slot).unreliable.push(Event::Damage { taken, saved, source });
            game.put(player, DMG_TAKE, 0.0);
            game.put(player, DMG_SAVE, 0.0);
        }
        let forced_view = (game.at(player, FIXANGLE) != 0.0).then(|| game.at(player, ANGLES));
        if let Some(view) = forced_view {
            game.mailbox(slot).unreliable.push(Event::SetView(view));
            game.put(player, FIXANGLE, 0.0);
        }
        note_life(game, slot, player);
        let Some(client) = game.client_mut(slot) else { continue };
        if client.was_alive && taken + saved != 0.0 {
            client.tally.hits_taken += 1;
            client.tally.damage_taken += f64::from(taken + saved);
        }
        client.has_moved = client.has_moved.map(|_| false);
        match (&mut client.driver, forced_view) {
            (Driver::Simulated(bot), Some(view)) => bot.reset_view(view),
            (Driver::Console(puppet), Some(view)) => puppet.view = Vec3 { z: 0.0, ..view },
            _ => {}
        }
    }
}

/// Lets a remote client go on as the saved player of its slot, and says whether there was one.
fn take_over(game: &mut Game, slot: usize) -> Result<bool> {
    let saved = game.host.session.clients.saved.remove(&slot);
    let Some((saved, client)) = saved.zip(game.client_mut(slot).filter(|client| client.is_remote())) else {
        return Ok(false);
    };
    let (name, colors) = (client.name.clone(), client.colors);
    let (is_renamed, is_recoloured) = (name != saved.name, colors != saved.colors);
    *client = Client { connection: client.connection, ..saved };
    if is_renamed {
        game.rename(slot, &name)?;
    }
    if is_recoloured {
        game.set_colors(slot, colors);
    }
    let view = Vec3 { z: 0.0, ..game.at(game.player(slot), V_ANGLE) };
    game.mailbox(slot).reliable.push(Event::SetView(view));
    Ok(true)
}
