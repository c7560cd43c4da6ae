//! Merged games on Debian's QuakeSpasm and DarkPlaces.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use multiprogs::format::Progs;
use tempfile::TempDir;

use super::behaviour::{MUTATORS, PLAIN, play};
use super::conformance::cases;
use super::{CORPUS_GAMES, GAMEPLAY, crowd, fixtures, merge, said, text, with_option};
use crate::support::{corpus, own, shared};

const MAP: &str = "lqdm11";
/// The user's own id1 would take precedence over one of that name.
const GAME: &str = "merged";
const FORCE_FIELD: &str = r#"{ "classname" "worldspawn" } { "classname" "func_forcefield" "origin" "0 0 0" }"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Engine {
    QuakeSpasm,
    DarkPlaces,
}

/// A Quake folder with one map.
struct Quake(TempDir);

impl Quake {
    fn new() -> Self {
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

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(GAME).join(name)
    }

    fn set_entities(&self, entities: impl AsRef<[u8]>) {
        fs::write(self.file(&format!("maps/{MAP}.ent")), entities).unwrap();
    }

    /// QuakeSpasm needs every model that is precached, and some games have their own.
    fn stand_in_for_models(&self) {
        let progs = Progs::parse(&fs::read(self.file("progs.dat")).unwrap()).unwrap();
        fs::create_dir_all(self.file("progs")).unwrap();
        for name in text(&progs.strings).split('\0').filter_map(|text| text.strip_prefix("progs/")) {
            let stand_in = if name.ends_with(".spr") { "s_light.spr" } else { "player.mdl" };
            if !name.contains('/') && name.contains('.') {
                fs::copy(self.0.path().join("id1/progs").join(stand_in), self.file("progs").join(name)).unwrap();
            }
        }
    }

    /// Runs console lines, of which `frames` is forty frames, and gives what is printed.
    fn run(&self, engine: Engine, lines: &str) -> Vec<u8> {
        let (program, script, settings, options): (_, _, _, &[&str]) = match engine {
            Engine::QuakeSpasm => (
                "quakespasm",
                "autoexec.cfg",
                "sys_ticrate 0; host_maxfps 1000; host_framerate 0.05",
                &["-dedicated", "1"],
            ),
            Engine::DarkPlaces => (
                "darkplaces-server",
                "quake.rc",
                "sv_public 0; net_address_ipv6 ::1; sys_usenoclockbutbenchmark 1; sys_ticrate 0.05; pausable 1",
                &["-nohome", "-ip", "127.0.0.1"],
            ),
        };
        let frames = ["wait"; 40].join(";");
        ["autoexec.cfg", "quake.rc"].iter().for_each(|old| _ = fs::remove_file(self.file(old)));
        fs::write(self.file(script), format!("{settings}; developer 1\nalias frames \"{frames}\"\n{lines}\nquit\n"))
            .unwrap();
        // QuakeSpasm listens on every address, so the engines get a network of their own that has only loopback.
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec timeout 60 "$@""#, "sh"]);
        command
            .arg(Path::new("/usr/games").join(program))
            .args(options)
            .args(["-game", GAME, "-basedir"])
            .arg(self.0.path());
        let output =
            command.env("HOME", self.0.path()).current_dir(self.0.path()).stdin(Stdio::null()).output().unwrap();
        [output.stdout, output.stderr].concat()
    }

