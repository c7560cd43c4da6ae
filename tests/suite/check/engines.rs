//! What `--target` says, against what the engines do. Each runs in a network namespace of its own.

mod games;
mod names;
mod trials;
mod verdicts;

use std::env;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use multiprogs::check::{Rule, Severity};
use multiprogs::internals::tools::{Capacity, Runaway, capacity, has_builtin};
use multiprogs::target::Target;
use tempfile::TempDir;

use super::rules::{FTE_CASES, target_pairs};
use super::{Scene, fixtures, shown, text};
use crate::support::{is_updating_fixtures, own, shared, write_file};

/// The relatives of QuakeSpasm that Debian does not have.
const FORKS: [Target; 4] = [Target::QuakeSpasm096, Target::Ironwail, Target::VkQuake, Target::Qss];
/// The engines whose outcomes are on record.
const RECORDED: [Target; 7] =
    [Target::QuakeSpasm, Target::DarkPlaces, Target::Fte, FORKS[0], FORKS[1], FORKS[2], FORKS[3]];

/// Where the real engine is.
fn program(target: Target) -> PathBuf {
    match target {
        Target::QuakeSpasm => "/usr/games/quakespasm".into(),
        Target::DarkPlaces => "/usr/games/darkplaces-server".into(),
        Target::Fte => env::var_os("MULTIPROGS_FTE").expect("MULTIPROGS_FTE names FTE's dedicated server").into(),
        _ => PathBuf::from(env::var_os("MULTIPROGS_ENGINES").expect("MULTIPROGS_ENGINES names a folder of engines"))
            .join(target.name()),
    }
}

/// Compares the first row under a heading of docs/engines.md that has this start. `UPDATE_FIXTURES=1` rewrites it.
fn hold_row_current(heading: &str, start: &str, cells: &[impl ToString]) {
    static PAGE_IN_USE: Mutex<()> = Mutex::new(());
    let _turn = PAGE_IN_USE.lock();
    let path = own("docs/engines.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, section) = page.split_at(page.find(&format!("## {heading}")).unwrap());
    let current = section.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("no row {start}"));
    let row = cells.iter().fold(start.to_owned(), |row, cell| format!("{row} {} |", cell.to_string()));
    if is_updating_fixtures() {
        fs::write(path, before.to_owned() + &section.replacen(current, &row, 1)).unwrap();
    } else {
        assert_eq!(current, row, "docs/engines.md is stale; run this test with UPDATE_FIXTURES=1");
    }
}

/// An engine, with a Quake folder that has all that it needs but the game.
struct Engine {
    target: Target,
    program: PathBuf,
    base: TempDir,
}

impl Engine {
    fn new(target: Target) -> Self {
        let engine = Self { target, program: program(target), base: TempDir::new().unwrap() };
        for (from, to) in [
            ("client/gfx.wad", "gfx.wad"),
            ("client/progs/player.mdl", "progs/player.mdl"),
            ("client/gfx/pop.lmp", "gfx/pop.lmp"),
            ("maps/b_bh10.bsp", "maps/box.bsp"),
        ] {
            write_file(&engine.game().join(to), fs::read(shared(from)).unwrap());
        }
        // Ironwail takes no folder without a pak, and no pak without a file.
        let entry = [&b"none"[..], &[0; 60]].concat();
        write_file(&engine.game().join("pak0.pak"), [&b"PACK\x0c\0\0\0\x40\0\0\0"[..], &entry].concat());
        engine
    }

    fn game(&self) -> PathBuf {
        self.base.path().join("id1")
    }

    /// Loads a map with a scene's files, and gives all that is printed.
    fn start(&self, scene: &Scene) -> String {
        let files = fs::read_dir(&scene.folder).unwrap().map(Result::unwrap);
        for entry in files.filter(|entry| entry.path().extension() == Some("dat".as_ref())) {
            fs::copy(entry.path(), self.game().join(entry.file_name())).unwrap();
        }
        if let Ok(entities) = fs::read(scene.path("entities.txt")) {
            fs::write(self.game().join("maps/box.ent"), entities).unwrap();
        } else {
            _ = fs::remove_file(self.game().join("maps/box.ent"));
        }
        let addons: String =
            scene.addons.iter().enumerate().map(|(index, file)| format!("set addon{index} {file}\n")).collect();
        self.play(&addons, "")
    }

