//! Raw hooks that are attached so that they call themselves, or so that they cannot be followed.

use foldhash::{HashMap, HashSet};

use crate::analysis::trace::{Access, Conditional, Origin, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::hook::Hook;
use crate::check::input::Input;
use crate::check::report::{Findings, list};
use crate::check::search::Search;
use crate::link::ProgsId;
use crate::text::Shown;

/// The game's functions that run again and again.
const REPEATED: [&[u8]; 3] = [b"StartFrame", b"PlayerPreThink", b"PlayerPostThink"];
/// Through how many callers the moment of a statement is followed.
const MAX_CALLERS: usize = 16;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    for (progs, _) in context.loaded.all() {
        if context.hooks.iter().any(|hook| hook.progs == progs && hook.raw.is_some()) {
            self_calls(context, progs, findings);
        }
    }
    context.searches.iter().for_each(|search| untraced(context, search, findings));
}

/// A hook that is not known escapes every rule for hooks.
fn untraced(context: &Context, search: &Search, findings: &mut Findings) {
    let replaces_function = search.found.iter().any(|&found| context.loaded.function_in(found).is_some());
    if search.access() != Access::Write || !replaces_function {
        return;
    }
    let tracer = || context.loaded.tracer(search.progs);
    // What was looked up is written back to take a hook off.
    let is_known = |origin: &Origin| match origin {
        Origin::Result(call) => tracer().calls_builtin(call, Access::Read.builtin()),
        origin => matches!(origin, Origin::Constant(_)),
    };
    let is_clear = search.lookup.functions.is_empty() || (search.is_paired() && search.found.len() == 1);
    if !is_clear || !search.lookup.reference.values.iter().all(is_known) {
        let message = format!("which function replaces {} cannot be told", Shown(search.name));
        findings.add(Rule::UntracedHook, context.at(search), message);
    }
}

/// Tells when, and up to twice how often, statements of one progs are sure to run.
struct Runs<'a> {
    input: &'a Input,
    /// The functions that run once for each level, in that order.
    once: Vec<u32>,
    /// The branches that only test whether a lookup just before them found its name.
    null_tests: HashSet<Site>,
    conditional: HashMap<u32, Conditional>,
    counts: HashMap<u32, u8>,
}

impl<'a> Runs<'a> {
    fn new(context: &Context<'a>, progs: ProgsId) -> Self {
        let input = context.loaded.get(progs);
        let mut null_tests = HashSet::default();
        for lookup in &input.lookups {
            let call = &lookup.reference.call;
            let follows = |branch: &Site| {
                call.callers.iter().chain([&call.site]).any(|at| at.function == branch.function && at < branch)
            };
            null_tests.extend(lookup.branches().filter(follows));
        }
        let names =
            [context.loaded.startup(progs), &["initents"], if progs == ProgsId::BASE { &["worldspawn"] } else { &[] }]
                .concat();
        let hooks = || context.hooks.iter().filter(|hook| hook.progs == progs);
        let on_worldspawn = hooks().filter(|hook| hook.name == b"worldspawn").map(|hook| hook.function);
        let once: Vec<u32> = input.functions_named(&names).chain(on_worldspawn).collect();
        let repeated = hooks().filter(|hook| REPEATED.contains(&hook.name)).flat_map(|hook| [hook.function; 2]);
        let mut pending: Vec<u32> = once.iter().copied().chain(repeated).collect();
        let mut runs = Self { input, once, null_tests, conditional: HashMap::default(), counts: HashMap::default() };
        while let Some(function) = pending.pop() {
            let count = runs.counts.entry(function).or_default();
            if *count < 2 {
                *count += 1;
                let calls = input.graph.calls(function).iter();
                let sure = calls.filter(|&&(statement, _)| runs.is_sure(Site { function, statement }));
                pending.extend(sure.filter_map(|&(_, callee)| callee));
            }
        }
        runs
    }

    fn is_sure(&mut self, site: Site) -> bool {
        let (module, null_tests) = (&self.input.module, &self.null_tests);
        let find = || Conditional::of(module, site.function, |branch| !null_tests.contains(&branch));
        !self.conditional.entry(site.function).or_insert_with(find).contains(site.statement)
    }

    fn count(&mut self, search: &Search) -> usize {
        let call = &search.lookup.reference.call;
        let is_sure = call.callers.iter().chain([&call.site]).all(|&site| self.is_sure(site));
        self.counts.get(&call.outermost().function).filter(|_| is_sure).map_or(0, |&count| count.into())
    }

    /// When a search is made, if only one chain of calls leads to it and that runs once. Earlier ones compare less.
    fn moment(&self, search: &Search) -> Option<Vec<u32>> {
        let (call, graph) = (&search.lookup.reference.call, &self.input.graph);
        let mut sites: Vec<Site> = [call.site].into_iter().chain(call.callers.iter().copied()).collect();
        while sites.len() < MAX_CALLERS {
            let function = sites.last()?.function;
            match (self.once.iter().position(|&once| once == function), graph.callers(function)) {
                (Some(phase), []) => {
                    return Some(
                        [phase as u32].into_iter().chain(sites.iter().rev().map(|site| site.statement)).collect(),
                    );
                }
                (None, &[only]) if !graph.is_mentioned(function) => sites.push(only),
                _ => break,
            }
        }
        None
    }

