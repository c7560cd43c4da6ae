//! Puts several progs side by side, each with globals of its own, and finds their names.

use multiprogs::format::{Def, Progs};
use multiprogs::internals::isa::Opcode;
use multiprogs::value::Type;

use super::word::Area;
use super::{Loaded, RESULT, Reference, Word, argument};

/// Marks a pointer's initial value as a byte offset into the globals.
const INTO_GLOBALS: u32 = 1 << 31;

impl<'a> Reference<'a> {
    /// The first file is the base.
    pub fn new(files: &[&'a Progs]) -> Self {
        let mut reference = Self { entities: vec![Vec::new()], ..Self::default() };
        files.iter().for_each(|file| reference.add_progs(file));
        reference
    }

    fn add_progs(&mut self, file: &'a Progs) {
        let (progs, fields) = (self.progs.len(), self.merge_fields(file));
        let mut globals: Vec<Word> = file.globals.iter().copied().map(Word::Bits).collect();
        // A function's locals may reach past the globals, and it must find there what it wrote.
        let end = file.functions.iter().map(|function| (function.first_local + function.locals) as usize).max();
        globals.resize(globals.len().max(end.unwrap_or(0)), Word::Unknown);
        for def in &file.global_defs {
            let Some(&value) = file.globals.get(def.offset as usize) else { continue };
            globals[def.offset as usize] = match def.ty {
                _ if value == 0 => continue,
                Type::Pointer if value >= INTO_GLOBALS => Word::Pointer(Area::Globals(progs), value - INTO_GLOBALS),
                Type::Field => Word::Field(fields.get(value as usize).copied().unwrap_or(value)),
                _ if progs == 0 => continue,
                Type::String => self.new_text(file.string(value).to_vec()),
                Type::Function => Word::Function { progs, index: value },

                _ => continue,
            };
        }
        // The old compiler may define no first element of an array. In an addon we relocate it, and FTE does not.
        for second in file.global_defs.iter().filter(|def| progs != 0 && file.string(def.name).ends_with(b"[1]")) {
            let first = second.offset.saturating_sub(1);
            let is_defined = file.global_defs.iter().any(|def| def.offset == first);
            if matches!(second.ty, Type::String | Type::Function) && !is_defined {
                globals.get_mut(first as usize).into_iter().for_each(|word| *word = Word::Unknown);
            }
        }
        let calls = Opcode::CALL1 as u16..=Opcode::CALL8 as u16;
        let carries_arguments =
            file.statements.iter().any(|statement| calls.contains(&statement.op) && statement.b != 0);
        self.progs.push(Loaded { file, globals, carries_arguments });
        for name in &file.externs {
            let defined = (0..progs).find_map(|earlier| self.function_named(earlier, name));
            if let (Some(own), Some(defined)) = (self.find_global(progs, name), defined) {
                self.progs[progs].globals[own.offset as usize] = defined;
            }
        }
    }

    /// Gives each word of a file's fields its place in an entity: that of a namesake, or else a new one.
    fn merge_fields(&mut self, file: &'a Progs) -> Vec<u32> {
        let first = self.entities[0].len() as u32;
        let mut places: Vec<u32> = (first..first + file.entity_words).collect();
        self.entities[0].resize((first + file.entity_words) as usize, Word::ZERO);
        let named = || file.field_defs.iter().filter(|def| def.name != 0 && def.offset < file.entity_words);
        for def in named() {
            if let Some(known) = self.field_named(file.string(def.name)) {
                (0..def.ty.words()).for_each(|word| places[(def.offset + word) as usize] = known + word);
            }
        }
        self.fields.extend(named().map(|def| (file.string(def.name), places[def.offset as usize])));
        places
    }

    pub(super) fn field_named(&self, name: &[u8]) -> Option<u32> {
        self.fields.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    pub(super) fn find_global(&self, progs: usize, name: &[u8]) -> Option<Def> {
        let file = self.progs[progs].file;
        file.global_defs.iter().find(|def| file.string(def.name) == name).copied()
    }

    /// What the function's global holds, or the function itself where the compiler left that global no name.
    pub(super) fn function_named(&self, progs: usize, name: &[u8]) -> Option<Word> {
        if let Some(def) = self.find_global(progs, name) {
            return Some(self.progs[progs].globals[def.offset as usize]);
        }
        let file = self.progs[progs].file;
        let index = file.functions.iter().position(|function| file.string(function.name) == name)? as u32;
        Some(if progs == 0 { Word::Bits(index) } else { Word::Function { progs, index } })
    }

    /// The place of a system global, which is the same in every progs.
    pub(super) fn system(&self, name: &str) -> u32 {
        self.find_global(0, name.as_bytes()).expect("the base has the system's globals").offset
    }

    /// Takes the result, the arguments and what is shared along to another progs.
    pub(super) fn switch_to(&mut self, progs: usize) {
        let from = std::mem::replace(&mut self.current, progs);
        if from == progs {
            return;
        }
        let common = (RESULT..argument(8)).chain(["self", "other", "time"].map(|name| self.system(name)));
        let mut moves: Vec<(u32, u32)> = common.map(|slot| (slot, slot)).collect();
        let file = self.progs[from].file;
        for def in file.global_defs.iter().filter(|def| def.shared) {
            if let Some(same) = self.find_global(progs, file.string(def.name)).filter(|same| same.shared) {
                moves.extend((0..def.ty.words()).map(|word| (def.offset + word, same.offset + word)));
            }
        }
        for (source, destination) in moves {
            self.set_word(destination, self.progs[from].globals[source as usize]);
        }
    }
}
