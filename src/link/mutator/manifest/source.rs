//! Reads the values in a manifest's text, and says where they are.

use std::ops::Range;

use foldhash::HashSet;
use toml::Spanned;
use toml::de::{DeString, DeValue};

use crate::link::mutator::{AddonError, Cause, ManifestSpan};
use crate::text::suggestion;

/// One item of a list in a manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What it says.
    pub text: String,
    /// Where.
    pub place: ManifestSpan,
}

impl Entry {
    /// Whether it names a file, which has a folder or an extension, and not a mutator.
    pub fn is_file(&self) -> bool {
        self.text.contains(['/', '\\', '.'])
    }
}

pub(super) struct Source<'a> {
    file: &'a str,
    text: &'a str,
    line_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub(super) fn new(file: &'a str, text: &'a str) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { file, text, line_starts }
    }

    /// A number is taken as it is written, since `version = 1.10` is meant as text.
    pub(super) fn text(&self, value: &Spanned<DeValue>) -> Result<String, AddonError> {
        match value.get_ref() {
            DeValue::String(text) if !text.contains(char::is_control) => Ok(text.to_string()),
            DeValue::String(_) => Err(self.error(value.span(), "expected one line of plain text")),
            DeValue::Integer(_) | DeValue::Float(_) => Ok(self.text[value.span()].to_owned()),
            other => Err(self.error(value.span(), format!("expected text in quotes, not this {}", other.type_str()))),
        }
    }

    /// A lone item stands for a list of one.
    pub(super) fn list(&self, value: &Spanned<DeValue>) -> Result<Vec<Entry>, AddonError> {
        let entry = |item: &Spanned<DeValue>| Ok(Entry { text: self.text(item)?, place: self.place(item.span()) });
        match value.get_ref() {
            DeValue::Array(items) => items.iter().map(entry).collect(),
            _ => Ok(vec![entry(value)?]),
        }
    }

    /// A list of QuakeC's names, without repeats. A field may be written with its dot.
    pub(super) fn names(&self, value: &Spanned<DeValue>) -> Result<Vec<Entry>, AddonError> {
        let (mut names, mut seen) = (Vec::new(), HashSet::default());
        for Entry { text, place } in self.list(value)? {
            let name = text.trim();
            let name = name.strip_prefix('.').unwrap_or(name);
            if name.is_empty() || name.contains([' ', ',']) {
                return Err(self.error(place.span, "expected one name; write several as [\"first\", \"second\"]"));
            }
            if seen.insert(name.to_owned()) {
                names.push(Entry { text: name.to_owned(), place });
            }
        }
        Ok(names)
    }

    /// The error for a key that is none of `keys`.
    pub(super) fn unknown_key(&self, key: &Spanned<DeString>, keys: &[&str]) -> AddonError {
        let unknown = key.get_ref().to_ascii_lowercase();
        let near = suggestion(unknown.as_bytes(), keys.iter().map(|key| key.as_bytes()));
        let help = if near.is_empty() { format!("; the keys are {}", keys.join(", ")) } else { near };
        self.error(key.span(), format!("unknown key `{}`{help}", unknown.escape_debug()))
    }

    pub(super) fn place(&self, span: Range<usize>) -> ManifestSpan {
        let line = self.line_starts.partition_point(|&start| start <= span.start);
        let column = self.text.get(self.line_starts[line - 1]..span.start).map_or(0, |before| before.chars().count());
        ManifestSpan { file: self.file.to_owned(), line: line as u32, column: column as u32 + 1, span }
    }

    pub(super) fn error(&self, span: Range<usize>, cause: impl Into<String>) -> AddonError {
        let cause = Box::new(Cause::Manifest(cause.into().replace(char::is_control, " ")));
        let place = Some(Box::new(self.place(span)));
        AddonError { file: self.file.to_owned(), place, function: None, source: None, cause }
    }
}
