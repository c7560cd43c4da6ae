//! Writes to the world, players that are none, and entities that the physics cannot run.

use super::numbers::*;
use super::risk::Risks;
use crate::analysis::outline::{Action, Value};
use crate::check::Rule;
use crate::check::flow::{BuiltinCall, Chance, Flow, Origin, Place, Source};
use crate::check::loaded::Function;
use crate::link::ProgsId;
use crate::target::rules::Hazard;

const MSG_ONE: f32 = 1.0;
/// How many steps are looked through for one that changes the matter.
const NEARBY: usize = 256;

/// An entity that is sure not to be a player.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    World,
    Spawned,
}

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    for call in &flow.builtin_calls {
        let hazard = match call.number {
            STUFFCMD => Some(Hazard::StuffToNonClient),
            SETSPAWNPARMS => Some(Hazard::ParmsOfNonClient),
            CLIENTCOMMAND => Some(Hazard::CommandOfNonClient),
            SPRINT | CENTERPRINT => None,
            WRITE_BYTE..=WRITE_ENTITY => {
                check_recipient(risks, call);
                continue;
            }
            _ => continue,
        };
        let Some(&entity) = flow.arguments(call.place).first() else { continue };
        for (known, origin) in known(flow, call.place, entity) {
            let message = format!("{} is given {}, which is no player", risks.name_of(call), known.noun());
            let chance = origin.chance & risks.engines(|_| true);
            let risk = risks.add(Rule::BadEntity, origin.place, chance, message).otherwise("does nothing");
            match hazard {
                Some(hazard) => _ = risk.of(hazard, &[]),
                None => risk.rule = Rule::TargetWarning,
            }
        }
    }
    let [think, nextthink, movetype] = ["think", "nextthink", "movetype"].map(|name| risks.field(name));
    let mut sets_think = vec![false; think.len()];
    for (place, action) in flow.steps() {
        sets_think[place.progs.0 as usize] |= is_think(flow, place, action, think[place.progs.0 as usize]);
    }
    for (place, action) in flow.steps() {
        let (&Action::Store { entity, field, value }, progs) = (action, place.progs.0 as usize) else { continue };
        for (known, origin) in known(flow, place, entity) {
            if known == Known::World {
                let message = format!("{} of the world is assigned", risks.name_of_field(place.progs, field));
                risks
                    .add(Rule::BadEntity, origin.place, origin.chance.only_later(), message)
                    .of(Hazard::WorldWrite, &[]);
            } else if field.is_some() && field == nextthink[progs] && !is_undone(flow, place, field) {
                let may_get_one = may_get_think(flow, place, entity, think[progs], sets_think[progs]);
                if !may_get_one && flow.constant(place, value).is_none_or(|time| f32::from_bits(time) > 0.0) {
                    let message = "an entity gets a nextthink, and nothing gives it a think".to_owned();
                    risks
                        .add(Rule::NullThink, place, origin.chance, message)
                        .marking(b"nextthink")
                        .of(Hazard::NullThink, &[]);
                }
            }
        }
        if field.is_some() && field == movetype[progs] {
            check_movetype(risks, place, entity, field, value);
        }
    }
    check_start_of_frame(risks);
}

/// `self` is the world when `StartFrame` starts, and stays so until something may have assigned it.
fn check_start_of_frame(risks: &mut Risks) {
    let flow = risks.flow;
    let Some(start) = flow.input(ProgsId::BASE).function(b"StartFrame").map(|own| (ProgsId::BASE, own)) else { return };
    let is_only_there = |hook: &&Function| flow.callers(**hook).is_empty() && flow.callers(start).is_empty();
    let mut pending: Vec<Function> =
        flow.hooks_on(start).iter().filter(is_only_there).copied().chain([start]).collect();
    while let Some(function) = pending.pop() {
        let Some(this) = flow.module(function.0).global(b"self").map(|symbol| symbol.slot) else { continue };
        let uses_self = |value| value == Value::Global(this) || matches!(value, Value::Field(_) | Value::Unknown);
        for (place, action) in flow.steps_of(function) {
            match *action {
                Action::Assign(slot, _) if slot == this => break,
                Action::Branch { test, .. } if flow.outline(place.progs).involves(test, &uses_self) => break,
                Action::Store { entity, field, .. } if entity == Value::Global(this) => {
                    let field = risks.name_of_field(place.progs, field);
                    let message = format!("{field} of self is assigned, which in StartFrame is the world");
                    risks
                        .add(Rule::BadEntity, place, flow.chance(place).only_later(), message)
                        .of(Hazard::WorldWrite, &[]);
                }
                Action::Call { .. } if flow.builtin_call(place).is_none() => {
                    let is_only_here = |&callee: &Function| {
                        callee != start
                            && flow.callers(callee) == [place]
                            && flow.chance_from_outside(callee).is_never()
                    };
                    pending.extend(flow.sole_callee(place).filter(is_only_here));
                    break;
                }
                _ => {}
            }
        }
    }
}

