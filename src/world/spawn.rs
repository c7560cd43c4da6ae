//! Fills a new level with the entities of its map.

use std::collections::BTreeSet;

use super::Game;
use super::entity_text::EntityText;
use super::field::*;
use crate::builtins::{OBJECT_FIELDS, parse_float, parse_int, parse_vector};
use crate::link::ProgsId;
use crate::text::{Shown, nearest};
use crate::value::{Double, Entity, Func, Type, Value, Vec3, truncate};
use crate::vm::{Field, Result};

/// The bit of `spawnflags` that leaves an entity out on the easiest skill. Those for medium and hard follow it.
const NOT_ON_EASY: i32 = 256;
const NOT_IN_DEATHMATCH: i32 = 2048;
/// How many unknown keys get a search for what was meant.
const MAX_HINTS: usize = 32;

/// What a map has that the game does not know.
#[derive(Default)]
struct Unknown {
    keys: BTreeSet<Vec<u8>>,
    classes: BTreeSet<Vec<u8>>,
    functions: BTreeSet<Vec<u8>>,
}

impl Game {
    /// Sets up the world entity and the globals that describe the level.
    pub(super) fn describe_level(&mut self) -> Result<()> {
        let level = &self.host.level;
        let name = self.machine.intern(&level.name)?;
        let model = self.machine.intern(&level.assets.model_names.list()[1])?;
        self.put(Entity::WORLD, MODEL, model);
        self.put(Entity::WORLD, MODELINDEX, 1.0);
        self.put(Entity::WORLD, SOLID, solid::BSP);
        self.put(Entity::WORLD, MOVETYPE, movetype::PUSH);
        self.tell(|g| g.mapname, name);
        self.tell(|g| g.coop, self.rule(|r| r.coop));
        self.tell(|g| g.deathmatch, self.rule(|r| r.deathmatch));
        self.tell(|g| g.serverflags, self.host.session.server_flags);
        self.sync_time();
        Ok(())
    }

    /// Spawns entities in order, after the world. A list without a `worldspawn` gets a bare one.
    pub(super) fn spawn_entities(&mut self, list: &[EntityText]) -> Result<()> {
        let mut unknown = Unknown::default();
        let world = list.iter().position(|text| text.is("worldspawn"));
        let bare = EntityText { pairs: vec![(b"classname".to_vec(), b"worldspawn".to_vec())] };
        self.spawn_one(Entity::WORLD, world.map_or(&bare, |index| &list[index]), &mut unknown)?;
        for (_, text) in list.iter().enumerate().filter(|&(index, _)| Some(index) != world) {
            let entity = self.spawn()?;
            self.spawn_one(entity, text, &mut unknown)?;
        }

        let shown = |name: &Vec<u8>| if name.is_empty() { "(none)".to_owned() } else { format!("{:.64}", Shown(name)) };
        let hinted = |(index, key): (usize, &Vec<u8>)| {
            let fields = self.fields().iter().map(|field| &*field.name).filter(|_| index < MAX_HINTS);
            match nearest(key, fields).first() {
                Some(field) => format!("{} (did you mean {}?)", shown(key), Shown(field)),
                None => shown(key),
            }
        };
        let keys: Vec<_> = unknown.keys.iter().enumerate().map(hinted).collect();
        self.warn_of_each("map keys that are no field", keys);
        self.warn_of_each("map keys name functions that do not exist", unknown.functions.iter().map(shown));
        self.warn_of_each("classnames without a spawn function", unknown.classes.iter().map(shown));
        Ok(())
    }

