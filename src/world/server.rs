//! Plays a game: loads its levels and runs its frames.

use std::mem::swap;
use std::sync::Arc;

use super::addons::{ListedAddon, Watch, lasting, precache_for_spawns};
use super::clients::{self, Driver};
use super::family::Family;
use super::globals::Globals;
use super::loaded_map::LoadedMap;
use super::physics::{Conventions, simulate};
use super::referee::config_for;
use super::spawn::{describe_level, spawn_entities};
use super::{Error, Game, Level, OnFault, Output, Session, Settings, World};
use crate::analysis::{self, Module};
use crate::disk::Disk;
use crate::profile::{Phase, Profiler, Span};
use crate::text::Shown;
use crate::vm::{self, Host, Linker, Vm};

/// The shortest and the longest frame that cvars can ask for, in seconds.
const FRAME_RANGE: (f32, f32) = (0.001, 1.0);
/// A new level runs two frames of this length before players enter, so that things fall into place.
const SETTLING_FRAME: f64 = 0.1;
/// How many times as long as one call a frame may take, and the start of a level.
pub(super) const FRAME_TIME_FACTOR: u32 = 1;
const LOADING_TIME_FACTOR: u32 = 4;

/// What players keep when a level starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carry {
    /// Nothing: it is a new game.
    Nothing,
    /// What they have now.
    Belongings,
    /// What they had when they entered the last level.
    AsOnEntry,
}

/// A running game.
///
/// ```
/// use std::sync::Arc;
/// use multiprogs::world::{Server, Settings, Source, Transcript};
///
/// let settings = Settings { bots: 2, ..Settings::new(Source::File("progs/arena/progs.dat".into())) };
/// let mut server = Server::start(settings, Arc::new(Transcript::default()))?;
/// for _ in 0..1000 {
///     server.frame(0.05)?;
/// }
/// assert!(server.game.scores()[0].frags > 0);
/// # Ok::<(), multiprogs::world::Error>(())
/// ```
pub struct Server {
    /// The current level. Each change of level replaces it.
    pub game: Game,
    pub(super) settings: Settings,
    pub(super) addons: Vec<ListedAddon>,
    pub(super) watch: Option<Watch>,
    pub(super) first_map: LoadedMap,
    pub(super) map: LoadedMap,
    pub(super) frames: u64,
    pub(super) seconds: f64,
    pub(super) levels: u64,
    pub(super) has_quit: bool,
    pub(super) profiler: Option<Profiler>,
    pub(super) stopped_profiler: Option<Profiler>,
}

impl Server {
    /// Loads a game and its first level, and puts the simulated players in.
    pub fn start(settings: Settings, output: Arc<dyn Output>) -> Result<Self, Error> {
        Self::start_with(super::linker(), settings, output)
    }

    /// Like [`Self::start`], with builtins of the caller's own. Add them to what [`linker`](super::linker) gives.
    pub fn start_with(linker: Linker<World>, settings: Settings, output: Arc<dyn Output>) -> Result<Self, Error> {
        Self::new(linker, Disk::default(), settings, output)
    }

    /// Like [`Self::start`], with the game's files on a disk that may be a dry run's.
    pub(crate) fn start_on(disk: Disk, settings: Settings, output: Arc<dyn Output>) -> Result<Self, Error> {
        Self::new(super::linker(), disk, settings, output)
    }

    fn new(linker: Linker<World>, disk: Disk, settings: Settings, output: Arc<dyn Output>) -> Result<Self, Error> {
        let mut session = Session::new(&settings, disk)?;
        session.adopt(settings.target);
        let base = session.progs(&settings.base)?;
        check_is_server_game(&base)?;
        let map = LoadedMap::first(&settings, &mut session)?;
        choose_mode(&settings, &map, &mut session)?;

        let mut game = empty_game(base, Arc::new(linker), &settings, &map, output)?;
        game.host.session = session;
        let mut server = Self {
            game,
            addons: settings.addons.iter().cloned().map(ListedAddon::new).collect(),
            watch: settings.watch.then(Watch::default),
            settings,
            first_map: map.clone(),
            map,
            frames: 0,
            seconds: 0.0,
            levels: 0,
            has_quit: false,
            profiler: None,
            stopped_profiler: None,
        };
        if let Some(mode) = server.settings.profile {
            server.start_profile(mode);
        }
        let outcome = server.load_level();
        server.survive(outcome)?;
        for _ in 0..server.settings.bots {
            let outcome = server.game.add_bot();
            server.survive(outcome)?;
        }
        Ok(server)
    }

    /// Runs the console's commands, and then one frame of `seconds` unless the game has quit.
    pub fn frame(&mut self, seconds: f64) -> Result<(), Error> {
        self.watch_addons();
        self.timed(FRAME_TIME_FACTOR, |server| {
            server.run_console()?;
            if server.has_quit {
                return Ok(());
            }
            let outcome = server.advance(seconds);
            server.survive(outcome)
        })
    }