impl Known {
    const fn noun(self) -> &'static str {
        if let Self::World = self { "the world" } else { "a spawned entity" }
    }
}

/// The ways in which an entity can be known. One that is handed on under some condition may have been tested.
fn known(flow: &Flow, place: Place, entity: Value) -> Vec<(Known, Origin)> {
    let (module, is_in_game) = (flow.module(place.progs), place.progs == ProgsId::BASE);
    let is_plain = match entity {
        Value::Unknown | Value::Field(_) => return Vec::new(),
        Value::Global(slot) if flow.is_set_outside(place.progs, slot) => return Vec::new(),
        Value::Global(slot) => module.global(b"world").is_some_and(|world| world.slot == slot),
        Value::Result(step) => !steps_between(flow, Place { step, ..place }, place).any(is_branch),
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

fn is_branch(action: &Action) -> bool {
    matches!(action, Action::Branch { .. })
}

fn steps_between<'f>(flow: &'f Flow, first: Place, last: Place) -> impl Iterator<Item = &'f Action> {
    (first.step..last.step).take(NEARBY).map(move |step| &flow.step(Place { step, ..first }).action)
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

/// Whether the rest of the function may assign a field again, or remove the entity.
fn is_undone(flow: &Flow, place: Place, stored: Option<u32>) -> bool {
    let end = flow.outline(place.progs).steps_of(flow.function(place).1).end;
    let mut later = (place.step + 1..end).map(|step| Place { step, ..place });
    later.len() > NEARBY
        || later.any(|at| match flow.step(at).action {
            Action::Store { field, .. } => field.is_none() || field == stored,
            Action::Call { .. } => flow.builtin_call(at).is_some_and(|call| matches!(call.number, REMOVE | MAKESTATIC)),
            _ => false,
        })
}

fn is_think(flow: &Flow, place: Place, action: &Action, think: Option<u32>) -> bool {
    matches!(*action, Action::Store { field, value, .. }
        if (field.is_none() || field == think) && flow.constant(place, value) != Some(0))
}

/// `is_set_anywhere` tells whether the progs gives any entity a think.
fn may_get_think(flow: &Flow, place: Place, entity: Value, think: Option<u32>, is_set_anywhere: bool) -> bool {
    let (function, is_own) = (
        flow.function(place),
        matches!(entity, Value::Result(step) if flow.builtin_call(Place { step, ..place }).is_some()),
    );
    if (is_set_anywhere && !is_own) || !flow.spend(flow.outline(place.progs).steps_of(function.1).len()) {
        return true;
    }
    let is_it = |value| flow.outline(place.progs).involves(value, &|part| part == entity || part == Value::Unknown);
    flow.steps_of(function).any(|(at, action)| match *action {
        Action::Store { entity: owner, .. } if is_it(owner) && is_think(flow, at, action, think) => true,
        Action::Store { value, .. } | Action::Assign(_, value) | Action::Return(value) => {
            is_set_anywhere && is_it(value)
        }
        // Another progs may find it as `self`.
        Action::Call { .. } if flow.builtin_call(at).is_none() => {
            flow.sole_callee(at).is_none_or(|(progs, _)| progs != place.progs)
                || (is_set_anywhere && flow.arguments(at).iter().copied().any(is_it))
        }
        _ => false,
    })
}

fn check_movetype(risks: &mut Risks, place: Place, entity: Value, field: Option<u32>, value: Value) {
    let flow = risks.flow;
    for origin in flow.origins(place, value) {
        let Source::Constant(_, bits) = origin.source else { continue };
        let movetype = f32::from_bits(bits);
        let mut chance = origin.chance & risks.engines(|rules| !rules.has_movetype(movetype));
        if chance.is_never() || is_undone(flow, place, field) {
            continue;
        }
        if !known(flow, place, entity).iter().any(|&(known, _)| known == Known::Spawned) {
            chance = chance & risks.engines(|rules| !rules.has_player_movetype(movetype));
        }
        let message = format!("an entity is given the movetype {movetype}");
        risks
            .add(Rule::OutOfRange, origin.place, chance, message)
            .marking(b"movetype")
            .of(Hazard::Movetype, &[&movetype]);
    }
}
