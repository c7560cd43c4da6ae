//! Names and offered files that are absent or unknown, and globals that are used as another type.

use foldhash::HashSet;

use super::dead_code::used_functions;
use crate::analysis::Symbol;
use crate::analysis::trace::{Access, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::report::{Findings, Location, list};
use crate::check::search::Search;
use crate::check::types::{Fit, Types, Value, agree};
use crate::link::ProgsId;
use crate::text::{Shown, suggestion};
use crate::value::Type;

/// How many absent names get a search for what was meant.
const MAX_SUGGESTIONS: usize = 256;

pub(super) fn check(context: &Context, types: &Types, findings: &mut Findings) {
    run_time_names(context, findings);
    let mut reported = HashSet::default();
    for searches in context.searches.chunk_by(|a, b| a.progs == b.progs) {
        let phases = context.phases(searches[0].progs);
        let optional = optional_names(context, searches[0].progs);
        for search in searches {
            let is_optional = optional.contains(search.name);
            let is_early = phases.is_startup_only(search.lookup.site().function);
            let visible =
                if is_early { context.loaded.forecast.peers_at_startup[search.progs.0 as usize] } else { usize::MAX };
            if search.found.iter().any(|&(progs, _)| (progs.0 as usize) < visible) {
                misuses(context, types, search, findings);
            } else if !is_optional && !search.follows_failure && !is_unsure(search) && !falls_back(context, search) {
                // A hook spells its name twice, and that is one mistake.
                if reported.insert((search.progs, search.lookup.site().function, search.name)) {
                    absent(context, search, reported.len() <= MAX_SUGGESTIONS, findings);
                }
            }
        }
        run_time_progs(context, searches, &optional, findings);
    }
}

/// The names that a progs can do without. A test in code that nothing calls prepares it for nothing.
fn optional_names<'a>(context: &Context<'a>, progs: ProgsId) -> HashSet<&'a [u8]> {
    let (input, used) = (context.loaded.get(progs), used_functions(context, progs));
    let is_unused = |site: &Site| !used.contains(site.function as usize);
    let needed: HashSet<_> = context
        .searches
        .iter()
        .filter(|search| search.progs == progs && !is_unused(&search.lookup.site()))
        .map(|search| search.name)
        .collect();
    let counts = |(name, site): &&(Vec<u8>, Site)| !is_unused(site) || !needed.contains(&name[..]);
    input.tested_names.iter().filter(counts).map(|(name, _)| &name[..]).collect()
}

/// Whether the name may be in a progs that is not known, or it is not known which of those that have it is meant.
fn is_unsure(search: &Search) -> bool {
    if search.found.is_empty() { search.is_open } else { search.is_vague }
}

fn falls_back(context: &Context, search: &Search) -> bool {
    let has_fallback = |&progs: &ProgsId| context.loaded.get(progs).function(b"MissingFunc").is_some();
    search.access() == Access::Call && search.searched.iter().any(has_fallback)
}

fn run_time_names(context: &Context, findings: &mut Findings) {
    for (progs, input) in context.loaded.all() {
        for lookup in context.lookups(progs).filter(|lookup| lookup.has_run_time_name()) {
            let what = if lookup.access() == Access::Load { "file" } else { "name" };
            let message = format!("the {what} given to {} is built at run time", lookup.builtin());
            findings.add(Rule::RunTimeName, input.at(lookup.site(), lookup.builtin().as_bytes()), message);
        }
    }
}

/// Reports once for each function.
fn run_time_progs(context: &Context, searches: &[Search], optional: &HashSet<&[u8]>, findings: &mut Findings) {
    let unsure: Vec<&Search> = searches.iter().filter(|s| is_unsure(s) && !optional.contains(s.name)).collect();
    for group in unsure.chunk_by(|a, b| a.lookup.site().function == b.lookup.site().function) {
        let names: indexmap::IndexSet<String> = group.iter().map(|search| Shown(search.name).to_string()).collect();
        let message = format!("the progs that should have {} is known only at run time", list(names));
        findings.add(Rule::RunTimeProgs, context.at(group[0]), message);
    }
}

