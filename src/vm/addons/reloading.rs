//! Replaces an addon with a new version of it, keeping its state by name.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::binding::bind;
use super::cleanup::replace_functions;
use super::set::{Loaded, Status};
use super::switching::{check_is_between_calls, link_and_initialise, vet_in_place_of};
use super::transaction::transaction;
use crate::analysis::{GAME_PREFIX, Module, Symbol};
use crate::link::ProgsId;
use crate::link::mutator::Addon;
use crate::value::{Func, Type};
use crate::vm::{Error, Hook, Host, Machine, Vm};

impl<H: Host> Vm<H> {
    /// Replaces the addon of this name between frames. If this fails, nothing has changed.
    ///
    /// The new version runs its `FTE_init` and `init`, and no `initents`: it takes over the old one's number, entities
    /// and fields, and each global that has changed since the old one's `init`. Stored functions follow by name.
    pub fn reload(&mut self, addon: Arc<Addon>) -> Result<ProgsId, Error> {
        check_is_between_calls(self)?;
        let old = self.addons.earlier_version(&addon)?.clone();
        if old.is_enabled() {
            vet_in_place_of(self, Some(old.progs), std::slice::from_ref(&addon), |_| true)
                .map_err(|refused| refused.error)?;
        }
        transaction(self, |vm| replace(vm, &old, addon))
    }
}

pub(super) fn replace<H: Host>(vm: &mut Vm<H>, old: &Loaded, addon: Arc<Addon>) -> Result<ProgsId, Error> {
    let addon = Arc::new(Addon { origin: old.addon.origin, ..Addon::clone(&addon) });
    if addon.module.progs() == old.addon.module.progs() && links_alike(&old.addon, &addon) {
        vm.addons.replace(old.progs, addon);
        apply_ranges(vm, old, old.progs);
        bind(vm)?;
        return Ok(old.progs);
    }
    // The new `init` must find the game without the old version's raw hooks.
    vm.addons.suspend_hooks(old.progs);
    vm.addons.set_status(old.progs, Status::Off);
    bind(vm)?;
    let old_hooks = vm.addons.take_suspended(old.progs);
    forget_retyped_fields(vm, old, &addon.module);
    vm.plan.retire(old.progs);
    vm.addons.set_status(old.progs, Status::Waiting);
    let progs = link_and_initialise(vm, addon, Some(old.number))?;

    carry_globals(vm, old, progs);
    apply_ranges(vm, old, progs);
    let mut successors = successors(vm, old.progs, progs);
    carry_hooks(vm, old_hooks, progs, &mut successors);
    replace_functions(vm, old.progs, |function| successors.get(&function).copied());
    let Machine { addons, memory, plan, .. } = &mut **vm;
    addons.move_hooks_on(&memory.layout, old.progs, &plan.units()[progs.0 as usize], &successors);
    if !old.is_enabled() {
        vm.addons.suspend_hooks(progs);
    }
    vm.addons.set_status(progs, old.status);
    bind(vm)?;
    Ok(progs)
}

/// Whether two manifests of one progs make no difference to linking it.
fn links_alike(old: &Addon, new: &Addon) -> bool {
    let optional =
        |addon: &Addon| Vec::from_iter(addon.entries(|own| &own.optional).iter().map(|own| own.text.clone()));
    old.sharing() == new.sharing() && (!new.has_game_names || optional(old) == optional(new))
}

/// Has the settings filled again whose ranges have changed.
fn apply_ranges(machine: &mut Machine, old: &Loaded, new: ProgsId) {
    let Some(addon) = machine.addon(new).map(|loaded| loaded.addon.clone()) else { return };
    let before: HashMap<_, _> = old.addon.settings().into_iter().map(|own| (own.name, (own.min, own.max))).collect();
    let changed = addon.settings().into_iter().filter(|own| before.get(own.name) != Some(&(own.min, own.max)));
    let addresses: HashSet<u32> = changed.map(|own| machine.slot_address(new, own.symbol.slot)).collect();
    for autocvar in machine.autocvars.all.iter_mut().filter(|autocvar| addresses.contains(&autocvar.global.0)) {
        (autocvar.source, machine.autocvars.version) = (None, None);
    }
}

