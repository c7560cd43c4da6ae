//! How a player's keys change its velocity.

use super::{flat, up};
use crate::builtins::angle_vectors;
use crate::value::{Entity, Func, Vec3};
use crate::world::Game;
use crate::world::collision::{Against, Sweep};
use crate::world::field::*;
use crate::world::map::Contents;

/// In the air, keys add speed only up to this much in their direction.
const AIR_SPEED: f32 = 30.0;
/// The part of its speed on land that a swimmer reaches.
const SWIM_SHARE: f32 = 0.7;
const SINK_SPEED: f32 = 60.0;
const JUMP_SPEED: f32 = 270.0;

impl Game {
    /// Whether the game's `SV_PlayerPhysics` takes the place of all that is here.
    #[inline]
    pub(super) fn game_steers(&self) -> bool {
        self.ask_base(|g| g.SV_PlayerPhysics) != Func::NULL && self.rule(|r| r.sv_playerphysicsqc) != 0.0
    }

    /// Turns a player's body and changes its velocity. `keys` holds the speeds wanted forward, to the right and up.
    pub(in crate::world) fn steer(&mut self, player: Entity, keys: Vec3) {
        if self.game_steers() {
            return self.put(player, MOVEMENT, keys);
        }
        let kind = self.at(player, MOVETYPE);
        if kind == movetype::NONE {
            return;
        }
        let punch = self.at(player, PUNCHANGLE);
        let punch = punch.normalized() * (punch.length() - 10.0 * self.tick()).max(0.0);
        self.put(player, PUNCHANGLE, punch);
        if self.at(player, HEALTH) <= 0.0 {
            return;
        }
        self.lean(player, self.at(player, V_ANGLE) + punch);
        let velocity = if self.flags(player).contains(Flags::WATER_JUMP) {
            self.leave_water(player)
        } else if kind == movetype::NOCLIP && self.rule(|r| r.sv_altnoclip) != 0.0 {
            self.soar(player, keys)
        } else if self.at(player, WATERLEVEL) >= 2.0 && kind != movetype::NOCLIP {
            self.swim(player, keys)
        } else {
            self.run(player, keys)
        };
        self.put(player, VELOCITY, velocity);
    }

    /// The body follows the view's yaw and a third of its pitch. As on a dedicated QuakeSpasm, it never rolls.
    fn lean(&mut self, player: Entity, view: Vec3) {
        let is_forced = self.at(player, FIXANGLE) != 0.0;
        let angles = if is_forced { self.at(player, ANGLES) } else { Vec3 { x: -view.x / 3.0, ..view } };
        self.put(player, ANGLES, flat(angles));
    }

    fn leave_water(&mut self, player: Entity) -> Vec3 {
        if self.host.level.time > f64::from(self.at(player, TELEPORT_TIME)) || self.at(player, WATERLEVEL) == 0.0 {
            self.set_flags(player, Flags::WATER_JUMP, false);
            self.put(player, TELEPORT_TIME, 0.0);
        }
        Vec3 { z: self.at(player, VELOCITY).z, ..self.at(player, MOVEDIR) }
    }

    /// QuakeSpasm's way of flying through walls: straight where the player looks.
    fn soar(&self, player: Entity, keys: Vec3) -> Vec3 {
        let axes = angle_vectors(self.at(player, V_ANGLE));
        let (wish, most) = (axes.forward * keys.x + axes.right * keys.y + up(2.0 * keys.z), self.top_speed(player));
        if wish.length() > most { wish.normalized() * most } else { wish }
    }

    fn swim(&self, player: Entity, keys: Vec3) -> Vec3 {
        let axes = angle_vectors(self.at(player, V_ANGLE));
        let wish =
            axes.forward * keys.x + axes.right * keys.y + up(if keys == Vec3::ZERO { -SINK_SPEED } else { keys.z });
        let wanted = wish.length().min(self.top_speed(player)) * SWIM_SHARE;
        let velocity = self.at(player, VELOCITY);
        let velocity = self.slowed(velocity, velocity.length(), velocity.length() * self.rule(|r| r.sv_friction));
        velocity + wish.normalized() * self.gain(wanted, wanted - velocity.length())
    }

