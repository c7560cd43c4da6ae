//! What the rules are given: the progs, who looks for what, which code may run, and who hooks what.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::files::Files;
use super::flow::{self, Flow};
use super::loaded::Loaded;
use super::lookup::Lookup;
use super::reach::{Phases, Reach};
use super::report::Location;
use super::risks::{self, Risk};
use super::search::{Search, searches_in};
use crate::analysis::Usage;
use crate::analysis::trace::Access;
use crate::link::ProgsId;
use crate::link::mutator::{self, HookKind};
use crate::target::Target;

pub(super) struct Context<'a> {
    pub loaded: Loaded<'a>,
    pub library: &'a dyn Files,
    pub target: Target,
    /// Those in code that may run, by progs and then by statement.
    pub searches: Vec<Search<'a>>,
    /// In the order of the lineup.
    pub hooks: Vec<Hook<'a>>,
    reach: Vec<Reach>,
    flow: OnceCell<Flow<'a>>,
    risks: OnceCell<Vec<Risk>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(loaded: Loaded<'a>, library: &'a dyn Files, target: Target) -> Self {
        let mut searches = Search::all(&loaded);
        let reach = Reach::of_all(&loaded, &searches);
        searches.retain(|search| reach[search.progs.0 as usize].may_run(search.lookup.site()));
        Self {
            hooks: find_hooks(&loaded, &searches),
            loaded,
            library,
            target,
            searches,
            reach,
            flow: OnceCell::new(),
            risks: OnceCell::new(),
        }
    }

    pub(super) fn reach(&self, progs: ProgsId) -> &Reach {
        &self.reach[progs.0 as usize]
    }

    /// How sure each step is to run, on every engine.
    pub(super) fn flow(&self) -> &Flow<'a> {
        self.flow.get_or_init(|| {
            let hooks = self.hooks.iter();
            let hooks = hooks.map(|&Hook { progs, function, ref target, name, .. }| flow::Hook {
                progs,
                function,
                target,
                name,
            });
            Flow::new(&self.loaded, &self.searches, &hooks.collect::<Vec<_>>())
        })
    }

    /// What some engine does not survive.
    pub(super) fn risks(&self) -> &[Risk] {
        self.risks.get_or_init(|| risks::find(self.flow(), &self.loaded, self.library))
    }

    pub(super) fn phases(&self, progs: ProgsId) -> Phases {
        Phases::of(&self.loaded, progs, self.reach(progs))
    }

    /// The calls of multiprogs builtins that may run in a progs.
    pub(super) fn lookups(&self, progs: ProgsId) -> impl Iterator<Item = &'a Lookup> {
        self.loaded.get(progs).lookups.iter().filter(move |lookup| self.reach(progs).may_run(lookup.site()))
    }

    /// The place where a search is given its name.
    pub(super) fn at(&self, search: &Search) -> Location {
        self.loaded.get(search.progs).at(search.lookup.site(), search.name)
    }

    /// The place where a hook is declared or attached.
    pub(super) fn at_hook(&self, hook: &Hook) -> Location {
        hook.raw
            .map_or_else(|| self.loaded.get(hook.progs).at_function(hook.function), |raw| self.at(&self.searches[raw]))
    }

    /// The searches whose names one function supplies.
    pub(super) fn searches_in(&self, progs: ProgsId, function: u32) -> impl Iterator<Item = &Search<'a>> {
        searches_in(&self.searches, &self.loaded, (progs, function))
    }
}

/// A function of one progs that runs in place of, or after, something of another.
pub(super) struct Hook<'a> {
    pub progs: ProgsId,
    pub function: u32,
    pub kind: HookKind,
    pub target: mutator::Target,
    /// The name that it has for its target.
    pub name: &'a [u8],
    /// The index of the search that attaches it, if it is not declared.
    pub raw: Option<usize>,
    /// Whether it may call what it displaced.
    pub calls_on: bool,
}

/// Those that mutators declare and those that `externset` attaches, in the order of the lineup.
fn find_hooks<'a>(loaded: &Loaded<'a>, searches: &[Search<'a>]) -> Vec<Hook<'a>> {
    let may_call = |search: &&Search| {
        search.access() == Access::Read && (search.lookup.escapes || !search.lookup.invocations.is_empty())
    };
    let called: HashSet<_> = searches.iter().filter(may_call).map(|search| (search.progs, search.name)).collect();
    let mut hooks = Vec::new();
    for (index, search) in searches.iter().enumerate().filter(|(_, search)| search.access() == Access::Write) {
        let Some((owner, hooked)) = search.function(loaded) else { continue };
        let (progs, name, input) = (search.progs, search.name, loaded.get(search.progs));
        let builtin = loaded.builtin_name(owner, hooked).filter(|_| owner == ProgsId::BASE);
        let target = builtin.map_or(mutator::Target::Function(owner, hooked), mutator::Target::builtin);
        // It may have got the function some other way.
        let calls_on = called.contains(&(progs, name))
            || input.module.progs().externs.iter().any(|bound| bound == name)
            || input.lookups.iter().any(|lookup| lookup.has_run_time_name() && lookup.access() == Access::Read);
        // With several names and several functions, it is not known which goes with which.
        let is_paired = search.lookup.functions.len() == 1 || search.lookup.reference.names.len() == 1;
        for &function in search.lookup.functions.iter().filter(|_| is_paired) {
            let (kind, target) = (HookKind::Wrapper, target.clone());
            hooks.push(Hook { progs, function, kind, target, name, raw: Some(index), calls_on });
        }
    }
    for (progs, input) in loaded.all() {
        for hook in loaded.declared(progs) {
            let Some(target) = loaded.forecast.lineup.resolve(&hook.name, loaded.builtins) else { continue };
            let is_read = |slot| input.module.usage(slot).contains(Usage::READ);
            let calls_on = hook.kind == HookKind::Listener || hook.parent.is_some_and(is_read);
            let (function, kind, name) = (hook.function, hook.kind, &*hook.name);
            hooks.push(Hook { progs, function, kind, target, name, raw: None, calls_on });
        }
    }
    hooks.sort_by_cached_key(|hook| loaded.forecast.lineup.progs().position(|own| own == hook.progs));
    hooks
}
