//! The files that go with a progs on disk: its line numbers and its manifest.

use std::path::{Path, PathBuf};

/// The file beside `progs` with this extension. DOS-era archives spell it in capitals.
pub(crate) fn companion(progs: &Path, extension: &str) -> Option<PathBuf> {
    let spellings = [progs.with_extension(extension), progs.with_extension(extension.to_ascii_uppercase())];
    spellings.into_iter().find(|path| path.is_file())
}
