//! All the state of a VM between calls, as data that can be stored.
//!
//! A snapshot holds memory word for word, and beside it the names of what each progs had where. Given the same progs,
//! it is put back as it was. Where one has been recompiled, [`migration`] follows the names.

mod migration;
mod progs;
mod restore;

use bstr::BString;
use serde::{Deserialize, Serialize};

use self::progs::{SavedField, SavedProgs};
use super::addons::SavedAddons;
use super::entities::saving::SavedEntities;
use super::heap::SavedHeap;
use super::memory::Layout;
use super::objects::SavedObjects;
use super::strings::saving::SavedStrings;
use super::{Error, Fault, Host, Machine, Vm};
use crate::format::type_number;
use crate::link::FieldInfo;
use crate::link::mutator::Origin;

pub(super) use self::migration::Migration;

/// The state of a VM, from [`Vm::snapshot`](super::Vm::snapshot). Any self-describing format of `serde` can store it.
/// One that has been read back need not be trusted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// The order of the bytes in all that is copied from memory.
    is_big_endian: bool,
    addresses: Addresses,
    /// Every progs that has been linked, in that order.
    progs: Vec<SavedProgs>,
    /// The names of the function values that belong to no progs, in ascending order.
    host_functions: Vec<BString>,
    fields: Vec<SavedField>,
    field_words: u32,
    /// The globals of all progs, and what they held when they were linked.
    globals: BString,
    linked_globals: BString,
    /// What the host last wrote to the system globals, and the addons' copies that follow it.
    published: BString,
    system_copies: Vec<(u32, BString)>,
    entities: SavedEntities,
    strings: SavedStrings,
    heap: SavedHeap,
    stack: BString,
    objects: SavedObjects,
    addons: SavedAddons,
}

/// Where the parts of memory started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Addresses {
    entities: u32,
    globals: u32,
    stack: u32,
    heap: u32,
}

/// An addon that a snapshot was taken with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Wanted<'a> {
    /// The name of its file, without folders.
    pub file: &'a str,
    /// How it came to be loaded.
    pub origin: Origin,
}

/// Why a snapshot cannot be restored. Its text is safe to show.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// Addons that were on cannot be found. Each comes with the reason.
    #[error("it needs {}", .0.iter().map(|(file, why)| format!("the addon {file} ({why})")).collect::<Vec<_>>().join(" and "))]
    MissingAddons(Vec<(String, String)>),
    /// The progs differ from those that it was taken with in a way that cannot be made up for.
    #[error("{0}")]
    Unfit(String),
    /// It contradicts itself in the part that is named.
    #[error("it is damaged: its {0} make no sense")]
    Damaged(&'static str),
    /// Its addons no longer fit together, or it exceeds this VM's limits.
    #[error(transparent)]
    Vm(#[from] Error),
}

impl From<Fault> for RestoreError {
    fn from(fault: Fault) -> Self {
        Self::Vm(fault.into())
    }
}

pub(super) type Restored<T = ()> = Result<T, RestoreError>;

/// Fails unless a part of the snapshot is sound.
pub(crate) fn ensure(is_sound: bool, part: &'static str) -> Restored {
    if is_sound { Ok(()) } else { Err(RestoreError::Damaged(part)) }
}

/// A word of what was copied from memory. Those past its end are zero.
fn word_at(bytes: &[u8], index: u32) -> u32 {
    bytes.as_chunks().0.get(index as usize).map_or(0, |&word| u32::from_ne_bytes(word))
}

impl Addresses {
    pub(super) fn of(&Layout { entities, globals, stack, heap, .. }: &Layout) -> Self {
        Self { entities, globals, stack, heap }
    }
}

impl<H: Host> Vm<H> {
    /// Everything that decides what the QuakeC will do, apart from the host's own state. It can be taken between calls,
    /// once the world exists.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        if self.is_running() || self.entity_count() == 0 {
            return Err(Error::Refused("a game can be saved only between calls, once it has entities".to_owned()));
        }
        self.bind_between_calls();
        // Every part is named, here and in each part's `save`, so that a new field does not compile until it is placed.
        let Machine {
            plan,
            memory,
            globals,
            strings,
            entities,
            heap,
            functions,
            // These are saved below, with the help of the others.
            objects: _,
            addons: _,
            stubs: _,
            // These follow from the host, the progs and the cvars.
            id: _,
            config: _,
            autocvars: _,
            probes: _,
            tier: _,
            referee: _,
            // These hold nothing between calls.
            roots: _,
            running: _,
            budget: _,
            _tail: _,
        } = &**self;
        let (layout, host_functions) = (memory.layout, Vec::from_iter(functions.of_host()));
        let (linked_globals, published, system_copies) = globals.save(plan);
        let progs = self.progs().iter().map(|unit| {
            let before = host_functions.partition_point(|function| function.0 < unit.first_function);
            SavedProgs::of(
                unit,
                Some(self.addons.number_of(unit.id)).filter(|&number| number != u32::MAX),
                before as u32,
            )
        });
        let field = |own: &FieldInfo| SavedField((*own.name).into(), type_number(own.ty), own.offset, own.progs.0);
        let stack = memory.bytes(layout.stack, (layout.heap - layout.stack) as usize);
        let words_in_use = stack.as_chunks().0.iter().rposition(|&words| words != [0; 16]).map_or(0, |last| last + 1);
        Ok(Snapshot {
            is_big_endian: cfg!(target_endian = "big"),
            addresses: Addresses::of(&layout),
            progs: progs.collect(),
            host_functions: host_functions.iter().map(|&function| self.function_name(function).into()).collect(),
            fields: self.fields().iter().map(field).collect(),
            field_words: plan.fields().words(),
            globals: memory.bytes(layout.globals, 4 * plan.global_words() as usize).into(),
            linked_globals,
            published,
            system_copies,
            entities: entities.save(self),
            strings: strings.save(),
            heap: heap.save(memory),
            stack: stack[..16 * words_in_use].into(),
            objects: SavedObjects::of(self),
            addons: SavedAddons::of(self),
        })
    }
}
