//! The calls that lead from one progs into another, however the callee was found.

use foldhash::HashMap;

use super::context::Context;
use super::lookup::Invocation;
use super::search::Search;
use crate::analysis::trace::{Call, Origin, Site};
use crate::link::ProgsId;
use crate::link::mutator::Target;

/// How the caller came by the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// By `externvalue` or `externcall`, or as an `extern` function.
    Lookup,
    /// Like that, but the same call may be of another function.
    AmbiguousLookup,
    /// As `parent__NAME`.
    Parent,
    /// As `game__NAME`.
    Game,
    /// As `event__NAME`, and the callee is one of the hooks on it.
    Event,
}

pub(super) struct Crossing<'a> {
    /// The progs that calls.
    pub progs: ProgsId,
    pub invocation: Invocation,
    /// The name that it has for the callee.
    pub name: &'a [u8],
    pub callee: Target,
    pub route: Route,
}

impl<'a> Crossing<'a> {
    /// Those in code that may run.
    pub(super) fn all(context: &Context<'a>) -> Vec<Self> {
        let mut all = Vec::new();
        for search in context.searches.iter().filter(|search| !search.by_address) {
            all.extend(Self::of_search(context, search));
        }
        for (progs, _) in context.loaded.all() {
            all.extend(Self::through_variables(context, progs));
        }
        all.retain(|crossing| context.reach(crossing.progs).may_run(crossing.invocation.call.site));
        all
    }

    fn of_search(context: &Context<'a>, search: &Search<'a>) -> Vec<Self> {
        let (loaded, &Search { progs, name, lookup, .. }) = (&context.loaded, search);
        let mut all = Vec::new();
        for invocation in &lookup.invocations {
            // A variable that holds one of several functions is called as suits the one that it holds.
            let is_only_callee = || {
                let callees = || loaded.tracer(progs).callees(&invocation.call);
                lookup.reference.call == invocation.call
                    || callees().iter().filter(|origin| matches!(origin, Origin::Result(_))).count() == 1
            };
            let is_sure = search.sole().is_some() && lookup.reference.names.len() == 1 && is_only_callee();
            let route = if is_sure { Route::Lookup } else { Route::AmbiguousLookup };
            let callees = search.found.iter().filter_map(|&found| Some(loaded.target(loaded.function_in(found)?)));
            all.extend(callees.map(|callee| Self { progs, invocation: invocation.clone(), name, callee, route }));
        }
        all
    }

    /// The calls of the function variables that the host fills.
    fn through_variables(context: &Context<'a>, progs: ProgsId) -> Vec<Self> {
        let (loaded, input) = (&context.loaded, context.loaded.get(progs));
        let mut filled: HashMap<u32, Vec<_>> = HashMap::default();
        let mut fill = |slot, name: &'a [u8], callee: Target, route: Route| {
            filled.entry(slot).or_default().push((name, callee, route))
        };
        for name in &input.module.progs().externs {
            if let Some((symbol, callee)) = input.module.global(name).zip(loaded.find_extern(progs, name)) {
                fill(symbol.slot, &name[..], loaded.target(callee), Route::Lookup);
            }
        }
        for (name, symbol) in input.module.game_names().filter(|_| progs != ProgsId::BASE) {
            if let Some(function) = loaded.base().function(name) {
                fill(symbol.slot, name, loaded.target((ProgsId::BASE, function)), Route::Game);
            }
        }
        let events = loaded.addon(progs).map_or(&[][..], |addon| &addon.events);
        for hook in &context.hooks {
            if let Some(slot) = hook.parent.filter(|_| hook.progs == progs) {
                fill(slot, hook.name, hook.target.clone(), Route::Parent);
            }
            for event in
                events.iter().filter(|event| matches!(&hook.target, Target::Event(name) if *name == event.name))
            {
                fill(event.slot, hook.name, Target::Function(hook.progs, hook.function), Route::Event);
            }
        }
        let mut all = Vec::new();
        for function in context.reach(progs).functions().take_while(|_| !filled.is_empty()) {
            for &(statement, _) in input.graph.calls(function) {
                let callees = filled.get(&input.module.code()[statement as usize].operands[0]);
                for (name, callee, route) in callees.into_iter().flatten().cloned() {
                    let invocation = Invocation::of(loaded.tracer(progs), &Call::at(Site { function, statement }), 0);
                    all.push(Self { progs, invocation, name, callee, route });
                }
            }
        }
        all
    }
}
