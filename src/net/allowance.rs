//! A limit on how often something may happen.

use std::time::Duration;

/// Allows `BURST` events at once, and `PER_SECOND` in the long run.
#[derive(Clone, Copy, Default)]
pub struct Allowance<const BURST: u32, const PER_SECOND: u32> {
    /// When all that has been spent will have been earned back.
    restored_at: Duration,
}

impl<const BURST: u32, const PER_SECOND: u32> Allowance<BURST, PER_SECOND> {
    /// Counts an event, unless it is one too many.
    pub fn spend(&mut self, now: Duration) -> bool {
        let cost = Duration::from_secs(1) / PER_SECOND;
        let restored_at = self.restored_at.max(now) + cost;
        let is_allowed = restored_at <= now + cost * BURST;
        if is_allowed {
            self.restored_at = restored_at;
        }
        is_allowed
    }
}
