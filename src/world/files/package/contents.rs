//! Lists the files of an archive or a folder that comes from a stranger.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bstr::ByteSlice;
use zip::ZipArchive;

use super::super::archive::{path_parts, read_limited};
use super::fault::PackageFault;
use crate::sync::locked;
use crate::text::Shown;

const MAX_ENTRIES: usize = 10_000;
const MAX_PATH_BYTES: usize = 512;
/// An archive that unpacks to more than [`HARMLESS_BYTES`] may be this many times smaller than its files, at most.
const MAX_RATIO: u64 = 100;
const HARMLESS_BYTES: u64 = 16 << 20;
/// What file managers leave, apart from hidden files.
const LITTER: [&str; 4] = ["__MACOSX", "Icon\r", "Thumbs.db", "desktop.ini"];
/// Ends the name of the file that a download gets beside it, when it is copied from Windows to Linux.
const DOWNLOAD_MARK: &str = ":Zone.Identifier";
/// What servers and engines write in a game folder that is played.
const WRITTEN: &str = "data saves autosave screenshots config.cfg fte.cfg ironwail.cfg vkQuake.cfg";
/// The extensions of what a mutator is built and tested with.
const SOURCES: &str = "qc qh hc h src log test";

/// One file of a package.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// Its path in the package, with forward slashes, in the letter case that it was given.
    pub name: Vec<u8>,
    pub size: u64,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Loose(PathBuf),
    Zipped(usize),
}

/// What members are read from: an archive, or else the disk.
#[derive(Debug)]
pub(super) struct Store(Option<Mutex<ZipArchive<BufReader<File>>>>);

impl Store {
    /// Gives every file but litter. No content is read.
    pub(super) fn open(path: &Path) -> Result<(Self, Vec<Member>), PackageFault> {
        if path.is_dir() {
            return Ok((Self(None), list_folder(path)?));
        }
        let file = File::open(path)?;
        let packed = file.metadata()?.len();
        let zip = ZipArchive::new(BufReader::new(file))?;
        let members = list_archive(&zip)?;
        let unpacked = members.iter().fold(0, |sum: u64, member| sum.saturating_add(member.size));
        if is_bomb(packed, unpacked) {
            return Err(PackageFault::Bomb { packed, unpacked });
        }
        Ok((Self(Some(Mutex::new(zip))), members))
    }

    /// A member that is larger than it was listed is an error, so the limits on a listing hold for what is read.
    pub(super) fn read(&self, member: &Member) -> io::Result<Vec<u8>> {
        let limit = usize::try_from(member.size).map_err(io::Error::other)?;
        match (&member.place, &self.0) {
            (Place::Loose(path), _) => read_limited(File::open(path)?, member.size, limit),
            (&Place::Zipped(number), Some(zip)) => read_limited(locked(zip).by_index(number)?, member.size, limit),
            (Place::Zipped(_), None) => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Whether an archive of one size is refused for unpacking to another.
pub(crate) fn is_bomb(packed: u64, unpacked: u64) -> bool {
    unpacked > HARMLESS_BYTES.max(packed.saturating_mul(MAX_RATIO))
}

fn list_archive(zip: &ZipArchive<BufReader<File>>) -> Result<Vec<Member>, PackageFault> {
    if zip.len() > MAX_ENTRIES {
        return Err(PackageFault::TooMany { limit: MAX_ENTRIES });
    }
    if zip.has_duplicate_names() {
        return Err(PackageFault::RepeatedName);
    }
    let mut members = Vec::new();
    for number in 0..zip.len() {
        let entry = zip.by_index_data(number)?;
        let name = plain_name(entry.name_raw())?;
        if entry.is_symlink() {
            return Err(PackageFault::NotPlain(Shown(&name).to_string()));
        }
        let is_folder = matches!(entry.name_raw().last(), None | Some(b'/' | b'\\'));
        if !is_folder && !path_parts(&name).any(is_litter) {
            members.push(Member { name, size: entry.size(), place: Place::Zipped(number) });
        }
    }
    Ok(members)
}

/// No link is followed. One that stands for a source, such as a shared header, is of no use to a package anyway.
fn list_folder(top: &Path) -> Result<Vec<Member>, PackageFault> {
    let (mut members, mut folders, mut seen) = (Vec::new(), vec![(top.to_owned(), Vec::new())], 0);
    while let Some((folder, prefix)) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            seen += 1;
            if seen > MAX_ENTRIES {
                return Err(PackageFault::TooMany { limit: MAX_ENTRIES });
            }
            let entry = entry?;
            let own = entry.file_name();
            if is_litter(own.as_encoded_bytes()) || prefix.is_empty() && WRITTEN.split(' ').any(|it| own == it) {
                continue;
            }
            let (name, found) = (plain_name(&[&prefix, own.as_encoded_bytes()].concat())?, entry.metadata()?);
            if found.is_dir() {
                folders.push((entry.path(), [&name[..], b"/"].concat()));
            } else if found.is_file() {
                members.push(Member { name, size: found.len(), place: Place::Loose(entry.path()) });
            } else if !is_source(&name) {
                return Err(PackageFault::NotPlain(Shown(&name).to_string()));
            }
        }
    }
    Ok(members)
}

/// A name with one forward slash between its parts, unless it could stand for something outside the package.
fn plain_name(name: &[u8]) -> Result<Vec<u8>, PackageFault> {
    let shown = || Shown(&name[..name.len().min(MAX_PATH_BYTES / 4)]).to_string();
    if name.len() > MAX_PATH_BYTES {
        return Err(PackageFault::LongName { name: shown(), bytes: name.len(), limit: MAX_PATH_BYTES });
    }
    let has = |is_odd: fn(&u8) -> bool| path_parts(name).filter(|part| !is_litter(part)).flatten().any(is_odd);
    if matches!(name, [b'/' | b'\\', ..]) || has(|byte| *byte == b':') || path_parts(name).any(|part| part == b"..") {
        return Err(PackageFault::Outside(shown()));
    }
    if has(u8::is_ascii_control) {
        return Err(PackageFault::ControlCharacter(shown()));
    }
    Ok(bstr::join("/", path_parts(name)))
}

fn is_litter(part: &[u8]) -> bool {
    part.starts_with_str(".")
        || part.ends_with_str(DOWNLOAD_MARK)
        || LITTER.iter().any(|litter| part.eq_ignore_ascii_case(litter.as_bytes()))
}

pub(super) fn is_source(name: &[u8]) -> bool {
    has_extension(&name.to_ascii_lowercase(), SOURCES)
}

/// Whether a name in lower case has one of some extensions, which are separated by spaces.
pub(super) fn has_extension(key: &[u8], extensions: &str) -> bool {
    key.rsplit_once_str(".").is_some_and(|(_, own)| extensions.split(' ').any(|it| own == it.as_bytes()))
}