    fn spawn_one(&mut self, entity: Entity, text: &EntityText, unknown: &mut Unknown) -> Result<()> {
        for (key, value) in &text.pairs {
            self.apply_key(entity, key, value, unknown)?;
        }
        if entity != Entity::WORLD && self.is_left_out(entity) {
            self.destroy(entity);
            return Ok(());
        }
        let class = self.text_at(entity, CLASSNAME).trim_ascii().to_vec();
        let mut spelled = |name: Vec<u8>| Some((self.spawn_function(&name)?, name));
        let Some((function, name)) = spelled(class.clone()).or_else(|| spelled(class.to_ascii_lowercase())) else {
            unknown.classes.insert(class);
            if entity != Entity::WORLD {
                self.destroy(entity);
            }
            return Ok(());
        };
        // What only an addon can spawn goes when that addon does.
        if let Some(addon) = self.function_progs(function).filter(|_| self.function(ProgsId::BASE, &name).is_none()) {
            let group = self.own_group(addon);
            self.set_group(entity, group)?;
        }
        let name = self.intern(&name)?;
        self.put(entity, CLASSNAME, name);
        self.set_this(entity);
        self.host.level.is_spoilt |= !self.call_game(function)?;
        Ok(())
    }

    fn is_left_out(&self, entity: Entity) -> bool {
        let bit = match self.rule(|r| r.deathmatch) {
            0.0 => NOT_ON_EASY << (self.rule(|r| r.skill) as u32).min(2),
            _ => NOT_IN_DEATHMATCH,
        };
        truncate(self.at(entity, SPAWNFLAGS)) & bit != 0
    }

    fn apply_key(&mut self, entity: Entity, key: &[u8], value: &[u8], unknown: &mut Unknown) -> Result<()> {
        let lower = key.to_ascii_lowercase();
        if lower == b"angle" {
            self.put(entity, ANGLES, Vec3::new(0.0, parse_float(value) as f32, 0.0));
            return Ok(());
        }
        // `light` is the name of a spawn function, so its field has another.
        let usual = if lower == b"light" { b"light_lev" } else { &lower[..] };
        // Keys that start with an underscore are for the map's compiler.
        let is_private = key.starts_with(b"_");
        let field = [key, usual].iter().find_map(|name| self.field_info(name)).filter(|_| !is_private);
        let Some((offset, ty)) = field.map(|field| (field.offset, field.ty)) else {
            if !is_private && !OBJECT_FIELDS.iter().any(|name| name.as_bytes() == lower) {
                unknown.keys.insert(key.to_vec());
            }
            return self.set_dynamic_field(entity, key, &unescaped(value));
        };
        match ty {
            Type::Float => self.set_at(entity, offset, parse_float(value) as f32),
            Type::Double => self.set_at(entity, offset, Double(parse_float(value))),
            Type::Vector => self.set_at(entity, offset, parse_vector(value)),
            Type::Int | Type::Uint => self.set_at(entity, offset, parse_int(value) as i32),
            Type::Int64 | Type::Uint64 => self.set_at(entity, offset, parse_int(value)),
            Type::String => {
                let string = self.intern(&unescaped(value))?;
                self.set_at(entity, offset, string);
            }
            Type::Entity => {
                let target = u32::try_from(parse_int(value)).ok().and_then(|number| self.entity(number));
                self.set_at(entity, offset, target.unwrap_or(Entity::WORLD));
            }
            Type::Field => self.set_at(entity, offset, self.field_info(value).map_or(0, |field| field.offset)),
            Type::Function => {
                let function = self.level_function(value).unwrap_or_else(|| {
                    unknown.functions.insert(value.to_vec());
                    Func::NULL
                });
                self.set_at(entity, offset, function);
            }
            Type::Void | Type::Pointer | Type::Other(_) => drop(unknown.keys.insert(key.to_vec())),
        }
        Ok(())
    }

    fn set_at<T: Value>(&mut self, entity: Entity, offset: u32, value: T) {
        self.set(entity, Field::at(offset), value);
    }
}

/// Text with each `\n` made a line feed, and each `\\` one backslash.
pub(super) fn unescaped(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [byte, rest @ ..] => (*byte, rest),
            [] => return plain,
        };
        plain.push(byte);
    }
}
