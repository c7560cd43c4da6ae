//! The files of a game.

pub(crate) mod archive;
mod error;
pub(crate) mod folders;
mod package;

pub(crate) use archive::archive_key;
pub use error::FileError;
pub(crate) use folders::{GameFiles, read_file};
pub(crate) use package::{Package, is_bomb, is_game_progs};
