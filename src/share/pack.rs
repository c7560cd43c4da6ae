//! Makes one pk3 of a mutator's folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf, is_separator};

use bstr::ByteSlice;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::error::ShareError;
use crate::disk::Disk;
use crate::format::SizeLimits;
use crate::text::shown_path;
use crate::world::files::{FileError, GameFiles, Package, is_bomb};
use crate::world::{Source, folder_of};

/// A pk3 that has been written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Packed {
    /// Where it is.
    pub path: PathBuf,
    /// Its size.
    pub bytes: usize,
    /// The names of the files in it.
    pub files: Vec<String>,
}

/// Writes the mutator in a folder as one pk3, with its manifest, assets and notices, but not its sources. The same
/// files give the same bytes, whatever their times and permissions.
///
/// Without an `output`, it is `NAME.pk3` beside the folder: inside, it would hide what is compiled later. Only an
/// earlier package is replaced.
pub fn pack(folder: &Path, output: Option<&Path>) -> Result<Packed, ShareError> {
    if !folder.is_dir() {
        return Err(ShareError::NoFolder { path: shown_path(folder) });
    }
    let package = Package::open(folder, SizeLimits::default())?;
    // What no game would load is not worth sharing.
    Source::File(folder.to_owned()).addon(&GameFiles::default())?;
    let (name, progs) = (package.name(), package.progs()?);
    let own = [("dat", Some(progs.progs)), ("lno", progs.lines), ("toml", progs.manifest)];
    let mut files: BTreeMap<String, Vec<u8>> =
        own.into_iter().filter_map(|(extension, file)| Some((format!("mutators/{name}.{extension}"), file?))).collect();
    for member in package.assets().chain(package.notices()) {
        let not_text = |_| FileError::at(folder)(io::Error::other("the name of a file in it is not UTF-8"));
        files.insert(member.name.to_str().map_err(not_text)?.to_owned(), package.read(member)?);
    }

    let file = format!("{name}.pk3");
    let path = match output {
        Some(output) if output.is_dir() || output.to_string_lossy().ends_with(is_separator) => output.join(file),
        Some(output) => output.to_owned(),
        None if folder.file_name().is_some() => folder.with_file_name(file),
        None => folder.canonicalize().map_err(FileError::at(folder))?.with_file_name(file),
    };
    let is_replaceable = |found: fs::Metadata| {
        found.is_file() && (found.len() == 0 || Package::open(&path, SizeLimits::default()).is_ok())
    };
    if !path.symlink_metadata().ok().is_none_or(is_replaceable) {
        return Err(ShareError::Exists { path: shown_path(&path) });
    }
    let bytes = write(&path, &files).map_err(FileError::at(&path))?;
    Ok(Packed { path, bytes, files: files.into_keys().collect() })
}

fn write(path: &Path, files: &BTreeMap<String, Vec<u8>>) -> io::Result<usize> {
    let mut archive = zip(files, CompressionMethod::Deflated)?;
    if is_bomb(archive.len() as u64, files.values().map(|file| file.len() as u64).sum()) {
        archive = zip(files, CompressionMethod::Stored)?;
    }
    let disk = Disk::default();
    disk.make_folders(folder_of(path))?;
    disk.replace(path, &archive, true)?;
    Ok(archive.len())
}

fn zip(files: &BTreeMap<String, Vec<u8>>, method: CompressionMethod) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default().compression_method(method).last_modified_time(DateTime::default());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(name, options.system(System::Unix).unix_permissions(0o644))?;
        zip.write_all(contents)?;
    }
    Ok(zip.finish()?.into_inner())
}
