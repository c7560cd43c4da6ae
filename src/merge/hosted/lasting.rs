//! Carries what mutators `persist` from one level to the next.
//!
//! An engine keeps each player's parms as the level began, and saves them. A cvar is made to behave in the same way:
//!
//! - It is written as a level ends, and read as the next starts. A restart reads the same value.
//! - A saved global has that value too, and each frame writes it back if the cvar has lost it, as after a load.
//! - It is cleared when a player leaves or comes. A new game drops the players first, so it is written back only once a
//!   player has thought again.
//!
//! Cvars are set through text, and `ftos` keeps only one decimal. So a cvar holds its number times [`SCALE`], which is
//! whole. One that holds less than [`ZERO`] is clear, so that what another mod has left in it does no harm.

use super::entry_point::EntryPoint;
use super::script::Script;
use super::stores::{Number, Stores};
use crate::isa::Opcode::{EQ_E, EQ_F, GE_F, LE_F, LOAD_F, LOAD_S, MUL_F, NE_F, NOT_S, OR_F};
use crate::merge::host::{CVAR, NEXT_ENTITY};
use crate::merge::image::Word;
use crate::merge::placer::Placer;
use crate::value::Type;

const FTOS: (u32, &str) = (26, "ftos");
const CVAR_SET: (u32, &str) = (72, "cvar_set");
const SET_SPAWN_PARMS: (u32, &str) = (78, "setspawnparms");

const SCALE: f32 = (1u128 << 64) as f32;
const ZERO: f32 = (1 << 30) as f32;

/// A number that a cvar carries.
#[derive(Clone, Copy)]
struct Cell {
    /// A constant with the cvar's name.
    name: u32,
    value: u32,
    /// The first player's field that `value` stands in for, if it is no global of a mutator.
    field: Option<u32>,
    /// What the cvar held as the level began, and what it is known to hold.
    began: u32,
    written: u32,
}

pub(super) struct Carrier {
    this: u32,
    /// Keeps `self` through `SetChangeParms`.
    player: u32,
    /// Constants that hold fields, each with its parm.
    parms: Vec<(u32, u32)>,
    cells: Vec<Cell>,
    /// The function that writes the cvars for the next level, and the variable that it sets.
    carry: u32,
    has_left: u32,
    /// Set from the clearing of the cvars until a player thinks.
    is_deserted: u32,
}

impl Carrier {
    pub(super) fn new(placer: &mut Placer, this: u32, stores: &Stores) -> Option<Self> {
        if stores.parms.is_empty() && stores.cvars.is_empty() {
            return None;
        }
        let cells: Vec<Cell> = stores.cvars.iter().map(|(number, cvar)| Cell::new(placer, *number, cvar)).collect();
        let image = &mut placer.image;
        let parms = stores.parms.iter().map(|&(offset, parm)| (image.constant(&[Word::Field(offset)]), parm)).collect();
        let [player, has_left, is_deserted] = [(); 3].map(|()| image.allocate(1));
        let carry = Script::function(image, "carry_globals", 0, |script, [scaled]| {
            script.assign(has_left, 1.0);
            for cell in &cells {
                script.code.op(MUL_F, cell.value, script.image.number(SCALE), scaled);
                let is_set = is_set(script, scaled);
                script.unless(is_set, |script| script.assign(scaled, ZERO));
                cell.write(script, scaled);
                script.code.copy(Type::Float, cell.began, cell.written);
            }
        });
        Some(Self { this, player, parms, cells, carry, has_left, is_deserted })
    }

    /// A constant that holds the function, if there are any.
    pub(super) fn carry_globals(&self) -> Option<u32> {
        (!self.cells.is_empty()).then_some(self.carry)
    }

    pub(super) fn start(&self, script: &mut Script) {
        for cell in &self.cells {
            let scaled = script.call_builtin(CVAR, &[(Type::String, cell.name)]);
            let is_set = is_set(script, scaled);
            script.when(is_set, |script| {
                [cell.began, cell.written].into_iter().for_each(|copy| script.code.copy(Type::Float, scaled, copy));
                script.code.op(MUL_F, scaled, script.image.number(SCALE.recip()), cell.value);
                let is_zero = script.with(EQ_F, scaled, ZERO);
                script.when(is_zero, |script| script.assign(cell.value, 0.0));
            });
        }
    }

    pub(super) fn surrounds(&self, entry: EntryPoint) -> bool {
        match entry {
            EntryPoint::StartFrame | EntryPoint::PlayerPreThink | EntryPoint::ClientDisconnect => {
                !self.cells.is_empty()
            }
            EntryPoint::ClientConnect | EntryPoint::SetNewParms | EntryPoint::SetChangeParms => true,
            EntryPoint::PlayerPostThink => false,
        }
    }

