//! The commands that a player may give. Their text never reaches the server's console.

use super::words::Words;
use crate::builtins::parse_number;
use crate::link::ProgsId;
use crate::text::Shown;
use crate::value::{Entity, truncate};
use crate::vm::Result;
use crate::world::Game;
use crate::world::clients::{ask_for_colors, commit_suicide, is_harmless, set_player_key};
use crate::world::field::*;

const MAX_CHAT_BYTES: usize = 200;

type Action = fn(&mut Game, usize, &Words<'_>) -> Result<()>;

const COMMANDS: &[(&str, Action)] = &[
    ("color", color),
    ("impulse", impulse),
    ("kill", kill),
    ("name", |game, slot, words| game.rename(slot, &words.joined(1))),
    ("ping", ping),
    ("say", |game, slot, words| say(game, slot, words, false)),
    ("say_team", |game, slot, words| say(game, slot, words, game.cvar(|c| c.teamplay) != 0.0)),
    ("setinfo", set_info),
    ("tell", tell),
];

/// These need the cvar `sv_cheats`, or the console's authority.
const CHEATS: &[(&str, Action)] = &[
    ("fly", |game, slot, _| toggle_movetype(game, slot, movetype::FLY)),
    ("give", give),
    ("god", |game, slot, _| toggle_flag(game, slot, Flags::GOD_MODE)),
    ("noclip", |game, slot, _| toggle_movetype(game, slot, movetype::NOCLIP)),
    ("notarget", |game, slot, _| toggle_flag(game, slot, Flags::NO_TARGET)),
];

fn find(table: &[(&str, Action)], words: &Words<'_>) -> Option<Action> {
    table.iter().find(|(name, _)| words.is(name)).map(|&(_, action)| action)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().chain(CHEATS).map(|&(name, _)| name)
}

impl Game {
    /// Takes a command from a client. Mutators see it first, and then a game that has an `SV_ParseClientCommand`.
    pub fn player_command(&mut self, slot: usize, line: &[u8]) -> Result<()> {
        if offer_command(self, slot, line)? { Ok(()) } else { filter_command(self, slot, line) }
    }

    /// Whether two entities are on one team, in a game that has teams.
    pub(in crate::world) fn are_teammates(&self, one: Entity, other: Entity) -> bool {
        self.cvar(|c| c.teamplay) != 0.0 && self.at(one, TEAM) > 0.0 && self.at(one, TEAM) == self.at(other, TEAM)
    }
}

/// Says whether a mutator has handled a player's command.
pub(super) fn offer_command(game: &mut Game, slot: usize, line: &[u8]) -> Result<bool> {
    game.sync_time();
    Ok(game.is_playing(slot) && game.raise_command(game.player(slot), line.trim_ascii())?)
}

pub(super) fn filter_command(game: &mut Game, slot: usize, line: &[u8]) -> Result<()> {
    let Some(filter) = game.entry_point(ProgsId::BASE, b"SV_ParseClientCommand").filter(|_| game.is_playing(slot))
    else {
        return standard_player_command(game, slot, line);
    };
    let line = game.intern(line.trim_ascii())?;
    game.set_arg(0, line);
    game.sync_time();
    game.call_on(filter, game.player(slot), Entity::WORLD)
}

/// Runs a client's command as a game without a filter would have it.
pub(in crate::world) fn standard_player_command(game: &mut Game, slot: usize, line: &[u8]) -> Result<()> {
    let words = Words::split(line);
    if !run_player_command(game, slot, &words, game.cvar(|c| c.sv_cheats) != 0.0)? && !words.get(0).is_empty() {
        game.host.session.console.has_unknown_command = true;
        game.print_to(slot, format!("This server has no command {:.32}\n", Shown(words.get(0))).as_bytes());
    }
    Ok(())
}

/// Runs a player's command, and says whether there is one of that name.
pub(super) fn run_player_command(game: &mut Game, slot: usize, words: &Words<'_>, may_cheat: bool) -> Result<bool> {
    match (find(COMMANDS, words), find(CHEATS, words)) {
        _ if game.client(slot).is_none() => {}
        (Some(command), _) => command(game, slot, words)?,
        (_, Some(cheat)) if may_cheat => cheat(game, slot, words)?,
        (_, Some(_)) => game.print_to(slot, b"Cheats are off on this server\n"),
        (None, None) => return Ok(false),
    }
    Ok(true)
}

fn color(game: &mut Game, slot: usize, words: &Words<'_>) -> Result<()> {
    ask_for_colors(game, slot, color_in(words.get(1)), color_in(words.get(words.argument_count().clamp(1, 2))))
}

fn color_in(word: &[u8]) -> u8 {
    truncate(parse_number(word)) as u8 & 15
}

/// Keys that start with a star are the server's to set. A game may put a value into a console command, as it may a name.
fn set_info(game: &mut Game, slot: usize, words: &Words<'_>) -> Result<()> {
    let (colors, value) = (game.client(slot).map_or(0, |client| client.colors), words.get(2));
    match words.get(1) {
        [] | [b'*', ..] => Ok(()),
        b"topcolor" => ask_for_colors(game, slot, color_in(value), colors & 15),
        b"bottomcolor" => ask_for_colors(game, slot, colors >> 4, color_in(value)),
        key => set_player_key(game, slot, key, &Vec::from_iter(value.iter().copied().filter(is_harmless))),
    }
}

/// Some clients read this text to fill in their scoreboard, so it is worded as id's is.
fn ping(game: &mut Game, slot: usize, _: &Words<'_>) -> Result<()> {
    let mut text = b"Client ping times:\n".to_vec();
    for (_, client) in game.host.session.clients.iter() {
        let ping = client.connection.map_or(0, |link| link.ping.as_millis());
        text.extend([format!("{ping:4} ").as_bytes(), &client.name, b"\n"].concat());
    }
    game.charge(10 * text.len() as u32);
    game.print_to(slot, &text);
    Ok(())
}

fn impulse(game: &mut Game, slot: usize, words: &Words<'_>) -> Result<()> {
    game.put(game.player(slot), IMPULSE, f32::from(parse_number(words.get(1)) as u8));
    Ok(())
}

fn kill(game: &mut Game, slot: usize, _: &Words<'_>) -> Result<()> {
    let is_alive = game.is_playing(slot) && game.at(game.player(slot), HEALTH) > 0.0;
    if is_alive { commit_suicide(game, slot) } else { Ok(()) }
}

/// One line of chat, which clients show in their second colour.
fn chat_line(game: &Game, slot: usize, text: &[u8]) -> Vec<u8> {
    let name = game.client(slot).map(|client| &client.name[..]).unwrap_or_default();
    bstr::concat([b"\x01", name, b": ", &one_line(text), b"\n"])
}

fn one_line(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !b"\0\n\r".contains(byte)).take(MAX_CHAT_BYTES).collect()
}

