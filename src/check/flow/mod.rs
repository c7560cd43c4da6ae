//! Works out whether each step of a game and its addons can run, when, and on which engines.
//!
//! It starts from what engines, maps and hosts call, and follows calls, hooks and stored functions. Variables,
//! parameters and results are *cells* that hold the few constants that they can be, so a branch that a constant or an
//! engine's answer decides goes one way only. The cells ignore the order of events. The answer is a [`Chance`].

mod chance;
mod entries;
mod evaluation;
mod links;
mod origins;
mod solver;
mod state;
mod values;

pub(super) use chance::{Chance, Rank};
pub(super) use links::{Callee, Hook};
pub(super) use origins::{Origin, Source};
pub(super) use state::{BuiltinCall, Flow, Place};
pub(super) use values::fold;
