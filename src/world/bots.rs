//! Simulated players. They know no game's rules and no map: they act through a player's keys, on what they can see.

use super::areas::Presence;
use super::clients::Input;
use super::collision::{Against, Sweep};
use super::field::*;
use super::map::Contents;
use super::physics::{STEP_HEIGHT, flat, heading, turned, up};
use super::{Bounds, Game};
use crate::builtins::{Random, vector_angles, vector_yaw};
use crate::value::{Entity, Vec3};

const RUN_SPEED: f32 = 400.0;
const DEGREES_PER_SECOND: f32 = 540.0;
const SIGHT: f32 = 1200.0;
/// How far a bot goes out of its way for an item, and how far ahead it plans.
const REACH: f32 = 400.0;
/// It closes in on an enemy that is further away than this, and backs off from a nearer one.
const FIGHTING_DISTANCE: f32 = 220.0;
/// How many of the nearest things get a look before it gives up.
const GLANCES: usize = 4;
/// The side of the cubes in which it counts its visits.
const PLACE_SIZE: f32 = 96.0;
const PLACES: usize = 2048;

/// The mind of a simulated player.
#[derive(Clone, Debug)]
pub struct Bot {
    pub(super) random: Random,
    pub(super) view: Vec3,
    /// The number of the entity that it fights, or 0.
    pub(super) enemy: u32,
    /// How far its aim is off.
    pub(super) aim_error: Vec3,
    /// To which side it circles an enemy: 1 or -1.
    pub(super) circling: f32,
    pub(super) goal: Vec3,
    /// Seconds until it gives up its goal.
    pub(super) patience: f32,
    /// Seconds until it next looks around.
    pub(super) next_look: f32,
    /// How often it has been to each place, by a hash of the place.
    pub(super) visits: Vec<u8>,
}

impl Bot {
    pub(super) fn new(random: Random) -> Self {
        Self {
            random,
            view: Vec3::ZERO,
            enemy: 0,
            aim_error: Vec3::ZERO,
            circling: 1.0,
            goal: Vec3::ZERO,
            patience: 0.0,
            next_look: 0.0,
            visits: vec![0; PLACES],
        }
    }

    /// Starts over after the game has moved it.
    pub(super) fn find_itself_facing(&mut self, view: Vec3) {
        (self.view, self.enemy, self.patience) = (Vec3 { z: 0.0, ..view }, 0, 0.0);
    }

    /// Makes for a place on the game's orders.
    pub(super) fn send_to(&mut self, goal: Vec3) {
        (self.goal, self.patience) = (goal, 1.0);
    }

    /// What it does with its keys in this frame.
    pub(super) fn decide(&mut self, game: &mut Game, me: Entity) -> Input {
        let (origin, tick) = (game.at(me, ORIGIN), game.host.level.frame_time as f32);
        let mut input = Input { view: self.view, ..Input::default() };
        if game.at(me, HEALTH) <= 0.0 || game.at(me, MOVETYPE) == movetype::NONE {
            // Games wait for a button to be let go and pressed, to respawn and to leave the scoreboard.
            input.attack = self.happens(0.3);
            return input;
        }
        self.patience -= tick;
        self.next_look -= tick;
        if self.next_look <= 0.0 {
            self.look_around(game, me, &mut input);
        }
        if self.patience <= 0.0 || flat(self.goal - origin).length() < 24.0 {
            self.goal = self.wanted_item(game, me).unwrap_or_else(|| self.new_ground(game, me));
            self.patience = 0.5 + (self.goal - origin).length() / 200.0;
        }

        let enemy = game.entity(self.enemy).filter(|&enemy| is_hostile(game, me, enemy));
        let (mut way, mut focus) = (flat(self.goal - origin), flat(self.goal - origin));
        if let Some(enemy) = enemy {
            focus = game.center(enemy) + self.aim_error - origin - up(16.0);
            let (ahead, distance) = (flat(focus).normalized(), focus.length());
            let closing = ((distance - FIGHTING_DISTANCE) / FIGHTING_DISTANCE).clamp(-1.0, 1.0);
            way = way.normalized() + ahead * closing + Vec3::new(ahead.y, -ahead.x, 0.0) * self.circling;
        }
        let wanted = vector_angles(focus);
        let pitch = if wanted.x > 180.0 { 360.0 - wanted.x } else { -wanted.x };
        self.view = Vec3::new(pitch.clamp(-70.0, 80.0), turned(self.view.y, wanted.y, DEGREES_PER_SECOND * tick), 0.0);
        input.view = self.view;
        input.attack |= enemy.is_some() && (self.view.y - wanted.y).abs() < 5.0;
        input.jump |= game.at(me, WATERLEVEL) >= 2.0;
        input.keys = heading(self.view.y - vector_yaw(way), RUN_SPEED);
        input
    }

