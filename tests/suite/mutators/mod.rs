//! Mutators and plain addons in a running server, on every engine. The progs are in tests/fixtures/mutators.

mod built_in;
mod command_line;
mod events;
mod families;
mod faults;
mod game_names;
mod hooks;
mod manifests;
mod reloading;
mod settings;
mod switching;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use multiprogs::value::Value;
use multiprogs::vm::{Config, Engine, Limits, ProgsId};
use multiprogs::world::{Error, Server, Settings, Source, Transcript};
use tempfile::TempDir;

use crate::support::{own, write_file};
use crate::vm::ENGINES;

/// A game folder, and how to play it.
struct Folder {
    root: TempDir,
    settings: Settings,
}

impl Folder {
    /// The fixture game with one `item_thing`, and mutators given as `NAME` or `NAME=FIXTURE`.
    fn new(mutators: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let settings = Settings {
            folders: vec![root.path().to_owned()],
            config: Config { limits: Limits { loop_budget: 1_000_000, ..Limits::default() }, ..Config::default() },
            ..Settings::new(Source::InGame(b"progs.dat".to_vec()))
        };
        let folder = Self { root, settings };
        folder.copy("game", "progs.dat");
        folder.write("maps/arena.ent", r#"{ "classname" "item_thing" }"#);
        for mutator in mutators {
            let (name, fixture) = mutator.split_once('=').unwrap_or((mutator, mutator));
            folder.copy(fixture, &format!("mutators/{name}.dat"));
        }
        folder.with(|settings| settings.map = Some("arena".into()))
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// As `--mutator` does.
    fn enabling(self, names: &[&str]) -> Self {
        self.with(|settings| settings.addons.extend(names.iter().map(|&name| Source::Mutator(name.to_owned()))))
    }

    /// As `--addon` does.
    fn listing(self, names: &[&str]) -> Self {
        let paths: Vec<_> = names.iter().map(|name| self.path(&format!("mutators/{name}.dat"))).collect();
        self.with(|settings| settings.addons.extend(paths.into_iter().map(Source::File)))
    }

    fn setting(self, cvar: &str, value: &str) -> Self {
        self.with(|settings| settings.cvars.push((cvar.into(), value.into())))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write_file(&self.path(name), contents);
    }

    fn manifest(self, name: &str, text: &str) -> Self {
        self.write(&format!("mutators/{name}.toml"), text);
        self
    }

    fn copy(&self, fixture: &str, to: &str) {
        self.write(to, fs::read(own(&format!("tests/fixtures/mutators/{fixture}.dat"))).unwrap());
        if let Ok(lines) = fs::read(own(&format!("tests/fixtures/mutators/{fixture}.lno"))) {
            self.write(&to.replace(".dat", ".lno"), lines);
        }
    }

    fn start(&self, engine: Engine) -> Result<Match, Error> {
        Match::start(self.settings.clone(), engine)
    }

    fn refusal(&self) -> String {
        self.start(Engine::Interp).err().expect("it is refused").to_string()
    }

    /// Plays on each engine. What starting printed has been taken.
    fn play(&self, mut test: impl FnMut(&mut Match)) {
        for &engine in ENGINES {
            let mut game = self.start(engine).unwrap();
            game.opening = game.printed();
            test(&mut game);
            assert_eq!(game.warnings(), "");
        }
    }
}

struct Match {
    server: Server,
    transcript: Arc<Transcript>,
    /// What was printed while it started.
    opening: String,
    printed_before: usize,
    warnings_before: usize,
}

impl Match {
    fn start(mut settings: Settings, engine: Engine) -> Result<Self, Error> {
        settings.config.engine = engine;
        let transcript = Arc::new(Transcript::default());
        let server = Server::start(settings, transcript.clone())?;
        Ok(Self { server, transcript, opening: String::new(), printed_before: 0, warnings_before: 0 })
    }

    /// What has been printed since this was last asked.
    fn printed(&mut self) -> String {
        let all = self.transcript.printed();
        all[std::mem::replace(&mut self.printed_before, all.len())..].trim_end().to_owned()
    }

    /// The warnings since this was last asked, but for those about models and sounds that are not there.
    fn warnings(&mut self) -> String {
        let mut all = self.transcript.warnings();
        let (count, missing_assets) = (all.len(), |line: &String| line.contains(".mdl") || line.contains(".wav"));
        let new = all.drain(std::mem::replace(&mut self.warnings_before, count)..);
        new.filter(|line| !missing_assets(line)).collect::<Vec<_>>().join("\n")
    }

    fn console(&mut self, line: &str) -> String {
        self.server.queue(line.as_bytes()).unwrap();
        self.server.run_console().unwrap();
        self.printed()
    }

    fn frames(&mut self, count: u32) -> String {
        (0..count).for_each(|_| self.server.frame(0.05).unwrap());
        self.printed()
    }

    /// Calls `NAME` of the game or `ADDON.NAME`, and gives what that prints.
    fn call(&mut self, name: &str) -> String {
        let game = &mut self.server.game;
        let (progs, name) = match name.split_once('.') {
            Some((addon, name)) => (game.addon_named(addon).unwrap().progs, name),
            None => (ProgsId::BASE, name),
        };
        game.call(game.function(progs, name).unwrap()).unwrap();
        self.printed()
    }

    fn global<T: Value>(&self, name: &str) -> T {
        self.server.game.read(self.server.game.global(ProgsId::BASE, name).unwrap())
    }

    fn running(&self) -> Vec<&str> {
        let game = &self.server.game;
        game.running_progs()[1..].iter().map(|&progs| game.addon(progs).unwrap().addon.name()).collect()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}
