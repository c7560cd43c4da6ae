//! Takes a snapshot.

use super::books::{SavedEntities, SavedHeap, SavedStrings};
use super::progs::{SavedField, SavedProgs};
use super::{Addresses, Snapshot};
use crate::format::type_number;
use crate::link::{FieldInfo, Relocation};
use crate::value::Func;
use crate::vm::addons::SavedAddons;
use crate::vm::memory::Layout;
use crate::vm::objects::SavedObjects;
use crate::vm::{Error, Host, Machine, Vm};

impl Addresses {
    pub(super) fn of(&Layout { entities, globals, stack, heap, .. }: &Layout) -> Self {
        Self { entities, globals, stack, heap }
    }
}

impl<H: Host> Vm<H> {
    /// Everything that decides what the QuakeC will do, apart from the host's own state. It can be taken between calls,
    /// once the world exists.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        if self.nesting > 0 || self.entity_count() == 0 {
            return Err(Error::Refused("a game can be saved only between calls, once it has entities".to_owned()));
        }
        if self.roster.is_stale {
            self.settle();
        }
        let (layout, host_functions) = (self.memory.layout, self.host_functions());
        let progs = self.progs().iter().map(|unit| {
            let before = host_functions.partition_point(|function| function.0 < unit.first_function);
            SavedProgs::of(unit, Some(self.number_of(unit.id)).filter(|&number| number != u32::MAX), before as u32)
        });
        let field = |own: &FieldInfo| SavedField((*own.name).into(), type_number(own.ty), own.offset, own.progs.0);
        let stack = self.memory.bytes(layout.stack, (layout.heap - layout.stack) as usize);
        let words_in_use = stack.as_chunks().0.iter().rposition(|&words| words != [0; 16]).map_or(0, |last| last + 1);
        Ok(Snapshot {
            is_big_endian: cfg!(target_endian = "big"),
            addresses: Addresses::of(&layout),
            progs: progs.collect(),
            host_functions: host_functions.iter().map(|&function| self.function_name(function).into()).collect(),
            fields: self.fields().iter().map(field).collect(),
            field_words: self.plan.fields().words(),
            globals: self.memory.bytes(layout.globals, 4 * self.plan.global_words() as usize).into(),
            linked_globals: self.values_that_linking_repeats().into_iter().flat_map(u32::to_ne_bytes).collect(),
            published: self.system_copies.published.clone().into(),
            system_copies: self.watched_copies().map(|(progs, name)| (progs, name.into())).collect(),
            entities: SavedEntities::of(self),
            strings: SavedStrings::of(self),
            heap: SavedHeap::of(self),
            stack: stack[..16 * words_in_use].into(),
            objects: SavedObjects::of(self),
            addons: SavedAddons::of(self),
        })
    }
}

impl Machine {
    /// The function values that belong to no progs, in ascending order.
    pub(super) fn host_functions(&self) -> Vec<Func> {
        let mut functions: Vec<Func> = self.functions.names.keys().copied().collect();
        functions.sort_unstable();
        functions
    }

    /// A bodyless function is bound to whatever hook was in place at the time, which linking again would not find.
    fn values_that_linking_repeats(&self) -> Vec<u32> {
        let mut values = self.linked_values.clone();
        for unit in self.progs() {
            let externs =
                unit.relocations.iter().filter(|(_, relocation)| matches!(relocation, Relocation::Extern(..)));
            externs.for_each(|(slot, _)| values[(unit.first_global + slot) as usize] = 0);
        }
        values
    }

    /// The progs and the name of each copy of a system global that is kept up.
    fn watched_copies(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.progs()[0].module.globals().flat_map(move |(name, symbol)| {
            let copies = self.system_copies.copies.get(symbol.slot as usize);
            copies.into_iter().flatten().map(move |(progs, _)| (progs.0, name))
        })
    }
}
