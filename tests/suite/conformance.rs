//! The cases in tests/conformance, through `multiprogs run` on every engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use crate::support::{own, program};

const REFUSED_CASE: &str = "fields-type-clash";

fn folder() -> PathBuf {
    own("tests/conformance")
}

fn cases() -> Vec<PathBuf> {
    let entries = [folder(), folder().join("fte-quirks")].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    entries.map(|entry| entry.unwrap().path()).filter(|case| case.join("progs.dat").exists()).collect()
}

fn run(case: &Path, engine: &str) -> Output {
    let mut command = program();
    command.current_dir(case).args(["run", "progs.dat", "--frames", "100", "--engine", engine]);
    for addon in fs::read_to_string(case.join("addons.txt")).unwrap_or_default().lines() {
        command.args(["--addon", addon]);
    }
    if case.join("entities.txt").exists() {
        command.args(["--entities", "entities.txt"]);
    }
    command.output().unwrap()
}

fn every_case_passes(engine: &str) {
    let cases = cases();
    assert_eq!(cases.len(), 66);
    for case in cases.iter().filter(|case| !case.ends_with(REFUSED_CASE)) {
        let intended = fs::read_to_string(case.join("intended.txt")).ok();
        let faults = intended.is_none() && case.join("outcome.txt").exists();
        let expected = intended.unwrap_or_else(|| fs::read_to_string(case.join("expected.txt")).unwrap());

        let output = run(case, engine);
        let printed = String::from_utf8(output.stdout).unwrap();
        let printed: Vec<&str> = printed.lines().filter(|line| line.starts_with("> ")).collect();
        let context = format!("{}\n{}", case.display(), String::from_utf8_lossy(&output.stderr));
        assert_eq!(printed, expected.lines().collect::<Vec<_>>(), "{context}");
        assert_eq!(output.status.code(), Some(faults.into()), "{context}");
    }
}

#[test]
fn on_the_interpreter() {
    every_case_passes("interp");
}

#[test]
#[cfg(feature = "jit")]
fn on_the_jit() {
    every_case_passes("jit");
}

#[test]
fn refusals_and_warnings_name_their_cause() {
    let cases: [(&str, &[&str]); 6] = [
        ("fte-quirks/fields-type-clash", &["label", "string", "float", "addon.dat", "progs.dat"]),
        ("load-crc-mismatch", &["qw.dat", "54730 (QuakeWorld)", "5927 (NetQuake)"]),
        ("fte-quirks/opt-high-addon", &["addon.dat", "stripped", "-O2"]),
        ("fte-quirks/extern-unresolved", &["addon.dat", "nowhere"]),
        ("fte-quirks/spawn-last-wins", &["in_all of two.dat is shadowed by that of progs.dat"]),
        ("extern-arrays", &["externset", "slot4", "did you mean slot0"]),
    ];
    for (case, parts) in cases {
        let message = String::from_utf8(run(&folder().join(case), "auto").stderr).unwrap();
        assert!(parts.iter().all(|part| message.contains(part)), "{case}: {message}");
    }
    assert_eq!(run(&folder().join("fte-quirks").join(REFUSED_CASE), "auto").status.code(), Some(1));
}
