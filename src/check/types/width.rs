//! Tells a float from a vector where one is passed or returned.
//!
//! The first word does not tell: a vector may be put together from floats, and a float be a vector's x. Nor does the
//! copy always, since some compilers move three words for every argument.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

use crate::analysis::trace::Site;
use crate::analysis::{Module, Usage};
use crate::isa::{Instruction, MAX_ARGUMENTS, Meaning, RESERVED_SLOTS, RETURN_SLOT, Role, argument_slot, block_of};
use crate::value::Type;

/// How far back the statements that make a value are looked for.
const SEARCHED: u32 = 256;
/// How many copies and returns a value is followed back through.
const FOLLOWED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Width {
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
    operands: OnceLock<FixedBitSet>,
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

    /// `declared` gives the type of the slots that are constants or globals with only one.
    pub(super) fn of_argument(
        &self,
        module: &Module,
        call: Site,
        index: usize,
        declared: impl Fn(u32) -> Option<Type>,
    ) -> Width {
        let (instruction, slot) = (&module.code()[call.statement as usize], argument_slot(index));
        if matches!(instruction.meaning(), Meaning::CallWith(_)) && index < 2 {
            return self.of_operand(module, call, instruction.operands[1 + index], declared);
        }
        match writer(module, call, slot) {
            None => Width::Untold,
            Some(_) if writer(module, call, slot + 2).is_none() => Width::One,
            Some((statement, first))
                if matches!(first.meaning(), Meaning::Assign(..)) && first.written().len() == 3 =>
            {
                let source = first.operands[0];
                // Even an exact compiler gives a `__variant` three words of any value.
                match self.of_operand(module, Site { statement, ..call }, source, declared) {
                    Width::Untold if self.are_exact && self.is_lone_constant(module, source) => Width::AsDeclared,
                    Width::Untold | Width::MaybeThree if self.are_exact => Width::Three,
                    width => width,
                }
            }
            Some(_) => Width::Three,
        }
    }

    /// Whether a slot holds a constant, and something else starts where the rest of a vector would be.
    fn is_lone_constant(&self, module: &Module, slot: u32) -> bool {
        let named = || {
            let operands = module.code().iter().flat_map(|instruction| instruction.roles());
            operands
                .filter(|(role, _)| role.is_global())
                .map(|(_, slot)| slot as usize)
                .filter(|&slot| slot < module.progs().globals.len())
                .collect()
        };
        let is_other = |word| {
            module.usage(word).intersects(Usage::NAMED | Usage::LOCAL)
                || self.operands.get_or_init(named).contains(word as usize)
        };
        slot >= RESERVED_SLOTS
            && module.constant(slot).is_some()
            && self.component(slot).is_none()
            && (is_other(slot + 1) || is_other(slot + 2))
    }

    /// The width of what a statement copies three words of, whatever its type.
    pub(super) fn of_operand(
        &self,
        module: &Module,
        site: Site,
        slot: u32,
        declared: impl Fn(u32) -> Option<Type>,
    ) -> Width {
        // A compiler may declare its temporaries as floats, whatever they hold.
        let holds_three = || last_write(module, site, slot).is_some_and(|(_, any)| any.written() == (slot..slot + 3));
        match declared(slot) {
            Some(Type::Float) if !holds_three() => Width::One,
            Some(_) => Width::AsDeclared,
            None if self.may_be_three(module, site, slot, &declared) => Width::MaybeThree,
            None => Width::Untold,
        }
    }

    /// Whether two more words were made for a value, here or wherever it was copied or returned from.
    fn may_be_three(&self, module: &Module, site: Site, slot: u32, declared: &impl Fn(u32) -> Option<Type>) -> bool {
        let mut pending = vec![(site, slot)];
        for _ in 0..FOLLOWED {
            let Some((site, slot)) = pending.pop() else { break };
            if declared(slot).is_some() {
                continue;
            }
            let is_literal = slot >= RESERVED_SLOTS && module.constant(slot).is_some();
            if is_literal && !self.is_lone_constant(module, slot)
                || (1..3).all(|word| is_fresh(module, site, slot + word))
            {
                return true;
            }
            match last_write(module, site, slot) {
                Some((_, call)) if call.is_call() => {
                    let callee = module.constant(call.operands[0]).filter(|callee| module.functions().contains(callee));
                    pending.extend(callee.into_iter().flat_map(|callee| returns(module, callee)).take(FOLLOWED));
                }
                Some((statement, copy))
                    if matches!(copy.meaning(), Meaning::Assign(..)) && copy.written() == (slot..slot + 3) =>
                {
                    pending.push((Site { statement, ..site }, copy.operands[0]));
                }
                _ => {}
            }
        }
        false
    }

    /// How many words of a call's result its caller takes.
    pub(super) fn of_result(&self, module: &Module, call: Site) -> Width {
        let blocks = module.blocks(call.function);
        let end = blocks[block_of(blocks, call.statement)].end.min(call.statement + SEARCHED);
        let after = module.code()[call.statement as usize + 1..end as usize].iter().take_while(|any| !any.is_call());
        let mut reads = after.flat_map(|any| any.roles().map(|operand| (any, operand)));
        match reads.find(|&(_, (role, slot))| slot == RETURN_SLOT && role.words_read() > 0) {
            Some((_, (Role::Read(kind), _))) if kind.words() == 1 => Width::One,
            Some((copy, (Role::Read(_), _))) if self.are_exact || copy.written().start >= RESERVED_SLOTS => {
                Width::Three
            }
            _ => Width::Untold,
        }
    }
}

/// Each statement that returns a value from a function, with the value's slot.
pub(super) fn returns(module: &Module, function: u32) -> impl Iterator<Item = (Site, u32)> {
    let all = module.instructions(function).filter(|(_, any)| any.meaning() == Meaning::Return && any.operands[0] != 0);
    all.map(move |(statement, any)| (Site { function, statement }, any.operands[0]))
}

/// The statements of a function before one of them, the nearest first.
fn before(module: &Module, site: Site) -> impl Iterator<Item = (u32, &Instruction)> {
    let start = module.blocks(site.function).first().map_or(0, |block| block.start);
    let statements = start.max(site.statement.saturating_sub(SEARCHED))..site.statement;
    statements.rev().map(|statement| (statement, &module.code()[statement as usize]))
}

fn last_write(module: &Module, site: Site, slot: u32) -> Option<(u32, &Instruction)> {
    before(module, site).find(|(_, any)| any.written().contains(&slot) || (slot == RETURN_SLOT && any.is_call()))
}

/// Whether a word was written and has not been read since, and so is there for this statement.
fn is_fresh(module: &Module, site: Site, word: u32) -> bool {
    let reads =
        |any: &Instruction| any.roles().iter().any(|&(role, first)| (first..first + role.words_read()).contains(&word));
    let last = before(module, site).find(|(_, any)| any.written().contains(&word) || reads(any));
    last.is_some_and(|(_, last)| last.written().contains(&word))
}

/// The statement that fills a word of a call's arguments. It follows the call before.
fn writer(module: &Module, call: Site, slot: u32) -> Option<(u32, &Instruction)> {
    let blocks = module.blocks(call.function);
    let start = blocks[block_of(blocks, call.statement)].start;
    let mut since_call = before(module, call).take_while(|&(statement, any)| statement >= start && !any.is_call());
    since_call.find(|(_, any)| any.written().contains(&slot))
}
