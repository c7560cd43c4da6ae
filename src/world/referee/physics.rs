//! Judges what the engine meets by itself: the entities that it moves, collides with and shows to players.

use super::assets::PLAYER_MODEL;
use crate::target::rules::Hazard;
use crate::text::Shown;
use crate::value::{Entity, Vec3, truncate};
use crate::vm::Result;
use crate::world::areas::Presence;
use crate::world::collision::{Against, Hit, Sweep};
use crate::world::field::*;
use crate::world::level::START_TIME;
use crate::world::{Bounds, Game};

/// How often an entity may think in a frame, where the engine lets it catch up.
const MOST_THINKS: usize = 128;

impl Game {
    /// Notes that the map has spawned, as physics runs, and takes on the engine's ways for this frame.
    pub(in crate::world) fn begin_judged_frame(&mut self) {
        let is_new = !std::mem::replace(&mut self.referee_mut().has_spawned, true);
        if is_new
            && self.rules().precaches_player_model()
            && self.host.level.assets.model_names.add(PLAYER_MODEL).is_ok()
        {
            self.host.load_models();
        }
        if self.rules().writes_to_world() {
            self.protect_world(false);
        }
        let may_catch_up = self.is_switched_on("sv_gameplayfix_multiplethinksperframe");
        let level = &mut self.host.level;
        level.conventions.extra_thinks = if may_catch_up { MOST_THINKS - level.family.max_thinks() } else { 0 };
        if let Some(seconds) = self.rules().reuse_delay(self.host.level.time - START_TIME) {
            self.delay_reuse(seconds);
        }
    }

    /// Judges a level that has settled. An engine then records how each entity starts, for the players to come.
    pub(in crate::world) fn judge_level(&mut self) -> Result<()> {
        if !self.has_referee() {
            return Ok(());
        }
        self.require_listed(Hazard::UnlistedInView, PLAYER_MODEL, || "the model of every player".to_owned())?;
        for entity in self.entities().collect::<Vec<_>>() {
            let is_player = (1..=self.host.slots()).contains(&(self.number(entity) as usize));
            let is_seen = !is_player && self.at(entity, MODELINDEX) != 0.0;
            if is_seen && self.rules().finds_baselines_by_name() {
                let user = || format!("the model of {}", self.describe_entity(entity));
                self.require_listed(Hazard::UnlistedInView, self.text_at(entity, MODEL), user)?;
            }
            if is_seen || is_player {
                self.count_baseline(entity)?;
            }
        }
        self.referee_mut().messages.datagram = 0;
        self.check_budget()
    }

    /// Judges what the engine would send at the end of a frame.
    #[inline]
    pub(in crate::world) fn judge_frame(&mut self) -> Result<()> {
        if self.has_referee() { judge_sending(self) } else { Ok(()) }
    }

    /// Judges an entity that is no player, as its turn to move comes.
    pub(in crate::world) fn judge_turn(&self, entity: Entity) -> Result<()> {
        let level = &self.host.level;
        let is_due = (f64::MIN_POSITIVE..=level.time + level.frame_time).contains(&self.at(entity, NEXTTHINK).into());
        // A pusher thinks by a clock of its own.
        if is_due
            && self.at(entity, MOVETYPE) != movetype::PUSH
            && let Some((unit, index)) = self.plan().locate_function(self.at(entity, THINK))
            && unit.module.builtin_number(index).is_some_and(|number| number != 0)
        {
            let problem = format_args!("the think of {} is a builtin", self.describe_entity(entity));
            self.forbid(Hazard::BuiltinThink, &[], problem)?;
        }
        let has_it = self.rules().has_movetype(self.at(entity, MOVETYPE));
        if has_it { Ok(()) } else { forbid_movetype(self, entity, Hazard::Movetype) }
    }

    pub(in crate::world) fn judge_players_turn(&self, player: Entity) -> Result<()> {
        let has_it = self.rules().has_player_movetype(self.at(player, MOVETYPE));
        if has_it { Ok(()) } else { forbid_movetype(self, player, Hazard::PlayerMovetype) }
    }

    /// Judges the entities that a move is tested against. It cannot fail, so a fault is left for the next check.
    #[cold]
    pub(in crate::world) fn judge_move(&mut self, sweep: &Sweep, hit: &Hit) {
        let path = Bounds::spanning(sweep.start, sweep.end).swept_by(sweep.shape).grown(1.0);
        let is_in_wall = hit.trace.all_solid && hit.entity == Some(Entity::WORLD);
        let outcome = check_triggers(self, sweep.mover, path).and_then(|()| check_walls(self, sweep, path, is_in_wall));
        outcome.unwrap_or_else(|fault| self.fault_soon(fault));
    }
}

