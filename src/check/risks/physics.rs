//! Entities that the physics cannot run: a think that is null, a movetype that does not exist, a solid without walls.

use super::entities::{Known, known};
use super::numbers::{MAKESTATIC, REMOVE, SETMODEL};
use super::risk::{NEARBY, Risks};
use crate::analysis::outline::{Action, Value};
use crate::check::Rule;
use crate::check::flow::{Chance, Flow, Origin, Place, Source};
use crate::target::rules::Hazard;

const SOLID_BSP: u32 = 4_f32.to_bits();
const MOVETYPE_PUSH: u32 = 7_f32.to_bits();

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    let [think, nextthink, movetype, solid] = ["think", "nextthink", "movetype", "solid"].map(|name| risks.field(name));
    for progs in flow.progs() {
        let at = progs.0 as usize;
        let sets_think = flow.steps_in(progs).any(|(place, action)| is_think(flow, place, action, think[at]));
        for (place, action) in flow.steps_in(progs) {
            let Action::Store { entity, field: field @ Some(_), value } = *action else { continue };
            if field == movetype[at] {
                check_movetype(risks, place, entity, field, value);
            } else if field == solid[at] && flow.constant(place, value) == Some(SOLID_BSP) {
                check_walls(risks, place, entity, movetype[at]);
            } else if field == nextthink[at] && flow.constant(place, value).is_none_or(|time| time.cast_signed() > 0) {
                let is_null = |_: &Origin| {
                    !is_undone(flow, place, field) && !may_get_think(flow, place, entity, think[at], sets_think)
                };
                for origin in spawned(flow, place, entity).filter(is_null) {
                    let message = "an entity gets a nextthink, and nothing gives it a think".to_owned();
                    let risk = risks.add(Rule::NullThink, place, origin.chance, message);
                    risk.marking(b"nextthink").of(Hazard::NullThink, &[]);
                }
            }
        }
    }
}

/// The ways in which an entity is one that `spawn` has given.
fn spawned(flow: &Flow, place: Place, entity: Value) -> impl Iterator<Item = Origin> + use<> {
    known(flow, place, entity).into_iter().filter(|&(known, _)| known == Known::Spawned).map(|(_, origin)| origin)
}

/// An engine stops only once something moves near such an entity, so this is no proof.
fn check_walls(risks: &mut Risks, place: Place, entity: Value, movetype: Option<u32>) {
    let (flow, function) = (risks.flow, risks.flow.function(place));
    let is_own = matches!(entity, Value::Result(_)) && spawned(flow, place, entity).next().is_some();
    if !is_own || !flow.spend(flow.outline(place.progs).steps_of(function.1).len()) {
        return;
    }
    let (mut may_push, mut has_no_walls) = (false, false);
    for (at, action) in flow.steps_of(function) {
        match (action, flow.builtin_call(at)) {
            (&Action::Store { field, value, .. }, _) if field == movetype => {
                may_push |= flow.constant(at, value).is_none_or(|bits| bits == MOVETYPE_PUSH);
            }
            (_, Some(call)) if call.number == SETMODEL && flow.arguments(at).first() == Some(&entity) => {
                has_no_walls |= risks.texts(call, 1).iter().any(|(name, _)| name.ends_with(b".mdl"));
            }
            (Action::Call { .. }, None) => may_push = true,
            _ => {}
        }
    }
    let (hazard, lack) = match (may_push, has_no_walls) {
        (false, _) => (Hazard::BspWithoutPush, "is not MOVETYPE_PUSH"),
        (true, true) => (Hazard::BspWithoutWalls, "has a model without walls"),
        (true, false) => return,
    };
    let (chance, message) = (flow.chance(place) & Chance::MAYBE, format!("a SOLID_BSP entity {lack}"));
    let risk = risks.add(Rule::UncertainPath, place, chance, message).marking(b"solid").of(hazard, &[]);
    risk.help = Some("Make it SOLID_BBOX.".to_owned());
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
        if spawned(flow, place, entity).next().is_none() {
            chance = chance & risks.engines(|rules| !rules.has_player_movetype(movetype));
        }
        let message = format!("an entity is given the movetype {movetype}");
        risks
            .add(Rule::OutOfRange, origin.place, chance, message)
            .marking(b"movetype")
            .of(Hazard::Movetype, &[&movetype]);
    }
}
