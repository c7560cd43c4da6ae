//! Debian's QuakeSpasm and quakestat, against `multiprogs serve`.
//!
//! QuakeSpasm binds every interface and broadcasts, so everything runs in a network namespace that has only loopback.
//! Set MULTIPROGS_SCREENSHOTS to a folder to keep what it draws.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use super::command::Running;
use crate::support::{PROGRAM, corpus, shared};

const KEYS: &str = "\
    developer 1; scr_conspeed 100000; host_maxfps 30; name ranger
    bind w +forward; bind f +attack; bind t \"say hello from quake\"; bind p screenshot; bind q quit
";

/// A game folder, a screen and a network of their own.
struct Room {
    folder: TempDir,
    screen: Running,
    display: String,
    name: String,
}

impl Room {
    fn new(name: &str, progs: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (game, shared) = (folder.path().join("id1"), shared("").canonicalize().unwrap());
        for inner in ["id1/mutators", "home"] {
            fs::create_dir_all(folder.path().join(inner)).unwrap();
        }
        for linked in ["client/gfx", "client/gfx.wad", "client/progs", "maps"].map(|it| shared.join(it)) {
            std::os::unix::fs::symlink(&linked, game.join(linked.file_name().unwrap())).unwrap();
        }
        fs::copy(progs, game.join("progs.dat")).unwrap();
        fs::copy("tests/fixtures/net/statue.dat", game.join("mutators/statue.dat")).unwrap();
        fs::write(game.join("quake.rc"), format!("{KEYS}stuffcmds\n")).unwrap();

        // Displays of one number share a file, even from different namespaces.
        let script = "ip link set lo up && exec Xvfb :$(($$ % 50000)) -displayfd 1 -nolisten tcp -nolisten unix";
        let mut command = Command::new("unshare");
        let mut screen = Running(command.args(["-rn", "sh", "-c", script]).stdout(Stdio::piped()).spawn().unwrap());
        let number = BufReader::new(screen.0.stdout.take().unwrap()).lines().next().expect("Xvfb did not start");
        Self { folder, screen, display: format!(":{}", number.unwrap()), name: name.to_owned() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn inside(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["-U", "-n", "--preserve-credentials", "-t", &self.screen.0.id().to_string()]);
        command.arg(program).args(arguments.split(' ')).env("DISPLAY", &self.display).current_dir(&self.folder);
        command
    }

    fn output(&self, program: &str, arguments: &str) -> String {
        let output = self.inside(program, arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn start(&self, log: &str, command: &mut Command) -> Running {
        let log = File::create(self.path(log)).unwrap();
        Running(command.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    /// It writes into the home of the password file, whatever HOME says, so another folder is mounted there.
    fn start_client(&self, order: &str) -> Running {
        let options = "-basedir . -nosound -window -width 640 -height 480";
        let script = format!("mount --bind home ~root && exec stdbuf -oL /usr/games/quakespasm {options} {order}");
        self.start("client.log", self.inside("unshare", "-m sh -c").arg(script))
    }

    fn log(&self, log: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(log)).unwrap()).into_owned()
    }

    fn until(&self, what: &str, mut is_done: impl FnMut() -> bool) {
        let started = Instant::now();
        while !is_done() {
            let logs = || self.log("server.log") + &self.log("client.log");
            assert!(started.elapsed() < Duration::from_secs(90), "waited in vain for {what}\n{}", logs());
            thread::sleep(Duration::from_millis(100));
        }
    }

    fn await_text(&self, log: &str, text: &str, times: usize) {
        self.until(text, || self.log(log).matches(text).count() >= times);
    }

    fn await_sign_on(&self, times: usize) {
        self.await_text("client.log", "CL_SignonReply: 4", times);
    }

    /// One of the player's fields, as the server's console prints it.
    fn field(&self, server: &mut Running, name: &str) -> String {
        let asked = self.log("server.log").matches("answered").count();
        type_line(server, "edict 1; echo answered");
        self.await_text("server.log", "answered", asked + 1);
        self.log("server.log").lines().rfind(|line| line.split(' ').next() == Some(name)).unwrap().to_owned()
    }

    fn hold_until_changed(&self, key: &str, server: &mut Running, field: &str) {
        let before = self.field(server, field);
        self.output("xdotool", &format!("keydown {key}"));
        self.until(field, || self.field(server, field) != before);
        self.output("xdotool", &format!("keyup {key}"));
    }

    fn screenshot(&self, label: &str) {
        // Whatever has just been asked for takes a moment to show.
        thread::sleep(Duration::from_secs(1));
        let taken = self.log("client.log").matches("Wrote spasm").count();
        self.output("xdotool", "key p");
        self.check_screenshot(label, taken + 1);
    }

    fn check_screenshot(&self, label: &str, number: usize) {
        self.await_text("client.log", "Wrote spasm", number);
        let log = self.log("client.log");
        let picture =
            self.path("home/.quakespasm/id1").join(log.split_whitespace().rfind(|it| it.starts_with("spasm")).unwrap());
        assert!(fs::metadata(&picture).unwrap().len() > 50_000, "{label} is all but blank");
        if let Some(folder) = env::var_os("MULTIPROGS_SCREENSHOTS") {
            fs::copy(picture, Path::new(&folder).join(format!("{}-{label}.png", self.name))).unwrap();
        }
    }

    fn assert_client_was_content(&self) {
        let log = self.log("client.log");
        assert!(
            !["Host_Error", "ERROR", "Illegible", "Forged", "no such frame"].iter().any(|it| log.contains(it)),
            "{log}"
        );
    }
}

fn type_line(server: &mut Running, line: &str) {
    writeln!(server.0.stdin.as_mut().unwrap(), "{line}").unwrap();
}

fn play_and_watch(name: &str, progs: &Path, protocol: &str) {
    let room = Room::new(name, progs);
    let arguments = format!("serve --game id1 --map lqdm11 --protocol {protocol} --record id1/live.dem");
    let mut server = room.start("server.log", &mut room.inside(PROGRAM, &arguments));
    let client = room.start_client("+connect 127.0.0.1");
    room.await_sign_on(1);
    room.screenshot("joined");
    room.hold_until_changed("f", &mut server, "ammo_shells");
    room.output("xdotool", "key t");
    room.await_text("server.log", "ranger: hello from quake", 1);
    room.await_text("client.log", "ranger: hello from quake", 1);

    type_line(&mut server, "mutators enable statue");
    room.await_sign_on(2);
    room.screenshot("mutated");
    room.hold_until_changed("w", &mut server, "origin");

    type_line(&mut server, "mutators disable statue; changelevel lqdm12");
    room.await_sign_on(3);
    type_line(&mut server, "addbot 3");
    room.screenshot("next-level");
    let report = room.output("quakestat", "-P -R -qs 127.0.0.1:26000");
    assert!(["lqdm12", "4/8", "ranger", "bot2", "deathmatch=1"].iter().all(|it| report.contains(it)), "{report}");

    type_line(&mut server, "quit");
    room.await_text("client.log", "The server is shutting down", 1);
    assert!(server.0.wait().unwrap().success());
    room.assert_client_was_content();
    drop(client);

    let client = room.start_client("+timedemo live");
    room.await_text("client.log", " fps", 1);
    assert!(room.log("client.log").contains("ranger: hello from quake"));
    room.await_sign_on(3);
    room.assert_client_was_content();
    drop(client);

    room.output(
        PROGRAM,
        &format!("run --game id1 --map lqdm11 --bots 6 --frames 400 --protocol {protocol} --record id1/bots.dem"),
    );
    // A key would bring up the menu during a demo.
    let script = format!("host_framerate 0.1; playdemo bots\n{}screenshot\n", "wait\n".repeat(80));
    fs::write(room.path("id1/watch.cfg"), script).unwrap();
    let _client = room.start_client("+exec watch.cfg");
    room.await_sign_on(1);
    room.check_screenshot("demo", 1);
    room.assert_client_was_content();
}

#[test]
#[ignore = "needs ../shared, quakespasm, qstat, xvfb, xdotool, iproute2 and user namespaces"]
fn outside_quakespasm_plays_the_sample_game() {
    for protocol in ["666", "15"] {
        play_and_watch(&format!("arena-{protocol}"), "progs/arena/progs.dat".as_ref(), protocol);
    }
}

#[test]
#[ignore = "needs the corpus, and what the test of the sample game needs"]
fn corpus_quakespasm_plays_ids_game() {
    play_and_watch("id1", &corpus("id1"), "666");
}
