//! Hooks and calls that do not agree with a function's parameters or result.

use foldhash::HashSet;

use crate::analysis::trace::{Call, Use};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::crossing::{Crossing, Route};
use crate::check::hook::Hook;
use crate::check::report::{Findings, counted};
use crate::check::search::Search;
use crate::check::types::{Fit, Parameter, Signature, Types, agree, is_numbers};
use crate::link::mutator::{HookKind, Target};
use crate::text::Shown;
use crate::value::Type;

/// How many callers are asked what they do with a result.
const SAMPLED: usize = 64;

/// What is wrong, or else what could not be compared. The first in this order is reported.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    Wrong(String),
    Unknown(String),
}

impl Doubt {
    fn finding(self) -> (Rule, String) {
        match self {
            Self::Wrong(message) => (Rule::WrongSignature, message),
            Self::Unknown(message) => (Rule::UnknownType, message),
        }
    }
}

pub(super) fn check(context: &Context, types: &Types, findings: &mut Findings) {
    let mut reported = HashSet::default();
    for hook in context.hooks.iter().filter(|hook| context.loaded.get(hook.progs).module.has_code(hook.function)) {
        let wanted = types.signature(&hook.target);
        if let Some((rule, message)) = doubt_hook(context, types, hook, wanted.as_deref()).map(Doubt::finding) {
            findings.add(rule, context.at_hook(hook), message).notes.extend(wanted.map(|wanted| wanted.to_string()));
            reported.extend((rule == Rule::WrongSignature).then_some((hook.progs, hook.name)));
        }
    }
    let hooked: HashSet<_> = context.hooks.iter().map(|hook| (hook.progs, hook.name)).collect();
    let mut doubted = HashSet::default();
    // A hook that is declared wrongly calls on wrongly too, and that is one mistake.
    for crossing in types.crossings.iter().filter(|one| !reported.contains(&(one.progs, one.name))) {
        let Some(wanted) = types.signature(&crossing.callee) else { continue };
        // What a hook leaves out passes through, and what a call of `game__NAME` leaves out is zero.
        let may_be_short = crossing.route == Route::Game || hooked.contains(&(crossing.progs, crossing.name));
        let doubt = match doubt_call(context, types, crossing, &wanted, may_be_short) {
            Some(Doubt::Wrong(message)) if crossing.route == Route::AmbiguousLookup => {
                Some(Doubt::Unknown(format!("this may be a call of {}, and then {message}", wanted.name)))
            }
            doubt => doubt,
        };
        if let Some((rule, message)) = doubt.map(Doubt::finding) {
            // One doubt stands for all those about a function, and in a game for all of them.
            let about = Some(crossing.name).filter(|_| !context.loaded.is_part_of_game(crossing.progs));
            if rule == Rule::UnknownType && !doubted.insert((crossing.progs, about)) {
                continue;
            }
            let location = context.loaded.get(crossing.progs).at(crossing.invocation.call.outermost(), crossing.name);
            findings.add(rule, location, message).note(wanted.to_string());
        }
    }
    context.searches.iter().for_each(|search| escaped(context, types, search, findings));
}

fn doubt_hook(context: &Context, types: &Types, hook: &Hook, wanted: Option<&Signature>) -> Option<Doubt> {
    let (own, hooked) = (types.of_hook(hook, wanted), Shown(hook.name));
    let name = &own.name;
    let Some(wanted) = wanted else {
        // A hook on a mutator's event is compared with each call that raises it.
        let is_typed = !matches!(hook.target, Target::Event(_)) && own.parameters.iter().any(|own| own.is_used);
        return is_typed
            .then(|| Doubt::Unknown(format!("the parameters of {hooked}, which {name} uses, are not known")));
    };
    let parameters = own.parameters.iter().enumerate().filter_map(|(index, own)| {
        let (wanted, number) = (wanted.parameter(index)?, index + 1);
        let both = || format!("parameter {number} of the hook {name} is `{own}`, and that of {hooked} is `{wanted}`");
        match do_agree(own, wanted) {
            Some(true) => None,
            Some(false) => Some(Doubt::Wrong(both())),
            None => Some(Doubt::Unknown(both())),
        }
    });
    let surplus = (own.parameters.len() > wanted.parameters.len() && !wanted.is_open).then(|| {
        let count = counted(own.parameters.len(), "parameter");
        Doubt::Wrong(format!("the hook {name} has {count}, and {hooked} has only {}", wanted.parameters.len()))
    });
    parameters.chain(surplus).chain(doubt_hook_result(context, types, hook, &own, wanted)).min()
}

/// Whether a hook's parameter suits what it is given, if that can be told.
fn do_agree(own: &Parameter, wanted: &Parameter) -> Option<bool> {
    // Three words of unknown type may be a `__variant`, which a hook takes to pass anything on.
    let may_be_any = (own.words == 3 && own.ty != Some(Type::Vector)) || matches!(wanted.ty, Some(Type::Other(_)));
    match own.ty.zip(wanted.ty) {
        Some((own, wanted)) => Some(agree(own, wanted)),
        None if own.words != wanted.words && !may_be_any => Some(false),
        None if !own.is_used || (own.words, wanted.words) == (3, 3) => Some(true),
        None => None,
    }
}

