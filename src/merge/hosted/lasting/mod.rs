//! Carries what mutators `persist` from one level to the next.
//!
//! An engine keeps each player's parms as the level began, and saves them. A cvar is made to behave in the same way:
//!
//! - It is written as a level ends, and read as the next starts. A restart reads the same value.
//! - A saved global has that value too, and each frame writes it back if the cvar has lost it, as after a load.
//! - It is cleared when a player leaves or comes. A new game drops the players first, so it is written back only once a
//!   player has thought again.

mod cvar;
mod stores;
mod texts;
mod vacancy;
mod variable;

pub use stores::Store;
pub(in crate::merge) use stores::Stores;

use self::cvar::{Cvar, is_set, scale, unscale};
use self::stores::{Place, Word};
use self::vacancy::{Mirrored, Vacancy};
use self::variable::{Numbering, Variable};
use super::entry_point::EntryPoint;
use super::script::Script;
use crate::isa::Opcode::{EQ_E, LOAD_S, NE_F, NOT_S};
use crate::merge::host::NEXT_ENTITY;
use crate::merge::image;
use crate::merge::placer::Placer;
use crate::value::Type;

const SET_SPAWN_PARMS: (u32, &str) = (78, "setspawnparms");

/// A word that a cvar carries: a global, or a field of the first player.
#[derive(Clone, Copy)]
struct Cell {
    cvar: Cvar,
    variable: Variable,
    /// Where a field's number waits while its player is not in the level.
    waiting: u32,
    /// What the cvar held as the level began, and what it is known to hold.
    began: u32,
    written: u32,
}

pub(super) struct Carrier {
    this: u32,
    /// Keeps `self` through `SetChangeParms`.
    player: u32,
    /// Fields, each with its parm.
    parms: Vec<(Variable, u32)>,
    cells: Vec<Cell>,
    /// It comes with a constant that holds its update.
    vacancy: Option<(Vacancy, u32)>,
    /// A constant with the function that writes the cvars for the next level.
    carry: u32,
    /// Set once the engine has begun to change the level.
    has_left: u32,
    /// Set from the clearing of the cvars until a player thinks.
    is_deserted: u32,
}

impl Carrier {
    pub(super) fn new(placer: &mut Placer, this: u32, stores: &Stores) -> Option<Self> {
        let mut words = stores.parms.iter().map(|(word, _)| word).chain(stores.cvars.iter().map(|(word, _)| word));
        words.clone().next()?;
        let numbering = words.any(|word| word.is_text).then(|| Numbering::generate(&mut placer.image, &stores.texts));
        let parms = stores.parms.iter().map(|(word, parm)| (place(placer, word, numbering), *parm)).collect();
        let cells: Vec<Cell> =
            stores.cvars.iter().map(|(word, cvar)| Cell::new(placer, word, numbering, cvar)).collect();
        let vacancy = provide_for_vacancy(placer, &cells, &stores.vacancy);
        let [player, has_left, is_deserted] = [(); 3].map(|()| placer.image.allocate(1));
        let carry = Script::function(&mut placer.image, "carry_globals", 0, |script, []| {
            vacancy.as_ref().inspect(|&&(_, update)| _ = script.call(update, &[]));
            for cell in &cells {
                let number = if cell.variable.is_field { cell.waiting } else { cell.variable.read(script, 0) };
                let scaled = scale(script, number);
                cell.write(script, scaled);
                script.code.copy(Type::Float, cell.began, cell.written);
            }
        });
        Some(Self { this, player, parms, cells, vacancy, carry, has_left, is_deserted })
    }

    /// A constant that holds the function, if there are any.
    pub(super) fn carry_globals(&self) -> Option<u32> {
        (!self.cells.is_empty()).then_some(self.carry)
    }