    pub(super) fn before(&self, script: &mut Script, entry: EntryPoint) {
        match entry {
            EntryPoint::StartFrame => self.cells.iter().for_each(|cell| {
                let is_lost = script.op(NE_F, cell.began, cell.written);
                script.when(is_lost, |script| script.unless(self.is_deserted, |script| cell.write(script, cell.began)));
            }),
            EntryPoint::PlayerPreThink => script.assign(self.is_deserted, 0.0),
            EntryPoint::ClientConnect => {
                self.parms.iter().for_each(|&(field, parm)| script.set(self.this, field, parm));
                self.for_first_player(script, self.this, |script, cell, field| {
                    script.set(self.this, field, cell.value)
                });
            }
            EntryPoint::ClientDisconnect => {
                self.clear_cvars(script);
                self.for_first_player(script, self.this, |script, cell, _| {
                    [cell.value, cell.began].into_iter().for_each(|global| script.assign(global, 0.0));
                });
            }
            EntryPoint::SetChangeParms => {
                // A client that has yet to enter the level has no name there, and keeps what it brought.
                let (netname, world) = (script.field("netname"), script.image.zeros());
                let name = script.op(LOAD_S, self.this, netname);
                let is_absent = script.op(NOT_S, name, 0);
                script.code.copy(Type::Entity, self.this, self.player);
                script.when(is_absent, |script| {
                    script.call_builtin(SET_SPAWN_PARMS, &[(Type::Entity, self.this)]);
                    script.code.copy(Type::Entity, world, self.player);
                });
            }
            _ => {}
        }
    }

    pub(super) fn after(&self, script: &mut Script, entry: EntryPoint) {
        match entry {
            EntryPoint::SetNewParms => {
                self.parms.iter().for_each(|&(_, parm)| script.assign(parm, 0.0));
                self.clear_cvars(script);
            }
            EntryPoint::SetChangeParms => {
                script.when(self.player, |script| {
                    self.parms.iter().for_each(|&(field, parm)| script.code.op(LOAD_F, self.player, field, parm));
                    self.for_first_player(script, self.player, |script, cell, field| {
                        script.code.op(LOAD_F, self.player, field, cell.value);
                    });
                });
                script.call(self.carry, &[]);
            }
            _ => {}
        }
    }

    fn clear_cvars(&self, script: &mut Script) {
        let zero = script.image.zeros();
        script.assign(self.is_deserted, 1.0);
        script.unless(self.has_left, |script| self.cells.iter().for_each(|cell| cell.write(script, zero)));
    }

    /// Adds code for each field that a cvar carries, which runs if a player is the first.
    fn for_first_player(&self, script: &mut Script, player: u32, body: impl Fn(&mut Script, Cell, u32)) {
        if self.cells.iter().any(|cell| cell.field.is_some()) {
            let world = script.image.zeros();
            let first = script.call_builtin(NEXT_ENTITY, &[(Type::Entity, world)]);
            let is_first = script.op(EQ_E, first, player);
            script.when(is_first, |script| {
                self.cells.iter().for_each(|&cell| cell.field.into_iter().for_each(|field| body(script, cell, field)));
            });
        }
    }
}

impl Cell {
    fn new(placer: &mut Placer, number: Number, cvar: &str) -> Self {
        let (value, field) = match number {
            Number::Global(progs, slot) => (placer.storage(placer.inputs.unit(progs), slot), None),
            Number::Field(offset) => (placer.image.allocate(1), Some(placer.image.constant(&[Word::Field(offset)]))),
        };
        let image = &mut placer.image;
        let (began, written) = (image.allocate(1), image.allocate(1));
        image.save(began, "merge", cvar.as_bytes());
        Self { name: image.text(cvar.as_bytes()), value, field, began, written }
    }

    fn write(self, script: &mut Script, scaled: u32) {
        script.code.copy(Type::Float, scaled, self.written);
        let text = script.call_builtin(FTOS, &[(Type::Float, scaled)]);
        script.call_builtin(CVAR_SET, &[(Type::String, self.name), (Type::String, text)]);
    }
}

fn is_set(script: &mut Script, scaled: u32) -> u32 {
    let (is_above, is_below) = (script.with(GE_F, scaled, ZERO), script.with(LE_F, scaled, -ZERO));
    script.op(OR_F, is_above, is_below)
}
