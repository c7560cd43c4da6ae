//! Doors, lifts and trains: they pass through walls, carry or crush what is in the way, and keep their own clocks.

use std::mem::take;

use super::up;
use crate::value::{Entity, Func, Vec3};
use crate::vm::Result;
use crate::world::areas::Presence;
use crate::world::collision::{Pose, sorting_cost};
use crate::world::field::*;
use crate::world::{Bounds, Game};

/// How much further a body is moved if rounding has left it inside a pusher that turns.
const SLACK: f32 = 1.0 / 8.0;
/// What the loop budget is charged for each entity near a pusher.
const NEARBY_COST: u32 = 10;
/// What it is charged for working out a turn.
const TURN_COST: u32 = 300;

/// A pusher's move in one frame.
struct Stroke {
    pusher: Entity,
    offset: Vec3,
    turn: Option<Turn>,
}

/// The move of a pusher that turns, or is turned.
struct Turn {
    from: Pose,
    to: Pose,
    /// By how much its yaw changes.
    yaw: f32,
}

impl Game {
    #[inline(always)]
    pub(super) fn run_pusher(&mut self, pusher: Entity) -> Result<()> {
        let (clock, due) = (self.at(pusher, LTIME), self.at(pusher, NEXTTHINK));
        // It moves up to its think and no further, so that it stops exactly where the game has planned.
        let stops = f64::from(due) < f64::from(clock) + self.host.level.frame_time;
        let seconds = if stops { due - clock } else { self.tick() };
        if seconds > 0.0 {
            self.put(pusher, LTIME, clock + seconds);
            if self.at(pusher, VELOCITY) != Vec3::ZERO || self.spins(pusher) {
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
        let (start, angles) = (self.at(pusher, ORIGIN), self.at(pusher, ANGLES));
        let (stroke, arrival, space) = self.advance_pusher(pusher, seconds);

        let mut nearby = take(&mut self.host.level.spare.nearby);
        let mut carried = take(&mut self.host.level.spare.carried);
        self.find_pushable(pusher, space, &mut nearby);
        for number in nearby.drain(..) {
            self.check_budget()?;
            let Some(body) = self.entity(number).filter(|&body| self.is_pushable(body)) else { continue };
            let rides = self.at(body, GROUNDENTITY) == pusher && self.flags(body).contains(Flags::ON_GROUND);
            if !(rides || self.extent(body).overlaps(arrival) && self.is_caught(body, &stroke)) {
                continue;
            }
            let from = self.at(body, ORIGIN);
            carried.push((body, from, self.at(body, ANGLES).y));
            if self.carry(body, &stroke)? {
                continue;
            }
            self.put(body, ORIGIN, from);
            self.relink_and_touch(body)?;
            if stroke.turn.is_some() {
                self.put(pusher, ANGLES, angles);
                carried.iter().for_each(|&(body, _, yaw)| self.face(body, yaw));
            }
            self.place(pusher, start);
            self.put(pusher, LTIME, self.at(pusher, LTIME) - seconds);
            let blocked = self.at(pusher, BLOCKED);
            if blocked != Func::NULL {
                self.call_on(blocked, pusher, body)?;
            }
            for &(body, from, _) in &carried {
                self.place(body, from);
            }
            break;
        }
        carried.clear();
        (self.host.level.spare.nearby, self.host.level.spare.carried) = (nearby, carried);
        self.check_budget()
    }

    /// Moves the pusher alone. It gives the space that it now takes, and all that it has passed through.
    fn advance_pusher(&mut self, pusher: Entity, seconds: f32) -> (Stroke, Bounds, Bounds) {
        let (start, offset) = (self.at(pusher, ORIGIN), self.at(pusher, VELOCITY) * seconds);
        let (mut departure, mut turn) = (self.extent(pusher), None);
        if self.spins(pusher) || self.is_turned(pusher) {
            let (from, change) = (self.pose(pusher), self.at(pusher, AVELOCITY) * seconds);
            // Whole turns are dropped, or a fan would lose its precision in a long match.
            let angles = (self.at(pusher, ANGLES) + change).map(|angle| angle % 360.0);
            self.put(pusher, ANGLES, angles);
            self.relink(pusher);
            self.charge(TURN_COST);
            departure = self.turning_reach(pusher);
            turn = Some(Turn { from, to: Pose::new(start + offset, angles), yaw: change.y });
        }
        self.place(pusher, start + offset);
        let space = departure.swept_by(Bounds::spanning(Vec3::ZERO, offset));
        (Stroke { pusher, offset, turn }, departure.moved(offset), space)
    }

    #[inline(always)]
    fn spins(&self, pusher: Entity) -> bool {
        self.at(pusher, AVELOCITY) != Vec3::ZERO && self.can_turn(pusher)
    }

    fn face(&mut self, body: Entity, yaw: f32) {
        self.put(body, ANGLES, Vec3 { y: yaw, ..self.at(body, ANGLES) });
    }

    /// Whether a body is in a pusher's way. One that turns reaches far, so what is stuck in something else is not.
    fn is_caught(&mut self, body: Entity, stroke: &Stroke) -> bool {
        if stroke.turn.is_some() { self.is_stuck_in(body, stroke.pusher) } else { self.is_stuck(body) }
    }

    /// Moves a body along with a pusher, and says whether the pusher may go on.
    fn carry(&mut self, body: Entity, stroke: &Stroke) -> Result<bool> {
        if self.at(body, MOVETYPE) != movetype::WALK {
            self.set_flags(body, Flags::ON_GROUND, false);
        }
        if !matches!(self.at(stroke.pusher, SOLID), solid::NOT | solid::TRIGGER) {
            match &stroke.turn {
                None => self.shove_past(stroke.pusher, body, stroke.offset)?,
                Some(turn) => self.swing(stroke.pusher, body, turn)?,
            }
        }
        if !self.is_caught(body, stroke) || self.shape(body).size().x == 0.0 {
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

    /// Keeps a body where it was on a pusher that turns.
    fn swing(&mut self, pusher: Entity, body: Entity, turn: &Turn) -> Result<()> {
        let origin = self.at(body, ORIGIN);
        let offset = turn.to.global(turn.from.local(origin)) - origin;
        self.face(body, self.at(body, ANGLES).y + turn.yaw);
        self.shove_past(pusher, body, offset)?;
        if self.is_stuck_in(body, pusher) {
            self.shove_past(pusher, body, offset.normalized() * SLACK)?;
        }
        Ok(())
    }

    /// Shoves a body as if the pusher were not there.
    fn shove_past(&mut self, pusher: Entity, body: Entity, offset: Vec3) -> Result<()> {
        let solidity = self.at(pusher, SOLID);
        self.put(pusher, SOLID, solid::NOT);
        let outcome = self.shove(body, offset);
        self.put(pusher, SOLID, solidity);
        outcome.map(drop)
    }

    /// Lists in order the entities in `space`, and those that claim to stand on the pusher, however far off they are.
    fn find_pushable(&mut self, pusher: Entity, space: Bounds, found: &mut Vec<u32>) {
        let riders = &self.host.level.riders;
        let riders = &riders[riders.partition_point(|&(ground, _)| ground < pusher)..];
        found.extend(riders.iter().take_while(|&&(ground, _)| ground == pusher).map(|&(_, number)| number));
        for presence in [Presence::Solid, Presence::Trigger, Presence::Passive] {
            let work = self.host.level.areas.search_counting(presence, space, |number| found.push(number));
            self.charge(work);
        }
        self.charge(found.len() as u32 * NEARBY_COST + sorting_cost(found.len()));
        found.sort_unstable();
        found.dedup();
    }

    fn is_pushable(&self, body: Entity) -> bool {
        use movetype::*;
        !self.is_free(body) && !matches!(self.at(body, MOVETYPE), NONE | PUSH | NOCLIP | FOLLOW | FLY_WORLD_ONLY)
    }
}
