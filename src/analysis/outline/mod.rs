//! Boils each function down to its *steps*: what it calls, stores, tests and returns, each with the values involved.
//!
//! Locals and temporaries are gone. A value is named after where it came from, and is [`Value::Unknown`] unless that is
//! sure. Nothing here depends on an engine or on another progs, and making it takes one pass over the code.

mod locals;
mod reader;
mod shape;
mod step;

pub(crate) use reader::runs_code;
pub(crate) use step::{Action, Holder, Operator, Outline, Step, Term, Value};
