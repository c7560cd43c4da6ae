//! The VM by itself, on programs that no compiler would write as well as on those that people ship.

mod agreement;
mod arrays;
pub mod assembler;
mod faults;
mod generated;
mod generators;
mod harness;
mod linking;
mod opcodes;
mod reference;
mod shipped;
#[cfg(feature = "world")]
mod sources;
mod tiering;
mod words;

pub use harness::{ENGINES, call, start};
