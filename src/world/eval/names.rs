//! Finds what a name stands for.
//!
//! A merged game has one progs, in which an addon's global is called `addon::name`. Both kinds answer to the same names.

use bstr::ByteSlice;

use super::place::Place;
use super::syntax::Name;
use super::value::Value;
use crate::analysis::{AUTOCVAR_PREFIX, Module, Symbol};
use crate::link::{Lookup, ProgsId};
use crate::text::{Shown, suggestion};
use crate::value::{Entity, Func, Type};
use crate::world::Game;

/// What a merged game calls the owners of the code that merging adds.
const GENERATED: [&[u8]; 2] = [b"merge", b"inner"];

/// What part of an expression comes to.
pub(super) enum Operand {
    Place(Place),
    Value(Value),
}

/// `None` if nothing has the name, and an error if the name cannot be used as it is.
pub(super) fn find(game: &Game, name: &Name) -> Result<Option<Operand>, String> {
    let Name { progs, name } = name;
    let global = match progs {
        Some(owner) => of_owner(game, owner, name)?,
        None => of_any(game, name)?,
    };
    let field = game.field_info(name).filter(|_| global.is_none_or(|(_, symbol)| symbol.ty == Type::Field));
    Ok(match (global, field, &name[..]) {
        (.., b"world") => Some(Operand::Value(Value::Entity(Entity::WORLD))),
        (_, Some(field), _) => Some(Operand::Value(Value::Field(field.offset, field.ty))),
        (Some((progs, symbol)), ..) => Some(Operand::Place(place(game, progs, name, symbol))),
        _ if progs.is_some() => None,
        (.., b"TRUE" | b"FALSE") => Some(Operand::Value(Value::truth(name == b"TRUE"))),
        _ => cvar(game, name).map(Operand::Place),
    })
}

/// Where a cvar's value is: in the cvar, or in a global if the engine has no autocvars.
pub(super) fn cvar(game: &Game, name: &[u8]) -> Option<Place> {
    setting(game, name).or_else(|| game.host.cvars().find(name).map(|_| Place::Cvar(name.to_vec())))
}

/// The global that holds a setting, if the engine whose rules apply has no cvar for it.
pub(crate) fn setting(game: &Game, name: &[u8]) -> Option<Place> {
    if game.rules().target.has_autocvars() {
        return None;
    }
    let is_meant = |own: &[u8]| own.strip_prefix(AUTOCVAR_PREFIX).is_some_and(|own| own.eq_ignore_ascii_case(name));
    let (_, Symbol { slot, ty, .. }) = base(game).globals().find(|(own, _)| is_meant(split(own).1))?;
    Some(Place::Global { progs: ProgsId::BASE, slot, ty, is_constant: false })
}

fn place(game: &Game, progs: ProgsId, name: &[u8], symbol: Symbol) -> Place {
    if let Some(cvar) = symbol.cvar(name).and_then(|name| cvar(game, name)) {
        return cvar;
    }
    let module = &game.unit(progs).module;
    let is_own_function = symbol.ty == Type::Function && {
        let own = module.function_name(module.initial(symbol.slot));
        module.constant(symbol.slot).is_some_and(|index| index != 0) && [name, b""].contains(&split(own).1)
    };
    let is_constant = is_own_function || !module.usage(symbol.slot).is_settable();
    Place::Global { progs, slot: symbol.slot, ty: symbol.ty, is_constant }
}

type Found = (ProgsId, Symbol);

fn base(game: &Game) -> &Module {
    &game.unit(ProgsId::BASE).module
}

fn of_progs(game: &Game, progs: ProgsId, name: &[u8]) -> Option<Found> {
    let symbol = Lookup::new(&game.progs().get(progs.0 as usize)?.module).global(name)?;
    Some((progs, symbol))
}

fn of_owner(game: &Game, owner: &[u8], name: &[u8]) -> Result<Option<Found>, String> {
    let plain =
        |name: &[u8]| Vec::from_iter(name.iter().filter(|it| it.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase));
    let addons = addons(game);
    match addons.iter().find(|addon| addon.0 == owner).or(addons.iter().find(|addon| plain(addon.0) == plain(owner))) {
        Some(addon) => Ok(of_addon(game, *addon, name)),
        None if [b"game", base(game).name().as_bytes()].contains(&owner) => Ok(of_progs(game, ProgsId::BASE, name)),
        None => {
            let near = suggestion(owner, addons.iter().map(|addon| addon.0).chain([&b"game"[..]]));
            Err(format!("no addon named {:.64} is loaded{near}", Shown(owner)))
        }
    }
}

