//! The globals that a listener may change freely: `self`, `other`, `v_*` and `trace_*`.

use super::Machine;
use crate::analysis::Module;
use crate::value::Entity;

/// The words of each global from `v_forward` to `trace_inwater`, which games have side by side.
const RESULT_WORDS: [u32; 12] = [3, 3, 3, 1, 1, 1, 3, 3, 1, 1, 1, 1];
const RESULT_BYTES: usize = 88;

/// The values of those globals.
pub(super) struct Context {
    this: Entity,
    other: Entity,
    results: [u8; RESULT_BYTES],
}

/// The slot of `v_forward`, if the game has the usual globals after it.
pub(super) fn first_result(base: &Module) -> Option<u32> {
    let (first, last) = (base.global(b"v_forward")?.slot, base.global(b"trace_inwater")?.slot);
    (last + 1 == first + RESULT_BYTES as u32 / 4).then_some(first)
}

impl Machine {
    #[inline]
    pub(super) fn save_context(&self) -> Context {
        let mut context = Context { this: self.this(), other: self.other(), results: [0; RESULT_BYTES] };
        if let Some(slot) = self.first_result {
            context.results.copy_from_slice(self.memory.bytes(self.memory.layout.global(slot), RESULT_BYTES));
        }
        context
    }

    #[inline]
    pub(super) fn restore_context(&mut self, context: &Context) {
        self.set_this(context.this);
        self.set_other(context.other);
        let is_changed =
            |&slot: &u32| *self.memory.bytes(self.memory.layout.global(slot), RESULT_BYTES) != context.results;
        if let Some(slot) = self.first_result.filter(is_changed) {
            self.restore_results(slot, &context.results);
        }
    }

    fn restore_results(&mut self, mut slot: u32, mut results: &[u8]) {
        for words in RESULT_WORDS {
            let value;
            (value, results) = results.split_at(4 * words as usize);
            self.publish_bytes(slot, value);
            slot += words;
        }
    }
}
