//! Of the world.

pub use crate::world::areas::{Areas, Presence};
pub use crate::world::bounds::Bounds;
pub use crate::world::entity_text::EntityText;
pub use crate::world::files::folders::GameFiles;
pub use crate::world::map::{Contents, HullCache, HullSize, LeafSet, Map};

/// The built-in mutator of this name.
pub fn built_in(name: &str) -> crate::Addon {
    crate::world::Source::Mutator(name.into()).addon(&GameFiles::default()).expect("it is built in")
}

/// Adds a package's assets to some files, and gives their names.
pub fn open_package(source: &crate::world::Source, files: &GameFiles) -> Result<Vec<Vec<u8>>, crate::world::Error> {
    source.open(files)?;
    Ok(files.packages().iter().flat_map(|package| package.assets().map(|asset| asset.name.clone())).collect())
}
