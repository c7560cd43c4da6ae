//! `multiprogs run` as its users meet it: streams, reports and exit statuses.

use std::fs;

use serde_json::Value;

use super::{SAMPLE_GAME, SERVICES, folder_with};
use crate::support::{own, program};

const FAULTY: &str = "tests/fixtures/world/faulty/faulty.dat";

/// The exit status, standard output and standard error.
fn run(arguments: &[&str]) -> (i32, String, String) {
    let mut command = program();
    let output = command.current_dir(own("")).arg("run").args(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn report(arguments: &[&str]) -> Value {
    serde_json::from_str(&run(&[arguments, &["--format", "json"]].concat()).1).unwrap()
}

#[test]
fn without_arguments_it_plays_the_sample_game() {
    let (status, out, err) = run(&[]);
    assert_eq!((status, err.as_str()), (0, ""));
    for part in ["Addons    double_damage", "Hooks     T_Damage", "bot4", "2,400 (120 s of play)", "frames per second"]
    {
        assert!(out.contains(part), "{part} is not in {out}");
    }
}

#[test]
fn json_is_alone_on_standard_output() {
    let (status, out, err) = run(&[SERVICES, "--frames", "7", "--bots", "9", "--format", "json"]);
    let report: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((status, &report["outcome"], &report["frames"]), (0, &"finished".into(), &7.into()));
    assert_eq!(report["scores"].as_array().unwrap().len(), 9);
    assert!(err.starts_with("on arena\n"));
}

#[test]
fn the_fingerprint_follows_the_seed_and_not_the_engine() {
    let fingerprint =
        |seed, engine| report(&["--frames", "500", "--seed", seed, "--engine", engine])["fingerprint"].clone();
    assert_eq!(fingerprint("1", "interp"), fingerprint("1", "auto"));
    assert_ne!(fingerprint("1", "interp"), fingerprint("2", "interp"));
}

#[test]
fn a_game_folder_supplies_the_game_and_stays_untouched() {
    let folder = folder_with(&[("Progs.Dat", &fs::read(own(SERVICES)).unwrap())]);
    let path = folder.path().to_str().unwrap();
    for arguments in [&["--game", path][..], &[path]] {
        let report = report(&[arguments, &["--exec", "wait; wait; quit"]].concat());
        assert_eq!((&report["game"], &report["outcome"]), (&"progs".into(), &"quit".into()));
    }
    assert_eq!(fs::read_dir(path).unwrap().count(), 1);
}

#[test]
fn a_wrong_call_gives_status_2() {
    for arguments in [["--tick", "0"], ["--set", "skill"], ["--engine", "fast"], ["--players=1", "--bots=2"]] {
        let (status, out, err) = run(&arguments);
        assert!(status == 2 && out.is_empty() && err.starts_with("error:"), "{arguments:?}: {err}");
    }
}

#[test]
fn bad_input_and_faults_give_status_1_and_their_cause() {
    let folder = folder_with(&[("bomb", b"{ classname timebomb }"), ("spin", b"{ classname spin }"), ("open", b"\n{")]);
    let [bomb, spin, open] = ["bomb", "spin", "open"].map(|name| folder.path().join(name).display().to_string());
    let cases: [(&[&str], &str); 8] = [
        (&["nothing.dat"], "nothing.dat"),
        (&["Cargo.toml"], "Cargo.toml"),
        (&["--game", "nowhere"], "nowhere"),
        (&["--map", "Cargo.toml"], "Cargo.toml: not a Quake map"),
        (&["--addon", "gone.dat"], "gone.dat"),
        (&["--entities", &open], "open: line 2"),
        (&[SERVICES, "--entities", &bomb], "in crash()"),
        (&[SERVICES, "--entities", &spin, "--loop-budget", "100000"], "runaway"),
    ];
    for (arguments, cause) in cases {
        let (status, out, err) = run(arguments);
        assert!(status == 1 && err.contains(cause) && !out.contains("Frames"), "{arguments:?}: {err}");
    }
    assert_eq!(report(&[SERVICES, "--entities", &bomb])["outcome"], "fault");
}

#[test]
fn on_fault_decides_what_a_bad_addon_does() {
    for addon in ["gone.dat", "tests/fixtures/world/quakeworld/qwprogs.dat", FAULTY] {
        let arguments = [SAMPLE_GAME, "--frames", "100", "--addon", addon, "--addon", "progs/addons/double_damage.dat"];
        assert_eq!(run(&arguments).0, 1, "{addon}");
        let (status, out, err) = run(&[&arguments[..], &["--on-fault", "disable"]].concat());
        assert!(status == 0 && err.contains(addon) && out.contains("Addons    double_damage\nHooks"), "{out}{err}");
    }
}

#[test]
fn a_progs_inside_a_pak_is_found_by_its_path_or_its_folder() {
    let game = fs::read(own(SAMPLE_GAME)).unwrap();
    let folder = folder_with(&[("id1/PAK0.PAK", &super::files::pak(&[("progs.dat", &game)]))]);
    for command in ["run --frames 1", "check --mutator instagib", "merge --mutator vampire -o out.dat", "inspect"] {
        for (base, expected) in [("id1/progs.dat", 0), ("id1", 0), ("id1/absent.dat", 1)] {
            let output = program().current_dir(&folder).args(command.split(' ')).arg(base).output().unwrap();
            assert_eq!(output.status.code(), Some(expected), "{command} {base}");
        }
    }
}

#[test]
fn a_manifest_is_listed_in_its_own_script() {
    let addon = fs::read(own("progs/mutators/vampire.dat")).unwrap();
    let manifest = "author = 'Zo\u{eb} \u{416}'".as_bytes();
    let folder = folder_with(&[("mutators/bat.dat", &addon), ("mutators/bat.toml", manifest)]);
    let (_, out, _) = run(&["--game", folder.path().to_str().unwrap(), "--frames", "0", "--exec", "mutators"]);
    assert!(out.contains("by Zo\u{eb} \u{416}\n"), "{out}");
}

#[test]
fn a_check_writes_no_save() {
    let folder = folder_with(&[("progs.dat", &fs::read(own(SAMPLE_GAME)).unwrap())]);
    let arguments = ["check", ".", "--run", "--frames", "2", "--exec", "save early"];
    assert!(program().current_dir(&folder).args(arguments).output().unwrap().status.success());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
