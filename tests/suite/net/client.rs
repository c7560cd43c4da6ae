//! A NetQuake client that shares no code with the server. It is given packets and the time, as the server is.

use std::time::Duration;

use byteorder::{BE, ByteOrder};

use super::screen::Screen;

const DATA: u32 = 0x1_0000;
const ACK: u32 = 0x2_0000;
const END: u32 = 0x8_0000;
const UNRELIABLE: u32 = 0x10_0000;
const CONTROL: u32 = 0x8000_0000;

pub const CONNECT: &[u8] = b"\x80\0\0\x0c\x01QUAKE\0\x03";

#[derive(Clone, Copy, Default)]
pub struct Keys {
    pub yaw: f32,
    pub forward: i16,
    pub attack: bool,
    pub impulse: u8,
}

#[derive(Default)]
pub struct Client {
    pub screen: Screen,
    pub keys: Keys,
    /// It sends a nop as soon as it is accepted, as QuakeSpasm does and id's client does not.
    pub greets: bool,
    /// It has loaded a level while a receipt was due, which would leave a stock client stuck.
    pub has_loaded_unacknowledged: bool,
    pub refusal: Option<String>,
    /// The packets that it wants sent.
    pub out: Vec<Vec<u8>>,
    is_accepted: bool,
    /// Reliable bytes that wait their turn, and the packet that waits for its receipt.
    queued: Vec<u8>,
    in_flight: Option<Vec<u8>>,
    retry_at: Duration,
    fragments: Vec<u8>,
    sent: [u32; 2],
    received: [u32; 2],
}

fn packet(flags: u32, sequence: u32, data: &[u8]) -> Vec<u8> {
    [&(flags | (8 + data.len() as u32)).to_be_bytes(), &sequence.to_be_bytes(), data].concat()
}

impl Client {
    pub fn is_playing(&self) -> bool {
        self.screen.sign_on == 4 && !self.screen.is_disconnected
    }

    pub fn command(&mut self, line: &[u8]) {
        self.queued.extend([&[4], line, &[0]].concat());
    }

    pub fn send_unreliably(&mut self, message: &[u8]) {
        self.out.push(packet(UNRELIABLE, self.sent[1], message));
        self.sent[1] += 1;
    }

    pub fn receive(&mut self, bytes: &[u8]) {
        let (flags, length) = (BE::read_u32(bytes) & !0xffff, usize::from(BE::read_u16(&bytes[2..])));
        assert!(length == bytes.len() && length <= 8 + if self.screen.protocol == 15 { 1024 } else { 1400 });
        match (flags, self.is_accepted) {
            (CONTROL, false) if bytes[4] == 0x81 => {
                self.is_accepted = true;
                if self.greets {
                    (self.in_flight, self.sent[0]) = (Some(packet(DATA | END, 0, &[1])), 1);
                    self.out.extend(self.in_flight.clone());
                }
            }
            (CONTROL, false) => self.refusal = Some(String::from_utf8_lossy(&bytes[5..]).into_owned()),
            (CONTROL, _) | (_, false) => {}
            _ => self.receive_sequenced(flags, BE::read_u32(&bytes[4..]), &bytes[8..]),
        }
    }

    fn receive_sequenced(&mut self, flags: u32, sequence: u32, data: &[u8]) {
        // A stock client gives up over any message that reaches it while it loads the level.
        let is_loading = self.screen.replies.first().is_some_and(|reply| reply == "prespawn");
        if flags == UNRELIABLE && sequence >= self.received[1] {
            assert!(!is_loading || data == [1] || data.last() == Some(&2), "a datagram arrives during loading");
            self.received[1] = sequence + 1;
            self.screen.read(data);
        } else if flags == ACK && sequence + 1 == self.sent[0] {
            self.in_flight = None;
        } else if flags & DATA != 0 {
            self.out.push(packet(ACK, sequence, &[]));
            if sequence == self.received[0] {
                assert!(!is_loading, "a message arrives during loading");
                self.received[0] += 1;
                self.fragments.extend(data);
                if flags & END != 0 {
                    self.screen.read(&std::mem::take(&mut self.fragments));
                    self.has_loaded_unacknowledged |= self.screen.sign_on == 1 && self.in_flight.is_some();
                }
            }
        }
    }

    /// Runs one of the client's frames.
    pub fn frame(&mut self, now: Duration) {
        if self.screen.is_disconnected || self.refusal.is_some() {
            return;
        }
        std::mem::take(&mut self.screen.replies).iter().for_each(|reply| self.command(reply.as_bytes()));
        if self.is_accepted && self.in_flight.is_none() && !self.queued.is_empty() {
            self.in_flight = Some(packet(DATA | END, self.sent[0], &std::mem::take(&mut self.queued)));
            (self.sent[0], self.retry_at) = (self.sent[0] + 1, now);
        }
        if now >= self.retry_at {
            self.out.extend(if self.is_accepted { self.in_flight.clone() } else { Some(CONNECT.to_vec()) });
            self.retry_at = now + Duration::from_millis(if self.is_accepted { 1000 } else { 2500 });
        }
        if self.is_playing() {
            self.send_move();
        }
    }

    pub fn send_move(&mut self) {
        let yaw = ((self.keys.yaw / 360.0 * 65536.0) as i32 as u16).to_le_bytes();
        let angles: &[u8] = if self.screen.protocol == 15 { &[0, yaw[1], 0] } else { &[0, 0, yaw[0], yaw[1], 0, 0] };
        let (time, forward) = (self.screen.time.to_le_bytes(), self.keys.forward.to_le_bytes());
        let rest = [0, 0, 0, 0, self.keys.attack.into(), std::mem::take(&mut self.keys.impulse)];
        self.send_unreliably(&[&[3], &time[..], angles, &forward, &rest].concat());
    }
}
