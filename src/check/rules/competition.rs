//! Hooks on one function that write the same thing in the same call.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::hooks::{chains, order_advice};
use super::ownership::{called_from, field_names, foreign_accesses};
use crate::analysis::trace::{Access, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::hook::Hook;
use crate::check::rehearsal::{Given, Known, Rehearsal, Stage};
use crate::check::report::{Findings, list};
use crate::isa::Meaning;
use crate::link::mutator::{HookKind, HostEvent, Target};
use crate::link::{ALWAYS_SHARED, ProgsId, Sharing};
use crate::text::Shown;
use crate::value::Type;

/// How many rehearsals two hooks get.
const MAX_REHEARSALS: usize = 1024;
/// Up to how many constants every two are also tried as bits of one value.
const MAX_COMBINED: usize = 8;
/// How many places that write one thing are told apart.
const MAX_PLACES: usize = 64;

/// A field or a global, and its name.
type Thing<'a> = (&'static str, &'a [u8]);

pub(super) fn check(context: &Context, findings: &mut Findings) {
    // The hooks on the other events each pick what is theirs from text, or have it to themselves.
    let is_open = |target: &Target| !matches!(target, Target::Host(event) if *event != HostEvent::Death);
    for (_, chain) in chains(context).into_iter().filter(|(target, _)| is_open(target)) {
        if chain.iter().any(|hook| hook.progs != chain[0].progs) {
            let writers: Vec<Writer> = chain.iter().map(|hook| Writer::new(context, hook)).collect();
            (0..writers.len()).for_each(|index| compare(context, &writers[index], &writers[..index], findings));
        }
    }
}

/// A hook, and what it writes that others see.
struct Writer<'c> {
    hook: &'c Hook<'c>,
    writes: BTreeMap<Thing<'c>, Vec<Site>>,
    /// A write to a field that is held in a variable.
    untraced: Option<Site>,
    stage: Stage<'c>,
    /// With no input fixed.
    open: Option<Rehearsal<'c>>,
}

impl<'c> Writer<'c> {
    fn new(context: &'c Context, hook: &'c Hook<'c>) -> Self {
        let input = context.loaded.get(hook.progs);
        let (functions, names) = (called_from(input, [hook.function]), field_names(input));
        let mut writes: BTreeMap<Thing, Vec<Site>> = BTreeMap::new();
        let mut add = |kind, name, site| writes.entry((kind, name)).or_default().push(site);
        for (offset, site) in foreign_accesses(context, hook.progs, &functions, true) {
            names.get(&offset).into_iter().for_each(|&name| add("field", name, site));
        }
        let is_shared = context.loaded.addon(hook.progs).is_some_and(|addon| addon.sharing() == Sharing::SystemGlobals);
        // The rest of the system globals are scratch space.
        let is_state = |name: &[u8]| {
            !ALWAYS_SHARED.iter().any(|own| own.as_bytes() == name)
                && ![&b"v_"[..], b"trace_", b"msg_"].iter().any(|prefix| name.starts_with(prefix))
        };
        let system =
            input.module.game().system_globals().filter(|_| is_shared).map(|(name, _, slot)| (slot, name.as_bytes()));
        let of_game =
            input.module.game_names().filter(|(_, own)| own.ty != Type::Vector).map(|(name, own)| (own.slot, name));
        let globals: HashMap<u32, &[u8]> = system.chain(of_game).filter(|(_, name)| is_state(name)).collect();
        let mut untraced = None;
        for &function in &functions {
            for (statement, instruction) in input.module.instructions(function) {
                let (site, written) = (Site { function, statement }, instruction.written());
                globals
                    .get(&written.start)
                    .filter(|_| !written.is_empty())
                    .into_iter()
                    .for_each(|&name| add("global", name, site));
                let is_store = matches!(instruction.meaning(), Meaning::FieldAddress | Meaning::StoreField(_));
                untraced =
                    untraced.or((is_store && input.module.constant(instruction.operands[1]).is_none()).then_some(site));
            }
            for search in context.searches_in(hook.progs, function).filter(|search| search.access() == Access::Write) {
                if search.sole().is_some_and(|(owner, _)| owner == ProgsId::BASE) && is_state(search.name) {
                    add("global", search.name, search.lookup.site());
                }
            }
        }
        let stage = Stage::new(input);
        Self { hook, writes, untraced, open: stage.rehearse(hook.function, None), stage }
    }
}

/// Two statements that write the same thing, the later hook's first.
type Clash<'a> = (Thing<'a>, Site, Site);

