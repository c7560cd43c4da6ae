//! Finds, reads and analyses each file once, however many checks need it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::source::Sources;
use super::subject::Subject;
use super::{Finding, Location, Rule};
use crate::analysis::Module;
use crate::format::is_compressed;
use crate::link::mutator::{Manifest, Origin};
use crate::text::{Shown, suggestion};
use crate::world::files::{FileError, GameFiles, read_file};
use crate::world::folder_of;

/// A progs to check.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// The file at this path, or else of this name in the game folders.
    File(PathBuf),
    /// The file of this name in the game folders.
    InGame(Vec<u8>),
    /// `mutators/NAME.dat` in the game folders, or else the built-in mutator of this name.
    Mutator(String),
}

impl Wanted {
    pub(super) fn origin(&self) -> Origin {
        if matches!(self, Self::Mutator(_)) { Origin::Named } else { Origin::Listed }
    }
}

type Opened = Result<Arc<Subject>, Box<Finding>>;

/// The game folders, and the progs that have been read.
pub struct Library {
    folders: Vec<PathBuf>,
    files: Mutex<GameFiles>,
    opened: Mutex<HashMap<Wanted, Arc<OnceLock<Opened>>>>,
}

impl Library {
    /// Opens game folders, with their pak and pk3 files. Later ones win.
    pub fn new(folders: Vec<PathBuf>) -> Result<Self, FileError> {
        let mut files = GameFiles::default();
        folders.iter().try_for_each(|folder| files.add_folder(folder))?;
        Ok(Self { folders, files: Mutex::new(files), opened: Mutex::default() })
    }

    /// Whether the game folders have a file.
    pub fn contains(&self, name: &[u8]) -> bool {
        locked(&self.files).contains(name)
    }

    pub(super) fn open(&self, wanted: &Wanted) -> Opened {
        let slot = locked(&self.opened).entry(wanted.clone()).or_default().clone();
        slot.get_or_init(|| self.read(wanted)).clone()
    }

    /// What `addprogs` finds.
    pub(super) fn in_game(&self, name: &[u8]) -> Result<Option<Arc<Subject>>, Box<Finding>> {
        self.contains(name).then(|| self.open(&Wanted::InGame(name.to_vec()))).transpose()
    }

    /// The end of a message about a file that the game folders lack.
    pub(super) fn suggest(&self, name: &[u8]) -> String {
        let (folder, file) = name.split_at(name.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        suggestion(file, locked(&self.files).names_in(&folder.to_ascii_lowercase()).iter().map(Vec::as_slice))
    }

    fn read(&self, wanted: &Wanted) -> Opened {
        match wanted {
            Wanted::File(path) if !path.exists() && self.contains(path.as_os_str().as_encoded_bytes()) => {
                self.open(&Wanted::InGame(path.as_os_str().as_encoded_bytes().to_vec()))
            }
            Wanted::File(path) => {
                let file = path.to_string_lossy();
                let bytes = read_file(path).map_err(|error| unreadable(&file, error))?;
                let companion = |extension: &str| read_file(&path.with_extension(extension)).ok();
                analyse(&file, &bytes, companion, Sources::near(folder_of(path)))
            }
            Wanted::InGame(name) => self.read_in_game(name),
            Wanted::Mutator(name) => {
                let stem = name.strip_suffix(".dat").unwrap_or(name);
                self.open(&Wanted::InGame(format!("mutators/{stem}.dat").into_bytes()))
            }
        }
    }

    fn read_in_game(&self, name: &[u8]) -> Opened {
        let shown = Shown(name).to_string();
        let bytes = locked(&self.files).read(name).map_err(|error| unreadable(&shown, error))?;
        let absent = || unreadable(&shown, format!("{shown} is in none of the game folders{}", self.suggest(name)));
        let stem = &name[..name.rfind_byte(b'.').unwrap_or(name.len())];
        let companion =
            |extension: &str| locked(&self.files).read(&[stem, b".", extension.as_bytes()].concat()).ok()?;
        // A loose file goes by its path, which an editor can open.
        let loose = self.folders.iter().rev().map(|folder| folder.join(&shown)).find(|path| path.is_file());
        let sources = loose.as_deref().map(|path| Sources::near(folder_of(path))).unwrap_or_default();
        let path = loose.as_deref().map_or(Path::new(&shown), |path| path.strip_prefix(".").unwrap_or(path));
        analyse(&path.to_string_lossy(), &bytes.ok_or_else(absent)?, companion, sources)
    }
}

/// `companion` reads the file that has the same name with another extension.
fn analyse(file: &str, bytes: &[u8], companion: impl Fn(&str) -> Option<Vec<u8>>, sources: Sources) -> Opened {
    let module = Module::load(file, bytes, companion("lno").as_deref()).map_err(|error| unreadable(file, error))?;
    let manifest_file = Path::new(file).with_extension("toml");
    let mut subject = Subject::new(Arc::new(module), sources);
    subject.manifest_text = companion("toml");
    let parse = |text: &Vec<u8>| Manifest::parse(&manifest_file.to_string_lossy(), text);
    subject.manifest = subject.manifest_text.as_ref().map(parse).transpose();
    subject.is_compressed = is_compressed(bytes);
    Ok(Arc::new(subject))
}

fn unreadable(file: &str, error: impl ToString) -> Box<Finding> {
    Box::new(Finding::new(Rule::Unreadable, Location::of_file(file), error.to_string()))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
