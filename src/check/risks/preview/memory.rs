//! What is known of the globals and fields while a stretch of code runs.

use std::ops::Range;

use foldhash::HashMap;

use crate::analysis::{Module, Usage};
use crate::check::flow::Flow;
use crate::link::ProgsId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Word {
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
    pub(super) const fn bits(self) -> Option<u32> {
        if let Self::Constant(bits) | Self::Computed(bits) = self { Some(bits) } else { None }
    }
}

pub(super) struct Memory<'f, 'a> {
    flow: &'f Flow<'a>,
    progs: ProgsId,
    module: &'a Module,
    /// Each with the moment at which it was written, so that forgetting takes no time.
    words: Vec<(Word, u64)>,
    /// The locals of the running functions, as they were before.
    saved: Vec<(Word, u64)>,
    /// The latest store to each field.
    fields: HashMap<u32, (u64, Word)>,
    pub moment: u64,
    /// Since when locals are known, and variables.
    known_since: (u64, u64),
}

impl<'f, 'a> Memory<'f, 'a> {
    pub(super) fn new(flow: &'f Flow<'a>, progs: ProgsId) -> Self {
        let (module, (saved, fields, moment, known_since)) = (flow.module(progs), Default::default());
        let words = vec![Default::default(); module.slot_count() as usize];
        Self { flow, progs, module, words, saved, fields, moment, known_since }
    }

    pub(super) fn field(&mut self, entity: u32, field: u32) -> Option<(u64, u32)> {
        if !matches!(self.read(entity), Word::Entity(_)) {
            self.write(entity, Word::Entity(self.moment));
        }
        let Word::Entity(entity) = self.read(entity) else { return None };
        Some((entity, self.read(field).bits()?))
    }

    pub(super) fn load(&mut self, entity: u32, field: u32) -> Option<Word> {
        let (entity, field) = self.field(entity, field)?;
        self.fields.get(&field).filter(|&&(owner, _)| owner == entity).map(|&(_, word)| word)
    }

    /// Only strings are remembered.
    pub(super) fn store(&mut self, address: Option<(u64, u32)>, source: u32) -> Word {
        match (address, self.read(source)) {
            (Some((entity, field)), word @ Word::Text(_)) => _ = self.fields.insert(field, (entity, word)),
            (Some((_, field)), _) => _ = self.fields.remove(&field),
            (None, _) => self.fields.clear(),
        }
        Word::Unknown
    }

    pub(super) fn read(&self, slot: u32) -> Word {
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

    pub(super) fn write(&mut self, slot: u32, word: Word) {
        self.words[slot as usize] = (word, self.moment);
    }

    /// Sets a function's locals aside, and tells how many words are set aside in all.
    pub(super) fn save(&mut self, locals: Range<u32>) -> usize {
        self.saved.extend_from_slice(&self.words[locals.start as usize..locals.end as usize]);
        locals.for_each(|slot| self.write(slot, Word::Unknown));
        self.saved.len()
    }

    pub(super) fn restore(&mut self, locals: Range<u32>) {
        let saved = self.saved.drain(self.saved.len() - locals.len()..);
        self.words[locals.start as usize..].iter_mut().zip(saved).for_each(|(word, saved)| *word = saved);
    }

    /// Forgets everything, the running functions included.
    pub(super) fn clear(&mut self) {
        self.saved.clear();
        self.forget(true);
    }

    /// Forgets variables and fields, and perhaps locals too.
    pub(super) fn forget(&mut self, with_locals: bool) {
        self.moment += 1;
        self.known_since = (if with_locals { self.moment } else { self.known_since.0 }, self.moment);
        self.forget_fields();
    }

    pub(super) fn forget_fields(&mut self) {
        self.fields.clear();
    }
}
