//! The files that must go with a merged progs.

use bstr::ByteSlice;
use serde::Serialize;

use super::host::{PRECACHE_MODEL, PRECACHE_SOUND};
use super::inputs::Inputs;
use crate::analysis::trace::{Call, Name, Tracer};
use crate::link::Unit;
use crate::link::mutator::{Entry, Manifest};
use crate::text::Shown;

/// A file that an addon uses and the game does not. A merged progs holds only code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Asset {
    /// Its name in a game folder.
    pub name: String,
    /// The first addon that uses it.
    pub addon: String,
    /// Whether it is precached or required, and not only offered.
    pub is_required: bool,
}

/// In the order of their names.
pub(super) fn of(inputs: &Inputs) -> Vec<Asset> {
    let mut assets = Vec::new();
    for unit in inputs.units().skip(1) {
        let listed = |list: fn(&Manifest) -> &Vec<Entry>| {
            let entries = inputs.of(unit).addon.iter().flat_map(move |addon| addon.entries(list));
            entries.filter(|entry| entry.is_file()).map(|entry| entry.text.clone())
        };
        let required = listed(|manifest| &manifest.requires).chain(precached(inputs, unit)).map(|name| (name, true));
        let all = required.chain(listed(|manifest| &manifest.offers).map(|name| (name, false)));
        assets.extend(all.map(|(name, is_required)| Asset { name, addon: unit.module.name().to_owned(), is_required }));
    }
    assets.sort_by_cached_key(|asset| (asset.name.to_ascii_lowercase(), !asset.is_required));
    assets.dedup_by(|later, first| later.name.eq_ignore_ascii_case(&first.name));
    assets
}

fn precached(inputs: &Inputs, unit: &Unit) -> Vec<String> {
    let (mut files, mut tracer) = (Vec::new(), None);
    let is_games = |name: &[u8]| inputs.base().module.progs().strings.contains_str([name, b"\0"].concat());
    for (numbers, folder) in [(PRECACHE_MODEL, ""), (PRECACHE_SOUND, "sound/")] {
        for site in inputs.builtin_calls(unit, &numbers) {
            let tracer = tracer.get_or_insert_with(|| Tracer::new(&unit.module));
            files.extend(tracer.names(&Call::at(site), 0..1).into_iter().filter_map(|name| match name {
                Name::Known(name) if !name.starts_with(b"*") && !is_games(&name) => {
                    Some(format!("{folder}{}", Shown(&name)))
                }
                _ => None,
            }));
        }
    }
    files
}
