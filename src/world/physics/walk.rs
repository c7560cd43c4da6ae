//! A player's body: wading, sliding along walls and climbing stairs.

use super::slide::Contacts;
use super::{FLOOR_NORMAL, STEP_HEIGHT, flat, up};
use crate::builtins::angle_vectors;
use crate::value::{Entity, Vec3};
use crate::vm::Result;
use crate::world::Game;
use crate::world::field::*;
use crate::world::map::Contents;

/// The sideways nudges that may free a body caught on a seam between two walls.
const NUDGES: [(f32, f32); 8] =
    [(2.0, 0.0), (0.0, 2.0), (-2.0, 0.0), (0.0, -2.0), (2.0, 2.0), (-2.0, 2.0), (2.0, -2.0), (-2.0, -2.0)];

impl Game {
    /// Runs the entity of a player slot. That of an empty slot is left to the game, which may keep a bot there.
    #[inline]
    pub(super) fn run_player(&mut self, slot: usize, player: Entity) -> Result<()> {
        if !self.client(slot).is_some_and(|client| client.in_game) {
            return Ok(());
        }
        self.note_life(slot, player);
        let is_steered_by_game = self.game_steers();
        if is_steered_by_game {
            self.limit_velocity(player);
            self.enter_at(|g| g.SV_PlayerPhysics, player)?;
            self.limit_velocity(player);
        }
        self.enter_at(|g| g.PlayerPreThink, player)?;
        self.note_life(slot, player);
        self.limit_velocity(player);
        match self.at(player, MOVETYPE) {
            movetype::TOSS | movetype::BOUNCE | movetype::BOUNCE_MISSILE | movetype::FLY_MISSILE => {
                self.run_projectile(player)?
            }
            _ if self.is_free(player) => return Ok(()),
            kind if self.think(player)? => match kind {
                movetype::WALK | movetype::STEP => {
                    if self.host.level.quakeworld && !is_steered_by_game {
                        self.jump(slot, player);
                    }
                    self.walk(player)?;
                }
                movetype::FLY | movetype::FLY_WORLD_ONLY => drop(self.slide(player, self.tick())?),
                movetype::NOCLIP => self.drift(player),
                movetype::FOLLOW => self.follow(player),
                _ => {}
            },
            _ => return Ok(()),
        }
        self.note_life(slot, player);
        self.relink_and_touch(player)?;
        self.note_life(slot, player);
        self.enter_at(|g| g.PlayerPostThink, player)?;
        self.note_life(slot, player);
        Ok(())
    }

    pub(super) fn walk(&mut self, body: Entity) -> Result<()> {
        let swims = self.measure_water(body) > 1;
        if !swims && !self.flags(body).contains(Flags::WATER_JUMP) {
            self.fall(body);
        }
        self.come_unstuck(body)?;

        let (start, velocity) = (self.at(body, ORIGIN), self.at(body, VELOCITY));
        let was_standing = self.flags(body).contains(Flags::ON_GROUND);
        self.set_flags(body, Flags::ON_GROUND, false);
        let may_climb = self.slide(body, self.tick())?.wall.is_some()
            && (was_standing || self.at(body, WATERLEVEL) != 0.0)
            && self.at(body, MOVETYPE) == movetype::WALK
            && self.rule(|r| r.sv_nostep) == 0.0
            && !self.flags(body).contains(Flags::WATER_JUMP);
        if may_climb { self.climb(body, start, velocity) } else { Ok(()) }
    }

    /// Tries a blocked move again from a stair's height up, and keeps it if it comes down on a floor.
    fn climb(&mut self, body: Entity, start: Vec3, velocity: Vec3) -> Result<()> {
        let blocked = (self.at(body, ORIGIN), self.at(body, VELOCITY));
        self.put(body, ORIGIN, start);
        self.shove(body, up(STEP_HEIGHT))?;
        self.put(body, VELOCITY, flat(velocity));
        let mut contacts = self.slide(body, self.tick())?;
        if (contacts.floor || contacts.wall.is_some()) && self.level_distance(body, start) < 1.0 / 32.0 {
            contacts.wall = self.wriggle(body, velocity)?.wall.and(contacts.wall);
        }
        if let Some(wall) = contacts.wall {
            self.rub_against(body, wall);
        }
        let descent = (f64::from(velocity.z) * self.host.level.frame_time - f64::from(STEP_HEIGHT)) as f32;
        if self.shove(body, up(descent))?.trace.plane.normal.z <= FLOOR_NORMAL {
            self.put(body, ORIGIN, blocked.0);
            self.put(body, VELOCITY, blocked.1);
        }
        Ok(())
    }

    fn wriggle(&mut self, body: Entity, velocity: Vec3) -> Result<Contacts> {
        let start = self.at(body, ORIGIN);
        for (x, y) in NUDGES {
            self.shove(body, Vec3::new(x, y, 0.0))?;
            self.put(body, VELOCITY, flat(velocity));
            let contacts = self.slide(body, 0.1)?;
            if self.level_distance(body, start) > 4.0 {
                return Ok(contacts);
            }
            self.put(body, ORIGIN, start);
        }
        self.put(body, VELOCITY, Vec3::ZERO);
        Ok(Contacts::default().wedged())
    }

    /// How far a body is from a place along x or y, whichever is more.
    fn level_distance(&self, body: Entity, place: Vec3) -> f32 {
        let distance = (self.at(body, ORIGIN) - place).map(f32::abs);
        distance.x.max(distance.y)
    }

    /// Slows a body that faces the wall along which it slides.
    fn rub_against(&mut self, body: Entity, wall: Vec3) {
        let braking = wall.dot(angle_vectors(self.at(body, V_ANGLE)).forward) + 0.5;
        if braking < 0.0 {
            let velocity = self.at(body, VELOCITY);
            let along = (velocity - wall * wall.dot(velocity)) * (1.0 + braking);
            self.put(body, VELOCITY, Vec3 { z: velocity.z, ..along });
        }
    }

    /// Moves a body that is inside something to where it last was free, or else to a free place close by.
    fn come_unstuck(&mut self, body: Entity) -> Result<()> {
        let origin = self.at(body, ORIGIN);
        if !self.is_stuck(body) {
            self.put(body, OLDORIGIN, origin);
            return Ok(());
        }
        let close_by = (0..18 * 9).map(|n| origin + [n / 3 % 3 - 1, n % 3 - 1, n / 9].map(|step| step as f32).into());
        for place in std::iter::once(self.at(body, OLDORIGIN)).chain(close_by) {
            self.check_budget()?;
            if !self.sweep_entity(body, place, place).trace.start_solid {
                self.put(body, ORIGIN, place);
                return self.relink_and_touch(body);
            }
        }
        Ok(())
    }

    /// Sets the water fields. The depth is 1 with the feet under, 2 with the waist and 3 with the eyes.
    fn measure_water(&mut self, body: Entity) -> usize {
        let (origin, shape) = (self.at(body, ORIGIN), self.shape(body));
        let at_feet = self.contents(origin + up(shape.min.z) + up(1.0));
        let (mut kind, mut depth) = (Contents::EMPTY, 0);
        if at_feet.is_liquid() {
            let heights = [shape.center().z, self.at(body, VIEW_OFS).z];
            kind = at_feet;
            depth =
                1 + heights.into_iter().take_while(|&height| self.contents(origin + up(height)).is_liquid()).count();
        }
        self.put(body, WATERTYPE, kind.0 as f32);
        self.put(body, WATERLEVEL, depth as f32);
        depth
    }
}
