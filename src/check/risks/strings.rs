//! Numbers that are passed as text, and short-lived strings that are kept.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::numbers::*;
use super::risk::Risks;
use crate::analysis::Game;
use crate::analysis::outline::{Action, Operator, Term, Value};
use crate::check::Rule;
use crate::check::flow::{BuiltinCall, Chance, Flow, Place, Source};
use crate::isa::MAX_ARGUMENTS;
use crate::link::ProgsId;
use crate::target::rules::Hazard;
use crate::text::Shown;
use crate::value::Type;

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    for call in &flow.builtin_calls {
        let arguments = flow.arguments(call.place);
        let texts = text_arguments(call.number, flow.module(call.place.progs).game());
        texts.take_while(|&index| index < arguments.len()).for_each(|index| check_text(risks, call, index));
        match (call.number, arguments) {
            (LIGHTSTYLE, &[_, pattern]) => check_kept(risks, call.place, pattern, |_| "a light style".to_owned()),
            (number, &[name]) if is_precache(number) => {
                check_kept(risks, call.place, name, |_| "a precache".to_owned())
            }
            (STRUNZONE, _) => check_unzoned(risks, call),
            _ => {}
        }
    }
    let mut variables: HashMap<(ProgsId, u32), Vec<(Place, Value)>> = HashMap::default();
    let other_fields = |progs| flow.module(progs).fields().iter().filter(|field| field.ty != Type::String);
    let other_fields: HashSet<_> =
        flow.progs().flat_map(|progs| other_fields(progs).map(move |field| (progs, field.offset))).collect();
    for (place, action) in flow.steps() {
        let is_text = |slot| flow.input(place.progs).graph.declared_type(slot).is_none_or(|ty| ty == Type::String);
        match *action {
            Action::Store { value, .. } | Action::Assign(_, value) if !may_be_short_lived(flow, place, value) => {}
            Action::Store { field: Some(offset), .. } if other_fields.contains(&(place.progs, offset)) => {}
            Action::Store { .. } | Action::Assign(..) if flow.is_accessor(flow.function(place)) => {}
            Action::Store { field, value, .. } => {
                check_kept(risks, place, value, |risks| risks.name_of_field(place.progs, field))
            }
            Action::Call { .. }
                if flow.arguments(place).len() == 2
                    && flow.sole_callee(place).is_some_and(|callee| flow.is_accessor(callee)) =>
            {
                check_kept(risks, place, flow.arguments(place)[1], |_| "an array".to_owned());
            }
            Action::Assign(slot, value) if is_text(slot) && short_lived(risks, place, value).next().is_some() => {
                variables.entry((place.progs, slot)).or_default().push((place, value));
            }
            _ => {}
        }
    }
    check_variables(risks, variables);
}

/// The arguments that a builtin takes as text.
fn text_arguments(number: u32, game: Game) -> Range<usize> {
    let level = usize::from(game == Game::QuakeWorld);
    match number {
        ERROR | OBJERROR | DPRINT => 0..MAX_ARGUMENTS,
        BPRINT => level..MAX_ARGUMENTS,
        SPRINT => 1 + level..MAX_ARGUMENTS,
        CENTERPRINT => 1..MAX_ARGUMENTS,
        CVAR | LOCALCMD | CHANGELEVEL => 0..1,
        CVAR_SET => 0..2,
        SETMODEL | STUFFCMD | LIGHTSTYLE | WRITE_STRING | AMBIENTSOUND => 1..2,
        SOUND => 2..3,
        _ => 0..usize::from(is_precache(number)),
    }
}

fn check_text(risks: &mut Risks, call: &BuiltinCall, index: usize) {
    let (flow, value) = (risks.flow, risks.flow.arguments(call.place)[index]);
    let is_computed = matches!(value, Value::Term(term)
        if matches!(flow.outline(call.place.progs).term(term), Term::Operation(Operator::Arith(_), ..)));
    let mut numbers: Vec<_> = risks.numbers(call, index).filter(|(number, _)| number.abs() > 1e-20).collect();
    numbers.dedup_by_key(|(_, origin)| origin.place);
    for &(number, origin) in &numbers {
        let message = format!("{} is given the number {number} where it takes text", risks.name_of(call));
        risks
            .add(Rule::BadString, origin.place, origin.chance, message)
            .of(Hazard::BadString, &[&number.to_bits().cast_signed()]);
    }
    if is_computed && numbers.is_empty() {
        // Zero is the empty string.
        let message = format!("{} is given a computed number where it takes text", risks.name_of(call));
        risks.add(Rule::BadString, call.place, call.chance & Chance::MAYBE, message).of(Hazard::BadString, &[]);
    }
}

