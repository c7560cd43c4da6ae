//! Gives each mutator the bit of a cvar that leaves it out.

use bstr::ByteSlice;
use serde::Serialize;

use super::error::MergeError;
use super::inputs::{Inputs, Presence};
use crate::link::{ProgsId, Unit};

/// How many mutators can be merged: one for each bit of a whole number that a float holds exactly.
const MAX_MUTATORS: usize = f32::MANTISSA_DIGITS as usize;

/// The cvars that id's engine sets aside for games, and those of them to try last, as engines write them to a file.
const SPARE_CVARS: [&str; 6] = ["gamecfg", "scratch4", "scratch3", "scratch2", "scratch1", "temp1"];
const ARCHIVED_CVARS: [&str; 5] = ["savedgamecfg", "saved4", "saved3", "saved2", "saved1"];

/// How the mutators of a merged progs are left out. The cvar is read as each map starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Switches {
    /// A cvar that every engine has, and that neither the game nor an addon mentions.
    pub cvar: &'static str,
    /// The mutators, in the order of loading.
    pub mutators: Vec<Switch>,
}

/// One mutator of a merged progs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Switch {
    /// Its name.
    pub name: String,
    /// What is added to the cvar to leave it out, together with those that require it.
    pub bit: u32,
    #[serde(skip)]
    progs: ProgsId,
    /// Its own bit, and those of all that it requires.
    #[serde(skip)]
    needs: u32,
}

impl Switches {
    /// There are none without mutators, or without a cvar to spare.
    pub(super) fn choose(
        inputs: &Inputs,
        is_taken: impl Fn(&str) -> bool,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>, MergeError> {
        let is_switched = |unit: &&Unit| inputs.of(unit).presence == Presence::Switched;
        let units: Vec<&Unit> = inputs.listed().filter(is_switched).collect();
        if units.is_empty() {
            return Ok(None);
        }
        let Some(cvar) = spare_cvars(inputs).find(|cvar| !is_taken(cvar)) else {
            warnings.push("the game and its addons use every spare cvar, so the mutators are always on".to_owned());
            return Ok(None);
        };
        if units.len() > MAX_MUTATORS {
            return Err(MergeError::TooManyMutators { count: units.len(), limit: MAX_MUTATORS });
        }
        let mut mutators = Vec::new();
        for unit in &units {
            let bit = 1 << mutators.len();
            mutators.push(Switch { name: unit.module.name().to_owned(), bit, progs: unit.id, needs: bit });
        }
        for _ in 0..units.len() {
            for (at, unit) in units.iter().enumerate() {
                for required in inputs.of(unit).addon.iter().flat_map(|addon| addon.required_addons()) {
                    let named = mutators.iter().filter(|other| other.name.eq_ignore_ascii_case(&required.text));
                    mutators[at].needs |= named.fold(0, |bits, other| bits | other.needs);
                }
            }
        }
        Ok(Some(Self { cvar, mutators }))
    }

    pub(super) fn bits_that_leave_out(&self, progs: ProgsId) -> Option<u32> {
        self.mutators.iter().find(|mutator| mutator.progs == progs).map(|mutator| mutator.needs)
    }
}

/// Whether every engine has a cvar, for games to use.
pub(super) fn is_spare(cvar: &str) -> bool {
    SPARE_CVARS.contains(&cvar) || ARCHIVED_CVARS.contains(&cvar)
}

/// Those that no progs mentions, the best first.
pub(super) fn spare_cvars(inputs: &Inputs) -> impl Iterator<Item = &'static str> {
    let texts: Vec<Vec<u8>> = inputs.units().map(|unit| unit.module.progs().strings.to_ascii_lowercase()).collect();
    SPARE_CVARS.into_iter().chain(ARCHIVED_CVARS).filter(move |cvar| !texts.iter().any(|text| mentions(text, cvar)))
}

/// Whether a word ends with the name. It need not start with it, as compilers let strings share their ends.
fn mentions(strings: &[u8], name: &str) -> bool {
    strings.find_iter(name).any(|at| strings.get(at + name.len()).is_none_or(|next| !next.is_ascii_alphanumeric()))
}
