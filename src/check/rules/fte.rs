//! Where FTE does something else than an addon's author expects.

use foldhash::HashMap;

use super::ownership::{is_published, private_copies};
use crate::analysis::trace::{Access, ProgsNumber, Site, Use};
use crate::analysis::{Symbol, Usage, name_at};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::input::Input;
use crate::check::report::{Findings, list};
use crate::check::search::Search;
use crate::format::Def;
use crate::isa::{Meaning, Opcode};
use crate::link::ProgsId;
use crate::load::Scope;
use crate::target::Target;
use crate::text::Shown;
use crate::value::Type;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if context.target != Target::Fte {
        return;
    }
    // A merged file is one progs, which looks nothing up by name. The game is passed over: it could draw only a
    // warning, and tracing a large one takes longer than all the other rules together.
    if context.loaded.is_merged(Target::Fte) {
        return context.loaded.all().skip(1).for_each(|(progs, _)| opcodes(context, progs, false, findings));
    }
    let first_defs: Vec<_> = context.loaded.all().map(|(_, input)| first_defs(input)).collect();
    for search in &context.searches {
        call(context, search, findings);
        definition(context, search, &first_defs, findings);
    }
    for (progs, _) in context.loaded.all() {
        loads(context, progs, findings);
        opcodes(context, progs, progs != ProgsId::BASE, findings);
        if progs != ProgsId::BASE {
            progs_numbers(context, progs, findings);
            late_fields(context, progs, findings);
            system_globals(context, progs, findings);
            shared_globals(context, progs, findings);
        }
    }
}

/// FTE takes the first definition of a name, be it a local's.
fn first_defs(input: &Input) -> HashMap<&[u8], &Def> {
    let progs = input.module.progs();
    progs.global_defs.iter().rev().map(|def| (name_at(progs, def.name), def)).collect()
}

fn call(context: &Context, search: &Search, findings: &mut Findings) {
    let (Access::Call, Some((owner, function))) = (search.access(), search.function(&context.loaded)) else { return };
    let (name, input) = (Shown(search.name), context.loaded.get(owner));
    if owner != search.progs && !input.graph.calls(function).is_empty() {
        let message =
            format!("{name} makes a call of its own, after which FTE's externcall resumes in {}", input.file());
        findings.add(Rule::FteWrongReturn, context.at(search), message);
    }
    let has_sixth = input.module.progs().functions[function as usize].param_count > 5;
    if has_sixth && search.lookup.invocations.iter().any(|invocation| invocation.count > 5) {
        let message = format!("on FTE, {name} gets its fourth argument again as its sixth");
        findings.add(Rule::FteSixthArgument, context.at(search), message);
    }
}

fn definition(context: &Context, search: &Search, first_defs: &[HashMap<&[u8], &Def>], findings: &mut Findings) {
    let is_write = search.access() == Access::Write;
    let is_needed = is_write || (search.access() == Access::Read && !search.lookup.is_tested);
    let Some(found) = search.sole().filter(|_| is_needed) else { return };
    let (name, builtin, owner) = (Shown(search.name), search.lookup.builtin(), context.loaded.get(found.0));
    let (file, def) = (owner.file(), first_defs[found.0.0 as usize].get(search.name));
    let (rule, message) = match def {
        // externvalue falls back on the table of functions.
        None if !is_write && !search.by_address && context.loaded.function_in(found).is_some() => return,
        None => (Rule::FteDroppedGlobal, format!("{file} has no definition of {name}, so FTE's {builtin} misses it")),
        Some(def) if def.offset != found.1.slot && owner.module.usage(def.offset).contains(Usage::LOCAL) => {
            (Rule::FteLocalName, format!("{file} has a local named {name}, which FTE finds instead of the global"))
        }
        Some(def) if is_write && def.ty == Type::Vector && (def.saved || def.shared) => {
            (Rule::FteVectorWrite, format!("on FTE, externset writes only the x of {name}"))
        }
        Some(_) => return,
    };
    findings.add(rule, context.at(search), message);
}

fn loads(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let input = context.loaded.get(progs);
    let first_init = input.graph.called_from(input.function(b"FTE_init"));
    for lookup in context.lookups(progs).filter(|lookup| lookup.access() == Access::Load) {
        let here = || input.at(lookup.site(), b"addprogs");
        let loaded = || lookup.names().filter_map(|name| Some((name, (*context.loaded.forecast.files.get(name)?)?)));
        let has_initents = |progs: ProgsId| context.loaded.get(progs).function(b"initents").is_some();
        let is_first = first_init.contains(lookup.site().function as usize);
        if is_first && progs == ProgsId::BASE {
            findings.add(Rule::FteEarlyAddprogs, here(), "addprogs in the game's FTE_init kills FTE".to_owned());
        } else if is_first
            && let Some((name, _)) = loaded().find(|&(_, child)| has_initents(child) && has_initents(progs))
        {
            let message = format!("on FTE, {} gets initents before {}, which loads it", Shown(name), input.file());
            findings.add(Rule::FteNestedLoad, here(), message);
        }
        let respelt = loaded().find_map(|(name, child)| {
            let others =
                context.loaded.forecast.files.iter().filter(|&(other, &same)| same == Some(child) && **other < *name);
            Some((name, others.map(|(other, _)| other).min()?))
        });
        if let Some((name, other)) = respelt {
            let message = format!("FTE loads \"{}\" and \"{}\" as two progs", Shown(name), Shown(other));
            findings.add(Rule::FteDoubleLoad, here(), message);
        }
    }
}

