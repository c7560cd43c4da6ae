//! The globals that follow cvars. The VM finds them, and the builtins, which have the cvars, fill them.

use crate::link::ProgsId;
use crate::value::{Pointer, Type};
use crate::vm::Machine;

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

impl Machine {
    pub(in crate::vm) fn find_autocvars(&mut self, progs: ProgsId) {
        let unit = &self.plan.units()[progs.0 as usize];
        for (name, symbol) in unit.module.globals() {
            if let Some(cvar) = symbol.cvar(name) {
                let global = Pointer(self.address(unit, symbol.slot));
                let compiled = std::array::from_fn(|word| self.memory.read(global.0 + 4 * word as u32));
                self.autocvars.all.push(Autocvar { cvar: cvar.into(), ty: symbol.ty, global, compiled, source: None });
                self.autocvars.version = None;
            }
        }
    }
}
