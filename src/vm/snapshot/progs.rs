//! What a snapshot knows of each progs: the names that give its words their meaning.

use std::sync::Arc;

use bstr::BString;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{RestoreError, Restored, ensure};
use crate::analysis::{Module, Symbol, Usage};
use crate::format::{Def, Function, Progs, type_from_number, type_number};
use crate::isa::RESERVED_SLOTS;
use crate::link::Unit;
use crate::text::Shown;
use crate::value::Type;

/// The slots that a module has after those of its file.
const PADDING_SLOTS: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedProgs {
    pub file: String,
    /// The number that QuakeC knows it by. One that failed to start has none, and a newer version has the same.
    pub number: Option<u32>,
    pub crc: u16,
    pub checksum: u32,
    pub slots: u32,
    /// How many function values that belong to no progs come before its own.
    pub host_functions_before: u32,
    /// The name of each function, by index.
    pub functions: Vec<BString>,
    pub globals: Vec<SavedGlobal>,
}

/// A name, a type, a slot, a length in words, the word of the image that it is, and whether it is `shared`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedGlobal(pub BString, pub u16, pub u32, pub u32, pub u32, pub bool);

/// A name, a type, an offset and the progs that declared it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedField(pub BString, pub u16, pub u32, pub u32);

impl SavedProgs {
    pub(super) fn of(unit: &Unit, number: Option<u32>, host_functions_before: u32) -> Self {
        let module = &unit.module;
        let variables =
            module.globals().filter(|(_, symbol)| number.is_some() && module.usage(symbol.slot).is_settable());
        // The game's names are saved with the game.
        let variables = variables.filter(|(name, _)| unit.id.0 == 0 || !name.starts_with(crate::analysis::GAME_PREFIX));
        let globals = variables.map(|(name, symbol)| {
            let (ty, words) = (type_number(symbol.ty), extent(module, symbol));
            SavedGlobal(name.into(), ty, symbol.slot, words, unit.word(symbol.slot), symbol.shared)
        });
        Self {
            file: module.file_name().rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            number,
            crc: module.progs().crc,
            checksum: checksum(module.progs()),
            slots: module.slot_count(),
            host_functions_before,
            functions: function_names(module).map(BString::from).collect(),
            globals: globals.collect(),
        }
    }

    /// Its file's name, safe to show.
    pub(super) fn shown(&self) -> String {
        format!("{:.128}", Shown(self.file.as_bytes()))
    }

    /// Whether a module is the one that was saved, and not a recompiled one.
    pub(super) fn describes(&self, module: &Module) -> bool {
        self.checksum == checksum(module.progs()) && self.has_size_of(module)
    }

    pub(super) fn has_size_of(&self, module: &Module) -> bool {
        (self.slots, self.functions.len()) == (module.slot_count(), module.progs().functions.len().max(1))
    }

    /// A progs without code that takes up the same room and has the same names. It stands in for one that is gone and
    /// does not run, so that the others stay where they were, and a later version can take over its globals.
    pub(super) fn stand_in(&self) -> Restored<Arc<Module>> {
        ensure(self.slots >= RESERVED_SLOTS + PADDING_SLOTS, "progs")?;
        let mut progs = Progs { strings: vec![0], ..Progs::default() };
        progs.globals = vec![0; (self.slots - PADDING_SLOTS) as usize];
        let mut name = |name: &[u8]| {
            progs.strings.extend(name.iter().chain(&[0]));
            (progs.strings.len() - name.len() - 1) as u32
        };
        for SavedGlobal(own, ty, offset, _, _, shared) in &self.globals {
            let (ty, shared, offset) = (type_from_number(*ty), *shared, *offset);
            progs.global_defs.push(Def { ty, saved: true, shared, offset, name: name(own) });
            // Later addons may have been linked against it, for which a function must not be null.
            if let Some(value) = progs.globals.get_mut(offset as usize).filter(|_| ty == Type::Function) {
                *value = 1;
            }
        }
        // A named function without a global would be given one, and so take more room.
        let has_global: HashSet<&BString> = self.globals.iter().map(|global| &global.0).collect();
        for own in &self.functions {
            let name = if has_global.contains(own) { name(own) } else { 0 };
            progs.functions.push(Function { name, ..Function::default() });
        }
        let module = Module::new(&self.shown(), progs).ok().filter(|module| self.has_size_of(module));
        module.map(Arc::new).ok_or(RestoreError::Damaged("progs"))
    }
}

/// How many words a global has, with the elements of an array whose names the compiler dropped.
pub(super) fn extent(module: &Module, symbol: Symbol) -> u32 {
    let is_element = |&slot: &u32| {
        let usage = module.usage(slot);
        usage.is_in_memory() && !usage.intersects(Usage::NAMED | Usage::LOCAL | Usage::FROZEN)
    };
    symbol.ty.words() + (symbol.slot + symbol.ty.words()..).take_while(is_element).count() as u32
}

/// The name of each function. One whose name the compiler dropped goes by that of its global, or by its number if it
/// is a builtin.
pub(super) fn function_names(module: &Module) -> impl Iterator<Item = Vec<u8>> {
    let functions = module.globals().filter(|(_, symbol)| symbol.ty == Type::Function);
    let mut by_value: HashMap<u32, &[u8]> = HashMap::default();
    for (name, symbol) in functions {
        by_value.entry(module.initial(symbol.slot)).or_insert(name);
    }
    let rest = (0..).zip(&module.progs().functions).skip(1).map(move |(index, function)| {
        match (module.function_name(index), by_value.get(&index)) {
            (b"", None) if function.entry < 0 => format!("#{}", function.entry.unsigned_abs()).into_bytes(),
            (b"", Some(&name)) | (name, _) => name.to_vec(),
        }
    });
    std::iter::once(Vec::new()).chain(rest)
}

/// Covers what a progs does and where it keeps things, but not its line numbers or the layout of its file.
fn checksum(progs: &Progs) -> u32 {
    let statements = progs.statements.iter().flat_map(|own| [own.op.into(), own.a, own.b, own.c]);
    let defs = progs.global_defs.iter().chain(&progs.field_defs);
    let defs = defs.flat_map(|def| [type_number(def.ty).into(), def.shared.into(), def.offset, def.name]);
    let functions = progs.functions.iter().flat_map(|own| [own.entry as u32, own.first_local, own.locals, own.name]);
    let words =
        statements.chain(defs).chain(functions).chain(progs.globals.iter().copied()).chain([progs.entity_words]);
    let mut bytes = progs.strings.clone();
    words.for_each(|word| bytes.extend(word.to_le_bytes()));
    crc32fast::hash(&bytes)
}