/// The writes of two hooks that may undo each other, and whether every input could be tried.
fn clashes<'c>(own: &Writer<'c>, other: &Writer<'c>) -> (Vec<Clash<'c>>, bool) {
    let mut clashes = Vec::new();
    for (&thing, sites) in &own.writes {
        let rivals = other.writes.get(&thing).map_or(&[][..], Vec::as_slice);
        let pairs = sites
            .iter()
            .take(MAX_PLACES)
            .flat_map(|&site| rivals.iter().take(MAX_PLACES).map(move |&rival| (thing, site, rival)));
        clashes.extend(pairs);
    }
    let Some((first, second)) = own.open.as_ref().zip(other.open.as_ref()) else { return (clashes, false) };
    clashes.retain(|&(_, site, rival)| {
        let is_harmless = first.stores.get(&site).zip(second.stores.get(&rival)).is_some_and(|(own, other)| {
            let are_apart = matches!((&own.entity, &other.entity), (Some(Known::Given(Given::Parameter(a))), Some(Known::Given(Given::Parameter(b)))) if a != b);
            are_apart || (matches!(own.value, Some(Known::Bits(_))) && own.value == other.value)
        });
        first.reached.contains(&site) && second.reached.contains(&rival) && !is_harmless
    });
    let (values, mut left) = (samples(first.constants.union(&second.constants)), MAX_REHEARSALS);
    for input in first.inputs.intersection(&second.inputs) {
        let mut together = BTreeSet::new();
        for value in values.iter().take_while(|_| !clashes.is_empty()) {
            let rehearse = |writer: &Writer<'c>| writer.stage.rehearse(writer.hook.function, Some((input, value)));
            let Some((first, second)) = rehearse(own).zip(rehearse(other)).filter(|_| left > 0) else {
                return (clashes, false);
            };
            if !first.is_misread && !second.is_misread {
                together.extend(
                    clashes
                        .iter()
                        .copied()
                        .filter(|(_, site, rival)| first.reached.contains(site) && second.reached.contains(rival)),
                );
            }
            left -= 1;
        }
        clashes.retain(|clash| together.contains(clash));
    }
    (clashes, true)
}

/// Values for an input, among which is one for each outcome of comparing it with these constants.
fn samples<'a: 'k, 'k>(constants: impl Iterator<Item = &'k Known<'a>> + Clone) -> BTreeSet<Known<'a>> {
    let numbers = constants
        .clone()
        .filter_map(|known| if let Known::Number(bits) = known { Some(f32::from_bits(*bits)) } else { None });
    let numbers: Vec<f32> = numbers.chain([0.0]).collect();
    let near = numbers.iter().flat_map(|&number| [number, number.next_down(), number.next_up()]);
    let few = &numbers[..numbers.len().min(MAX_COMBINED)];
    let combined = few.iter().flat_map(|&a| few.iter().flat_map(move |&b| [(a as i32 | b as i32) as f32, a + b]));
    let all_bits = numbers.iter().fold(0, |all, &number| all | number as i32) as f32;
    let numbers = near.chain(combined).chain([all_bits]).map(|number| Known::Number(number.to_bits()));
    let texts = constants.filter(|known| matches!(known, Known::Text(_))).cloned();
    numbers.chain(texts).chain([Known::Text(b""), Known::Text(b"\0")]).collect()
}

fn compare<'c>(context: &Context, writer: &Writer<'c>, earlier: &[Writer<'c>], findings: &mut Findings) {
    let (hook, own, hooked) = (writer.hook, context.loaded.get(writer.hook.progs), Shown(writer.hook.name));
    let mut reported = BTreeSet::new();
    for other in earlier.iter().filter(|other| other.hook.progs != hook.progs) {
        // What is contested is told once, against the first rival.
        if writer.untraced.is_none()
            && other.untraced.is_none()
            && writer.writes.keys().all(|thing| reported.contains(thing))
        {
            continue;
        }
        let (rival, theirs) = (other.hook, context.loaded.get(other.hook.progs));
        let files = list([theirs.file(), own.file()]);
        let (mut found, is_sure) = clashes(writer, other);
        found.retain(|&(thing, ..)| reported.insert(thing));
        let Some(&((_, name), site, _)) = found.first() else {
            let untraced = [(writer, other), (other, writer)].into_iter().find_map(|(one, other)| {
                Some(context.loaded.get(one.hook.progs).at(one.untraced.filter(|_| !other.writes.is_empty())?, b""))
            });
            let message = format!("whether {files} write the same field in their hooks on {hooked} cannot be told");
            untraced.into_iter().for_each(|location| _ = findings.add(Rule::UntracedHook, location, message.clone()));
            continue;
        };
        let contested = list(found.iter().map(|((kind, name), ..)| format!("the {kind} {}", Shown(name))));
        let (rule, may) = if is_sure { (Rule::CompetingWrites, "") } else { (Rule::UntracedHook, "may ") };
        let message = format!("{files} {may}both write {contested} in their hooks on {hooked}");
        let finding = findings.add(rule, own.at(site, name), message);
        let (own_name, other_name) = (own.name_of(hook.function), theirs.name_of(rival.function));
        finding.note(match (rival.kind, hook.kind) {
            (HookKind::Wrapper, HookKind::Wrapper) => format!("{own_name} runs around {other_name}"),
            (HookKind::Listener, HookKind::Wrapper) => format!("{other_name} runs after {own_name}, in any order"),
            (HookKind::Wrapper, HookKind::Listener) => format!("{own_name} runs after {other_name}, in any order"),
            (HookKind::Listener, HookKind::Listener) => format!("{own_name} runs after {other_name}"),
        });
        finding.help(match rival.kind == hook.kind {
            true => format!("If the wrong one wins, {}.", order_advice(context, hook.progs, rival.progs)),
            false => "If the wrong one wins, make both hooks wrappers or both listeners, and order them.".to_owned(),
        });
    }
}
