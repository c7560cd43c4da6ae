//! The world and the `run` command.

mod cleanup;
#[cfg(feature = "cli")]
mod command;
mod console;
mod cvars;
mod embedding;
mod entity_lists;
mod extensions;
pub mod field;
pub mod files;
mod games;
mod limits;
pub mod maps;
mod probes;
mod services;
mod targets;

use std::path::Path;
use std::sync::Arc;

use multiprogs::value::Entity;
use multiprogs::world::clients::Driver;
use multiprogs::world::{Server, Settings, Source, Transcript};
use tempfile::TempDir;

use crate::support::{own, write_file};
use crate::world::field::Fields;

const SERVICES: &str = "tests/fixtures/world/services/progs.dat";
const SAMPLE_GAME: &str = "progs/arena/progs.dat";

/// A folder with these files in it.
fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        write_file(&folder.path().join(name), content);
    }
    folder
}

/// Settings for a progs, with cvars given as `name=value name=value`.
fn settings(progs: impl AsRef<Path>, cvars: &str) -> Settings {
    let cvars = cvars.split_whitespace().filter_map(|pair| pair.split_once('='));
    let cvars = cvars.map(|(name, value)| (name.into(), value.into())).collect();
    Settings { cvars, ..Settings::new(Source::File(own("").join(progs))) }
}

/// A running game and what it has said.
struct Match {
    server: Server,
    transcript: Arc<Transcript>,
}

impl Match {
    fn start(settings: Settings) -> Self {
        let transcript = Arc::new(Transcript::default());
        let server = Server::start(settings, transcript.clone()).unwrap_or_else(|error| panic!("{error}"));
        Self { server, transcript }
    }

    /// Starts the services game on some entities, with a game folder that has some files.
    fn of_entities(entities: &str, files: &[(&str, &[u8])]) -> (Self, TempDir) {
        let folder = folder_with(&[files, &[("test.ent", entities.as_bytes())]].concat());
        let (folders, entities) = (vec![folder.path().to_owned()], Some(folder.path().join("test.ent")));
        (Self::start(Settings { folders, entities, ..settings(SERVICES, "") }), folder)
    }

    fn play(&mut self, frames: u32) -> &mut Self {
        for _ in 0..frames {
            self.server.frame(0.05_f32.into()).unwrap_or_else(|error| panic!("{error}"));
        }
        self
    }

    /// Runs a console line, and a frame.
    fn command(&mut self, line: &str) -> &mut Self {
        self.server.queue(line.as_bytes()).unwrap();
        self.play(1)
    }

    /// Puts a remote player into the game, and gives its slot.
    fn join(&mut self, name: &str) -> usize {
        let slot = self.server.game.connect(name.as_bytes(), Driver::Remote).unwrap().unwrap();
        self.server.game.admit(slot).unwrap();
        slot
    }

    fn printed(&self) -> String {
        self.transcript.printed()
    }

    fn find(&self, class: &str) -> Entity {
        let game = &self.server.game;
        game.entities().find(|&entity| game.text_at(entity, field::CLASSNAME) == class.as_bytes()).unwrap()
    }
}
