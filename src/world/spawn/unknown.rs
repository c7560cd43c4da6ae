//! Reports what a map has that the game does not know.

use std::collections::BTreeSet;

use crate::text::{Shown, nearest};
use crate::world::Game;

/// How many unknown keys get a search for what was meant.
const MAX_HINTS: usize = 32;

#[derive(Default)]
pub(super) struct Unknown {
    pub keys: BTreeSet<Vec<u8>>,
    pub classes: BTreeSet<Vec<u8>>,
    pub functions: BTreeSet<Vec<u8>>,
    pub entities: BTreeSet<u32>,
    pub vectors: BTreeSet<Vec<u8>>,
}

pub(super) fn report_unknown(game: &mut Game, unknown: &Unknown) {
    let shown = |name: &Vec<u8>| if name.is_empty() { "(none)".to_owned() } else { format!("{:.64}", Shown(name)) };
    let hinted = |(index, key): (usize, &Vec<u8>)| {
        let fields = game.fields().iter().map(|field| &*field.name).filter(|_| index < MAX_HINTS);
        match nearest(key, fields).first() {
            Some(field) => format!("{} (did you mean {}?)", shown(key), Shown(field)),
            None => shown(key),
        }
    };
    let keys: Vec<_> = unknown.keys.iter().enumerate().map(hinted).collect();
    game.host.warn_of_each("map keys that are no field", keys);
    game.host.warn_of_each("map keys name functions that do not exist", unknown.functions.iter().map(shown));
    game.host.warn_of_each("map keys name entities that do not exist", unknown.entities.iter().map(u32::to_string));
    game.host.warn_of_each("classnames without a spawn function", unknown.classes.iter().map(shown));
    game.host.warn_of_each("map vectors misread for their odd spacing", unknown.vectors.iter().map(shown));
}
