//! Links the progs of a snapshot again, and puts its state back.

use std::sync::Arc;

use foldhash::HashMap;

use super::progs::{SavedField, SavedProgs};
use super::{Addresses, Migration, RestoreError, Restored, Snapshot, Wanted, ensure};
use crate::analysis::{Game, Module};
use crate::format::type_from_number;
use crate::link::mutator::{Addon, Origin};
use crate::link::{FieldInfo, ProgsId, Sharing};
use crate::value::Func;
use crate::vm::entities::Entities;
use crate::vm::functions::Dispatch;
use crate::vm::heap::Heap;
use crate::vm::{Error, Host, Machine, Vm};

/// How many progs a snapshot may have, the earlier versions of reloaded addons included.
const MAX_SAVED_PROGS: usize = 4096;

/// What is linked in the place of a saved progs.
struct Replacement {
    addon: Arc<Addon>,
    /// Whether it keeps everything where the saved one did.
    is_same: bool,
}

impl<H: Host> Vm<H> {
    /// Puts a VM that has only just been made in the state of a snapshot, and runs no QuakeC. `find` gives each addon,
    /// or says why not; one that was switched off need not be found. If this fails, the VM is of no further use.
    ///
    /// It gives a warning for whatever a recompiled progs has no place for.
    pub fn restore(
        &mut self,
        snapshot: &Snapshot,
        mut find: impl FnMut(&mut H, Wanted<'_>) -> Result<Arc<Addon>, String>,
    ) -> Result<Vec<String>, RestoreError> {
        if self.is_running() || self.progs().len() > 1 || self.entity_count() > 0 || self.strings.has_made_any() {
            return Err(Error::Refused("only a new VM can be restored".to_owned()).into());
        }
        let base = self.progs()[0].module.clone();
        snapshot.check(&base)?;
        let replacements = snapshot.find_addons(|wanted| find(&mut self.host, wanted))?;
        let mut is_same = vec![snapshot.progs[0].describes(&base)];
        is_same.extend(replacements.iter().map(|replacement| replacement.is_same));
        if is_same.contains(&false) {
            let on = (1..).zip(&replacements).filter(|&(progs, _)| snapshot.is_on(progs));
            let mut on: Vec<_> = on.map(|(progs, own)| (snapshot.progs[progs].number, own.addon.clone())).collect();
            on.sort_by_key(|&(number, _)| number);
            let on: Vec<_> = on.into_iter().map(|(_, addon)| addon).collect();
            self.vet(&on).map_err(|refused| Error::from(refused.error))?;
        }

        // Strings and rows come first, so that an addon which has grown moves no string and no entity.
        let Machine { plan, memory, strings, entities, config, .. } = &mut **self;
        if is_same[0] {
            strings.restore(memory, &snapshot.strings)?;
        }
        *entities = Entities::restore(&snapshot.entities, plan, memory, config.limits.entities)?;
        let has_same_fields = !is_same.contains(&false) && adopt_fields(self, snapshot, &replacements);
        let unused = link_again(self, snapshot, replacements)?;
        let Machine { plan, memory, globals, entities, heap, config, .. } = &mut **self;
        entities.find_fields(plan);
        for (progs, name) in &snapshot.system_copies {
            globals.watch(plan, memory, ProgsId(*progs), name);
        }
        *heap = Heap::restore(&snapshot.heap, memory, config.limits.heap_bytes)?;
        snapshot.objects.restore(self)?;
        let layout = self.memory.layout;
        ensure(snapshot.stack.len() <= (layout.heap - layout.stack) as usize, "locals")?;
        self.memory.copy_from(layout.stack, &snapshot.stack);

        let mut migration = Migration::new(snapshot, self, is_same);
        if has_same_fields && snapshot.addresses == Addresses::of(&layout) && migration.moves_no_function() {
            copy_memory(self, snapshot)?;
        } else {
            migration.move_memory(self)?;
        }
        snapshot.addons.restore(self, &migration, unused)?;
        Ok(migration.into_warnings())
    }
}

impl Snapshot {
    /// How many entities were kept for players.
    pub fn player_slots(&self) -> u32 {
        self.entities.reserved.saturating_sub(1)
    }

    /// Checks what everything else relies on, and that the base is for the same kind of game.
    fn check(&self, base: &Module) -> Restored {
        if self.is_big_endian != cfg!(target_endian = "big") {
            return Err(RestoreError::Unfit("it is from a machine with the other byte order".to_owned()));
        }
        let bytes: u64 = self.progs.iter().map(|progs| 4 * u64::from(progs.slots)).sum();
        let has_globals = self.globals.len() as u64 == bytes && self.linked_globals.len() as u64 == bytes;
        ensure((1..=MAX_SAVED_PROGS).contains(&self.progs.len()) && has_globals && bytes < 1 << 30, "progs")?;
        let mut addons = 0;
        for number in self.progs[1..].iter().filter_map(|progs| progs.number) {
            ensure((1..=addons + 1).contains(&number), "addons")?;
            addons = addons.max(number);
        }
        ensure(addons as usize == self.addons.len(), "addons")?;
        ensure(self.fields.iter().all(|field| (field.3 as usize) < self.progs.len()), "fields")?;
        match (Game::of(self.progs[0].crc), base.game()) {
            (saved, own) if saved == own => Ok(()),
            (saved, own) => {
                let file = base.file_name().escape_debug();
                Err(RestoreError::Unfit(format!("it is of a game for {saved}, and {file} is for {own}")))
            }
        }
    }

