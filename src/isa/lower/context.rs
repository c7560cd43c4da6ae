//! What lowering asks of the VM.

use std::ops::Range;

use crate::isa::Instruction;
use crate::isa::scrutiny::Scrutiny;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    /// In a register, which starts with this value.
    Register(u32),
    Memory(u32),
}

/// What lowering needs to know about a verified function, and about the image that it is linked into.
pub(crate) trait Context {
    fn code(&self) -> &[Instruction];
    /// The function's statements, as basic blocks in ascending order.
    fn blocks(&self) -> &[Range<u32>];
    fn entry(&self) -> u32;
    /// The function, as a value.
    fn function(&self) -> u32;
    fn parameters(&self) -> Vec<Range<u32>>;
    fn has_locals_in_memory(&self) -> bool;
    fn home(&self, slot: u32) -> Home;
    /// Whether a pointer or an index can reach a global.
    fn is_addressed(&self, slot: u32) -> bool;
    /// A global's address, even if it lives in a register.
    fn address(&self, slot: u32) -> u32;
    /// A global's value in the file.
    fn initial(&self, slot: u32) -> u32;
    fn slot_count(&self) -> u32;
    /// How many words the untyped operand at this position of a statement copies.
    fn copied_words(&self, statement: u32, position: usize) -> u32;
    fn adapted_call(&self, statement: u32) -> Option<&super::AdaptedCall>;
    fn global_named(&self, name: &str) -> Option<u32>;
    fn field_named(&self, name: &str) -> Option<u32>;
    /// Whether a field number needs no check at run time.
    fn is_fixed_field(&self, field: u32) -> bool;
    fn has_probes(&self) -> bool;
    /// If uses of entities are to be checked, where the progs' statements start among those of all progs.
    fn strict_statements(&self) -> Option<u32>;
    /// What to add, if the game plays by another engine's rules.
    fn scrutiny(&self) -> Option<Scrutiny>;
}

pub(super) fn instructions(context: &impl Context) -> impl Iterator<Item = &Instruction> {
    context.blocks().iter().flat_map(|block| &context.code()[block.start as usize..block.end as usize])
}
