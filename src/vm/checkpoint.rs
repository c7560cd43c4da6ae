//! Copies of a VM's state, to go back to when a change to its addons fails.

use super::addons::Roster;
use super::collector::{Held, words};
use super::entities::Entities;
use super::globals::Autocvars;
use super::objects::Objects;
use super::pointers::Heap;
use super::{Hook, Machine};
use crate::link::{PlanMark, ProgsId};
use crate::value::Str;

/// Everything of a VM that QuakeC can change. It must be committed or rolled back.
pub(super) struct Checkpoint {
    plan: PlanMark,
    /// The bytes at each address.
    regions: Vec<(u32, Vec<u8>)>,
    /// Releases the strings in those.
    held: Held,
    entities: Entities,
    entity_limit: u32,
    objects: Objects,
    heap: Heap,
    autocvars: Autocvars,
    hooks: Vec<Hook>,
    roster: Roster,
    last_initialised: ProgsId,
}

impl Checkpoint {
    /// The time that making it and going back to it take.
    pub fn cost(&self) -> usize {
        let bytes: usize = self.regions.iter().map(|(_, bytes)| bytes.len()).sum();
        bytes + self.objects.bytes() + 32 * self.heap.blocks.len() + 64 * self.hooks.len()
    }
}

impl Machine {
    pub(super) fn checkpoint(&mut self) -> Checkpoint {
        self.open_checkpoints += 1;
        let copy = |(address, length): (u32, u32)| (address, self.memory.bytes(address, length as usize).to_vec());
        let (regions, held): (Vec<_>, _) = (self.spans_in_use().map(copy).collect(), self.roots.mark());
        let all = regions.iter().flat_map(|(_, bytes)| words(bytes));
        self.roots.hold(all.filter(|&word| self.strings.index_of(Str(word)).is_some()));
        Checkpoint {
            plan: self.plan.mark(),
            regions,
            held,
            entities: self.entities.clone(),
            entity_limit: self.memory.control().entity_limit,
            objects: self.objects.clone(),
            heap: self.heap.clone(),
            autocvars: self.autocvars.clone(),
            hooks: self.hooks.clone(),
            roster: self.roster.clone(),
            last_initialised: self.last_initialised,
        }
    }

    pub(super) fn commit(&mut self, checkpoint: Checkpoint) {
        self.roots.release(checkpoint.held);
        self.open_checkpoints -= 1;
    }

    /// A progs that was linked since stays in memory, where nothing can reach it.
    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.roots.release(checkpoint.held);
        self.open_checkpoints -= 1;
        for plane in self.planes() {
            let length = self.memory.control().entity_limit;
            self.memory.bytes_mut(plane, length as usize).fill(0);
        }
        for (address, bytes) in checkpoint.regions {
            self.memory.bytes_mut(address, bytes.len()).copy_from_slice(&bytes);
        }
        self.plan.go_back_to(checkpoint.plan);
        self.memory.control_mut().entity_limit = checkpoint.entity_limit;
        (self.entities, self.heap, self.hooks) = (checkpoint.entities, checkpoint.heap, checkpoint.hooks);
        (self.objects, self.autocvars) = (checkpoint.objects, checkpoint.autocvars);
        (self.roster, self.last_initialised) = (checkpoint.roster, checkpoint.last_initialised);
    }
}
