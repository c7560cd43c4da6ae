//! The same scripts, merged, on real engines.

use std::fs;

use super::{Folder, MAP, Script, deaths, fixture, lasting, levels, said, spawns};
use crate::merge::quake::{self, Engine, Quake};
use crate::support::corpus;

const MARK: &str = "end-of-step";
/// The line after which the game itself goes on with a script.
const CHANGE_LEVEL: &str = "temp1 8\n";
/// A place in the open on the map.
const START: &str = "info_player_start origin 784,-848,416";

impl Folder {
    #[track_caller]
    fn play_in_quakespasm(&self, scripts: &[&Script]) {
        self.play_on(Engine::QuakeSpasmWithPlayer, scripts);
    }

    /// Each script is played by a process of its own. If its first line is empty, that starts the map.
    #[track_caller]
    fn play_on(&self, engine: Engine, scripts: &[&Script]) {
        let quake = Quake::new();
        quake.set_entities(fs::read(self.root.path().join(format!("maps/{MAP}.ent"))).unwrap());
        self.merge(&quake.file("progs.dat"), &["--target", "quakespasm"]).unwrap();
        quake.stand_in_for_models();
        for script in scripts {
            let step = |&(line, _): &(&str, &str)| format!("{line}\nframes\necho {MARK}\n");
            let start = if script[0].0.is_empty() { "deathmatch 0; map arena\n" } else { "" };
            let lines = (start.to_owned() + &script.iter().map(step).collect::<String>()).replace(MAP, quake::MAP);
            let printed = match lines.split_once(CHANGE_LEVEL) {
                Some((first, rest)) => quake.run_in_two(engine, &format!("{first}{CHANGE_LEVEL}"), rest),
                None => quake.run(engine, &lines),
            };
            let printed = String::from_utf8_lossy(&printed);
            let heard: Vec<String> = printed.split(MARK).map(said).take(script.len()).collect();
            let expected: Vec<&str> = script.iter().map(|&(_, expected)| expected).collect();
            assert!(
                heard == expected && !printed.contains("Host_Error"),
                "{printed}\n{engine:?} {heard:#?} {expected:#?}"
            );
        }
    }
}

/// What needs no player: the map's events, a death that is only seen, and a global.
fn plays_with_nobody(engine: Engine) {
    Folder::new(&fixture("game.dat"), &["witness"], &levels::ENTITIES).play_on(engine, &[&levels::SCRIPT[..1]]);
    let script = [deaths::SCRIPT[0], deaths::SCRIPT[deaths::SCRIPT.len() - 1]];
    Folder::new(&fixture("own_ways.dat"), &["witness"], &deaths::ENTITIES).play_on(engine, &[&script]);
    Folder::new(&fixture("game.dat"), &["lapper"], &[]).play_on(engine, &[lasting::LAPS]);
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's quakespasm and darkplaces-server"]
fn outside_empty_servers_raise_events_and_keep_globals() {
    [Engine::QuakeSpasm, Engine::DarkPlaces].into_iter().for_each(plays_with_nobody);
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and MULTIPROGS_FTE"]
fn corpus_fte_raises_events_and_keeps_globals() {
    plays_with_nobody(Engine::Fte);
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED, Xvfb and Debian's quakespasm"]
fn outside_events_are_raised_as_they_are_live() {
    let script =
        [levels::SCRIPT, &[("load waiting", levels::SCRIPT[0].1), ("temp1 9", "game has impulse 7000")]].concat();
    Folder::new(&fixture("game.dat"), &["witness"], &levels::ENTITIES).play_in_quakespasm(&[&script]);
    for game in ["game.dat", "optimised.dat"] {
        Folder::new(&fixture(game), &["witness"], &deaths::ENTITIES).play_in_quakespasm(&[deaths::SCRIPT]);
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED, Xvfb and Debian's quakespasm"]
fn outside_values_last_through_levels_restarts_and_a_load_by_another_process() {
    // An engine spawns the map before it loads a save.
    let loaded = [&[("load second", "begins with wave 1000")], lasting::AFTER_LOADING].concat();
    Folder::new(&fixture("game.dat"), &["keeper"], &[]).play_in_quakespasm(&[lasting::SCRIPT, &loaded]);
    Folder::new(&fixture("game.dat"), &["hoarder"], &[]).play_in_quakespasm(&[lasting::ARRAYS_AND_STRINGS]);
    Folder::new(&fixture("game.dat"), &["lapper"], &[]).play_in_quakespasm(&[lasting::LAPS]);
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED, Xvfb and Debian's quakespasm"]
fn outside_a_late_spawn_is_safe() {
    Folder::new(&fixture("game.dat"), &["breeder"], &[]).play_in_quakespasm(&[spawns::SCRIPT]);
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED, Xvfb and Debian's quakespasm"]
fn corpus_games_spawn_late_and_tell_of_deaths_in_quakespasm() {
    let reloaded = [("save here", ""), ("load here", "")];
    let script =
        [spawns::REAL_SCRIPT, &reloaded, &spawns::REAL_SCRIPT[1..], &[("kill", "player killed player")]].concat();
    for name in ["id1", "hipnotic", "copper", "ad", "rr-id1", "progs_dump"] {
        Folder::new(&corpus(name), &["breeder"], &[START]).play_in_quakespasm(&[&script]);
    }
}
