//! The text file by which `install` knows a pak for its own. No package can bring one, since it is in no folder.

use std::path::Path;

use bstr::ByteSlice;

use crate::text::shown_path;
use crate::world::files::GameFiles;

const TITLE: &str = "`multiprogs install` wrote this pak, and will replace or remove it.";
const MUTATOR: &str = "mutator: ";
const FILLS_GAP: &str = "The next pak was here first.";

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// There are none in a pak that only keeps its number taken.
    pub mutators: Vec<String>,
    /// Whether the pak with the next number was there before it, and so has not come to depend on it.
    pub fills_gap: bool,
}

impl Record {
    pub(super) const FILE: &str = "multiprogs.txt";

    pub(super) fn in_pak(path: &Path) -> Option<Self> {
        let mut files = GameFiles::default();
        files.add_archive(path).ok()?;
        let text = files.read(Self::FILE.as_bytes()).ok()??;
        let lines = || text.lines();
        let mutators =
            lines().filter_map(|line| Some(shown_path(&*line.strip_prefix(MUTATOR.as_bytes())?.to_str_lossy())));
        let fills_gap = lines().any(|line| line == FILLS_GAP.as_bytes());
        text.starts_with_str(TITLE).then(|| Self { mutators: mutators.collect(), fills_gap })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mutators = self.mutators.iter().map(|name| format!("{MUTATOR}{}", shown_path(name)));
        let lines = [TITLE.to_owned()].into_iter().chain(mutators).chain(self.fills_gap.then(|| FILLS_GAP.to_owned()));
        lines.flat_map(|line| (line + "\n").into_bytes()).collect()
    }
}
