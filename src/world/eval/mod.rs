//! The expression language of the console and of tests.
//!
//! An [`Expression`] is parsed once, without a game. Its names are looked up each time that it is evaluated, so it
//! outlives a change of level and a reload. A name is a field, a global of the game or of an addon, or a cvar, in that
//! order. `addon::name` works in a merged game as in a live one.

mod calls;
mod error;
mod evaluator;
mod names;
mod operators;
mod parser;
mod place;
mod pure;
mod signature;
mod syntax;
mod tokens;
mod value;

pub(crate) use error::Error;
use evaluator::Evaluator;
pub(crate) use names::setting;
use syntax::{Kind, Node};
pub(crate) use value::Value;

use super::Game;
use crate::text::Shown;

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    text: Box<[u8]>,
    root: Node,
}

/// Whether a condition holds, and the values that decided it.
pub(crate) struct Verdict {
    pub holds: bool,
    /// Lines such as `left: 80 (player(1).health)`.
    pub reasons: Vec<String>,
}

impl Expression {
    pub(crate) fn parse(text: &[u8]) -> Result<Self, Error> {
        Ok(Self { root: parser::parse(text)?, text: text.into() })
    }

    /// Evaluates it with its assignments and calls.
    pub(crate) fn run(&self, game: &mut Game) -> Result<Value, Error> {
        Evaluator::new(game).value(&self.root)
    }

    /// Runs it as a condition.
    pub(crate) fn judge(&self, game: &mut Game) -> Result<Verdict, Error> {
        let mut evaluator = Evaluator::new(game);
        evaluator.operands = Some(Vec::new());
        let holds = evaluator.condition(&self.root)?;
        let operands = evaluator.operands.unwrap_or_default();
        let reasons = operands.into_iter().map(|(role, span, value)| {
            let source = Shown(&self.text[span]).to_string();
            if source == value { format!("{role:>5}: {value}") } else { format!("{role:>5}: {source} is {value}") }
        });
        Ok(Verdict { holds, reasons: reasons.collect() })
    }

    /// Whether the last thing that it does is to assign.
    pub(crate) fn is_assignment(&self) -> bool {
        let last = if let Kind::Sequence(_, last) = &self.root.kind { last } else { &self.root };
        matches!(last.kind, Kind::Assign(..) | Kind::Step(..))
    }
}
