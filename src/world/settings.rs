//! What a server is to play, and where those things are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::Source;
use crate::analysis::Module;
use crate::format::SizeLimits;
use crate::profile::Mode;
use crate::target::Target;
use crate::vm::Config;

/// What happens when a listed addon is missing, is refused or faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFault {
    /// The game ends with an error.
    #[default]
    Stop,
    /// It is reported, and the game goes on without it.
    Disable,
}

/// What a server is to play.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The game.
    pub base: Source,
    /// Its addons, in order. Mutators follow the rest, alphabetically.
    pub addons: Vec<Source>,
    /// The game folders. Later ones win.
    pub folders: Vec<PathBuf>,
    /// The one folder that QuakeC may read and write.
    pub data_folder: Option<PathBuf>,
    /// The one folder that games are saved in and loaded from. It is made by the first save.
    pub saves_folder: Option<PathBuf>,
    /// The first map: a file, or a name in the game folders. Without one, it is the built-in arena.
    pub map: Option<PathBuf>,
    /// A file of entities to use in place of the first map's.
    pub entities: Option<PathBuf>,
    /// How many player slots there are, up to [`Self::MAX_PLAYERS`].
    pub players: usize,
    /// How many of them simulated players take.
    pub bots: usize,
    /// Whether other players will join.
    pub expects_clients: bool,
    /// The source of all randomness.
    pub seed: u64,
    /// Cvars to set before anything is loaded.
    pub cvars: Vec<(Vec<u8>, Vec<u8>)>,
    /// The VM's engine and limits.
    pub config: Config,
    /// The limits on files.
    pub sizes: SizeLimits,
    /// What a failing addon does.
    pub on_fault: OnFault,
    /// How to profile the game from the loading of its first level on.
    pub profile: Option<Mode>,
    /// Pairs of progs: wherever one equal to the first is read, the second is played.
    #[doc(hidden)]
    pub stand_ins: Vec<(Arc<Module>, Arc<Module>)>,
    /// Whether an addon is reloaded when its files change.
    pub watch: bool,
    /// The engine whose rules the game plays by. It then faults wherever that engine stops.
    pub target: Target,
}

impl Settings {
    /// A client's scoreboard has room for no more.
    pub const MAX_PLAYERS: usize = 255;

    /// Settings that play a game in the built-in arena, with eight empty slots.
    pub fn new(base: Source) -> Self {
        Self {
            base,
            addons: Vec::new(),
            folders: Vec::new(),
            data_folder: None,
            saves_folder: None,
            map: None,
            entities: None,
            players: 8,
            bots: 0,
            expects_clients: false,
            seed: 0,
            cvars: Vec::new(),
            config: Config::default(),
            sizes: SizeLimits::default(),
            on_fault: OnFault::Stop,
            stand_ins: Vec::new(),
            watch: false,
            target: Target::Multiprogs,
            profile: None,
        }
    }

    pub(super) fn has_players(&self) -> bool {
        self.bots > 0 || self.expects_clients
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
