//! A QuakeC loader and virtual machine that runs a Quake game together with addons that hook its functions.

pub mod analysis;
pub mod builtins;
#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod format;
pub mod inspect;
pub mod isa;
#[cfg(feature = "jit")]
mod jit;
pub mod link;
#[cfg(feature = "net")]
pub mod net;
pub mod target;
pub mod text;
pub mod value;
pub mod vm;
#[cfg(feature = "world")]
pub mod world;
