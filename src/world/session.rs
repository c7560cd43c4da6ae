//! The state that goes on from level to level.

mod cvars;
mod info;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::cvars::EngineCvars;
pub(super) use self::info::InfoKeys;
use super::addons::lasting;
use super::clients::Clients;
use super::console::Console;
use super::events::Events;
use super::family::Family;
use super::files::GameFiles;
use super::source::Source;
use super::warnings::Warnings;
use super::{Error, Game, Settings};
use crate::analysis::Module;
use crate::builtins::{CvarId, CvarsFull, Random, State};
use crate::disk::Disk;
use crate::target::Target;

/// The name and the checksum of a progs' file, and its manifest.
type ProgsKey = (String, u32, Option<Vec<u8>>);

/// The state that goes on from level to level.
pub(super) struct Session {
    pub files: GameFiles,
    /// Cvars, randomness and QuakeC's files.
    pub state: State,
    pub console: Console,
    pub clients: Clients,
    pub events: Events,
    /// The game's `serverflags` at the start of the level.
    pub server_flags: f32,
    /// The mutators' lasting globals at the start of the level.
    pub lasting: lasting::Globals,
    pub progs: BTreeMap<ProgsKey, Arc<Module>>,
    /// See [`Settings::stand_ins`](super::Settings::stand_ins).
    pub stand_ins: Vec<(Arc<Module>, Arc<Module>)>,
    /// The 2021 re-release's texts by their keys, once a game has asked for one.
    pub phrases: Option<BTreeMap<Vec<u8>, Vec<u8>>>,
    /// The server's info keys that the game or the console has set.
    pub server_keys: InfoKeys,
    pub game_folder: Vec<u8>,
    pub warnings: Warnings,
    pub engine_cvars: EngineCvars,
    pub target: Target,
}

impl Default for Session {
    fn default() -> Self {
        let mut state = State::default();
        Self {
            engine_cvars: EngineCvars::define(&mut state.cvars),
            state,
            files: GameFiles::default(),
            console: Console::default(),
            clients: Clients::default(),
            events: Events::default(),
            server_flags: 0.0,
            lasting: lasting::Globals::default(),
            progs: BTreeMap::new(),
            stand_ins: Vec::new(),
            phrases: None,
            server_keys: InfoKeys::default(),
            game_folder: Vec::new(),
            warnings: Warnings::default(),
            target: Target::Multiprogs,
        }
    }
}

impl Session {
    /// A session with the folders, slots and seed of some settings, whose files are on this disk.
    pub(super) fn new(settings: &Settings, disk: Disk) -> Result<Self, Error> {
        let mut session = Self { files: GameFiles::within(settings.sizes), ..Self::default() };
        (session.files.disk, session.state.disk) = (disk.clone(), disk);
        for folder in &settings.folders {
            session.files.add_folder(folder)?;
            let whole = std::path::absolute(folder).unwrap_or_default();
            session.game_folder = whole.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
        }
        // The first map may be a package's.
        session.files.add_packages_of(&settings.addons);
        session.stand_ins.clone_from(&settings.stand_ins);
        session.state.random = Random::new(settings.seed);
        session.state.data_folder.clone_from(&settings.data_folder);
        session.clients = Clients::new(settings.players.min(Settings::MAX_PLAYERS));
        Ok(session)
    }

    /// Loads a progs. One set of files gives one module, by whatever path and in whatever letter case it is named.
    pub(super) fn progs(&mut self, source: &Source) -> Result<Arc<Module>, Error> {
        source.module_by(&self.files, |read| {
            let name = read.name.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
            let key = (name, crc32fast::hash(&read.progs), read.manifest.clone());
            if let Some(known) = self.progs.get(&key) {
                return Ok(known.clone());
            }
            // A game can write progs without end and load them, so a new one takes the place of those not in use.
            self.progs.retain(|_, module| Arc::strong_count(module) > 1);
            let module = played_for(&self.stand_ins, Arc::new(read.verify(self.files.sizes())?));
            Ok(self.progs.entry(key).or_insert(module).clone())
        })
    }

    /// Forgets the last level, and puts the cvars that decide the next one's rules in order.
    pub(super) fn start_level(&mut self, family: Family) -> Result<(), CvarsFull> {
        self.events.start_level(self.clients.slots());
        self.clients.start_level();
        let skill = ((self.cvar(|c| c.skill) + 0.5) as u8).min(3);
        self.state.cvars.set("skill", skill.to_string())?;
        if let Some(value) = family.forced_deathmatch(self.cvar(|c| c.deathmatch), self.cvar(|c| c.coop)) {
            self.state.cvars.set("deathmatch", value)?;
        }
        Ok(())
    }

    /// What puts back all that builtins can change, and tells of the files for which that fails. The pattern names
    /// every field, so that none is forgotten.
    pub(super) fn checkpoint(&self) -> impl FnOnce(&mut Self) -> Vec<String> + use<> {
        #[rustfmt::skip]
        let Self {
            state, console, clients, events, server_keys,
            files: _, server_flags: _, lasting: _,
            progs: _, stand_ins: _, phrases: _, game_folder: _, warnings: _, engine_cvars: _,
            target: _,
        } = self;
        let kept = (console.clone(), clients.clone(), events.clone(), server_keys.clone());
        let restore_state = state.checkpoint();
        move |session| {
            (session.console, session.clients, session.events, session.server_keys) = kept;
            restore_state(&mut session.state)
        }
    }

    #[inline]
    pub(super) fn cvar(&self, pick: impl Fn(&EngineCvars) -> CvarId) -> f32 {
        self.state.cvars.value(pick(&self.engine_cvars))
    }

    /// Sets a key that games can read with `infokey` and `serverkey`, and the cvar of that name.
    pub(super) fn set_server_info(&mut self, key: &[u8], value: &[u8]) -> Result<(), String> {
        let id = self.state.cvars.set(key, value).map_err(|full| full.to_string())?;
        // The key for one of the server's own cvars goes on following it.
        let kept = if self.state.cvars.is_engines(id) { b"" } else { value };
        self.server_keys.set(key, kept).map_err(|full| full.to_string())
    }

    pub(super) fn hostname(&self) -> &[u8] {
        self.state.cvars.text(self.engine_cvars.hostname)
    }
}

/// A progs' stand-in, or else itself.
pub(super) fn played_for(stand_ins: &[(Arc<Module>, Arc<Module>)], module: Arc<Module>) -> Arc<Module> {
    let is_for_it = |own: &Module| own.is_same_as(&module);
    stand_ins.iter().find(|(own, _)| is_for_it(own)).map_or(module.clone(), |(_, other)| other.clone())
}

impl Game {
    #[inline]
    pub(super) fn cvar(&self, pick: impl Fn(&EngineCvars) -> CvarId) -> f32 {
        self.host.session.cvar(pick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_progs_that_are_in_use_outlast_a_new_one() {
        let mut session = Session::default();
        session.files.add_folder("progs/mutators".as_ref()).unwrap();
        let mut load = |name: &str| session.progs(&Source::InGame(name.into())).unwrap();
        let (used, unused) = (load("admin.dat"), Arc::downgrade(&load("vampire.dat")));
        load("instagib.dat");
        assert!(Arc::ptr_eq(&used, &load("ADMIN.DAT")) && unused.upgrade().is_none());
    }
}
