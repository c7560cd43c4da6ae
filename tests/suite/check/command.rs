//! The options and the forms of the report.

use std::env;
use std::process::Command;

use serde_json::Value;

use super::{Scene, text};
use crate::support::own;

fn status(scene: &Scene, options: &str) -> i32 {
    scene.check(options).status.code().unwrap()
}

#[test]
fn only_errors_fail_unless_more_is_denied() {
    let (error, warning, unchecked) = (Scene::of("typo"), Scene::of("frame"), Scene::of("sets_built"));
    assert_eq!([&error, &warning, &unchecked].map(|scene| status(scene, "")), [1, 0, 0]);
    assert_eq!([&warning, &unchecked].map(|scene| status(scene, "--deny warnings")), [1, 0]);
    assert_eq!([&warning, &unchecked].map(|scene| status(scene, "--deny unchecked")), [0, 1]);
    assert_eq!(status(&warning, "--deny warnings --allow unused-entry-point"), 0);
    assert_eq!(status(&warning, "--allow warnings --deny Unused_Entry_Point,idle-hook"), 1);
    assert_eq!(error.report("--allow missing-name")["counts"]["allowed"], 1);
    assert!(text(&unchecked.check("").stdout).starts_with("could not check[run-time-name]: "));
}

#[test]
fn a_wrong_call_has_status_2() {
    let scene = Scene::of("doubles");
    for options in
        ["--allow missing-nmae", "--target doom", "--seeds 2", "--matrix", "-A conflict -D conflict", "--run --set x"]
    {
        assert_eq!(status(&scene, options), 2, "{options}");
    }
    assert!(text(&scene.check("--allow missing-nmae").stderr).contains("did you mean missing-name"));
}

#[test]
fn addons_are_found_as_run_finds_them() {
    let scene = Scene::of("").with_case("mod/mutators/twofold.dat", "wraps").with_case("mod/typo.dat", "typo");
    let scene = scene.with("mod/mutators/twofold.toml", "\u{feff}requires = [\r\n  \"missing\"]\r\n");
    let report = scene.report("--game mod --mutator TwoFold --addon typo.dat");
    assert_eq!(report["progs"].as_array().unwrap().len(), 3);
    assert_eq!(report["counts"]["errors"], 2);
    let printed = text(&scene.check("--game mod --mutator twofold").stdout);
    assert!(printed.contains("2 |   \"missing\"]\n  |   ^^^^^^^^^"), "{printed}");
    assert!(scene.findings("--game mod --mutator twofodl")[0].contains("did you mean twofold"));
    let arena = own("progs/arena");
    assert!(scene.command(["check", arena.to_str().unwrap(), "--mutator", "instagib"]).status.success());
}

#[test]
fn a_named_mutator_is_ordered_by_its_manifest() {
    let scene = Scene::of("").with_case("mutators/a.dat", "wraps").with_case("mutators/b.dat", "wraps_all");
    let found = scene.findings("--mutator b --mutator a");
    assert!(found[0].contains("add `before = [\"a\"]` to the manifest of mutators/b.dat"), "{found:?}");
    assert_eq!(scene.with("mutators/b.toml", "before = [\"a\"]").findings("--mutator b --mutator a"), [""; 0]);
}

#[test]
fn the_replay_command_repeats_the_fault() {
    let scene = Scene::of("crashes");
    let report = scene.report("--run --seed 7 --seeds 3");
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(finding["location"]["function"], "hook");
    let replay = finding["replay"].as_str().unwrap();
    assert!(replay.contains("--seed 7"));
    let output = scene.command(replay.split(' ').skip(1));
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains(finding["message"].as_str().unwrap()));
}

#[test]
fn hooks_that_bots_reach_are_not_idle() {
    let (scene, arena) = (Scene::of(""), own("progs/arena"));
    let addon = own("progs/addons/double_damage.dat");
    let idle = |bots| {
        let files = [arena.to_str().unwrap(), addon.to_str().unwrap()];
        let options = ["--mutator", "vampire", "--run", "--seeds", "2", "--frames", "600", "--bots", bots];
        text(&scene.command(["check"].into_iter().chain(files).chain(options)).stdout)
            .matches("T_Damage never ran")
            .count()
    };
    assert_eq!([idle("4"), idle("0")], [0, 2]);
}

fn matrix_scene() -> Scene {
    let mut scene = Scene::of("");
    for case in ["doubles", "replaces", "charge_float", "sets", "typo", "wraps", "listens"] {
        scene = scene.with_case(&format!("addons/{case}.dat"), case);
    }
    let scene = scene.with("addons/wraps.toml", "requires = ['listens']\nconflicts = ['sets']");
    scene.write("new.dat", std::fs::read(scene.path("progs.dat")).unwrap());
    // The new version has renamed `bonus`.
    scene.changed("new.dat", |progs| {
        let def = progs.global_defs.iter().position(|def| progs.string(def.name) == b"bonus").unwrap();
        progs.global_defs[def].name += 1;
    })
}

