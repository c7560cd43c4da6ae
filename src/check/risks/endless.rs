//! Loops that never change what they test, as when a search forgets to move on.

use std::ops::Range;

use foldhash::HashSet;

use super::risk::Risks;
use crate::analysis::outline::Action;
use crate::analysis::trace::Site;
use crate::analysis::{Module, Usage};
use crate::check::Rule;
use crate::check::flow::Flow;
use crate::isa::{Instruction, Meaning};
use crate::link::ProgsId;
use crate::target::rules::Hazard;

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    for (place, action) in flow.steps() {
        let goes_back = match *action {
            Action::Jump(to) => to <= place.step,
            Action::Branch { ways, .. } => ways[0].min(ways[1]) <= place.step,
            _ => false,
        };
        if !goes_back {
            continue;
        }
        let (module, site) = (flow.module(place.progs), flow.step(place).site);
        let Some(head) = module.code()[site.statement as usize].jump_target() else { continue };
        let statements = head..site.statement + 1;
        if statements.is_empty() || !flow.spend(statements.len()) {
            continue;
        }
        let Some(exit) = sole_exit(module, &statements) else { continue };
        let exit = Site { statement: exit, ..site };
        let test = flow.place(place.progs, exit);
        // One that a constant decides is for the preview.
        let is_open = |action: &Action| matches!(*action, Action::Branch { test: value, .. } if flow.constant(test, value).is_none());
        if is_open(&flow.step(test).action) && is_unchanging(flow, place.progs, &statements, exit) {
            let message = "a loop never ends, since it changes nothing that it tests".to_owned();
            let risk = risks.add(Rule::Runaway, test, flow.chance(place), message).of(Hazard::Runaway, &[]);
            risk.help = Some("Move on to the next entity or number in each round.".to_owned());
        }
    }
}

fn code<'m>(module: &'m Module, statements: &Range<u32>) -> &'m [Instruction] {
    &module.code()[statements.start as usize..statements.end as usize]
}

/// The one test by which a loop is left, if every round passes it.
fn sole_exit(module: &Module, statements: &Range<u32>) -> Option<u32> {
    let numbered = || statements.clone().zip(code(module, statements));
    let mut exits = numbered().filter(|&(at, instruction)| {
        instruction.meaning() == Meaning::Return || instruction.successors(at + 1).any(|to| !statements.contains(&to))
    });
    let (exit, instruction) = exits.next().filter(|_| exits.next().is_none())?;
    let is_first = numbered().find(|(_, own)| own.jump_target().is_some()).is_some_and(|(at, _)| at == exit);
    (matches!(instruction.meaning(), Meaning::If(..)) && (is_first || exit + 1 == statements.end)).then_some(exit)
}

/// Whether a test is made only of what the loop cannot change.
fn is_unchanging(flow: &Flow, progs: ProgsId, statements: &Range<u32>, test: Site) -> bool {
    let module = flow.module(progs);
    let (code, locals) = (code(module, statements), module.locals(test.function));
    let has_call = code.iter().any(Instruction::is_call);
    let written: HashSet<u32> = code.iter().flat_map(Instruction::written).collect();
    let is_fixed = |slot: u32| {
        let usage = module.usage(slot);
        let is_shared = !locals.contains(&slot) && flow.fixed(progs, slot).is_none();
        !(written.contains(&slot)
            || usage.intersects(Usage::ADDRESSED | Usage::ADDRESSED_LOCAL)
            || has_call && is_shared)
    };
    let blocks = module.blocks(test.function);
    let first = blocks[blocks.partition_point(|block| block.start <= test.statement) - 1].start;
    // What the test's own block has made of such values.
    let mut derived = HashSet::default();
    for instruction in &module.code()[first as usize..test.statement as usize] {
        let operands = match instruction.meaning() {
            Meaning::Not(kind, _) if kind.words() == 1 => 1,
            Meaning::Compare(_, kind, ..) if kind.words() == 1 => 2,
            _ => 0,
        };
        let inputs = &instruction.operands[..operands];
        let holds = operands > 0 && inputs.iter().all(|&slot| derived.contains(&slot) || is_fixed(slot));
        instruction.written().for_each(|slot| _ = if holds { derived.insert(slot) } else { derived.remove(&slot) });
    }
    let tested = module.code()[test.statement as usize].operands[0];
    derived.contains(&tested) || is_fixed(tested)
}
