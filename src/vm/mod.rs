//! Runs a game and its addons: memory, strings, entities, calls, faults and limits.

mod addons;
mod backtrace;
mod budget;
mod call;
mod config;
mod convert;
mod entities;
mod fault;
mod functions;
mod globals;
mod handles;
mod heap;
mod interp;
mod intrinsic;
mod linker;
mod loading;
mod machine;
pub(crate) mod memory;
mod multiprogs;
pub(crate) mod native;
mod objects;
mod probes;
mod referee;
mod running;
mod shadow_stack;
#[cfg(feature = "snapshots")]
mod snapshot;
mod strings;
#[cfg(feature = "internals")]
mod testing;
mod translate;

use std::fmt;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub(crate) use addons::Hook;
pub use addons::{HookChain, HookEntry, HookRole, Loaded, Refused};
pub use config::{Config, Engine, Limits};
pub use convert::{Argument, Arguments, Outcome, Parameters, Returned, TypedBuiltin};
pub use fault::{Error, Fault, FaultKind, Frame, Position, Result};
pub(crate) use globals::Autocvar;
pub use handles::{Field, Global, SystemGlobal, TypedFunc};
pub(crate) use intrinsic::Intrinsic;
pub use linker::{Definition, Linker, Resolver};
pub(crate) use loading::ENGINE_VERSION;
pub use machine::Machine;
use machine::SizedMachine;
pub(crate) use native::write_perf_map;
pub use objects::Group;
pub(crate) use probes::{Event, Observer};
pub(crate) use referee::{Callable, Offence, Rulebook};
pub(crate) use shadow_stack::{Mark, ShadowStack};
#[cfg(feature = "snapshots")]
pub(crate) use snapshot::ensure;
#[cfg(feature = "snapshots")]
pub use snapshot::{RestoreError, Snapshot, Wanted};

use crate::analysis::Module;
pub use crate::link::{FieldInfo, ProgsId};
use crate::recent::Recent;
use crate::value::{Entity, Func};

/// The time that wording a warning and showing it take.
const WARNING_COST: u32 = 2000;

/// What a VM needs from the program around it.
pub trait Host: Sized + 'static {
    /// Takes a warning, which is one line of safe text. The VM repeats one only after many thousands of others.
    fn warn(&mut self, message: &str);

    /// Takes a warning that is news each time that it comes, such as that an addon has faulted.
    fn report(&mut self, message: &str) {
        self.warn(message);
    }

    /// Finds the progs that `addprogs` names, or says why not. The name comes from QuakeC, so it must not be trusted.
    /// A manifest that the module was [read with](Module::from_file) counts as that of a listed addon does.
    fn find_progs(&mut self, _name: &[u8]) -> Result<Arc<Module>, String> {
        Err("this host loads no further progs".to_owned())
    }

    /// Whether the game has a file that a mutator's manifest requires.
    fn has_file(&self, _name: &str) -> bool {
        false
    }

    /// Notes whatever builtins can change in the host, before an addon is loaded or switched. If that fails, the
    /// result is called to put it back.
    fn checkpoint(&self) -> Box<dyn FnOnce(&mut Self)> {
        Box::new(|_| {})
    }

    /// What a [checkpoint](Self::checkpoint) takes from the loop budget: about as many nanoseconds as it lasts.
    fn checkpoint_cost(&self) -> usize {
        0
    }

    /// Drops its references to the entities that were removed when an addon was switched off.
    fn forget_entities(&mut self, _is_gone: &dyn Fn(Entity) -> bool) {}

    /// Lets go of the entity with this number, which the VM is about to remove with its group.
    fn unlink(&mut self, _number: u32) {}
}

/// A host without data, whose warnings go to standard error.
impl Host for () {
    fn warn(&mut self, message: &str) {
        eprintln!("warning: {message}");
    }
}

/// A game and its addons, running for a host. It dereferences to its [`Machine`].
///
/// Running code points into its VM. So a builtin that drops the VM that called it, or returns with another in its
/// place, aborts the process before that code can go on.
pub struct Vm<H> {
    /// It comes first, so that dropping a running VM aborts before the running builtin is freed.
    pub(crate) machine: SizedMachine,
    /// The host's data, for its builtins.
    pub host: H,
    linker: Arc<Linker<H>>,
    /// The closures that function values lead to. None is ever removed.
    builtins: Vec<Arc<linker::Builtin<H>>>,
    /// What the random opcodes call.
    random_builtin: Option<Func>,
    reported: Recent,
    binder: Option<referee::Binder<H>>,
}

impl<H: Host> Vm<H> {
    /// Loads a game. None of it runs before [`Self::start_game`], or that one's first step, [`Self::init_base`].
    pub fn new(base: Arc<Module>, linker: Arc<Linker<H>>, config: Config, host: H) -> Result<Self, Error> {
        if config.engine == Engine::Jit && !cfg!(feature = "jit") {
            return Err(Error::NoJit);
        }
        let mut vm = Self {
            machine: SizedMachine::new(&base, config, native::Helpers::of::<H>())?,
            host,
            linker,
            builtins: Vec::new(),
            random_builtin: None,
            reported: Recent::default(),
            binder: None,
        };
        vm.install(ProgsId::BASE, Vec::new());
        Ok(vm)
    }

    /// The builtins that it was made with.
    pub fn linker(&self) -> &Arc<Linker<H>> {
        &self.linker
    }

    /// The machine and the host, to use one while the other is borrowed.
    #[inline]
    pub fn parts(&mut self) -> (&mut Machine, &mut H) {
        (&mut self.machine, &mut self.host)
    }

    /// Drops the VM, and gives its host back.
    pub fn into_host(self) -> H {
        self.host
    }

    /// Gives the host a warning, unless it has had that one.
    pub fn warn_once(&mut self, message: String) {
        self.charge_for(4 * message.len());
        if self.is_first_report(&message) {
            self.host.warn(&message);
        }
    }

    /// Whether something is worth a warning, as it has not been seen lately. This saves building a message that would
    /// be dropped.
    pub(crate) fn is_first_report(&mut self, subject: &impl Hash) -> bool {
        let is_new = self.reported.insert(subject);
        if is_new {
            self.charge(WARNING_COST);
        }
        is_new
    }
}

impl<H> Deref for Vm<H> {
    type Target = Machine;

    #[inline]
    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl<H> DerefMut for Vm<H> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }
}

impl<H: fmt::Debug> fmt::Debug for Vm<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm").field("progs", &&**self).field("host", &self.host).finish_non_exhaustive()
    }
}
