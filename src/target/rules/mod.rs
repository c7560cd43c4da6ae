//! What ends a game on each engine, and the other ways in which engines take the same QuakeC differently.
//!
//! A [`Hazard`] is something that a game can do, and that some engine does not survive. One table says which engines
//! stop on each, and with what message. `run --target` asks it as the game plays, and `check` and `merge` ask it about
//! what they can prove from the files. An engine's limits are in its [capacity](super::Target::capacity).

mod arguments;
mod engine;
mod habits;
mod hazard;
mod servers;
mod table;

pub(crate) use self::engine::Rules;
pub(crate) use self::habits::{Digits, ModelSize, TextLife};
pub(crate) use self::hazard::Hazard;
