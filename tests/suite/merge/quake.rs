//! Real engines, each run in a network namespace that has only loopback.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use multiprogs::format::Progs;
use tempfile::TempDir;

use super::{said, text};
use crate::support::{isolated, shared, write_file};

pub const MAP: &str = "lqdm11";
/// The user's own id1 would take precedence over one of that name.
const GAME: &str = "merged";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    QuakeSpasm,
    /// The same with a screen and one player, without whom it does not go on from a saved game.
    QuakeSpasmWithPlayer,
    DarkPlaces,
    Fte,
}

impl Engine {
    /// With a player, `quit` asks first unless the console is down.
    fn quit(self) -> &'static str {
        if self == Self::QuakeSpasmWithPlayer { "toggleconsole; quit" } else { "quit" }
    }
}

/// A Quake folder with the free maps and models.
pub struct Quake(TempDir);

impl Quake {
    pub fn new() -> Self {
        let quake = Self(tempfile::tempdir().unwrap());
        let copy = |from: &str, to: PathBuf| {
            let mut command = Command::new("cp");
            command.args(["-R", "--no-preserve=mode"]).arg(shared(from)).arg(to);
            assert!(command.status().unwrap().success());
        };
        copy("client", quake.0.path().join("id1"));
        fs::create_dir(quake.file("")).unwrap();
        copy("maps", quake.file("maps"));
        quake
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(GAME).join(name)
    }

    pub fn set_entities(&self, entities: impl AsRef<[u8]>) {
        fs::write(self.file(&format!("maps/{MAP}.ent")), entities).unwrap();
    }

    /// QuakeSpasm needs every model that is precached, and some games have their own.
    pub fn stand_in_for_models(&self) {
        let progs = Progs::parse(&fs::read(self.file("progs.dat")).unwrap()).unwrap();
        for name in text(&progs.strings).split('\0').filter(|name| name.contains('/') && !name.contains([' ', '%'])) {
            let stand_in = match name.rsplit_once('.') {
                Some((_, "mdl")) => "client/progs/player.mdl",
                Some((_, "spr")) => "client/progs/s_light.spr",
                Some((_, "bsp")) => "maps/b_bh10.bsp",
                _ => continue,
            };
            if !(name.starts_with(['/', '.']) || self.file(name).exists() || shared("client").join(name).exists()) {
                write_file(&self.file(name), fs::read(shared(stand_in)).unwrap());
            }
        }
    }

    /// What a saved game holds.
    pub fn saved(&self, name: &str) -> String {
        text(&fs::read(self.written(&format!("{name}.sav"))).unwrap())
    }

    /// Where QuakeSpasm puts a file.
    pub fn written(&self, name: &str) -> PathBuf {
        self.0.path().join(format!("home/.quakespasm/{GAME}/{name}"))
    }

    /// Runs console lines, of which `frames` is forty frames, and gives what is printed.
    pub fn run(&self, engine: Engine, lines: &str) -> Vec<u8> {
        self.run_to_end(engine, &format!("{lines}\n{}", engine.quit()))
    }

    /// The same, where the game itself runs `rest.cfg` after the first lines.
    pub fn run_in_two(&self, engine: Engine, first: &str, rest: &str) -> Vec<u8> {
        write_file(&self.file("rest.cfg"), format!("{rest}\n{}\n", engine.quit()));
        self.run_to_end(engine, first)
    }

    fn run_to_end(&self, engine: Engine, lines: &str) -> Vec<u8> {
        let quakespasm = "sys_ticrate 0; host_maxfps 1000; host_framerate 0.05";
        let (program, script, settings, options) = match engine {
            Engine::QuakeSpasm => ("/usr/games/quakespasm".into(), "autoexec.cfg", quakespasm, "-dedicated 1"),
            Engine::QuakeSpasmWithPlayer => (
                "xvfb-run".into(),
                "quake.rc",
                "r_norefresh 1; host_maxfps 1000; host_framerate 0.05",
                "-a timeout --signal=KILL 55 stdbuf -oL /usr/games/quakespasm -nosound -window -width 320 -height 240",
            ),
            Engine::DarkPlaces => (
                "/usr/games/darkplaces-server".into(),
                "quake.rc",
                "sv_public 0; net_address_ipv6 ::1; sys_usenoclockbutbenchmark 1; sys_ticrate 0.05; pausable 1",
                "-nohome -ip 127.0.0.1",
            ),
            Engine::Fte => (
                env::var_os("MULTIPROGS_FTE").expect("MULTIPROGS_FTE names FTE's dedicated server"),
                "server.cfg",
                "sv_mintic 0.02; sv_maxtic 0.05; set pr_ssqc_coreonerror 0; sv_progs progs.dat",
                "-quake -nohome -noupdate -noplugins -nostdin +set net_enabled 0 +set sv_public 0 +set pr_enable_uriget 0",
            ),
        };
        let frames = ["wait"; 40].join(";");
        ["autoexec.cfg", "quake.rc", "server.cfg"].iter().for_each(|old| _ = fs::remove_file(self.file(old)));
        fs::write(self.file(script), format!("{settings}; developer 1\nalias frames \"{frames}\"\n{lines}\n")).unwrap();
        let output = isolated(program, self.0.path(), options).args(["-game", GAME]).output().unwrap();
        [output.stdout, output.stderr].concat()
    }

    /// Gives the lines that the game says. Engines differ in how many decimals they print.
    pub fn play(&self, engine: Engine, lines: &str) -> Vec<String> {
        let printed = self.run(engine, lines);
        let tidy = |word: &str| word.parse::<f32>().map_or(word.to_owned(), |number| (number + 0.0).to_string());
        let lines: Vec<String> =
            said(&printed).iter().map(|line| line.split_whitespace().map(tidy).collect::<Vec<_>>().join(" ")).collect();
        assert!(!lines.is_empty() && !text(&printed).contains("Host_Error"), "{engine:?}: {}", text(&printed));
        lines
    }
}
