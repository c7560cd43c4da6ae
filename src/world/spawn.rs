//! Fills a new level with the entities of its map.

mod unknown;

use std::collections::BTreeMap;

use bstr::ByteSlice;

use self::unknown::{Unknown, report_unknown};
use super::Game;
use super::entity_text::{EntityList, EntityText, field_text, field_vector};
use super::field::*;
use crate::builtins::{OBJECT_FIELDS, parse_float, parse_int, parse_vector};
use crate::link::ProgsId;
use crate::link::mutator::HostEvent;
use crate::text::Shown;
use crate::value::{Double, Entity, Func, Type, Value, truncate};
use crate::vm::{Field, Host, Result};

/// The bit of `spawnflags` that leaves an entity out on the easiest skill. Those for medium and hard follow it.
const NOT_ON_EASY: i32 = 256;
const NOT_IN_DEATHMATCH: i32 = 2048;

/// What is kept while a list spawns.
#[derive(Default)]
struct Spawning {
    /// Whether a key or classname that is unknown is tried in lower case.
    ignores_case: bool,
    /// The skill and `nomonsters` as the level began. A spawn function that sets them is too late.
    skill: u32,
    no_monsters: bool,
    /// The fields that name an entity that is yet to come: its number, by their owner and offset.
    forward: BTreeMap<(Entity, u32), u32>,
    unknown: Unknown,
}

/// Sets up the world entity and the globals that describe the level.
pub(super) fn describe_level(game: &mut Game) -> Result<()> {
    let level = &game.host.level;
    let name = game.machine.intern(&level.name)?;
    let model = game.machine.intern(&level.models()[1])?;
    game.put(Entity::WORLD, MODEL, model);
    game.put(Entity::WORLD, MODELINDEX, 1.0);
    game.put(Entity::WORLD, SOLID, solid::BSP);
    game.put(Entity::WORLD, MOVETYPE, movetype::PUSH);
    game.put_global(|g| g.mapname, name);
    game.put_global(|g| g.coop, game.cvar(|c| c.coop));
    game.put_global(|g| g.deathmatch, game.cvar(|c| c.deathmatch));
    game.put_global(|g| g.serverflags, game.host.session.server_flags);
    game.sync_time();
    Ok(())
}

/// Spawns entities in order. The first is the world, unless the list has no `worldspawn`: then it gets a bare one.
pub(super) fn spawn_entities(game: &mut Game, list: &EntityList) -> Result<()> {
    let (level, mut warnings) = (&game.host.level, list.warnings.clone());
    let map_file = Shown(&level.models()[1]);
    warnings.extend(level.map.flaws.iter().map(|flaw| format!("{map_file}: {flaw}")));
    warnings.iter().for_each(|warning| game.host.warn(warning));

    let mut spawning = Spawning {
        ignores_case: list.ignores_case(),
        skill: game.cvar(|c| c.skill) as u32,
        no_monsters: game.host.session.state.cvars.value_of("nomonsters") != 0.0,
        ..Spawning::default()
    };
    let bare = EntityText { pairs: vec![("classname".into(), "worldspawn".into())] };
    let with_world = list.split_first().filter(|_| list.iter().any(|text| text.is("worldspawn")));
    let (world, others) = with_world.unwrap_or((&bare, list));
    spawn_one(game, Entity::WORLD, world, &mut spawning)?;
    for text in others {
        let entity = game.spawn()?;
        // It may take the place of one that has been removed.
        spawning.forward.extract_if((entity, 0)..=(entity, u32::MAX), |_, _| true).for_each(drop);
        spawn_one(game, entity, text, &mut spawning)?;
    }
    for ((entity, offset), number) in spawning.forward {
        let field = Field::at(offset);
        match game.entity(number) {
            _ if game.is_free(entity) => {}
            Some(target) if game.get(entity, field) == Entity::WORLD => game.set(entity, field, target),
            Some(_) => {}
            None => drop(spawning.unknown.entities.insert(number)),
        }
    }
    report_unknown(game, &spawning.unknown);
    Ok(())
}

fn spawn_one(game: &mut Game, entity: Entity, text: &EntityText, spawning: &mut Spawning) -> Result<()> {
    for (key, value) in &text.pairs {
        apply_key(game, entity, key, value, spawning)?;
    }
    if is_left_out(game, entity, spawning) {
        if entity != Entity::WORLD {
            game.destroy(entity);
            return Ok(());
        }
        game.host.warn("the world's spawnflags leave it out of this game, which is ignored");
    }
    if entity != Entity::WORLD && game.is_hooked(HostEvent::MapEntity) && !show_to_mutators(game, entity, spawning)? {
        return Ok(());
    }
    let Some((function, name)) = find_class(game, entity, spawning) else {
        spawning.unknown.classes.insert(game.text_at(entity, CLASSNAME).to_vec());
        if entity != Entity::WORLD {
            game.destroy(entity);
        }
        return Ok(());
    };
    // What only an addon can spawn goes when that addon does.
    if let Some(addon) = game.function_progs(function).filter(|_| game.function(ProgsId::BASE, &name).is_none()) {
        let group = game.own_group(addon);
        game.set_group(entity, group)?;
    }
    let name = game.intern(&name)?;
    game.put(entity, CLASSNAME, name);
    game.set_this(entity);
    game.host.level.must_restart |= !game.call_game(function)?;
    Ok(())
}

