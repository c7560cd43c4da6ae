//! Makes a tree of tokens.
//!
//! Precedence is QuakeC's: `&` and `|` bind as tightly as `*`, and `!` takes a whole comparison, so `!flags & 512` means
//! what it does in a game. But `&&` binds more tightly than `||`, and an assignment takes all that follows it.

use super::error::{Error, Span};
use super::syntax::{Kind, Name, Node, Operator};
use super::tokens::{Token, split};
use super::value::Value;
use crate::text::Shown;

const MAX_BYTES: usize = 4096;
/// Parsing and evaluating both recurse.
const MAX_NESTING: usize = 64;
/// The binary operators, those that bind most loosely first.
const LEVELS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%", "&", "|", "^", "<<", ">>"]];
const COMPARISONS: usize = 2;
const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

type Parsed = Result<Node, Error>;

pub(super) fn parse(text: &[u8]) -> Parsed {
    if text.len() > MAX_BYTES {
        return Err(Error::at(&(MAX_BYTES..text.len()), format!("an expression may have {MAX_BYTES} bytes")));
    }
    let mut parser = Parser { text, tokens: split(text)?, next: 0, nesting: 0 };
    let root = parser.sequence()?;
    if parser.peek().0 == Token::End { Ok(root) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    text: &'a [u8],
    tokens: Vec<(Token<'a>, Span)>,
    /// It never passes the last token.
    next: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &(Token<'a>, Span) {
        &self.tokens[self.next]
    }

    fn take(&mut self, signs: &[&str]) -> Option<Operator> {
        let &(Token::Sign(sign), ref span) = self.peek() else { return None };
        let operator = signs.contains(&sign).then(|| Operator(sign, span.clone()))?;
        self.next += 1;
        Some(operator)
    }

    fn require(&mut self, sign: &str) -> Result<(), Error> {
        self.take(&[sign]).map(drop).ok_or_else(|| self.expected(sign))
    }

    fn name(&mut self) -> Result<(Vec<u8>, Span), Error> {
        let (Token::Name(name), span) = self.peek().clone() else { return Err(self.expected("a name")) };
        self.next += 1;
        Ok((name.to_vec(), span))
    }

    fn expected(&self, what: &str) -> Error {
        match self.peek() {
            (Token::End, span) => Error::at(span, format!("expected {what} at the end")),
            (_, span) => Error::at(span, format!("expected {what} before {:.32}", Shown(&self.text[span.clone()]))),
        }
    }

    /// A node that reaches from `start` to the last token taken.
    fn node(&self, start: usize, kind: Kind) -> Parsed {
        let (span, height) = (start..self.tokens[self.next - 1].1.end, kind.height());
        if height > MAX_NESTING { Err(too_deep(&span)) } else { Ok(Node { kind, span, height }) }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Result<Box<Node>, Error> {
        if self.nesting == MAX_NESTING {
            return Err(too_deep(&self.peek().1));
        }
        self.nesting += 1;
        let node = parse(self)?;
        self.nesting -= 1;
        Ok(Box::new(node))
    }

    fn sequence(&mut self) -> Parsed {
        let mut node = self.assignment()?;
        while self.take(&[","]).is_some() {
            let next = self.assignment()?;
            node = self.node(node.span.start, Kind::Sequence(node.into(), next.into()))?;
        }
        Ok(node)
    }

    fn assignment(&mut self) -> Parsed {
        let left = Box::new(self.binary(0)?);
        let start = left.span.start;
        let kind = if self.take(&["?"]).is_some() {
            let then = self.nested(Self::assignment)?;
            self.require(":")?;
            Kind::Choice(left, then, self.nested(Self::assignment)?)
        } else if let Some(Operator(sign, span)) = self.take(&ASSIGNMENTS) {
            let operator = (sign != "=").then(|| Operator(&sign[..sign.len() - 1], span));
            Kind::Assign(operator, left, self.nested(Self::assignment)?)
        } else {
            return Ok(*left);
        };
        self.node(start, kind)
    }

    /// Operands with the operators of this level, or of tighter ones, between them.
    fn binary(&mut self, loosest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some((level, operator)) =
            (loosest..LEVELS.len()).find_map(|level| Some((level, self.take(LEVELS[level])?)))
        {
            let right = self.nested(|parser| parser.binary(level + 1))?;
            left = self.node(left.span.start, Kind::Binary(operator, left.into(), right))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let Some(Operator(sign, span)) = self.take(&["!", "-", "+", "~", "++", "--"]) else { return self.postfix() };
        let operand = self.nested(|parser| if sign == "!" { parser.binary(COMPARISONS) } else { parser.unary() })?;
        let operator = Operator(&sign[..1], span.clone());
        if sign.len() == 1 {
            return self.node(span.start, Kind::Unary(operator, operand));
        }
        let one = self.node(span.start, Kind::Literal(Value::Float(1.0)))?;
        self.node(span.start, Kind::Assign(Some(operator), operand, one.into()))
    }

    fn postfix(&mut self) -> Parsed {
        let mut node = self.primary()?;
        while let Some(Operator(sign, span)) = self.take(&[".", "[", "(", "++", "--"]) {
            let (start, left) = (node.span.start, Box::new(node));
            let kind = match sign {
                "." if self.take(&["("]).is_some() => Kind::Indirect(left, self.enclosed(")")?),
                "." => self.name().map(|(name, span)| Kind::Member(left, name, span))?,
                "[" => Kind::Index(left, self.enclosed("]")?),
                "(" => Kind::Call(left, self.list(")")?),
                _ => Kind::Step(Operator(&sign[..1], span), left),
            };
            node = self.node(start, kind)?;
        }
        Ok(node)
    }

    fn primary(&mut self) -> Parsed {
        let (token, span) = self.peek().clone();
        if !matches!(token, Token::Name(_) | Token::Literal(_) | Token::Sign("(" | "[" | ".")) {
            return Err(self.expected("a value"));
        }
        self.next += 1;
        let kind = match token {
            Token::Name(name) if self.take(&["::"]).is_none() => Kind::Name(Name { progs: None, name: name.to_vec() }),
            Token::Name(progs) => Kind::Name(Name { progs: Some(progs.to_vec()), name: self.name()?.0 }),
            Token::Literal(value) => Kind::Literal(value),
            Token::Sign("(") => self.enclosed(")")?.kind,
            // This is how a field is printed.
            Token::Sign(".") => Kind::Name(Name { progs: None, name: self.name()?.0 }),
            _ => match self.list("]")? {
                parts if parts.len() == 3 => Kind::Vector(parts),
                _ => return Err(Error::at(&span, "a vector has three parts")),
            },
        };
        self.node(span.start, kind)
    }

    fn enclosed(&mut self, closing: &str) -> Result<Box<Node>, Error> {
        let node = self.nested(Self::sequence)?;
        self.require(closing).map(|()| node)
    }

    fn list(&mut self, closing: &str) -> Result<Vec<Node>, Error> {
        let mut nodes = Vec::new();
        while self.take(&[closing]).is_none() {
            if !nodes.is_empty() && self.take(&[","]).is_none() {
                return Err(self.expected(&format!(", or {closing}")));
            }
            nodes.push(*self.nested(Self::assignment)?);
        }
        Ok(nodes)
    }
}

fn too_deep(span: &Span) -> Error {
    Error::at(span, format!("operations may nest only {MAX_NESTING} deep"))
}
