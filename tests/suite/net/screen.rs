//! Reads a server's messages as a stock client does, and panics wherever one would give up.

use std::collections::BTreeMap;
use std::io::BufRead;

use byteorder::{LE, ReadBytesExt};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thing {
    pub model: usize,
    pub frame: usize,
    pub origin: [f32; 3],
    /// In 256ths of a turn.
    pub angles: [usize; 3],
}

/// What a client knows.
#[derive(Default)]
pub struct Screen {
    pub protocol: i32,
    /// From 0 to 4, which is playing.
    pub sign_on: u8,
    /// How many times it has loaded a level.
    pub loads: usize,
    pub models: Vec<String>,
    pub sounds: Vec<String>,
    pub view: usize,
    pub time: f32,
    pub frames: usize,
    /// The entities of the latest frame.
    pub things: BTreeMap<usize, Thing>,
    pub names: Vec<String>,
    pub colors: Vec<u8>,
    pub frags: Vec<i16>,
    pub health: i16,
    /// That of the weapon in hand, then each kind.
    pub ammo: [u8; 5],
    pub printed: String,
    pub sounds_heard: usize,
    /// The count and the colour of each burst.
    pub particles: Vec<(usize, usize)>,
    pub fixtures: usize,
    pub is_intermission: bool,
    pub is_disconnected: bool,
    /// The commands with which it answers the sign-on.
    pub replies: Vec<String>,
    baselines: BTreeMap<usize, Thing>,
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn byte(&mut self) -> usize {
        self.0.read_u8().unwrap().into()
    }

    fn short(&mut self) -> i16 {
        self.0.read_i16::<LE>().unwrap()
    }

    fn number(&mut self, is_wide: bool) -> usize {
        if is_wide { self.short() as u16 as usize } else { self.byte() }
    }

    fn skip(&mut self, bytes: usize) {
        self.0 = &self.0[bytes..];
    }

    /// Skips a byte for each of `mask` that is in `bits`.
    fn skip_flagged(&mut self, bits: usize, mask: usize) {
        self.skip((bits & mask).count_ones() as usize);
    }

    fn text(&mut self) -> String {
        let mut text = Vec::new();
        self.0.read_until(0, &mut text).unwrap();
        assert!(text.pop() == Some(0) && text.len() < 2047, "a string is unfinished or too long");
        text.into_iter().map(char::from).collect()
    }

    fn list(&mut self) -> Vec<String> {
        let names = std::iter::from_fn(|| Some(self.text()).filter(|name| !name.is_empty()));
        std::iter::once(String::new()).chain(names).collect()
    }
}

impl Screen {
    /// What a demo shows by its end.
    pub fn of_demo(demo: &[u8]) -> Self {
        let (mut screen, mut rest) = (Self::default(), demo.strip_prefix(b"-1\n").unwrap());
        while let Ok(length) = rest.read_u32::<LE>() {
            let block;
            (block, rest) = rest[12..].split_at(length as usize);
            screen.read(block);
        }
        screen
    }

    pub fn own(&self) -> Thing {
        self.things[&self.view]
    }

    pub fn shows(&self, model: &str) -> usize {
        self.things.values().filter(|thing| self.models[thing.model] == model).count()
    }

    pub fn read(&mut self, message: &[u8]) {
        let mut reader = Reader(message);
        while !reader.0.is_empty() && !self.is_disconnected {
            let kind = reader.byte();
            self.read_one(kind, &mut reader);
        }
        assert!(message.len() <= if self.protocol == 15 { 8000 } else { 64_000 });
    }

    fn read_one(&mut self, kind: usize, from: &mut Reader<'_>) {
        assert!(self.protocol == 666 || !(35..128).contains(&kind), "protocol 15 has no message {kind}");
        match kind {
            1 | 27 | 28 => {}
            2 => self.is_disconnected = true,
            3 => from.skip(5),
            5 => self.view = from.number(true),
            6 => self.sound(from),
            7 => {
                self.time = from.0.read_f32::<LE>().unwrap();
                self.frames += 1;
                self.things.clear();
            }
            8 => self.printed += &from.text(),
            9 | 26 => drop(from.text()),
            10 => from.skip(3),
            11 => self.server_info(from),
            12 => assert!(from.byte() < 64 && from.text().len() < 64),
            13 => {
                let slot = from.byte();
                self.names[slot] = from.text();
            }
            14 => {
                let slot = from.byte();
                self.frags[slot] = from.short();
            }
            15 => self.client_data(from),
            17 => {
                let slot = from.byte();
                self.colors[slot] = from.byte() as u8;
            }
            18 => {
                from.skip(9);
                self.particles.push((from.byte(), from.byte()));
            }
            19 => from.skip(8),
            20 | 43 => {
                self.baseline(kind == 43, from);
                self.fixtures += 1;
            }
            22 | 42 => {
                let number = from.number(true);
                let baseline = self.baseline(kind == 42, from);
                self.baselines.insert(number, baseline);
            }
            23 => {
                let effect = from.byte();
                from.skip([6, 6, 6, 6, 6, 14, 14, 6, 6, 14, 6, 6, 8, 14][effect]);
            }
            25 => self.advance(from.byte() as u8),
            29 | 44 => {
                from.skip(6);
                assert!(from.number(kind == 44) < self.sounds.len());
                from.skip(2);
                self.fixtures += 1;
            }
            30 => self.is_intermission = true,
            32 => from.skip(2),
            128.. => self.update(kind, from),
            _ => panic!("illegible server message {kind}"),
        }
    }

