//! Doors, lifts and trains: they pass through walls, carry or crush what is in the way, and keep their own clocks.

use std::mem::take;

use super::up;
use crate::value::{Entity, Func, Vec3};
use crate::vm::Result;
use crate::world::areas::Presence;
use crate::world::field::*;
use crate::world::{Bounds, Game};

impl Game {
    #[inline(always)]
    pub(super) fn run_pusher(&mut self, pusher: Entity) -> Result<()> {
        let (clock, due) = (self.at(pusher, LTIME), self.at(pusher, NEXTTHINK));
        // It moves up to its think and no further, so that it stops exactly where the game has planned.
        let stops = f64::from(due) < f64::from(clock) + self.host.level.frame_time;
        let seconds = if stops { due - clock } else { self.tick() };
        if seconds > 0.0 {
            self.put(pusher, LTIME, clock + seconds);
            if self.at(pusher, VELOCITY) != Vec3::ZERO {
                self.push(pusher, seconds)?;
            }
            if due <= self.at(pusher, LTIME) {
                self.sync_time();
                self.call_think(pusher)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn push(&mut self, pusher: Entity, seconds: f32) -> Result<()> {
        let (start, offset) = (self.at(pusher, ORIGIN), self.at(pusher, VELOCITY) * seconds);
        let (departure, arrival) = (self.extent(pusher), self.extent(pusher).moved(offset));
        self.place(pusher, start + offset);

        let mut nearby = take(&mut self.host.level.spare.nearby);
        let mut carried = take(&mut self.host.level.spare.carried);
        self.find_pushable(pusher, departure.swept_by(Bounds::spanning(Vec3::ZERO, offset)), &mut nearby);
        for number in nearby.drain(..) {
            let Some(body) = self.entity(number).filter(|&body| self.is_pushable(body)) else { continue };
            let rides = self.at(body, GROUNDENTITY) == pusher && self.flags(body).contains(Flags::ON_GROUND);
            if !(rides || self.extent(body).overlaps(arrival) && self.is_stuck(body)) {
                continue;
            }
            let from = self.at(body, ORIGIN);
            carried.push((body, from));
            if self.carry(pusher, body, offset)? {
                continue;
            }
            self.put(body, ORIGIN, from);
            self.relink_and_touch(body)?;
            self.place(pusher, start);
            self.put(pusher, LTIME, self.at(pusher, LTIME) - seconds);
            let blocked = self.at(pusher, BLOCKED);
            if blocked != Func::NULL {
                self.call_on(blocked, pusher, body)?;
            }
            for &(body, from) in &carried {
                self.place(body, from);
            }
            break;
        }
        carried.clear();
        (self.host.level.spare.nearby, self.host.level.spare.carried) = (nearby, carried);
        Ok(())
    }

    /// Moves a body along with a pusher, and says whether the pusher may go on.
    fn carry(&mut self, pusher: Entity, body: Entity, offset: Vec3) -> Result<bool> {
        if self.at(body, MOVETYPE) != movetype::WALK {
            self.set_flags(body, Flags::ON_GROUND, false);
        }
        let solidity = self.at(pusher, SOLID);
        if !matches!(solidity, solid::NOT | solid::TRIGGER) {
            self.put(pusher, SOLID, solid::NOT);
            self.shove(body, offset)?;
            self.put(pusher, SOLID, solidity);
        }
        if !self.is_stuck(body) || self.shape(body).size().x == 0.0 {
            return Ok(true);
        }
        let is_squashed = matches!(self.at(body, SOLID), solid::NOT | solid::TRIGGER);
        if is_squashed {
            let point = up(self.at(body, MINS).z);
            self.put(body, MINS, point);
            self.put(body, MAXS, point);
        }
        Ok(is_squashed)
    }

    /// Lists in order the entities in `space`, and those that claim to stand on the pusher, however far off they are.
    fn find_pushable(&self, pusher: Entity, space: Bounds, found: &mut Vec<u32>) {
        let riders = &self.host.level.riders;
        let riders = &riders[riders.partition_point(|&(ground, _)| ground < pusher)..];
        found.extend(riders.iter().take_while(|&&(ground, _)| ground == pusher).map(|&(_, number)| number));
        for presence in [Presence::Solid, Presence::Trigger, Presence::Passive] {
            self.host.level.areas.search(presence, space, |number| found.push(number));
        }
        found.sort_unstable();
        found.dedup();
    }

    fn is_pushable(&self, body: Entity) -> bool {
        use movetype::*;
        !self.is_free(body) && !matches!(self.at(body, MOVETYPE), NONE | PUSH | NOCLIP | FOLLOW)
    }
}
