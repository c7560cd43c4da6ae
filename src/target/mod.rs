//! What each engine has, and what it fails on.
//!
//! `engines` describes each engine once, as data: its limits in Rust, and its builtins, extensions, cvars and entry
//! points in a text file. `run`, `check`, `merge` and `profile` all ask that description, through [`Target`]. What an
//! engine stops on while it plays is in `rules`. docs/engines.md gives the versions, and how each was verified.

pub(crate) mod builtins;
pub(crate) mod capacity;
mod description;
mod engines;
mod features;
mod inventory;
pub(crate) mod rules;

/// An engine that a game is meant to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// This one.
    #[default]
    Multiprogs,
    /// FTE, the only other one that loads addons.
    Fte,
    /// QuakeSpasm 0.95.1, which Debian 12 has.
    QuakeSpasm,
    /// DarkPlaces.
    DarkPlaces,
    /// id's own servers, for NetQuake and for QuakeWorld.
    Vanilla,
    /// QuakeSpasm 0.96.3.
    QuakeSpasm096,
    /// Ironwail, a fork of QuakeSpasm.
    Ironwail,
    /// vkQuake, a fork of QuakeSpasm with most of QSS's extensions.
    VkQuake,
    /// QuakeSpasm-Spiked.
    Qss,
}

impl Target {
    pub(crate) const ALL: [Self; 9] = [
        Self::Multiprogs,
        Self::Fte,
        Self::QuakeSpasm,
        Self::DarkPlaces,
        Self::Vanilla,
        Self::QuakeSpasm096,
        Self::Ironwail,
        Self::VkQuake,
        Self::Qss,
    ];
}
