//! The state of a function that is being lowered, and the places of its operands.

use std::ops::Range;

use foldhash::HashMap;

use super::context::{Context, Home, instructions};
use super::cost::Costs;
use crate::isa::ir::{Body, FieldRef, Inst, Label, Place, Service, Step};
use crate::isa::scrutiny::Scrutiny;
use crate::isa::{Arith, Instruction, Kind, Meaning, Operation, RETURN_SLOT};

/// More than any one statement needs.
const SCRATCH_WORDS: usize = 24;

/// Whether `slot` is one of the later words of the value at `first`.
pub(super) fn starts_inside(slot: u32, first: u32, kind: Kind) -> bool {
    (first + 1..first + kind.words()).contains(&slot)
}

pub(super) struct Lowering<'a, C> {
    pub context: &'a C,
    pub body: Body,
    pub costs: Costs<'a>,
    /// The register of each global that the function keeps in one.
    registers: HashMap<u32, u32>,
    pub labels: HashMap<u32, Label>,
    constants: HashMap<u32, Place>,
    /// Three constant zero words.
    pub zero: Place,
    /// Registers for what lives within one statement, and how many of them this statement has taken.
    scratch: Place,
    pub scratch_used: u32,
    /// The value that the cases of a switch compare with, and the number of its kind.
    pub subject: Place,
    pub subject_kind: Place,
    /// Whether the function has something to undo when it returns.
    pub saves_locals: bool,
    pub statement: u32,
    pub scrutiny: Option<Scrutiny>,
}

impl<'a, C: Context> Lowering<'a, C> {
    pub(super) fn new(context: &'a C) -> Self {
        let mut body = Body::default();
        let mut lowering = Self {
            context,
            costs: Costs::of(context.blocks(), context.code()),
            registers: HashMap::default(),
            labels: HashMap::default(),
            constants: HashMap::default(),
            zero: body.new_registers(&[0; 3], false),
            scratch: body.new_registers(&[0; SCRATCH_WORDS], true),
            scratch_used: 0,
            subject: body.new_registers(&[0; 3], true),
            subject_kind: body.new_registers(&[0], true),
            saves_locals: context.has_locals_in_memory(),
            statement: context.entry(),
            scrutiny: context.scrutiny(),
            body,
        };
        lowering.assign_registers();
        for instruction in instructions(context) {
            lowering.saves_locals |= instruction.meaning() == Meaning::Push;
            if let Some(target) = instruction.jump_target() {
                lowering.label(target);
            }
        }
        lowering
    }

    pub(super) fn emit(&mut self, inst: Inst) {
        self.body.steps.push(Step { inst, statement: self.statement });
    }

    pub(super) fn label(&mut self, statement: u32) -> Label {
        *self.labels.entry(statement).or_insert_with(|| self.body.new_label())
    }

    pub(super) fn service(&mut self, service: Service, a: Place, b: Place) -> Place {
        let dst = self.scratch(Kind::Int);
        self.emit(Inst::Service { service, dst, a, b });
        dst
    }

    /// Gives a register to each global that can have one, in ascending order so that vectors stay whole.
    fn assign_registers(&mut self) {
        let parameters = self.context.parameters();
        let mut touched: Vec<(u32, bool)> = parameters.into_iter().flatten().map(|slot| (slot, true)).collect();
        for (role, slot) in instructions(self.context).flat_map(|instruction| instruction.roles()) {
            touched.extend((0..role.words()).map(|word| (slot + word, role.words_written() > 0)));
        }
        touched.sort_unstable_by_key(|&(slot, written)| (slot, !written));
        touched.dedup_by_key(|&mut (slot, _)| slot);
        for (slot, written) in touched {
            if let Home::Register(initial) = self.context.home(slot) {
                self.registers.insert(slot, self.body.registers.len() as u32);
                self.body.new_registers(&[initial], written);
            }
        }
    }

    /// Registers that keep an argument as it was passed: the parameter's own, if nothing else writes them.
    pub(super) fn argument_registers(&mut self, slots: Range<u32>) -> Place {
        let words = slots.len() as u32;
        let mut written = instructions(self.context).map(Instruction::written);
        let assigned = written.any(|written| written.start < slots.end && slots.start < written.end);
        let kept = match self.whole(slots.start, words) {
            Some(own @ Place::Register(_)) if !assigned => own,
            _ => self.body.new_registers(&vec![0; words as usize], true),
        };
        if let Place::Register(first) = kept {
            self.body.arguments.extend(first..first + words);
        }
        kept
    }

    pub(super) fn place(&self, slot: u32) -> Place {
        match self.registers.get(&slot) {
            Some(&register) => Place::Register(register),
            None => Place::Global(self.context.address(slot)),
        }
    }

    /// The place of several globals, if they are still side by side.
    fn whole(&self, slot: u32, words: u32) -> Option<Place> {
        let first = self.place(slot);
        (1..words).all(|word| self.place(slot + word) == first.word(word)).then_some(first)
    }

