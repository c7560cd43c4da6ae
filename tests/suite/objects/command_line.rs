//! `--load`, `--saves` and `--strict`, each in a process of its own.

use std::path::Path;
use std::process::Output;

use super::{Folder, MAP, assert_has};
use crate::support::program;

fn run(folder: &Path, arguments: &[&str]) -> Output {
    program().current_dir(folder).arg("run").args(arguments).output().unwrap()
}

fn fingerprint(folder: &Path, arguments: &[&str]) -> serde_json::Value {
    let output = run(folder, &[arguments, &["--format", "json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["fingerprint"].take()
}

#[test]
fn a_fresh_process_goes_on_with_the_sample_game() {
    let folder = tempfile::tempdir().unwrap();
    // The first `wait` ends the commands that run before the first frame.
    let save = "wait; ".repeat(201) + "save half";
    let unbroken = fingerprint(folder.path(), &["--mutator", "vampire", "--frames", "500", "--exec", &save]);
    assert!(unbroken.is_string() && folder.path().join("saves/half.sav").is_file());
    assert_eq!(fingerprint(folder.path(), &["--load", "half", "--frames", "300", "--engine", "interp"]), unbroken);
    assert_eq!(fingerprint(folder.path(), &["--exec", "load half", "--frames", "300", "--bots", "0"]), unbroken);
}

#[test]
fn a_load_that_fails_ends_the_run() {
    let folder = Folder::new(&[]);
    let output = run(folder.root.path(), &["progs.dat", "--saves", "elsewhere", "--load", "nothing"]);
    assert_eq!(output.status.code(), Some(1));
    assert_has(String::from_utf8_lossy(&output.stderr), &["elsewhere", "nothing.sav: there is no such save"]);
}

#[test]
fn strict_reports_and_goes_on() {
    let folder = Folder::new(&[]);
    folder.write("maps/arena.ent", format!(r#"{MAP} {{ "classname" "read_at_once" }}"#));
    let output = run(folder.root.path(), &["progs.dat", "--map", "arena", "--frames", "1", "--strict"]);
    assert!(output.status.success());
    assert_has(String::from_utf8_lossy(&output.stderr), &["strict: read_at_once (game.qc:", "reads .count of"]);
}
