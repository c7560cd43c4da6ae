//! What a function gains while a game plays by another engine's rules. Plain code has none of it.
//!
//! What is frequent, such as counting statements, is ordinary IR. Only what needs a ruling is a [`Question`].

use std::ops::Range;

use super::builder::Lowering;
use super::context::Context;
use crate::isa::ir::{Condition, Inst, Label, Place, Service};
use crate::isa::scrutiny::{Counted, Question, Scrutiny};
use crate::isa::{Arith, Instruction, Kind, Meaning, Operation, Relation};

impl<C: Context> Lowering<'_, C> {
    pub(super) fn ask(&mut self, question: Question, about: Place) -> Place {
        let question = self.constant(question as u32);
        self.service(Service::Referee, about, question)
    }

    /// What an `if` compares with zero.
    pub(super) fn tested(&mut self, kind: Kind, operand: u32) -> Place {
        let value = self.place(operand);
        if kind != Kind::Int || !self.scrutiny.is_some_and(|scrutiny| scrutiny.checks.ignores_sign_in_tests) {
            return value;
        }
        let all_but_sign = self.constant(u32::MAX >> 1);
        self.integers(Arith::And, value, all_but_sign)
    }

    /// Counts a whole block as it begins.
    pub(super) fn count_block(&mut self, scrutiny: &Scrutiny, block: &Range<u32>) {
        let counts = |instruction: &&Instruction| match scrutiny.checks.counted {
            Counted::Statements => true,
            Counted::Jumps => instruction.meaning() == Meaning::Goto,
            Counted::Branches => {
                instruction.is_call() || instruction.jump_target().is_some() || instruction.meaning() == Meaning::Return
            }
        };
        let amount = self.context.code()[block.start as usize..block.end as usize].iter().filter(counts).count();
        if amount > 0 {
            self.scratch_used = 0;
            let amount = self.constant(amount as u32);
            self.count(scrutiny, amount);
        }
    }

    fn count(&mut self, scrutiny: &Scrutiny, amount: Place) {
        let (count, most) = (Place::Global(scrutiny.count), self.constant(scrutiny.checks.most));
        self.emit(Inst::Compute {
            operation: Operation::Arith(Arith::Add, Kind::Int),
            dst: count,
            a: count,
            b: amount,
        });
        self.ask_if(holds(Relation::Less, Kind::Uint, most, count), Question::Overrun, self.zero);
    }

    /// Emits what precedes an instruction. It gives the label that is to follow it, if the instruction may be skipped.
    pub(super) fn scrutinize(&mut self, scrutiny: &Scrutiny, instruction: &Instruction) -> Option<Label> {
        let (checks, [a, b, c]) = (scrutiny.checks, instruction.operands);
        if checks.has_only_ids_opcodes && !instruction.opcode.is_vanilla() {
            let opcode = self.constant(instruction.opcode as u32);
            self.ask(Question::Opcode, opcode);
        }
        match instruction.meaning() {
            Meaning::If(kind, when) if checks.counted == Counted::Jumps => {
                let condition = holds(Relation::Equal, kind, self.tested(kind, a), self.zero).negated_if(when);
                let is_taken = self.scratch(Kind::Int);
                self.emit(Inst::Test { condition, kind: Kind::Int, dst: is_taken });
                self.count(scrutiny, is_taken);
            }
            Meaning::Compare(_, Kind::String, Kind::String, _) if checks.checks_strings => {
                self.ask(Question::String, self.place(a));
                self.ask(Question::String, self.place(b));
            }
            Meaning::Not(Kind::String, _) if checks.checks_strings => _ = self.ask(Question::String, self.place(a)),
            Meaning::Binary(Arith::Div, Kind::Float, Kind::Float, Kind::Float) if checks.divides_by_zero => {
                let is_zero = holds(Relation::Equal, Kind::Float, self.place(b), self.zero);
                return Some(self.instead_if(is_zero, |this| this.assign(c, Kind::Float, this.zero)));
            }
            Meaning::LoadField(_) | Meaning::StoreField(_) | Meaning::FieldAddress => {
                return self.scrutinize_field(scrutiny, instruction);
            }
            _ => {}
        }
        None
    }

    fn scrutinize_field(&mut self, scrutiny: &Scrutiny, instruction: &Instruction) -> Option<Label> {
        let (checks, [a, b, c]) = (scrutiny.checks, instruction.operands);
        let (entity, field, meaning) = (self.place(a), self.place(b), instruction.meaning());
        if !matches!(meaning, Meaning::LoadField(_)) {
            if checks.checks_world_writes {
                self.ask_if(holds(Relation::Equal, Kind::Int, entity, self.zero), Question::WorldWrite, field);
            }
            if let Some(watched) = checks.watched_field.filter(|&watched| self.may_hold(field, |own| own == watched)) {
                let watched = self.constant(watched);
                self.ask_if(holds(Relation::Equal, Kind::Int, field, watched), Question::Watched, entity);
            }
        }
        let (is_sound, yes) = (self.scratch(Kind::Int), self.constant(1));
        self.emit(Inst::Move { kind: Kind::Int, dst: is_sound, src: yes });
        let doubt = |this: &mut Self, question, value, plain| {
            this.only_if(holds(Relation::LessOrEqual, Kind::Uint, plain, value), |this| {
                let (operation, b) = (Operation::Arith(Arith::And, Kind::Int), this.ask(question, value));
                this.emit(Inst::Compute { operation, dst: is_sound, a: is_sound, b });
            });
        };
        if checks.forgives_fields {
            doubt(self, Question::Entity, entity, Place::Global(scrutiny.plain_entities));
        }
        if self.may_hold(field, |own| own >= scrutiny.plain_fields) {
            let plain_fields = self.constant(scrutiny.plain_fields);
            doubt(self, Question::Field, field, plain_fields);
        }
        let is_unsound = holds(Relation::Equal, Kind::Int, is_sound, self.zero);
        checks.forgives_fields.then(|| {
            self.instead_if(is_unsound, |this| match meaning {
                Meaning::LoadField(kind) => this.assign(c, kind, this.zero),
                Meaning::FieldAddress => {
                    let spare = this.constant(scrutiny.spare);
                    this.assign(c, Kind::Int, spare);
                }
                _ => {}
            })
        })
    }

    /// Whether a place may hold a value that passes a test.
    fn may_hold(&self, place: Place, test: impl Fn(u32) -> bool) -> bool {
        self.body.constant(place).is_none_or(test)
    }

    fn ask_if(&mut self, condition: Condition, question: Question, about: Place) {
        self.only_if(condition, |this| _ = this.ask(question, about));
    }

    fn only_if(&mut self, condition: Condition, emit: impl FnOnce(&mut Self)) {
        let to = self.body.new_label();
        self.emit(Inst::Branch { condition: condition.negated_if(true), to });
        emit(self);
        self.emit(Inst::Label(to));
    }

    /// Emits what takes the instruction's place if a condition holds, and gives the label that it goes on from.
    fn instead_if(&mut self, condition: Condition, emit: impl FnOnce(&mut Self)) -> Label {
        let after = self.body.new_label();
        self.only_if(condition, |this| {
            emit(this);
            this.emit(Inst::Jump(after));
        });
        after
    }
}

fn holds(relation: Relation, kind: Kind, a: Place, b: Place) -> Condition {
    Condition { relation, kind, a, b, negated: false }
}
