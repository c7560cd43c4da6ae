//! Writes a file under another name first, so that nobody sees half of it.
//!
//! A draft is locked while it is written. The system drops the lock of a process that dies, so a draft without one is
//! abandoned.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

/// No name from QuakeC starts with a dot.
const PREFIX: &str = ".multiprogs-";
const SUFFIX: &str = ".part";

/// Makes or replaces a file in one step, so that a failure leaves the old one whole.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut draft = locked_draft(path.parent().unwrap_or(path))?;
    if let Ok(old) = fs::metadata(path) {
        // Some file systems have no permissions.
        _ = draft.as_file().set_permissions(old.permissions());
    }
    write(draft.as_file_mut())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

fn locked_draft(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let draft = Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
        // Where there are no locks, no draft is taken for abandoned either.
        _ = draft.as_file().lock();
        // Another process may have removed it before it was locked.
        if draft.path().try_exists()? {
            return Ok(draft);
        }
    }
}

/// Removes the drafts that killed processes have left in a folder.
pub fn remove_abandoned_drafts(folder: &Path) {
    for entry in fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten() {
        let is_draft =
            entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        if is_draft
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(draft) = File::open(entry.path())
            && draft.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_draft_that_is_being_written_is_not_abandoned() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scores");
        let write = |file: &mut File| {
            remove_abandoned_drafts(folder.path());
            file.write_all(b"new")
        };
        replace_file(&path, write).unwrap();
        assert_eq!(fs::read(path).unwrap(), b"new");
    }

    #[test]
    fn a_failed_write_leaves_only_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scores");
        fs::write(&path, "old").unwrap();
        replace_file(&path, |file| file.write_all(b"ne").and(Err(io::ErrorKind::StorageFull.into()))).unwrap_err();
        assert_eq!((fs::read(path).unwrap(), fs::read_dir(folder.path()).unwrap().count()), (b"old".to_vec(), 1));
    }
}
