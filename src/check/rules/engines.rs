//! What an engine cannot load or has no room for.

use std::collections::BTreeSet;

use crate::analysis::trace::Site;
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::flow::Rank;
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
    // Of an addon that is merged, only the code gets to the engine.
    let is_read = progs == ProgsId::BASE || !context.loaded.is_merged(target);
    if is_read && !target.reads(format) {
        findings.add(Rule::TargetFormat, input.whole(), format!("{file} is {format}, which {target} does not read"));
        return;
    }
    if is_read && input.is_compressed && !target.reads_compressed() {
        let message = format!("{file} has compressed sections, which {target} does not read");
        findings.add(Rule::TargetFormat, input.whole(), message).help("Compile it without compression.");
    }
    if input.module.is_vanilla() || target.loads_addons() {
        return;
    }
    let flow = context.flow();
    let can_run = |site| flow.chance(flow.place(progs, site)).rank(target) > Rank::Never;
    let statements = input.functions().flat_map(|function| {
        input.module.instructions(function).map(move |(statement, own)| (Site { function, statement }, own.opcode))
    });
    let foreign: Vec<_> = statements.filter(|&(site, opcode)| !target.runs(opcode) && can_run(site)).collect();
    if let Some(&(first, _)) = foreign.first() {
        let opcodes: BTreeSet<_> = foreign.iter().map(|&(_, opcode)| opcode).collect();
        let message = format!("{file} uses opcodes that {target} lacks: {}", list(opcodes));
        findings.add(Rule::TargetFormat, input.at(first, b""), message);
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
