//! A player's body: wading, sliding along walls and climbing stairs.

use super::attachment::follow;
use super::body::{FLOOR_NORMAL, STEP_HEIGHT, drift, fall, limit_velocity, think, tick};
use super::slide::{Contacts, shove, slide};
use super::steering::game_steers;
use super::toss::run_projectile;
use super::vectors::{flat, up};
use crate::builtins::angle_vectors;
use crate::value::{Entity, Vec3};
use crate::vm::Result;
use crate::world::Game;
use crate::world::clients::{note_impulse, note_life, offer_impulse};
use crate::world::field::*;
use crate::world::map::Contents;

/// The sideways nudges that may free a body caught on a seam between two walls.
const NUDGES: [(f32, f32); 8] =
    [(2.0, 0.0), (0.0, 2.0), (-2.0, 0.0), (0.0, -2.0), (2.0, 2.0), (-2.0, 2.0), (2.0, -2.0), (-2.0, -2.0)];

/// Lets a player think and move for the length of the frame, or of its command.
#[inline]
pub(super) fn run_player(game: &mut Game, slot: usize, player: Entity) -> Result<()> {
    note_life(game, slot, player);
    let is_steered_by_game = game_steers(game);
    if is_steered_by_game {
        limit_velocity(game, player);
        game.call_entry(|g| g.SV_PlayerPhysics, player)?;
        limit_velocity(game, player);
    }
    offer_impulse(game, slot, player)?;
    game.call_entry(|g| g.PlayerPreThink, player)?;
    note_life(game, slot, player);
    limit_velocity(game, player);
    if game.has_referee() {
        game.judge_players_turn(player)?;
    }
    match game.at(player, MOVETYPE) {
        movetype::TOSS | movetype::BOUNCE | movetype::BOUNCE_MISSILE | movetype::FLY_MISSILE => {
            run_projectile(game, player)?
        }
        _ if game.is_free(player) => return Ok(()),
        kind if think(game, player)? => match kind {
            movetype::WALK | movetype::STEP => {
                if !is_steered_by_game {
                    game.host.level.family.jump(game, slot, player);
                }
                walk(game, player)?;
            }
            movetype::FLY | movetype::FLY_WORLD_ONLY => drop(slide(game, player, tick(game))?),
            movetype::NOCLIP => drift(game, player),
            movetype::FOLLOW => follow(game, player),
            _ => {}
        },
        _ => return Ok(()),
    }
    note_life(game, slot, player);
    game.relink_and_touch(player)?;
    note_life(game, slot, player);
    game.call_entry(|g| g.PlayerPostThink, player)?;
    note_impulse(game, slot, player);
    note_life(game, slot, player);
    Ok(())
}

pub(super) fn walk(game: &mut Game, body: Entity) -> Result<()> {
    let swims = measure_water(game, body) > 1;
    if !swims && !game.flags(body).contains(Flags::WATER_JUMP) {
        fall(game, body);
    }
    come_unstuck(game, body)?;

    let (start, velocity) = (game.at(body, ORIGIN), game.at(body, VELOCITY));
    let was_standing = game.flags(body).contains(Flags::ON_GROUND);
    game.set_flags(body, Flags::ON_GROUND, false);
    let may_climb = slide(game, body, tick(game))?.wall.is_some()
        && (was_standing || game.at(body, WATERLEVEL) != 0.0)
        && game.at(body, MOVETYPE) == movetype::WALK
        && game.cvar(|c| c.sv_nostep) == 0.0
        && !game.flags(body).contains(Flags::WATER_JUMP);
    if may_climb { climb(game, body, start, velocity) } else { Ok(()) }
}

