//! Carries what mutators list in `persist` from one level to the next.
//!
//! The session and each client keep the values that the level began with, as an engine keeps `parm`s. So a restart
//! only has to leave them alone.

use std::collections::BTreeMap;

use crate::link::ProgsId;
use crate::link::mutator::lasting::Lasting;
use crate::value::{Type, Vec3};
use crate::vm::{Field, Loaded, Machine};
use crate::world::Game;

/// The bits of some fields or globals, by name. A float has the first of the three words.
pub(in crate::world) type Values = BTreeMap<String, [u32; 3]>;
/// Those of each mutator's globals, by its name in lower case.
pub(in crate::world) type Globals = BTreeMap<String, Values>;

/// Keeps the present values for the next level. A client that is not in this one keeps what it has.
pub(in crate::world) fn take(game: &mut Game) {
    let mut globals = Globals::new();
    for (addon, progs, name) in lasting_globals(game) {
        let float = || game.global(progs, &name).map(|global| Vec3::new(game.read(global), 0.0, 0.0));
        let value = game.global(progs, &name).map(|global| game.read(global)).or_else(float).unwrap_or_default();
        globals.entry(addon).or_default().insert(name, value.to_bits());
    }
    game.host.session.lasting = globals;
    let fields = lasting_fields(game);
    for slot in game.taken_slots() {
        let (player, mut values) = (game.player(slot), Values::new());
        for (name, word, field) in &fields {
            values.entry(name.clone()).or_default()[*word] = game.get(player, *field);
        }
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

pub(in crate::world) fn put_back_globals(game: &mut Game) {
    for (addon, progs, name) in lasting_globals(game) {
        if let Some(bits) = game.host.session.lasting.get(&addon).and_then(|values| values.get(&name)) {
            let [x, y, z] = bits.map(f32::from_bits);
            game.global(progs, &name).into_iter().for_each(|global| game.write(global, x));
            game.global(progs, &name).into_iter().for_each(|global| game.write(global, Vec3::new(x, y, z)));
        }
    }
}

pub(in crate::world) fn put_back_fields(game: &mut Game, slot: usize) {
    let player = game.player(slot);
    for (name, word, field) in lasting_fields(game) {
        if let Some(&bits) = game.client(slot).and_then(|client| client.lasting.get(&name)) {
            game.set(player, field, bits[word]);
        }
    }
}

fn all(machine: &Machine) -> impl Iterator<Item = (&Loaded, Lasting<'_>)> {
    let game = &machine.unit(ProgsId::BASE).module;
    machine.addons().iter().flat_map(move |loaded| loaded.addon.lasting(game).map(move |own| (loaded, own)))
}

/// The name of each one's mutator, its progs, and its own name.
fn lasting_globals(machine: &Machine) -> Vec<(String, ProgsId, String)> {
    let globals = all(machine).filter(|(_, own)| own.global.is_some());
    globals
        .map(|(loaded, own)| (loaded.addon.name().to_ascii_lowercase(), loaded.progs, own.entry.text.clone()))
        .collect()
}

/// Each word of each: the field's name, which of its words it is, and its place.
fn lasting_fields(machine: &Machine) -> Vec<(String, usize, Field<u32>)> {
    let names = all(machine).filter(|(_, own)| own.global.is_none()).map(|(_, own)| &own.entry.text);
    let fields = names.filter_map(|name| Some((name, machine.field_info(name.as_bytes())?)));
    let numbers = fields.filter(|(_, field)| matches!(field.ty, Type::Float | Type::Vector));
    let words = numbers.flat_map(|(name, field)| {
        (0..field.ty.words()).map(|word| (name.clone(), word as usize, Field::at(field.offset + word)))
    });
    words.collect()
}
