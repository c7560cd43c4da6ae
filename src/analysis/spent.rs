//! Finds the temporaries that an untyped copy takes along although their values have been used up.
//!
//! A value that was computed only to be passed on is made of the words that were written and have not been read since.
//! The [temporaries](Usage::TEMPORARY) beside it that have been read are left over from other work. Leaving them out
//! of the copy lets that work stay in registers. Any other value is taken to be three words wide.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::flow::successors;
use super::{Module, Usage};
use crate::isa::Role;

/// The most bits that the sets of one function may take, and the passes that they get to settle.
/// Past either, no temporary is taken to be spent.
const MAX_BITS: usize = 1 << 27;
const MAX_PASSES: usize = 24;

/// How many words each untyped operand of one function copies.
#[derive(Debug)]
pub struct CopiedWords<'a> {
    module: &'a Module,
    /// By the statement and the position of the operand, for those that end in spent temporaries.
    shortened: HashMap<(u32, usize), u32>,
}

impl<'a> CopiedWords<'a> {
    pub(super) fn of(module: &'a Module, function: u32) -> Self {
        Self { module, shortened: Search::new(module, function).solve().unwrap_or_default() }
    }

    /// How many words the operand at this position of a statement copies.
    pub fn at(&self, statement: u32, position: usize) -> u32 {
        let possible = || self.module.widths[statement as usize][position].possible.into();
        self.shortened.get(&(statement, position)).copied().unwrap_or_else(possible)
    }
}

struct Search<'a> {
    module: &'a Module,
    function: u32,
    /// A number for each temporary that an untyped operand covers.
    numbers: HashMap<u32, usize>,
}

impl<'a> Search<'a> {
    fn new(module: &'a Module, function: u32) -> Self {
        let operands = module.instructions(function).flat_map(|(_, instruction)| instruction.roles());
        let covered = operands.filter(|&(role, _)| role == Role::ReadAny).flat_map(|(_, first)| first..first + 3);
        let mut numbers = HashMap::default();
        for slot in covered.filter(|&slot| module.usage(slot).contains(Usage::TEMPORARY)) {
            let next = numbers.len();
            numbers.entry(slot).or_insert(next);
        }
        Self { module, function, numbers }
    }

    /// Follows forwards the temporaries that, on some path, have been written and not read since.
    fn solve(&self) -> Option<HashMap<(u32, usize), u32>> {
        let (code, blocks) = (&self.module.code, self.module.blocks(self.function));
        if self.numbers.is_empty() || self.numbers.len().saturating_mul(blocks.len()) > MAX_BITS {
            return None;
        }
        let mut unread_at = vec![FixedBitSet::with_capacity(self.numbers.len()); blocks.len()];
        let mut shortened = HashMap::default();
        for _ in 0..MAX_PASSES {
            let mut is_settled = true;
            shortened.clear();
            for (index, block) in blocks.iter().enumerate() {
                let mut unread = unread_at[index].clone();
                block.clone().for_each(|statement| self.cross(statement, &mut unread, &mut shortened));
                for next in successors(block, code).map(|next| blocks.partition_point(|block| block.start < next)) {
                    is_settled &= next > index || unread.is_subset(&unread_at[next]);
                    unread_at[next].union_with(&unread);
                }
            }
            if is_settled {
                return Some(shortened);
            }
        }
        None
    }

    fn cross(&self, statement: u32, unread: &mut FixedBitSet, shortened: &mut HashMap<(u32, usize), u32>) {
        let roles = self.module.code[statement as usize].roles();
        let number = |slot: u32| self.numbers.get(&slot).copied();
        let mut words = roles.map(|(role, _)| role.words_read());
        for (position, &(_, first)) in roles.iter().enumerate().filter(|(_, (role, _))| *role == Role::ReadAny) {
            let width = self.module.widths[statement as usize][position];
            words[position] = width.possible.into();
            if number(first).is_some_and(|number| unread.contains(number)) {
                let is_spent = |word: u32| number(first + word).is_some_and(|number| !unread.contains(number));
                let last = (width.needed.into()..width.possible.into()).rfind(|&word| !is_spent(word));
                words[position] = last.map_or(width.needed.into(), |last| last + 1);
                shortened.insert((statement, position), words[position]);
            }
        }
        for ((_, first), words) in roles.into_iter().zip(words) {
            (first..first + words).filter_map(number).for_each(|number| unread.remove(number));
        }
        for (role, first) in roles {
            unread.extend((first..first + role.words_written()).filter_map(number));
        }
    }
}