/// A field that only this addon has may change its type. It then starts at zero.
fn forget_retyped_fields(machine: &mut Machine, old: &Loaded, new: &Module) {
    let is_retyped = |name: &[u8], ty: Type| machine.field_info(name).is_some_and(|known| known.ty != ty);
    let retyped = new.fields().iter().filter(|field| is_retyped(&field.name, field.ty));
    let mut retyped: HashSet<&[u8]> = retyped.map(|field| &*field.name).collect();
    let others = machine.progs().iter().filter(|unit| !unit.is_retired && unit.id != old.progs);
    for field in others.flat_map(|unit| unit.module.fields()) {
        retyped.remove(&*field.name);
    }
    let is_component = |name: &[u8]| matches!(name, [vector @ .., b'_', b'x'..=b'z'] if retyped.contains(vector));
    machine.plan.forget_fields(|field| retyped.contains(&*field.name) || is_component(&field.name));
}

/// A global that the game has not changed takes the new version's value, so that editing one has an effect.
fn carry_globals(machine: &mut Machine, old: &Loaded, new: ProgsId) {
    let (old_module, new_module) = (&old.addon.module, machine.unit(new).module.clone());
    for (name, from) in old_module.globals().filter(|(name, _)| !name.starts_with(GAME_PREFIX)) {
        let is_alike = |to: &Symbol| to.ty == from.ty && new_module.usage(to.slot).is_settable();
        let Some(to) = new_module.global(name).filter(is_alike) else { continue };
        let (source, target) = (machine.slot_address(old.progs, from.slot), machine.slot_address(new, to.slot));
        let (start, length) = (4 * from.slot as usize, 4 * from.ty.words() as usize);
        let value = machine.memory.bytes(source, length).to_vec();
        let linked = |word: u32| machine.linked_value(source + 4 * word).to_le_bytes();
        let is_unchanged = match old.initial.get(start..start + length) {
            Some(initial) => *initial == value,
            None => (0..from.ty.words()).flat_map(linked).eq(value.iter().copied()),
        };
        let is_system = machine.globals.is_system(from.slot);
        let is_hooked = to.ty == Type::Function
            && (new_module.initial(to.slot) != 0 || machine.memory.read::<Func>(target) != Func::NULL);
        if !is_unchanged && !is_system && !is_hooked {
            machine.memory.copy_from(target, &value);
        }
    }
}

/// For each function of the old version, the one of the same name in the new.
fn successors(machine: &Machine, old: ProgsId, new: ProgsId) -> HashMap<Func, Func> {
    let named = |progs: ProgsId| {
        let unit = machine.unit(progs);
        let indices = 1..unit.module.progs().functions.len() as u32;
        indices
            .map(|index| (unit.module.function_name(index), unit.function(index)))
            .filter(|(name, _)| !name.is_empty())
    };
    let new: HashMap<&[u8], Func> = named(new).collect();
    named(old).filter_map(|(name, function)| Some((function, *new.get(name)?))).collect()
}

/// The new `init` has attached its own raw hooks, which take the places of the old. Later ones follow by name.
fn carry_hooks(machine: &mut Machine, old_hooks: Vec<Hook>, new: ProgsId, successors: &mut HashMap<Func, Func>) {
    let mut carried = Vec::new();
    for old in old_hooks {
        let same_name = successors.get(&old.installed).copied();
        let candidates = || machine.addons.hooks().iter().filter(|hook| hook.by == new && hook.global == old.global);
        let fresh = candidates().find(|hook| Some(hook.installed) == same_name).or_else(|| candidates().next());
        let is_foreign = machine.function_progs(old.installed) != Some(old.by);
        let installed = match fresh.map(|fresh| fresh.installed) {
            _ if !old.is_from_init && is_foreign => Some(old.installed),
            _ if !old.is_from_init && same_name.is_some() => same_name,
            fresh => fresh,
        };
        if !is_foreign {
            successors.insert(old.installed, installed.unwrap_or(old.original));
        }
        carried.extend(installed.map(|installed| Hook { by: new, installed, ..old }));
    }
    machine.addons.resume_hooks(carried);
}
