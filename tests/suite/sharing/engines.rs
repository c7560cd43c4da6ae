//! Installed mutators on real engines, which are started as `install` says.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Desk, GAME, assert_has, outcome, zip};
use crate::support::{ISOLATION, PROGRAM, shared};
use crate::world::files::pak;

const MAP: &str = "lqdm11";

/// QuakeSpasm stops if it cannot find the model under this very spelling.
const SOURCE: &str = r#"
    var float autocvar_probe_size = 1;
    void() on__worldspawn = { precache_model("progs/Probe.mdl"); };
    void() on__map_ready = { dprint("probe of size ", ftos(autocvar_probe_size), " is here\n"); };"#;

fn script(greeting: &str) -> Vec<u8> {
    format!("echo {greeting}; developer 1; deathmatch 1; map {MAP}; wait; wait; wait; wait; wait; quit\n").into()
}

impl Desk {
    /// Makes `quake` a Quake folder of free files, with the sample game in a pak. In `bin` are headless engines under
    /// the names of the players' ones, which play the map for some frames and quit.
    pub(super) fn with_quake() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.at("quake")).unwrap();
        for (from, to) in [("client", "quake/id1"), ("maps", "quake/id1/maps")] {
            assert!(
                outcome(Command::new("cp").args(["-R", "--no-preserve=mode"]).arg(shared(from)).arg(desk.at(to))).0
            );
        }
        desk.write("quake/id1/pak0.pak", pak(&[("progs.dat", GAME), ("play.cfg", &script("the first pak"))]));
        desk.write("quake/id1/quake.rc", "stuffcmds\n");
        desk.write("quake/id1/autoexec.cfg", "exec play.cfg\n");
        let fte = env::var("MULTIPROGS_FTE").unwrap_or_default();
        for (name, line) in [
            ("quakespasm", "/usr/games/quakespasm -dedicated 1 \"$@\"".to_owned()),
            (
                "darkplaces",
                "/usr/games/darkplaces-server -nohome -ip 127.0.0.1 +net_address_ipv6 ::1 +sv_public 0 \"$@\" +exec play.cfg".to_owned(),
            ),
            (
                "fteqw",
                format!(
                    "{fte} -nohome -noupdate -noplugins -nostdin +set net_enabled 0 +sv_public 0 \"$@\" +exec play.cfg"
                ),
            ),
        ] {
            let isolation = ISOLATION.map(|argument| format!("'{argument}'")).join(" ");
            desk.write(&format!("bin/{name}"), format!("#!/bin/sh\nexec unshare {isolation} {line}\n"));
            fs::set_permissions(desk.at(&format!("bin/{name}")), Permissions::from_mode(0o755)).unwrap();
        }
        desk
    }

    /// Runs lines of a shell whose home is here, in a folder.
    pub(super) fn shell(&self, folder: &Path, lines: &str) -> (bool, String) {
        let programs = Path::new(PROGRAM).parent().unwrap().display();
        let path = format!("{}:{programs}:{}", self.at("bin").display(), env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        outcome(
            shell
                .current_dir(folder)
                .env("HOME", self.0.path())
                .env("PATH", path)
                .args(["-ec", lines])
                .stdin(Stdio::null()),
        )
    }

    fn play(&self, printed: &str, program: &str) -> String {
        let line = printed.lines().find(|line| line.trim_start().starts_with(&format!("{program} -")));
        self.shell(self.0.path(), line.unwrap_or_else(|| panic!("no {program} in {printed}"))).1
    }
}

/// The folder `probe` has that mutator, but not its model.
fn desk_with_probe() -> Desk {
    let desk = Desk::with_quake();
    desk.run("new probe");
    desk.write("probe/probe.qc", SOURCE);
    desk.compile("fteqcc", "probe");
    desk
}

fn plays_what_is_installed(programs: &[&str]) {
    let desk = desk_with_probe();
    let (progs, model) = (desk.read("probe/mutators/probe.dat"), desk.read("quake/id1/progs/player.mdl"));
    desk.write("probe.zip", zip(&[("Probe\\PROBE.DAT", &progs), ("Probe\\PROGS\\PROBE.MDL", &model)]));
    desk.write("quake/loose/progs.dat", GAME);
    for game in ["quake/id1", "quake/loose"] {
        let printed = desk.run(&format!("install {game} probe.zip --set probe_size=7"));
        programs.iter().for_each(|program| assert_has(&desk.play(&printed, program), &["probe of size 7 is here"]));

        // QuakeSpasm loads this pak only while there is one before it.
        let later = if game == "quake/id1" { "pak2.pak" } else { "pak1.pak" };
        desk.write(&format!("{game}/{later}"), pak(&[("play.cfg", &script("the later pak"))]));
        desk.run(&format!("install {game} --remove"));
        for program in programs {
            let played = desk.play(&printed.replace(" +sv_progs mutated.dat", ""), program);
            assert!(played.contains("the later pak") && !played.contains("probe"), "{played}");
        }
        fs::remove_file(desk.at(&format!("{game}/{later}"))).unwrap();
    }
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's fteqcc, quakespasm and darkplaces-server"]
fn outside_quakespasm_and_darkplaces_play_what_is_installed() {
    plays_what_is_installed(&["quakespasm", "darkplaces"]);
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED, MULTIPROGS_FTE and fteqcc"]
fn corpus_fte_plays_what_is_installed() {
    plays_what_is_installed(&["fteqw"]);
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's fteqcc and darkplaces-server"]
fn outside_what_would_stop_quakespasm_is_installed_only_for_another_engine() {
    let desk = desk_with_probe();
    desk.refuses("install quake/id1 probe", "progs/Probe.mdl");
    let printed = desk.run("install quake/id1 probe --target darkplaces");
    assert_has(&desk.play(&printed, "darkplaces"), &["probe of size 1 is here"]);
}
