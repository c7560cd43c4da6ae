//! Why a merge is refused, and what it warns of.

use std::fmt::Display;

use foldhash::HashSet;

use crate::analysis::Module;
use crate::analysis::trace::Site;
use crate::check::{Finding, Rule};
use crate::format::FormatError;
use crate::isa::Opcode;
use crate::link::mutator::AddonError;
use crate::link::{LinkError, ProgsId, Unit};
use crate::text::Shown;
use crate::world;

/// How many refusals a message lists.
const MOST_SHOWN: usize = 20;

/// Why a game and its addons were not merged.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum MergeError {
    #[error(transparent)]
    Unreadable(Box<world::Error>),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error("{}", lines(.0))]
    Addons(Vec<AddonError>),
    #[error("{}", lines(.0))]
    Inexpressible(Vec<Refusal>),
    #[error("{file} was compiled for {game}, which {engine} does not run")]
    Game { file: String, game: String, engine: String },
    #[error("{file} has no worldspawn, where the addons would be started; only a server's game can be merged")]
    NoWorldspawn { file: String },
    #[error("the merged progs needs {used} {what}, and {engine} has room for {limit}")]
    TooLarge { what: &'static str, used: u32, limit: u32, engine: String },
    #[error("function {function} has a jump of over 32767 statements, which version 6 cannot hold; split it")]
    LongJump { function: String },
    #[error(
        "{base} already holds {addon}, whose hooks would run twice; merge the plain game, with all its addons at once"
    )]
    AlreadyHeld { base: String, addon: String },
    #[error("{0}")]
    Setting(String),
    #[error(
        "{place}: `{name}` cannot persist, as the game and its addons leave too few {store} alone: it needs {needed}, and \
         {left} can be had; name it in `optional` too, if the mutator can do without that"
    )]
    NoRoomToPersist { place: String, name: String, store: &'static str, needed: usize, left: usize },
    #[error(
        "{place}: `{name}` cannot persist in a merged game, as {cause}; engines carry only numbers from level to level, so \
         assign it only constants, or keep a number in its place"
    )]
    TextCannotPersist { place: String, name: String, cause: String },
    #[error("there are {count} mutators, and a cvar has bits for {limit}")]
    TooManyMutators { count: usize, limit: usize },
    #[error("the merged progs cannot be written: {0}")]
    Format(#[from] FormatError),
}

/// A place in a progs, as its author would look for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{within}")]
pub(super) struct Location {
    /// The name that the progs was loaded under, safe to print.
    pub file: String,
    pub statement: u32,
    /// The function, with the source file and line if the progs has line numbers, and otherwise the statement.
    within: String,
}

impl Location {
    pub(super) fn of(module: &Module, Site { function, statement }: Site) -> Self {
        let line = module.source_line(function, statement).map(|(file, line)| format!("{}:{line}", Shown(file)));
        let function = match module.function_name(function) {
            b"" => function.to_string(),
            name => Shown(name).to_string(),
        };
        Self::new(module.file_name().escape_debug().to_string(), Some(&function), statement, line)
    }

    fn new(file: String, function: Option<&str>, statement: u32, line: Option<String>) -> Self {
        let position = line.unwrap_or_else(|| format!("statement {statement}"));
        let within = function.map(|function| format!(": function {function} ({position})")).unwrap_or_default();
        Self { file, statement, within }
    }
}

/// Something that plain bytecode cannot say or that would fail, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {reason}")]
pub struct Refusal {
    pub(super) location: Location,
    pub(super) reason: Reason,
}

impl Refusal {
    pub(super) fn new(module: &Module, site: Site, reason: Reason) -> Self {
        Self { location: Location::of(module, site), reason }
    }

    pub(super) fn of_finding(Finding { rule, message, location, .. }: &Finding) -> Self {
        let line = location.source.as_ref().map(|source| format!("{}:{}", source.file, source.line));
        let (function, statement) = (location.function.as_deref(), location.statement.unwrap_or(0));
        // A finding on a whole file may begin with its name.
        let message = message.strip_prefix(&format!("{}: ", location.file)).unwrap_or(message);
        let reason = Reason::Rule { rule: *rule, message: message.to_owned() };
        Self { location: Location::new(location.file.clone(), function, statement, line), reason }
    }
}

/// What plain bytecode cannot say, or a rule of `check` has found.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(super) enum Reason {
    #[error("{builtin} joins a name at run time; pass the whole name as one string")]
    JoinedName { builtin: &'static str },
    #[error("{builtin} is given too few arguments")]
    MissingArguments { builtin: &'static str },
    #[error("it asks for the pointer \"{name}\", which plain bytecode does not have; use externvalue and externset")]
    Address { name: String },
    #[error("it uses the builtin {builtin} as a value; only a direct call of it can be merged")]
    IndirectCall { builtin: String },
    #[error("it uses the opcode {opcode}, which {engine} lacks; compile it for the standard target")]
    Opcode { opcode: Opcode, engine: String },
    #[error("the opcode {opcode} reaches a global by a computed number, and merging moves an addon's globals")]
    ComputedGlobal { opcode: Opcode },
    #[error("it reads or writes a vector of which only a part is shared with another progs")]
    SplitVector,
    #[error("{message} [{rule}]")]
    Rule { rule: Rule, message: String },
    #[error("it hooks the event `{event}`, which only multiprogs raises; its manifest may call the hook optional")]
    HostEvent { event: &'static str },
    #[error("it loads {name}, which is a mutator; list that among the addons")]
    LoadsMutator { name: String },
    #[error(
        "when it loads {name} is known only at run time, and manifests also move addons; list it, and do not load it"
    )]
    UncertainOrder { name: String },
}

fn lines(all: &[impl Display]) -> String {
    let mut lines: Vec<String> = all.iter().take(MOST_SHOWN).map(ToString::to_string).collect();
    lines.extend((all.len() > MOST_SHOWN).then(|| format!("and {} more", all.len() - MOST_SHOWN)));
    lines.join("\n")
}

#[derive(Debug, Default)]
pub(super) struct Diagnostics {
    /// A reason is given once for a function.
    refused: HashSet<(ProgsId, u32, Reason)>,
    pub refusals: Vec<Refusal>,
    pub warnings: Vec<String>,
}

impl Diagnostics {
    pub(super) fn refuse(&mut self, unit: &Unit, site: Site, reason: Reason) {
        if self.refused.insert((unit.id, site.function, reason.clone())) {
            self.refusals.push(Refusal::new(&unit.module, site, reason));
        }
    }

    pub(super) fn warn(&mut self, unit: &Unit, site: Site, warning: impl Display) {
        self.warnings.push(format!("{}: {warning}", Location::of(&unit.module, site)));
    }
}
