//! A mutator's way from its author to a player: `new`, `inspect --header`, packages, `pack` and `install`.

#[cfg(unix)]
mod engines;
mod header;
mod install;
mod new;
mod pack;
mod packages;
#[cfg(unix)]
mod tutorial;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{program, write_file};

const GAME: &[u8] = include_bytes!("../../../progs/arena/progs.dat");
/// It shows as `sv_gravity` 200.
const MOON: &[u8] = include_bytes!("../../../progs/mutators/low_gravity.dat");
const MANIFEST: &[u8] = b"description = \"Jump high\"\nrequires = [\"progs/moon.mdl\", \"sound/moon/jump.wav\"]\n";

type Files<'a> = Vec<(&'a str, &'a [u8])>;

/// The files of the mutator `moon`, which is refused unless its two assets are among the game's files.
pub fn moon() -> Files<'static> {
    vec![
        ("mutators/moon.dat", MOON),
        ("mutators/moon.toml", MANIFEST),
        ("progs/moon.mdl", b"IDPO model"),
        ("sound/moon/jump.wav", b"RIFF sound"),
    ]
}

pub fn zip(files: &[(impl AsRef<str>, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A folder in which commands run. The sample game is in `id1`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("id1/progs.dat", GAME);
        desk.write("id1/gfx/pop.lmp", "");
        desk
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write_file(&self.at(name), contents);
    }

    fn write_all(&self, folder: &str, files: &[(&str, &[u8])]) {
        files.iter().for_each(|(name, contents)| self.write(&format!("{folder}/{name}"), contents));
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.at(name)).unwrap()
    }

    /// The words of `line` are the arguments. What follows `--exec` is one.
    fn try_to(&self, line: &str) -> (bool, String) {
        let (words, exec) = line.split_once(" --exec ").map_or((line, None), |(words, exec)| (words, Some(exec)));
        let exec = exec.into_iter().flat_map(|exec| ["--exec", exec]);
        outcome(program().current_dir(&self.0).args(words.split(' ')).args(exec))
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let (has_worked, printed) = self.try_to(line);
        assert!(has_worked, "{line}: {printed}");
        printed
    }

    /// The command must fail for a reason, and change nothing.
    #[track_caller]
    fn refuses(&self, line: &str, reason: &str) {
        let before = self.files();
        let (has_worked, printed) = self.try_to(line);
        assert!(!has_worked && printed.contains(reason), "{line}: expected `{reason}` in: {printed}");
        assert!(self.files() == before, "{line} has changed a file");
    }

    /// Whether `run` plays with the gravity that `moon` sets.
    #[track_caller]
    fn is_on_the_moon(&self, arguments: &str) -> bool {
        self.run(&format!("run {arguments} --frames 1 --exec sv_gravity")).contains("\"200")
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn add(folder: &Path, all: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                all.insert(entry.path(), fs::read(entry.path()).unwrap_or_default());
                entry.file_type().unwrap().is_dir().then(|| add(&entry.path(), all));
            }
        }
        let mut all = BTreeMap::new();
        add(self.0.path(), &mut all);
        all
    }

    /// Runs a compiler in a folder, where it must have nothing to complain of.
    #[track_caller]
    fn compile(&self, compiler: &str, folder: &str) {
        let (_, log) = outcome(Command::new(compiler).current_dir(self.at(folder)));
        let complaint =
            log.lines().find(|line| ["warning", "error"].iter().any(|it| line.contains(&format!(": {it}"))));
        assert!(complaint.is_none() && log.contains("Writing"), "{compiler}: {}", complaint.unwrap_or(&log));
    }
}

/// Whether a command succeeds, and all that it prints.
fn outcome(command: &mut Command) -> (bool, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.success(), String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
}

fn both_compilers() -> [String; 2] {
    ["fteqcc".to_owned(), std::env::var("FTEQCC_CURRENT").expect("FTEQCC_CURRENT names a current fteqcc")]
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected `{part}` in:\n{text}");
    }
}
