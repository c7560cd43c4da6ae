//! Runs a stretch of code as far as its constants decide it, and measures what it needs.
//!
//! Nothing is known at the start. A branch that cannot be decided is skipped to where its ways meet, and what they
//! write is forgotten. So each measure is a lower bound, for whenever that stretch runs.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::numbers::{ERROR, FTOS, REMOVE, SPAWN, VTOS, WRITE_BYTE, WRITE_ENTITY, WRITE_STRING};
use crate::analysis::outline::{Action, Operator, runs_code};
use crate::analysis::trace::Site;
use crate::analysis::{Module, Usage};
use crate::check::flow::{Flow, Place, fold};
use crate::isa::{Comparison, Instruction, Kind, Meaning, RETURN_SLOT, argument_slot};
use crate::link::ProgsId;

/// How many statements one stretch is followed for, and how deep.
const MAX_STATEMENTS: u64 = 400_000;
const MAX_DEPTH: usize = 1100;
const FEW_FRAMES: usize = 8;
/// The fewest bytes that `WriteByte` and the seven after it write.
const BYTES_WRITTEN: [u64; 8] = [1, 1, 2, 4, 2, 1, 1, 2];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Word {
    #[default]
    Unknown,
    Constant(u32),
    /// A number that comes of arithmetic, and so may differ from round to round.
    Computed(u32),
    /// The short-lived string that was made when there had been so many.
    Text(u64),
    /// Some entity, told from others by the moment at which it was first seen.
    Entity(u64),
    Address(u64, u32),
}

impl Word {
    const fn bits(self) -> Option<u32> {
        if let Self::Constant(bits) | Self::Computed(bits) = self { Some(bits) } else { None }
    }
}

/// The most that a stretch has needed of something, and the statement of its own function at which it did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Peak {
    pub amount: u64,
    pub statement: u32,
}

#[derive(Debug, Default)]
pub(super) struct Measures {
    pub statements: u64,
    pub jumps: u64,
    pub branches: u64,
    /// The statement of its own function at which it last looped.
    pub busiest: u32,
    /// Whether it was still going when it was left, and whether nothing that changes kept it going.
    pub is_unfinished: bool,
    pub is_endless: bool,
    pub depth: Peak,
    /// Words of locals, in a recursion.
    pub locals: Peak,
    pub entities: Peak,
    /// By `MSG_*` number.
    pub bytes: [Peak; 4],
    /// How many short-lived strings were made after one that was then used.
    pub text_age: Peak,
}

/// A function, and those of its first arguments that are known.
type CallKey = (u32, [Option<u32>; 3]);

struct Frame {
    call: Site,
    key: CallKey,
    since: u64,
    /// Where the callee's saved locals start.
    saved: usize,
}

pub(super) struct Preview<'f, 'a> {
    flow: &'f Flow<'a>,
    progs: ProgsId,
    module: &'a Module,
    /// Each with the moment at which it was written.
    words: Vec<(Word, u64)>,
    /// The latest store to each field.
    fields: HashMap<u32, (u64, Word)>,
    frames: Vec<Frame>,
    saved: Vec<(Word, u64)>,
    at: Site,
    moment: u64,
    /// Since when locals are known, and variables.
    known_since: (u64, u64),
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
    pub(super) fn new(flow: &'f Flow<'a>, progs: ProgsId) -> Self {
        let module = flow.module(progs);
        let (words, covered) =
            (vec![Default::default(); module.slot_count() as usize], FixedBitSet::with_capacity(module.code().len()));
        let (fields, frames, saved, moment, known_since, last_decision, texts, entities, measures) = Default::default();
        let (at, (start, last_event, idle)) = (Site { function: 0, statement: 0 }, Default::default());
        Self {
            start,
            last_event,
            idle,
            flow,
            progs,
            module,
            words,
            fields,
            frames,
            saved,
            at,
            moment,
            known_since,
            last_decision,
            texts,
            entities,
            measures,
            covered,
        }
    }

