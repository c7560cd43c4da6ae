//! Models, sounds and maps that are not precached, are not there, or are too many.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::numbers::*;
use super::order;
use super::precaches::{Entry, Kind, List, Stores};
use super::risk::Risks;
use crate::check::Rule;
use crate::check::files::Files;
use crate::check::flow::{Chance, Origin, Place, Source};
use crate::link::ProgsId;
use crate::target::Target;
use crate::target::rules::Hazard;
use crate::text::{Shown, suggestion};

/// Every game precaches it, so game folders without it lack the game's data.
const PLAYER_MODEL: &[u8] = b"progs/player.mdl";
const FEW_MODELS: usize = 16;
/// Each name that is not precached is compared with all that are.
const MAX_NAMES_TO_SUGGEST: usize = 2048;
const UNHEARD: &str = "does not play it";

pub(super) fn find(risks: &mut Risks, files: &dyn Files) {
    let (flow, has_data, has_maps) = (risks.flow, files.contains(PLAYER_MODEL), files.has_maps());
    let stores = Stores::new(flow);
    let [models, sounds] = [Kind::Model, Kind::Sound].map(|kind| List::of(risks, &stores, kind));
    for list in [&models, &sounds] {
        list.check_room(risks);
        if has_data { list.check_presence(risks, files, has_maps) } else { list.say_unchecked(risks) }
    }
    models.check_player_model(risks);
    order::find(risks, &models);
    let [model, weapon_model] = ["model", "weaponmodel"].map(|name| risks.field(name));
    for call in &flow.builtin_calls {
        let (list, index) = match call.number {
            SETMODEL => (&models, 1),
            SOUND => (&sounds, 2),
            AMBIENTSOUND => (&sounds, 1),
            CHANGELEVEL if has_data && has_maps => {
                risks.texts(call, 0).into_iter().for_each(|(name, origin)| check_map(risks, files, name, origin));
                continue;
            }
            _ => continue,
        };
        for origin in risks.argument(call, index) {
            let origins = match origin.source {
                // A game's fields are filled by its maps, and what is stored in `model` is judged there.
                Source::Field(progs, offset) if progs != ProgsId::BASE && model[progs.0 as usize] != Some(offset) => {
                    stores.origins((progs, offset), origin.chance)
                }
                _ => vec![origin],
            };
            origins.into_iter().for_each(|origin| list.check_use(risks, origin, Hazard::UnlistedModel));
        }
    }
    for (progs, (model, weapon_model)) in flow.progs().zip(model.into_iter().zip(weapon_model)) {
        // An engine looks at `model` only in an entity that is static, or visible as the map starts.
        let named = model.into_iter().flat_map(|offset| stores.origins((progs, offset), Chance::SURE));
        named.for_each(|origin| models.check_use(risks, origin, Hazard::UnlistedStatic));
        for &(place, value) in weapon_model.map_or(&[][..], |offset| stores.of((progs, offset))) {
            let origins = flow.origins(place, value).into_iter();
            origins.for_each(|origin| models.check_use(risks, origin, Hazard::UnlistedInView));
        }
    }
}

