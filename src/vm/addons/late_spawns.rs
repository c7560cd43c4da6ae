//! Makes the [late calls](crate::link::mutator::spawns) of spawn functions safe.

use std::mem::replace;

use super::binding::Binder;
use super::watching::{Caught, Purpose};
use crate::link::ProgsId;
use crate::link::mutator::spawns::{LateSpawn, late_spawns, precaching};
use crate::value::Str;
use crate::vm::{Host, Machine, Result, Vm};

impl Machine {
    /// What the enabled mutators may spawn in mid-level.
    pub(crate) fn late_spawns(&self) -> Vec<LateSpawn> {
        let enabled = self.addons().iter().filter(|loaded| loaded.is_enabled());
        late_spawns(&self.unit(ProgsId::BASE).module, enabled.map(|loaded| &*loaded.addon))
    }
}

impl<H: Host> Binder<'_, H> {
    pub(super) fn watch_late_spawns(&mut self) -> Result<()> {
        let (spawns, game) = (self.vm.late_spawns(), self.vm.unit(ProgsId::BASE).module.clone());
        if spawns.is_empty() {
            return Ok(());
        }
        for spawn in spawns {
            self.watch(spawn.function, Purpose::LateSpawns, move |vm, call| spawn_safely(vm, call, spawn))?;
        }
        precaching(&game).try_for_each(|builtin| self.watch(builtin, Purpose::LateSpawns, precache_unless_late))
    }
}

fn spawn_safely<H: Host>(vm: &mut Vm<H>, call: &Caught, spawn: LateSpawn) -> Result<()> {
    if !vm.is_world_protected() {
        return call.go_on(vm);
    }
    let deathmatch = vm.global::<f32>(ProgsId::BASE, "deathmatch").filter(|_| spawn.hides_deathmatch);
    let hidden = deathmatch.map(|global| (global, vm.read(global)));
    deathmatch.into_iter().for_each(|global| vm.write(global, 0.0));
    let outer = replace(&mut vm.stubs.under_way.is_spawning_late, true);
    let outcome = call.go_on(vm);
    vm.stubs.under_way.is_spawning_late = outer;
    hidden.into_iter().for_each(|(global, value)| vm.write(global, value));
    outcome
}

fn precache_unless_late<H: Host>(vm: &mut Vm<H>, call: &Caught) -> Result<()> {
    if !vm.stubs.under_way.is_spawning_late {
        return call.go_on(vm);
    }
    let name: Str = vm.arg(0);
    vm.set_result(name);
    Ok(())
}
