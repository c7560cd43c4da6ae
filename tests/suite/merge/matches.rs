//! Whole matches: a merged game and the same addons loaded live reach the same state.

use std::path::Path;
use std::sync::Arc;

use multiprogs::value::{Entity, Func, Str, Type};
use multiprogs::vm::Field;
use multiprogs::world::{Game, Server, Settings, Source, Transcript};

use super::{CORPUS_GAMES, GAMEPLAY, crowd, fixtures, merge, text, with_option};
use crate::support::{corpus, own, shared_map};

const FRAMES: usize = 10_000;
const FRAMES_PER_COMPARISON: usize = 250;

/// Every field that is set, of every entity, in terms that do not depend on where linking put things.
fn state(game: &Game) -> Vec<String> {
    let mut lines = Vec::new();
    for (entity, field) in game.entities().flat_map(|entity| game.fields().iter().map(move |field| (entity, field))) {
        let bits: u32 = game.get(entity, Field::at(field.offset));
        let value = match field.ty {
            _ if bits == 0 || field.name.starts_with(b"merge::") => continue,
            Type::String => text(game.string(Str(bits))),
            Type::Entity => game.number(Entity(bits)).to_string(),
            Type::Function => text(game.function_name(Func(bits))).rsplit("::").next().unwrap().to_owned(),
            _ => format!("{:?}", f32::from_bits(bits)),
        };
        lines.push(format!("{} {} {value}", game.number(entity), text(&field.name)));
    }
    lines.sort();
    lines
}

/// Merges a raw hook and every mutator, and plays with those whose bits are not in `left_out`.
fn compare(game: &Path, left_out: usize, adjust: impl Fn(&mut Settings)) {
    let scratch = tempfile::tempdir().unwrap();
    let (raw, output) = (own("progs/addons/double_damage.dat"), scratch.path().join("progs.dat"));
    let raw = std::fs::copy(raw, scratch.path().join("raw.dat")).map(|_| scratch.path().join("raw.dat")).unwrap();
    let inputs = [game.to_str().unwrap(), raw.to_str().unwrap()];
    let report = merge(&fixtures(), &[&inputs, &with_option("--mutator", &GAMEPLAY)[..]].concat(), &output);
    assert!(report.contains("set gamecfg to"), "{report}");

    let on =
        (0..).zip(GAMEPLAY).filter(|(bit, _)| left_out >> bit & 1 == 0).map(|(_, name)| Source::Mutator(name.into()));
    let addons = [Source::File(raw)].into_iter().chain(on).collect();
    let live = Settings { addons, ..Settings::new(Source::File(game.into())) };
    let [mut live, mut merged] = [live, Settings::new(Source::File(output))].map(|mut settings| {
        (settings.bots, settings.seed) = (6, left_out as u64);
        let cvars = [("gamecfg", left_out), ("timelimit", 3)];
        settings.cvars = cvars.map(|(name, value)| (name.into(), value.to_string().into())).into();
        adjust(&mut settings);
        Server::start(settings, Arc::new(Transcript::default())).unwrap()
    });
    let mut has_fought = false;
    for frame in 1..=FRAMES {
        live.frame(0.05).unwrap();
        merged.frame(0.05).unwrap();
        if frame % FRAMES_PER_COMPARISON == 0 {
            let (expected, found) = (state(&live.game), state(&merged.game));
            let difference = expected.iter().zip(&found).find(|(one, other)| one != other);
            assert!(expected == found, "{}, frame {frame}: {difference:?}", game.display());
            has_fought |= expected.iter().any(|line| line.contains(" frags "));
        }
    }
    assert!(has_fought, "{}", game.display());
}

#[test]
fn the_sample_game_plays_the_same() {
    for left_out in [0, 0b00100] {
        compare(&own("progs/arena/progs.dat"), left_out, |_| ());
    }
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS and MULTIPROGS_SHARED"]
fn corpus_games_play_the_same() {
    for (at, game) in CORPUS_GAMES.into_iter().chain(["id1-O3", "id1-oldqcc", "progs_dump"]).enumerate() {
        compare(&corpus(game), at % 2 * 0b00100, |settings| {
            settings.map = Some(shared_map("lqdm11"));
        });
    }
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS and MULTIPROGS_SHARED"]
fn corpus_games_play_the_same_when_packed() {
    let scratch = tempfile::tempdir().unwrap();
    for game in ["id1-O3", "frikbot-x", "reaper"] {
        compare(&crowd(&corpus(game), scratch.path()), 0b00100, |settings| {
            settings.map = Some(shared_map("lqdm12"));
        });
    }
}
