//! Generates the code that unlinks the entities which loading a saved game leaves behind.
//!
//! With addons a map can start with more entities than a game that was saved without them has. QuakeSpasm 0.95 and id's
//! engine then forget the last ones but leave them in their collision lists, and QuakeSpasm crashes once it uses one of
//! their places again. No builtin finds such an entity. So in the last frame before a saved game can be read, each entity
//! is given the one before it in a field. Loading clears that field in all that it replaces, and the rest are strays.

use super::assembler::Code;
use super::host::{CVAR, NEXT_ENTITY, SET_ORIGIN, SPAWN, system_field};
use super::image::Image;
use super::placer::Placer;
use crate::isa::Opcode::{ADD_F, ADDRESS, EQ_F, LE_F, LOAD_ENT, STOREP_ENT, STOREP_F};
use crate::isa::RETURN_SLOT;
use crate::value::Type;

/// How many frames an engine runs between spawning a map and reading a saved game.
const SETTLING_FRAMES: f32 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct Strays {
    /// A constant that holds the field.
    previous: u32,
    /// The last of the entities that were there as that frame began, and the last that was spawned in it.
    lists: [u32; 2],
}

impl Strays {
    /// Adds the making of the lists to the start of a frame. Every declaration of `spawn` must have been placed.
    pub(super) fn list(placer: &mut Placer, code: &mut Code) -> Self {
        let [frames, is_listing, old, new] = [(); 4].map(|()| placer.image.allocate(1));
        let strays = Self { previous: placer.image.field_of_type("previous", Type::Entity), lists: [old, new] };
        for (_, value) in placer.declarations_of(&[SPAWN.0]) {
            let (mut code, builtin) = (Code::default(), placer.image.displace(value));
            code.call(placer.image.function(builtin), 0);
            code.when(is_listing, |code| strays.push_result(&mut placer.image, code, new));
            code.leave_with(RETURN_SLOT);
            placer.image.define(value, code);
        }

        let (mut list, image) = (Code::default(), &mut placer.image);
        let (again, test, last_frame) = (list.label(), image.temporary(), image.number(SETTLING_FRAMES));
        // The engines that have extensions leave no strays, and some would not let one be touched.
        list.call_with(image.builtin(CVAR), &[(Type::String, image.text(b"pr_checkextension"))]);
        list.when(RETURN_SLOT, Code::leave);
        list.copy(Type::Float, image.number(1.0), is_listing);
        list.place(again);
        list.call_with(image.builtin(NEXT_ENTITY), &[(Type::Entity, old)]);
        list.unless(RETURN_SLOT, Code::leave);
        strays.push_result(image, &mut list, old);
        list.goto(again);

        code.when_true(LE_F, frames, last_frame, test, |code| {
            code.op(ADD_F, frames, image.number(1.0), frames);
            code.copy(Type::Float, image.zeros(), is_listing);
            code.when_true(EQ_F, frames, last_frame, test, |code| code.call(image.generate("list_entities", list), 0));
        });
        strays
    }

    /// Puts the entity that a builtin has returned at the head of a list.
    fn push_result(self, image: &mut Image, code: &mut Code, head: u32) {
        let pointer = image.temporary();
        code.op(ADDRESS, RETURN_SLOT, self.previous, pointer);
        code.op(STOREP_ENT, head, pointer, 0);
        // The first of a list has itself there, to tell it from an entity that was replaced.
        code.unless(head, |code| code.op(STOREP_ENT, RETURN_SLOT, pointer, 0));
        code.copy(Type::Entity, RETURN_SLOT, head);
    }

    /// It must come before anything is spawned in a loaded game.
    pub(super) fn unlink(self, image: &mut Image, code: &mut Code) {
        let (previous, pointer) = (image.allocate(1), image.temporary());
        for entity in self.lists {
            let (again, done) = (code.label(), code.label());
            code.goto_unless(entity, done);
            code.place(again);
            code.op(LOAD_ENT, entity, self.previous, previous);
            code.goto_unless(previous, done);
            code.op(ADDRESS, entity, self.previous, pointer);
            code.op(STOREP_ENT, image.zeros(), pointer, 0);
            code.op(ADDRESS, entity, system_field(image, "solid"), pointer);
            code.op(STOREP_F, image.zeros(), pointer, 0);
            code.call_with(image.builtin(SET_ORIGIN), &[(Type::Entity, entity), (Type::Vector, image.zeros())]);
            code.copy(Type::Entity, previous, entity);
            code.goto(again);
            code.place(done);
        }
    }
}
