//! Which entities exist, and which number the next one gets.
//!
//! An entity is a *row* of fields in VM memory, and its value is the row's distance in bytes from the world's. The rows
//! of all the entities that there may be make a *plane*. Fields that are added once the world exists, and no longer
//! fit in a row, go in a further plane. So nothing ever moves, and a field is always a fixed distance from its entity.
//! Each plane has one spare row at its end, which takes QuakeC's writes to the world while that is protected.
//!
//! A removed entity keeps its row. Its number *cools* for half a second, and is then *reusable*, the lowest first. In
//! strict mode it cools for as long as anything refers to it. The world and the players are *reserved*, and never freed.

mod access;
#[cfg(feature = "snapshots")]
pub(super) mod saving;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fixedbitset::FixedBitSet;

use super::memory::Memory;
use super::{Fault, FaultKind, Result};
use crate::link::{Plan, Rows};
use crate::value::{Entity, Type};

/// How long a removed entity is left alone, so that clients and QuakeC do not mistake a new one for it.
const SECONDS_BEFORE_REUSE: f32 = 0.5;
/// Until this time a map is still spawning, and entities are reused at once.
const SECONDS_OF_SPAWNING: f32 = 2.0;
/// What removing an entity sets to zero, so that it cannot be seen or hit.
const CLEARED_ON_REMOVAL: [&str; 9] =
    ["model", "takedamage", "modelindex", "colormap", "skin", "frame", "origin", "angles", "solid"];
/// In strict mode, references are searched for once this many more entities wait, and a quarter of all.
const REMOVALS_BETWEEN_SEARCHES: usize = 32;
const CACHE_LINE: u32 = 64;

/// The default has no entities, not even the world.
#[derive(Clone, Debug, Default)]
pub(super) struct Entities {
    /// The bytes from one entity to the next, and 2^40 divided by that.
    stride: u32,
    reciprocal: u64,
    /// How many there may be.
    capacity: u32,
    reserved: u32,
    /// For each number that has been used, whether it is free.
    free: Vec<bool>,
    /// Each with the time of its removal.
    cooling: VecDeque<(u32, f32)>,
    reusable: BinaryHeap<Reverse<u32>>,
    /// How many were left cooling by the last search for references.
    held_back: usize,
    /// From what time on removed entities cool, and for how many seconds.
    cools_from: f32,
    cools_for: f32,
    /// The offset and the value of each word that removing an entity sets.
    set_on_removal: Vec<(u32, f32)>,
}

