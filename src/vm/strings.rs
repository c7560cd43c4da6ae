//! Strings: the base's own, by their offsets in its file, and then those that are made later.
//!
//! Each text is made only once, and each value has a *class* that all values with its text share. So comparing strings
//! is comparing two words, even for an optimised base whose strings cannot be found to be relocated.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::Arc;

use bstr::ByteSlice;
use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Fault, Limits, Machine, Result};
use crate::analysis::Module;
use crate::value::Str;

/// The class of null and of every empty string. Class 0 means that the text must be compared.
const EMPTY_CLASS: u32 = 1;
/// A string of the base that starts inside another gets a class if it is shorter than this.
const CLASSIFIED_SUFFIX_BYTES: usize = 256;
/// What a string is taken to cost besides its text.
const OVERHEAD_BYTES: usize = 48;
/// How many bytes can be compared in the time that a statement takes.
const BYTES_COMPARED_FOR_A_STATEMENT: u64 = 8;
/// The least that is allocated between two collections.
const MIN_GARBAGE_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(super) struct Strings {
    base: Arc<Module>,
    /// The first value after the base's.
    first_made: u32,
    /// The strings that were made, each with its NUL. One that is free is empty.
    pub made: Vec<Box<[u8]>>,
    pub free: Vec<u32>,
    /// Those that are never collected: the literals of addons.
    pub pinned: FixedBitSet,
    /// One value for each text.
    by_text: HashTable<Str>,
    hasher: RandomState,
    bytes: usize,
    pub collect_at_bytes: usize,
    /// How much text has been compared byte by byte in this outermost call.
    pub compared_bytes: Cell<u64>,
}

impl Strings {
    pub fn new(base: Arc<Module>) -> Self {
        Self {
            first_made: base.progs().strings.len().max(1) as u32,
            by_text: HashTable::with_capacity(base.progs().globals.len()),
            base,
            made: Vec::new(),
            free: Vec::new(),
            pinned: FixedBitSet::new(),
            hasher: RandomState::default(),
            bytes: 0,
            collect_at_bytes: 0,
            compared_bytes: Cell::new(0),
        }
    }

    #[inline]
    pub fn is_static(&self, string: Str) -> bool {
        string.0 < self.first_made
    }

    /// Its place among the strings that were made, if it has one.
    #[inline]
    pub fn index_of(&self, string: Str) -> Option<usize> {
        Some(string.0.wrapping_sub(self.first_made) as usize).filter(|&index| index < self.made.len())
    }

    /// A string's bytes, and its NUL and whatever follows that.
    #[inline]
    pub fn terminated(&self, string: Str) -> Option<&[u8]> {
        match string.0.checked_sub(self.first_made) {
            None => self.base.progs().strings.get(string.0 as usize..),
            Some(index) => self.made.get(index as usize).map(|text| &**text),
        }
    }

    #[inline]
    pub fn wants_collecting(&self) -> bool {
        self.bytes >= self.collect_at_bytes
    }

    #[inline]
    fn text(&self, string: Str) -> &[u8] {
        text_of(&self.base, &self.made, self.first_made, string)
    }

    /// The value that has this text, which is `candidate` if there was none.
    fn representative(&mut self, text: &[u8], candidate: Str) -> Str {
        let Self { base, made, first_made, hasher, by_text, .. } = self;
        let text_of = |string: &Str| text_of(base, made, *first_made, *string);
        match by_text.entry(
            hasher.hash_one(text),
            |known| text_of(known) == text,
            |known| hasher.hash_one(text_of(known)),
        ) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(entry) => *entry.insert(candidate).get(),
        }
    }

    fn forget(&mut self, string: Str) {
        let hash = self.hasher.hash_one(self.text(string));
        if let Ok(entry) = self.by_text.find_entry(hash, |&known| known == string) {
            entry.remove();
        }
    }
}

#[inline]
fn text_of<'a>(base: &'a Module, made: &'a [Box<[u8]>], first_made: u32, string: Str) -> &'a [u8] {
    match string.0.checked_sub(first_made) {
        None => base.progs().string(string.0),
        Some(index) => made.get(index as usize).and_then(|text| text.split_last()).map_or(b"", |(_, text)| text),
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.find_byte(0).unwrap_or(bytes.len())]
}

