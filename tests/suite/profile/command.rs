//! `multiprogs profile`, its files, and the console's command.

use std::fs;
use std::process::Output;

use bstr::ByteSlice;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{own, program};

/// A folder with the game and the addon.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in ["game.dat", "game.lno", "game.qc", "addon.dat", "addon.lno", "addon.qc"] {
        fs::copy(own("tests/fixtures/profile").join(file), folder.path().join(file)).unwrap();
    }
    folder
}

fn multiprogs(folder: &TempDir, arguments: &str) -> Output {
    let words = arguments.split(' ').map(|word| word.replace('+', " "));
    program().current_dir(folder).args(words).output().unwrap()
}

#[track_caller]
fn succeed(folder: &TempDir, arguments: &str) -> String {
    let output = multiprogs(folder, arguments);
    assert!(output.status.success(), "{}", output.stderr.as_bstr());
    String::from_utf8(output.stdout).unwrap()
}

fn read(folder: &TempDir, file: &str) -> String {
    fs::read_to_string(folder.path().join(file)).unwrap()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

const GAME: &str = "game.dat --set temp1=1 --frames 3";

#[test]
fn every_file_accounts_for_the_same_total() {
    let folder = folder();
    let outs = "--out a.json --out a.folded --out a.firefox.json --out a.SVG --out a.info";
    let report = json(&succeed(&folder, &format!("profile {GAME} --addon addon.dat --format json {outs}")));
    let total = report["total"].as_f64().unwrap();
    assert_eq!(json(&read(&folder, "a.json"))["functions"], report["functions"]);

    let folded = read(&folder, "a.folded");
    assert_eq!(folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum::<f64>(), total);
    assert!(folded.contains("StartFrame (game);heavy (game);stir (game) 135000\n"), "{folded}");
    let weights = json(&read(&folder, "a.firefox.json"))["threads"][0]["samples"]["weight"].clone();
    assert_eq!(weights.as_array().unwrap().iter().filter_map(Value::as_f64).sum::<f64>(), total);
    assert!(read(&folder, "a.SVG").contains(">on__light (addon)</text>"));
    assert_eq!(read(&folder, "a.info").matches("end_of_record").count(), 2);

    let run = json(&succeed(&folder, &format!("run {GAME} --addon addon.dat --format json")));
    assert_eq!(report["fingerprint"], run["fingerprint"]);
}

#[test]
fn a_name_from_a_progs_stays_text() {
    let folder = folder();
    let progs = fs::read(folder.path().join("game.dat")).unwrap();
    fs::write(folder.path().join("game.dat"), progs.replace("three_lines", "<a>&;\n\x1b]]>,")).unwrap();
    let text = succeed(&folder, "profile game.dat --set temp1=2 --frames 1 --out a.svg --out a.folded --out a.info");
    assert!(text.contains(r"<a>&;\n.]]>, (game)"), "{text}");
    assert!(read(&folder, "a.svg").contains(r"&lt;a&gt;&amp;;\n.]]&gt;,") && !read(&folder, "a.svg").contains("<a>"));
    assert!(read(&folder, "a.folded").contains(r"StartFrame (game);<a>&:\n.]]>, (game) "));
    assert!(read(&folder, "a.info").contains("FNDA:3,<a>&;\\n.]]>.\n"));
}

#[test]
fn runs_compare_alike_in_each_way() {
    let folder = folder();
    succeed(&folder, &format!("profile {GAME} --exact --out before.json"));
    let ways = [
        format!("profile {GAME} --addon addon.dat --compare before.json --out after.json"),
        format!("profile {GAME} --addon addon.dat --exact --without ADDON.dat"),
        "profile --compare before.json --compare after.json".to_owned(),
    ];
    let found = ways.map(|way| json(&succeed(&folder, &format!("{way} --format json")))["comparison"].clone());
    assert_eq!(found[0]["progs"][0]["name"], "addon");
    assert!(found[0] == found[1] && found[1] == found[2]);
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    fs::remove_file(folder.path().join("game.lno")).unwrap();
    for (arguments, status, words) in [
        ("--out a.png", 2, ".svg (flame graph)"),
        ("--out missing/a.svg", 2, "its folder does not exist"),
        ("--addon addon.dat --without adon", 2, "did you mean addon?"),
        ("--addon addon.dat --without addon --load early", 2, "--load"),
        ("--compare game.qc", 1, "game.qc is no report"),
        ("--out a.info", 1, "keep the .lno"),
    ] {
        let output = multiprogs(&folder, &format!("profile {GAME} {arguments}"));
        assert_eq!(output.status.code(), Some(status), "{arguments}");
        assert!(output.stderr.contains_str(words), "{}", output.stderr.as_bstr());
    }
}

#[test]
fn a_fault_still_gives_the_profile() {
    let output = multiprogs(&folder(), "profile game.dat --set temp1=6 --exact");
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stdout.contains_str("light (game)") && output.stderr.contains_str("enough"));
}

#[test]
fn the_console_profiles_part_of_a_game_and_writes_only_to_the_data_folder() {
    let folder = folder();
    let lines = "wait;profile+exact;wait;wait;profile+stop+part.folded;profile+report+../escape.svg";
    let output = multiprogs(&folder, &format!("run game.dat --set temp1=1 --frames 9 --exec {lines}"));
    assert!(output.stdout.contains_str("statements in 2 frames"), "{}", output.stdout.as_bstr());
    assert!(read(&folder, "data/part.folded").contains("light (game);stir (game) 18000\n"));
    assert!(output.stderr.contains_str("inside the data folder") && !folder.path().join("escape.svg").exists());
    assert!(succeed(&folder, &format!("run {GAME} --exec profile+exact")).contains("statements in 3 frames"));
}

#[test]
#[cfg(all(target_os = "linux", feature = "jit"))]
fn perf_is_told_the_names_of_compiled_functions() {
    let mut command = program();
    command.args(["run", "--frames", "1", "--engine", "jit", "--perf-map"]).stdout(std::process::Stdio::null());
    let mut child = command.spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let words: Vec<_> = map.lines().find(|line| line.ends_with(" arena:StartFrame")).unwrap().split(' ').collect();
    assert!(words[..2].iter().all(|word| u64::from_str_radix(word, 16).unwrap() > 0));
}
