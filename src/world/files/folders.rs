//! Game folders: loose files and pak and pk3 archives, under names in any letter case.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::archive::{Archive, archive_key, is_archive_of_kind, path_parts, read_limited};
use super::error::FileError;
use super::package::{Member, Package};
use crate::builtins::is_device;
use crate::disk::Disk;
use crate::format::SizeLimits;
use crate::text::Shown;

enum Source {
    /// A folder whose files go by their names with `prefix` in front.
    Folder {
        path: PathBuf,
        prefix: &'static [u8],
    },
    Archive(Archive),
}

impl Source {
    fn is_game_folder(&self) -> bool {
        matches!(self, Self::Folder { prefix: b"", .. })
    }
}

/// The entries of one folder, by their names in lower case.
type Listing = BTreeMap<Vec<u8>, PathBuf>;

/// The files of a game. No name can reach outside the folders that were added.
#[derive(Default)]
pub struct GameFiles {
    /// Later ones win.
    sources: Vec<Source>,
    /// Those of the mutators that have been opened. They win over all folders, and later ones over earlier ones.
    packages: RefCell<Vec<Arc<Package>>>,
    listings: RefCell<BTreeMap<PathBuf, Listing>>,
    sizes: SizeLimits,
    /// What a dry run has written.
    pub(crate) disk: Disk,
}

impl GameFiles {
    /// No files yet. Those that are larger than these limits will not be read.
    pub fn within(sizes: SizeLimits) -> Self {
        Self { sizes, ..Self::default() }
    }

    pub(crate) fn sizes(&self) -> SizeLimits {
        self.sizes
    }

    /// Reads a file that is given by its path, within the same limits.
    pub(crate) fn read_path(&self, path: &Path) -> Result<Vec<u8>, FileError> {
        let read = |file: File| read_limited(&file, file.metadata()?.len(), self.sizes.file_bytes);
        File::open(path).and_then(read).map_err(FileError::at(path))
    }

