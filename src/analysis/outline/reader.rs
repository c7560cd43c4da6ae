//! Turns statements into steps.

use std::ops::Range;

use super::locals::Locals;
use super::shape::Shape;
use super::step::{Action, Body, Holder, Operator, Outline, Step, Term, Value};
use crate::analysis::trace::{CallGraph, Site};
use crate::analysis::{Module, Usage};
use crate::isa::{Comparison, Instruction, Kind, Meaning, RESERVED_SLOTS, RETURN_SLOT, Role, argument_slot, block_of};

const ERROR: (u32, &str) = (10, "error");
/// The builtins that can run QuakeC: `walkmove`, `movetogoal`, and all but id's.
pub(crate) const fn runs_code(builtin: u32) -> bool {
    matches!(builtin, 0 | 32 | 67 | 83..)
}
/// How many plain values one term may be made of, which bounds the work of whoever walks it.
const MAX_TERM_SIZE: u8 = 24;
/// How many assignments that may have been skipped are told apart.
const MAX_ALTERNATIVES: usize = 6;
const ZERO: Value = Value::Global(0);

struct Reader<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    outline: Outline,
    term_sizes: Vec<u8>,
    locals: Locals,
    site: Site,
    own: Range<u32>,
    /// The first step after the latest call, and after the latest that can run QuakeC.
    after_call: u32,
    after_code: u32,
    think: Option<u32>,
}

impl Outline {
    pub(crate) fn new(module: &Module, graph: &CallGraph) -> Self {
        let think = module.fields().iter().find(|field| &*field.name == b"think").map(|field| field.offset);
        let (outline, term_sizes, own, after_call, after_code) = Default::default();
        let (locals, site) = (Locals::new(module.slot_count()), Site { function: 0, statement: 0 });
        let mut reader =
            Reader { module, graph, outline, term_sizes, locals, site, own, after_call, after_code, think };
        reader.outline.steps.reserve(module.code().len() / 2);
        let (mut shape, mut starts) = (Shape::default(), Vec::new());
        for function in module.functions() {
            let body = module.has_code(function).then(|| reader.function(function, &mut shape, &mut starts));
            reader.outline.bodies.push(body.unwrap_or_default());
        }
        reader.outline
    }
}

