//! How sure something is to happen, on each engine and at each time.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use crate::link::ProgsId;
use crate::target::Target;

/// How sure it is that code runs. What players do, and the state of the game, are taken to go every way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::check) enum Rank {
    Never,
    /// Only if a map takes for a class a function that nothing uses and that is not named like one.
    Unused,
    /// It cannot be told.
    Maybe,
    /// On some maps, or with some settings.
    Sometimes,
    Sure,
}

impl Rank {
    /// Whether a fault of this rank in a progs is proved. A game's is not if it takes a map or a setting that nobody
    /// may ever use, whereas an addon is there for what it adds.
    pub(in crate::check) fn is_proof(self, progs: ProgsId) -> bool {
        self >= if progs == ProgsId::BASE { Self::Sure } else { Self::Sometimes }
    }
}

/// A [`Rank`] for each engine, both while the map loads and later.
///
/// A rank is held as that many set bits, so `|` gives the higher of two and `&` the lower. One walk through the code
/// therefore answers for all engines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::check) struct Chance(u128);

/// The lowest bit of the first engine's four, while loading and later.
const LOWEST: u128 = 1 | 1 << u64::BITS;
const EVERY_ENGINE: u128 = u128::MAX / 0xf;
const _: () = assert!(Target::ALL.len() <= 16);

impl Chance {
    pub(in crate::check) const NEVER: Self = Self(0);
    pub(in crate::check) const UNUSED: Self = Self::of(Rank::Unused);
    pub(in crate::check) const MAYBE: Self = Self::of(Rank::Maybe);
    pub(in crate::check) const SOMETIMES: Self = Self::of(Rank::Sometimes);
    pub(in crate::check) const SURE: Self = Self::of(Rank::Sure);
    pub(in crate::check) const LOADING: Self = Self(u64::MAX as u128);
    pub(in crate::check) const LATER: Self = Self(!Self::LOADING.0);

    const fn of(rank: Rank) -> Self {
        Self(EVERY_ENGINE * ((1 << rank as u32) - 1))
    }

    /// Sure on one engine, and never on the others.
    pub(in crate::check) const fn on(target: Target) -> Self {
        Self((LOWEST * 0xf) << (4 * target as u32))
    }

    /// Sure on the engines that pass a test.
    pub(in crate::check) fn on_each(test: impl Fn(Target) -> bool) -> Self {
        Target::ALL.into_iter().filter(|&target| test(target)).fold(Self::NEVER, |all, target| all | Self::on(target))
    }

    pub(in crate::check) fn rank(self, target: Target) -> Rank {
        let bits = self.at_any_time().0 >> (4 * target as u32) & 0xf;
        [Rank::Never, Rank::Unused, Rank::Maybe, Rank::Sometimes, Rank::Sure][bits.count_ones() as usize]
    }

    /// The chance of what lasts, such as a stored value: it is there at either time, whenever it was made.
    pub(in crate::check) const fn at_any_time(self) -> Self {
        Self(self.0 | self.0.rotate_left(u64::BITS))
    }

    /// Sure wherever this is possible at all.
    pub(in crate::check) const fn if_possible(self) -> Self {
        Self((self.0 & EVERY_ENGINE) * 0xf)
    }

    /// Sure wherever this is less than `Maybe`.
    pub(in crate::check) const fn unless_likely(self) -> Self {
        Self((!self.0 >> 1 & EVERY_ENGINE) * 0xf)
    }

    /// Sure wherever this is less than another.
    pub(in crate::check) const fn if_below(self, other: Self) -> Self {
        let lacking = other.0 & !self.0;
        Self(lacking | lacking >> 1 | lacking >> 2 | lacking >> 3).if_possible()
    }

    /// That it happens after the map has loaded. What also happens before may be told apart by a test.
    pub(in crate::check) fn only_later(self) -> Self {
        self & Self::LATER & (Self::MAYBE | (self & Self::LOADING).at_any_time().unless_likely())
    }

    pub(in crate::check) const fn is_never(self) -> bool {
        self.0 == 0
    }

    pub(in crate::check) const fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Takes the higher of the two, and tells whether that was a change.
    pub(in crate::check) fn raise(&mut self, to: Self) -> bool {
        let rises = !self.covers(to);
        *self |= to;
        rises
    }
}

impl BitAnd for Chance {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Chance {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Chance {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
