//! Entities and their fields, as the host sees them.

use std::marker::PhantomData;

use super::Entities;
use crate::link::FieldInfo;
use crate::text::{Shown, suggestion};
use crate::value::{Entity, Value};
use crate::vm::{Error, Fault, Field, Machine, Offence, Result};

impl Machine {
    /// Makes entities usable: the world, and one more for each player. Fields can still be added afterwards.
    pub fn create_world(&mut self, players: u32) -> Result<()> {
        if self.entity_count() > 0 {
            return Err(Fault::new("the world exists already"));
        }
        self.entities = Entities::new(&mut self.plan, &mut self.memory, self.config.limits.entities, players, 0)?;
        Ok(())
    }

    /// Whether QuakeC's writes to the world are dropped, with a warning. A server turns it on once the map has spawned.
    pub fn protect_world(&mut self, protected: bool) {
        self.entities.protect_world(&mut self.memory, protected);
    }

    pub(crate) fn is_world_protected(&self) -> bool {
        self.memory.control().world_alias != 0
    }

    /// The field with this name, if it holds a `T`. [`Self::typed_field`] says why not.
    pub fn field<T: Value>(&self, name: impl AsRef<[u8]>) -> Option<Field<T>> {
        let field = self.plan.fields().find(name.as_ref()).filter(|field| field.ty == T::TYPE)?;
        Some(Field(field.offset, self.id, PhantomData))
    }

    /// The field with this name, whatever it holds.
    pub fn field_info(&self, name: &[u8]) -> Option<&FieldInfo> {
        self.plan.fields().find(name)
    }

    /// Every field, in the order of loading.
    pub fn fields(&self) -> &[FieldInfo] {
        self.plan.fields().all()
    }

    /// The field with this name. It is an error if there is none, or if it holds no `T`.
    pub fn typed_field<T: Value>(&self, name: impl AsRef<[u8]>) -> Result<Field<T>, Error> {
        let (name, ty) = (name.as_ref(), self.require_field(name.as_ref())?.ty);
        self.field(name).ok_or_else(|| Error::wrong_type("field", name, ty, T::TYPE))
    }

    pub(crate) fn require_field(&self, name: &[u8]) -> Result<&FieldInfo, Error> {
        self.field_info(name).ok_or_else(|| {
            let near = suggestion(name, self.fields().iter().map(|field| &*field.name));
            Error::Lookup(format!("no progs has a field named {}{near}", Shown(name)))
        })
    }

    /// Reads a field. One that is outside entity memory reads as zero.
    #[inline]
    pub fn get<T: Value>(&self, entity: Entity, field: Field<T>) -> T {
        field.1.check(self.id);
        let start = self.memory.layout.field(entity, field.0);
        let Some(bytes) = self.memory.up_to(|layout| layout.globals).get(start..start + T::BYTES) else {
            // Without this hint, every read chooses between two addresses.
            std::hint::cold_path();
            return T::read(&[0; 12][..T::BYTES]);
        };
        T::read(bytes)
    }

    /// Writes a field, of a protected world too. One that is outside entity memory is left alone.
    #[inline]
    pub fn set<T: Value>(&mut self, entity: Entity, field: Field<T>, value: T) {
        field.1.check(self.id);
        self.memory.set_field(entity, field.0, value);
    }

    /// The entity with this number, if there has ever been one.
    #[inline]
    pub fn entity(&self, number: u32) -> Option<Entity> {
        (number < self.entity_count()).then(|| Entity(number * self.entities.stride))
    }

    /// The entity with this number, unless it is free.
    #[inline]
    pub(crate) fn entity_in_use(&self, number: u32) -> Option<Entity> {
        (self.entities.free.get(number as usize) == Some(&false)).then(|| Entity(number * self.entities.stride))
    }

    /// The number of an entity. The world's is 0.
    #[inline]
    pub fn number(&self, entity: Entity) -> u32 {
        self.entities.number(entity)
    }

    /// One more than the highest number that an entity has had.
    #[inline]
    pub fn entity_count(&self) -> u32 {
        self.entities.count()
    }

    /// Whether an entity has been removed, or never existed.
    #[inline]
    pub fn is_free(&self, entity: Entity) -> bool {
        self.entities.free.get(self.number(entity) as usize).is_none_or(|&free| free)
    }

