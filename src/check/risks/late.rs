//! Precaches that can run after the map has loaded.
//!
//! Code that runs both while the map loads and later may well test which of the two it is. So a way to a precache is a
//! proof only if, in such code, it passes no test of the game's own state.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::numbers::is_precache;
use super::risk::Risks;
use crate::analysis::outline::{Action, Value};
use crate::analysis::trace::{Conditional, Site};
use crate::check::Rule;
use crate::check::flow::{Callee, Chance, Flow, Place};
use crate::check::loaded::Function;
use crate::link::ProgsId;
use crate::target::rules::Hazard;

/// The system globals that are the same all through a level.
const SETTINGS: [&str; 5] = ["deathmatch", "coop", "teamplay", "mapname", "world"];

/// A function, and the addon's call by which the way to it has left the addons for the game.
type Way = (Function, Option<Place>);

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    let leading = leading_to_precaches(flow);
    let starts = leading.iter().map(|&function| ((function, None), flow.chance_from_outside(function) & Chance::LATER));
    let mut pending: Vec<(Way, Chance)> =
        starts.map(|(way, chance)| (way, chance & limit_of_start(flow, way.0))).collect();
    for (hooked, hooks) in flow.hooked().filter(|(hooked, _)| !leading.contains(hooked)) {
        let chance = flow.chance_of_entry(hooked) & Chance::LATER & limit_of_start(flow, hooked);
        pending.extend(hooks.iter().filter(|hook| leading.contains(*hook)).map(|&hook| ((hook, None), chance)));
    }
    let mut reached: HashMap<Way, Chance> = HashMap::default();
    // By the step that is to blame.
    let mut late: IndexMap<Place, (Chance, Place)> = IndexMap::new();
    while let Some((way @ (function, blamed), chance)) = pending.pop() {
        if chance.is_never() || !reached.entry(way).or_default().raise(chance) {
            continue;
        }
        if !flow.spend(flow.outline(function.0).steps_of(function.1).len()) {
            break;
        }
        let hooks = flow.hooks_on(function).iter().filter(|hook| leading.contains(*hook));
        pending.extend(hooks.map(|&hook| ((hook, None), chance)));
        let by_state = decided_by_state(flow, function);
        for (place, _) in flow.steps_of(function) {
            let is_tested = by_state.as_ref().is_some_and(|tested| tested.contains(flow.step(place).site.statement));
            let chance = if is_tested { chance & Chance::MAYBE } else { chance };
            flow.callees(place, |callee, own| {
                let to = callee.function();
                let blamed = if place.progs == ProgsId::BASE { blamed } else { Some(place) };
                if flow.module(to.0).builtin_number(to.1).is_some_and(is_precache)
                    && !matches!(callee, Callee::Parent(_))
                {
                    let (known, precache) = late.entry(blamed.unwrap_or(place)).or_insert((Chance::NEVER, place));
                    if known.raise(chance & own) {
                        *precache = place;
                    }
                } else if leading.contains(&to)
                    && !matches!(callee, Callee::Parent(_))
                    && !flow.listed_classes.contains(&to)
                {
                    pending.push(((to, blamed.filter(|_| to.0 == ProgsId::BASE)), chance & own));
                }
            });
        }
    }
    late.sort_unstable_keys();
    late.into_iter().for_each(|(blamed, (chance, precache))| report(risks, blamed, precache, chance));
}

fn report(risks: &mut Risks, blamed: Place, precache: Place, chance: Chance) {
    let flow = risks.flow;
    let name = |(progs, function): Function| flow.input(progs).name_of(function);
    let callee = flow.sole_callee(blamed).filter(|_| blamed != precache);
    let message = match callee {
        Some(callee) => format!("{} precaches, and is called after the map has loaded", name(callee)),
        None => format!("{} precaches after the map has loaded", name(flow.function(blamed))),
    };
    let risk = risks.add(Rule::LatePrecache, blamed, chance, message).of(Hazard::LatePrecache, &[]);
    if let Some(class) = callee.filter(|&(progs, function)| flow.input(progs).is_named_like_class(function)) {
        risk.help = Some(format!("Put spawns = [\"{}\"] in the manifest.", name(class)));
    } else if let Some(callee) = callee.filter(|&callee| callee != flow.function(precache)) {
        risk.note = Some(format!("{} leads to {}", name(callee), name(flow.function(precache))));
    }
}

/// The functions that can get to a precache after the map has loaded, in a fixed order.
fn leading_to_precaches(flow: &Flow) -> indexmap::IndexSet<Function, foldhash::fast::RandomState> {
    let is_late = |chance: Chance| !(chance & Chance::LATER).is_never();
    let precaches = flow.builtin_calls.iter().filter(|call| is_precache(call.number) && is_late(call.chance));
    let mut leading: indexmap::IndexSet<_, _> = precaches.map(|call| flow.function(call.place)).collect();
    let mut hooked: HashMap<Function, Vec<Function>> = HashMap::default();
    flow.hooked()
        .for_each(|(function, hooks)| hooks.iter().for_each(|&hook| hooked.entry(hook).or_default().push(function)));
    let mut next = 0;
    while let Some(&function) = leading.get_index(next) {
        let callers = flow.callers(function).iter().filter(|&&call| is_late(flow.chance(call)));
        leading.extend(callers.map(|&call| flow.function(call)));
        leading.extend(
            hooked.get(&function).into_iter().flatten().filter(|hooked| flow.module(hooked.0).has_code(hooked.1)),
        );
        next += 1;
    }
    leading
}

/// A stored function, or a hooked builtin, that may also be called while the map loads may be called only then.
fn limit_of_start(flow: &Flow, function @ (progs, index): Function) -> Chance {
    let is_builtin = !flow.module(progs).has_code(index);
    let chance = if is_builtin { flow.chance_of_entry(function) } else { flow.chance_from_outside(function) };
    let is_class = flow.input(progs).is_named_like_class(index);
    if is_class || Chance::UNUSED.covers(chance & Chance::LOADING) { Chance::SURE } else { Chance::MAYBE }
}

/// The statements that a test of the game's own state decides, if the function also runs while the map loads.
fn decided_by_state(flow: &Flow, function @ (progs, index): Function) -> Option<Conditional> {
    if (flow.chance_of_entry(function) & Chance::LOADING).is_never() {
        return None;
    }
    let module = flow.module(progs);
    let settings: HashSet<u32> =
        SETTINGS.iter().filter_map(|name| Some(module.global(name.as_bytes())?.slot)).collect();
    let system_fields = module.game().system_fields().last().map_or(0, |(_, _, offset)| offset);
    let is_state = |value| match value {
        Value::Global(slot) => flow.fixed(progs, slot).is_none() && !settings.contains(&slot),
        Value::Field(offset) => offset > system_fields,
        _ => true,
    };
    let tests_state = |site: Site| match flow.step(flow.place(progs, site)).action {
        Action::Branch { test, .. } => flow.outline(progs).involves(test, &is_state),
        _ => true,
    };
    Some(Conditional::of(module, index, tests_state))
}
