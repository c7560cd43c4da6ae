//! Works out which functions may run, and when.

use fixedbitset::FixedBitSet;

use super::input::Input;
use super::loaded::{Function, Loaded};
use super::search::{Search, searches_in};
use crate::analysis::trace::{Access, Site};
use crate::link::ProgsId;

/// The functions that hosts call by name in a game, besides its entry points.
const GAME_CALLBACKS: [&str; 5] =
    ["worldspawn", "EndFrame", "SV_ParseClientCommand", "SV_PlayerPhysics", "RestoreGame"];

/// The functions of one progs that may run.
pub(super) struct Reach {
    /// Those that the host or another progs is sure to be able to call.
    pub roots: Vec<u32>,
    /// Those, the ones that a map or an engine may ask for, and all that they lead to.
    possible: FixedBitSet,
}

impl Reach {
    /// That of each progs, by number.
    pub(super) fn of_all(loaded: &Loaded, searches: &[Search]) -> Vec<Self> {
        let sure = loaded.all().flat_map(|(progs, _)| roots(loaded, progs).into_iter().map(move |root| (progs, root)));
        let (_, roots) = spread(loaded, searches, sure.collect());
        let mut entered = roots.clone();
        for (progs, input) in loaded.all() {
            let functions = input.functions().filter(|&function| input.may_be_entered(function));
            entered.extend(functions.map(|function| (progs, function)));
        }
        let (possible, _) = spread(loaded, searches, entered);
        let mut all: Vec<Self> = possible.into_iter().map(|possible| Self { roots: Vec::new(), possible }).collect();
        roots.into_iter().for_each(|(progs, function)| all[progs.0 as usize].roots.push(function));
        all
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = u32> {
        self.possible.ones().map(|function| function as u32)
    }

    pub(super) fn may_run(&self, site: Site) -> bool {
        self.possible.contains(site.function as usize)
    }
}

/// Tells when the functions of one progs run.
pub(super) struct Phases {
    startup: FixedBitSet,
    later: FixedBitSet,
}

impl Phases {
    pub(super) fn of(loaded: &Loaded, progs: ProgsId, reach: &Reach) -> Self {
        let input = loaded.get(progs);
        let first: Vec<u32> = input.functions_named(loaded.startup(progs)).collect();
        let startup = input.graph.called_from(first.iter().copied());
        let stored = startup.ones().flat_map(|function| input.graph.mentions(function as u32));
        let others = reach.roots.iter().filter(|root| !first.contains(root));
        Self { later: input.graph.reachable_from(stored.chain(others).copied()), startup }
    }

    pub(super) fn runs_at_startup(&self, function: u32) -> bool {
        self.startup.contains(function as usize)
    }

    pub(super) fn is_startup_only(&self, function: u32) -> bool {
        self.runs_at_startup(function) && !self.later.contains(function as usize)
    }
}

fn roots(loaded: &Loaded, progs: ProgsId) -> Vec<u32> {
    let input = loaded.get(progs);
    let mut names = vec!["FTE_init", "MissingFunc"];
    names.extend(loaded.startup(progs).iter().chain(loaded.is_early(progs).then_some(&"initents")));
    if progs == ProgsId::BASE {
        names.extend(loaded.entry_points().chain(GAME_CALLBACKS));
    }
    let classes = input.functions().filter(|&function| input.is_spawn_function(function));
    let has_target = |name| loaded.forecast.lineup.resolve(name, loaded.builtins).is_some();
    let hooks = loaded.declared(progs).iter().filter(|hook| has_target(&hook.name));
    let externs = loaded.all().skip(progs.0 as usize + 1).flat_map(|(_, later)| &later.module.progs().externs);
    let externs = externs.filter_map(|name| input.function(name));
    // What mutators call as `game__NAME`.
    let addons = loaded.all().skip(1).filter(|_| progs == ProgsId::BASE);
    let called = addons.flat_map(|(_, addon)| addon.module.game_names()).filter_map(|(name, _)| input.function(name));
    input
        .functions_named(&names)
        .chain(called)
        .chain(classes)
        .chain(hooks.map(|hook| hook.function))
        .chain(externs)
        .collect()
}

/// All that some functions lead to, in any progs; and those of them that are entered from outside their own.
fn spread(loaded: &Loaded, searches: &[Search], mut roots: Vec<Function>) -> (Vec<FixedBitSet>, Vec<Function>) {
    let empty = |(_, input): (_, &Input)| FixedBitSet::with_capacity(input.module.progs().functions.len());
    let mut reached: Vec<FixedBitSet> = loaded.all().map(empty).collect();
    let mut pending = roots.clone();
    while let Some((progs, function)) = pending.pop() {
        if reached[progs.0 as usize].put(function as usize) {
            continue;
        }
        let graph = &loaded.get(progs).graph;
        let callees = graph.calls(function).iter().filter_map(|&(_, callee)| callee);
        pending.extend(callees.chain(graph.mentions(function).iter().copied()).map(|next| (progs, next)));
        let reads = searches_in(searches, loaded, (progs, function)).filter(|search| search.access() != Access::Write);
        for &found in reads.flat_map(|search| &search.found) {
            let named = loaded.function_in(found);
            pending.extend(named);
            roots.extend(named);
        }
    }
    (reached, roots)
}
