//! The names of a progs' globals and fields, with those that its compiler dropped put back where they can be told.

use std::ops::Range;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::prefixes::AUTOCVAR_PREFIX;
use super::tables::{MAX_ENTITY_WORDS, name_at};
use super::{Game, Problem, Usage};
use crate::format::{Def, Progs};
use crate::isa::RESERVED_SLOTS;
use crate::value::Type;

/// What compilers call a literal.
pub(super) const LITERAL_NAME: &[u8] = b"IMMEDIATE";
/// What a compiler adds to the name of a vector to name its components.
pub(crate) const AXES: [&[u8]; 3] = [b"_x", b"_y", b"_z"];

pub(crate) fn vector_of(name: &[u8]) -> Option<&[u8]> {
    AXES.iter().find_map(|axis| name.strip_suffix(*axis))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Symbol {
    /// Its first word among the globals of its progs.
    pub slot: u32,
    pub ty: Type,
    /// Whether it was declared `shared` between progs.
    pub shared: bool,
}

impl Symbol {
    pub(crate) fn slots(self) -> Range<u32> {
        self.slot..self.slot + self.ty.words()
    }

    /// The cvar that it follows, if it is a number, a vector or a string and its name is `autocvar_NAME`.
    pub(crate) fn cvar(self, name: &[u8]) -> Option<&[u8]> {
        let is_part =
            name.iter().any(|byte| b".[".contains(byte)) || (self.ty == Type::Float && vector_of(name).is_some());
        let has_no_text = matches!(
            self.ty,
            Type::Void | Type::Entity | Type::Field | Type::Function | Type::Pointer | Type::Other(_)
        );
        name.strip_prefix(AUTOCVAR_PREFIX).filter(|cvar| !cvar.is_empty() && !is_part && !has_no_text)
    }
}

/// A field as one progs declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FieldDecl {
    pub name: Box<[u8]>,
    pub ty: Type,
    /// Its first word in an entity of that progs alone.
    pub offset: u32,
}

#[derive(Debug, Default)]
pub(super) struct Symbols {
    pub globals: IndexMap<Box<[u8]>, Symbol, RandomState>,
    /// The values of the globals that were added for functions.
    pub added: Vec<u32>,
    pub fields: Vec<FieldDecl>,
    pub entity_words: u32,
}

