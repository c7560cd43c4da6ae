//! The addons of a running game: which are on, their hooks, and switching and reloading them.
//!
//! Nothing here edits a chain. Each change updates the [`Addons`], and [`binding`] derives every chain from them again.

mod binding;
mod cleanup;
mod deaths;
mod events;
mod faults;
mod late_spawns;
mod listing;
mod raw;
mod reloading;
mod set;
mod shims;
mod switching;
mod transaction;
mod watching;

pub(super) use binding::Stubs;
pub(super) use events::register;
pub use listing::{HookChain, HookEntry, HookRole};
pub(super) use set::Addons;
pub(crate) use set::Hook;
pub use set::Loaded;
#[cfg(feature = "snapshots")]
pub(super) use set::saving::SavedAddons;
pub use switching::Refused;