    fn advance(&mut self, stage: u8) {
        assert_eq!(stage, self.sign_on + 1);
        self.sign_on = stage;
        let replies: [&[&str]; 3] = [&["prespawn"], &["name \"tester\"\n", "color 4 12\n", "spawn "], &["begin"]];
        self.replies.extend(replies[usize::from(stage) - 1].iter().map(|&reply| reply.to_owned()));
    }

    fn server_info(&mut self, from: &mut Reader<'_>) {
        let (protocol, slots) = (from.0.read_i32::<LE>().unwrap(), from.byte());
        let _mode_and_title = (from.byte(), from.text());
        *self = Self {
            protocol,
            loads: self.loads + 1,
            models: from.list(),
            sounds: from.list(),
            names: vec![String::new(); slots],
            colors: vec![0; slots],
            frags: vec![0; slots],
            printed: std::mem::take(&mut self.printed),
            ..Self::default()
        };
        let most = if protocol == 15 { 256 } else { 2048 };
        assert!((1..=16).contains(&slots) && self.models.len() <= most && self.sounds.len() <= most);
    }

    fn sound(&mut self, from: &mut Reader<'_>) {
        let bits = from.byte();
        from.skip_flagged(bits, 0b1011);
        from.skip(2);
        assert!(from.number(bits & 16 != 0) < self.sounds.len());
        from.skip(6);
        self.sounds_heard += 1;
    }

    fn baseline(&self, has_bits: bool, from: &mut Reader<'_>) -> Thing {
        let bits = if has_bits { from.byte() } else { 0 };
        let (model, frame) = (from.number(bits & 1 != 0), from.number(bits & 2 != 0));
        assert!(model < self.models.len() && from.byte() <= self.names.len());
        from.skip(1);
        let axes = [(); 3].map(|()| (f32::from(from.short()) / 8.0, from.byte()));
        from.skip_flagged(bits, 4);
        Thing { model, frame, origin: axes.map(|axis| axis.0), angles: axes.map(|axis| axis.1) }
    }

    /// Reads the further bytes of flags that protocol 666 adds.
    fn extended(&self, mut bits: usize, from: &mut Reader<'_>) -> usize {
        for mark in [15, 23] {
            if bits & 1 << mark != 0 {
                assert_eq!(self.protocol, 666);
                bits |= from.byte() << (mark + 1);
            }
        }
        bits
    }

    fn update(&mut self, first: usize, from: &mut Reader<'_>) {
        assert!(self.sign_on >= 3, "an entity is updated during the sign-on");
        self.sign_on = 4;
        let bits = if first & 1 != 0 { first | from.byte() << 8 } else { first };
        let bits = self.extended(bits, from);
        let has = |bit: usize| bits & 1 << bit != 0;
        let number = from.number(has(14));
        let mut thing = self.baselines.get(&number).copied().unwrap_or_default();
        for (bit, part) in [(10, &mut thing.model), (6, &mut thing.frame)] {
            if has(bit) {
                *part = from.byte();
            }
        }
        assert!(!has(11) || from.byte() <= self.names.len());
        from.skip_flagged(bits, 1 << 12 | 1 << 13);
        for (axis, angle) in [8, 4, 9].into_iter().enumerate() {
            if has(1 + axis) {
                thing.origin[axis] = f32::from(from.short()) / 8.0;
            }
            if has(angle) {
                thing.angles[axis] = from.byte();
            }
        }
        from.skip_flagged(bits, 1 << 16);
        for (bit, part) in [(17, &mut thing.frame), (18, &mut thing.model)] {
            if has(bit) {
                *part = *part & 255 | from.byte() << 8;
            }
        }
        assert!(thing.model < self.models.len() && number < if self.protocol == 15 { 600 } else { 8192 });
        self.things.insert(number, thing);
    }

    fn client_data(&mut self, from: &mut Reader<'_>) {
        let bits = from.number(true);
        let bits = self.extended(bits, from);
        from.skip_flagged(bits, 0xff);
        from.skip(4);
        from.skip_flagged(bits, 0x7000);
        self.health = from.short();
        self.ammo = [(); 5].map(|()| from.byte() as u8);
        from.skip(1);
        from.skip_flagged(bits, 0x37f_0000);
    }
}