    /// The number of a saved progs, if it is the present version of an addon.
    fn current_number(&self, progs: usize) -> Option<u32> {
        self.progs[progs].number.filter(|&own| !self.progs[progs + 1..].iter().any(|later| later.number == Some(own)))
    }

    fn is_on(&self, progs: usize) -> bool {
        self.current_number(progs).is_some_and(|number| self.addons.get(number).is_on)
    }

    fn find_addons(
        &self,
        mut find: impl FnMut(Wanted<'_>) -> Result<Arc<Addon>, String>,
    ) -> Restored<Vec<Replacement>> {
        let (mut replacements, mut missing) = (Vec::new(), Vec::new());
        for (progs, saved) in self.progs.iter().enumerate().skip(1) {
            let origin = saved.number.map_or(Origin::Listed, |number| self.addons.get(number).origin);
            let found = self.current_number(progs).map(|_| find(Wanted { file: &saved.file, origin }));
            match found {
                Some(Ok(addon)) if self.is_on(progs) || saved.describes(&addon.module) => {
                    replacements.push(Replacement {
                        is_same: saved.describes(&addon.module),
                        addon: Arc::new(Addon { origin, ..Addon::clone(&addon) }),
                    })
                }
                Some(Err(why)) if self.is_on(progs) => missing.push((saved.shown(), why)),
                _ => replacements.push(stand_in(saved, origin)?),
            }
        }
        if missing.is_empty() { Ok(replacements) } else { Err(RestoreError::MissingAddons(missing)) }
    }
}

fn stand_in(saved: &SavedProgs, origin: Origin) -> Restored<Replacement> {
    let addon = Addon { origin, ..Addon::plain(saved.stand_in()?) };
    Ok(Replacement { addon: Arc::new(addon), is_same: true })
}

/// Links each progs after as many of the host's function values as it had before it. Gives those values, which
/// lead nowhere yet.
fn link_again<H: Host>(vm: &mut Vm<H>, snapshot: &Snapshot, replacements: Vec<Replacement>) -> Restored<Vec<Func>> {
    let mut unused = Vec::new();
    let mut fill = |machine: &mut Machine, count: usize| -> Restored {
        let known = machine.functions.of_host().len();
        for name in snapshot.host_functions.iter().take(count).skip(known) {
            unused.push(machine.add_routine(name[..].into(), Dispatch::Invalid)?);
        }
        Ok(())
    };
    for (saved, Replacement { addon, .. }) in snapshot.progs[1..].iter().zip(replacements) {
        fill(vm, saved.host_functions_before as usize)?;
        let Some(number) = saved.number else {
            let failed = vm.plan.add(&addon, Sharing::Plain).map_err(Error::from)?;
            let autocvars = vm.autocvars.all.len();
            vm.install(failed, Vec::new());
            vm.autocvars.all.truncate(autocvars);
            vm.plan.retire(failed);
            continue;
        };
        let replaced = vm.addons.loader().numbered(number);
        replaced.into_iter().for_each(|replaced| vm.plan.retire(replaced));
        vm.link_addon(addon.sharing(), addon, replaced.map(|_| number))?;
    }
    fill(vm, usize::MAX)?;
    Ok(unused)
}

/// Gives the fields the offsets that they had, which depend on when each addon came. Says whether that was possible.
fn adopt_fields(machine: &mut Machine, snapshot: &Snapshot, replacements: &[Replacement]) -> bool {
    let info = |SavedField(name, ty, offset, progs): &SavedField| FieldInfo {
        name: name[..].into(),
        ty: type_from_number(*ty),
        offset: *offset,
        progs: ProgsId(*progs),
    };
    let fields: Vec<FieldInfo> = snapshot.fields.iter().map(info).collect();
    let types: HashMap<&[u8], _> = fields.iter().map(|field| (&*field.name, field.ty)).collect();
    let mut declared = replacements.iter().flat_map(|replacement| replacement.addon.module.fields());
    machine.entities.has_shape_of(&snapshot.entities)
        && declared.all(|field| types.get(&*field.name) == Some(&field.ty))
        && machine.plan.adopt_fields(fields, snapshot.field_words)
}

fn copy_memory(machine: &mut Machine, snapshot: &Snapshot) -> Restored {
    ensure(snapshot.published.len() == machine.globals.published_mut().len(), "system globals")?;
    machine.globals.published_mut().copy_from_slice(&snapshot.published);
    machine.memory.copy_from(machine.memory.layout.globals, &snapshot.globals);
    snapshot.entities.restore_rows(machine);
    Ok(())
}
