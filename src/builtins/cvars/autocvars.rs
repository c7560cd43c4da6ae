//! Fills the globals named `autocvar_NAME` from their cvars, and creates the cvars that are missing.

use std::iter::zip;

use foldhash::{HashMap, HashSet};

use super::{Cvar, CvarId, Cvars};
use crate::builtins::{Services, parse_float, parse_int, parse_vector};
use crate::link::mutator::number_text;
use crate::text::Shown;
use crate::value::{Double, Pointer, Str, Type, Value};
use crate::vm::{Autocvar, Fault, Machine, Result, Vm};

/// The time that seeing whether one autocvar is up to date takes, and that of filling it, beside its text's length.
const CHECK_COST: usize = 2;
const FILL_COST: usize = 100;

/// Fills those whose cvars have changed. A value that QuakeC has written lasts until then, as on other engines.
pub(super) fn fill_all<H: Services>(vm: &mut Vm<H>) -> Result<()> {
    let (machine, cvars) = (&mut vm.machine, &mut vm.host.state().cvars);
    if machine.autocvars.version == Some(cvars.version) {
        return Ok(());
    }
    let mut all = std::mem::take(&mut machine.autocvars.all);
    machine.charge_for(CHECK_COST * all.len());
    let mut filled = HashSet::default();
    renew_defaults(machine, cvars, &all);
    let outcome = all.iter_mut().try_for_each(|autocvar| {
        follow(machine, cvars, autocvar).map(|is_filled| filled.extend(is_filled.then_some(autocvar.global.0)))
    });
    machine.autocvars.all = all;
    machine.autocvars.version = outcome.is_ok().then_some(cvars.version);
    if !filled.is_empty() {
        keep_in_range(machine, &filled)?.into_iter().for_each(|warning| vm.warn_once(warning));
    }
    outcome
}

/// Where an addon that was just reloaded has another default for a cvar than its old version gave it, the new one
/// counts, and becomes the value unless somebody has set another.
fn renew_defaults(machine: &Machine, cvars: &mut Cvars, all: &[Autocvar]) {
    if all.last().is_none_or(|last| last.source.is_some()) {
        return;
    }
    let retired = machine.progs().iter().filter(|unit| unit.is_retired).flat_map(|unit| {
        let settings = unit.module.globals().filter(|(name, symbol)| symbol.cvar(name).is_some());
        settings.map(|(_, symbol)| machine.slot_address(unit.id, symbol.slot))
    });
    let retired: HashSet<u32> = retired.collect();
    let old = all.iter().filter(|own| own.source.is_some() && retired.contains(&own.global.0));
    let old: HashMap<&[u8], &Autocvar> = old.map(|own| (&*own.cvar, own)).collect();
    for new in all.iter().filter(|own| own.source.is_none()) {
        let Some((old, id)) = old.get(&*new.cvar).zip(cvars.find(&new.cvar)) else { continue };
        let (old, new_default) = (compiled_text(machine, old), compiled_text(machine, new));
        if cvars.get(id).default.as_deref() == Some(&old) && !cvars.is_engines(id) && old != new_default {
            if cvars.text(id) == old {
                // If there is no room, the old value stays.
                cvars.set(&new.cvar, &new_default).ok();
            }
            cvars.bytes = cvars.bytes + new_default.len() - old.len();
            cvars.all[id.0 as usize].default = Some(new_default.into());
        }
    }
}

/// Gives whether it had to be filled.
fn follow(machine: &mut Machine, cvars: &mut Cvars, autocvar: &mut Autocvar) -> Result<bool> {
    let is_current = |(at, version): (u32, u64)| cvars.all.get(at as usize).is_some_and(|cvar| cvar.version == version);
    if autocvar.source.is_some_and(is_current) {
        return Ok(false);
    }
    let id = find_or_create(machine, cvars, autocvar)?;
    fill(machine, autocvar, cvars.get(id))?;
    autocvar.source = Some((id.0, cvars.get(id).version));
    Ok(true)
}

