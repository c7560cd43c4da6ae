//! Lowers jumps, calls and the opcodes that schedule thinking.

use super::builder::Lowering;
use super::context::Context;
use crate::isa::ir::{Condition, Inst, Place, Service};
use crate::isa::scrutiny::Question;
use crate::isa::{Arith, Instruction, Kind, Meaning, Operation, RETURN_SLOT, Relation, argument_slot};

impl<C: Context> Lowering<'_, C> {
    /// Gives `None` for an instruction of another sort, or one that needs a system definition that is missing.
    pub(super) fn control(&mut self, instruction: &Instruction) -> Option<()> {
        let [a, b, _] = instruction.operands;
        match instruction.meaning() {
            Meaning::Goto => self.jump(a),
            Meaning::If(kind, when) => {
                let tested = self.tested(kind, a);
                self.branch(condition(Relation::Equal, kind, tested, self.zero).negated_if(when), b);
            }
            Meaning::Switch(kind) => {
                let (src, tag) = (self.read(a, kind), self.constant(kind as u32));
                self.emit(Inst::Move { kind: Kind::Int, dst: self.subject_kind, src: tag });
                self.emit(Inst::Move { kind, dst: self.subject, src });
                self.jump(b);
            }
            Meaning::Case | Meaning::CaseRange => instruction.subjects().for_each(|kind| self.case(instruction, kind)),
            Meaning::Call(arguments) => self.call(a, arguments),
            Meaning::CallWith(arguments) => {
                if arguments > 1 {
                    self.pass(2, argument_slot(1));
                }
                self.pass(1, argument_slot(0));
                self.call(a, arguments);
            }
            Meaning::Return => self.leave(),
            Meaning::State => self.state("frame", self.place(a), self.place(b))?,
            Meaning::Cycle(field) => self.cycle(field, a, b)?,
            Meaning::ThinkTime => {
                let src =
                    self.compute(Operation::Arith(Arith::Add, Kind::Float), self.global_named("time")?, self.place(b));
                let field = self.field_named("nextthink")?;
                self.emit(Inst::StoreField { kind: Kind::Float, entity: self.place(a), field, src });
            }
            _ => return None,
        }
        Some(())
    }

    fn case(&mut self, instruction: &Instruction, kind: Kind) {
        let ([a, b, c], mut skip) = (instruction.operands, None);
        let mut require = |this: &mut Self, condition: Condition| {
            let to = *skip.get_or_insert_with(|| this.body.new_label());
            this.emit(Inst::Branch { condition: condition.negated_if(true), to });
        };
        if instruction.subjects().count() > 1 {
            let tag = self.constant(kind as u32);
            require(self, condition(Relation::Equal, Kind::Int, self.subject_kind, tag));
        }
        if instruction.meaning() == Meaning::Case {
            let value = self.read(a, kind);
            self.branch(condition(Relation::Equal, kind, self.subject, value), b);
        } else {
            let kind = if kind.is_float() { kind } else { Kind::Int };
            let (low, high) = (self.read(a, kind), self.read(b, kind));
            require(self, condition(Relation::LessOrEqual, kind, low, self.subject));
            self.branch(condition(Relation::LessOrEqual, kind, self.subject, high), c);
        }
        skip.into_iter().for_each(|skip| self.emit(Inst::Label(skip)));
    }

    fn jump(&mut self, target: u32) {
        let to = self.label(target);
        let back = || Inst::Loop { to, cost: self.costs.back(self.statement, target) };
        self.emit(if target > self.statement { Inst::Jump(to) } else { back() });
    }

    fn branch(&mut self, condition: Condition, target: u32) {
        if target > self.statement {
            let to = self.label(target);
            return self.emit(Inst::Branch { condition, to });
        }
        let skip = self.body.new_label();
        self.emit(Inst::Branch { condition: condition.negated_if(true), to: skip });
        self.jump(target);
        self.emit(Inst::Label(skip));
    }

    fn leave(&mut self) {
        self.pass(0, RETURN_SLOT);
        if self.saves_locals {
            let function = self.constant(self.context.function());
            self.service(Service::RestoreLocals, function, self.zero);
        }
        if self.scrutiny.is_some() {
            self.ask(Question::Leave, self.zero);
        }
        self.emit(Inst::Return);
    }

    fn state(&mut self, frame_field: &str, frame: Place, think: Place) -> Option<()> {
        let (entity, time) = (self.global_named("self")?, self.global_named("time")?);
        let when = self.compute(Operation::NextFrameTime, time, time);
        let stores =
            [("nextthink", Kind::Float, when), (frame_field, Kind::Float, frame), ("think", Kind::Function, think)];
        for (name, kind, src) in stores {
            let field = self.field_named(name)?;
            self.emit(Inst::StoreField { kind, entity, field, src });
        }
        Some(())
    }

    fn cycle(&mut self, frame_field: &str, first: u32, last: u32) -> Option<()> {
        let (entity, field) = (self.global_named("self")?, self.field_named(frame_field)?);
        let (cycle, frame) = (self.scratch(Kind::Vector), self.scratch(Kind::Float));
        let bounds = [self.place(first), self.place(last), self.zero];
        self.move_words(3, |word| cycle.word(word), |word| bounds[word as usize]);
        self.emit(Inst::LoadField { kind: Kind::Float, dst: frame, entity, field });
        let next = self.compute(Operation::CycleFrame, cycle, frame);
        if let Some(dst) = self.global_named("cycle_wrapped") {
            self.emit(Inst::Move { kind: Kind::Float, dst, src: next.word(1) });
        }
        let function = self.constant(self.context.function());
        self.state(frame_field, next, function)
    }
}

fn condition(relation: Relation, kind: Kind, a: Place, b: Place) -> Condition {
    Condition { relation, kind, a, b, negated: false }
}
