//! Runs a stretch of code as far as its constants decide it, and measures what it needs.
//!
//! Nothing is known at the start. A branch that cannot be decided is skipped to where its ways meet, and what they
//! write is forgotten. So each measure is a lower bound, for whenever that stretch runs.

mod measures;
mod memory;
mod stretch;

pub(super) use measures::{Measures, Peak};
pub(super) use stretch::Preview;