/// Mutators hear it first, and may handle it.
fn say(game: &mut Game, slot: usize, words: &Words<'_>, is_for_team: bool) -> Result<()> {
    let (speaker, text) = (game.player(slot), words.joined(1));
    if words.argument_count() == 0
        || game.is_playing(slot) && game.raise_chat(speaker, &one_line(&text), is_for_team)?
    {
        return Ok(());
    }
    if is_for_team {
        return whisper(game, slot, &text, |game, other| game.are_teammates(game.player(slot), game.player(other)));
    }
    game.print_to_all(&chat_line(game, slot, &text));
    Ok(())
}

fn tell(game: &mut Game, slot: usize, words: &Words<'_>) -> Result<()> {
    whisper(game, slot, &words.joined(2), |game, other| {
        game.client(other).is_some_and(|client| client.name.eq_ignore_ascii_case(words.get(1)))
    })
}

fn whisper(game: &mut Game, slot: usize, text: &[u8], hears: impl Fn(&Game, usize) -> bool) -> Result<()> {
    let line = chat_line(game, slot, text);
    game.machine.charge(10 * game.host.slots() as u32);
    for other in game.taken_slots() {
        if !text.is_empty() && hears(game, other) {
            game.print_to(other, &line);
        }
    }
    Ok(())
}

fn toggle_flag(game: &mut Game, slot: usize, flag: Flags) -> Result<()> {
    let player = game.player(slot);
    game.set_flags(player, flag, !game.flags(player).contains(flag));
    Ok(())
}

fn toggle_movetype(game: &mut Game, slot: usize, kind: f32) -> Result<()> {
    let player = game.player(slot);
    game.put(player, MOVETYPE, if game.at(player, MOVETYPE) == kind { movetype::WALK } else { kind });
    Ok(())
}

/// Gives a weapon by its number, or sets health or a kind of ammunition by its first letter.
fn give(game: &mut Game, slot: usize, words: &Words<'_>) -> Result<()> {
    let (player, amount) = (game.player(slot), parse_number(words.get(2)));
    let (field, value) = match words.get(1).first().map(u8::to_ascii_lowercase) {
        Some(weapon @ b'2'..=b'8') => (ITEMS, (truncate(game.at(player, ITEMS)) | 1 << (weapon - b'2')) as f32),
        Some(b's') => (AMMO_SHELLS, amount),
        Some(b'n') => (AMMO_NAILS, amount),
        Some(b'r') => (AMMO_ROCKETS, amount),
        Some(b'c') => (AMMO_CELLS, amount),
        Some(b'h') => (HEALTH, amount),
        _ => return Ok(()),
    };
    game.put(player, field, value);
    Ok(())
}