fn doubt_hook_result(
    context: &Context,
    types: &Types,
    hook: &Hook,
    own: &Signature,
    wanted: &Signature,
) -> Option<Doubt> {
    if wanted.result.is_none() || (hook.kind == HookKind::Listener && own.result.is_none()) {
        return None;
    }
    let (name, hooked) = (&own.name, Shown(hook.name));
    let callees = context.loaded.forecast.lineup.functions(&hook.target, context.loaded.builtins);
    let sites = callees.iter().flat_map(|&(progs, function)| {
        context.loaded.get(progs).graph.callers(function).iter().map(move |&site| (progs, site))
    });
    let uses = sites.take(SAMPLED).flat_map(|(progs, site)| {
        context.loaded.tracer(progs).nearest_uses(&Call::at(site)).into_iter().map(move |found| (progs, found))
    });
    let mut uses = uses.filter(|(_, found)| *found != Use::Lost).peekable();
    let Some(result) = &own.result else {
        let message = || format!("the hook {name} returns nothing, and the callers of {hooked} use its result");
        return uses.peek().map(|_| Doubt::Wrong(message()));
    };
    uses.peek()?;
    let used: Vec<Type> = uses.filter_map(|(progs, found)| types.used_as(progs, &found)).collect();
    let original = wanted.result.as_ref()?;
    let ty = original.sole_type(&used)?;
    match result.fit(ty) {
        Fit::Yes => None,
        Fit::No(own) if !(is_numbers(own) && original.may_be_float_or_vector()) => {
            Some(Doubt::Wrong(format!("the hook {name} returns type {own}, and {hooked} type {ty}")))
        }
        _ => {
            Some(Doubt::Unknown(format!("whether the hook {name} returns type {ty}, as {hooked} does, cannot be told")))
        }
    }
}

fn doubt_call(
    context: &Context,
    types: &Types,
    crossing: &Crossing,
    wanted: &Signature,
    may_be_short: bool,
) -> Option<Doubt> {
    let (name, invocation, given) = (&wanted.name, &crossing.invocation, crossing.invocation.count);
    let arguments = (0..given).filter_map(|index| {
        let (parameter, number) = (wanted.parameter(index)?, index + 1);
        let value = types.argument(crossing.progs, &invocation.call, invocation.first + index);
        let fit = match parameter.ty {
            Some(ty) => value.fit(ty),
            None if parameter.words == 3 && value.fit(Type::Vector) == Fit::Yes => Fit::Yes,
            None if parameter.is_used && !value.is_zero() => Fit::Unknown,
            None => Fit::Yes,
        };
        match fit {
            Fit::Yes => None,
            Fit::Unknown => Some(Doubt::Unknown(format!(
                "whether argument {number} of {name} suits its parameter `{parameter}` cannot be told"
            ))),
            Fit::No(ty) => Some(Doubt::Wrong(format!(
                "argument {number} of {name} has type {ty}, and its parameter is `{parameter}`"
            ))),
        }
    });
    let is_short = !may_be_short && wanted.parameters.iter().skip(given).any(|parameter| parameter.is_needed);
    let too_few = || format!("{name} is given {}, and takes {}", counted(given, "argument"), wanted.parameters.len());
    let result = (crossing.route != Route::Event).then(|| doubt_result(context, types, crossing, wanted)).flatten();
    arguments.min().into_iter().chain(result).chain(is_short.then(|| Doubt::Wrong(too_few()))).min()
}

/// Compares what a caller does with a result with what it is.
fn doubt_result(context: &Context, types: &Types, crossing: &Crossing, wanted: &Signature) -> Option<Doubt> {
    let (name, uses) = (&wanted.name, context.loaded.tracer(crossing.progs).nearest_uses(&crossing.invocation.call));
    let Some(result) = &wanted.result else {
        let is_used = uses.iter().any(|found| *found != Use::Lost) && matches!(crossing.callee, Target::Function(..));
        return is_used.then(|| Doubt::Wrong(format!("{name} returns nothing, and its result is used")));
    };
    let fits = types.fit_uses(crossing.progs, &crossing.invocation.call, &uses, result);
    let doubts = fits.into_iter().filter_map(|(ty, fit)| match fit {
        Fit::Yes => None,
        Fit::Unknown => {
            Some(Doubt::Unknown(format!("whether {name} returns type {ty}, as is assumed here, cannot be told")))
        }
        Fit::No(own) => Some(Doubt::Wrong(format!("{name} returns type {own}, and its result is used as type {ty}"))),
    });
    doubts.min()
}

/// A function that is looked up and then handed on may be called with anything.
fn escaped(context: &Context, types: &Types, search: &Search, findings: &mut Findings) {
    let lookup = search.lookup;
    let is_lost = lookup.escapes && lookup.invocations.is_empty() && !search.by_address;
    let Some(function) = search.function(&context.loaded).filter(|_| is_lost) else { return };
    let signature = types.signature(&context.loaded.target(function));
    if let Some(wanted) = signature.filter(|wanted| wanted.parameters.iter().any(|parameter| parameter.is_needed)) {
        let message = format!("{} is handed on, and the calls of it cannot be followed", wanted.name);
        findings.add(Rule::UnknownType, context.at(search), message).note(wanted.to_string());
    }
}
