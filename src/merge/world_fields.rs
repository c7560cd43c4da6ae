//! Hides the map's values in the world entity while the addons start.
//!
//! A host starts its addons before it reads the map. A merged progs first runs in `worldspawn`, which is after.

use std::collections::BTreeSet;

use super::assembler::Code;
use super::host::START_FUNCTIONS;
use super::image::{Image, Word};
use super::placer::Placer;
use crate::isa::Meaning;
use crate::isa::Opcode::{ADDRESS, LOAD_ENT, LOAD_V, NOT_V, STOREP_ENT, STOREP_V};
use crate::value::Type;

/// The fields of the world that the engine sets itself.
const SET_BY_ENGINE: [&[u8]; 4] = [b"model", b"modelindex", b"solid", b"movetype"];

/// The fields that are hidden: a constant that holds each, whether it is a vector, and where its value is kept.
pub(super) struct Hidden(Vec<(u32, bool, u32)>);

impl Hidden {
    /// Clears the fields that the start-up functions use.
    pub(super) fn hide(placer: &mut Placer, code: &mut Code) -> Self {
        let (mut words, mut hidden) = (used_at_start(placer), Vec::new());
        let (all, image) = (placer.inputs.plan.fields().all(), &mut placer.image);
        let vectors = all.iter().filter(|field| field.ty == Type::Vector);
        for field in vectors.chain(all).filter(|field| !SET_BY_ENGINE.contains(&&*field.name)) {
            let (is_vector, size) = if field.ty == Type::Vector { (true, 3) } else { (false, 1) };
            if (field.offset..field.offset + size).filter(|word| words.remove(word)).count() > 0 {
                let (field, kept) = (image.constant(&[Word::Field(field.offset)]), image.allocate(size));
                code.op(if is_vector { LOAD_V } else { LOAD_ENT }, image.zeros(), field, kept);
                store(image.zeros(), field, is_vector, image, code);
                hidden.push((field, is_vector, kept));
            }
        }
        Self(hidden)
    }

    /// Puts back those that the map gave a value. The others keep what the addons wrote.
    pub(super) fn reveal(self, image: &mut Image, code: &mut Code) {
        for (field, is_vector, kept) in self.0 {
            let (test, done) = (image.temporary(), code.label());
            if is_vector {
                code.op(NOT_V, kept, 0, test);
                code.goto_if(test, done);
            } else {
                code.goto_unless(kept, done);
            }
            store(kept, field, is_vector, image, code);
            code.place(done);
        }
    }
}

fn store(value: u32, field: u32, is_vector: bool, image: &mut Image, code: &mut Code) {
    let pointer = image.temporary();
    code.op(ADDRESS, image.zeros(), field, pointer);
    code.op(if is_vector { STOREP_V } else { STOREP_ENT }, value, pointer, 0);
}

fn used_at_start(placer: &mut Placer) -> BTreeSet<u32> {
    let (inputs, mut words) = (placer.inputs, BTreeSet::new());
    for unit in inputs.units() {
        let started = inputs.called_from(unit, &[&START_FUNCTIONS[..], &["on__enable"]].concat());
        for (_, instruction) in started.ones().flat_map(|function| unit.module.instructions(function as u32)) {
            let (meaning, field) = (instruction.meaning(), instruction.operands[1]);
            if matches!(meaning, Meaning::LoadField(_) | Meaning::StoreField(_) | Meaning::FieldAddress)
                && !placer.survey.varies(unit, field)
            {
                words.insert(placer.initial(unit, field).bits());
            }
        }
    }
    words
}
