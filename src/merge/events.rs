//! Generates what a host does as a level starts and ends, and the messages that mutators send each other.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::arguments::UNCOUNTED;
use super::assembler::Code;
use super::host::{CHANGE_LEVEL, CVAR};
use super::loaders::Loaders;
use super::merger::Merger;
use super::placer::Placer;
use super::switches::Switches;
use super::system::System;
use super::world_fields::Hidden;
use crate::analysis::trace::Site;
use crate::isa::Opcode::{BITAND_F, EQ_F, EQ_S, GE_F, LE_F};
use crate::isa::{MAX_ARGUMENTS, RETURN_SLOT, argument_slot};
use crate::link::Unit;
use crate::link::mutator::HostEvent;
use crate::value::Type;

/// Generates the function that loads and starts each addon, the first time that it is called. Engines spawn the map
/// before they load a saved game, so it runs then too, and puts the hooks back.
pub(super) fn generate_startup(merger: &mut Merger, switches: Option<&Switches>) -> u32 {
    let Merger { placer, system, settings, loaders, chains, precaches, adoption, hosted, .. } = merger;
    let (inputs, mut code) = (placer.inputs, Code::default());
    let [started, previous, left_out] = [(); 3].map(|()| placer.image.allocate(1));
    code.when(started, Code::leave);
    code.copy(Type::Float, placer.image.number(1.0), started);
    let restored = [&b"self"[..], b"time"].into_iter().filter_map(|name| inputs.base().module.global(name));
    let restored: Vec<(Type, u32)> = restored.map(|symbol| (symbol.ty, symbol.slot)).collect();
    let kept = code.save(&restored, placer.image.allocate(restored.iter().map(|(ty, _)| ty.words()).sum()));
    let (hidden, modes) = (Hidden::hide(placer, &mut code), precaches.as_ref().map(|precaches| precaches.modes));
    for mode in modes.iter().flat_map(|modes| [modes.is_held, modes.is_for_addon]) {
        code.copy(Type::Float, placer.image.number(1.0), mode);
    }
    system.publish(placer, &mut code, |_| true);
    settings.clamp(placer, &mut code);
    chains.events.iter().for_each(|&(dispatcher, event)| code.copy(Type::Function, dispatcher, event));
    if let Some(switches) = switches {
        code.call_with(placer.image.builtin(CVAR), &[(Type::String, placer.image.text(switches.cvar.as_bytes()))]);
        code.copy(Type::Float, RETURN_SLOT, left_out);
    }

    loaders.first_init(placer, &mut code, inputs.base());
    loaders.call_with_number(placer, &mut code, inputs.base(), "init", previous);
    for unit in inputs.listed() {
        let (skip, test) = (code.label(), placer.image.temporary());
        if let Some(bits) = switches.and_then(|switches| switches.bits_that_leave_out(unit.id)) {
            code.op(BITAND_F, left_out, placer.image.number(bits as f32), test);
            code.goto_if(test, skip);
        }
        if inputs.calls_addprogs() {
            code.op(GE_F, loaders.number(unit), placer.image.number(0.0), test);
            code.goto_if(test, skip);
        }
        code.call(loaders.loader(placer, unit), 0);
        loaders.call_with_number(placer, &mut code, unit, "init", previous);
        code.copy(Type::Float, loaders.number(unit), previous);
        code.place(skip);
    }

    hosted.start(placer, loaders, &mut code);

    // Only what is loaded by now gets its `initents`.
    let count = placer.image.allocate(1);
    code.copy(Type::Float, loaders.count, count);
    let units = placer.inputs.in_order().collect();
    loaders.each_loaded(placer, &mut code, units, count, false, |placer, code, unit| {
        chains.attach_hooks(placer, code, unit);
        enable(placer, system, code, unit);
    });
    modes.inspect(|modes| code.copy(Type::Float, placer.image.number(0.0), modes.is_for_addon));
    hidden.reveal(&mut placer.image, &mut code);
    adoption.inspect(|adoption| adoption.mark_world(&mut placer.image, &mut code));
    code.restore(&kept);
    code.leave();
    placer.image.generate("start", code)
}

/// Gives an event to one addon alone, unless it is not loaded. `Enable` runs its `initents` too.
pub(super) fn tell_if_loaded(
    placer: &mut Placer,
    system: &System,
    loaders: &Loaders,
    code: &mut Code,
    unit: &Unit,
    event: HostEvent,
) {
    let is_loaded = loaders.test_loaded(placer, code, unit);
    code.when(is_loaded, |code| match event {
        HostEvent::Enable => enable(placer, system, code, unit),
        _ => tell(placer, system, code, unit, event),
    });
}

fn enable(placer: &mut Placer, system: &System, code: &mut Code, unit: &Unit) {
    if let Some(function) = placer.place_function(unit, b"initents") {
        code.when(function, |code| code.call(function, 0));
    }
    tell(placer, system, code, unit, HostEvent::Enable);
}

