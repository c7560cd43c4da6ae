//! The globals named `game__NAME`, which stand for the game's.

use super::arrays::{READER_PREFIX, fetched_by, length};
use super::prefixes::GAME_PREFIX;
use super::{Module, Symbol, vector_of};
use crate::value::Type;

impl Module {
    /// Each `game__NAME` that it declares, by `NAME`. The elements of arrays and the members of structs come one by
    /// one, and a vector comes whole.
    pub(crate) fn game_names(&self) -> impl Iterator<Item = (&[u8], Symbol)> {
        self.globals().filter_map(|(name, symbol)| {
            let is_vector = |vector| self.global(vector).is_some_and(|vector| vector.ty == Type::Vector);
            let own = name.strip_prefix(GAME_PREFIX)?;
            let is_component = symbol.ty == Type::Float && vector_of(name).is_some_and(is_vector);
            (!is_component && !matches!(symbol.ty, Type::Void | Type::Other(_))).then_some((own, symbol))
        })
    }

    /// The first element and the length of an array, if the old compiler made it.
    pub(crate) fn old_array(&self, name: &[u8]) -> Option<(Symbol, u32)> {
        let reader = self.global(&[READER_PREFIX, name].concat()).map(|reader| self.initial(reader.slot));
        let reader = reader.filter(|reader| self.functions().contains(reader));
        let first = self.global(name).or_else(|| fetched_by(&self.code, reader?))?;
        Some((first, length(self.progs(), first, |slot| self.usage(slot))?))
    }
}
