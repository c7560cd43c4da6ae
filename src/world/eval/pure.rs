//! The language's own functions. They change nothing, and need no declaration in the game.

use super::error::{Error, Span};
use super::names;
use super::value::Value;
use crate::builtins::parse_number;
use crate::text::{Shown, suggestion};
use crate::value::Entity;
use crate::vm::Field;
use crate::world::Game;

pub(super) const NAMES: [&str; 17] = [
    "player",
    "entity",
    "count",
    "find",
    "cvar",
    "cvar_string",
    "float",
    "int",
    "fabs",
    "floor",
    "ceil",
    "rint",
    "min",
    "max",
    "vlen",
    "normalize",
    "strlen",
];

pub(super) enum Refusal {
    Mistake(String),
    Absent(String),
}

impl Refusal {
    pub(super) fn at(self, span: &Span) -> Error {
        match self {
            Self::Mistake(message) => Error::at(span, message),
            Self::Absent(message) => Error::absent(span, message),
        }
    }
}

pub(super) fn call(name: &str, arguments: &[Value], game: &Game) -> Result<Value, Refusal> {
    let numbers: Vec<f32> = arguments.iter().map_while(|value| Some(value.number()? as f32)).collect();
    let numbers = if numbers.len() == arguments.len() { &numbers[..] } else { &[] };
    let whole = |number: f32| (number >= 0.0 && number.fract() == 0.0).then_some(number as u32);
    let absent = |which: &Value| Refusal::Absent(format!("there is no {name} {:.64}", which.show(game)));
    Ok(match (name, arguments, numbers) {
        ("player", [which @ Value::String(_)], _) | ("player", [which], [_]) => {
            let is_meant = |&slot: &usize| match which.bytes() {
                Some(name) => game.client(slot).is_some_and(|client| client.name.eq_ignore_ascii_case(name)),
                None => which.number() == Some(slot as f64 + 1.0),
            };
            Value::Entity(game.player(game.taken_slots().into_iter().find(is_meant).ok_or_else(|| absent(which))?))
        }
        ("entity", [which], &[number]) => {
            Value::Entity(whole(number).and_then(|number| game.entity(number)).ok_or_else(|| absent(which))?)
        }
        ("count", [field @ Value::Field(..), wanted], _) => {
            Value::Float(holders(game, 1, field, wanted)?.count() as f32)
        }
        ("find", [Value::Entity(start), field @ Value::Field(..), wanted], _) => {
            let first = game.number(*start).saturating_add(1);
            Value::Entity(holders(game, first, field, wanted)?.next().unwrap_or(Entity::WORLD))
        }
        ("cvar" | "cvar_string", [cvar @ Value::String(_)], _) => {
            let text = cvar_text(game, cvar.bytes().unwrap_or_default())?;
            if name == "cvar" { Value::Float(parse_number(&text)) } else { Value::text(&text) }
        }
        ("int", [int @ Value::Int(_)], _) => int.clone(),
        ("int", _, &[number]) => Value::Int(number as i64),
        ("float", _, &[number]) => Value::Float(number),
        ("fabs", _, &[number]) => Value::Float(number.abs()),
        ("floor", _, &[number]) => Value::Float(number.floor()),
        ("ceil", _, &[number]) => Value::Float(number.ceil()),
        ("rint", _, &[number]) => Value::Float(number.round()),
        ("min", _, &[first, _, ..]) => Value::Float(numbers.iter().copied().fold(first, f32::min)),
        ("max", _, &[first, _, ..]) => Value::Float(numbers.iter().copied().fold(first, f32::max)),
        ("vlen", [Value::Vector(vector)], _) => Value::Float(vector.length()),
        ("normalize", [Value::Vector(vector)], _) => Value::Vector(vector.normalized()),
        ("strlen", [text @ Value::String(_)], _) => Value::Float(text.bytes().unwrap_or_default().len() as f32),
        _ => return Err(Refusal::Mistake(format!("{name} takes {}", parameters(name)))),
    })
}

fn parameters(name: &str) -> &'static str {
    match name {
        "player" => "a number or a name",
        "count" => "a field and a value",
        "find" => "an entity, a field and a value",
        "cvar" | "cvar_string" | "strlen" => "a string",
        "min" | "max" => "two or more numbers",
        "vlen" | "normalize" => "a vector",
        _ => "a number",
    }
}

/// The entities from this number on whose field holds a value.
fn holders(game: &Game, first: u32, field: &Value, wanted: &Value) -> Result<impl Iterator<Item = Entity>, Refusal> {
    let (offset, ty) = if let Value::Field(offset, ty) = *field { (offset, ty) } else { (0, field.ty()) };
    let compare = move |held: Value| super::operators::binary("==", &held, wanted);
    compare(Value::of(game, ty, &[])).map_err(Refusal::Mistake)?;
    Ok(game.entities_from(first).filter(move |&entity| {
        let words = [0, 1, 2].map(|word| game.get(entity, Field::at(offset + word)));
        compare(Value::of(game, ty, &words)).is_ok_and(|verdict| verdict.is_true())
    }))
}

fn cvar_text(game: &Game, name: &[u8]) -> Result<Vec<u8>, Refusal> {
    if let Some(value) = names::setting(game, name).map(|place| place.read(game)) {
        return Ok(value.bytes().map_or_else(|| value.show(game).replace('\'', "").into_bytes(), <[u8]>::to_vec));
    }
    let cvars = game.host.cvars();
    cvars.find(name).map(|id| cvars.text(id).to_vec()).ok_or_else(|| {
        let near = suggestion(name, cvars.iter().map(|cvar| &*cvar.name));
        Refusal::Absent(format!("there is no cvar named {:.64}{near}", Shown(name)))
    })
}
