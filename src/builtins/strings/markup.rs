//! The colours of text, and info strings.

use crate::builtins::Services;
use crate::builtins::support::{build, derive, joined, push_args, scan};
use crate::value::Str;
use crate::vm::{Linker, Vm};

/// The bit that turns a glyph of Quake's font red.
const RED: u8 = 0x80;

pub fn register<H: Services>(linker: &mut Linker<H>) {
    linker.func(224, "strconv", |vm: &mut Vm<H>, case: f32, letters: f32, digits: f32| {
        build(vm, |machine, out| {
            push_args(machine, 3, out);
            for (position, glyph) in out.iter_mut().enumerate() {
                *glyph = restyle(*glyph, position, [case as u8, letters as u8, digits as u8]);
            }
        })
    });
    linker.func(476, "strlennocol", |vm: &mut Vm<H>, text: Str| {
        Ok(scan(vm, [text], |[text]| without_colours(text).count() as f32))
    });
    linker
        .func(477, "strdecolorize", |vm: &mut Vm<H>, text: Str| {
            derive(vm, [text], |[text], out| out.extend(without_colours(text)))
        })
        .extension("DP_QC_STRINGCOLORFUNCTIONS");
    linker.func(226, "infoadd", |vm: &mut Vm<H>, info: Str, key: Str| {
        let value = joined(vm, 2);
        derive(vm, [info, key], |[info, key], out| push_info(out, info, key, &value))
    });
    linker.func(227, "infoget", |vm: &mut Vm<H>, info: Str, key: Str| {
        derive(vm, [info, key], |[info, wanted], out| {
            out.extend(info_pairs(info).find(|&(key, _)| key == wanted).unwrap_or_default().1);
        })
    });
}

/// Case is 1 for lower and 2 for upper. A colour is 1 for white and 2 for red; for digits, also 3 and 4 for the two
/// sets of gold; for letters, also 5 and 6 for red and white in turn. Other values change nothing.
fn restyle(glyph: u8, position: usize, [case, letters, digits]: [u8; 3]) -> u8 {
    let (shape, colour) = (glyph & !RED, glyph & RED);
    let recolour = |turns: bool| match letters {
        1 => 0,
        2 => RED,
        5 | 6 if turns => RED * u8::from(position % 2 == usize::from(letters - 5)),
        _ => colour,
    };
    match shape {
        b'0'..=b'9' | 0x12..=0x1b => {
            let digit = shape - if shape >= b'0' { b'0' } else { 0x12 };
            let zeros = [b'0', b'0' | RED, 0x12, 0x12 | RED];
            zeros.get(usize::from(digits).wrapping_sub(1)).map_or(glyph, |zero| zero + digit)
        }
        b'a'..=b'z' if case == 2 => shape.to_ascii_uppercase() | recolour(true),
        b'A'..=b'Z' if case == 1 => shape.to_ascii_lowercase() | recolour(true),
        0..16 => glyph,
        _ => shape | recolour(shape.is_ascii_alphabetic()),
    }
}

/// The characters of `text` that are not colour codes: `^0` to `^9`, `^xRGB`, or FTE's `^&FB` and style letters.
fn without_colours(mut text: &[u8]) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        loop {
            text = match text {
                [b'^', b'0'..=b'9' | b'a' | b'b' | b'd' | b'h' | b'm' | b'r' | b's', rest @ ..] => rest,
                [b'^', b'x', r, g, b, rest @ ..] if [r, g, b].into_iter().all(u8::is_ascii_hexdigit) => rest,
                [b'^', b'&', b'0'..=b'9' | b'A'..=b'F' | b'-', b'0'..=b'9' | b'A'..=b'F' | b'-', rest @ ..] => rest,
                [b'^', shown @ b'^', rest @ ..] | [shown, rest @ ..] => {
                    text = rest;
                    return Some(*shown);
                }
                [] => return None,
            };
        }
    })
}

/// The keys and values of `\key\value\key\value`.
fn info_pairs(info: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut parts = info.strip_prefix(b"\\").unwrap_or(info).split(|&byte| byte == b'\\');
    std::iter::from_fn(move || parts.next().zip(parts.next()))
}

/// Appends `info` with `key` set last, or removed if the value is empty. A pair that could forge others is ignored.
fn push_info(out: &mut Vec<u8>, info: &[u8], key: &[u8], value: &[u8]) {
    if key.iter().chain(value).any(|byte| matches!(byte, b'\\' | b'"')) {
        return out.extend(info);
    }
    let kept = info_pairs(info).filter(|&(other, _)| other != key);
    for (key, value) in kept.chain((!value.is_empty()).then_some((key, value))) {
        out.extend([b"\\", key, b"\\", value].into_iter().flatten().filter(|&&byte| byte > b'\r'));
    }
}
