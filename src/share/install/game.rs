//! The game that is installed into, as it would be with nothing installed.

use std::path::{Path, PathBuf, absolute};
use std::sync::Arc;

use super::folder::Folder;
use super::order::Order;
use crate::analysis::Module;
use crate::disk::Disk;
use crate::share::error::ShareError;
use crate::text::shown_path;
use crate::world::files::{FileError, GameFiles, Package};
use crate::world::{self, Source, folder_of};

/// The names of a game's progs, the preferred one first.
pub(crate) const GAME_FILES: [&str; 2] = ["progs.dat", "qwprogs.dat"];
/// The folder that every engine loads beneath any other.
pub(crate) const BASE: &str = "id1";

pub(super) struct Game {
    pub folder: Folder,
    /// The Quake folder around it.
    pub root: PathBuf,
    /// The folder's own name.
    pub name: String,
    /// The progs that the user named, if not only a folder.
    named: Option<&'static str>,
}

/// A game's files, as one kind of engine finds them.
pub(super) struct View {
    pub order: Order,
    pub files: GameFiles,
    pub progs: &'static str,
}

impl Game {
    /// `path` is a game folder, its progs, or the Quake folder around `id1`.
    pub(super) fn find(path: &Path) -> Result<Self, ShareError> {
        let named =
            GAME_FILES.into_iter().find(|name| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)));
        let named = named.filter(|_| !path.is_dir());
        let path = if named.is_some() { folder_of(path) } else { path };
        if Package::is_archive_name(path) && path.is_file() {
            return Err(ShareError::NotAGame { file: shown_path(path) });
        }
        if path.is_file() {
            return Err(ShareError::NoFolder { path: shown_path(path) });
        }
        let mut folder = Folder::open(path)?;
        if let Some(base) = child(path, BASE).filter(|_| folder.numbered.is_empty())
            && progs_of(&[&folder], Order::Multiprogs, named)?.is_none()
        {
            folder = Folder::open(&base)?;
        }
        // A link is not followed, since the engine knows the folder by the name that it has here.
        let whole = absolute(&folder.path)
            .and_then(|whole| if whole.ends_with("..") { whole.canonicalize() } else { Ok(whole) });
        let whole = whole.map_err(FileError::at(path))?;
        let name = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { folder, root: folder_of(&whole).to_owned(), name, named })
    }

    pub(super) fn is_base(&self) -> bool {
        self.name.eq_ignore_ascii_case(BASE)
    }

    pub(super) fn has_base(&self) -> bool {
        self.is_base() || child(&self.root, BASE).is_some()
    }

    /// Without an order, it is that of most players' engines, unless only others find this folder's progs.
    pub(super) fn view(&self, order: Option<Order>) -> Result<View, ShareError> {
        let own_progs = |order| progs_of(&[&self.folder], order, self.named);
        let order = match order {
            Some(order) => order,
            None if own_progs(Order::Numbered)?.is_none() && matches!(own_progs(Order::DarkPlaces), Ok(Some(_))) => {
                Order::DarkPlaces
            }
            None => Order::Numbered,
        };
        let own = own_progs(order)?;
        let bases = [BASE].into_iter().chain(own.or(self.named).filter(|&progs| progs != GAME_FILES[0]).map(|_| "qw"));
        let bases = bases.filter(|base| !self.is_base() && !self.name.eq_ignore_ascii_case(base));
        let bases = bases.filter_map(|base| child(&self.root, base)).map(|path| Folder::open(&path));
        let bases = bases.collect::<Result<Vec<_>, _>>()?;
        let files = original_files(&Vec::from_iter(bases.iter().chain([&self.folder])), order)?;
        let progs = own.or_else(|| progs_in(&files, self.named));
        Ok(View {
            order,
            files,
            progs: progs.ok_or_else(|| ShareError::NoGame { folder: shown_path(&self.folder.path) })?,
        })
    }
}

/// What an installed game was made from.
pub(crate) struct Original {
    /// The pak that holds the installed game.
    pub pak: PathBuf,
    pub mutators: Vec<String>,
    files: GameFiles,
    progs: Source,
}

impl Original {
    /// There is one if the progs that some game folders have under this name is an installed one.
    pub(crate) fn of(folders: &[PathBuf], progs: &[u8]) -> Result<Option<Self>, FileError> {
        let folders = folders.iter().map(|path| Folder::open(path)).collect::<Result<Vec<_>, _>>()?;
        for (at, folder) in folders.iter().enumerate().rev() {
            if let Some((&number, record)) = folder.own.iter().rfind(|(_, record)| !record.mutators.is_empty()) {
                let is_on_top = folder.hidden(Order::Multiprogs, number, &[progs]).is_some_and(|it| it.is_empty())
                    && !original_files(&Vec::from_iter(&folders[at + 1..]), Order::Multiprogs)?.contains(progs);
                let files = original_files(&Vec::from_iter(&folders), Order::Multiprogs)?;
                let (pak, mutators) = (folder.path.join(folder.name_of(number)), record.mutators.clone());
                let is_found = is_on_top && files.contains(progs);
                return Ok(is_found.then(|| Self { pak, mutators, files, progs: Source::InGame(progs.to_vec()) }));
            }
        }
        Ok(None)
    }

    pub(crate) fn module(&self) -> Result<Arc<Module>, world::Error> {
        self.progs.module(&self.files)
    }
}

fn original_files(folders: &[&Folder], order: Order) -> Result<GameFiles, FileError> {
    let mut files = GameFiles::default();
    folders.iter().try_for_each(|folder| folder.add_original(order, &mut files))?;
    Ok(files)
}

fn progs_of(folders: &[&Folder], order: Order, named: Option<&str>) -> Result<Option<&'static str>, FileError> {
    Ok(progs_in(&original_files(folders, order)?, named))
}

fn progs_in(files: &GameFiles, named: Option<&str>) -> Option<&'static str> {
    GAME_FILES.into_iter().find(|&name| named.is_none_or(|named| named == name) && files.contains(name.as_bytes()))
}

/// The folder of a name in another, in any letter case.
pub(crate) fn child(parent: &Path, name: &str) -> Option<PathBuf> {
    let names = Disk::default().list(parent).into_keys().rev().filter(|own| own.eq_ignore_ascii_case(name));
    names.map(|own| parent.join(own)).find(|path| path.is_dir())
}
