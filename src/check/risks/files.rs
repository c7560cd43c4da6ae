//! Models, sounds and maps that are not precached, are not there, or are too many.

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::numbers::*;
use super::risk::Risks;
use crate::analysis::outline::Action;
use crate::check::Rule;
use crate::check::files::Files;
use crate::check::flow::{Chance, Origin, Place, Source};
use crate::link::ProgsId;
use crate::target::Target;
use crate::target::rules::{Hazard, Rules};
use crate::text::{Shown, suggestion};

/// Every game precaches it, so game folders without it lack the game's data.
const PLAYER_MODEL: &[u8] = b"progs/player.mdl";
const UNHEARD: &str = "does not play it";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Model,
    Sound,
}

impl Kind {
    const fn noun(self) -> &'static str {
        if let Self::Model = self { "model" } else { "sound" }
    }

    const fn precached_by(number: u32) -> Option<Self> {
        match number {
            PRECACHE_MODEL | PRECACHE_MODEL2 => Some(Self::Model),
            PRECACHE_SOUND | PRECACHE_SOUND2 => Some(Self::Sound),
            _ => None,
        }
    }
}

/// The models or the sounds that are precached.
struct List<'a> {
    kind: Kind,
    /// Each with its chance, and the first step that names it.
    names: IndexMap<&'a [u8], (Chance, Place), RandomState>,
    by_addons: HashSet<&'a [u8]>,
    /// The progs that precache names which cannot be followed.
    open: HashSet<ProgsId>,
    /// Whether any name comes from a field, which a map can set.
    takes_keys: bool,
}

pub(super) fn find(risks: &mut Risks, files: &dyn Files) {
    let (flow, has_data) = (risks.flow, files.contains(PLAYER_MODEL));
    let [models, sounds] = [Kind::Model, Kind::Sound].map(|kind| List::of(risks, kind));
    for list in [&models, &sounds] {
        list.check_room(risks);
        if has_data { list.check_presence(risks, files) } else { list.say_unchecked(risks) }
    }
    models.check_player_model(risks);
    for call in &flow.builtin_calls {
        let (list, index) = match call.number {
            SETMODEL => (&models, 1),
            SOUND => (&sounds, 2),
            AMBIENTSOUND => (&sounds, 1),
            CHANGELEVEL if has_data => {
                risks.texts(call, 0).into_iter().for_each(|(name, origin)| check_map(risks, files, name, origin));
                continue;
            }
            _ => continue,
        };
        risks.argument(call, index).into_iter().for_each(|origin| list.check_use(risks, origin, Hazard::UnlistedModel));
    }
    let weapon_model = risks.field("weaponmodel");
    for (place, action) in flow.steps() {
        if let Action::Store { field: field @ Some(_), value, .. } = *action
            && field == weapon_model[place.progs.0 as usize]
        {
            flow.origins(place, value)
                .into_iter()
                .for_each(|origin| models.check_use(risks, origin, Hazard::UnlistedInView));
        }
    }
}

impl<'a> List<'a> {
    fn of(risks: &mut Risks<'_, 'a>, kind: Kind) -> Self {
        let (names, by_addons, open, takes_keys) = Default::default();
        let (flow, mut list) = (risks.flow, Self { kind, names, by_addons, open, takes_keys });
        let mut fields: HashMap<(ProgsId, u32), Chance> = HashMap::default();
        for call in flow.builtin_calls.iter().filter(|call| Kind::precached_by(call.number) == Some(kind)) {
            for origin in risks.argument(call, 0) {
                if let Source::Field(progs, offset) = origin.source {
                    *fields.entry((progs, offset)).or_default() |= origin.chance;
                    continue;
                }
                risks.text(&origin).into_iter().for_each(|name| check_spelling(risks, kind, name, origin));
                list.add(risks, origin);
            }
        }
        list.takes_keys = !fields.is_empty();
        for (place, action) in flow.steps().filter(|_| !fields.is_empty()) {
            let Action::Store { field: Some(offset), value, .. } = *action else { continue };
            let Some(&precached) = fields.get(&(place.progs, offset)) else { continue };
            for origin in flow.origins(place, value) {
                let chance = origin.chance.at_any_time() & precached & Chance::MAYBE;
                list.add(risks, Origin { chance, ..origin });
            }
        }
        list
    }

