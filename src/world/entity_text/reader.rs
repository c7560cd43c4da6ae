//! Splits entity text into tokens, and those into entities.

use bstr::{BString, ByteSlice};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while1};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::delimited;
use nom::{IResult, Parser};

use crate::target::rules::Hazard;
use crate::text::Shown;

/// These are tokens of their own. So is a colon, unless it is inside a word.
const PUNCTUATION: &[u8] = b"{}()'";
/// How many of a text's flaws are told.
const MAX_WARNINGS: usize = 8;

/// Something that is wrong in entity text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
#[non_exhaustive]
pub struct EntityTextError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong there.
    pub problem: String,
    /// What other engines take it for, and the text that stands where an entity should start.
    pub(in crate::world) hazard: Hazard,
    pub(in crate::world) found: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct EntityText {
    /// Keys and their values, in the text's order.
    pub pairs: Vec<(BString, BString)>,
}

impl EntityText {
    /// The last value given for a key, or nothing.
    pub fn get(&self, key: &str) -> &[u8] {
        let pair = self.pairs.iter().rfind(|(own, _)| own.trim_ascii().eq_ignore_ascii_case(key.as_bytes()));
        pair.map_or(&[], |(_, value)| value.trim_ascii())
    }

    pub(crate) fn is(&self, classname: &str) -> bool {
        self.get("classname").eq_ignore_ascii_case(classname.as_bytes())
    }
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a [u8],
    /// Where it starts.
    at: usize,
    is_quoted: bool,
}

impl Token<'_> {
    /// id's parser looks no further, so even a quotation that starts with a brace counts as one.
    fn starts_with(&self, brace: u8) -> bool {
        self.text.first() == Some(&brace)
    }

    fn shown(&self) -> Shown<'_> {
        Shown(&self.text[..self.text.len().min(40)])
    }
}

pub(super) struct Reader<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    /// Where the first quotation that spans lines starts. That is allowed, but the likely cause of a later error.
    first_long_quote: Option<usize>,
    /// Where the first flaws are, and what they are.
    flaws: Vec<(usize, String)>,
    untold: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text, first_long_quote: None, flaws: Vec::new(), untold: 0 }
    }

    /// Adds entities to a list, as far as the text can be read.
    pub(super) fn read_into(&mut self, entities: &mut Vec<EntityText>) -> Result<(), EntityTextError> {
        while let Some(token) = self.token() {
            if !token.starts_with(b'{') {
                let found = token.shown().to_string();
                let problem = match token.starts_with(b'}') {
                    true => "this } closes no entity".to_owned(),
                    false => format!("expected {{ to start an entity, found \"{found}\""),
                };
                return Err(EntityTextError { found, ..self.error(token.at, Hazard::StrayText, problem) });
            }
            self.check_brace(token);
            let entity = self.entity(token.at)?;
            if !entities.is_empty() && entity.is("worldspawn") {
                self.flaw(token.at, || "this worldspawn is not the first entity, so it is not the world".into());
            }
            entities.push(entity);
        }
        if entities.is_empty() {
            self.flaw(0, || "there are no entities".into());
        }
        Ok(())
    }

    /// What was malformed in the text that has been read.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let told = self.flaws.iter().map(|(at, flaw)| format!("line {}: {flaw}", self.line_of(*at)));
        told.chain((self.untold > 0).then(|| format!("{} more places are malformed", self.untold)))
    }

    fn entity(&mut self, opened: usize) -> Result<EntityText, EntityTextError> {
        const UNCLOSED: &str = "this entity has no closing }";
        let (mut pairs, mut has_met_another) = (Vec::new(), false);
        loop {
            let key = self.token().ok_or_else(|| self.error(opened, Hazard::OpenEntity, UNCLOSED))?;
            if key.starts_with(b'}') {
                self.check_brace(key);
                return Ok(EntityText { pairs });
            }
            let is_opening = |token: Token<'_>| !token.is_quoted && token.starts_with(b'{');
            has_met_another |= is_opening(key);
            let next = self.token();
            let Some(value) = next.filter(|value| value.is_quoted || !value.starts_with(b'}')) else {
                let hazard = if next.is_none() { Hazard::OpenEntity } else { Hazard::KeyWithoutValue };
                return Err(match has_met_another {
                    true => self.error(opened, hazard, UNCLOSED),
                    false => self.error(key.at, hazard, format!("the key \"{}\" has no value", key.shown())),
                });
            };
            has_met_another |= is_opening(value);
            self.check_pair(key, value);
            pairs.push((key.text.into(), value.text.into()));
        }
    }

    fn check_brace(&mut self, token: Token<'_>) {
        if token.is_quoted {
            self.flaw(token.at, || format!("the quotation \"{}\" counts as a brace", token.shown()));
        }
    }

    /// Notes a pair that is unlikely to be what its author meant.
    fn check_pair(&mut self, key: Token<'_>, value: Token<'_>) {
        let is_stray = |token: &Token<'_>| !token.is_quoted && token.text.find_byteset(b"{()'\"").is_some();
        let problem = if [key, value].iter().any(is_stray) {
            "a quotation mark or bracket is out of place"
        } else if key.text.contains(&b'\n') || key.text.trim_ascii().is_empty() {
            "a quotation mark or a key is missing"
        } else if !value.is_quoted && self.text[key.at..value.at].contains(&b'\n') && key.is_quoted {
            "a value is missing"
        } else {
            return;
        };
        self.flaw(key.at, || format!("{problem}, so the key \"{}\" gets the value \"{}\"", key.shown(), value.shown()));
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let start = blanks(self.rest).map_or(self.rest, |(rest, _)| rest);
        let (at, is_quoted) = (self.text.len() - start.len(), start.starts_with(b"\""));
        let text;
        (text, self.rest) = match start {
            [] => return None,
            [b'/', b'*', ..] => {
                self.flaw(at, || "this comment has no closing */, so it hides the rest".into());
                return None;
            }
            [b'"', rest @ ..] => rest.split_once_str("\"").unwrap_or((rest, &[])),
            [first, ..] if *first == b':' || PUNCTUATION.contains(first) => start.split_at(1),
            _ => start
                .split_at(start.iter().take_while(|&&byte| !is_blank(byte) && !PUNCTUATION.contains(&byte)).count()),
        };
        if text.contains(&b'\n') {
            self.first_long_quote.get_or_insert(at);
        }
        Some(Token { text, at, is_quoted })
    }

    fn flaw(&mut self, at: usize, describe: impl FnOnce() -> String) {
        if self.flaws.len() < MAX_WARNINGS { self.flaws.push((at, describe())) } else { self.untold += 1 }
    }

    fn line_of(&self, at: usize) -> usize {
        self.text[..at].find_iter("\n").count() + 1
    }

    fn error(&self, at: usize, hazard: Hazard, problem: impl Into<String>) -> EntityTextError {
        let mut problem = problem.into();
        if let Some(quote) = self.first_long_quote {
            problem += &format!("; is a quotation mark missing on line {}?", self.line_of(quote));
        }
        EntityTextError { line: self.line_of(at), problem, hazard, found: String::new() }
    }
}

/// id's parser compares signed bytes, so the upper half of the font is white space too.
fn is_blank(byte: u8) -> bool {
    byte.cast_signed() <= b' '.cast_signed()
}

/// White space and comments.
fn blanks(input: &[u8]) -> IResult<&[u8], usize> {
    let line_comment = recognize((tag("//"), take_till(|byte| byte == b'\n')));
    let block_comment = delimited(tag("/*"), take_until("*/"), tag("*/"));
    many0_count(alt((take_while1(is_blank), line_comment, block_comment))).parse(input)
}
