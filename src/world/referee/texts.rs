//! Guards the builtins that write numbers, and those that keep and free strings.

use super::binding::{Guard, Plain};
use crate::builtins::{push_fixed, push_float};
use crate::target::rules::{Digits, Hazard, TextLife};
use crate::value::{Str, Vec3, truncate};
use crate::vm::Result;
use crate::world::Game;

/// The width to which a number with one decimal is padded.
const PADDED_WIDTH: usize = 5;

pub(super) fn guard(builtin: &str) -> Option<Guard> {
    Some(match builtin {
        "ftos" => |game, _| {
            let (number, digits): (f32, _) = (game.arg(0), game.rules().digits().0);
            let text = match digits {
                // The engine that has these digits has wider integers, and keeps the sign of a zero.
                Digits::Millionths if number as i64 as f32 == number => format!("{number:.0}").into_bytes(),
                _ if truncate(number) as f32 != number => written(number, digits),
                _ => truncate(number).to_string().into_bytes(),
            };
            give(game, &text)
        },
        "vtos" => |game, _| {
            let (vector, digits): (Vec3, _) = (game.arg(0), game.rules().digits().1);
            let numbers = bstr::join(" ", [vector.x, vector.y, vector.z].map(|number| written(number, digits)));
            give(game, &[b"'", &numbers[..], b"'"].concat())
        },
        "strzone" => zone,
        "strunzone" => |game, _| unzone(game),
        _ => return None,
    })
}

fn written(number: f32, digits: Digits) -> Vec<u8> {
    let mut text = Vec::new();
    match digits {
        Digits::Significant => push_float(&mut text, number),
        Digits::Millionths => push_fixed(&mut text, number.into(), 6),
        Digits::Tenths => {
            push_fixed(&mut text, number.into(), 1);
            text.splice(..0, std::iter::repeat_n(b' ', PADDED_WIDTH.saturating_sub(text.len())));
        }
    }
    text
}

fn give(game: &mut Game, text: &[u8]) -> Result<()> {
    game.intern(text).map(|string| game.set_result(string))
}

fn zone(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    plain(game)?;
    if game.rules().text_life() == TextLife::Lasting {
        return Ok(());
    }
    let text = game.result();
    game.copy_to_heap(text).map(|copy| game.set_result(copy))
}

fn unzone(game: &mut Game) -> Result<()> {
    let string: Str = game.arg(0);
    // One that a map's key has made may be freed too.
    if game.rules().text_life() == TextLife::Lasting || game.free_text(string) || game.is_made(string) {
        return Ok(());
    }
    let (hazard, what) = match string {
        Str::NULL => (Hazard::UnzoneNull, "the null string"),
        _ if (string.0 as usize) < game.progs()[0].module.progs().strings.len() => (Hazard::UnzoneLiteral, "a literal"),
        _ if game.is_in_buffer(string) => (Hazard::UnzoneShortLived, "a short-lived string"),
        _ => (Hazard::UnzoneOther, "a string that is not from strzone, or has been freed"),
    };
    game.forbid(hazard, &[], format_args!("strunzone is given {what}"))
}
