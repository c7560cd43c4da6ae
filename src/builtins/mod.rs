//! The builtins that need no world: maths, strings, entity searches, cvars and files.
//!
//! A host embeds a [`State`], implements [`Services`] and calls `register`.

mod cvars;
mod random;

use std::path::PathBuf;

pub use cvars::{Cvar, CvarId, Cvars, CvarsFull, parse_number};
pub use random::Random;

/// What a piece of printed text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// For the console: `print`, `eprint`, `coredump`.
    Console,
    /// From `dprint`. Sent only while the cvar `developer` is set.
    Developer,
}

/// What the builtins need from a host.
pub trait Services {
    /// The state that the host embeds.
    fn state(&mut self) -> &mut State;
    /// Takes what the QuakeC prints: raw Quake text, in pieces that need not be whole lines.
    fn print(&mut self, channel: Channel, text: &[u8]);
    /// Takes console text from `localcmd`, to be run later. A command may arrive in several pieces.
    fn queue_command(&mut self, text: &[u8]);
}

/// What the builtins keep between calls. It outlives a level.
#[derive(Debug, Default)]
pub struct State {
    /// The console variables.
    pub cvars: Cvars,
    /// The source of `random()`.
    pub random: Random,
    /// The one folder that QuakeC may read and write, created at the first write. Without one, no file opens.
    pub data_folder: Option<PathBuf>,
}

impl State {
    /// A state with no cvars and no data folder.
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), ..Self::default() }
    }

    /// Closes the files and drops the buffers of a level. Call it before the state goes to another VM.
    pub fn end_level(&mut self) {}
}
