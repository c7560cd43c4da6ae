//! The interpreter's loop.

#![allow(unsafe_code)]

use super::op::{Op, with_specialised};
use super::{Code, CodeRef};
use crate::isa::{Arith, Kind, Operation, RETURN_SLOT, Relation, Words, argument_slot};
use crate::value::{Func, Str, Vec3};
use crate::vm::functions::Dispatch;
use crate::vm::native::{Control, Fuel, SHOWN_ARGUMENT_WORDS, Site, Trap};
use crate::vm::pointers::widen;
use crate::vm::{Host, Machine, Vm};

/// An interpreted call that waits for another.
#[derive(Clone, Copy, Debug)]
pub(in crate::vm) struct Suspended {
    code: CodeRef,
    /// The op after the call.
    next: *const Op,
}

// SAFETY: `next` points into `code`, which may be sent.
unsafe impl Send for Suspended {}

/// VM memory without bounds checks. It is given only addresses that `Code::encode` has checked, and those that the
/// loop has just checked against the layout.
#[derive(Clone, Copy)]
struct Raw(*mut u8);

impl Raw {
    #[inline(always)]
    fn word(self, address: u32) -> u32 {
        // SAFETY: see the type.
        unsafe { self.0.add(address as usize).cast::<u32>().read_unaligned() }
    }

    #[inline(always)]
    fn set_word(self, address: u32, value: u32) {
        // SAFETY: see the type.
        unsafe { self.0.add(address as usize).cast::<u32>().write_unaligned(value) }
    }

    /// Reads a value of any kind, and whatever follows it. Memory has room for that after every checked address.
    #[inline(always)]
    fn words(self, address: u32) -> Words {
        // SAFETY: see the type.
        let word = |offset: usize| unsafe { self.0.add(address as usize + offset).cast::<u32>().read_unaligned() };
        [word(0), word(4), word(8)]
    }

    #[inline(always)]
    fn set(self, address: u32, kind: Kind, words: Words) {
        // SAFETY: see the type.
        let set =
            |word: usize| unsafe { self.0.add(address as usize + 4 * word).cast::<u32>().write_unaligned(words[word]) };
        set(0);
        if kind.words() > 1 {
            set(1);
        }
        if kind.words() > 2 {
            set(2);
        }
    }

    #[inline(always)]
    fn control(self) -> *mut Control {
        self.0.cast()
    }

    #[inline(always)]
    fn entity_limit(self) -> u32 {
        // SAFETY: memory starts with the control block.
        unsafe { (*self.control()).entity_limit }
    }
}

