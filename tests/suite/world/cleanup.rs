//! What a fault, a switch or a killed process leaves behind. The mutators are in tests/fixtures/cleanup.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use multiprogs::vm::{Config, FaultKind, Limits};
use multiprogs::world::{OnFault, Settings, Source};
use multiprogs::{Addon, Entity, Module, Standalone, Vm};
use tempfile::TempDir;

use super::{Match, SAMPLE_GAME, folder_with, settings};
use crate::support::{own, write_file};
use crate::vm::ENGINES;

fn fixture(name: &str) -> PathBuf {
    own(&format!("tests/fixtures/cleanup/{name}.dat"))
}

/// A game folder with the sample game, these mutators and some data.
fn game_folder(mutators: &[&str]) -> TempDir {
    let folder = folder_with(&[("data/count", b"1"), ("progs.dat", &fs::read(own(SAMPLE_GAME)).unwrap())]);
    for name in ["kept", "log", "moved", "removed"] {
        write_file(&folder.path().join("data").join(name), name);
    }
    for name in mutators {
        write_file(&folder.path().join(format!("mutators/{name}.dat")), fs::read(fixture(name)).unwrap());
    }
    folder
}

fn playing(folder: &TempDir, mutator: &str, cvars: &str) -> Settings {
    Settings {
        folders: vec![folder.path().to_owned()],
        data_folder: Some(folder.path().join("data")),
        saves_folder: Some(folder.path().join("saves")),
        addons: vec![Source::Mutator(mutator.to_owned())],
        ..settings(SAMPLE_GAME, cvars)
    }
}

/// Everything in a folder, by its path there. A folder has no contents.
fn tree(root: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = fs::read_dir(root).unwrap().map(|entry| PathBuf::from(entry.unwrap().file_name()));
    let with_inner = |name: PathBuf| {
        let path = root.join(&name);
        let inner = path.is_dir().then(|| tree(&path)).into_iter().flatten();
        let inner = Vec::from_iter(inner.map(|(own, contents)| (name.join(own), contents)));
        inner.into_iter().chain([(name, fs::read(path).ok())])
    };
    entries.flat_map(with_inner).collect()
}

/// Calls a function of an addon with one number.
fn call<H: multiprogs::Host>(vm: &mut Vm<H>, addon: &str, name: &str, argument: f32) -> multiprogs::Result<f32> {
    let function = vm.function(vm.addon_named(addon).unwrap().progs, name).unwrap();
    vm.set_arg(0, argument);
    vm.call(function).map(|()| vm.result())
}

fn count(warnings: &[String], part: &str) -> usize {
    warnings.iter().filter(|warning| warning.contains(part)).count()
}

const UNTOUCHED: &str = "buffer table lasting kept token 0, next 2 2 1002 0";

#[test]
fn an_addon_that_is_rolled_back_leaves_nothing() {
    let folder = game_folder(&["keeper", "meddler"]);
    let (mut before, mut game) = (tree(folder.path()), Match::start(playing(&folder, "keeper", "fail=1")));
    game.command("mutators enable meddler");
    assert_eq!(count(&game.transcript.warnings(), "meddler is not enabled"), 1);
    assert_eq!(tree(folder.path()), before);
    call(&mut game.server.game, "keeper", "census", 0.0).unwrap();
    assert_eq!(game.printed(), UNTOUCHED);
    drop(game);
    before.insert("data/unfinished".into(), Some(b"begun".to_vec()));
    assert_eq!(tree(folder.path()), before);
}

#[test]
fn an_addon_that_starts_keeps_its_changes_through_a_later_failure() {
    let folder = game_folder(&["keeper", "meddler"]);
    let mut game = Match::start(playing(&folder, "keeper", ""));
    game.command("mutators enable meddler; mutators disable meddler");
    let changed = tree(folder.path());
    assert_eq!(changed[Path::new("data/log")].as_deref(), Some(&b"log meddled"[..]));
    assert_eq!(changed[Path::new("data/new/deep/name")].as_deref(), Some(&b"moved"[..]));
    game.command("set fail 1; mutators enable meddler");
    assert_eq!(count(&game.transcript.warnings(), "meddler is not enabled"), 1);
    assert_eq!(tree(folder.path()), changed);
}

