//! What the files alone prove about a mutator on another engine. The small games of `verdicts` hold each rule to the
//! real engines; here the same faults are reached through hooks and the game's names.

use multiprogs::check::Rule::{self, *};

use super::Scene;
use crate::support::own;

/// The start of a model of id's version.
const MODEL: &str = "IDPO\x06\0\0\0";

/// The fixture game with some mutators, and with the files that they all precache.
fn scene(addons: &str) -> Scene {
    let scene = Scene::built_from(&own("tests/fixtures/proofs"), "", addons);
    scene.with("progs/player.mdl", MODEL).with("progs/dog.mdl", MODEL).with("sound/beep.wav", "RIFF")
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
        ("too_soon", NotPrecached, "progs/player.mdl is set before it is precached"),
        ("by_setting", UncertainFile, "which may not have run"),
        ("misspelt", MissingFile, "is spelled otherwise than its file"),
        ("no_model", MissingFile, "has unsupported version number"),
        ("by_field", UncertainPath, "nothing precaches the model progs/ghost.mdl, if that code runs"),
        ("stuck", Runaway, "changes nothing that it tests"),
        ("flash", UncertainPath, "stuffcmd is given other, which may be no player"),
        ("unfound", UncertainPath, "assignment to world entity"),
        ("frame_stuffs", BadEntity, "Parm 0 not a client"),
        ("wall", UncertainPath, "SOLID_BSP without MOVETYPE_PUSH"),
        ("unfinished", UncertainPath, "always ends the game"),
        ("kept_at_times", KeptString, "is kept in the field netname"),
        ("kept_between", KeptString, "is kept in the global label"),
    ];
    faults.into_iter().for_each(|(case, rule, says)| assert_finds(&scene(case), rule, says));
}

#[test]
fn sound_twins_fit() {
    let twins = "asks early quiet clamped tested thinks fresh engine_cvar short_loop shallow in_order moves_on careful scratch tries";
    for case in twins.split(' ') {
        assert_fits(&scene(case), "quakespasm");
    }
    assert_fits(&scene("listed").with("progs/hook.mdl", MODEL), "quakespasm");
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

#[test]
fn a_fault_behind_a_field_that_nothing_assigns_is_not_proved() {
    let findings = scene("impossible").findings("--target quakespasm --allow warnings");
    assert!(findings.len() == 1 && findings[0].starts_with("uncertain-path: sound is given"), "{findings:#?}");
}

#[test]
fn tracebox_is_known_without_its_name() {
    let scene = scene("box").changed("box.dat", |progs| {
        progs.functions.iter_mut().filter(|function| function.entry == -90).for_each(|function| function.name = 0);
    });
    assert_finds(&scene, OtherBuiltin, "in place of the builtin #90");
}

#[test]
fn merge_refuses_a_model_that_check_refuses() {
    let merge = "merge progs.dat misspelt.dat --target quakespasm --output merged.dat";
    let output = scene("misspelt").command(merge.split(' '));
    assert!(!output.status.success() && super::text(&output.stderr).contains("spelled otherwise"), "{output:?}");
}

#[test]
fn merge_misses_a_box_only_in_folders_that_have_maps() {
    let merge = "merge progs.dat boxed.dat --target quakespasm --output merged.dat";
    let output = scene("boxed").command(merge.split(' '));
    assert!(output.status.success(), "{output:?}");
    let output = scene("boxed").with("maps/start.bsp", "").command(merge.split(' '));
    assert!(!output.status.success() && super::text(&output.stderr).contains("b_gift.bsp is in no"), "{output:?}");
}

#[test]
fn a_box_is_missing_only_from_folders_that_have_maps() {
    assert_finds(&scene("boxed"), UncertainFile, "the game folders hold no maps");
    assert_finds(&scene("boxed").with("maps/start.bsp", ""), MissingFile, "maps/b_gift.bsp is in no game folder");
}
