//! Finds room for what mutators `persist`, among the parms and cvars that no progs uses.
//!
//! Each word of a player's field takes a parm, and each of a global takes a cvar. What a manifest calls optional comes
//! last. Such a field may make do with a cvar, which has room for the first player only.

use std::collections::BTreeSet;

use serde::Serialize;

use super::texts::possible_texts;
use crate::link::mutator::lasting::{Lasting, Words};
use crate::link::{ProgsId, Unit};
use crate::merge::error::MergeError;
use crate::merge::survey::Survey;
use crate::merge::switches::spare_cvars;
use crate::target::Target;

/// Each cvar adds statements to the start of a level and to each frame, and an engine allows a call only so many.
const MAX_MADE_CVARS: usize = 1024;

/// A parm or a cvar that a merged progs has taken for `persist`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Store {
    /// Its name, such as `parm16` or `scratch4`.
    pub name: String,
    /// What it holds, in words.
    pub holds: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// By its offset.
    Field(u32),
    /// By its slot.
    Global(ProgsId, u32),
}

/// One word that lasts.
#[derive(Clone, Debug)]
pub(super) struct Word {
    pub place: Place,
    pub is_text: bool,
    /// What its manifest calls it.
    name: String,
}

#[derive(Debug, Default)]
pub(in crate::merge) struct Stores {
    /// Each with the slot of its parm.
    pub(super) parms: Vec<(Word, u32)>,
    pub(super) cvars: Vec<(Word, String)>,
    /// The cvars for [a level without players](super::vacancy): its state, and then one for each global. There may be none.
    pub(super) vacancy: Vec<String>,
    /// All that the strings can be.
    pub(super) texts: BTreeSet<Vec<u8>>,
    pub(in crate::merge) listed: Vec<Store>,
}

/// What is still to be had, the next last.
struct Room {
    /// Each by its name and its slot.
    parms: Vec<(String, u32)>,
    cvars: Vec<String>,
}

