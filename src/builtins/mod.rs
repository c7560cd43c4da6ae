//! The builtins that need no world: maths, strings, entity searches, cvars and files.
//!
//! A host embeds a [`State`], implements [`Services`] and calls [`register`]. [`Standalone`] is such a host.

mod angles;
mod buffers;
mod clock;
mod console;
mod cvars;
mod entities;
mod files;
mod maths;
mod memory;
mod numbers;
mod objects;
mod random;
mod reflection;
pub(crate) mod rehearsal;
#[cfg(feature = "snapshots")]
mod saving;
mod standalone;
mod strings;
mod support;
mod tables;

use std::path::PathBuf;

pub(crate) use angles::{angle_vectors, orientation, vector_angles, vector_yaw};
pub(crate) use cvars::parse_number;
pub use cvars::{Cvar, CvarId, Cvars, CvarsFull};
pub(crate) use entities::copy_entity;
pub(crate) use files::is_device;
pub(crate) use numbers::{parse_float, parse_int, parse_vector, push_fixed, push_float};
#[doc(hidden)]
pub use objects::find_object;
pub(crate) use objects::{OBJECT_FIELDS, describe_object};
pub use random::Random;
pub(crate) use reflection::push_entity;
#[cfg(feature = "snapshots")]
pub use saving::SavedState;
pub use standalone::Standalone;

use crate::disk::Disk;
use crate::value::Entity;
use crate::vm::{Host, Linker};

/// Adds every builtin of this module to a linker. A host with a world then registers its own `remove`, `objerror` and
/// `copyentity` over the plain ones.
pub fn register<H: Services>(linker: &mut Linker<H>) {
    console::register(linker);
    clock::register(linker);
    cvars::register(linker);
    maths::register(linker);
    strings::register(linker);
    entities::register(linker);
    reflection::register(linker);
    objects::register(linker);
    buffers::register(linker);
    tables::register(linker);
    memory::register(linker);
    files::register(linker);
}

/// What a piece of printed text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// For the console: `print`, `eprint`, `coredump`.
    Console,
    /// From `dprint`. Sent only while the cvar `developer` is set.
    Developer,
}

/// What the builtins need from a host.
pub trait Services: Host {
    /// The state that the host embeds.
    fn state(&mut self) -> &mut State;
    /// Takes what the QuakeC prints: raw Quake text, in pieces that need not be whole lines.
    fn print(&mut self, channel: Channel, text: &[u8]);
    /// Takes console text from `localcmd`, to be run later. A command may arrive in several pieces.
    fn queue_command(&mut self, text: &[u8]);
    /// The game's maps, as `maps/NAME.bsp`. QuakeC may list them, but not read them.
    fn maps(&self) -> Vec<String> {
        Vec::new()
    }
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
    /// The Unix time that `strftime` gives when `time` is 0. A host that runs in real time sets it for each level.
    pub start_date: i64,
    pub(crate) disk: Disk,
    /// Where strings are put together.
    scratch: Vec<u8>,
    axes: Option<maths::AxisGlobals>,
    tokens: strings::Tokens,
    buffers: buffers::Buffers,
    tables: tables::Tables,
    lasting_table: tables::Table,
    files: files::Files,
    journals: files::Journals,
    quota: support::Quota,
}

impl State {
    /// A state with no cvars and no data folder.
    pub fn new(seed: u64) -> Self {
        let mut state = Self::default();
        state.random = Random::new(seed);
        state
    }

    /// Closes the files and drops the buffers of a level. Call it before the state goes to another VM.
    ///
    /// It returns a warning for each file that could not be saved.
    pub fn end_level(&mut self) -> Vec<String> {
        let failures = self.close_files();
        (self.tokens, self.buffers, self.tables, self.files) = Default::default();
        self.quota = support::Quota { used: self.lasting_table.bytes };
        failures
    }

    /// Notes everything that builtins can change here and in the data folder. The result puts it all back, and gives
    /// a warning for each file that it cannot. Dropping it keeps the changes.
    pub fn checkpoint(&self) -> impl FnOnce(&mut Self) -> Vec<String> + use<> {
        // Every field is named, so that a new one does not compile until it is placed. No builtin changes these.
        let Self {
            data_folder: _,
            start_date: _,
            disk: _,
            scratch: _,
            axes: _,
            journals: _,
            cvars,
            random,
            tokens,
            buffers,
            tables,
            lasting_table,
            files,
            quota,
        } = self;
        let of_level = (tokens.clone(), buffers.clone(), tables.clone(), files.clone(), quota.clone());
        let lasting = (cvars.clone(), random.clone(), lasting_table.clone());
        let undo_writes = self.note_writes();
        move |state| {
            (state.tokens, state.buffers, state.tables, state.files, state.quota) = of_level;
            (state.cvars, state.random, state.lasting_table) = lasting;
            undo_writes(state)
        }
    }

    /// About how many nanoseconds a [checkpoint](Self::checkpoint) takes.
    pub fn checkpoint_cost(&self) -> usize {
        /// The time that copying a cvar takes, besides its text.
        const CVAR_COST: usize = 100;
        self.quota.used + self.cvars.iter().map(|cvar| CVAR_COST + cvar.text.len() / 8).sum::<usize>()
    }

    /// Sets the values of hash tables that are declared as entities, and are gone, to the world.
    pub fn forget_entities(&mut self, is_gone: &dyn Fn(Entity) -> bool) {
        let tables = self.tables.slots.iter_mut().flatten().chain([&mut self.lasting_table]);
        tables.for_each(|table| table.forget_entities(is_gone));
    }
}

/// Saves the files that QuakeC left open.
impl Drop for State {
    fn drop(&mut self) {
        self.close_files();
    }
}
