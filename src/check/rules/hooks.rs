//! Hooks that keep others from running, and hooks on what the game never calls.

use std::cell::OnceCell;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::dead_code::used_functions;
use crate::analysis::Usage;
use crate::analysis::trace::{Access, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::crossing::Route;
use crate::check::hook::Hook;
use crate::check::input::bare;
use crate::check::report::{Findings, list};
use crate::check::types::Types;
use crate::link::ProgsId;
use crate::link::mutator::{HookKind, Origin, Target};
use crate::text::Shown;

const CALLFUNCTION: (u32, &str) = (605, "callfunction");

pub(super) fn check(context: &Context, types: &Types, findings: &mut Findings) {
    chains(context).values().for_each(|chain| silenced(context, types, chain, findings));
    uncalled(context, types, findings);
}

/// The hooks on each target, in the order of the lineup.
pub(super) fn chains<'c>(context: &'c Context) -> IndexMap<&'c Target, Vec<&'c Hook<'c>>, RandomState> {
    let mut chains: IndexMap<_, Vec<_>, _> = IndexMap::default();
    context.hooks.iter().for_each(|hook| chains.entry(&hook.target).or_default().push(hook));
    chains
}

fn uncalled(context: &Context, types: &Types, findings: &mut Findings) {
    let loaded = &context.loaded;
    let used: Vec<_> = loaded.all().map(|_| OnceCell::new()).collect();
    let is_used = |(progs, function): (ProgsId, u32)| {
        let (input, all) = (loaded.get(progs), used[progs.0 as usize].get_or_init(|| used_functions(context, progs)));
        all.contains(function as usize) || input.is_callback(function) || loaded.is_called_by_host((progs, function))
    };
    // A hook that calls on is no reason for its own target to run.
    let hooked: HashSet<_> =
        context.hooks.iter().filter(|hook| hook.raw.is_some()).map(|hook| (hook.progs, hook.name)).collect();
    let by_addons =
        types.crossings.iter().filter(|one| one.route != Route::Parent && !hooked.contains(&(one.progs, one.name)));
    let by_addons: HashSet<&Target> = by_addons.map(|crossing| &crossing.callee).collect();
    let is_named_at_run_time = loaded.all().any(|(progs, input)| {
        input.calls_any(&[CALLFUNCTION]) || context.lookups(progs).any(|lookup| lookup.has_run_time_name())
    });
    for hook in context.hooks.iter().filter(|hook| !by_addons.contains(&hook.target)) {
        let is_called = match &hook.target {
            Target::Host(_) => true,
            Target::Event(name) => loaded.all().any(|(progs, input)| {
                let mut events = loaded.addon(progs).into_iter().flat_map(|addon| &addon.events);
                events.any(|event| event.name == *name && input.module.usage(event.slot).contains(Usage::READ))
            }),
            // Saving it for a raw hook has made it count as used.
            &Target::Function(progs, function) if hook.raw.is_some() => {
                let input = loaded.get(progs);
                !input.graph.is_unreferenced(function)
                    || input.is_callback(function)
                    || input.is_spawn_function(function)
                    || loaded.is_called_by_host((progs, function))
            }
            target => loaded.forecast.lineup.functions(target, loaded.builtins).into_iter().any(is_used),
        };
        let declared = loaded.declared(hook.progs).iter().find(|declared| declared.function == hook.function);
        if is_called || loaded.addon(hook.progs).zip(declared).is_some_and(|(addon, hook)| addon.is_optional(hook)) {
            continue;
        }
        let (name, hooked) = (loaded.get(hook.progs).name_of(hook.function), Shown(hook.name));
        let (rule, message) = match hook.target {
            Target::Function(..) if is_named_at_run_time => (
                Rule::UntracedHook,
                format!("{name} runs only if {hooked} is called by a name that is built at run time"),
            ),
            Target::Event(_) => (Rule::UncalledHook, format!("nothing raises {hooked}, so {name} never runs")),
            _ => (Rule::UncalledHook, format!("{} never calls {hooked}, so {name} never runs", loaded.base().file())),
        };
        findings.add(rule, context.at_hook(hook), message);
    }
}

