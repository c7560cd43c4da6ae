//! The verdicts do not depend on how the game and the addon were compiled.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::rules::{assert_verdicts, code_pairs};
use super::{Scene, fixtures, text};
use crate::support::own;

/// Compiles a copy of the fixtures, and gives their folder.
fn compile(scratch: &Path, compiler: &OsStr, game_options: &str, addon_options: &str) -> PathBuf {
    for folder in [fixtures(), own("progs/include")] {
        let copy = scratch.join(folder.strip_prefix(own("")).unwrap());
        fs::create_dir_all(&copy).unwrap();
        for entry in fs::read_dir(folder)
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| entry.path().extension() != Some("dat".as_ref()))
        {
            fs::copy(entry.path(), copy.join(entry.file_name())).unwrap();
        }
    }
    let folder = scratch.join("tests/fixtures/check");
    for (name, options) in [("game", game_options), ("cases", addon_options)] {
        let mut command = Command::new(compiler);
        let output = command
            .current_dir(&folder)
            .args(["-srcfile", &format!("{name}.src")])
            .args(options.split(' '))
            .output()
            .unwrap();
        assert!(folder.join(name).with_extension("dat").exists(), "{}", text(&output.stdout));
    }
    folder
}

fn verdicts_hold(compiler: &OsStr, settings: &[(&str, &str)]) {
    for &(game_options, addon_options) in settings {
        let scratch = TempDir::new().unwrap();
        let folder = compile(scratch.path(), compiler, game_options, addon_options);
        for pair in code_pairs(&|addons| Scene::built_from(&folder, "game", addons)) {
            assert_verdicts(&pair, &format!("game {game_options}, addon {addon_options},"));
        }
    }
}

#[test]
#[ignore = "needs fteqcc"]
fn outside_old_compiler_at_every_level() {
    verdicts_hold("fteqcc".as_ref(), &[("-O0", "-O0"), ("-O1", "-O1"), ("-O2", "-O2"), ("-O3", "-O2")]);
}

#[test]
#[ignore = "needs a current fteqcc, in FTEQCC_CURRENT"]
fn corpus_current_compiler_at_every_level() {
    let settings = [
        ("-O0", "-O0"),
        ("-O1", "-O1"),
        ("-O2", "-O2"),
        ("-O3", "-O2"),
        ("-O3 -Tfte", "-O2 -Tfte"),
        ("-O2", "-O0 -Tfte"),
    ];
    verdicts_hold(&env::var_os("FTEQCC_CURRENT").unwrap(), &settings);
}

#[test]
#[ignore = "needs fteqcc"]
fn outside_a_finding_quotes_its_line_of_source() {
    let scene = Scene::of("");
    let include = |name: &str| own("progs/include").join(name).display().to_string();
    scene.write("typo.src", format!("typo.dat\n{}\n{}\ntypo.qc\n", include("system.qh"), include("multiprogs.qh")));
    scene.write("typo.qc", "void() init =\r\n{\r\n\texternset(0, 12, \"bonsu\");\r\n};\r\n");
    Command::new("fteqcc").current_dir(&scene.folder).args(["-srcfile", "typo.src"]).output().unwrap();
    let expected = "\
error[missing-name]: progs.dat has no bonsu; did you mean bonus?
 --> typo.qc:3:23
  |
3 |     externset(0, 12, \"bonsu\");
  |                       ^^^^^ in init, typo.dat
";
    let printed = text(&scene.check("typo.dat").stdout);
    assert!(printed.starts_with(expected), "{printed}");
}
