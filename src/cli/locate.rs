//! Finds the progs that a command names, in the same way for every subcommand.

use std::path::{Path, PathBuf, absolute};
use std::slice;
use std::sync::Arc;

use super::outcome::Outcome;
use super::terminal::report_note;
use crate::analysis::Module;
use crate::format::SizeLimits;
use crate::share::{BASE, GAME_FILES, Original, child};
use crate::text::shown_path;
use crate::world::files::{FileError, GameFiles, Package};
use crate::world::{Source, folder_of};

/// The other progs of a game folder that are no addons.
const OTHER_FILES: [&str; 2] = ["csprogs.dat", "menu.dat"];

/// The progs that a path stands for, and the game folders, given those of `--game`.
///
/// As in an engine, the `id1` beside a mod's folder lies beneath it. The Quake folder stands for its `id1`.
pub(super) fn locate(path: &Path, given: &[PathBuf]) -> Outcome<(Source, Vec<PathBuf>)> {
    if !path.is_dir() {
        let (source, folders) = locate_file(path, given)?;
        return Ok((source, if given.is_empty() { with_base(folders) } else { folders }));
    }
    let folders = [&[path.to_owned()], given].concat();
    if let Some(source) = progs_in(&folders)? {
        return Ok((source, with_base(folders)));
    }
    if let Some(base) = child(path, BASE).filter(|base| matches!(progs_in(slice::from_ref(base)), Ok(Some(_)))) {
        return locate(&base, given);
    }
    let has_only_maps = open_package(path).is_none() && !files_of(&folders[..1])?.names_in(b"maps/").is_empty();
    let folders = if has_only_maps { with_base(folders) } else { folders };
    Ok((progs_in(&folders)?.unwrap_or_else(|| Source::File(path.join(GAME_FILES[0]))), folders))
}

/// Puts the `id1` that is beside the first of some folders before them, unless they have one.
fn with_base(folders: Vec<PathBuf>) -> Vec<PathBuf> {
    // Only the disk can say what `..` is called.
    let named = |folder: &PathBuf| if folder.ends_with("..") { folder.canonicalize() } else { absolute(folder) }.ok();
    let whole = Vec::from_iter(folders.iter().filter_map(named));
    let has_base = whole.iter().any(|folder| folder.file_name().is_none_or(|name| name.eq_ignore_ascii_case(BASE)));
    let base = whole.first().filter(|_| !has_base).and_then(|first| child(first.parent()?, BASE));
    base.into_iter().chain(folders).collect()
}

fn locate_file(path: &Path, given: &[PathBuf]) -> Outcome<(Source, Vec<PathBuf>)> {
    let (file, own) = (Source::File(path.to_owned()), vec![folder_of(path).to_owned()]);
    if !given.is_empty() || !own[0].is_dir() {
        return Ok((file, given.to_vec()));
    }
    if path.exists() {
        return Ok((file, own));
    }
    // Quake as it is sold has id1/progs.dat only inside id1/pak0.pak.
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    Ok(if files_of(&own)?.contains(name) { (Source::InGame(name.to_vec()), own) } else { (file, Vec::new()) })
}

/// The game at a path, as it is without what `install` has put there.
pub(super) fn original_game(path: &Path) -> Outcome<Arc<Module>> {
    let (source, folders) = locate(path, &[])?;
    Ok(match original(&source, &folders)? {
        Some(original) => original.module()?,
        None => source.module(&files_of(&folders)?)?,
    })
}

/// The game that addons are to join. It is `base`, unless that is an installed game which holds one of them already, or
/// a mutator that is being written in a later game folder.
pub(super) fn game_for(base: Source, folders: &[PathBuf], addons: &[Source]) -> Outcome<Source> {
    let may_repeat = !addons.is_empty() || folders.len() > 1;
    let Some(original) = (if may_repeat { original(&base, folders)? } else { None }) else { return Ok(base) };
    let files = files_of(folders)?;
    let listed = Vec::from_iter(addons.iter().filter_map(|addon| addon.preview(&files).ok()));
    let later = files_of(folders.rsplit(|folder| folder == folder_of(&original.pak)).next().unwrap_or_default())?;
    let is_repeated = |name: &&String| {
        listed.iter().any(|addon| addon.is_called(name)) || later.contains(format!("mutators/{name}.dat").as_bytes())
    };
    let Some(held) = original.mutators.iter().find(is_repeated) else { return Ok(base) };
    let (pak, name) = (shown_path(&original.pak), shown_path(held));
    report_note(&format_args!("{pak} holds {name} already, so the game is taken as it was before the install"));
    Ok(Source::Loaded(original.module()?))
}

fn original(game: &Source, folders: &[PathBuf]) -> Result<Option<Original>, FileError> {
    if let Source::InGame(name) = game { Original::of(folders, name) } else { Ok(None) }
}

/// The game that some game folders hold.
pub(super) fn progs_in(folders: &[PathBuf]) -> Outcome<Option<Source>> {
    let files = files_of(folders)?;
    let name = GAME_FILES.into_iter().find(|name| files.contains(name.as_bytes()));
    Ok(name.map(|name| Source::InGame(name.into())))
}

/// The addons that a path stands for: itself if it is a package, or else those in it. `games` are no addons.
pub(super) fn addons_in(path: &Path, games: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let games: Vec<PathBuf> = games.iter().filter_map(|game| game.canonicalize().ok()).collect();
    let mut found = if path.is_dir() { list_addons(path)? } else { vec![path.to_owned()] };
    found.retain(|addon| addon.canonicalize().is_ok_and(|addon| !games.contains(&addon)));
    found.sort();
    let has_assets = || open_package(path).is_some_and(|package| package.assets().next().is_some());
    match &found[..] {
        [] => Err(format!("{} holds neither a game nor any addon's .dat file", shown_path(path)).into()),
        [only] if !Package::is_at(only) && has_assets() => Ok(vec![path.to_owned()]),
        _ => Ok(found),
    }
}

fn list_addons(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let holds_game = matches!(progs_in(&[folder.to_owned()]), Ok(Some(_)));
    let mut found = Vec::new();
    for entry in folder.read_dir().map_err(FileError::at(folder))?.flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_ascii_lowercase());
        let is_addon = if name == "mutators" && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(list_addons(&path)?);
            false
        } else if Package::is_at(&path) {
            // A game's own archives are no addons, but any other that cannot be read is worth a report.
            path.is_file() && !holds_game || open_package(&path).is_some()
        } else {
            name.ends_with(".dat") && path.is_file() && !GAME_FILES.iter().chain(&OTHER_FILES).any(|own| name == *own)
        };
        found.extend((is_addon && !name.starts_with('.')).then_some(path));
    }
    Ok(found)
}

fn open_package(path: &Path) -> Option<Package> {
    Package::open(path, SizeLimits::default()).ok()
}

pub(super) fn files_of(folders: &[PathBuf]) -> Outcome<GameFiles> {
    let mut files = GameFiles::default();
    folders.iter().try_for_each(|folder| files.add_folder(folder))?;
    Ok(files)
}
