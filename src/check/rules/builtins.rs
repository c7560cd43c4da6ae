//! The builtins that an engine lacks, or has something else in place of.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::outline::{Action, Value};
use crate::analysis::trace::Access;
use crate::analysis::{Game, Module};
use crate::builtin_numbers::{builtin_label, rerelease_builtin};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::flow::{BuiltinCall, Flow, Place, Rank};
use crate::check::loaded::Function;
use crate::check::report::{Findings, list};
use crate::link::ProgsId;
use crate::target::Target;
use crate::target::builtins::Binding;

/// How the names start of the builtins that no other engine has. Most work on what this host knows of each addon.
const OWN_BUILTINS: [&str; 6] = ["group_", "object_", "field_", "method_", "dump", "map_exists"];
/// Those of this host's own that a merged game has code for.
const MERGED_AWAY: [&[u8]; 2] = [b"send_message", b"addon_number"];
/// Its number and its count of parameters, which nothing else with that number has.
const TRACEBOX: (u32, i32) = (90, 6);

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let mut unsure: IndexMap<_, (_, Vec<_>)> = IndexMap::new();
    for (progs, input) in context.loaded.all() {
        let is_used = |&function: &u32| !input.graph.is_unreferenced(function) && !input.module.has_code(function);
        let used = input.module.functions().skip(1).filter(is_used).map(|builtin| (progs, builtin));
        let bindings = used.map(|builtin| (builtin, (binding(context, builtin), Vec::new())));
        unsure.extend(bindings.filter(|(_, (binding, _))| *binding != Some(Binding::Meant)));
    }
    if unsure.is_empty() {
        return;
    }
    let flow = context.flow();
    for call in flow.builtin_calls.iter().filter(|call| call.chance.rank(context.target) >= Rank::Maybe) {
        if let Some((_, calls)) = unsure.get_mut(&call.builtin).filter(|_| !words_an_error(flow, call.place)) {
            calls.push(call);
        }
    }
    unsure.into_iter().for_each(|(builtin, (binding, calls))| report(context, builtin, binding, &calls, findings));
}

/// What a declaration gets on the target, if that is known.
fn binding(context: &Context, (progs, builtin): Function) -> Option<Binding> {
    let (loaded, target, module) = (&context.loaded, context.target, &context.loaded.get(progs).module);
    let (number, name) = (module.builtin_number(builtin)?, module.function_name(builtin));
    let standard = loaded.builtin_name(progs, builtin);
    let is_for_addons = Access::ALL.iter().any(|access| module.declares_builtin(builtin, access.builtin()));
    let is_merged_away = loaded.is_merged(target) && (is_for_addons || (number == 0 && MERGED_AWAY.contains(&name)));
    let is_ours =
        |name: &str| MERGED_AWAY.contains(&name.as_bytes()) || OWN_BUILTINS.iter().any(|start| name.starts_with(start));
    match target {
        _ if is_merged_away || module.progs().externs.iter().any(|own| own == name) => Some(Binding::Meant),
        Target::Multiprogs => Some(if standard.is_some() { Binding::Meant } else { Binding::Missing }),
        _ if number == 0 && standard.is_some_and(is_ours) => Some(Binding::Missing),
        _ if name.is_empty() => nameless(target, loaded.base().module.game(), module, builtin),
        _ => target.builtin(loaded.base().module.game(), number, name),
    }
}

/// Where engines disagree on a number, only the name tells what is meant, and `-O3` strips that.
fn nameless(target: Target, game: Game, module: &Module, builtin: u32) -> Option<Binding> {
    let number = module.builtin_number(builtin)?;
    if (number, module.progs().functions[builtin as usize].param_count) == TRACEBOX {
        return target.builtin(game, number, b"tracebox");
    }
    let is_contested = matches!(target.builtin(game, number, b"?"), Some(Binding::Other(_))) && number != 0;
    target.builtin(game, number, b"").filter(|_| !is_contested)
}

/// Whether a call only makes the text for `error`, as in a compiler's check of an index. The game ends there anyway.
fn words_an_error(flow: &Flow, call: Place) -> bool {
    let next = Place { step: call.step + 1, ..call };
    flow.arguments(next).contains(&Value::Result(call.step))
        && matches!(flow.step(Place { step: call.step + 2, ..call }).action, Action::Stop)
}

fn report(
    context: &Context,
    (progs, builtin): Function,
    binding: Option<Binding>,
    calls: &[&BuiltinCall],
    findings: &mut Findings,
) {
    let (flow, engine, module) = (context.flow(), context.target, &context.loaded.get(progs).module);
    let (sure, unsure): (Vec<&BuiltinCall>, _) =
        calls.iter().partition(|call| call.chance.rank(engine).is_proof(call.place.progs));
    let calls = if sure.is_empty() { &unsure } else { &sure };
    let Some(first) = calls.first() else { return };
    let name = module.function_name(builtin);
    let number = module.builtin_number(builtin).unwrap_or(0);
    let (builtin, rules) = (builtin_label(number, name), engine.rules(context.loaded.base().module.game()));
    // A game plays well enough without what the re-release has added, if its engine lets that pass.
    let is_harmless = rerelease_builtin(number, name).is_some_and(|meant| match binding {
        Some(Binding::Missing) => engine != Target::Multiprogs && !rules.stops_on(rules.missing_builtin(number)),
        Some(Binding::Other(_)) => meant.starts_with("ex_draw_"),
        _ => false,
    });
    let (rule, message) = match binding {
        _ if sure.is_empty() && (binding.is_none() || is_harmless) => return,
        _ if is_harmless => {
            (Rule::TargetWarning, format!("{engine} lacks the builtin {builtin}, and goes on without it"))
        }
        None => (Rule::UnknownBuiltin, format!("whether {engine} has the builtin {builtin} is not known")),
        Some(Binding::Other(other)) => {
            (Rule::OtherBuiltin, format!("{engine} runs {other} in place of the builtin {builtin}"))
        }
        Some(Binding::Fatal(_)) => (Rule::MissingBuiltin, format!("{engine} stops at the builtin {builtin}")),
        Some(_) => (Rule::MissingBuiltin, format!("{engine} lacks the builtin {builtin}")),
    };
    let (rule, doubt) = if sure.is_empty() { (Rule::UncertainPath, ", which may not be needed") } else { (rule, "") };
    let callers: IndexSet<Function> = calls.iter().map(|call| flow.function(call.place)).collect();
    let finding = findings.add(rule, flow.locate(first.place, name), message + doubt);
    finding.note(format!(
        "it is called from {}",
        list(callers.iter().map(|&(progs, own)| flow.input(progs).name_of(own)))
    ));
    if sure.is_empty() {
        let on_some_maps = first.place.progs == ProgsId::BASE && first.chance.rank(engine) == Rank::Sometimes;
        finding.note(match on_some_maps {
            true => "it is reached only on some maps, or with some settings",
            false => "each call follows a test of what the engine has, or is in code that nothing is known to call",
        });
    }
}
