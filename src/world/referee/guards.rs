//! Guards the builtins for errors, entities and traces, and those that ask what the engine has.

use super::binding::{Guard, Plain};
use crate::builtins::{self, orientation};
use crate::target::builtins::Binding;
use crate::target::rules::Hazard;
use crate::text::Shown;
use crate::value::{Entity, Func, Str, Vec3, truncate};
use crate::vm::{Field, ProgsId, Result};
use crate::world::field::*;
use crate::world::{Bounds, Game};

pub(super) fn guard(builtin: &str) -> Option<Guard> {
    Some(match builtin {
        "error" => error,
        "objerror" => object_error,
        "break" => |game, plain| game.forbid(Hazard::Break, &[], "break is called").and_then(|()| plain(game)),
        "setorigin" => |game, plain| if game.is_off_limits(game.arg(0)) { Ok(()) } else { plain(game) },
        "setsize" => set_size,
        "copyentity" => copy_entity,
        "parseentitydata" => |game, plain| {
            if game.is_free(game.arg(0)) {
                game.forbid(Hazard::ParseIntoRemoved, &[], "keys are parsed into an entity that is removed")?;
            }
            plain(game)
        },
        "find" => find,
        "findradius" => find_radius,
        "findfloat" => |game, plain| {
            if game.arg_count() != 3 {
                game.forbid(Hazard::FindFloatCount, &[], "findfloat takes 3 arguments")?;
            }
            check_field(game, 1).and_then(|()| plain(game))
        },
        "findflags" => |game, plain| check_field(game, 1).and_then(|()| plain(game)),
        "findchain" | "findchainfloat" | "findchainflags" => {
            |game, plain| check_field(game, 0).and_then(|()| plain(game))
        }
        "uri_get" => |game, plain| {
            if game.function(ProgsId::BASE, "URI_Get_Callback").is_none() {
                game.forbid(Hazard::NoUriCallback, &[], "uri_get is called, and the game has no URI_Get_Callback")?;
            }
            plain(game)
        },
        "vectoangles" => vector_angles,
        "traceline" => |game, plain| check_ends(game, "traceline", 1).and_then(|()| plain(game)),
        "tracebox" => |game, plain| check_ends(game, "tracebox", 3).and_then(|()| plain(game)),
        "lightstyle" => light_style,
        "callfunction" => call_function,
        "isfunction" => |game, plain| game.check_name(game.arg(0)).and_then(|()| plain(game)),
        "checkextension" => |game, _| {
            let has_it = game.rules().target.has_extension(game.string(game.arg(0)));
            game.set_result(f32::from(has_it));
            Ok(())
        },
        "checkbuiltin" => check_builtin,
        _ => return None,
    })
}

impl Game {
    /// Faults if the name of a cvar or a function is blank, and the engine stops on that.
    pub(super) fn check_name(&self, name: Str) -> Result<()> {
        match self.string(name) {
            [first, ..] if !first.is_ascii_whitespace() => Ok(()),
            name => self.forbid(Hazard::BlankName, &[], format_args!("the name \"{:.64}\" is blank", Shown(name))),
        }
    }
}

fn error(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    plain(game).map_err(|fault| match game.rules().objection(Hazard::Error, &[&fault.message()]) {
        Some(objection) => fault.with_objection(&objection),
        None => fault,
    })
}

fn object_error(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    game.forbid(Hazard::ObjectError, &[], format_args!("{:.200}", Shown(game.joined_args(0).trim_ascii_end())))?;
    plain(game)?;
    if game.rules().abandons_on_object_error() { game.abandon_call() } else { Ok(()) }
}

fn set_size(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (min, max): (Vec3, Vec3) = (game.arg(1), game.arg(2));
    if game.is_off_limits(game.arg(0)) {
        return Ok(());
    }
    if let Some(axis) = (0..3).find(|&axis| min[axis] > max[axis]) {
        let (name, min, max) = (["x", "y", "z"][axis], min[axis], max[axis]);
        game.forbid(Hazard::BackwardsSize, &[], format_args!("a size has mins_{name} {min}, above maxs_{name} {max}"))?;
    }
    plain(game)
}

fn copy_entity(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let to = (game.arg_count() > 1).then(|| game.arg(1));
    let flaw = match to {
        _ if game.is_free(game.arg(0)) => "source is free",
        Some(Entity::WORLD) => "destination is read-only",
        Some(to) if game.is_free(to) => "destination is free",
        _ => return plain(game),
    };
    game.forbid(Hazard::BadCopy, &[&flaw], "an entity is copied from or to one that is removed, or to the world")
}

