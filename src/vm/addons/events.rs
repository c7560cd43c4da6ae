//! What the host and other progs tell mutators.

use super::faults::contain;
use crate::isa::MAX_ARGUMENTS;
use crate::link::ProgsId;
use crate::link::mutator::HostEvent;
use crate::load::progs_number;
use crate::value::{Entity, Func, Str, Vec3};
use crate::vm::{Host, Linker, Machine, Result, Vm};

/// The time that finding a progs' `on__receive` and calling it take.
const MESSAGE_COST: usize = 96;

pub(in crate::vm) fn register<H: Host>(linker: &mut Linker<H>) {
    linker.builtin(0, "send_message", send_message).extension("MULTIPROGS_MUTATORS");
    linker.func(0, "addon_number", addon_number).extension("MULTIPROGS_MUTATORS");
}

/// `send_message(message, to, ...)` calls `on__receive(message, from, ...)`, and gives its result.
fn send_message<H: Host>(vm: &mut Vm<H>) -> Result<()> {
    let (sender, count) = (vm.addons.number_of(vm.caller()), vm.arg_count());
    let number = if count > 1 { progs_number(vm.arg(1)).cast_unsigned() } else { sender };
    let receiver = vm.addons.loader().numbered(number).filter(|progs| vm.running_progs().contains(progs));
    let cost = MESSAGE_COST + vm.running_progs().len();
    vm.charge_for(cost);
    vm.set_result(Vec3::default());
    let Some(listener) = receiver.and_then(|progs| own_listener(vm, progs, HostEvent::Receive)) else { return Ok(()) };
    vm.set_arg(1, sender as f32);
    (count.max(2)..MAX_ARGUMENTS).for_each(|unpassed| vm.set_arg(unpassed, Vec3::default()));
    let context = vm.globals.save_context(&vm.memory);
    let outcome = vm.call(listener);
    vm.machine.globals.restore_context(&mut vm.machine.memory, &context);
    outcome
}

fn addon_number<H: Host>(vm: &mut Vm<H>, name: Str) -> Result<f32> {
    let cost = 16 * vm.addons().len() + vm.string(name).len();
    vm.charge_for(cost);
    let named = str::from_utf8(vm.string(name)).ok().and_then(|name| vm.addon_named(name));
    Ok(named.filter(|loaded| loaded.is_enabled()).map_or(-1.0, |loaded| loaded.number as f32))
}

impl<H: Host> Vm<H> {
    /// Tells mutators that a player says something, or the console does if `speaker` is the world.
    /// Gives whether one has handled it, in which case the host shows nothing.
    pub fn raise_chat(&mut self, speaker: Entity, text: &[u8], is_for_team: bool) -> Result<bool> {
        raise(self, HostEvent::Chat, speaker, |vm| pass_text(vm, text, f32::from(is_for_team)))
    }

    /// Tells mutators that a player gives a command, or the console does if `giver` is the world.
    /// Gives whether one has handled it, in which case the host does not.
    pub fn raise_command(&mut self, giver: Entity, line: &[u8]) -> Result<bool> {
        raise(self, HostEvent::Command, giver, |vm| pass_text(vm, line, 0.0))
    }

    /// Tells mutators of a map's entity that has its keys, and has not spawned. They may change its class or remove it.
    /// Gives whether one wants it dropped, in which case the host removes it.
    pub fn raise_map_entity(&mut self, entity: Entity) -> Result<bool> {
        raise(self, HostEvent::MapEntity, entity, |_| Ok(()))
    }

    /// Tells mutators that the map has spawned. Call it once the world is [protected](Machine::protect_world).
    pub fn raise_map_ready(&mut self) -> Result<()> {
        raise(self, HostEvent::MapReady, Entity::WORLD, |_| Ok(())).map(drop)
    }

    /// Tells mutators of a player's new impulse, just before `PlayerPreThink`.
    /// Gives whether one has taken it, in which case the host clears it.
    pub fn raise_impulse(&mut self, player: Entity, number: f32) -> Result<bool> {
        raise(self, HostEvent::Impulse, player, |vm| {
            vm.set_arg(0, number);
            Ok(())
        })
    }

    /// Whether any mutator hooks an event that has a chain.
    pub(crate) fn is_hooked(&mut self, event: HostEvent) -> bool {
        self.bind_between_calls();
        head_of(self, event).is_some()
    }
}

fn head_of(machine: &Machine, event: HostEvent) -> Option<Func> {
    machine.stubs.events.iter().find(|(hooked, _)| *hooked == event).map(|&(_, head)| head)
}

fn pass_text<H: Host>(vm: &mut Vm<H>, text: &[u8], detail: f32) -> Result<()> {
    let text = vm.intern(text)?;
    vm.set_arg(0, text);
    vm.set_arg(1, detail);
    Ok(())
}

/// Runs an event's chain with the arguments that `pass` sets, and gives whether its result is true.
pub(super) fn raise<H: Host>(
    vm: &mut Vm<H>,
    event: HostEvent,
    this: Entity,
    pass: impl FnOnce(&mut Vm<H>) -> Result<()>,
) -> Result<bool> {
    vm.bind_between_calls();
    let Some(head) = head_of(vm, event) else { return Ok(false) };
    let context = vm.globals.save_context(&vm.memory);
    pass(vm)?;
    vm.set_this(this);
    vm.set_other(Entity::WORLD);
    let outcome = vm.call_passing(head, event.parameters().len());
    let is_handled = outcome.is_ok() && vm.result::<f32>() != 0.0;
    contain(vm, outcome)?;
    vm.machine.globals.restore_context(&mut vm.machine.memory, &context);
    Ok(is_handled)
}

pub(super) fn tell_addon<H: Host>(vm: &mut Vm<H>, progs: ProgsId, event: HostEvent) -> Result<()> {
    let Some(listener) = own_listener(vm, progs, event) else { return Ok(()) };
    let context = vm.globals.save_context(&vm.memory);
    vm.set_this(Entity::WORLD);
    vm.set_other(Entity::WORLD);
    vm.call(listener)?;
    vm.machine.globals.restore_context(&mut vm.machine.memory, &context);
    Ok(())
}

/// A progs' `on__` function for an event that goes to it alone.
pub(super) fn own_listener(machine: &Machine, progs: ProgsId, event: HostEvent) -> Option<Func> {
    machine.function(progs, [b"on__", event.name().as_bytes()].concat())
}
