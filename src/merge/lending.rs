//! Finds the calls by which an addon has the game precache for it, as in spawning one of the game's monsters.
//!
//! The game alone would not have made those precaches, so they count as the addon's. A call that only goes on to what the
//! addon has hooked or overridden is not one of them.

use foldhash::HashSet;

use super::host::{PRECACHE_MODEL, PRECACHE_SOUND};
use super::survey::{Request, Survey};
use crate::analysis::SPAWN_PREFIX;
use crate::analysis::trace::{Access, Site};
use crate::link::{ProgsId, Relocation, Unit};

pub(super) fn lent_calls(survey: &Survey) -> HashSet<(ProgsId, Site)> {
    let (inputs, base) = (survey.inputs, survey.inputs.base());
    let leading = inputs.callers_of(base, &[PRECACHE_MODEL, PRECACHE_SOUND].concat());
    let is_overridden = |function| {
        let name = [SPAWN_PREFIX, base.module.function_name(function)].concat();
        inputs.units().skip(1).any(|unit| unit.module.global(&name).is_some())
    };
    let precaches =
        |slot| inputs.function_in(base, slot).is_some_and(|own| leading.contains(own as usize) && !is_overridden(own));
    let calls = |unit: &Unit| calls_of(survey, unit, &precaches).into_iter().map(|site| (unit.id, site)).collect();
    inputs.units().skip(1).flat_map::<Vec<_>, _>(calls).collect()
}

/// `precaches` tells whether one of the game's globals holds a function that does.
fn calls_of(survey: &Survey, unit: &Unit, precaches: &impl Fn(u32) -> bool) -> Vec<Site> {
    let (inputs, module) = (survey.inputs, &unit.module);
    let named = |request: &Request| {
        let slots = request.names.symbols(&inputs.base().module).into_iter().map(|(_, symbol)| symbol.slot);
        slots.filter(|&slot| precaches(slot)).collect::<Vec<_>>()
    };
    let requests = |access| {
        let own = survey.requests.iter().filter(move |((progs, _), own)| (*progs, own.access) == (unit.id, access));
        own.map(|(&(_, site), request)| (site, named(request))).filter(|(_, slots)| !slots.is_empty())
    };
    let mut sites: Vec<Site> = requests(Access::Call).map(|(site, _)| site).collect();

    // Any variable may hold what has been looked up. With a raw hook on a function that precaches, it may hold that.
    let has_looked_up = requests(Access::Read).next().is_some() && requests(Access::Write).next().is_none();
    let hooks = inputs.of(unit).addon.iter().flat_map(|addon| &addon.hooks);
    let parents: HashSet<u32> = hooks.filter_map(|hook| hook.parent).collect();
    let aliased = unit.game_names.iter().filter(|bound| precaches(bound.game)).map(|bound| bound.own.start);
    let imported = unit.relocations.iter().filter_map(|&(slot, relocation)| {
        matches!(relocation, Relocation::Extern(ProgsId::BASE, game) if precaches(game)).then_some(slot)
    });
    let bound: HashSet<u32> = aliased.chain(imported).collect();
    for function in module.functions() {
        for &(statement, callee) in inputs.graph(unit).calls(function) {
            let slot = module.code()[statement as usize].operands[0];
            if bound.contains(&slot) || (has_looked_up && callee.is_none() && !parents.contains(&slot)) {
                sites.push(Site { function, statement });
            }
        }
    }
    sites
}