/// Whether a wrapper may call what it displaced, if that can be told. Only the code that it leads to counts.
fn calls_on(context: &Context, types: &Types, hook: &Hook) -> Option<bool> {
    let input = context.loaded.get(hook.progs);
    let inside = input.graph.reachable_from([hook.function]);
    let is_inside = |site: Site| inside.contains(site.function as usize);
    let functions = || inside.ones().map(|function| function as u32);
    let reads_parent =
        |function| input.effects(function).globals_read.iter().any(|&(slot, _)| Some(slot) == hook.parent);
    let crossings =
        || types.crossings.iter().filter(|one| one.progs == hook.progs && is_inside(one.invocation.call.outermost()));
    if functions().any(reads_parent) || crossings().any(|one| one.name == hook.name && one.route != Route::Game) {
        return Some(true);
    }
    // Nothing but `parent__NAME` leads on from a declared wrapper, and only another function can have copied that.
    if hook.raw.is_none() && hook.parent.is_none_or(|slot| !input.module.usage(slot).contains(Usage::READ)) {
        return Some(false);
    }
    let followed: HashSet<u32> = crossings().map(|one| one.invocation.call.site.statement).collect();
    let is_untraced = |&(statement, callee): &(u32, Option<u32>)| {
        callee.is_none_or(|callee| input.module.declares_builtin(callee, Access::Call.builtin()))
            && !followed.contains(&statement)
    };
    let is_saved = hook.raw.is_none()
        || context.lookups(hook.progs).any(|lookup| {
            lookup.access() != Access::Write
                && (lookup.has_run_time_name() || lookup.names().any(|name| bare(name) == hook.name))
        });
    (!is_saved || !functions().any(|function| input.graph.calls(function).iter().any(is_untraced))).then_some(false)
}

fn silenced(context: &Context, types: &Types, chain: &[&Hook], findings: &mut Findings) {
    let mut wrappers: Vec<&Hook> = chain.iter().copied().filter(|hook| hook.kind == HookKind::Wrapper).collect();
    if wrappers.iter().all(|hook| hook.progs == wrappers[0].progs) {
        return;
    }
    // Raw hooks stack in the order that they are attached, and every `init` comes before any `initents`.
    let is_late = |hook: &Hook| {
        let attach = hook.raw.map(|raw| context.searches[raw].lookup.site());
        !attach.is_some_and(|site| context.phases(hook.progs).runs_at_startup(site.function))
    };
    let all_raw = wrappers.iter().all(|hook| hook.raw.is_some());
    wrappers.sort_by_cached_key(|hook| all_raw && is_late(hook));
    let goes_on: Vec<Option<bool>> = wrappers.iter().map(|hook| calls_on(context, types, hook)).collect();
    for (at, hook) in wrappers.iter().enumerate().filter(|&(at, _)| goes_on[at].is_none()) {
        if let Some(inner) = wrappers[..at].iter().find(|inner| inner.progs != hook.progs) {
            let (name, other) =
                (context.loaded.get(hook.progs).name_of(hook.function), context.loaded.get(inner.progs));
            let message =
                format!("whether {name} calls on, and so lets the hook of {} run, cannot be told", other.file());
            findings.add(Rule::UntracedHook, context.at_hook(hook), message);
        }
    }
    let Some(at) = goes_on.iter().rposition(|&goes_on| goes_on == Some(false)) else { return };
    let (replacer, inner) = (wrappers[at], &wrappers[..at]);
    let skipped: Vec<&Hook> = inner.iter().copied().filter(|hook| hook.progs != replacer.progs).collect();
    let Some(&first) = skipped.first() else { return };
    let (input, other) = (context.loaded.get(replacer.progs), context.loaded.get(first.progs));
    let describe = |hook: &&Hook| {
        let input = context.loaded.get(hook.progs);
        format!("{} of {}", input.name_of(hook.function), input.file())
    };
    let (name, hooked) = (input.name_of(replacer.function), Shown(replacer.name));
    let message =
        format!("{name} replaces {hooked} and never calls on, which silences {}", list(skipped.iter().map(describe)));
    let help =
        if inner.iter().zip(&goes_on).any(|(hook, &goes_on)| hook.progs != replacer.progs && goes_on == Some(false)) {
            "No order helps, as neither calls on. Make one of them do so, or leave one out.".to_owned()
        } else if all_raw && is_late(replacer) && !is_late(first) {
            format!("Call on, or attach it in init and list {} before {}.", input.file(), other.file())
        } else {
            format!("Call on, or {}.", order_advice(context, replacer.progs, first.progs))
        };
    findings.add(Rule::SilencedHook, context.at_hook(replacer), message).help(help);
}

/// How to make one addon come before another.
pub(super) fn order_advice(context: &Context, first: ProgsId, second: ProgsId) -> String {
    let [own, other] = [first, second].map(|progs| context.loaded.get(progs));
    if context.loaded.addon(first).is_some_and(|addon| addon.origin == Origin::Named) {
        format!("add `before = [\"{}\"]` to the manifest of {}", other.module.name().escape_debug(), own.file())
    } else {
        format!("list {} before {}", own.file(), other.file())
    }
}
