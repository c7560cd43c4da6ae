//! Calls of builtins that the engine lacks.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use crate::analysis::Usage;
use crate::analysis::trace::{Access, Call, Name, Site, Tracer, Use};
use crate::check::Rule;
use crate::check::conditions::Conditional;
use crate::check::context::{Context, Findings};
use crate::check::report::list;
use crate::target::Target;

/// The builtins by which a progs asks what its engine has.
const QUESTIONS: [(u32, &str); 4] =
    [(99, "checkextension"), (0, "checkbuiltin"), (100, "builtin_find"), (294, "checkcommand")];
const CVAR: (u32, &str) = (45, "cvar");
/// How many times an answer may be passed from one flag to another.
const MAX_FLAG_ROUNDS: usize = 3;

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
            let unguarded = unguarded.get_or_insert_with(|| Unguarded::find(context, member));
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

/// The code of one progs that runs without having asked what the engine has.
struct Unguarded {
    guarded: HashMap<u32, Conditional>,
    functions: FixedBitSet,
}

impl Unguarded {
    fn find(context: &Context, member: usize) -> Self {
        let subject = context.subject(member);
        let functions = FixedBitSet::with_capacity(subject.module.progs().functions.len());
        let mut unguarded = Self { guarded: guarded_code(context.tracer(member)), functions };
        let mut pending = context.reach[member].roots.clone();
        while let Some(function) = pending.pop() {
            if unguarded.functions.put(function as usize) {
                continue;
            }
            if !unguarded.guarded.contains_key(&function) {
                pending.extend(subject.graph.calls(function).iter().filter_map(|&(_, callee)| callee));
                pending.extend(subject.graph.mentions(function));
                continue;
            }
            let open = subject
                .module
                .instructions(function)
                .filter(|&(statement, _)| unguarded.contains(Site { function, statement }));
            let operands =
                open.flat_map(|(_, instruction)| instruction.roles()).filter(|(role, _)| role.words_read() > 0);
            pending.extend(operands.filter_map(|(_, slot)| subject.graph.function_in(&subject.module, slot)));
        }
        unguarded
    }

    fn contains(&self, site: Site) -> bool {
        self.functions.contains(site.function as usize)
            && !self.guarded.get(&site.function).is_some_and(|guarded| guarded.contains(site.statement))
    }
}

/// The statements that the answer to a question decides, directly or through a flag that is set only under one.
fn guarded_code(tracer: &Tracer) -> HashMap<u32, Conditional> {
    let module = tracer.module();
    let calls_of = |builtin| tracer.builtins(builtin).flat_map(|builtin| tracer.graph().callers(builtin)).copied();
    let is_about_engine = |site: &Site| {
        let names = tracer.names(&Call::at(*site), 0..1);
        names.iter().all(|name| matches!(name, Name::Known(name) if name.starts_with(b"pr_")))
    };
    let questions = QUESTIONS.into_iter().flat_map(calls_of).chain(calls_of(CVAR).filter(is_about_engine));
    let mut uses: Vec<Use> = questions.flat_map(|site| tracer.uses(&Call::at(site))).collect();
    let (mut branches, mut flags, mut guarded) = (HashSet::default(), HashSet::default(), HashMap::default());
    for _ in 0..MAX_FLAG_ROUNDS {
        branches
            .extend(uses.drain(..).filter_map(|found| if let Use::Decides(site) = found { Some(site) } else { None }));
        let mut functions: Vec<u32> = branches.iter().map(|site: &Site| site.function).collect();
        functions.sort_unstable();
        functions.dedup();
        let decided = |function| (function, Conditional::of(module, function, |branch| branches.contains(&branch)));
        guarded = functions.iter().copied().map(decided).collect();
        let is_guarded = |site: &Site| guarded.get(&site.function).is_some_and(|code| code.contains(site.statement));
        let clears = |site: &Site| {
            let (instruction, source) =
                (&module.code()[site.statement as usize], module.code()[site.statement as usize].operands[0]);
            matches!(instruction.meaning(), crate::isa::Meaning::Assign(..))
                && module.initial(source) == 0
                && !module.usage(source).contains(Usage::WRITTEN)
        };
        for (statement, instruction) in functions.iter().flat_map(|&function| module.instructions(function)) {
            for (_, slot) in instruction.roles().into_iter().filter(|(role, _)| role.words_written() == 1) {
                let writers = tracer.writers(slot);
                let is_here = |site: &&Site| site.statement == statement && is_guarded(site);
                if !flags.contains(&slot)
                    && let Some(&site) = writers.iter().find(is_here)
                    && flags.insert(slot)
                    && writers.iter().all(|site| is_guarded(site) || clears(site))
                {
                    uses.extend(tracer.uses_after(site, slot));
                }
            }
        }
    }
    guarded
}
