//! Steps through the statements.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;

use super::measures::Measures;
use super::memory::{Memory, Word};
use crate::analysis::Module;
use crate::analysis::outline::{Action, Operator, runs_code};
use crate::analysis::trace::Site;
use crate::check::flow::{Flow, Place, fold};
use crate::check::risks::numbers::{ERROR, FTOS, REMOVE, SPAWN, VTOS, WRITE_BYTE, WRITE_ENTITY, WRITE_STRING};
use crate::isa::{Comparison, Instruction, Kind, Meaning, RETURN_SLOT, argument_slot};
use crate::link::ProgsId;

/// How many statements one stretch is followed for, and how deep.
const MAX_STATEMENTS: u64 = 400_000;
const MAX_DEPTH: usize = 1100;
const FEW_FRAMES: usize = 8;
/// The fewest bytes that `WriteByte` and the seven after it write.
const BYTES_WRITTEN: [u64; 8] = [1, 1, 2, 4, 2, 1, 1, 2];

/// A function, and those of its first arguments that are known.
type CallKey = (u32, [Option<u32>; 3]);

struct Frame {
    call: Site,
    key: CallKey,
    since: u64,
}

pub(in crate::check::risks) struct Preview<'f, 'a> {
    flow: &'f Flow<'a>,
    progs: ProgsId,
    module: &'a Module,
    frames: Vec<Frame>,
    memory: Memory<'f, 'a>,
    at: Site,
    /// When a computed value last decided a branch.
    last_decision: u64,
    /// When the stretch started, and when it last looped, recursed or made a string.
    start: u64,
    last_event: u64,
    /// The calls that did none of that. They are not followed again, except by a stretch that has.
    idle: HashSet<CallKey>,
    texts: u64,
    entities: u64,
    measures: Measures,
    /// The statements that some stretch has run as its own.
    pub covered: FixedBitSet,
}

impl<'f, 'a> Preview<'f, 'a> {
    pub(in crate::check::risks) fn new(flow: &'f Flow<'a>, progs: ProgsId) -> Self {
        let (module, memory) = (flow.module(progs), Memory::new(flow, progs));
        let (at, covered) = (Site { function: 0, statement: 0 }, FixedBitSet::with_capacity(module.code().len()));
        let (frames, last_decision, start, last_event, idle, texts, entities, measures) = Default::default();
        Self {
            flow,
            progs,
            module,
            frames,
            memory,
            at,
            last_decision,
            start,
            last_event,
            idle,
            texts,
            entities,
            measures,
            covered,
        }
    }

    pub(in crate::check::risks) fn run(&mut self, start: Site) -> Measures {
        self.frames.clear();
        self.memory.clear();
        self.entities = 0;
        (self.at, self.measures.busiest) = (start, start.statement);
        (self.last_decision, self.last_event, self.start) = (self.memory.moment, 0, self.memory.moment);
        loop {
            if self.measures.statements >= MAX_STATEMENTS || self.frames.len() >= MAX_DEPTH {
                self.measures.is_unfinished = true;
                self.measures.is_endless = self.memory.moment - self.last_decision > MAX_STATEMENTS / 2;
                break;
            }
            if self.frames.is_empty() {
                self.covered.insert(self.at.statement as usize);
            }
            (self.memory.moment, self.measures.statements) = (self.memory.moment + 1, self.measures.statements + 1);
            if self.statement().is_none() {
                break;
            }
        }
        std::mem::take(&mut self.measures)
    }

    /// Gives `None` at the end of the stretch.
    fn statement(&mut self) -> Option<()> {
        let instruction = &self.module.code()[self.at.statement as usize];
        let ([a, b, c], written) = (instruction.operands, instruction.written());
        let word = match instruction.meaning() {
            Meaning::Return => return self.leave(self.memory.read(a)),
            Meaning::Goto => return self.jump(a),
            Meaning::If(Kind::Int, is_taken_if_true) => return self.branch(self.memory.read(a), is_taken_if_true, b),
            Meaning::If(Kind::Float, is_taken_if_true) => {
                return self.branch(
                    self.operate(Operator::Compare(Comparison::Ne, Kind::Float), a, 0),
                    is_taken_if_true,
                    b,
                );
            }
            _ if instruction.jump_target().is_some() => return self.skip(),
            Meaning::Call(_) | Meaning::CallWith(_) => return self.call(instruction),
            Meaning::Assign(from, to) if from == to => self.memory.read(a),
            Meaning::Binary(op, Kind::Float, Kind::Float, Kind::Float) => self.operate(Operator::Arith(op), a, b),
            Meaning::Update(op, Kind::Float, Kind::Float) => self.operate(Operator::Arith(op), b, a),
            Meaning::Compare(comparison, kind, other, Kind::Float) if kind == other => {
                [a, b].into_iter().for_each(|slot| self.use_text(slot));
                self.operate(Operator::Compare(comparison, kind), a, b)
            }
            Meaning::Not(kind, Kind::Float) => self.operate(Operator::Compare(Comparison::Eq, kind), a, 0),
            Meaning::FieldAddress => {
                self.memory.field(a, b).map_or(Word::Unknown, |(entity, field)| Word::Address(entity, field))
            }
            Meaning::LoadField(Kind::String) => self.memory.load(a, b).unwrap_or_default(),
            Meaning::StoreField(_) => {
                let address = self.memory.field(a, b);
                self.memory.store(address, c)
            }
            Meaning::StorePointer(..) => {
                let address =
                    if let Word::Address(entity, field) = self.memory.read(b) { Some((entity, field)) } else { None };
                self.memory.store(address, a)
            }
            _ => Word::Unknown,
        };
        written
            .clone()
            .for_each(|slot| self.memory.write(slot, if slot == written.start { word } else { Word::Unknown }));
        self.at.statement += 1;
        Some(())
    }