    fn add(&mut self, risks: &Risks<'_, 'a>, origin: Origin) {
        match risks.text(&origin) {
            Some(name) => {
                self.names.entry(name).or_insert((Chance::NEVER, origin.place)).0 |= origin.chance;
                self.by_addons.extend((origin.place.progs != ProgsId::BASE).then_some(name));
            }
            None => _ = self.open.insert(origin.place.progs),
        }
    }

    /// `hazard` is what comes of it for a model.
    fn check_use(&self, risks: &mut Risks, origin: Origin, hazard: Hazard) {
        let (flow, noun, place) = (risks.flow, self.kind.noun(), origin.place);
        let Some(name) = risks.text(&origin).filter(|name| !name.is_empty() && !name.starts_with(b"*")) else {
            let is_built = |call| flow.builtin_call(call).is_some_and(|call| !is_precache(call.number));
            if matches!(origin.source, Source::Builtin(call) if is_built(call)) {
                let message = format!("the name of a {noun} is built at run time, and may not be precached");
                let chance = origin.chance & self.needed(risks);
                risks.add(Rule::UncertainFile, place, chance, message);
            }
            return;
        };
        let listed = self.names.get(name).map_or(Chance::NEVER, |&(chance, _)| chance.at_any_time());
        if listed.covers(origin.chance) {
            return;
        }
        let holds_it = |&progs: &ProgsId| progs == place.progs || flow.module(progs).progs().strings.contains_str(name);
        let may_be_map = name.starts_with(b"maps/") && !name.starts_with(b"maps/b_");
        let mut unlisted = origin.chance & listed.unless_likely();
        // A game may count on its own maps.
        let may_count_on_map = place.progs == ProgsId::BASE && (self.takes_keys || !listed.is_never());
        if self.open.iter().any(holds_it) || may_be_map || may_count_on_map {
            unlisted = Chance::NEVER;
        }
        let (shown, needed) = (Shown(name), self.needed(risks));
        if !unlisted.is_never() {
            let nearest = suggestion(name, self.names.keys().copied().filter(|&other| other != name));
            let message = format!("nothing precaches the {noun} {shown}{nearest}");
            match self.kind {
                Kind::Model => risks.add(Rule::NotPrecached, place, unlisted, message).of(hazard, &[&shown]),
                Kind::Sound => risks.add(Rule::TargetWarning, place, unlisted & needed, message).otherwise(UNHEARD),
            }
            .marking(name);
            return;
        }
        // A progs is taken to use its own files only on the maps where it has precached them.
        let message = match self.names.get(name).map(|&(_, by)| flow.function(by)) {
            _ if place.progs == ProgsId::BASE && (origin.chance & listed.unless_likely()).is_never() => return,
            Some(_) if self.by_addons.contains(name) => return,
            Some((progs, by)) => {
                format!("the {noun} {shown} is precached by {}, which may not have run", flow.input(progs).name_of(by))
            }
            None => format!("whether the {noun} {shown} is precached cannot be told"),
        };
        risks.add(Rule::UncertainFile, place, origin.chance & needed, message).marking(name);
    }

    fn check_player_model(&self, risks: &mut Risks) {
        let (flow, is_known) = (risks.flow, self.open.is_empty() && !self.takes_keys);
        let start = flow.input(ProgsId::BASE).function(b"worldspawn").filter(|_| is_known);
        let first = start.and_then(|start| flow.steps_of((ProgsId::BASE, start)).next());
        if let Some((place, _)) = first.filter(|_| !self.names.contains_key(PLAYER_MODEL)) {
            // The engines that precache in passing do that for this one too.
            let chance = self.needed(risks);
            let message = format!("nothing precaches {}, which every player has", Shown(PLAYER_MODEL));
            risks.add(Rule::NotPrecached, place, chance, message).of(Hazard::UnlistedInView, &[&Shown(PLAYER_MODEL)]);
        }
    }