    pub(super) fn start(&self, script: &mut Script) {
        self.for_vacancy(script, Vacancy::arrive);
        for cell in &self.cells {
            let scaled = cell.cvar.read(script);
            let is_set = is_set(script, scaled);
            script.when(is_set, |script| {
                [cell.began, cell.written].into_iter().for_each(|copy| script.code.copy(Type::Float, scaled, copy));
                let number = unscale(script, scaled);
                match cell.variable.is_field {
                    true => script.code.copy(Type::Float, number, cell.waiting),
                    false => cell.variable.write(script, 0, number),
                }
            });
        }
        self.for_vacancy(script, Vacancy::note_values);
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
        if matches!(entry, EntryPoint::PlayerPreThink | EntryPoint::ClientConnect | EntryPoint::SetChangeParms) {
            self.for_vacancy(script, Vacancy::occupy);
        }
        match entry {
            EntryPoint::StartFrame => self.cells.iter().for_each(|cell| {
                let is_lost = script.op(NE_F, cell.began, cell.written);
                script.when(is_lost, |script| script.unless(self.is_deserted, |script| cell.write(script, cell.began)));
            }),
            EntryPoint::PlayerPreThink => script.assign(self.is_deserted, 0.0),
            EntryPoint::ClientConnect => {
                self.parms.iter().for_each(|&(field, parm)| field.write(script, self.this, parm));
                self.for_first_player(script, self.this, |script, cell| {
                    cell.variable.write(script, self.this, cell.waiting);
                });
            }
            EntryPoint::ClientDisconnect => {
                self.clear_cvars(script);
                self.for_vacancy(script, Vacancy::vacate);
                self.for_first_player(script, self.this, |script, cell| {
                    [cell.waiting, cell.began].into_iter().for_each(|global| script.assign(global, 0.0));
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
        let keep = |script: &mut Script, field: Variable, store: u32| {
            let number = field.read(script, self.player);
            script.code.copy(Type::Float, number, store);
        };
        match entry {
            EntryPoint::StartFrame => self.vacancy.iter().for_each(|&(_, update)| _ = script.call(update, &[])),
            EntryPoint::SetNewParms => {
                self.parms.iter().for_each(|&(_, parm)| script.assign(parm, 0.0));
                self.clear_cvars(script);
            }
            EntryPoint::SetChangeParms => {
                script.when(self.player, |script| {
                    self.parms.iter().for_each(|&(field, parm)| keep(script, field, parm));
                    self.for_first_player(script, self.player, |script, cell| {
                        keep(script, cell.variable, cell.waiting)
                    });
                });
                script.assign(self.has_left, 1.0);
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

    fn for_vacancy(&self, script: &mut Script, step: fn(&Vacancy, &mut Script)) {
        self.vacancy.iter().for_each(|(vacancy, _)| step(vacancy, script));
    }

    /// Adds code for each field that a cvar carries, which runs if a player is the first.
    fn for_first_player(&self, script: &mut Script, player: u32, body: impl Fn(&mut Script, Cell)) {
        let fields = || self.cells.iter().filter(|cell| cell.variable.is_field);
        if fields().next().is_some() {
            let world = script.image.zeros();
            let first = script.call_builtin(NEXT_ENTITY, &[(Type::Entity, world)]);
            let is_first = script.op(EQ_E, first, player);
            script.when(is_first, |script| fields().for_each(|&cell| body(script, cell)));
        }
    }
}

impl Cell {
    fn new(placer: &mut Placer, word: &Word, numbering: Option<Numbering>, cvar: &str) -> Self {
        let (variable, image) = (place(placer, word, numbering), &mut placer.image);
        let [waiting, began, written] = [(); 3].map(|()| image.allocate(1));
        image.save(began, "merge", cvar.as_bytes());
        Self { cvar: Cvar::new(image, cvar), variable, waiting, began, written }
    }

    fn write(self, script: &mut Script, scaled: u32) {
        script.code.copy(Type::Float, scaled, self.written);
        self.cvar.write(script, scaled);
    }
}

fn place(placer: &mut Placer, word: &Word, numbering: Option<Numbering>) -> Variable {
    let (slot, is_field) = match word.place {
        Place::Global(progs, slot) => (placer.storage(placer.inputs.unit(progs), slot), false),
        Place::Field(offset) => (placer.image.constant(&[image::Word::Field(offset)]), true),
    };
    Variable { slot, is_field, numbering: numbering.filter(|_| word.is_text) }
}

fn provide_for_vacancy(placer: &mut Placer, cells: &[Cell], cvars: &[String]) -> Option<(Vacancy, u32)> {
    let (serverflags, image) = (placer.inputs.base().module.global(b"serverflags")?.slot, &mut placer.image);
    let (state, copies) = cvars.split_first()?;
    let globals = cells.iter().filter(|cell| !cell.variable.is_field).zip(copies).map(|(cell, copy)| Mirrored {
        variable: cell.variable,
        start: cell.cvar,
        copy: Cvar::new(image, copy),
        seen: image.allocate(1),
    });
    let (globals, state) = (globals.collect(), Cvar::new(image, state));
    let vacancy = Vacancy::new(image, serverflags, state, globals);
    let update = vacancy.generate_update(image);
    Some((vacancy, update))
}
