//! Loops and recursions whose constant bounds take them past a limit, and strings that they outlive.

use std::collections::BTreeMap;

use super::preview::{Measures, Peak, Preview};
use super::risk::Risks;
use crate::analysis::trace::Site;
use crate::check::Rule;
use crate::check::flow::{Chance, Place};
use crate::check::input::Input;
use crate::link::ProgsId;
use crate::target::capacity::Runaway;
use crate::target::rules::{Hazard, Rules, TextLife};

/// No engine's limit is below these, so most stretches need no closer look.
const FEW_STATEMENTS: u64 = 30;
/// From how many statements a progs is too large to be previewed whole.
const LARGE: usize = 16_000;

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    for progs in flow.progs() {
        let (module, mut preview) = (flow.module(progs), Preview::new(flow, progs));
        for (function, last) in starts(flow.input(progs)) {
            for statement in module.blocks(function).iter().map(|block| block.start).take_while(|&start| start <= last)
            {
                let start = Site { function, statement };
                if preview.covered[statement as usize] {
                    continue;
                }
                let chance = flow.chance(flow.place(progs, start));
                if Chance::UNUSED.covers(chance) {
                    continue;
                }
                let measures = preview.run(start);
                if measures.statements > FEW_STATEMENTS || measures.text_age.amount > 0 || measures.bad_index.is_some()
                {
                    judge(risks, (progs, function), chance, &measures);
                }
                if !flow.spend(measures.statements as usize) {
                    return;
                }
            }
        }
    }
}

/// The functions to start from, each with the last statement that is worth it. In a large progs, those are the ones
/// that lead up to a loop or a recursion, or to a call that may pass one its bounds.
fn starts(input: &Input) -> BTreeMap<u32, u32> {
    let (module, graph) = (&input.module, &input.graph);
    if module.code().len() < LARGE {
        return input.functions().map(|function| (function, u32::MAX)).collect();
    }
    let mut starts = BTreeMap::new();
    let mut add = |Site { function, statement }| {
        let last: &mut u32 = starts.entry(function).or_default();
        *last = statement.max(*last);
    };
    for function in input.functions() {
        let ends = module.blocks(function).iter().map(|block| block.end - 1);
        let loops = ends.filter(|&end| module.code()[end as usize].jump_target().is_some_and(|to| to <= end));
        let recursions = graph.calls(function).iter().filter(|&&(_, callee)| callee == Some(function));
        if let Some(statement) = loops.chain(recursions.map(|&(at, _)| at)).max() {
            add(Site { function, statement });
            graph.callers(function).iter().copied().filter(|_| module.has_parameters(function)).for_each(&mut add);
        }
    }
    starts
}

fn judge(risks: &mut Risks, (progs, function): (ProgsId, u32), chance: Chance, measures: &Measures) {
    let flow = risks.flow;
    let place = |statement| -> Place { flow.place(progs, Site { function, statement }) };
    if let Some(statement) = measures.bad_index {
        let message = "an array is given an index that it does not have".to_owned();
        let risk = risks.add(Rule::OutOfRange, place(statement), chance, message);
        risk.of(Hazard::Error, &[&"bounds check failed"]).help = Some("The first index is 0.".to_owned());
    }
    let at_least = if measures.is_unfinished { "at least " } else { "" };
    let mut exceeds = |peak: Peak, hazard, limit: &dyn Fn(Rules) -> Option<u32>, message: &dyn Fn(u64) -> String| {
        let engines = risks.engines(|rules| limit(rules).is_some_and(|limit| peak.amount > limit.into()));
        if !engines.is_never() {
            risks.add(Rule::Runaway, place(peak.statement), chance & engines, message(peak.amount)).of(hazard, &[]);
        }
    };
    let capacity = |rules: Rules| rules.target.capacity();
    exceeds(measures.depth, Hazard::Depth, &|rules| Some(capacity(rules).depth), &|depth| {
        format!("calls nest {at_least}{depth} deep")
    });
    exceeds(
        measures.locals,
        Hazard::Locals,
        &|rules| capacity(rules).locals_stack.filter(|_| measures.depth.amount <= capacity(rules).depth.into()),
        &|words| format!("a recursion takes {at_least}{words} words of locals"),
    );
    exceeds(measures.entities, Hazard::Entities, &|rules| Some(capacity(rules).entities), &|count| {
        format!("{at_least}{count} entities are spawned at once")
    });
    let [broadcast, _, all, sign_on] = measures.bytes;
    let written = |to: &'static str| move |bytes| format!("{at_least}{bytes} bytes are written to {to} at once");
    exceeds(broadcast, Hazard::FullDatagram, &|rules| Some(capacity(rules).datagram), &written("MSG_BROADCAST"));
    exceeds(all, Hazard::FullReliable, &|rules| Some(capacity(rules).reliable), &written("MSG_ALL"));
    exceeds(sign_on, Hazard::FullSignOn, &|rules| Some(capacity(rules).signon), &written("MSG_INIT"));

    let is_runaway = |rules: Rules| match capacity(rules).runaway {
        _ if measures.is_endless => true,
        Runaway::Statements(limit) => measures.statements > limit,
        Runaway::Jumps(limit) => measures.jumps > limit,
        Runaway::Branches(limit) => measures.branches > limit,
    };
    let (busiest, runaway) = (place(measures.busiest), risks.engines(is_runaway));
    let message = match measures.is_endless {
        true => "a loop never ends".to_owned(),
        false => format!("one call runs {at_least}{} statements", measures.statements),
    };
    if !runaway.is_never() {
        risks.add(Rule::Runaway, busiest, chance & runaway, message.clone()).of(Hazard::Runaway, &[]);
    }
    if measures.is_unfinished && measures.depth.amount < 1024 {
        let others = risks.engines(|rules| !is_runaway(rules));
        risks.add(Rule::Runaway, busiest, chance & others & Chance::MAYBE, message).of(Hazard::Runaway, &[]);
    }

    let Peak { amount: age, statement } = measures.text_age;
    let overwritten = risks.engines(|rules| matches!(rules.text_life(), TextLife::Ring(size) if age >= size.into()));
    if !overwritten.is_never() {
        let message = format!("a result of ftos or vtos is used after {age} more have been made");
        risks
            .add(Rule::StaleString, place(statement), chance & overwritten, message)
            .otherwise("has overwritten it by then");
    }
}
