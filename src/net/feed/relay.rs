//! Sorts out the bytes that a game has written for its clients.
//!
//! Knowing where each message ends lets any amount be spread over packets. It also keeps back what would end a client:
//! a message that is unfinished, unknown or out of range.

use bstr::ByteSlice;

use super::catalog::Catalog;
use super::sound::has;
use crate::net::protocol::{MAX_TEXT_BYTES, clipped, svc};
use crate::world::messages::Buffer;

const STATS: u8 = 32;
const LIGHT_STYLES: u8 = 64;

/// What follows the first byte of a message.
enum Body {
    Bytes(usize),
    /// This many bytes, and then a string.
    Text(usize),
    /// The rest of the buffer: a few games forge updates, which are passed on unread.
    Rest,
}

pub struct Relay<'a> {
    catalog: &'a Catalog,
    messages: Vec<Vec<u8>>,
    problem: Option<String>,
}

impl<'a> Relay<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, messages: Vec::new(), problem: None }
    }

    /// The messages that can be passed on, and a warning about any that cannot.
    pub fn sort_out(mut self, buffer: &Buffer) -> (Vec<Vec<u8>>, Option<String>) {
        let Some(mut bytes) = buffer.bytes() else {
            return (
                Vec::new(),
                Some("the game writes more for its clients than a buffer holds, and all of it is dropped".into()),
            );
        };
        while let [kind, ..] = *bytes {
            let Some(rest) = self.take_one(bytes) else {
                self.problem = Some(format!(
                    "the game writes a message of type {kind} that is unknown or unfinished; it is dropped with what follows it"
                ));
                break;
            };
            bytes = rest;
        }
        (self.messages, self.problem)
    }

    /// Takes the first message, and returns what follows it.
    fn take_one<'b>(&mut self, bytes: &'b [u8]) -> Option<&'b [u8]> {
        let (head, text, rest) = match body(bytes)? {
            Body::Bytes(length) => bytes.split_at_checked(1 + length).map(|(head, rest)| (head, None, rest))?,
            Body::Text(length) => {
                let (head, rest) = bytes.split_at_checked(1 + length)?;
                rest.split_once_str(b"\0").map(|(text, rest)| (head, Some(text), rest))?
            }
            Body::Rest => (bytes, None, &[][..]),
        };
        match (head[0], text) {
            (svc::ACHIEVEMENT | svc::LEVEL_COMPLETED | svc::BACK_TO_LOBBY, _) => {}
            (svc::SKYBOX..=svc::WIDE_STATIC_SOUND, _) if !self.catalog.protocol.is_extended() => {}
            (kind, _) if !self.is_in_range(head) => {
                self.problem =
                    Some(format!("the game writes a message of type {kind} with a number out of range; it is dropped"));
            }
            (svc::PRINT | svc::STUFF_TEXT, Some(text)) => {
                self.messages.extend(text.chunks(MAX_TEXT_BYTES).map(|piece| [head, piece, b"\0"].concat()));
            }
            (svc::LIGHT_STYLE | svc::UPDATE_NAME, Some(text)) => {
                let most = if head[0] == svc::LIGHT_STYLE { 63 } else { 31 };
                self.messages.push([head, clipped(text, most), b"\0"].concat());
            }
            (_, Some(text)) => self.messages.push([head, clipped(text, MAX_TEXT_BYTES), b"\0"].concat()),
            (_, None) => self.messages.push(head.to_vec()),
        }
        Some(rest)
    }

    fn is_in_range(&self, head: &[u8]) -> bool {
        match *head {
            [svc::UPDATE_STAT, stat, ..] => stat < STATS,
            [svc::LIGHT_STYLE, style] => style < LIGHT_STYLES,
            [svc::UPDATE_NAME | svc::UPDATE_FRAGS | svc::UPDATE_COLORS, slot, ..] => {
                usize::from(slot) < self.catalog.slots
            }
            [svc::SET_VIEW | svc::BASELINE, low, high, ..] => {
                u32::from(u16::from_le_bytes([low, high])) < self.catalog.protocol.limits().entities
            }
            _ => true,
        }
    }
}

fn body(message: &[u8]) -> Option<Body> {
    use svc::*;
    Some(Body::Bytes(match *message.first()? {
        NOP | DISCONNECT | KILLED_MONSTER | FOUND_SECRET | INTERMISSION | SELL_SCREEN | BONUS_FLASH => 0,
        LEVEL_COMPLETED | BACK_TO_LOBBY => 0,
        SET_PAUSE => 1,
        SET_VIEW | STOP_SOUND | UPDATE_COLORS | CD_TRACK => 2,
        SET_ANGLE | UPDATE_FRAGS => 3,
        TIME => 4,
        UPDATE_STAT => 5,
        FOG => 6,
        DAMAGE => 8,
        STATIC_SOUND => 9,
        WIDE_STATIC_SOUND => 10,
        PARTICLE => 11,
        STATIC_MODEL => 13,
        BASELINE => 15,
        SOUND => {
            let optional = has::VOLUME | has::ATTENUATION | has::WIDE_ENTITY | has::WIDE_NUMBER;
            10 + (message.get(1)? & optional).count_ones() as usize
        }
        TEMP_ENTITY => match message.get(1)? {
            // At a point; a beam from an entity; an explosion with its colours.
            0..=4 | 7 | 8 | 10 | 11 => 7,
            5 | 6 | 9 | 13 => 15,
            12 => 9,
            _ => return None,
        },
        PRINT | STUFF_TEXT | CENTER_PRINT | FINALE | CUTSCENE | SKYBOX | ACHIEVEMENT => return Some(Body::Text(0)),
        LIGHT_STYLE | UPDATE_NAME => return Some(Body::Text(1)),
        CLIENT_DATA | ENTITY.. => return Some(Body::Rest),
        _ => return None,
    }))
}