#[test]
fn a_matrix_tells_what_fits_where_and_which_pairs_clash() {
    let output = matrix_scene().check("new.dat addons --matrix");
    let expected = "
                         progs.dat            new.dat
(no addon)               fits                 fits
addons/charge_float.dat  fits                 fits
addons/doubles.dat       fits                 fits
addons/listens.dat       fits                 fits
addons/replaces.dat      fits                 fits
addons/sets.dat          fits                 FAILS: missing-name
addons/typo.dat          FAILS: missing-name  FAILS: missing-name
addons/wraps.dat         fits                 fits

Pairs that clash on progs.dat:
  addons/doubles.dat + addons/replaces.dat  warning: silenced-hook
  addons/wraps.dat + addons/replaces.dat  warning: silenced-hook
  addons/sets.dat + addons/wraps.dat  FAILS: conflict
Pairs that clash on new.dat:
  addons/doubles.dat + addons/replaces.dat  warning: silenced-hook
  addons/wraps.dat + addons/replaces.dat  warning: silenced-hook
";
    let printed = text(&output.stdout);
    assert!(printed.replace('\\', "/").ends_with(expected), "{printed}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn text_from_a_progs_cannot_control_the_terminal() {
    let scene = Scene::of("sets_typo").changed("sets_typo.dat", |progs| {
        let at = progs.strings.windows(5).position(|text| text == b"bonsu").unwrap();
        progs.strings[at..at + 5].copy_from_slice(b"\x1b[2J\n");
    });
    assert!(text(&scene.check("").stdout).starts_with("error[missing-name]: progs.dat has no .[2J\\n\n"));
}

/// Whether a line of `file` is quoted, if the progs gives `name` of its path as the name of its source.
fn is_quoted(file: &str, name: impl Fn(std::path::PathBuf) -> String) -> bool {
    let scene = Scene::of("sets_typo").with(file, "externset(0, 12, \"bonsu\");");
    let name = name(scene.path(file));
    let scene = scene.changed("sets_typo.dat", |progs| {
        (progs.format, progs.lines) = (multiprogs::format::Format::Fte16, Some(vec![1; progs.statements.len()]));
        progs.functions.iter_mut().for_each(|function| function.file = progs.strings.len() as u32);
        progs.strings.extend(name.bytes().chain([0]));
    });
    scene.report("")["findings"][0]["location"]["source"]["text"].is_string()
}

#[test]
fn only_quakec_files_are_quoted() {
    assert_eq!(["addon.qc", "notes.txt"].map(|file| is_quoted(file, |_| file.to_owned())), [true, false]);
}

/// Here such a name leads to a local file, so the test can tell whether it was opened.
#[test]
#[cfg(unix)]
fn a_source_named_like_a_windows_share_is_not_opened() {
    let quoted = ["", "/", "\\"].map(|prefix| is_quoted("addon.qc", |path| format!("{prefix}{}", path.display())));
    assert_eq!(quoted, [true, false, false]);
}

#[test]
fn sarif_names_each_rule_and_place() {
    let log: Value =
        serde_json::from_slice(&Scene::of("typo frame sets_built").check("--format sarif").stdout).unwrap();
    let run = &log["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(Vec::from_iter(results.iter().map(|result| &result["level"])), ["error", "warning", "note"]);
    for result in results {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
    }
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "typo.dat");
}

#[test]
#[ignore = "needs Python's jsonschema, and OASIS's sarif-schema-2.1.0.json in MULTIPROGS_SARIF_SCHEMA"]
fn corpus_sarif_is_valid_against_its_schema() {
    const VALIDATE: &str = "import json, sys, jsonschema as j
j.validate(*(json.load(open(file)) for file in sys.argv[1:]), format_checker=j.FormatChecker())";
    let odd_name = Scene::of("").with_case("a {b} é.dat", "typo");
    let outputs = [
        odd_name.command(["check", "progs.dat", "a {b} é.dat", "absent.dat", "--format", "sarif"]),
        Scene::of("doubles").check("--format sarif"),
        Scene::of("crashes frame sets_built").check("--format sarif --run"),
        matrix_scene().check("new.dat addons --matrix --format sarif"),
    ];
    for output in outputs {
        odd_name.write("log.sarif", &output.stdout);
        let mut python = Command::new("python3");
        python
            .args(["-c", VALIDATE])
            .arg(odd_name.path("log.sarif"))
            .arg(env::var_os("MULTIPROGS_SARIF_SCHEMA").unwrap());
        let verdict = python.output().unwrap();
        assert!(verdict.status.success(), "{}", text(&verdict.stderr));
    }
}