    /// Adds a game folder, which wins over those added before.
    ///
    /// As in id's engine, its archives win over its loose files: first the pak files by number, then the pk3 files.
    /// One that is itself called `maps` is also a [folder of maps](Self::add_map_folder).
    pub fn add_folder(&mut self, folder: &Path) -> Result<(), FileError> {
        let listing = list(folder).map_err(FileError::at(folder))?;
        self.add_loose_files(folder);
        if folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("maps")) {
            self.add_map_folder(folder);
        }
        let archives =
            |kind| listing.iter().filter(move |(name, path)| is_archive_of_kind(name, kind) && path.is_file());
        let mut paks: Vec<_> = archives(".pak").collect();
        paks.sort_by_key(|(name, _)| name.len());
        paks.into_iter().chain(archives(".pk3")).try_for_each(|(_, path)| self.add_archive(path))
    }

    /// Adds a game folder without its archives.
    pub(crate) fn add_loose_files(&mut self, folder: &Path) {
        self.sources.push(Source::Folder { path: folder.to_owned(), prefix: b"" });
    }

    /// Adds a pak or a pk3.
    pub(crate) fn add_archive(&mut self, path: &Path) -> Result<(), FileError> {
        let is_pak = path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(b".pak");
        let archive = if is_pak { Archive::open_pak(path, self.sizes) } else { Archive::open_pk3(path) };
        self.sources.push(Source::Archive(archive.map_err(FileError::at(path))?));
        Ok(())
    }

    /// Makes a folder of loose maps the last resort for names under `maps/`.
    pub fn add_map_folder(&mut self, folder: &Path) {
        self.sources.insert(0, Source::Folder { path: folder.to_owned(), prefix: b"maps/" });
    }

    /// Makes a package's assets files of the game, in place of those of an earlier version.
    pub(crate) fn add_package(&self, package: Arc<Package>) {
        let mut packages = self.packages.borrow_mut();
        match packages.iter_mut().find(|known| known.path == package.path) {
            Some(known) => *known = package,
            None => packages.push(package),
        }
    }

    pub(crate) fn packages(&self) -> Vec<Arc<Package>> {
        self.packages.borrow().clone()
    }

    /// What takes back the packages that are added from now on.
    pub(crate) fn checkpoint(&self) -> impl FnOnce(&Self) + use<> {
        let packages = self.packages();
        move |files| _ = files.packages.replace(packages)
    }

    /// The packages in a folder such as `mutators/`, each with its [rank](Self::rank). Those that win are first.
    pub(crate) fn packages_in(&self, folder: &[u8]) -> Vec<(usize, PathBuf)> {
        let mut found = Vec::new();
        for (rank, path) in (1..).zip(self.game_folders()) {
            let entries = self.descend(path, folder).and_then(|path| list(&path).ok()).into_iter().flatten();
            let packages = entries.filter(|(name, path)| !name.starts_with(b".") && Package::is_at(path));
            found.extend(packages.map(|(_, path)| (rank, path)));
        }
        found.reverse();
        found
    }

    /// Where on the disk a loose file or a folder of the game is.
    pub(crate) fn loose_path(&self, name: &[u8]) -> Option<PathBuf> {
        self.game_folders().rev().find_map(|folder| self.descend(folder, name))
    }

    fn game_folders(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.sources.iter().filter_map(|source| match source {
            Source::Folder { path, prefix: b"" } => Some(path.as_path()),
            _ => None,
        })
    }

    pub(crate) fn has_game_folder(&self) -> bool {
        self.sources.iter().any(Source::is_game_folder)
    }

    /// Whether there is a file of this name.
    pub fn contains(&self, name: &[u8]) -> bool {
        self.in_packages(name).is_some() || self.locate(name).is_some()
    }

    /// The content of a file, or `None` if there is none of this name.
    pub fn read(&self, name: &[u8]) -> Result<Option<Vec<u8>>, FileError> {
        if let Some((package, asset)) = self.in_packages(name) {
            return package.read(&asset).map(Some);
        }
        let content = self.locate(name).map(|(_, found)| match found {
            Found::Loose(path) => self.read_path(&path),
            Found::InMemory(path) => self.disk.read(&path, usize::MAX).map_err(FileError::at(&path)),
            Found::Packed(archive, (key, &number)) => {
                archive.read(number, self.sizes).map_err(FileError::at(&archive.path.join(Shown(key).to_string())))
            }
        });
        content.transpose()
    }

    /// How many game folders lie below the one that a file would be read from, itself included.
    pub(crate) fn rank(&self, name: &[u8]) -> Option<usize> {
        let in_package = self.in_packages(name).map(|_| self.sources.len());
        let end = in_package.or_else(|| Some(self.locate(name)?.0 + 1))?;
        Some(self.sources[..end].iter().filter(|source| source.is_game_folder()).count())
    }

    /// How many files each pak and pk3 has.
    pub(crate) fn archive_sizes(&self) -> impl Iterator<Item = usize> {
        self.archives().map(|archive| archive.index.len())
    }

    fn archives(&self) -> impl DoubleEndedIterator<Item = &Archive> {
        self.sources
            .iter()
            .filter_map(|source| if let Source::Archive(archive) = source { Some(archive) } else { None })
    }

    /// The last pak or pk3 that has a file.
    pub(crate) fn archive_of(&self, name: &[u8]) -> Option<&Path> {
        let key = archive_key(name);
        self.archives().rfind(|archive| archive.index.contains_key(&key)).map(|archive| archive.path.as_path())
    }

    /// Whether a file that is there has this very name, as some engines demand.
    pub(crate) fn is_spelled_so(&self, name: &[u8]) -> bool {
        let key = archive_key(name);
        let has_it = |archive: &Archive| match archive.odd_names.iter().find(|odd| archive_key(odd) == key) {
            Some(odd) => odd == name,
            None => archive.index.contains_key(name),
        };
        let is_loose_in = |source: &Source| {
            let Source::Folder { path, prefix } = source else { return None };
            let rest = name.strip_prefix(*prefix)?;
            Some(self.descend(path, rest)?.ends_with(rest.to_path().ok()?))
        };
        let is_loose = || self.sources.iter().any(|source| is_loose_in(source) == Some(true));
        self.in_packages(name).is_some() || self.archives().any(has_it) || is_loose()
    }

    /// The names, in lower case, of the files directly in a folder such as `maps/`.
    pub fn names_in(&self, folder: &[u8]) -> BTreeSet<Vec<u8>> {
        let mut names = BTreeSet::new();
        let inside = |key: &[u8]| key.strip_prefix(folder).filter(|name| !name.contains(&b'/')).map(<[u8]>::to_vec);
        for package in self.packages.borrow().iter() {
            names.extend(package.assets().filter_map(|asset| inside(&archive_key(&asset.name))));
        }
        for source in &self.sources {
            match source {
                Source::Archive(archive) => names.extend(archive.index.keys().filter_map(|key| inside(key))),
                Source::Folder { path, prefix } => {
                    let path = folder.strip_prefix(*prefix).and_then(|rest| self.descend(path, rest));
                    let entries = path.and_then(|path| list(&path).ok()).into_iter().flatten();
                    names.extend(entries.filter(|(_, path)| path.is_file()).map(|(name, _)| name));
                }
            }
        }
        names
    }

    fn in_packages(&self, name: &[u8]) -> Option<(Arc<Package>, Member)> {
        let packages = self.packages.borrow();
        packages.iter().rev().find_map(|package| package.asset(name).map(|asset| (package.clone(), asset.clone())))
    }

    /// The source that wins for a name, by its index, and where the file is in it.
    fn locate(&self, name: &[u8]) -> Option<(usize, Found<'_>)> {
        let name = name.replace("\\", "/");
        let key = archive_key(&name);
        self.sources.iter().enumerate().rev().find_map(|(index, source)| match source {
            Source::Archive(archive) => Some((index, Found::Packed(archive, archive.index.get_key_value(&key)?))),
            Source::Folder { path, prefix } => {
                let (_, rest) =
                    name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix))?;
                if let Some(exact) = rest.to_path().ok().filter(|rest| rest.is_relative()).map(|rest| path.join(rest))
                    && let Some(is_held) = self.disk.holds(&exact)
                {
                    return is_held.then_some((index, Found::InMemory(exact)));
                }
                let path = self.descend(path, rest)?;
                path.is_file().then_some((index, Found::Loose(path)))
            }
        })
    }

    /// Follows `name` from `folder`, preferring the exact spelling of each part.
    fn descend(&self, folder: &Path, name: &[u8]) -> Option<PathBuf> {
        path_parts(name).try_fold(folder.to_owned(), |folder, part| {
            if part == b".." || part.contains(&b':') || cfg!(windows) && part.to_str().is_ok_and(is_device) {
                return None;
            }
            part.to_path().ok().map(|part| folder.join(part)).filter(|exact| exact.exists()).or_else(|| {
                let mut listings = self.listings.borrow_mut();
                let listing = listings.entry(folder).or_insert_with_key(|folder| list(folder).unwrap_or_default());
                listing.get(&part.to_ascii_lowercase()).cloned()
            })
        })
    }
}

enum Found<'a> {
    Loose(PathBuf),
    /// Written by a dry run.
    InMemory(PathBuf),
    /// With its entry in the archive's index.
    Packed(&'a Archive, (&'a Vec<u8>, &'a usize)),
}

fn list(folder: &Path) -> io::Result<Listing> {
    let mut names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    // Of two names that differ only in case, the same one wins on every machine.
    names.sort();
    Ok(names.iter().map(|name| (name.as_encoded_bytes().to_ascii_lowercase(), folder.join(name))).collect())
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, FileError> {
    GameFiles::default().read_path(path)
}
