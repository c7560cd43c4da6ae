//! Calls, from the host and from either engine, and the rare operations that the runtime does for both.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::functions::Dispatch;
use super::linker::Builtin;
use super::native::{Fuel, Site, Trap};
use super::{Fault, FaultKind, Host, Machine, Result, Vm};
use crate::isa::ir::Service;
use crate::isa::{Kind, MAX_ARGUMENTS, Opcode};
use crate::value::{Entity, Func, Str, Vec3};

/// What a call of a builtin takes from the loop budget, besides what the builtin charges.
const BUILTIN_COST: u32 = 32;
/// How much of the thread's stack is kept for builtins and for reporting a fault.
/// Unoptimised, as in an embedder's debug build, the interpreter's loop alone takes 120 KiB.
const STACK_RESERVE: usize = if cfg!(debug_assertions) { 256 << 10 } else { 96 << 10 };
/// How much stack a thread is taken to have where the system does not say.
const ASSUMED_STACK: usize = 512 << 10;
/// What setting a word aside and putting it back takes from the loop budget.
const COST_OF_SAVED_WORD: u32 = 2;

impl<H: Host> Vm<H> {
    /// Calls a function. Its arguments are set with [`Machine::set_arg`], and its result is [`Machine::result`].
    /// A builtin may call too.
    ///
    /// After a fault, the locals of the abandoned calls are restored and the VM can be used again.
    #[inline]
    pub fn call(&mut self, function: Func) -> Result<()> {
        self.call_passing(function, 0)
    }

    /// Like [`Self::call`], and if the function is a builtin, it sees this many arguments.
    pub fn call_passing(&mut self, function: Func, arguments: usize) -> Result<()> {
        self.bind_between_calls();
        if self.is_running() {
            self.check_budget()?;
        } else {
            begin_outermost_call(self);
            self.follow_cvars()?;
            self.machine.budget.renew(&self.machine.strings)?;
        }
        let (given, reserve, outer) = (self.budget.fuel, self.budget.reserve, self.running.enter());
        let site = Site::new(outer.site.statement(), arguments.min(MAX_ARGUMENTS) as u8);
        let mut fuel =
            self.catching(|vm| if has_stack(vm) { vm.enter(given, function, site) } else { vm.trap(Trap::Stack, 0) });
        if !fuel.is_negative() && self.strings.has_compared_too_much() {
            let fault = self.budget.used_up();
            fuel = self.raise(fault);
        }
        self.running.leave(outer);
        if self.memory.control().world_write != 0 {
            self.report_write_to_world();
        }
        if fuel.is_negative() {
            self.budget.restore(given, reserve);
            let fault = self.take_fault(outer);
            return self.review_fault(fault);
        }
        self.budget.fuel = fuel;
        Ok(())
    }

    /// Brings every autocvar up to date, if the host has cvars.
    #[inline]
    pub(crate) fn follow_cvars(&mut self) -> Result<()> {
        let fill = if self.autocvars.all.is_empty() { None } else { self.linker.fill_autocvars };
        fill.map_or(Ok(()), |fill| fill(self))
    }

