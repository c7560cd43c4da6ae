//! The one folder that QuakeC's files are confined to.
//!
//! QuakeC can make nothing but plain files and folders, so a path that was checked cannot turn into a link by its doing.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::builtins::support::fits_pattern;
use crate::draft::replace_file;

/// The size of the largest file that is read or written.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// The size past which nothing is added to the folder.
const MAX_FOLDER_BYTES: u64 = 512 << 20;
/// How many files and folders it may hold before no more are made.
const MAX_ENTRIES: usize = 16_384;
const MAX_NAME_BYTES: usize = 200;
const MAX_DEPTH: usize = 8;

/// A relative path that stays inside the folder and means the same on every system.
#[derive(Clone, Debug)]
pub struct Name(String);

impl Name {
    /// Checks a name from QuakeC. As on FTE, a leading `data/` is the folder itself.
    pub fn new(name: &[u8]) -> io::Result<Self> {
        Self::check(name, b"").map(Self)
    }

    fn check(name: &[u8], wildcards: &[u8]) -> io::Result<String> {
        let name = name.strip_prefix(b"./").unwrap_or(name);
        let name = name.strip_prefix(b"data/").unwrap_or(name);
        let is_plain =
            |byte: &u8| (b' '..=b'~').contains(byte) && (!br#"\:*?"<>|"#.contains(byte) || wildcards.contains(byte));
        if name.len() > MAX_NAME_BYTES || name.split(|&byte| byte == b'/').count() > MAX_DEPTH {
            return Err(refusal("the name is too long"));
        }
        if !name.iter().all(is_plain) {
            return Err(refusal("the name has a character that some systems forbid"));
        }
        let name = String::from_utf8_lossy(name);
        if name.split('/').any(|part| part.is_empty() || part.starts_with('.') || part.ends_with(['.', ' '])) {
            return Err(refusal("the name must be a plain path inside the data folder"));
        }
        if name.split('/').any(is_device) {
            return Err(refusal("the name is that of a device"));
        }
        Ok(name.into_owned())
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// Whether Windows takes a name for a device, as it does in any folder and with any extension.
pub fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    matches!(
        stem.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | b"CONIN$"
            | b"CONOUT$"
            | [b'C', b'O', b'M', b'0'..=b'9']
            | [b'L', b'P', b'T', b'0'..=b'9']
    )
}

fn refusal(cause: &'static str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, cause)
}

/// A file that a search found.
#[derive(Debug)]
pub struct Found {
    pub name: String,
    pub size: u64,
}

/// How full the folder is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    bytes: u64,
    entries: usize,
}

/// Access to the folder.
pub struct Folder<'a> {
    pub root: Option<&'a Path>,
    /// Measured at the first write, then kept up.
    pub usage: &'a mut Option<Usage>,
}

