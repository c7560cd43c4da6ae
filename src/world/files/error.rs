//! Why a file cannot be used.

use std::io;
use std::path::Path;

use crate::text::Shown;

/// A file or folder that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
#[non_exhaustive]
pub struct FileError {
    /// The file, after its archive if it is in one.
    pub path: String,
    /// What went wrong.
    pub cause: io::Error,
}

impl FileError {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: Shown(path.as_os_str().as_encoded_bytes()).to_string(), cause }
    }
}