/// The spellings under which an entity's class is looked for, the tidiest last.
fn spellings(game: &Game, entity: Entity, spawning: &Spawning) -> Vec<Vec<u8>> {
    let class = game.text_at(entity, CLASSNAME);
    let tidied = spawning.ignores_case.then(|| [class.trim_ascii().to_vec(), class.trim_ascii().to_ascii_lowercase()]);
    std::iter::once(class.to_vec()).chain(tidied.into_iter().flatten()).collect()
}

/// An entity's spawn function, and the spelling that found it.
fn find_class(game: &mut Game, entity: Entity, spawning: &Spawning) -> Option<(Func, Vec<u8>)> {
    spellings(game, entity, spawning).into_iter().find_map(|name| Some((game.spawn_function(&name)?, name)))
}

/// Raises `map_entity`, and gives whether the entity is still to spawn.
fn show_to_mutators(game: &mut Game, entity: Entity, spawning: &Spawning) -> Result<bool> {
    let class = find_class(game, entity, spawning).map(|(_, class)| class).or_else(|| {
        let enabled = || game.addons().iter().filter(|loaded| loaded.is_enabled());
        let is_awaited = |class: &Vec<u8>| enabled().any(|own| own.addon.awaited_classes().any(|own| own == class));
        spellings(game, entity, spawning).into_iter().find(is_awaited)
    });
    let Some(class) = class else { return Ok(true) };
    let (class, identity) = (game.intern(&class)?, game.identity(entity)?);
    game.put(entity, CLASSNAME, class);
    let is_dropped = game.raise_map_entity(entity)?;
    // A mutator that removes it may spawn another in its place.
    if game.identified(identity).is_none() {
        return Ok(false);
    }
    let stays = !is_dropped && !game.text_at(entity, CLASSNAME).is_empty();
    if !stays {
        game.destroy(entity);
    }
    Ok(stays)
}

fn is_left_out(game: &Game, entity: Entity, spawning: &Spawning) -> bool {
    let is_monster = || spellings(game, entity, spawning).iter().any(|class| class.starts_with(b"monster_"));
    let bit = match game.cvar(|c| c.deathmatch) {
        0.0 => NOT_ON_EASY << spawning.skill.min(2),
        _ => NOT_IN_DEATHMATCH,
    };
    truncate(game.at(entity, SPAWNFLAGS)) & bit != 0 || spawning.no_monsters && is_monster()
}

/// The offset and type of the field that a key sets.
fn field_for(game: &Game, key: &[u8]) -> Option<(u32, Type)> {
    let name: &[u8] = match key {
        // These are for the map's compiler.
        [b'_', ..] => return None,
        b"angle" => b"angles",
        // It is the name of a spawn function, so its field has another.
        b"light" => b"light_lev",
        _ => key.trim_end_with(|letter| letter == ' '),
    };
    game.field_info(name).map(|field| (field.offset, field.ty))
}

fn apply_key(game: &mut Game, entity: Entity, key: &[u8], value: &[u8], spawning: &mut Spawning) -> Result<()> {
    let (unknown, tidied) = (&mut spawning.unknown, || key.trim_ascii().to_ascii_lowercase());
    let (mut field, mut is_yaw) = (field_for(game, key), key == b"angle");
    if field.is_none() && spawning.ignores_case {
        (field, is_yaw) = (field_for(game, &tidied()), tidied() == b"angle");
    }
    let Some((offset, ty)) = field else {
        let is_known = |name: &&str| name.as_bytes().eq_ignore_ascii_case(key.trim_ascii());
        if !key.starts_with(b"_") && !OBJECT_FIELDS.iter().any(is_known) {
            unknown.keys.insert(key.to_vec());
        }
        return game.set_dynamic_field(entity, key.trim_ascii(), &unescaped(value));
    };
    match ty {
        Type::Float => set_at(game, entity, offset, parse_float(value) as f32),
        Type::Double => set_at(game, entity, offset, Double(parse_float(value))),
        Type::Vector if is_yaw => set_at(game, entity, offset, field_vector(&[b"0 ", value, b" 0"].concat())),
        Type::Vector => {
            let vector = field_vector(value);
            if vector != parse_vector(value) {
                unknown.vectors.insert([key, b" \"", value, b"\""].concat());
            }
            set_at(game, entity, offset, vector);
        }
        Type::Int | Type::Uint => set_at(game, entity, offset, parse_int(value) as i32),
        Type::Int64 | Type::Uint64 => set_at(game, entity, offset, parse_int(value)),
        Type::String => {
            let string = game.intern(&field_text(value))?;
            set_at(game, entity, offset, string);
        }
        Type::Entity => {
            let number = parse_int(value) as u32;
            let target = game.entity(number);
            match target {
                Some(_) => spawning.forward.remove(&(entity, offset)),
                None => spawning.forward.insert((entity, offset), number),
            };
            set_at(game, entity, offset, target.unwrap_or(Entity::WORLD));
        }
        Type::Field => set_at(game, entity, offset, game.field_info(value).map_or(0, |field| field.offset)),
        Type::Function => {
            let function = game.level_function(value).unwrap_or_else(|| {
                unknown.functions.insert(value.to_vec());
                Func::NULL
            });
            set_at(game, entity, offset, function);
        }
        Type::Void | Type::Pointer | Type::Other(_) => drop(unknown.keys.insert(key.to_vec())),
    }
    Ok(())
}

fn set_at<T: Value>(game: &mut Game, entity: Entity, offset: u32, value: T) {
    game.set(entity, Field::at(offset), value);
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
