//! Verifies a progs once, and works out what the linker and both engines need to know about it.

mod addressed;
mod arrays;
mod code;
mod copies;
mod debug;
mod error;
mod escapes;
mod game_names;
pub(crate) mod headers;
pub(crate) mod inference;
mod leftovers;
mod module;
pub(crate) mod outline;
mod prefixes;
mod symbols;
mod system;
mod tables;
pub(crate) mod trace;
mod usage;

pub(crate) use addressed::POINTS_TO_GLOBAL;
pub(crate) use debug::Parameter;
pub use error::{LoadError, Problem};
pub(crate) use leftovers::CopiedWords;
pub use module::Module;
pub(crate) use prefixes::{AUTOCVAR_PREFIX, GAME_PREFIX, SPAWN_PREFIX, class_of, other_spawn_name};
pub(crate) use symbols::{AXES, FieldDecl, Symbol, vector_of};
pub use system::Game;
pub(crate) use tables::{MAX_ENTITY_WORDS, MAX_NAME_BYTES, name_at};
pub(crate) use usage::Usage;
