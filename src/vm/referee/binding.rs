//! Gives a game the builtins of a referee's engine in place of the linker's.

use std::sync::Arc;

use super::{Buffers, Referee, Rulebook};
use crate::isa::Kind;
use crate::link::ProgsId;
use crate::vm::functions::Dispatch;
use crate::vm::linker::Body;
use crate::vm::objects::checking;
use crate::vm::{Definition, Host, Resolver, Result, Vm};

/// A builtin that reads its own arguments and sets its own result.
pub(crate) type Callable<H> = Arc<dyn Fn(&mut Vm<H>) -> Result<()> + Send + Sync>;
/// What a declaration with a number and a name runs, unless that is left to the linker.
pub(crate) type Binder<H> = fn(&Vm<H>, &Resolver<'_, H>, u32, &[u8]) -> Option<Callable<H>>;

impl<H: Host> Vm<H> {
    /// Makes the game, and any addon, play by an engine's rules. None of it may have run yet.
    pub(crate) fn appoint(&mut self, rulebook: Box<dyn Rulebook>, binder: Binder<H>) {
        let (calls, buffers, watched) = (Vec::new(), Buffers::default(), Vec::new());
        let referee =
            Referee { rulebook, calls, is_in_builtin: false, is_abandoning: false, returns: 0, buffers, watched };
        (self.machine.referee, self.binder) = (Some(Box::new(referee)), Some(binder));
        self.rebind_builtins(ProgsId::BASE);
    }

    /// Asks the binder, if there is one, about each builtin that a progs declares.
    pub(in crate::vm) fn rebind_builtins(&mut self, progs: ProgsId) {
        let Some(binder) = self.binder else { return };
        let (linker, module) = (self.linker.clone(), self.unit(progs).module.clone());
        let resolver = linker.resolver(self.progs()[0].module.game());
        for index in 1..module.progs().functions.len() as u32 {
            if let Some(number) = module.builtin_number(index)
                && let Some(builtin) = binder(self, &resolver, number, module.function_name(index))
            {
                let (function, dispatch) =
                    (self.unit(progs).function(index), Dispatch::Builtin(self.builtins.len() as u32));
                self.builtins.push(builtin);
                self.machine.functions.replace(&mut self.machine.memory, function, dispatch);
            }
        }
    }

    /// What one of the linker's builtins runs.
    pub(crate) fn callable(&self, definition: &Definition<H>) -> Callable<H> {
        match definition.body {
            Body::Closure(ref closure) if self.config.strict => checking(definition, closure.clone()),
            Body::Closure(ref closure) => closure.clone(),
            Body::Intrinsic(intrinsic) => Arc::new(move |vm| {
                let result = intrinsic.evaluate(vm.arg(0));
                match intrinsic.result() {
                    Kind::Vector => vm.set_result(result),
                    _ => vm.set_result(result.x),
                }
                Ok(())
            }),
        }
    }

    /// Runs one of the engine's builtins. Any QuakeC that it calls is a new call from the engine.
    pub(crate) fn as_engine(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mark = |vm: &mut Self, is_inside| vm.referee.iter_mut().for_each(|own| own.is_in_builtin = is_inside);
        mark(self, true);
        let outcome = work(self);
        mark(self, false);
        outcome
    }
}

impl<H> Definition<H> {
    /// The positions of the arguments that are known to be entities.
    pub(crate) fn entity_positions(&self) -> impl Iterator<Item = usize> + use<H> {
        let positions = self.entity_arguments;
        (0..8).filter(move |position| positions >> position & 1 != 0)
    }
}
