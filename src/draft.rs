//! Writes a file under another name first, so that nobody sees half of it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Makes or replaces a file in one step, so that a failure leaves the old one whole.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // No name from QuakeC starts with a dot.
    let draft = path.with_file_name(format!(".{}.part", std::process::id()));
    let written = File::create_new(&draft).and_then(|mut file| write(&mut file));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}