impl Machine {
    /// The text of a string. A pointer reads as the text that it leads to, and any other value as empty.
    #[inline]
    pub fn string(&self, string: Str) -> &[u8] {
        if string.0 < self.memory.layout.entities {
            return self.strings.text(string);
        }
        until_nul(self.memory.up_to(|layout| layout.classes).get(string.0 as usize..).unwrap_or_default())
    }

    /// Whether two strings have the same text. Null and empty do.
    #[inline]
    pub fn same_text(&self, a: Str, b: Str) -> bool {
        match (self.class(a), self.class(b)) {
            (0, _) | (_, 0) => self.compare_text(a, b),
            (a, b) => a == b,
        }
    }

    /// A test for having the text of `wanted`. For many strings, it is faster than [`Self::same_text`].
    #[inline]
    pub fn has_text_of(&self, wanted: Str) -> impl Fn(Str) -> bool {
        let (layout, class) = (&self.memory.layout, self.class(wanted));
        let classified = if class == 0 { 0 } else { layout.string_values as usize };
        let classes: &[[u8; 4]] = self.memory.bytes(layout.classes, 4 * classified).as_chunks().0;
        move |string| match classes.get(string.0 as usize).map(|&class| u32::from_ne_bytes(class)) {
            None | Some(0) => self.compare_text(string, wanted),
            Some(other) => other == class,
        }
    }

    /// A comparison cannot fault. Once there has been too much of it, it gives up, and the call fails when it returns.
    #[cold]
    fn compare_text(&self, a: Str, b: Str) -> bool {
        if a == b || self.has_compared_too_much() {
            return a == b;
        }
        let (a, b) = (self.string(a), self.string(b));
        self.strings.compared_bytes.update(|bytes| bytes + (a.len() + b.len()) as u64);
        a == b
    }

    #[inline]
    pub(super) fn has_compared_too_much(&self) -> bool {
        self.strings.compared_bytes.get() / BYTES_COMPARED_FOR_A_STATEMENT > self.config.limits.loop_budget
    }

    /// A string with this text, up to its first NUL. It is never null.
    ///
    /// It lasts for as long as QuakeC holds it, and at least until the host's next outermost call. But at the
    /// limit on strings, one that QuakeC does not hold lasts only until a builtin is next called.
    pub fn intern(&mut self, text: &[u8]) -> Result<Str> {
        let text = until_nul(text);
        self.charge((text.len() / 4) as u32);
        let string = self.try_intern(text).map_or_else(|| self.intern_at_limit(text), Ok)?;
        self.roots.fresh.push(string);
        Ok(string)
    }

    #[cold]
    fn intern_at_limit(&mut self, text: &[u8]) -> Result<Str> {
        self.collect_at_limit();
        self.try_intern(text).ok_or_else(|| self.too_many_strings())
    }

    /// Gives `None` if a new string would pass a limit.
    #[inline]
    fn try_intern(&mut self, text: &[u8]) -> Option<Str> {
        let strings = &mut self.strings;
        let index = strings.free.last().copied().unwrap_or(strings.made.len() as u32);
        let candidate = Str(strings.first_made + index);
        let known = strings.representative(text, candidate);
        if known == candidate {
            if strings.free.pop().is_none() {
                strings.made.push(Box::default());
            }
            strings.made[index as usize] = [text, b"\0"].concat().into();
            strings.bytes += text.len() + OVERHEAD_BYTES;
            if candidate.0 >= self.memory.layout.string_values || strings.bytes > self.config.limits.string_bytes {
                self.free_string(index);
                return None;
            }
            self.set_class(candidate, class_of(text, candidate));
        }
        Some(known)
    }

    #[cold]
    fn too_many_strings(&mut self) -> Fault {
        let Limits { strings, string_bytes, .. } = self.config.limits;
        self.strings.collect_at_bytes = 0;
        Fault::limit(format!("there are more than {strings} strings, or {string_bytes} bytes of them"))
    }

