//! Derives, from the addons that are on, where each hooked function value leads.
//!
//! A hooked function's value is redirected to its outermost hook, so values stored earlier are caught too. Each
//! `parent__NAME` holds a *stub*: a value with no code of its own, which is redirected to the next link. No host code
//! stands between wrappers, so compiled code inlines through them. A *shim* is a link that the host runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::raw::{RawChain, RawLink, Stage, functions_of, is_in_chain, raw_chains, saved_in, stages, take_raw_chain};
use super::set::Status;
use super::watching::UnderWay;
use crate::link::ProgsId;
use crate::link::mutator::{Chain, HostEvent, Link, Target};
use crate::value::Func;
use crate::vm::functions::Dispatch;
use crate::vm::{Host, Result, Vm};

/// The time that binding one link of a chain takes.
const LINK_COST: usize = 400;

impl<H: Host> Vm<H> {
    /// Brings the chains up to date with what QuakeC has loaded and hooked, unless a call is running.
    #[inline]
    pub(in crate::vm) fn bind_between_calls(&mut self) {
        if self.addons.is_stale && !self.is_running() {
            attach_waiting(self);
        }
    }
}

#[cold]
fn attach_waiting<H: Host>(vm: &mut Vm<H>) {
    // An addon that is being enabled attaches its hooks after its `init`.
    if vm.addons.has_started && vm.roots.transactions == 0 {
        let waiting = vm.addons().iter().filter(|loaded| loaded.status == Status::Waiting);
        for progs in waiting.map(|loaded| loaded.progs).collect::<Vec<ProgsId>>() {
            vm.addons.set_status(progs, Status::On);
        }
    }
    if let Err(fault) = bind(vm) {
        vm.warn_once(format!("hooks cannot be attached: {fault}"));
    }
}

pub(super) fn declared_chains<H: Host>(vm: &Vm<H>) -> Arc<[Chain]> {
    vm.addons.chains(|| vm.linker.resolver(vm.progs()[0].module.game()))
}

/// Derives every chain again.
pub(super) fn bind<H: Host>(vm: &mut Vm<H>) -> Result<()> {
    let (chains, mut raw_chains) = (declared_chains(vm), raw_chains(vm));
    let cost = (2 * chains.len() + vm.running_progs().len()) * (raw_chains.len() + 16);
    vm.charge_for(cost);
    vm.addons.note_binding(chains.clone());
    vm.stubs.events.clear();
    let mut binder = Binder { vm, targets: Targets::new() };
    binder.silence_events()?;
    binder.pass_zeros()?;
    for chain in chains.iter() {
        binder.bind(Some(chain), take_raw_chain(binder.vm, &mut raw_chains, chain))?;
    }
    raw_chains.into_iter().try_for_each(|raw| binder.bind(None, Some(raw)))?;
    binder.watch_deaths()?;
    binder.watch_late_spawns()?;

    let targets = binder.targets;
    for value in std::mem::take(&mut vm.stubs.targets).into_keys().filter(|value| !targets.contains_key(value)) {
        let original = vm.stubs.original(value);
        vm.redirect(value, original);
    }
    targets.iter().for_each(|(&value, &routine)| vm.redirect(value, routine));
    vm.charge_for(LINK_COST * targets.len());
    vm.stubs.targets = targets;
    Ok(())
}

/// Works out the redirections of all chains, and makes the stubs and shims that those need.
pub(super) struct Binder<'a, H> {
    pub vm: &'a mut Vm<H>,
    pub targets: Targets,
}

