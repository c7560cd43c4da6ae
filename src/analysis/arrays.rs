//! Finds the elements of the arrays that are reached by name from another progs.
//!
//! A current compiler defines each element of an array, as `NAME[0]` and so on. The old one calls the first `NAME`, puts
//! the last index in the word before it, and may drop every definition. Then the array is found through the function
//! `ArrayGet*NAME`, which the compiler adds to read it.

use super::code::Code;
use super::prefixes::GAME_PREFIX;
use super::symbols::Symbols;
use super::tables::name_at;
use super::{Symbol, Usage, vector_of};
use crate::format::Progs;
use crate::isa::{Kind, Meaning, RESERVED_SLOTS};
use crate::value::Type;

pub(super) const READER_PREFIX: &[u8] = b"ArrayGet*";
/// More elements than the old compiler has room for.
const MAX_ELEMENTS: usize = 1 << 16;

/// Names each element of a `game__` array, and marks all `game__` names as variables that another progs writes.
pub(super) fn mark_game_names(progs: &Progs, code: &Code, symbols: &mut Symbols, usage: &mut [Usage]) {
    let readers = (0..).zip(&progs.functions).filter_map(|(index, function)| {
        let name = name_at(progs, function.name).strip_prefix(READER_PREFIX)?;
        name.starts_with(GAME_PREFIX).then(|| Some((name, fetched_by(code, index)?)))?
    });
    for (name, first) in readers.filter(|(_, first)| first.slots().end as usize <= usage.len()) {
        symbols.globals.entry(name.into()).or_insert(first);
    }
    let most = symbols.globals.len() + MAX_ELEMENTS;
    for index in 0..symbols.globals.len() {
        let Some((name, &first)) = symbols.globals.get_index(index) else { break };
        if !name.starts_with(GAME_PREFIX) || name.contains(&b'[') {
            continue;
        }
        // A vector's first component shares its slot, and is no array of floats.
        let is_component = vector_of(name).is_some_and(|vector| symbols.globals.contains_key(vector));
        let length = length(progs, first, |slot| usage[slot as usize]).filter(|_| !is_component).unwrap_or(1);
        let name = name.clone();
        for element in 1..length {
            let symbol = Symbol { slot: first.slot + element * first.ty.words(), ..first };
            // Only a damaged file has so many, or arrays that overlap.
            if symbols.globals.len() >= most || usage[symbol.slot as usize].contains(Usage::ESCAPES) {
                break;
            }
            usage[symbol.slot as usize] |= Usage::ESCAPES;
            symbols.globals.entry([&name, format!("[{element}]").as_bytes()].concat().into()).or_insert(symbol);
        }
    }
    let declared = symbols.globals.iter().filter(|(name, _)| name.starts_with(GAME_PREFIX));
    for slot in declared.flat_map(|(_, symbol)| symbol.slots()) {
        if !usage[slot as usize].contains(Usage::FROZEN) {
            usage[slot as usize] |= Usage::NAMED | Usage::WRITTEN | Usage::WRITTEN_AS_GLOBAL;
        }
    }
}

/// The first element of the array that a function fetches from.
pub(super) fn fetched_by(code: &Code, function: u32) -> Option<Symbol> {
    code.instructions(function).find_map(|(_, instruction)| {
        let ty = match instruction.meaning() {
            Meaning::Fetch(Kind::Float) => Type::Float,
            Meaning::Fetch(Kind::Vector) => Type::Vector,
            Meaning::Fetch(Kind::String) => Type::String,
            Meaning::Fetch(Kind::Entity) => Type::Entity,
            Meaning::Fetch(Kind::Function) => Type::Function,
            _ => return None,
        };
        Some(Symbol { slot: instruction.operands[0], ty, shared: false }).filter(|first| first.slot > RESERVED_SLOTS)
    })
}

/// How many elements there are from `first` on, if the word before it is a last index and nothing else.
pub(super) fn length(progs: &Progs, first: Symbol, usage: impl Fn(u32) -> Usage) -> Option<u32> {
    let before = first.slot.checked_sub(1)?;
    let length = progs.globals.get(before as usize)?.checked_add(1).filter(|&length| length > 1)?;
    let end = length.checked_mul(first.ty.words())?.checked_add(first.slot)?;
    let is_other = usage(before).intersects(
        Usage::NAMED | Usage::FROZEN | Usage::AS_STRING | Usage::AS_FIELD | Usage::AS_FUNCTION | Usage::AS_NUMBER,
    );
    // A string that is only copied is told by its definition alone.
    let is_literal = || progs.global_defs.iter().any(|def| def.offset == before && def.ty == Type::String);
    (!is_other && end as usize <= progs.globals.len() && !usage(end - 1).contains(Usage::LOCAL) && !is_literal())
        .then_some(length)
}
