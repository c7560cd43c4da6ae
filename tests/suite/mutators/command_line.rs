//! Mutators as a modder meets them: through the command, and the tutorial.

use std::process::Output;

use super::{Folder, assert_has};
use crate::support::program;

fn run(folder: &Folder, arguments: &[&str]) -> (Option<i32>, String, String) {
    let mut command = program();
    texts(command.current_dir(folder.root.path()).args(["run", "--frames", "3"]).args(arguments).output().unwrap())
}

fn texts(Output { status, stdout, stderr }: Output) -> (Option<i32>, String, String) {
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn a_mutator_in_the_game_folder_wins_over_a_built_in_one() {
    let folder = Folder::new(&["vampire=host_events"]);
    let (status, printed, _) = run(&folder, &["progs.dat", "--mutator", "vampire", "--mutator", "Vampire", "--watch"]);
    assert_eq!((status, printed.matches("initents").count()), (Some(0), 1));
    assert_has(&printed, &["greet of progs -> on__greet of vampire"]);
}

#[test]
fn on_fault_decides_the_status() {
    let folder = Folder::new(&["faulty"]);
    for (mutator, cause) in [("faulty", "faulty.qc:13"), ("absent", "mutators/absent.dat")] {
        for (reaction, expected) in [("stop", 1), ("disable", 0)] {
            let (status, _, warned) =
                run(&folder, &["progs.dat", "--mutator", mutator, "--set", "fail=6", "--on-fault", reaction]);
            assert_eq!(status, Some(expected));
            assert_has(&warned, &[cause]);
        }
    }
}
