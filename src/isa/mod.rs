//! The instruction set: the one table of opcodes, and the lowering of every opcode to a small [`ir`].
//!
//! Both engines run the IR and nothing else, so an opcode's meaning is written once, in [`lower`].

mod dataflow;
mod decode;
pub(crate) mod ir;
mod kind;
mod liveness;
pub(crate) mod lower;
mod opcode;
mod operation;
mod optimize;
pub(crate) mod probe;
mod roots;
pub(crate) mod scrutiny;
mod slots;
mod table;

pub(crate) use dataflow::{Dataflow, block_of};
pub(crate) use decode::{Instruction, decode};
pub use kind::Kind;
pub(crate) use opcode::Comparison;
pub use opcode::{Meaning, Role};
pub use operation::Arith;
pub(crate) use operation::{Operation, Relation, Words};
pub(crate) use slots::MAX_ARGUMENTS;
pub use slots::{RESERVED_SLOTS, RETURN_SLOT, argument_slot};
pub use table::Opcode;