impl Stores {
    pub(in crate::merge) fn choose(
        survey: &Survey,
        target: Option<Target>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, MergeError> {
        let (inputs, mut stores, mut wanted) = (survey.inputs, Self::default(), Vec::new());
        for (unit, addon) in inputs.units().filter_map(|unit| Some((unit, inputs.of(unit).addon.as_ref()?))) {
            wanted.extend(addon.lasting(&inputs.base().module).map(|own| (addon.can_do_without(own.entry), unit, own)));
        }
        if wanted.is_empty() {
            return Ok(stores);
        }
        wanted.sort_by_key(|(is_optional, _, own)| (*is_optional, matches!(own.words, Words::Fields(_))));
        let count: usize = wanted.iter().map(|(_, unit, own)| words(survey, unit, own).len()).sum();
        let mut room = Room::of(survey, target, (2 * count + 2).min(MAX_MADE_CVARS));
        for (is_optional, unit, own) in wanted {
            let (place, name) = (own.entry.place.to_string(), own.entry.text.escape_debug().to_string());
            let mut words = words(survey, unit, &own);
            words.retain(|word| !stores.has(word.place));
            let (is_field, needed) = (matches!(own.words, Words::Fields(_)), words.len());
            let (store, left) = if is_field { ("parms", room.parms.len()) } else { ("cvars", room.cvars.len()) };
            let may_fit = (1..=left.max(room.cvars.len())).contains(&needed);
            let texts =
                if own.is_text && may_fit { possible_texts(survey, unit, &own.words) } else { Ok(BTreeSet::new()) };
            let mut give_up =
                |cause: String| warnings.push(format!("{place}: `{name}` is optional, and will not persist: {cause}"));
            match texts {
                Err(cause) if is_optional => give_up(cause),
                Err(cause) => return Err(MergeError::TextCannotPersist { place, name, cause }),
                Ok(texts) if needed <= left => stores.add(words, texts, &mut room, is_field),
                Ok(_) if !is_optional => return Err(MergeError::NoRoomToPersist { place, name, store, needed, left }),
                Ok(_) if needed > room.cvars.len() => give_up(format!("too few {store} are spare")),
                Ok(texts) => {
                    warnings
                        .push(format!("{place}: `{name}` will persist for the first player only: no parm is spare"));
                    stores.add(words, texts, &mut room, false);
                }
            }
        }
        stores.provide_for_vacancy(room);
        Ok(stores)
    }

    pub(in crate::merge) fn takes(&self, cvar: &str) -> bool {
        self.listed.iter().any(|store| store.name == cvar)
    }

    fn has(&self, place: Place) -> bool {
        self.parms.iter().any(|(own, _)| own.place == place) || self.cvars.iter().any(|(own, _)| own.place == place)
    }

    /// There must be room.
    fn add(&mut self, words: Vec<Word>, texts: BTreeSet<Vec<u8>>, room: &mut Room, takes_parms: bool) {
        self.texts.extend(texts);
        for word in words {
            let holds = word.name.clone();
            if takes_parms && let Some((name, slot)) = room.parms.pop() {
                self.listed.push(Store { name, holds });
                self.parms.push((word, slot));
            } else if let Some(name) = room.cvars.pop() {
                self.listed.push(Store { name: name.clone(), holds });
                self.cvars.push((word, name));
            }
        }
    }

    /// It leaves the cvar that switches the mutators.
    fn provide_for_vacancy(&mut self, room: Room) {
        let globals = self.cvars.iter().filter(|(word, _)| matches!(word.place, Place::Global(..)));
        let copies = globals.map(|(word, _)| format!("{}, while there is no player", word.name));
        let contents: Vec<String> =
            ["how a level without players began".to_owned()].into_iter().chain(copies).collect();
        if (2..room.cvars.len()).contains(&contents.len()) {
            for (name, holds) in room.cvars.into_iter().rev().zip(contents) {
                self.vacancy.push(name.clone());
                self.listed.push(Store { name, holds });
            }
        }
    }
}

/// A global that nothing changes needs no room.
fn words(survey: &Survey, unit: &Unit, own: &Lasting) -> Vec<Word> {
    let places: Vec<Place> = match &own.words {
        Words::Globals(slots) => {
            let is_games = |slot| slot < unit.module.system_slots() || unit.is_alias(slot);
            let changing = slots.iter().filter(|&&slot| is_games(slot) || survey.varies(unit, slot));
            changing.map(|&slot| Place::Global(unit.id, slot)).collect()
        }
        Words::Fields(names) => {
            let fields = names.iter().filter_map(|name| survey.inputs.plan.fields().find(name));
            fields.flat_map(|field| field.offset..field.offset + field.ty.words()).map(Place::Field).collect()
        }
    };
    let name = own.entry.text.escape_debug().to_string();
    places.into_iter().map(|place| Word { place, is_text: own.is_text, name: name.clone() }).collect()
}

impl Room {
    fn of(survey: &Survey, target: Option<Target>, most: usize) -> Self {
        let (inputs, base) = (survey.inputs, survey.inputs.base());
        let is_borrowed = |slot: u32| {
            survey.is_named(base, slot) || inputs.units().flat_map(|unit| &unit.game_names).any(|own| own.game == slot)
        };
        let is_used = |index: usize| inputs.units().any(|unit| unit.module.parms().nth(index).is_some_and(|own| own.1));
        let parms = base.module.parms().enumerate().filter(|&(index, (slot, _))| !is_used(index) && !is_borrowed(slot));
        // The first is what switches the mutators, so it goes last. Some engines make any others that are needed.
        let (mut cvars, made): (Vec<String>, _) =
            (spare_cvars(inputs).map(str::to_owned).collect(), target.is_some_and(Target::cvar_set_makes_cvars));
        let first = cvars.len().min(1);
        cvars.rotate_left(first);
        let at = cvars.len() - first;
        cvars.splice(at..at, (1..=most).filter(|_| made).map(|number| format!("merge_persist{number}")));
        cvars.reverse();
        Self { parms: parms.map(|(index, (slot, _))| (format!("parm{}", index + 1), slot)).collect(), cvars }
    }
}
