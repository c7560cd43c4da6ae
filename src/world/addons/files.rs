//! Finds and reads an addon's files: its progs, and the line numbers and manifest beside it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::analysis::Module;
use crate::companion::{companion, lines_beside};
use crate::link::mutator::{Addon, BuiltIn, Manifest, Origin};
use crate::text::{Shown, shown_path, suggestion};
use crate::world::files::{GameFiles, read_file};
use crate::world::settings::prefer_path_error;
use crate::world::{Error, Source};

const FOLDER: &str = "mutators/";

/// The contents of an addon's files at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AddonFiles {
    pub name: String,
    pub progs: Vec<u8>,
    pub lines: Option<Vec<u8>>,
    pub manifest: Option<Vec<u8>>,
}

impl AddonFiles {
    /// Gives `None` for a source that has no files.
    pub fn read(source: &Source, files: &GameFiles) -> Result<Option<Self>, Error> {
        let read = match source {
            Source::Loaded(_) => return Ok(None),
            Source::InGame(name) => Self::in_game(name, files),
            Source::File(path) if path.exists() || !files.has_game_folder() => Self::at(path),
            Source::File(name) => Self::in_game(name.as_os_str().as_encoded_bytes(), files)
                .map_err(|error| prefer_path_error(error, name)),
            Source::Mutator(name) => Self::of_mutator(name, files),
        };
        read.map(Some)
    }

    fn at(path: &Path) -> Result<Self, Error> {
        let (progs, manifest) = (read_file(path)?, companion(path, "toml").map(|path| read_file(&path)).transpose()?);
        Ok(Self { name: shown_path(path), progs, lines: lines_beside(path), manifest })
    }

    fn in_game(name: &[u8], files: &GameFiles) -> Result<Self, Error> {
        Ok(Self {
            name: Shown(name).to_string(),
            progs: files.require(name)?,
            lines: files.lines_beside(name),
            manifest: files.read_beside(name, "toml")?,
        })
    }

    fn of_mutator(name: &str, files: &GameFiles) -> Result<Self, Error> {
        let name = mutator_stem(name);
        let file = format!("{FOLDER}{name}.dat");
        if files.contains(file.as_bytes()) {
            return Self::in_game(file.as_bytes(), files);
        }
        let Some(BuiltIn { name, progs, manifest }) = BuiltIn::named(name) else {
            let known = available_mutators(files);
            let near = suggestion(name.as_bytes(), known.iter().map(String::as_bytes));
            let built_in = BuiltIn::ALL.map(|built_in| built_in.name).join(", ");
            let help = if near.is_empty() { format!("; the built-in ones are {built_in}") } else { near };
            return Err(Error::NoMutator { file: Shown(file.as_bytes()).to_string(), help });
        };
        Ok(Self { name: format!("{name}.dat"), progs: progs.to_vec(), lines: None, manifest: Some(manifest.to_vec()) })
    }

    pub fn verify(&self, origin: Origin) -> Result<Addon, Error> {
        let module = Module::load(&self.name, &self.progs, self.lines.as_deref())?;
        let manifest_name = shown_path(Path::new(&self.name).with_extension("toml"));
        let manifest = self.manifest.as_ref().map(|text| Manifest::parse(&manifest_name, text));
        Ok(Addon::new(Arc::new(module), manifest.transpose()?, origin)?)
    }
}

impl GameFiles {
    /// Like [`lines_beside`], for a progs in the game folders.
    pub(crate) fn lines_beside(&self, progs: &[u8]) -> Option<Vec<u8>> {
        self.read_beside(progs, "lno").ok().flatten()
    }
}

impl Source {
    /// Reads an addon, with its manifest.
    pub fn addon(&self, files: &GameFiles) -> Result<Addon, Error> {
        self.verified(AddonFiles::read(self, files)?.as_ref(), self.origin())
    }

    pub(crate) fn origin(&self) -> Origin {
        if matches!(self, Self::Mutator(_)) { Origin::Named } else { Origin::Listed }
    }

    pub(super) fn verified(&self, files: Option<&AddonFiles>, origin: Origin) -> Result<Addon, Error> {
        match (files, self) {
            (Some(files), _) => files.verify(origin),
            (None, Self::Loaded(module)) => Ok(Addon::new(module.clone(), None, origin)?),
            (None, _) => Err(Error::NotFound { name: self.name(), suggestion: String::new() }),
        }
    }

    /// The name of the addon that it holds.
    pub(super) fn name(&self) -> String {
        let stem = |path: &Path| shown_path(path.file_stem().unwrap_or_default());
        match self {
            Self::File(path) => stem(path),
            Self::InGame(name) => stem(Path::new(&Shown(name).to_string())),
            Self::Mutator(name) => Shown(mutator_stem(name).as_bytes()).to_string(),
            Self::Loaded(module) => module.name().to_owned(),
        }
    }
}

/// People also give a mutator by its file.
pub(super) fn mutator_stem(name: &str) -> &str {
    let lower = name.to_ascii_lowercase();
    let start = if lower.starts_with(FOLDER) { FOLDER.len() } else { 0 };
    &name[start..lower.strip_suffix(".dat").map_or(name.len(), str::len).max(start)]
}

/// The names of the mutators in the game folders and of the built-in ones.
pub fn available_mutators(files: &GameFiles) -> BTreeSet<String> {
    let names = files.names_in(FOLDER.as_bytes());
    let stems = names.iter().filter_map(|name| name.strip_suffix(b".dat")).map(|stem| Shown(stem).to_string());
    stems.chain(BuiltIn::ALL.map(|built_in| built_in.name.to_owned())).collect()
}
