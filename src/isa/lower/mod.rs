//! Turns a function's statements into the IR.

mod adapted;
mod builder;
mod calls;
mod checks;
mod context;
mod control;
mod cost;
mod data;
mod pointers;

pub(crate) use adapted::{AdaptedCall, Argument};
use builder::Lowering;
pub(crate) use context::{Context, Home};

use super::ir::{Body, Inst, Place, Service, Step};
use super::optimize::optimize;
use super::probe::Probe;
use super::roots::keep_strings;
use super::scrutiny::Question;
use super::{Instruction, Kind, Meaning, argument_slot};

/// The most that a function may cost and still be free to call.
const FREE_COST: u32 = 48;

pub(crate) fn lower(context: &impl Context) -> Body {
    let mut lowering = Lowering::new(context);
    lowering.enter();
    for block in context.blocks() {
        lowering.statement = block.start;
        if let Some(&label) = lowering.labels.get(&block.start) {
            lowering.emit(Inst::Label(label));
        }
        if let Some(scrutiny) = lowering.scrutiny {
            lowering.count_block(&scrutiny, block);
        }
        for statement in block.clone() {
            let previous = (statement > block.start).then(|| &context.code()[statement as usize - 1]);
            lowering.statement = statement;
            if context.has_probes() && previous.is_none_or(Instruction::is_call) {
                lowering.emit(Inst::Probe(Probe::Run));
            }
            lowering.instruction(&context.code()[statement as usize]);
        }
    }
    lowering.finish()
}

impl<C: Context> Lowering<'_, C> {
    /// Takes the arguments, and goes to the first statement.
    fn enter(&mut self) {
        let mut parameters = Vec::new();
        for (index, slots) in self.context.parameters().into_iter().enumerate() {
            let passed = Place::Global(self.context.address(argument_slot(index)));
            let kept = self.argument_registers(slots.clone());
            match slots.len() {
                3 => self.emit(Inst::Move { kind: Kind::Vector, dst: kept, src: passed }),
                words => self.move_words(words as u32, |word| kept.word(word), |word| passed.word(word)),
            }
            parameters.extend(slots.zip((0..).map(|word| kept.word(word))));
        }
        if self.saves_locals {
            let function = self.constant(self.context.function());
            self.service(Service::SaveLocals, function, self.zero);
        }
        for (slot, src) in parameters {
            self.emit(Inst::Move { kind: Kind::Int, dst: self.place(slot), src });
        }
        if self.scrutiny.is_some() {
            let function = self.constant(self.context.function());
            self.ask(Question::Enter, function);
        }
        if self.context.blocks()[0].start != self.context.entry() {
            let entry = self.label(self.context.entry());
            self.emit(Inst::Jump(entry));
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        self.scratch_used = 0;
        if let Meaning::LoadField(_) | Meaning::StoreField(_) | Meaning::FieldAddress = instruction.meaning()
            && let Some(first) = self.context.strict_statements()
        {
            let statement = self.constant(first + self.statement);
            self.service(Service::CheckEntity, self.place(instruction.operands[0]), statement);
        }
        let after = self.scrutiny.and_then(|scrutiny| self.scrutinize(&scrutiny, instruction));
        if self.control(instruction).or_else(|| self.data(instruction)).is_none() {
            let opcode = self.constant(instruction.opcode as u32);
            self.service(Service::Unsupported, opcode, self.zero);
        }
        after.into_iter().for_each(|after| self.emit(Inst::Label(after)));
    }

    fn finish(mut self) -> Body {
        let cost = self.costs.whole();
        let may_repeat = |step: &Step| step.inst.calls() || matches!(step.inst, Inst::Loop { .. });
        if cost > FREE_COST || self.body.steps.iter().any(may_repeat) {
            self.body.entry_cost = cost;
        }
        optimize(&mut self.body, self.zero);
        keep_strings(&mut self.body);
        if self.context.has_probes() {
            probe_entry_and_returns(&mut self.body, self.context.entry());
        }
        self.body
    }
}

/// This follows the optimiser, which these probes would hinder.
fn probe_entry_and_returns(body: &mut Body, entry: u32) {
    let mut steps = vec![Step { inst: Inst::Probe(Probe::Enter), statement: entry }];
    for &step in &body.steps {
        if step.inst == Inst::Return {
            steps.push(Step { inst: Inst::Probe(Probe::Leave), ..step });
        }
        steps.push(step);
    }
    body.steps = steps;
}
