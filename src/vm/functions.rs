//! What each function value leads to.
//!
//! A *routine* is the code or builtin that a value was made for, and is named by that value. A value leads to its own
//! routine until it is redirected.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::interp::{Code, CodeRef};
use super::memory::Memory;
use super::native::{Entry, Helpers};
use super::translate::translate;
use super::{Fault, FaultKind, Intrinsic, Machine, Result};
use crate::link::ProgsId;
use crate::text::Shown;
use crate::value::Func;

/// How a call proceeds.
#[derive(Clone, Copy)]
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

/// What probes do in the code that is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Probing {
    #[default]
    Off,
    Marking,
    /// Such code is never compiled: the observer takes far longer than the interpreter does.
    Observing,
}

pub(super) struct Functions {
    /// For each value, how its own routine is called.
    routines: Vec<Dispatch>,
    /// For each value, how the routine that it leads to is called.
    dispatch: Vec<Dispatch>,
    /// The values that lead to another routine than their own.
    redirected: HashMap<Func, Func>,
    /// The interpreter's code, for each way of probing. None is dropped before the VM is, which a [`CodeRef`] relies on.
    lowered: [HashMap<Func, Arc<Code>>; 3],
    /// The names of the values that belong to no progs.
    names: BTreeMap<Func, Box<[u8]>>,
    /// Values that a restored game has kept for the next routines that are added, the next one last.
    kept: Vec<Func>,
    /// How many bytes of the interpreter's frames are taken.
    frame_bytes: u32,
    probing: Probing,
    /// What a value leads to in native code, if it has none of its own.
    pub helpers: Helpers,
}

impl Functions {
    pub(super) fn new(helpers: Helpers) -> Self {
        let (routines, dispatch, redirected, lowered, names, kept, frame_bytes, probing) = Default::default();
        Self { routines, dispatch, redirected, lowered, names, kept, frame_bytes, probing, helpers }
    }

    /// How a routine is called when nothing is profiled or redirected.
    #[inline]
    pub(super) fn own_dispatch(&self, routine: Func) -> Dispatch {
        self.routines[routine.0 as usize]
    }

    #[inline]
    pub(super) fn dispatch(&self, value: Func) -> &Dispatch {
        self.dispatch.get(value.0 as usize).unwrap_or(&Dispatch::Invalid)
    }

    /// The routine that a value leads to.
    pub(super) fn target(&self, value: Func) -> Func {
        self.redirected.get(&value).copied().unwrap_or(value)
    }

    /// Adds the routine of the next function value.
    pub(super) fn push(&mut self, memory: &mut Memory, dispatch: Dispatch) {
        let function = Func(self.routines.len() as u32);
        self.routines.push(dispatch);
        self.dispatch.push(dispatch);
        memory.control_mut().function_limit = function.0 + 1;
        self.publish_dispatch(memory, function, function);
        // Native code takes the entry at the limit for any value that is no function.
        set_entry(memory, Func(function.0 + 1), self.helpers.call);
    }

    /// Gives a value another routine of its own.
    pub(super) fn replace(&mut self, memory: &mut Memory, function: Func, dispatch: Dispatch) {
        self.routines[function.0 as usize] = dispatch;
        self.publish_dispatch(memory, function, self.target(function));
    }

    /// Makes the next routines that are added take values which a restored game has kept, the next one last.
    pub(super) fn reuse(&mut self, values: Vec<Func>) {
        self.kept = values;
    }

    /// The values that belong to no progs, in ascending order. They are all that a snapshot holds of the functions.
    pub(super) fn of_host(&self) -> impl ExactSizeIterator<Item = Func> {
        // The rest follows from the progs and their hooks, after a rollback too. A new field has to be placed here.
        let Self {
            names,
            routines: _,
            dispatch: _,
            redirected: _,
            lowered: _,
            kept: _,
            frame_bytes: _,
            probing: _,
            helpers: _,
        } = self;
        names.keys().copied()
    }

    /// Makes calls of a lowered routine go to native code, or back to the interpreter.
    pub(super) fn set_native(&mut self, memory: &mut Memory, routine: Func, entry: Option<Entry>) {
        let interpreted = Dispatch::Interpreted(CodeRef::to(&self.lowered[self.probing as usize][&routine]));
        self.routines[routine.0 as usize] = entry.map_or(interpreted, Dispatch::Native);
        let others = self.redirected.iter().filter(|&(_, &to)| to == routine).map(|(&value, _)| value);
        let own = (self.target(routine) == routine).then_some(routine);
        for value in others.chain(own).collect::<Vec<Func>>() {
            self.publish_dispatch(memory, value, routine);
        }
    }

