//! Collects the statements of one function, and resolves its jumps.

use std::ops::Range;

use crate::format::Statement;
use crate::isa::Opcode::{self, *};
use crate::isa::{RETURN_SLOT, argument_slot};
use crate::value::Type;

/// A place in the code. It may be jumped to before it is placed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label(usize);

/// Globals that have been saved: the type of each, its place and that of its copy.
pub(super) struct Saved(Vec<(Type, u32, u32)>);

/// The code of one function. Operands are globals of the merged progs.
#[derive(Debug, Default)]
pub(super) struct Code {
    statements: Vec<Statement>,
    labels: Vec<usize>,
    /// Each jump: its statement, which operand holds the distance, and where it goes.
    jumps: Vec<(usize, usize, Label)>,
}

impl Code {
    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.labels[label.0] = self.statements.len();
    }

    pub(super) fn op(&mut self, opcode: Opcode, a: u32, b: u32, c: u32) {
        self.statements.push(Statement { op: opcode as u16, a, b, c });
    }

    /// Makes an operand of the next statement the distance to a label.
    pub(super) fn aim(&mut self, operand: usize, label: Label) {
        self.jumps.push((self.statements.len(), operand, label));
    }

    pub(super) fn goto(&mut self, label: Label) {
        self.aim(0, label);
        self.op(GOTO, 0, 0, 0);
    }

    pub(super) fn goto_if(&mut self, condition: u32, label: Label) {
        self.aim(1, label);
        self.op(IF, condition, 0, 0);
    }

    pub(super) fn goto_unless(&mut self, condition: u32, label: Label) {
        self.aim(1, label);
        self.op(IFNOT, condition, 0, 0);
    }

    /// Adds code that runs if the bits of a global are not all zero, or always if there is no condition.
    pub(super) fn when(&mut self, condition: impl Into<Option<u32>>, body: impl FnOnce(&mut Self)) {
        let end = self.label();
        if let Some(condition) = condition.into() {
            self.goto_unless(condition, end);
        }
        body(self);
        self.place(end);
    }

    /// Adds code that runs if the bits of a global are all zero.
    pub(super) fn unless(&mut self, condition: u32, body: impl FnOnce(&mut Self)) {
        let end = self.label();
        self.goto_if(condition, end);
        body(self);
        self.place(end);
    }

    /// Adds code that runs if a comparison of two globals is true. `result` is a temporary for its outcome.
    pub(super) fn when_true(&mut self, comparison: Opcode, a: u32, b: u32, result: u32, body: impl FnOnce(&mut Self)) {
        self.op(comparison, a, b, result);
        self.when(result, body);
    }

    pub(super) fn copy(&mut self, ty: Type, from: u32, to: u32) {
        match ty {
            Type::Vector => self.op(STORE_V, from, to, 0),
            Type::Float => self.op(STORE_F, from, to, 0),
            Type::String => self.op(STORE_S, from, to, 0),
            Type::Field => self.op(STORE_FLD, from, to, 0),
            Type::Function => self.op(STORE_FNC, from, to, 0),
            _ => (0..ty.words()).for_each(|word| self.op(STORE_ENT, from + word, to + word, 0)),
        }
    }

    /// Copies globals to consecutive ones, from `first` on.
    pub(super) fn save(&mut self, globals: &[(Type, u32)], first: u32) -> Saved {
        let (mut saved, mut next) = (Vec::new(), first);
        for &(ty, global) in globals {
            self.copy(ty, global, next);
            saved.push((ty, global, next));
            next += ty.words();
        }
        Saved(saved)
    }

    pub(super) fn restore(&mut self, saved: &Saved) {
        saved.0.iter().for_each(|&(ty, global, copy)| self.copy(ty, copy, global));
    }

    /// Copies arguments back to their slots, from the globals at `first`, which hold three words for each.
    pub(super) fn restore_arguments(&mut self, first: u32, arguments: Range<usize>) {
        arguments.for_each(|index| self.copy(Type::Vector, first + 3 * index as u32, argument_slot(index)));
    }

    /// Calls with whatever the first `arguments` argument slots hold.
    pub(super) fn call(&mut self, function: u32, arguments: usize) {
        self.op(Opcode::ALL[CALL0 as usize + arguments], function, 0, 0);
    }

    pub(super) fn call_with(&mut self, function: u32, arguments: &[(Type, u32)]) {
        for (index, &(ty, global)) in arguments.iter().enumerate() {
            self.copy(ty, global, argument_slot(index));
        }
        self.call(function, arguments.len());
    }

    /// Calls, and returns what the callee does.
    pub(super) fn tail_call(&mut self, function: u32, arguments: usize) {
        self.call(function, arguments);
        self.leave_with(RETURN_SLOT);
    }

    pub(super) fn leave_with(&mut self, result: u32) {
        self.op(RETURN, result, 0, 0);
    }

    pub(super) fn leave(&mut self) {
        self.op(DONE, 0, 0, 0);
    }

    /// The statements, unless a jump is too long for 16 bits.
    pub(super) fn finish(mut self) -> Option<Vec<Statement>> {
        for (position, operand, label) in self.jumps {
            let distance = i16::try_from(self.labels[label.0] as i64 - position as i64).ok()?;
            let Statement { a, b, c, .. } = &mut self.statements[position];
            *[a, b, c][operand] = u32::from(distance as u16);
        }
        Some(self.statements)
    }
}
