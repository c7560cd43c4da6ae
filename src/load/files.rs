//! The files that make one progs: its code, and the line numbers and the manifest beside it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::analysis::{LoadError, Module};
use crate::format::SizeLimits;
use crate::text::{Shown, last_part};

/// What those files held at one time. Line numbers that cannot be read cost only those, as damaged ones do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProgsFiles {
    /// What the progs is to be called in messages.
    pub(crate) name: String,
    pub(crate) progs: Vec<u8>,
    pub(crate) lines: Option<Vec<u8>>,
    pub(crate) manifest: Option<Vec<u8>>,
    /// A checksum of the names and sizes of the other files in its package, by which a change to those is seen.
    pub(crate) assets: u64,
}

impl ProgsFiles {
    pub(crate) fn at<E>(name: String, path: &Path, read: impl Fn(&Path) -> Result<Vec<u8>, E>) -> Result<Self, E> {
        let beside = |extension| companion(path, extension).map(|path| read(&path)).transpose();
        let (progs, lines) = (read(path)?, beside("lno").unwrap_or_default());
        Ok(Self { name, progs, lines, manifest: beside("toml")?, assets: 0 })
    }

    /// Those of a progs that was found in the game folders. `read` gives nothing for a file that is not there.
    pub(crate) fn in_game<E>(
        name: &[u8],
        progs: Vec<u8>,
        read: impl Fn(&[u8]) -> Result<Option<Vec<u8>>, E>,
    ) -> Result<Self, E> {
        let file = last_part(name);
        let stem = &name[..name.len() - file.rfind_byte(b'.').map_or(0, |dot| file.len() - dot)];
        let beside = |extension: &[u8]| read(&[stem, extension].concat());
        let (lines, manifest) = (beside(b".lno").unwrap_or_default(), beside(b".toml")?);
        Ok(Self { name: Shown(name).to_string(), progs, lines, manifest, assets: 0 })
    }

    pub(crate) fn verify(&self, limits: SizeLimits) -> Result<Module, LoadError> {
        let module = Module::load_within(&self.name, &self.progs, self.lines.as_deref(), limits)?;
        Ok(module.with_manifest(self.manifest.as_deref()))
    }
}

/// The file beside `progs` with this extension. DOS-era archives spell it in capitals.
pub(crate) fn companion(progs: &Path, extension: &str) -> Option<PathBuf> {
    let spellings = [progs.with_extension(extension), progs.with_extension(extension.to_ascii_uppercase())];
    spellings.into_iter().find(|path| path.is_file())
}
