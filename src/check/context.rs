//! What the rules are given: the progs, who looks for what, which code may run, and who hooks what.

use std::cell::OnceCell;

use super::files::Files;
use super::flow::{self, Flow};
use super::hook::Hook;
use super::loaded::Loaded;
use super::lookup::Lookup;
use super::reach::{Phases, Reach};
use super::report::Location;
use super::risks::{self, Risk};
use super::search::{Search, searches_in};
use crate::link::ProgsId;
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
            hooks: Hook::all(&loaded, &searches),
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
