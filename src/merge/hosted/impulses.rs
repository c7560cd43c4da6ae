//! Shows each impulse to mutators once, though a game may leave it in its field for many frames.

use super::entry_point::EntryPoint;
use super::script::Script;
use crate::isa::Opcode::{LOAD_F, NE_F};
use crate::isa::RETURN_SLOT;
use crate::merge::image::Image;
use crate::value::Type;

#[derive(Clone, Copy)]
pub(super) struct Impulses {
    this: u32,
    raise: u32,
    /// The field with the impulse that mutators have passed over, and the game has yet to act on.
    waiting: u32,
    /// Keeps `self` through `PlayerPostThink`.
    player: u32,
}

impl Impulses {
    pub(super) fn new(image: &mut Image, this: u32, raise: u32) -> Self {
        Self { this, raise, waiting: image.field("waiting_impulse"), player: image.allocate(1) }
    }

    pub(super) fn before(self, script: &mut Script, entry: EntryPoint) {
        let Self { this, raise, waiting, player } = self;
        match entry {
            EntryPoint::PlayerPreThink => self.when_changed(script, this, |script, number| {
                let (field, zero) = (script.field("impulse"), script.image.zeros());
                script.when(number, |script| {
                    script.code.call_with(raise, &[(Type::Float, number), (Type::Float, zero), (Type::Entity, this)]);
                    script.when(RETURN_SLOT, |script| script.set(this, field, zero));
                });
                // A hook may have put another in its place.
                let number = script.get(this, "impulse");
                script.set(this, waiting, number);
            }),
            EntryPoint::PlayerPostThink => script.code.copy(Type::Entity, this, player),
            _ => {}
        }
    }

    /// Once the game has cleared an impulse, the same number is a new one.
    pub(super) fn after(self, script: &mut Script, entry: EntryPoint) {
        if entry == EntryPoint::PlayerPostThink {
            let zero = script.image.zeros();
            self.when_changed(script, self.player, |script, _| script.set(self.player, self.waiting, zero));
        }
    }

    fn when_changed(self, script: &mut Script, player: u32, body: impl FnOnce(&mut Script, u32)) {
        let (number, waiting) = (script.get(player, "impulse"), script.op(LOAD_F, player, self.waiting));
        let has_changed = script.op(NE_F, number, waiting);
        script.when(has_changed, |script| body(script, number));
    }
}
