//! Reports the risks that come true on the target.

use indexmap::IndexMap;

use crate::check::context::Context;
use crate::check::flow::Rank;
use crate::check::report::{Findings, list};
use crate::check::risks::Risk;
use crate::check::{Rule, Severity};
use crate::link::ProgsId;
use crate::target::Target;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if context.target == Target::Multiprogs {
        return;
    }
    let mut alike: IndexMap<_, Vec<(&Risk, Option<String>)>> = IndexMap::new();
    for risk in context.risks() {
        let Some((rule, outcome)) = judge(context, risk) else { continue };
        // A large game has much to doubt, and may lack many files. One finding stands for each kind.
        let is_brief =
            risk.place.progs == ProgsId::BASE && (rule.severity() != Severity::Error || rule == Rule::MissingFile);
        let kind = (rule, risk.rule, risk.hazard.as_ref().map(|&(hazard, _)| hazard), risk.otherwise);
        let key = (risk.place.progs, kind, (!is_brief).then_some(&risk.message));
        alike.entry(key).or_default().push((risk, outcome));
    }
    let flow = context.flow();
    for ((progs, (rule, ..), _), risks) in alike {
        let (risk, outcome) = &risks[0];
        let doubt = if rule == Rule::UncertainPath { ", if that code runs" } else { "" };
        let finding = findings.add(rule, flow.locate(risk.place, &risk.word), format!("{}{doubt}", risk.message));
        finding.notes.extend(outcome.iter().chain(&risk.note).cloned());
        let mut others: indexmap::IndexSet<String> = risks.iter().map(|(other, _)| other.message.clone()).collect();
        if others.len() > 1 {
            finding.note(format!("there are {} more like it, such as: {}", others.len() - 1, others[1]));
        } else {
            others = risks.iter().map(|(other, _)| flow.input(progs).name_of(flow.function(other.place).1)).collect();
            finding.notes.extend((others.len() > 1).then(|| format!("it is the same in {}", list(&others[1..]))));
        }
        let borrowed = (rule != risk.rule).then(|| risk.rule.fix().to_owned());
        risk.help.clone().or(borrowed).into_iter().for_each(|help| _ = finding.help(help));
    }
    if flow.has_given_up() {
        let message = "there is too much to follow, so not every argument and loop was checked".to_owned();
        findings.add(Rule::UncertainPath, context.loaded.base().whole(), message).help("Try it with --run.");
    }
}

/// The rule that a risk falls under on the target, and what the target then does.
fn judge(context: &Context, risk: &Risk) -> Option<(Rule, Option<String>)> {
    let (target, rank) = (context.target, risk.chance.rank(context.target));
    let is_proved = rank.is_proof(risk.place.progs);
    let goes_on = || risk.otherwise.map(|outcome| format!("{target} {outcome}"));
    let objection = risk.hazard.as_ref().map(|(hazard, details)| {
        let details: Vec<_> = details.iter().map(|detail| detail as _).collect();
        target.rules(context.loaded.base().module.game()).objection(*hazard, &details)
    });
    match objection {
        _ if rank < Rank::Maybe => None,
        Some(None) => Some((Rule::TargetWarning, Some(goes_on().filter(|_| rank > Rank::Maybe)?))),
        _ if risk.rule.severity() == Severity::Error && !is_proved => {
            Some((Rule::UncertainPath, objection.flatten().or_else(goes_on)))
        }
        _ => Some((risk.rule, objection.flatten().or_else(goes_on))),
    }
}
