//! Finds, reads and analyses each file once, however many checks need it.

use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::files::{Files, Opened};
use super::input::Input;
use super::report::{Finding, Location};
use super::rule::Rule;
use super::source::Sources;
use crate::analysis::Module;
use crate::format::is_compressed;
use crate::sync::locked;
use crate::target::rules::Hazard;
use crate::text::{Shown, shown_path, suggestion};
use crate::world::files::{FileError, GameFiles, Package};
use crate::world::{Source, flaw_of_model, folder_of};

/// The kind of a [`Source`], and its name.
type Key = (Discriminant<Source>, Vec<u8>);

/// The game folders, and the progs that have been read.
pub struct Library {
    folders: Vec<PathBuf>,
    files: Mutex<GameFiles>,
    opened: Mutex<HashMap<Key, Arc<OnceLock<Opened>>>>,
}

impl Library {
    /// Opens game folders, with their pak and pk3 files. Later ones win.
    pub fn new(folders: Vec<PathBuf>) -> Result<Self, FileError> {
        let mut files = GameFiles::default();
        folders.iter().try_for_each(|folder| files.add_folder(folder))?;
        Ok(Self { folders, files: Mutex::new(files), opened: Mutex::default() })
    }

    pub(super) fn open(&self, source: &Source) -> Opened {
        let name = match source {
            Source::File(path) => path.as_os_str().as_encoded_bytes(),
            Source::InGame(name) => name,
            Source::Mutator(name) | Source::MutatorOrPath(name) => name.as_bytes(),
            Source::Loaded(_) => return self.read(source),
        };
        let slot = locked(&self.opened).entry((discriminant(source), name.to_vec())).or_default().clone();
        slot.get_or_init(|| self.read(source)).clone()
    }

    fn read(&self, source: &Source) -> Opened {
        if let Source::Loaded(module) = source {
            return Ok(Arc::new(Input::new(module.clone(), Sources::default())));
        }
        let mut files = source.read(&locked(&self.files)).map_err(|error| unreadable(&name_of(source), error))?;
        // A loose file of a game folder goes by its path, which an editor can open.
        let in_folders = self.folders.iter().rev().map(|folder| folder.join(&files.name));
        let given =
            Some(PathBuf::from(&files.name)).filter(|_| matches!(source, Source::File(_) | Source::MutatorOrPath(_)));
        let is_built_in = matches!(source, Source::Mutator(_) | Source::MutatorOrPath(_)) && !files.name.contains('/');
        let path = given.into_iter().chain(in_folders).find(|path| path.is_file() && !is_built_in);
        let sources = path.as_deref().map(|path| Sources::near(folder_of(path))).unwrap_or_default();
        let path = path.as_deref().map_or(Path::new(&files.name), |path| path.strip_prefix(".").unwrap_or(path));
        files.name = path.to_string_lossy().into_owned();
        let sizes = locked(&self.files).sizes();
        let module = files.verify(sizes).map_err(|error| unreadable(&files.name, error))?;
        let mut input = Input::new(Arc::new(module), sources);
        input.package = source.package(&locked(&self.files));
        input.is_compressed = is_compressed(&files.progs);
        Ok(Arc::new(input))
    }
}

/// The files that one check sees: the game folders, and the packages of its own addons.
pub(crate) struct Installation<'a> {
    pub(super) library: &'a Library,
    pub(super) packages: Vec<Arc<Package>>,
}

impl Installation<'_> {
    /// Other checks share the library's files, so the packages are among them only for one question.
    fn ask<T>(&self, question: impl FnOnce(&GameFiles) -> T) -> T {
        let files = locked(&self.library.files);
        let restore = files.checkpoint();
        self.packages.iter().for_each(|package| files.add_package(package.clone()));
        let answer = question(&files);
        restore(&files);
        answer
    }

    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.contains(name.as_bytes())
    }

    /// A progs of the game folders, or why there is none.
    pub(crate) fn module(&self, name: &[u8]) -> Result<Arc<Module>, String> {
        let opened = self.library.open(&Source::InGame(name.to_vec()));
        opened.map(|input| input.module.clone()).map_err(|finding| finding.message)
    }
}

impl Files for Installation<'_> {
    fn contains(&self, name: &[u8]) -> bool {
        self.ask(|files| files.contains(name))
    }

    fn has_maps(&self) -> bool {
        self.ask(|files| !files.names_in(b"maps/").is_empty())
    }

    fn flaw_of_model(&self, name: &[u8]) -> Option<(Hazard, i32)> {
        self.ask(|files| flaw_of_model(files, name))
    }

    fn find_progs(&self, name: &[u8]) -> Option<Opened> {
        self.contains(name).then(|| self.library.open(&Source::InGame(name.to_vec())))
    }

    fn suggest(&self, name: &[u8]) -> String {
        let (folder, file) = name.split_at(name.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        let names = self.ask(|files| files.names_in(&folder.to_ascii_lowercase()));
        suggestion(file, names.iter().map(Vec::as_slice))
    }
}

/// How a progs was asked for.
pub(super) fn name_of(source: &Source) -> String {
    match source {
        Source::File(path) => shown_path(path),
        Source::InGame(name) => Shown(name).to_string(),
        Source::Mutator(name) | Source::MutatorOrPath(name) => shown_path(name),
        Source::Loaded(module) => shown_path(module.file_name()),
    }
}

fn unreadable(file: &str, error: impl ToString) -> Box<Finding> {
    Box::new(Finding::new(Rule::Unreadable, Location::of_file(file), error.to_string()))
}