    /// Loads the map between some console lines, and gives all that is printed.
    fn play(&self, before: &str, after: &str) -> String {
        let (script, settings, options) = match self.target {
            Target::DarkPlaces => ("quake.rc", "sv_public 0\nnet_address_ipv6 ::1\n", "-nohome -ip 127.0.0.1"),
            Target::Fte => (
                "server.cfg",
                "",
                "-quake -nohome -noupdate -noplugins -nostdin +set net_enabled 0 +set sv_public 0 +set pr_enable_uriget 0",
            ),
            // Ironwail crashes as a dedicated server for one player.
            _ => ("autoexec.cfg", "", "-dedicated 2"),
        };
        fs::write(
            self.game().join(script),
            format!("{settings}{before}developer 1\nmap box\nwait;wait;wait\n{after}quit\n"),
        )
        .unwrap();
        let output = crate::support::isolated(&self.program, self.base.path(), options).output().unwrap();
        text(&output.stdout) + &text(&output.stderr)
    }

    /// The last number that one of the game's probes shows before the engine stops it.
    fn probe(&self, case: &str) -> u64 {
        let printed = self.start(&Scene::built_from(&fixtures(), case, ""));
        shown(&printed).last().unwrap_or_else(|| panic!("{printed}")).parse().unwrap()
    }

    fn agrees_on_limits(&self) {
        let capacity = capacity(self.target);
        assert_eq!(self.probe("deep"), u64::from(capacity.depth));
        let (limit, each_round) = match capacity.runaway {
            Runaway::Statements(limit) => (limit, 3000),
            Runaway::Branches(limit) => (limit, 2000),
            Runaway::Jumps(limit) => (limit, 1000),
        };
        let rounds = self.probe("endless");
        assert!(rounds.abs_diff(limit / each_round) <= 1 + rounds / 100, "{rounds} rounds");
        if self.target != Target::Fte {
            assert!((1..=32).contains(&(u64::from(capacity.entities) - self.probe("crowd"))));
        }
    }

    /// Tries the numbers on both sides of each end of a range.
    fn agrees_on_builtins(&self, complaints: &[&str]) {
        /// It stops the process for a debugger.
        const BREAK: u32 = 6;
        let has = |number| has_builtin(self.target, number, b"").unwrap();
        for number in (2..700).filter(|&n| n != BREAK && (has(n - 1) != has(n) || has(n) != has(n + 1))) {
            let scene = Scene::built_from(&fixtures(), "probe", "").changed("progs.dat", |progs| {
                // Without a name, it means whatever the engine has at its number.
                let builtin = progs.functions.iter_mut().find(|function| function.entry == -999).unwrap();
                (builtin.entry, builtin.name) = (-(number as i32), 0);
            });
            let printed = self.start(&scene);
            assert_eq!(
                !complaints.iter().any(|complaint| printed.contains(complaint)),
                has(number),
                "#{number}: {printed}"
            );
            let findings = scene.findings(&format!("--target {}", self.target.name()));
            assert_eq!(
                !findings.iter().any(|finding| finding.starts_with("missing-builtin")),
                has(number),
                "#{number}"
            );
        }
    }

    fn agrees_on_games(&self, options: &'static str) {
        for pair in target_pairs(options) {
            super::rules::assert_verdicts(&pair, options);
            let printed = self.start(&pair.passing);
            assert_eq!(shown(&printed), ["11"], "{}: {printed}", pair.rule);
            let intended = if pair.rule == Rule::TargetAddons { ["22"] } else { ["11"] };
            assert_ne!(shown(&self.start(&pair.failing)), intended, "{}", pair.rule);
        }
        for crc in [54730, 1234] {
            let scene = Scene::of("").changed("progs.dat", |progs| progs.crc = crc);
            assert_eq!(shown(&self.start(&scene)) == ["11"], scene.findings(options).is_empty(), "CRC {crc}");
        }
    }
}