/// Brings the settings at the addresses `filled` into the ranges that their manifests give, and gives a warning for
/// each that was outside. The cvar stays as it is, since others may read it too.
fn keep_in_range(machine: &mut Machine, filled: &HashSet<u32>) -> Result<Vec<String>> {
    let described =
        machine.addons().iter().filter(|own| own.addon.manifest.as_ref().is_some_and(|it| !it.settings.is_empty()));
    let mut warnings = Vec::new();
    for (progs, addon) in Vec::from_iter(described.map(|own| (own.progs, own.addon.clone()))) {
        machine.charge_for(2 * CHECK_COST * addon.module.progs().global_defs.len());
        for setting in addon.settings() {
            let (ty, address) = (setting.symbol.ty, machine.slot_address(progs, setting.symbol.slot));
            let Some(range) = setting.range().filter(|_| filled.contains(&address)) else { continue };
            let (bytes, mut words) = (machine.bytes_mut(Pointer(address), 4 * ty.words() as usize)?, [0; 3]);
            zip(&mut words, bytes.chunks(4)).for_each(|(word, bytes)| *word = u32::read(bytes));
            let inside = setting.clamp(words);
            if inside != words {
                zip(inside, bytes.chunks_mut(4)).for_each(|(word, bytes)| word.write(bytes));
                let (name, user) = (Shown(setting.name), addon.name().escape_debug());
                let (given, taken) = (number_text(ty, words), number_text(ty, inside));
                warnings.push(format!("{name} must be {range}, so {user} takes {given} as {taken}"));
            }
        }
    }
    Ok(warnings)
}

/// The value that the global was compiled with is the cvar's default, unless it has one.
fn find_or_create(machine: &Machine, cvars: &mut Cvars, autocvar: &Autocvar) -> Result<CvarId> {
    match cvars.find(&autocvar.cvar) {
        Some(id) if cvars.get(id).default.is_some() => Ok(id),
        _ => cvars.register(&autocvar.cvar, &compiled_text(machine, autocvar)).map_err(Fault::limit),
    }
}

fn compiled_text(machine: &Machine, autocvar: &Autocvar) -> Vec<u8> {
    match autocvar.ty {
        Type::String => machine.string(Str(autocvar.compiled[0])).to_vec(),
        ty => number_text(ty, autocvar.compiled).into_bytes(),
    }
}

fn fill(machine: &mut Machine, autocvar: &Autocvar, cvar: &Cvar) -> Result<()> {
    machine.charge_for(FILL_COST + super::COST_PER_BYTE * cvar.text.len());
    // An integer has more digits than the cvar's float, which is left with the other ways to write a number.
    let integer = || Some(parse_int(&cvar.text)).filter(|&decimal| decimal != 0).unwrap_or(cvar.value as i64);
    match autocvar.ty {
        Type::String => {
            // After a game is loaded, each autocvar is filled again, and that must make no new string.
            if machine.string(Str::read(machine.bytes(autocvar.global, Str::BYTES)?)) == cvar.text {
                return Ok(());
            }
            let string = if cvar.text.is_empty() { Str::NULL } else { machine.intern(&cvar.text)? };
            store(machine, autocvar, string)
        }
        Type::Vector => store(machine, autocvar, parse_vector(&cvar.text)),
        Type::Double => store(machine, autocvar, Double(parse_float(&cvar.text))),
        Type::Int | Type::Uint => store(machine, autocvar, integer() as i32),
        Type::Int64 | Type::Uint64 => store(machine, autocvar, integer()),
        _ => store(machine, autocvar, cvar.value),
    }
}

fn store<T: Value>(machine: &mut Machine, autocvar: &Autocvar, value: T) -> Result<()> {
    machine.bytes_mut(autocvar.global, T::BYTES).map(|bytes| value.write(bytes))
}
