//! Finds the globals whose values mean something else once their progs is linked.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::fields::Merged;
use super::{Refusal, Relocation, Unit};
use crate::analysis::{Module, POINTS_TO_GLOBAL, Usage};
use crate::isa::RESERVED_SLOTS;
use crate::text::{Shown, suggestion};
use crate::value::Type;

pub(super) fn of_base(base: &Module) -> BTreeMap<u32, Relocation> {
    let pointers =
        base.progs().global_defs.iter().filter(|def| def.ty == Type::Pointer && def.offset < base.slot_count());
    pointers.filter_map(|def| Some((def.offset, pointer(base, def.offset)?))).collect()
}

pub(super) fn of_addon(
    addon: &Module,
    fields: &Merged,
    earlier: &[Unit],
) -> Result<BTreeMap<u32, Relocation>, Refusal> {
    let mut found = Found { addon, fields, relocations: BTreeMap::new() };
    let vectors: HashSet<u32> =
        addon.fields().iter().filter(|field| field.ty == Type::Vector).map(|field| field.offset).collect();
    for (name, symbol) in addon.globals() {
        let by_name = fields.by_name.get(name.strip_prefix(b".").unwrap_or(name));
        match (symbol.ty, by_name) {
            (Type::Field, Some(&offset)) => drop(found.relocations.insert(symbol.slot, Relocation::Field(offset))),
            (ty, _) => found.add(symbol.slot, ty),
        }
    }
    let mut declared = HashMap::default();
    for def in addon.progs().global_defs.iter().filter(|def| (RESERVED_SLOTS..addon.slot_count()).contains(&def.offset))
    {
        found.add(def.offset, def.ty);
        declared.insert(def.offset, def.ty);
    }
    // The old compiler drops the definition of a constant array's first element, and keeps those of the others.
    for (_, second) in addon.globals().filter(|(name, _)| name.ends_with(b"[1]")) {
        let first = second.slot.saturating_sub(second.ty.words());
        if first >= RESERVED_SLOTS && !declared.contains_key(&first) {
            found.add(first, second.ty);
            declared.insert(first, second.ty);
        }
    }
    // What has lost its definition is told by how it is used, or by following the number of a vector field.
    for slot in (RESERVED_SLOTS..addon.slot_count()).filter(|&slot| !addon.usage(slot).contains(Usage::WRITTEN)) {
        let is_component = |axis: u32| {
            let vector = addon.initial(slot - axis);
            declared.get(&(slot - axis)) == Some(&Type::Field)
                && vectors.contains(&vector)
                && addon.initial(slot) == vector + axis
        };
        // Old compilers test an int with the opcodes for functions.
        let usage = if declared.get(&slot) == Some(&Type::Int) { Usage::empty() } else { addon.usage(slot) };
        if usage.contains(Usage::AS_FIELD) || (!declared.contains_key(&slot) && (is_component(1) || is_component(2))) {
            found.add(slot, Type::Field);
        } else if usage.contains(Usage::AS_FUNCTION) {
            found.add(slot, Type::Function);
        }
    }
    found.check_strings(&declared)?;
    for name in &addon.progs().externs {
        found.bind_extern(name, earlier)?;
    }
    Ok(found.relocations)
}

fn pointer(module: &Module, slot: u32) -> Option<Relocation> {
    let bytes = module.initial(slot).checked_sub(POINTS_TO_GLOBAL)?;
    (bytes / 4 < module.slot_count()).then_some(Relocation::Pointer(bytes))
}

struct Found<'a> {
    addon: &'a Module,
    fields: &'a Merged,
    relocations: BTreeMap<u32, Relocation>,
}

impl Found<'_> {
    fn add(&mut self, slot: u32, ty: Type) {
        let (value, progs) = (self.addon.initial(slot), self.addon.progs());
        let string = (1..progs.strings.len()).contains(&(value as usize)).then_some(Relocation::String(value));
        // A local that starts at zero may overlap one of another type.
        let is_variable = value == 0 && self.addon.usage(slot).intersects(Usage::WRITTEN | Usage::LOCAL);
        let relocation = match ty {
            Type::String => string,
            Type::Pointer => pointer(self.addon, slot).or(string),
            Type::Function => {
                (1..progs.functions.len()).contains(&(value as usize)).then_some(Relocation::Function(value))
            }
            Type::Field if !is_variable => {
                self.fields.offsets.get(value as usize).map(|&offset| Relocation::Field(offset))
            }
            _ => None,
        };
        if let Some(relocation) = relocation {
            self.relocations.entry(slot).or_insert(relocation);
        }
    }

    /// A string looks like any small integer, and optimised code copies it as a float, so only a definition tells.
    fn check_strings(&self, declared: &HashMap<u32, Type>) -> Result<(), Refusal> {
        let (addon, progs) = (self.addon, self.addon.progs());
        let strings = || self.relocations.iter().filter(|(_, relocation)| matches!(relocation, Relocation::String(_)));
        // A variable, such as a setting, keeps its definition where literals lose theirs.
        let has_literal_defs = strings().any(|(&slot, _)| !addon.usage(slot).is_settable());
        let has_string_defs = strings().next().is_some();
        let has_ints = addon.code().iter().any(|instruction| !instruction.opcode.is_vanilla());
        let defs = progs.global_defs.iter().chain(&progs.field_defs).map(|def| def.name);
        let names: HashSet<u32> =
            defs.chain(progs.functions.iter().flat_map(|function| [function.name, function.file])).collect();
        let is_stripped = |slot: u32| {
            let (usage, value) = (addon.usage(slot), addon.initial(slot));
            let unexplained = (1..progs.strings.len()).contains(&(value as usize))
                && !usage.contains(Usage::WRITTEN)
                && !declared.contains_key(&slot)
                && !self.relocations.contains_key(&slot);
            let only_copied = usage.contains(Usage::READ) && !usage.contains(Usage::AS_NUMBER);
            let starts_text = || progs.strings[value as usize - 1] == 0 && !names.contains(&value);
            unexplained
                && (usage.contains(Usage::AS_STRING)
                    || (!has_literal_defs && only_copied && (!(has_ints || has_string_defs) || starts_text())))
        };
        if (RESERVED_SLOTS..addon.slot_count()).any(is_stripped) { Err(Refusal::StrippedStrings) } else { Ok(()) }
    }

    fn bind_extern(&mut self, name: &[u8], earlier: &[Unit]) -> Result<(), Refusal> {
        let shown = Shown(name).to_string();
        let Some(own) = self.addon.global(name) else { return Err(Refusal::StrippedExtern { name: shown }) };
        let defined = |unit: &Unit| {
            let symbol = unit.module.global(name).filter(|symbol| symbol.ty == Type::Function)?;
            (unit.module.initial(symbol.slot) != 0).then_some(Relocation::Extern(unit.id, symbol.slot))
        };
        let Some(relocation) = earlier.iter().filter(|unit| !unit.is_retired).find_map(defined) else {
            let functions =
                earlier.iter().flat_map(|unit| unit.module.globals()).filter(|(_, known)| known.ty == Type::Function);
            return Err(Refusal::UnresolvedExtern {
                name: shown,
                suggestion: suggestion(name, functions.map(|(name, _)| name)),
            });
        };
        self.relocations.insert(own.slot, relocation);
        Ok(())
    }
}