fn late_fields(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let (input, plan) = (context.loaded.get(progs), &context.loaded.forecast.plan);
    let Some((loader, site)) = context.loaded.expected(progs).filter(|own| !own.is_early).and_then(|own| own.requester)
    else {
        return;
    };
    let is_known = |name: &[u8]| {
        let first = plan.fields().find(name).map(|field| &plan.units()[field.progs.0 as usize].module);
        let number = first.and_then(|first| context.loaded.forecast.loader.find(first));
        number.is_some_and(|first| context.loaded.is_early(first))
    };
    let new = list(input.module.fields().iter().filter(|field| !is_known(&field.name)).map(|field| Shown(&field.name)));
    if !new.is_empty() {
        let message = format!("{} is loaded once entities exist, and FTE dies on its new fields: {new}", input.file());
        findings.add(Rule::FteLateField, context.loaded.get(loader).at(site, b"addprogs"), message);
    }
}

fn progs_numbers(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let input = context.loaded.get(progs);
    let is_caller =
        |number: &ProgsNumber| matches!(*number, ProgsNumber::Bits(bits) if Scope::of(bits) == Scope::Caller);
    let mut lookups: Vec<_> = context.lookups(progs).collect();
    lookups.sort_by_key(|lookup| lookup.site());
    for lookup in lookups {
        if matches!(&lookup.reference.progs[..], [only] if is_caller(only)) {
            let message =
                format!("on FTE, {} with progs -1 reaches the game, and not {}", lookup.builtin(), input.file());
            findings.add(Rule::FteCurrentProgs, input.at(lookup.site(), lookup.builtin().as_bytes()), message);
        }
    }
    let is_read_as_int = |own: Symbol| own.ty == Type::Int && input.module.usage(own.slot).contains(Usage::AS_NUMBER);
    if input.module.global(b"thisprogs").is_some_and(is_read_as_int) {
        let message = format!("thisprogs is an int in {}, and FTE writes the bits of a float to it", input.file());
        findings.add(Rule::FteIntegerProgs, input.whole(), message);
    }
}

fn system_globals(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let input = context.loaded.get(progs);
    for (name, _, site) in private_copies(context, progs).into_iter().filter(|&(name, ..)| is_published(name)) {
        let message = format!("on FTE, {name} is always zero in {}: only the game's copy is written", input.file());
        findings.add(Rule::FteStaleGlobal, input.at(site, name.as_bytes()), message);
    }
    let is_forwarded = |search: &Search| search.progs == progs && search.name == b"msg_entity";
    let Some(own) = input.module.global(b"msg_entity").filter(|own| !own.shared) else { return };
    let write = context.reach(progs).functions().find_map(|function| {
        let &(_, statement) = input.effects(function).globals_written.iter().find(|&&(slot, _)| slot == own.slot)?;
        Some(Site { function, statement })
    });
    if let Some(site) = write.filter(|_| !context.searches.iter().any(is_forwarded)) {
        let message = format!("on FTE, builtins read the game's msg_entity, and not that of {}", input.file());
        findings.add(Rule::FteStaleGlobal, input.at(site, b"msg_entity"), message);
    }
}

fn shared_globals(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let input = context.loaded.get(progs);
    for (name, own) in input.module.globals().filter(|(_, own)| own.shared) {
        let differs =
            |(_, other): &(ProgsId, &Input)| other.module.global(name).is_some_and(|s| s.shared && s.slot != own.slot);
        if let Some((_, other)) = context.loaded.before(progs).find(differs) {
            let (name, files) = (Shown(name), list([other.file(), input.file()]));
            let message =
                format!("the shared global {name} has different offsets in {files}, so FTE copies it over another");
            findings.add(Rule::FteSharedOffset, input.whole(), message);
        }
    }
}

fn opcodes(context: &Context, progs: ProgsId, is_addon: bool, findings: &mut Findings) {
    let input = context.loaded.get(progs);
    let (module, this) = (&input.module, input.module.global(b"self").map(|symbol| symbol.slot));
    let starts_with_state =
        |callee| module.instructions(callee).next().is_some_and(|(_, first)| first.meaning() == Meaning::State);
    for function in context.reach(progs).functions() {
        for block in module.blocks(function) {
            let mut is_self_new = false;
            for statement in block.clone() {
                let (site, instruction) = (Site { function, statement }, &module.code()[statement as usize]);
                let mut report = |rule, message: String| _ = findings.add(rule, input.at(site, b""), message);
                match instruction.meaning() {
                    Meaning::Cycle(_) if is_addon => {
                        let name = input.name_of(function);
                        let message = format!("on FTE, the frame cycle {name} schedules a function of the game");
                        report(Rule::FteFrameCycle, message);
                    }
                    Meaning::Assign(..) if Some(instruction.operands[1]) == this => is_self_new = is_addon,
                    Meaning::Call(_) | Meaning::CallWith(_) if std::mem::take(&mut is_self_new) => {
                        if let Some(callee) = input.graph.callee(site).filter(|&callee| starts_with_state(callee)) {
                            let name = input.name_of(callee);
                            let message = format!("on FTE, {name} animates the entity that self was before");
                            report(Rule::FteStateSelf, message);
                        }
                    }
                    _ if instruction.opcode == Opcode::NE_S && is_used_as_number(context, progs, site) => {
                        report(Rule::FteStringOrder, "the result of != on strings is used as a number".to_owned());
                    }
                    _ => {}
                }
            }
        }
    }
}

fn is_used_as_number(context: &Context, progs: ProgsId, site: Site) -> bool {
    let result = context.loaded.get(progs).module.code()[site.statement as usize].operands[2];
    let uses = context.loaded.tracer(progs).uses_after(site, result);
    uses.iter().any(|found| matches!(found, Use::As(Type::Float) | Use::Passed(..)))
}
