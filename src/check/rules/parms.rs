//! Parms in which two progs both keep their state between levels.

use std::collections::BTreeMap;

use super::dead_code::used_functions;
use crate::analysis::trace::{Access, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::report::Findings;
use crate::link::{ProgsId, Sharing};

/// id's game keeps a player's items, health and ammunition in the parms up to this one, and so do its descendants.
const INVENTORY: u32 = 9;
const PARMS: u32 = 16;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let mut takers: BTreeMap<u32, ProgsId> = BTreeMap::new();
    for (progs, input) in context.loaded.all().filter(|&(progs, _)| !context.loaded.is_part_of_game(progs)) {
        for (number, site) in taken(context, progs) {
            let (name, base) = (format!("parm{number}"), context.loaded.base());
            let is_games = base.module.parms().nth(number as usize - 1).is_some_and(|(_, is_used)| is_used);
            let owner = if is_games { ProgsId::BASE } else { *takers.entry(number).or_insert(progs) };
            if owner != progs {
                let message = format!(
                    "{} writes {name}, in which {} keeps its own state",
                    input.file(),
                    context.loaded.get(owner).file()
                );
                findings.add(Rule::TakenParm, input.at(site, name.as_bytes()), message);
            }
        }
    }
}

/// The parms that an addon writes for ends of its own, each with one place.
///
/// It is not that to give a new player another inventory, or to adjust a part of the inventory that it has just read.
fn taken(context: &Context, progs: ProgsId) -> BTreeMap<u32, Site> {
    let input = context.loaded.get(progs);
    let is_shared = context.loaded.addon(progs).is_some_and(|addon| addon.sharing() == Sharing::SystemGlobals);
    let on_new_player = context.hooks.iter().filter(|hook| hook.progs == progs && hook.name == b"SetNewParms");
    let for_new_player = input.graph.called_from(on_new_player.map(|hook| hook.function));
    let names: Vec<(u32, String)> = (1..=PARMS).map(|number| (number, format!("parm{number}"))).collect();
    let mut taken = BTreeMap::new();
    for function in used_functions(context, progs).ones().map(|function| function as u32) {
        for (number, name) in &names {
            let slot = input.module.global(name.as_bytes()).filter(|_| is_shared).map(|symbol| symbol.slot);
            let first = |direct: &[(u32, u32)], access| {
                let direct = direct
                    .iter()
                    .find(|&&(own, _)| Some(own) == slot)
                    .map(|&(_, statement)| Site { function, statement });
                let mut searches = context.searches_in(progs, function).filter(|search| search.name == name.as_bytes());
                direct.or_else(|| searches.find(|search| search.access() == access).map(|search| search.lookup.site()))
            };
            let Some(site) = first(&input.effects(function).globals_written, Access::Write) else { continue };
            let adjusts = || first(&input.effects(function).globals_read, Access::Read).is_some();
            if *number > INVENTORY || !(for_new_player.contains(function as usize) || adjusts()) {
                taken.entry(*number).or_insert(site);
            }
        }
    }
    taken
}
