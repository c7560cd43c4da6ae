//! What clients are to be sent.
//!
//! Messages are in the game's own protocol, since QuakeC writes parts of them byte by byte. What protocols 15 and 666
//! encode differently is kept as data. Until somebody calls [`Messages::listen`], only the sign-on is kept.

use crate::value::{Vec3, truncate};

/// What a buffer holds before it overflows.
const BUFFER_BYTES: usize = 64_000;
const SIGN_ON_BYTES: usize = 1 << 20;
const MAX_SOUNDS: usize = 1024;
const MAX_SPRITES: usize = 256;
const MAX_FIXTURES: usize = 1 << 15;

/// The first byte of each kind of NetQuake message that the world writes.
#[allow(missing_docs)]
pub mod svc {
    pub const PRINT: u8 = 8;
    pub const STUFF_TEXT: u8 = 9;
    pub const SET_ANGLE: u8 = 10;
    pub const LIGHT_STYLE: u8 = 12;
    pub const PARTICLE: u8 = 18;
    pub const DAMAGE: u8 = 19;
    pub const TEMP_ENTITY: u8 = 23;
    pub const CENTER_PRINT: u8 = 26;
}

/// Bytes on their way to clients.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    limit: usize,
    overflowed: bool,
}

impl Buffer {
    /// An empty buffer that holds up to `limit` bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// What has been written, or `None` if some did not fit, which makes the rest useless.
    pub fn bytes(&self) -> Option<&[u8]> {
        (!self.overflowed).then_some(&self.bytes)
    }

    /// Empties the buffer.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.overflowed = false;
    }

    /// Appends bytes as they are.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.overflowed |= self.bytes.len() + bytes.len() > self.limit;
        if !self.overflowed {
            self.bytes.extend_from_slice(bytes);
        }
        self
    }

    /// Appends a byte.
    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.raw(&[byte])
    }

    /// Appends the low 16 bits of a number.
    #[inline]
    pub fn short(&mut self, number: i32) -> &mut Self {
        self.raw(&number.to_le_bytes()[..2])
    }

    /// Appends a 32-bit number.
    pub fn long(&mut self, number: i32) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    /// Appends a coordinate.
    pub fn coord(&mut self, coordinate: f32) -> &mut Self {
        self.short(coord_code(coordinate).into())
    }

    /// Appends three coordinates.
    pub fn position(&mut self, position: Vec3) -> &mut Self {
        self.coord(position.x).coord(position.y).coord(position.z)
    }

    /// Appends an angle.
    pub fn angle(&mut self, degrees: f32) -> &mut Self {
        self.byte(angle_code(degrees))
    }

    /// Appends text and the zero that ends it.
    pub fn text(&mut self, text: &[u8]) -> &mut Self {
        self.raw(text).byte(0)
    }
}

/// A coordinate as it is sent, in eighths of a unit.
pub fn coord_code(coordinate: f32) -> i16 {
    nearest(coordinate * 8.0) as i16
}

/// An angle as it is sent, in 256ths of a turn.
pub fn angle_code(degrees: f32) -> u8 {
    nearest(degrees * 256.0 / 360.0) as u8
}

fn nearest(number: f32) -> i32 {
    truncate(number + 0.5_f32.copysign(number))
}

/// A sound that starts now.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sound {
    /// Its number in the level's assets.
    pub number: u16,
    /// Where it comes from.
    pub origin: Vec3,
    /// From 0 to 255.
    pub volume: u8,
    /// How fast it fades with distance, from 0 to 4.
    pub attenuation: f32,
    /// The number of the entity that makes it.
    pub entity: u32,
    /// From 0 to 7. On any but 0, it replaces the entity's last sound.
    pub channel: u8,
}

/// A part of the level that never changes, which clients are told of once.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs)]
pub enum Fixture {
    /// A model, such as a torch.
    Model { model: u16, frame: u16, colormap: u8, skin: u8, origin: Vec3, angles: Vec3 },
    /// A sound that repeats, of no entity or channel.
    Sound(Sound),
}

/// An animation that plays once, in one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sprite {
    pub origin: Vec3,
    pub model: u16,
    pub first_frame: u16,
    /// How many frames it has, and how many of them play in a second.
    pub frames: u8,
    pub rate: u8,
}

/// What one client, or every client, is to be sent. The listener empties it.
#[derive(Clone, Debug, Default)]
pub struct Mailbox {
    /// What has to arrive.
    pub reliable: Buffer,
    /// What may be lost.
    pub unreliable: Buffer,
    /// Sounds, which may be lost too.
    pub sounds: Vec<Sound>,
}

impl Mailbox {
    /// Empties the mailbox.
    pub fn clear(&mut self) {
        self.reliable.clear();
        self.unreliable.clear();
        self.sounds.clear();
    }

    pub(super) fn play(&mut self, sound: Sound) {
        if self.unreliable.limit > 0 && self.sounds.len() < MAX_SOUNDS {
            self.sounds.push(sound);
        }
    }
}

/// Everything that clients are to be sent.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    /// For every client.
    pub everyone: Mailbox,
    /// For the client in each slot.
    pub clients: Vec<Mailbox>,
    /// What QuakeC has written for every client that joins this level.
    pub sign_on: Buffer,
    /// The rest of the sign-on.
    pub fixtures: Vec<Fixture>,
    /// The animations that start now.
    pub(crate) sprites: Vec<Sprite>,
    /// What a QuakeWorld game has written for its next `multicast`.
    pub(super) multicast: Buffer,
}

impl Messages {
    /// Starts to keep messages. The caller is to send and clear them after each frame.
    pub fn listen(&mut self) {
        let open = Buffer::with_limit(BUFFER_BYTES);
        self.everyone = Mailbox { reliable: open.clone(), unreliable: open.clone(), sounds: Vec::new() };
        self.clients.fill(self.everyone.clone());
        self.multicast = open;
    }

    /// Empties every mailbox.
    pub fn clear(&mut self) {
        self.everyone.clear();
        self.clients.iter_mut().for_each(Mailbox::clear);
        self.sprites.clear();
    }

    pub(super) fn start_level(&mut self, slots: usize) {
        self.everyone.clear();
        self.clients = vec![self.everyone.clone(); slots];
        self.sign_on = Buffer::with_limit(SIGN_ON_BYTES);
        self.fixtures.clear();
        self.sprites.clear();
        self.multicast.clear();
    }

    pub(super) fn add_sprite(&mut self, sprite: Sprite) {
        if self.everyone.unreliable.limit > 0 && self.sprites.len() < MAX_SPRITES {
            self.sprites.push(sprite);
        }
    }

    pub(super) fn add_fixture(&mut self, fixture: Fixture) {
        if self.fixtures.len() < MAX_FIXTURES {
            self.fixtures.push(fixture);
        }
    }
}
