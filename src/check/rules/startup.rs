//! Entities that are used before they exist.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::analysis::trace::{Access, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::loaded::{Function, Loaded};
use crate::check::report::Findings;
use crate::isa::Meaning;
use crate::link::ProgsId;

/// The builtins that cannot work without entities.
const ENTITY_BUILTINS: &str = "spawn remove setorigin setmodel setsize sound traceline tracebox tracetoss checkclient \
    find findfloat findflags findchain findchainfloat findchainflags findradius nextent walkmove droptofloor \
    checkbottom aim changeyaw movetogoal makestatic copyentity spawnclient stuffcmd eprint setspawnparms";

/// A function, by its progs and index, and whether it is sure to be reached.
type Node = (ProgsId, u32, bool);

pub(super) fn check(context: &Context, findings: &mut Findings) {
    for (progs, input) in context.loaded.all() {
        for root in input.functions_named(context.loaded.startup(progs)) {
            explore(context, progs, root, findings);
        }
    }
}

/// Reports the nearest use that is sure, or else the nearest that is not.
fn explore(context: &Context, owner: ProgsId, root: u32, findings: &mut Findings) {
    let phases = context.phases(owner);
    let start = (owner, root, true);
    let mut came_from: HashMap<Node, Option<Node>> = [(start, None)].into_iter().collect();
    let (mut pending, mut best) = (VecDeque::from([start]), None);
    while let Some(node @ (progs, function, is_sure)) = pending.pop_front() {
        let input = context.loaded.get(progs);
        // A function that also runs later may well test whether it is time yet.
        let is_shared = progs != owner || !phases.is_startup_only(function);
        let is_sure_at = |statement| is_sure && !(is_shared && input.is_conditional(Site { function, statement }));
        let can_run = |&(statement, _): &(u32, _)| {
            let flow = context.flow();
            !flow.chance(flow.place(progs, Site { function, statement })).is_never()
        };
        for (statement, action) in entity_uses(&context.loaded, (progs, function)).filter(can_run) {
            if best.as_ref().is_none_or(|&(_, _, _, was_sure): &(_, _, _, bool)| !was_sure && is_sure_at(statement)) {
                best = Some((node, statement, action, is_sure_at(statement)));
            }
        }
        for next in callees(context, (progs, function)).map(|((to, callee), at)| (to, callee, is_sure_at(at))) {
            came_from.entry(next).or_insert_with(|| {
                pending.push_back(next);
                Some(node)
            });
        }
    }
    let Some((node @ (progs, function, _), statement, action, is_sure)) = best else { return };
    let mut path: Vec<String> = std::iter::successors(Some(node), |node| came_from[node])
        .map(|(progs, function, _)| context.loaded.get(progs).name_of(function))
        .collect();
    path.reverse();
    let (rule, verb) = if is_sure { (Rule::EarlyEntities, "uses") } else { (Rule::UncertainPath, "may use") };
    let message = format!("{} of {} {verb} entities before they exist", path[0], context.loaded.get(owner).file());
    let location = context.loaded.get(progs).at(Site { function, statement }, action.unwrap_or_default().as_bytes());
    let action = action.map_or("touches a field".to_owned(), |builtin| format!("calls {builtin}"));
    findings.add(rule, location, message).note(format!("{} {action}", path.join(" -> ")));
}

/// The statements that need entities, each with the builtin that it calls.
fn entity_uses<'a>(loaded: &'a Loaded, (progs, function): Function) -> impl Iterator<Item = (u32, Option<&'a str>)> {
    use Meaning::*;
    let input = loaded.get(progs);
    input.module.instructions(function).filter_map(move |(statement, instruction)| match instruction.meaning() {
        LoadField(_) | StoreField(_) | FieldAddress | State | Cycle(_) | ThinkTime => Some((statement, None)),
        _ => {
            let name = loaded.builtin_name(progs, input.graph.callee(Site { function, statement })?)?;
            ENTITY_BUILTINS.split(' ').any(|known| known.eq_ignore_ascii_case(name)).then_some((statement, Some(name)))
        }
    })
}

/// What a function calls, each with the statement: directly, as soon as it has looked it up, through `extern`, or
/// as `game__NAME`.
fn callees(context: &Context, (progs, function): Function) -> impl Iterator<Item = (Function, u32)> {
    let (loaded, input) = (&context.loaded, context.loaded.get(progs));
    let direct = input.graph.calls(function).iter().filter_map(move |&(at, callee)| Some(((progs, callee?), at)));
    let searches = context.searches_in(progs, function).filter(|search| search.access() != Access::Write);
    let looked_up = searches.filter_map(move |search| {
        let mut sites = search.lookup.invocations.iter().map(|found| found.call.outermost());
        Some((search.function(loaded)?, sites.find(|site| site.function == function)?.statement))
    });
    let externs = input.extern_calls.iter().map(|(name, found)| (name, found.call.site));
    let externs = externs.filter(move |(_, site)| site.function == function);
    let bound = externs.filter_map(move |(name, site)| Some((loaded.find_extern(progs, name)?, site.statement)));
    let indirect =
        input.graph.calls(function).iter().filter(move |(_, callee)| callee.is_none() && progs != ProgsId::BASE);
    let of_game = indirect.filter_map(move |&(at, _)| {
        let slot = input.module.code()[at as usize].operands[0];
        let (name, _) = input.module.game_names().find(|(_, symbol)| symbol.slot == slot)?;
        Some(((ProgsId::BASE, loaded.base().function(name)?), at))
    });
    direct.chain(looked_up).chain(bound).chain(of_game)
}
