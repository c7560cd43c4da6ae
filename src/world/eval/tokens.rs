//! Splits an expression into names, literals and signs.

use bstr::ByteSlice;

use super::error::{Error, Span};
use super::value::Value;
use crate::text::Shown;
use crate::value::Vec3;

/// Where one starts with another, the longer comes first.
const SIGNS: &str = "<<= >>= :: == != <= >= && || << >> ++ -- += -= *= /= %= &= |= ^= \
    + - * / % & | ^ ~ ! < > = ( ) [ ] , . ? :";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a [u8]),
    Literal(Value),
    Sign(&'static str),
    End,
}

/// The last token is always [`Token::End`].
pub(super) fn split(text: &[u8]) -> Result<Vec<(Token<'_>, Span)>, Error> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(blanks) = text[at..].iter().position(|&byte| byte > b' ') {
        at += blanks;
        if text[at..].starts_with(b"//") || text[at..].trim_ascii() == b";" {
            break;
        }
        let (token, length) = first(&text[at..]).map_err(|message| Error::at(&(at..at), message))?;
        tokens.push((token, at..at + length));
        at += length;
    }
    tokens.push((Token::End, at..at));
    Ok(tokens)
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The token that a text starts with, and its length.
fn first(text: &[u8]) -> Result<(Token<'_>, usize), String> {
    let word = text.iter().take_while(|&&byte| is_in_name(byte)).count();
    let (value, length) = match text {
        // The name of an addon may start with a digit.
        _ if word > 0 && (!text[0].is_ascii_digit() || text[word..].starts_with(b"::")) => {
            return Ok((Token::Name(&text[..word]), word));
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text)?,
        [b'"', ..] => string(text)?,
        [b'\'', rest @ ..] => vector(rest)?,
        _ => {
            let sign = SIGNS.split(' ').find(|sign| text.starts_with(sign.as_bytes()));
            let sign = sign.ok_or_else(|| format!("{} has no meaning here", text[..1].escape_ascii()))?;
            return Ok((Token::Sign(sign), sign.len()));
        }
    };
    Ok((Token::Literal(value), length))
}

/// A number is a float, unless it ends in `i` or is a whole one that no float can hold.
fn number(text: &[u8]) -> Result<(Value, usize), String> {
    let is_hex = matches!(text, [b'0', b'x' | b'X', ..]);
    let is_exponents = |at: usize| b"+-".contains(&text[at]) && b"eE".contains(&text[at - 1]) && !is_hex;
    let length = (0..text.len()).take_while(|&at| is_in_name(text[at]) || text[at] == b'.' || is_exponents(at)).count();
    let word = text[..length].to_str_lossy();
    let (digits, is_int) = word.strip_suffix('i').map_or((&*word, false), |digits| (digits, true));
    let whole = if is_hex { i64::from_str_radix(&digits[2..], 16) } else { digits.parse() };
    let value = match whole {
        Ok(whole) if is_int || whole as f32 as i64 != whole => Some(Value::Int(whole)),
        Ok(whole) => Some(Value::Float(whole as f32)),
        Err(_) => word.strip_suffix('f').unwrap_or(&word).parse().ok().map(Value::Float),
    };
    Ok((value.ok_or_else(|| format!("{word:.32} is not a number"))?, length))
}

fn string(text: &[u8]) -> Result<(Value, usize), String> {
    let (mut bytes, mut rest) = (Vec::new(), &text[1..]);
    loop {
        let byte;
        (byte, rest) = match rest {
            [] | [b'\\'] => return Err("this string has no closing \"".to_owned()),
            [b'"', rest @ ..] => return Ok((Value::text(&bytes), text.len() - rest.len())),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte @ (b'"' | b'\\' | b'\''), rest @ ..] => (*byte, rest),
            [b'\\', byte, ..] => return Err(format!("this string has the unknown escape \\{}", Shown(&[*byte]))),
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}

fn vector(rest: &[u8]) -> Result<(Value, usize), String> {
    let (inside, _) = rest.split_once_str("'").ok_or("this vector has no closing '")?;
    let parts: Option<Vec<f32>> = inside.to_str_lossy().split_whitespace().map(|part| part.parse().ok()).collect();
    match parts.as_deref() {
        Some(&[x, y, z]) => Ok((Value::Vector(Vec3::new(x, y, z)), inside.len() + 2)),
        _ => Err("a vector is three numbers, as in '0 0 1', and a string stands between \" and \"".to_owned()),
    }
}
