//! Tells a float from a vector where one is passed or returned.
//!
//! The first word does not tell: a vector may be put together from floats, and a float be a vector's x. Nor does the
//! copy always, since some compilers move three words for every argument.

use std::sync::OnceLock;

use foldhash::HashSet;

use crate::analysis::trace::Site;
use crate::analysis::{Module, Usage};
use crate::isa::{Instruction, MAX_ARGUMENTS, Meaning, RESERVED_SLOTS, argument_slot, block_of};
use crate::value::Type;

/// How far back the statements that make a value are looked for.
const SEARCHED: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    One,
    Three,
    /// It is copied straight from a global or a literal, whose definition gives its type.
    AsDeclared,
    /// The two words after it have just been written, as those of a vector would be.
    MaybeThree,
    Untold,
}

/// What one progs shows of widths.
#[derive(Debug)]
pub(in crate::check) struct Widths {
    /// Whether its compiler moves only one word for an argument that has no more.
    are_exact: bool,
    /// The slots at which a vector is defined, in ascending order.
    vectors: Vec<u32>,
    /// The slots that some statement names, once they are needed.
    operands: OnceLock<HashSet<u32>>,
}

impl Widths {
    pub(in crate::check) fn of(module: &Module) -> Self {
        let sites = module.functions().flat_map(|function| {
            module
                .instructions(function)
                .filter(|(_, any)| any.is_call())
                .map(move |(statement, _)| Site { function, statement })
        });
        let mut arguments = sites.flat_map(|site| {
            (0..MAX_ARGUMENTS).map_while(move |index| Some((site, writer(module, site, argument_slot(index))?, index)))
        });
        let are_exact = arguments.any(|(site, (_, first), index)| {
            matches!(first.meaning(), Meaning::Assign(..)) && writer(module, site, argument_slot(index) + 1).is_none()
        });
        let defs = module.progs().global_defs.iter().filter(|def| def.ty == Type::Vector).map(|def| def.offset);
        let named = module.globals().filter(|(_, symbol)| symbol.ty == Type::Vector).map(|(_, symbol)| symbol.slot);
        let mut vectors: Vec<u32> = defs.chain(named).collect();
        vectors.sort_unstable();
        Self { are_exact, vectors, operands: OnceLock::new() }
    }

    /// Which component of a defined vector a slot is.
    pub(super) fn component(&self, slot: u32) -> Option<u32> {
        let last = self.vectors[..self.vectors.partition_point(|&first| first <= slot)].last()?;
        Some(slot - last).filter(|&axis| axis < 3)
    }

    /// `is_declared` tells the slots that are constants or globals with one type.
    pub(super) fn of_argument(
        &self,
        module: &Module,
        call: Site,
        index: usize,
        is_declared: impl Fn(u32) -> bool,
    ) -> Width {
        let (instruction, slot) = (&module.code()[call.statement as usize], argument_slot(index));
        if matches!(instruction.meaning(), Meaning::CallWith(_)) && index < 2 {
            return Self::of_operand(module, call, instruction.operands[1 + index], is_declared);
        }
        match writer(module, call, slot) {
            None => Width::Untold,
            Some(_) if writer(module, call, slot + 2).is_none() => Width::One,
            Some((statement, first))
                if matches!(first.meaning(), Meaning::Assign(..)) && first.written().len() == 3 =>
            {
                let source = first.operands[0];
                match self.are_exact {
                    false => Self::of_operand(module, Site { statement, ..call }, source, is_declared),
                    // A `__variant` takes three words of any value.
                    true if is_declared(source) || self.is_lone_constant(module, source) => Width::AsDeclared,
                    true => Width::Three,
                }
            }
            Some(_) => Width::Three,
        }
    }

    /// Whether a slot holds a constant, and something else starts where the rest of a vector would be.
    fn is_lone_constant(&self, module: &Module, slot: u32) -> bool {
        let named = || {
            let operands = module.code().iter().flat_map(|instruction| instruction.roles());
            operands.filter(|(role, _)| role.is_global()).map(|(_, slot)| slot).collect()
        };
        let is_other = |word| {
            module.usage(word).intersects(Usage::NAMED | Usage::LOCAL)
                || self.operands.get_or_init(named).contains(&word)
        };
        slot >= RESERVED_SLOTS
            && module.constant(slot).is_some()
            && self.component(slot).is_none()
            && (is_other(slot + 1) || is_other(slot + 2))
    }

    /// The width of what a statement copies three words of, whatever its type.
    pub(super) fn of_operand(module: &Module, site: Site, slot: u32, is_declared: impl Fn(u32) -> bool) -> Width {
        let start = module.blocks(site.function).first().map_or(0, |block| block.start);
        let before =
            &module.code()[start.max(site.statement.saturating_sub(SEARCHED)) as usize..site.statement as usize];
        // A word that was written and has not been read since is there for this copy.
        let is_fresh = |word: u32| {
            let reads = |any: &Instruction| {
                any.roles().iter().any(|&(role, first)| (first..first + role.words_read()).contains(&word))
            };
            let last = before.iter().rev().find(|any| any.written().contains(&word) || reads(any));
            last.is_some_and(|last| last.written().contains(&word))
        };
        match () {
            () if is_declared(slot) => Width::AsDeclared,
            () if is_fresh(slot + 1) && is_fresh(slot + 2) => Width::MaybeThree,
            () => Width::Untold,
        }
    }
}

/// The statement that fills a word of a call's arguments. It follows the call before.
fn writer(module: &Module, call: Site, slot: u32) -> Option<(u32, &Instruction)> {
    let blocks = module.blocks(call.function);
    let start = blocks[block_of(blocks, call.statement)].start.max(call.statement.saturating_sub(SEARCHED));
    let before = (start..call.statement).rev().map(|statement| (statement, &module.code()[statement as usize]));
    before.take_while(|(_, any)| !any.is_call()).find(|(_, any)| any.written().contains(&slot))
}
