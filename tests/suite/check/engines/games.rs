//! The small games in tests/fixtures/verdicts, and what real engines did with them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use multiprogs::target::Target;

use crate::support::{own, write_file};

/// The archive's folder of the files that every game has.
pub const COMMON: &str = "_common";
const SOURCES: &str = "_sources/";

fn fixture(name: &str) -> PathBuf {
    own("tests/fixtures/verdicts").join(name)
}

/// The archive's files by their paths.
fn archive() -> BTreeMap<String, Vec<u8>> {
    let mut pak = Vec::new();
    GzDecoder::new(File::open(fixture("games.pak.gz")).unwrap()).read_to_end(&mut pak).unwrap();
    let word = |bytes: &[u8]| u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
    let file = |entry: &[u8]| {
        let name = str::from_utf8(&entry[..56]).unwrap().trim_end_matches('\0');
        (name.to_owned(), pak[word(&entry[56..])..][..word(&entry[60..])].to_vec())
    };
    pak[word(&pak[4..])..].chunks(64).map(file).collect()
}

/// Writes a game folder for each case, to go on top of [`COMMON`].
pub fn unpack(folder: &Path) {
    archive().iter().for_each(|(path, contents)| write_file(&folder.join(path), contents));
}

/// How a case ended on an engine.
pub struct Outcome {
    pub case: String,
    /// It neither stopped nor had another result than it expected.
    pub plays: bool,
    /// What the engine said as it stopped. One that crashes says nothing.
    pub message: String,
}

pub fn outcomes(target: Target) -> Vec<Outcome> {
    let outcome = |line: &str| {
        let mut cells = line.split('\t').map(str::to_owned);
        let (case, word) = (cells.next().unwrap(), cells.next().unwrap());
        Outcome { case, plays: word == "plays", message: cells.next().unwrap_or_default() }
    };
    fs::read_to_string(fixture(&format!("outcomes/{}.tsv", target.name()))).unwrap().lines().map(outcome).collect()
}

#[test]
fn the_games_and_outcomes_are_those_of_their_sources() {
    let paths = fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path());
    let sources: BTreeMap<_, _> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "qc" || extension == "qh"))
        .map(|path| (format!("{SOURCES}{}", path.file_name().unwrap().display()), fs::read_to_string(path).unwrap()))
        .collect();
    for (path, contents) in archive().iter().filter(|(path, _)| path.starts_with(SOURCES)) {
        assert!(sources[path].replace('\r', "").as_bytes() == contents, "{path}: run tools/record-verdicts build");
    }
    let cases: Vec<_> =
        sources.values().flat_map(|text| text.lines()).filter_map(|line| line.strip_prefix("// == ")).collect();
    for target in super::RECORDED {
        assert!(outcomes(target).iter().map(|outcome| &outcome.case).eq(&cases), "{target} is to be recorded again");
    }
}

#[test]
fn half_of_the_games_are_sound() {
    let recorded = [Target::QuakeSpasm, Target::DarkPlaces, Target::Fte].map(outcomes);
    let count = recorded[0].len();
    let sound = (0..count).filter(|&case| recorded.iter().all(|outcomes| outcomes[case].plays)).count();
    assert!(count >= 150 && sound.abs_diff(count - sound) <= count / 10, "{sound} of {count}");
}
