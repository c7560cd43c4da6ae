//! What each function value leads to.
//!
//! A *routine* is the code or builtin that a value was made for, and is named by that value. A value leads to its own
//! routine until it is redirected.

use std::sync::Arc;

use foldhash::HashMap;

use super::interp::{Code, CodeRef};
use super::native::Entry;
use super::translate::translate;
use super::{Fault, FaultKind, Intrinsic, Machine, Result};
use crate::link::ProgsId;
use crate::value::Func;

/// How a call proceeds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Dispatch {
    Interpreted(CodeRef),
    Native(Entry),
    Intrinsic(Intrinsic),
    /// The position of a closure among the VM's builtins.
    Builtin(u32),
    /// This routine, which is a builtin, while it is profiled.
    Probed(Func),
    /// QuakeC that has not been called yet.
    Unlowered,
    /// A builtin that the host lacks.
    Missing,
    Invalid,
}

#[derive(Debug, Default)]
pub(super) struct Functions {
    /// For each value, how its own routine is called.
    routines: Vec<Dispatch>,
    /// For each value, how the routine that it leads to is called.
    dispatch: Vec<Dispatch>,
    /// The values that lead to another routine than their own.
    redirected: HashMap<Func, Func>,
    /// The interpreter's code. None is dropped before the VM is, which a [`CodeRef`] relies on.
    lowered: HashMap<Func, Arc<Code>>,
    /// The names of the values that belong to no progs.
    pub names: HashMap<Func, Box<[u8]>>,
    /// Values that a restored game has kept for the next routines that are added, the next one last.
    pub kept: Vec<Func>,
    /// How many bytes of the interpreter's frames are taken.
    frame_bytes: u32,
}

/// All the code of one way of probing, while another is in use.
#[derive(Debug, Default)]
pub(super) struct Shelved {
    lowered: HashMap<Func, Arc<Code>>,
    #[cfg(feature = "jit")]
    jobs: super::native::Jobs,
}

impl Functions {
    /// How a routine is called when nothing is profiled or redirected.
    #[inline]
    pub fn own_dispatch(&self, routine: Func) -> Dispatch {
        self.routines[routine.0 as usize]
    }

    #[inline]
    pub fn dispatch(&self, value: Func) -> &Dispatch {
        self.dispatch.get(value.0 as usize).unwrap_or(&Dispatch::Invalid)
    }

    /// The routine that a value leads to.
    pub fn target(&self, value: Func) -> Func {
        self.redirected.get(&value).copied().unwrap_or(value)
    }
}

impl Machine {
    /// The name of a function. It is empty if the compiler dropped it.
    pub fn function_name(&self, function: Func) -> &[u8] {
        match self.plan.locate_function(function) {
            Some((unit, index)) => unit.module.function_name(index),
            None => self.functions.names.get(&function).map_or(b"", |name| name),
        }
    }

    /// The progs that a function belongs to.
    pub fn function_progs(&self, function: Func) -> Option<ProgsId> {
        self.plan.locate_function(function).map(|(unit, _)| unit.id)
    }

    /// Makes every call of `function` run the code of `to`, wherever its value is stored. Redirecting a function to
    /// itself undoes that, and costs nothing afterwards. Use it between calls: a call that is running may not see it.
    pub fn redirect(&mut self, function: Func, to: Func) {
        let known = 1..self.functions.routines.len() as u32;
        if !known.contains(&function.0) || !known.contains(&to.0) || self.functions.target(function) == to {
            return;
        }
        if function == to {
            self.functions.redirected.remove(&function);
        } else {
            self.functions.redirected.insert(function, to);
        }
        self.publish_dispatch(function, to);
        #[cfg(feature = "jit")]
        self.discard_stale_code();
    }

    /// A new value that runs the code of `function`, even while that is redirected.
    pub fn alias(&mut self, function: Func) -> Result<Func> {
        let alias = self.add_routine(self.function_name(function).into(), Dispatch::Invalid)?;
        self.redirect(alias, function);
        Ok(alias)
    }

