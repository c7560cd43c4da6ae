//! Finds the progs that a user names: at a path, in the game folders, or among the built-in mutators.

mod place;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::place::Place;
pub(super) use self::place::{available_mutators, mutator_stem, prefer_path_error};
use super::error::Error;
use super::files::{GameFiles, Package};
use crate::analysis::Module;
use crate::link::mutator::{Addon, Origin};
use crate::load::ProgsFiles;
use crate::text::{Shown, shown_path};

/// Where a progs comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source {
    /// A file at this path, or else of this name in the game folders, or else the mutator that a bare word names. A
    /// folder, a `.pk3` or a `.zip` is a package: a mutator with its manifest, models and sounds.
    File(PathBuf),
    /// A file of this name in the game folders.
    InGame(Vec<u8>),
    /// The mutator of this name: a `.dat` or a package in the game folders' `mutators/`, or else a built-in one.
    Mutator(String),
    /// Like [`Self::Mutator`], but it may also be the path of a `.dat` or a package. It is for a command line, and not
    /// for a name that a game, a player or a save gives.
    MutatorOrPath(String),
    /// One that is loaded already.
    Loaded(Arc<Module>),
}

impl Source {
    /// Reads and verifies it, with the line numbers and the manifest beside it. A package's assets join the files.
    pub(crate) fn module(&self, files: &GameFiles) -> Result<Arc<Module>, Error> {
        self.module_by(files, |read| Ok(Arc::new(read.verify(files.sizes())?)))
    }

    pub(crate) fn addon(&self, files: &GameFiles) -> Result<Addon, Error> {
        Ok(Addon::of(self.module(files)?, self.origin())?)
    }

    /// Like [`Self::addon`], for one that is only to be described. It adds nothing to the files.
    pub(crate) fn preview(&self, files: &GameFiles) -> Result<Addon, Error> {
        let restore = files.checkpoint();
        let addon = self.addon(files);
        restore(files);
        addon
    }

    /// Like [`Self::module`], for a caller that has more to do with the files. One that is loaded already has none.
    pub(crate) fn module_by<E: From<Error>>(
        &self,
        files: &GameFiles,
        verify: impl FnOnce(ProgsFiles) -> Result<Arc<Module>, E>,
    ) -> Result<Arc<Module>, E> {
        match self {
            Self::Loaded(module) => Ok(module.clone()),
            _ => verify(self.open(files)?),
        }
    }

    /// Like [`Self::read`], and a package's assets join the files.
    pub(crate) fn open(&self, files: &GameFiles) -> Result<ProgsFiles, Error> {
        let place = self.find(files)?;
        let read = place.read(files)?;
        if let Place::Package(package) = place {
            files.add_package(package);
        }
        Ok(read)
    }

    pub(crate) fn read(&self, files: &GameFiles) -> Result<ProgsFiles, Error> {
        self.find(files)?.read(files)
    }

    /// The package that it is, if it is one and can be opened.
    pub(crate) fn package(&self, files: &GameFiles) -> Option<Arc<Package>> {
        if let Ok(Place::Package(package)) = self.find(files) { Some(package) } else { None }
    }

    fn find(&self, files: &GameFiles) -> Result<Place, Error> {
        match self {
            Self::Loaded(_) => Err(Error::NotFound { name: self.name(), suggestion: String::new() }),
            Self::InGame(name) => Ok(Place::InGame(name.clone())),
            Self::File(path) => Place::of_file(path, files),
            Self::Mutator(name) => Place::of_mutator(name, files),
            Self::MutatorOrPath(name) => Place::of_mutator_or_path(name, files),
        }
    }

    pub(crate) fn origin(&self) -> Origin {
        if matches!(self, Self::Mutator(_) | Self::MutatorOrPath(_)) { Origin::Named } else { Origin::Listed }
    }

    /// What it is called until it has been read. A package's mutator may have another name.
    pub(crate) fn name(&self) -> String {
        let stem = |path: &Path| shown_path(path.file_stem().unwrap_or_default());
        match self {
            Self::File(path) => stem(path),
            Self::InGame(name) => stem(Path::new(&Shown(name).to_string())),
            Self::Mutator(name) => Shown(mutator_stem(name).as_bytes()).to_string(),
            Self::MutatorOrPath(name) => shown_path(Path::new(mutator_stem(name)).file_name().unwrap_or_default()),
            Self::Loaded(module) => module.name().to_owned(),
        }
    }
}

impl GameFiles {
    /// Adds the assets of those that are packages. One that cannot be opened is reported when it is read.
    pub(super) fn add_packages_of(&self, sources: &[Source]) {
        sources.iter().filter_map(|source| source.package(self)).for_each(|package| self.add_package(package));
    }
}
