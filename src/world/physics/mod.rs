//! One frame of the world: every entity thinks and moves, in the order of their numbers.

mod attachment;
mod body;
mod conventions;
mod monster;
mod pusher;
mod slide;
mod steering;
mod toss;
mod vectors;
mod walk;

pub(crate) use attachment::{attach, carried, carrier};
pub(super) use body::{FLOOR_NORMAL, STEP_HEIGHT, gravity_on, land, sound_of};
pub(super) use conventions::{Conventions, TURNING_PUSHERS};
pub(super) use monster::{change_yaw, check_bottom, move_to_goal, step};
pub(super) use pusher::Pushers;
pub(super) use steering::{jump, steer};
pub(super) use vectors::{flat, heading, turned, up, without_nan};

use self::attachment::follow;
use self::body::{drift, end_muzzle_flash, limit_velocity, spin, think};
use self::monster::run_monster;
use self::pusher::run_pusher;
use self::toss::run_projectile;
use self::walk::{run_player, walk};
use super::Game;
use super::areas::sorting_cost;
use super::clients::Client;
use super::collision::straighten_links;
use super::field::*;
use super::level::START_TIME;
use crate::value::{Entity, Func, Vec3};
use crate::vm::Result;

/// What the loop budget is charged for each entity in a frame, even if it does nothing.
const IDLE_COST: u32 = 8;

/// Advances the level by `seconds`.
pub(super) fn simulate(game: &mut Game, seconds: f64) -> Result<()> {
    if game.has_referee() { run_frame::<true>(game, seconds) } else { run_frame::<false>(game, seconds) }
}

fn run_frame<const IS_JUDGED: bool>(game: &mut Game, seconds: f64) -> Result<()> {
    game.host.level.frame_time = seconds;
    Conventions::update(game);
    if IS_JUDGED {
        game.begin_judged_frame();
    }
    if game.host.level.time == START_TIME {
        straighten_links(game);
    }
    review_entities(game);
    game.set_other(Entity::WORLD);
    game.call_entry(|g| g.StartFrame, Entity::WORLD)?;

    let (slots, family) = (game.host.slots() as u32, game.host.level.family);
    let is_frozen = game.cvar(|c| c.sv_freezenonclients) != 0.0;
    // As in QuakeSpasm, an entity that lengthens the list waits for the next frame.
    for number in 0..if is_frozen { slots + 1 } else { game.entity_count() } {
        let Some(entity) = game.entity_in_use(number) else { continue };
        if game.base_global(|g| g.force_retouch) != 0.0 {
            game.relink_and_touch(entity)?;
        }
        // The entity of an empty slot is left to the game, which may keep a bot there.
        if (1..=slots).contains(&number) {
            if game.host.session.clients.playing(number as usize - 1).is_some_and(Client::moves_with_frames) {
                run_player(game, number as usize - 1, entity)?;
            }
        } else if family.takes_turn(game, entity) {
            if IS_JUDGED {
                game.judge_turn(entity)?;
            }
            run_entity(game, entity)?;
        }
        family.end_turn(game)?;
    }

    let retouches = game.base_global(|g| g.force_retouch);
    if retouches != 0.0 {
        game.put_global(|g| g.force_retouch, retouches - 1.0);
    }
    if game.base_global(|g| g.EndFrame) != Func::NULL {
        game.set_other(Entity::WORLD);
        game.call_entry(|g| g.EndFrame, Entity::WORLD)?;
    }
    if !is_frozen {
        game.host.level.time += seconds;
    }
    Ok(())
}

/// Steers and moves one player for `seconds`, between frames. The first command after a frame ends its muzzle flash.
pub(super) fn run_command(game: &mut Game, slot: usize, keys: Vec3, seconds: f64, is_first: bool) -> Result<()> {
    let player = game.player(slot);
    if is_first {
        end_muzzle_flash(game, player);
    }
    game.set_frame_time(seconds);
    steer(game, player, keys);
    run_player(game, slot, player)?;
    game.host.level.family.end_turn(game)
}

/// Ends the muzzle flashes that players have seen by now, and lists the riders for this frame.
fn review_entities(game: &mut Game) {
    let mut next = 1;
    while let Some(entity) = game.find_by(next, game.locate(EFFECTS), |effects| effects.to_bits() != 0) {
        let number = game.number(entity);
        next = number + 1;
        if game.client(number as usize - 1).is_none_or(|client| client.has_moved != Some(true)) {
            end_muzzle_flash(game, entity);
        }
    }
    game.host.level.pushers.riders.clear();
    next = 1;
    while let Some(rider) = game.find_by(next, game.locate(GROUNDENTITY), |ground| ground != Entity::WORLD) {
        let (ground, number) = (game.at(rider, GROUNDENTITY), game.number(rider));
        game.host.level.pushers.riders.push((ground, number));
        next = number + 1;
    }
    game.host.level.pushers.riders.sort_unstable();
    let cost = game.entity_count() * IDLE_COST + sorting_cost(game.host.level.pushers.riders.len());
    game.charge(cost);
}

#[inline(always)]
pub(super) fn run_entity(game: &mut Game, entity: Entity) -> Result<()> {
    use movetype::*;
    // The kind of move is settled before the think, which may change `movetype`.
    match game.at(entity, MOVETYPE) {
        NONE => think(game, entity).map(drop),
        PUSH => run_pusher(game, entity),
        STEP => run_monster(game, entity),
        TOSS | BOUNCE | FLY | FLY_MISSILE | BOUNCE_MISSILE | FLY_WORLD_ONLY => run_projectile(game, entity),
        other => run_unusual(game, entity, other),
    }
}

#[cold]
fn run_unusual(game: &mut Game, entity: Entity, kind: f32) -> Result<()> {
    if !think(game, entity)? {
        return Ok(());
    }
    match kind {
        movetype::NOCLIP => {
            spin(game, entity);
            drift(game, entity);
            game.relink(entity);
        }
        movetype::WALK => {
            limit_velocity(game, entity);
            walk(game, entity)?;
            game.relink_and_touch(entity)?;
        }
        movetype::FOLLOW => {
            follow(game, entity);
            game.relink_and_touch(entity)?;
        }
        _ => game.warn_about(entity, &format!("has the unknown movetype {kind}, and does not move")),
    }
    game.check_budget()
}
