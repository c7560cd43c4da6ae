//! Strings as other engines have them: in buffers that are reused, or allocated and freed by hand.
//!
//! Such a string is a pointer, which reads as the text that it leads to, so a kept one changes as it does there. The
//! buffers lie where `PUSH` would reserve its stack, since no engine has both.

use super::Offence;
use crate::value::{Pointer, Str};
use crate::vm::memory::Memory;
use crate::vm::{Machine, Result};

/// The size of one buffer of a ring.
const BUFFER_BYTES: u32 = 1024;

#[derive(Default)]
pub(super) struct Buffers {
    /// The buffer of the ring that was filled last.
    last: u32,
    /// How much the texts take that last until a call returns.
    used: u32,
}

impl Buffers {
    pub(super) fn used(&self) -> u32 {
        self.used
    }

    /// Empties the texts that were made since so much was used.
    pub(super) fn release(&mut self, memory: &mut Memory, used: u32) {
        let freed = std::mem::replace(&mut self.used, used).saturating_sub(used);
        memory.bytes_mut(memory.layout.stack + used, freed as usize).fill(0);
    }
}

impl Machine {
    /// A copy of a string in the next of a ring of buffers, cut to fit.
    pub(crate) fn copy_to_ring(&mut self, string: Str, buffers: u32) -> Str {
        let buffers = buffers.min((self.memory.layout.heap - self.memory.layout.stack) / BUFFER_BYTES);
        let Some(referee) = &mut self.referee else { return string };
        referee.buffers.last = (referee.buffers.last + 1) % buffers;
        let address = self.memory.layout.stack + referee.buffers.last * BUFFER_BYTES;
        self.copy_text(string, address, BUFFER_BYTES)
    }

    /// A copy of a string that lasts until the call from the engine returns. Once there is no room, it is the string.
    pub(crate) fn copy_for_call(&mut self, string: Str) -> Str {
        let (bytes, layout) = (self.string(string).len() as u32 + 1, self.memory.layout);
        let has_room = |used: u32| bytes <= layout.heap - layout.stack - used;
        let Some(referee) = self.referee.as_mut().filter(|referee| has_room(referee.buffers.used)) else {
            return string;
        };
        let address = layout.stack + referee.buffers.used;
        referee.buffers.used += bytes;
        self.copy_text(string, address, bytes)
    }

    /// A copy of a string that lasts until it is [freed](Self::free_text).
    pub(crate) fn copy_to_heap(&mut self, string: Str) -> Result<Str> {
        let bytes = self.string(string).len() + 1;
        let Pointer(address) = self.alloc(bytes)?;
        Ok(self.copy_text(string, address, bytes as u32))
    }

    /// Empties and frees a string from [`Self::copy_to_heap`], and says whether it was one.
    pub(crate) fn free_text(&mut self, string: Str) -> bool {
        let is_allocated = self.allocated_length(Pointer(string.0)).is_some();
        if is_allocated {
            self.memory.copy_from(string.0, &[0]);
        }
        is_allocated && self.free(Pointer(string.0)).is_ok()
    }

    fn copy_text(&mut self, string: Str, address: u32, room: u32) -> Str {
        let text = self.string(string);
        let text = [&text[..text.len().min(room as usize - 1)], b"\0"].concat();
        self.memory.copy_from(address, &text);
        Str(address)
    }

    pub(crate) fn is_in_buffer(&self, string: Str) -> bool {
        (self.memory.layout.stack..self.memory.layout.heap).contains(&string.0)
    }

    /// Faults if a value is no string, and the engine stops on that.
    pub(crate) fn check_string(&self, string: Str) -> Result<()> {
        let layout = &self.memory.layout;
        let is_in_buffer = self.is_in_buffer(string);
        if string.0 < layout.entities || is_in_buffer || self.allocated_length(Pointer(string.0)).is_some() {
            return Ok(());
        }
        if (layout.heap..layout.classes).contains(&string.0) {
            return self.forbid_code(Offence::FreedString, &"...", "a string is used after strunzone");
        }
        let (bits, float) = (string.0, f32::from_bits(string.0));
        let problem = format_args!("{bits:#x} is used as a string, and is not one (as a float, it is {float})");
        self.forbid_code(Offence::BadString, &bits.cast_signed(), problem)
    }
}
