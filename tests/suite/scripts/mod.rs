//! Expressions, players who are told what to do, and `multiprogs test`.

mod command;
mod console;

use std::path::Path;

use crate::support::{own, program, write_file};

/// The exit status and the output of a subcommand on the sample game, run in a folder.
fn run_in(folder: &Path, subcommand: &str, arguments: &[&str]) -> (i32, String) {
    let output =
        program().current_dir(folder).arg(subcommand).arg(own("progs/arena/progs.dat")).args(arguments).output();
    let output = output.unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Plays one script.
fn test(script: impl AsRef<[u8]>, options: &[&str]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    write_file(&folder.path().join("a.test"), script);
    run_in(folder.path(), "test", &[&["a.test", "--set", "deathmatch=1"], options].concat())
}

#[track_caller]
fn passes(script: impl AsRef<[u8]>, options: &[&str]) {
    let (status, printed) = test(script, options);
    assert_eq!(status, 0, "{printed}");
}

#[track_caller]
fn assert_has(printed: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(printed.contains(part), "expected `{part}` in: {printed}"));
}