    /// Gives the host a function value that runs a closure, to store in a field or to redirect a function to.
    pub fn add_function(
        &mut self,
        name: &[u8],
        body: impl Fn(&mut Self) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Func> {
        let function = self.machine.add_routine(name.into(), Dispatch::Builtin(self.builtins.len() as u32))?;
        self.builtins.push(Arc::new(body));
        Ok(function)
    }

    /// Runs a function in whatever way it is to be run.
    #[inline]
    pub(super) fn enter(&mut self, fuel: Fuel, function: Func, site: Site) -> Fuel {
        match *self.machine.functions.dispatch(function) {
            Dispatch::Builtin(builtin) => self.run_builtin(builtin, fuel, function, site),
            Dispatch::Native(entry) => self.run_native(entry, fuel, function, site),
            dispatch => self.enter_otherwise(dispatch, fuel, function, site),
        }
    }

    #[inline(never)]
    pub(super) fn enter_otherwise(&mut self, dispatch: Dispatch, fuel: Fuel, function: Func, site: Site) -> Fuel {
        match dispatch {
            Dispatch::Interpreted(_) if !has_stack(self) => self.trap(Trap::Stack, 0),
            Dispatch::Interpreted(code) => {
                match code.is_due_at_call().then(|| self.ask_for_native_code(code, None)).flatten() {
                    Some(entry) => self.run_native(entry, fuel, function, site),
                    None => self.interpret(code, fuel),
                }
            }
            Dispatch::Intrinsic(intrinsic) => {
                let result = intrinsic.evaluate(self.arg(0));
                match intrinsic.result() {
                    Kind::Vector => self.set_result(result),
                    _ => self.set_result(result.x),
                }
                fuel
            }
            Dispatch::Probed(routine) => self.enter_probed(routine, fuel, function, site),
            Dispatch::Unlowered => match self.compiling(|vm| vm.code(vm.functions.target(function)).map(drop)) {
                Ok(()) => self.enter(fuel, function, site),
                Err(fault) => self.raise(fault),
            },
            _ => {
                let fault = self.bad_call(function, site);
                self.raise(fault)
            }
        }
    }

    #[inline(always)]
    pub(super) fn run_builtin(&mut self, builtin: u32, fuel: Fuel, function: Func, site: Site) -> Fuel {
        self.budget.fuel = Fuel(fuel.0 - Fuel::price(BUILTIN_COST));
        self.running.site = site;
        self.machine.roots.fresh.clear();
        let (body, base): (*const Builtin<H>, _) = (&*self.builtins[builtin as usize], self.machine.memory.base());
        #[allow(unsafe_code)]
        // SAFETY: no builtin is removed from the list, and a running VM cannot be dropped.
        let body = unsafe { &*body };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| body(self)));
        // No other VM can have this address, as dropping the running one aborts.
        if self.machine.memory.base() != base {
            super::machine::abort_for_misuse();
        }
        match outcome {
            Ok(Ok(())) => match self.budget.fuel {
                fuel if fuel.is_negative() => self.refuel(fuel),
                fuel => fuel,
            },
            Ok(Err(fault)) => self.raise_in_builtin(fault, function),
            Err(payload) => self.running.raise_panic(payload),
        }
    }

    /// Does work that may panic, as the host's code may. The panic goes on once [`Self::call`] has put everything back.
    #[inline(always)]
    fn catching(&mut self, work: impl FnOnce(&mut Self) -> Fuel) -> Fuel {
        panic::catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|payload| self.running.raise_panic(payload))
    }

    /// Gives the fuel that is left, and the result.
    pub(super) fn serve(&mut self, service: Service, fuel: Fuel, a: u32, b: u32) -> (Fuel, u32) {
        let machine: &mut Machine = self;
        machine.budget.fuel = fuel;
        machine.roots.fresh.clear();
        let result = match service {
            Service::SaveLocals => machine.running.save_locals(&machine.plan, &machine.memory, Func(a)).map(|words| {
                machine.charge(COST_OF_SAVED_WORD * words);
                0
            }),
            Service::RestoreLocals => {
                machine.running.restore_locals(&mut machine.memory);
                Ok(0)
            }
            Service::Reserve => machine.running.reserve(&machine.memory.layout, a),
            Service::Random => return self.random(),
            Service::TextOffset => machine.offset_text(Str(a), b as i32).map(|string| string.0),
            Service::TextDistance => Ok(machine.text_distance(Str(a), Str(b))),
            Service::CheckEntity => {
                let left = self.catching(|vm| {
                    vm.check_field_use(Entity(a), b);
                    Fuel(0)
                });
                if left.is_negative() {
                    return (left, 0);
                }
                Ok(0)
            }
            Service::Referee => machine.answer(b, a),
            Service::Unsupported => {
                let opcode = Opcode::from_number(a as u16).unwrap_or(Opcode::UNUSED);
                Err(Fault::new(format!(
                    "{opcode} needs self, time and the fields for thinking, and this progs lacks one"
                )))
            }
        };
        match result.and_then(|result| self.check_budget().map(|()| result)) {
            Ok(result) => (self.budget.fuel, result),
            Err(fault) => (self.raise(fault), 0),
        }
    }

    /// Draws from the host's `random()`, so that a game has one source of randomness.
    fn random(&mut self) -> (Fuel, u32) {
        let Some(random) = self.random_builtin else {
            let fault =
                Fault::of(FaultKind::MissingBuiltin, "RAND needs the builtin random (#7), which this host lacks");
            return (self.raise(fault), 0);
        };
        let (result, site) = (self.result::<Vec3>(), self.running.site);
        let fuel = self.enter(self.budget.fuel, random, Site::default());
        let drawn = self.result();
        self.set_result(result);
        self.running.site = site;
        (fuel, drawn)
    }

    #[cold]
    fn report_write_to_world(&mut self) {
        let control = self.machine.memory.control_mut();
        let site = Site(std::mem::take(&mut control.world_write));
        if control.world_alias != 0 && self.reported.insert(&("world", site.statement())) {
            self.warn_once(format!("{} writes to the world, which is ignored", self.describe_site(site)));
        }
    }
}

#[inline]
fn begin_outermost_call(machine: &mut Machine) {
    machine.collect_between_calls();
    machine.roots.fresh.clear();
    machine.objects.begin_call();
    machine.strings.begin_call();
    let room = stacker::remaining_stack().unwrap_or(ASSUMED_STACK);
    machine.memory.control_mut().stack_limit = stack_pointer().saturating_sub(room) + STACK_RESERVE;
}

#[inline]
fn has_stack(machine: &Machine) -> bool {
    stack_pointer() > machine.memory.control().stack_limit
}

#[inline(always)]
fn stack_pointer() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}