    pub(super) fn probing(&self) -> Probing {
        self.probing
    }

    /// Takes all code out of use, and puts in what was lowered for another way of probing. All of it is interpreted.
    pub(super) fn set_probing(&mut self, memory: &mut Memory, probing: Probing) {
        let before = std::mem::replace(&mut self.probing, probing);
        self.lowered[before as usize]
            .keys()
            .for_each(|routine| self.routines[routine.0 as usize] = Dispatch::Unlowered);
        for (routine, code) in &self.lowered[probing as usize] {
            self.routines[routine.0 as usize] = Dispatch::Interpreted(CodeRef::to(code));
        }
        for value in (0..self.routines.len() as u32).map(Func) {
            self.publish_dispatch(memory, value, self.target(value));
        }
    }

    fn publish_dispatch(&mut self, memory: &mut Memory, value: Func, routine: Func) {
        let dispatch = match (self.own_dispatch(routine), self.probing) {
            (Dispatch::Builtin(_), Probing::Marking | Probing::Observing)
            | (Dispatch::Intrinsic(_), Probing::Observing) => Dispatch::Probed(routine),
            (dispatch, _) => dispatch,
        };
        self.dispatch[value.0 as usize] = dispatch;
        set_entry(memory, value, if let Dispatch::Native(entry) = dispatch { entry } else { self.helpers.call });
    }
}

fn set_entry(memory: &mut Memory, value: Func, entry: Entry) {
    let address = memory.layout.entries + value.0 * size_of::<usize>() as u32;
    memory.copy_from(address, &(entry as usize).to_ne_bytes());
}

impl Machine {
    /// The name of a function. It is empty if the compiler dropped it.
    pub fn function_name(&self, function: Func) -> &[u8] {
        match self.plan.locate_function(function) {
            Some((unit, index)) => unit.module.function_name(index),
            None => self.functions.names.get(&function).map_or(b"", |name| name),
        }
    }

    /// A function's name, or its number if it has none.
    pub fn describe_function(&self, function: Func) -> String {
        match (self.function_name(function), self.plan.locate_function(function)) {
            (b"", Some((unit, index))) => match unit.module.builtin_number(index) {
                Some(number) => format!("#{number}"),
                None => format!("function {index}"),
            },
            (b"", None) => format!("{:#x} (no function)", function.0),
            (name, _) => Shown(name).to_string(),
        }
    }

    /// The progs that a function belongs to.
    pub fn function_progs(&self, function: Func) -> Option<ProgsId> {
        self.plan.locate_function(function).map(|(unit, _)| unit.id)
    }

    /// Makes every call of `function` run the code of `to`, wherever its value is stored. Redirecting a function to
    /// itself undoes that, and costs nothing afterwards. Use it between calls: a call that is running may not see it.
    pub fn redirect(&mut self, function: Func, to: Func) {
        let Self { functions, memory, tier, .. } = self;
        let known = 1..functions.routines.len() as u32;
        if known.contains(&function.0) && known.contains(&to.0) && functions.target(function) != to {
            functions.redirected.remove(&function);
            functions.redirected.extend((function != to).then_some((function, to)));
            functions.publish_dispatch(memory, function, to);
            tier.discard_stale_code(functions, memory);
        }
    }

    /// Adds a routine that belongs to no progs.
    pub(super) fn add_routine(&mut self, name: Box<[u8]>, dispatch: Dispatch) -> Result<Func> {
        let Self { functions, memory, plan, .. } = self;
        if let Some(function) = functions.kept.pop() {
            functions.replace(memory, function, dispatch);
            return Ok(function);
        }
        let function = plan.reserve_function().ok_or_else(|| Fault::limit("there are too many functions"))?;
        functions.names.insert(function, name);
        functions.push(memory, dispatch);
        Ok(function)
    }

    /// The interpreter's code for a routine, which is made when it is first needed.
    pub(super) fn code(&mut self, routine: Func) -> Result<CodeRef> {
        let probing = self.functions.probing as usize;
        if !self.functions.lowered[probing].contains_key(&routine) {
            let body = translate(self, routine).ok_or_else(|| Fault::of(FaultKind::BadFunction, "it is no QuakeC"))?;
            let (code, bytes) =
                Code::encode(self, routine, body, self.memory.layout.frames + self.functions.frame_bytes)?;
            self.functions.frame_bytes += bytes;
            self.functions.lowered[probing].insert(routine, code);
            self.functions.set_native(&mut self.memory, routine, None);
        }
        Ok(CodeRef::to(&self.functions.lowered[probing][&routine]))
    }
}