#[test]
#[ignore = "needs quakespasm, unshare and MULTIPROGS_SHARED"]
fn outside_quakespasm_does_as_check_says() {
    let engine = Engine::new(Target::QuakeSpasm);
    engine.agrees_on_games("--target quakespasm");
    engine.agrees_on_limits();
    engine.agrees_on_builtins(&["unimplemented builtin", "Bad builtin call number"]);
}

#[test]
#[ignore = "needs darkplaces-server, unshare and MULTIPROGS_SHARED"]
fn outside_darkplaces_does_as_check_says() {
    let engine = Engine::new(Target::DarkPlaces);
    engine.agrees_on_games("--target darkplaces");
    engine.agrees_on_limits();
    engine.agrees_on_builtins(&["No such builtin"]);
}

#[test]
#[ignore = "needs QuakeSpasm's forks in MULTIPROGS_ENGINES, unshare and MULTIPROGS_SHARED"]
fn corpus_forks_do_as_check_says() {
    for target in FORKS {
        let engine = Engine::new(target);
        engine.agrees_on_games(format!("--target {}", target.name()).leak());
        engine.agrees_on_limits();
        engine.agrees_on_builtins(&["unimplemented builtin", "Bad builtin call number"]);
    }
}

#[test]
fn the_manual_has_each_engines_limits() {
    let count = |number: u32| if number == i32::MAX as u32 { "any".to_owned() } else { number.to_string() };
    for target in RECORDED.into_iter().chain([Target::Vanilla]) {
        let (limits, name) = (capacity(target), target.name());
        let runaway = match limits.runaway {
            Runaway::Statements(limit) => format!("{limit} statements"),
            Runaway::Jumps(limit) => format!("{limit} jumps taken"),
            Runaway::Branches(limit) => format!("{limit} calls and branches"),
        };
        let of_code = [limits.globals, limits.depth, limits.locals_stack.unwrap()].map(count);
        let Capacity { entities, models, sounds, statics, light_styles, datagram, reliable, signon, .. } = limits;
        let of_maps = [entities, models, sounds, statics, light_styles, datagram, reliable, signon].map(count);
        hold_row_current("Limits of QuakeC", &format!("| `{name}` |"), &[&of_code[..], &[runaway]].concat());
        hold_row_current("Limits of a map", &format!("| `{name}` |"), &of_maps);
    }
}

#[test]
#[ignore = "needs FTE's dedicated server in MULTIPROGS_FTE, unshare and MULTIPROGS_SHARED"]
fn corpus_fte_has_the_limits_and_builtins_that_check_says() {
    let engine = Engine::new(Target::Fte);
    engine.agrees_on_limits();
    engine.agrees_on_builtins(&["not implemented", "Bad builtin call number"]);
}

#[test]
#[ignore = "needs FTE's dedicated server in MULTIPROGS_FTE, unshare and MULTIPROGS_SHARED"]
fn corpus_fte_falls_into_each_pitfall() {
    let engine = Engine::new(Target::Fte);
    let here = |scene: &Scene| {
        let entities = scene.path("entities.txt").exists().then_some(["--entities", "entities.txt"]);
        let addons = scene.addons.iter().flat_map(|addon| ["--addon", addon]);
        shown(&text(
            &scene.command(["run", "progs.dat"].into_iter().chain(addons).chain(entities.into_iter().flatten())).stdout,
        ))
    };
    for (rule, failing, passing, _) in FTE_CASES {
        let (failing, passing) = (Scene::conformance(&format!("fte-quirks/{failing}")), Scene::conformance(passing));
        assert_ne!(shown(&engine.start(&failing)), here(&failing), "{rule}");
        let expected = fs::read_to_string(passing.path("expected.txt")).unwrap();
        assert!(rule.severity() != Severity::Error || shown(&engine.start(&passing)) == shown(&expected), "{rule}");
    }
    for (addon, result) in [("doubles", "22"), ("first", "22"), ("wraps", "11"), ("typo", "11")] {
        assert_eq!(shown(&engine.start(&Scene::of(addon))), [result], "{addon}");
    }
}
