//! Precaches what mutators will spawn in mid-level.

use crate::builtins::rehearsal;
use crate::link::ProgsId;
use crate::vm::Result;
use crate::world::Game;

/// The time that rehearsing takes, for each function of the game.
const COST_PER_FUNCTION: usize = 2000;

/// Adds the files of each class that an enabled mutator lists in `spawns`, after those that the level has.
pub(in crate::world) fn precache_for_spawns(game: &mut Game) -> Result<()> {
    let (spawns, base) = (game.late_spawns(), game.unit(ProgsId::BASE).module.clone());
    if spawns.is_empty() {
        return Ok(());
    }
    let (needs, assets) = (rehearsal::needs(&base, &spawns), &mut game.host.level.assets);
    needs.models.iter().try_for_each(|name| assets.model_names.add(name).map(drop))?;
    needs.sounds.iter().try_for_each(|name| assets.sound_names.add(name).map(drop))?;
    let cost = game.host.load_models() + COST_PER_FUNCTION * base.functions().len();
    game.charge_for(cost);
    Ok(())
}
