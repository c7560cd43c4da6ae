//! Numbers as text, and back.

use std::io::Write;

use crate::value::Vec3;

/// Appends a float as `ftos` shows it: with about nine significant digits, and without trailing zeros.
pub(crate) fn push_float(out: &mut Vec<u8>, value: f32) {
    let whole = value as i32;
    if whole as f32 == value && whole != i32::MAX {
        return push_int(out, whole.into());
    }
    if !value.is_finite() {
        out.extend(value.is_sign_negative().then_some(b'-'));
        return out.extend(if value.is_nan() { b"1.#NAN" } else { b"1.#INF" });
    }
    let exponent = (value.to_bits() >> 23 & 0xff) as i32 - 127;
    let decimals = (8 - (exponent as f32 * std::f32::consts::LOG10_2) as i32).max(0);
    let start = out.len();
    push_fixed(out, value.into(), decimals as usize);
    drop_trailing_zeros(out, start);
}

/// About how many nanoseconds it takes to print a number. One that is very large or small needs long arithmetic.
#[inline]
pub(super) fn printing_cost(value: f64) -> usize {
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { 20 } else { 1500 }
}

/// Appends a vector as `vtos` shows it.
pub(super) fn push_vector(out: &mut Vec<u8>, vector: Vec3) {
    out.push(b'\'');
    for (component, after) in [(vector.x, b' '), (vector.y, b' '), (vector.z, b'\'')] {
        push_fixed(out, component.into(), 6);
        out.push(after);
    }
}

pub(super) fn push_int(out: &mut Vec<u8>, value: i64) {
    out.extend((value < 0).then_some(b'-'));
    push_digits(out, value.unsigned_abs(), 0);
}

/// Appends what C's `%.*f` gives.
pub(crate) fn push_fixed(out: &mut Vec<u8>, value: f64, decimals: usize) {
    out.extend(value.is_sign_negative().then_some(b'-'));
    let magnitude = value.abs();
    // A float's 24 bits times 5^12 fit in a double, so the scaling is exact and only the last step rounds.
    if decimals <= 12 && magnitude < 1e7 && f64::from(magnitude as f32) == magnitude {
        let scaled = magnitude * 10_u64.pow(decimals as u32) as f64;
        push_digits(out, scaled.round_ties_even() as u64, decimals);
    } else if magnitude.is_nan() {
        out.extend(b"nan");
    } else {
        push_display(out, format_args!("{magnitude:.decimals$}"));
    }
}

/// Appends what C's `%.*e` gives for a finite number.
pub(super) fn push_exponential(out: &mut Vec<u8>, value: f64, decimals: usize) {
    let (mantissa, exponent) = scientific(value, decimals);
    push_display(out, format_args!("{mantissa}e{exponent:+03}"));
}

/// Appends what C's `%.*g` gives for a finite number, or `%#.*g` if zeros are kept.
pub(super) fn push_general(out: &mut Vec<u8>, value: f64, digits: usize, keep_zeros: bool) {
    let decimals = digits.max(1) - 1;
    // Well inside the plain range, rounding up to a power of ten only adds a zero that is dropped anyway.
    if !keep_zeros && value.abs() >= 1.0 {
        let exponent = (value.abs() as u64).ilog10() as usize;
        if exponent < decimals.min(15) {
            let start = out.len();
            push_fixed(out, value, decimals - exponent);
            return drop_trailing_zeros(out, start);
        }
    }
    let (mantissa, exponent) = scientific(value, decimals);
    let (start, plain) = (out.len(), (-4..=decimals as i32).contains(&exponent));
    if plain {
        push_fixed(out, value, (decimals as i32 - exponent) as usize);
    } else {
        out.extend(mantissa.bytes());
    }
    if !keep_zeros {
        drop_trailing_zeros(out, start);
    }
    if !plain {
        push_display(out, format_args!("e{exponent:+03}"));
    }
}

/// Shortens the decimals of the number that was written from `start` on, if it has any.
fn drop_trailing_zeros(out: &mut Vec<u8>, start: usize) {
    if out[start..].contains(&b'.') {
        while out.pop_if(|last| *last == b'0').is_some() {}
        out.pop_if(|last| *last == b'.');
    }
}

pub(super) fn push_display(out: &mut Vec<u8>, text: std::fmt::Arguments<'_>) {
    // Writing to a vector cannot fail.
    let _ = out.write_fmt(text);
}

/// A finite number's mantissa, rounded to `decimals` places, and its power of ten.
fn scientific(value: f64, decimals: usize) -> (String, i32) {
    let mut text = format!("{value:.decimals$e}");
    let split = text.find('e').unwrap_or(0);
    let exponent = text[split + 1..].parse().unwrap_or(0);
    text.truncate(split);
    (text, exponent)
}