    /// The engines on which a precache is needed.
    fn needed(&self, risks: &Risks) -> Chance {
        risks.engines(|rules| match self.kind {
            Kind::Model => rules.stops_on(Hazard::UnlistedModel),
            Kind::Sound => !rules.precaches_sounds_in_passing(),
        })
    }

    fn check_presence(&self, risks: &mut Risks, files: &dyn Files) {
        let folder: &[u8] = if self.kind == Kind::Sound { b"sound/" } else { b"" };
        for (&name, &(chance, place)) in self.names.iter().filter(|(name, _)| !name.starts_with(b"*")) {
            let path = [folder, name].concat();
            if name.first().is_none_or(|&first| first <= b' ') || files.contains(&path) {
                continue;
            }
            let nearest = if place.progs == ProgsId::BASE { String::new() } else { files.suggest(&path) };
            let message = format!("{} is in no game folder{nearest}", Shown(&path));
            let chance = chance & risks.engines(|_| true);
            let risk = risks.add(Rule::MissingFile, place, chance, message).marking(name);
            match self.kind {
                Kind::Model => _ = risk.of(Hazard::MissingModel, &[&Shown(name)]).otherwise("shows nothing for it"),
                Kind::Sound => (risk.rule, risk.otherwise) = (Rule::TargetWarning, Some(UNHEARD)),
            }
        }
    }

    /// Says once for each progs that its models have not been looked for.
    fn say_unchecked(&self, risks: &mut Risks) {
        let (mut told, stops) = (HashSet::default(), risks.engines(|rules| rules.stops_on(Hazard::MissingModel)));
        let models = self.names.iter().filter(|(name, _)| self.kind == Kind::Model && **name != PLAYER_MODEL);
        for (&name, &(chance, place)) in models.filter(|(_, (_, place))| told.insert(place.progs)) {
            let message = format!("the game folders hold no models, so {} was not looked for", Shown(name));
            let risk = risks.add(Rule::UncertainFile, place, chance & stops, message).marking(name);
            risk.help = Some("Give the folder with the game's paks, with --game.".to_owned());
        }
    }

    /// The first place of each table is empty, and the next of the models' is the map's.
    fn check_room(&self, risks: &mut Risks) {
        for target in Target::ALL {
            let (hazard, room) = match self.kind {
                Kind::Model => (Hazard::Models, target.capacity().models.saturating_sub(2)),
                Kind::Sound => (Hazard::Sounds, target.capacity().sounds.saturating_sub(1)),
            };
            let on_target = Chance::on(target) & Chance::LOADING;
            let mut sure = self.names.values().filter(|(chance, _)| chance.covers(on_target));
            if let Some(&(_, place)) = sure.nth(room as usize) {
                let message = format!("more than {room} {}s are precached", self.kind.noun());
                risks.add(Rule::TargetLimit, place, on_target, message).of(hazard, &[]).help =
                    Some("Precache fewer.".to_owned());
            }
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

fn check_map(risks: &mut Risks, files: &dyn Files, name: &[u8], Origin { place, chance, .. }: Origin) {
    let path = [b"maps/", name, b".bsp"].concat();
    if !files.contains(&path) {
        let message = format!("changelevel goes to {}, which is in no game folder", Shown(&path));
        // A game names the maps of its own episodes, and goes there only from those.
        let chance = if place.progs == ProgsId::BASE && risks.flow.is_conditional(place) {
            chance & Chance::MAYBE
        } else {
            chance
        };
        risks.add(Rule::MissingFile, place, chance, message).marking(name).of(Hazard::MissingMap, &[&Shown(name)]);
    }
}