impl Symbols {
    pub(super) fn collect(progs: &Progs, usage: &mut Vec<Usage>) -> Result<Self, Problem> {
        let mut symbols = Self::default();
        symbols.collect_fields(progs)?;
        symbols.globals.reserve(progs.global_defs.len());
        for def in &progs.global_defs {
            symbols.define(progs, def, usage);
        }
        symbols.restore_system_globals(Game::of(progs.crc), usage.len());
        symbols.restore_function_globals(progs, usage);
        for (name, symbol) in &symbols.globals {
            for usage in &mut usage[symbol.slot as usize..symbol.slots().end as usize] {
                *usage |= Usage::NAMED;
                // The host writes it, so it is no constant even if no statement does.
                if symbol.cvar(name).is_some() {
                    *usage = (*usage - Usage::FROZEN) | Usage::WRITTEN | Usage::WRITTEN_AS_GLOBAL;
                }
            }
        }
        symbols.freeze_fields(progs, usage);
        symbols.freeze_reused_constants(progs, usage);
        Ok(symbols)
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<Symbol> {
        self.globals.get(name).copied().or_else(|| {
            // Compilers drop the names of components that no code mentions.
            let (axis, stem) = (0..).zip(AXES).find_map(|(axis, suffix)| Some((axis, name.strip_suffix(suffix)?)))?;
            let vector = self.globals.get(stem).filter(|symbol| symbol.ty == Type::Vector)?;
            Some(Symbol { slot: vector.slot + axis, ty: Type::Float, ..*vector })
        })
    }

    fn define(&mut self, progs: &Progs, def: &Def, usage: &mut [Usage]) {
        let slot = def.offset as usize;
        if def.offset < RESERVED_SLOTS || slot.saturating_add(def.ty.words() as usize) > usage.len() {
            return;
        }
        let (name, usage) = (name_at(progs, def.name), &mut usage[slot]);
        let constant = !usage.contains(Usage::WRITTEN);
        // id's compiler puts a frame function's successor among its locals.
        let is_function =
            def.ty == Type::Function && constant && progs.globals.get(slot).is_some_and(|&value| value != 0);
        if name == LITERAL_NAME {
            usage.set(Usage::FROZEN, constant);
        } else if !name.is_empty() && (!usage.contains(Usage::LOCAL) || def.saved || is_function) {
            self.globals.entry(name.into()).or_insert(Symbol { slot: def.offset, ty: def.ty, shared: def.shared });
        }
    }

    fn restore_system_globals(&mut self, game: Game, slots: usize) {
        let fits = |(name, ty, slot): (&str, Type, u32)| {
            (slot + ty.words()) as usize <= slots
                && self.globals.get(name.as_bytes()).is_none_or(|own| own.slot == slot)
        };
        if game.system_globals().all(fits) {
            for (name, ty, slot) in game.system_globals() {
                self.globals.entry(name.as_bytes().into()).or_insert(Symbol { slot, ty, shared: false });
            }
        }
    }

    /// A function can be hooked only through a global. This finds the nameless one that calls use, or adds one.
    fn restore_function_globals(&mut self, progs: &Progs, usage: &mut Vec<Usage>) {
        let named: HashSet<u32> = self.globals.values().map(|symbol| symbol.slot).collect();
        let mut nameless: HashMap<u32, u32> = HashMap::default();
        for (slot, (&value, usage)) in (0..).zip(progs.globals.iter().zip(&*usage)).skip(RESERVED_SLOTS as usize) {
            if usage.contains(Usage::AS_FUNCTION) && !usage.contains(Usage::WRITTEN) && !named.contains(&slot) {
                nameless.entry(value).or_insert(slot);
            }
        }
        for (index, function) in (0..).zip(&progs.functions).skip(1) {
            let name = name_at(progs, function.name);
            if !name.is_empty() && !self.globals.contains_key(name) {
                let slot = nameless.get(&index).copied().unwrap_or_else(|| {
                    self.added.push(index);
                    usage.push(Usage::empty());
                    usage.len() as u32 - 1
                });
                self.globals.insert(name.into(), Symbol { slot, ty: Type::Function, shared: false });
            }
        }
    }

    /// A global named after a field is that field's number. Any other global of its type is a variable.
    fn freeze_fields(&self, progs: &Progs, usage: &mut [Usage]) {
        for field in &self.fields {
            if let Some(symbol) = self.globals.get(&field.name)
                && progs.globals.get(symbol.slot as usize) == Some(&field.offset)
                && (symbol.ty == Type::Field || usage[symbol.slot as usize].contains(Usage::AS_FIELD))
                && !usage[symbol.slot as usize].contains(Usage::WRITTEN)
            {
                usage[symbol.slot as usize] |= Usage::FROZEN;
            }
        }
    }

    /// id's compiler gives a literal the slot of the first constant with its value, and leaves no trace of that. Its
    /// games are told by many constants, of which no literal is a copy.
    fn freeze_reused_constants(&self, progs: &Progs, usage: &mut [Usage]) {
        const ENOUGH_CONSTANTS: usize = 32;
        let mut first_with_value: HashMap<u32, usize> = HashMap::default();
        let mut literals = 0;
        for def in progs.global_defs.iter().filter(|def| def.ty == Type::Float) {
            let slot = def.offset as usize;
            let (Some(&value), Some(usage)) = (progs.globals.get(slot), usage.get(slot)) else { continue };
            // A variable is marked to be saved, and no literal takes the slot of a part of something.
            let name = name_at(progs, def.name);
            let is_part = name.iter().any(|byte| b".[".contains(byte)) || vector_of(name).is_some();
            if value == 0 || usage.contains(Usage::WRITTEN) || def.saved || is_part {
                continue;
            }
            if usage.contains(Usage::FROZEN) {
                if usage.contains(Usage::NAMED) || first_with_value.contains_key(&value) {
                    return;
                }
                literals += 1;
            } else if usage.contains(Usage::NAMED) {
                first_with_value.entry(value).or_insert(slot);
            }
        }
        if literals > 0 && first_with_value.len() >= ENOUGH_CONSTANTS {
            first_with_value.into_values().for_each(|slot| usage[slot] |= Usage::FROZEN);
        }
    }

    fn collect_fields(&mut self, progs: &Progs) -> Result<(), Problem> {
        let mut fields: IndexMap<Box<[u8]>, (Type, u32), RandomState> = IndexMap::default();
        for def in &progs.field_defs {
            let name = name_at(progs, def.name);
            if !name.is_empty() {
                fields.entry(name.into()).or_insert((def.ty, def.offset));
            }
        }
        let game = Game::of(progs.crc);
        let fits = |(name, ty, offset): (&str, Type, u32)| {
            offset + ty.words() <= progs.entity_words && fields.get(name.as_bytes()).is_none_or(|own| own.1 == offset)
        };
        if game.system_fields().all(fits) {
            for (name, ty, offset) in game.system_fields() {
                fields.entry(name.as_bytes().into()).or_insert((ty, offset));
            }
        }
        let ends = fields.values().map(|(ty, offset)| offset.saturating_add(ty.words()));
        self.entity_words = ends.fold(progs.entity_words, u32::max);
        if self.entity_words > MAX_ENTITY_WORDS {
            return Err(Problem::EntitiesTooLarge { words: self.entity_words });
        }
        for index in 0..fields.len() {
            if let Some((name, &(Type::Vector, offset))) = fields.get_index(index) {
                for (offset, component) in (offset..).zip(AXES.map(|axis| [name, axis].concat())) {
                    fields.entry(component.into()).or_insert((Type::Float, offset));
                }
            }
        }
        self.fields = fields.into_iter().map(|(name, (ty, offset))| FieldDecl { name, ty, offset }).collect();
        Ok(())
    }
}