impl List<'_> {
    /// `hazard` is what comes of it for a model.
    fn check_use(&self, risks: &mut Risks, origin: Origin, hazard: Hazard) {
        let (flow, noun, place) = (risks.flow, self.kind.noun(), origin.place);
        let Some(name) = risks.text(&origin).filter(|name| !name.is_empty() && !name.starts_with(b"*")) else {
            let is_built = |call| flow.builtin_call(call).is_some_and(|call| !is_precache(call.number));
            let how = match origin.source {
                Source::Builtin(call) if is_built(call) => "is built at run time",
                Source::Unknown if place.progs != ProgsId::BASE && self.kind == Kind::Model => "cannot be followed",
                _ => return,
            };
            let message = format!("the name of a {noun} {how}, and may not be precached");
            risks.add(Rule::UncertainFile, place, origin.chance & self.needed(risks), message);
            return;
        };
        let entry = self.names.get(name);
        let listed = entry.map_or(Chance::NEVER, |entry| entry.asked.at_any_time());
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
            let known = self.names.keys().copied().take_while(|_| self.names.len() <= MAX_NAMES_TO_SUGGEST);
            let nearest = suggestion(name, known.filter(|&other| other != name));
            let message = format!("nothing precaches the {noun} {shown}{nearest}");
            match self.kind {
                Kind::Model => risks.add(Rule::NotPrecached, place, unlisted, message).of(hazard, &[&shown]),
                Kind::Sound => risks.add(Rule::TargetWarning, place, unlisted & needed, message).otherwise(UNHEARD),
            }
            .marking(name);
            return;
        }
        let mut doubt = origin.chance & needed & listed.if_below(origin.chance);
        // A progs is taken to use its own files only where it has precached them, if it makes any test at all.
        if place.progs == ProgsId::BASE {
            doubt = doubt & listed.unless_likely();
        } else if flow.is_conditional(place) && entry.is_some_and(|entry| entry.by_addon.is_some()) {
            return;
        }
        let message = match entry.map(|entry| flow.function(entry.places[0])) {
            _ if doubt.is_never() => return,
            Some((progs, by)) => {
                format!("the {noun} {shown} is precached by {}, which may not have run", flow.input(progs).name_of(by))
            }
            None => format!("whether the {noun} {shown} is precached cannot be told"),
        };
        risks.add(Rule::UncertainFile, place, doubt, message).marking(name);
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

    fn check_presence(&self, risks: &mut Risks, files: &dyn Files, has_maps: bool) {
        let folder: &[u8] = if self.kind == Kind::Sound { b"sound/" } else { b"" };
        let is_file = |name: &[u8]| name.first().is_some_and(|&first| first > b' ' && first != b'*');
        // A field may hold a file's name in one class, and a message in another.
        let is_meant = |name: &[u8], entry: &Entry| entry.is_passed || self.kind.is_like(name);
        for (&name, entry) in self.names.iter().filter(|(name, entry)| is_file(name) && is_meant(name, entry)) {
            let (path, (place, chance)) = ([folder, name].concat(), entry.blamed());
            if files.contains(&path) {
                // Reading all of a large game's models would take too long.
                if self.kind == Kind::Model && (entry.by_addon.is_some() || self.names.len() <= FEW_MODELS) {
                    check_model(risks, files, name, place, chance);
                }
                continue;
            }
            if name.starts_with(b"maps/") && !has_maps {
                say_not_looked_for(risks, "maps", name, entry);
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
        for &(place, chance) in self.untold.iter().filter(|_| self.kind == Kind::Model) {
            let stops = risks.engines(|rules| rules.stops_on(Hazard::MissingModel));
            let message = "the name of a model to precache cannot be followed, so it was not looked for".to_owned();
            risks.add(Rule::UncertainFile, place, chance & stops, message).help = Some("Try it with --run.".to_owned());
        }
    }

    /// Says once for each progs that its models have not been looked for.
    fn say_unchecked(&self, risks: &mut Risks) {
        let mut told = HashSet::default();
        let is_model = |name: &[u8]| self.kind == Kind::Model && self.kind.is_like(name) && name != PLAYER_MODEL;
        for (name, entry) in &self.names {
            if is_model(name) && told.insert(entry.blamed().0.progs) {
                say_not_looked_for(risks, "models", name, entry);
            }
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
            let mut sure = self.names.values().filter(|entry| entry.chance.covers(on_target));
            if let Some((place, _)) = sure.nth(room as usize).map(Entry::blamed) {
                let message = format!("more than {room} {}s are precached", self.kind.noun());
                risks.add(Rule::TargetLimit, place, on_target, message).of(hazard, &[]).help =
                    Some("Precache fewer.".to_owned());
            }
        }
    }
}

fn say_not_looked_for(risks: &mut Risks, absent: &str, name: &[u8], entry: &Entry) {
    let ((place, chance), stops) = (entry.blamed(), risks.engines(|rules| rules.stops_on(Hazard::MissingModel)));
    let message = format!("the game folders hold no {absent}, so {} was not looked for", Shown(name));
    let risk = risks.add(Rule::UncertainFile, place, chance & stops, message).marking(name);
    risk.help = Some("Give the folder with the game's paks, with --game.".to_owned());
}

fn check_model(risks: &mut Risks, files: &dyn Files, name: &[u8], place: Place, chance: Chance) {
    let Some((hazard, number)) = files.flaw_of_model(name) else { return };
    let (shown, is_misspelt) = (Shown(name), hazard == Hazard::MissingModel);
    let (fault, help) = match is_misspelt {
        true => ("is spelled otherwise than its file", "Use the same case, and forward slashes."),
        false => ("is not in one of id's formats for models", "Convert it."),
    };
    let risk = risks.add(Rule::MissingFile, place, chance, format!("{shown} {fault}")).marking(name);
    risk.of(hazard, &[&shown, &number]).help = Some(help.to_owned());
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
