//! Every progs that takes part, those that `addprogs` brings in included.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::error::{MergeError, Reason, Refusal};
use super::host::multiprogs_builtin;
use super::loading::Loaded;
use crate::analysis::Symbol;
use crate::analysis::trace::{Access, CallGraph, Site};
use crate::check::Input as Analysis;
use crate::format::Def;
use crate::link::mutator::spawns::{LateSpawn, late_spawns};
use crate::link::mutator::{Addon, Builtins, Chain, Origin};
use crate::link::{Plan, ProgsId, Unit};
use crate::load::Forecast;
use crate::text::last_part;
use crate::world::held::label;

/// A global that was found by name, and the progs that has it.
pub(super) type Found<'a> = (&'a Unit, Symbol);

/// When a progs is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// At every map's start.
    Always,
    /// At a map's start, unless it is switched off.
    Switched,
    /// When `addprogs` asks for it.
    Requested,
}

#[derive(Debug)]
pub(super) struct Input {
    /// The base has none.
    pub addon: Option<Arc<Addon>>,
    pub presence: Presence,
    /// What its names start with in the merged progs.
    pub label: String,
    pub analysis: Arc<Analysis>,
    /// The definitions of the globals that can be found by name, in the order of their slots.
    pub variables: Vec<Def>,
}

impl Input {
    pub(super) fn is_hook(&self, function: u32) -> bool {
        self.addon.iter().flat_map(|addon| &addon.hooks).any(|hook| hook.function == function)
    }

    fn new(analysis: Arc<Analysis>, addon: Option<Arc<Addon>>, presence: Presence) -> Self {
        let (module, progs) = (&analysis.module, analysis.module.progs());
        let is_found = |def: &Def| module.global(progs.string(def.name)).is_some_and(|found| found.slot == def.offset);
        let mut variables: Vec<Def> = progs.global_defs.iter().copied().filter(is_found).collect();
        variables.sort_by_key(|def| def.offset);
        let label = label(addon.as_ref().map_or("base", |addon| addon.name()));
        Self { addon, presence, label, analysis, variables }
    }
}

#[derive(Debug)]
pub(super) struct Inputs {
    pub plan: Plan,
    /// One for each unit of the plan.
    all: Vec<Input>,
    listed: Vec<ProgsId>,
    order: Vec<ProgsId>,
    /// What each name that `addprogs` may be given stands for.
    pub files: IndexMap<Vec<u8>, Option<ProgsId>, RandomState>,
    pub chains: Vec<Chain>,
    /// What mutators spawn in mid-level.
    pub late_spawns: Vec<LateSpawn>,
    pub warnings: Vec<String>,
}

impl Inputs {
    pub(super) fn new(
        Loaded { forecast, analyses, warnings, .. }: &Loaded,
        builtins: &dyn Builtins,
    ) -> Result<Self, MergeError> {
        let mut all = vec![Input::new(analyses[0].clone(), None, Presence::Always)];
        for (progs, expected) in (1..).map(ProgsId).zip(forecast.loader.loaded()) {
            let (addon, is_listed) = (&expected.addon, forecast.listed.contains(&progs));
            let presence = match expected.requester {
                Some((by, site)) if !is_listed && addon.is_mutator() => {
                    let reason = Reason::LoadsMutator { name: addon.module.file_name().escape_debug().to_string() };
                    return Err(MergeError::Inexpressible(vec![Refusal::new(forecast.module(by), site, reason)]));
                }
                _ if !is_listed => Presence::Requested,
                _ if addon.is_mutator() => Presence::Switched,
                _ => Presence::Always,
            };
            all.push(Input::new(analyses[progs.0 as usize].clone(), Some(addon.clone()), presence));
        }
        if let Some(refusal) = uncertain_order(forecast) {
            return Err(MergeError::Inexpressible(vec![refusal]));
        }
        let (Forecast { plan, listed, lineup, .. }, mut files) = (forecast, forecast.files.clone());
        for unit in plan.units() {
            files.entry(last_part(unit.module.file_name().as_bytes()).to_vec()).or_insert(Some(unit.id));
        }
        let (order, chains) = (lineup.progs().collect(), lineup.chains(builtins));
        let late_spawns = late_spawns(lineup.base(), lineup.members().iter().map(|member| &*member.addon));
        let (plan, listed, warnings) = (plan.clone(), listed.clone(), warnings.clone());
        Ok(Self { plan, all, listed, order, files, chains, late_spawns, warnings })
    }

