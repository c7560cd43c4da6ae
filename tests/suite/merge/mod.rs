//! `multiprogs merge`: a merged game must do what the game does with its addons loaded.

mod behaviour;
mod command;
mod conformance;
#[cfg(target_os = "linux")]
mod corpus;
mod damage;
#[cfg(target_os = "linux")]
mod engines;
#[cfg(target_os = "linux")]
mod installed;
mod matches;
mod names;
#[cfg(target_os = "linux")]
pub(crate) mod quake;
#[cfg(target_os = "linux")]
mod saves;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use multiprogs::format::Progs;

use crate::support::{own, program};

/// The built-in mutators that change the play, in the order of their bits.
const GAMEPLAY: [&str; 5] = ["double_damage", "force_field", "instagib", "low_gravity", "vampire"];
const CORPUS_GAMES: [&str; 4] = ["id1", "hipnotic", "copper", "frikbot-x"];

fn fixtures() -> PathBuf {
    own("tests/fixtures/merge")
}

fn multiprogs(folder: &Path, arguments: &[&str]) -> Output {
    program().current_dir(folder).args(arguments).output().unwrap()
}

fn try_merge(folder: &Path, inputs: &[&str], output: &Path) -> Output {
    multiprogs(folder, &[&["merge", "-o", output.to_str().unwrap()], inputs].concat())
}

/// Merges, and gives the report.
fn merge(folder: &Path, inputs: &[&str], output: &Path) -> String {
    let outcome = try_merge(folder, inputs, output);
    assert!(outcome.status.success(), "{inputs:?}: {}", text(&outcome.stderr));
    text(&outcome.stdout)
}

/// Copies a game with so many unused globals that id's engine has room for no more, so that merging has to pack it.
fn crowd(game: &Path, folder: &Path) -> PathBuf {
    let mut progs = Progs::parse(&fs::read(game).unwrap()).unwrap();
    progs.globals.resize(1 << 15, 0);
    let crowded = folder.join(game.file_name().unwrap());
    fs::write(&crowded, progs.to_bytes().unwrap()).unwrap();
    crowded
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The lines that the test programs print, without their `> `.
fn said(printed: &[u8]) -> Vec<String> {
    text(printed).lines().filter_map(|line| line.strip_prefix("> ")).map(str::to_owned).collect()
}

fn with_option<'a>(option: &'a str, values: &[&'a str]) -> Vec<&'a str> {
    values.iter().flat_map(|value| [option, value]).collect()
}

/// What a report says of an engine.
fn fit<'a>(report: &'a str, engine: &str) -> &'a str {
    let line = report.lines().find_map(|line| line.trim_start().strip_prefix(engine)?.strip_prefix(' '));
    line.unwrap_or_else(|| panic!("{report}")).trim_start()
}
