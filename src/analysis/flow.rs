//! Finds the statements that each function can reach, and verifies them.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::{Problem, frame_end, locals, name_at, padded_slots};
use crate::format::{Function, Progs};
use crate::isa::{Instruction, Meaning};
use crate::text::Shown;

/// How many times over the functions may reach the code, together. It keeps every analysis linear.
const MAX_CODE_SHARING: usize = 8;
/// How many words of locals the functions may have, together.
const MAX_LOCAL_WORDS: usize = 1 << 24;

/// The basic blocks of every function.
#[derive(Debug)]
pub(super) struct Flow {
    blocks: Vec<Range<u32>>,
    /// Where each function's blocks start, and then where the last one's end.
    starts: Vec<usize>,
}

impl Flow {
    pub fn verify(progs: &Progs, code: &[Instruction]) -> Result<Self, Problem> {
        let mut walk = Walk {
            progs,
            code,
            slots: padded_slots(progs),
            leaders: leaders(progs, code),
            visitors: vec![u32::MAX; code.len()],
        };
        let mut flow = Self { blocks: Vec::new(), starts: vec![0] };
        let (mut statements, mut local_words) = (0, 0);
        for (index, function) in (0..).zip(&progs.functions) {
            if function.entry > 0 {
                let first = flow.blocks.len();
                walk.function(index, function, &mut flow.blocks)?;
                flow.blocks[first..].sort_unstable_by_key(|block| block.start);
                statements += flow.blocks[first..].iter().map(ExactSizeIterator::len).sum::<usize>();
                local_words += locals(function).len();
                if statements > MAX_CODE_SHARING * (code.len() + progs.functions.len()) || local_words > MAX_LOCAL_WORDS
                {
                    return Err(Problem::TooMuchOverlap { function: walk.describe(index) });
                }
            }
            flow.starts.push(flow.blocks.len());
        }
        Ok(flow)
    }

    pub fn blocks(&self, function: u32) -> &[Range<u32>] {
        match self.starts.get(function as usize..function as usize + 2) {
            Some(&[start, end]) => &self.blocks[start..end],
            _ => &[],
        }
    }

    pub fn instructions<'a>(
        &'a self,
        function: u32,
        code: &'a [Instruction],
    ) -> impl Iterator<Item = (u32, &'a Instruction)> {
        self.blocks(function).iter().cloned().flatten().map(|statement| (statement, &code[statement as usize]))
    }
}

/// The statements that can follow a block.
pub(super) fn successors(block: &Range<u32>, code: &[Instruction]) -> impl Iterator<Item = u32> + use<> {
    code[block.end as usize - 1].successors(block.end)
}

fn leaders(progs: &Progs, code: &[Instruction]) -> FixedBitSet {
    let mut leaders = FixedBitSet::with_capacity(code.len() + 1);
    let entries = progs.functions.iter().map(|function| function.entry.max(0) as usize);
    let targets = code.iter().filter_map(Instruction::jump_target).map(|target| target as usize);
    let ends_block =
        |instruction: &Instruction| instruction.jump_target().is_some() || !instruction.meaning().falls_through();
    let after_ends = (1..).zip(code).filter(|(_, instruction)| ends_block(instruction)).map(|(next, _)| next);
    leaders.extend(entries.chain(targets).chain(after_ends).map(|statement| statement.min(code.len())));
    leaders.insert(code.len());
    leaders
}

struct Walk<'a> {
    progs: &'a Progs,
    code: &'a [Instruction],
    slots: u32,
    leaders: FixedBitSet,
    /// For each leader, the last function that reached it.
    visitors: Vec<u32>,
}

impl Walk<'_> {
    fn function(&mut self, index: u32, function: &Function, blocks: &mut Vec<Range<u32>>) -> Result<(), Problem> {
        let end = frame_end(function);
        if end > self.slots {
            return Err(Problem::LocalsOutside {
                function: self.describe(index),
                end,
                count: self.progs.globals.len(),
            });
        }
        let mut pending = vec![function.entry as u32];
        while let Some(start) = pending.pop() {
            let Some(visitor) = self.visitors.get_mut(start as usize) else {
                let count = self.code.len();
                return Err(Problem::CodeOutside { function: self.describe(index), statement: start, count });
            };
            if std::mem::replace(visitor, index) != index {
                let length = (start + 1..).take_while(|&statement| !self.leaders.contains(statement as usize)).count();
                let block = start..start + 1 + length as u32;
                block.clone().try_for_each(|statement| self.statement(index, statement))?;
                pending.extend(successors(&block, self.code));
                blocks.push(block);
            }
        }
        Ok(())
    }

    fn statement(&self, function: u32, statement: u32) -> Result<(), Problem> {
        let instruction = &self.code[statement as usize];
        if instruction.meaning() == Meaning::Unassigned {
            let opcode = self.progs.statements[statement as usize].op;
            return Err(Problem::UnknownOpcode { function: self.describe(function), statement, opcode });
        }
        let limit = self.slots - 2;
        match instruction.roles().into_iter().find(|&(role, slot)| role.is_global() && slot >= limit) {
            Some((_, slot)) => {
                let count = self.progs.globals.len();
                Err(Problem::OperandOutside { function: self.describe(function), statement, slot, count })
            }
            None => Ok(()),
        }
    }

    fn describe(&self, function: u32) -> String {
        match name_at(self.progs, self.progs.functions[function as usize].name) {
            b"" => function.to_string(),
            name => Shown(name).to_string(),
        }
    }
}