    fn operate(&self, operator: Operator, a: u32, b: u32) -> Word {
        let (a, b) = (self.memory.read(a), self.memory.read(b));
        match a.bits().zip(b.bits()).and_then(|(a, b)| fold(operator, a, b)) {
            Some(bits) if matches!((operator, a, b), (Operator::Compare(..), Word::Constant(_), Word::Constant(_))) => {
                Word::Constant(bits)
            }
            bits => bits.map_or(Word::Unknown, Word::Computed),
        }
    }

    fn branch(&mut self, test: Word, is_taken_if_true: bool, target: u32) -> Option<()> {
        let Some(bits) = test.bits() else { return self.skip() };
        if let Word::Computed(_) = test {
            self.last_decision = self.memory.moment;
        }
        if (bits != 0) == is_taken_if_true {
            return self.jump(target);
        }
        (self.measures.branches, self.at.statement) = (self.measures.branches + 1, self.at.statement + 1);
        Some(())
    }

    fn jump(&mut self, target: u32) -> Option<()> {
        if target <= self.at.statement {
            (self.last_event, self.measures.busiest) = (self.memory.moment, self.own_statement());
        }
        (self.measures.jumps, self.measures.branches) = (self.measures.jumps + 1, self.measures.branches + 1);
        self.at.statement = target;
        Some(())
    }

    /// Goes on where the ways of a branch meet, or else in the caller.
    fn skip(&mut self) -> Option<()> {
        let join = match self.flow.step(self.flow.place(self.progs, self.at)).action {
            Action::Branch { join, .. } => join.map(|step| self.flow.step(Place { progs: self.progs, step }).site),
            _ => None,
        };
        let blocks = self.module.blocks(self.at.function);
        let Some(join) =
            join.map(|site| blocks[blocks.partition_point(|block| block.start <= site.statement) - 1].start)
        else {
            return self.abandon();
        };
        let skipped = self.at.statement..join;
        self.flow.spend(skipped.len()).then_some(())?;
        for instruction in &self.module.code()[skipped.start as usize..skipped.end as usize] {
            let (target, meaning) = (instruction.jump_target(), instruction.meaning());
            // Where a loop ends cannot be told from a jump out of it.
            if target.is_some_and(|target| !(skipped.start..=skipped.end).contains(&target)) {
                return self.abandon();
            }
            if instruction.is_call() || matches!(meaning, Meaning::StorePointer(..) | Meaning::StoreField(_)) {
                self.forget_what_code_changes(instruction);
            }
            // The statements between two blocks may be no code at all.
            let slots = self.module.slot_count();
            instruction.written().filter(|&slot| slot < slots).for_each(|slot| self.memory.write(slot, Word::Unknown));
        }
        self.at.statement = join;
        Some(())
    }

    fn abandon(&mut self) -> Option<()> {
        self.forget();
        self.leave(Word::Unknown)
    }

    /// For a store or a call that is not followed.
    fn forget_what_code_changes(&mut self, instruction: &Instruction) {
        let callee = self
            .flow
            .fixed(self.progs, instruction.operands[0])
            .filter(|callee| self.module.functions().contains(callee));
        match callee.filter(|_| instruction.is_call()).and_then(|callee| self.module.builtin_number(callee)) {
            Some(REMOVE) => self.entities = 0,
            Some(number) if !runs_code(number) => {}
            _ if instruction.is_call() => self.forget(),
            _ => self.memory.forget_fields(),
        }
        self.memory.write(RETURN_SLOT, Word::Unknown);
    }

