//! A player who does only what the console tells it.

use serde::{Deserialize, Serialize};

use super::commands::{Failure, Outcome, number, refuse};
use super::words::Words;
use crate::text::Shown;
use crate::value::Vec3;
use crate::world::Game;
use crate::world::clients::{Driver, Input};
use crate::world::field::*;

/// A key's position here is its bit in a save.
const KEYS: [&str; 13] = [
    "attack",
    "jump",
    "forward",
    "back",
    "moveright",
    "moveleft",
    "moveup",
    "movedown",
    "left",
    "right",
    "lookdown",
    "lookup",
    "speed",
];
/// Each is a field of its name, in the games that have it.
const BUTTONS: [&str; 6] = ["button3", "button4", "button5", "button6", "button7", "button8"];
/// What id's client asks for, forward, sideways and up. `+speed` doubles it.
const SPEEDS: Vec3 = Vec3::new(200.0, 350.0, 200.0);
const PITCH_PER_SECOND: f32 = 150.0;
const YAW_PER_SECOND: f32 = 140.0;

/// The keys and the view of a player that `addplayer` has added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Puppet {
    held: u16,
    /// The keys that went down since the last frame. They count in the next even if they are up again.
    pressed: u16,
    pub(in crate::world) view: Vec3,
}

impl Puppet {
    /// What it does in a frame of this length.
    pub(in crate::world) fn decide(&mut self, seconds: f32) -> Input {
        let down = self.held | std::mem::take(&mut self.pressed);
        let is_down = |name| key_bit(name).is_some_and(|bit| down & bit != 0);
        let axis = |more, less| f32::from(is_down(more)) - f32::from(is_down(less));
        self.view.x = (self.view.x + axis("lookdown", "lookup") * PITCH_PER_SECOND * seconds).clamp(-90.0, 90.0);
        self.view.y += axis("left", "right") * YAW_PER_SECOND * seconds;
        let keys = Vec3::new(
            axis("forward", "back") * SPEEDS.x,
            axis("moveright", "moveleft") * SPEEDS.y,
            axis("moveup", "movedown") * SPEEDS.z,
        );
        let keys = if is_down("speed") { keys * 2.0 } else { keys };
        Input { view: self.view, keys, attack: is_down("attack"), jump: is_down("jump"), impulse: 0 }
    }
}

fn key_bit(name: &str) -> Option<u16> {
    KEYS.iter().position(|key| *key == name).map(|position| 1 << position)
}

pub(super) fn add(game: &mut Game, name: &[u8]) -> Outcome {
    let Some(slot) = game.host.session.clients.free_slot() else {
        return refuse("addplayer: every player slot is taken");
    };
    let usual = format!("player{}", slot + 1);
    game.sync_time();
    game.connect(if name.is_empty() { usual.as_bytes() } else { name }, Driver::Console(Puppet::default()))?;
    game.admit(slot)?;
    puppet(game, slot)?.view = Vec3 { z: 0.0, ..game.at(game.player(slot), ANGLES) };
    Ok(())
}

/// The names of the commands that [`run`] takes.
pub(super) fn names() -> impl Iterator<Item = String> {
    let keys = KEYS.into_iter().chain(BUTTONS).chain(["use"]).flat_map(|key| [format!("+{key}"), format!("-{key}")]);
    keys.chain(["look", "setpos"].map(String::from))
}

pub(super) fn is_command(words: &Words<'_>) -> bool {
    words.is("look")
        || words.is("setpos")
        || matches!(words.get(0), [b'+' | b'-', ..]) && names().any(|it| words.is(&it))
}

pub(super) fn run(game: &mut Game, slot: usize, words: &Words<'_>) -> Outcome {
    let name = Shown(&words.get(0).to_ascii_lowercase()).to_string();
    let numbers: Option<Vec<f32>> = (1..=words.argument_count()).map(|index| number(words.get(index))).collect();
    let player = game.player(slot);
    match (&*name, numbers.as_deref()) {
        ("look", Some(&[pitch, yaw])) if pitch.abs() <= 90.0 => {
            let view = Vec3::new(pitch, yaw, 0.0);
            puppet(game, slot)?.view = view;
            game.put(player, V_ANGLE, view);
            // A view that the game has forced, as on a player who has just appeared, would undo this one.
            game.put(player, FIXANGLE, 0.0);
        }
        ("look", _) => return refuse("usage: look PITCH YAW, in degrees, with a pitch from -90 (up) to 90"),
        ("setpos", Some(&[x, y, z])) => {
            game.put(player, ORIGIN, Vec3::new(x, y, z));
            game.put(player, OLDORIGIN, Vec3::new(x, y, z));
            game.put(player, VELOCITY, Vec3::ZERO);
            game.set_flags(player, Flags::ON_GROUND, false);
            game.relink(player);
        }
        ("setpos", _) => return refuse("usage: setpos X Y Z"),
        (_, Some([])) => return press(game, slot, &name[1..], name.starts_with('+')),
        _ => return refuse(format!("usage: {name}")),
    }
    Ok(())
}

fn press(game: &mut Game, slot: usize, key: &str, is_down: bool) -> Outcome {
    let puppet = puppet(game, slot)?;
    match key_bit(key) {
        Some(bit) if is_down => (puppet.held, puppet.pressed) = (puppet.held | bit, puppet.pressed | bit),
        Some(bit) => puppet.held &= !bit,
        None => {
            let field = if key == "use" { game.field("buttonuse").or(game.field("button1")) } else { game.field(key) };
            let Some(field) = field else { return refuse(format!("this game has no field for the key {key}")) };
            let player = game.player(slot);
            game.set(player, field, f32::from(is_down));
        }
    }
    Ok(())
}

fn puppet(game: &mut Game, slot: usize) -> Result<&mut Puppet, Failure> {
    match game.client_mut(slot).map(|client| &mut client.driver) {
        Some(Driver::Console(puppet)) => Ok(puppet),
        _ => refuse(format!("player {} moves by itself; addplayer adds one that does what it is told", slot + 1)),
    }
}