    pub(super) fn units(&self) -> impl Iterator<Item = &Unit> {
        self.plan.units().iter()
    }

    /// The listed addons, in the order of the list.
    pub(super) fn listed(&self) -> impl Iterator<Item = &Unit> {
        self.listed.iter().map(|&progs| self.unit(progs))
    }

    /// The base, and then the addons in the order of their hooks.
    pub(super) fn in_order(&self) -> impl Iterator<Item = &Unit> {
        self.order.iter().map(|&progs| self.unit(progs))
    }

    pub(super) fn unit(&self, progs: ProgsId) -> &Unit {
        &self.plan.units()[progs.0 as usize]
    }

    pub(super) fn base(&self) -> &Unit {
        self.unit(ProgsId::BASE)
    }

    pub(super) fn graph(&self, unit: &Unit) -> &CallGraph {
        &self.of(unit).analysis.graph
    }

    /// The function or builtin that a global holds at the start.
    pub(super) fn function_in(&self, unit: &Unit, slot: u32) -> Option<u32> {
        self.graph(unit).function_in(&unit.module, slot)
    }

    /// The direct calls of the builtins with these numbers.
    pub(super) fn builtin_calls(&self, unit: &Unit, numbers: &[u32]) -> impl Iterator<Item = Site> {
        declarations(unit, numbers).flat_map(|builtin| self.graph(unit).callers(builtin)).copied()
    }

    /// Whether one of those is called, or used as a value.
    pub(super) fn uses_builtin(&self, unit: &Unit, numbers: &[u32]) -> bool {
        declarations(unit, numbers).any(|builtin| !self.graph(unit).is_unreferenced(builtin))
    }

    /// Those builtins, and the functions whose direct calls lead to them.
    pub(super) fn callers_of(&self, unit: &Unit, numbers: &[u32]) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(unit.module.progs().functions.len());
        let mut pending: Vec<u32> = declarations(unit, numbers).collect();
        while let Some(function) = pending.pop() {
            if !found.put(function as usize) {
                pending.extend(self.graph(unit).callers(function).iter().map(|site| site.function));
            }
        }
        found
    }

    /// The functions with these names, and all that they call directly.
    pub(super) fn called_from(&self, unit: &Unit, names: &[&str]) -> FixedBitSet {
        let symbols = names.iter().filter_map(|name| unit.module.global(name.as_bytes()));
        self.graph(unit).called_from(symbols.filter_map(|symbol| self.function_in(unit, symbol.slot)))
    }

    pub(super) fn is_multiprogs_builtin(&self, (unit, symbol): Found) -> bool {
        self.function_in(unit, symbol.slot).is_some_and(|function| multiprogs_builtin(&unit.module, function).is_some())
    }

    pub(super) fn of(&self, unit: &Unit) -> &Input {
        &self.all[unit.id.0 as usize]
    }

    /// Whether one progs' hooks are inside another's.
    pub(super) fn precedes(&self, one: ProgsId, other: ProgsId) -> bool {
        let place = |progs| self.order.iter().position(|&input| input == progs);
        place(one) < place(other)
    }

    pub(super) fn calls_addprogs(&self) -> bool {
        self.all.iter().flat_map(|input| input.analysis.references()).any(|reference| reference.access == Access::Load)
    }
}

/// Generated code follows either the numbers that addons get as they load, or the order that was forecast. If manifests
/// move addons away from their numbers, and those numbers can come in another order, neither is right.
fn uncertain_order(forecast: &Forecast) -> Option<Refusal> {
    let unnamed = forecast.lineup.members().iter().filter(|member| member.addon.origin != Origin::Named);
    let settled = forecast.settled.filter(|_| !unnamed.is_sorted_by_key(|member| member.progs))?;
    let unsettled = (settled as u32..forecast.loader.next_number()).map(ProgsId);
    let mut requested = unsettled.filter_map(|progs| Some((progs, forecast.expected(progs)?.requester?)));
    let (progs, (by, site)) = requested.next()?;
    let name = forecast.module(progs).file_name().escape_debug().to_string();
    let has_other_turns = forecast.listed.contains(&progs) || requested.next().is_some();
    has_other_turns.then(|| Refusal::new(forecast.module(by), site, Reason::UncertainOrder { name }))
}

fn declarations(unit: &Unit, numbers: &[u32]) -> impl Iterator<Item = u32> {
    let is_wanted = |&function: &u32| unit.module.builtin_number(function).is_some_and(|own| numbers.contains(&own));
    unit.module.functions().skip(1).filter(is_wanted)
}
