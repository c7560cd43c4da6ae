//! Functions, globals and fields that two progs both take for their own.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::hooks::order_advice;
use crate::analysis::name_at;
use crate::analysis::trace::{Access, Call, Origin, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::input::Input;
use crate::check::loaded::Function;
use crate::check::report::{Findings, list};
use crate::isa::Meaning;
use crate::link::{ALWAYS_SHARED, ProgsId, Sharing};
use crate::target;
use crate::text::Shown;
use crate::value::Type;

const SPAWN: (u32, &str) = (14, "spawn");

pub(super) fn check(context: &Context, findings: &mut Findings) {
    for (progs, function) in left_to_the_host(context) {
        unused_entry_point(context, context.loaded.get(progs), function, findings);
    }
    for (progs, _) in context.loaded.all().skip(1) {
        stale_globals(context, progs, findings);
        borrowed_fields(context, progs, findings);
    }
}

pub(super) fn check_spawn_functions(context: &Context, findings: &mut Findings) {
    left_to_the_host(context).into_iter().for_each(|(progs, own)| shadowed_spawn(context, progs, own, findings));
}

/// The functions of addons that only a map or an engine could call.
fn left_to_the_host(context: &Context) -> Vec<Function> {
    let found = context.searches.iter().flat_map(|search| &search.found);
    let looked_up: HashSet<_> = found.map(|(progs, symbol)| (*progs, symbol.slot)).collect();
    let mut functions = Vec::new();
    for (progs, input) in context.loaded.all().skip(1) {
        let is_looked_up = |function| {
            let symbol = input.module.global(input.module.function_name(function));
            symbol.is_some_and(|symbol| looked_up.contains(&(progs, symbol.slot)))
        };
        let hooks: HashSet<u32> = context.loaded.declared(progs).iter().map(|hook| hook.function).collect();
        let is_left = |&own: &u32| input.may_be_entered(own) && !hooks.contains(&own) && !is_looked_up(own);
        functions.extend(input.functions().filter(is_left).map(|function| (progs, function)));
    }
    functions
}

fn unused_entry_point(context: &Context, input: &Input, function: u32, findings: &mut Findings) {
    let is_it = |name: &&str| name.as_bytes() == input.module.function_name(function);
    if let Some(name) = context.loaded.entry_points().find(is_it)
        && input.module.instructions(function).any(|(_, instruction)| instruction.meaning() != Meaning::Return)
    {
        let message = format!("nothing calls the {name} of {}: only the game's is an entry point", input.file());
        let help = format!("Rename it on__{name}, or hook the game's with externset.");
        findings.add(Rule::UnusedEntryPoint, input.at_function(function), message).help(help);
    }
}

fn shadowed_spawn(context: &Context, progs: ProgsId, function: u32, findings: &mut Findings) {
    let input = context.loaded.get(progs);
    let name = input.module.function_name(function);
    let looks_like_class = name.contains(&b'_') && !name.iter().any(u8::is_ascii_uppercase);
    let has_class = |(_, other): &(ProgsId, &Input)| {
        other.function(name).filter(|&own| other.module.has_code(own)).is_some_and(|own| {
            let may_be_class = other.is_spawn_function(own) || (looks_like_class && other.may_be_entered(own));
            other.is_named_like_class(own) || (may_be_class && source_file(input, function) != source_file(other, own))
        })
    };
    let is_start_up = [&b"initents"[..], b"init"].contains(&name);
    let Some((owner, earlier)) = context.loaded.before(progs).find(has_class).filter(|_| !is_start_up) else {
        return;
    };
    let (name, own, earlier) = (Shown(name), input.file(), earlier.file());
    let on_fte = context.target == target::Target::Fte && !context.loaded.is_merged(context.target);
    let message = match on_fte {
        true => format!("on FTE, the spawn function {name} of {own} shadows that of {earlier}"),
        false => format!("the spawn function {name} of {own} is shadowed by that of {earlier}"),
    };
    let finding = findings.add(Rule::ShadowedSpawn, input.at_function(function), message);
    finding.note("multiprogs takes the first progs that has it, and FTE the last");
    if owner != ProgsId::BASE && !on_fte {
        finding.help(format!("Rename one of them, or {} to make it win.", order_advice(context, progs, owner)));
    }
}

/// Two functions from one file are a helper that both progs include.
pub(super) fn source_file(input: &Input, function: u32) -> Option<&[u8]> {
    let progs = input.module.progs();
    name_at(progs, progs.functions[function as usize].file).rsplit(|byte| b"/\\".contains(byte)).next()
}

/// Whether the host or a builtin writes a system global, and so every progs sees it.
pub(super) fn is_published(name: &str) -> bool {
    ["trace_", "v_", "parm"].iter().any(|prefix| name.starts_with(prefix))
        || ["frametime", "mapname", "deathmatch", "coop", "serverflags", "newmis"].contains(&name)
}

/// The system globals that a progs reads, each with the first place, and that nothing assigns for it.
pub(super) fn private_copies(context: &Context, progs: ProgsId) -> Vec<(&'static str, Type, Site)> {
    let input = context.loaded.get(progs);
    let writes = context.searches.iter().filter(|search| search.access() == Access::Write);
    let set: HashSet<_> = writes.filter(|search| search.searched.contains(&progs)).map(|search| search.name).collect();
    let first_read = |(name, ty, _): (&'static str, Type, u32)| {
        let symbol = input.module.global(name.as_bytes())?;
        let is_kept_current = symbol.shared || ALWAYS_SHARED.contains(&name) || set.contains(name.as_bytes());
        if is_kept_current || ty == Type::Function || name == "world" || input.assigns(symbol.slot, ty) {
            return None;
        }
        let reads = |&&(slot, _): &&(u32, u32)| (symbol.slot..symbol.slot + ty.words()).contains(&slot);
        context.reach(progs).functions().find_map(|function| {
            let &(_, statement) = input.effects(function).globals_read.iter().find(reads)?;
            Some((name, ty, Site { function, statement }))
        })
    };
    let is_plain = context.loaded.addon(progs).is_none_or(|addon| addon.sharing() == Sharing::Plain);
    context.loaded.base().module.game().system_globals().filter(|_| is_plain).filter_map(first_read).collect()
}

fn stale_globals(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let (base, input) = (context.loaded.base(), context.loaded.get(progs));
    for (name, ty, site) in private_copies(context, progs) {
        if !is_published(name) && base.module.global(name.as_bytes()).is_some_and(|own| base.assigns(own.slot, ty)) {
            let message =
                format!("{name} is always zero in {}: only {} assigns it, in its own copy", input.file(), base.file());
            findings.add(Rule::StaleGlobal, input.at(site, name.as_bytes()), message);
        }
    }
}

/// The statements of some functions that write, or read, a field of an entity that they did not just spawn. Each
/// comes with the field's offset.
pub(super) fn foreign_accesses(context: &Context, progs: ProgsId, functions: &[u32], writes: bool) -> Vec<(u32, Site)> {
    let (input, tracer) = (context.loaded.get(progs), context.loaded.tracer(progs));
    let is_new = |origin: &Origin| matches!(origin, Origin::Result(call) if tracer.calls_builtin(call, SPAWN));
    let mut accesses = Vec::new();
    for &function in functions {
        for (statement, instruction) in input.module.instructions(function) {
            let ([entity, field, _], site) = (instruction.operands, Site { function, statement });
            let counts = match instruction.meaning() {
                Meaning::FieldAddress | Meaning::StoreField(_) => writes,
                Meaning::LoadField(_) => !writes,
                _ => false,
            };
            if let Some(offset) = input.module.constant(field).filter(|_| counts)
                && !tracer.origins(&Call::at(site), entity).iter().all(is_new)
            {
                accesses.push((offset, site));
            }
        }
    }
    accesses
}

/// The name of the field at each offset. A component goes by its vector's.
pub(super) fn field_names(input: &Input) -> HashMap<u32, &[u8]> {
    let mut names = HashMap::default();
    for field in input.module.fields() {
        for word in field.offset..field.offset + field.ty.words() {
            names.entry(word).or_insert(&*field.name);
        }
    }
    names
}

pub(super) fn called_from(input: &Input, roots: impl IntoIterator<Item = u32>) -> Vec<u32> {
    input.graph.called_from(roots).ones().map(|function| function as u32).collect()
}

/// An addon that both writes and reads a field, in the game's entities, is keeping state there.
fn borrowed_fields(context: &Context, progs: ProgsId, findings: &mut Findings) {
    /// One that declares this many of the game's own fields was written with the game's definitions at hand.
    const WHOLE_HEADER: usize = 16;
    let (base, input) = (context.loaded.base(), context.loaded.get(progs));
    let system_words = base.module.game().system_fields().last().map_or(u32::MAX, |(_, _, offset)| offset + 1);
    let fields = context.loaded.forecast.plan.fields();
    let of_game =
        |name: &[u8]| fields.find(name).filter(|field| field.progs == ProgsId::BASE && field.offset >= system_words);
    if !(1..WHOLE_HEADER).contains(&input.module.fields().iter().filter_map(|field| of_game(&field.name)).count()) {
        return;
    }
    let hooks = context.hooks.iter().filter(|hook| hook.progs == progs);
    let functions = called_from(input, hooks.map(|hook| hook.function));
    let first = |writes| BTreeMap::from_iter(foreign_accesses(context, progs, &functions, writes).into_iter().rev());
    let (names, read) = (field_names(input), first(false));
    for (offset, site) in first(true) {
        let Some(field) = names.get(&offset).and_then(|name| of_game(name)).filter(|_| read.contains_key(&offset))
        else {
            continue;
        };
        let writes =
            |&function: &u32| base.effects(function).fields_written.iter().any(|&(word, _)| word == field.offset);
        let writers =
            list(context.reach(ProgsId::BASE).functions().filter(writes).map(|function| base.name_of(function)));
        if !writers.is_empty() {
            let message = format!("{} keeps its own state in the game's field {}", input.file(), Shown(&field.name));
            let finding = findings.add(Rule::BorrowedField, input.at(site, &field.name), message);
            finding.note(format!("fields merge by name, and {} writes this one in {writers}", base.file()));
        }
    }
}
