//! Entities as objects, strict mode and saves, in a running server. The progs are in tests/fixtures/objects.

mod bad_saves;
#[cfg(feature = "cli")]
mod command_line;
mod entities;
mod recompiled;
mod saves;
mod strict;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use multiprogs::value::Entity;
use multiprogs::vm::{Engine, Fault, ProgsId};
use multiprogs::world::{Server, Settings, Source, Transcript};
use tempfile::TempDir;

use crate::support::{own, write_file};

const MAP: &str = r#"
{ "classname" "worldspawn" }
{ "classname" "info_player_start" }
{ "classname" "item_counter" "targetname" "first" "origin" "0 0 64" }
{ "classname" "item_counter" "targetname" "second" "origin" "64 0 64" }
{ "classname" "info_thing" "targetname" "thing" "class" "Guard" "superclass" "Soldier" "Helth" "50" "_color" "1 0 0" }
"#;

/// A game folder with the fixture game and its mutators, and how to play it.
struct Folder {
    root: TempDir,
    settings: Settings,
}

impl Folder {
    fn new(enabled: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let settings = Settings {
            folders: vec![root.path().to_owned()],
            addons: enabled.iter().map(|&name| Source::Mutator(name.to_owned())).collect(),
            saves_folder: Some(root.path().join("saves")),
            data_folder: Some(root.path().join("data")),
            map: Some("arena".into()),
            players: 2,
            bots: 1,
            ..Settings::new(Source::InGame(b"progs.dat".to_vec()))
        };
        let folder = Self { root, settings };
        folder.install("game", "progs.dat");
        folder.write("progs.lno", fs::read(own("tests/fixtures/objects/game.lno")).unwrap());
        folder.write("maps/arena.ent", MAP);
        for name in ["keeper", "keeper_current", "tally", "plain", "broken", "kinds"] {
            folder.install(name, &format!("mutators/{name}.dat"));
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write_file(&self.path(name), contents);
    }

    fn install(&self, fixture: &str, to: &str) {
        self.write(to, fs::read(own(&format!("tests/fixtures/objects/{fixture}.dat"))).unwrap());
    }

    fn start(&self) -> Match {
        Match::start(self.settings.clone(), Engine::Interp)
    }

    /// A server that has been told of no addon and no bot.
    fn start_bare(&self) -> Match {
        Match::start(Settings { addons: Vec::new(), bots: 0, seed: 99, ..self.settings.clone() }, Engine::Interp)
    }
}

struct Match {
    server: Server,
    transcript: Arc<Transcript>,
    printed_before: usize,
    warnings_before: usize,
}

impl Match {
    /// What starting prints and warns of is passed over.
    fn start(mut settings: Settings, engine: Engine) -> Self {
        settings.config.engine = engine;
        let transcript = Arc::new(Transcript::default());
        let server = Server::start(settings, transcript.clone()).unwrap();
        Self {
            server,
            printed_before: transcript.printed().len(),
            warnings_before: transcript.warnings().len(),
            transcript,
        }
    }

    /// What has been printed since this was last asked.
    fn printed(&mut self) -> String {
        let all = self.transcript.printed();
        all[std::mem::replace(&mut self.printed_before, all.len())..].trim_end().to_owned()
    }

    /// The warnings since this was last asked, but for those about models and sounds that are not there.
    fn warnings(&mut self) -> String {
        let mut all = self.transcript.warnings();
        let count = all.len();
        let new = all.drain(std::mem::replace(&mut self.warnings_before, count)..);
        new.filter(|line| !line.contains("s not found: ")).collect::<Vec<_>>().join("\n")
    }

    fn console(&mut self, line: &str) -> String {
        self.server.run_typed(line.as_bytes()).unwrap();
        self.printed()
    }

    /// Plays, and gives the fingerprint after the last frame.
    fn frames(&mut self, count: u32) -> u32 {
        (0..count).for_each(|_| self.server.frame(0.05).unwrap());
        self.server.game.fingerprint()
    }

    /// Calls `NAME` of the game or `ADDON.NAME`, and gives what that prints.
    fn try_call(&mut self, name: &str) -> Result<String, Fault> {
        let game = &mut self.server.game;
        let (progs, name) = match name.split_once('.') {
            Some((addon, name)) => (game.addon_named(addon).unwrap().progs, name),
            None => (ProgsId::BASE, name),
        };
        game.call(game.function(progs, name).unwrap())?;
        Ok(self.printed())
    }

    fn call(&mut self, name: &str) -> String {
        self.try_call(name).unwrap()
    }

    fn find(&self, name: &str) -> Option<Entity> {
        multiprogs::builtins::find_object(&self.server.game, name.as_bytes())
    }

    /// The whole game as the bytes of a save.
    fn state(&mut self) -> Vec<u8> {
        self.server.capture().unwrap().to_bytes().unwrap()
    }
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in: {text}"));
}
