//! The mutators that come with multiprogs. Their sources are in progs/mutators.

use std::sync::Arc;

use super::{Addon, Manifest, Origin};
use crate::analysis::Module;

/// A mutator that comes with multiprogs.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    /// The stem of its files.
    pub name: &'static str,
    /// Its `.dat` file.
    pub progs: &'static [u8],
    /// Its `.toml` file.
    pub manifest: &'static [u8],
}

macro_rules! built_in {
    ($($name:literal),+) => {
        [$(BuiltIn {
            name: $name,
            progs: include_bytes!(concat!("../../../progs/mutators/", $name, ".dat")),
            manifest: include_bytes!(concat!("../../../progs/mutators/", $name, ".toml")),
        }),+]
    };
}

impl BuiltIn {
    /// All of them, alphabetically.
    pub const ALL: [Self; 6] = built_in!["admin", "double_damage", "force_field", "instagib", "low_gravity", "vampire"];

    /// The one with this name, in any letter case and with or without what joins its words.
    pub fn named(name: &str) -> Option<Self> {
        let letters = |name: &str| name.replace(['_', '-', ' '], "").to_ascii_lowercase();
        Self::ALL.into_iter().find(|built_in| letters(built_in.name) == letters(name))
    }

    /// Verifies it.
    pub fn addon(&self) -> Addon {
        let module = Module::load(&format!("{}.dat", self.name), self.progs, None).expect("its progs is valid");
        let manifest = Manifest::parse(&format!("{}.toml", self.name), self.manifest).expect("its manifest is valid");
        Addon::new(Arc::new(module), Some(manifest), Origin::Named).expect("its hooks are valid")
    }
}
