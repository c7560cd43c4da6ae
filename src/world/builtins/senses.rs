//! Asking what is where: traces, contents, sight and aim.

use super::TRACE_COST;
use crate::value::{Entity, Vec3, truncate};
use crate::vm::{Field, Linker, Result};
use crate::world::collision::{Against, Sweep};
use crate::world::field::*;
use crate::world::level::Watch;
use crate::world::map::LeafSet;
use crate::world::physics::{up, without_nan};
use crate::world::{Bounds, Game, World};

/// How long monsters look for one player before `checkclient` offers the next.
const WATCH_SECONDS: f64 = 0.1;

pub fn register(linker: &mut Linker<World>) {
    linker.func(16, "traceline", |game: &mut Game, start: Vec3, end: Vec3, kind: f32, mover: Entity| {
        trace(game, start, Bounds::POINT, end, kind, mover)
    });
    linker
        .func(
            90,
            "tracebox",
            |game: &mut Game, start: Vec3, min: Vec3, max: Vec3, end: Vec3, kind: f32, mover: Entity| {
                trace(game, start, Bounds::new(min, max), end, kind, mover)
            },
        )
        .extension("DP_QC_TRACEBOX");
    linker.func(64, "tracetoss", trace_toss).extension("DP_QC_TRACETOSS");
    linker.func(41, "pointcontents", |game: &mut Game, point: Vec3| Ok(game.contents(point).0 as f32));
    linker.func(22, "findradius", find_radius);
    linker.func(17, "checkclient", check_client);
    linker.func(240, "checkpvs", check_pvs).extension("FTE_QC_CHECKPVS");
    linker.func(44, "aim", aim);
}

#[inline]
fn trace(game: &mut Game, start: Vec3, shape: Bounds, end: Vec3, kind: f32, mover: Entity) -> Result<()> {
    game.charge(TRACE_COST);
    let against = match truncate(kind) {
        1 => Against::Walls,
        2 => Against::MissileTargets,
        _ => Against::Everything,
    };
    let hit = game.sweep(&Sweep { start: without_nan(start), end: without_nan(end), shape, against, mover });
    game.tell_trace(&hit);
    Ok(())
}

/// Follows a thrown thing for up to ten seconds, to the first thing that it would hit other than `ignored`.
fn trace_toss(game: &mut Game, thrown: Entity, ignored: Entity) -> Result<()> {
    const STEP: f32 = 0.05;
    let (mut start, mut velocity) = (game.at(thrown, ORIGIN), game.at(thrown, VELOCITY));
    for _ in 0..200 {
        game.charge(TRACE_COST);
        velocity.z -= game.gravity_on(thrown) * STEP;
        let end = start + velocity * STEP;
        let hit = game.sweep_entity(thrown, start, end);
        game.tell_trace(&hit);
        if hit.trace.fraction < 1.0 && (hit.entity != Some(ignored) || ignored == Entity::WORLD) {
            break;
        }
        start = end;
    }
    Ok(())
}

/// Chains the solid entities whose middles are within `radius`. Linked or not, each counts where it is now.
fn find_radius(game: &mut Game, middle: Vec3, radius: f32) -> Result<Entity> {
    let chain: Field<Entity> = if game.arg_count() > 2 { game.arg(2) } else { game.locate(CHAIN) };
    let count = game.entity_count();
    game.charge(2 * count);
    let mut first = Entity::WORLD;
    for number in 1..count {
        let Some(entity) = game.entity(number) else { break };
        if game.at(entity, SOLID) == solid::NOT {
            continue;
        }
        let way = middle - game.center(entity);
        if way.dot(way) <= radius * radius && !game.is_free(entity) {
            game.set(entity, chain, first);
            first = entity;
        }
    }
    Ok(first)
}

/// A living player who may be able to see `self`. Players take turns at being the one that is tested.
fn check_client(game: &mut Game) -> Result<Entity> {
    if game.host.level.time - game.host.level.watch.since >= WATCH_SECONDS {
        watch_next_player(game);
    }
    let player = game.entity(game.host.level.watch.player).filter(|&player| is_alive(game, player));
    let Some(player) = player else { return Ok(Entity::WORLD) };
    game.charge(TRACE_COST);
    let (eyes, level) = (game.eyes(game.this()), &mut game.host.level);
    let (visibility, Watch { eyes: players_eyes, seen, .. }) = (level.map.visibility(), &mut level.watch);
    let seen = seen.get_or_insert_with(|| {
        let mut seen = LeafSet::default();
        visibility.add_seen_from(visibility.leaf_at(*players_eyes), &mut seen);
        seen
    });
    Ok(if seen.contains(visibility.leaf_at(eyes)) { player } else { Entity::WORLD })
}

fn is_alive(game: &Game, player: Entity) -> bool {
    game.at(player, HEALTH) > 0.0 && !game.is_free(player)
}

fn watch_next_player(game: &mut Game) {
    let slots = game.host.session.clients.len() as u32;
    let last = game.host.level.watch.player.max(1).min(slots);
    let is_target = |player| is_alive(game, player) && !game.flags(player).contains(Flags::NO_TARGET);
    let mut others = (last + 1..=slots).chain(1..last);
    let player = others.find(|&number| game.entity(number).is_some_and(is_target)).unwrap_or(last);
    let eyes = game.eyes(game.entity(player).unwrap_or(Entity::WORLD));
    game.host.level.watch = Watch { player, since: game.host.level.time, eyes, seen: None };
}

fn check_pvs(game: &mut Game, eyes: Vec3, entity: Entity) -> Result<f32> {
    game.charge(5 * TRACE_COST);
    let visibility = game.host.level.map.visibility();
    let mut seen = LeafSet::default();
    visibility.add_seen_from(visibility.leaf_at(eyes), &mut seen);
    Ok(visibility.shows(&seen, game.extent(entity)).into())
}

/// The direction in which to shoot: `v_forward`, tilted towards a target within the angle that `sv_aim` allows.
fn aim(game: &mut Game, shooter: Entity) -> Result<Vec3> {
    let (forward, mut least_alignment) = (game.ask_caller(|g| g.v_forward), game.rule(|r| r.sv_aim));
    if least_alignment >= 1.0 {
        return Ok(forward);
    }
    let count = game.entity_count();
    game.charge(TRACE_COST + 2 * count);
    let (origin, muzzle) = (game.at(shooter, ORIGIN), game.at(shooter, ORIGIN) + up(20.0));
    let struck = |game: &mut Game, end| game.sweep(&Sweep::line(muzzle, end, Against::Everything, shooter)).entity;
    let is_target = |game: &Game, other| {
        other != shooter && game.at(other, TAKEDAMAGE) == DAMAGE_AIM && !game.are_teammates(shooter, other)
    };
    if struck(game, muzzle + forward * 2048.0).is_some_and(|other| is_target(game, other)) {
        return Ok(forward);
    }
    let mut direction = forward;
    for number in 1..count {
        let Some(other) = game.entity(number).filter(|&other| is_target(game, other)) else { continue };
        let middle = game.center(other);
        let alignment = (middle - muzzle).normalized().dot(forward);
        if alignment >= least_alignment && struck(game, middle) == Some(other) {
            let way = game.at(other, ORIGIN) - origin;
            (least_alignment, direction) = (alignment, Vec3 { z: way.z, ..forward * way.dot(forward) }.normalized());
        }
    }
    Ok(direction)
}