    /// Does work whose calls may together take so many times as long as one call may.
    pub(super) fn timed<T>(&mut self, factor: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.game.time_together(Some(factor));
        let outcome = work(self);
        self.game.time_together(outer);
        outcome
    }

    fn advance(&mut self, seconds: f64) -> Result<(), Error> {
        if let Some(name) = self.game.host.level.next_map.take() {
            // The game is over on this map and cannot be left waiting, so it plays it again if the next is missing.
            let map = self.find_map(&name).unwrap_or_else(|error| {
                self.game.host.report(&format!("{error}; playing {} again", Shown(&self.map.name)));
                self.map.clone()
            });
            self.start_level(map, Carry::Belongings)?;
        }
        self.measure(Span::Frame(self.frames + 1), |server| server.play_frame(seconds))
    }

    fn play_frame(&mut self, seconds: f64) -> Result<(), Error> {
        let game = &mut self.game;
        game.find_fields()?;
        game.set_frame_time(seconds);
        game.during(Phase::Players, clients::steer_players);
        game.during(Phase::Physics, |game| simulate(game, seconds))?;
        game.judge_frame()?;
        clients::end_frame(game);
        game.host.report_missing_assets();
        game.host.session.warnings.end_frame(&*game.host.output);
        self.frames += 1;
        self.seconds += seconds;
        Ok(())
    }

    /// The seconds from one frame to the next that the cvars ask for: `sys_ticrate`, or if that is 0, as few as
    /// `host_maxfps` allows.
    pub fn tick(&self) -> f32 {
        let tick = self.game.cvar(|c| c.sys_ticrate);
        let tick = if tick > 0.0 { tick } else { self.game.cvar(|c| c.host_maxfps).max(10.0).recip() };
        tick.clamp(FRAME_RANGE.0, FRAME_RANGE.1)
    }

    /// The seconds of the game that are to pass in a frame: the [tick](Self::tick), unless `host_timescale` scales it
    /// or `host_framerate` replaces it.
    pub fn frame_time(&self) -> f32 {
        let seconds = match (self.game.cvar(|c| c.host_timescale), self.game.cvar(|c| c.host_framerate)) {
            (scale, _) if scale > 0.0 => scale * self.tick(),
            (_, fixed) if fixed > 0.0 => fixed,
            _ => self.tick(),
        };
        seconds.clamp(FRAME_RANGE.0, FRAME_RANGE.1)
    }

    /// How many frames have run, not counting those in which a level settles.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many seconds of the game those frames have taken.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// How many levels have started. When it changes, remote clients have to sign on and be [admitted](Game::admit) again.
    pub fn levels(&self) -> u64 {
        self.levels
    }

    /// Whether the `quit` command has run.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Saves the files that the QuakeC has left open, and warns of those that fail.
    pub fn close_files(&mut self) {
        self.game.host.session.state.end_level().iter().for_each(|failure| self.game.host.report(failure));
    }

    /// Starts a level. If its map cannot be read, the current level goes on.
    pub fn change_level(&mut self, name: &[u8], carry: Carry) -> Result<(), Error> {
        self.start_level(self.find_map(name)?, carry)
    }

    pub(super) fn find_map(&self, name: &[u8]) -> Result<LoadedMap, Error> {
        let known = [&self.map, &self.first_map].into_iter().find(|map| map.name.eq_ignore_ascii_case(name));
        known.map_or_else(|| LoadedMap::find(name, &self.game.host.session, None), |map| Ok(map.clone()))
    }

    fn start_level(&mut self, map: LoadedMap, carry: Carry) -> Result<(), Error> {
        if carry != Carry::AsOnEntry {
            let keeps = carry == Carry::Belongings;
            self.game.host.session.server_flags = if keeps { self.game.server_flags() } else { 0.0 };
            let set_parms = if keeps { clients::set_change_parms } else { clients::set_new_parms };
            self.game.taken_slots().into_iter().try_for_each(|slot| set_parms(&mut self.game, slot))?;
        }
        let game = self.next_game(&map)?;
        self.leave_addons();
        match carry {
            Carry::Nothing => lasting::forget(&mut self.game),
            Carry::Belongings => lasting::take(&mut self.game),
            Carry::AsOnEntry => {}
        }
        self.replace_game(game, map);
        self.load_level()
    }

    pub(super) fn next_game(&self, map: &LoadedMap) -> Result<Game, Error> {
        let (base, linker) = (self.game.progs()[0].module.clone(), self.game.linker().clone());
        empty_game(base, linker, &self.settings, map, self.game.host.output.clone())
    }

