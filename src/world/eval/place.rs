//! Where a value is kept.

use super::value::{Value, one};
use crate::builtins::Services;
use crate::link::ProgsId;
use crate::value::{Entity, Str, Type, Vec3};
use crate::vm::Field;
use crate::world::Game;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    /// `slot` counts the words of that progs' own globals.
    Global {
        progs: ProgsId,
        slot: u32,
        ty: Type,
        is_constant: bool,
    },
    /// `offset` is in words, as a field's is.
    Field {
        entity: Entity,
        offset: u32,
        ty: Type,
    },
    Cvar(Vec<u8>),
}

impl Place {
    pub(crate) fn ty(&self) -> Type {
        match *self {
            Self::Global { ty, .. } | Self::Field { ty, .. } => ty,
            Self::Cvar(_) => Type::String,
        }
    }

    /// One of the three floats of the vector that is here.
    pub(super) fn component(mut self, axis: u32) -> Self {
        match &mut self {
            Self::Global { slot: first, ty, .. } | Self::Field { offset: first, ty, .. } => {
                (*first, *ty) = (first.saturating_add(axis), Type::Float);
            }
            Self::Cvar(_) => {}
        }
        self
    }

    pub(crate) fn read(&self, game: &Game) -> Value {
        let words: Vec<u32> = match *self {
            Self::Global { progs, slot, ty, .. } => {
                (slot..slot + ty.words()).map(|slot| game.memory.read(game.slot_address(progs, slot))).collect()
            }
            Self::Field { entity, offset, ty } => {
                (0..ty.words()).map(|word| game.get(entity, Field::at(offset + word))).collect()
            }
            Self::Cvar(ref name) => return Value::of_cvar(game.host.cvars().text_of(name)),
        };
        Value::of(game, self.ty(), &words)
    }

    /// Stores a value, or says why not.
    pub(crate) fn assign(&self, game: &mut Game, value: &Value) -> Result<(), String> {
        let mismatch = || format!("this takes {}, not {}", one(self.ty()), one(value.ty()));
        match self {
            Self::Global { is_constant: true, .. } => Err("this is a constant".to_owned()),
            Self::Cvar(name) => {
                let text = match value {
                    Value::Vector(Vec3 { x, y, z }) => format!("{x} {y} {z}").into_bytes(),
                    _ if value.number().is_some() => value.show(game).into_bytes(),
                    _ => value.bytes().ok_or_else(mismatch)?.to_vec(),
                };
                game.host.state().cvars.set(name, text).map(drop).map_err(|full| full.to_string())
            }
            _ => {
                let words = value.words(game, self.ty()).map_err(|fault| fault.to_string())?;
                self.write(game, words.ok_or_else(mismatch)?);
                Ok(())
            }
        }
    }

    fn write(&self, game: &mut Game, words: [u32; 3]) {
        let words = &words[..self.ty().words() as usize];
        match *self {
            Self::Global { progs, slot, .. } => {
                for (slot, &word) in (slot..).zip(words) {
                    let address = game.slot_address(progs, slot);
                    game.memory.write(address, word);
                }
                if progs == ProgsId::BASE {
                    publish(game, slot);
                }
            }
            Self::Field { entity, offset, .. } => {
                (offset..).zip(words).for_each(|(offset, &word)| game.set(entity, Field::at(offset), word));
            }
            Self::Cvar(_) => {}
        }
    }
}

/// Passes a system global of the game's on to the addons that have a copy of it.
fn publish(game: &mut Game, slot: u32) {
    fn again<T: crate::value::Value>(game: &mut Game, name: &[u8]) {
        if let Some(global) = game.system::<T>(name) {
            let value = game.read_base(global);
            game.publish(global, value);
        }
    }
    let base = game.unit(ProgsId::BASE).module.clone();
    let holders = base.globals().filter(|(_, symbol)| symbol.slots().contains(&slot));
    for (name, _) in holders.filter(|(_, symbol)| symbol.slot < base.system_slots()) {
        [again::<f32>, again::<Vec3>, again::<Entity>, again::<Str>].iter().for_each(|again| again(game, name));
    }
}
