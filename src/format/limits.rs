//! How much is read from any one file.

use std::sync::{PoisonError, RwLock};

/// Limits on files. Like a system's own, they hold for the whole process, so that every reader has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeLimits {
    /// The size of the largest file that is read.
    pub file_bytes: usize,
    /// The size of the largest file or table that is unpacked.
    pub unpacked_bytes: usize,
}

static CURRENT: RwLock<SizeLimits> = RwLock::new(SizeLimits { file_bytes: 512 << 20, unpacked_bytes: 512 << 20 });

impl SizeLimits {
    /// The limits that hold now.
    pub fn current() -> Self {
        *CURRENT.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes these the limits that hold.
    pub fn apply(self) {
        *CURRENT.write().unwrap_or_else(PoisonError::into_inner) = self;
    }

    /// The size of the largest progs that is read.
    pub fn progs_bytes(self) -> usize {
        self.file_bytes.min(super::MAX_FILE_BYTES)
    }
}