    /// Like [`Self::intern`], and the string lasts as long as the VM.
    pub fn intern_for_good(&mut self, text: &[u8]) -> Result<Str> {
        let string = self.intern(text)?;
        if let Some(index) = string.0.checked_sub(self.strings.first_made) {
            self.strings.pinned.grow_and_insert(index as usize);
        }
        Ok(string)
    }

    /// Gives a class to each string of the base that one of its globals may hold.
    pub(super) fn classify_base_strings(&mut self) {
        let base = self.strings.base.clone();
        let table = &base.progs().strings;
        self.set_class(Str::NULL, EMPTY_CLASS);
        for string in base.progs().globals.iter().map(|&value| Str(value)) {
            let Some(tail) = table.get(string.0 as usize..).filter(|tail| !tail.is_empty() && self.class(string) == 0)
            else {
                continue;
            };
            if table[string.0 as usize - 1] == 0 || tail[..tail.len().min(CLASSIFIED_SUFFIX_BYTES)].contains(&0) {
                let text = until_nul(tail);
                let representative = self.strings.representative(text, string);
                self.set_class(string, class_of(text, representative));
            }
        }
    }

    /// Ends a collection that has searched so many bytes.
    pub(super) fn free_strings_except(&mut self, held: &FixedBitSet, searched: usize) {
        for index in held.zeroes() {
            if !self.strings.made[index].is_empty() {
                self.free_string(index as u32);
            }
        }
        // The next search is paid for by at least as much allocation, unless the limits are near.
        let (bytes, limits) = (self.strings.bytes, self.config.limits);
        let unused_values = limits.strings as usize - (self.strings.made.len() - self.strings.free.len());
        let room = (limits.string_bytes.saturating_sub(bytes)).min(unused_values * OVERHEAD_BYTES);
        self.strings.collect_at_bytes = bytes + bytes.max(searched).max(MIN_GARBAGE_BYTES).min(room / 2 + 1);
    }

    fn free_string(&mut self, index: u32) {
        let string = Str(self.strings.first_made + index);
        self.strings.forget(string);
        self.strings.bytes -= std::mem::take(&mut self.strings.made[index as usize]).len() - 1 + OVERHEAD_BYTES;
        if string.0 < self.memory.layout.string_values {
            self.set_class(string, 0);
            self.strings.free.push(index);
        } else {
            self.strings.made.pop();
        }
    }

    pub(super) fn offset_text(&mut self, string: Str, offset: i32) -> Result<Str> {
        if !self.is_made(string) {
            return Ok(Str(string.0.wrapping_add_signed(offset)));
        }
        let rest = self.string(string).get(offset as usize..).unwrap_or_default().to_vec();
        self.intern(&rest)
    }

    pub(super) fn text_distance(&self, part: Str, whole: Str) -> u32 {
        if self.is_made(part) || self.is_made(whole) {
            self.string(whole).len().wrapping_sub(self.string(part).len()) as u32
        } else {
            part.0.wrapping_sub(whole.0)
        }
    }

    pub(crate) fn is_made(&self, string: Str) -> bool {
        (self.strings.first_made..self.memory.layout.entities).contains(&string.0)
    }

    /// The class of a string, if it has one that will never change.
    #[cfg(feature = "jit")]
    pub(super) fn lasting_class(&self, string: Str) -> Option<u32> {
        let lasts = string
            .0
            .checked_sub(self.strings.first_made)
            .is_none_or(|index| self.strings.pinned.contains(index as usize));
        Some(self.class(string)).filter(|&class| lasts && class != 0)
    }

    #[inline]
    fn class(&self, string: Str) -> u32 {
        let layout = &self.memory.layout;
        if string.0 < layout.string_values { self.memory.read(layout.classes + 4 * string.0) } else { 0 }
    }

    fn set_class(&mut self, string: Str, class: u32) {
        self.memory.write(self.memory.layout.classes + 4 * string.0, class);
    }
}

fn class_of(text: &[u8], representative: Str) -> u32 {
    if text.is_empty() { EMPTY_CLASS } else { representative.0 + EMPTY_CLASS + 1 }
}
