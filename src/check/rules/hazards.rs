//! Reports the risks that come true on the target.

use indexmap::IndexMap;

use crate::check::context::Context;
use crate::check::flow::Rank;
use crate::check::report::{Findings, list};
use crate::check::risks::Risk;
use crate::check::{Rule, Severity};
use crate::link::ProgsId;
use crate::target::Target;
use crate::target::rules::Rules;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if context.target == Target::Multiprogs {
        return;
    }
    let mut alike: IndexMap<_, Vec<&Risk>> = IndexMap::new();
    for risk in context.risks() {
        let Some(rule) = judge(context, risk) else { continue };
        // A large game has much to doubt, and may lack many files. One finding stands for each kind.
        let is_brief =
            risk.place.progs == ProgsId::BASE && (rule.severity() != Severity::Error || rule == Rule::MissingFile);
        let kind = (rule, risk.rule, risk.hazard.as_ref().map(|&(hazard, _)| hazard), risk.otherwise);
        let key = (risk.place.progs, kind, (!is_brief).then_some(&risk.message));
        alike.entry(key).or_default().push(risk);
    }
    let flow = context.flow();
    for ((progs, (rule, ..), _), risks) in alike {
        let risk = risks[0];
        let doubt = if rule == Rule::UncertainPath && rule != risk.rule { ", if that code runs" } else { "" };
        // A suggestion comes last.
        let (fault, suggestion) = risk.message.split_at(risk.message.rfind("; did you").unwrap_or(risk.message.len()));
        let finding = findings.add(rule, flow.locate(risk.place, &risk.word), format!("{fault}{doubt}{suggestion}"));
        finding.notes.extend(outcome(context, risk).into_iter().chain(risk.note.clone()));
        let mut others: indexmap::IndexSet<String> = risks.iter().map(|other| other.message.clone()).collect();
        if others.len() > 1 {
            finding.note(match others.len() - 1 {
                1 => format!("there is one more like it: {}", others[1]),
                more => format!("there are {more} more like it, such as: {}", others[1]),
            });
        } else {
            others = risks.iter().map(|other| flow.input(progs).name_of(flow.function(other.place).1)).collect();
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

/// The rule that a risk falls under on the target.
fn judge(context: &Context, risk: &Risk) -> Option<Rule> {
    let rank = Some(risk.chance.rank(context.target)).filter(|&rank| rank >= Rank::Maybe)?;
    match &risk.hazard {
        Some((hazard, _)) if !rules(context).stops_on(*hazard) => {
            (rank > Rank::Maybe && risk.otherwise.is_some()).then_some(Rule::TargetWarning)
        }
        _ if risk.rule.severity() == Severity::Error && !rank.is_proof(risk.place.progs) => Some(Rule::UncertainPath),
        _ => Some(risk.rule),
    }
}

/// What the target then does.
fn outcome(context: &Context, risk: &Risk) -> Option<String> {
    let objection = risk.hazard.as_ref().and_then(|(hazard, details)| {
        let details: Vec<_> = details.iter().map(|detail| detail as _).collect();
        rules(context).objection(*hazard, &details)
    });
    objection.or_else(|| Some(format!("{} {}", context.target, risk.otherwise?)))
}

fn rules(context: &Context) -> Rules {
    context.target.rules(context.loaded.base().module.game())
}