    /// Gives the lines that the game says. Engines differ in how many decimals they print.
    fn play(&self, engine: Engine, lines: &str) -> Vec<String> {
        let printed = self.run(engine, lines);
        let tidy = |word: &str| word.parse::<f32>().map_or(word.to_owned(), |number| (number + 0.0).to_string());
        let lines: Vec<String> =
            said(&printed).iter().map(|line| line.split_whitespace().map(tidy).collect::<Vec<_>>().join(" ")).collect();
        assert!(!lines.is_empty() && !text(&printed).contains("Host_Error"), "{engine:?}: {}", text(&printed));
        lines
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's darkplaces-server"]
fn outside_conformance_cases_print_their_target_on_darkplaces() {
    let quake = Quake::new();
    // DarkPlaces' strzone takes one string, and str-temp gives it two.
    for case in cases().into_iter().filter(|case| case.is_plain() && case.name != "str-temp") {
        let outcome = case.merge(&["--target", "darkplaces"], &quake.file("progs.dat"));
        assert!(outcome.status.success(), "{}: {}", case.name, text(&outcome.stderr));
        quake.set_entities(
            fs::read(case.folder.join("entities.txt")).unwrap_or(r#"{ "classname" "worldspawn" }"#.into()),
        );
        let printed = quake.run(Engine::DarkPlaces, &format!("map {MAP}; frames"));
        assert_eq!(said(&printed), case.target, "{}: {}", case.name, text(&printed));
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn outside_chains_and_look_ups_work_as_they_do_live() {
    let (quake, addons) = (Quake::new(), [&PLAIN[..], &MUTATORS].concat());
    quake.set_entities(fs::read(fixtures().join("game.ent")).unwrap());
    for game in ["game.dat", "optimised.dat"] {
        merge(&fixtures(), &[&[game, "--target", "vanilla"], &addons[..]].concat(), &quake.file("progs.dat"));
        let live = play(game, &with_option("--addon", &addons));
        for engine in [Engine::QuakeSpasm, Engine::DarkPlaces] {
            assert_eq!(quake.play(engine, &format!("map {MAP}; frames")), live, "{engine:?} {game}");
        }
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's darkplaces-server"]
fn outside_hooks_survive_a_saved_game() {
    let quake = Quake::new();
    quake.set_entities(r#"{ "classname" "worldspawn" }"#);
    let touches = |lines: &str| {
        let printed = quake.play(Engine::DarkPlaces, lines);
        printed[printed.iter().position(|line| line == "mark").unwrap() + 1..][..3].to_vec()
    };
    let mark = "echo \"> mark\"; temp1 1; frames";
    // The crate's touch was stored before the raw hook, which is attached after the frames in which a map settles.
    for (addons, expected) in [
        (&["raw.dat"][..], ["crate touched", "raw touch", "crate touched"]),
        (&["raw.dat", "alpha.dat"], ["raw touch", "crate touched", "alpha heard the touch"]),
    ] {
        merge(&fixtures(), &[&["game.dat"], addons].concat(), &quake.file("progs.dat"));
        assert_eq!(touches(&format!("map {MAP}; frames; save game; {mark}")), expected);
        assert_eq!(touches(&format!("load game; wait; pause; {mark}")), expected);
    }
}

/// The probe deals 10 damage to 5000 health, and puts a dummy in a force field.
fn effects_show(game: &Path) {
    let quake = Quake::new();
    quake.set_entities(FORCE_FIELD);
    let inputs = [game.to_str().unwrap(), "probe.dat", "--target", "vanilla"];
    merge(&fixtures(), &[&inputs, &with_option("--mutator", &GAMEPLAY)[..]].concat(), &quake.file("progs.dat"));
    quake.stand_in_for_models();
    for engine in [Engine::QuakeSpasm, Engine::DarkPlaces] {
        for (left_out, [lost, attacker, thrown, gravity]) in [
            (0, [2000, 200, 1, 200]),
            (0b00100, [20, 110, 1, 200]),
            (0b11001, [1000, 100, 1, 800]),
            (0b11111, [10, 100, 0, 800]),
        ] {
            let printed = quake.play(engine, &format!("gamecfg {left_out}; deathmatch 1; map {MAP}; frames"));
            let expected = format!("lost {lost}, attacker {attacker}, thrown {thrown}, gravity {gravity}, done");
            assert_eq!(printed.join(", "), expected, "{} on {engine:?}, without {left_out:05b}", game.display());
        }
        fs::remove_file(quake.file(&format!("maps/{MAP}.ent"))).unwrap();
        let printed = quake.play(engine, &format!("deathmatch 1; map {MAP}; {}", ["frames"; 10].join(";")));
        assert_eq!(printed.last().unwrap(), "done");
        quake.set_entities(FORCE_FIELD);
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn outside_effects_show_in_the_sample_game() {
    let (game, scratch) = (own("progs/arena/progs.dat"), tempfile::tempdir().unwrap());
    effects_show(&game);
    effects_show(&crowd(&game, scratch.path()));
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn corpus_games_show_the_effects() {
    CORPUS_GAMES.iter().for_each(|game| effects_show(&corpus(game)));
}