impl Reader<'_> {
    fn function(&mut self, function: u32, shape: &mut Shape, starts: &mut Vec<u32>) -> Body {
        let (module, blocks, first) = (self.module, self.module.blocks(function), self.next_step());
        let code = |range: &Range<u32>| module.code()[range.start as usize..range.end as usize].iter();
        shape.measure(module, function, |block| code(block).any(|instruction| self.is_error(instruction)));
        (self.site.function, self.own) = (function, module.locals(function));
        self.locals.start_function();
        for (index, slots) in (0..).zip(module.parameter_slots(function)).filter(|(_, slots)| !slots.is_empty()) {
            self.locals.assign(slots.start, Value::Parameter(index), first);
        }
        starts.clear();
        let entry = Site::entry(module, function).statement;
        let mut loops = shape.loops.iter().peekable();
        for (index, block) in blocks.iter().enumerate() {
            starts.push(self.next_step());
            self.locals.start_block(block.start);
            if block.start == entry {
                self.share_parameters(entry);
            }
            if let Some(statements) = loops.next_if(|statements| statements.start == block.start) {
                let inside = blocks[index..].iter().take_while(|block| block.start < statements.end);
                self.locals.start_loop(statements, inside.flat_map(code).flat_map(Instruction::written));
            }
            if shape.is_head[index] {
                self.locals.pass_head();
                (self.after_call, self.after_code) = (self.next_step(), self.next_step());
            }
            for (statement, instruction) in block.clone().zip(code(block)) {
                self.site.statement = statement;
                self.statement(instruction);
            }
            self.end_block(blocks, index, shape.joins[index]);
        }
        // So far, jumps name blocks.
        for step in &mut self.outline.steps[first as usize..] {
            match &mut step.action {
                Action::Branch { ways, join, .. } => {
                    *ways = ways.map(|way| starts[way as usize]);
                    *join = join.and_then(|join| starts.get(join as usize).copied());
                }
                Action::Jump(to) => *to = starts[*to as usize],
                _ => {}
            }
        }
        let entry = starts[block_of(blocks, entry)];
        Body { steps: first..self.next_step(), entry }
    }

    /// Some compilers leave parameters out of the locals, which makes variables of them.
    fn share_parameters(&mut self, entry: u32) {
        self.site.statement = entry;
        for (index, slots) in (0..).zip(self.module.parameter_slots(self.site.function)) {
            for slot in slots.clone() {
                if self.is_variable(slot) {
                    self.push(Action::Assign(
                        slot,
                        if slot == slots.start { Value::Parameter(index) } else { Value::Unknown },
                    ));
                }
            }
        }
    }

    fn end_block(&mut self, blocks: &[Range<u32>], index: usize, join: usize) {
        let last = &self.module.code()[self.site.statement as usize];
        let (next, join) = (index as u32 + 1, Some(join as u32));
        let target = last.jump_target().map_or(next, |target| block_of(blocks, target) as u32);
        let action = match last.meaning() {
            Meaning::Return => Action::Return(self.copy(last.operands[0], Holder::Other)),
            Meaning::If(kind, is_taken_if_true) => {
                let value = self.read(last.operands[0]);
                let test = if kind == Kind::Int { value } else { self.compare(Comparison::Ne, kind, value, ZERO) };
                Action::Branch { test, ways: if is_taken_if_true { [next, target] } else { [target, next] }, join }
            }
            Meaning::Case | Meaning::CaseRange => Action::Branch { test: Value::Unknown, ways: [next, target], join },
            _ => Action::Jump(target),
        };
        self.push(action);
        last.jump_target().into_iter().for_each(|target| self.locals.jump(target));
    }

    fn statement(&mut self, instruction: &Instruction) {
        let ([a, b, c], written) = (instruction.operands, instruction.written());
        let value = match instruction.meaning() {
            Meaning::Assign(from, to) if from == to && (argument_slot(0)..RESERVED_SLOTS).contains(&b) => {
                let value = self.copy(a, Holder::Argument);
                return self.write(b, value);
            }
            Meaning::Assign(from, to) if from == to && from.words() == 1 => self.copy(a, Holder::Other),
            Meaning::Assign(Kind::Vector, Kind::Vector) => self.read(a),
            Meaning::Binary(op, Kind::Float, Kind::Float, Kind::Float) => {
                let operation = Term::Operation(Operator::Arith(op), self.read(a), self.read(b));
                self.term(operation)
            }
            Meaning::Compare(comparison, kind, other, _) if kind == other => {
                let (a, b) = (self.read(a), self.read(b));
                self.compare(comparison, kind, a, b)
            }
            Meaning::Not(kind, _) => {
                let a = self.read(a);
                self.compare(Comparison::Eq, kind, a, ZERO)
            }
            Meaning::LoadField(_) => self.module.constant(b).map_or(Value::Unknown, Value::Field),
            Meaning::FieldAddress => {
                let address = Term::Address(self.read(a), self.module.constant(b));
                self.term(address)
            }
            Meaning::StoreField(_) => {
                let entity = self.read(a);
                return self.store(entity, self.module.constant(b), Some(c));
            }
            Meaning::StorePointer(..) => return self.store_through(b, Some(a)),
            Meaning::UpdatePointer(..) => {
                self.store_through(b, None);
                Value::Unknown
            }
            Meaning::State => return self.store(Value::Unknown, self.think, Some(b)),
            Meaning::Cycle(_) => {
                let holder = self.think.map_or(Holder::Other, Holder::Field);
                return self.push(Action::Mention(self.site.function, holder));
            }
            Meaning::Call(count) => return self.call(instruction, count, &[]),
            Meaning::CallWith(count) => return self.call(instruction, count, &[b, c]),
            _ if instruction.roles()[0].0 == Role::Array => {
                let (module, graph) = (self.module, self.graph);
                graph.table_at(module, a).for_each(|function| self.push(Action::Mention(function, Holder::Other)));
                Value::Unknown
            }
            _ => Value::Unknown,
        };
        for slot in written.clone() {
            self.write(slot, if slot == written.start { value } else { Value::Unknown });
        }
    }

    fn call(&mut self, instruction: &Instruction, count: u8, carried: &[u32]) {
        let (callee, first) = (self.read(instruction.operands[0]), self.outline.arguments.len() as u32);
        for index in 0..usize::from(count) {
            let value = match carried.get(index) {
                Some(&slot) => self.copy(slot, Holder::Argument),
                None => self.read(argument_slot(index)),
            };
            self.outline.arguments.push(value);
        }
        let step = self.next_step();
        self.push(Action::Call { callee, arguments: first..first + u32::from(count) });
        if self.is_error(instruction) {
            self.push(Action::Stop);
        }
        self.after_call = self.next_step();
        if self.callee(instruction).and_then(|callee| self.module.builtin_number(callee)).is_none_or(runs_code) {
            self.after_code = self.after_call;
        }
        self.write(RETURN_SLOT, Value::Result(step));
    }

    fn callee(&self, instruction: &Instruction) -> Option<u32> {
        let callee = self.module.constant(instruction.operands[0]).filter(|_| instruction.is_call())?;
        Some(callee).filter(|callee| self.module.functions().contains(callee))
    }

    fn is_error(&self, instruction: &Instruction) -> bool {
        instruction.is_call() && self.callee(instruction).is_some_and(|own| self.module.declares_builtin(own, ERROR))
    }

    fn store_through(&mut self, pointer: u32, source: Option<u32>) {
        let term = if let Value::Term(index) = self.read(pointer) { Some(self.outline.term(index)) } else { None };
        match term {
            Some(Term::Address(entity, field)) => self.store(entity, field, source),
            _ => self.store(Value::Unknown, None, source),
        }
    }

    fn store(&mut self, entity: Value, field: Option<u32>, source: Option<u32>) {
        let value = source.map_or(Value::Unknown, |slot| self.copy(slot, field.map_or(Holder::Other, Holder::Field)));
        self.push(Action::Store { entity, field, value });
    }

    /// Reads a value that is handed on, and so mentions it if it is a function.
    fn copy(&mut self, slot: u32, holder: Holder) -> Value {
        let value = self.read(slot);
        if let Value::Global(slot) = value
            && let Some(function) = self.graph.function_in(self.module, slot)
        {
            self.push(Action::Mention(function, holder));
        }
        value
    }

    fn read(&mut self, slot: u32) -> Value {
        let usage = self.module.usage(slot);
        if usage.intersects(Usage::ADDRESSED | Usage::ADDRESSED_LOCAL) {
            return Value::Unknown;
        }
        let is_reserved = (RETURN_SLOT..RESERVED_SLOTS).contains(&slot);
        if !is_reserved && !usage.contains(Usage::WRITTEN) {
            return Value::Global(slot);
        }
        let is_variable = self.is_variable(slot);
        let oldest = match () {
            () if is_reserved => self.after_call,
            () if is_variable => self.after_code,
            () => 0,
        };
        let latest = self.locals.history(slot).next().filter(|(latest, _)| latest.step >= oldest);
        match latest.and_then(|(latest, is_sure)| Some((latest.value?, is_sure))) {
            Some((value, true)) if !(is_variable && value == Value::Unknown) => value,
            _ if is_variable => Value::Global(slot),
            Some(_) if !is_reserved => self.alternatives(slot),
            _ => Value::Unknown,
        }
    }

    /// All that was assigned to a local, back to the latest assignment that is sure to have run.
    fn alternatives(&mut self, slot: u32) -> Value {
        let history: Vec<_> = self.locals.history(slot).take(MAX_ALTERNATIVES).collect();
        let (skippable, first) = match history.iter().position(|&(_, is_sure)| is_sure) {
            Some(sure) => (&history[..sure], history[sure].0.value),
            None => (&history[..], None),
        };
        skippable.iter().rev().fold(first.unwrap_or(Value::Unknown), |earlier, (assignment, _)| {
            self.term(Term::Either {
                latest: assignment.value.unwrap_or(Value::Unknown),
                when: assignment.step,
                earlier,
            })
        })
    }

    fn write(&mut self, slot: u32, value: Value) {
        if self.is_variable(slot) {
            self.push(Action::Assign(slot, value));
        }
        self.locals.assign(slot, value, self.next_step());
    }

    fn is_variable(&self, slot: u32) -> bool {
        let usage = self.module.usage(slot);
        let escapes = usage.contains(Usage::ESCAPES) && !usage.contains(Usage::TEMPORARY) && !self.own.contains(&slot);
        slot >= RESERVED_SLOTS && (usage.contains(Usage::NAMED) || escapes)
    }

    fn compare(&mut self, comparison: Comparison, kind: Kind, a: Value, b: Value) -> Value {
        self.term(Term::Operation(Operator::Compare(comparison, kind), a, b))
    }

    fn term(&mut self, term: Term) -> Value {
        let size = |value| if let Value::Term(index) = value { self.term_sizes[index as usize] } else { 1 };
        let size = match term {
            Term::Operation(_, a, b) | Term::Either { latest: a, earlier: b, .. } => size(a) + size(b),
            Term::Address(entity, _) => size(entity) + 1,
        };
        if size > MAX_TERM_SIZE {
            return Value::Unknown;
        }
        self.term_sizes.push(size);
        self.outline.terms.push(term);
        Value::Term(self.outline.terms.len() as u32 - 1)
    }

    fn next_step(&self) -> u32 {
        self.outline.steps.len() as u32
    }

    fn push(&mut self, action: Action) {
        self.outline.steps.push(Step { site: self.site, action });
    }
}
