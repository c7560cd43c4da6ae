//! Entities, strings and the heap, each with the books that decide what is handed out next.

use std::cmp::Reverse;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::{RestoreError, Restored, ensure};
use crate::vm::{Fault, Machine};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedEntities {
    pub count: u32,
    pub reserved: u32,
    pub row_bytes: u32,
    pub capacity: u32,
    is_world_protected: bool,
    /// For each plane, the row of each entity, and then the one that takes writes to a protected world.
    pub planes: Vec<BString>,
    /// The removed entities that wait, with the time of each removal, and those that can be reused.
    cooling: Vec<(u32, f32)>,
    reusable: Vec<u32>,
    held_back: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedStrings {
    /// The base's own table.
    pub of_base: BString,
    pub made: Vec<Option<BString>>,
    /// The positions of the gaps in those, the next to be filled last.
    free: Vec<u32>,
    pinned: Vec<u32>,
    collect_at_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedHeap {
    /// The offset and the length of each block.
    blocks: Vec<(u32, u32)>,
    pub bytes: BString,
}

impl SavedEntities {
    pub fn of(machine: &Machine) -> Self {
        let (entities, row_bytes) = (&machine.entities, machine.row_bytes());
        let rows = |address: u32, count: u32| machine.memory.bytes(address, (count * row_bytes) as usize);
        let plane = |address| [rows(address, machine.entity_count()), rows(address + entities.capacity * row_bytes, 1)];
        Self {
            count: machine.entity_count(),
            reserved: entities.reserved,
            row_bytes,
            capacity: entities.capacity,
            is_world_protected: machine.is_world_protected(),
            planes: machine.planes().map(|address| plane(address).concat().into()).collect(),
            cooling: entities.cooling.iter().copied().collect(),
            reusable: entities.reusable.clone().into_sorted_vec().into_iter().map(|Reverse(number)| number).collect(),
            held_back: entities.held_back as u32,
        }
    }

    /// Makes the entities, with rows as long as they were unless the base needs longer ones. It fills in no field.
    pub fn restore(&self, machine: &mut Machine) -> Restored {
        let plane_bytes = (u64::from(self.count) + 1) * u64::from(self.row_bytes);
        let is_whole = self.planes.iter().all(|plane| plane.len() as u64 == plane_bytes);
        let fits = (u64::from(self.capacity) + 1) * u64::from(self.row_bytes) < 1 << 30;
        let has_rows = self.row_bytes.is_multiple_of(4) && self.row_bytes > 0;
        let is_ordered = 0 < self.reserved && self.reserved <= self.count && self.count <= self.capacity;
        ensure(is_whole && fits && has_rows && is_ordered, "entities")?;
        machine.create_world_with_rows(self.reserved - 1, self.row_bytes / 4)?;
        let entities = &mut machine.entities;
        if self.count > entities.capacity {
            return Err(Fault::limit(format!("it has more than {} entities", entities.capacity)).into());
        }
        entities.free.resize(self.count as usize, false);
        for &number in self.cooling.iter().map(|(number, _)| number).chain(&self.reusable) {
            let free = entities.free.get_mut(number as usize).filter(|free| !**free && number >= self.reserved);
            *free.ok_or(RestoreError::Damaged("removed entities"))? = true;
        }
        entities.cooling = self.cooling.iter().copied().collect();
        entities.reusable = self.reusable.iter().copied().map(Reverse).collect();
        entities.held_back = self.cooling.len().min(self.held_back as usize);
        machine.memory.control_mut().entity_limit = self.count * machine.row_bytes();
        machine.protect_world(self.is_world_protected);
        Ok(())
    }

    /// The bytes from an entity's field to the end of its row.
    pub fn field(&self, number: u32, offset: u32) -> &[u8] {
        let plane_words = (self.capacity + 1) * (self.row_bytes / 4);
        let plane = self.planes.get((offset / plane_words) as usize);
        let row = plane.and_then(|plane| plane.chunks(self.row_bytes as usize).nth(number as usize));
        row.and_then(|row| row.get(4 * (offset % plane_words) as usize..)).unwrap_or_default()
    }

    /// Copies the rows back to a machine whose entities have the same shape.
    pub fn copy_rows(&self, machine: &mut Machine) {
        for (address, plane) in machine.planes().zip(&self.planes) {
            let (rows, spare) = plane.split_at(plane.len() - self.row_bytes as usize);
            machine.memory.bytes_mut(address, rows.len()).copy_from_slice(rows);
            machine.memory.bytes_mut(address + self.capacity * self.row_bytes, spare.len()).copy_from_slice(spare);
        }
    }
}

impl SavedStrings {
    pub fn of(machine: &Machine) -> Self {
        let strings = &machine.strings;
        Self {
            of_base: machine.progs()[0].module.progs().strings.clone().into(),
            made: strings.made.iter().map(|text| text.split_last().map(|(_, text)| text.into())).collect(),
            free: strings.free.clone(),
            pinned: strings.pinned.ones().map(|index| index as u32).collect(),
            collect_at_bytes: strings.collect_at_bytes as u64,
        }
    }

    /// Gives every string its old value, in a machine that has the same base and has made none.
    pub fn restore(&self, machine: &mut Machine) -> Restored {
        let mut free = self.free.clone();
        free.sort_unstable();
        let gaps = (0..).zip(&self.made).filter(|(_, text)| text.is_none()).map(|(index, _)| index);
        ensure(gaps.eq(free) && self.pinned.iter().all(|&index| (index as usize) < self.made.len()), "strings")?;
        if self.made.len() > machine.config.limits.strings as usize {
            return Err(Fault::limit(format!("it has more than {} strings", machine.config.limits.strings)).into());
        }
        for text in &self.made {
            let length = machine.strings.made.len();
            match text {
                Some(text) => drop(machine.intern(text)?),
                None => machine.strings.made.push(Box::default()),
            }
            ensure(machine.strings.made.len() > length, "strings")?;
        }
        let strings = &mut machine.strings;
        strings.free.clone_from(&self.free);
        strings.pinned = self.pinned.iter().map(|&index| index as usize).collect();
        strings.collect_at_bytes = usize::try_from(self.collect_at_bytes).unwrap_or(0);
        Ok(())
    }
}

impl SavedHeap {
    pub fn of(machine: &Machine) -> Self {
        let bytes = machine.memory.bytes(machine.memory.layout.heap, machine.heap.top as usize).into();
        Self { blocks: machine.heap.blocks.iter().map(|(&offset, &length)| (offset, length)).collect(), bytes }
    }

    pub fn restore(&self, machine: &mut Machine) -> Restored {
        let (heap, capacity) = (&mut machine.heap, machine.config.limits.heap_bytes);
        if self.bytes.len() > capacity as usize {
            return Err(Fault::limit(format!("it has a heap of more than {capacity} bytes")).into());
        }
        for &(offset, length) in &self.blocks {
            let end = u64::from(offset) + u64::from(length);
            ensure(offset >= heap.top && length > 0 && end <= self.bytes.len() as u64, "blocks of memory")?;
            heap.gaps.extend((offset > heap.top).then_some((offset - heap.top, heap.top)));
            heap.blocks.insert(offset, length);
            heap.top = offset + length;
        }
        machine.memory.bytes_mut(machine.memory.layout.heap, self.bytes.len()).copy_from_slice(&self.bytes);
        Ok(())
    }
}
