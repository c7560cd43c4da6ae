//! What code takes from the loop budget. It is worked out once, so that running code pays only at loops and calls.
//!
//! Each block gets the cost of the dearest way forward to it. A call pays for the dearest way through its function,
//! and a jump back pays for as much as it goes back, so no way through the code costs more than has been paid.

use std::ops::Range;

use crate::isa::{Arith, Instruction, Kind, Meaning};

pub(super) struct Costs<'a> {
    blocks: &'a [Range<u32>],
    /// For each block, the cost of the dearest way to its start, and to its end.
    ways: Vec<Range<u32>>,
}

impl<'a> Costs<'a> {
    pub fn of(blocks: &'a [Range<u32>], code: &[Instruction]) -> Self {
        let mut costs = Self { blocks, ways: vec![0..0; blocks.len()] };
        for (index, block) in blocks.iter().enumerate() {
            let instructions = &code[block.start as usize..block.end as usize];
            let end = costs.ways[index].start + instructions.iter().map(cost).sum::<u32>();
            costs.ways[index].end = end;
            for next in code[block.end as usize - 1].successors(block.end).filter(|&next| next >= block.end) {
                let next = costs.block_of(next);
                costs.ways[next].start = costs.ways[next].start.max(end);
            }
        }
        costs
    }

    /// What a call pays.
    pub fn whole(&self) -> u32 {
        self.ways.iter().map(|way| way.end).max().unwrap_or(0)
    }

    /// What the jump that ends a block pays for going back.
    pub fn back(&self, jump: u32, target: u32) -> u32 {
        self.ways[self.block_of(jump)].end.saturating_sub(self.ways[self.block_of(target)].start).max(1)
    }

    fn block_of(&self, statement: u32) -> usize {
        self.blocks.partition_point(|block| block.end <= statement)
    }
}

/// About how many nanoseconds an instruction may take. A call includes the maths builtins, which charge nothing.
fn cost(instruction: &Instruction) -> u32 {
    match instruction.meaning() {
        Meaning::Call(_) | Meaning::CallWith(_) | Meaning::Random(..) | Meaning::TextOffset => 16,
        Meaning::Binary(Arith::Div, ..) => 4,
        Meaning::Binary(.., Kind::Vector) | Meaning::Dot | Meaning::Goto => 2,
        _ => 1,
    }
}
