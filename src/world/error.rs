//! Why a game cannot start or go on.

use super::console::ConsoleFull;
use super::entity_text::EntityTextError;
use super::files::FileError;
use super::map::BspError;
use super::saves::SaveError;
use crate::analysis::LoadError;
use crate::builtins::CvarsFull;
use crate::link::mutator::AddonError;
use crate::vm::{self, Fault};

/// Why a game cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{name} is in none of the game folders{suggestion}")]
    NotFound { name: String, suggestion: String },
    #[error("{file} is in none of the game folders, and no built-in mutator has that name{help}")]
    NoMutator { file: String, help: String },
    #[error("{game} already holds {addon}, whose hooks would run twice")]
    AlreadyHeld { game: String, addon: String },
    #[error("{file}: {cause}")]
    Map { file: String, cause: BspError },
    #[error("{file}: {cause}")]
    Entities { file: String, cause: EntityTextError },
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{file} is {kind}, and there is no world for it here: only NetQuake and QuakeWorld server games run")]
    NoWorld { file: String, kind: String },
    #[error(transparent)]
    Vm(#[from] vm::Error),
    #[error("cannot {action} {file}: {cause}")]
    Save { action: &'static str, file: String, cause: Box<SaveError> },
    #[error(transparent)]
    Cvars(#[from] CvarsFull),
    #[error(transparent)]
    Console(#[from] ConsoleFull),
}

impl From<AddonError> for Error {
    fn from(error: AddonError) -> Self {
        Self::Vm(error.into())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Vm(fault.into())
    }
}