/// Appends `number` with a point before its last `decimals` digits, of which there are at most 12.
fn push_digits(out: &mut Vec<u8>, mut number: u64, decimals: usize) {
    let mut digits = [b'0'; 20];
    let (mut start, point) = (digits.len(), digits.len() - decimals);
    while number > 0 {
        start -= 1;
        digits[start] += (number % 10) as u8;
        number /= 10;
    }
    out.extend_from_slice(&digits[start.min(point - 1)..point]);
    if decimals > 0 {
        out.push(b'.');
        out.extend_from_slice(&digits[point..]);
    }
}

/// Reads the number that `text` starts with as C's `atof` does, giving 0 if there is none.
pub(crate) fn parse_float(text: &[u8]) -> f64 {
    let (negative, text) = split_sign(after_spaces(text));
    let digits_from = |start: usize| start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let starts_with = |word: &[u8]| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let magnitude = if starts_with(b"0x") {
        parse_hex_float(&text[2..])
    } else if starts_with(b"inf") {
        f64::INFINITY
    } else if starts_with(b"nan") {
        f64::NAN
    } else {
        let mut end = digits_from(0);
        if text.get(end) == Some(&b'.') {
            end = digits_from(end + 1);
        }
        if let [b'e' | b'E', exponent @ ..] = &text[end..]
            && let (_, digits @ [b'0'..=b'9', ..]) = split_sign(exponent)
        {
            end = digits_from(text.len() - digits.len());
        }
        let Some(magnitude) = str::from_utf8(&text[..end]).ok().and_then(|text| text.parse().ok()) else { return 0.0 };
        magnitude
    };
    if negative { -magnitude } else { magnitude }
}

/// Reads what follows `0x`: digits, perhaps with a point, and perhaps `p` and a power of two.
fn parse_hex_float(text: &[u8]) -> f64 {
    let append = |sum: f64, digit: u32| sum * 16.0 + f64::from(digit);
    let (mut value, mut rest) = (hex_digits(text).fold(0.0, append), &text[hex_digits(text).count()..]);
    let mut exponent = 0.0;
    if let [b'.', fraction @ ..] = rest {
        // More digits than these change no double.
        let (count, kept) = (hex_digits(fraction).count(), 64);
        value = hex_digits(fraction).take(kept).fold(value, append);
        (exponent, rest) = (-4.0 * count.min(kept) as f64, &fraction[count..]);
    }
    if let [b'p' | b'P', power @ ..] = rest
        && let (_, [b'0'..=b'9', ..]) = split_sign(power)
    {
        exponent += parse_int(power) as f64;
    }
    libm::ldexp(value, exponent as i32)
}

/// What follows the characters that C's `isspace` knows.
fn after_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count()..]
}

/// Reads up to three numbers, in single quotes or not. Those that are missing are 0.
pub(crate) fn parse_vector(text: &[u8]) -> Vec3 {
    let inside = text.strip_prefix(b"'").unwrap_or(text).split(|&byte| byte == b'\'').next().unwrap_or_default();
    let words = inside.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let numbers = words.take_while(|word| matches!(word[0], b'0'..=b'9' | b'-' | b'+' | b'.'));
    let mut vector = Vec3::ZERO;
    for (axis, number) in numbers.take(3).enumerate() {
        vector[axis] = parse_float(number) as f32;
    }
    vector
}

/// Reads the decimal integer that `text` starts with. One that is too large wraps.
pub(crate) fn parse_int(text: &[u8]) -> i64 {
    let (negative, text) = split_sign(after_spaces(text));
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
    let magnitude = digits.fold(0_i64, |sum, digit| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    if negative { magnitude.wrapping_neg() } else { magnitude }
}

/// Reads the hexadecimal integer that `text` starts with, with or without `0x`.
pub(super) fn parse_hex(text: &[u8]) -> u32 {
    let (negative, [b'0', b'x' | b'X', text @ ..] | text) = split_sign(after_spaces(text));
    let magnitude = hex_digits(text).fold(0, |sum: u32, digit| sum << 4 | digit);
    if negative { magnitude.wrapping_neg() } else { magnitude }
}

/// The values of the hexadecimal digits that `text` starts with.
pub(super) fn hex_digits(text: &[u8]) -> impl Iterator<Item = u32> {
    text.iter().map_while(|&byte| char::from(byte).to_digit(16))
}

/// Whether `text` starts with a minus, and what follows its sign.
pub(super) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtins::Random;

    #[test]
    fn the_short_cut_for_floats_agrees_with_exact_formatting() {
        let mut random = Random::new(1);
        for round in 0..100_000 {
            // Multiples of 1/64 often fall on a tie.
            let value = if round % 2 == 0 { f32::from_bits(random.bits()) } else { random.below(99_999) as f32 / 64.0 };
            let (decimals, mut out) = (random.below(14) as usize, Vec::new());
            push_fixed(&mut out, value.into(), decimals);
            assert!(value.is_nan() || out == format!("{:.decimals$}", f64::from(value)).as_bytes(), "{value:e}");
        }
    }
}
