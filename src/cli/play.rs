//! What the subcommands that play a game share: their options, and starting and running the game.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, value_parser};

use super::limits::{self, Limit};
use super::locate::{game_for, locate, progs_in};
use super::outcome::{Outcome, wrong_call};
use super::terminal::{Format, Terminal};
use crate::analysis::Module;
use crate::disk::Disk;
use crate::target::Target;
use crate::vm::{Config, Engine, Limits};
use crate::world::{self, OnFault, Output, Server, Settings, Source};

const SAMPLE_GAME: &[u8] = include_bytes!("../../progs/arena/progs.dat");
const SAMPLE_ADDON: &[u8] = include_bytes!("../../progs/addons/double_damage.dat");
const SAMPLE_BOTS: u8 = 4;
const USUAL_PLAYERS: u8 = 8;
/// How long a game is played, in its own seconds, if no number of frames is given.
const USUAL_SECONDS: f64 = 120.0;
/// A shorter run shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// The options of every subcommand that plays a game.
#[derive(Parser, Clone, Debug)]
pub(super) struct PlayOptions {
    /// The game: a progs.dat or its folder [default: that of the game folders, or else the built-in sample game]
    pub progs: Option<PathBuf>,

    /// A game folder, with its pak and pk3 files; repeatable, later ones win [default: the folder of PROGS]
    #[arg(long, value_name = "DIR", help_heading = "What to load")]
    pub game: Vec<PathBuf>,
    /// Load this addon; repeatable
    #[arg(long, value_name = "FILE", help_heading = "What to load")]
    pub addon: Vec<PathBuf>,
    /// Enable mutators/NAME.dat from the game folders, or a built-in mutator; repeatable
    ///
    /// Built in: admin, double_damage, force_field, grapple, horde, instagib, low_gravity, runes, vampire
    #[arg(long, value_name = "NAME", help_heading = "What to load")]
    pub mutator: Vec<String>,
    /// Reload an addon when its files change
    #[arg(long, help_heading = "What to load")]
    pub watch: bool,
    /// A BSP file, or a map in the game folders [default: the built-in arena]
    #[arg(long, value_name = "NAME|FILE", help_heading = "What to load")]
    pub map: Option<PathBuf>,
    /// An entity list that replaces the map's
    #[arg(long, value_name = "FILE", help_heading = "What to load")]
    pub entities: Option<PathBuf>,
    /// The one folder that QuakeC may read and write [default: data in the last game folder]
    #[arg(long, value_name = "DIR", help_heading = "What to load")]
    pub data: Option<PathBuf>,
    /// The one folder for saved games [default: saves in the last game folder, or else in this one]
    #[arg(long, value_name = "DIR", help_heading = "What to load")]
    pub saves: Option<PathBuf>,
    /// Go on with the game that the console saved under this name
    #[arg(long, value_name = "NAME", help_heading = "What to load")]
    pub load: Option<String>,

    /// Stop after this many frames [default: two minutes of game time; never, in serve]
    #[arg(long, value_name = "N", help_heading = "How to play")]
    pub frames: Option<u64>,
    /// The length of a frame [default: the cvar sys_ticrate, which starts at 0.05]
    #[arg(long, value_name = "SECONDS", value_parser = tick, help_heading = "How to play")]
    pub tick: Option<f32>,
    /// Player slots [default: 8, or one for each bot]
    #[arg(long, value_name = "N", help_heading = "How to play")]
    pub players: Option<u8>,
    /// Simulated players [default: none, but 4 in the sample game]
    #[arg(long, value_name = "N", help_heading = "How to play")]
    pub bots: Option<u8>,
    /// The source of all randomness
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "How to play")]
    pub seed: u64,
    /// Set a cvar before loading; repeatable
    #[arg(long, value_name = "CVAR=VALUE", value_parser = assignment, help_heading = "How to play")]
    pub set: Vec<(String, String)>,
    /// Run a console line once the map is up; repeatable
    #[arg(long, value_name = "LINE", help_heading = "How to play")]
    pub exec: Vec<String>,
    /// Play by this engine's rules, and fail wherever it would
    #[arg(long, value_name = "ENGINE", value_enum, ignore_case = true, default_value_t, help_heading = "How to play")]
    pub target: Target,

    /// How QuakeC runs; auto interprets first and compiles what is hot
    #[arg(long, default_value = "auto", value_parser = choice(&ENGINES), help_heading = "The VM")]
    pub engine: Engine,
    /// Roughly how many statements one call into the game may run
    #[arg(long, value_name = "N", default_value_t = Limits::default().loop_budget)]
    #[arg(value_parser = value_parser!(u64).range(1..), help_heading = "The VM")]
    pub loop_budget: u64,
    /// Set a limit, such as entities=4096 or heap-bytes=16M; repeatable. An unknown name lists them all
    #[arg(long, value_name = "NAME=NUMBER", value_parser = Limit::parse, help_heading = "The VM")]
    pub limit: Vec<Limit>,
    /// Report each use of a removed or reused entity, and where it was removed
    #[arg(long, help_heading = "The VM")]
    pub strict: bool,
    /// Name compiled functions for Linux's perf, in /tmp/perf-PID.map
    #[arg(long, help_heading = "The VM")]
    pub perf_map: bool,
    /// What a listed addon that is missing, refused or faulting does [default: stop; disable, in serve]
    #[arg(long, value_parser = choice(&REACTIONS), help_heading = "The VM")]
    pub on_fault: Option<OnFault>,

    /// How the report is written
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