impl Folder<'_> {
    pub fn exists(&self, name: &Name) -> bool {
        self.locate(name).is_ok_and(|place| place.size.is_some())
    }

    pub fn read(&self, name: &Name) -> io::Result<Vec<u8>> {
        let mut contents = Vec::new();
        File::open(self.locate(name)?.path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut contents)?;
        if contents.len() > MAX_FILE_BYTES { Err(ErrorKind::FileTooLarge.into()) } else { Ok(contents) }
    }

    /// Says whether a file could be written, without writing.
    pub fn check_writable(&self, name: &Name) -> io::Result<()> {
        self.locate(name).map(drop)
    }

    /// Replaces a file in one step, so that a failure leaves the old one whole.
    pub fn write(&mut self, name: &Name, contents: &[u8]) -> io::Result<()> {
        replace_file(&self.prepare(name, contents.len())?, |file| file.write_all(contents))
    }

    /// Opens a file for adding to. Each addition must first pass [`Self::grow`].
    pub fn append(&mut self, name: &Name) -> io::Result<File> {
        let size = self.locate(name)?.size.unwrap_or(0);
        File::options().append(true).create(true).open(self.prepare(name, size as usize)?)
    }

    pub fn remove(&mut self, name: &Name) -> io::Result<()> {
        let place = self.locate(name)?;
        fs::remove_file(place.path)?;
        self.forget(place.size.unwrap_or(0));
        Ok(())
    }

    pub fn rename(&mut self, from: &Name, to: &Name) -> io::Result<()> {
        let source = self.locate(from)?;
        source.size.ok_or(ErrorKind::NotFound)?;
        if from.0 == to.0 {
            return Ok(());
        }
        fs::rename(source.path, self.prepare(to, 0)?)?;
        self.forget(0);
        Ok(())
    }

    /// The files that fit a pattern, sorted, and how many entries were looked at.
    pub fn search(&self, pattern: &[u8]) -> io::Result<(Vec<Found>, usize)> {
        let prefix = if pattern.starts_with(b"data/") { "data/" } else { "" };
        let pattern = Name::check(pattern, b"*?")?;
        let mut found = Vec::new();
        let entries = walk(self.root()?, "", pattern.split('/').count(), &mut |name, size| {
            if fits_pattern(pattern.as_bytes(), name.as_bytes()) && Name::new(name.as_bytes()).is_ok() {
                found.push(Found { name: format!("{prefix}{name}"), size });
            }
        });
        found.sort_by(|a, b| a.name.cmp(&b.name));
        Ok((found, entries))
    }

    /// Accounts for a file that goes from `old` to `new` bytes, and for new files and folders.
    pub fn grow(&mut self, old: u64, new: u64, new_entries: usize) -> io::Result<()> {
        let root = self.root()?;
        let usage = self.usage.unwrap_or_else(|| {
            let mut bytes = 0;
            let entries = walk(root, "", MAX_DEPTH, &mut |_, size| bytes += size);
            Usage { bytes, entries }
        });
        let grown = Usage { bytes: usage.bytes.saturating_sub(old) + new, entries: usage.entries + new_entries };
        let is_full = new > old && grown.bytes > MAX_FOLDER_BYTES || new_entries > 0 && grown.entries > MAX_ENTRIES;
        *self.usage = Some(if is_full { usage } else { grown });
        if is_full { Err(io::Error::new(ErrorKind::QuotaExceeded, "the data folder is full")) } else { Ok(()) }
    }

    /// Accounts for a name that is gone, and the bytes that went with it.
    fn forget(&mut self, bytes: u64) {
        if let Some(usage) = self.usage {
            *usage = Usage { bytes: usage.bytes.saturating_sub(bytes), entries: usage.entries.saturating_sub(1) };
        }
    }

    fn root(&self) -> io::Result<&Path> {
        self.root.ok_or_else(|| io::Error::new(ErrorKind::Unsupported, "there is no data folder"))
    }

    /// Makes room and folders for a file of `size` bytes.
    fn prepare(&mut self, name: &Name, size: usize) -> io::Result<PathBuf> {
        let place = self.locate(name)?;
        self.grow(place.size.unwrap_or(0), size as u64, place.missing_parts)?;
        place.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(place.path)
    }

    /// Follows a name, refusing links and whatever else is not a plain folder or file.
    fn locate(&self, name: &Name) -> io::Result<Place> {
        let mut place = Place { path: self.root()?.to_owned(), size: None, missing_parts: 0 };
        let mut parts = name.0.split('/').peekable();
        while let Some(part) = parts.next() {
            place.path.push(part);
            match (fs::symlink_metadata(&place.path), parts.peek()) {
                (Ok(found), None) if found.is_file() => place.size = Some(found.len()),
                (Ok(found), Some(_)) if found.is_dir() => {}
                (Ok(_), _) => return Err(refusal("the path has a link, or is not that of a plain file")),
                (Err(error), _) if error.kind() == ErrorKind::NotFound => place.missing_parts += 1,
                (Err(error), _) => return Err(error),
            }
        }
        Ok(place)
    }
}

struct Place {
    path: PathBuf,
    /// The size of the file, if it exists.
    size: Option<u64>,
    missing_parts: usize,
}

/// Shows `visit` the name and size of each plain file down to `depth`, and counts all entries. No link is followed.
fn walk(folder: &Path, prefix: &str, depth: usize, visit: &mut dyn FnMut(&str, u64)) -> usize {
    let mut entries = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().display());
        entries += 1;
        match entry.metadata() {
            Ok(found) if found.is_file() => visit(&name, found.len()),
            Ok(found) if found.is_dir() && depth > 1 => entries += walk(&entry.path(), &(name + "/"), depth - 1, visit),
            _ => {}
        }
    }
    entries
}
