//! The lists of the models and the sounds that are precached.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::numbers::{PRECACHE_MODEL, PRECACHE_MODEL2, PRECACHE_SOUND, PRECACHE_SOUND2};
use super::risk::Risks;
use crate::analysis::outline::{Action, Value};
use crate::check::Rule;
use crate::check::flow::{Chance, Flow, Origin, Place, Source};
use crate::link::ProgsId;
use crate::target::rules::{Hazard, Rules};
use crate::value::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Model,
    Sound,
}

impl Kind {
    pub(super) const fn noun(self) -> &'static str {
        if let Self::Model = self { "model" } else { "sound" }
    }

    /// Whether a name ends as those of such files do.
    pub(super) fn is_like(self, name: &[u8]) -> bool {
        let endings: &[&str] = match self {
            Self::Model => &[".mdl", ".spr", ".bsp", ".md2", ".md3", ".iqm", ".spr32"],
            Self::Sound => &[".wav", ".ogg"],
        };
        endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
    }

    const fn precached_by(number: u32) -> Option<Self> {
        match number {
            PRECACHE_MODEL | PRECACHE_MODEL2 => Some(Self::Model),
            PRECACHE_SOUND | PRECACHE_SOUND2 => Some(Self::Sound),
            _ => None,
        }
    }
}

/// A field of some progs, by its offset.
type Field = (ProgsId, u32);

/// The steps that assign each string field.
pub(super) struct Stores<'f, 'a> {
    flow: &'f Flow<'a>,
    steps: HashMap<Field, Vec<(Place, Value)>>,
}

impl<'f, 'a> Stores<'f, 'a> {
    pub(super) fn new(flow: &'f Flow<'a>) -> Self {
        let mut steps: HashMap<Field, Vec<_>> = HashMap::default();
        for progs in flow.progs() {
            let strings = flow.module(progs).fields().iter().filter(|field| field.ty == Type::String);
            steps.extend(strings.map(|field| ((progs, field.offset), Vec::new())));
        }
        for (place, action) in flow.steps() {
            if let Action::Store { field: Some(offset), value, .. } = *action {
                steps.get_mut(&(place.progs, offset)).into_iter().for_each(|steps| steps.push((place, value)));
            }
        }
        Self { flow, steps }
    }

    pub(super) fn of(&self, field: Field) -> &[(Place, Value)] {
        self.steps.get(&field).map_or(&[], Vec::as_slice)
    }

    /// What a field may hold when it is read with some chance. Which entity has which value cannot be told.
    pub(super) fn origins(&self, field: Field, read: Chance) -> Vec<Origin> {
        let steps = self.of(field).iter().take_while(|_| self.flow.spend(1));
        let origins = steps.flat_map(|&(place, value)| self.flow.origins(place, value));
        origins.map(|origin| Origin { chance: origin.chance.at_any_time() & read & Chance::MAYBE, ..origin }).collect()
    }
}

#[derive(Default)]
pub(super) struct Entry {
    pub chance: Chance,
    /// That it is asked for. A game's helper that then tests whether it is too late is taken to go on.
    pub asked: Chance,
    /// Whether it is passed to a precache, and not just stored in a field that is.
    pub is_passed: bool,
    /// The steps that name it, of which there is at least one.
    pub places: Vec<Place>,
    /// The first of those in an addon that may run, and the chance of all such.
    pub by_addon: Option<(Place, Chance)>,
}

impl Entry {
    /// The step to report, with its chance. It is an addon's, so that a class of the game's does not hide that.
    pub(super) fn blamed(&self) -> (Place, Chance) {
        self.by_addon.unwrap_or((self.places[0], self.chance))
    }
}

pub(super) struct List<'a> {
    pub kind: Kind,
    pub names: IndexMap<&'a [u8], Entry, RandomState>,
    /// The progs that precache names which cannot be followed, and the steps at which addons do.
    pub open: HashSet<ProgsId>,
    pub untold: Vec<(Place, Chance)>,
    /// Whether any name comes from a field, which a map can set.
    pub takes_keys: bool,
}

impl<'a> List<'a> {
    pub(super) fn of(risks: &mut Risks<'_, 'a>, stores: &Stores, kind: Kind) -> Self {
        let (names, open, untold, takes_keys) = Default::default();
        let (flow, mut list) = (risks.flow, Self { kind, names, open, untold, takes_keys });
        let mut fields: IndexMap<Field, Chance, RandomState> = IndexMap::default();
        for call in flow.builtin_calls.iter().filter(|call| Kind::precached_by(call.number) == Some(kind)) {
            for origin in risks.argument(call, 0) {
                if let Source::Field(progs, offset) = origin.source {
                    *fields.entry((progs, offset)).or_default() |= origin.chance;
                    continue;
                }
                risks.text(&origin).into_iter().for_each(|name| check_spelling(risks, kind, name, origin));
                let is_handed_on = origin.place != call.place && origin.place.progs == ProgsId::BASE;
                let asked =
                    if is_handed_on { flow.chance(origin.place) & origin.chance.if_possible() } else { origin.chance };
                list.add(risks, origin, asked);
            }
        }
        list.names.values_mut().for_each(|entry| entry.is_passed = true);
        list.takes_keys = !fields.is_empty();
        for origin in fields.into_iter().flat_map(|(field, chance)| stores.origins(field, chance)) {
            list.add(risks, origin, origin.chance);
        }
        list
    }

    fn add(&mut self, risks: &Risks<'_, 'a>, origin: Origin, asked: Chance) {
        let Origin { place, chance, source, .. } = origin;
        if let Some(name) = risks.text(&origin) {
            let entry = self.names.entry(name).or_default();
            (entry.chance, entry.asked) = (entry.chance | chance, entry.asked | asked);
            entry.places.push(place);
            if place.progs != ProgsId::BASE && !Chance::UNUSED.covers(chance) {
                entry.by_addon.get_or_insert((place, chance)).1 |= chance;
            }
        } else {
            self.open.insert(place.progs);
            let is_told = place.progs == ProgsId::BASE || matches!(source, Source::Field(..));
            self.untold.extend((!is_told).then_some((place, chance)));
        }
    }
}

fn check_spelling(risks: &mut Risks, kind: Kind, name: &[u8], Origin { place, chance, .. }: Origin) {
    let (hazard, fault) = match (name.first(), kind) {
        (None, _) => (Hazard::EmptyPrecache, "is empty"),
        (Some(..=b' '), Kind::Model) => (Hazard::BlankModel, "starts with a blank"),
        (Some(..=b' '), Kind::Sound) => (Hazard::BlankSound, "starts with a blank"),
        (_, Kind::Model) if name.len() >= Rules::LONG_NAME => (Hazard::LongModelName, "is too long"),
        _ => return,
    };
    let message = format!("the name of a {} to precache {fault}", kind.noun());
    risks.add(Rule::BadString, place, chance, message).of(hazard, &[]).help = Some("Correct the name.".to_owned());
}
