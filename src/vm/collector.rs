//! Finds the strings that are still held, and has the others freed.
//!
//! That happens between calls, once enough garbage has gathered. In the middle of a call it happens only at a limit,
//! and then the [roots](crate::isa::ir::Inst::Keep) of the running functions count too.

use std::cell::RefCell;

use fixedbitset::FixedBitSet;

use super::Machine;
use super::memory::MAX_ROOTS;
use crate::isa::ir::Body;
use crate::value::{Str, Value};

/// What looking at a string takes from the loop budget, and looking at so many bytes of memory takes 1.
const STRING_COST: usize = 8;
const BYTES_SEARCHED_PER_COST: usize = 4;

/// What holds strings besides QuakeC's memory.
#[derive(Debug, Default)]
pub(super) struct Roots {
    /// The most roots that a function has.
    per_call: u32,
    /// Words that the VM has set aside while it calls.
    held: Vec<u32>,
    /// The strings that the host has asked for since it last made a call, or since its builtin was called.
    pub fresh: Vec<Str>,
    /// The strings whose text the host has had pointers to since the last collection between calls.
    shown: RefCell<FixedBitSet>,
}

/// How much had been set aside at one time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held(usize);

impl Roots {
    pub fn make_room_for(&mut self, body: &Body) {
        self.per_call = self.per_call.max(body.roots);
    }

    #[inline]
    pub fn mark(&self) -> Held {
        Held(self.held.len())
    }

    /// Keeps the strings among some words from being collected, until an earlier mark is released.
    #[inline]
    pub fn hold(&mut self, words: impl IntoIterator<Item = u32>) {
        self.held.extend(words);
    }

    #[inline]
    pub fn release(&mut self, mark: Held) {
        self.held.truncate(mark.0);
    }
}

/// The words of some memory.
#[inline]
pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks_exact(4).map(u32::read)
}

impl Machine {
    /// Frees the strings that no word of memory holds. No call may be running.
    #[cold]
    pub(super) fn collect_between_calls(&mut self) {
        self.roots.shown.get_mut().clear();
        let (held, searched) = self.strings_in_memory();
        self.finish_collection(&held, searched);
    }

    /// Frees the strings that neither memory nor a running call holds.
    #[cold]
    pub(super) fn collect_at_limit(&mut self) {
        if self.roots.per_call > MAX_ROOTS {
            return;
        }
        let (mut held, searched) = self.strings_in_memory();
        let (layout, depths) = (self.memory.layout, self.fuel.depth()..=self.full_fuel.depth());
        let addresses = depths.flat_map(|depth| (0..self.roots.per_call).map(move |root| layout.root(root, depth)));
        let stack = words(self.memory.bytes(layout.stack, self.saved_locals.reserved as usize));
        let in_calls =
            addresses.map(|address| self.memory.read(address)).chain(self.saved_locals.values()).chain(stack);
        let in_host = self.roots.held.iter().copied().chain(self.roots.fresh.iter().map(|string| string.0));
        held.extend(in_calls.chain(in_host).filter_map(|word| self.strings.index_of(Str(word))));
        held.union_with(self.roots.shown.get_mut());
        self.finish_collection(&held, searched);
    }

    /// Keeps a string's text where it is until the host's next outermost call, for a host that gets a pointer to it.
    #[cfg(feature = "capi")]
    pub(crate) fn keep_text(&self, string: Str) {
        if let Some(index) = self.strings.index_of(string) {
            self.roots.shown.borrow_mut().grow_and_insert(index);
        }
    }

    fn finish_collection(&mut self, held: &FixedBitSet, searched: usize) {
        self.charge_for(STRING_COST * held.len() + searched / BYTES_SEARCHED_PER_COST);
        self.free_strings_except(held, searched);
    }

    /// The strings that are pinned or in memory, and how many bytes were searched.
    fn strings_in_memory(&self) -> (FixedBitSet, usize) {
        let (mut held, mut searched) = (self.strings.pinned.clone(), 0);
        held.grow(self.strings.made.len());
        for region in self.regions_in_use() {
            searched += region.len();
            held.extend(words(region).filter_map(|word| self.strings.index_of(Str(word))));
        }
        (held, searched)
    }
}
