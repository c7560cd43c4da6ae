//! Binds a mutator to its game by name.
//!
//! A `game__NAME` that code uses becomes an *alias*: its words are the game's own, so reading, writing and calling it
//! are what they are in the game. A field's name holds the field's number instead. A name that no code uses is never
//! looked up. A mutator that was compiled for the other family, NetQuake or QuakeWorld, is bound in the same way.
//! Where the game's function takes other arguments than a call passes, that call is *adapted*.

mod binder;
mod calls;
mod family;
mod lookup;
mod uses;

pub(super) use binder::{Binder, Bound};
pub(super) use family::are_siblings;
pub(crate) use lookup::Lookup;
pub(super) use uses::Uses;
