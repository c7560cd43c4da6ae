//! Keeps a float in a cvar.
//!
//! Cvars are set through text, and `ftos` keeps only one decimal. So a cvar holds its number times [`SCALE`], which is
//! whole. One that holds less than [`ZERO`] is clear, so that what another mod has left in it does no harm.

use crate::isa::Opcode::{EQ_F, GE_F, LE_F, MUL_F, OR_F};
use crate::merge::host::CVAR;
use crate::merge::hosted::script::Script;
use crate::merge::image::Image;
use crate::value::Type;

const FTOS: (u32, &str) = (26, "ftos");
const CVAR_SET: (u32, &str) = (72, "cvar_set");

const SCALE: f32 = (1u128 << 64) as f32;
const ZERO: f32 = (1 << 30) as f32;

/// A constant with a cvar's name.
#[derive(Clone, Copy)]
pub(super) struct Cvar(u32);

impl Cvar {
    pub(super) fn new(image: &mut Image, name: &str) -> Self {
        Self(image.text(name.as_bytes()))
    }

    pub(super) fn read(self, script: &mut Script) -> u32 {
        script.call_builtin(CVAR, &[(Type::String, self.0)])
    }

    pub(super) fn write(self, script: &mut Script, scaled: u32) {
        let text = script.call_builtin(FTOS, &[(Type::Float, scaled)]);
        script.call_builtin(CVAR_SET, &[(Type::String, self.0), (Type::String, text)]);
    }

    pub(super) fn clear(self, script: &mut Script) {
        let zero = script.image.zeros();
        self.write(script, zero);
    }
}

/// Gives what a cvar holds for a number.
pub(super) fn scale(script: &mut Script, number: u32) -> u32 {
    let scaled = script.with(MUL_F, number, SCALE);
    let is_set = is_set(script, scaled);
    script.unless(is_set, |script| script.assign(scaled, ZERO));
    scaled
}

pub(super) fn unscale(script: &mut Script, scaled: u32) -> u32 {
    let (number, is_zero) = (script.with(MUL_F, scaled, SCALE.recip()), script.with(EQ_F, scaled, ZERO));
    script.when(is_zero, |script| script.assign(number, 0.0));
    number
}

pub(super) fn is_set(script: &mut Script, scaled: u32) -> u32 {
    let (is_above, is_below) = (script.with(GE_F, scaled, ZERO), script.with(LE_F, scaled, -ZERO));
    script.op(OR_F, is_above, is_below)
}
