//! Carries what mutators list in `persist` from one level to the next.
//!
//! The session and each client keep the values that the level began with, as an engine keeps `parm`s. So a restart
//! only has to leave them alone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::link::ProgsId;
use crate::link::mutator::lasting::{Lasting, Words};
use crate::value::{Entity, Str, Type};
use crate::vm::{Field, Global, Loaded, Machine, Result};
use crate::world::Game;

/// One word of a field or a global, in a form that means the same on any level.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::world) enum Word {
    /// By its bits.
    Float(u32),
    Text(Vec<u8>),
}

/// The words of some fields or globals, by name.
pub(in crate::world) type Values = BTreeMap<String, Vec<Word>>;
/// Those of each mutator's globals, by its name in lower case.
pub(in crate::world) type Globals = BTreeMap<String, Values>;

/// Where this level has a word.
#[derive(Clone, Copy)]
enum Place {
    Global(Global<u32>),
    Field(Entity, Field<u32>),
}

/// Where this level has one name of `persist`.
struct Variable {
    name: String,
    is_text: bool,
    places: Vec<Place>,
}

/// Keeps the present values for the next level. A client that is not in this one keeps what it has.
pub(in crate::world) fn take(game: &mut Game) {
    let mut kept = Globals::new();
    for (addon, variable) in globals(game) {
        kept.entry(addon).or_default().extend([variable.read(game)]);
    }
    game.host.session.lasting = kept;
    for slot in game.taken_slots() {
        let values = fields(game, game.player(slot)).into_iter().map(|variable| variable.read(game)).collect();
        if let Some(client) = game.client_mut(slot).filter(|client| client.in_game) {
            client.lasting = values;
        }
    }
}

/// Starts a new game.
pub(in crate::world) fn forget(game: &mut Game) {
    game.host.session.lasting.clear();
    for slot in game.taken_slots() {
        game.client_mut(slot).into_iter().for_each(|client| client.lasting.clear());
    }
}

pub(in crate::world) fn put_back_globals(game: &mut Game) -> Result<()> {
    globals(game).into_iter().try_for_each(|(addon, variable)| {
        let words = game.host.session.lasting.get(&addon).and_then(|values| values.get(&variable.name)).cloned();
        variable.write(game, words.unwrap_or_default())
    })
}

pub(in crate::world) fn put_back_fields(game: &mut Game, slot: usize) -> Result<()> {
    fields(game, game.player(slot)).into_iter().try_for_each(|variable| {
        let words = game.client(slot).and_then(|client| client.lasting.get(&variable.name)).cloned();
        variable.write(game, words.unwrap_or_default())
    })
}

impl Variable {
    fn read(self, machine: &Machine) -> (String, Vec<Word>) {
        let word = |&place: &Place| {
            let bits = match place {
                Place::Global(global) => machine.read(global),
                Place::Field(player, field) => machine.get(player, field),
            };
            if self.is_text { Word::Text(machine.string(Str(bits)).to_vec()) } else { Word::Float(bits) }
        };
        let words = self.places.iter().map(word).collect();
        (self.name, words)
    }

    fn write(&self, machine: &mut Machine, words: Vec<Word>) -> Result<()> {
        for (&place, word) in self.places.iter().zip(words) {
            let bits = match (word, self.is_text) {
                (Word::Float(bits), false) => bits,
                (Word::Text(text), true) if text.is_empty() => 0,
                (Word::Text(text), true) => machine.intern(&text)?.0,
                // Another version of the mutator left it.
                _ => continue,
            };
            match place {
                Place::Global(global) => machine.write(global, bits),
                Place::Field(player, field) => machine.set(player, field, bits),
            }
        }
        Ok(())
    }
}

/// What the mutators that are on make last.
fn all(machine: &Machine) -> impl Iterator<Item = (&Loaded, Lasting<'_>)> {
    let (game, enabled) = (&machine.unit(ProgsId::BASE).module, machine.addons().iter().filter(|own| own.is_enabled()));
    enabled.flat_map(move |loaded| loaded.addon.lasting(game).map(move |own| (loaded, own)))
}

/// Each comes with its mutator's name.
fn globals(machine: &Machine) -> Vec<(String, Variable)> {
    let globals = all(machine).filter_map(|(loaded, Lasting { entry, is_text, words })| {
        let Words::Globals(slots) = words else { return None };
        let places = slots.into_iter().map(|slot| Place::Global(machine.global_at(loaded.progs, slot))).collect();
        Some((loaded.addon.name().to_ascii_lowercase(), Variable { name: entry.text.clone(), is_text, places }))
    });
    globals.collect()
}

fn fields(machine: &Machine, player: Entity) -> Vec<Variable> {
    let fields = all(machine).filter_map(|(_, Lasting { entry, is_text, words })| {
        let Words::Fields(names) = words else { return None };
        let fields = names.into_iter().filter_map(|name| machine.field_info(name));
        let offsets = fields
            .filter(|field| is_text == (field.ty == Type::String))
            .flat_map(|field| field.offset..field.offset + field.ty.words());
        let places = offsets.map(|offset| Place::Field(player, Field::at(offset))).collect();
        Some(Variable { name: entry.text.clone(), is_text, places })
    });
    fields.collect()
}
