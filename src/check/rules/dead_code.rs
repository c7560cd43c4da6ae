//! Keeps code that nothing calls from refusing an addon.

use fixedbitset::FixedBitSet;

use crate::check::context::Context;
use crate::check::{Finding, Rule, Severity};
use crate::link::ProgsId;

/// The functions of a progs that the host, a hook or another progs is known to lead to.
pub(super) fn used_functions(context: &Context, progs: ProgsId) -> FixedBitSet {
    context.loaded.get(progs).graph.reachable_from(context.reach(progs).roots.iter().copied())
}

/// An error is no proof if it lies in a function that only a map, or a name that is built at run time, could call.
pub(super) fn excuse(context: &Context, findings: &mut [Finding]) {
    for (progs, input) in context.loaded.all() {
        let (file, mut used) = (input.file(), None);
        let errors = findings.iter_mut().filter(|one| one.severity == Severity::Error && one.location.file == file);
        for finding in errors {
            let used = used.get_or_insert_with(|| used_functions(context, progs));
            if let Some(function) = finding.location.function_index.filter(|&own| !used.contains(own as usize)) {
                (finding.rule, finding.severity) = (Rule::UncertainPath, Rule::UncertainPath.severity());
                finding.note(format!("nothing is known to call {}", input.name_of(function)));
            }
        }
    }
}