fn check_unzoned(risks: &mut Risks, call: &BuiltinCall) {
    for origin in risks.argument(call, 0).into_iter().filter(|origin| !origin.is_guarded) {
        let is_short_lived =
            |made| risks.flow.builtin_call(made).is_some_and(|made| !risks.short_lived(made).is_never());
        let (hazard, what) = match origin.source {
            Source::Constant(_, 0) => (Hazard::UnzoneNull, "null"),
            Source::Constant(..) => (Hazard::UnzoneLiteral, "a literal"),
            Source::Builtin(made) if is_short_lived(made) => (Hazard::UnzoneShortLived, "a short-lived string"),
            _ => continue,
        };
        let chance = if risks.flow.is_conditional(call.place) { origin.chance & Chance::MAYBE } else { origin.chance };
        let risk = risks.add(Rule::BadString, origin.place, chance, format!("{} is given {what}", risks.name_of(call)));
        risk.of(hazard, &[]).help = Some("Free only what strzone has given.".to_owned());
    }
}

fn may_be_short_lived(flow: &Flow, place: Place, value: Value) -> bool {
    match value {
        Value::Term(term) => matches!(flow.outline(place.progs).term(term), Term::Either { .. }),
        _ => matches!(value, Value::Result(_) | Value::Parameter(_)),
    }
}

/// The calls whose short-lived results a value can be, each with the step that supplies it and the chance.
fn short_lived<'r>(
    risks: &'r Risks,
    place: Place,
    value: Value,
) -> impl Iterator<Item = (&'r BuiltinCall, Place, Chance)> {
    let origins =
        if may_be_short_lived(risks.flow, place, value) { risks.flow.origins(place, value) } else { Vec::new() };
    origins.into_iter().filter_map(|origin| {
        let Source::Builtin(made) = origin.source else { return None };
        let call = risks.flow.builtin_call(made)?;
        let chance = origin.chance & risks.short_lived(call);
        (!chance.is_never()).then_some((call, origin.place, chance))
    })
}

fn check_kept(risks: &mut Risks, place: Place, value: Value, holder: impl Fn(&Risks) -> String) {
    let kept: Vec<_> = short_lived(risks, place, value).map(|(&call, place, chance)| (call, place, chance)).collect();
    for (call, place, chance) in kept {
        let message = format!("the result of {} is kept in {}", risks.name_of(&call), holder(risks));
        risks.add(Rule::KeptString, place, chance, message).otherwise("overwrites it with later strings");
    }
}

/// A variable keeps a string if it is read where it has not just been assigned. One that is read only in the function
/// that assigns it is no more than a local, unless the assignment can be skipped.
fn check_variables(risks: &mut Risks, mut variables: HashMap<(ProgsId, u32), Vec<(Place, Value)>>) {
    let flow = risks.flow;
    for (reader, action) in flow.steps() {
        if variables.is_empty() {
            return;
        }
        let stored = match action {
            Action::Store { value, .. } | Action::Assign(_, value) | Action::Return(value) => Some(value),
            Action::Branch { test, .. } => Some(test),
            _ => None,
        };
        let mut read = Vec::new();
        for &value in stored.into_iter().chain(flow.arguments(reader)) {
            flow.outline(reader.progs).for_each_part(value, &mut |part| read.extend(part.global()));
        }
        for slot in read {
            let is_elsewhere = |(place, _): &(Place, Value)| {
                flow.function(*place) != flow.function(reader) || may_outlast(flow, *place, reader, slot)
            };
            let Some(assignments) = variables.get_mut(&(reader.progs, slot)) else { continue };
            let name = |risks: &Risks| {
                let global = risks.flow.module(reader.progs).globals().find(|(_, symbol)| symbol.slot == slot);
                global.map_or("a global".to_owned(), |(name, _)| format!("the global {}", Shown(name)))
            };
            if flow.spend(assignments.len()) {
                assignments
                    .extract_if(.., |own| is_elsewhere(own))
                    .for_each(|(place, value)| check_kept(risks, place, value, name));
            }
        }
    }
}

/// Whether a function can read a variable without having passed its only assignment of that.
fn may_outlast(flow: &Flow, assignment: Place, reader: Place, slot: u32) -> bool {
    let function = flow.function(reader);
    let is_other =
        |(at, action): (Place, &Action)| at != assignment && matches!(*action, Action::Assign(own, _) if own == slot);
    let skips = |(at, action): (Place, &Action)| {
        let lands_between = |way: &u32| (assignment.step + 1..=reader.step).contains(way);
        at < assignment && matches!(action, Action::Branch { ways, .. } if ways.iter().any(lands_between))
    };
    flow.spend(flow.outline(reader.progs).steps_of(function.1).len())
        && !flow.steps_of(function).any(is_other)
        && (reader < assignment || flow.steps_of(function).any(skips))
}
