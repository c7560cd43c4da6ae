//! Asking what is where: traces, contents, sight and aim.

use super::CHORE_COST;
use crate::value::{Entity, Vec3, truncate};
use crate::vm::{Field, Linker, Result};
use crate::world::collision::{Against, Sweep};
use crate::world::field::*;
use crate::world::level::Watch;
use crate::world::map::{Leaf, LeafSet};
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
    linker.extension("DP_QC_TRACE_MOVETYPE_WORLDONLY");
    linker.func(64, "tracetoss", trace_toss).extension("DP_QC_TRACETOSS");
    linker.func(41, "pointcontents", |game: &mut Game, point: Vec3| Ok(game.contents(point).0 as f32));
    linker.func(22, "findradius", find_radius);
    linker.func(17, "checkclient", check_client);
    linker.func(240, "checkpvs", check_pvs).extension("FTE_QC_CHECKPVS");
    linker.func(44, "aim", aim);
}

#[inline]
fn trace(game: &mut Game, start: Vec3, shape: Bounds, end: Vec3, kind: f32, mover: Entity) -> Result<()> {
    game.charge(CHORE_COST);
    let against = match truncate(kind) {
        1 => Against::Walls,
        2 => Against::MissileTargets,
        3 => Against::World,
        _ => Against::Everything,
    };
    let hit = game.sweep(&Sweep { start: without_nan(start), end: without_nan(end), shape, against, mover });
    game.tell_trace(&hit);
    Ok(())
}

/// Follows a thrown thing for up to ten seconds, to the first thing that it would hit other than `ignored`.
fn trace_toss(game: &mut Game, thrown: Entity, ignored: Entity) -> Result<()> {
    let (hides, solidity) = (ignored != Entity::WORLD && ignored != thrown, game.at(ignored, SOLID));
    if hides {
        game.put(ignored, SOLID, solid::NOT);
    }
    let outcome = follow_toss(game, thrown);
    if hides {
        game.put(ignored, SOLID, solidity);
    }
    game.tell(|g| g.trace_fraction, 0.0);
    outcome
}

fn follow_toss(game: &mut Game, thrown: Entity) -> Result<()> {
    const STEP: f32 = 0.05;
    let (mut start, mut velocity) = (game.at(thrown, ORIGIN), game.at(thrown, VELOCITY));
    let limit = game.rule(|r| r.sv_maxvelocity);
    for _ in 0..200 {
        game.charge(CHORE_COST);
        game.check_budget()?;
        velocity = without_nan(velocity).map(|speed| speed.max(-limit).min(limit));
        velocity.z -= game.gravity_on(thrown) * STEP;
        let hit = game.sweep_entity(thrown, start, start + velocity * STEP);
        game.tell_trace(&hit);
        if hit.trace.fraction < 1.0 {
            break;
        }
        start = hit.trace.end;
    }
    Ok(())
}

/// Chains the solid entities whose middles are within `radius`. Linked or not, each counts where it is now.
fn find_radius(game: &mut Game, middle: Vec3, radius: f32) -> Result<Entity> {
    let chain: Field<Entity> = if game.arg_count() > 2 { game.arg(2) } else { game.locate(CHAIN) };
    let count = game.entity_count();
    game.charge(5 * count);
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
    if game.host.level.watch.seen.is_none() {
        game.host.level.watch.seen = Some(game.seen_from(game.host.level.watch.eyes));
    }
    let leaf = game.leaf_at(game.eyes(game.this()));
    Ok(if game.host.level.watch.seen.as_ref().is_some_and(|seen| seen.contains(leaf)) { player } else { Entity::WORLD })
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
    let (seen, mut visited) = (game.seen_from(eyes), 0);
    let shows =
        game.host.level.map.visibility().any_leaf_in(game.extent(entity), &mut visited, |leaf| seen.contains(leaf));
    game.charge_for_nodes(2 * visited);
    Ok(shows.into())
}

impl Game {
    /// The part of the map that holds a point.
    pub(super) fn leaf_at(&mut self, point: Vec3) -> Leaf {
        let mut visited = 0;
        let leaf = self.host.level.map.visibility().leaf_counting(point, &mut visited);
        self.charge_for_nodes(visited);
        leaf
    }

    /// The parts of the map that may be visible from a point.
    pub(super) fn seen_from(&mut self, point: Vec3) -> LeafSet {
        let (leaf, mut seen) = (self.leaf_at(point), LeafSet::default());
        let visibility = self.host.level.map.visibility();
        visibility.add_seen_from(leaf, &mut seen);
        self.machine.charge(2 * CHORE_COST + visibility.row_bytes() as u32);
        seen
    }
}

/// The direction in which to shoot: `v_forward`, tilted towards a target within the angle that `sv_aim` allows.
fn aim(game: &mut Game, shooter: Entity) -> Result<Vec3> {
    let (forward, mut least_alignment) = (game.ask_caller(|g| g.v_forward), game.rule(|r| r.sv_aim));
    if least_alignment >= 1.0 {
        return Ok(forward);
    }
    let count = game.entity_count();
    game.charge(3 * count);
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
        game.charge(CHORE_COST);
        game.check_budget()?;
        let middle = game.center(other);
        let alignment = (middle - muzzle).normalized().dot(forward);
        if alignment >= least_alignment && struck(game, middle) == Some(other) {
            let way = game.at(other, ORIGIN) - origin;
            (least_alignment, direction) = (alignment, Vec3 { z: way.z, ..forward * way.dot(forward) }.normalized());
        }
    }
    Ok(direction)
}