/// Tries a blocked move again from a stair's height up, and keeps it if it comes down on a floor.
fn climb(game: &mut Game, body: Entity, start: Vec3, velocity: Vec3) -> Result<()> {
    let blocked = (game.at(body, ORIGIN), game.at(body, VELOCITY));
    game.put(body, ORIGIN, start);
    shove(game, body, up(STEP_HEIGHT))?;
    game.put(body, VELOCITY, flat(velocity));
    let mut contacts = slide(game, body, tick(game))?;
    if (contacts.floor || contacts.wall.is_some()) && level_distance(game, body, start) < 1.0 / 32.0 {
        contacts.wall = nudge_free(game, body, velocity)?.wall.and(contacts.wall);
    }
    if let Some(wall) = contacts.wall {
        rub_against(game, body, wall);
    }
    let descent = (f64::from(velocity.z) * game.host.level.frame_time - f64::from(STEP_HEIGHT)) as f32;
    if shove(game, body, up(descent))?.trace.plane.normal.z <= FLOOR_NORMAL {
        game.put(body, ORIGIN, blocked.0);
        game.put(body, VELOCITY, blocked.1);
    }
    Ok(())
}

fn nudge_free(game: &mut Game, body: Entity, velocity: Vec3) -> Result<Contacts> {
    let start = game.at(body, ORIGIN);
    for (x, y) in NUDGES {
        shove(game, body, Vec3::new(x, y, 0.0))?;
        game.put(body, VELOCITY, flat(velocity));
        let contacts = slide(game, body, 0.1)?;
        if level_distance(game, body, start) > 4.0 {
            return Ok(contacts);
        }
        game.put(body, ORIGIN, start);
    }
    game.put(body, VELOCITY, Vec3::ZERO);
    Ok(Contacts::default().wedged())
}

/// How far a body is from a place along x or y, whichever is more.
fn level_distance(game: &Game, body: Entity, place: Vec3) -> f32 {
    let distance = (game.at(body, ORIGIN) - place).map(f32::abs);
    distance.x.max(distance.y)
}

/// Slows a body that faces the wall along which it slides.
fn rub_against(game: &mut Game, body: Entity, wall: Vec3) {
    let braking = wall.dot(angle_vectors(game.at(body, V_ANGLE)).forward) + 0.5;
    if braking < 0.0 {
        let velocity = game.at(body, VELOCITY);
        let along = (velocity - wall * wall.dot(velocity)) * (1.0 + braking);
        game.put(body, VELOCITY, Vec3 { z: velocity.z, ..along });
    }
}

/// Moves a body that is inside something to where it last was free, or else to a free place close by.
fn come_unstuck(game: &mut Game, body: Entity) -> Result<()> {
    let origin = game.at(body, ORIGIN);
    if !game.is_stuck(body) {
        game.put(body, OLDORIGIN, origin);
        return Ok(());
    }
    let close_by = (0..18 * 9).map(|n| origin + [n / 3 % 3 - 1, n % 3 - 1, n / 9].map(|step| step as f32).into());
    for place in std::iter::once(game.at(body, OLDORIGIN)).chain(close_by) {
        game.check_budget()?;
        if !game.sweep_entity(body, place, place).trace.start_solid {
            game.put(body, ORIGIN, place);
            return game.relink_and_touch(body);
        }
    }
    Ok(())
}

/// Sets the water fields. The depth is 1 with the feet under, 2 with the waist and 3 with the eyes.
fn measure_water(game: &mut Game, body: Entity) -> usize {
    let (origin, shape) = (game.at(body, ORIGIN), game.shape(body));
    let at_feet = game.contents(origin + up(shape.min.z) + up(1.0));
    let (mut kind, mut depth) = (Contents::EMPTY, 0);
    if at_feet.is_liquid() {
        let heights = [shape.center().z, game.at(body, VIEW_OFS).z];
        kind = at_feet;
        depth = 1 + heights.into_iter().take_while(|&height| game.contents(origin + up(height)).is_liquid()).count();
    }
    game.put(body, WATERTYPE, kind.0 as f32);
    game.put(body, WATERLEVEL, depth as f32);
    depth
}
