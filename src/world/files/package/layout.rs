//! Tells what each file of a package is for.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::super::archive::MAX_PAK_NAME_BYTES;
use super::contents::{Member, has_extension, is_source};
use super::fault::PackageFault;
use crate::text::{Shown, last_part};

/// The progs that engines load by themselves.
const GAME_PROGS: &str = "progs.dat qwprogs.dat spprogs.dat csprogs.dat csaddon.dat menu.dat";
const CONFIGS: &str = "cfg rc";
/// The extensions of code and of archives, which no game is to find among its files.
const NO_ASSETS: &str = "toml lno dat qvm so dll dylib exe bat sh pak pk3 zip";
/// The folders by which the top of a game folder is known.
const ASSET_FOLDERS: &str = "progs/ sound/ maps/ models/ gfx/ textures/";
const NOTICES: &str = "readme license licence copying credits changelog";

/// Members, by their names in lower case.
pub(super) type Members = BTreeMap<Vec<u8>, Member>;

#[derive(Debug)]
pub(super) struct Layout {
    pub progs: Member,
    pub lines: Option<Member>,
    pub manifest: Option<Member>,
    /// What joins the game's files, under the names that the game knows. Each is in a folder: engines look at the top
    /// for configs, code and archives.
    pub assets: Members,
    /// A readme, a licence and the like.
    pub notices: Vec<Member>,
}

impl Layout {
    /// `stem` is the package's own name.
    pub(super) fn of(members: Vec<Member>, stem: &[u8]) -> Result<Self, PackageFault> {
        let mut all = by_name(members)?;
        let progs = choose_progs(&all, &stem.to_ascii_lowercase())?;
        let (top, mut assets, mut notices) = (top_folder(&all, &progs).to_vec(), Members::new(), Vec::new());
        let [lines, manifest] = [".lno", ".toml"].map(|extension| {
            let key = beside(&progs, extension);
            all.remove(&key).or_else(|| all.remove(&[&top, last_part(&key)].concat()))
        });
        let progs = all.remove(&progs).ok_or(PackageFault::NoProgs)?;
        for (key, mut member) in all {
            let Some(key) = key.strip_prefix(&top[..]).filter(|key| !is_source(key) && !has_extension(key, NO_ASSETS))
            else {
                continue;
            };
            member.name.drain(..top.len());
            if !key.contains(&b'/') {
                notices.extend(NOTICES.split(' ').any(|start| key.starts_with_str(start)).then_some(member));
            } else if key.len() <= MAX_PAK_NAME_BYTES {
                assets.extend((!key.starts_with(b"mutators/")).then(|| (key.to_vec(), member)));
            } else if ASSET_FOLDERS.split(' ').any(|folder| key.starts_with_str(folder)) {
                // Elsewhere, such a name is rather a screenshot's, and no game could ask for it.
                let name = Shown(&member.name).to_string();
                return Err(PackageFault::LongName { name, bytes: key.len(), limit: MAX_PAK_NAME_BYTES });
            }
        }
        Ok(Self { progs, lines, manifest, assets, notices })
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        let own = [&self.progs].into_iter().chain(&self.lines).chain(&self.manifest);
        own.chain(self.assets.values()).chain(&self.notices)
    }
}

/// Refuses what no package may have, in whichever folder.
fn by_name(mut members: Vec<Member>) -> Result<Members, PackageFault> {
    members.sort_by(|a, b| a.name.cmp(&b.name));
    let mut all = Members::new();
    for member in members {
        let (key, shown) = (member.name.to_ascii_lowercase(), Shown(&member.name).to_string());
        // Windows drops these from the end of a name.
        let file = last_part(&key).trim_end_with(|last| last == '.' || last == ' ');
        if is_game_progs(file) {
            return Err(PackageFault::GameProgs(shown));
        }
        if has_extension(file, CONFIGS) {
            return Err(PackageFault::Config(shown));
        }
        if let Some(first) = all.insert(key, member) {
            return Err(PackageFault::Twice(Shown(&first.name).to_string(), shown));
        }
    }
    Ok(all)
}

/// Of several, it is the one with the package's name, or else with a manifest, or else in `mutators/`.
fn choose_progs(all: &Members, stem: &[u8]) -> Result<Vec<u8>, PackageFault> {
    let mut found: Vec<&Vec<u8>> = all.keys().filter(|key| key.ends_with(b".dat")).collect();
    let signs = |key: &[u8]| {
        let is_namesake = last_part(key).strip_suffix(b".dat") == Some(stem);
        (is_namesake, all.contains_key(&beside(key, ".toml")), is_in_mutators(key))
    };
    let best = found.iter().map(|key| signs(key)).max();
    found.retain(|key| Some(signs(key)) == best);
    match found[..] {
        [only] => Ok(only.clone()),
        [] if all.keys().any(|key| last_part(key) == b"progs.src") => Err(PackageFault::NotCompiled),
        [] => {
            let inner = all.iter().find(|(key, _)| has_extension(key, "pk3 zip"));
            Err(inner.map_or(PackageFault::NoProgs, |(_, inner)| PackageFault::Nested(Shown(&inner.name).to_string())))
        }
        _ => {
            let names: Vec<String> = found.iter().take(8).map(|key| Shown(key).to_string()).collect();
            Err(PackageFault::SeveralProgs(names.join(", ")))
        }
    }
}

/// The folder that stands for the game folder, with its slash: the nearest around the progs that looks like one.
fn top_folder<'a>(all: &Members, progs: &'a [u8]) -> &'a [u8] {
    let ends = progs.rfind_iter("/").map(|slash| slash + 1).chain([0]);
    let mut around = ends.map(|end| &progs[..end]).skip(is_in_mutators(progs).into()).peekable();
    let nearest = around.peek().copied().unwrap_or_default();
    let has_folder = |start: Vec<u8>| all.range(start.clone()..).next().is_some_and(|(key, _)| key.starts_with(&start));
    let has_assets = |top: &&[u8]| ASSET_FOLDERS.split(' ').any(|name| has_folder([top, name.as_bytes()].concat()));
    around.find(has_assets).unwrap_or(nearest)
}

pub(crate) fn is_game_progs(file: &[u8]) -> bool {
    GAME_PROGS.split(' ').any(|name| file.eq_ignore_ascii_case(name.as_bytes()))
}

fn is_in_mutators(key: &[u8]) -> bool {
    key.rsplit_str("/").nth(1) == Some(b"mutators")
}

fn beside(progs: &[u8], extension: &str) -> Vec<u8> {
    [progs.strip_suffix(b".dat").unwrap_or(progs), extension.as_bytes()].concat()
}
