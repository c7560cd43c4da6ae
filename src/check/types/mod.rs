//! Works out the types of parameters, arguments and results, which an optimised progs does not record.

mod builtins;
mod inference;
mod signature;
mod value;
pub(super) mod width;

pub(super) use inference::Types;
pub(super) use signature::{Parameter, Signature};
pub(super) use value::{Fit, Value, agree, is_numbers};
