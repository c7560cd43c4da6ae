//! Which names from a progs can be written in a source file.

use foldhash::HashSet;

use crate::analysis::AXES;
use crate::analysis::headers::{MULTIPROGS, declared};

/// The old fteqcc takes no longer name.
const MAX_NAME_BYTES: usize = 62;
/// What one of the compilers does not take as the name of a field or a builtin.
const KEYWORDS: &str = "asm break case const continue default do else entity float for goto if local noref return \
    string switch typedef var vector void while any_function FTEQCC";

/// The names that have been declared so far.
pub(super) struct Names(HashSet<Vec<u8>>);

impl Names {
    /// Those of `multiprogs.qh` are taken already.
    pub(super) fn new() -> Self {
        Self(declared(MULTIPROGS).map(|(name, _)| name.into()).collect())
    }

    pub(super) fn empty() -> Self {
        Self(HashSet::default())
    }

    pub(super) fn has(&self, name: &[u8]) -> bool {
        self.0.contains(name)
    }

    /// Takes a name that is free and can be declared. A vector also needs those of its components.
    pub(super) fn claim<'a>(&mut self, name: &'a [u8], is_vector: bool) -> Option<&'a str> {
        let components = AXES.iter().filter(|_| is_vector).map(|axis| [name, axis].concat());
        let all: Vec<Vec<u8>> = components.chain([name.to_vec()]).collect();
        let text =
            identifier(name).filter(|_| all.iter().all(|own| identifier(own).is_some() && !self.0.contains(own)))?;
        self.0.extend(all);
        Some(text)
    }
}

/// A name as text, if every compiler reads it as one name. Those that start with `__` are the compilers' own.
pub(super) fn identifier(name: &[u8]) -> Option<&str> {
    let is_word = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.len() <= MAX_NAME_BYTES
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        && !name.starts_with(b"__");
    str::from_utf8(name).ok().filter(|name| is_word && !KEYWORDS.split_whitespace().any(|word| word == *name))
}