    /// Adds a routine that belongs to no progs.
    pub(super) fn add_routine(&mut self, name: Box<[u8]>, dispatch: Dispatch) -> Result<Func> {
        if let Some(function) = self.functions.kept.pop() {
            self.functions.routines[function.0 as usize] = dispatch;
            self.publish_dispatch(function, self.functions.target(function));
            return Ok(function);
        }
        let function = self.plan.reserve_function().ok_or_else(|| Fault::limit("there are too many functions"))?;
        self.functions.names.insert(function, name);
        self.push_routine(dispatch);
        Ok(function)
    }

    /// Adds the routine of the next function value.
    pub(super) fn push_routine(&mut self, dispatch: Dispatch) {
        let function = Func(self.functions.routines.len() as u32);
        self.functions.routines.push(dispatch);
        self.functions.dispatch.push(dispatch);
        self.memory.control_mut().function_limit = function.0 + 1;
        self.publish_dispatch(function, function);
    }

    /// The interpreter's code for a routine, which is made when it is first needed.
    pub(super) fn code(&mut self, routine: Func) -> Result<&Code> {
        if !self.functions.lowered.contains_key(&routine) {
            let body = translate(self, routine).ok_or_else(|| Fault::of(FaultKind::BadFunction, "it is no QuakeC"))?;
            let frame = self.memory.layout.frames + self.functions.frame_bytes;
            let (code, frame_bytes) = Code::encode(self, routine, body, frame)?;
            self.functions.frame_bytes += frame_bytes;
            self.functions.lowered.insert(routine, code);
            self.set_native(routine, None);
        }
        Ok(&self.functions.lowered[&routine])
    }

    /// Makes calls of a lowered routine go to native code, or back to the interpreter.
    pub(super) fn set_native(&mut self, routine: Func, entry: Option<Entry>) {
        let interpreted = Dispatch::Interpreted(CodeRef::to(&self.functions.lowered[&routine]));
        self.functions.routines[routine.0 as usize] = entry.map_or(interpreted, Dispatch::Native);
        let others = self.functions.redirected.iter().filter(|&(_, &to)| to == routine).map(|(&value, _)| value);
        let own = (self.functions.target(routine) == routine).then_some(routine);
        for value in others.chain(own).collect::<Vec<Func>>() {
            self.publish_dispatch(value, routine);
        }
    }

    /// Takes all code out of use. [`Self::restore_code`] must follow, and the code must be kept as long as the VM.
    pub(super) fn shelve_code(&mut self) -> Shelved {
        #[cfg(feature = "jit")]
        let jobs = self.take_jobs();
        let lowered = std::mem::take(&mut self.functions.lowered);
        lowered.keys().for_each(|routine| self.functions.routines[routine.0 as usize] = Dispatch::Unlowered);
        Shelved {
            lowered,
            #[cfg(feature = "jit")]
            jobs,
        }
    }

    pub(super) fn restore_code(&mut self, shelved: Shelved) {
        self.functions.lowered = shelved.lowered;
        for (routine, code) in &self.functions.lowered {
            self.functions.routines[routine.0 as usize] = Dispatch::Interpreted(CodeRef::to(code));
        }
        for value in (0..self.functions.routines.len() as u32).map(Func) {
            self.publish_dispatch(value, self.functions.target(value));
        }
        #[cfg(feature = "jit")]
        self.restore_jobs(shelved.jobs);
    }

    fn publish_dispatch(&mut self, value: Func, routine: Func) {
        let dispatch = self.with_probes(self.functions.own_dispatch(routine), routine);
        self.functions.dispatch[value.0 as usize] = dispatch;
        let entry = if let Dispatch::Native(entry) = dispatch { entry } else { self.helpers.call };
        let address = self.memory.layout.entries + value.0 * size_of::<usize>() as u32;
        self.memory.bytes_mut(address, size_of::<usize>()).copy_from_slice(&(entry as usize).to_ne_bytes());
    }
}