impl Entities {
    /// Makes the world and the players, with room for at least so many words in a row.
    fn new(plan: &mut Plan, memory: &mut Memory, limit: u32, players: u32, words: u32) -> Result<Self> {
        // An odd number of cache lines spreads one field of many entities over the whole cache.
        let stride = ((4 * plan.fields().words().max(words)).div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
        let capacity = limit.min((memory.layout.plane_bytes() / stride).saturating_sub(1));
        if players >= capacity {
            return Err(too_many(capacity));
        }
        let plane_bytes = (capacity + 1) * stride;
        let planes = memory.layout.entity_bytes() / plane_bytes;
        plan.freeze_fields(Rows { words: stride / 4, plane_words: plane_bytes / 4, planes });
        let (reciprocal, free) = ((1u64 << 40).div_ceil(stride.into()), vec![false; players as usize + 1]);
        let mut entities = Self { stride, reciprocal, capacity, reserved: players + 1, free, ..Self::default() };
        (entities.cools_from, entities.cools_for) = (SECONDS_OF_SPAWNING, SECONDS_BEFORE_REUSE);
        entities.publish_count(memory);
        entities.find_fields(plan);
        Ok(entities)
    }

    /// Finds the fields that removing an entity sets.
    pub(super) fn find_fields(&mut self, plan: &Plan) {
        let cleared = CLEARED_ON_REMOVAL.iter().filter_map(|name| plan.fields().find(name.as_bytes()));
        let cleared = cleared.flat_map(|field| field.offset..field.offset + field.ty.words()).map(|word| (word, 0.0));
        let next_think = plan.fields().find(b"nextthink").filter(|field| field.ty == Type::Float);
        self.set_on_removal = cleared.chain(next_think.map(|field| (field.offset, -1.0))).collect();
    }

    /// Tells running code which values are entities.
    #[inline]
    pub(super) fn publish_count(&self, memory: &mut Memory) {
        memory.control_mut().entity_limit = self.count() * self.stride;
    }

    fn protect_world(&self, memory: &mut Memory, is_protected: bool) {
        memory.control_mut().world_alias = if is_protected { self.capacity * self.stride } else { 0 };
    }

    #[inline]
    fn count(&self) -> u32 {
        self.free.len() as u32
    }

    #[inline]
    fn number(&self, entity: Entity) -> u32 {
        (u64::from(entity.0).wrapping_mul(self.reciprocal) >> 40) as u32
    }

    #[inline]
    pub(super) fn is_reserved(&self, entity: Entity) -> bool {
        self.number(entity) < self.reserved
    }

    /// Takes a reusable number, or else a new one. Its row is not cleared.
    #[inline]
    fn allocate(&mut self, memory: &mut Memory) -> Result<Entity> {
        let number = match self.reusable.pop() {
            Some(Reverse(number)) => number,
            None if self.stride == 0 => return Err(self.bad_entity(0)),
            None if self.is_full() => return Err(too_many(self.capacity)),
            None => {
                self.free.push(true);
                self.publish_count(memory);
                self.count() - 1
            }
        };
        self.free[number as usize] = false;
        Ok(Entity(number * self.stride))
    }

    /// Hides an entity that is in use, and frees it unless it is reserved. Gives whether it was freed.
    #[inline]
    fn remove(&mut self, memory: &mut Memory, entity: Entity, now: f32, is_strict: bool) -> bool {
        self.set_on_removal.iter().for_each(|&(field, value)| memory.set_field(entity, field, value));
        let number = self.number(entity);
        if number < self.reserved {
            return false;
        }
        self.free[number as usize] = true;
        if now >= self.cools_from || is_strict {
            self.cooling.push_back((number, now));
        } else {
            self.reusable.push(Reverse(number));
        }
        true
    }

    /// Makes those reusable that have cooled, or else the oldest if there is no other room and that is allowed.
    #[inline]
    fn release_cooled(&mut self, now: f32, may_hurry: impl Fn() -> bool) {
        while let Some(&(number, removed)) = self.cooling.front()
            && (now - removed > self.cools_for || (self.is_full() && self.reusable.is_empty() && may_hurry()))
        {
            self.cooling.pop_front();
            self.reusable.push(Reverse(number));
        }
    }

    /// Whether it is time for [`Self::release_unreferenced`].
    pub(super) fn is_search_due(&self) -> bool {
        let are_many = self.cooling.len() >= self.held_back + REMOVALS_BETWEEN_SEARCHES + self.free.len() / 4;
        self.reusable.is_empty() && (are_many || self.is_full())
    }

    /// Makes only those reusable that nothing refers to. If the limit leaves no choice, it gives the one that is forced.
    pub(super) fn release_unreferenced(&mut self, referenced: &FixedBitSet, now: f32) -> Option<u32> {
        let is_full = self.is_full();
        self.cooling.retain(|&(number, removed)| {
            let is_released = !referenced.contains(number as usize) && (is_full || now - removed > self.cools_for);
            self.reusable.extend(is_released.then_some(Reverse(number)));
            !is_released
        });
        self.held_back = self.cooling.len();
        let (forced, _) = self.cooling.pop_front_if(|_| is_full && self.reusable.is_empty())?;
        self.reusable.push(Reverse(forced));
        Some(forced)
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.count() == self.capacity
    }

    #[cold]
    pub(super) fn bad_entity(&self, value: u32) -> Fault {
        if self.stride == 0 {
            return Fault::of(FaultKind::BadEntity, "entities are used before they exist; use them from initents on");
        }
        let float = f32::from_bits(value);
        let hint = if float.is_normal() { format!(" (as a float, it is {float})") } else { String::new() };
        Fault::of(FaultKind::BadEntity, format!("{value:#x} is used as an entity, and is not one{hint}"))
    }
}

fn too_many(capacity: u32) -> Fault {
    Fault::limit(format!("there are more than {capacity} entities"))
}
