//! Makes the folder of a new mutator.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, absolute};

use super::error::ShareError;
use crate::analysis::{Game, Module};
use crate::inspect::{declarations, headers};
use crate::text::shown_path;
use crate::world;
use crate::world::files::{FileError, is_game_progs};

const MAX_NAME_BYTES: usize = 32;

/// Makes a game folder with a mutator's source, manifest, headers and test script, and gives the mutator's name, which
/// is the folder's. With a `game`, the headers declare all that it names. The folder must be new or empty.
pub fn create(folder: &Path, game: Option<&Module>) -> Result<String, ShareError> {
    let whole = absolute(folder).map_err(FileError::at(folder))?;
    let name = shown_path(whole.file_name().unwrap_or(folder.as_os_str()));
    if !is_name(&name) {
        return Err(ShareError::BadName { name, limit: MAX_NAME_BYTES });
    }
    if let Some(game) = game.filter(|game| matches!(game.game(), Game::Other(_))) {
        return Err(world::Error::NoWorld { file: shown_path(game.file_name()), kind: game.game().to_string() }.into());
    }
    if folder.symlink_metadata().is_ok() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(ShareError::Exists { path: shown_path(folder) });
    }
    let files = files(&name, game);
    fs::create_dir_all(folder.join("mutators")).map_err(FileError::at(folder))?;
    for (file, text) in files {
        let path = folder.join(file);
        write_new(&path, &text).map_err(FileError::at(&path))?;
    }
    Ok(name)
}

/// A name is written into source, manifest and script, and is a part of a cvar's.
fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && !is_game_progs(format!("{name}.dat").as_bytes())
}

fn files(name: &str, game: Option<&Module>) -> Vec<(String, String)> {
    let level = if game.is_some_and(|game| game.game() == Game::QuakeWorld) { "2, " } else { "" };
    let cvar = name.replace('-', "_").to_ascii_lowercase();
    let fill = |template: &str| template.replace("@NAME@", name).replace("@CVAR@", &cvar).replace("@LEVEL@", level);
    let file = |name: &str, text: &str| (name.to_owned(), text.to_owned());
    let mut files = match game {
        Some(game) => vec![file("game.qh", &declarations(game))],
        None => vec![
            file("system.qh", headers::SYSTEM),
            file("constants.qh", headers::CONSTANTS),
            file("builtins.qh", headers::BUILTINS),
        ],
    };
    files.push(file("multiprogs.qh", headers::MULTIPROGS));
    files.push((format!("{name}.qc"), fill(include_str!("template/mutator.qc"))));
    let sources: String = files.iter().map(|(source, _)| format!("{source}\n")).collect();
    files.push(file("progs.src", &format!("mutators/{name}.dat\n\n{sources}")));
    files.push((format!("mutators/{name}.toml"), fill(include_str!("template/manifest.toml"))));
    files.push((format!("{name}.test"), fill(include_str!("template/mutator.test"))));
    files
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    fs::File::create_new(path)?.write_all(text.as_bytes())
}
