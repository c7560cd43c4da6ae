//! Console variables.

mod autocvars;
mod builtins;

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

pub(super) use self::builtins::register;
use super::numbers::split_sign;

/// The time that hashing, comparing or parsing a byte takes.
const COST_PER_BYTE: usize = 4;
/// How much memory all cvars together may take.
const MAX_BYTES: usize = 16 << 20;

/// A handle on a cvar, valid for the life of the [`Cvars`] that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CvarId(u32);

/// A console variable.
#[derive(Clone, Debug)]
pub struct Cvar {
    /// Its name, as first spelled.
    pub name: Box<[u8]>,
    /// Its value as text.
    pub text: Vec<u8>,
    /// Its value as a number.
    pub value: f32,
    /// The default, if the host or the game has defined it and not merely set it.
    pub default: Option<Box<[u8]>>,
    version: u64,
}

/// There is no room for a cvar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cvars take more than the limit of {} MiB", MAX_BYTES >> 20)]
pub struct CvarsFull;

/// All console variables. Their names ignore letter case, and none is ever removed.
///
/// ```
/// let mut cvars = multiprogs::builtins::Cvars::default();
/// let gravity = cvars.define("sv_gravity", "800");
/// cvars.set("SV_Gravity", "100.5")?;
/// assert_eq!(cvars.value(gravity), 100.5);
/// # Ok::<(), multiprogs::builtins::CvarsFull>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cvars {
    all: Vec<Cvar>,
    by_name: HashTable<CvarId>,
    hasher: RandomState,
    bytes: usize,
    /// How many of the first are the engine's own.
    engines: usize,
    /// That of the cvar which changed last.
    version: u64,
}

impl Cvars {
    /// Gives a cvar its default, which also becomes its value unless it was set earlier.
    pub fn define(&mut self, name: impl AsRef<[u8]>, default: impl AsRef<[u8]>) -> CvarId {
        let (name, default) = (name.as_ref(), default.as_ref());
        let id = self.find(name).unwrap_or_else(|| self.add(name, default));
        let cvar = &mut self.all[id.0 as usize];
        if cvar.default.is_none() {
            cvar.default = Some(default.into());
            self.bytes += default.len();
        }
        id
    }

    /// Gives a cvar a new default and that value, for a host that stands in for another engine.
    pub(crate) fn redefine(&mut self, name: &str, default: &str) {
        if let Ok(id) = self.set(name, default) {
            self.bytes -= self.all[id.0 as usize].default.take().map_or(0, |old| old.len());
            self.define(name, default);
        }
    }

    /// Sets a cvar, creating it if need be.
    pub fn set(&mut self, name: impl AsRef<[u8]>, text: impl AsRef<[u8]>) -> Result<CvarId, CvarsFull> {
        let (name, text) = (name.as_ref(), text.as_ref());
        let Some(id) = self.find(name) else {
            self.check_room(size_of::<Cvar>() + name.len() + text.len())?;
            return Ok(self.add(name, text));
        };
        if self.text(id) != text {
            self.check_room(text.len().saturating_sub(self.text(id).len()))?;
            let cvar = &mut self.all[id.0 as usize];
            self.bytes = self.bytes - cvar.text.len() + text.len();
            self.version = new_version();
            (cvar.text, cvar.value, cvar.version) = (text.to_vec(), parse_number(text), self.version);
        }
        Ok(id)
    }

    /// [Defines](Self::define) a cvar for QuakeC, which may run out of room.
    fn register(&mut self, name: &[u8], default: &[u8]) -> Result<CvarId, CvarsFull> {
        self.check_room(size_of::<Cvar>() + name.len() + 2 * default.len())?;
        Ok(self.define(name, default))
    }

    /// Notes that the cvars so far are the engine's own, and not a game's or a user's.
    pub(crate) fn mark_all_as_engines(&mut self) {
        self.engines = self.all.len();
    }

    pub(crate) fn is_engines(&self, id: CvarId) -> bool {
        (id.0 as usize) < self.engines
    }

    /// The cvar of that name.
    #[inline]
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<CvarId> {
        let name = name.as_ref();
        let has_name = |&id: &CvarId| *self.get(id).name == *name || self.get(id).name.eq_ignore_ascii_case(name);
        self.by_name.find(hash_name(&self.hasher, name), has_name).copied()
    }

