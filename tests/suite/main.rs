//! The integration tests, as one binary.

mod formats;
