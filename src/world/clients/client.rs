//! What the world knows of one player.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::value::Vec3;
use crate::world::addons::lasting;
use crate::world::bots::Bot;
use crate::world::console::Puppet;
use crate::world::globals::Parms;
use crate::world::session::InfoKeys;

/// The longest name that a Quake client has room for.
const MAX_NAME_BYTES: usize = 15;
/// How much of a text is searched for the bytes of a name.
const MAX_RAW_NAME_BYTES: usize = 1024;

/// What decides a player's moves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Driver {
    /// Whoever calls [`set_input`](crate::world::Game::set_input) or [`move_player`](crate::world::Game::move_player),
    /// such as a network server.
    #[default]
    Remote,
    /// The world's own simulation of a player.
    Simulated(Box<Bot>),
    /// The QuakeC, which made the player with `spawnclient` and writes its `movement` and buttons.
    Script,
    /// The console, which made the player with `addplayer`.
    Console(Puppet),
}

/// What a player is doing with its keys and mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Where it looks: pitch, yaw and roll.
    pub view: Vec3,
    /// The speeds that it wants forward, to the right and up.
    pub keys: Vec3,
    /// The fire button.
    pub attack: bool,
    /// The jump button.
    pub jump: bool,
    /// A one-off request, such as for a weapon, or 0.
    pub impulse: u8,
}

/// How a player on the network is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Connection {
    pub address: SocketAddr,
    /// How long a packet takes there and back.
    pub ping: Duration,
}

/// What has happened to a player, over all levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// How often it died.
    pub deaths: u64,
    /// In how many frames it was hurt and lived. Fatal blows are left out, as one telefrag would drown the rest.
    pub hits_taken: u64,
    /// By how much in all, counting what its armour stopped.
    pub damage_taken: f64,
}

/// A player who has a slot. A save holds every field but the connection.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Client {
    pub(super) slot: usize,
    /// Its name.
    #[serde(serialize_with = "save_name", deserialize_with = "load_name")]
    pub name: Vec<u8>,
    /// The colour of its shirt in the upper four bits, and that of its trousers in the lower.
    pub colors: u8,
    /// What decides its moves.
    pub driver: Driver,
    #[serde(skip)]
    pub(crate) connection: Option<Connection>,
    /// Whether it has entered the current level.
    pub in_game: bool,
    /// Its latest input.
    pub input: Input,
    /// What it brought into this level.
    pub(in crate::world) parms: Parms,
    /// The same for the fields that mutators make last.
    #[serde(default)]
    pub(in crate::world) lasting: lasting::Values,
    /// The bits of an impulse that mutators have passed over, and the game has yet to act on.
    #[serde(default)]
    pub(super) waiting_impulse: u32,
    pub(super) tally: Tally,
    /// The info keys that it or the game has set.
    #[serde(default)]
    pub(super) keys: InfoKeys,
    /// Its colours have been written to a `clientcolors` field, so that a change there is the game's.
    #[serde(default)]
    pub(super) has_colors_field: bool,
    pub(in crate::world) was_alive: bool,
    /// It has jumped, and not let go of the button since.
    pub(in crate::world) jump_is_spent: bool,
    /// If commands move it and frames do not, whether one has since the last frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::world) has_moved: Option<bool>,
}

impl Client {
    pub(super) fn is_remote(&self) -> bool {
        matches!(self.driver, Driver::Remote)
    }

    pub(in crate::world) fn moves_with_frames(&self) -> bool {
        self.has_moved.is_none()
    }

    /// The value of an info key, as FTE gives it for a NetQuake client.
    pub(in crate::world) fn key(&self, key: &[u8]) -> Cow<'_, [u8]> {
        let (link, is_games) = (self.connection, matches!(self.driver, Driver::Script));
        let text = match (key, self.keys.get(key)) {
            (b"name", _) => return (&self.name).into(),
            (b"topcolor", _) => (self.colors >> 4).to_string(),
            (b"bottomcolor", _) => (self.colors & 15).to_string(),
            (b"ip" | b"realip", _) => link.map_or("bot".to_owned(), |link| link.address.ip().to_string()),
            (b"ping" | b"svping", _) => link.map_or(0, |link| link.ping.as_millis()).to_string(),
            (b"*userid", _) => (self.slot + 1).to_string(),
            (b"csqcactive" | b"*csqcactive", _) => "0".to_owned(),
            (b"download", _) => "-1".to_owned(),
            (b"protocol", _) if !is_games => "quake".to_owned(),
            (_, Some(value)) => return value.into(),
            (b"team", None) if !is_games => match self.colors & 15 {
                4 => "red".to_owned(),
                14 => "blue".to_owned(),
                trousers => format!("t{}", trousers + 1),
            },
            (_, None) => String::new(),
        };
        text.into_bytes().into()
    }
}

/// A name that stays one harmless word, even if a game puts it into a console command.
pub(super) fn plain_name(name: &[u8]) -> Vec<u8> {
    let name: Vec<u8> = name_bytes(name).collect();
    if name.trim_ascii().is_empty() { b"player".to_vec() } else { name }
}

pub(super) fn name_bytes(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().copied().take(MAX_RAW_NAME_BYTES).filter(is_harmless).take(MAX_NAME_BYTES)
}

/// Whether a byte can end neither a console command nor a quotation in one.
pub(in crate::world) fn is_harmless(byte: &u8) -> bool {
    !b"\0\n\r\";".contains(byte)
}

fn save_name<S: Serializer>(name: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(name)
}

/// A name is not trusted when it comes back from a save.
fn load_name<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    bstr::BString::deserialize(from).map(|name| plain_name(&name))
}
