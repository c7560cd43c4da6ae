//! The integration tests, as one binary.

#[cfg(feature = "cli")]
mod builtin_docs;
mod builtin_limits;
mod builtins;
#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod conformance;
mod embedding;
#[cfg(feature = "cli")]
mod events;
mod formats;
#[cfg(feature = "cli")]
mod hostile;
#[cfg(feature = "cli")]
mod inspect;
mod layers;
#[cfg(feature = "cli")]
mod loading;
#[cfg(feature = "cli")]
mod merge;
#[cfg(feature = "cli")]
mod mutators;
#[cfg(feature = "net")]
mod net;
#[cfg(feature = "world")]
mod objects;
#[cfg(feature = "cli")]
mod profile;
#[cfg(feature = "cli")]
mod scripts;
#[cfg(feature = "cli")]
mod sharing;
mod support;
mod vm;
#[cfg(feature = "world")]
mod world;