const ENGINES: [(&str, Engine); 3] = [("auto", Engine::Auto), ("jit", Engine::Jit), ("interp", Engine::Interp)];
const REACTIONS: [(&str, OnFault); 2] = [("stop", OnFault::Stop), ("disable", OnFault::Disable)];

pub(super) fn choice<T: Copy + Send + Sync>(table: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let value_of = move |word: String| table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value);
    PossibleValuesParser::new(table.iter().map(|&(name, _)| name)).try_map(move |word| value_of(word).ok_or("unknown"))
}

fn tick(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|seconds| (0.001..=1.0).contains(seconds)).ok_or("expected seconds, from 0.001 to 1")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected CVAR=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl PlayOptions {
    /// What the options ask a server to play. A subcommand may adjust it before it [starts](Self::start) one.
    pub(super) fn settings(&self) -> Outcome<Settings> {
        #[cfg(feature = "jit")]
        if self.perf_map {
            crate::vm::write_perf_map().map_err(|error| format!("the map for perf cannot be written: {error}"))?;
        }
        let (limits, sizes) =
            limits::resolve(&self.limit, Limits { loop_budget: self.loop_budget, ..Limits::default() });
        let (base, folders) = match &self.progs {
            Some(path) => locate(path, &self.game).map(|(base, folders)| (Some(base), folders))?,
            None => (progs_in(&self.game)?, self.game.clone()),
        };
        let is_sample = base.is_none();
        let mut addons: Vec<Source> = self.addon.iter().cloned().map(Source::File).collect();
        addons.extend(self.mutator.iter().cloned().map(Source::MutatorOrPath));
        let base = base.map(|base| game_for(base, &folders, &addons)).transpose()?;
        if is_sample && addons.is_empty() {
            addons.push(embedded("double_damage.dat", SAMPLE_ADDON)?);
        }
        let bots = self.bots.unwrap_or(if is_sample { SAMPLE_BOTS.min(self.players.unwrap_or(u8::MAX)) } else { 0 });
        let players = self.players.unwrap_or(USUAL_PLAYERS.max(bots));
        if bots > players {
            return Err(wrong_call(format!("--bots {bots} needs more player slots than --players {players} gives")));
        }
        let ticrate = self.tick.map(|tick| ("sys_ticrate".to_owned(), tick.to_string()));
        Ok(Settings {
            addons,
            data_folder: self.data.clone().or_else(|| Some(folders.last()?.join("data"))),
            saves_folder: Some(self.saves.clone().unwrap_or(folders.last().cloned().unwrap_or_default().join("saves"))),
            folders,
            map: self.map.clone(),
            entities: self.entities.clone(),
            players: players.into(),
            bots: bots.into(),
            seed: self.seed,
            cvars: self.set.iter().cloned().chain(ticrate).map(|(name, value)| (name.into(), value.into())).collect(),
            config: Config { engine: self.engine, limits, strict: self.strict },
            sizes,
            on_fault: self.on_fault.unwrap_or_default(),
            watch: self.watch,
            target: self.target,
            ..Settings::new(base.map_or_else(|| embedded("arena.dat", SAMPLE_GAME), Ok)?)
        })
    }

    /// Starts a server whose files are on `disk`, and runs the `--exec` lines as far as their first `wait`.
    pub(super) fn start(
        &self,
        disk: Disk,
        settings: Settings,
        output: Arc<dyn Output>,
    ) -> Result<Server, world::Error> {
        let mut server = Server::start_on(disk, settings, output)?;
        if let Some(name) = &self.load {
            server.load(name.as_bytes())?;
        }
        for line in &self.exec {
            server.queue(line.as_bytes())?;
        }
        server.run_console()?;
        Ok(server)
    }

    pub(super) fn frame_time(&self, server: &Server) -> f32 {
        self.tick.unwrap_or_else(|| server.frame_time())
    }

    /// Plays as fast as possible until the frames are done or the game quits. `frame` is to run one frame.
    pub(super) fn play(
        &self,
        server: &mut Server,
        terminal: &Terminal,
        mut frame: impl FnMut(&mut Server, f64) -> Result<(), world::Error>,
    ) -> Result<(), world::Error> {
        /// Reading the clock would be a visible part of an idle frame.
        const FRAMES_PER_UPDATE: u64 = 32;
        let started = Instant::now();
        for done in 0.. {
            // A game may change the length of its frames.
            let seconds = f64::from(self.frame_time(server));
            let frames =
                self.frames.unwrap_or_else(|| done + ((USUAL_SECONDS - server.seconds()) / seconds + 0.5) as u64);
            if done >= frames || server.has_quit() {
                break;
            }
            frame(server, seconds)?;
            if done % FRAMES_PER_UPDATE == 0 && started.elapsed() > PROGRESS_DELAY {
                terminal.progress.set_length(frames);
                terminal.progress.set_position(done);
                if terminal.is_closed() {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn embedded(name: &str, bytes: &[u8]) -> Outcome<Source> {
    Ok(Source::Loaded(Arc::new(Module::load(name, bytes, None)?)))
}
