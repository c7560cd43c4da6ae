//! Writes to the world, and players that are none.

use super::numbers::*;
use super::risk::{NEARBY, Risks};
use super::untested;
use crate::analysis::outline::{Action, Value};
use crate::check::Rule;
use crate::check::flow::{BuiltinCall, Chance, Flow, Origin, Place, Source};
use crate::check::loaded::Function;
use crate::link::ProgsId;
use crate::target::rules::Hazard;

const MSG_ONE: f32 = 1.0;

/// An entity that is sure not to be a player.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    World,
    Spawned,
}

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    for call in &flow.builtin_calls {
        match call.number {
            WRITE_BYTE..=WRITE_ENTITY => check_recipient(risks, call),
            COPYENTITY => check_copy(risks, call),
            _ => {}
        }
        let hazard = needs_player(call.number);
        let is_for_player = hazard.is_some() || matches!(call.number, SPRINT | CENTERPRINT);
        let Some(&entity) = flow.arguments(call.place).first().filter(|_| is_for_player) else { continue };
        for (known, origin) in known(flow, call.place, entity) {
            let message = format!("{} is given {}, which is no player", risks.name_of(call), known.noun());
            let chance = origin.chance & risks.engines(|_| true);
            let risk = risks.add(Rule::BadEntity, origin.place, chance, message).otherwise("does nothing");
            match hazard {
                Some(hazard) => _ = risk.of(hazard, &[]),
                None => risk.rule = Rule::TargetWarning,
            }
        }
        if let Some((hazard, what)) = hazard.zip(untested::may_be_no_player(flow, call.place, entity)) {
            let message = format!("{} is given {what}, which may be no player", risks.name_of(call));
            let risk = risks.add(Rule::UncertainPath, call.place, call.chance & Chance::MAYBE, message);
            risk.of(hazard, &[]).help = Some("Test first that its classname is \"player\".".to_owned());
        }
    }
    for (place, action) in flow.steps() {
        if let Action::Store { entity, field, .. } = *action {
            check_store(risks, place, entity, field);
        }
    }
    check_self(risks);
}

/// What it is to give a builtin, as its first argument, an entity that is no player.
const fn needs_player(builtin: u32) -> Option<Hazard> {
    match builtin {
        STUFFCMD => Some(Hazard::StuffToNonClient),
        SETSPAWNPARMS => Some(Hazard::ParmsOfNonClient),
        CLIENTCOMMAND => Some(Hazard::CommandOfNonClient),
        _ => None,
    }
}

fn check_store(risks: &mut Risks, place: Place, entity: Value, field: Option<u32>) {
    let flow = risks.flow;
    for (_, origin) in known(flow, place, entity).into_iter().filter(|&(known, _)| known == Known::World) {
        let message = format!("{} of the world is assigned", risks.name_of_field(place.progs, field));
        risks.add(Rule::BadEntity, origin.place, origin.chance.only_later(), message).of(Hazard::WorldWrite, &[]);
    }
    if let Some(what) = untested::may_be_world(flow, place, entity) {
        let field = risks.name_of_field(place.progs, field);
        let message = format!("{field} of {what} is assigned, and that may be the world");
        let chance = flow.chance(place) & Chance::LATER & Chance::MAYBE;
        let risk = risks.add(Rule::UncertainPath, place, chance, message).of(Hazard::WorldWrite, &[]);
        risk.help = Some("Test first that it is not.".to_owned());
    }
}

fn check_copy(risks: &mut Risks, call: &BuiltinCall) {
    let Some(&to) = risks.flow.arguments(call.place).get(1) else { return };
    for (_, origin) in known(risks.flow, call.place, to).into_iter().filter(|&(known, _)| known == Known::World) {
        let message = format!("{} copies to the world", risks.name_of(call));
        let risk = risks.add(Rule::BadEntity, origin.place, origin.chance.only_later(), message);
        risk.of(Hazard::BadCopy, &[&"destination is read-only"]);
    }
}

