//! Chains, events, raw hooks and look-ups, each against the same addons loaded live.

use std::path::Path;

use multiprogs::internals::isa::{Opcode, RETURN_SLOT};
use multiprogs::value::Type;

use super::{crowd, fit, fixtures, merge, multiprogs, said, text, with_option};
use crate::support::own;
use crate::vm::assembler::Assembler;

pub const PLAIN: [&str; 2] = ["raw.dat", "names.dat"];
/// In the order of their bits. The last requires the first.
pub const MUTATORS: [&str; 3] = ["alpha.dat", "beta.dat", "gamma.dat"];

pub fn play(progs: &str, options: &[&str]) -> Vec<String> {
    let usual = ["run", progs, "--frames", "10", "--entities", "game.ent", "--set", "developer=1"];
    let output = multiprogs(&fixtures(), &[&usual, options].concat());
    assert!(output.status.success(), "{progs} {options:?}: {}", text(&output.stderr));
    said(&output.stdout)
}

fn play_merged(merged: &Path, left_out: usize) -> Vec<String> {
    play(merged.to_str().unwrap(), &["--bots", "1", "--set", &format!("gamecfg={left_out}")])
}

fn play_live(game: &str, addons: &[&str]) -> Vec<String> {
    play(game, &[&["--bots", "1"], &with_option("--addon", addons)[..]].concat())
}

#[test]
fn any_set_of_mutators_does_what_it_does_live() {
    let scratch = tempfile::tempdir().unwrap();
    let merged = scratch.path().join("merged.dat");
    for (game, plain) in [("game.dat", &PLAIN[..]), ("game.dat", &[]), ("optimised.dat", &PLAIN)] {
        merge(&fixtures(), &[&[game], plain, &MUTATORS].concat(), &merged);
        // Beta listens to an event of alpha's, so a host refuses it without that.
        for (left_out, on) in
            [(0, &MUTATORS[..]), (2, &["alpha.dat", "gamma.dat"]), (4, &MUTATORS[..2]), (6, &MUTATORS[..1]), (3, &[])]
        {
            assert_eq!(
                play_merged(&merged, left_out),
                play_live(game, &[plain, on].concat()),
                "{game} {plain:?} {on:?}"
            );
        }
    }
}

#[test]
fn a_raw_hook_has_its_addons_place_among_wrappers() {
    let scratch = tempfile::tempdir().unwrap();
    let merged = scratch.path().join("merged.dat");
    let (a, b, raw) = ("alpha.dat", "beta.dat", "raw.dat");
    // The game passes 10, alpha adds 1, beta doubles and the raw hook trebles. The game adds 1 to what it gets.
    for (addons, sum) in [([raw, a, b], "hit 64"), ([a, raw, b], "hit 62"), ([b, a, raw], "hit 63")] {
        merge(&fixtures(), &[&["game.dat"], &addons[..]].concat(), &merged);
        let printed = play_merged(&merged, 0);
        assert_eq!(printed.iter().find(|line| line.starts_with("hit ")).unwrap(), sum);
        assert_eq!(printed, play_live("game.dat", &addons));
    }
}

#[test]
fn hooks_keep_their_promises() {
    let scratch = tempfile::tempdir().unwrap();
    let merged = scratch.path().join("merged.dat");
    merge(&fixtures(), &[&["game.dat"], &PLAIN[..], &MUTATORS].concat(), &merged);
    let printed = play_merged(&merged, 0);
    let promised = [
        "hit's fifth 4 5 6",
        "result 8",
        "self is kept 1",
        "forward is kept 2 1 1",
        "two parts",
        "answer 23",
        "alpha heard the touch",
        "raw's up 0 0 1",
        "raw's parm 3",
        "partly filled 121 0 0",
        "written 6",
        "absent 4",
    ];
    for line in promised.map(str::to_owned) {
        assert!(printed.contains(&line), "{line} is not in {printed:#?}");
    }
}

#[test]
fn structs_statics_and_temporaries_keep_all_their_words() {
    let scratch = tempfile::tempdir().unwrap();
    let merged = scratch.path().join("merged.dat");
    merge(&fixtures(), &["game.dat", "wide.dat"], &merged);
    let expected = ["record", "number 4", "record", "number 4", "static 4 5 6", "last 6 6 1"];
    for printed in [play_merged(&merged, 0), play_live("game.dat", &["wide.dat"])] {
        assert!(printed.windows(expected.len()).any(|lines| lines == expected), "{printed:#?}");
    }
}

