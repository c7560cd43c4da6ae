//! Merged games on Debian's QuakeSpasm and DarkPlaces.

use std::fs;
use std::path::Path;

use super::behaviour::{MUTATORS, PLAIN, play};
use super::conformance::cases;
use super::quake::{Engine, MAP, Quake};
use super::{CORPUS_GAMES, GAMEPLAY, crowd, fixtures, merge, said, text, with_option};
use crate::support::{corpus, own};

const FORCE_FIELD: &str = r#"{ "classname" "worldspawn" } { "classname" "func_forcefield" "origin" "0 0 0" }"#;

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's darkplaces-server"]
fn outside_conformance_cases_print_their_target_on_darkplaces() {
    let quake = Quake::new();
    // DarkPlaces' strzone takes one string, and str-temp gives it two.
    for case in cases().into_iter().filter(|case| case.is_plain() && case.name != "str-temp") {
        let outcome = case.merge(&[], &quake.file("progs.dat"));
        assert!(outcome.status.success(), "{}: {}", case.name, text(&outcome.stderr));
        quake.set_entities(
            fs::read(case.folder.join("entities.txt")).unwrap_or(r#"{ "classname" "worldspawn" }"#.into()),
        );
        let printed = quake.run(Engine::DarkPlaces, &format!("map {MAP}; frames"));
        assert_eq!(said(&printed), case.target, "{}: {}", case.name, text(&printed));
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn outside_chains_and_look_ups_work_as_they_do_live() {
    let (quake, addons) = (Quake::new(), [&PLAIN[..], &MUTATORS].concat());
    quake.set_entities(fs::read(fixtures().join("game.ent")).unwrap());
    for game in ["game.dat", "optimised.dat"] {
        merge(
            &fixtures(),
            &[&[game, "--target", "vanilla", "--allow", "missing-name"], &addons[..]].concat(),
            &quake.file("progs.dat"),
        );
        let live = play(game, &with_option("--addon", &addons));
        for engine in [Engine::QuakeSpasm, Engine::DarkPlaces] {
            assert_eq!(quake.play(engine, &format!("map {MAP}; frames")), live, "{engine:?} {game}");
        }
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's darkplaces-server"]
fn outside_hooks_survive_a_saved_game() {
    let quake = Quake::new();
    quake.set_entities(r#"{ "classname" "worldspawn" }"#);
    let touches = |lines: &str| {
        let printed = quake.play(Engine::DarkPlaces, lines);
        printed[printed.iter().position(|line| line == "mark").unwrap() + 1..][..3].to_vec()
    };
    let mark = "echo \"> mark\"; temp1 1; frames";
    // The crate's touch was stored before the raw hook, which is attached after the frames in which a map settles.
    for (addons, expected) in [
        (&["raw.dat"][..], ["crate touched", "raw touch", "crate touched"]),
        (&["raw.dat", "alpha.dat"], ["raw touch", "crate touched", "alpha heard the touch"]),
    ] {
        merge(&fixtures(), &[&["game.dat"], addons].concat(), &quake.file("progs.dat"));
        assert_eq!(touches(&format!("map {MAP}; frames; save game; {mark}")), expected);
        assert_eq!(touches(&format!("load game; wait; pause; {mark}")), expected);
    }
}

/// The probe deals 10 damage to 5000 health, and puts a dummy in a force field.
fn effects_show(game: &Path) {
    let quake = Quake::new();
    quake.set_entities(FORCE_FIELD);
    let inputs = [game.to_str().unwrap(), "probe.dat", "--target", "vanilla"];
    merge(&fixtures(), &[&inputs, &with_option("--mutator", &GAMEPLAY)[..]].concat(), &quake.file("progs.dat"));
    quake.stand_in_for_models();
    for engine in [Engine::QuakeSpasm, Engine::DarkPlaces] {
        for (left_out, [lost, attacker, thrown, gravity]) in [
            (0, [2000, 200, 1, 200]),
            (0b00100, [20, 110, 1, 200]),
            (0b11001, [1000, 100, 1, 800]),
            (0b11111, [10, 100, 0, 800]),
        ] {
            let printed = quake.play(engine, &format!("gamecfg {left_out}; deathmatch 1; map {MAP}; frames"));
            let expected = format!("lost {lost}, attacker {attacker}, thrown {thrown}, gravity {gravity}, done");
            assert_eq!(printed.join(", "), expected, "{} on {engine:?}, without {left_out:05b}", game.display());
        }
        fs::remove_file(quake.file(&format!("maps/{MAP}.ent"))).unwrap();
        let printed = quake.play(engine, &format!("deathmatch 1; map {MAP}; {}", ["frames"; 10].join(";")));
        assert_eq!(printed.last().unwrap(), "done");
        quake.set_entities(FORCE_FIELD);
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn outside_effects_show_in_the_sample_game() {
    let (game, scratch) = (own("progs/arena/progs.dat"), tempfile::tempdir().unwrap());
    effects_show(&game);
    effects_show(&crowd(&game, scratch.path()));
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn corpus_games_show_the_effects() {
    CORPUS_GAMES.iter().for_each(|game| effects_show(&corpus(game)));
}
