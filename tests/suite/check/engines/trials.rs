//! Playing under a target: whose fault it is, on which map, and which folders supply the files.

use std::fs;

use serde_json::Value;

use super::games::{COMMON, unpack};
use crate::check::{Scene, fixtures, text};

const PLAY: &str = "--target quakespasm --frames 20 --bots 0";

/// A folder with all of the small games.
fn games() -> Scene {
    let scene = Scene::of("");
    unpack(scene.folder.path());
    scene
}

fn of_rule<'a>(findings: &'a Value, rule: &str) -> Vec<&'a Value> {
    findings.as_array().into_iter().flatten().filter(|finding| finding["rule"] == rule).collect()
}

#[test]
fn a_fault_that_comes_without_the_addon_is_the_games_own() {
    let report = Scene::built_from(&fixtures(), "crowd", "doubles").report(&format!("--run --seeds 1 {PLAY}"));
    assert_eq!(report["counts"]["errors"], 0, "{report:#}");
    assert_eq!(of_rule(&report["findings"], "run-cut-short").len(), 1, "{report:#}");
    assert!(report.to_string().contains("no free edicts"), "{report:#}");
}

#[test]
fn a_fault_that_needs_the_addon_is_the_addons() {
    let report = Scene::of("crashes").report(&format!("--run --seeds 1 {PLAY}"));
    let [fault] = of_rule(&report["findings"], "run-fault")[..] else { panic!("{report:#}") };
    assert!(fault["severity"] == "error" && fault["location"]["function"] == "hook", "{fault:#}");
    assert!(of_rule(&report["findings"], "run-cut-short").is_empty());
}

#[test]
fn each_map_is_played_and_the_faulty_one_is_named() {
    let scene = games();
    let faults = |maps: &str| {
        let line = format!("check --game {COMMON} --game null-think-from-map --run --seeds 1 --format json {PLAY}");
        let output = scene.command(line.split(' ').chain(maps.split(' ')).chain(["null-think-from-map/progs.dat"]));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        Vec::from_iter(of_rule(&report["findings"], "run-fault").iter().map(|fault| fault["replay"].to_string()))
    };
    assert_eq!(faults("--map next"), [""; 0]);
    for maps in ["--map next --map room", "--map room --map next"] {
        let [replay] = &faults(maps)[..] else { panic!("{maps}") };
        assert!(replay.contains("--map room") && !replay.contains("--map next"), "{replay}");
    }
}

#[test]
fn a_model_in_a_folder_of_maps_is_found_however_that_is_given() {
    let scene = games();
    fs::rename(scene.path(&format!("{COMMON}/maps")), scene.path("maps")).unwrap();
    let run = |case: &str, maps: &str| {
        let output = scene.command(format!("run {case}/progs.dat --game {COMMON} {PLAY} {maps}").split_whitespace());
        (output.status.success(), text(&output.stderr).contains("could not check"))
    };
    for maps in ["--map maps/room.bsp", "--game maps --map room", "--game . --map room"] {
        assert_eq!(run("models-of-each-kind", maps), (true, false), "{maps}");
        assert_eq!(run("missing-box", maps), (false, false), "{maps}");
    }
    assert_eq!(run("missing-box", ""), (true, true));
}
