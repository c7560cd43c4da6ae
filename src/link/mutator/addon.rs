//! One progs with what it declares.

use std::sync::Arc;

use super::declared::{self, Declared, DeclaredEvent};
use super::error::{AddonError, Cause};
use super::manifest::{Entry, Manifest};
use crate::analysis::Module;
use crate::link::{ProgsId, Sharing};

/// How an addon came to be loaded, which decides its place before manifests adjust it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "snapshots", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Origin {
    /// It came with the map, and is first.
    Map,
    /// It was listed by its file, or loaded by `addprogs`. These follow, in the order given.
    Listed,
    /// It was enabled by its name. These are last, alphabetically.
    Named,
}

impl Origin {
    /// What addons are sorted by. Those of one rank stay as they were given.
    pub(crate) fn rank(self, name: &str) -> (Self, Option<String>) {
        (self, (self == Self::Named).then(|| name.to_ascii_lowercase()))
    }
}

/// A progs that is loaded beside a game, with what it declares.
#[derive(Clone, Debug)]
pub struct Addon {
    /// Its code.
    pub module: Arc<Module>,
    /// The `NAME.toml` beside it.
    pub manifest: Option<Manifest>,
    /// How it came to be loaded.
    pub origin: Origin,
    /// Its `wrap__` and `on__` functions, in the order of their definitions.
    pub hooks: Vec<Declared>,
    /// The events that it raises, by calling a `var` function `event__NAME`.
    pub(crate) events: Vec<DeclaredEvent>,
    /// Whether it declares a `game__NAME`.
    pub(crate) has_game_names: bool,
}

impl Addon {
    /// Finds what a progs declares. Call this before linking it: a stripped mutator gets a better message here.
    pub fn new(module: Arc<Module>, manifest: Option<Manifest>, origin: Origin) -> Result<Self, AddonError> {
        let (hooks, events) = declared::find(&module).map_err(|cause| AddonError::new(&module, cause))?;
        let has_game_names = module.game_names().next().is_some();
        let addon = Self { module, manifest, origin, hooks, events, has_game_names };
        addon.check_settings().map(|()| addon)
    }

    /// Like [`Self::new`], with the manifest that the progs was read with.
    pub(crate) fn of(module: Arc<Module>, origin: Origin) -> Result<Self, AddonError> {
        let manifest = Self::manifest_of(&module)?;
        Self::new(module, manifest, origin)
    }

    pub(crate) fn manifest_of(module: &Module) -> Result<Option<Manifest>, AddonError> {
        module.manifest().map(|text| Manifest::beside(module, text)).transpose()
    }

    pub(crate) fn plain(module: Arc<Module>) -> Self {
        Self {
            module,
            manifest: None,
            origin: Origin::Listed,
            hooks: Vec::new(),
            events: Vec::new(),
            has_game_names: false,
        }
    }

    /// The stem of its file's name.
    pub fn name(&self) -> &str {
        self.module.name()
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    /// Whether it declares hooks, events or the game's names, or has a manifest. Any other is a plain FTE addon.
    pub fn is_mutator(&self) -> bool {
        !self.hooks.is_empty() || !self.events.is_empty() || self.has_game_names || self.manifest.is_some()
    }

    pub(crate) fn sharing(&self) -> Sharing {
        if self.is_mutator() || self.origin == Origin::Map { Sharing::SystemGlobals } else { Sharing::Plain }
    }

    /// Whether its manifest allows a hook to match nothing.
    pub(crate) fn is_optional(&self, hook: &Declared) -> bool {
        let names_it = |entry: &Entry| {
            let name = entry.text.as_bytes();
            *name == *hook.name || name == self.module.function_name(hook.function)
        };
        self.entries(|manifest| &manifest.optional).iter().any(names_it)
    }

    pub(crate) fn required_addons(&self) -> impl Iterator<Item = &Entry> {
        self.entries(|manifest| &manifest.requires).iter().filter(|entry| !entry.is_file())
    }

    /// One of its manifest's lists, which is empty if it has no manifest.
    pub(crate) fn entries(&self, list: impl FnOnce(&Manifest) -> &Vec<Entry>) -> &[Entry] {
        self.manifest.as_ref().map_or(&[], |manifest| list(manifest))
    }

    pub(crate) fn error_at(&self, entry: &Entry, cause: Cause) -> AddonError {
        AddonError { place: Some(Box::new(entry.place.clone())), ..AddonError::new(&self.module, cause) }
    }
}

/// An addon in a [`Lineup`](super::Lineup).
#[derive(Clone, Debug)]
pub struct Member {
    /// Which progs it is. Here that only tells members apart.
    pub progs: ProgsId,
    /// What it is.
    pub addon: Arc<Addon>,
}
