//! Where entities are, and what a move runs into.

mod links;
mod rotation;

use std::mem::take;

pub(super) use links::impact;
pub(super) use rotation::{Pose, straighten_links};

use super::areas::{Presence, sorting_cost};
use super::field::*;
use super::map::{Contents, HullSize, Trace, trace_box};
use super::{Bounds, Game};
use crate::profile::Phase;
use crate::value::{Entity, Vec3};

/// How much larger than a point a missile is to monsters.
const MISSILE_SHAPE: Bounds = Bounds::cube(15.0);

/// What the loop budget is charged for a move, besides what it passes.
const SWEEP_COST: u32 = 60;
/// What it is charged for each node of a map that is visited.
const NODE_COST: u64 = 5;
/// What it is charged for each entity near a move.
const TEST_COST: u32 = 15;
/// A box is tested as a tree of this many nodes, which are made first.
const BOX_NODES: u64 = 12;
/// Working out a pose takes as long as visiting this many nodes.
const POSE_NODES: u64 = 24;

/// What can stop a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Against {
    /// The map and every solid entity.
    Everything,
    /// The map and its doors and lifts.
    Walls,
    /// Everything, with monsters easier to hit.
    MissileTargets,
    /// The map alone, without its doors and lifts.
    World,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sweep {
    pub start: Vec3,
    pub end: Vec3,
    pub shape: Bounds,
    pub against: Against,
    /// It passes through this entity, through its owner and through what it owns.
    pub mover: Entity,
}

impl Sweep {
    #[inline]
    pub(super) fn line(start: Vec3, end: Vec3, against: Against, mover: Entity) -> Self {
        Self { start, end, shape: Bounds::POINT, against, mover }
    }

    /// Runs the move in the space of something whose origin is at `offset`.
    #[inline(always)]
    fn relative_to(&self, offset: Vec3, trace: impl FnOnce(Vec3, Vec3) -> Trace) -> Trace {
        let mut trace = trace(self.start - offset, self.end - offset);
        trace.end = if trace.fraction == 1.0 { self.end } else { trace.end + offset };
        trace
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub trace: Trace,
    /// What was in the way, which may be the world.
    pub entity: Option<Entity>,
}

/// Lists that are empty between moves, and kept for their memory.
#[derive(Default)]
pub(super) struct Scratch {
    obstacles: Vec<u32>,
    /// These two begin with an entity's [rank](super::areas::Areas::rank).
    hits: Vec<((u32, u64), Hit)>,
    triggers: Vec<((u32, u64), u32)>,
}

impl Game {
    #[inline]
    pub(super) fn contents(&mut self, point: Vec3) -> Contents {
        let contents = self.host.level.hull_cache.contents(point);
        self.charge_for_map();
        contents
    }

    /// Charges for the nodes of the map that have been visited since the last call.
    #[inline(always)]
    pub(super) fn charge_for_map(&mut self) {
        let visited = self.host.level.hull_cache.take_visited();
        self.charge_for_nodes(visited);
    }

    #[inline(always)]
    pub(super) fn charge_for_nodes(&mut self, visited: u64) {
        self.charge(nodes_cost(visited));
    }

    /// Tries a move, and changes nothing.
    pub(super) fn sweep(&mut self, sweep: &Sweep) -> Hit {
        let hit = self.during(Phase::Collision, |game| first_hit(game, sweep));
        if self.has_referee() {
            self.judge_move(sweep, &hit);
        }
        hit
    }

    /// Tries a move of an entity's box between two places.
    #[inline]
    pub(super) fn sweep_entity(&mut self, mover: Entity, start: Vec3, end: Vec3) -> Hit {
        let against =
            if self.at(mover, MOVETYPE) == movetype::FLY_WORLD_ONLY { Against::World } else { Against::Everything };
        self.sweep(&Sweep { start, end, shape: self.shape(mover), against, mover })
    }

    /// Whether an entity is inside something solid.
    pub(super) fn is_stuck(&mut self, entity: Entity) -> bool {
        let origin = self.at(entity, ORIGIN);
        self.sweep_entity(entity, origin, origin).trace.start_solid
    }

