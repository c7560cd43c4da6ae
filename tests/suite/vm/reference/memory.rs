//! Reads and writes the running progs' globals by type, and follows entities, strings and pointers.

use super::word::Area;
use super::{Reference, Result, Stop, Word};

impl Reference<'_> {
    /// What lies past the globals is the engine's affair.
    pub(super) fn word(&self, slot: u32) -> Word {
        self.progs[self.current].globals.get(slot as usize).copied().unwrap_or(Word::Unknown)
    }

    pub(super) fn set_word(&mut self, slot: u32, word: Word) {
        if let Some(global) = self.progs[self.current].globals.get_mut(slot as usize) {
            *global = word;
        }
    }

    /// Goes on with any value if there is none, and makes the statement's results unknown.
    pub(super) fn or_unsure<T: Default>(&self, value: Option<T>) -> T {
        self.is_unsure.set(self.is_unsure.get() || value.is_none());
        value.unwrap_or_default()
    }

    /// Passes on a value that decides where to go, if all that it came from is known.
    pub(super) fn surely<T>(&self, value: T, otherwise: &'static str) -> Result<T> {
        if self.is_unsure.get() { Err(Stop::Undefined(otherwise)) } else { Ok(value) }
    }

    /// Stands for a computed word.
    pub(super) fn result(&self, word: Word) -> Word {
        if self.is_unsure.get() { Word::Unknown } else { word }
    }

    pub(super) fn bits_of(&self, word: Word) -> u32 {
        self.or_unsure(if let Word::Bits(bits) = word { Some(bits) } else { None })
    }

    pub(super) fn float_of(&self, word: Word) -> f32 {
        if word == Word::Nan { f32::NAN } else { f32::from_bits(self.bits_of(word)) }
    }

    pub(super) fn unsigned(&self, slot: u32) -> u32 {
        self.bits_of(self.word(slot))
    }

    pub(super) fn int(&self, slot: u32) -> i32 {
        self.unsigned(slot) as i32
    }

    pub(super) fn float(&self, slot: u32) -> f32 {
        self.float_of(self.word(slot))
    }

    pub(super) fn vector(&self, slot: u32) -> [f32; 3] {
        [0, 1, 2].map(|axis| self.float(slot + axis))
    }

    pub(super) fn unsigned64(&self, slot: u32) -> u64 {
        u64::from(self.unsigned(slot)) | u64::from(self.unsigned(slot + 1)) << 32
    }

    pub(super) fn int64(&self, slot: u32) -> i64 {
        self.unsigned64(slot) as i64
    }

    pub(super) fn double(&self, slot: u32) -> f64 {
        if self.word(slot + 1) == Word::DoubleNan && self.word(slot) == Word::DoubleNan {
            return f64::NAN;
        }
        f64::from_bits(self.unsigned64(slot))
    }

    pub(super) fn is_set(&self, slot: u32) -> bool {
        self.or_unsure(self.word(slot).is_set())
    }

    pub(super) fn are_equal(&self, a: u32, b: u32) -> bool {
        self.or_unsure(self.word(a).equals(self.word(b)))
    }

    pub(super) fn set_float(&mut self, slot: u32, value: f32) {
        self.set_word(slot, self.result(Word::float(value)));
    }

    pub(super) fn set_int(&mut self, slot: u32, value: i32) {
        self.set_word(slot, self.result(Word::Bits(value as u32)));
    }

    pub(super) fn set_int64(&mut self, slot: u32, value: i64) {
        self.set_int(slot, value as i32);
        self.set_int(slot + 1, (value >> 32) as i32);
    }

    pub(super) fn set_double(&mut self, slot: u32, value: f64) {
        match value.is_nan() {
            true => (slot..slot + 2).for_each(|half| self.set_word(half, self.result(Word::DoubleNan))),
            false => self.set_int64(slot, value.to_bits() as i64),
        }
    }

    pub(super) fn text(&self, slot: u32) -> Result<&[u8]> {
        let base = self.progs[0].file;
        match self.word(slot) {
            Word::ZERO => Ok(b""),
            Word::Bits(offset) if (offset as usize) < base.strings.len() => Ok(base.string(offset)),
            Word::Text(index) => Ok(&self.texts[index]),
            _ => Err(Stop::Undefined("a string that is none")),
        }
    }

    pub(super) fn new_text(&mut self, text: Vec<u8>) -> Word {
        self.texts.push(text);
        Word::Text(self.texts.len() - 1)
    }

    pub(super) fn entity(&self, slot: u32) -> Result<Area> {
        match self.word(slot) {
            Word::ZERO => Ok(Area::Entity(0)),
            Word::Entity(number) => Ok(Area::Entity(number)),
            _ => Err(Stop::Undefined("an entity that is none")),
        }
    }

    pub(super) fn field_address(&self, entity: u32, field: u32) -> Result<Word> {
        match self.word(field) {
            Word::Bits(offset) | Word::Field(offset) if (offset as usize) < self.entities[0].len() => {
                Ok(Word::Pointer(self.entity(entity)?, 4 * offset))
            }
            _ => Err(Stop::Undefined("a field that is none")),
        }
    }

    pub(super) fn global_address(&self, slot: u32, words: i32) -> Word {
        self.advanced(Word::Pointer(Area::Globals(self.current), 4 * slot), words.wrapping_mul(4))
    }

    /// Adds to a number or a pointer.
    pub(super) fn advanced(&self, word: Word, bytes: i32) -> Word {
        self.result(match word {
            Word::Pointer(area, offset) => Word::Pointer(area, offset.wrapping_add_signed(bytes)),
            Word::Bits(bits) => Word::Bits(bits.wrapping_add_signed(bytes)),
            _ => Word::Unknown,
        })
    }

    /// The word that holds what is so many bytes past a pointer, and how many bits into it that is.
    pub(super) fn pointee(&mut self, pointer: Word, bytes: u32, size: u32) -> Result<(&mut Word, u32)> {
        let Word::Pointer(area, offset) = pointer else { return Err(Stop::Undefined("a pointer that is none")) };
        let offset = offset.wrapping_add(bytes);
        if !offset.is_multiple_of(size) {
            return Err(Stop::Undefined("a pointer that is not aligned"));
        }
        let words = match area {
            Area::Globals(progs) => {
                let loaded = &mut self.progs[progs];
                &mut loaded.globals[..loaded.file.globals.len()]
            }
            Area::Entity(number) => &mut self.entities[number],
            Area::Stack => &mut self.stack,
        };
        let word = words.get_mut(offset as usize / 4).ok_or(Stop::Undefined("a pointer that has left its memory"))?;
        Ok((word, offset % 4 * 8))
    }

    /// The word that is so many words past a pointer.
    pub(super) fn at(&mut self, pointer: Word, words: u32) -> Result<&mut Word> {
        Ok(self.pointee(pointer, 4 * words, 4)?.0)
    }
}
