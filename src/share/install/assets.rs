//! Gathers the files that mutators bring.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::share::error::ShareError;
use crate::text::{Shown, shown_path};
use crate::world::files::archive::MAX_PAK_NAME_BYTES;
use crate::world::files::{GameFiles, Package, archive_key};

pub(super) struct Asset {
    /// What it is called in the pak. Engines compare names exactly, so it has each spelling that may be asked for.
    pub names: BTreeSet<Vec<u8>>,
    pub contents: Vec<u8>,
}

/// The assets of some packages, by their names in lower case. `strings` are those of the progs that uses them.
pub(super) fn gather(packages: &[Arc<Package>], strings: &[u8]) -> Result<BTreeMap<Vec<u8>, Asset>, ShareError> {
    let mut assets = BTreeMap::new();
    for package in packages {
        for member in package.assets() {
            let contents = package.read(member)?;
            match assets.entry(archive_key(&member.name)) {
                Entry::Vacant(place) => {
                    let names = [place.key().clone(), member.name.clone()].into();
                    place.insert(Asset { names, contents });
                }
                Entry::Occupied(known) if known.get().contents == contents => {}
                Entry::Occupied(known) => {
                    let first = packages.iter().find(|other| other.asset(known.key()).is_some()).unwrap_or(package);
                    let (first, second) = (shown_path(&first.path), shown_path(&package.path));
                    return Err(ShareError::Clash { file: Shown(known.key()).to_string(), first, second });
                }
            }
        }
    }
    // The progs says best how a file will be asked for. It names a sound without its folder.
    let texts = strings.split(|&byte| byte == 0).filter(|text| !assets.is_empty() && text.contains(&b'.'));
    let asked = texts.flat_map(|text| [text.to_vec(), [b"sound/", text].concat()]);
    let mut spellings: BTreeMap<Vec<u8>, BTreeSet<Vec<u8>>> = BTreeMap::new();
    for name in asked.filter(|name| name.len() <= MAX_PAK_NAME_BYTES) {
        let key = archive_key(&name);
        if assets.contains_key(&key) {
            spellings.entry(key).or_default().insert(name);
        }
    }
    for (key, asset) in &mut assets {
        spellings.remove(key).into_iter().for_each(|names| asset.names = names);
    }
    Ok(assets)
}

/// A player may not expect a mutator to change what the game had before.
pub(super) fn replacement_warning(assets: &BTreeMap<Vec<u8>, Asset>, game: &GameFiles) -> Option<String> {
    const MAX_NAMED: usize = 8;
    let differs = |name: &[u8], asset: &Asset| game.read(name).ok().flatten().is_some_and(|own| own != asset.contents);
    let replaced = Vec::from_iter(assets.iter().filter(|(name, asset)| differs(name, asset)).map(|(name, _)| name));
    let named = Vec::from_iter(replaced.iter().take(MAX_NAMED).map(|name| Shown(name).to_string())).join(", ");
    let more =
        if replaced.len() > MAX_NAMED { format!(" and {} more", replaced.len() - MAX_NAMED) } else { String::new() };
    (!replaced.is_empty()).then(|| format!("the mutators replace the game's own {named}{more}"))
}
