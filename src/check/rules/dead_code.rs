//! Keeps code that nothing calls from refusing an addon.

use fixedbitset::FixedBitSet;

use crate::analysis::trace::Site;
use crate::check::context::Context;
use crate::check::flow::Rank;
use crate::check::{Finding, Rule, Severity};
use crate::link::ProgsId;
use crate::target::Target;

/// The functions of a progs that the host, a hook or another progs is known to lead to.
pub(super) fn used_functions(context: &Context, progs: ProgsId) -> FixedBitSet {
    context.loaded.get(progs).graph.reachable_from(context.reach(progs).roots.iter().copied())
}

/// An error is no proof if it lies in code that is not known to run.
pub(super) fn excuse(context: &Context, findings: &mut [Finding]) {
    for (progs, input) in context.loaded.all() {
        let (file, mut used) = (input.file(), None);
        let errors = findings.iter_mut().filter(|one| one.severity == Severity::Error && one.location.file == file);
        for finding in errors {
            let Some((function, statement)) = finding.location.function_index.zip(finding.location.statement) else {
                continue;
            };
            let used = used.get_or_insert_with(|| used_functions(context, progs));
            let chance = context.flow().chance(context.flow().place(progs, Site { function, statement }));
            let rank = Target::ALL.into_iter().map(|target| chance.rank(target)).max().unwrap_or(Rank::Never);
            // A game may well have settled, somewhere else, that it never makes a call.
            let is_doubtful = finding.rule == Rule::NullFunction && progs == ProgsId::BASE && !rank.is_proof(progs);
            if !used.contains(function as usize) || rank <= Rank::Unused || is_doubtful {
                (finding.rule, finding.severity) = (Rule::UncertainPath, Rule::UncertainPath.severity());
                finding.note(format!("this part of {} is not known to run", input.name_of(function)));
            }
        }
    }
}
