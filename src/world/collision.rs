//! Where entities are, and what a move runs into.

use std::mem::take;

use super::areas::Presence;
use super::field::*;
use super::map::{Contents, HullSize, Trace, trace_box};
use super::{Bounds, Game};
use crate::profile::Phase;
use crate::value::{Entity, Func, Vec3};
use crate::vm::Result;

/// How much larger than a point a missile is to monsters.
const MISSILE_SHAPE: Bounds = Bounds::cube(15.0);

/// What testing one entity takes from the loop budget of the QuakeC that asked.
const TEST_COST: u32 = 40;

/// What can stop a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Against {
    /// The map and every solid entity.
    Everything,
    /// The map and its doors and lifts.
    Walls,
    /// Everything, with monsters easier to hit.
    MissileTargets,
}

/// A move to be tried.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// Where it starts.
    pub start: Vec3,
    /// Where it should end.
    pub end: Vec3,
    /// The box that moves.
    pub shape: Bounds,
    /// What can stop it.
    pub against: Against,
    /// It passes through this entity, through its owner and through what it owns.
    pub mover: Entity,
}

impl Sweep {
    /// The move of a point.
    #[inline]
    pub fn line(start: Vec3, end: Vec3, against: Against, mover: Entity) -> Self {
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

/// The outcome of a move.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// How far it got.
    pub trace: Trace,
    /// What was in the way, which may be the world.
    pub entity: Option<Entity>,
}

impl Game {
    /// What the map has at a point.
    #[inline]
    pub fn contents(&mut self, point: Vec3) -> Contents {
        self.host.level.shortcuts.contents(point)
    }

    /// Tries a move, and changes nothing.
    pub fn sweep(&mut self, sweep: &Sweep) -> Hit {
        self.during(Phase::Collision, |game| game.first_hit(sweep))
    }

    #[inline]
    fn first_hit(&mut self, sweep: &Sweep) -> Hit {
        let size = HullSize::fitting(sweep.shape);
        let shortcuts = &mut self.host.level.shortcuts;
        let offset = size.shape().min - sweep.shape.min;
        let trace = sweep.relative_to(offset, |start, end| shortcuts.trace(size, start, end));
        let mut nearest = Hit { trace, entity: trace.is_obstructed().then_some(Entity::WORLD) };
        if trace.all_solid {
            return nearest;
        }

        let reach = if sweep.against == Against::MissileTargets { MISSILE_SHAPE } else { sweep.shape };
        let path = Bounds::spanning(sweep.start, trace.end).swept_by(reach).grown(1.0);
        let (mut hits, mut tested) = (take(&mut self.host.level.spare.hits), 0);
        self.host.level.areas.search(Presence::Solid, path, |number| {
            tested += 1;
            hits.extend(self.entity(number).and_then(|other| self.collide(sweep, other)).map(|hit| (number, hit)));
        });
        self.charge(tested * TEST_COST);
        if hits.len() > 1 {
            hits.sort_unstable_by_key(|&(number, _)| self.host.level.areas.rank(number));
        }
        for (_, mut hit) in hits.drain(..) {
            if !nearest.trace.all_solid && (hit.trace.start_solid || hit.trace.fraction < nearest.trace.fraction) {
                hit.trace.start_solid |= nearest.trace.start_solid;
                nearest = hit;
            }
        }
        self.host.level.spare.hits = hits;
        nearest
    }

    /// Tries a move of an entity's box between two places.
    #[inline]
    pub fn sweep_entity(&mut self, mover: Entity, start: Vec3, end: Vec3) -> Hit {
        self.sweep(&Sweep { start, end, shape: self.shape(mover), against: Against::Everything, mover })
    }

    /// Whether an entity is inside something solid.
    pub fn is_stuck(&mut self, entity: Entity) -> bool {
        let origin = self.at(entity, ORIGIN);
        self.sweep_entity(entity, origin, origin).trace.start_solid
    }

