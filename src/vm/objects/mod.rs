//! What an entity has besides its fields: a group, an identity, and fields that no progs declares.
//!
//! All of it is kept outside VM memory, and ends when the entity is removed.

mod groups;
mod lives;
#[cfg(feature = "snapshots")]
mod saving;
mod strict;

use std::collections::BTreeMap;

use foldhash::HashMap;
use groups::Groups;
use strict::Removals;

use super::{Fault, Machine, Result};
use crate::analysis::MAX_NAME_BYTES;
use crate::link::mutator::deaths::Life;
use crate::value::Entity;

pub use groups::Group;
#[cfg(feature = "snapshots")]
pub(super) use saving::SavedObjects;
pub(super) use strict::checking;

/// The last whole number that a float can tell from the next.
const MAX_HANDLE: u32 = (1 << 24) - 1;
/// How much memory all dynamic fields may take.
const MAX_DYNAMIC_BYTES: usize = 128 << 20;
/// What a dynamic field is taken to cost besides its name and text.
const OVERHEAD_BYTES: usize = 96;

#[derive(Clone, Debug, Default)]
pub(super) struct Objects {
    groups: Groups,
    /// By entity number, as far as any has some.
    extras: Vec<Option<Box<Extras>>>,
    /// The number of the entity that has each identity.
    identified: HashMap<u32, u32>,
    last_identity: u32,
    /// The memory that all dynamic fields take.
    dynamic_bytes: usize,
    removals: Removals,
    /// By entity number, while deaths are watched.
    lives: Vec<Life>,
}

/// What few entities have.
#[derive(Clone, Debug, Default)]
struct Extras {
    /// It is 0 until somebody asks for it.
    identity: u32,
    /// The *dynamic fields*, which no progs declares: the text of each, by its name in lower case.
    fields: BTreeMap<Box<[u8]>, Box<[u8]>>,
}

impl Objects {
    /// Starts a call from the host.
    #[inline]
    pub(super) fn begin_call(&mut self) {
        self.groups.selected = None;
        self.removals.call += 1;
    }

    /// About how much memory they take.
    pub(super) fn bytes(&self) -> usize {
        self.dynamic_bytes + 64 * (self.extras.len() + self.groups.made.len())
    }

    fn extras(&self, number: u32) -> Option<&Extras> {
        self.extras.get(number as usize)?.as_deref()
    }

    fn extras_mut(&mut self, number: u32) -> &mut Extras {
        grown(&mut self.extras, number).get_or_insert_default()
    }
}

/// An entity's place in a list that reaches only as far as it has had to.
fn grown<T: Default>(list: &mut Vec<T>, number: u32) -> &mut T {
    if list.len() <= number as usize {
        list.resize_with(number as usize + 1, T::default);
    }
    &mut list[number as usize]
}

impl Machine {
    /// A number that stands for this entity until it is removed, and never for another. A removed one has 0.
    pub fn identity(&mut self, entity: Entity) -> Result<u32> {
        if self.is_free(entity) {
            return Ok(0);
        }
        let (number, objects) = (self.number(entity), &mut self.objects);
        if objects.extras_mut(number).identity == 0 {
            if objects.last_identity == MAX_HANDLE {
                return Err(Fault::limit(format!("more than {MAX_HANDLE} entities have been given an identity")));
            }
            objects.last_identity += 1;
            objects.extras_mut(number).identity = objects.last_identity;
            objects.identified.insert(objects.last_identity, number);
        }
        Ok(objects.extras_mut(number).identity)
    }

    /// The entity with this identity, unless it has been removed.
    pub fn identified(&self, identity: u32) -> Option<Entity> {
        self.entity(*self.objects.identified.get(&identity)?)
    }

    /// Ends an entity's identity and drops its dynamic fields, as for a player who leaves. Removing one does this.
    #[inline]
    pub(crate) fn forget(&mut self, entity: Entity) {
        let (number, objects) = (self.number(entity), &mut self.objects);
        objects.lives.get_mut(number as usize).into_iter().for_each(|life| *life = Life::Unseen);
        if let Some(extras) = objects.extras.get_mut(number as usize).and_then(Option::take) {
            objects.identified.remove(&extras.identity);
            objects.dynamic_bytes -= extras.fields.iter().map(|(name, text)| dynamic_cost(name, text)).sum::<usize>();
        }
    }

    /// The text of a dynamic field, if the entity has it.
    pub(crate) fn dynamic_field(&self, entity: Entity, name: &[u8]) -> Option<&[u8]> {
        self.objects.extras(self.number(entity))?.fields.get(&dynamic_key(name)).map(|text| &**text)
    }

    /// The name and the text of each of an entity's dynamic fields, sorted.
    pub(crate) fn dynamic_fields(&self, entity: Entity) -> impl Iterator<Item = (&[u8], &[u8])> {
        let extras = self.objects.extras(self.number(entity));
        extras.into_iter().flat_map(|extras| &extras.fields).map(|(name, text)| (&**name, &**text))
    }

    /// Sets a dynamic field, or drops it if the text is empty. A removed entity takes none.
    pub(crate) fn set_dynamic_field(&mut self, entity: Entity, name: &[u8], text: &[u8]) -> Result<()> {
        let (name, old) = (dynamic_key(name), self.dynamic_field(entity, name).unwrap_or_default());
        if self.is_free(entity) || old == text {
            return Ok(());
        }
        let bytes = self.objects.dynamic_bytes - dynamic_cost(&name, old) + dynamic_cost(&name, text);
        if bytes > MAX_DYNAMIC_BYTES {
            return Err(Fault::limit(format!(
                "dynamic fields take more than the limit of {} MiB",
                MAX_DYNAMIC_BYTES >> 20
            )));
        }
        self.objects.dynamic_bytes = bytes;
        let number = self.number(entity);
        let fields = &mut self.objects.extras_mut(number).fields;
        if text.is_empty() {
            fields.remove(&name)
        } else {
            fields.insert(name, text.into())
        };
        Ok(())
    }

    /// Gives an entity the dynamic fields of another, in place of its own.
    pub(crate) fn copy_dynamic_fields(&mut self, from: Entity, to: Entity) -> Result<()> {
        let dropped = self.dynamic_fields(to).map(|(name, _)| (name, &b""[..]));
        let changes: Vec<(Vec<u8>, Vec<u8>)> =
            dropped.chain(self.dynamic_fields(from)).map(|(name, text)| (name.into(), text.into())).collect();
        changes.iter().try_for_each(|(name, text)| {
            self.charge((2 * OVERHEAD_BYTES + text.len()) as u32);
            self.set_dynamic_field(to, name, text)
        })
    }
}

fn dynamic_cost(name: &[u8], text: &[u8]) -> usize {
    if text.is_empty() { 0 } else { OVERHEAD_BYTES + name.len() + text.len() }
}

fn dynamic_key(name: &[u8]) -> Box<[u8]> {
    name[..name.len().min(MAX_NAME_BYTES)].to_ascii_lowercase().into()
}
