//! The host's events, `persist` and `spawns`. The progs are in tests/fixtures/events.
//!
//! A script is console lines, each with what the progs are to say after it. It holds however the game is played.

mod deaths;
#[cfg(target_os = "linux")]
mod engines;
mod lasting;
mod levels;
mod spawns;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use multiprogs::vm::Engine;
use multiprogs::world::clients::Driver;
use multiprogs::world::{Error, Server, Settings, Source, Transcript};
use tempfile::TempDir;

use crate::support::{own, program, write_file};
use crate::vm::ENGINES;

/// The name that the scripts have for the map.
const MAP: &str = "arena";

type Script<'a> = [(&'a str, &'a str)];

fn fixture(name: &str) -> PathBuf {
    own("tests/fixtures/events").join(name)
}

/// A game folder with mutators and a map's entities.
struct Folder {
    root: TempDir,
    mutators: Vec<String>,
}

impl Folder {
    /// Each entity is its class, and then any more keys.
    fn new(game: &Path, mutators: &[&str], entities: &[&str]) -> Self {
        let folder =
            Self { root: tempfile::tempdir().unwrap(), mutators: mutators.iter().map(|&own| own.into()).collect() };
        folder.write("progs.dat", fs::read(game).unwrap());
        for file in mutators.iter().flat_map(|name| [format!("{name}.dat"), format!("{name}.toml")]) {
            fs::read(fixture(&file)).into_iter().for_each(|bytes| folder.write(&format!("mutators/{file}"), bytes));
        }
        let entity = |text: &&str| {
            let words: Vec<String> = text.split(' ').map(|word| format!("\"{}\"", word.replace(',', " "))).collect();
            format!("{{ \"classname\" {} }}\n", words.join(" "))
        };
        folder.write(&format!("maps/{MAP}.ent"), ["worldspawn"].iter().chain(entities).map(entity).collect::<String>());
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write_file(&self.root.path().join(name), contents);
    }

    fn settings(&self) -> Settings {
        Settings {
            folders: vec![self.root.path().to_owned()],
            saves_folder: Some(self.root.path().join("saves")),
            addons: self.mutators.iter().cloned().map(Source::Mutator).collect(),
            map: Some(MAP.into()),
            cvars: [("developer", "1"), ("deathmatch", "0")].map(|(name, value)| (name.into(), value.into())).into(),
            ..Settings::new(Source::InGame(b"progs.dat".to_vec()))
        }
    }

    fn start(&self) -> Result<Match, Error> {
        Match::start(self.settings(), Engine::Interp)
    }

    /// Merges the mutators into the game, and gives the warnings or the refusal.
    fn merge(&self, output: &Path, options: &[&str]) -> Result<String, String> {
        let mut command = program();
        command.current_dir(&self.root).args(["merge", "progs.dat", "-o"]).arg(output).args(options);
        let outcome = command.args(self.mutators.iter().flat_map(|name| ["--mutator", name])).output().unwrap();
        let errors = String::from_utf8_lossy(&outcome.stderr).into_owned();
        if outcome.status.success() { Ok(errors) } else { Err(errors) }
    }

    fn start_merged(&self) -> Match {
        self.merge("merged.dat".as_ref(), &[]).unwrap();
        let base = Source::InGame(b"merged.dat".to_vec());
        Match::start(Settings { base, addons: Vec::new(), ..self.settings() }, Engine::Interp).unwrap()
    }

    /// Plays live and merged. The first line of a script is empty, and has what is said as the game starts.
    #[track_caller]
    fn play(&self, script: &Script) {
        for &engine in ENGINES {
            Match::start(self.settings(), engine).unwrap().follow(script);
        }
        self.start_merged().follow(script);
    }
}

/// A game with one player.
struct Match {
    server: Server,
    transcript: Arc<Transcript>,
    heard: usize,
}

impl Match {
    fn start(mut settings: Settings, engine: Engine) -> Result<Self, Error> {
        settings.config.engine = engine;
        let transcript = Arc::new(Transcript::default());
        let mut server = Server::start(settings, transcript.clone())?;
        server.game.connect(b"ranger", Driver::Remote)?;
        Ok(Self { server, transcript, heard: 0 })
    }

    /// Runs a line and some frames, and gives what is said. As in Quake, `map` and `load` drop the player first.
    fn run(&mut self, line: &str) -> String {
        let server = &mut self.server;
        let reconnects = (line.starts_with("map ") || line.starts_with("load ") || line == "reconnect")
            && server.game.client(0).is_some();
        if reconnects || line == "leave" {
            server.game.disconnect(0).unwrap();
        }
        match line {
            _ if line == "kill" || line.starts_with("impulse ") => {
                server.game.player_command(0, line.as_bytes()).unwrap()
            }
            "reconnect" | "leave" | "join" => {}
            _ => server.queue(line.as_bytes()).unwrap(),
        }
        server.run_console().unwrap();
        if reconnects || line == "join" {
            server.game.connect(b"ranger", Driver::Remote).unwrap();
        }
        for _ in 0..12 {
            server.game.admit(0).unwrap();
            server.frame(0.05).unwrap();
        }
        let all = self.transcript.printed();
        said(&all[std::mem::replace(&mut self.heard, all.len())..])
    }

    #[track_caller]
    fn follow(&mut self, script: &Script) {
        for (step, &(line, expected)) in script.iter().enumerate() {
            assert_eq!(
                self.run(line),
                expected,
                "step {step}, {line}, with {} addons",
                self.server.game.addons().len()
            );
        }
    }
}

fn said(printed: &str) -> String {
    printed.lines().filter_map(|line| line.strip_prefix("> ")).collect::<Vec<_>>().join(", ")
}
