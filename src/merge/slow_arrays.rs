//! Leaves out the code that the old fteqcc adds to each array for FTE alone.
//!
//! That compiler reaches an element in two ways: with FTE's opcodes if the engine has set a certain global, and otherwise
//! with id's. A merged progs always takes the second.

use std::ops::Range;

use foldhash::HashSet;

use crate::analysis::{Module, Usage};
use crate::isa::Meaning;

const SWITCH: &[u8] = b"__ext__fasttrackarrays";

/// The blocks of a function that are still needed, in order.
pub(super) fn needed_blocks(module: &Module, function: u32) -> Vec<Range<u32>> {
    let mut blocks = module.blocks(function).to_vec();
    if module.instructions(function).all(|(_, instruction)| instruction.opcode.is_vanilla()) {
        return blocks;
    }
    let (mut reached, mut pending) =
        (HashSet::default(), vec![module.progs().functions[function as usize].entry as u32]);
    while let Some(start) = pending.pop() {
        let Ok(at) = blocks.binary_search_by_key(&start, |block| block.start) else { continue };
        if reached.insert(start) {
            let end = blocks[at].end;
            match switch_leads_to(module, end - 1) {
                Some(next) => pending.push(next),
                None => pending.extend(module.code()[end as usize - 1].successors(end)),
            }
        }
    }
    blocks.retain(|block| reached.contains(&block.start));
    blocks
}

/// Where a statement goes on, if it tests that global. An optimised progs has no name for it.
pub(super) fn switch_leads_to(module: &Module, statement: u32) -> Option<u32> {
    let branch = &module.code()[statement as usize];
    let (Meaning::If(_, jumps_if_set), slot) = (branch.meaning(), branch.operands[0]) else { return None };
    let usage = module.usage(slot);
    let is_switch = module.initial(slot) == 0
        && slot >= module.system_slots()
        && !usage.intersects(Usage::WRITTEN | Usage::ADDRESSED | Usage::LOCAL)
        && (!usage.contains(Usage::NAMED) || module.global(SWITCH).is_some_and(|switch| switch.slot == slot));
    if jumps_if_set { is_switch.then_some(statement + 1) } else { branch.jump_target().filter(|_| is_switch) }
}
