//! The same scripts, merged, in Debian's QuakeSpasm with a player.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::{Folder, MAP, Script, deaths, fixture, lasting, levels, said, spawns};
use crate::support::{corpus, shared, shared_map, write_file};

/// Signing on takes fewer frames than this.
const FRAMES: usize = 24;
const MARK: &str = "end-of-step";
/// The line after which the game itself goes on with a script.
const CHANGE_LEVEL: &str = "temp1 8\n";
/// A place in the open on the map.
const START: &str = "info_player_start origin 784,-848,416";

impl Folder {
    /// Each script is played by a process of its own, and its first line starts the game.
    #[track_caller]
    fn play_in_quakespasm(&self, scripts: &[&Script]) {
        let quake = tempfile::tempdir().unwrap();
        let (game, client) = (quake.path().join("id1"), shared("client").canonicalize().unwrap());
        for folder in ["id1/maps", "id1/progs", "home"] {
            fs::create_dir_all(quake.path().join(folder)).unwrap();
        }
        ["gfx", "gfx.wad"].iter().for_each(|name| symlink(client.join(name), game.join(name)).unwrap());
        fs::copy(shared_map("lqdm11"), game.join(format!("maps/{MAP}.bsp"))).unwrap();
        fs::copy(self.root.path().join(format!("maps/{MAP}.ent")), game.join(format!("maps/{MAP}.ent"))).unwrap();
        self.merge(&game.join("progs.dat"), &["--target", "quakespasm"]).unwrap();
        // QuakeSpasm needs every model that is precached.
        for name in String::from_utf8_lossy(&fs::read(game.join("progs.dat")).unwrap()).split('\0') {
            let stand_in = match name.rsplit_once('.') {
                Some((stem, "mdl")) if stem.starts_with("progs/") => client.join("progs/spike.mdl"),
                Some((stem, "spr")) if stem.starts_with("progs/") => client.join("progs/s_light.spr"),
                Some((stem, "bsp")) if stem.contains('/') => shared_map("b_shell0").canonicalize().unwrap(),
                _ => continue,
            };
            fs::create_dir_all(game.join(name).parent().unwrap()).unwrap();
            symlink(stand_in, game.join(name)).ok();
        }
        for script in scripts {
            let line = |&(line, _): &(&str, &str)| format!("{line}\nframes\necho {MARK}\n");
            let (waits, start) = (["wait"; FRAMES].join(";"), if script[0].0.is_empty() { "map arena" } else { "" });
            let settings = "developer 1; host_maxfps 1000; host_framerate 0.05; r_norefresh 1; scr_conspeed 100000";
            let steps: String = script.iter().map(line).collect();
            let all = format!("{settings}\nalias frames \"{waits}\"\n{start}\n{steps}toggleconsole\nquit\n");
            let (first, rest) = all.split_at(all.find(CHANGE_LEVEL).map_or(all.len(), |at| at + CHANGE_LEVEL.len()));
            write_file(&game.join("quake.rc"), first);
            write_file(&game.join("rest.cfg"), rest);
            // It listens on every address, and writes into the home of the password file. So it gets a network that has
            // only loopback, and another home.
            let inside = "ip link set lo up && mount --bind home ~root && exec timeout 120 xvfb-run -n $(($$ % 50000)) \
                          -s '-screen 0 640x480x24 -nolisten tcp -nolisten unix' \
                          /usr/games/quakespasm -basedir . -nosound -window -width 320 -height 200";
            let mut command = Command::new("unshare");
            let output =
                command.args(["-rnm", "sh", "-c", inside]).current_dir(&quake).stdin(Stdio::null()).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            let heard: Vec<String> = printed.split(MARK).map(said).take(script.len()).collect();
            let expected: Vec<&str> = script.iter().map(|&(_, expected)| expected).collect();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(
                heard == expected && !printed.contains("Host_Error"),
                "{printed}{errors}\n{heard:#?}\n{expected:#?}"
            );
        }
    }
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
