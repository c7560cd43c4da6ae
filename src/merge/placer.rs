//! Gives the globals and functions of every progs their places in the merged one, as code turns out to need them.
//!
//! Asking for a place reserves it. What goes there, a function's code or a global's first value, is added later, and
//! may ask for further places. So only what is reachable is ever added.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::image::{Image, Word};
use super::inputs::Inputs;
use super::layout::Layout;
use super::survey::Survey;
use crate::analysis::{AUTOCVAR_PREFIX, Symbol, Usage, name_at};
use crate::format::{Def, Function};
use crate::link::mutator::Link;
use crate::link::{ProgsId, Relocation, Unit};
use crate::text::Shown;
use crate::value::Type;

/// The merged progs, and where each part of the inputs is in it.
pub(super) struct Placer<'a> {
    pub inputs: &'a Inputs,
    pub survey: &'a Survey<'a>,
    pub image: Image,
    /// The words of the plan that can be another progs', and the words there.
    pub aliases: HashMap<u32, u32>,
    /// The first words of the addons' autocvars that keep their names.
    autocvars: HashSet<u32>,
    /// How many of the base's globals stay where they are: all, or only those that it shares with the engine.
    kept: u32,
    /// Those of them that come after every entry point that is redirected.
    unmoved: Range<u32>,
    /// One for each progs. The base's is empty if all its globals stay.
    layouts: Vec<Layout>,
    /// Where the words of the plan are that have storage of their own, and the runs that have no values yet.
    placed: HashMap<u32, u32>,
    unfilled: Vec<(&'a Unit, Range<u32>, u32)>,
    /// The value of each function of an addon that is in use, and those that have no code yet.
    values: HashMap<(ProgsId, u32), u32>,
    uncopied: Vec<(&'a Unit, u32, u32)>,
    /// For each value that a chain has taken, the one that its code has moved to.
    originals: HashMap<u32, u32>,
}

impl<'a> Placer<'a> {
    pub(super) fn new(survey: &'a Survey, kept: u32) -> Self {
        let inputs = survey.inputs;
        let layout = |unit: &Unit| match unit.id {
            ProgsId::BASE if kept == unit.module.padded_slots() => Layout::default(),
            ProgsId::BASE => Layout::of(&unit.module, |slot| {
                unit.module.usage(slot).contains(Usage::NAMED) || survey.is_assigned(unit, slot)
            }),
            _ => Layout::of(&unit.module, |slot| survey.is_assigned(unit, slot)),
        };
        let (image, layouts) = (Image::new(&inputs.plan, kept), inputs.units().map(layout).collect());
        let (aliases, autocvars, placed, unfilled, values, uncopied, originals) = Default::default();
        let unmoved = 0..kept;
        Self {
            inputs,
            survey,
            image,
            aliases,
            autocvars,
            kept,
            unmoved,
            layouts,
            placed,
            unfilled,
            values,
            uncopied,
            originals,
        }
    }

    /// Fills the globals that have been placed, and gives the next function to be copied: its progs, index and value.
    pub(super) fn next_to_copy(&mut self) -> Option<(&'a Unit, u32, u32)> {
        while let Some((unit, run, first)) = self.unfilled.pop() {
            self.fill(unit, run, first);
        }
        self.uncopied.pop()
    }

    /// The value that a function has in the merged progs. An addon's is added if this is its first use.
    pub(super) fn function_value(&mut self, unit: &Unit, index: u32) -> u32 {
        if unit.id == ProgsId::BASE {
            return index;
        }
        if let Some(&value) = self.values.get(&(unit.id, index)) {
            return value;
        }
        let (module, record) = (&unit.module, unit.module.progs().functions[index as usize]);
        let label = &self.inputs.of(unit).label;
        let name = match module.function_name(index) {
            name if record.entry == 0 => self.image.string(name),
            b"" => self.image.unique_name(label, index.to_string().as_bytes()),
            name => self.image.unique_name(label, name),
        };
        let file = self.image.string(name_at(module.progs(), record.file));
        let value = self.image.push_function(Function { name, file, first_local: 0, locals: 0, ..record });
        self.values.insert((unit.id, index), value);
        self.uncopied.push((self.inputs.unit(unit.id), index, value));
        value
    }

    /// The declarations of some builtins that are in use, each with the function value that runs the builtin itself.
    pub(super) fn declarations_of(&self, numbers: &[u32]) -> Vec<(&'a Unit, u32)> {
        let mut found = Vec::new();
        for unit in self.inputs.units() {
            for (index, function) in (0..).zip(&unit.module.progs().functions) {
                if function.entry < 0 && numbers.contains(&function.entry.unsigned_abs()) {
                    let value =
                        if unit.id == ProgsId::BASE { Some(&index) } else { self.values.get(&(unit.id, index)) };
                    found.extend(value.map(|value| (unit, *self.originals.get(value).unwrap_or(value))));
                }
            }
        }
        found
    }

    /// A constant that holds a hook.
    pub(super) fn hook_function(&mut self, link: &Link) -> u32 {
        let value = self.function_value(self.inputs.unit(link.progs), link.hook.function);
        self.image.function(value)
    }

    /// The values of the addons' functions that are in use.
    pub(super) fn addon_functions(&self) -> impl Iterator<Item = u32> {
        self.values.values().copied()
    }

    /// [Displaces](Image::displace) a function that a chain takes, and remembers where its code went.
    pub(super) fn displace(&mut self, value: u32) -> u32 {
        let original = self.image.displace(value);
        self.originals.insert(value, original);
        original
    }

    /// Gives QuakeC a variable of its own in place of an entry point, which only the engine then reads.
    pub(super) fn redirect_entry_point(&mut self, slot: u32) {
        self.unmoved.start = self.unmoved.start.max(slot + 1);
        self.placed.insert(slot, self.image.variable(Word::Function(self.inputs.base().module.initial(slot))));
    }

    /// Whether a global is the base's, or has been given storage.
    pub(super) fn has_storage(&self, unit: &Unit, slot: u32) -> bool {
        unit.id == ProgsId::BASE || self.placed.contains_key(&unit.word(slot))
    }

    /// Lets the addons use the base's literals and field numbers.
    pub(super) fn offer_base_constants(&mut self) {
        let base = self.inputs.base();
        let (module, progs) = (&*base.module, base.module.progs());
        let varies = |slot| self.survey.varies(base, slot);
        for def in progs.global_defs.iter().filter(|def| module.usage(def.offset).contains(Usage::FROZEN)) {
            let slots = def.offset..def.offset + def.ty.words();
            if slots.end > self.kept.min(progs.globals.len() as u32) || slots.clone().any(varies) {
                continue;
            }
            let value = module.initial(def.offset);
            let words: Vec<Word> = match def.ty {
                Type::Float | Type::Vector => slots.map(|slot| Word::Bits(module.initial(slot))).collect(),
                Type::String if (1..progs.strings.len()).contains(&(value as usize)) => vec![Word::Text(value)],
                Type::Field => vec![Word::Field(value)],
                _ => continue,
            };
            self.image.offer_constant(&words, def.offset);
        }
    }

    /// Gives every named global of a packed base its new place, since engines and other progs find it by that name.
    pub(super) fn place_base_names(&mut self) {
        let base = self.inputs.base();
        if self.is_packed(base) {
            let slots = self.inputs.of(base).variables.iter().map(|def| def.offset);
            slots.for_each(|slot| _ = self.storage(base, slot));
        }
    }

    /// Places the addons' autocvars, even those that no code reads, as each creates its cvar. Engines find one global
    /// for a cvar, by its name, so all progs share that one.
    pub(super) fn place_autocvars(&mut self, warnings: &mut Vec<String>) {
        let mut first: HashMap<&[u8], (&Unit, Symbol)> = HashMap::default();
        let all = self.inputs.units().flat_map(|unit| unit.module.globals().map(move |(name, own)| (unit, name, own)));
        for (unit, name, own) in all.filter(|&(_, name, own)| own.cvar(name).is_some()) {
            let (owner, theirs) = *first.entry(name).or_insert((unit, own));
            if unit.id == ProgsId::BASE {
                continue;
            }
            if own.ty != theirs.ty {
                let [file, other] = [unit, owner].map(|unit| unit.module.file_name().escape_debug());
                warnings.push(format!(
                    "{file}: {} will not follow its cvar, as {other} gives it another type",
                    Shown(name)
                ));
                self.storage(unit, own.slot);
            }
            if owner.id == unit.id {
                self.autocvars.insert(unit.word(own.slot));
                self.storage(unit, own.slot);
            } else if own.ty == theirs.ty {
                let words =
                    (0..own.ty.words()).map(|word| (unit.word(own.slot + word), owner.word(theirs.slot + word)));
                self.aliases.extend(words);
            }
        }
    }

    /// Whether a progs' globals are laid out anew. The base's are only if there is no room otherwise.
    pub(super) fn is_packed(&self, unit: &Unit) -> bool {
        unit.id != ProgsId::BASE || self.kept < unit.module.padded_slots()
    }

    /// The progs and slot that hold a global. They differ from those given if it is shared.
    pub(super) fn home(&self, unit: &Unit, slot: u32) -> (&'a Unit, u32) {
        let word = unit.word(slot);
        let word = self.aliases.get(&word).copied().unwrap_or(word);
        let units = self.inputs.plan.units();
        let owner = &units[units.partition_point(|unit| unit.first_global <= word) - 1];
        (owner, word - owner.first_global)
    }

    /// Whether a global is kept where the base has it, or together with its neighbours, rather than in a pool.
    pub(super) fn is_stored(&self, unit: &Unit, slot: u32) -> bool {
        match self.home(unit, slot) {
            _ if unit.is_alias(slot) => true,
            (owner, slot) if owner.id == ProgsId::BASE && slot < self.kept => true,
            (owner, slot) if !self.is_packed(owner) => self.survey.varies(owner, slot),
            (owner, slot) => self.layouts[owner.id.0 as usize].has_own_storage(slot),
        }
    }

    /// Where `words` globals from `slot` on are, unless they are pooled locals or temporaries.
    pub(super) fn place(&mut self, unit: &Unit, slot: u32, words: u32) -> u32 {
        if unit.is_alias(slot) {
            let (owner, slot) = self.home(unit, slot);
            return self.place(owner, slot, words);
        }
        // The first words of a literal may be stored without the rest, beside a variable that is copied as a vector.
        let may_be_moved =
            unit.id != ProgsId::BASE || (slot >= self.kept && !unit.module.usage(slot).contains(Usage::NAMED));
        let is_constant = may_be_moved && !(slot..slot + words).any(|slot| self.survey.varies(unit, slot));
        if !is_constant && self.is_stored(unit, slot) {
            return self.storage(unit, slot);
        }
        // A function's own global is no part of what comes before it, and would only keep more code alive.
        let end = (slot + 1..slot + words).find(|&slot| is_function_global(unit, slot)).unwrap_or(slot + words);
        let values: Vec<Word> = (slot..end).map(|slot| self.initial(unit, slot)).collect();
        self.image.constant(&values)
    }

    pub(super) fn place_symbol(&mut self, unit: &Unit, symbol: Symbol) -> u32 {
        self.place(unit, symbol.slot, symbol.ty.words())
    }

    /// Where the function global of a progs with this name is, unless it is absent or always null.
    pub(super) fn place_function(&mut self, unit: &Unit, name: &[u8]) -> Option<u32> {
        let symbol = self.function_symbol(unit, name)?;
        Some(self.place_symbol(unit, symbol))
    }

    pub(super) fn function_symbol(&self, unit: &Unit, name: &[u8]) -> Option<Symbol> {
        let may_be_set = |slot| unit.module.initial(slot) != 0 || self.survey.varies(unit, slot);
        unit.module.global(name).filter(|symbol| symbol.ty == Type::Function && may_be_set(symbol.slot))
    }

    /// The place of a global that [is stored](Self::is_stored). Its run is added if this is the first use.
    pub(super) fn storage(&mut self, unit: &Unit, slot: u32) -> u32 {
        // Nearly every operand is one of these.
        if unit.id == ProgsId::BASE && self.unmoved.contains(&slot) {
            return slot;
        }
        let (owner, slot) = self.home(unit, slot);
        if let Some(&global) = self.placed.get(&(owner.first_global + slot)) {
            return global;
        }
        let run = match owner.id {
            ProgsId::BASE if slot < self.kept => return slot,
            ProgsId::BASE if self.is_packed(owner) => {
                let run = self.layouts[0].run(slot);
                run.start.max(self.kept)..run.end
            }
            ProgsId::BASE => slot..slot + 1,
            addon => self.layouts[addon.0 as usize].run(slot),
        };
        let first = self.image.allocate(run.len() as u32);
        self.placed.extend(run.clone().map(|slot| owner.first_global + slot).zip(first..));
        self.unfilled.push((owner, run.clone(), first));
        first + (slot - run.start)
    }

    /// Gives a run its first values, and the definitions by which engines save its variables.
    fn fill(&mut self, unit: &Unit, run: Range<u32>, first: u32) {
        let (progs, input) = (unit.module.progs(), self.inputs.of(unit));
        let from = input.variables.partition_point(|def| def.offset < run.start);
        let defs = input.variables[from..].iter().take_while(|def| def.offset < run.end);
        for def in defs.filter(|def| !unit.is_alias(def.offset)) {
            let name = match unit.id {
                ProgsId::BASE => def.name,
                _ if self.is_autocvar(unit, def) => self.image.string(progs.string(def.name)),
                _ => self.image.unique_name(&input.label, progs.string(def.name)),
            };
            // A setting goes by its cvar or its default, and not by what it was when a game was saved.
            let is_setting = unit.id != ProgsId::BASE && progs.string(def.name).starts_with(AUTOCVAR_PREFIX);
            // The old fteqcc does not mark a variable for saving if it has a first value.
            let is_variable = unit.id != ProgsId::BASE
                && matches!(def.ty, Type::Float | Type::String | Type::Entity)
                && self.survey.varies(unit, def.offset);
            self.image.declare(
                first + (def.offset - run.start),
                def.ty,
                name,
                (def.saved || is_variable) && !is_setting,
            );
        }
        for (slot, global) in run.zip(first..) {
            match self.initial(unit, slot) {
                word @ (Word::Field(_) | Word::Pointer(_)) => self.image.initialize(global, word),
                word => self.image.progs.globals[global as usize] = word.bits(),
            }
        }
    }

    /// Whether an addon's variable keeps its name. A vector shares its first word with a component, which does not.
    fn is_autocvar(&self, unit: &Unit, def: &Def) -> bool {
        let name = unit.module.progs().string(def.name);
        self.autocvars.contains(&unit.word(def.offset))
            && unit.module.global(name).is_some_and(|own| own.cvar(name).is_some())
    }

    /// What a global holds at the start.
    pub(super) fn initial(&mut self, unit: &Unit, slot: u32) -> Word {
        let value = unit.module.initial(slot);
        match relocation(unit, slot) {
            Some(Relocation::String(offset)) => Word::Text(self.image.string(unit.module.progs().string(offset))),
            Some(Relocation::Function(index)) => Word::Function(self.function_value(unit, index)),
            Some(Relocation::Field(offset)) => Word::Field(offset),
            Some(Relocation::Pointer(bytes)) => Word::Pointer(4 * self.storage(unit, bytes / 4) + bytes % 4),
            Some(Relocation::Extern(owner, slot)) => self.initial(self.inputs.unit(owner), slot),
            None if unit.id == ProgsId::BASE && slot >= unit.module.padded_slots() => Word::Function(value),
            None => Word::Bits(value),
        }
    }
}

fn is_function_global(unit: &Unit, slot: u32) -> bool {
    let module = &unit.module;
    match relocation(unit, slot) {
        Some(Relocation::Function(index)) => {
            module.global(module.function_name(index)).is_some_and(|own| own.slot == slot)
        }
        relocation => matches!(relocation, Some(Relocation::Extern(..))),
    }
}

fn relocation(unit: &Unit, slot: u32) -> Option<Relocation> {
    Some(unit.relocations[unit.relocations.binary_search_by_key(&slot, |&(slot, _)| slot).ok()?].1)
}
