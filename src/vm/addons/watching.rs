//! The host's own wrappers around the game's functions. They lie under every hook, and no listing shows them.

use super::binding::Binder;
use super::deaths::Blow;
use super::shims::{Arguments, holding};
use crate::link::ProgsId;
use crate::value::{Entity, Func};
use crate::vm::{Host, Result, Vm};

/// The time that a watch takes, beside what it calls.
const WATCH_COST: usize = 48;

/// What the watched calls that are running have noted. It holds nothing between calls.
#[derive(Default)]
pub(in crate::vm) struct UnderWay {
    /// The innermost.
    pub(super) blow: Option<Blow>,
    /// The player who is committing suicide.
    pub(super) quitter: Option<Entity>,
    pub(super) is_spawning_late: bool,
}

/// What a watch is for. One function may have both.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Deaths = 1,
    LateSpawns,
}

/// A call that a watch has caught.
pub(super) struct Caught {
    inner: Func,
    arguments: Arguments,
}

impl Caught {
    pub(super) fn go_on<H: Host>(&self, vm: &mut Vm<H>) -> Result<()> {
        self.arguments.restore_from(0, vm);
        vm.call_passing(self.inner, self.arguments.count)
    }
}

impl<H: Host> Binder<'_, H> {
    /// Makes all that leads to one of the game's functions lead to `body`. The chains must be bound already.
    pub(super) fn watch(
        &mut self,
        index: u32,
        purpose: Purpose,
        body: impl Fn(&mut Vm<H>, &Caught) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let game = self.vm.unit(ProgsId::BASE);
        let (function, module) = (game.function(index), &game.module);
        let fixed = module.has_code(index).then(|| module.parameter_slots(index).count());
        // No other shim's key starts with null.
        let key = [vec![Func::NULL; purpose as usize], vec![function]].concat();
        let [shim, inner] = self.shim(key, |binder| {
            let (inner, name) = (binder.new_stub(function)?, [b"(watch on ", binder.vm.function_name(function), b")"]);
            let shim = binder.vm.add_function(&name.concat(), move |vm| {
                let caught = Caught { inner, arguments: Arguments::of(vm, fixed) };
                vm.charge_for(WATCH_COST);
                holding(vm, &caught.arguments, |vm| body(vm, &caught))
            })?;
            Ok([shim, inner])
        })?;
        let cost = self.targets.len();
        self.vm.charge_for(cost);
        self.targets.values_mut().filter(|routine| **routine == function).for_each(|routine| *routine = shim);
        self.targets.entry(function).or_insert(shim);
        self.targets.insert(inner, function);
        Ok(())
    }
}
