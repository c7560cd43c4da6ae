//! Which scripts the arguments name.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::cli::locate::locate;
use crate::cli::outcome::{Outcome, wrong_call};
use crate::text::shown_path;
use crate::world::Source;

/// The first argument stays in `progs` if it is a game.
pub(super) fn find(progs: &mut Option<PathBuf>, others: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let is_game = |path: &PathBuf| {
        let has_progs = || matches!(locate(path, &[]), Ok((Source::InGame(_), _)));
        has_extension(path, "dat") || path.is_dir() && !others.is_empty() && has_progs()
    };
    let first = progs.take_if(|path| !is_game(path));
    let mut scripts = IndexSet::new();
    for path in first.iter().chain(others) {
        let failure = |error| format!("{}: {error}", shown_path(path));
        if !path.metadata().map_err(failure)?.is_dir() {
            scripts.insert(path.clone());
            continue;
        }
        let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = entries.map_err(failure)?;
        // Editors and macOS leave hidden files of the same ending.
        let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        files.retain(|file| is_script(file) && !file.is_dir() && !is_hidden(file));
        if files.is_empty() {
            return Err(format!("{} has no *.test files", shown_path(path)).into());
        }
        files.sort();
        scripts.extend(files);
    }
    if scripts.is_empty() { Err(wrong_call("name a script after the game")) } else { Ok(Vec::from_iter(scripts)) }
}

pub(super) fn is_script(path: &Path) -> bool {
    has_extension(path, "test")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
