//! Where a check gets its files from.

use std::sync::Arc;

use super::input::Input;
use super::report::Finding;
use crate::target::rules::Hazard;

/// A progs, or why it cannot be read.
pub(super) type Opened = Result<Arc<Input>, Box<Finding>>;

/// The game folders.
pub(super) trait Files {
    fn contains(&self, name: &[u8]) -> bool;

    /// No engine plays without a map, so game folders with none are not all that it will have.
    fn has_maps(&self) -> bool;

    /// What some engine has against a model that is there, with the number that it objects to.
    fn flaw_of_model(&self, name: &[u8]) -> Option<(Hazard, i32)>;

    /// The progs that `addprogs` would load, if there is such a file.
    fn find_progs(&self, name: &[u8]) -> Option<Opened>;

    /// The end of a message about a file that is not there.
    fn suggest(&self, _name: &[u8]) -> String {
        String::new()
    }
}
