//! The interpreter. It runs the IR, decoded once into operations whose operands are plain addresses.
//!
//! Each function has one frame of registers at a fixed address, so an operand costs the same wherever it lives.
//! Only a function that is running already has registers to set aside.

mod code;
mod cursor;
mod drive;
mod encode;
mod op;
mod raw;
mod run;

pub(super) use code::{Code, CodeRef};
