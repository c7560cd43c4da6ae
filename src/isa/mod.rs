//! The instruction set: the one table of opcodes, and the lowering of every opcode to a small [`ir`].
//!
//! Both engines run the IR and nothing else, so an opcode's meaning is written once, in [`lower`].

mod decode;
pub mod ir;
mod kind;
mod liveness;
pub mod lower;
mod opcode;
mod operation;
mod optimize;
pub mod probe;
mod roots;
mod table;

pub use decode::{Instruction, decode};
pub use kind::Kind;
pub use opcode::{Comparison, Meaning, Role};
pub use operation::{Arith, Operation, Relation, Words};
pub use table::Opcode;

/// The global that holds a function's result.
pub const RETURN_SLOT: u32 = 1;
/// How many arguments a call can pass.
pub const MAX_ARGUMENTS: usize = 8;
/// How many globals the null word, the result and the arguments take. A progs' own globals follow.
pub const RESERVED_SLOTS: u32 = argument_slot(MAX_ARGUMENTS);

/// The first of the three globals that hold an argument.
pub const fn argument_slot(index: usize) -> u32 {
    4 + 3 * index as u32
}
