//! The host's own links in a chain: they run the listeners, carry arguments past a wrapper, and pass zeros.

use std::sync::{Arc, Mutex};

use super::binding::Binder;
use super::faults::defer_fault;
use crate::isa::{MAX_ARGUMENTS, argument_slot};
use crate::link::mutator::{Chain, Target};
use crate::link::{ProgsId, Zeroing};
use crate::sync::locked;
use crate::value::{Func, Vec3};
use crate::vm::memory::words;
use crate::vm::{Host, Machine, Outcome, Result, Vm};

const ARGUMENT_BYTES: usize = 12;
/// The time that calling a listener takes.
const LISTENER_COST: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Arguments {
    bytes: [u8; ARGUMENT_BYTES * MAX_ARGUMENTS],
    pub count: usize,
}

impl Arguments {
    /// Those of the running shim. A host does not say how many it passes to a function, so `fixed` does.
    #[inline]
    pub(super) fn of(machine: &Machine, fixed: Option<usize>) -> Self {
        let mut arguments = Self { bytes: [0; _], count: fixed.unwrap_or(machine.arg_count()) };
        let first = machine.memory.layout.global(argument_slot(0));
        arguments.bytes.copy_from_slice(machine.memory.bytes(first, ARGUMENT_BYTES * MAX_ARGUMENTS));
        arguments
    }

    #[inline]
    pub(super) fn restore_from(&self, first: usize, machine: &mut Machine) {
        let address = machine.memory.layout.global(argument_slot(first));
        machine.memory.copy_from(address, &self.bytes[ARGUMENT_BYTES * first..]);
    }
}

fn fixed_count(chain: &Chain) -> Option<usize> {
    matches!(chain.target, Target::Function(..)).then_some(chain.arguments)
}

impl<H: Host> Binder<'_, H> {
    /// The values of a shim. If it has to be made, it takes those that it had when the game was saved.
    pub(super) fn shim<const N: usize>(
        &mut self,
        key: Vec<Func>,
        make: impl FnOnce(&mut Self) -> Result<[Func; N]>,
    ) -> Result<[Func; N]> {
        if let Some(Ok(known)) = self.vm.stubs.shims.get(&key).map(|values| values[..].try_into()) {
            return Ok(known);
        }
        let restored = self.vm.stubs.restored.remove(&key).unwrap_or_default();
        self.vm.functions.reuse(restored);
        make(self).inspect(|values| _ = self.vm.stubs.shims.insert(key, values.to_vec()))
    }

    /// What an event's chain ends in.
    pub(super) fn nothing(&mut self) -> Result<Func> {
        let body = |vm: &mut Vm<H>| Vec3::default().deliver(vm);
        Ok(self.shim(Vec::new(), |binder| Ok([binder.vm.add_function(b"(no handler)", body)?]))?[0])
    }

    /// A routine that calls one of the game's functions with zeros, and a stub for it.
    pub(super) fn with_zeros(&mut self, Zeroing { game, parameters, .. }: Zeroing) -> Result<[Func; 2]> {
        let original = Func(self.vm.unit(ProgsId::BASE).module.initial(game));
        self.shim(vec![Func::NULL, original], |binder| {
            let stub = binder.new_stub(original)?;
            let name = [b"(zeros for ", binder.vm.function_name(original), b")"].concat();
            let global = binder.vm.slot_address(ProgsId::BASE, game);
            let shim = binder.vm.add_function(&name, move |vm| {
                Arguments { bytes: [0; _], count: parameters }.restore_from(0, vm);
                let function = vm.memory.read(global);
                vm.call_passing(function, parameters)
            })?;
            Ok([shim, stub])
        })
    }

    /// A routine that calls a stub and then the chain's listeners, and that stub.
    pub(super) fn with_listeners(&mut self, chain: &Chain, original: Func) -> Result<[Func; 2]> {
        let listeners =
            chain.listeners.iter().map(|link| (link.progs, self.vm.unit(link.progs).function(link.hook.function)));
        let listeners: Vec<(ProgsId, Func)> = listeners.collect();
        let key = [original].into_iter().chain(listeners.iter().map(|&(_, listener)| listener)).collect();
        self.shim(key, |binder| {
            let (inner, fixed) = (binder.new_stub(original)?, fixed_count(chain));
            let name = [b"(listeners of ", &*chain.name, b")"].concat();
            let shim = binder.vm.add_function(&name, move |vm| {
                let arguments = Arguments::of(vm, fixed);
                holding(vm, &arguments, |vm| call_and_tell(vm, inner, &listeners, &arguments))
            })?;
            Ok([shim, inner])
        })
    }

    /// What stands around a wrapper that could overwrite the arguments that it does not declare: its parent, which
    /// puts them back and calls a stub; the routine that sets them aside and runs the wrapper; and that stub.
    pub(super) fn bypass(
        &mut self,
        chain: &Chain,
        wrapper: Func,
        declared: usize,
        original: Func,
    ) -> Result<[Func; 3]> {
        self.shim(vec![wrapper], |binder| {
            let (inner, fixed) = (binder.new_stub(original)?, fixed_count(chain));
            let name = [b"(arguments of ", &*chain.name, b")"].concat();
            // The arguments of the innermost call of the wrapper that is running.
            let kept: Arc<Mutex<Option<Arguments>>> = Arc::default();
            let shared = kept.clone();
            let entry = binder.vm.add_function(&name, move |vm| {
                let arguments = Arguments::of(vm, fixed);
                let outer = locked(&shared).replace(arguments);
                let outcome = holding(vm, &arguments, |vm| vm.call(wrapper));
                *locked(&shared) = outer;
                outcome
            })?;
            let exit = binder.vm.add_function(&name, move |vm| {
                let (arguments, passed) = (*locked(&kept), vm.arg_count());
                let arguments = arguments.filter(|arguments| arguments.count > passed.max(declared));
                arguments.iter().for_each(|arguments| arguments.restore_from(passed.max(declared), vm));
                vm.call_passing(inner, arguments.map_or(passed, |arguments| arguments.count))
            })?;
            Ok([exit, entry, inner])
        })
    }
}

