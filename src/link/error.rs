use std::fmt::{self, Display};

use crate::analysis::trace::Site;
use crate::analysis::{Game, Module};
use crate::text::Shown;
use crate::value::Type;

/// Why a progs could not be linked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {refusal}", file.escape_debug())]
#[non_exhaustive]
pub struct LinkError {
    /// The name that the file was loaded under.
    pub file: String,
    /// What does not fit.
    pub refusal: Box<Refusal>,
}

impl LinkError {
    pub(super) fn new(module: &Module, refusal: Refusal) -> Self {
        Self { file: module.file_name().to_owned(), refusal: Box::new(refusal) }
    }
}

/// Something in a progs that does not fit those before it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Refusal {
    #[error(
        "it was compiled for CRC {crc} ({}), and {} for CRC {base_crc} ({}){}",
        Game::of(*crc), base_file.escape_debug(), Game::of(*base_crc),
        difference.as_ref().map(|difference| format!("; {difference}")).unwrap_or_default()
    )]
    Crc { crc: u16, base_crc: u16, base_file: String, difference: Option<String> },
    #[error("the field {name} has type {ty} here, and {other_ty} in {}", other_file.escape_debug())]
    FieldType { name: String, ty: Type, other_ty: Type, other_file: String },
    #[error("the {ty} field {name} needs its words side by side, and an earlier progs has placed some of them apart")]
    FieldSplit { name: String, ty: Type },
    #[error(
        "it adds {words} words of fields in one piece, and only {room} fit once entities exist; load it before the map"
    )]
    FieldRoom { words: u32, room: u32 },
    #[error("the shared global {name} has type {ty} here, and {other_ty} in {}", other_file.escape_debug())]
    SharedType { name: String, ty: Type, other_ty: Type, other_file: String },
    #[error(
        "the definitions of its strings were stripped, so they cannot be linked; \
         compile it with -O2, or add -Ono-constant_names_strings"
    )]
    StrippedStrings,
    #[error("the definition of its extern function {name} was stripped; compile it with -O0")]
    StrippedExtern { name: String },
    #[error("its extern function {name} is in no progs loaded before it{suggestion}")]
    UnresolvedExtern { name: String, suggestion: String },
    #[error(
        "{used} uses game__{name}, and {} has no {name}{}", base_file.escape_debug(),
        if suggestion.is_empty() { "; if it can do without, list that under `optional` in its manifest" } else { suggestion }
    )]
    AbsentName { name: String, used: Used, base_file: String, suggestion: String },
    #[error("{used} uses {name} as {ty}, and in {} it is {other_ty}", base_file.escape_debug())]
    NameType { name: String, used: Used, ty: String, other_ty: String, base_file: String },
    #[error("{used} writes {name}, which is a constant in {}{help}", base_file.escape_debug())]
    ConstantWritten { name: String, used: Used, base_file: String, help: String },
    #[error("{name} stands for the game's, so declare it as `var`, with no value or body of its own")]
    NotAVariable { name: String },
    #[error("{used} calls a `var` function whose definition was stripped; compile it with -O2, not -O3")]
    StrippedVariable { used: Used },
    #[error("{used} needs {what}, which the {game} game {} does not have", base_file.escape_debug())]
    OtherFamily { what: String, used: Used, game: Game, base_file: String },
    #[error("with it there would be {total} {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, total: usize, limit: usize },
}

/// The statement of an addon that is at fault. It is shown as its function's name, with the line if that is known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Used {
    /// The index of the function.
    pub function: u32,
    /// The number of the statement.
    pub statement: u32,
    shown: Box<str>,
}

impl Used {
    pub(super) fn at(module: &Module, Site { function, statement }: Site) -> Self {
        let name = match module.function_name(function) {
            b"" => format!("function {function}"),
            name => Shown(name).to_string(),
        };
        let line = module.source_line(function, statement).map(|(file, line)| format!(" ({}:{line})", Shown(file)));
        Self { function, statement, shown: (name + &line.unwrap_or_default()).into() }
    }
}

impl Display for Used {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}
