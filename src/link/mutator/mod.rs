//! What can be known about mutators before they run: their hooks, manifests, order and chains.
//!
//! An [`Addon`] is one progs with what it declares. A [`Lineup`] is a game with the addons that are enabled, in order.
//! It says what is wrong with them, and derives a [`Chain`] for everything that they hook.

mod addon;
mod built_in;
mod chains;
pub(crate) mod deaths;
mod declared;
mod error;
mod host;
pub(crate) mod lasting;
mod lineup;
mod manifest;
mod order;
mod settings;
pub(crate) mod spawns;
mod target;

pub use addon::{Addon, Member, Origin};
pub(crate) use built_in::BuiltIn;
pub use chains::{Chain, Link};
pub(super) use declared::is_stripped_variable;
pub use declared::{Declared, HookKind};
pub use error::{AddonError, Cause, Constraint, ManifestSpan};
pub use host::{Builtins, HostEvent};
pub use lineup::Lineup;
pub use manifest::{Entry, Manifest, SettingEntry};
pub(crate) use settings::{Setting, SettingValue, number_text};
pub use target::Target;
