//! The integration tests, as one binary.

mod builtin_limits;
mod builtins;
mod formats;