    /// How one entity obstructs a move, if it does.
    #[inline(always)]
    fn collide(&self, sweep: &Sweep, other: Entity) -> Option<Hit> {
        let (kind, mover) = (self.at(other, SOLID), sweep.mover);
        if other == mover || kind != solid::BSP && sweep.against == Against::Walls {
            return None;
        }
        let is_easy = sweep.against == Against::MissileTargets && self.flags(other).contains(Flags::MONSTER);
        let (shape, origin) = (if is_easy { MISSILE_SHAPE } else { sweep.shape }, self.at(other, ORIGIN));
        let model = if kind == solid::BSP { self.host.level.assets.model(self.at(other, MODELINDEX)) } else { None };
        let brush = model.and_then(|model| model.brush.as_ref());
        let size = HullSize::fitting(shape);
        let (obstacle, offset) = match brush {
            Some((_, brush)) => (brush.bounds.obstacle_for(size.shape()), size.shape().min - shape.min + origin),
            None => (self.shape(other).obstacle_for(shape), origin),
        };
        // A grown hull can stick out of its box at sharp corners, so only boxes and point hulls are ruled out by theirs.
        let fits_obstacle = brush.is_none() || size == HullSize::Point;
        let passes = fits_obstacle && obstacle.grown(1.0).is_clear_of_line(sweep.start - offset, sweep.end - offset)
            || matches!(kind, solid::NOT | solid::TRIGGER)
            || kind == solid::CORPSE && sweep.shape.size() != Vec3::ZERO
            || self.at(other, OWNER) == mover
            || self.at(mover, OWNER) == other
            || self.at(other, SIZE).x == 0.0 && self.at(mover, SIZE).x != 0.0;
        if passes {
            return None;
        }
        let trace = sweep.relative_to(offset, |from, to| match brush {
            Some((map, brush)) => map.hull(brush, size).trace(from, to),
            None => trace_box(obstacle, from, to),
        });
        trace.is_obstructed().then_some(Hit { trace, entity: Some(other) })
    }

    /// Records where an entity is. Until then, others meet it where it was.
    pub fn relink(&mut self, entity: Entity) {
        if entity == Entity::WORLD || self.is_free(entity) {
            return;
        }
        // Items are easier to reach than their size says. All else gets a margin, as moves stop just short.
        let is_item = self.flags(entity).contains(Flags::ITEM);
        let margin = if is_item { Vec3::new(15.0, 15.0, 0.0) } else { Vec3::new(1.0, 1.0, 1.0) };
        let extent = self.shape(entity).moved(self.at(entity, ORIGIN)).swept_by(Bounds::new(-margin, margin));
        self.put(entity, ABSMIN, extent.min);
        self.put(entity, ABSMAX, extent.max);
        let presence = match self.at(entity, SOLID) {
            solid::NOT => Presence::Passive,
            solid::TRIGGER => Presence::Trigger,
            _ => Presence::Solid,
        };
        let number = self.number(entity);
        self.host.level.areas.link(number, presence, extent);
    }

    /// Moves an entity, whatever is in the way.
    pub fn place(&mut self, entity: Entity, origin: Vec3) {
        self.put(entity, ORIGIN, origin);
        self.relink(entity);
    }

    /// Gives an entity a new box.
    pub fn resize(&mut self, entity: Entity, shape: Bounds) {
        self.put(entity, MINS, shape.min);
        self.put(entity, MAXS, shape.max);
        self.put(entity, SIZE, shape.size());
        self.relink(entity);
    }

    /// Takes an entity out of the game.
    pub fn destroy(&mut self, entity: Entity) {
        let number = self.number(entity);
        self.host.level.areas.unlink(number);
        self.remove(entity);
    }

    /// Links an entity, and sets off the triggers that it is in.
    pub fn relink_and_touch(&mut self, entity: Entity) -> Result<()> {
        self.relink(entity);
        if entity == Entity::WORLD || self.at(entity, SOLID) == solid::NOT {
            return Ok(());
        }
        let mut triggers = take(&mut self.host.level.spare.triggers);
        let areas = &self.host.level.areas;
        areas.search(Presence::Trigger, self.extent(entity), |number| triggers.push(number));
        if triggers.len() > 1 {
            triggers.sort_unstable_by_key(|&number| areas.rank(number));
        }
        for number in triggers.drain(..) {
            let Some(trigger) = self.entity(number).filter(|&trigger| trigger != entity) else { continue };
            // An earlier trigger may have moved or changed either of them.
            if self.at(trigger, SOLID) == solid::TRIGGER && self.extent(trigger).touches(self.extent(entity)) {
                self.touch(trigger, entity)?;
            }
        }
        self.host.level.spare.triggers = triggers;
        Ok(())
    }

    /// Tells two entities that they have collided.
    pub(super) fn impact(&mut self, mover: Entity, obstacle: Entity) -> Result<()> {
        self.sync_time();
        for (this, other) in [(mover, obstacle), (obstacle, mover)] {
            if self.at(this, SOLID) != solid::NOT {
                self.touch(this, other)?;
            }
        }
        Ok(())
    }

    fn touch(&mut self, this: Entity, other: Entity) -> Result<()> {
        let function = self.at(this, TOUCH);
        if function == Func::NULL {
            return Ok(());
        }
        let (outer_this, outer_other) = (self.this(), self.other());
        self.sync_time();
        self.call_on(function, this, other)?;
        self.set_this(outer_this);
        self.set_other(outer_other);
        Ok(())
    }

    /// Calls a function with `self` and `other` set.
    #[inline]
    pub fn call_on(&mut self, function: Func, this: Entity, other: Entity) -> Result<()> {
        self.set_this(this);
        self.set_other(other);
        self.call_game(function).map(drop)
    }
}