impl<H: Host> Binder<'_, H> {
    /// An event can be raised before anything is attached, and then does nothing.
    fn silence_events(&mut self) -> Result<()> {
        let running = self.vm.running_progs().iter().filter_map(|&progs| self.vm.addon(progs));
        let slots = running.flat_map(|loaded| loaded.addon.events.iter().map(|event| (loaded.progs, event.slot)));
        for (progs, slot) in slots.collect::<Vec<_>>() {
            let (nothing, address) = (self.nothing()?, self.vm.slot_address(progs, slot));
            self.fill_with_stub(address, nothing, nothing)?;
        }
        Ok(())
    }

    /// Fills the game's names that are stored as callbacks although they take arguments. Those of addons that are off or
    /// replaced count too, as entities may still hold their values.
    fn pass_zeros(&mut self) -> Result<()> {
        let all = self.vm.progs().iter().flat_map(|unit| unit.zeroing.iter().map(|&own| (unit.id, own)));
        for (progs, zeroing) in Vec::from_iter(all) {
            let ([shim, stub], address) = (self.with_zeros(zeroing)?, self.vm.slot_address(progs, zeroing.own));
            self.vm.memory.write(address, stub);
            self.targets.insert(stub, shim);
        }
        Ok(())
    }

    fn bind(&mut self, chain: Option<&Chain>, mut raw: Option<RawChain>) -> Result<()> {
        let functions = chain.map(|chain| functions_of(self.vm, chain)).unwrap_or_default();
        let original = match raw.as_ref().map(|raw| raw.original).or(functions.first().copied()) {
            Some(original) => original,
            None => self.nothing()?,
        };
        // The outermost routine so far, and the outermost that a mutator declares, which stored values lead to.
        let (mut head, mut declared) = (original, None);
        for stage in stages(self.vm, chain, raw.as_ref()) {
            match (stage, &mut raw, chain) {
                (Stage::Wrapper(link), raw, Some(chain)) => {
                    head = self.bind_wrapper(chain, link, original, head)?;
                    declared = Some(head);
                    raw.iter_mut().for_each(|raw| raw.cover(head));
                }
                (Stage::Raw(at), Some(raw), _) => head = raw.stack(at, head),
                _ => {}
            }
        }
        if let Some(chain) = chain.filter(|chain| !chain.listeners.is_empty()) {
            let [shim, inner] = self.with_listeners(chain, original)?;
            self.targets.insert(inner, head);
            (head, declared) = (shim, Some(shim));
            raw.iter_mut().for_each(|raw| raw.cover(head));
        }
        self.targets
            .extend(declared.into_iter().flat_map(|routine| functions.iter().map(move |&value| (value, routine))));
        if let Some(raw) = raw {
            self.bind_raw(&raw, head)?;
        }
        let Some(chain) = chain else { return Ok(()) };
        if let Target::Host(event) = chain.target {
            self.vm.stubs.events.push((event, head));
        }
        chain.raisers.iter().try_for_each(|&(progs, slot)| {
            let address = self.vm.slot_address(progs, slot);
            self.fill_with_stub(address, original, head).map(drop)
        })
    }

    /// Gives the routine that runs the wrapper.
    fn bind_wrapper(&mut self, chain: &Chain, link: &Link, original: Func, below: Func) -> Result<Func> {
        let (wrapper, module) =
            (self.vm.unit(link.progs).function(link.hook.function), &self.vm.unit(link.progs).module);
        let Some(parent) = link.hook.parent.map(|slot| self.vm.slot_address(link.progs, slot)) else {
            return Ok(wrapper);
        };
        let declared = link.hook.parameters(module);
        // A builtin also looks at how many arguments it is given.
        let is_builtin = matches!(chain.target, Target::Builtin(_));
        if declared >= chain.arguments || (!is_builtin && link.hook.leaves_further_arguments(module)) {
            self.fill_with_stub(parent, original, below)?;
            return Ok(wrapper);
        }
        let [exit, entry, inner] = self.bypass(chain, wrapper, declared, original)?;
        self.fill_with_stub(parent, original, exit)?;
        self.targets.insert(inner, below);
        Ok(entry)
    }

    /// Fills a global with its stub, which is to lead to `routine`.
    fn fill_with_stub(&mut self, address: u32, original: Func, routine: Func) -> Result<Func> {
        let stub = match self.vm.stubs.of_global.get(&address) {
            Some(&stub) => stub,
            None => self.new_stub(original)?,
        };
        self.vm.stubs.of_global.insert(address, stub);
        self.vm.stubs.originals.insert(stub, original);
        self.vm.memory.write(address, stub);
        self.targets.insert(stub, routine);
        Ok(stub)
    }

    pub(super) fn new_stub(&mut self, original: Func) -> Result<Func> {
        let name = self.vm.function_name(original).into();
        let stub = self.vm.add_routine(name, Dispatch::Invalid)?;
        self.vm.stubs.originals.insert(stub, original);
        Ok(stub)
    }

    /// Makes each hook of a chain that has been stacked call on to the right routine, and its global lead to `head`.
    fn bind_raw(&mut self, chain: &RawChain, head: Func) -> Result<()> {
        let searched = |link: &RawLink| self.vm.unit(link.hook.by).module.slot_count() as usize;
        let each = LINK_COST + 4 * (chain.links.len() + self.vm.running_progs().len());
        let cost = chain.links.iter().map(|link| each + 4 * searched(link)).sum();
        self.vm.charge_for(cost);
        // One that is on has the last word, as an addon may attach a hook anew while the old is suspended.
        let links = |is_on: bool| chain.links.iter().filter(move |link| link.is_on == is_on);
        self.targets.extend(
            links(false)
                .chain(links(true))
                .filter(|link| link.is_exclusive)
                .map(|link| (link.hook.installed, link.leads_to)),
        );
        let lead = |targets: &Targets, value: Func| targets.get(&value).copied().unwrap_or(value);
        let mut saved = Vec::new();
        for link in links(true) {
            let variables = saved_in(self.vm, &link.hook);
            // What it saved cannot be found, so the value itself has to lead on.
            if variables.is_empty() && is_in_chain(self.vm, chain, link.hook.displaced) {
                self.targets.insert(link.hook.displaced, link.below);
            }
            saved.push((link, variables));
        }
        for (link, variables) in saved {
            let Some(&first) = variables.first() else { continue };
            let displaced = link.hook.displaced;
            let is_stub = self.vm.stubs.original(displaced) != displaced;
            if is_stub || (lead(&self.targets, displaced) != link.below && is_in_chain(self.vm, chain, displaced)) {
                let stub = self.fill_with_stub(first, chain.original, link.below)?;
                variables.into_iter().for_each(|address| self.vm.memory.write(address, stub));
                let cost = 4 * self.vm.addons.hooks().len();
                self.vm.charge_for(cost);
                self.vm.addons.set_displaced(&link.hook, stub);
            }
        }
        let global = chain.links[0].hook.global.0;
        // The game may have assigned its own variable since.
        if is_in_chain(self.vm, chain, self.vm.memory.read(global)) {
            let top = links(true).next_back().map_or(chain.original, |link| link.hook.installed);
            self.vm.memory.write(global, top);
            if lead(&self.targets, top) != head {
                self.fill_with_stub(global, chain.original, head)?;
            }
        }
        self.targets.retain(|value, routine| value != routine);
        Ok(())
    }
}

/// The routine that each redirected value leads to.
pub(super) type Targets = BTreeMap<Func, Func>;

/// The function values that serve chains. A VM never drops a function, so each is made once and used again.
#[derive(Default)]
pub(in crate::vm) struct Stubs {
    pub(super) targets: Targets,
    /// The stub of each global that has one, by its address.
    pub(super) of_global: HashMap<u32, Func>,
    /// For each stub, the function whose chain it is in. It leads there when it is not in use.
    pub(super) originals: HashMap<Func, Func>,
    /// The values of each shim, the last that was made first, by the functions that tell it from the others.
    pub(super) shims: HashMap<Vec<Func>, Vec<Func>>,
    /// The same for those that a restored game had, and has not needed since.
    pub(super) restored: HashMap<Vec<Func>, Vec<Func>>,
    /// The outermost routine for each host event that is hooked.
    pub(super) events: Vec<(HostEvent, Func)>,
    pub(super) under_way: UnderWay,
}

impl Stubs {
    /// The game's function that a value in a chain stands for, such as that of a `parent__NAME`. Any other value is
    /// given back.
    pub(crate) fn original(&self, value: Func) -> Func {
        self.originals.get(&value).copied().unwrap_or(value)
    }
}
