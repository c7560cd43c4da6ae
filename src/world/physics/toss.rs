//! Things that fly, fall and bounce.

use super::FLOOR_NORMAL;
use super::slide::deflect;
use crate::value::{Entity, Vec3};
use crate::vm::Result;
use crate::world::Game;
use crate::world::collision::Hit;
use crate::world::field::*;
use crate::world::map::Contents;

/// A bouncing thing that leaves a floor more slowly than this comes to rest.
const SLOWEST_BOUNCE: f32 = 60.0;

impl Game {
    #[inline(always)]
    pub(super) fn run_projectile(&mut self, entity: Entity) -> Result<()> {
        if self.think(entity)? && !self.flags(entity).contains(Flags::ON_GROUND) { self.fly(entity) } else { Ok(()) }
    }

    fn fly(&mut self, entity: Entity) -> Result<()> {
        self.limit_velocity(entity);
        let is_weightless = match self.at(entity, MOVETYPE) {
            movetype::FLY | movetype::FLY_MISSILE | movetype::FLY_WORLD_ONLY => true,
            _ => self.is_bouncing_missile(entity),
        };
        if !is_weightless {
            self.fall(entity);
        }
        self.spin(entity);
        let Hit { trace, entity: obstacle } = self.shove(entity, self.at(entity, VELOCITY) * self.tick())?;
        if trace.fraction == 1.0 || self.is_free(entity) {
            return Ok(());
        }
        let (rebound, slowest) = self.elasticity(entity);
        let mut velocity = deflect(self.at(entity, VELOCITY), trace.plane.normal, 1.0 + rebound);
        if trace.plane.normal.z > FLOOR_NORMAL && slowest.is_none_or(|slowest| velocity.z < slowest) {
            self.land(entity, obstacle.unwrap_or(Entity::WORLD));
            self.put(entity, AVELOCITY, Vec3::ZERO);
            velocity = Vec3::ZERO;
        }
        self.put(entity, VELOCITY, velocity);
        self.notice_water(entity)
    }

    fn is_bouncing_missile(&self, entity: Entity) -> bool {
        self.at(entity, MOVETYPE) == movetype::BOUNCE_MISSILE && !self.is_rerelease()
    }

    /// The part of its speed into a surface that a thing gets back, and the least with which it can leave a floor.
    fn elasticity(&self, entity: Entity) -> (f32, Option<f32>) {
        let own = |key| Some(self.at(entity, key)).filter(|&value| value != 0.0);
        if self.at(entity, MOVETYPE) == movetype::BOUNCE {
            let slowest = own(BOUNCESTOP).map_or(SLOWEST_BOUNCE, |share| share * self.gravity_on(entity));
            (own(BOUNCEFACTOR).unwrap_or(0.5), Some(slowest))
        } else if self.is_bouncing_missile(entity) {
            (own(BOUNCEFACTOR).unwrap_or(1.0), Some(f32::NEG_INFINITY))
        } else {
            (0.0, None)
        }
    }

    /// Keeps the water fields of something other than a player, and splashes when it enters or leaves.
    #[inline(always)]
    pub(super) fn notice_water(&mut self, entity: Entity) -> Result<()> {
        let (number, origin) = (self.number(entity), self.at(entity, ORIGIN));
        let (here, air) = (self.host.level.shortcuts.contents_for(number, origin), Contents::EMPTY.0 as f32);
        let before = self.at(entity, WATERTYPE);
        let is_new = before == 0.0;
        // Out of water, id's engine leaves the contents in `waterlevel`, and games have come to rely on it.
        let (kind, depth) = if is_new || here.is_liquid() { (here.0 as f32, 1.0) } else { (air, here.0 as f32) };
        self.put(entity, WATERTYPE, kind);
        self.put(entity, WATERLEVEL, depth);
        if !is_new && here.is_liquid() == (before == air) {
            self.engine_sound(entity, b"misc/h2ohit1.wav");
        }
        self.charge_for_map();
        self.check_budget()
    }
}