    /// Hands the session, the profiler and the frame's time on to another game.
    pub(super) fn replace_game(&mut self, mut game: Game, map: LoadedMap) {
        self.close_files();
        if let Some(profiler) = &mut self.profiler {
            profiler.detach(&mut self.game);
            profiler.attach(&mut game);
        }
        game.time_like(&self.game);
        swap(&mut game.host.session, &mut self.game.host.session);
        (self.game, self.map) = (game, map);
    }

    fn load_level(&mut self) -> Result<(), Error> {
        self.measure(Span::Loading, |server| server.timed(LOADING_TIME_FACTOR, Self::spawn_level))
    }

    /// Loads the addons into a new game, spawns the level and lets in the players that need no sign-on.
    fn spawn_level(&mut self) -> Result<(), Error> {
        self.levels += 1;
        self.game.host.session.start_level(self.game.host.level.family)?;
        self.load_progs()?;
        let game = &mut self.game;
        let slots = game.host.slots();
        game.create_world(slots as u32)?;
        game.find_fields()?;
        describe_level(game)?;
        lasting::put_back_globals(game)?;
        game.init_entities()?;
        game.judge_map(&self.map.entities)?;
        spawn_entities(game, &self.map.entities)?;
        if game.host.level.must_restart {
            return self.start_level(self.map.clone(), Carry::AsOnEntry);
        }
        precache_for_spawns(game)?;
        game.protect_world(true);
        game.find_fields()?;
        game.raise_map_ready()?;
        for _ in 0..2 {
            let outcome = simulate(&mut self.game, SETTLING_FRAME);
            self.survive(outcome)?;
        }
        let game = &mut self.game;
        game.judge_level()?;
        for slot in 0..slots {
            if game.client(slot).is_some_and(|client| !matches!(client.driver, Driver::Remote)) {
                game.admit(slot)?;
            }
        }
        game.host.report_missing_assets();
        Ok(())
    }

    /// Passes an error on, unless it is the fault of an addon that may be disabled: then that is switched off.
    pub(crate) fn survive<T>(&mut self, outcome: Result<T, impl Into<Error>>) -> Result<(), Error> {
        let outcome = outcome.map(drop).map_err(Into::into);
        if let (Err(Error::Vm(vm::Error::Fault(fault))), OnFault::Disable) = (&outcome, self.settings.on_fault)
            && let Some(culprit) = self.game.culprit(fault)
        {
            self.game.expel(culprit, fault);
            return Ok(());
        }
        outcome
    }
}

impl Game {
    /// Looks the world's fields up again if an addon has brought new ones, such as `gravity`.
    pub(super) fn find_fields(&mut self) -> Result<(), Error> {
        Conventions::update(self);
        self.host.level.layout.update(&self.machine).map_err(|field| Error::NoWorld {
            file: self.progs()[0].module.file_name().to_owned(),
            kind: format!("a progs without the system field {field}"),
        })
    }
}

/// A game in which no QuakeC has run yet, with a blank session.
fn empty_game(
    base: Arc<Module>,
    linker: Arc<Linker<World>>,
    settings: &Settings,
    map: &LoadedMap,
    output: Arc<dyn Output>,
) -> Result<Game, Error> {
    let world = World { level: Level::new(map, Family::of(&base)), session: Session::default(), output };
    let mut game = Vm::new(base.clone(), linker, config_for(settings, &base), world)?;
    game.host.level.globals = Globals::of(&game);
    game.find_fields()?;
    game.appoint_referee(settings)?;
    Ok(game)
}

fn check_is_server_game(base: &Module) -> Result<(), Error> {
    let has = |name: &str| base.global(name.as_bytes()).is_some();
    let kind = match base.game() {
        game @ analysis::Game::Other(22390 | 52195 | 10020) => game.to_string(),
        game @ analysis::Game::Other(38488 | 26905) => format!("a game for {game}"),
        // Some client code carries a server's CRC.
        _ if has("CSQC_UpdateView") && !has("worldspawn") => "client code".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::NoWorld { file: base.file_name().to_owned(), kind })
}

/// Sets the cvars. Players play a deathmatch unless those say otherwise, or the map has no place to start one.
fn choose_mode(settings: &Settings, map: &LoadedMap, session: &mut Session) -> Result<(), Error> {
    let cvars = &mut session.state.cvars;
    let is_set = |wanted: &str| settings.cvars.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes()));
    if settings.has_players() && !is_set("deathmatch") {
        let has = |class| map.entities.iter().any(|entity| entity.is(class));
        let mode = if has("info_player_start") && !has("info_player_deathmatch") { "coop" } else { "deathmatch" };
        cvars.set(mode, "1")?;
    }
    for (name, value) in &settings.cvars {
        cvars.set(name, value)?;
    }
    Ok(())
}
