//! Why an expression has no value.

use std::ops::Range;

use crate::vm::Fault;

/// Some bytes of an expression.
pub(super) type Span = Range<usize>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// It is wrong, whatever state the game is in. Columns count from 1.
    #[error("column {column}: {message}")]
    Mistake { column: usize, message: String },
    /// It names a player or an entity that is not there now.
    #[error("column {column}: {message}")]
    Absent { column: usize, message: String },
    /// A function that it called has faulted.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Error {
    pub(super) fn at(span: &Span, message: impl Into<String>) -> Self {
        Self::Mistake { column: span.start + 1, message: message.into() }
    }

    pub(super) fn absent(span: &Span, message: String) -> Self {
        Self::Absent { column: span.start + 1, message }
    }

    /// The same, for an expression that so many bytes precede on its line.
    pub(crate) fn after(mut self, bytes: usize) -> Self {
        if let Self::Mistake { column, .. } | Self::Absent { column, .. } = &mut self {
            *column += bytes;
        }
        self
    }
}