    /// Every entity that is not free, in order, from the world on.
    #[inline]
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities_from(0)
    }

    /// Every entity that is not free, in order, from this number on.
    #[inline]
    pub(crate) fn entities_from(&self, number: u32) -> impl Iterator<Item = Entity> {
        let (stride, free) = (self.entities.stride, self.entities.free.get(number as usize..).unwrap_or_default());
        (number..).zip(free).filter(|(_, free)| !**free).map(move |(number, _)| Entity(number * stride))
    }

    /// The first of those whose field passes a test. It is faster than reading the field of each.
    /// The test also sees the values of free entities.
    #[inline]
    pub(crate) fn find_by<T: Value>(&self, number: u32, field: Field<T>, test: impl Fn(T) -> bool) -> Option<Entity> {
        field.1.check(self.id);
        let (stride, free) = (self.entities.stride, self.entities.free.get(number as usize..)?);
        let start = self.memory.layout.field(Entity(number * stride), field.0);
        let column = self.memory.up_to(|layout| layout.globals).get(start..)?;
        let mut rows = column.chunks_exact((stride as usize).max(T::BYTES)).zip(free);
        let skipped = rows.position(|(row, free)| test(T::read(&row[..T::BYTES])) && !free)?;
        Some(Entity((number + skipped as u32) * stride))
    }

    /// Gives a value back if it is an entity, removed or not.
    #[inline]
    pub fn check_entity(&self, entity: Entity) -> Result<Entity> {
        if self.is_entity(entity) { Ok(entity) } else { Err(self.entities.bad_entity(entity.0)) }
    }

    #[inline]
    pub(crate) fn is_entity(&self, value: Entity) -> bool {
        self.entity(self.number(value)) == Some(value)
    }

    /// A new entity, with every field zero. It has the lowest number that has been free for half a second.
    pub fn spawn(&mut self) -> Result<Entity> {
        if self.config.strict {
            self.release_unreferenced();
        } else {
            let (now, referee) = (self.time(), &self.referee);
            self.entities.release_cooled(now, || referee.as_ref().is_none_or(|own| own.reuses_entities_early()));
        }
        let entity = self.entities.allocate(&mut self.memory);
        let entity = entity.map_err(|fault| self.explain_as(Offence::Entities, &self.config.limits.entities, fault))?;
        self.clear_entity(entity);
        self.assign_group(self.number(entity));
        Ok(entity)
    }

    /// From now on, leaves each removed entity alone for so long.
    pub(crate) fn delay_reuse(&mut self, seconds: f32) {
        (self.entities.cools_from, self.entities.cools_for) = (0.0, seconds);
    }

    /// Frees an entity. As in Quake, most of its fields stay readable until it is reused.
    /// The world and the players are hidden like any other, but stay in use.
    pub fn remove(&mut self, entity: Entity) {
        let (now, is_strict) = (self.time(), self.config.strict);
        if !self.is_free(entity)
            && entity != Entity::WORLD
            && self.entities.remove(&mut self.memory, entity, now, is_strict)
        {
            self.forget(entity);
            if is_strict {
                self.note_removal(self.number(entity));
            }
        }
    }

    /// Sets every field of an entity to zero.
    pub fn clear_entity(&mut self, entity: Entity) {
        if self.is_entity(entity) {
            let stride = self.row_bytes();
            self.planes().for_each(|plane| self.memory.bytes_mut(plane + entity.0, stride as usize).fill(0));
            self.charge(self.planes().count() as u32 * stride / 32);
        }
    }

    /// Gives an entity every field of another.
    pub(crate) fn copy_fields(&mut self, from: Entity, to: Entity) {
        if self.is_entity(from) && self.is_entity(to) {
            let stride = self.row_bytes();
            for plane in self.planes() {
                let source = (plane + from.0) as usize;
                let rows = self.memory.up_to_mut(|layout| layout.globals);
                rows.copy_within(source..source + stride as usize, (plane + to.0) as usize);
            }
            self.charge(self.planes().count() as u32 * stride / 16);
        }
    }

    /// The bytes from one entity to the next.
    #[inline]
    pub(crate) fn row_bytes(&self) -> u32 {
        self.entities.stride
    }

    /// The address of each plane that has fields in it.
    pub(in crate::vm) fn planes(&self) -> impl Iterator<Item = u32> + use<> {
        let (first, Entities { stride, capacity, .. }) = (self.memory.layout.entities, &self.entities);
        let count = if *stride == 0 { 0 } else { (4 * self.plan.fields().words()).div_ceil(*stride) };
        let plane_bytes = (capacity + 1) * stride;
        (0..count).map(move |plane| first + plane * plane_bytes)
    }
}
