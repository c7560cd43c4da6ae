//! Entities in a snapshot.

use std::cmp::Reverse;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::Entities;
use crate::link::Plan;
use crate::vm::memory::Memory;
use crate::vm::snapshot::{RestoreError, Restored, ensure};
use crate::vm::{Fault, Machine};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedEntities {
    count: u32,
    pub reserved: u32,
    pub row_bytes: u32,
    pub capacity: u32,
    is_world_protected: bool,
    /// For each plane, the row of each entity, and then the one that takes writes to a protected world.
    planes: Vec<BString>,
    /// The removed entities that wait, with the time of each removal, and those that can be reused.
    cooling: Vec<(u32, f32)>,
    reusable: Vec<u32>,
    held_back: u32,
}

impl Entities {
    pub(crate) fn save(&self, machine: &Machine) -> SavedEntities {
        let &Self {
            stride,
            capacity,
            reserved,
            ref cooling,
            ref reusable,
            held_back,
            cools_from: _,
            cools_for: _,
            free: _,
            reciprocal: _,
            set_on_removal: _,
        } = self;
        let rows = |address: u32, count: u32| machine.memory.bytes(address, (count * stride) as usize);
        let plane = |address| [rows(address, self.count()), rows(address + capacity * stride, 1)].concat().into();
        SavedEntities {
            count: self.count(),
            reserved,
            row_bytes: stride,
            capacity,
            is_world_protected: machine.is_world_protected(),
            planes: machine.planes().map(plane).collect(),
            cooling: cooling.iter().copied().collect(),
            reusable: reusable.clone().into_sorted_vec().into_iter().map(|Reverse(number)| number).collect(),
            held_back: held_back as u32,
        }
    }

    /// Makes the entities, with rows as long as they were unless the base needs longer ones. It fills in no field.
    pub(crate) fn restore(saved: &SavedEntities, plan: &mut Plan, memory: &mut Memory, limit: u32) -> Restored<Self> {
        let &SavedEntities { count, reserved, row_bytes, capacity, .. } = saved;
        let plane_bytes = |rows: u32| (u64::from(rows) + 1) * u64::from(row_bytes);
        let is_whole = saved.planes.iter().all(|plane| plane.len() as u64 == plane_bytes(count));
        let has_rows = row_bytes.is_multiple_of(4) && row_bytes > 0;
        let is_ordered = 0 < reserved && reserved <= count && count <= capacity;
        ensure(is_whole && plane_bytes(capacity) < 1 << 30 && has_rows && is_ordered, "entities")?;
        let mut entities = Self::new(plan, memory, limit, reserved - 1, row_bytes / 4)?;
        if count > entities.capacity {
            return Err(Fault::limit(format!("it has more than {} entities", entities.capacity)).into());
        }
        entities.free.resize(count as usize, false);
        for &number in saved.cooling.iter().map(|(number, _)| number).chain(&saved.reusable) {
            let free = entities.free.get_mut(number as usize).filter(|free| !**free && number >= reserved);
            *free.ok_or(RestoreError::Damaged("removed entities"))? = true;
        }
        entities.cooling = saved.cooling.iter().copied().collect();
        entities.reusable = saved.reusable.iter().copied().map(Reverse).collect();
        entities.held_back = saved.cooling.len().min(saved.held_back as usize);
        entities.publish_count(memory);
        entities.protect_world(memory, saved.is_world_protected);
        Ok(entities)
    }

    pub(crate) fn has_shape_of(&self, saved: &SavedEntities) -> bool {
        (self.stride, self.capacity) == (saved.row_bytes, saved.capacity)
    }
}

impl SavedEntities {
    /// Copies the rows back into entities of the same shape.
    pub(crate) fn restore_rows(&self, machine: &mut Machine) {
        for (address, plane) in machine.planes().zip(&self.planes) {
            let (rows, spare) = plane.split_at(plane.len() - self.row_bytes as usize);
            machine.memory.copy_from(address, rows);
            machine.memory.copy_from(address + self.capacity * self.row_bytes, spare);
        }
    }

    /// The bytes from an entity's field to the end of its row.
    pub(crate) fn field(&self, number: u32, offset: u32) -> &[u8] {
        let plane_words = (self.capacity + 1) * (self.row_bytes / 4);
        let plane = self.planes.get((offset / plane_words) as usize);
        let row = plane.and_then(|plane| plane.chunks(self.row_bytes as usize).nth(number as usize));
        row.and_then(|row| row.get(4 * (offset % plane_words) as usize..)).unwrap_or_default()
    }
}
