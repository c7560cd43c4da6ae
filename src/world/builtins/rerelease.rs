//! The builtins of the 2021 re-release, and its way of printing: a key for a text, then the words to put in it.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::CHORE_COST;
use super::players::{broadcast, print, send};
use crate::value::{Entity, Str, Vec3};
use crate::vm::{Linker, Result};
use crate::world::clients::Driver;
use crate::world::field::*;
use crate::world::files::plain_text;
use crate::world::messages::{Sound, svc};
use crate::world::spawn::unescaped;
use crate::world::{Game, World};

const PHRASE_FILE: &[u8] = b"localization/loc_english.txt";
/// A format that repeats its arguments stops growing here.
const MAX_PHRASE_BYTES: usize = 1 << 16;
const DEBUG_SHAPES: [&str; 9] = [
    "ex_draw_point",
    "ex_draw_line",
    "ex_draw_arrow",
    "ex_draw_ray",
    "ex_draw_circle",
    "ex_draw_bounds",
    "ex_draw_worldtext",
    "ex_draw_sphere",
    "ex_draw_cylinder",
];

pub fn register(linker: &mut Linker<World>) {
    linker.func(0, "ex_bprint", |game: &mut Game| broadcast(game, |game| game.formatted(0)));
    linker.func(0, "ex_sprint", |game: &mut Game, player: Entity| print(game, player, |game| game.formatted(1)));
    linker.func(0, "ex_centerprint", |game: &mut Game, player: Entity| {
        send(game, player, svc::CENTER_PRINT, |game| game.formatted(1))
    });
    linker.func(0, "ex_localsound", local_sound);

    // Stock clients have no menus of choices, so a prompt is shown as text, with the impulse that picks each choice.
    linker.func(0, "ex_prompt", |game: &mut Game, player: Entity, text: Str| {
        send(game, player, svc::CENTER_PRINT, |game| game.readable(text))
    });
    linker.func(0, "ex_promptchoice", |game: &mut Game, player: Entity, text: Str, impulse: f32| {
        print(game, player, |game| [format!("impulse {impulse}: ").as_bytes(), &game.readable(text), b"\n"].concat())
    });
    linker.func(0, "ex_clearprompt", |game: &mut Game, player: Entity| {
        send(game, player, svc::CENTER_PRINT, |_| Vec::new())
    });

    // Nor can they say that they have read the closing text, other than by pressing fire.
    linker.func(0, "ex_finaleFinished", |game: &mut Game| {
        game.machine.charge(CHORE_COST + 2 * game.host.session.clients.len() as u32);
        let slots = game.taken_slots();
        Ok(f32::from(slots.is_empty() || slots.iter().any(|&slot| game.at(game.player(slot), BUTTON0) != 0.0)))
    });
    // Or choose when to switch weapons, so no such flag is ever set.
    linker.func(0, "ex_CheckPlayerEXFlags", |_: &mut Game| Ok(0.0));
    linker.func(0, "ex_bot_movetopoint", direct_bot);
    linker.func(0, "ex_bot_followentity", |game: &mut Game, bot: Entity, leader: Entity| {
        direct_bot(game, bot, game.center(leader))
    });
    // These draw on the server's own screen, and it has none.
    for name in DEBUG_SHAPES {
        linker.func(0, name, |_: &mut Game| Ok(()));
    }
}

fn local_sound(game: &mut Game, player: Entity, name: Str) -> Result<()> {
    let number = game.use_sound(name)?;
    let sound = Sound { attenuation: 0.0, ..game.sound_of(player, number) };
    if let Some(slot) = game.slot_of(player) {
        game.mailbox(slot).play(sound);
    }
    Ok(())
}

/// Sends a simulated player somewhere. The result is 0 for any other entity, 1 once it is there and 2 until then.
fn direct_bot(game: &mut Game, player: Entity, goal: Vec3) -> Result<f32> {
    let is_there = (game.at(player, ORIGIN) - goal).length() < 48.0;
    let client = game.slot_of(player).and_then(|slot| game.client_mut(slot));
    let Some(Driver::Simulated(bot)) = client.map(|client| &mut client.driver) else { return Ok(0.0) };
    bot.send_to(goal);
    Ok(if is_there { 1.0 } else { 2.0 })
}

impl Game {
    /// The text for a string of the form `$key`, if the game's files have one.
    pub(super) fn translation(&mut self, string: Str) -> Option<Vec<u8>> {
        let (key, session) = (self.machine.string(string).strip_prefix(b"$")?, &mut self.host.session);
        let read = || parse_phrases(&session.files.read(PHRASE_FILE).ok().flatten().unwrap_or_default());
        session.phrases.get_or_insert_with(read).get(key).cloned()
    }

    fn readable(&mut self, string: Str) -> Vec<u8> {
        let text = self.translation(string).unwrap_or_else(|| self.string(string).to_vec());
        self.charge(CHORE_COST + text.len() as u32);
        text
    }

    /// The arguments of one of id's printing builtins: joined, unless the first is a key that has a text.
    pub(super) fn phrase(&mut self, first: usize) -> Vec<u8> {
        let is_key = first < self.arg_count() && self.translation(self.arg(first)).is_some();
        if is_key { self.formatted(first) } else { self.joined_args(first) }
    }

    /// The arguments of one of the re-release's printing builtins. A key without a text is shown with its words.
    fn formatted(&mut self, first: usize) -> Vec<u8> {
        let parts: Vec<_> = (first..self.arg_count()).map(|index| self.readable(self.arg(index))).collect();
        match parts.split_first() {
            Some((key, _)) if key.starts_with(b"$") => [&bstr::join(" ", &parts)[1..], b"\n"].concat(),
            Some((format, words)) => fill(format, words).unwrap_or_else(|| parts.concat()),
            None => Vec::new(),
        }
    }
}

/// Replaces each `{N}` with word N, and each `{}` with the next word. It gives nothing if there is no such gap.
fn fill(mut format: &[u8], words: &[Vec<u8>]) -> Option<Vec<u8>> {
    let (mut text, mut gaps) = (Vec::new(), 0);
    while text.len() < MAX_PHRASE_BYTES {
        let index;
        (index, format) = match format {
            [b'{', b'}', rest @ ..] => (gaps, rest),
            [b'{', digit @ b'0'..=b'9', b'}', rest @ ..] => (usize::from(digit - b'0'), rest),
            [byte, rest @ ..] => {
                text.push(*byte);
                format = rest;
                continue;
            }
            [] => break,
        };
        text.extend(words.get(index).into_iter().flatten());
        gaps += 1;
    }
    (gaps > 0).then_some(text)
}

/// Reads lines of the form `key = "text"`.
fn parse_phrases(file: &[u8]) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let phrase = |line: &[u8]| {
        let (key, text) = line.split_once_str("=")?;
        let text = text.trim_ascii().strip_prefix(b"\"")?.rsplit_once_str("\"")?.0;
        Some((key.trim_ascii().to_vec(), unescaped(&text.replace("\\\"", "\""))))
    };
    plain_text(file).lines().filter_map(phrase).collect()
}
