//! The files that go with a progs on disk: its line numbers and its manifest.

use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::format::SizeLimits;

/// The file beside `progs` with this extension. DOS-era archives spell it in capitals.
pub(crate) fn companion(progs: &Path, extension: &str) -> Option<PathBuf> {
    let spellings = [progs.with_extension(extension), progs.with_extension(extension.to_ascii_uppercase())];
    spellings.into_iter().find(|path| path.is_file())
}

/// The line numbers beside `progs`. A file that cannot be read costs only those, as a damaged one does.
pub(crate) fn lines_beside(progs: &Path) -> Option<Vec<u8>> {
    Disk::default().read(&companion(progs, "lno")?, SizeLimits::current().progs_bytes()).ok()
}
