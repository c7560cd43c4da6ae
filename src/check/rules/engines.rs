//! What an engine cannot load or has no room for, and the builtins that it lacks.

use std::collections::BTreeSet;

use crate::analysis::trace::{Access, Site, Unguarded};
use crate::builtin_numbers::builtin_label;
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::input::Input;
use crate::check::report::{Findings, list};
use crate::link::ProgsId;
use crate::target::Target;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (target, base) = (context.target, context.loaded.base());
    if !target.accepts(base.module.game()) {
        let (game, crc) = (base.module.game(), base.module.progs().crc);
        let message = format!("{} was compiled for CRC {crc} ({game}), which {target} refuses", base.file());
        findings.add(Rule::TargetFormat, base.whole(), message);
    }
    for (progs, input) in context.loaded.all() {
        format(context, progs, findings);
        size(target, input, findings);
        stack(context, progs, findings);
    }
    let (count, limit) = (context.loaded.all().count(), target.capacity().progs as usize);
    if target.loads_addons() && !context.loaded.is_merged(target) && count > limit {
        let message = format!("there are {count} progs, and {target} loads {limit}");
        let first_surplus = context.loaded.get(ProgsId(limit as u32));
        findings.add(Rule::TargetLimit, first_surplus.whole(), message).help("Merge some of them.");
    }
}

fn format(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let (target, input) = (context.target, context.loaded.get(progs));
    let (file, format) = (input.file(), input.module.progs().format);
    if !target.reads(format) {
        findings.add(Rule::TargetFormat, input.whole(), format!("{file} is {format}, which {target} does not read"));
        return;
    }
    if input.is_compressed && !target.reads_compressed() {
        let message = format!("{file} has compressed sections, which {target} does not read");
        findings.add(Rule::TargetFormat, input.whole(), message).help("Compile it without compression.");
    }
    let foreign: Vec<_> = (0..).zip(input.module.code()).filter(|(_, any)| !target.runs(any.opcode)).collect();
    if let Some(&(statement, _)) = foreign.first() {
        let opcodes: BTreeSet<_> = foreign.iter().map(|(_, instruction)| instruction.opcode).collect();
        let function = input.module.function_at(statement);
        let location = function.map_or_else(|| input.whole(), |function| input.at(Site { function, statement }, b""));
        let message = format!("{file} uses opcodes that {target} lacks: {}", list(opcodes));
        findings.add(Rule::TargetFormat, location, message);
    }
}

fn size(target: Target, input: &Input, findings: &mut Findings) {
    let (capacity, progs) = (target.capacity(), input.module.progs());
    let sizes = [
        ("words of globals", progs.globals.len(), capacity.globals),
        ("statements", progs.statements.len(), capacity.statements),
        ("words of fields", progs.entity_words as usize, capacity.entity_words),
        ("bytes of strings", progs.strings.len(), capacity.string_bytes),
    ];
    for (what, size, limit) in sizes.into_iter().filter(|&(_, size, limit)| size > limit as usize) {
        let message = format!("{} has {size} {what}, and {target} allows {limit}", input.file());
        findings.add(Rule::TargetLimit, input.whole(), message);
    }
}

fn stack(context: &Context, progs: ProgsId, findings: &mut Findings) {
    let (target, input) = (context.target, context.loaded.get(progs));
    let capacity = target.capacity();
    let locals = |function: u32| u64::from(input.module.progs().functions[function as usize].locals);
    let mut report = |what: &str, limit: u32, weight: &dyn Fn(u32) -> u64| {
        let (total, chain) = heaviest_chain(input, &context.reach(progs).roots, weight);
        let Some(&heaviest) = chain.iter().max_by_key(|&&function| weight(function)).filter(|_| total > limit.into())
        else {
            return;
        };
        if weight(heaviest) > limit.into() {
            let message =
                format!("{} has {} {what}, and {target} allows {limit}", input.name_of(heaviest), weight(heaviest));
            findings
                .add(Rule::TargetLimit, input.at_function(heaviest), message)
                .help("Make the largest of them global.");
        } else {
            let [first, last] = [chain[0], chain[chain.len() - 1]].map(|function| input.name_of(function));
            let message =
                format!("the calls from {first} down to {last} take {total} {what}, and {target} allows {limit}");
            findings.add(Rule::TargetStack, input.at_function(chain[0]), message);
        }
    };
    report("frames", capacity.depth, &|_| 1);
    if let Some(limit) = capacity.locals_stack {
        report("words of locals", limit, &locals);
    }
}

