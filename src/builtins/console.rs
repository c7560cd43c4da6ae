//! Printing, errors, console commands and asking what the host can do.

use super::reflection::push_entity;
use super::support::{charge, joined, push_args, truth};
use super::{Channel, Services};
use crate::text::Shown;
use crate::value::{Entity, Func, Str};
use crate::vm::{Fault, Linker, Result, Vm};

/// The time that handing text to the host takes, beside its length.
const PRINT_COST: usize = 200;
/// The time that going through all builtins takes.
const LINKER_COST: usize = 20_000;

pub fn register<H: Services>(linker: &mut Linker<H>) {
    register_output(linker);
    super::cvars::register(linker);

    linker.func(46, "localcmd", |vm: &mut Vm<H>| {
        let text = joined(vm, 0);
        vm.host.queue_command(&text);
        Ok(())
    });
    linker.func(99, "checkextension", |vm: &mut Vm<H>, name: Str| {
        charge(vm, LINKER_COST);
        let (name, game) = (vm.string(name), vm.progs()[0].module.game());
        Ok(truth(vm.linker().extensions(game).any(|known| known.as_bytes().eq_ignore_ascii_case(name))))
    });
    linker.func(0, "checkbuiltin", |vm: &mut Vm<H>, function: Func| {
        charge(vm, LINKER_COST);
        let Some((unit, index)) = vm.plan().locate_function(function) else { return Ok(0.0) };
        let (entry, name) = (unit.module.progs().functions[index as usize].entry, unit.module.function_name(index));
        let builtins = vm.linker().resolver(vm.progs()[0].module.game());
        Ok(truth(entry <= 0 && builtins.resolve(entry.unsigned_abs(), name).is_some()))
    });
    // The game's clock stands in for the wall's, so that a run can be repeated.
    linker.func(519, "gettime", |vm: &mut Vm<H>| Ok(vm.time()));
}

fn register_output<H: Services>(linker: &mut Linker<H>) {
    linker.func(339, "print", |vm: &mut Vm<H>| print_args(vm, Channel::Console)).extension("DP_SV_PRINT");
    linker.func(25, "dprint", |vm: &mut Vm<H>| {
        if vm.host.state().cvars.value_of("developer") == 0.0 { Ok(()) } else { print_args(vm, Channel::Developer) }
    });
    linker.func(31, "eprint", |vm: &mut Vm<H>, entity: Entity| {
        print_entity(vm, entity);
        Ok(())
    });
    linker.func(28, "coredump", |vm: &mut Vm<H>| {
        for entity in vm.entities().collect::<Vec<_>>() {
            print_entity(vm, entity);
        }
        Ok(())
    });
    linker.func(10, "error", |vm: &mut Vm<H>| -> Result<()> { Err(Fault::new(Shown(joined(vm, 0).trim_ascii_end()))) });
    linker.func(11, "objerror", |vm: &mut Vm<H>| {
        let (entity, message) = (vm.check_entity(vm.this())?, joined(vm, 0));
        let warning = format!("entity {} is removed: {:.200}", vm.number(entity), Shown(message.trim_ascii_end()));
        vm.warn_once(warning);
        vm.remove(entity);
        Ok(())
    });
    for (number, name) in [(6, "break"), (29, "traceon")] {
        linker.func(number, name, |vm: &mut Vm<H>| {
            vm.warn_once("break and traceon are ignored, as there is no debugger".to_owned());
            Ok(())
        });
    }
    linker.func(30, "traceoff", |_: &mut Vm<H>| Ok(()));
}

fn print_args<H: Services>(vm: &mut Vm<H>, channel: Channel) -> Result<()> {
    let mut text = std::mem::take(&mut vm.host.state().scratch);
    text.clear();
    push_args(vm, 0, &mut text);
    charge(vm, PRINT_COST + text.len());
    vm.host.print(channel, &text);
    vm.host.state().scratch = text;
    Ok(())
}

fn print_entity<H: Services>(vm: &mut Vm<H>, entity: Entity) {
    let mut text = Vec::new();
    push_entity(&mut text, vm, entity);
    let cost = PRINT_COST + text.len() + 10 * vm.fields().len();
    charge(vm, cost);
    vm.host.print(Channel::Console, &text);
}
