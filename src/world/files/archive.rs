//! Pak and pk3 archives. They are read rather than mapped, so one that shrinks under a running game is only an error.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use byteorder::{ByteOrder, LE};
use zip::ZipArchive;

use crate::format::SizeLimits;

pub(crate) const PAK_HEADER_BYTES: usize = 12;
pub(crate) const PAK_ENTRY_BYTES: usize = 64;
const PAK_NAME_BYTES: usize = 56;
/// Engines need a NUL after a name.
pub(crate) const MAX_PAK_NAME_BYTES: usize = PAK_NAME_BYTES - 1;

pub(super) struct Archive {
    pub path: PathBuf,
    /// Each file's place in the archive's own directory, by its [key](archive_key).
    pub index: BTreeMap<Vec<u8>, usize>,
    /// The names in a pak that are not their own keys.
    pub odd_names: Vec<Vec<u8>>,
    storage: Storage,
}

enum Storage {
    Pak { file: File, extents: Vec<Extent> },
    Pk3(RefCell<ZipArchive<BufReader<File>>>),
}

/// A run of bytes in a pak.
#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    length: u64,
}

impl Extent {
    fn parse(bytes: &[u8]) -> Self {
        Self { start: LE::read_u32(bytes).into(), length: LE::read_u32(&bytes[4..]).into() }
    }

    fn read(self, mut file: &File, sizes: SizeLimits) -> io::Result<Vec<u8>> {
        let (end, size) = (self.start + self.length, file.metadata()?.len());
        if end > size {
            return Err(io::Error::other(format!("the pak is cut short: it has {size} bytes and needs {end}")));
        }
        file.seek(SeekFrom::Start(self.start))?;
        read_limited(file.take(self.length), self.length, sizes.file_bytes)
    }
}

impl Archive {
    pub(super) fn open_pak(path: &Path, sizes: SizeLimits) -> io::Result<Self> {
        let file = File::open(path)?;
        let header = Extent { start: 0, length: PAK_HEADER_BYTES as u64 }.read(&file, sizes)?;
        let Some(directory) = header.strip_prefix(b"PACK") else {
            return Err(io::Error::other("not a pak file: it does not start with PACK"));
        };
        let (mut index, mut extents, mut odd_names) = (BTreeMap::new(), Vec::new(), Vec::new());
        for entry in Extent::parse(directory).read(&file, sizes)?.chunks_exact(PAK_ENTRY_BYTES) {
            let (name, extent) = entry.split_at(PAK_NAME_BYTES);
            let name = &name[..name.find_byte(0).unwrap_or(PAK_NAME_BYTES)];
            let key = archive_key(name);
            odd_names.extend((key != name).then(|| name.to_vec()));
            index.entry(key).or_insert(extents.len());
            extents.push(Extent::parse(extent));
        }
        Ok(Self { path: path.to_owned(), index, odd_names, storage: Storage::Pak { file, extents } })
    }

    pub(super) fn open_pk3(path: &Path) -> io::Result<Self> {
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(io::Error::other)?;
        let mut index = BTreeMap::new();
        for number in 0..zip.len() {
            let entry = zip.by_index_raw(number).map_err(io::Error::other)?;
            if !entry.is_dir() {
                index.insert(archive_key(entry.name_raw()), number);
            }
        }
        Ok(Self { path: path.to_owned(), index, odd_names: Vec::new(), storage: Storage::Pk3(RefCell::new(zip)) })
    }

    /// Reads the file that has this place in the [index](Self::index).
    pub(super) fn read(&self, number: usize, sizes: SizeLimits) -> io::Result<Vec<u8>> {
        match &self.storage {
            Storage::Pak { file, extents } => extents[number].read(file, sizes),
            Storage::Pk3(zip) => {
                let mut zip = zip.borrow_mut();
                let entry = zip.by_index(number).map_err(io::Error::other)?;
                let size = entry.size();
                read_limited(entry, size, sizes.unpacked_bytes)
            }
        }
    }
}

/// Whether a file's name, in lower case, is that of a `.pak` or a `.pk3`. A Mac leaves `._pak0.pak` beside `pak0.pak`.
pub(crate) fn is_archive_of_kind(name: &[u8], kind: &str) -> bool {
    name.ends_with_str(kind) && !name.starts_with(b"._")
}

pub(super) fn path_parts(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| b"/\\".contains(byte)).filter(|part| !matches!(*part, b"" | b"."))
}

/// The one spelling under which archives keep a name.
pub(crate) fn archive_key(name: &[u8]) -> Vec<u8> {
    bstr::join("/", path_parts(name)).to_ascii_lowercase()
}

/// Reads to the end, without trusting that there are only `claimed` bytes.
pub(super) fn read_limited(reader: impl Read, claimed: u64, limit: usize) -> io::Result<Vec<u8>> {
    let (limit, too_large) = (limit as u64, || io::Error::other(format!("larger than the limit of {limit} bytes")));
    if claimed > limit {
        return Err(too_large());
    }
    let mut content = Vec::with_capacity(claimed as usize);
    reader.take(limit.saturating_add(1)).read_to_end(&mut content)?;
    if content.len() as u64 > limit { Err(too_large()) } else { Ok(content) }
}
