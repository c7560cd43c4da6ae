//! One frame of the world: every entity thinks and moves, in the order of their numbers.

mod attachment;
mod conventions;
mod follow;
mod monster;
mod pusher;
mod slide;
mod steering;
mod toss;
mod walk;

pub(super) use conventions::{Conventions, TURNING_PUSHERS};
pub(super) use monster::{heading, turned};

use super::Game;
use super::collision::sorting_cost;
use super::field::*;
use super::level::START_TIME;
use crate::text::Shown;
use crate::value::{Entity, Func, Vec3, truncate};
use crate::vm::{Host, Result};

/// The highest stair that can be walked up.
pub(super) const STEP_HEIGHT: f32 = 18.0;
/// A surface is a floor if its normal points up by more than this.
pub(super) const FLOOR_NORMAL: f32 = 0.7;
/// The bit of `effects` that lasts for one frame.
const MUZZLE_FLASH: i32 = 2;
/// QuakeWorld gives a new missile this head start, in seconds.
const MISSILE_LEAD: f64 = 0.05;
/// QuakeWorld lets an entity catch up on its thinks. One that never does must not hang the frame.
const MAX_THINKS: usize = 32;
/// What the loop budget is charged for each entity in a frame, even if it does nothing.
const IDLE_COST: u32 = 8;
/// What it is charged for wording a warning, besides its length.
const WARNING_COST: u32 = 300;
/// How much of a classname a warning shows.
const MAX_SHOWN_BYTES: usize = 200;

impl Game {
    /// Advances the level by `seconds`.
    pub(super) fn simulate(&mut self, seconds: f64) -> Result<()> {
        self.host.level.frame_time = seconds;
        self.find_conventions();
        if self.host.level.time == START_TIME {
            self.straighten_links();
        }
        self.review_entities();
        self.set_other(Entity::WORLD);
        self.enter_at(|g| g.StartFrame, Entity::WORLD)?;

        let (slots, quakeworld) = (self.host.session.clients.len() as u32, self.host.level.quakeworld);
        let is_frozen = self.rule(|r| r.sv_freezenonclients) != 0.0;
        // As in QuakeSpasm, an entity that lengthens the list waits for the next frame.
        for number in 0..if is_frozen { slots + 1 } else { self.entity_count() } {
            let Some(entity) = self.entity(number).filter(|&entity| !self.is_free(entity)) else { continue };
            if self.ask_base(|g| g.force_retouch) != 0.0 {
                self.relink_and_touch(entity)?;
            }
            if (1..=slots).contains(&number) {
                self.run_player(number as usize - 1, entity)?;
            } else if quakeworld {
                self.run_once(entity)?;
            } else {
                self.run_entity(entity)?;
            }
            if quakeworld {
                self.launch_new_missile()?;
            }
        }

        let retouches = self.ask_base(|g| g.force_retouch);
        if retouches != 0.0 {
            self.tell(|g| g.force_retouch, retouches - 1.0);
        }
        if self.ask_base(|g| g.EndFrame) != Func::NULL {
            self.set_other(Entity::WORLD);
            self.enter_at(|g| g.EndFrame, Entity::WORLD)?;
        }
        if !is_frozen {
            self.host.level.time += seconds;
        }
        Ok(())
    }

    /// Ends the muzzle flashes of the last frame, which clients have seen by now, and lists the riders for this one.
    fn review_entities(&mut self) {
        self.host.level.riders.clear();
        let mut next = 1;
        loop {
            let stands_out =
                |&entity: &Entity| self.at(entity, EFFECTS).to_bits() | self.at(entity, GROUNDENTITY).0 != 0;
            let Some(entity) = self.entities_from(next).find(stands_out) else { break };
            let (number, effects, ground) =
                (self.number(entity), self.at(entity, EFFECTS), self.at(entity, GROUNDENTITY));
            next = number + 1;
            self.put(entity, EFFECTS, (truncate(effects) & !MUZZLE_FLASH) as f32);
            if ground != Entity::WORLD {
                self.host.level.riders.push((ground, number));
            }
        }
        self.host.level.riders.sort_unstable();
        let cost = self.entity_count() * IDLE_COST + sorting_cost(self.host.level.riders.len());
        self.charge(cost);
    }

    #[inline(always)]
    fn run_entity(&mut self, entity: Entity) -> Result<()> {
        use movetype::*;
        // The kind of move is settled before the think, which may change `movetype`.
        match self.at(entity, MOVETYPE) {
            NONE => self.think(entity).map(drop),
            PUSH => self.run_pusher(entity),
            STEP => self.run_monster(entity),
            TOSS | BOUNCE | FLY | FLY_MISSILE | BOUNCE_MISSILE | FLY_WORLD_ONLY => self.run_projectile(entity),
            other => self.run_unusual(entity, other),
        }
    }

    #[cold]
    fn run_unusual(&mut self, entity: Entity, kind: f32) -> Result<()> {
        if !self.think(entity)? {
            return Ok(());
        }
        match kind {
            movetype::NOCLIP => {
                self.spin(entity);
                self.drift(entity);
                self.relink(entity);
            }
            movetype::WALK => {
                self.limit_velocity(entity);
                self.walk(entity)?;
                self.relink_and_touch(entity)?;
            }
            movetype::FOLLOW => {
                self.follow(entity);
                self.relink_and_touch(entity)?;
            }
            _ => self.warn_about(entity, &format!("has the unknown movetype {kind}, and does not move")),
        }
        self.check_budget()
    }

