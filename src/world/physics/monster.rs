//! Monsters, which move in whole steps and never walk off an edge.

use std::f64::consts::PI;

use super::{STEP_HEIGHT, up};
use crate::value::{Entity, Vec3, truncate};
use crate::vm::Result;
use crate::world::collision::{Against, Hit, Sweep};
use crate::world::field::*;
use crate::world::map::Contents;
use crate::world::{Bounds, Game};

/// A level vector of some length, at an angle in degrees.
pub(in crate::world) fn heading(yaw: f32, length: f32) -> Vec3 {
    let radians = (f64::from(yaw) * PI * 2.0 / 360.0) as f32;
    let (sine, cosine) = libm::sincos(radians.into());
    Vec3::new((cosine * f64::from(length)) as f32, (sine * f64::from(length)) as f32, 0.0)
}

/// An angle brought into one turn, in steps of a 65536th.
fn wrapped(degrees: f32) -> f32 {
    (f64::from((f64::from(degrees) * (65536.0 / 360.0)) as i64 as u16) * (360.0 / 65536.0)) as f32
}

impl Game {
    #[inline(always)]
    pub(super) fn run_monster(&mut self, monster: Entity) -> Result<()> {
        if !self.flags(monster).intersects(Flags::SUPPORTED) {
            self.plunge(monster)?;
        }
        self.think(monster)?;
        self.notice_water(monster)
    }

    fn plunge(&mut self, monster: Entity) -> Result<()> {
        let is_fast = self.at(monster, VELOCITY).z < self.rule(|r| r.sv_gravity) * -0.1;
        self.fall(monster);
        self.limit_velocity(monster);
        self.slide(monster, self.tick())?;
        self.relink_and_touch(monster)?;
        if is_fast && self.flags(monster).contains(Flags::ON_GROUND) {
            self.engine_sound(monster, b"demon/dland2.wav");
        }
        Ok(())
    }

    /// Whether there is floor under each corner of a monster, no more than a stair below that under its middle.
    pub(in crate::world) fn has_footing(&mut self, monster: Entity) -> bool {
        let body = self.shape(monster).moved(self.at(monster, ORIGIN));
        let Bounds { min, max } = body;
        let corners = [min, Vec3 { y: max.y, ..min }, Vec3 { x: max.x, ..min }, Vec3 { z: min.z, ..max }];
        if corners.iter().all(|&corner| self.contents(corner - up(1.0)) == Contents::SOLID) {
            return true;
        }
        let mut floor_under = |point: Vec3| {
            let trace = self.sweep(&Sweep::line(point, point - up(2.0 * STEP_HEIGHT), Against::Walls, monster)).trace;
            (trace.fraction != 1.0).then_some(trace.end.z)
        };
        let Some(middle) = floor_under(Vec3 { z: min.z, ..body.center() }) else { return false };
        corners.into_iter().all(|corner| floor_under(corner).is_some_and(|floor| middle - floor <= STEP_HEIGHT))
    }

    /// Takes a step if all of it is possible, and says whether it was. The caller links the monster.
    pub(in crate::world) fn step(&mut self, monster: Entity, offset: Vec3) -> bool {
        let flags = self.flags(monster);
        if flags.intersects(Flags::FLY | Flags::SWIM) {
            return self.glide(monster, offset);
        }
        let (start, is_on_brink) = (self.at(monster, ORIGIN), flags.contains(Flags::PARTIAL_GROUND));
        let above = start + offset + up(STEP_HEIGHT);
        let below = above - up(2.0 * STEP_HEIGHT);
        let mut landing = self.sweep_entity(monster, above, below);
        if landing.trace.start_solid && !landing.trace.all_solid {
            landing = self.sweep_entity(monster, above - up(STEP_HEIGHT), below);
        }
        let Hit { trace, entity: ground } = landing;
        if trace.start_solid {
            return false;
        }
        // One whose floor has been pulled away may go where others will not, even into the air.
        if trace.fraction == 1.0 {
            if is_on_brink {
                self.put(monster, ORIGIN, start + offset);
                self.set_flags(monster, Flags::ON_GROUND, false);
            }
            return is_on_brink;
        }
        self.put(monster, ORIGIN, trace.end);
        if self.has_footing(monster) {
            self.set_flags(monster, Flags::PARTIAL_GROUND, false);
            self.put(monster, GROUNDENTITY, ground.unwrap_or(Entity::WORLD));
            return true;
        }
        if !is_on_brink {
            self.put(monster, ORIGIN, start);
        }
        is_on_brink
    }

