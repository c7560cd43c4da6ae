//! `expect EXPRESSION [within SECONDS]`.

use bstr::ByteSlice;

use super::super::commands::number;
use super::super::words::Words;
use super::{Command, Failure};
use crate::text::Shown;
use crate::world::Server;
use crate::world::eval::{Error, Expression};

const USAGE: &str = "usage: expect EXPRESSION [within SECONDS]";
/// Frames are as long as a float says, so twenty of 0.05 are not quite a second.
const TOLERANCE: f64 = 1e-4;

#[derive(Clone, Debug)]
pub(super) struct Expectation {
    command: Command,
    expression: Expression,
    /// How many bytes precede the expression on its line.
    indent: usize,
    /// In the server's seconds.
    deadline: f64,
}

impl Expectation {
    pub(super) fn new(command: &Command, now: f64) -> Result<Self, Failure> {
        let all = Words::split(&command.text).rest(1);
        let indent = command.indent + command.text.trim_ascii_end().len().saturating_sub(all.len());
        let (source, seconds) = match last_word(all).and_then(|(rest, seconds)| Some((last_word(rest)?, seconds))) {
            Some(((source, word), seconds)) if word.eq_ignore_ascii_case(b"within") && !seconds.contains(&b'"') => {
                (source, number(seconds).filter(|&seconds| seconds >= 0.0))
            }
            _ => (all, Some(0.0)),
        };
        let seconds = seconds.filter(|_| !source.is_empty()).ok_or_else(|| command.failure(USAGE))?;
        let expression = Expression::parse(source).map_err(|error| command.failure(error.after(indent)))?;
        if expression.is_assignment() {
            return Err(command.failure("this assigns, and expects nothing; == compares"));
        }
        Ok(Self { command: command.clone(), expression, indent, deadline: now + f64::from(seconds) })
    }

    /// Whether it is met. That it is not is a failure once its time is up.
    pub(super) fn is_met(&self, server: &mut Server) -> Result<bool, Failure> {
        let has_time = server.seconds() + TOLERANCE < self.deadline;
        match self.expression.judge(&mut server.game) {
            Ok(verdict) if verdict.holds || has_time => Ok(verdict.holds),
            Ok(verdict) => {
                let reasons: String = verdict.reasons.iter().map(|reason| format!("\n  {reason}")).collect();
                Err(self.command.failure(format!("`{}` failed{reasons}", Shown(self.command.text.trim_ascii()))))
            }
            Err(Error::Absent { .. }) if has_time => Ok(false),
            Err(error) => Err(self.command.failure(error.after(self.indent))),
        }
    }
}

/// All but the last word, and that word.
fn last_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let blank = text.rfind_byteset(" \t")?;
    Some((text[..blank].trim_ascii_end(), &text[blank + 1..]))
}
