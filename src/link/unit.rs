//! One progs in a plan, and what linking does to its globals.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::Module;
use crate::isa::RESERVED_SLOTS;
use crate::isa::lower::AdaptedCall;
use crate::value::Func;

/// The number of a progs: 0 for the base, and then in the order of loading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "snapshots", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct ProgsId(pub u32);

impl ProgsId {
    /// The game.
    pub const BASE: Self = Self(0);
}

impl Display for ProgsId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Which of the base's system globals an addon shares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    /// Only `ALWAYS_SHARED`, as on FTE.
    #[default]
    Plain,
    /// All but the entry points.
    SystemGlobals,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub(crate) id: ProgsId,
    pub module: Arc<Module>,
    /// Where its globals start in the image, in words.
    pub(crate) first_global: u32,
    /// What is added to the index of one of its functions to make a function value.
    pub(crate) first_function: u32,
    /// Where its statements start, among those of all the progs.
    pub(crate) first_statement: u32,
    /// Its globals whose values linking changes, in ascending order.
    pub(crate) relocations: Vec<(u32, Relocation)>,
    /// Whether it has been replaced by a newer version, or has failed to start. It only takes up room.
    pub(crate) is_retired: bool,
    pub(super) aliases: Aliases,
    /// The globals of a mutator that are the game's by their names, beside the system globals that both have.
    pub(crate) game_names: Vec<BoundName>,
    pub(crate) zeroing: Vec<Zeroing>,
    /// By statement.
    pub(super) adapted_calls: HashMap<u32, AdaptedCall>,
}

/// A `game__NAME` that is in use, or a system global of the other family's that the game has too.
#[derive(Clone, Debug)]
pub(crate) struct BoundName {
    /// What the game calls it.
    pub name: Box<[u8]>,
    /// Its slots in the mutator.
    pub own: Range<u32>,
    /// Its first slot in the game.
    pub game: u32,
    /// Whether the mutator may write it.
    pub is_written: bool,
}

/// A `game__NAME` that is stored in a field such as `think`, although the game's function has parameters. It is to
/// hold a function that calls the game's with zeros.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Zeroing {
    /// Its slot in the mutator.
    pub own: u32,
    /// The slot that holds the game's function.
    pub game: u32,
    pub parameters: usize,
}

/// The globals of a progs that are really those of an earlier one, and their words in the image.
pub(super) type Aliases = HashMap<u32, u32>;

impl Unit {
    pub(crate) fn word(&self, slot: u32) -> u32 {
        if slot < RESERVED_SLOTS { slot } else { self.aliases.get(&slot).copied().unwrap_or(self.first_global + slot) }
    }

    /// Whether a global is really that of an earlier progs.
    pub(crate) fn is_alias(&self, slot: u32) -> bool {
        self.aliases.contains_key(&slot)
    }

    pub(crate) fn adapted_call(&self, statement: u32) -> Option<&AdaptedCall> {
        self.adapted_calls.get(&statement)
    }

    pub fn function(&self, index: u32) -> Func {
        Func(self.first_function + index)
    }
}

/// What a global holds once its progs is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relocation {
    /// The string at this offset in its own progs.
    String(u32),
    /// The function with this index in its own progs.
    Function(u32),
    Field(u32),
    /// A pointer this many bytes into the globals of its own progs.
    Pointer(u32),
    /// What this global of an earlier progs holds at the time of loading.
    Extern(ProgsId, u32),
}