    /// All about a cvar.
    #[inline]
    pub fn get(&self, id: CvarId) -> &Cvar {
        &self.all[id.0 as usize]
    }

    /// A cvar's value as a number.
    #[inline]
    pub fn value(&self, id: CvarId) -> f32 {
        self.get(id).value
    }

    /// A cvar's value as text.
    #[inline]
    pub fn text(&self, id: CvarId) -> &[u8] {
        &self.get(id).text
    }

    /// The number in the cvar of that name, or 0 if there is none.
    #[inline]
    pub fn value_of(&self, name: impl AsRef<[u8]>) -> f32 {
        self.find(name).map_or(0.0, |id| self.value(id))
    }

    /// The text of the cvar of that name, or nothing if there is none.
    pub fn text_of(&self, name: impl AsRef<[u8]>) -> &[u8] {
        self.find(name).map_or(&[], |id| self.text(id))
    }

    /// Every cvar, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Cvar> {
        self.all.iter()
    }

    fn check_room(&self, more: usize) -> Result<(), CvarsFull> {
        if self.bytes + more > MAX_BYTES { Err(CvarsFull) } else { Ok(()) }
    }

    fn add(&mut self, name: &[u8], text: &[u8]) -> CvarId {
        let id = CvarId(self.all.len() as u32);
        self.version = new_version();
        let (value, version) = (parse_number(text), self.version);
        self.all.push(Cvar { name: name.into(), text: text.to_vec(), value, default: None, version });
        self.bytes += size_of::<Cvar>() + name.len() + text.len();
        let hash = |id: &CvarId| hash_name(&self.hasher, &self.all[id.0 as usize].name);
        self.by_name.insert_unique(hash(&id), id, hash);
        id
    }
}

/// A number that no other value of any cvar has had, so that going back to a copy of the cvars repeats none.
fn new_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Hashes a name in small letters.
#[inline]
fn hash_name(hasher: &RandomState, name: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    for chunk in name.chunks(8) {
        hasher.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte.to_ascii_lowercase())));
    }
    hasher.finish()
}

/// Reads a number as Quake's console does: decimal without an exponent, `0x` hexadecimal or a `'c` character.
/// Whatever follows is ignored, and text that starts otherwise is 0.
pub(crate) fn parse_number(text: &[u8]) -> f32 {
    let (negative, text) = split_sign(text.trim_ascii_start());
    let whole = |digits: &[u8], radix: u32| {
        let digits = digits.iter().map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0.0, 0), |(sum, count), digit| (sum * f64::from(radix) + f64::from(digit), count + 1))
    };
    let magnitude = match text {
        [b'0', b'x' | b'X', digits @ ..] => whole(digits, 16).0,
        [b'\'', character, ..] => f64::from(*character),
        _ => {
            let (units, length) = whole(text, 10);
            let decimals = text[length..].strip_prefix(b".").unwrap_or_default();
            let (fraction, places) = whole(&decimals[..decimals.len().min(64)], 10);
            units + fraction / libm::exp10(places as f64)
        }
    };
    (if negative { -magnitude } else { magnitude }) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_on_the_console() {
        let cases =
            [("800", 800.0), (" -.5x", -0.5), ("0x1F", 31.0), ("'A", 65.0), ("1e3", 1.0), ("0.1", 0.1), ("on", 0.0)];
        for (text, value) in cases {
            assert_eq!(parse_number(text.as_bytes()), value, "{text}");
        }
    }

    #[test]
    fn a_default_does_not_undo_an_earlier_setting() {
        let mut cvars = Cvars::default();
        cvars.set("Skill", "3").unwrap();
        let skill = cvars.define("skill", "1");
        assert_eq!((cvars.value(skill), cvars.get(skill).default.as_deref()), (3.0, Some(&b"1"[..])));
    }

    #[test]
    fn a_refused_value_leaves_the_old_one() {
        let mut cvars = Cvars::default();
        cvars.set("a", "1").unwrap();
        assert_eq!(cvars.set("a", vec![b'2'; MAX_BYTES]), Err(CvarsFull));
        assert_eq!(cvars.text_of("a"), b"1");
    }
}
