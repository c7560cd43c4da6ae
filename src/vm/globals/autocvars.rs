//! The globals that follow cvars. The VM finds them, and the builtins, which have the cvars, fill them.

use crate::value::{Pointer, Type};

/// A global named `autocvar_NAME`.
#[derive(Clone, Debug)]
pub(crate) struct Autocvar {
    /// `NAME`.
    pub cvar: Box<[u8]>,
    pub ty: Type,
    pub global: Pointer,
    /// The words that it was linked with.
    pub compiled: [u32; 3],
    /// The position and the version of the cvar that it was last filled from.
    pub source: Option<(u32, u64)>,
}

/// The autocvars of all progs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Autocvars {
    pub all: Vec<Autocvar>,
    /// The version of the cvars that all of them agree with.
    pub version: Option<u64>,
}
