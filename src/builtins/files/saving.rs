//! The open files and searches in a save.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::folder::{Found, MAX_FILE_BYTES, Name};
use super::open::{Mode, OpenFile};
use super::{FOUND_BYTES, Files};
use crate::builtins::State;
use crate::builtins::support::Quota;
use crate::vm::{RestoreError, ensure};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedFiles {
    open: Vec<(u32, SavedFile)>,
    /// The names and the sizes that each search found.
    searches: Vec<(u32, Vec<(String, u64)>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedFile {
    name: BString,
    mode: SavedMode,
    position: usize,
    contents: BString,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum SavedMode {
    ReadLines,
    ReadWhole,
    Write,
    Append,
    Failed,
}

impl Files {
    pub fn save(&self) -> SavedFiles {
        let file = |file: &OpenFile| SavedFile {
            name: file.name.as_bytes().into(),
            mode: match file.mode {
                Mode::ReadLines => SavedMode::ReadLines,
                Mode::ReadWhole => SavedMode::ReadWhole,
                Mode::Write => SavedMode::Write,
                Mode::Append(_) => SavedMode::Append,
                Mode::Failed => SavedMode::Failed,
            },
            position: file.position,
            contents: file.contents[..].into(),
        };
        let search = |found: &Vec<Found>| found.iter().map(|own| (own.name.clone(), own.size)).collect();
        SavedFiles { open: self.open.save(file), searches: self.searches.save(search) }
    }
}

impl SavedFiles {
    /// Tries what [`Self::reopen`] does, without a visit to the disk.
    pub fn check(&self, quota: &mut Quota) -> Result<(), RestoreError> {
        self.restore(&mut Files::default(), quota, |_| Mode::Failed)
    }

    pub fn reopen(&self, state: &mut State) {
        let (mut disk, mut files) = (state.disk(), Files::default());
        let append = |name: &Name| disk.folder.append(name).map_or(Mode::Failed, Mode::Append);
        if self.restore(&mut files, disk.quota, append).is_ok() {
            state.files = files;
        }
    }

    fn restore(
        &self,
        files: &mut Files,
        quota: &mut Quota,
        mut append: impl FnMut(&Name) -> Mode,
    ) -> Result<(), RestoreError> {
        files.open.restore(&self.open, |saved| {
            // A name that is checked loses a leading `data/`, which this one may have had twice.
            let name = Name::new(&[b"data/", &saved.name[..]].concat()).or(Err(RestoreError::Damaged("open files")))?;
            ensure(saved.contents.len() <= MAX_FILE_BYTES, "open files")?;
            quota.resize(0, saved.contents.len())?;
            let mode = match saved.mode {
                SavedMode::ReadLines => Mode::ReadLines,
                SavedMode::ReadWhole => Mode::ReadWhole,
                SavedMode::Write => Mode::Write,
                SavedMode::Append => append(&name),
                SavedMode::Failed => Mode::Failed,
            };
            Ok(OpenFile { name, position: saved.position, contents: saved.contents.to_vec(), mode })
        })?;
        files.searches.restore(&self.searches, |found| {
            quota.resize(0, found.len() * FOUND_BYTES)?;
            Ok(found.iter().map(|(name, size)| Found { name: name.clone(), size: *size }).collect())
        })
    }
}