#[test]
fn a_game_that_leaves_no_room_is_packed() {
    let scratch = tempfile::tempdir().unwrap();
    let (merged, addons) = (scratch.path().join("merged.dat"), [&PLAIN[..], &MUTATORS].concat());
    for game in ["game.dat", "optimised.dat"] {
        let crowded = crowd(&fixtures().join(game), scratch.path());
        let report = merge(
            &fixtures(),
            &[&[crowded.to_str().unwrap(), "--allow", "missing-name"], &addons[..]].concat(),
            &merged,
        );
        assert!(report.contains("were packed") && fit(&report, "vanilla").starts_with("yes"), "{report}");
        assert_eq!(play_merged(&merged, 0), play_live(game, &addons));
    }
}

#[test]
fn packing_keeps_a_literal_whole_that_follows_a_variable() {
    let mut code = Assembler::new();
    let (dprint, ftos) = (code.builtin("dprint", 25), code.builtin("ftos", 26));
    let (mark, end) = (code.string("> z "), code.string("\n"));
    let (variable, literal) = (code.global("variable", Type::Float), code.words(&[1f32, 2.0, 3.0].map(f32::to_bits)));
    let sum = code.global("sum", Type::Vector);
    code.function("worldspawn");
    code.emit(Opcode::ADD_V, literal, literal, sum);
    code.call(dprint, &[mark]);
    code.call(ftos, &[sum + 2]);
    code.call(dprint, &[RETURN_SLOT]);
    code.call(dprint, &[end]);
    code.emit(Opcode::RETURN, variable, 0, 0);

    let scratch = tempfile::tempdir().unwrap();
    let [game, merged] = ["game.dat", "merged.dat"].map(|name| scratch.path().join(name));
    std::fs::write(&game, code.progs.to_bytes().unwrap()).unwrap();
    let report = merge(&fixtures(), &[crowd(&game, scratch.path()).to_str().unwrap(), "wide.dat"], &merged);
    assert!(report.contains("were packed"), "{report}");
    let printed = play(merged.to_str().unwrap(), &[]);
    assert!(printed.contains(&"z 6".to_owned()), "{printed:#?}");
}

#[test]
fn a_merged_game_can_be_merged_again() {
    let scratch = tempfile::tempdir().unwrap();
    let [once, twice] = ["once.dat", "twice.dat"].map(|name| scratch.path().join(name));
    merge(&fixtures(), &["game.dat", "wide.dat", "talker.dat"], &once);
    let report = merge(&fixtures(), &[once.to_str().unwrap(), "raw.dat", "alpha.dat"], &twice);
    assert!(report.contains("set scratch4 to"), "{report}");
    assert_eq!(play_merged(&twice, 0), play_live(once.to_str().unwrap(), &["raw.dat", "alpha.dat"]));
}

#[test]
fn the_world_and_force_retouch_are_what_they_are_live() {
    let scratch = tempfile::tempdir().unwrap();
    let [merged, entities] = ["merged.dat", "world.ent"].map(|name| scratch.path().join(name));
    std::fs::write(&entities, r#"{ "classname" "worldspawn" "sounds" "7" } { "classname" "note_world" }"#).unwrap();
    merge(&fixtures(), &["game.dat", "early.dat"], &merged);
    let play = |options: &[&str]| {
        let usual = ["run", "--frames", "10", "--entities", entities.to_str().unwrap(), "--set", "developer=1"];
        said(&multiprogs(&fixtures(), &[&usual, options].concat()).stdout)
    };
    let printed = play(&[merged.to_str().unwrap()]);
    assert_eq!(printed, play(&["game.dat", "--addon", "early.dat"]));
    for line in ["sounds before 0", "sounds after 7", "frags after 2", "retouch 2", "retouch 1", "retouch 9"] {
        assert!(printed.contains(&line.to_owned()), "{line} is not in {printed:#?}");
    }
}

/// The sample game's `worldspawn` precaches 16 models, the player's first. The world is number 1.
#[test]
fn the_games_precaches_come_before_the_addons() {
    let scratch = tempfile::tempdir().unwrap();
    let (game, merged) = (own("progs/arena/progs.dat"), scratch.path().join("merged.dat"));
    // The second addon uses four models while those of the first are still queued.
    for (addons, spike) in [(&["queued.dat"][..], "spike 18"), (&["queued.dat", "placing.dat"], "spike 22")] {
        merge(&fixtures(), &[&[game.to_str().unwrap()], addons].concat(), &merged);
        let printed = play(merged.to_str().unwrap(), &[]);
        assert_eq!(printed[printed.len() - 2..], ["player 2", spike]);
    }
}

#[test]
fn more_precaches_than_the_queue_holds_still_come_after_the_games() {
    let scratch = tempfile::tempdir().unwrap();
    let (game, merged) = (own("progs/arena/progs.dat"), scratch.path().join("merged.dat"));
    merge(&fixtures(), &[game.to_str().unwrap(), "lending.dat", "queued.dat"], &merged);
    let printed = play(merged.to_str().unwrap(), &[]);
    assert_eq!(printed[printed.len() - 2], "player 2");
}
