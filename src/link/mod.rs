//! Puts several progs in one address space. Running, checking and merging all follow the same plan.

mod error;
mod fields;
mod game;
mod header;
pub mod mutator;
mod plan;
mod relocation;
mod unit;

pub use error::{LinkError, Refusal, Used};
pub use fields::FieldInfo;
pub(crate) use fields::Rows;
pub(crate) use game::Lookup;
pub(crate) use plan::{ALWAYS_SHARED, MAX_FUNCTIONS, MAX_GLOBALS, MAX_PROGS, MAX_STATEMENTS, Plan};
pub use unit::ProgsId;
pub(crate) use unit::{Relocation, Sharing, Unit, Zeroing};
