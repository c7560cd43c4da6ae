//! The rules, grouped by what they look at.

mod builtins;
mod engines;
mod fte;
mod hooks;
mod names;
mod ownership;
pub(super) mod refusals;
mod signatures;
mod startup;

use super::Finding;
use super::context::{Context, Findings};

/// Applies every rule that needs no run.
pub(super) fn apply(context: &Context) -> Vec<Finding> {
    let mut findings = Findings::default();
    let groups = [
        refusals::check,
        engines::check,
        names::check,
        signatures::check,
        hooks::check,
        startup::check,
        builtins::check,
        ownership::check,
        fte::check,
    ];
    groups.iter().for_each(|check| check(context, &mut findings));
    findings.0
}