/// An addon's name, and its progs unless it is merged into the game.
type Addon<'a> = (&'a [u8], Option<ProgsId>);

fn addons(game: &Game) -> Vec<Addon<'_>> {
    let mut merged: Vec<&[u8]> = base(game).globals().filter_map(|(name, _)| split(name).0).collect();
    merged.retain(|owner| !GENERATED.iter().any(|generated| owner.trim_end_with(char::is_numeric) == *generated));
    merged.sort_unstable();
    merged.dedup();
    let live = game.addons().iter().map(|loaded| (loaded.addon.name().as_bytes(), Some(loaded.progs)));
    live.chain(merged.into_iter().map(|owner| (owner, None))).collect()
}

fn of_addon(game: &Game, (owner, progs): Addon<'_>, name: &[u8]) -> Option<Found> {
    match progs {
        Some(progs) => of_progs(game, progs, name),
        // A setting keeps its plain name, for the engine to find.
        None => of_progs(game, ProgsId::BASE, &[owner, b"::", name].concat())
            .or_else(|| of_progs(game, ProgsId::BASE, name).filter(|_| name.starts_with(AUTOCVAR_PREFIX))),
    }
}

fn of_any(game: &Game, name: &[u8]) -> Result<Option<Found>, String> {
    if let Some(found) = of_progs(game, ProgsId::BASE, name) {
        return Ok(Some(found));
    }
    let found: Vec<_> = addons(game).into_iter().filter_map(|it| Some((it.0, of_addon(game, it, name)?))).collect();
    // What they all have from one header is the same in each.
    let meaning = |&(_, (progs, symbol)): &(&[u8], Found)| {
        let module = &game.unit(progs).module;
        let value = module.constant(symbol.slot)?;
        match symbol.ty {
            Type::Function => module.functions().contains(&value).then(|| module.builtin_number(value))?,
            Type::Field => Some(0),
            _ => (!name.iter().any(u8::is_ascii_lowercase) || name.starts_with(AUTOCVAR_PREFIX)).then_some(value),
        }
    };
    if let [first, others @ ..] = &found[..]
        && let Some(other) = others.iter().find(|other| meaning(other).is_none() || meaning(other) != meaning(first))
    {
        let (first, other, name) = (Shown(first.0), Shown(other.0), Shown(name));
        return Err(format!("{name} could be {first}::{name} or {other}::{name}"));
    }
    Ok(found.first().map(|&(_, found)| found))
}

/// The owner that a merged game's name has, and the rest.
fn split(name: &[u8]) -> (Option<&[u8]>, &[u8]) {
    name.split_once_str("::").map_or((None, name), |(owner, name)| (Some(owner), name))
}

/// The function whose parameters and result a call through this place has. A hook's may differ.
pub(super) fn declared_function(game: &Game, place: &Place) -> Option<Func> {
    let &Place::Global { progs, slot, is_constant: true, .. } = place else { return None };
    let unit = game.unit(progs);
    let index = unit.module.initial(slot);
    let moved = unit.module.global(&[b"inner::", unit.module.function_name(index)].concat());
    Some(unit.function(moved.map_or(index, |symbol| unit.module.initial(symbol.slot))))
}

/// Says that nothing has a name, and what is near.
pub(super) fn absence(game: &Game, Name { progs, name }: &Name, others: &[&str]) -> String {
    let globals = game.progs().iter().flat_map(|unit| unit.module.globals()).map(|(name, _)| split(name).1);
    let cvars = game.host.cvars().iter().map(|cvar| &*cvar.name);
    let near = suggestion(name, globals.chain(cvars).chain(others.iter().map(|name| name.as_bytes())));
    match progs {
        Some(owner) => format!("{:.64} has no global or function named {:.64}{near}", Shown(owner), Shown(name)),
        None => format!("there is no global, function, field or cvar named {:.64}{near}", Shown(name)),
    }
}
