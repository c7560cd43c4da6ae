//! Constants that a builtin does not take, and calls with a number of arguments that it does not.

use foldhash::HashMap;

use super::numbers::*;
use super::risk::Risks;
use crate::analysis::Game;
use crate::analysis::outline::Value;
use crate::check::Rule;
use crate::check::flow::{BuiltinCall, Chance, Origin};
use crate::link::ProgsId;
use crate::target::Target;
use crate::target::rules::{Hazard, Rules};
use crate::value::truncate;

const MSG_INIT: f32 = 3.0;
const MSG_ENTITY: f32 = 5.0;

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    let mut wrong_counts = HashMap::default();
    for call in &flow.builtin_calls {
        let count = flow.arguments(call.place).len();
        let is_wrong = |rules: Rules| rules.argument_counts(call.number).is_some_and(|counts| !counts.contains(&count));
        let engines = *wrong_counts.entry((call.number, count)).or_insert_with(|| risks.engines(is_wrong));
        if !(engines & call.chance).is_never() {
            check_count(risks, call, engines);
        }
        match call.number {
            SOUND => sound(risks, call),
            BREAK if !flow.is_conditional(call.place) => {
                let message = format!("{} is for a debugger", risks.name_of(call));
                let risk = risks.add(Rule::MissingBuiltin, call.place, call.chance, message).of(Hazard::Break, &[]);
                risk.help = Some("Take the call out.".to_owned());
            }
            ERROR if !flow.is_conditional(call.place) => check_error(risks, call),
            SETSIZE => size(risks, call),
            LIGHTSTYLE => {
                let is_past =
                    |rules: Rules, style| !(0..rules.target.capacity().light_styles as i32).contains(&truncate(style));
                range(risks, call, (0, "light style"), Hazard::LightStyle, is_past);
            }
            WRITE_BYTE..=WRITE_ENTITY => destination(risks, call),
            MULTICAST if flow.module(call.builtin.0).game() == Game::QuakeWorld => {
                let is_past = |rules: Rules, reach| !rules.multicast_reaches().contains(&truncate(reach));
                range(risks, call, (1, "reach"), Hazard::BadMulticast, is_past);
            }
            _ => {}
        }
    }
}

fn check_count(risks: &mut Risks, call: &BuiltinCall, engines: Chance) {
    let (module, (name, count)) =
        (risks.flow.module(call.builtin.0), (risks.name_of(call), risks.flow.arguments(call.place).len()));
    // Where the number is another builtin's, that is the fault.
    let has_it = |rules: Rules| rules.target.has_builtin(rules.game, call.number, module.function_name(call.builtin.1));
    let chance = call.chance & engines & risks.engines(|rules| has_it(rules) == Some(true));
    let message = format!("{name} does not take {count} argument{}", if count == 1 { "" } else { "s" });
    let risk = risks.add(Rule::WrongSignature, call.place, chance, message).of(Hazard::ArgumentCount, &[&name, &count]);
    risk.help = Some("Declare the builtin as the target has it.".to_owned());
}

/// A helper that only reports is called when something is wrong. What an engine or a hook starts is not.
fn check_error(risks: &mut Risks, call: &BuiltinCall) {
    let (flow, function) = (risks.flow, risks.flow.function(call.place));
    if flow.is_started(function) && call.place.progs != ProgsId::BASE {
        let message = format!("{} always ends the game with error", flow.input(function.0).name_of(function.1));
        let risk = risks.add(Rule::UncertainPath, call.place, call.chance, message).of(Hazard::Error, &[]);
        risk.help = Some("Take the call out, or use objerror.".to_owned());
    }
}

fn sound(risks: &mut Risks, call: &BuiltinCall) {
    range(risks, call, (1, "channel"), Hazard::Channel, |rules, channel| {
        !rules.sound_channels().contains(&truncate(channel))
    });
    range(risks, call, (4, "attenuation"), Hazard::Attenuation, |_, attenuation| !(0.0..=4.0).contains(&attenuation));
    for (volume, Origin { place, chance, .. }) in risks.numbers(call, 3) {
        let level = truncate(volume * 255.0);
        let hazard = match level {
            ..0 => Hazard::NegativeVolume,
            256.. => Hazard::LoudVolume,
            _ => continue,
        };
        let message = format!("{} is given the volume {volume}, which is outside 0 to 1", risks.name_of(call));
        risks.add(Rule::OutOfRange, place, chance, message).of(hazard, &[&level]);
    }
}

fn destination(risks: &mut Risks, call: &BuiltinCall) {
    // FTE takes MSG_ENTITY only while it calls a SendEntity.
    let fields = risks.flow.module(call.place.progs).fields();
    let is_for_entity = |destination| destination == MSG_ENTITY && fields.iter().any(|own| &*own.name == b"SendEntity");
    let is_unknown = |rules: Rules, destination| {
        !(rules.has_destination(truncate(destination)) || (rules.target == Target::Fte && is_for_entity(destination)))
    };
    range(risks, call, (0, "destination"), Hazard::BadDestination, is_unknown);
    for (_, origin) in risks.numbers(call, 0).filter(|&(destination, _)| destination == MSG_INIT) {
        let message = format!("{} writes to MSG_INIT after the map has loaded", risks.name_of(call));
        let risk = risks.add(Rule::OutOfRange, origin.place, origin.chance.only_later(), message);
        risk.of(Hazard::LateSignOn, &[]).help = Some("Write it to MSG_ALL.".to_owned());
    }
}

/// Tests each constant that an argument can be.
fn range(
    risks: &mut Risks,
    call: &BuiltinCall,
    (index, noun): (usize, &str),
    hazard: Hazard,
    is_refused: impl Fn(Rules, f32) -> bool,
) {
    // Every range holds these, and they are most of what is passed.
    for (value, origin) in risks.numbers(call, index).filter(|(value, _)| !(0.0..=3.0).contains(value)) {
        let chance = origin.chance & risks.engines(|rules| is_refused(rules, value));
        if !chance.is_never() {
            let message = format!("{} is given the {noun} {value}", risks.name_of(call));
            risks.add(Rule::OutOfRange, origin.place, chance, message).of(hazard, &[&value]);
        }
    }
}

fn size(risks: &mut Risks, call: &BuiltinCall) {
    let flow = risks.flow;
    let &[entity, Value::Global(low), Value::Global(high)] = flow.arguments(call.place) else { return };
    let number = |slot| flow.fixed(call.place.progs, slot).map(f32::from_bits);
    if (0..3).any(|axis| number(low + axis).zip(number(high + axis)).is_some_and(|(low, high)| low > high)) {
        let message = format!("{} is given a minimum above its maximum", risks.name_of(call));
        let mut earlier =
            flow.steps_of(flow.function(call.place)).take_while(|&(place, _)| place != call.place && flow.spend(1));
        let may_be_spared = flow.constant(call.place, entity) == Some(0)
            || earlier.any(|(place, _)| flow.builtin_call(place).is_some_and(|other| other.number == REMOVE));
        let chance = call.chance & risks.engines(|rules| !(may_be_spared && rules.guards_entities()));
        risks.add(Rule::OutOfRange, call.place, chance, message).of(Hazard::BackwardsSize, &[]);
    }
}
