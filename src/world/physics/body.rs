//! What every kind of move is made of: thinking, falling, turning, landing and their sounds.

use super::vectors::without_nan;
use crate::target::rules::Hazard;
use crate::value::{Entity, Func, truncate};
use crate::vm::Result;
use crate::world::Game;
use crate::world::events::Sound;
use crate::world::field::*;

/// The highest stair that can be walked up.
pub(crate) const STEP_HEIGHT: f32 = 18.0;
/// A surface is a floor if its normal points up by more than this.
pub(crate) const FLOOR_NORMAL: f32 = 0.7;
/// The bit of `effects` that lasts for one frame.
const MUZZLE_FLASH: i32 = 2;

/// Runs an entity's think if it falls in this frame, and says whether the entity is still there.
#[inline(always)]
pub(super) fn think(game: &mut Game, entity: Entity) -> Result<bool> {
    if think_is_due(game, entity) { run_thinks(game, entity) } else { Ok(true) }
}

#[inline(always)]
fn think_is_due(game: &Game, entity: Entity) -> bool {
    let (when, level) = (game.at(entity, NEXTTHINK), &game.host.level);
    when > 0.0 && f64::from(when) <= level.time + level.frame_time
}

fn run_thinks(game: &mut Game, entity: Entity) -> Result<bool> {
    let level = &game.host.level;
    for left in (0..level.family.max_thinks() + level.conventions.extra_thinks).rev() {
        let when = game.at(entity, NEXTTHINK).max(game.host.level.time as f32);
        game.set_time(when);
        call_think(game, entity)?;
        if left == 0 || game.is_free(entity) || !think_is_due(game, entity) || waits_a_frame(game, entity, when) {
            break;
        }
    }
    Ok(!game.is_free(entity))
}

/// The engines that allow extra thinks take `nextthink = time` to mean the next frame.
fn waits_a_frame(game: &Game, entity: Entity, last: f32) -> bool {
    game.host.level.conventions.extra_thinks > 0 && game.at(entity, NEXTTHINK) <= last
}

#[inline]
pub(super) fn call_think(game: &mut Game, entity: Entity) -> Result<()> {
    game.put(entity, NEXTTHINK, 0.0);
    match game.at(entity, THINK) {
        Func::NULL => miss_think(game, entity)?,
        think => {
            game.set_this(entity);
            game.set_other(Entity::WORLD);
            // A think that an addon's fault has cut short may not have asked for the next, so it is run again.
            if !game.call_game(think)? && game.at(entity, NEXTTHINK) == 0.0 && game.at(entity, THINK) != Func::NULL {
                game.put(entity, NEXTTHINK, game.time());
            }
        }
    }
    Ok(())
}

#[cold]
fn miss_think(game: &mut Game, entity: Entity) -> Result<()> {
    const PROBLEM: &str = "has a nextthink but no think";
    if game.has_referee() {
        game.forbid(Hazard::NullThink, &[], format_args!("{} {PROBLEM}", game.describe_entity(entity)))?;
    }
    game.warn_about(entity, PROBLEM);
    Ok(())
}

#[inline]
pub(super) fn tick(game: &Game) -> f32 {
    game.host.level.frame_time as f32
}

#[inline]
pub(super) fn end_muzzle_flash(game: &mut Game, entity: Entity) {
    game.put(entity, EFFECTS, (truncate(game.at(entity, EFFECTS)) & !MUZZLE_FLASH) as f32);
}

#[inline]
pub(super) fn spin(game: &mut Game, entity: Entity) {
    game.put(entity, ANGLES, game.at(entity, ANGLES) + game.at(entity, AVELOCITY) * tick(game));
}

/// Moves an entity through everything.
#[inline]
pub(super) fn drift(game: &mut Game, entity: Entity) {
    game.put(entity, ORIGIN, game.at(entity, ORIGIN) + game.at(entity, VELOCITY) * tick(game));
}

/// How fast an entity gains speed downwards.
#[inline]
pub(crate) fn gravity_on(game: &Game, entity: Entity) -> f32 {
    let own = game.at(entity, GRAVITY);
    game.cvar(|c| c.sv_gravity) * if own == 0.0 { 1.0 } else { own }
}

#[inline]
pub(super) fn fall(game: &mut Game, entity: Entity) {
    let mut velocity = game.at(entity, VELOCITY);
    velocity.z = (f64::from(velocity.z) - f64::from(gravity_on(game, entity)) * game.host.level.frame_time) as f32;
    game.put(entity, VELOCITY, velocity);
}

#[inline]
pub(super) fn limit_velocity(game: &mut Game, entity: Entity) {
    for key in [VELOCITY, ORIGIN] {
        let vector = game.at(entity, key);
        if vector.x.is_nan() | vector.y.is_nan() | vector.z.is_nan() {
            game.put(entity, key, without_nan(vector));
            game.warn_about(entity, "has NaN in its velocity or origin, which is taken as 0");
        }
    }
    let limit = game.cvar(|c| c.sv_maxvelocity);
    game.put(entity, VELOCITY, game.at(entity, VELOCITY).map(|speed| speed.max(-limit).min(limit)));
}

/// Notes that an entity has come to stand on another.
#[inline]
pub(crate) fn land(game: &mut Game, entity: Entity, ground: Entity) {
    game.set_flags(entity, Flags::ON_GROUND, true);
    game.put(entity, GROUNDENTITY, ground);
}

/// A sound from an entity, at the usual volume.
pub(crate) fn sound_of(game: &Game, entity: Entity, number: u16) -> Sound {
    Sound {
        number,
        origin: game.center(entity),
        volume: 255,
        attenuation: 1.0,
        entity: game.number(entity),
        channel: 0,
    }
}

/// Plays one of the sounds that physics makes, if the game has it.
#[cold]
pub(super) fn engine_sound(game: &mut Game, entity: Entity, name: &[u8]) {
    if let Some(number) = game.host.level.assets.sound_names.number(name) {
        let sound = sound_of(game, entity, number);
        game.host.session.events.everyone.play(sound);
    }
}
