//! Runs a player's command with the console's authority. Unlike a client, the console is told of each mistake.

use super::commands::{Outcome, number, refuse, whole_number};
use super::words::Words;
use super::{player, puppet};
use crate::text::{Shown, suggestion};
use crate::world::Game;
use crate::world::field::HEALTH;

pub(super) fn is_command(words: &Words<'_>) -> bool {
    player::names().any(|name| words.is(name)) || puppet::is_command(words)
}

pub(super) fn act_as(game: &mut Game, slot: Option<usize>, words: &Words<'_>) -> Outcome {
    let (name, line) = (words.get(0), words.line());
    let Some(slot) = slot else {
        return refuse(format!("{} is a player's command, and there is no player", Shown(name)));
    };
    if player::offer_command(game, slot, &line)? {
        return Ok(());
    }
    if puppet::is_command(words) {
        return puppet::run(game, slot, words);
    }
    check(game, slot, words)?;
    if player::run_player_command(game, slot, words, true)? {
        return Ok(());
    }
    game.host.session.console.has_unknown_command = false;
    player::filter_command(game, slot, &line)?;
    if !game.host.session.console.has_unknown_command && !name.is_empty() {
        return Ok(());
    }
    let known: Vec<String> = puppet::names().chain(player::names().map(String::from)).collect();
    let near = suggestion(name, known.iter().map(String::as_bytes));
    refuse(format!("players have no command {:.64}{near}", Shown(name)))
}

fn check(game: &Game, slot: usize, words: &Words<'_>) -> Outcome {
    let Some(name) = player::names().find(|name| words.is(name)) else { return Ok(()) };
    let arguments: Vec<&[u8]> = (1..=words.argument_count()).map(|index| words.get(index)).collect();
    let is_below = |word: &[u8], limit| whole_number(word).is_some_and(|number| number < limit);
    let is_player = |name: &[u8]| game.host.clients().iter().any(|(_, it)| it.name.eq_ignore_ascii_case(name));
    let is_ammunition = |word: &[u8]| word.first().is_some_and(|first| b"snrch".contains(&first.to_ascii_lowercase()));
    let usage = match (name, &arguments[..]) {
        ("kill", []) if game.at(game.player(slot), HEALTH) <= 0.0 => return refuse("kill: the player is dead already"),
        ("tell", [who, _, ..]) if !is_player(who) => return refuse(format!("there is no player {:.64}", Shown(who))),
        ("color", [_] | [_, _]) if arguments.iter().all(|color| is_below(color, 16)) => return Ok(()),
        ("impulse", [impulse]) if is_below(impulse, 256) => return Ok(()),
        ("give", [what, amount]) if is_ammunition(what) && number(amount).is_some() => return Ok(()),
        ("setinfo", [[first, ..], _]) if *first != b'*' => return Ok(()),
        ("give", [[b'2'..=b'8']]) | ("name" | "say" | "say_team", [_, ..]) | ("tell", [_, _, ..]) => return Ok(()),
        ("color", _) => " SHIRT [TROUSERS], each from 0 to 15",
        ("impulse", _) => " NUMBER, from 0 to 255",
        ("give", _) => " WEAPON, from 2 to 8, or give s|n|r|c|h AMOUNT",
        ("setinfo", _) => " KEY VALUE, for a key that starts with no *",
        ("name", _) => " NAME",
        ("say" | "say_team", _) => " TEXT",
        ("tell", _) => " PLAYER TEXT",
        (_, []) => return Ok(()),
        _ => "",
    };
    refuse(format!("usage: {name}{usage}"))
}