#[test]
fn a_host_without_a_world_is_rolled_back_too() {
    let (folder, mut host) = (game_folder(&[]), Standalone::default());
    host.state.data_folder = Some(folder.path().join("data"));
    host.state.cvars.set("fail", "1").unwrap();
    let (before, game) = (tree(folder.path()), Module::from_file(own(SAMPLE_GAME)).unwrap());
    let mut vm = Vm::new(game, Standalone::linker(), Config::default(), host).unwrap();
    vm.start_game(&[Addon::from_file(fixture("keeper")).unwrap()], 0).unwrap();
    vm.enable(Addon::from_file(fixture("meddler")).unwrap()).unwrap_err();
    call(&mut vm, "keeper", "census", 0.0).unwrap();
    assert_eq!((&vm.host.printed[..], &vm.host.commands[..]), (UNTOUCHED.as_bytes(), &b""[..]));
    assert_eq!(tree(folder.path()), before);
}

#[test]
fn nothing_refers_to_the_entities_of_an_addon_that_is_off() {
    for (name, places) in [("holder", 10.0), ("holder_id", 16.0), ("holder_fte", 19.0)] {
        for &engine in ENGINES {
            let (folder, config) = (game_folder(&[name]), Config { engine, ..Config::default() });
            let mut game = Match::start(Settings { config, ..playing(&folder, name, "") });
            let game = &mut game.play(30).server;
            assert_eq!(call(&mut game.game, name, "visit", 1.0).unwrap(), places, "{name}");
            game.disable_addon(name).unwrap();
            game.enable_addon(name).unwrap();
            assert_eq!(call(&mut game.game, name, "visit", 0.0).unwrap(), 0.0, "{name}");
            let (game, aiment) = (&game.game, game.game.field::<Entity>("aiment").unwrap());
            assert_eq!(game.number(game.get(game.entity(1).unwrap(), aiment)), 2);
        }
    }
}

#[test]
fn each_fault_of_an_addon_is_reported() {
    let addons = vec![Source::File(own("tests/fixtures/mutators/faulty.dat"))];
    let settings = Settings { addons, on_fault: OnFault::Disable, ..settings("tests/fixtures/mutators/game.dat", "") };
    let mut game = Match::start(settings);
    game.command("set fail 6").command("mutators enable faulty").command("mutators enable faulty");
    game.command("set fail 4; mutators enable faulty; mutators disable faulty");
    game.command("mutators enable faulty; mutators disable faulty");
    let warnings = game.transcript.warnings();
    assert_eq!([count(&warnings, "faulty is switched off"), count(&warnings, "on__disable of faulty failed")], [3, 2]);
}

#[test]
fn a_flood_of_warnings_is_summed_up_and_hides_no_other() {
    let folder = game_folder(&["flood"]);
    let mut game = Match::start(playing(&folder, "flood", ""));
    game.play(3);
    assert_eq!(count(&game.transcript.warnings(), "a write to a file that is not open"), 1);
    game.command("no_such_command");
    let transcript = game.transcript.clone();
    drop(game);
    let warnings = transcript.warnings();
    assert_eq!([count(&warnings, "no_such_command"), count(&warnings, "\"../71999\"")], [1, 1]);
    assert!(warnings.len() < 1020 && count(&warnings, "more like it") > 0, "{}", warnings.len());
}

#[test]
fn what_a_killed_process_left_is_removed_and_blocks_no_write() {
    let folder = game_folder(&["scribe"]);
    let drafts = ["data", "data/deep", "saves"].map(|place| folder.path().join(place).join(".multiprogs-a1B2c3.part"));
    let strangers = [format!("data/.{}.part", std::process::id()), "saves/.mine.part".to_owned()];
    let strangers = strangers.map(|name| folder.path().join(name));
    drafts.iter().chain(&strangers).for_each(|path| write_file(path, "half"));
    Match::start(playing(&folder, "scribe", "")).play(5);
    assert_eq!(fs::read(folder.path().join("data/count")).unwrap(), b"2");
    assert!(drafts.iter().all(|path| !path.exists()) && strangers.iter().all(|path| path.exists()));
}

#[test]
fn text_in_utf_16_reads_like_any_other() {
    let utf_16 =
        |text: &str| Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    let module = Module::from_file(fixture("keeper")).unwrap();
    let addon = Addon::from_module(module, Some(&utf_16("author = \"Zoë\"\r\n"))).unwrap();
    assert_eq!(addon.manifest.as_ref().unwrap().author.as_deref(), Some("Zoë"));

    let folder = game_folder(&["keeper"]);
    write_file(&folder.path().join("data/kept"), utf_16("kept\r\nmore"));
    let mut game = Match::start(playing(&folder, "keeper", ""));
    call(&mut game.server.game, "keeper", "census", 0.0).unwrap();
    assert_eq!(game.printed(), UNTOUCHED);
}

