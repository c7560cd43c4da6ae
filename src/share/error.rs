//! Why a mutator cannot be made, packed or installed.

use crate::merge::MergeError;
use crate::world::{self, files::FileError};

/// Why a mutator cannot be made, packed or installed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ShareError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    World(#[from] world::Error),
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error(
        "`{name}` cannot name a mutator: use up to {limit} letters, digits, `_` and `-`, starting with a letter or a \
         digit, and no name that engines load as a game, such as `progs`"
    )]
    BadName { name: String, limit: usize },
    #[error("{path} is there already, and is left as it is")]
    Exists { path: String },
    #[error("{path} is not a folder")]
    NoFolder { path: String },
    #[error("{folder} is no game folder: it has no progs.dat, loose or in a pak")]
    NoGame { folder: String },
    #[error("{file} is a mutator: name its game first, as in `install id1 {file}`")]
    NotAGame { file: String },
    #[error(
        "{folder} is the shareware game, which engines refuse to start once it has another pak; \
         `--target darkplaces` and `--target fte` do not mind"
    )]
    Shareware { folder: String },
    #[error("{engine} would not play a new pak in {folder}: {reason}")]
    Unplayed { engine: &'static str, folder: String, reason: String },
    #[error(
        "{reason}\n{engine} would not play it; to install it for another engine, give --target with one of {others}"
    )]
    NeedsTarget { engine: &'static str, reason: String, others: String },
    #[error("{first} and {second} are both the mutator {name}: name only one")]
    Twice { name: String, first: String, second: String },
    #[error("{first} and {second} each bring their own {file}")]
    Clash { file: String, first: String, second: String },
    #[error("the pak would have {count} {what}, and engines read up to {limit}")]
    PakTooLarge { what: &'static str, count: usize, limit: usize },
}
