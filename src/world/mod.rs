//! A Quake server around the VM: game files, maps, physics, players and the console.

pub mod areas;
mod bounds;
pub mod entity_text;
pub mod files;
pub mod map;

pub use bounds::Bounds;
