//! Follows constants through a progs, to tell which names, progs numbers and functions reach a call.
//!
//! Each question is answered on demand, by walking from a read back to the writes that reach it, or the other way.
//! All walks draw on one budget that grows with the progs. Once it is spent, every answer is "only known at run time".

mod conditions;
mod effects;
mod graph;
mod origins;
mod reaching;
mod references;
mod site;
mod tracer;
mod uses;

pub(crate) use conditions::Conditional;
pub(crate) use effects::Effects;
pub(crate) use graph::CallGraph;
pub(crate) use origins::Origin;
pub(crate) use references::{Access, Name, ProgsNumber, Reference};
pub(crate) use site::{Call, Site};
pub(crate) use tracer::Tracer;
pub(crate) use uses::Use;