    /// In QuakeWorld, a missile that has had its head start does not move again in that frame.
    fn run_once(&mut self, entity: Entity) -> Result<()> {
        let now = self.host.level.time as f32;
        if self.at(entity, LASTRUNTIME) == now {
            return Ok(());
        }
        self.put(entity, LASTRUNTIME, now);
        self.run_entity(entity)
    }

    fn launch_new_missile(&mut self) -> Result<()> {
        let missile = self.ask_base(|g| g.newmis);
        if missile == Entity::WORLD {
            return Ok(());
        }
        self.tell(|g| g.newmis, Entity::WORLD);
        if self.is_free(self.check_entity(missile)?) {
            return Ok(());
        }
        let frame_time = std::mem::replace(&mut self.host.level.frame_time, MISSILE_LEAD);
        let outcome = self.run_once(missile);
        self.host.level.frame_time = frame_time;
        outcome
    }

    /// Runs an entity's think if it falls in this frame, and says whether the entity is still there.
    #[inline(always)]
    fn think(&mut self, entity: Entity) -> Result<bool> {
        if self.think_is_due(entity) { self.run_thinks(entity) } else { Ok(true) }
    }

    #[inline(always)]
    fn think_is_due(&self, entity: Entity) -> bool {
        let (when, level) = (self.at(entity, NEXTTHINK), &self.host.level);
        when > 0.0 && f64::from(when) <= level.time + level.frame_time
    }

    fn run_thinks(&mut self, entity: Entity) -> Result<bool> {
        for _ in 0..MAX_THINKS {
            let when = self.at(entity, NEXTTHINK).max(self.host.level.time as f32);
            self.set_time(when);
            self.call_think(entity)?;
            if !self.host.level.quakeworld || self.is_free(entity) || !self.think_is_due(entity) {
                break;
            }
        }
        Ok(!self.is_free(entity))
    }

    #[inline]
    fn call_think(&mut self, entity: Entity) -> Result<()> {
        self.put(entity, NEXTTHINK, 0.0);
        match self.at(entity, THINK) {
            Func::NULL => self.warn_about(entity, "has a nextthink but no think"),
            think => {
                self.set_this(entity);
                self.set_other(Entity::WORLD);
                // A think that an addon's fault has cut short may not have asked for the next, so it is run again.
                if !self.call_game(think)? && self.at(entity, NEXTTHINK) == 0.0 && self.at(entity, THINK) != Func::NULL
                {
                    self.put(entity, NEXTTHINK, self.time());
                }
            }
        }
        Ok(())
    }

    /// The length of this frame.
    #[inline]
    fn tick(&self) -> f32 {
        self.host.level.frame_time as f32
    }

    fn spin(&mut self, entity: Entity) {
        self.put(entity, ANGLES, self.at(entity, ANGLES) + self.at(entity, AVELOCITY) * self.tick());
    }

    /// Moves an entity through everything.
    fn drift(&mut self, entity: Entity) {
        self.put(entity, ORIGIN, self.at(entity, ORIGIN) + self.at(entity, VELOCITY) * self.tick());
    }

    /// How fast an entity gains speed downwards.
    pub(super) fn gravity_on(&self, entity: Entity) -> f32 {
        let own = self.at(entity, GRAVITY);
        self.rule(|r| r.sv_gravity) * if own == 0.0 { 1.0 } else { own }
    }

    fn fall(&mut self, entity: Entity) {
        let mut velocity = self.at(entity, VELOCITY);
        velocity.z = (f64::from(velocity.z) - f64::from(self.gravity_on(entity)) * self.host.level.frame_time) as f32;
        self.put(entity, VELOCITY, velocity);
    }

    fn limit_velocity(&mut self, entity: Entity) {
        for key in [VELOCITY, ORIGIN] {
            let vector = self.at(entity, key);
            if vector.x.is_nan() | vector.y.is_nan() | vector.z.is_nan() {
                self.put(entity, key, without_nan(vector));
                self.warn_about(entity, "has NaN in its velocity or origin, which is taken as 0");
            }
        }
        let limit = self.rule(|r| r.sv_maxvelocity);
        self.put(entity, VELOCITY, self.at(entity, VELOCITY).map(|speed| speed.max(-limit).min(limit)));
    }

    /// Notes that an entity has come to stand on another.
    pub(super) fn land(&mut self, entity: Entity, ground: Entity) {
        self.set_flags(entity, Flags::ON_GROUND, true);
        self.put(entity, GROUNDENTITY, ground);
    }

    /// Warns of something once for each class of entity.
    #[cold]
    pub(super) fn warn_about(&mut self, entity: Entity, problem: &str) {
        let message = match self.text_at(entity, CLASSNAME) {
            b"" => format!("an entity without a classname {problem}"),
            class => format!("an entity of class {} {problem}", Shown(&class[..class.len().min(MAX_SHOWN_BYTES)])),
        };
        self.charge(WARNING_COST + 4 * message.len() as u32);
        self.host.warn(&message);
    }
}

pub(super) fn without_nan(vector: Vec3) -> Vec3 {
    vector.map(|component| if component.is_nan() { 0.0 } else { component })
}

/// A vector that points straight up.
pub(super) const fn up(height: f32) -> Vec3 {
    Vec3::new(0.0, 0.0, height)
}

/// The level part of a vector.
pub(super) const fn flat(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.y, 0.0)
}
