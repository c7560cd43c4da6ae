//! A command, split into words.

use bstr::ByteSlice;

pub(crate) struct Words<'a> {
    words: Vec<&'a [u8]>,
    /// For each word, the text from its start on.
    rests: Vec<&'a [u8]>,
}

impl<'a> Words<'a> {
    /// Splits a command at its spaces, except between quotation marks.
    pub(crate) fn split(mut text: &'a [u8]) -> Self {
        let (mut words, mut rests) = (Vec::new(), Vec::new());
        while let Some(start) = text.iter().position(|&byte| byte > b' ') {
            rests.push(&text[start..]);
            let word;
            (word, text) = match &text[start..] {
                [b'"', quoted @ ..] => quoted.split_once_str("\"").unwrap_or((quoted, b"")),
                bare => bare.split_at(bare.iter().position(|&byte| byte <= b' ').unwrap_or(bare.len())),
            };
            words.push(word);
        }
        Self { words, rests }
    }

    /// A word, or nothing if there are too few. Word 0 names the command.
    pub(crate) fn get(&self, index: usize) -> &'a [u8] {
        self.words.get(index).copied().unwrap_or_default()
    }

    /// The command that starts at a later word.
    pub(super) fn tail(&self, first: usize) -> Self {
        Self { words: self.words[first..].to_vec(), rests: self.rests[first..].to_vec() }
    }

    /// The text from a word on, as it was given.
    pub(crate) fn rest(&self, first: usize) -> &'a [u8] {
        self.rests.get(first).copied().unwrap_or_default().trim_ascii_end()
    }

    pub(crate) fn argument_count(&self) -> usize {
        self.words.len().saturating_sub(1)
    }

    /// The words from `first` on, with spaces between them.
    pub(crate) fn joined(&self, first: usize) -> Vec<u8> {
        bstr::join(" ", self.words.iter().skip(first))
    }

    /// The command as one line, with quotation marks around the words that need them.
    pub(crate) fn line(&self) -> Vec<u8> {
        let needs_quotes = |word: &[u8]| word.is_empty() || word.iter().any(|&byte| byte <= b' ');
        let quoted =
            |word: &&[u8]| if needs_quotes(word) { bstr::concat([b"\"", *word, b"\""]) } else { word.to_vec() };
        bstr::join(" ", self.words.iter().map(quoted))
    }

    pub(super) fn is(&self, name: &str) -> bool {
        self.get(0).eq_ignore_ascii_case(name.as_bytes())
    }
}
