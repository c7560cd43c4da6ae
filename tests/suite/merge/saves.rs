//! Games that a real engine saved before they had addons.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::quake::{Engine, Quake};
use super::{fixtures, merge, text};
use crate::support::{corpus, own};

/// It has monsters, items and doors.
const MAP: &str = "lq_e0m2";

pub type Block = BTreeMap<String, String>;

/// A saved game's globals, and then its entities by number.
pub fn blocks(saved: &str) -> Vec<Block> {
    let pair = |line: &str| {
        let (key, value) = line.strip_prefix('"')?.strip_suffix('"')?.split_once("\" \"")?;
        Some((key.to_owned(), value.to_owned()))
    };
    saved.split("{\n").skip(1).map(|block| block.lines().filter_map(pair).collect()).collect()
}

pub fn number(block: &Block, key: &str) -> Option<usize> {
    Some(block.get(key)?.parse::<f32>().ok()? as usize)
}

/// The number of each model that an entity shows.
fn numbers(saved: &[Block]) -> BTreeMap<&str, usize> {
    saved.iter().filter_map(|entity| Some((&**entity.get("model")?, number(entity, "modelindex")?))).collect()
}

/// A new game shows the engine's numbers, and a loaded one must have the same.
fn loads_with_the_right_models(game: &Path, addons: &[&str], kept_globals: &[&str]) {
    let (quake, context) = (Quake::new(), format!("{} {addons:?}", game.display()));
    let play = |lines: &str| {
        let printed = text(&quake.run(Engine::QuakeSpasmWithPlayer, lines));
        assert_eq!(printed.matches("Saving game").count(), lines.matches("save ").count(), "{context}: {printed}");
    };
    fs::copy(game, quake.file("progs.dat")).unwrap();
    quake.stand_in_for_models();
    play(&format!("map {MAP}; frames; save plain"));
    let inputs = [&[game.to_str().unwrap(), "--target", "quakespasm"], addons].concat();
    merge(&fixtures(), &inputs, &quake.file("progs.dat"));
    play(&format!("map {MAP}; frames; save new; load plain; frames; save loaded; load loaded; frames; save again"));

    let [plain, new, loaded, again] = ["plain", "new", "loaded", "again"].map(|name| blocks(&quake.saved(name)));
    let (before, right) = (numbers(&plain), numbers(&new));
    assert_eq!(before["progs/player.mdl"], right["progs/player.mdl"], "{context}");
    assert!(before.iter().any(|(name, number)| right.get(name).is_some_and(|own| own != number)), "{context}");
    for saved in [&loaded, &again] {
        let shown = saved.iter().filter_map(|entity| Some((entity.get("model")?, number(entity, "modelindex")?)));
        let known: Vec<_> = shown.filter_map(|(name, number)| Some((name, number, *right.get(&**name)?))).collect();
        assert!(known.len() > 50, "{context}");
        known.iter().for_each(|(name, number, right)| assert_eq!(number, right, "{context}: {name}"));
        for global in kept_globals {
            assert_eq!(number(&saved[0], global).unwrap(), number(&new[0], global).unwrap(), "{context}: {global}");
        }
    }
    if addons.contains(&"placing.dat") {
        let thoughts = |saved: &[Block]| {
            let is_keeper = |entity: &&Block| entity.get("classname").is_some_and(|class| class == "keeper");
            saved.iter().filter(is_keeper).map(|keeper| number(keeper, "frags").unwrap()).collect::<Vec<_>>()
        };
        assert!(matches!((&*thoughts(&loaded), &*thoughts(&again)), ([first], [later]) if later > first), "{context}");
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED, xvfb-run and Debian's quakespasm"]
fn outside_the_sample_games_saves_load_with_the_right_models() {
    loads_with_the_right_models(&own("progs/arena/progs.dat"), &["queued.dat", "placing.dat"], &[]);
    for addon in ["lending.dat", "lending_variable.dat"] {
        loads_with_the_right_models(&own("progs/arena/progs.dat"), &[addon], &[]);
    }
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED, xvfb-run and Debian's quakespasm"]
fn corpus_games_saves_load_with_the_right_models() {
    let globals = ["modelindex_player", "modelindex_eyes"];
    loads_with_the_right_models(&corpus("id1"), &["queued.dat"], &globals);
    for game in ["id1", "copper", "ad"] {
        loads_with_the_right_models(
            &corpus(game),
            &["queued.dat", "placing.dat"],
            &globals[..usize::from(game == "id1")],
        );
    }
}

/// DarkPlaces saves its list of models and puts it back, so there the numbers must stay as they were saved.
#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's darkplaces-server"]
fn outside_darkplaces_keeps_the_numbers_that_it_saved() {
    let (quake, game) = (Quake::new(), own("progs/arena/progs.dat"));
    fs::copy(&game, quake.file("progs.dat")).unwrap();
    quake.run(Engine::DarkPlaces, &format!("map {MAP}; frames; save plain"));
    merge(&fixtures(), &[game.to_str().unwrap(), "queued.dat", "placing.dat"], &quake.file("progs.dat"));
    quake.play(Engine::DarkPlaces, "load plain; wait; pause; frames; save loaded");
    let [plain, loaded] = ["plain.sav", "loaded.sav"].map(|name| blocks(&text(&fs::read(quake.file(name)).unwrap())));
    let (before, mut after) = (numbers(&plain), numbers(&loaded));
    assert!(after.contains_key("progs/end2.mdl"));
    after.retain(|name, _| !name.starts_with("progs/end"));
    assert_eq!(before, after);
}

/// There are more entities than one frame translates.
#[test]
#[ignore = "needs MULTIPROGS_SHARED, xvfb-run and Debian's quakespasm"]
fn outside_globals_and_fields_that_hold_model_numbers_are_translated() {
    let quake = Quake::new();
    let world = r#"{ "classname" "worldspawn" } { "classname" "item_early" } { "classname" "item_late" }"#;
    quake.set_entities([world, &r#"{ "classname" "item_hidden" }"#.repeat(1800)].concat());
    fs::copy(fixtures().join("numbered.dat"), quake.file("progs.dat")).unwrap();
    quake.run(Engine::QuakeSpasmWithPlayer, &format!("map {}; frames; save plain", super::quake::MAP));
    merge(&fixtures(), &["numbered.dat", "queued.dat"], &quake.file("progs.dat"));
    let lines = format!("map {}; frames; save new; load plain; frames; save loaded", super::quake::MAP);
    quake.play(Engine::QuakeSpasmWithPlayer, &lines);

    let [plain, new, loaded] = ["plain", "new", "loaded"].map(|name| blocks(&quake.saved(name)));
    let values = |saved: &[Block], key: &str| saved.iter().filter_map(|block| number(block, key)).collect::<Vec<_>>();
    for key in ["modelindex", "late_number", "shown_number"] {
        assert!(values(&plain, key) != values(&new, key) && values(&loaded, key) == values(&new, key), "{key}");
    }
    // The game keeps other things there too.
    assert_eq!(values(&loaded, "scratch"), values(&plain, "scratch"));
}
