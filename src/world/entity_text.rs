//! The text that lists a map's entities: blocks in braces, of keys and values.

use bstr::ByteSlice;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_until, take_while1};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::files::plain_text;
use crate::text::Shown;

/// Entity text that cannot be understood.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct EntityTextError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong there.
    pub problem: String,
}

/// One entity, as its text describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EntityText {
    /// Keys and their values, in the text's order.
    pub pairs: Vec<(Vec<u8>, Vec<u8>)>,
}

impl EntityText {
    /// Reads a list of entities.
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, EntityTextError> {
        let text = plain_text(file);
        let mut reader = Reader { text: &text, rest: &text, first_long_quote: None };
        let mut entities = Vec::new();
        loop {
            match reader.token()? {
                (_, Token::End) => return Ok(entities),
                (at, Token::Open) => entities.push(reader.entity(at)?),
                (at, Token::Close) => return Err(reader.error(at, "this } closes no entity")),
                (at, Token::Word(word)) => {
                    let word = Shown(&word[..word.len().min(40)]);
                    return Err(reader.error(at, format!("expected {{ to start an entity, found \"{word}\"")));
                }
            }
        }
    }

    /// The last value given for a key, or nothing.
    pub fn get(&self, key: &str) -> &[u8] {
        let pair = self.pairs.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(key.as_bytes()));
        pair.map_or(&[], |(_, value)| value.trim_ascii())
    }

    /// Whether the entity is of this class.
    pub fn is(&self, classname: &str) -> bool {
        self.get("classname").eq_ignore_ascii_case(classname.as_bytes())
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Open,
    Close,
    Word(&'a [u8]),
    End,
}

struct Reader<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    /// Where the first quotation that spans lines starts. That is allowed, but the likely cause of a later error.
    first_long_quote: Option<usize>,
}

impl<'a> Reader<'a> {
    fn entity(&mut self, opened: usize) -> Result<EntityText, EntityTextError> {
        let mut pairs = Vec::new();
        loop {
            let (at, key) = match self.token()? {
                (_, Token::Close) => return Ok(EntityText { pairs }),
                (_, Token::Open | Token::End) => return Err(self.error(opened, "this entity has no closing }")),
                (at, Token::Word(key)) => (at, key.trim_ascii()),
            };
            let (_, Token::Word(value)) = self.token()? else {
                return Err(self.error(at, format!("the key \"{}\" has no value", Shown(&key[..key.len().min(40)]))));
            };
            pairs.push((key.to_vec(), value.to_vec()));
        }
    }

    /// The next token, and where it starts.
    fn token(&mut self) -> Result<(usize, Token<'a>), EntityTextError> {
        let start = blanks(self.rest).map_or(self.rest, |(rest, _)| rest);
        let at = self.text.len() - start.len();
        let token;
        (self.rest, token) = match start {
            [] => (start, Token::End),
            [b'{', rest @ ..] => (rest, Token::Open),
            [b'}', rest @ ..] => (rest, Token::Close),
            [b'/', b'*', ..] => return Err(self.error(at, "this comment has no closing */")),
            _ => {
                word.map(Token::Word).parse(start).map_err(|_| self.error(at, "a closing quotation mark is missing"))?
            }
        };
        if matches!(token, Token::Word(word) if word.contains(&b'\n')) {
            self.first_long_quote.get_or_insert(at);
        }
        Ok((at, token))
    }

    fn error(&self, at: usize, problem: impl Into<String>) -> EntityTextError {
        let line_of = |at: usize| self.text[..at].find_iter("\n").count() + 1;
        let mut problem = problem.into();
        if let Some(quote) = self.first_long_quote {
            problem += &format!("; is a quotation mark missing on line {}?", line_of(quote));
        }
        EntityTextError { line: line_of(at), problem }
    }
}

/// White space and comments.
fn blanks(input: &[u8]) -> IResult<&[u8], usize> {
    let line_comment = recognize((tag("//"), take_till(|byte| byte == b'\n')));
    let block_comment = delimited(tag("/*"), take_until("*/"), tag("*/"));
    many0_count(alt((take_while1(|byte| byte <= b' '), line_comment, block_comment))).parse(input)
}

/// A key or value, in quotation marks or bare.
fn word(input: &[u8]) -> IResult<&[u8], &[u8]> {
    let quoted = delimited(tag("\""), take_till(|byte| byte == b'"'), tag("\""));
    alt((quoted, take_till1(|byte| byte <= b' ' || b"{}\"".contains(&byte)))).parse(input)
}
