//! What code takes from the loop budget. It is worked out once, so that running code pays only at loops and calls.

use std::ops::Range;

use crate::isa::{Arith, Instruction, Kind, Meaning};

/// Code up to this cost is taken to run whole. Of what follows, branches are taken to skip all but a part.
const COST_IN_FULL: u32 = 256;
const PART_THAT_RUNS: u32 = 8;

/// The running total of a function's costs, before each of its blocks.
pub(super) struct Costs<'a> {
    blocks: &'a [Range<u32>],
    totals: Vec<u32>,
}

impl<'a> Costs<'a> {
    pub fn of(blocks: &'a [Range<u32>], code: &[Instruction]) -> Self {
        let mut totals = vec![0u32];
        for block in blocks {
            let cost: u32 = code[block.start as usize..block.end as usize].iter().map(cost).sum();
            totals.push(totals[totals.len() - 1] + cost);
        }
        Self { blocks, totals }
    }

    /// The cost of the blocks that start among these statements.
    pub fn between(&self, first: u32, last: u32) -> u32 {
        let start = self.blocks.partition_point(|block| block.start < first);
        let end = self.blocks.partition_point(|block| block.start <= last);
        let cost = self.totals[end] - self.totals[start];
        cost.min(COST_IN_FULL + cost.saturating_sub(COST_IN_FULL) / PART_THAT_RUNS)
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
