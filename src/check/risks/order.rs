//! Models that are set while the map loads, before their precache.
//!
//! Addons start before `worldspawn`, so none of the game's models is precached by then.

use foldhash::{HashMap, HashSet};

use super::numbers::SETMODEL;
use super::precaches::List;
use super::risk::Risks;
use crate::analysis::outline::Action;
use crate::check::Rule;
use crate::check::flow::{Chance, Flow, Place};
use crate::check::loaded::Function;
use crate::link::ProgsId;
use crate::target::rules::Hazard;
use crate::text::Shown;

/// What an addon runs before `worldspawn`, in this order.
const STARTS: [&str; 4] = ["FTE_init", "init", "initents", "on__enable"];
const MAX_DEPTH: u32 = 16;

/// The calls of a start, in the order in which they are first made.
struct Walk<'f, 'a> {
    flow: &'f Flow<'a>,
    entered: HashSet<Function>,
    /// How many calls have begun before each begins, and before it ends.
    moments: HashMap<Place, (usize, usize)>,
    /// The calls of `setmodel`, each with whether it is made whatever any test says.
    uses: Vec<(Place, bool)>,
}

pub(super) fn find(risks: &mut Risks, models: &List) {
    let flow = risks.flow;
    // A name that cannot be followed may be any.
    for progs in flow.progs().filter(|progs| models.untold.is_empty() && !models.open.contains(progs)) {
        let (entered, moments, uses) = Default::default();
        let mut walk = Walk { flow, entered, moments, uses };
        let starts: &[&str] = if progs == ProgsId::BASE { &["worldspawn"] } else { &STARTS };
        let mut starts = starts.iter().filter_map(|name| flow.input(progs).function(name.as_bytes()));
        starts.try_for_each(|start| walk.enter((progs, start), true, MAX_DEPTH));
        for &(place, is_sure) in &walk.uses {
            for (name, origin) in flow.builtin_call(place).map_or(Vec::new(), |call| risks.texts(call, 1)) {
                let Some((entry, &(_, used))) = models.names.get(name).zip(walk.moments.get(&origin.place)) else {
                    continue;
                };
                // Another addon may have started already.
                let is_later = |precache: &Place| match walk.moments.get(precache) {
                    Some(&(made, _)) => made >= used,
                    None => {
                        (precache.progs == ProgsId::BASE || precache.progs == progs)
                            && matches!(flow.step(*precache).action, Action::Call { .. })
                    }
                };
                if flow.spend(entry.places.len()) && entry.places.iter().all(is_later) {
                    let chance = origin.chance & Chance::LOADING & if is_sure { Chance::SURE } else { Chance::MAYBE };
                    let message = format!("the model {} is set before it is precached", Shown(name));
                    let risk = risks.add(Rule::NotPrecached, origin.place, chance, message).marking(name);
                    risk.of(Hazard::UnlistedModel, &[&Shown(name)]).help =
                        Some("Precache it first. An addon starts before the game's worldspawn.".to_owned());
                }
            }
        }
    }
}

impl Walk<'_, '_> {
    /// Gives `None` at the first call that cannot be followed, since that may precache anything.
    fn enter(&mut self, function: Function, is_sure: bool, depth: u32) -> Option<()> {
        let flow = self.flow;
        if !self.entered.insert(function) {
            return Some(());
        }
        flow.hooks_on(function).is_empty().then_some(())?;
        for (place, _) in flow.steps_of(function).filter(|(_, action)| matches!(action, Action::Call { .. })) {
            let (begun, is_sure) = (self.moments.len(), is_sure && !flow.is_conditional(place));
            self.moments.insert(place, (begun, usize::MAX));
            match flow.builtin_call(place) {
                Some(call) => self.uses.extend((call.number == SETMODEL).then_some((place, is_sure))),
                None => self.enter(flow.sole_callee(place)?, is_sure, depth.checked_sub(1)?)?,
            }
            self.moments.insert(place, (begun, self.moments.len()));
        }
        Some(())
    }
}
