//! The rules, grouped by what they look at.
//!
//! A rule is a row of the table in `check/rule.rs`, and a function here that reads the [`Context`] and adds findings.
//! The tests require two more things of it: its row in `docs/check.md`, and a fixture that fails beside one that passes.

mod attaching;
mod builtins;
mod competition;
mod copies;
mod dead_code;
mod engines;
mod fields;
mod fte;
mod hazards;
mod hooks;
mod names;
mod ownership;
mod parms;
mod signatures;
mod startup;

use super::Finding;
use super::context::Context;
use super::report::Findings;
use super::types::Types;

type Group = fn(&Context, &mut Findings);

/// Applies the rules that hold on every engine. They must not look at the context's target.
pub(super) fn general(context: &Context) -> Vec<Finding> {
    let (types, mut findings) = (Types::new(context), Findings::default());
    names::check_offers(context, &mut findings);
    [names::check, signatures::check, hooks::check].iter().for_each(|check| check(context, &types, &mut findings));
    let groups = [
        attaching::check,
        startup::check,
        copies::check,
        fields::check,
        parms::check,
        ownership::check,
        competition::check,
    ];
    findings.0.extend(apply(context, &groups));
    dead_code::excuse(context, &mut findings.0);
    findings.0
}

/// Applies the rules that depend on the context's target.
pub(super) fn for_engine(context: &Context) -> Vec<Finding> {
    apply(context, &[engines::check, builtins::check, hazards::check, ownership::check_spawn_functions, fte::check])
}

fn apply(context: &Context, groups: &[Group]) -> Vec<Finding> {
    let mut findings = Findings::default();
    groups.iter().for_each(|check| check(context, &mut findings));
    findings.0
}
