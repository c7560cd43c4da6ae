//! The values that a word can have, and how operators act on them.

use super::Chance;
use crate::analysis::outline::Operator;
use crate::isa::{Comparison, Kind, Operation};

/// How many constants are told apart. More than that count as anything.
const MAX_CONSTANTS: usize = 3;
const TRUE: u32 = 1_f32.to_bits();

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Values {
    bits: [u32; MAX_CONSTANTS],
    /// A place whose chance is never is free.
    chances: [Chance; MAX_CONSTANTS],
    /// The chance that it is something that cannot be told.
    pub any: Chance,
}

impl Values {
    pub(super) fn any(any: Chance) -> Self {
        Self { any, ..Self::default() }
    }

    pub(super) fn constant(bits: u32, chance: Chance) -> Self {
        let mut values = Self::default();
        (values.bits[0], values.chances[0]) = (bits, chance);
        values
    }

    /// The outcome of a test, from the chances that it is false and that it is true.
    pub(super) fn of_test([no, yes]: [Chance; 2]) -> Self {
        let mut values = Self::constant(0, no);
        values.add(TRUE, yes);
        values
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = (u32, Chance)> + use<> {
        self.bits.into_iter().zip(self.chances).filter(|(_, chance)| !chance.is_never())
    }

    /// The one constant that it is.
    pub(super) fn sole(&self) -> Option<u32> {
        let mut constants = self.constants();
        constants.next().filter(|_| self.any.is_never() && constants.next().is_none()).map(|(bits, _)| bits)
    }

    /// Tells whether that was a change.
    pub(super) fn add(&mut self, bits: u32, chance: Chance) -> bool {
        let places = || 0..MAX_CONSTANTS;
        let own = places().find(|&at| self.bits[at] == bits && !self.chances[at].is_never());
        match own.or_else(|| places().find(|&at| self.chances[at].is_never())) {
            _ if self.any.covers(chance) => false,
            Some(at) => {
                self.bits[at] = bits;
                self.chances[at].raise(chance)
            }
            None => self.any.raise(chance),
        }
    }

    /// Adds others, with no higher chance than `limit`. Tells whether that was a change.
    pub(super) fn include(&mut self, others: &Self, limit: Chance) -> bool {
        let changed = self.any.raise(others.any & limit);
        others.constants().fold(changed, |changed, (bits, chance)| self.add(bits, chance & limit) | changed)
    }

    /// The same, for another progs, where a string or a function has another number.
    pub(super) fn blurred(&self) -> Self {
        let is_number = |bits| bits == 0 || f32::from_bits(bits).is_normal();
        let mut values = Self::any(self.any);
        for (bits, chance) in self.constants() {
            if is_number(bits) {
                values.add(bits, chance)
            } else {
                values.any.raise(chance)
            };
        }
        values
    }

    /// The chances that it is false and that it is true.
    pub(super) fn truth(&self) -> [Chance; 2] {
        let mut truth = [self.any; 2];
        self.constants().for_each(|(bits, chance)| truth[usize::from(bits != 0)] |= chance);
        truth
    }

    fn chance(&self) -> Chance {
        self.chances.into_iter().fold(self.any, |all, chance| all | chance)
    }

    pub(super) fn apply(operator: Operator, a: &Self, b: &Self) -> Self {
        let both = || (a.truth(), b.truth());
        match operator {
            Operator::Compare(Comparison::And, _) => {
                let ([a_no, a_yes], [b_no, b_yes]) = both();
                return Self::of_test([a_no | b_no, a_yes & b_yes]);
            }
            Operator::Compare(Comparison::Or, _) => {
                let ([a_no, a_yes], [b_no, b_yes]) = both();
                return Self::of_test([a_no & b_no, a_yes | b_yes]);
            }
            _ => {}
        }
        let mut values = Self::any((a.any & b.chance()) | (b.any & a.chance()));
        for (a, a_chance) in a.constants() {
            for (b, b_chance) in b.constants() {
                match fold(operator, a, b) {
                    Some(bits) => values.add(bits, a_chance & b_chance),
                    None => values.any.raise(a_chance & b_chance),
                };
            }
        }
        values
    }
}

/// The result of an operator on two constants, if their bits are enough to tell it.
pub(in crate::check) fn fold(operator: Operator, a: u32, b: u32) -> Option<u32> {
    let (comparison, kind) = match operator {
        Operator::Arith(op) => return Some(Operation::Arith(op, Kind::Float).evaluate([a, 0, 0], [b, 0, 0])[0]),
        Operator::Compare(comparison, kind) => (comparison, kind),
    };
    let order = match kind {
        Kind::Float => f32::from_bits(a).partial_cmp(&f32::from_bits(b))?,
        Kind::Int | Kind::Entity | Kind::Function => a.cast_signed().cmp(&b.cast_signed()),
        Kind::String if a == b => a.cmp(&b),
        _ => return None,
    };
    let holds = match comparison {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Gt => order.is_gt(),
        Comparison::Ge => order.is_ge(),
        Comparison::And => a != 0 && b != 0,
        Comparison::Or => a != 0 || b != 0,
    };
    Some(if holds { TRUE } else { 0 })
}