    /// The step of a flyer or swimmer, which tries to get a little above its enemy.
    fn glide(&mut self, monster: Entity, offset: Vec3) -> bool {
        let (start, enemy) = (self.at(monster, ORIGIN), self.at(monster, ENEMY));
        let height = start.z - self.at(enemy, ORIGIN).z;
        let climbs: &[f32] = match height {
            _ if enemy == Entity::WORLD => &[0.0],
            ..30.0 => &[8.0, 0.0],
            ..=40.0 => &[0.0],
            _ => &[-8.0, 0.0],
        };
        let mut ends = climbs.iter().map(|&climb| start + offset + up(climb));
        let Some(end) = ends.find(|&end| self.sweep_entity(monster, start, end).trace.fraction == 1.0) else {
            return false;
        };
        let is_stranded = self.flags(monster).contains(Flags::SWIM) && self.contents(end) == Contents::EMPTY;
        if !is_stranded {
            self.put(monster, ORIGIN, end);
        }
        !is_stranded
    }

    /// Turns a monster the short way towards its `ideal_yaw`, by at most its `yaw_speed`.
    pub(in crate::world) fn turn(&mut self, monster: Entity) {
        let angles = self.at(monster, ANGLES);
        self.put(
            monster,
            ANGLES,
            Vec3 { y: turned(angles.y, self.at(monster, IDEAL_YAW), self.at(monster, YAW_SPEED)), ..angles },
        );
    }

    /// Takes a step towards a monster's `goalentity`, going round what is in the way.
    pub(in crate::world) fn pursue(&mut self, monster: Entity, distance: f32) -> Result<()> {
        let goal = self.at(monster, GOALENTITY);
        let has_arrived = || self.extent(goal).touches(self.extent(monster).grown(distance));
        if !self.flags(monster).intersects(Flags::SUPPORTED)
            || self.at(monster, ENEMY) != Entity::WORLD && has_arrived()
        {
            return Ok(());
        }
        let is_restless = self.random_bits() & 3 == 1;
        if !is_restless && self.head(monster, self.at(monster, IDEAL_YAW), distance)? {
            return Ok(());
        }
        self.change_course(monster, goal, distance)
    }

    /// Tries the eight compass directions, the most promising first and turning back last.
    fn change_course(&mut self, monster: Entity, goal: Entity, distance: f32) -> Result<()> {
        let course = wrapped(truncate(self.at(monster, IDEAL_YAW) / 45.0).wrapping_mul(45) as f32);
        let back = wrapped(course - 180.0);
        let way = self.at(goal, ORIGIN) - self.at(monster, ORIGIN);
        let along =
            |gap: f32, rising: f32| (gap.abs() > 10.0).then_some(if gap > 0.0 { rising } else { rising + 180.0 });
        let mut straight = [along(way.x, 0.0), along(way.y, 90.0)];
        let diagonal = match straight {
            [Some(0.0), Some(90.0)] => Some(45.0),
            [Some(0.0), Some(_)] => Some(315.0),
            [Some(_), Some(90.0)] => Some(135.0),
            // Not 225: id's monsters have always veered here.
            [Some(_), Some(_)] => Some(215.0),
            _ => None,
        };
        let onward = |yaw: &f32| *yaw != back;
        if self.head_any(monster, diagonal.filter(onward), distance)? {
            return Ok(());
        }
        if self.random_bits() & 1 == 1 || way.y.abs().trunc() > way.x.abs().trunc() {
            straight.reverse();
        }
        if self.head_any(monster, straight.into_iter().flatten().filter(onward).chain([course]), distance)? {
            return Ok(());
        }
        let mut compass: [f32; 8] = std::array::from_fn(|point| point as f32 * 45.0);
        if self.random_bits() & 1 == 0 {
            compass.reverse();
        }
        if !self.head_any(monster, compass.into_iter().filter(onward).chain([back]), distance)? {
            self.put(monster, IDEAL_YAW, course);
            if !self.has_footing(monster) {
                self.set_flags(monster, Flags::PARTIAL_GROUND, true);
            }
        }
        Ok(())
    }

    fn head_any(&mut self, monster: Entity, yaws: impl IntoIterator<Item = f32>, distance: f32) -> Result<bool> {
        for yaw in yaws {
            if self.head(monster, yaw, distance)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Turns towards a direction and says whether it is open. The step is only taken once the monster faces that way.
    fn head(&mut self, monster: Entity, yaw: f32, distance: f32) -> Result<bool> {
        self.put(monster, IDEAL_YAW, yaw);
        self.turn(monster);
        let start = self.at(monster, ORIGIN);
        let is_open = self.step(monster, heading(yaw, distance));
        let still_to_turn = self.at(monster, ANGLES).y - yaw;
        if still_to_turn > 45.0 && still_to_turn < 315.0 {
            self.put(monster, ORIGIN, start);
        }
        self.relink_and_touch(monster)?;
        Ok(is_open)
    }

    fn random_bits(&mut self) -> u32 {
        self.host.session.state.random.bits()
    }
}

/// An angle after turning the short way towards `ideal`, by at most `speed`.
pub(in crate::world) fn turned(angle: f32, ideal: f32, speed: f32) -> f32 {
    let current = wrapped(angle);
    let change = match ideal - current {
        0.0 => return angle,
        far @ 180.0.. => far - 360.0,
        far @ ..=-180.0 => far + 360.0,
        near => near,
    };
    wrapped(current + if change > 0.0 { change.min(speed) } else { change.max(-speed) })
}
