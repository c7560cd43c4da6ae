//! The state of a VM, as a composition of parts.
//!
//! Each part is a module that keeps its state to itself, and adds to the machine those methods of the host's and the
//! builtins' that are about it. Here are the few that are about none.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::addons::{Addons, Stubs};
use super::budget::Budget;
use super::entities::Entities;
use super::functions::Functions;
use super::globals::{Autocvars, Globals};
use super::handles::Owner;
use super::heap::Heap;
use super::memory::{Layout, Memory};
use super::native::{Helpers, Tier};
use super::objects::Objects;
use super::probes::Probes;
use super::referee::Referee;
use super::running::Running;
use super::strings::Strings;
use super::strings::collector::Roots;
use super::{Config, Error, Limits};
use crate::analysis::Module;
use crate::isa::{MAX_ARGUMENTS, RETURN_SLOT, argument_slot};
use crate::link::{Plan, ProgsId};
use crate::value::{Str, Value};

/// All of a [`Vm`](super::Vm) but its host: memory, entities, strings and code.
///
/// Its native code is made for one type of host, so it must stay in its VM. Like `str` it has no size, which lets it be
/// borrowed but never moved:
///
/// ```compile_fail,E0277
/// # use multiprogs::{Standalone, Vm};
/// fn exchange(a: &mut Vm<()>, b: &mut Vm<Standalone>) {
///     std::mem::swap(&mut **a, &mut **b);
/// }
/// ```
pub struct Machine<Tail: ?Sized = [()]> {
    pub(super) id: Owner,
    pub(super) config: Config,
    pub(super) plan: Plan,
    pub(crate) memory: Memory,
    pub(crate) globals: Globals,
    pub(crate) autocvars: Autocvars,
    pub(super) strings: Strings,
    pub(super) roots: Roots,
    pub(super) entities: Entities,
    pub(super) objects: Objects,
    pub(super) heap: Heap,
    pub(super) functions: Functions,
    pub(crate) addons: Addons,
    pub(super) stubs: Stubs,
    pub(super) running: Running,
    pub(super) budget: Budget,
    pub(super) probes: Probes,
    pub(super) tier: Tier,
    pub(super) referee: Option<Box<Referee>>,
    pub(super) _tail: Tail,
}

/// A machine as its VM holds it. No reference to one of these leaves the crate.
pub(crate) type SizedMachine = Machine<[(); 0]>;

#[doc(hidden)]
impl Deref for SizedMachine {
    type Target = Machine;

    #[inline(always)]
    fn deref(&self) -> &Machine {
        self
    }
}

#[doc(hidden)]
impl DerefMut for SizedMachine {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Machine {
        self
    }
}

impl SizedMachine {
    pub(super) fn new(base: &Arc<Module>, config: Config, helpers: Helpers) -> Result<Self, Error> {
        let layout = Layout::new(&config.limits, base.progs().strings.len().max(1)).ok_or(Error::LimitsTooHigh)?;
        let (plan, mut memory) = (Plan::new(base.clone())?, Memory::new(layout).map_err(Error::Memory)?);
        Ok(Self {
            id: Owner::unique(),
            config,
            plan,
            globals: Globals::new(base, &layout),
            autocvars: Autocvars::default(),
            strings: Strings::new(base.clone(), config.limits, &mut memory),
            memory,
            roots: Roots::default(),
            entities: Entities::default(),
            objects: Objects::default(),
            heap: Heap::default(),
            functions: Functions::new(helpers),
            addons: Addons::new(base.clone()),
            stubs: Stubs::default(),
            running: Running::new(&layout),
            budget: Budget::new(&config.limits),
            probes: Probes::default(),
            tier: Tier::default(),
            referee: None,
            _tail: [],
        })
    }
}

impl Machine {
    /// Whether a call is under way, as it is in a builtin.
    #[inline]
    pub fn is_running(&self) -> bool {
        !self.running.is_idle()
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.config.limits
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// An argument of the running builtin. There are eight, of which those that were not passed hold old values.
    #[inline]
    pub fn arg<T: Value>(&self, index: usize) -> T {
        self.memory.read(self.memory.layout.global(argument_slot(index.min(MAX_ARGUMENTS - 1))))
    }

    /// Sets one of the eight arguments of the next call.
    #[inline]
    pub fn set_arg<T: Value>(&mut self, index: usize, value: T) {
        self.memory.write(self.memory.layout.global(argument_slot(index.min(MAX_ARGUMENTS - 1))), value);
    }

    /// How many arguments the running builtin was passed.
    #[inline]
    pub fn arg_count(&self) -> usize {
        self.running.site.arguments()
    }

    /// The running builtin's arguments from this one on, which are strings, as one text.
    pub fn joined_args(&self, first: usize) -> Vec<u8> {
        let mut joined = Vec::new();
        (first..self.arg_count()).for_each(|index| joined.extend_from_slice(self.string(self.arg::<Str>(index))));
        joined
    }

    /// The result of the last call.
    #[inline]
    pub fn result<T: Value>(&self) -> T {
        self.memory.read(self.memory.layout.global(RETURN_SLOT))
    }

    /// Sets the result of the running builtin.
    #[inline]
    pub fn set_result<T: Value>(&mut self, value: T) {
        self.memory.write(self.memory.layout.global(RETURN_SLOT), value);
    }

    /// The progs that called the running builtin.
    #[inline]
    pub fn caller(&self) -> ProgsId {
        self.call_site().0
    }

    /// The progs that called the running builtin, and its statement.
    #[inline]
    pub(super) fn call_site(&self) -> (ProgsId, u32) {
        let (unit, statement) = self.plan.locate_statement(self.running.site.statement());
        (unit.id, statement)
    }

    /// A checksum of the globals, the entities and the heap. It is the same on every engine.
    pub fn fingerprint(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        for (_, region) in self.regions_in_use() {
            hasher.update(region);
            // A string that was made counts with its text.
            for string in region.chunks_exact(4).map(Str::read).filter(|&string| self.is_made(string)) {
                hasher.update(self.string(string));
            }
        }
        hasher.finalize()
    }

    /// The globals, the entities and the heap, each with its address.
    pub(super) fn regions_in_use(&self) -> impl Iterator<Item = (u32, &[u8])> {
        let layout = self.memory.layout;
        let planes = self.planes().map(|plane| (plane, self.memory.control().entity_limit));
        let others = [(layout.globals, 4 * self.plan.global_words()), (layout.heap, self.heap.top())];
        others.into_iter().chain(planes).map(|(address, length)| (address, self.memory.bytes(address, length as usize)))
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.progs().iter().map(|unit| unit.module.file_name())).finish()
    }
}

impl<Tail: ?Sized> Drop for Machine<Tail> {
    fn drop(&mut self) {
        if !self.running.is_idle() {
            abort_for_misuse();
        }
    }
}

/// Running code holds raw pointers into its VM, so a builtin must leave that VM where it is.
#[cold]
pub(super) fn abort_for_misuse() -> ! {
    eprintln!("multiprogs: a builtin replaced or dropped the VM that called it");
    std::process::abort()
}
