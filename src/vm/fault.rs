//! What goes wrong while QuakeC runs, and how it is shown.

use std::fmt::{self, Display};

use crate::analysis::LoadError;
use crate::link::mutator::AddonError;
use crate::link::{LinkError, ProgsId};
use crate::text::Shown;
use crate::value::{Func, Type};

/// The longest cycle of frames that a backtrace folds, and how many lines it has at most.
const LONGEST_FOLDED_CYCLE: usize = 8;
const MAX_LINES: usize = 40;

/// The result of running QuakeC or a builtin.
pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// Why a VM could not be made, a progs not be loaded, or a name not be found.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("{path:?}: {cause}")]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A progs is damaged.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A global, field or function is missing, or is not what was asked for.
    #[error("{0}")]
    Lookup(String),
    /// A progs does not fit the others. Nothing has changed.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// An addon's hooks or manifest do not fit the game or the other addons. Nothing has changed.
    #[error(transparent)]
    Addon(#[from] AddonError),
    /// An addon cannot be switched as asked. Nothing has changed.
    #[error("{0}")]
    Refused(String),
    /// QuakeC that runs on loading failed.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The limits add up to more memory than a VM can address.
    #[error("the limits on entities, strings and the heap add up to more than 2 GiB")]
    LimitsTooHigh,
    /// The system would not reserve the VM's address space.
    #[error("cannot reserve memory for the VM: {0}")]
    Memory(std::io::Error),
    /// [`Engine::Jit`](super::Engine::Jit) was asked of a build without it.
    #[error("this build has no JIT")]
    NoJit,
}

impl Error {
    pub(crate) fn wrong_type(what: &str, name: &[u8], declared: Type, wanted: Type) -> Self {
        Self::Lookup(format!("the {what} {} has type {declared}, not {wanted}", Shown(name)))
    }
}

/// The sort of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// A null function was called.
    NullCall,
    /// Something that is no function was called.
    BadFunction,
    /// A builtin was called that the host lacks.
    MissingBuiltin,
    /// Something that is no entity was used as one.
    BadEntity,
    /// Something that is no field was used as one.
    BadField,
    /// A pointer led outside what QuakeC may reach.
    BadPointer,
    /// An index was outside its array.
    BadIndex,
    /// The loop budget ran out.
    Runaway,
    /// Calls nested too deeply.
    Depth,
    /// Another limit was reached.
    Limit,
    /// A builtin failed, or the QuakeC called `error`.
    Builtin,
    /// The game did what plain hosting allows, and the engine whose rules it plays by does not.
    Target,
}

/// One call in a backtrace. Its text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The function that was called.
    pub function: Func,
    /// Its name.
    pub name: String,
    /// Its arguments as they were passed, each as `name = value`.
    pub arguments: Vec<String>,
    /// Where it stood, unless it is a builtin.
    pub position: Option<Position>,
}

/// A place in QuakeC.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The progs.
    pub progs: ProgsId,
    /// The name that the progs was loaded under.
    pub file: String,
    /// The statement in that progs.
    pub statement: u32,
    /// The source file and line, if the progs has line numbers.
    pub source: Option<(String, u32)>,
}

/// An error that ended a call, with its QuakeC backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(pub(super) Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Details {
    pub kind: FaultKind,
    pub message: String,
    /// What `self` was.
    pub this: Option<String>,
    pub frames: Vec<Frame>,
}

impl Fault {
    /// The failure of a builtin. The VM adds the backtrace.
    pub fn new(message: impl Display) -> Self {
        Self::of(FaultKind::Builtin, message)
    }

    /// A limit that was reached.
    pub fn limit(message: impl Display) -> Self {
        Self::of(FaultKind::Limit, message)
    }

    /// A fault of any sort.
    #[cold]
    pub fn of(kind: FaultKind, message: impl Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), this: None, frames: Vec::new() }))
    }

    /// Adds what another engine makes of it.
    pub(crate) fn with_objection(mut self, objection: &str) -> Self {
        self.0.message = format!("{}; {objection}", self.0.message);
        self
    }

    pub(super) fn bad_pointer(access: &str, address: u32) -> Self {
        let what = if address == 0 { "a null pointer".to_owned() } else { format!("the pointer {address:#x}") };
        Self::of(
            FaultKind::BadPointer,
            format!("{access} through {what}, which leads to nothing that QuakeC may {access}"),
        )
    }

    /// Its sort.
    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    /// What went wrong, without the backtrace.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The calls that were running, the innermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.0.frames
    }

    /// The progs of the innermost QuakeC that was running.
    pub fn progs(&self) -> Option<ProgsId> {
        self.frames().iter().find_map(|frame| Some(frame.position.as_ref()?.progs))
    }
}

impl std::error::Error for Fault {}

/// Lets a builtin fail with `?` on any operation of the VM.
impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Fault(fault) => fault,
            other => Self::new(other),
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        let mut lines = Vec::new();
        let mut rest = self.frames();
        while !rest.is_empty() {
            let (length, repeats) = leading_cycle(rest);
            lines.extend(rest[..length].iter().map(Frame::to_string));
            match (length, repeats) {
                (_, 0) => {}
                (1, _) => lines.push(format!("... the same call {repeats} more times")),
                _ => lines.push(format!("... the same {length} calls {repeats} more times")),
            }
            rest = &rest[length * (1 + repeats)..];
        }
        if lines.len() > MAX_LINES {
            let hidden = MAX_LINES / 2..lines.len() - MAX_LINES / 2;
            lines.splice(hidden.clone(), [format!("... {} more lines", hidden.len())]);
        }
        lines.extend(self.0.this.iter().map(|this| format!("self = {this}")));
        lines.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

/// How many frames at the start are worth folding, and how often they then repeat.
fn leading_cycle(frames: &[Frame]) -> (usize, usize) {
    let same = |a: &Frame, b: &Frame| a.function == b.function && a.position == b.position;
    let repeats =
        |length: usize| frames.iter().zip(frames.iter().skip(length)).take_while(|(a, b)| same(a, b)).count() / length;
    (1..=LONGEST_FOLDED_CYCLE)
        .map(|length| (length, repeats(length)))
        .find(|&(_, repeats)| repeats > 1)
        .unwrap_or((1, 0))
}

impl Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.position {
            Some(position) => write!(f, "in {}({}) at {position}", self.name, self.arguments.join(", ")),
            None => write!(f, "in the builtin {}", self.name),
        }
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.source {
            write!(f, "{file}:{line}, ")?;
        }
        write!(f, "{} statement {}", self.file, self.statement)
    }
}