/// `self` is the world when `StartFrame` and `on__map_ready` start, and stays so until something may have assigned it.
fn check_self(risks: &mut Risks) {
    let flow = risks.flow;
    let named = |progs, name: &[u8]| Some((progs, flow.input(progs).function(name)?));
    let start = named(ProgsId::BASE, b"StartFrame").filter(|&start| flow.callers(start).is_empty());
    let hooks = start.into_iter().flat_map(|start| flow.hooks_on(start)).copied();
    let ready = flow.progs().filter_map(|progs| named(progs, b"on__map_ready")).filter(|&own| flow.is_hook(own));
    let mut pending: Vec<Function> =
        hooks.chain(ready).chain(start).filter(|&function| flow.callers(function).is_empty()).collect();
    while let Some(function) = pending.pop() {
        let Some(slot) = flow.module(function.0).global(b"self").map(|symbol| symbol.slot) else { continue };
        let this = Value::Global(slot);
        let uses_self = |value| value == this || matches!(value, Value::Field(_) | Value::Unknown);
        for (place, action) in flow.steps_of(function) {
            let (fault, hazard) = match (action, flow.builtin_call(place)) {
                (&Action::Assign(assigned, _), _) if assigned == slot => break,
                (&Action::Branch { test, .. }, _) if flow.outline(place.progs).involves(test, &uses_self) => break,
                (&Action::Store { entity, field, .. }, _) if entity == this => {
                    (format!("{} of self is assigned", risks.name_of_field(place.progs, field)), Hazard::WorldWrite)
                }
                (_, Some(call)) if flow.arguments(place).first() == Some(&this) => {
                    let Some(hazard) = needs_player(call.number) else { continue };
                    (format!("{} is given self", risks.name_of(call)), hazard)
                }
                (Action::Call { .. }, None) => {
                    let is_only_here = |&callee: &Function| {
                        flow.callers(callee) == [place] && flow.chance_from_outside(callee).is_never()
                    };
                    pending.extend(flow.sole_callee(place).filter(is_only_here));
                    break;
                }
                _ => continue,
            };
            let message = format!("{fault}, and self is the world here");
            risks.add(Rule::BadEntity, place, flow.chance(place).only_later(), message).of(hazard, &[]);
        }
    }
}

impl Known {
    const fn noun(self) -> &'static str {
        if let Self::World = self { "the world" } else { "a spawned entity" }
    }
}

/// The ways in which an entity can be known. One that is handed on under some condition may have been tested.
pub(super) fn known(flow: &Flow, place: Place, entity: Value) -> Vec<(Known, Origin)> {
    let (module, is_in_game) = (flow.module(place.progs), place.progs == ProgsId::BASE);
    let is_plain = match entity {
        Value::Unknown | Value::Field(_) => return Vec::new(),
        Value::Global(slot) if flow.is_set_outside(place.progs, slot) => return Vec::new(),
        Value::Global(slot) => module.global(b"world").is_some_and(|world| world.slot == slot),
        Value::Result(step) => untested::follows_at_once(flow, step, place),
        _ => false,
    };
    // A game passes the world for "nobody" all over, and tests for it.
    let is_tested = !is_plain && flow.is_conditional(place);
    if is_tested && is_in_game {
        return Vec::new();
    }
    let known = flow.origins(place, entity).into_iter().filter_map(|origin| {
        let known = match origin.source {
            Source::Constant(_, 0) => Known::World,
            Source::Builtin(call) if flow.builtin_call(call)?.number == SPAWN => Known::Spawned,
            _ => return None,
        };
        let is_sure =
            !is_tested && !origin.is_guarded && origin.chance.covers(flow.chance(origin.place) & flow.chance(place));
        // A variable that holds the world is one that is not in use just now, unless it never holds anything else.
        let is_never_set = entity.global().is_some_and(|slot| flow.fixed(place.progs, slot).is_some());
        let is_doubtful = !is_in_game && !origin.is_guarded && (known == Known::Spawned || is_never_set);
        let chance = if is_sure { origin.chance } else { is_doubtful.then_some(origin.chance & Chance::MAYBE)? };
        Some((known, Origin { chance, ..origin }))
    });
    known.collect()
}

/// `msg_entity` is known if it has just been assigned, or if nothing ever assigns it.
fn check_recipient(risks: &mut Risks, call: &BuiltinCall) {
    let (flow, place) = (risks.flow, call.place);
    let Some((_, to_one)) = risks.numbers(call, 0).find(|&(destination, _)| destination == MSG_ONE) else { return };
    let slot_in = |progs| flow.module(progs).global(b"msg_entity").map(|symbol| symbol.slot);
    let is_assigned = |progs| slot_in(progs).is_some_and(|slot| flow.module(progs).constant(slot).is_none());
    let first = flow.outline(place.progs).steps_of(flow.function(place).1).start;
    let mut earlier = (first..place.step).rev().take(NEARBY).map(|step| Place { step, ..place });
    let latest = earlier.find(|&at| match flow.step(at).action {
        Action::Assign(slot, _) => Some(slot) == slot_in(place.progs),
        Action::Call { .. } => flow.builtin_call(at).is_none(),
        Action::Store { .. } | Action::Mention(..) => false,
        _ => true,
    });
    let found = match latest.map(|at| (at, &flow.step(at).action)) {
        _ if !flow.progs().any(is_assigned) => vec![(Known::World, to_one)],
        Some((at, &Action::Assign(_, entity))) => known(flow, at, entity),
        _ => Vec::new(),
    };
    for (known, origin) in found {
        let message = format!("MSG_ONE is written to while msg_entity is {}", known.noun());
        let risk = risks.add(Rule::BadEntity, origin.place, origin.chance & to_one.chance, message);
        risk.of(Hazard::WriteToNonClient, &[]).otherwise("sends it to nobody");
    }
}
