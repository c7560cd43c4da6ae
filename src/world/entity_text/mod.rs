//! The text that lists a map's entities: blocks in braces, of keys and values.
//!
//! Published maps have only ever been tested on id's parser, so this one has its quirks.

mod reader;

use std::ops::Deref;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use crate::builtins::parse_float;
use crate::text::decoded;
use crate::value::Vec3;
use reader::Reader;
pub use reader::{EntityText, EntityTextError};

/// id's engine reads no further into a vector's text.
const MAX_VECTOR_BYTES: usize = 127;

impl EntityText {
    #[cfg(feature = "internals")]
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, EntityTextError> {
        let mut entities = Vec::new();
        Reader::new(&Reading::Forgiving.text_of(file)).read_into(&mut entities).map(|()| entities)
    }
}

/// How closely a list is held to what other engines would make of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// For a game's own files, which other engines read too.
    Exact,
    /// For a list written for this server: letter case and Windows' line ends make no difference.
    Forgiving,
}

impl Reading {
    fn text_of(self, file: &[u8]) -> Vec<u8> {
        let text = decoded(file);
        let text = &text[..text.find_byte(0).unwrap_or(text.len())];
        // A lone carriage return is a glyph of Quake's font, unless it is what the text's lines end with.
        let starts_with_brace = |line: &[u8]| matches!(line.trim_ascii_start(), [b'{' | b'}', ..]);
        match self {
            _ if !text.contains(&b'\n') && text.split_str("\r").skip(1).any(starts_with_brace) => {
                text.replace("\r", "\n")
            }
            Self::Forgiving => text.replace("\r\n", "\n"),
            Self::Exact => text.to_vec(),
        }
    }
}

/// The entities that a level starts with.
#[derive(Clone)]
pub(super) struct EntityList {
    entities: Arc<[EntityText]>,
    reading: Reading,
    pub warnings: Vec<String>,
    /// The file and the error at which reading stopped, if it did not reach the end.
    pub damage: Option<(String, EntityTextError)>,
}

impl EntityList {
    /// Reads the content of the file that messages call `file`.
    pub(super) fn read(file: String, bytes: &[u8], reading: Reading) -> Self {
        let text = reading.text_of(bytes);
        let mut reader = Reader::new(&text);
        let mut entities = Vec::new();
        let damage = reader.read_into(&mut entities).err().map(|cause| (file.clone(), cause));
        let warnings = reader.warnings().map(|warning| format!("{file}: {warning}")).collect();
        Self { entities: entities.into(), reading, warnings, damage }
    }

    /// Other entities, to be read in the same way.
    pub(super) fn holding(&self, entities: &[EntityText]) -> Self {
        Self { entities: entities.into(), reading: self.reading, warnings: Vec::new(), damage: None }
    }

    /// Whether names may be in any letter case. They may where no other engine would find the world.
    pub(super) fn ignores_case(&self) -> bool {
        let is_world =
            |(key, value): &(BString, BString)| key.trim_ascii_end() == b"classname" && value == "worldspawn";
        self.reading == Reading::Forgiving || !self.iter().flat_map(|entity| &entity.pairs).any(is_world)
    }
}

impl Deref for EntityList {
    type Target = [EntityText];

    fn deref(&self) -> &[EntityText] {
        &self.entities
    }
}

/// A vector as id's engine reads it into a field. Every space ends a component, so two in a row enclose a zero.
pub(crate) fn field_vector(value: &[u8]) -> Vec3 {
    let mut components = value[..value.len().min(MAX_VECTOR_BYTES)].split(|&byte| byte == b' ');
    [(); 3].map(|()| components.next().map_or(0.0, parse_float) as f32).into()
}

/// A string as id's engine reads it. `\n` is a line feed. Any other character after a backslash is lost.
pub(crate) fn field_text(value: &[u8]) -> Vec<u8> {
    let mut bytes = value.iter().copied();
    let next = || match bytes.next()? {
        b'\\' if bytes.next() == Some(b'n') => Some(b'\n'),
        byte => Some(byte),
    };
    std::iter::from_fn(next).collect()
}