/// Keeps the strings among some arguments while it does some work, and those that the work holds.
#[inline]
pub(super) fn holding<H: Host>(
    vm: &mut Vm<H>,
    arguments: &Arguments,
    work: impl FnOnce(&mut Vm<H>) -> Result<()>,
) -> Result<()> {
    let mark = vm.machine.roots.held.len();
    vm.machine.roots.held.extend(words(&arguments.bytes[..ARGUMENT_BYTES * arguments.count.min(MAX_ARGUMENTS)]));
    let outcome = work(vm);
    vm.machine.roots.held.truncate(mark);
    outcome
}

#[inline]
fn call_and_tell<H: Host>(
    vm: &mut Vm<H>,
    inner: Func,
    listeners: &[(ProgsId, Func)],
    arguments: &Arguments,
) -> Result<()> {
    vm.call_passing(inner, arguments.count)?;
    let (mut result, context) = (vm.result::<Vec3>(), vm.globals.save_context(&vm.memory));
    vm.charge_for(LISTENER_COST * listeners.len());
    for &(progs, listener) in listeners {
        if vm.addons.faults.iter().any(|&(faulted, _)| faulted == progs) {
            continue;
        }
        vm.machine.roots.held.extend(result.to_bits());
        arguments.restore_from(0, vm);
        // A function that returns nothing may leave the last result where it is.
        vm.set_result(0u32);
        match vm.call_passing(listener, arguments.count) {
            Ok(()) if result.x == 0.0 && vm.result::<f32>() != 0.0 => result = vm.result(),
            Ok(()) => {}
            Err(fault) => defer_fault(vm, progs, fault)?,
        }
        vm.machine.globals.restore_context(&mut vm.machine.memory, &context);
    }
    vm.set_result(result);
    Ok(())
}
