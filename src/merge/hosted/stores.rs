//! Finds room for what mutators `persist`, among the parms and cvars that no progs uses.
//!
//! Each number of a player's field takes a parm, and each of a global takes a cvar. What a manifest calls optional comes
//! last. Such a field may make do with a cvar, which has room for the first player only.

use crate::link::ProgsId;
use crate::link::mutator::lasting::Lasting;
use crate::merge::error::MergeError;
use crate::merge::survey::Survey;
use crate::merge::switches::spare_cvars;
use crate::target::Target;

/// One number that lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    /// By its offset.
    Field(u32),
    /// By its slot.
    Global(ProgsId, u32),
}

#[derive(Debug, Default)]
pub(in crate::merge) struct Stores {
    /// The offset of a field, and the slot of its parm.
    pub(super) parms: Vec<(u32, u32)>,
    pub(super) cvars: Vec<(Number, String)>,
}

/// What is still to be had, the next last.
struct Room {
    parms: Vec<u32>,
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
            let all = addon.lasting(&inputs.base().module);
            wanted.extend(all.map(|own| (addon.can_do_without(own.entry), own, numbers(survey, unit.id, own))));
        }
        if wanted.is_empty() {
            return Ok(stores);
        }
        wanted.sort_by_key(|(is_optional, own, _)| (*is_optional, own.global.is_none()));
        let mut room = Room::of(survey, target, wanted.iter().map(|(.., numbers)| numbers.len()).sum());
        for (is_optional, Lasting { entry, global, .. }, mut numbers) in wanted {
            numbers.retain(|&number| !stores.has(number));
            let (place, name, needed) = (entry.place.to_string(), entry.text.escape_debug().to_string(), numbers.len());
            let (store, left) =
                if global.is_some() { ("cvars", room.cvars.len()) } else { ("parms", room.parms.len()) };
            let shortage =
                MergeError::NoRoomToPersist { place: place.clone(), name: name.clone(), store, needed, left };
            let is_short = needed > left;
            match is_short {
                true if !is_optional => return Err(shortage),
                true if needed > room.cvars.len() => {
                    warnings.push(format!(
                        "{place}: `{name}` is optional, and will not persist: too few {store} are spare"
                    ));
                    continue;
                }
                true => {
                    warnings.push(format!("{place}: `{name}` will persist for the first player only: no parm is spare"))
                }
                false => {}
            }
            for number in numbers {
                match number {
                    Number::Field(offset) if !is_short => {
                        stores.parms.extend(room.parms.pop().map(|parm| (offset, parm)))
                    }
                    _ => stores.cvars.extend(room.cvars.pop().map(|cvar| (number, cvar))),
                }
            }
        }
        Ok(stores)
    }

    pub(in crate::merge) fn takes(&self, cvar: &str) -> bool {
        self.cvars.iter().any(|(_, own)| own == cvar)
    }

    fn has(&self, number: Number) -> bool {
        self.parms.iter().any(|&(offset, _)| Number::Field(offset) == number)
            || self.cvars.iter().any(|&(own, _)| own == number)
    }
}

/// A global that nothing changes needs no room.
fn numbers(survey: &Survey, progs: ProgsId, Lasting { entry, ty, global }: Lasting) -> Vec<Number> {
    let (inputs, words) = (survey.inputs, |first: u32| first..first + ty.words());
    match global {
        Some(first) => {
            let slots = words(first).filter(|&slot| survey.varies(inputs.unit(progs), slot));
            slots.map(|slot| Number::Global(progs, slot)).collect()
        }
        None => {
            let field = inputs.plan.fields().all().iter().find(|field| *field.name == *entry.text.as_bytes());
            field.into_iter().flat_map(|field| words(field.offset)).map(Number::Field).collect()
        }
    }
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
        Self { parms: parms.map(|(_, (slot, _))| slot).collect(), cvars }
    }
}
