//! Whose fault a finding is, what is no fault, and what must not hide one.

use serde_json::Value;

use super::{Scene, fixtures, text};

/// A game that calls a builtin which no engine has.
fn on_faulty_game(addons: &str) -> Scene {
    Scene::built_from(&fixtures(), "probe", addons)
}

fn rules(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[test]
fn a_game_answers_for_its_own_faults_only_when_it_is_alone() {
    let alone = on_faulty_game("").report("");
    assert_eq!((rules(&alone["findings"]), rules(&alone["game"])), (vec!["missing-builtin"], vec![]));
    let sound = on_faulty_game("sets").report("--deny warnings");
    assert_eq!((&sound["verdict"], rules(&sound["game"])), (&"fits".into(), vec!["missing-builtin"]));
    let faulty = on_faulty_game("sets_typo").report("");
    assert_eq!((rules(&faulty["findings"]), rules(&faulty["game"])), (vec!["missing-name"], vec!["missing-builtin"]));
}

#[test]
fn every_form_of_the_report_keeps_the_games_faults_apart() {
    let scene = on_faulty_game("sets");
    let printed = text(&scene.check("").stdout);
    assert!(
        printed.starts_with("By itself, progs.dat has 1 error. Check it alone for the details.\n  missing-builtin: "),
        "{printed}"
    );
    assert!(printed.ends_with("\n\nFits: progs.dat with sets.dat on multiprogs; nothing found.\n"), "{printed}");

    let log: Value = serde_json::from_slice(&scene.check("--format sarif").stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!([&result["ruleId"], &result["kind"], &result["level"]], ["missing-builtin", "informational", "none"]);

    let matrix = on_faulty_game("").with_case("addons/sets.dat", "sets").check("addons --matrix");
    assert!(matrix.status.success() && text(&matrix.stdout).contains("FAILS: missing-builtin"), "{matrix:?}");
}

#[test]
fn addons_that_an_engine_cannot_load_are_judged_as_merged() {
    for (case, target, is_merged) in [
        ("wraps", "quakespasm", true),
        ("doubles", "quakespasm", true),
        ("wraps", "fte", true),
        ("doubles", "fte", false),
    ] {
        let report = Scene::of(case).report(&format!("--target {target}"));
        assert_eq!((&report["verdict"], &report["merged"]), (&"fits".into(), &is_merged.into()), "{report:#}");
    }
    let printed = text(&Scene::of("wraps").check("--target quakespasm").stdout);
    assert_eq!(printed, "Fits: progs.dat with wraps.dat on quakespasm, once merged; nothing found.\n");
}

#[test]
fn an_unused_helper_hides_nothing() {
    for (addons, rule) in [
        ("wraps idle_helper", "silenced-hook"),
        ("doubles replaces+idle_lookup", "silenced-hook"),
        ("sets_typo+idle_test", "missing-name"),
    ] {
        assert!(rules(&Scene::of(addons).report("")["findings"]).contains(&rule), "{addons}");
    }
}

#[test]
fn hooks_on_events_and_builtins_have_their_parameters_checked() {
    assert!(Scene::of("chats").findings("")[0].contains("`float text`, and that of chat is `string`"));
    assert!(Scene::of("prints").findings("")[0].contains("the host has dprint(string)"));
    assert_eq!(Scene::of("reads_chat games_short assembles").findings(""), [""; 0]);
}

#[test]
fn a_parm_that_the_game_leaves_alone_is_the_first_addons() {
    assert_eq!(Scene::of("free_parm").findings(""), [""; 0]);
    assert!(Scene::of("free_parm same_parm").findings("")[0].contains("parm15, in which free_parm.dat keeps"));
}

#[test]
fn a_manifest_that_names_nothing_is_refused() {
    let with = |manifest: &str| Scene::of("remembers").with("remembers.toml", manifest).findings("");
    assert_eq!(with("persist = ['streak']\nspawns = ['item_crate']"), [""; 0]);
    assert!(with("persist = ['straek']")[0].contains("did you mean streak?"));
    assert!(with("spawns = ['item_carte']")[0].contains("has no class item_carte"));
}

#[test]
fn a_matrix_lends_no_addon_the_files_of_anothers_package() {
    let manifest = "offers = ['progs/coin.mdl']";
    let scene = Scene::of("")
        .with_case("addons/coin/coin.dat", "wraps")
        .with("addons/coin/coin.toml", manifest)
        .with("addons/coin/progs/coin.mdl", "")
        .with_case("addons/without.dat", "wraps")
        .with("addons/without.toml", manifest);
    let matrix: Value = serde_json::from_slice(&scene.check("addons --matrix --format json").stdout).unwrap();
    let found = [0, 1].map(|addon| rules(&matrix["bases"][0]["addons"][addon]["findings"]));
    assert_eq!(found, [vec![], vec!["missing-offer"]], "{matrix:#}");
}

#[test]
fn impulses_that_can_be_set_compete_only_if_their_defaults_do() {
    assert_eq!(Scene::of("first_impulse set_impulse").findings(""), [""; 0]);
    assert_eq!(rules(&Scene::of("first_impulse same_impulse").report("")["findings"]), ["competing-writes"]);
}

#[test]
fn impulses_that_are_read_from_cvars_compete_only_if_the_cvar_is_the_same() {
    assert_eq!(Scene::of("first_impulse hook_key rune_key").findings(""), [""; 0]);
    assert_eq!(rules(&Scene::of("hook_key same_key").report("")["findings"]), ["competing-writes"]);
}

#[test]
fn a_builtin_that_is_attached_as_a_hook_competes_with_nothing() {
    assert_eq!(Scene::of("first_impulse builtin_hook").findings(""), [""; 0]);
}

#[test]
fn a_null_function_is_followed_into_a_helper() {
    assert!(Scene::of("hands_null").findings("")[0].contains("later may be called, and nothing assigns it"));
}

#[test]
fn a_part_of_a_vector_is_a_float_and_a_float_is_no_vector() {
    assert_eq!(Scene::of("takes_part").findings(""), [""; 0]);
    assert!(Scene::of("takes_three").findings("")[0].contains("whether score returns type vector"));
}
