//! A mutator's way from its author to a player: [`create`] starts one, [`pack`] makes one file of it, and [`Install`]
//! puts it into a game.
//!
//! Each works out all that it is to write before it writes anything, so one that is refused leaves nothing behind.

mod create;
mod error;
mod install;
mod pack;

pub use create::create;
pub use error::ShareError;
pub(crate) use install::{BASE, GAME_FILES, Original, child};
pub use install::{Install, Installed, Launch, Removed, uninstall};
pub use pack::{Packed, pack};