impl<H: Host> Vm<H> {
    /// Interprets one call, and all that it calls which is interpreted too.
    #[allow(clippy::too_many_lines)]
    pub(in crate::vm) fn interpret(&mut self, mut code: CodeRef, fuel: Fuel) -> Fuel {
        let (memory, outer) = (Raw(self.machine.memory.base()), self.machine.suspended.len());
        let Some(mut fuel) = self.machine.begin(memory, &code, fuel) else { return Fuel::FAULTED };
        let mut next = code.ops.as_ptr();

        macro_rules! unwind {
            () => {
                return self.machine.unwind(Some(next), code, outer)
            };
        }
        macro_rules! trap {
            ($trap:ident, $value:expr) => {{
                self.machine.trap(Trap::$trap, $value);
                unwind!()
            }};
        }
        macro_rules! jump {
            ($by:expr) => {
                next = next.wrapping_offset($by as isize - 1)
            };
        }
        macro_rules! entity {
            ($address:expr) => {
                match memory.word($address) {
                    entity if entity < memory.entity_limit() => entity,
                    entity => trap!(Entity, entity),
                }
            };
        }
        macro_rules! writable {
            ($address:expr) => {
                match entity!($address) {
                    0 => self.machine.write_to_world(code.site_before(next)),
                    entity => entity,
                }
            };
        }
        macro_rules! field {
            ($entity:expr, $field:expr) => {
                match $entity.wrapping_add(memory.word($field).wrapping_mul(4)) {
                    offset if offset <= self.machine.memory.layout.last_field_offset() => {
                        self.machine.memory.layout.entities + offset
                    }
                    _ => trap!(Field, memory.word($field)),
                }
            };
        }
        macro_rules! leave {
            () => {{
                self.machine.end(memory, &code);
                fuel.0 += code.refund;
                if self.machine.suspended.len() == outer {
                    return fuel;
                }
                let Some(caller) = self.machine.suspended.pop() else { return fuel };
                (code, next) = (caller.code, caller.next);
            }};
        }
        macro_rules! run {
            (
                operations { $($name:ident = $operation:expr;)* }
                conditions { $($if:ident, $unless:ident = $relation:ident $kind:ident;)* }
            ) => { loop {
                // SAFETY: `Code::encode` made sure that every jump and every step lands on an op of this code.
                let op = unsafe { &*next };
                next = next.wrapping_add(1);
                match *op {
                    $(Op::$name { dst, a, b } => compute(memory, $operation, dst, a, b),)*
                    $(
                        Op::$if { a, b, by } => if self.machine.holds(memory, Relation::$relation, Kind::$kind, a, b) {
                            taken();
                            jump!(by);
                        },
                        Op::$unless { a, b, by } => if !self.machine.holds(memory, Relation::$relation, Kind::$kind, a, b) {
                            taken();
                            jump!(by);
                        },
                    )*
                    Op::Compute { operation, dst, a, b } => compute_any(memory, operation, dst, a, b),
                    Op::Branch { relation, kind, negated, a, b, by } => {
                        if self.machine.holds_any(memory, relation, kind, a, b) != negated {
                            jump!(by);
                        }
                    }
                    Op::TestToFloat { relation, kind, negated, dst, a, b } => {
                        let holds = self.machine.holds_any(memory, relation, kind, a, b) != negated;
                        memory.set_word(dst, u32::from(holds) * 1f32.to_bits());
                    }
                    Op::TestToInt { relation, kind, negated, dst, a, b } => {
                        memory.set_word(dst, (self.machine.holds_any(memory, relation, kind, a, b) != negated).into());
                    }
                    Op::Jump { by } => jump!(by),
                    Op::Loop { by, cost, label } => {
                        fuel.0 -= Fuel::price(cost);
                        if fuel.is_negative() {
                            trap!(Runaway, 0);
                        }
                        jump!(by);
                        if code.is_due(cost) && let Some(entry) = self.machine.ask_for_native_code(code, Some(label)) {
                            fuel = self.run_native(entry, fuel, code.routine, Site::default());
                            if fuel.is_negative() {
                                return self.machine.unwind(None, code, outer);
                            }
                            leave!();
                        }
                    }
                    Op::MoveWord { dst, src } => memory.set_word(dst, memory.word(src)),
                    Op::MoveVector { dst, src } => memory.set(dst, Kind::Vector, memory.words(src)),
                    Op::MoveWide { dst, src } => memory.set(dst, Kind::Int64, memory.words(src)),
                    Op::LoadFieldWord { dst, entity, world } => memory.set_word(dst, memory.word(world + entity!(entity))),
                    Op::LoadFieldVector { dst, entity, world } => {
                        memory.set(dst, Kind::Vector, memory.words(world + entity!(entity)));
                    }
                    Op::StoreFieldWord { src, entity, world } => memory.set_word(world + writable!(entity), memory.word(src)),
                    Op::StoreFieldVector { src, entity, world } => {
                        memory.set(world + writable!(entity), Kind::Vector, memory.words(src));
                    }
                    Op::LoadField { kind, dst, entity, field } => {
                        memory.set(dst, kind, memory.words(field!(entity!(entity), field)));
                    }
                    Op::StoreField { kind, src, entity, field } => {
                        memory.set(field!(writable!(entity), field), kind, memory.words(src));
                    }
                    Op::FieldAddress { dst, entity, field } => memory.set_word(dst, field!(writable!(entity), field)),
                    Op::Load { kind, dst, pointer, index } => {
                        let (pointer, offset) = (memory.word(pointer), memory.word(index).wrapping_mul(kind.step()));
                        let words = match self.machine.checked_address(pointer.wrapping_add(offset), kind) {
                            Some(address) => Some(widen(kind, memory.words(address))),
                            None => self.machine.read_text(kind, Str(pointer), offset),
                        };
                        let Some(words) = words else { unwind!() };
                        memory.set(dst, kind, words);
                    }
                    Op::Store { kind, src, pointer, index } => {
                        let address = memory.word(pointer).wrapping_add(memory.word(index).wrapping_mul(kind.step()));
                        match (self.machine.checked_address(address, kind), kind.bytes()) {
                            (None, _) => trap!(Write, address),
                            (_, 1 | 2) => self.machine.write_narrow(address, kind, memory.word(src)),
                            _ => memory.set(address, kind, memory.words(src)),
                        }
                    }
                    Op::CheckIndex { index, first, count } => {
                        if memory.word(index).wrapping_sub(first as u32) >= count {
                            trap!(Index, memory.word(index));
                        }
                    }
                    Op::Service { service, dst, a, b } => {
                        let Some(result) = self.serve(service, memory.word(a), memory.word(b)) else { unwind!() };
                        memory.set_word(dst, result);
                    }
                    Op::Call { callee, site, ref count } => {
                        count.add(1);
                        let function = Func(memory.word(callee));
                        match self.machine.functions.dispatch(function) {
                            Dispatch::Interpreted(callee) if !callee.is_due_at_call() => {
                                let Some(left) = self.machine.begin(memory, &callee, fuel) else { unwind!() };
                                self.machine.suspended.push(Suspended { code, next });
                                (code, next, fuel) = (callee, callee.ops.as_ptr(), left);
                            }
                            Dispatch::Intrinsic(intrinsic) => {
                                let global = |slot: u32| self.machine.memory.layout.global(slot);
                                let argument = Vec3::from(memory.words(global(argument_slot(0))).map(f32::from_bits));
                                let result = <[f32; 3]>::from(intrinsic.evaluate(argument)).map(f32::to_bits);
                                memory.set(global(RETURN_SLOT), intrinsic.result(), result);
                            }
                            _ => {
                                fuel = self.enter(fuel, function, site);
                                if fuel.is_negative() {
                                    unwind!();
                                }
                            }
                        }
                    }
                    Op::ReturnWord { dst, src } => {
                        memory.set_word(dst, memory.word(src));
                        leave!();
                    }
                    Op::ReturnVector { dst, src } => {
                        memory.set(dst, Kind::Vector, memory.words(src));
                        leave!();
                    }
                    Op::Return => leave!(),
                }
            } };
        }
        with_specialised!(run)
    }
}

