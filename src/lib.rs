#![doc = include_str!("guide.md")]

pub mod analysis;
pub mod builtins;
#[cfg(feature = "capi")]
pub mod capi;
#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod companion;
mod disk;
mod draft;
pub mod format;
#[cfg(feature = "cli")]
pub mod inspect;
pub mod isa;
#[cfg(feature = "jit")]
mod jit;
pub mod link;
#[cfg(feature = "merge")]
pub mod merge;
#[cfg(feature = "net")]
pub mod net;
#[cfg(feature = "profile")]
pub mod profile;
mod recent;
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
