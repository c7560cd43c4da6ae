//! Reads and writes a word that lasts as a float, which is all that parms and cvars give back.
//!
//! A string is its place, counted from 1, among [the texts](super::texts) that it can be. The empty one is 0.

use std::collections::BTreeSet;

use crate::isa::Opcode::{ADDRESS, EQ_F, EQ_S, LOAD_F, LOAD_S, STOREP_S};
use crate::merge::hosted::script::Script;
use crate::merge::image::Image;
use crate::value::Type;

/// Constants that hold the functions from a string to its number, and back.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    number_of: u32,
    text_of: u32,
}

impl Numbering {
    pub(super) fn generate(image: &mut Image, texts: &BTreeSet<Vec<u8>>) -> Self {
        let pairs: Vec<_> =
            texts.iter().zip(1..).map(|(text, at)| (image.text(text), image.number(at as f32))).collect();
        let mut look_up = |name, opcode, pairs: Vec<(u32, u32)>| {
            Script::function(image, name, 1, |script, [wanted]| {
                for (key, value) in pairs {
                    let is_it = script.op(opcode, wanted, key);
                    script.code.when(is_it, |code| code.leave_with(value));
                }
                script.code.leave_with(script.image.zeros());
            })
        };
        let text_of = look_up("text_of_number", EQ_F, pairs.iter().map(|&(text, number)| (number, text)).collect());
        Self { number_of: look_up("number_of_text", EQ_S, pairs), text_of }
    }
}

/// A global, or a field of whichever player a global holds.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// The global itself, or a constant that holds the field.
    pub slot: u32,
    pub is_field: bool,
    /// It has one if it is a string.
    pub numbering: Option<Numbering>,
}

impl Variable {
    pub(super) fn read(self, script: &mut Script, player: u32) -> u32 {
        let load = if self.numbering.is_some() { LOAD_S } else { LOAD_F };
        let value = if self.is_field { script.op(load, player, self.slot) } else { self.slot };
        self.numbering.map_or(value, |own| script.call_with(own.number_of, &[(Type::String, value)]))
    }

    pub(super) fn write(self, script: &mut Script, player: u32, number: u32) {
        let text = self.numbering.map(|own| script.call_with(own.text_of, &[(Type::Float, number)]));
        match (text, self.is_field) {
            (None, false) => script.code.copy(Type::Float, number, self.slot),
            (None, true) => script.set(player, self.slot, number),
            (Some(text), false) => script.code.copy(Type::String, text, self.slot),
            (Some(text), true) => {
                let pointer = script.op(ADDRESS, player, self.slot);
                script.code.op(STOREP_S, text, pointer, 0);
            }
        }
    }
}
