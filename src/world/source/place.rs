//! Where a name or a path leads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use crate::link::mutator::BuiltIn;
use crate::load::ProgsFiles;
use crate::text::{Shown, shown_path, suggestion};
use crate::world::error::Error;
use crate::world::files::{GameFiles, Package};

const FOLDER: &str = "mutators/";
/// What a bare word lacks.
const PATH_MARKS: [char; 3] = ['/', '\\', '.'];

/// Where a progs has been found.
pub(super) enum Place {
    Path(PathBuf),
    InGame(Vec<u8>),
    Package(Arc<Package>),
    BuiltIn(BuiltIn),
}

impl Place {
    pub(super) fn of_file(path: &Path, files: &GameFiles) -> Result<Self, Error> {
        if path.exists() || !files.has_game_folder() {
            return Self::at(path, files);
        }
        let name = path.as_os_str().as_encoded_bytes();
        match files.loose_path(name).filter(|path| Package::is_at(path)) {
            Some(package) => Self::at(&package, files),
            None if files.contains(name) => Ok(Self::InGame(name.to_vec())),
            None => {
                let word = path.to_str().filter(|word| !word.contains(PATH_MARKS));
                let mutator = word.and_then(|word| Self::of_mutator(word, files).ok());
                mutator.ok_or_else(|| prefer_path_error(files.missing(name), path, files))
            }
        }
    }

    pub(super) fn of_mutator(name: &str, files: &GameFiles) -> Result<Self, Error> {
        in_game_folders(name, files)?.map_or_else(|| built_in(name, files), Ok)
    }

    /// A bare word is a name first, and anything else a path first.
    pub(super) fn of_mutator_or_path(name: &str, files: &GameFiles) -> Result<Self, Error> {
        let path = Path::new(name);
        if name.contains(PATH_MARKS) && path.exists() {
            return Self::at(path, files);
        }
        match in_game_folders(name, files)? {
            Some(place) => Ok(place),
            // A folder that only happens to have a built-in mutator's name does not hide it.
            None if path.is_dir() => match Self::at(path, files) {
                Err(error) if !path.join("progs.src").exists() => built_in(name, files).or(Err(error)),
                found => found,
            },
            None if mutator_stem(name).contains(['/', '\\']) || Package::is_archive_name(path) => Self::at(path, files),
            None => built_in(name, files),
        }
    }

    fn at(path: &Path, files: &GameFiles) -> Result<Self, Error> {
        Ok(match Package::is_at(path) {
            true => Self::Package(Arc::new(Package::open(path, files.sizes())?)),
            false => Self::Path(path.to_owned()),
        })
    }

    pub(super) fn read(&self, files: &GameFiles) -> Result<ProgsFiles, Error> {
        Ok(match self {
            Self::Path(path) => ProgsFiles::at(shown_path(path), path, |path| files.read_path(path))?,
            Self::InGame(name) => {
                // Line numbers in an earlier folder are those of the progs that this one hides.
                let is_hidden = |other: &[u8]| other.ends_with(b".lno") && files.rank(other) < files.rank(name);
                let read = |other: &[u8]| if is_hidden(other) { Ok(None) } else { files.read(other) };
                ProgsFiles::in_game(name, files.require(name)?, read)?
            }
            Self::Package(package) => package.progs()?,
            Self::BuiltIn(BuiltIn { name, progs, manifest }) => ProgsFiles {
                name: format!("{name}.dat"),
                progs: progs.to_vec(),
                lines: None,
                manifest: Some(manifest.to_vec()),
                assets: 0,
            },
        })
    }
}

/// A later game folder wins, and within one a `.dat`. A package goes by its own name, and then by its mutator's.
fn in_game_folders(name: &str, files: &GameFiles) -> Result<Option<Place>, Error> {
    let stem = mutator_stem(name);
    let (file, packages) = (format!("{FOLDER}{stem}.dat").into_bytes(), files.packages_in(FOLDER.as_bytes()));
    let named = packages.iter().find(|(_, path)| package_stem(path).eq_ignore_ascii_case(stem));
    let rank = files.rank(&file).filter(|_| !Package::is_archive_name(Path::new(name)));
    match named {
        Some((own, path)) if Some(*own) > rank => Place::at(path, files).map(Some),
        _ if rank.is_some() => Ok(Some(Place::InGame(file))),
        _ => {
            let mut opened = packages.iter().filter_map(|(_, path)| Package::open(path, files.sizes()).ok());
            Ok(opened.find(|package| package.name().eq_ignore_ascii_case(stem)).map(Arc::new).map(Place::Package))
        }
    }
}

fn package_stem(path: &Path) -> String {
    shown_path(if path.is_dir() { path.file_name() } else { path.file_stem() }.unwrap_or_default())
}

fn built_in(name: &str, files: &GameFiles) -> Result<Place, Error> {
    let (stem, is_archive) = (mutator_stem(name), Package::is_archive_name(Path::new(name)));
    BuiltIn::named(stem).filter(|_| !is_archive).map(Place::BuiltIn).ok_or_else(|| {
        if is_archive {
            return files.missing(name.as_bytes());
        }
        let near = suggestion(stem.as_bytes(), available_mutators(files).iter().map(String::as_bytes));
        let built_in = BuiltIn::ALL.map(|built_in| built_in.name).join(", ");
        let help = if near.is_empty() { format!("; the built-in ones are {built_in}") } else { near };
        Error::NoMutator { file: Shown(format!("{FOLDER}{stem}.dat").as_bytes()).to_string(), help }
    })
}

impl GameFiles {
    pub(crate) fn require(&self, name: &[u8]) -> Result<Vec<u8>, Error> {
        self.read(name)?.ok_or_else(|| self.missing(name))
    }

    fn missing(&self, name: &[u8]) -> Error {
        let (folder, file) = name.split_at(name.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        let suggestion = suggestion(file, self.names_in(&folder.to_ascii_lowercase()).iter().map(Vec::as_slice));
        Error::NotFound { name: Shown(name).to_string(), suggestion }
    }
}

/// Something that is neither a file nor in the game folders is reported as what it looks like.
pub(in crate::world) fn prefer_path_error(error: Error, path: &Path, files: &GameFiles) -> Error {
    let looks_like_path = path.as_os_str().as_encoded_bytes().find_byteset("/\\").is_some();
    match (&error, looks_like_path.then(|| files.read_path(path))) {
        (Error::NotFound { .. }, Some(Err(cause))) => cause.into(),
        _ => error,
    }
}

/// People also give a mutator by its file.
pub(in crate::world) fn mutator_stem(name: &str) -> &str {
    let lower = name.to_ascii_lowercase();
    let start = if lower.starts_with(FOLDER) { FOLDER.len() } else { 0 };
    let stem = [".dat", ".pk3", ".zip", "/"].iter().find_map(|end| lower.strip_suffix(end));
    &name[start..stem.map_or(name.len(), str::len).max(start)]
}

/// The names of the mutators in the game folders and of the built-in ones.
pub(in crate::world) fn available_mutators(files: &GameFiles) -> BTreeSet<String> {
    let names = files.names_in(FOLDER.as_bytes());
    let stems = names.iter().filter_map(|name| name.strip_suffix(b".dat")).map(|stem| Shown(stem).to_string());
    let packaged = files.packages_in(FOLDER.as_bytes()).into_iter().filter_map(|(_, path)| {
        let name = Package::open(&path, files.sizes()).map(|package| package.name());
        name.ok().or_else(|| path.is_file().then(|| package_stem(&path)))
    });
    stems.chain(packaged).chain(BuiltIn::ALL.map(|built_in| built_in.name.to_owned())).collect()
}
