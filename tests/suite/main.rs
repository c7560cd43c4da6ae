//! The integration tests, as one binary.

#[cfg(feature = "world")]
mod builtin_docs;
mod builtin_limits;
mod builtins;
mod formats;
#[cfg(feature = "cli")]
mod inspect;
