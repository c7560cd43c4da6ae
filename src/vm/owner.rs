//! Ties a handle to the VM that gave it. A game gets a new VM for each level, so a stale handle is an easy mistake.

use std::sync::atomic::{AtomicU32, Ordering};

/// The identity of a VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Owner(u32);

impl Owner {
    /// For a handle that QuakeC passed, or that was made from an offset.
    pub const ANY: Self = Self(0);

    pub fn unique() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    #[track_caller]
    pub fn check(self, vm: Self) {
        assert!(self == Self::ANY || self == vm, "this handle is from another VM; look it up again in this one");
    }
}
