//! The values of keys, as id's engine reads them into fields.

use crate::builtins::parse_float;
use crate::value::Vec3;

/// The engine reads no further into a vector's text.
const MAX_VECTOR_BYTES: usize = 127;

/// Every space ends a component, so two in a row enclose a zero.
pub fn field_vector(value: &[u8]) -> Vec3 {
    let mut components = value[..value.len().min(MAX_VECTOR_BYTES)].split(|&byte| byte == b' ');
    [(); 3].map(|()| components.next().map_or(0.0, parse_float) as f32).into()
}

/// `\n` is a line feed. Any other character after a backslash is lost.
pub fn field_text(value: &[u8]) -> Vec<u8> {
    let mut bytes = value.iter().copied();
    let next = || match bytes.next()? {
        b'\\' if bytes.next() == Some(b'n') => Some(b'\n'),
        byte => Some(byte),
    };
    std::iter::from_fn(next).collect()
}
