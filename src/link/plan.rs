//! Where everything in a game and its addons goes.

use std::sync::Arc;

use foldhash::HashMap;

use super::error::{LinkError, Refusal};
use super::fields::{FieldInfo, Fields, Rows};
use super::game::{Binder, Bound, Uses, are_siblings};
use super::mutator::Addon;
use super::unit::{Aliases, ProgsId, Sharing, Unit};
use super::{header, relocation};
use crate::analysis::{Module, Symbol};
use crate::text::Shown;
use crate::value::{Func, Type};

/// What all the progs may have, together.
pub(crate) const MAX_GLOBALS: u32 = 1 << 23;
pub(crate) const MAX_FUNCTIONS: u32 = 1 << 20;
pub(crate) const MAX_STATEMENTS: u32 = 1 << 26;
/// How many progs may be linked, not counting those that are retired.
pub(crate) const MAX_PROGS: usize = 1024;

/// The system globals that even a plain addon shares with the base.
pub(crate) const ALWAYS_SHARED: [&str; 3] = ["self", "other", "time"];

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    units: Vec<Unit>,
    fields: Fields,
    /// For each `shared` global, the progs that declared it first.
    shared: HashMap<Box<[u8]>, (ProgsId, Symbol)>,
    globals: u32,
    functions: u32,
    statements: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct PlanMark {
    fields: Fields,
    retired: Vec<bool>,
}

impl Plan {
    /// Starts a plan. The base keeps all its own numbers, so it needs no definitions.
    pub(crate) fn new(base: Arc<Module>) -> Result<Self, LinkError> {
        let fields = Fields::of_base(&base);
        let mut plan =
            Self { units: Vec::new(), fields, shared: HashMap::default(), globals: 0, functions: 0, statements: 0 };
        plan.check_room(&base).map_err(|refusal| LinkError::new(&base, refusal))?;
        plan.push(
            base.clone(),
            Bound { relocations: relocation::of_base(&base), ..Bound::default() },
            HashMap::default(),
        );
        Ok(plan)
    }

    /// Adds an addon. If it is refused, the plan is as it was.
    pub(crate) fn add(&mut self, addon: &Addon, sharing: Sharing) -> Result<ProgsId, LinkError> {
        self.try_add(addon, sharing).map_err(|refusal| LinkError::new(&addon.module, refusal))
    }

    fn try_add(&mut self, addon: &Addon, sharing: Sharing) -> Result<ProgsId, Refusal> {
        let (base, module) = (&self.units[0].module, &addon.module);
        self.check_room(module)?;
        if !(addon.is_mutator() && are_siblings(base, module)) {
            header::check(base, module)?;
        }
        let uses = addon.is_mutator().then(|| Uses::of(module));
        let binder = uses.as_ref().map(|uses| Binder::new(addon, uses, base, &self.fields));
        let idle = binder.as_ref().map(Binder::idle_fields).unwrap_or_default();
        let merged = self.fields.merge(module, &idle, ProgsId(self.units.len() as u32), &self.units)?;
        let relocations = relocation::of_addon(module, &merged, &self.units)?;
        let bound = match binder {
            Some(binder) => binder.bind(relocations)?,
            None => Bound { relocations, ..Bound::default() },
        };
        let mut aliases = self.aliases(module, sharing)?;
        aliases.extend(bound.names.iter().flat_map(|name| name.own.clone().zip(name.game..)));
        self.fields.commit(merged);
        Ok(self.push(module.clone(), bound, aliases))
    }

    /// Every progs, by number.
    pub(crate) fn units(&self) -> &[Unit] {
        &self.units
    }

    pub(crate) fn fields(&self) -> &Fields {
        &self.fields
    }

    /// Fixes the size of an entity. Fields that come later go in further rows.
    pub(crate) fn freeze_fields(&mut self, rows: Rows) {
        self.fields.rows = Some(rows);
    }

    /// Takes over the fields of an earlier plan with the same base and rows, so that addons find theirs where they
    /// were. It changes nothing, and gives false, if they do not fit.
    pub(crate) fn adopt_fields(&mut self, fields: Vec<FieldInfo>, words: u32) -> bool {
        self.fields.adopt(fields, words)
    }

    /// Leaves a progs out of what later ones are linked against.
    pub(crate) fn retire(&mut self, progs: ProgsId) {
        self.units[progs.0 as usize].is_retired = true;
    }

    /// Frees the names of some fields. Their words stay taken.
    pub(crate) fn forget_fields(&mut self, is_forgotten: impl Fn(&FieldInfo) -> bool) {
        self.fields.forget(is_forgotten);
    }

