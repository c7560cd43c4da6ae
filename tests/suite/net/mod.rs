//! The network server and its demos.

mod client;
#[cfg(feature = "cli")]
mod command;
mod hostile;
mod playing;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod quakespasm;
mod screen;
mod sights;
mod table;