    /// Whether a lookup is sure to come after the hook is attached.
    fn is_after(&mut self, attach: &Search, read: &Search, hook: &Hook) -> bool {
        let (attached, looked) = (attach.lookup.site(), read.lookup.site());
        let is_next = attached.function == looked.function && attached < looked && self.is_sure(attached);
        let is_later = self.moment(attach).zip(self.moment(read)).is_some_and(|(attached, looked)| attached < looked)
            && self.count(attach) > 0
            && self.count(read) > 0;
        let mut calls = read.lookup.invocations.iter().map(|found| found.call.outermost());
        let is_called = calls.any(|site| site.function == hook.function && self.is_sure(site));
        is_later || ((is_next || (looked.function == hook.function && is_called)) && self.is_sure(looked))
    }

    /// Whether every lookup comes before every write, or else the saved function is tested before it is saved again.
    fn is_safe(&self, writes: &[&Search], reads: &[&Search]) -> bool {
        let moments = |searches: &[&Search]| searches.iter().map(|one| self.moment(one)).collect::<Option<Vec<_>>>();
        let is_guarded = |read: &&Search| {
            read.lookup.branches().any(|branch| {
                !self.null_tests.contains(&branch)
                    && !self
                        .input
                        .graph
                        .called_from(writes[0].lookup.functions.iter().copied())
                        .contains(branch.function as usize)
            })
        };
        reads.iter().all(is_guarded)
            || moments(writes)
                .zip(moments(reads))
                .is_some_and(|(writes, reads)| reads.iter().max() < writes.iter().min())
    }
}

fn self_calls(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let (input, mut runs) = (context.loaded.get(progs), Runs::new(context, progs));
    let global = |search: &Search| search.sole().map(|(owner, symbol)| (owner, symbol.slot));
    let mut by_global: HashMap<_, Vec<&Search>> = HashMap::default();
    for search in context.searches.iter().filter(|search| search.progs == progs && !search.by_address) {
        by_global.entry(global(search)).or_default().push(search);
    }
    for hook in context.hooks.iter().filter(|hook| hook.progs == progs) {
        let Some(attach) = hook.raw.map(|raw| &context.searches[raw]) else { continue };
        // Taking the searches out makes one report of each global.
        let Some(searches) = by_global.remove(&global(attach)) else { continue };
        let (writes, reads): (Vec<&Search>, _) = searches.into_iter().partition(|s| s.access() == Access::Write);
        // One that writes anything else may be taking the hook off again.
        let (writes, others): (Vec<&Search>, _) = writes.into_iter().partition(|s| !s.lookup.functions.is_empty());
        let inside = input.graph.called_from([hook.function]);
        let is_inside = |site: Site| inside.contains(site.function as usize);
        let feeds_hook = |read: &&Search| read.lookup.invocations.iter().any(|found| is_inside(found.call.outermost()));
        let reads: Vec<&Search> = reads.into_iter().filter(feeds_hook).collect();
        let (name, hooked) = (input.name_of(hook.function), Shown(hook.name));
        let saves: Vec<&Search> = reads.iter().copied().filter(|read| !is_inside(read.lookup.site())).collect();
        let mut total = |searches: &[&Search]| searches.iter().map(|search| runs.count(search)).sum::<usize>();
        // Two hooks that each save their own predecessor only stack.
        let own: Vec<&Search> =
            writes.iter().copied().filter(|write| write.lookup.functions.contains(&hook.function)).collect();
        if others.is_empty() && total(&writes) > 1 && total(&saves) > 1 {
            let message = format!("the hook {name} is attached to {hooked} twice");
            let finding = findings.add(Rule::DoubleHook, context.at(writes[writes.len() - 1]), message);
            finding.note("the second time, the function that it saves is itself");
            let callers = input.graph.callers(attach.lookup.site().function);
            if !callers.is_empty() {
                let names = list(callers.iter().map(|caller| input.name_of(caller.function)));
                finding.note(format!("{} is called from {names}", input.name_of(attach.lookup.site().function)));
            }
        } else if let Some(late) = reads.iter().find(|read| others.is_empty() && runs.is_after(attach, read, hook)) {
            let message =
                format!("{} of {hooked} finds the hook {name} itself, which then calls itself", late.lookup.builtin());
            findings.add(Rule::RecursiveHook, context.at(late), message);
        } else if !runs.is_safe(&own, &reads) {
            let message =
                format!("{hooked} may be looked up while the hook {name} is attached, which then calls itself");
            findings.add(Rule::UntracedHook, context.at(attach), message);
        }
    }
}