    /// What it does a few times a second.
    fn look_around(&mut self, game: &mut Game, me: Entity, input: &mut Input) {
        self.next_look = 0.2 + 0.2 * self.random.fraction();
        self.note_visit(game.at(me, ORIGIN));
        let enemy = nearest_in_sight(game, me, Presence::Solid, SIGHT, |game, other| is_hostile(game, me, other));
        self.enemy = enemy.map_or(0, |enemy| game.number(enemy));
        self.aim_error = [(); 3].map(|()| (self.random.fraction() - 0.5) * 40.0).into();
        if self.happens(0.2) {
            self.circling = -self.circling;
        }
        if self.happens(0.1) && game.at(me, IMPULSE) == 0.0 {
            input.impulse = 2 + self.random.below(7) as u8;
        }
        let is_held_up = flat(game.at(me, VELOCITY)).length() < 60.0;
        input.jump = self.happens(if is_held_up { 0.7 } else { 0.04 });
        if is_held_up {
            // Some doors and buttons have to be shot.
            input.attack = self.happens(0.1);
            self.patience -= 0.5;
        }
    }

    fn wanted_item(&mut self, game: &mut Game, me: Entity) -> Option<Vec3> {
        let (height, longing) = (game.at(me, ORIGIN).z, self.random.below(12) as u8);
        let item = nearest_in_sight(game, me, Presence::Trigger, REACH, |game, item| {
            let (place, is_there) = (game.center(item), game.at(item, SOLID) == solid::TRIGGER);
            // One that it has no use for stays put, so each attempt makes the place less inviting.
            is_there
                && game.flags(item).contains(Flags::ITEM)
                && (place.z - height).abs() < 64.0
                && self.visits[place_of(place)] <= longing
        });
        let place = game.center(item?);
        (0..4).for_each(|_| self.note_visit(place));
        Some(place)
    }

    /// The best of a few straight runs: long, safe and towards where it has seldom been.
    fn new_ground(&mut self, game: &mut Game, me: Entity) -> Vec3 {
        const RUNS: usize = 6;
        let (start, first_yaw) = (game.at(me, ORIGIN), self.random.fraction() * 360.0);
        let (mut best, mut best_appeal) = (start, f32::MIN);
        for run in 0..RUNS {
            // Starting from a stair's height up finds the way up a flight, a few steps at a time.
            let (from, way) = (start + up(STEP_HEIGHT), heading(first_yaw + (run * 360 / RUNS) as f32, REACH * 0.7));
            let sweep =
                Sweep { start: from, end: from + way, shape: game.shape(me), against: Against::Walls, mover: me };
            let trace = game.sweep(&sweep).trace;
            let floor = game.sweep(&Sweep::line(trace.end, trace.end - up(280.0), Against::Walls, me)).trace.end;
            let burns = matches!(game.contents(floor + up(1.0)), Contents::LAVA | Contents::SLIME);
            let familiarity = f32::from(self.visits[place_of(floor + up(24.0))]);
            let appeal =
                (0.2 + trace.fraction) * (0.5 + self.random.fraction()) / (1.0 + familiarity) - f32::from(burns);
            if appeal > best_appeal {
                // Going a little too far presses buttons and climbs stairs.
                (best, best_appeal) = (trace.end + way * 0.15, appeal);
            }
        }
        best
    }

    fn note_visit(&mut self, point: Vec3) {
        self.visits[place_of(point)] += 1;
        if self.visits[place_of(point)] == u8::MAX {
            self.visits.iter_mut().for_each(|visits| *visits /= 2);
        }
    }

    fn happens(&mut self, chance: f32) -> bool {
        self.random.fraction() < chance
    }
}

fn place_of(point: Vec3) -> usize {
    let [x, y, z] = <[f32; 3]>::from(point).map(|coordinate| (coordinate / PLACE_SIZE).floor() as i32 as u32);
    x.wrapping_add(y.wrapping_mul(45)).wrapping_add(z.wrapping_mul(761)) as usize % PLACES
}

/// Monsters are always fair game. Other fighters are in a deathmatch, unless they are on the same team.
fn is_hostile(game: &Game, me: Entity, other: Entity) -> bool {
    if other == me || game.at(other, TAKEDAMAGE) == 0.0 || game.at(other, HEALTH) <= 0.0 {
        return false;
    }
    let is_ally = game.rule(|r| r.deathmatch) == 0.0 || game.are_teammates(me, other);
    game.flags(other).contains(Flags::MONSTER) || game.at(other, TAKEDAMAGE) == DAMAGE_AIM && !is_ally
}

fn nearest_in_sight(
    game: &mut Game,
    me: Entity,
    presence: Presence,
    range: f32,
    is_wanted: impl Fn(&Game, Entity) -> bool,
) -> Option<Entity> {
    let eyes = game.eyes(me);
    let mut nearest = [(f32::INFINITY, Entity::WORLD); GLANCES];
    game.host.level.areas.search(presence, Bounds::cube(range).moved(eyes), |number| {
        let Some(other) = game.entity(number).filter(|&other| is_wanted(game, other)) else { return };
        let distance = (game.center(other) - eyes).length();
        if let Some(rank) = nearest.iter().position(|&(further, _)| distance < further) {
            nearest[rank..].rotate_right(1);
            nearest[rank] = (distance, other);
        }
    });
    let mut candidates = nearest.into_iter().map(|(_, other)| other).take_while(|&other| other != Entity::WORLD);
    candidates
        .find(|&other| game.sweep(&Sweep::line(eyes, game.center(other), Against::Walls, me)).trace.fraction == 1.0)
}