    pub(super) fn is_stuck_in(&mut self, mover: Entity, other: Entity) -> bool {
        let (start, mut visited) = (self.at(mover, ORIGIN), 0);
        let sweep = Sweep { start, end: start, shape: self.shape(mover), against: Against::Everything, mover };
        let hit = collide(self, &sweep, other, &mut visited);
        self.charge(TEST_COST);
        self.charge_for_nodes(visited);
        hit.is_some_and(|hit| hit.trace.start_solid)
    }
}

#[inline]
fn first_hit(game: &mut Game, sweep: &Sweep) -> Hit {
    let size = HullSize::fitting(sweep.shape);
    let hull_cache = &mut game.host.level.hull_cache;
    let offset = size.shape().min - sweep.shape.min;
    let trace = sweep.relative_to(offset, |start, end| hull_cache.trace(size, start, end));
    let mut nearest = Hit { trace, entity: trace.is_obstructed().then_some(Entity::WORLD) };
    game.charge(SWEEP_COST);
    game.charge_for_map();
    if trace.all_solid || sweep.against == Against::World {
        return nearest;
    }

    let reach = if sweep.against == Against::MissileTargets { MISSILE_SHAPE } else { sweep.shape };
    let path = Bounds::spanning(sweep.start, trace.end).swept_by(reach).grown(1.0);
    let (mut near, mut hits) = (take(&mut game.host.level.scratch.obstacles), take(&mut game.host.level.scratch.hits));
    let work = game.host.level.areas.search(Presence::Solid, path, |number| near.push(number));
    game.charge(work + near.len() as u32 * TEST_COST);
    // Nothing counts after an entity that holds the whole move, which spares most tests in a heap of bodies.
    let mut last_rank = None;
    for number in near.drain(..) {
        if last_rank.is_some_and(|last| game.host.level.areas.rank(number) > last) {
            continue;
        }
        let mut visited = 0;
        let hit = game.entity(number).and_then(|other| collide(game, sweep, other, &mut visited));
        if let Some(hit) = hit {
            hits.push(((0, 0), hit));
            if hit.trace.all_solid {
                last_rank = Some(game.host.level.areas.rank(number));
            }
        }
        game.charge_for_nodes(visited);
        // Many copies of a huge model could make one move outlast the budget.
        if game.has_overrun() {
            break;
        }
    }
    game.host.level.scratch.obstacles = near;
    if hits.len() > 1 {
        for (rank, hit) in &mut hits {
            *rank = game.host.level.areas.rank(game.number(hit.entity.unwrap_or(Entity::WORLD)));
        }
        hits.sort_unstable_by_key(|&(rank, _)| rank);
        game.charge(sorting_cost(hits.len()));
    }
    for (_, mut hit) in hits.drain(..) {
        if !nearest.trace.all_solid && (hit.trace.start_solid || hit.trace.fraction < nearest.trace.fraction) {
            hit.trace.start_solid |= nearest.trace.start_solid;
            nearest = hit;
        }
    }
    game.host.level.scratch.hits = hits;
    nearest
}

/// How one entity obstructs a move, if it does. It adds to `visited` the nodes that this takes.
#[inline(always)]
fn collide(game: &Game, sweep: &Sweep, other: Entity, visited: &mut u64) -> Option<Hit> {
    let (kind, mover) = (game.at(other, SOLID), sweep.mover);
    if other == mover || kind != solid::BSP && sweep.against == Against::Walls {
        return None;
    }
    let is_easy = sweep.against == Against::MissileTargets && game.flags(other).contains(Flags::MONSTER);
    let (shape, origin) = (if is_easy { MISSILE_SHAPE } else { sweep.shape }, game.at(other, ORIGIN));
    let model = if kind == solid::BSP { game.host.level.assets.model(game.at(other, MODELINDEX)) } else { None };
    let brush = model.and_then(|model| model.brush.as_ref());
    let size = HullSize::fitting(shape);
    if let Some((map, brush)) = brush
        && game.at(other, ANGLES) != Vec3::ZERO
        && game.host.level.conventions.can_turn(game.text_at(other, CLASSNAME))
    {
        if passes(game, sweep, other) {
            return None;
        }
        *visited += POSE_NODES;
        let trace = game.pose(other).trace(
            map.hull(brush, size),
            size.shape().min - shape.min,
            sweep.start,
            sweep.end,
            visited,
        );
        return trace.is_obstructed().then_some(Hit { trace, entity: Some(other) });
    }
    let (obstacle, offset) = match brush {
        Some((_, brush)) => (brush.bounds.obstacle_for(size.shape()), size.shape().min - shape.min + origin),
        None => (game.shape(other).obstacle_for(shape), origin),
    };
    // A grown hull can stick out of its box at sharp corners, so only boxes and point hulls are ruled out by theirs.
    let fits_obstacle = brush.is_none() || size == HullSize::Point;
    let misses = fits_obstacle && obstacle.grown(1.0).is_clear_of_line(sweep.start - offset, sweep.end - offset);
    if misses || passes(game, sweep, other) {
        return None;
    }
    *visited += BOX_NODES;
    let trace = sweep.relative_to(offset, |from, to| match brush {
        Some((map, brush)) => map.hull(brush, size).trace_counting(from, to, visited),
        None => trace_box(obstacle, from, to),
    });
    trace.is_obstructed().then_some(Hit { trace, entity: Some(other) })
}

/// Whether a move goes through an entity even if that is in its way.
#[inline(always)]
fn passes(game: &Game, sweep: &Sweep, other: Entity) -> bool {
    let (kind, mover, conventions) = (game.at(other, SOLID), sweep.mover, &game.host.level.conventions);
    let is_immaterial = match kind {
        solid::NOT | solid::TRIGGER => true,
        solid::CORPSE if conventions.is_rerelease => sweep.shape.size() != Vec3::ZERO,
        solid::CORPSE => matches!(game.at(mover, SOLID), solid::SLIDE_BOX | solid::CORPSE | solid::TRIGGER),
        _ => false,
    };
    if mover == Entity::WORLD && (conventions.is_extended || kind == solid::CORPSE || game.is_turned(other)) {
        return is_immaterial;
    }
    is_immaterial
        || game.at(other, OWNER) == mover
        || game.at(mover, OWNER) == other
        || game.at(other, SIZE).x == 0.0 && game.at(mover, SIZE).x != 0.0
}

/// What the loop budget is charged for visiting some nodes.
#[inline(always)]
pub(super) fn nodes_cost(visited: u64) -> u32 {
    (visited * NODE_COST).min(u32::MAX.into()) as u32
}
