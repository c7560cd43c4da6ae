//! The form in which an engine is described.

use super::capacity::Capacity;
use super::inventory::Inventory;

/// One version of an engine, with its default settings.
pub(super) struct Description {
    /// Its name on the command line.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    pub games: Games,
    /// It loads addons beside a game, and with them FTE's formats and opcodes.
    pub has_multiprogs: bool,
    pub reads_compressed: bool,
    pub new_cvars: NewCvars,
    /// It finds a cvar by its name in any letter case.
    pub ignores_case_of_cvars: bool,
    pub ignores_case_of_extensions: bool,
    pub capacity: fn() -> Capacity,
    pub inventory: fn() -> &'static Inventory,
}

/// The games that an engine starts, by the CRC in their header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Games {
    NetQuake,
    NetQuakeAndQuakeWorld,
    Any,
}

/// What makes a cvar that the engine does not have. Each way includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NewCvars {
    Never,
    /// A global whose name starts with `autocvar_`.
    ByAutocvar,
    /// The console's `set`.
    BySet,
    /// The builtins `cvar` and `cvar_set`.
    ByUse,
}
