//! Which builtin a declaration runs on the engine, and the checks that every call of one gets.

use std::ops::Range;
use std::sync::Arc;

use super::{assets, cvars, guards, messages, texts};
use crate::analysis::Game::QuakeWorld;
use crate::builtin_numbers::builtin_label;
use crate::isa::MAX_ARGUMENTS;
use crate::target::builtins::Binding;
use crate::target::rules::{Hazard, TextLife};
use crate::text::Shown;
use crate::value::{Entity, Str, Vec3};
use crate::vm::{Callable, Definition, Resolver, Result};
use crate::world::{Game, World};

/// One of our own builtins.
pub(super) type Plain<'a> = &'a dyn Fn(&mut Game) -> Result<()>;
/// Runs in a builtin's place, and calls it unless the engine stops or does something else.
pub(super) type Guard = fn(&mut Game, Plain<'_>) -> Result<()>;

/// The builtins for which a merged game has code of its own.
const MERGED: [&str; 6] = ["addprogs", "externcall", "externvalue", "externset", "send_message", "addon_number"];

pub(super) fn bind(game: &Game, ours: &Resolver<'_, World>, number: u32, name: &[u8]) -> Option<Callable<World>> {
    let (rules, meant) = (game.rules(), ours.resolve(number, name));
    if game.referee().has_addons && meant.is_some_and(|meant| MERGED.contains(&&*meant.names()[0])) {
        return None;
    }
    let (target, label) = (rules.target, builtin_label(number, name));
    let definition = match target.builtin(rules.game, number, name) {
        None => Some(meant?),
        Some(Binding::Meant) => meant,
        Some(Binding::Other(other)) => ours.resolve(0, other.as_bytes()),
        Some(Binding::Fatal(_)) => return Some(missing(Hazard::MissingBuiltin, number, name)),
        Some(Binding::Missing) => return Some(missing(rules.missing_builtin(number), number, name)),
    };
    Some(match definition {
        Some(definition) => guarded(game, definition, number),
        None => Arc::new(move |game| {
            game.warn_once(format!("could not play {target}'s builtin for {label}, which does nothing here"));
            game.set_result(Vec3::ZERO);
            Ok(())
        }),
    })
}

fn missing(hazard: Hazard, number: u32, name: &[u8]) -> Callable<World> {
    let (label, name) = (builtin_label(number, name), Shown(name).to_string());
    Arc::new(move |game| {
        game.forbid(hazard, &[&number, &name], format_args!("the engine lacks the builtin {label}"))?;
        game.warn_once(format!("{} lacks the builtin {label}, and does nothing in its place", game.rules().target));
        game.set_result(Vec3::ZERO);
        Ok(())
    })
}

fn guarded(game: &Game, definition: &Definition<World>, number: u32) -> Callable<World> {
    let (rules, name, plain) = (game.rules(), definition.names()[0].clone(), game.callable(definition));
    let guards = [assets::guard, cvars::guard, guards::guard, messages::guard, texts::guard];
    let guard = guards.iter().find_map(|guard| guard(&name)).unwrap_or(|game, plain| plain(game));
    let counts = rules.argument_counts(number);
    let strings = string_arguments(&name, rules.game == QuakeWorld);
    let forgiven: Vec<usize> = definition.entity_positions().filter(|_| rules.guards_entities()).collect();
    let life = if rules.is_short_lived(&name) { rules.text_life() } else { TextLife::Lasting };
    Arc::new(move |game| {
        let count = game.arg_count();
        if let Some(counts) = counts.as_ref().filter(|counts| !counts.contains(&count)) {
            let (fewest, most) = (counts.start(), counts.end());
            let wanted = if fewest == most { fewest.to_string() } else { format!("{fewest} to {most}") };
            let problem = format_args!("{name} takes {wanted} arguments, and is given {count}");
            game.forbid(Hazard::ArgumentCount, &[&rules.counted_name(number, &name), &count], problem)?;
        }
        (strings.start..strings.end.min(count)).try_for_each(|position| game.check_string(game.arg(position)))?;
        for &position in &forgiven {
            if !game.is_entity(game.arg(position)) {
                game.set_arg(position, Entity::WORLD);
            }
        }
        game.as_engine(|game| guard(game, &*plain))?;
        let copy = match (life, game.result()) {
            (TextLife::Lasting, _) | (_, Str::NULL) => return Ok(()),
            (TextLife::Ring(buffers), text) => game.copy_to_ring(text, buffers),
            (TextLife::Call, text) => game.copy_for_call(text),
        };
        game.set_result(copy);
        Ok(())
    })
}

/// The positions of the strings among a builtin's arguments, for those builtins that the strict engines have.
fn string_arguments(builtin: &str, is_quakeworld: bool) -> Range<usize> {
    let level = usize::from(is_quakeworld);
    match builtin {
        "error" | "objerror" | "dprint" | "ex_bprint" | "strcat" | "strzone" => 0..MAX_ARGUMENTS,
        "bprint" => level..MAX_ARGUMENTS,
        "sprint" => 1 + level..MAX_ARGUMENTS,
        "centerprint" | "ex_centerprint" | "ex_sprint" => 1..MAX_ARGUMENTS,
        "precache_model" | "precache_model2" | "precache_sound" | "precache_sound2" | "cvar" | "localcmd"
        | "changelevel" | "stof" | "strlen" | "substring" | "strunzone" | "tokenize" | "checkextension" => 0..1,
        "cvar_set" => 0..2,
        "setmodel" | "stuffcmd" | "lightstyle" | "ambientsound" | "WriteString" | "ex_localsound" => 1..2,
        "sound" | "find" => 2..3,
        _ => 0..0,
    }
}
