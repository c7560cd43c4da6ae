//! Cvars that an engine neither has nor can make.

use foldhash::HashMap;

use super::numbers::{CVAR, CVAR_SET, CVAR_STRING, LOCALCMD, REGISTERCVAR};
use super::risk::Risks;
use crate::analysis::AUTOCVAR_PREFIX;
use crate::check::Rule;
use crate::target::Target;
use crate::target::rules::Hazard;
use crate::text::Shown;

pub(super) fn find(risks: &mut Risks) {
    let flow = risks.flow;
    let may_make_any = flow.builtin_calls.iter().any(|call| matches!(call.number, LOCALCMD | REGISTERCVAR));
    // The same names come up again and again.
    let mut lacking = HashMap::default();
    for call in flow.builtin_calls.iter().filter(|call| matches!(call.number, CVAR | CVAR_SET | CVAR_STRING)) {
        // A cvar that starts with `pr_` is read to learn whether the engine has it.
        for (name, origin) in risks.texts(call, 0).into_iter().filter(|(name, _)| !name.starts_with(b"pr_")) {
            if name.first().is_none_or(|&first| first <= b' ') {
                let message = format!("{} is given a name that is empty, or starts with a blank", risks.name_of(call));
                risks.add(Rule::BadString, origin.place, origin.chance, message).of(Hazard::BlankName, &[]);
                continue;
            }
            let is_set = call.number == CVAR_SET;
            let has_autocvar =
                || flow.progs().any(|progs| flow.module(progs).global(&[AUTOCVAR_PREFIX, name].concat()).is_some());
            // A configuration can make one that is only read.
            let makes_it = |target: Target| {
                (target.makes_cvars() && (may_make_any || !is_set))
                    || target.cvar_set_makes_cvars()
                    || (target.has_autocvars() && has_autocvar())
            };
            let engines = || risks.engines(|rules| !makes_it(rules.target) && !rules.target.knows_cvar(name));
            let lacking = *lacking.entry((name, is_set)).or_insert_with(engines);
            let outcome = if is_set { "ignores what it is set to" } else { "always reads it as zero" };
            if !(origin.chance & lacking).is_never() {
                let message = format!("there is no cvar {}", Shown(name));
                risks
                    .add(Rule::UnknownCvar, origin.place, origin.chance & lacking, message)
                    .marking(name)
                    .otherwise(outcome);
            }
        }
    }
}
