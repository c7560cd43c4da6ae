//! What the files alone prove about a mutator on another engine. The small games of `verdicts` hold each rule to the
//! real engines; here the same faults are reached through hooks and the game's names.

use multiprogs::check::Rule::{self, *};

use super::Scene;
use crate::support::own;

/// The fixture game with some mutators, and with the files that they all precache.
fn scene(addons: &str) -> Scene {
    let scene = Scene::built_from(&own("tests/fixtures/proofs"), "", addons);
    ["progs/player.mdl", "progs/dog.mdl", "sound/beep.wav"].into_iter().fold(scene, |scene, file| scene.with(file, ""))
}

/// The engines' own findings. Other rules may have something to say about so small a mutator.
fn found(scene: &Scene, target: &str) -> Vec<String> {
    scene.findings(&format!("--target {target} --allow borrowed-field"))
}

fn assert_finds(scene: &Scene, rule: Rule, says: &str) {
    let findings = found(scene, "quakespasm");
    let is_it = |finding: &String| finding.starts_with(&format!("{rule}: ")) && finding.contains(says);
    assert!(findings.len() == 1 && is_it(&findings[0]), "{:?}: {rule}: {says}: {findings:#?}", scene.addons);
}

fn assert_fits(scene: &Scene, target: &str) {
    assert_eq!(found(scene, target), [""; 0], "{:?} on {target}", scene.addons);
}

#[test]
fn dead_code_refuses_nothing() {
    ["multiprogs", "vanilla", "quakespasm"].into_iter().for_each(|target| assert_fits(&scene(""), target));
}

#[test]
fn each_fault_is_found_once() {
    let faults = [
        ("box", OtherBuiltin, "in place of the builtin tracebox (#90)"),
        ("sine", MissingBuiltin, "sin (#60)"),
        ("late", LatePrecache, "Precache can only be done in spawn functions"),
        ("late_think", LatePrecache, "think precaches after the map has loaded"),
        ("once", UncertainPath, "prepare precaches after the map has loaded, if that code runs"),
        ("unlisted", NotPrecached, "progs/playr.mdl; did you mean progs/player.mdl?"),
        ("by_map", UncertainFile, "is precached by monster_dog, which may not have run"),
        ("listed", MissingFile, "progs/hook.mdl is in no game folder"),
        ("unheard", TargetWarning, "nothing precaches the sound boop.wav"),
        ("loud", OutOfRange, "SV_StartSound: volume = 510"),
        ("frame", BadEntity, "assignment to world entity"),
        ("stuffs", BadEntity, "Parm 0 not a client"),
        ("thoughtless", NullThink, "NULL function"),
        ("number", BadString, "is given the number 2 where it takes text"),
        ("kept", KeptString, "is kept in the field netname"),
        ("stale", StaleString, "after 16 more"),
        ("own_cvar", UnknownCvar, "hook_speed"),
        ("long_loop", Runaway, "runaway loop error"),
        ("deep", Runaway, "stack overflow"),
    ];
    faults.into_iter().for_each(|(case, rule, says)| assert_finds(&scene(case), rule, says));
}

#[test]
fn sound_twins_fit() {
    for case in "asks early quiet clamped tested thinks fresh engine_cvar short_loop shallow".split(' ') {
        assert_fits(&scene(case), "quakespasm");
    }
    assert_fits(&scene("listed").with("progs/hook.mdl", ""), "quakespasm");
}

#[test]
fn an_engine_that_survives_a_fault_is_not_told_of_it() {
    for case in "box sine asks late unlisted loud stale own_cvar long_loop deep".split(' ') {
        assert_fits(&scene(case), "darkplaces");
    }
}

#[test]
fn a_class_that_the_manifest_lists_may_be_spawned_later() {
    let findings = found(&scene("spawns"), "quakespasm");
    assert!(findings[0].starts_with("late-precache: monster_dog precaches"), "{findings:#?}");
    assert!(findings[0].contains("spawns = [\"monster_dog\"]"), "{findings:#?}");
    assert_fits(&scene("spawns").with("spawns.toml", "spawns = ['monster_dog']"), "quakespasm");
}

#[test]
fn a_fault_in_the_games_code_lies_where_the_mutator_supplies_it() {
    let report = scene("loud").report("--target quakespasm");
    assert_eq!(report["findings"][0]["location"]["file"], "loud.dat", "{report:#}");
}