    fn call(&mut self, instruction: &Instruction) -> Option<()> {
        let (count, [slot, b, c]) = (usize::from(instruction.meaning().call_arguments()?), instruction.operands);
        if let Meaning::CallWith(_) = instruction.meaning() {
            (0..count)
                .zip([b, c])
                .for_each(|(index, slot)| self.memory.write(argument_slot(index), self.memory.read(slot)));
        }
        self.measures.branches += 1;
        let is_followed = |&callee: &u32| {
            self.module.functions().contains(&callee) && self.flow.hooks_on((self.progs, callee)).is_empty()
        };
        let callee = self.flow.fixed(self.progs, slot).filter(is_followed);
        match callee.map(|callee| (callee, self.module.builtin_number(callee))) {
            Some((callee, None)) if self.last_event > self.start || !self.idle.contains(&self.key(callee)) => {
                return self.enter(callee);
            }
            Some((_, Some(ERROR))) => {
                let is_refusal = !self.frames.is_empty() && self.flow.is_accessor((self.progs, self.at.function));
                self.measures.bad_index = is_refusal.then(|| self.own_statement());
                return None;
            }
            Some((_, Some(number))) => self.builtin(instruction, number, count),
            _ => self.forget_what_code_changes(instruction),
        }
        self.at.statement += 1;
        Some(())
    }

    fn key(&self, callee: u32) -> CallKey {
        let mut parameters = self.module.parameter_slots(callee);
        (
            callee,
            std::array::from_fn(|index| parameters.next().and_then(|_| self.memory.read(argument_slot(index)).bits())),
        )
    }

    fn builtin(&mut self, instruction: &Instruction, number: u32, count: usize) {
        (0..count).for_each(|index| self.use_text(argument_slot(index)));
        let (destination, statement) =
            (self.memory.read(argument_slot(0)).bits().map(f32::from_bits), self.own_statement());
        let value = self.memory.read(argument_slot(1)).bits();
        self.forget_what_code_changes(instruction);
        match (number, destination) {
            (FTOS | VTOS, _) => {
                (self.texts, self.last_event) = (self.texts + 1, self.memory.moment);
                self.memory.write(RETURN_SLOT, Word::Text(self.texts));
            }
            (SPAWN, _) => {
                self.entities += 1;
                self.measures.entities.raise(self.entities, statement);
            }
            (WRITE_BYTE..=WRITE_ENTITY, Some(destination @ 0.0..=3.0)) => {
                let text = value.filter(|_| number == WRITE_STRING).and_then(|bits| self.flow.text(self.progs, bits));
                let bytes = BYTES_WRITTEN[(number - WRITE_BYTE) as usize] + text.map_or(0, <[u8]>::len) as u64;
                let written = &mut self.measures.bytes[destination as usize];
                written.raise(written.amount + bytes, statement);
            }
            _ => {}
        }
    }

    fn enter(&mut self, function: u32) -> Option<()> {
        let locals = self.module.locals(function);
        self.flow.spend(locals.len() / 4).then_some(())?;
        let is_recursive = function == self.at.function
            || self.frames.iter().rev().take(8).any(|frame| frame.call.function == function);
        self.frames.push(Frame { call: self.at, key: self.key(function), since: self.memory.moment });
        let arguments: [Word; 8] = std::array::from_fn(|index| self.memory.read(argument_slot(index)));
        let saved = self.memory.save(locals);
        self.module
            .parameter_slots(function)
            .zip(arguments)
            .filter(|(slots, _)| !slots.is_empty())
            .for_each(|(slots, word)| self.memory.write(slots.start, word));
        if is_recursive || self.frames.len() > FEW_FRAMES {
            self.last_event = self.memory.moment;
        }
        let statement = self.own_statement();
        self.measures.depth.raise(self.frames.len() as u64 + 1, statement);
        self.measures.locals.raise(if is_recursive { saved as u64 } else { 0 }, statement);
        self.at = Site::entry(self.module, function);
        Some(())
    }

    fn leave(&mut self, result: Word) -> Option<()> {
        let frame = self.frames.pop()?;
        if self.last_event < frame.since && matches!(result, Word::Unknown | Word::Constant(0)) {
            self.idle.insert(frame.key);
        }
        self.memory.restore(self.module.locals(self.at.function));
        self.memory.write(RETURN_SLOT, result);
        self.at = Site { statement: frame.call.statement + 1, ..frame.call };
        Some(())
    }

    fn own_statement(&self) -> u32 {
        self.frames.first().map_or(self.at, |frame| frame.call).statement
    }

    fn use_text(&mut self, slot: u32) {
        if let Word::Text(made) = self.memory.read(slot) {
            let statement = self.own_statement();
            self.measures.text_age.raise(self.texts - made, statement);
        }
    }

    /// Forgets all that other code can change.
    fn forget(&mut self) {
        self.memory.forget(false);
        self.entities = 0;
    }
}
