//! Carries lasting globals on from a level without players, where no QuakeC runs for the console's commands.
//!
//! The next level has to tell which command it was, and only `serverflags` shows that: `changelevel` passes on what it
//! holds, `restart` what it held as the level began, and `map` zero. So once there is something to carry, the level:
//!
//! - *tags* `serverflags` with 1 or 2, whichever it did not arrive with. That makes it negative, and leaves its low bits;
//! - notes in a cvar the tag that it arrived with, which is 0 for none;
//! - keeps a copy of each global in a cvar of its own, as each frame starts.
//!
//! The tag is taken off before the next map spawns, and before a player enters.

use super::cvar::{Cvar, is_set, scale, unscale};
use super::variable::Variable;
use crate::isa::Opcode::{ADD_F, AND_F, EQ_F, GE_F, GT_F, LT_F, MUL_F, NE_F, OR_F, SUB_F};
use crate::merge::hosted::script::Script;
use crate::merge::image::Image;
use crate::value::Type;

/// What each step of a tag takes from `serverflags`. With the game's flags below it, a float holds the result exactly.
const TAG: f32 = (1 << 23) as f32;

/// A lasting global.
#[derive(Clone, Copy)]
pub(super) struct Mirrored {
    pub variable: Variable,
    /// The cvar that a level begins with, and the one with the copy.
    pub start: Cvar,
    pub copy: Cvar,
    /// Its number when it was last looked at.
    pub seen: u32,
}

pub(super) struct Vacancy {
    serverflags: u32,
    state: Cvar,
    globals: Vec<Mirrored>,
    arrival: u32,
    is_occupied: u32,
    /// Whether the next level may differ from this one's start.
    is_due: u32,
}

impl Vacancy {
    pub(super) fn new(image: &mut Image, serverflags: u32, state: Cvar, globals: Vec<Mirrored>) -> Self {
        let [arrival, is_occupied, is_due] = [(); 3].map(|()| image.allocate(1));
        Self { serverflags, state, globals, arrival, is_occupied, is_due }
    }

    /// Precedes the reading of the cvars that a level begins with.
    pub(super) fn arrive(&self, script: &mut Script) {
        self.take_tag_off(script, |script| script.code.op(ADD_F, self.arrival, script.image.number(1.0), self.arrival));
        script.code.copy(Type::Float, self.arrival, self.is_due);
        let state = self.state.read(script);
        let was_vacant = is_set(script, state);
        script.when(was_vacant, |script| {
            let previous = unscale(script, state);
            let (given, had_tag) = (tag_after(script, previous), script.with(GT_F, previous, 0.0));
            let (has_gone_on, has_no_tag) =
                (script.op(EQ_F, self.arrival, given), script.with(EQ_F, self.arrival, 0.0));
            let is_new_game = script.op(AND_F, had_tag, has_no_tag);
            script.when(is_new_game, |script| self.globals.iter().for_each(|own| own.start.clear(script)));
            script.when(has_gone_on, |script| {
                for own in &self.globals {
                    let scaled = own.copy.read(script);
                    own.start.write(script, scaled);
                }
            });
            self.state.clear(script);
        });
    }

    /// Follows that reading.
    pub(super) fn note_values(&self, script: &mut Script) {
        for own in &self.globals {
            let number = own.variable.read(script, 0);
            script.code.copy(Type::Float, number, own.seen);
        }
    }

    /// Generates the function that brings the tag and the copies up to date, and gives a constant that holds it.
    pub(super) fn generate_update(&self, image: &mut Image) -> u32 {
        Script::function(image, "mirror_globals", 0, |script, [has_work]| {
            script.leave_if(self.is_occupied);
            let is_untagged = script.with(GE_F, self.serverflags, 0.0);
            script.code.op(AND_F, self.is_due, is_untagged, has_work);
            for own in &self.globals {
                let number = own.variable.read(script, 0);
                let has_changed = script.op(NE_F, number, own.seen);
                script.code.op(OR_F, has_work, has_changed, has_work);
                script.code.copy(Type::Float, number, own.seen);
            }
            script.unless(has_work, |script| script.code.leave());
            script.assign(self.is_due, 1.0);
            for (cvar, number) in
                self.globals.iter().map(|own| (own.copy, own.seen)).chain([(self.state, self.arrival)])
            {
                let scaled = scale(script, number);
                cvar.write(script, scaled);
            }
            let (is_untagged, fits) =
                (script.with(GE_F, self.serverflags, 0.0), script.with(LT_F, self.serverflags, TAG));
            let can_be_tagged = script.op(AND_F, is_untagged, fits);
            script.when(can_be_tagged, |script| {
                let tag = tag_after(script, self.arrival);
                let amount = script.with(MUL_F, tag, TAG);
                script.code.op(SUB_F, self.serverflags, amount, self.serverflags);
            });
        })
    }

    /// A player is there, so the engine will run QuakeC for its commands.
    pub(super) fn occupy(&self, script: &mut Script) {
        script.unless(self.is_occupied, |script| {
            script.assign(self.is_occupied, 1.0);
            self.take_tag_off(script, |_| {});
            self.state.clear(script);
        });
    }

    /// Any player who remains will occupy the level again by thinking.
    pub(super) fn vacate(&self, script: &mut Script) {
        script.assign(self.is_occupied, 0.0);
        script.assign(self.is_due, 1.0);
    }

    fn take_tag_off(&self, script: &mut Script, each_step: impl Fn(&mut Script)) {
        for _ in 0..2 {
            let is_tagged = script.with(LT_F, self.serverflags, 0.0);
            script.when(is_tagged, |script| {
                script.code.op(ADD_F, self.serverflags, script.image.number(TAG), self.serverflags);
                each_step(script);
            });
        }
    }
}

fn tag_after(script: &mut Script, arrival: u32) -> u32 {
    let is_first = script.with(EQ_F, arrival, 1.0);
    script.with(ADD_F, is_first, 1.0)
}
