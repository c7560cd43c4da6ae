//! A QuakeC loader and virtual machine that runs a Quake game together with addons that hook its functions.

pub mod builtins;
pub mod format;
pub mod text;
pub mod value;
#[cfg(feature = "world")]
pub mod world;