/// Runs a mutator's listener of an event that has no arguments.
fn tell(placer: &mut Placer, system: &System, code: &mut Code, unit: &Unit, event: HostEvent) {
    let listener =
        placer.inputs.of(unit).addon.as_ref().and_then(|_| placer.place_function(unit, &listener_name(event)));
    let Some(listener) = listener else { return };
    let (mut body, world) = (Code::default(), placer.image.number(0.0));
    let (kept, locals) = system.save_context(placer, &mut body);
    for symbol in [&b"self"[..], b"other"].into_iter().filter_map(|name| placer.inputs.base().module.global(name)) {
        body.copy(Type::Entity, world, symbol.slot);
    }
    body.call(listener, 0);
    body.restore(&kept);
    body.leave();
    let value = placer.image.reserve(event.name());
    placer.image.define_with_arguments(value, body, 0, locals);
    code.call(placer.image.function(value), 0);
}

/// Generates the function that runs each `on__disable`, if there is any.
pub(super) fn generate_level_end(merger: &mut Merger) -> Option<u32> {
    let Merger { placer, system, loaders, diagnostics, .. } = merger;
    let name = listener_name(HostEvent::Disable);
    let addons = placer.inputs.in_order().skip(1);
    let listeners: Vec<_> = addons.filter_map(|unit| Some((unit, unit.module.global(&name)?))).collect();
    if listeners.is_empty() {
        return None;
    }
    let (mut code, has_ended) = (Code::default(), placer.image.allocate(1));
    code.when(has_ended, Code::leave);
    code.copy(Type::Float, placer.image.number(1.0), has_ended);
    for (unit, symbol) in listeners.into_iter().rev() {
        let is_loaded = loaders.test_loaded(placer, &mut code, unit);
        code.when(is_loaded, |code| tell(placer, system, code, unit, HostEvent::Disable));
        if let Some(function) = placer.inputs.function_in(unit, symbol.slot) {
            let warning =
                "QuakeSpasm and id's Quake run it only when the game calls changelevel, not for `map` or `restart`";
            diagnostics.warn(unit, Site::entry(&unit.module, function), warning);
        }
    }
    code.leave();
    Some(placer.image.add("end_level", code))
}

/// Has `changelevel` also run the function that a constant holds. Every declaration of it must have been placed.
pub(super) fn wrap_changelevel(placer: &mut Placer, end: u32) {
    for (_, value) in placer.declarations_of(&[CHANGE_LEVEL]) {
        let (mut code, builtin) = (Code::default(), placer.image.displace(value));
        code.call(placer.image.function(builtin), 1);
        code.tail_call(end, 0);
        placer.image.define(value, code);
    }
}

/// Defines the function value of one progs' declaration of `send_message`.
pub(super) fn provide_sending(merger: &mut Merger, sender: &Unit, value: u32) {
    let Merger { placer, system, loaders, chains, .. } = merger;
    let (mut code, test, zero) = (Code::default(), placer.image.temporary(), placer.image.zeros());
    let (count, receiver) = (chains.counts.variable(placer), test + 1);
    code.copy(Type::Float, argument_slot(1), receiver);
    for index in 1..MAX_ARGUMENTS {
        code.when_true(LE_F, count, placer.image.number(index as f32), test, |code| match index {
            1 => code.copy(Type::Float, loaders.number(sender), receiver),
            _ => code.copy(Type::Vector, zero, argument_slot(index)),
        });
    }
    code.copy(Type::Float, placer.image.number(UNCOUNTED), count);
    code.copy(Type::Float, loaders.number(sender), argument_slot(1));
    // A progs that is not loaded has the number -1.
    code.op(LE_F, zero, receiver, test);
    let nobody = code.label();
    code.goto_unless(test, nobody);
    let (kept, locals) = system.save_context(placer, &mut code);
    let sent = code.label();
    for unit in placer.inputs.units() {
        if let Some(listener) = placer.place_function(unit, &listener_name(HostEvent::Receive)) {
            code.when_true(EQ_F, receiver, loaders.number(unit), test, |code| {
                code.copy(Type::Vector, zero, RETURN_SLOT);
                code.call(listener, MAX_ARGUMENTS);
                code.goto(sent);
            });
        }
    }
    code.place(nobody);
    code.leave_with(zero);
    code.place(sent);
    code.restore(&kept);
    code.leave_with(RETURN_SLOT);
    placer.image.define_with_arguments(value, code, 0, locals);
}

/// The same for `addon_number`. Letter case does not count, so each spelling among the caller's strings is tried.
pub(super) fn provide_numbers(Merger { placer, loaders, .. }: &mut Merger, caller: &Unit, value: u32) {
    let (mut code, test) = (Code::default(), placer.image.temporary());
    for unit in placer.inputs.units().skip(1) {
        let name = unit.module.name().as_bytes();
        let mentioned = caller.module.progs().strings.split_str(b"\0").filter(|text| text.eq_ignore_ascii_case(name));
        for spelling in mentioned.chain([name]).collect::<BTreeSet<_>>() {
            code.op(EQ_S, argument_slot(0), placer.image.text(spelling), test);
            code.when(test, |code| code.leave_with(loaders.number(unit)));
        }
    }
    code.leave_with(placer.image.number(-1.0));
    placer.image.define_with_arguments(value, code, 0, 0..0);
}

fn listener_name(event: HostEvent) -> Vec<u8> {
    [b"on__", event.name().as_bytes()].concat()
}