    pub(super) fn run(&mut self, start: Site) -> Measures {
        self.frames.clear();
        self.saved.clear();
        self.forget(true);
        (self.at, self.measures.busiest) = (start, start.statement);
        (self.last_decision, self.last_event, self.start) = (self.moment, 0, self.moment);
        loop {
            if self.measures.statements >= MAX_STATEMENTS || self.frames.len() >= MAX_DEPTH {
                self.measures.is_unfinished = true;
                self.measures.is_endless = self.moment - self.last_decision > MAX_STATEMENTS / 2;
                break;
            }
            if self.frames.is_empty() {
                self.covered.insert(self.at.statement as usize);
            }
            (self.moment, self.measures.statements) = (self.moment + 1, self.measures.statements + 1);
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
            Meaning::Return => return self.leave(self.read(a)),
            Meaning::Goto => return self.jump(a),
            Meaning::If(Kind::Int, is_taken_if_true) => return self.branch(self.read(a), is_taken_if_true, b),
            Meaning::If(Kind::Float, is_taken_if_true) => {
                return self.branch(
                    self.operate(Operator::Compare(Comparison::Ne, Kind::Float), a, 0),
                    is_taken_if_true,
                    b,
                );
            }
            _ if instruction.jump_target().is_some() => return self.skip(),
            Meaning::Call(_) | Meaning::CallWith(_) => return self.call(instruction),
            Meaning::Assign(from, to) if from == to => self.read(a),
            Meaning::Binary(op, Kind::Float, Kind::Float, Kind::Float) => self.operate(Operator::Arith(op), a, b),
            Meaning::Update(op, Kind::Float, Kind::Float) => self.operate(Operator::Arith(op), b, a),
            Meaning::Compare(comparison, kind, other, Kind::Float) if kind == other => {
                [a, b].into_iter().for_each(|slot| self.use_text(slot));
                self.operate(Operator::Compare(comparison, kind), a, b)
            }
            Meaning::Not(kind, Kind::Float) => self.operate(Operator::Compare(Comparison::Eq, kind), a, 0),
            Meaning::FieldAddress => {
                self.field(a, b).map_or(Word::Unknown, |(entity, field)| Word::Address(entity, field))
            }
            Meaning::LoadField(Kind::String) => self.load(a, b).unwrap_or_default(),
            Meaning::StoreField(_) => {
                let address = self.field(a, b);
                self.store(address, c)
            }
            Meaning::StorePointer(..) => {
                let address =
                    if let Word::Address(entity, field) = self.read(b) { Some((entity, field)) } else { None };
                self.store(address, a)
            }
            _ => Word::Unknown,
        };
        written.clone().for_each(|slot| self.write(slot, if slot == written.start { word } else { Word::Unknown }));
        self.at.statement += 1;
        Some(())
    }

