//! The functions that engines, maps and hosts start, and when.

use foldhash::{HashMap, HashSet};

use super::Chance;
use super::links::Hook;
use crate::analysis::outline::{Action, Outline};
use crate::check::input::Input;
use crate::check::loaded::{Function, Loaded};
use crate::check::search::Search;
use crate::link::ProgsId;
use crate::link::mutator::Target as Hooked;
use crate::target::Target;
use crate::value::Type;

/// What runs as a level or a frame starts, itself or as a hook.
const EARLY: [&str; 6] = ["FTE_init", "init", "initents", "worldspawn", "StartFrame", "enable"];
/// Only a server inside a client calls this, and that has builtins which a dedicated one lacks.
const DEBUG_DRAWING: &str = "SV_AddDebugPolygons";

pub(super) fn entries(loaded: &Loaded, searches: &[Search], hooks: &[Hook]) -> Vec<(Function, Chance)> {
    let mut entries = Vec::new();
    for (progs, input) in loaded.all() {
        let named = by_name(loaded, progs).into_iter();
        entries.extend(named.filter_map(|(name, chance)| Some(((progs, input.function(name.as_bytes())?), chance))));
    }
    for hook in hooks.iter().filter(|hook| matches!(hook.target, Hooked::Host(_))) {
        let chance = match hook.name {
            b"enable" | b"map_entity" => Chance::LOADING,
            // No other engine raises these, so a merge leaves them out or refuses them.
            b"chat" | b"command" => Chance::LATER & Chance::on(Target::Multiprogs),
            b"receive" => Chance::MAYBE,
            _ => Chance::LATER,
        };
        entries.push(((hook.progs, hook.function), chance));
    }
    entries.extend(listed_classes(loaded).into_iter().map(|class| (class, Chance::LOADING)));
    for search in searches.iter().filter(|search| search.lookup.escapes) {
        entries.extend(search.found.iter().filter_map(|&found| Some((loaded.function_in(found)?, Chance::MAYBE))));
    }
    let known: HashSet<Function> = entries
        .iter()
        .map(|&(function, _)| function)
        .chain(hooks.iter().map(|hook| (hook.progs, hook.function)))
        .collect();
    for (progs, input) in loaded.all() {
        let others = input.functions().filter(|&function| !known.contains(&(progs, function)));
        entries.extend(others.filter_map(|own| Some(((progs, own), as_class(input, progs, own)? & Chance::LOADING))));
    }
    entries
}

fn by_name(loaded: &Loaded, progs: ProgsId) -> Vec<(&'static str, Chance)> {
    let start = if loaded.is_early(progs) { Chance::LOADING } else { Chance::MAYBE };
    let mut names = vec![("FTE_init", start), ("MissingFunc", Chance::MAYBE)];
    names.extend(loaded.startup(progs).iter().map(|&name| (name, start)));
    names.extend(loaded.is_early(progs).then_some(("initents", start)));
    if progs == ProgsId::BASE {
        // Only an engine that loads addons starts a game as it does them.
        let hosts = Chance::on_each(Target::loads_addons);
        names.iter_mut().for_each(|(_, chance)| *chance = *chance & hosts);
        names.extend(["worldspawn", "spawnfunc_worldspawn"].map(|name| (name, Chance::LOADING)));
        names.extend(loaded.entry_points().map(|name| (name, Chance::LATER)));
        for target in Target::ALL {
            let callbacks = target.callbacks().filter(|name| !EARLY.contains(name) && *name != "main");
            let limit = |name| if name == DEBUG_DRAWING { Chance::MAYBE } else { Chance::SURE };
            names.extend(callbacks.map(|name| (name, Chance::LATER & Chance::on(target) & limit(name))));
        }
    }
    names
}

/// The chance that a map has a function as a class.
fn as_class(input: &Input, progs: ProgsId, function: u32) -> Option<Chance> {
    match () {
        () if input.module.has_parameters(function) => None,
        () if input.is_named_like_class(function) => Some(Chance::SOMETIMES),
        () if !input.graph.is_unreferenced(function) => precaches_for_self(input, function).then_some(Chance::UNUSED),
        () if progs != ProgsId::BASE && input.is_spawn_function(function) => Some(Chance::MAYBE),
        () => Some(Chance::UNUSED),
    }
}

/// Whether a function does what spawn functions do, so that a map may well have it as a class.
fn precaches_for_self(input: &Input, function: u32) -> bool {
    let (module, mut callees) = (&input.module, input.graph.calls(function).iter().filter_map(|&(_, callee)| callee));
    callees.any(|callee| matches!(module.builtin_number(callee), Some(19 | 20 | 75 | 76)))
        && module.global(b"self").is_some_and(|this| {
            module.instructions(function).any(|(_, instruction)| instruction.operands[0] == this.slot)
        })
}

/// The game's spawn functions that a manifest lists under `spawns`.
pub(super) fn listed_classes(loaded: &Loaded) -> Vec<Function> {
    let addons = loaded.all().filter_map(|(progs, _)| loaded.addon(progs));
    let classes = addons.flat_map(|addon| addon.entries(|manifest| &manifest.spawns));
    let resolve = |class: &str| match loaded.forecast.lineup.resolve(class.as_bytes(), loaded.builtins)? {
        Hooked::Function(progs, function) => Some((progs, function)),
        _ => None,
    };
    classes.filter_map(|class| resolve(&class.text)).collect()
}

/// The variables of a progs that are assigned as a level or a frame starts, each with the function if only one does that.
pub(super) fn early_writers(input: &Input, outline: &Outline, own_hooks: &[&Hook]) -> HashMap<u32, Option<u32>> {
    let hooks = own_hooks.iter().filter(|hook| EARLY.iter().any(|name| name.as_bytes() == hook.name));
    let early = input.graph.called_from(input.functions_named(&EARLY).chain(hooks.map(|hook| hook.function)));
    let mut writers = HashMap::default();
    for function in early.ones().map(|function| function as u32) {
        for step in outline.steps_of(function) {
            if let Action::Assign(slot, _) = outline.steps()[step as usize].action {
                let writer = writers.entry(slot).or_insert(Some(function));
                *writer = writer.filter(|&writer| writer == function);
            }
        }
    }
    writers
}

/// The fields that only this addon has, and that it never assigns.
pub(super) fn unwritten_fields(loaded: &Loaded, progs: ProgsId, outline: &Outline) -> HashSet<u32> {
    if progs == ProgsId::BASE {
        return HashSet::default();
    }
    let others = loaded.all().filter(|&(other, _)| other != progs);
    let theirs: HashSet<_> = others.flat_map(|(_, input)| input.module.fields()).map(|field| &field.name).collect();
    let own = loaded.get(progs).module.fields().iter().filter(|field| !theirs.contains(&field.name));
    let mut unwritten: HashSet<u32> = own.map(|field| field.offset).collect();
    let fields = loaded.get(progs).module.fields().iter();
    let vectors: HashSet<u32> = fields.filter(|field| field.ty == Type::Vector).map(|field| field.offset).collect();
    for step in outline.steps() {
        match step.action {
            Action::Store { field: Some(offset), .. } => {
                let words = if vectors.contains(&offset) { 3 } else { 1 };
                (0..words).for_each(|word| _ = unwritten.remove(&offset.wrapping_add(word)));
            }
            Action::Store { field: None, .. } => return HashSet::default(),
            _ => {}
        }
    }
    unwritten
}
