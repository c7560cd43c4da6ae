//! A package: one mutator with its manifest, models and sounds, as a pk3 or zip file or as a folder.
//!
//! It is laid out like a game folder, perhaps inside further folders. `contents` lists its files and `layout` sorts
//! them, and both refuse what is unsafe before any content is read. Nothing is ever unpacked onto the disk.

mod contents;
mod fault;
mod layout;

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use self::contents::Store;
pub(crate) use self::contents::{Member, is_bomb};
use self::fault::PackageFault;
use self::layout::Layout;
pub(crate) use self::layout::is_game_progs;
use super::archive::archive_key;
use super::error::FileError;
use crate::format::SizeLimits;
use crate::load::ProgsFiles;
use crate::text::{last_part, shown_path};

/// The size of all the files that are taken from one package.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug)]
pub(crate) struct Package {
    pub path: PathBuf,
    store: Store,
    layout: Layout,
}

impl Package {
    /// Whether what is at a path is to be read as one.
    pub(crate) fn is_at(path: &Path) -> bool {
        path.is_dir() || Self::is_archive_name(path) && path.is_file()
    }

    pub(crate) fn is_archive_name(path: &Path) -> bool {
        path.extension().is_some_and(|own| own.eq_ignore_ascii_case("pk3") || own.eq_ignore_ascii_case("zip"))
    }

    pub(crate) fn open(path: &Path, sizes: SizeLimits) -> Result<Self, FileError> {
        let open = || {
            let (store, members) = Store::open(path)?;
            let whole = path.canonicalize()?;
            let stem = if whole.is_dir() { whole.file_name() } else { path.file_stem() };
            let layout = Layout::of(members, stem.unwrap_or_default().as_encoded_bytes())?;
            let bytes = layout.members().fold(0, |sum: u64, member| sum.saturating_add(member.size));
            let limit = MAX_BYTES.min(sizes.file_bytes.min(sizes.unpacked_bytes) as u64);
            if bytes > limit {
                return Err(PackageFault::TooLarge { bytes, limit });
            }
            Ok(Self { path: path.to_owned(), store, layout })
        };
        open().map_err(|fault| FileError::at(path)(io::Error::other(fault)))
    }

    /// The mutator's name, which is the stem of its `.dat`.
    pub(crate) fn name(&self) -> String {
        let file = last_part(&self.layout.progs.name);
        shown_path(&*file[..file.len() - ".dat".len()].to_str_lossy())
    }

    pub(crate) fn progs(&self) -> Result<ProgsFiles, FileError> {
        let Layout { progs, lines, manifest, .. } = &self.layout;
        let listing: Vec<_> = self.assets().map(|asset| (&asset.name, asset.size)).collect();
        Ok(ProgsFiles {
            name: shown_path(self.path_of(progs)),
            progs: self.read(progs)?,
            lines: lines.as_ref().and_then(|lines| self.read(lines).ok()),
            manifest: manifest.as_ref().map(|manifest| self.read(manifest)).transpose()?,
            assets: foldhash::fast::FixedState::default().hash_one(listing),
        })
    }

    /// The files that join the game's, in the order of their names.
    pub(crate) fn assets(&self) -> impl Iterator<Item = &Member> {
        self.layout.assets.values()
    }

    /// The one that the game finds by this name.
    pub(crate) fn asset(&self, name: &[u8]) -> Option<&Member> {
        self.layout.assets.get(&archive_key(name))
    }

    /// Its readme, its licence and the like.
    pub(crate) fn notices(&self) -> &[Member] {
        &self.layout.notices
    }

    pub(crate) fn read(&self, member: &Member) -> Result<Vec<u8>, FileError> {
        self.store.read(member).map_err(FileError::at(&self.path_of(member)))
    }

    fn path_of(&self, member: &Member) -> PathBuf {
        self.path.join(&*member.name.to_str_lossy())
    }
}
