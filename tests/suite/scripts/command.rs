//! `multiprogs test`.

use std::fs;

use super::{assert_has, passes, run_in, test};
use crate::support::{own, write_file};

#[test]
fn each_way_to_fail_is_told_with_its_line() {
    let cases = [
        ("\nexpect 1 + 1 == 3", "0.test:2: `expect 1 + 1 == 3` failed\n   left: 1 + 1 is 2\n  right: 3\n"),
        ("expect time > 9 within 0.5", "1.test:1: `expect time > 9 within 0.5` failed\n   left: time is 1.7"),
        ("expect 1; stauts", "2.test:1: there is no console command or cvar stauts"),
        ("wait", "3.test: the script expects nothing"),
        ("expect 1\nquit\nwait", "4.test:2: the game has quit"),
        ("expect 1\nwait 21", "5.test:2: the script has not reached its end in 20 frames"),
        ("expect 1; alias a a; a", "6.test:1: the script never reaches its end"),
        ("expect 1; eval error(\"ouch\")", "ouch"),
        ("wait; expect tiem", "8.test:1: column 14: there is no global"),
        ("expect time = 1", "9.test:1: this assigns"),
        ("expect 1 within soon", "10.test:1: usage: expect"),
        ("mutators enable absent\nexpect 1", "11.test: "),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (number, (script, _)) in cases.iter().enumerate() {
        write_file(&folder.path().join(format!("all/{number}.test")), script);
    }
    write_file(&folder.path().join("all/good & fine.TEST"), "expect 1; wait 20; quit");
    write_file(&folder.path().join("all/notes.txt"), "");
    let (status, printed) = run_in(folder.path(), "test", &["all", "--frames", "20", "--junit", "out/junit.xml"]);
    assert_has(&printed, &cases.map(|(_, failure)| failure));
    assert_has(
        &printed,
        &["running 13 tests", "0.test ... FAILED", "TEST ... ok", "result: FAILED. 1 passed; 12 failed"],
    );
    assert_eq!(status, 1);
    let xml = fs::read_to_string(folder.path().join("out/junit.xml")).unwrap();
    assert_has(&xml, &[r#"tests="13" failures="12""#, "good &amp; fine", "time &gt; 9"]);
    assert_eq!(xml.matches("<failure ").count(), 12);
}

#[test]
fn a_script_reads_the_same_however_it_is_saved() {
    let text = "// a comment\r\n\tWAIT 2 // another\r\nExpect \"a;b\" != \"c within d\"  WITHIN\t1 \rexpect 0";
    let utf16 = Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    for script in [text.into(), format!("\u{feff}{text}\x1a").into_bytes(), utf16] {
        assert_has(&test(script, &[]).1, &["a.test:4: `expect 0` failed"]);
    }
}

#[test]
fn a_named_game_has_starts_for_a_scripts_players() {
    passes("expect count(classname, \"info_player_deathmatch\") > 0; addplayer", &[]);
}

#[test]
fn the_games_commands_run_while_a_script_waits() {
    passes("eval localcmd(\"sv_gravity 5\\n\")\nexpect sv_gravity == 5 within 1", &[]);
}

#[test]
fn a_merged_game_answers_to_the_same_names() {
    let script = "mutators enable grapple runes low_gravity
        addplayer
        eval low_gravity::usual_gravity = 3
        expect usual_gravity == 3 && player(1).runes_carried == 0 && runes_power == 3
        runes_power 4; restart
        expect cvar(\"runes_power\") == 4 && runes::autocvar_runes_power == 4";
    for target in ["multiprogs", "quakespasm", "fte"] {
        passes(script, &["--set", "runes_power=3", "--target", target]);
    }
    assert_has(&test("set new 1; expect 1", &["--target", "vanilla"]).1, &["Quake has no command set"]);
}

#[test]
fn coverage_adds_up_over_the_tests() {
    let (folder, game) = (tempfile::tempdir().unwrap(), own("tests/fixtures/profile/game.dat"));
    ["a.test", "b.test"].into_iter().for_each(|name| write_file(&folder.path().join(name), "wait 5; expect 1"));
    let frames = |scripts: &[&str]| {
        let mut command = crate::support::program();
        let output =
            command.current_dir(&folder).arg("test").arg(&game).args(scripts).args(["--lcov", "all.info"]).output();
        assert!(output.unwrap().status.success());
        let lcov = fs::read_to_string(folder.path().join("all.info")).unwrap();
        Vec::from_iter(
            lcov.lines().filter(|line| line.starts_with("FNDA") && line.ends_with(",StartFrame")).map(String::from),
        )
    };
    // Two frames let a level settle.
    assert_eq!(frames(&["a.test"]), ["FNDA:7,StartFrame"]);
    assert_eq!(frames(&["."]), ["FNDA:14,StartFrame"]);
}
