//! Saved games. Saving, loading and going on gives the same game as never having stopped.

mod error;
mod file;
mod folder;
mod level;

use std::mem::swap;

use serde::{Deserialize, Serialize};

use self::error::MAX_SAVE_BYTES;
pub use self::error::{SAVE_VERSION, SaveError};
use self::level::SavedLevel;
use super::addons::{Finder, SavedListing, lasting};
use super::clients::Client;
use super::console::SavedConsole;
use super::session::InfoKeys;
use super::{Error, Game, OnFault, Server, Session, World};
use crate::builtins::SavedState;
use crate::text::{Shown, shown_path};
use crate::vm::{RestoreError, Snapshot};

/// The time that saving or loading takes for each byte of the file.
const COST_PER_BYTE: usize = 8;

/// A whole game at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Save {
    vm: Snapshot,
    builtins: SavedState,
    level: SavedLevel,
    players: Vec<Client>,
    addons: SavedListing,
    console: SavedConsole,
    /// The bits of the game's `serverflags` at the start of the level.
    server_flags: u32,
    #[serde(default)]
    server_keys: InfoKeys,
    #[serde(default)]
    lasting: lasting::Globals,
}

impl Save {
    /// Fills in the VM and the level of a new game, and gives the warnings.
    fn fill(&self, game: &mut Game, finder: &mut Finder<'_>) -> Result<Vec<String>, SaveError> {
        let warnings = game.restore(&self.vm, |world, wanted| finder.find(&world.session, wanted))?;
        game.find_fields().map_err(|error| SaveError::Refused(error.to_string()))?;
        self.level.restore(game)?;
        Ok(warnings)
    }
}

impl Server {
    /// Writes the game to a file of this name in the [folder for saves](super::Settings::saves_folder), in one step.
    /// It gives the file's path, safe to show.
    pub fn save(&mut self, name: &[u8]) -> Result<String, Error> {
        let path = folder::path(self.settings.saves_folder.as_deref(), name).map_err(failed("save", name))?;
        let (shown, disk) = (shown_path(&path), self.game.host.session.state.disk.clone());
        let bytes = self.capture().and_then(|save| save.to_bytes());
        self.charge_for_save(&bytes);
        let written = bytes.and_then(|bytes| folder::write(&disk, &path, &bytes));
        written.map_err(|cause| Error::Save { action: "save", file: shown.clone(), cause: Box::new(cause) })?;
        Ok(shown)
    }

    /// Replaces the game with the one that was [saved](Self::save) under this name. If that fails, nothing has changed.
    pub fn load(&mut self, name: &[u8]) -> Result<String, Error> {
        let path = folder::path(self.settings.saves_folder.as_deref(), name).map_err(failed("load", name))?;
        let shown = shown_path(&path);
        let bytes = folder::read(&self.game.host.session.state.disk, &path);
        self.charge_for_save(&bytes);
        let loaded = bytes.and_then(|bytes| Save::parse(&bytes)).and_then(|save| self.restore(&save));
        loaded.map_err(|cause| Error::Save { action: "load", file: shown.clone(), cause: Box::new(cause) })?;
        Ok(shown)
    }

    /// QuakeC can save and load through the console.
    fn charge_for_save(&mut self, bytes: &Result<Vec<u8>, SaveError>) {
        let length = match bytes {
            Ok(bytes) => bytes.len(),
            Err(SaveError::TooLarge) => MAX_SAVE_BYTES,
            Err(_) => 0,
        };
        self.game.charge_for(COST_PER_BYTE.saturating_mul(length));
    }

    /// The game as it is now.
    pub fn capture(&mut self) -> Result<Save, SaveError> {
        let vm = self.game.snapshot().map_err(RestoreError::from)?;
        // The patterns name every field, so that none is forgotten.
        #[rustfmt::skip]
        let Self {
            game, map, addons, settings: _, watch: _, first_map: _,
            frames: _, seconds: _, levels: _, has_quit: _, profiler: _, stopped_profiler: _,
        } = &*self;
        let World { level, session, output: _ } = &game.host;
        #[rustfmt::skip]
        let Session {
            state, console, clients, events, server_flags, server_keys, lasting,
            files: _, progs: _, stand_ins: _, phrases: _, game_folder: _, warnings: _, engine_cvars: _, target: _,
        } = session;
        Ok(Save {
            vm,
            builtins: state.save(),
            level: SavedLevel::of(level, events, map),
            players: clients.save(),
            addons: SavedListing::of(game, addons),
            console: console.save(),
            server_flags: server_flags.to_bits(),
            server_keys: server_keys.clone(),
            lasting: lasting.clone(),
        })
    }

    /// Replaces the game with one that was [captured](Self::capture). If that fails, nothing has changed.
    ///
    /// It counts as a new [level](Self::levels). A remote client that is then [admitted](Game::admit) takes over the
    /// saved player of its slot.
    pub fn restore(&mut self, save: &Save) -> Result<(), SaveError> {
        let slots = save.vm.player_slots() as usize;
        let clients = self.game.host.session.clients.restored(&save.players, slots, self.settings.expects_clients)?;
        let map = save.level.map(self)?;
        let session = &self.game.host.session;
        let (state, console) = (session.state.restored(&save.builtins)?, session.console.restored(&save.console)?);
        let mut game = self.next_game(&map).map_err(|error| SaveError::Refused(error.to_string()))?;
        let mut finder = save.addons.finder(self);
        // It borrows the session, only to read the game's files.
        swap(&mut game.host.session, &mut self.game.host.session);
        let warnings = save.fill(&mut game, &mut finder);
        swap(&mut game.host.session, &mut self.game.host.session);
        let (warnings, (mut addons, left_off)) = (warnings?, finder.into_listing());

        // Nothing fails from here on.
        game.addons.list(&mut addons);
        game.contain_faults(self.settings.on_fault == OnFault::Disable);
        self.replace_game(game, map);
        let session = &mut self.game.host.session;
        (session.state, session.console, session.server_flags) = (state, console, f32::from_bits(save.server_flags));
        session.server_keys.clone_from(&save.server_keys);
        session.lasting.clone_from(&save.lasting);
        session.state.reopen_files(&save.builtins);
        session.events.start_level(slots);
        save.level.restore_sign_on(&mut session.events);
        session.clients = clients;
        self.addons = addons;
        self.levels += 1;
        let left_off =
            left_off.iter().map(|name| format!("the saved game does not have {name}, so it is switched off"));
        warnings.into_iter().chain(left_off).for_each(|warning| self.game.host.output.warn(&warning));
        Ok(())
    }
}

fn failed(action: &'static str, name: &[u8]) -> impl FnOnce(SaveError) -> Error {
    move |cause| Error::Save { action, file: format!("\"{:.80}\"", Shown(name)), cause: Box::new(cause) }
}
