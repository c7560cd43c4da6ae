#![doc = include_str!("guide.md")]
// What only an absent feature uses is not dead. The build that has them all finds what is.
#![cfg_attr(not(all(feature = "capi", feature = "cli", feature = "jit")), allow(dead_code, unused_imports))]
// What our own tests reach into has to be `pub`, and needs no manual.
#![cfg_attr(feature = "internals", allow(missing_docs))]
#![cfg_attr(all(feature = "capi", feature = "cli", feature = "internals"), warn(unreachable_pub))]

pub mod analysis;
mod builtin_numbers;
pub mod builtins;
#[cfg(feature = "capi")]
pub mod capi;
#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod disk;
pub mod format;
#[cfg(feature = "cli")]
pub mod inspect;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod isa;
#[cfg(feature = "jit")]
mod jit;
pub mod link;
mod load;
#[cfg(feature = "merge")]
pub mod merge;
#[cfg(feature = "net")]
pub mod net;
#[cfg(feature = "profile")]
pub mod profile;
mod recent;
#[cfg(feature = "cli")]
pub mod share;
mod sync;
pub mod target;
pub mod text;
pub mod value;
pub mod vm;
#[cfg(feature = "world")]
pub mod world;

pub use analysis::Module;
pub use builtins::Standalone;
pub use link::mutator::Addon;
pub use value::{Entity, Func, Str, Vec3};
pub use vm::{
    Config, Engine, Error, Fault, FaultKind, Field, Global, Host, Limits, Linker, Machine, ProgsId, Result, TypedFunc,
    Vm,
};