/// Keeps a branch a branch. As a conditional move, it would make the next op wait for the comparison.
#[inline(always)]
fn taken() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

#[inline(always)]
fn compute(memory: Raw, operation: Operation, dst: u32, a: u32, b: u32) {
    memory.set(dst, operation.signature().0, operation.evaluate(memory.words(a), memory.words(b)));
}

#[inline(never)]
fn compute_any(memory: Raw, operation: Operation, dst: u32, a: u32, b: u32) {
    compute(memory, operation, dst, a, b);
}

impl Code {
    fn statement_before(&self, next: *const Op) -> u32 {
        let position = (next.addr() - self.ops.as_ptr().addr()) / size_of::<Op>() - 1;
        self.body.steps[self.steps[position] as usize].statement
    }

    #[cold]
    fn site_before(&self, next: *const Op) -> Site {
        Site::new(self.first_statement + self.statement_before(next), 0)
    }
}

impl Machine {
    #[inline(always)]
    fn holds(&self, memory: Raw, relation: Relation, kind: Kind, a: u32, b: u32) -> bool {
        if (relation, kind) == (Relation::Equal, Kind::String) {
            self.same_text(Str(memory.word(a)), Str(memory.word(b)))
        } else {
            relation.holds(kind, memory.words(a), memory.words(b))
        }
    }

    #[inline(never)]
    fn holds_any(&self, memory: Raw, relation: Relation, kind: Kind, a: u32, b: u32) -> bool {
        self.holds(memory, relation, kind, a, b)
    }

    /// Pays for a call and makes the function's frame free for it, or raises a fault.
    #[inline(always)]
    fn begin(&mut self, memory: Raw, code: &Code, fuel: Fuel) -> Option<Fuel> {
        let left = Fuel(fuel.0 - code.price);
        if left.0 & (i64::MIN | Fuel::TOO_DEEP) != 0 {
            self.trap(if left.is_negative() { Trap::Runaway } else { Trap::Depth }, 0);
            return None;
        }
        code.calls.add(1);
        if code.active.add(1) > 0 {
            code.kept.iter().for_each(|&address| self.kept_registers.push(memory.word(address)));
        }
        Some(left)
    }

    #[inline(always)]
    fn end(&mut self, memory: Raw, code: &Code) {
        if code.active.add(-1) > 1 {
            code.kept
                .iter()
                .rev()
                .for_each(|&address| memory.set_word(address, self.kept_registers.pop().unwrap_or(0)));
        }
    }

    /// Ends every call that this run of the loop began, and adds each to the backtrace. The innermost has no `next`
    /// if native code took it over, and has added it already.
    #[cold]
    fn unwind(&mut self, mut next: Option<*const Op>, mut code: CodeRef, outer: usize) -> Fuel {
        let memory = Raw(self.memory.base());
        loop {
            if let Some(next) = next {
                let registers = code.body.arguments.iter().take(SHOWN_ARGUMENT_WORDS);
                let arguments: Vec<u32> = registers.map(|register| memory.word(code.frame + 4 * register)).collect();
                self.record_frame(code.routine, code.statement_before(next), &arguments);
            }
            self.end(memory, &code);
            let caller = (self.suspended.len() > outer).then(|| self.suspended.pop()).flatten();
            let Some(caller) = caller else { return Fuel::FAULTED };
            (code, next) = (caller.code, Some(caller.next));
        }
    }
}