/// The chain of direct calls from one of the roots that weighs most, with its weight. Recursion counts once.
fn heaviest_chain(input: &Input, roots: &[u32], weight: &dyn Fn(u32) -> u64) -> (u64, Vec<u32>) {
    // For each function that has been entered, the weight from there down and the callee that it goes through.
    let mut best: Vec<Option<(u64, Option<u32>)>> = vec![None; input.module.progs().functions.len()];
    let callees = |function| input.graph.calls(function).iter().filter_map(|&(_, callee)| callee);
    let mut pending: Vec<(u32, bool)> = roots.iter().map(|&root| (root, false)).collect();
    while let Some((function, is_leaving)) = pending.pop() {
        if is_leaving {
            let below = callees(function).filter_map(|callee| Some((best[callee as usize]?.0, callee)));
            let heaviest = below.filter(|&(total, _)| total > 0).max();
            let total = weight(function) + heaviest.map_or(0, |(total, _)| total);
            best[function as usize] = Some((total, heaviest.map(|(_, callee)| callee)));
        } else if input.module.has_code(function) && best[function as usize].is_none() {
            best[function as usize] = Some((0, None));
            pending.push((function, true));
            pending.extend(callees(function).map(|callee| (callee, false)));
        }
    }
    let top = roots.iter().filter_map(|&root| Some((best[root as usize]?.0, root))).max();
    let chain = std::iter::successors(top.map(|(_, root)| root), |&function| best[function as usize]?.1);
    (top.map_or(0, |(total, _)| total), chain.collect())
}

pub(super) fn check_builtins(context: &Context, findings: &mut Findings) {
    for (progs, input) in context.loaded.all() {
        let (reach, mut unguarded) = (context.reach(progs), None);
        let is_used = |&builtin: &u32| !input.module.has_code(builtin) && !input.graph.callers(builtin).is_empty();
        for builtin in reach.functions().filter(is_used) {
            let number = input.module.builtin_number(builtin).unwrap_or(0);
            let (name, engine) = (input.module.function_name(builtin), context.target);
            let is_provided = match engine {
                Target::Multiprogs => Some(context.loaded.builtins.standard_name(number, name).is_some()),
                _ => engine.has_builtin(context.loaded.base().module.game(), number, name),
            };
            // That such an engine loads no addons is reported once, on its own.
            let is_for_addons = progs != ProgsId::BASE && Access::ALL.iter().any(|access| access.builtin().0 == number);
            if is_provided == Some(true) || is_for_addons || input.module.progs().externs.iter().any(|own| own == name)
            {
                continue;
            }
            let unguarded =
                unguarded.get_or_insert_with(|| Unguarded::find(context.loaded.tracer(progs), reach.roots.clone()));
            let calls = input.graph.callers(builtin).iter().filter(|&&site| reach.may_run(site));
            let (sure, unsure): (Vec<Site>, _) = calls.partition(|&&site| unguarded.contains(site));
            let sites = if sure.is_empty() { &unsure } else { &sure };
            let Some(&first) = sites.first() else { continue };
            let builtin = builtin_label(number, name);
            let (rule, message) = match is_provided {
                None if sure.is_empty() => continue,
                None => (Rule::UnknownBuiltin, format!("whether {engine} has the builtin {builtin} is not known")),
                _ if sure.is_empty() => {
                    (Rule::UncertainPath, format!("{engine} lacks the builtin {builtin}, which may not be needed"))
                }
                _ => (Rule::MissingBuiltin, format!("{engine} lacks the builtin {builtin}")),
            };
            let callers: indexmap::IndexSet<u32> = sites.iter().map(|site| site.function).collect();
            let finding = findings.add(rule, input.at(first, name), message);
            finding.note(format!("it is called from {}", list(callers.iter().map(|&caller| input.name_of(caller)))));
            if rule == Rule::UncertainPath {
                finding.note(
                    "each call follows a test of what the engine has, or is in code that nothing is known to call",
                );
            }
        }
    }
}