fn check_field(game: &Game, position: usize) -> Result<()> {
    match game.arg(position) {
        field if game.passes_for_field(field) => Ok(()),
        field => {
            game.forbid(Hazard::BadSearchField, &[], format_args!("{field:#x} is searched as a field, and is not one"))
        }
    }
}

/// The engine reads the field of each entity that it passes as a string.
fn find(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (after, field): (Entity, Field<Str>) = (game.arg(0), game.arg(1));
    check_field(game, 1).and_then(|()| plain(game))?;
    if !game.rules().stops_on(Hazard::BadString) {
        return Ok(());
    }
    let mut passed = game.entities_from(game.number(after) + 1).take_while(|&entity| entity != game.result());
    passed.try_for_each(|entity| game.check_string(game.get(entity, field)))
}

/// Some engines also find what is not solid, and measure to the nearest point of a box.
fn find_radius(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let finds_all = game.is_switched_on("sv_gameplayfix_blowupfallenzombies");
    let measures_to_box = game.is_switched_on("sv_gameplayfix_findradiusdistancetobox");
    let (middle, radius): (Vec3, f32) = (game.arg(0), game.arg(1));
    let area = game.rules().finds_by_links().then(|| Bounds::cube(radius + 1.0).moved(middle));
    if !finds_all && !measures_to_box && area.is_none() {
        return plain(game);
    }
    let is_found = |&entity: &Entity| {
        let own = Bounds::new(game.at(entity, MINS), game.at(entity, MAXS)).moved(game.at(entity, ORIGIN));
        let linked = game.extent(entity);
        let mut point = own.center();
        if measures_to_box {
            (0..3).for_each(|axis| point[axis] = middle[axis].max(own.min[axis]).min(own.max[axis]));
        }
        (finds_all || game.at(entity, SOLID) != solid::NOT)
            && area.is_none_or(|area| linked.min != linked.max && linked.touches(area))
            && (middle - point).dot(middle - point) <= radius * radius
    };
    let found: Vec<Entity> = game.entities_from(1).filter(is_found).collect();
    let chain: Field<Entity> = if game.arg_count() > 2 { game.arg(2) } else { game.locate(CHAIN) };
    let mut first = Entity::WORLD;
    for entity in found {
        game.set(entity, chain, std::mem::replace(&mut first, entity));
    }
    let count = game.entity_count();
    game.charge(5 * count);
    game.set_result(first);
    Ok(())
}

fn vector_angles(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let forward: Vec3 = game.arg(0);
    let angles = match game.rules().has_whole_angles() {
        false if game.arg_count() > 1 => return plain(game),
        false if forward.x != 0.0 || forward.y != 0.0 => Vec3 { z: 0.0, ..orientation(forward, Vec3::ZERO) },
        _ => builtins::vector_angles(forward),
    };
    game.set_result(angles);
    Ok(())
}

/// A trace starts at its first argument, and ends at another.
fn check_ends(game: &Game, builtin: &str, end: usize) -> Result<()> {
    let is_finite = |position| (0..3).all(|axis| game.arg::<Vec3>(position)[axis].is_finite());
    if is_finite(0) && is_finite(end) {
        return Ok(());
    }
    game.forbid(Hazard::TraceNan, &[&builtin], "a trace starts or ends at a place that is not a number")
}

fn light_style(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (style, styles) = (truncate(game.arg(0)), game.referee().capacity.light_styles);
    if style.cast_unsigned() >= styles {
        game.forbid(
            Hazard::LightStyle,
            &[&style],
            format_args!("the light style {style} is outside 0 to {}", styles - 1),
        )?;
    }
    plain(game)
}

fn call_function(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let name = game.arg(game.arg_count().saturating_sub(1));
    game.check_name(name)?;
    if game.running_progs().iter().all(|&progs| game.function(progs, game.string(name)).is_none()) {
        let name = Shown(game.string(name));
        game.forbid(Hazard::UnknownFunction, &[&name], format_args!("there is no function {name:.64} to call"))?;
    }
    plain(game)
}

fn check_builtin(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let rules = game.rules();
    let binding = game.plan().locate_function(game.arg::<Func>(0)).and_then(|(unit, index)| {
        rules.target.builtin(rules.game, unit.module.builtin_number(index)?, unit.module.function_name(index))
    });
    let Some(binding) = binding else { return plain(game) };
    game.set_result(f32::from(matches!(binding, Binding::Meant | Binding::Other(_))));
    Ok(())
}
