//! What the watch for deaths has seen of each entity.

use super::grown;
use crate::link::mutator::deaths::Life;
use crate::value::Entity;
use crate::vm::Machine;

impl Machine {
    #[inline]
    pub(in crate::vm) fn life(&self, entity: Entity) -> Life {
        self.objects.lives.get(self.number(entity) as usize).copied().unwrap_or_default()
    }

    pub(in crate::vm) fn set_life(&mut self, entity: Entity, life: Life) {
        let number = self.number(entity);
        *grown(&mut self.objects.lives, number) = life;
    }

    /// What dies while nobody watches must not be reported later.
    pub(in crate::vm) fn forget_lives(&mut self) {
        self.objects.lives.clear();
    }
}