fn judge_sending(game: &mut Game) -> Result<()> {
    game.check_budget()?;
    for slot in game.taken_slots() {
        game.referee_mut().used_slots.grow_and_insert(slot);
        if game.is_playing(slot) {
            let player = game.player(slot);
            let user = || format!("the weaponmodel of {}", game.describe_entity(player));
            game.require_listed(Hazard::UnlistedInView, game.text_at(player, WEAPONMODEL), user)?;
            let (statics, most) = (game.referee().messages.statics, game.referee().capacity.statics);
            if statics > most {
                game.forbid(
                    Hazard::Statics,
                    &[],
                    format_args!("there are {statics} static entities, more than {most}"),
                )?;
            }
        }
    }
    let messages = &mut game.referee_mut().messages;
    (messages.datagram, messages.reliable) = (0, 0);
    Ok(())
}

fn forbid_movetype(game: &Game, entity: Entity, hazard: Hazard) -> Result<()> {
    let movetype = game.at(entity, MOVETYPE);
    game.forbid(
        hazard,
        &[&truncate(movetype)],
        format_args!("{} has movetype {movetype}", game.describe_entity(entity)),
    )
}

/// The engine looks at each solid in the parts of the map that a move passes, near or not.
fn check_triggers(game: &mut Game, mover: Entity, path: Bounds) -> Result<()> {
    let mut changed = std::mem::take(&mut game.referee_mut().changed_solids);
    changed.append(&mut game.take_watched());
    let areas = &game.host.level.areas;
    changed.retain(|&entity| {
        let link = areas.link_of(game.number(entity)).filter(|_| game.is_entity(entity));
        link.is_some_and(|link| link.presence == Presence::Solid) && game.at(entity, SOLID) == solid::TRIGGER
    });
    changed.sort_unstable();
    changed.dedup();
    let met = changed.iter().copied().find(|&entity| entity != mover && areas.is_passed(game.number(entity), path));
    game.charge_for(changed.len());
    game.referee_mut().changed_solids = changed;
    let Some(trigger) = met.map(|entity| game.describe_entity(entity)) else { return Ok(()) };
    let problem = format_args!("{trigger} was a solid and became SOLID_TRIGGER with no setorigin or setsize after it");
    game.forbid(Hazard::UnlinkedTrigger, &[], problem)
}

fn check_walls(game: &Game, sweep: &Sweep, path: Bounds, is_in_wall: bool) -> Result<()> {
    let mut outcome = check_wall(game, Entity::WORLD);
    if is_in_wall || sweep.against == Against::World || !game.rules().stops_on(Hazard::BspWithoutPush) {
        return outcome;
    }
    let mover = sweep.mover;
    let is_passed = |other: Entity| {
        other == mover
            || game.at(other, OWNER) == mover
            || game.at(mover, OWNER) == other
            || game.at(other, SIZE).x == 0.0 && game.at(mover, SIZE).x != 0.0
    };
    game.host.level.areas.search(Presence::Solid, path, |number| {
        if let Some(other) = game.entity(number).filter(|&other| outcome.is_ok() && !is_passed(other)) {
            outcome = check_wall(game, other);
        }
    });
    outcome
}

fn check_wall(game: &Game, entity: Entity) -> Result<()> {
    let has_walls = || game.host.level.assets.model(game.at(entity, MODELINDEX)).is_some_and(|it| it.brush.is_some());
    // A map that is used as a model has walls, even if its file is not here.
    let is_map = || game.text_at(entity, MODEL).ends_with(b".bsp") && game.at(entity, MODELINDEX) != 0.0;
    let (hazard, flaw) = match () {
        () if game.at(entity, SOLID) != solid::BSP => return Ok(()),
        () if game.at(entity, MOVETYPE) != movetype::PUSH => (Hazard::BspWithoutPush, "is not MOVETYPE_PUSH"),
        () if !has_walls() && !is_map() => (Hazard::BspWithoutWalls, "its model has no walls"),
        () => return Ok(()),
    };
    let (class, Vec3 { x, y, z }) = (Shown(game.text_at(entity, CLASSNAME)), game.at(entity, ORIGIN));
    let problem = format_args!("a move comes near {}, which is SOLID_BSP, and {flaw}", game.describe_entity(entity));
    game.forbid(hazard, &[&format_args!("{class:.64} at {x:.6} {y:.6} {z:.6}")], problem)
}