#[test]
fn a_search_finds_the_maps_of_the_game_and_none_of_its_other_files() {
    let folder = game_folder(&["keeper"]);
    for name in ["maps/b.bsp", "maps/A.BSP", "maps/b.ent", "data/maps/b.txt"] {
        write_file(&folder.path().join(name), "");
    }
    let mut game = Match::start(playing(&folder, "keeper", ""));
    call(&mut game.server.game, "keeper", "list_maps", 0.0).unwrap();
    assert_eq!(game.printed(), "maps/a.bsp maps/b.bsp maps/b.txt ");
}

#[test]
fn line_numbers_that_cannot_be_read_cost_only_themselves() {
    let folder = game_folder(&["keeper"]);
    for name in ["progs.lno", "mutators/keeper.lno"] {
        fs::File::create(folder.path().join(name)).unwrap().set_len(1 << 30).unwrap();
    }
    let by_path = ["progs.dat", "mutators/keeper.dat"].map(|name| Source::File(folder.path().join(name)));
    for [base, addon] in [by_path, [Source::InGame(b"progs.dat".to_vec()), Source::Mutator("keeper".to_owned())]] {
        let game = Match::start(Settings { base, addons: vec![addon], ..playing(&folder, "", "") });
        assert_eq!(game.server.game.running_progs().len(), 2);
    }
}

#[test]
fn work_on_files_and_stores_is_charged_by_its_size() {
    const BUDGET: u64 = 20_000_000;
    let folder = game_folder(&["loops"]);
    write_file(&folder.path().join("data/large"), vec![0; 1 << 20]);
    (0..100).for_each(|number| write_file(&folder.path().join(format!("data/{number:a>190}")), ""));
    let config = Config { limits: Limits { loop_budget: BUDGET, ..Limits::default() }, ..Config::default() };
    let on_files = [("load_nowhere", 1e6), ("read_on", 1e6), ("rewrite", 1e5), ("search", 1e6)];
    let on_stores = [("sort", 1.5e6), ("fill", 150.0), ("find_by_name", 1e5), ("remove_group", 2e5)];
    for (name, least_nanoseconds) in on_files.into_iter().chain(on_stores) {
        let game = &mut Match::start(Settings { config, ..playing(&folder, "loops", "") }).server.game;
        assert_eq!(call(game, "loops", name, 0.0).unwrap_err().kind(), FaultKind::Runaway);
        let turns: f32 = game.read(game.global(game.addon_named("loops").unwrap().progs, "turns").unwrap());
        assert!((1.0..=BUDGET as f32 / least_nanoseconds).contains(&turns), "{name}: {turns}");
    }
}

#[cfg(feature = "cli")]
mod commands {
    use super::*;
    use crate::support::program;

    fn succeeds(folder: &TempDir, arguments: &str) -> String {
        let output = program().current_dir(folder.path()).args(arguments.split(' ')).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{said}");
        said
    }

    #[test]
    fn the_run_to_compare_with_plays_the_same_game_and_writes_nothing() {
        let (profiled, played) = (game_folder(&["scribe"]), game_folder(&["scribe"]));
        let game = ". --mutator scribe --mutator vampire --frames 9";
        succeeds(&profiled, &format!("profile {game} --without vampire"));
        succeeds(&played, &format!("run {game}"));
        assert_eq!(tree(&profiled.path().join("data")), tree(&played.path().join("data")));
        assert!(profiled.path().join("saves/own.sav").exists());
    }

    #[test]
    fn a_check_plays_with_the_files_of_the_game_and_changes_none() {
        let folder = game_folder(&["scribe"]);
        let before = tree(folder.path());
        let said = succeeds(&folder, "check . --mutator scribe --run --frames 9 --seeds 2");
        assert!(!said.contains("run-"), "{said}");
        assert_eq!(tree(folder.path()), before);
    }

    #[test]
    #[cfg(unix)]
    fn the_map_for_perf_has_one_name_for_an_address() {
        let mut command = program();
        command.args(["run", "--frames", "8", "--bots", "1", "--engine", "jit", "--perf-map", "--exec"]);
        let mut child = command.arg("wait;restart;".repeat(4)).stdout(std::process::Stdio::null()).spawn().unwrap();
        assert!(child.wait().unwrap().success());
        let path = format!("/tmp/perf-{}.map", child.id());
        let map = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        let number = |line: &str, at| u64::from_str_radix(line.split(' ').nth(at).unwrap(), 16).unwrap();
        let mut spans = Vec::from_iter(map.lines().map(|line| (number(line, 0), number(line, 0) + number(line, 1))));
        spans.sort_unstable();
        assert!(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0));
        assert_eq!(map.lines().filter(|line| line.ends_with(" arena:worldspawn")).count(), 5);
    }
}
