//! Undoes a change to the addons that fails.

use std::panic::{self, AssertUnwindSafe};

use super::binding::bind;
use crate::value::Str;
use crate::vm::memory::words;
use crate::vm::{Host, Machine, Vm};

/// Makes a change, and if that fails or a builtin panics, puts the VM and the host back as they were. A progs that it
/// has linked stays in memory, where nothing can reach it.
pub(super) fn transaction<T, E, H: Host>(
    vm: &mut Vm<H>,
    change: impl FnOnce(&mut Vm<H>) -> Result<T, E>,
) -> Result<T, E> {
    let regions: Vec<_> = vm.regions_in_use().map(|(address, bytes)| (address, bytes.to_vec())).collect();
    // Every part is named, so that a new one does not compile until it is placed.
    let Machine {
        plan,
        strings,
        roots,
        entities,
        objects,
        heap,
        autocvars,
        addons,
        memory: _, // Its regions are copied above.
        // These only grow or follow from the addons, and what a progs has added is out of reach once that is gone.
        globals: _,
        functions: _,
        stubs: _,
        tier: _,
        referee: _,
        // QuakeC leaves nothing in these.
        id: _,
        config: _,
        running: _,
        budget: _,
        probes: _,
        _tail: _,
    } = &mut *vm.machine;
    let parts = (entities.clone(), objects.clone(), heap.clone(), autocvars.clone(), addons.clone());
    let (linked, held, restore_host) = (plan.mark(), roots.held.len(), vm.host.checkpoint());
    let all = regions.iter().flat_map(|(_, bytes)| words(bytes));
    roots.held.extend(all.filter(|&word| strings.index_of(Str(word)).is_some()));
    let bytes = regions.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + objects.bytes();
    let cost = bytes + 32 * heap.block_count() + 64 * addons.hooks().len() + vm.host.checkpoint_cost();

    // A listener's fault must fail the change, not be put aside.
    let contains_faults = std::mem::take(&mut addons.contains_faults);
    roots.transactions += 1;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| change(vm)));
    vm.roots.transactions -= 1;
    vm.roots.held.truncate(held);
    vm.addons.contains_faults = contains_faults;

    if !matches!(outcome, Ok(Ok(_))) {
        let machine: &mut Machine = vm;
        let length = machine.memory.control().entity_limit as usize;
        machine.planes().for_each(|plane| machine.memory.bytes_mut(plane, length).fill(0));
        regions.iter().for_each(|(address, bytes)| machine.memory.copy_from(*address, bytes));
        machine.plan.go_back_to(linked);
        (machine.entities, machine.objects, machine.heap, machine.autocvars, machine.addons) = parts;
        machine.entities.publish_count(&mut machine.memory);
        restore_host(&mut vm.host);
        // These chains were bound before, so they need no new function.
        bind(vm).ok();
    }
    vm.addons.is_stale = true;
    vm.charge_for(cost);
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}
