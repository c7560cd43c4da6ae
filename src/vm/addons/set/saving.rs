//! Addons and their hooks in a snapshot.
//!
//! Chains are derived again. Only the function values that served them are kept, since QuakeC holds some of those.

use std::collections::BTreeSet;

use bstr::BString;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Addons, Loaded, Status};
use crate::link::ProgsId;
use crate::link::mutator::Origin;
use crate::text::Shown;
use crate::value::{Func, Type};
use crate::vm::addons::binding::{Binder, Stubs, Targets, bind};
use crate::vm::snapshot::{Migration, RestoreError, Restored, ensure};
use crate::vm::{Hook, Host, Machine, Vm};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::vm) struct SavedAddons {
    /// By number, from 1.
    addons: Vec<SavedAddon>,
    hooks: Vec<Hook>,
    has_started: bool,
    last_initialised: ProgsId,
    /// The address of each global that has a stub, and that.
    #[serde(rename = "sockets")]
    stubs: BTreeSet<(u32, Func)>,
    /// Each stub, and the function whose chain it is in.
    #[serde(rename = "origins")]
    originals: BTreeSet<(Func, Func)>,
    /// What each shim is for, and its values.
    shims: BTreeSet<(Vec<Func>, Vec<Func>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::vm) struct SavedAddon {
    pub origin: Origin,
    pub is_on: bool,
    suspended: Vec<Hook>,
    initial: BString,
}

/// A saved hook, with the place and the values that it has now.
fn restore_hook(hook: &Hook, machine: &Machine, migration: &Migration<'_>) -> Restored<Hook> {
    let (hooked, hooking) =
        migration.file(hook.target).zip(migration.file(hook.by)).ok_or(RestoreError::Damaged("hooks"))?;
    let name = Shown(&hook.name);
    let Some((Type::Function, global)) = machine.global_info(hook.target, &hook.name) else {
        return Err(RestoreError::Unfit(format!("{hooking} hooks {name:.128}, which {hooked} no longer has")));
    };
    let function = |old| migration.function(old, || format!("part of the hook of {hooking} on {name:.128}"));
    let [displaced, original, installed] = [hook.displaced, hook.original, hook.installed].map(function);
    Ok(Hook { global, displaced: displaced?, original: original?, installed: installed?, ..hook.clone() })
}

impl SavedAddons {
    pub(crate) fn of(machine: &Machine) -> Self {
        let Addons {
            loader,
            hooks,
            last_initialised,
            has_started,
            numbers: _,
            chains: _,
            is_stale: _,
            contains_faults: _,
            faults: _,
        } = &machine.addons;
        let Stubs { of_global, originals, shims, restored, targets: _, events: _, under_way: _ } = &machine.stubs;
        let addon = |Loaded { addon, status, suspended, initial, number: _, progs: _ }: &Loaded| SavedAddon {
            origin: addon.origin,
            is_on: *status != Status::Off,
            suspended: suspended.clone(),
            initial: initial[..].into(),
        };
        Self {
            addons: loader.loaded().iter().map(addon).collect(),
            hooks: hooks.clone(),
            has_started: *has_started,
            last_initialised: *last_initialised,
            stubs: BTreeSet::from_iter(of_global.clone()),
            originals: BTreeSet::from_iter(originals.clone()),
            shims: BTreeSet::from_iter(shims.clone().into_iter().chain(restored.clone())),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.addons.len()
    }

    /// The addon with a number that has been checked.
    pub(crate) fn get(&self, number: u32) -> &SavedAddon {
        &self.addons[number as usize - 1]
    }

    /// The addons must be linked, and memory restored. `unused` has the host's function values that lead nowhere.
    pub(crate) fn restore<H: Host>(&self, vm: &mut Vm<H>, migration: &Migration<'_>, unused: Vec<Func>) -> Restored {
        let hooks = |machine: &Machine, saved: &[Hook]| -> Restored<Vec<Hook>> {
            saved.iter().map(|hook| restore_hook(hook, machine, migration)).collect()
        };
        vm.addons.hooks = hooks(vm, &self.hooks)?;
        for (index, saved) in self.addons.iter().enumerate() {
            let suspended = hooks(vm, &saved.suspended)?;
            let loaded = &mut vm.addons.loader.loaded_mut()[index];
            loaded.suspended = suspended;
            loaded.initial = if migration.is_exact() { saved.initial[..].into() } else { Default::default() };
            loaded.status = match (saved.is_on, self.has_started) {
                (false, _) => Status::Off,
                (true, false) => Status::Waiting,
                (true, true) => Status::On,
            };
        }
        ensure((self.last_initialised.0 as usize) < vm.progs().len(), "addons")?;
        (vm.addons.has_started, vm.addons.last_initialised) = (self.has_started, self.last_initialised);
        self.restore_values(vm, migration, unused.into_iter().collect());
        vm.addons.reorder();
        if vm.stubs.restored.contains_key(&[][..]) {
            Binder { vm, targets: Targets::new() }.nothing()?;
        }
        bind(vm)?;
        for (stub, original) in vm.stubs.originals.clone() {
            if !vm.stubs.targets.contains_key(&stub) {
                vm.redirect(stub, original);
            }
        }
        Ok(())
    }

    /// What served a function or a global that is gone is left unused.
    fn restore_values(&self, machine: &mut Machine, migration: &Migration<'_>, mut unused: HashSet<Func>) {
        let function = |&old: &Func| migration.function(old, String::new).ok();
        let originals = self.originals.iter().filter_map(|(stub, original)| function(stub).zip(function(original)));
        machine.stubs.originals = originals.filter(|(stub, _)| unused.contains(stub)).collect();
        for (address, stub) in &self.stubs {
            let place = migration.global(machine, *address).zip(function(stub));
            let place = place.filter(|(_, stub)| unused.remove(stub));
            machine.stubs.of_global.extend(place);
        }
        for (purpose, values) in &self.shims {
            let purpose: Option<Vec<Func>> = purpose.iter().map(function).collect();
            let values: Option<Vec<Func>> = values.iter().map(|old| unused.take(&function(old)?)).collect();
            machine.stubs.restored.extend(purpose.zip(values));
        }
    }
}
