//! Where the loops of a function are, and where its branches meet again.

use std::ops::Range;

use crate::analysis::Module;
use crate::analysis::trace::Site;
use crate::isa::block_of;

/// How far the search for a meeting point goes, so that no arrangement of jumps makes it quadratic.
const MAX_HOPS: usize = 256;

/// Blocks go by their positions in the function.
#[derive(Default)]
pub(super) struct Shape {
    /// The statements that can run more than once. Loops that overlap count as one.
    pub loops: Vec<Range<u32>>,
    /// For each block, whether it can be entered from a later one.
    pub is_head: Vec<bool>,
    /// For each block, the first that every way on from it passes. One past the last block means that there is none.
    pub joins: Vec<usize>,
}

impl Shape {
    /// `ends` tells the blocks that never get to their end.
    pub(super) fn measure(&mut self, module: &Module, function: u32, ends: impl Fn(&Range<u32>) -> bool) {
        let blocks = module.blocks(function);
        let (first, last) = (blocks[0].start, blocks[blocks.len() - 1].end);
        // Code that lies before its function's entry has no order that could be relied on.
        let is_tangled = first != Site::entry(module, function).statement;
        self.loops.clear();
        self.loops.extend(is_tangled.then_some(first..last));
        self.is_head.clear();
        self.is_head.resize(blocks.len(), is_tangled);
        self.joins.clear();
        self.joins.resize(blocks.len(), blocks.len());
        for (index, block) in blocks.iter().enumerate().rev() {
            let instruction = &module.code()[block.end as usize - 1];
            let mut join = None;
            for next in instruction.successors(block.end) {
                let mut to = if next == block.end { index + 1 } else { block_of(blocks, next) };
                if to <= index {
                    self.is_head[to] = true;
                    match self.loops.last_mut() {
                        Some(later) if later.start < block.end => later.start = later.start.min(next),
                        _ => self.loops.push(next..block.end),
                    }
                    // A loop is taken to end.
                    to = index + 1;
                }
                join = Some(join.map_or(to, |other| self.meeting(other, to)));
            }
            self.joins[index] = join.filter(|_| !ends(block)).unwrap_or(blocks.len());
        }
        self.loops.reverse();
    }

    fn meeting(&self, mut a: usize, mut b: usize) -> usize {
        for _ in 0..MAX_HOPS {
            if a == b || a.max(b) == self.joins.len() {
                return a.max(b);
            }
            (a, b) = (a.max(b), self.joins[a.min(b)]);
        }
        self.joins.len()
    }
}