fn absent(context: &Context, search: &Search, suggests: bool, findings: &mut Findings) {
    let (name, own) = (Shown(search.name), context.loaded.get(search.progs));
    if let Some(&(later, _)) = search.found.first() {
        let (own, later) = (own.file(), context.loaded.get(later).file());
        let message = format!("{own} looks for {name} as it starts, before {later} is loaded");
        let help = format!("List {later} before {own}, or look it up in initents.");
        findings.add(Rule::MissingName, context.at(search), message).help(help);
        return;
    }
    let known = search.searched.iter().flat_map(|&progs| context.loaded.get(progs).module.globals());
    let near = suggestion(search.name, known.map(|(name, _)| name).filter(|_| suggests));
    let message = match (&search.searched[..], search.vacant_number) {
        ([], Some(number)) => format!("there is no progs {number} to have {name}"),
        (&[only], _) => format!("{} has no {name}{near}", context.loaded.get(only).file()),
        _ => format!("no progs has {name}{near}"),
    };
    let rule = if search.lookup.is_untraced { Rule::UntracedResult } else { Rule::MissingName };
    let is_written = |other: &Search| other.access() == Access::Write && other.name == search.name;
    let mut neighbours = context.searches_in(search.progs, search.lookup.site().function);
    let finding = findings.add(rule, context.at(search), message);
    // What a game looks for in its addons is missing from those.
    if search.vacant_number.is_some() || !search.searched.iter().all(|&progs| context.loaded.is_part_of_game(progs)) {
        finding.is_of_game = Some(false);
    }
    finding.note(match search.access() {
        Access::Call => "externcall faults",
        Access::Read if suggests && neighbours.any(is_written) => {
            "externvalue gives zero, and externset changes nothing"
        }
        Access::Read => "externvalue gives zero",
        _ => "externset changes nothing",
    });
    if context.loaded.builtins.standard_name(0, search.name).is_some() {
        finding.note(format!(
            "optimised games lose the names of builtins; a mutator's wrap__{name} finds one by its number"
        ));
    }
    let elsewhere = context.loaded.all().find(|(_, other)| other.module.global(search.name).is_some());
    if let Some((number, other)) = elsewhere.filter(|&(number, _)| number != search.progs) {
        finding.note(format!("{}, which is progs {}, has that name", other.file(), number.0));
    }
}

/// A search that may find one of several globals is wrong only if it is wrong for each.
fn misuses(context: &Context, types: &Types, search: &Search, findings: &mut Findings) {
    let faults: Vec<_> = search.found.iter().filter_map(|&found| misuse(context, types, search, found)).collect();
    let is_sure = faults.len() == search.found.len() && !search.is_open && search.lookup.reference.names.len() == 1;
    if let Some((rule, message)) = faults.into_iter().next() {
        let is_proved = is_sure || (rule == Rule::ConstantWrite && search.sole().is_some());
        findings.add(if is_proved { rule } else { Rule::UnknownType }, context.at(search), message);
    }
}

fn misuse(
    context: &Context,
    types: &Types,
    search: &Search,
    (progs, symbol): (ProgsId, Symbol),
) -> Option<(Rule, String)> {
    let (lookup, owner, name) = (search.lookup, context.loaded.get(progs), Shown(search.name));
    let declared = |action: String| format!("{name} has type {} in {}, and {action}", symbol.ty, owner.file());
    match search.access() {
        Access::Write if !owner.module.usage(symbol.slot).is_settable() => Some((
            Rule::ConstantWrite,
            format!("{name} is a constant of {}, so externset changes nothing", owner.file()),
        )),
        Access::Write => match types.argument(search.progs, &lookup.reference.call, 1).fit(symbol.ty) {
            Fit::No(ty) => Some((Rule::WrongType, declared(format!("is given a value of type {ty}")))),
            // A function that cannot be told is reported as a hook.
            Fit::Unknown if symbol.ty != Type::Function => {
                Some((Rule::UnknownType, declared("the type of what it is given cannot be told".into())))
            }
            _ => None,
        },
        _ if search.by_address => None,
        _ if !lookup.invocations.is_empty() && !agree(symbol.ty, Type::Function) => {
            Some((Rule::WrongType, declared("is called".into())))
        }
        _ => {
            let fits = types.fit_uses(search.progs, &lookup.reference.call, &lookup.uses, &Value::of_type(symbol.ty));
            // One variable may take the results for several names.
            let &(ty, _) = fits.first().filter(|_| fits.iter().all(|&(_, fit)| fit != Fit::Yes))?;
            Some(match fits.iter().find(|&&(_, fit)| fit != Fit::Unknown) {
                Some((ty, _)) => (Rule::WrongType, declared(format!("is read as type {ty}"))),
                None => (Rule::UnknownType, declared(format!("may be read as type {ty}"))),
            })
        }
    }
}

/// All else that is wrong with a manifest keeps its addon from loading.
pub(super) fn check_offers(context: &Context, findings: &mut Findings) {
    let has_file = |name: &str| context.library.contains(name.as_bytes());
    for member in context.loaded.forecast.lineup.members() {
        let input = context.loaded.get(member.progs);
        for offer in member.addon.entries(|manifest| &manifest.offers).iter().filter(|offer| !has_file(&offer.text)) {
            let (name, near) = (offer.text.escape_debug(), context.library.suggest(offer.text.as_bytes()));
            let message = format!("{} offers {name}, which is in no game folder{near}", input.file());
            findings.add(Rule::MissingOffer, Location::in_manifest(&offer.place, Some(&input.module)), message);
        }
    }
}