    fn run(&mut self, player: Entity, mut keys: Vec3) -> Vec3 {
        // A player who has just come out of a teleporter cannot back into it.
        if self.host.level.time < f64::from(self.at(player, TELEPORT_TIME)) {
            keys.x = keys.x.max(0.0);
        }
        let (axes, kind) = (angle_vectors(self.at(player, ANGLES)), self.at(player, MOVETYPE));
        let wish = Vec3 {
            z: if kind == movetype::WALK { 0.0 } else { keys.z },
            ..axes.forward * keys.x + axes.right * keys.y
        };
        let (direction, wanted) = (wish.normalized(), wish.length().min(self.top_speed(player)));
        if kind == movetype::NOCLIP {
            return direction * wanted;
        }
        let (velocity, limit) = match self.flags(player).contains(Flags::ON_GROUND) {
            true => (self.brake(player), wanted),
            false => (self.at(player, VELOCITY), wanted.min(AIR_SPEED)),
        };
        velocity + direction * self.gain(wanted, limit - velocity.dot(direction))
    }

    /// A player's velocity after the floor's friction, which is greater just before a drop.
    fn brake(&mut self, player: Entity) -> Vec3 {
        let velocity = self.at(player, VELOCITY);
        let speed = flat(velocity).length();
        if speed == 0.0 {
            return velocity;
        }
        let ahead =
            self.at(player, ORIGIN) + flat(velocity).map(|part| part / speed * 16.0) + up(self.at(player, MINS).z);
        let is_at_edge =
            self.sweep(&Sweep::line(ahead, ahead - up(34.0), Against::Walls, player)).trace.fraction == 1.0;
        let friction = self.rule(|r| r.sv_friction) * if is_at_edge { self.rule(|r| r.edgefriction) } else { 1.0 };
        self.slowed(velocity, speed, speed.max(self.rule(|r| r.sv_stopspeed)) * friction)
    }

    /// A velocity of some speed, after losing `rate` a second for this frame.
    fn slowed(&self, velocity: Vec3, speed: f32, rate: f32) -> Vec3 {
        let left = (f64::from(speed) - self.host.level.frame_time * f64::from(rate)) as f32;
        if speed == 0.0 { velocity } else { velocity * (left.max(0.0) / speed) }
    }

    /// The speed gained in this frame by a player who wants `wanted` and is `lacking` some.
    fn gain(&self, wanted: f32, lacking: f32) -> f32 {
        let most = f64::from(self.rule(|r| r.sv_accelerate)) * self.host.level.frame_time * f64::from(wanted);
        lacking.min(most as f32).max(0.0)
    }

    fn top_speed(&self, player: Entity) -> f32 {
        if self.host.level.quakeworld && self.has(MAXSPEED) {
            self.at(player, MAXSPEED)
        } else {
            self.rule(|r| r.sv_maxspeed)
        }
    }

    /// Jumping, swimming up and climbing out of water, which a QuakeWorld game leaves to the engine.
    pub(super) fn jump(&mut self, slot: usize, player: Entity) {
        let Some(client) = self.client_mut(slot) else { return };
        let (pressed, was_used) = (client.input.jump, client.jump_is_spent);
        client.jump_is_spent &= pressed;
        let (flags, depth, mut velocity) = (self.flags(player), self.at(player, WATERLEVEL), self.at(player, VELOCITY));
        if self.at(player, HEALTH) <= 0.0 || flags.contains(Flags::WATER_JUMP) {
            return;
        }
        if depth == 2.0 && velocity.z >= -180.0 && self.reach_bank(player) {
            velocity = self.at(player, MOVEDIR) + up(310.0);
        } else if pressed && depth >= 2.0 {
            velocity.z = match Contents(self.at(player, WATERTYPE) as i32) {
                Contents::WATER => 100.0,
                Contents::SLIME => 80.0,
                _ => 50.0,
            };
        } else if pressed && !was_used && flags.contains(Flags::ON_GROUND) {
            velocity.z += JUMP_SPEED;
            self.set_flags(player, Flags::ON_GROUND, false);
            self.client_mut(slot).into_iter().for_each(|client| client.jump_is_spent = true);
        }
        self.put(player, VELOCITY, velocity);
    }

    /// Starts a jump out of the water if the player faces a low bank, and says whether it does.
    fn reach_bank(&mut self, player: Entity) -> bool {
        let facing = flat(angle_vectors(self.at(player, V_ANGLE)).forward).normalized();
        let ahead = self.at(player, ORIGIN) + facing * 24.0;
        let is_bank =
            self.contents(ahead + up(8.0)) == Contents::SOLID && self.contents(ahead + up(32.0)) == Contents::EMPTY;
        if is_bank {
            self.set_flags(player, Flags::WATER_JUMP, true);
            self.put(player, MOVEDIR, facing * 50.0);
            self.put(player, TELEPORT_TIME, self.host.level.time as f32 + 2.0);
        }
        is_bank
    }
}