    pub(crate) fn mark(&self) -> PlanMark {
        PlanMark { fields: self.fields.clone(), retired: self.units.iter().map(|unit| unit.is_retired).collect() }
    }

    /// Retires the progs that were added since a mark, and takes their fields and shared globals away.
    pub(crate) fn go_back_to(&mut self, mark: PlanMark) {
        self.fields = mark.fields;
        self.shared.retain(|_, (owner, _)| (owner.0 as usize) < mark.retired.len());
        for (at, unit) in self.units.iter_mut().enumerate() {
            unit.is_retired = mark.retired.get(at).is_none_or(|&was_retired| was_retired);
        }
    }

    pub(crate) fn global_words(&self) -> u32 {
        self.globals
    }

    /// Takes a function value that belongs to no progs.
    pub(crate) fn reserve_function(&mut self) -> Option<Func> {
        (self.functions < MAX_FUNCTIONS).then(|| {
            self.functions += 1;
            Func(self.functions - 1)
        })
    }

    /// The progs that a function value belongs to, and its index there.
    pub(crate) fn locate_function(&self, function: Func) -> Option<(&Unit, u32)> {
        let unit = self.units[..self.units.partition_point(|unit| unit.first_function <= function.0)].last()?;
        let index = function.0 - unit.first_function;
        (index != 0 && unit.module.functions().contains(&index)).then_some((unit, index))
    }

    /// The progs that one of all the statements belongs to, and its number there.
    pub(crate) fn locate_statement(&self, statement: u32) -> (&Unit, u32) {
        let unit = &self.units[self.units.partition_point(|unit| unit.first_statement <= statement) - 1];
        (unit, statement - unit.first_statement)
    }

    fn check_room(&self, module: &Module) -> Result<(), Refusal> {
        let totals = [
            ("progs", self.units.iter().filter(|unit| !unit.is_retired).count() + 1, MAX_PROGS),
            ("globals", (self.globals + module.slot_count()) as usize, MAX_GLOBALS as usize),
            ("functions", self.functions as usize + module.progs().functions.len().max(1), MAX_FUNCTIONS as usize),
            ("statements", self.statements as usize + module.code().len(), MAX_STATEMENTS as usize),
        ];
        match totals.into_iter().find(|(_, total, limit)| total > limit) {
            Some((what, total, limit)) => Err(Refusal::TooLarge { what, total, limit }),
            None => Ok(()),
        }
    }

    fn aliases(&self, module: &Module, sharing: Sharing) -> Result<Aliases, Refusal> {
        let base = &self.units[0].module;
        let shares = |ty: Type| sharing == Sharing::SystemGlobals && ty != Type::Function;
        let system = base.game().system_globals().filter(|&(_, ty, _)| shares(ty));
        let with_base = ALWAYS_SHARED.into_iter().chain(system.map(|(name, ..)| name)).map(str::as_bytes);
        let with_base =
            with_base.filter_map(|name| Some((name, module.global(name)?, (ProgsId::BASE, base.global(name)?))));
        let declared = shared_globals(module).filter_map(|(name, own)| Some((name, own, *self.shared.get(name)?)));
        let mut aliases = HashMap::default();
        for (name, own, (owner, theirs)) in with_base.chain(declared) {
            let owner = &self.units[owner.0 as usize];
            if own.ty != theirs.ty {
                let (name, other_file) = (Shown(name).to_string(), owner.module.file_name().to_owned());
                return Err(Refusal::SharedType { name, ty: own.ty, other_ty: theirs.ty, other_file });
            }
            aliases.extend((0..own.ty.words()).map(|word| (own.slot + word, owner.word(theirs.slot + word))));
        }
        Ok(aliases)
    }

    fn push(&mut self, module: Arc<Module>, bound: Bound, aliases: Aliases) -> ProgsId {
        let id = ProgsId(self.units.len() as u32);
        for (name, symbol) in shared_globals(&module) {
            self.shared.entry(name.into()).or_insert((id, symbol));
        }
        let (first_global, first_function, first_statement) = (self.globals, self.functions, self.statements);
        self.globals += module.slot_count();
        self.functions += module.progs().functions.len().max(1) as u32;
        self.statements += module.code().len() as u32;
        self.units.push(Unit {
            id,
            module,
            first_global,
            first_function,
            first_statement,
            relocations: bound.relocations.into_iter().collect(),
            is_retired: false,
            aliases,
            game_names: bound.names,
            zeroing: bound.zeroing,
            adapted_calls: bound.calls,
        });
        id
    }
}

fn shared_globals(module: &Module) -> impl Iterator<Item = (&[u8], Symbol)> {
    module.globals().filter(|(_, symbol)| symbol.shared && module.usage(symbol.slot).is_settable())
}
