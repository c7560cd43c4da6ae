//! Calls of builtins that the engine lacks.

use crate::analysis::trace::{Access, Site, Unguarded};
use crate::check::Rule;
use crate::check::context::{Context, Findings};
use crate::check::report::list;
use crate::target::Target;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    for (member, subject) in context.subjects() {
        let mut unguarded = None;
        let is_used = |&builtin: &u32| !subject.has_code(builtin) && !subject.graph.callers(builtin).is_empty();
        for builtin in context.possible(member).filter(is_used) {
            let number = subject.module.progs().functions[builtin as usize].entry.unsigned_abs();
            let (name, engine) = (subject.module.function_name(builtin), context.target);
            let is_provided = provides(context, number, name);
            // That such an engine loads no addons is reported once, on its own.
            let is_for_addons = member > 0 && Access::ALL.iter().any(|access| access.builtin().0 == number);
            if is_provided == Some(true)
                || is_for_addons
                || subject.module.progs().externs.iter().any(|own| own == name)
            {
                continue;
            }
            let unguarded = unguarded
                .get_or_insert_with(|| Unguarded::find(context.tracer(member), context.reach[member].roots.clone()));
            let may_run = |site: &&Site| context.reach[member].possible.contains(site.function as usize);
            let (sure, unsure): (Vec<Site>, _) =
                subject.graph.callers(builtin).iter().filter(may_run).partition(|&&site| unguarded.contains(site));
            let sites = if sure.is_empty() { &unsure } else { &sure };
            let Some(&first) = sites.first() else { continue };
            let builtin = match (name, number) {
                (b"", _) => format!("#{number}"),
                (_, 0) => subject.name_of(builtin),
                _ => format!("{} (#{number})", subject.name_of(builtin)),
            };
            let (rule, message) = match is_provided {
                None if sure.is_empty() => continue,
                None => (Rule::UnknownBuiltin, format!("whether {engine} has the builtin {builtin} is not known")),
                _ if sure.is_empty() => {
                    (Rule::UncertainPath, format!("{engine} lacks the builtin {builtin}, which may not be needed"))
                }
                _ => (Rule::MissingBuiltin, format!("{engine} lacks the builtin {builtin}")),
            };
            let callers: indexmap::IndexSet<u32> = sites.iter().map(|site| site.function).collect();
            let finding = findings.add(rule, subject.at(first, name), message);
            finding.note(format!("it is called from {}", list(callers.iter().map(|&caller| subject.name_of(caller)))));
            if rule == Rule::UncertainPath {
                finding.note(
                    "each call follows a test of what the engine has, or is in code that nothing is known to call",
                );
            }
        }
    }
}

fn provides(context: &Context, number: u32, name: &[u8]) -> Option<bool> {
    let own = context.builtins.standard_name(number, name).is_some();
    match context.target {
        Target::Multiprogs => Some(own),
        target => target.has_builtin(context.subject(0).module.game(), number, name),
    }
}