    pub(super) fn constant(&mut self, value: u32) -> Place {
        *self.constants.entry(value).or_insert_with(|| self.body.new_registers(&[value], false))
    }

    pub(super) fn scratch(&mut self, kind: Kind) -> Place {
        self.scratch_used += kind.words();
        debug_assert!(self.scratch_used as usize <= SCRATCH_WORDS);
        self.scratch.word(self.scratch_used - kind.words())
    }

    /// A copy of a value, which nothing that the statement writes can change.
    pub(super) fn set_aside(&mut self, src: Place, kind: Kind) -> Place {
        let dst = self.scratch(kind);
        self.emit(Inst::Move { kind, dst, src });
        dst
    }

    pub(super) fn move_words(&mut self, words: u32, dst: impl Fn(u32) -> Place, src: impl Fn(u32) -> Place) {
        for word in 0..words {
            self.emit(Inst::Move { kind: Kind::Int, dst: dst(word), src: src(word) });
        }
    }

    pub(super) fn read(&mut self, slot: u32, kind: Kind) -> Place {
        self.whole(slot, kind.words()).unwrap_or_else(|| {
            let gathered = self.scratch(kind);
            for word in 0..kind.words() {
                self.emit(Inst::Move { kind: Kind::Int, dst: gathered.word(word), src: self.place(slot + word) });
            }
            gathered
        })
    }

    pub(super) fn read_as(&mut self, slot: u32, from: Kind, to: Kind) -> Place {
        let place = self.read(slot, from);
        self.convert(place, from, to)
    }

    pub(super) fn convert(&mut self, src: Place, from: Kind, to: Kind) -> Place {
        if from == to { src } else { self.compute(Operation::Convert(from, to), src, src) }
    }

    pub(super) fn compute(&mut self, operation: Operation, a: Place, b: Place) -> Place {
        let dst = self.scratch(operation.signature().0);
        self.emit(Inst::Compute { operation, dst, a, b });
        dst
    }

    pub(super) fn integers(&mut self, op: Arith, a: Place, b: Place) -> Place {
        self.compute(Operation::Arith(op, Kind::Int), a, b)
    }

    pub(super) fn integer(&mut self, op: Arith, a: Place, b: u32) -> Place {
        let b = self.constant(b);
        self.integers(op, a, b)
    }

    /// Emits an instruction whose result goes to an operand.
    pub(super) fn write(&mut self, slot: u32, kind: Kind, make: impl FnOnce(Place) -> Inst) {
        if let Some(dst) = self.whole(slot, kind.words()) {
            return self.emit(make(dst));
        }
        let result = self.scratch(kind);
        self.emit(make(result));
        for word in 0..kind.words() {
            self.emit(Inst::Move { kind: Kind::Int, dst: self.place(slot + word), src: result.word(word) });
        }
    }

    pub(super) fn assign(&mut self, slot: u32, kind: Kind, src: Place) {
        self.write(slot, kind, |dst| Inst::Move { kind, dst, src });
    }

    /// Copies the statement's untyped operand at this position to an argument or the result.
    pub(super) fn pass(&mut self, position: usize, to: u32) {
        let from = self.context.code()[self.statement as usize].operands[position];
        // A word at a time, the null word spreads over the result that follows it.
        if (from, to) == (0, RETURN_SLOT) && self.body.constant(self.place(0)) == Some(0) {
            return self.assign(to, Kind::Vector, self.zero);
        }
        match self.context.copied_words(self.statement, position) {
            3 => self.copy_words(from, to, Kind::Vector),
            words => (0..words).for_each(|word| self.copy_words(from + word, to + word, Kind::Float)),
        }
    }

    /// Copies a value. Engines do that a word at a time for a vector, which shows if the copy starts inside it.
    pub(super) fn copy_words(&mut self, from: u32, to: u32, kind: Kind) {
        let whole = self.whole(from, kind.words());
        if kind == Kind::Vector && (whole.is_none() || starts_inside(to, from, kind)) {
            (0..3).for_each(|word| self.copy_words(from + word, to + word, Kind::Float));
        } else {
            let src = self.read(from, kind);
            self.assign(to, kind, src);
        }
    }

    pub(super) fn field(&self, slot: u32) -> FieldRef {
        let place = self.place(slot);
        match self.body.constant(place) {
            Some(field) if self.context.is_fixed_field(field) => FieldRef::Fixed(field),
            _ => FieldRef::Variable(place),
        }
    }

    pub(super) fn field_named(&mut self, name: &str) -> Option<FieldRef> {
        let field = self.context.field_named(name)?;
        let is_fixed = self.context.is_fixed_field(field);
        Some(if is_fixed { FieldRef::Fixed(field) } else { FieldRef::Variable(self.constant(field)) })
    }

    /// A global that the host knows by name. Such a global always lives in memory.
    pub(super) fn global_named(&self, name: &str) -> Option<Place> {
        Some(Place::Global(self.context.address(self.context.global_named(name)?)))
    }
}