    fn operate(&self, operator: Operator, a: u32, b: u32) -> Word {
        let (a, b) = (self.read(a), self.read(b));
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
            self.last_decision = self.moment;
        }
        if (bits != 0) == is_taken_if_true {
            return self.jump(target);
        }
        (self.measures.branches, self.at.statement) = (self.measures.branches + 1, self.at.statement + 1);
        Some(())
    }

    fn jump(&mut self, target: u32) -> Option<()> {
        if target <= self.at.statement {
            (self.last_event, self.measures.busiest) = (self.moment, self.own_statement());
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
            self.forget(false);
            return self.leave(Word::Unknown);
        };
        let skipped = self.at.statement..join;
        self.flow.spend(skipped.len()).then_some(())?;
        for instruction in &self.module.code()[skipped.start as usize..skipped.end as usize] {
            let (target, meaning) = (instruction.jump_target(), instruction.meaning());
            if target.is_some_and(|target| !(skipped.start..=skipped.end).contains(&target)) {
                self.forget(true);
            } else if instruction.is_call() || matches!(meaning, Meaning::StorePointer(..) | Meaning::StoreField(_)) {
                self.forget_what_code_changes(instruction);
            }
            // The statements between two blocks may be no code at all.
            let slots = self.module.slot_count();
            instruction.written().filter(|&slot| slot < slots).for_each(|slot| self.write(slot, Word::Unknown));
        }
        self.at.statement = join;
        Some(())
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
            _ if instruction.is_call() => self.forget(false),
            _ => self.fields.clear(),
        }
        self.write(RETURN_SLOT, Word::Unknown);
    }

    fn call(&mut self, instruction: &Instruction) -> Option<()> {
        let (count, [slot, b, c]) = (usize::from(instruction.meaning().call_arguments()?), instruction.operands);
        if let Meaning::CallWith(_) = instruction.meaning() {
            (0..count).zip([b, c]).for_each(|(index, slot)| self.write(argument_slot(index), self.read(slot)));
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
            Some((_, Some(ERROR))) => return None,
            Some((_, Some(number))) => self.builtin(instruction, number, count),
            _ => self.forget_what_code_changes(instruction),
        }
        self.at.statement += 1;
        Some(())
    }

    fn key(&self, callee: u32) -> CallKey {
        let mut parameters = self.module.parameter_slots(callee);
        (callee, std::array::from_fn(|index| parameters.next().and_then(|_| self.read(argument_slot(index)).bits())))
    }

    fn builtin(&mut self, instruction: &Instruction, number: u32, count: usize) {
        (0..count).for_each(|index| self.use_text(argument_slot(index)));
        let (destination, statement) = (self.read(argument_slot(0)).bits().map(f32::from_bits), self.own_statement());
        let value = self.read(argument_slot(1)).bits();
        self.forget_what_code_changes(instruction);
        match (number, destination) {
            (FTOS | VTOS, _) => {
                (self.texts, self.last_event) = (self.texts + 1, self.moment);
                self.write(RETURN_SLOT, Word::Text(self.texts));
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
        self.frames.push(Frame { call: self.at, key: self.key(function), since: self.moment, saved: self.saved.len() });
        self.saved.extend_from_slice(&self.words[locals.start as usize..locals.end as usize]);
        let arguments: [Word; 8] = std::array::from_fn(|index| self.read(argument_slot(index)));
        locals.for_each(|slot| self.write(slot, Word::Unknown));
        self.module
            .parameter_slots(function)
            .zip(arguments)
            .filter(|(slots, _)| !slots.is_empty())
            .for_each(|(slots, word)| self.write(slots.start, word));
        if is_recursive || self.frames.len() > FEW_FRAMES {
            self.last_event = self.moment;
        }
        let statement = self.own_statement();
        self.measures.depth.raise(self.frames.len() as u64 + 1, statement);
        self.measures.locals.raise(if is_recursive { self.saved.len() as u64 } else { 0 }, statement);
        self.at = Site::entry(self.module, function);
        Some(())
    }

    fn leave(&mut self, result: Word) -> Option<()> {
        let (frame, first) = (self.frames.pop()?, self.module.locals(self.at.function).start as usize);
        if self.last_event < frame.since && matches!(result, Word::Unknown | Word::Constant(0)) {
            self.idle.insert(frame.key);
        }
        let saved = self.saved.drain(frame.saved..);
        self.words[first..].iter_mut().zip(saved).for_each(|(word, saved)| *word = saved);
        self.write(RETURN_SLOT, result);
        self.at = Site { statement: frame.call.statement + 1, ..frame.call };
        Some(())
    }

    fn own_statement(&self) -> u32 {
        self.frames.first().map_or(self.at, |frame| frame.call).statement
    }

    fn use_text(&mut self, slot: u32) {
        if let Word::Text(made) = self.read(slot) {
            let statement = self.own_statement();
            self.measures.text_age.raise(self.texts - made, statement);
        }
    }

    fn field(&mut self, entity: u32, field: u32) -> Option<(u64, u32)> {
        if !matches!(self.read(entity), Word::Entity(_)) {
            self.write(entity, Word::Entity(self.moment));
        }
        let Word::Entity(entity) = self.read(entity) else { return None };
        Some((entity, self.read(field).bits()?))
    }

    fn load(&mut self, entity: u32, field: u32) -> Option<Word> {
        let (entity, field) = self.field(entity, field)?;
        self.fields.get(&field).filter(|&&(owner, _)| owner == entity).map(|&(_, word)| word)
    }

    /// Only strings are remembered.
    fn store(&mut self, address: Option<(u64, u32)>, source: u32) -> Word {
        match (address, self.read(source)) {
            (Some((entity, field)), word @ Word::Text(_)) => _ = self.fields.insert(field, (entity, word)),
            (Some((_, field)), _) => _ = self.fields.remove(&field),
            (None, _) => self.fields.clear(),
        }
        Word::Unknown
    }

    fn read(&self, slot: u32) -> Word {
        let (usage, (word, written)) = (self.module.usage(slot), self.words[slot as usize]);
        let since =
            if usage.intersects(Usage::NAMED | Usage::ESCAPES) { self.known_since.1 } else { self.known_since.0 };
        match self.flow.fixed(self.progs, slot) {
            Some(bits) => Word::Constant(bits),
            None if written < since || usage.intersects(Usage::ADDRESSED | Usage::ADDRESSED_LOCAL) => Word::Unknown,
            None if matches!(word, Word::Constant(_) | Word::Computed(_))
                && self.flow.is_set_outside(self.progs, slot) =>
            {
                Word::Unknown
            }
            None => word,
        }
    }

    fn write(&mut self, slot: u32, word: Word) {
        self.words[slot as usize] = (word, self.moment);
    }

    /// Forgets variables, fields and entities, and perhaps locals too.
    fn forget(&mut self, with_locals: bool) {
        self.moment += 1;
        self.known_since = (if with_locals { self.moment } else { self.known_since.0 }, self.moment);
        self.entities = 0;
        self.fields.clear();
    }
}

impl Peak {
    fn raise(&mut self, amount: u64, statement: u32) {
        if amount > self.amount {
            *self = Self { amount, statement };
        }
    }
}
