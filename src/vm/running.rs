//! The calls that are running.
//!
//! No call stack is kept: the interpreter has its own, and native code uses the thread's. What is here is the little
//! that outlives a function: where the running builtin was called, the locals that were set aside, and the fault or the
//! panic that is unwinding.

use std::any::Any;
use std::ops::Range;

use foldhash::HashMap;

use super::memory::{Layout, Memory, words};
use super::native::{Fuel, Site};
use super::{Fault, FaultKind, Frame, Result};
use crate::link::Plan;
use crate::value::Func;

/// How many words of locals may be set aside at once.
const MAX_SAVED_WORDS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Running {
    /// How many calls from the host and its builtins there are.
    nesting: u32,
    /// Where the running builtin was called.
    pub site: Site,
    /// Where the interpreter's stack of calls is free from.
    pub stack_top: u32,
    /// For each function that has run, where in `addresses` its locals in memory are.
    spans: HashMap<Func, Range<usize>>,
    addresses: Vec<u32>,
    /// What those locals held before the calls that are running.
    values: Vec<u32>,
    /// For each of those calls: its locals, and how many bytes of stack were reserved before it.
    saves: Vec<(Range<usize>, u32)>,
    reserved: u32,
    fault: Option<Fault>,
    panic: Option<Box<dyn Any + Send>>,
}

/// What a call from the host or a builtin goes back to.
#[derive(Clone, Copy)]
pub(super) struct Outer {
    pub site: Site,
    saves: usize,
}

impl Running {
    pub(super) fn new(layout: &Layout) -> Self {
        Self { stack_top: layout.calls, ..Self::default() }
    }

    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.nesting == 0
    }

    pub(super) fn nesting(&self) -> u32 {
        self.nesting
    }

    /// Starts a call from the host or a builtin.
    #[inline]
    pub(super) fn enter(&mut self) -> Outer {
        self.nesting += 1;
        Outer { site: self.site, saves: self.saves.len() }
    }

    #[inline]
    pub(super) fn leave(&mut self, outer: Outer) {
        (self.nesting, self.site) = (self.nesting - 1, outer.site);
    }

    /// Sets aside the locals that a function has in memory, and gives how many words they are.
    pub(super) fn save_locals(&mut self, plan: &Plan, memory: &Memory, function: Func) -> Result<u32> {
        let span = self.spans.get(&function).cloned().unwrap_or_else(|| self.find_locals(plan, memory, function));
        if self.values.len() + span.len() > MAX_SAVED_WORDS {
            let message = format!("the running calls have more than {MAX_SAVED_WORDS} words of locals");
            return Err(Fault::of(FaultKind::Depth, message));
        }
        self.values.extend(self.addresses[span.clone()].iter().map(|&address| memory.read::<u32>(address)));
        Ok(self.saves.push_mut((span, self.reserved)).0.len() as u32)
    }

    #[cold]
    fn find_locals(&mut self, plan: &Plan, memory: &Memory, function: Func) -> Range<usize> {
        let start = self.addresses.len();
        if let Some((unit, index)) = plan.locate_function(function) {
            self.addresses.extend(unit.module.locals_in_memory(index).map(|slot| memory.layout.slot(unit, slot)));
        }
        self.spans.entry(function).or_insert(start..self.addresses.len()).clone()
    }

    /// Puts back the locals that were set aside last.
    pub(super) fn restore_locals(&mut self, memory: &mut Memory) {
        if let Some((span, reserved)) = self.saves.pop() {
            let values = self.values.drain(self.values.len() - span.len()..);
            self.addresses[span].iter().zip(values).for_each(|(&address, value)| memory.write(address, value));
            self.reserved = reserved;
        }
    }

    /// Gives the address of so many words of stack, which last until the function's locals are put back.
    pub(super) fn reserve(&mut self, layout: &Layout, words: u32) -> Result<u32> {
        let (room, address) = (layout.heap - layout.stack, layout.stack + self.reserved);
        if words > (room - self.reserved) / 4 {
            return Err(Fault::limit(format!("the running calls reserve more than {room} bytes of stack")));
        }
        self.reserved += 4 * words;
        Ok(address)
    }

    /// The words that have been set aside or reserved.
    pub(super) fn locals(&self, memory: &Memory) -> impl Iterator<Item = u32> {
        self.values.iter().copied().chain(words(memory.bytes(memory.layout.stack, self.reserved as usize)))
    }

    pub(super) fn raise(&mut self, fault: Fault) -> Fuel {
        self.fault = Some(fault);
        Fuel::FAULTED
    }

    /// A panic must not unwind through native code, or past the count of calls. So it travels as a fault.
    #[cold]
    pub(super) fn raise_panic(&mut self, payload: Box<dyn Any + Send>) -> Fuel {
        self.panic = Some(payload);
        Fuel::FAULTED
    }

    /// Adds a call to the backtrace of the fault that is unwinding.
    pub(super) fn add_frame(&mut self, frame: Frame) {
        if let Some(fault) = &mut self.fault {
            fault.0.frames.push(frame);
        }
    }

    /// Ends the unwinding of a call: puts its locals back, and gives its fault. A panic goes on from here.
    pub(super) fn take_fault(&mut self, memory: &mut Memory, outer: Outer) -> Fault {
        while self.saves.len() > outer.saves {
            self.restore_locals(memory);
        }
        let fault = self.fault.take();
        if let Some(payload) = self.panic.take() {
            std::panic::resume_unwind(payload);
        }
        fault.unwrap_or_else(|| Fault::new("the call was abandoned"))
    }
}
