//! `persist`.

use multiprogs::ProgsId;

use super::{Folder, Script, fixture};
use crate::support::program;

const FRESH: &str = "begins with wave 1000, joins with xp 0";
const SECOND: &str = "begins with wave 0, joins with xp 1125";
const THIRD: &str = "begins with wave -1000, joins with xp 2250";
const ONCE: &str = "xp 1125 home 3 wave 0 share 10000";
const TWICE: &str = "xp 2250 home 6 wave -1 share 20000";

pub(super) const SCRIPT: &Script = &[
    ("", FRESH),
    ("temp1 150", ONCE),
    ("restart", FRESH),
    ("temp1 150", ONCE),
    ("temp1 8", SECOND),
    ("temp1 150", TWICE),
    ("save second", ""),
    ("restart", SECOND),
    ("temp1 150", TWICE),
    // The game resets the parms of a dead player.
    ("temp1 4", ""),
    ("changelevel arena", THIRD),
    ("temp1 151", TWICE),
    ("temp1 152", "spot 9000"),
    ("map arena", FRESH),
    ("temp1 151", "xp 0 home 0 wave 1 share 0"),
];

/// It follows the script, and a load of its save.
pub(super) const AFTER_LOADING: &Script =
    &[("temp1 151", TWICE), ("temp1 152", "spot 9000"), ("restart", SECOND), ("temp1 151", ONCE)];

pub(super) const ARRAYS_AND_STRINGS: &Script = &[
    ("", ""),
    ("temp1 150", ""),
    ("restart", ""),
    ("temp1 151", "score 0, skill 0, first [] []"),
    ("temp1 150", ""),
    ("changelevel arena", ""),
    ("temp1 151", "score 2000, skill 2000, onward [captain] []"),
    ("temp1 150", ""),
    ("restart", ""),
    ("temp1 151", "score 2000, skill 2000, onward [captain] []"),
    ("temp1 150", ""),
    ("changelevel arena", ""),
    ("temp1 151", "score 4000, skill 4000, onward [general] []"),
    ("map arena", ""),
    ("temp1 151", "score 0, skill 0, first [] []"),
];

/// For `lapper`, with or without a player.
pub(super) const LAPS: &Script = &[
    ("", "lap 1000"),
    ("restart", "lap 1000"),
    ("changelevel arena", "lap 1333"),
    ("restart", "lap 1333"),
    ("changelevel arena", "lap 1667"),
    ("changelevel arena", "lap 2000"),
    ("restart", "lap 2000"),
    ("map arena", "lap 1000"),
    ("temp1 8", "lap 1333"),
    ("restart", "lap 1333"),
    ("map arena", "lap 1000"),
];

#[test]
fn arrays_and_strings_last_with_either_compiler() {
    for name in ["hoarder", "hoarder_current"] {
        Folder::new(&fixture("game.dat"), &[name], &[]).play(ARRAYS_AND_STRINGS);
    }
}

#[test]
fn a_text_from_run_time_lasts_live_and_refuses_a_merge() {
    let folder = Folder::new(&fixture("game.dat"), &["hoarder"], &[]);
    folder.write("mutators/hoarder.toml", "persist = [\"alias\"]");
    let kept = ("temp1 151", "score 0, skill 0, first [] [ranger]");
    let quiet = ["temp1 150", "changelevel arena", "save here", "load here", "restart"].map(|line| (line, ""));
    folder.start().unwrap().follow(&[&quiet[..], &[kept]].concat());
    let refusal = folder.merge("merged.dat".as_ref(), &[]).unwrap_err();
    assert!(refusal.contains("`alias` cannot persist") && refusal.contains("function on__impulse"), "{refusal}");
}

#[test]
fn a_field_may_be_listed_by_the_games_name() {
    let folder = Folder::new(&fixture("game.dat"), &["keeper"], &[]);
    for (list, frags) in [("", "frags 0"), ("'game__frags'", "frags -2000")] {
        folder.write("mutators/keeper.toml", format!("persist = [{list}]"));
        folder.play(&[("", FRESH), ("kill", ""), ("changelevel arena", FRESH), ("temp1 6", frags)]);
    }
}

#[test]
fn globals_last_on_a_server_without_players() {
    let folder = Folder::new(&fixture("game.dat"), &["lapper"], &[]);
    folder.play(LAPS);
    for mut game in [folder.start().unwrap(), folder.start_merged()] {
        game.follow(&[("", "lap 1000"), ("leave", "")]);
        game.follow(&LAPS[1..]);
        game.follow(&[("changelevel arena", "lap 1333"), ("join", ""), ("restart", "lap 1333")]);
        assert_eq!(game.server.game.read::<f32>(game.server.game.global(ProgsId::BASE, "serverflags").unwrap()), 0.0);
        game.follow(&[("changelevel arena", "lap 1667"), ("leave", ""), ("changelevel arena", "lap 2000")]);
    }
}

#[test]
fn a_mutator_that_is_off_as_the_level_changes_starts_afresh() {
    let off = [("temp1 150", ONCE), ("mutators disable keeper", ""), ("changelevel arena", "")];
    let on = [("mutators enable keeper", "begins with wave 1000"), ("restart", FRESH)];
    let reloaded = [("temp1 150", ONCE), ("mutators reload keeper", ""), ("changelevel arena", SECOND)];
    let folder = Folder::new(&fixture("game.dat"), &["keeper"], &[]);
    folder.start().unwrap().follow(&[&[("", FRESH)][..], &off, &on, &reloaded].concat());
}

#[test]
fn the_report_names_the_parms_and_cvars() {
    let folder = Folder::new(&fixture("game.dat"), &["keeper"], &[]);
    folder.write("mutators/keeper.toml", "persist = [\"xp\", \"wave\"]");
    let merge = ["merge", "progs.dat", "--mutator", "keeper", "-o", "merged.dat"];
    let report = String::from_utf8(program().current_dir(&folder.root).args(merge).output().unwrap().stdout).unwrap();
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("scratch4 wave parm16 xp scratch3 how a level"), "{report}");
}

#[test]
fn values_last_through_levels_restarts_and_saves_but_not_into_a_new_game() {
    let newcomer = [("reconnect", "joins with xp 0"), ("restart", "begins with wave 0, joins with xp 0")];
    let script = [SCRIPT, &[("load second", "")], AFTER_LOADING, &newcomer].concat();
    Folder::new(&fixture("game.dat"), &["keeper"], &[]).play(&script);
}

#[test]
fn what_cannot_last_is_refused() {
    let folder = Folder::new(&fixture("game.dat"), &["keeper"], &[]);
    for (name, cause) in [
        (
            "waves",
            "keeper.toml:1:12: `waves` cannot persist: the mutator has no such field or global; did you mean wave",
        ),
        ("friend", "its type is entity"),
        ("autocvar_pace", "it is a setting"),
        ("fixed", "declare it `var`"),
    ] {
        folder.write("mutators/keeper.toml", format!("persist = [\"{name}\"]"));
        let refusal = folder.start().err().unwrap().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn merging_refuses_what_has_no_room_unless_it_is_optional() {
    // This game uses every parm, and leaves four cvars.
    let folder = Folder::new(&fixture("greedy.dat"), &["keeper"], &[]);
    let merge = |manifest: &str, options: &[&str]| {
        folder.write("mutators/keeper.toml", manifest);
        folder.merge("merged.dat".as_ref(), options)
    };
    let refusal = merge("persist = [\"wave\", \"xp\"]", &[]).unwrap_err();
    assert!(
        refusal.contains("keeper.toml:1:20: `xp` cannot persist") && refusal.contains("too few parms"),
        "{refusal}"
    );

    let globals = "persist = [\"wave\", \"share\", \"spot\"]";
    let refusal = merge(globals, &[]).unwrap_err();
    assert!(refusal.contains("`spot` cannot persist") && refusal.contains("too few cvars"), "{refusal}");
    assert!(merge(globals, &["--target", "fte"]).is_ok());

    let warnings =
        merge("persist = [\"xp\", \"home\", \"wave\", \"share\"]\noptional = [\"xp\", \"home\"]", &[]).unwrap();
    assert!(warnings.contains("`xp` will persist for the first player only"), "{warnings}");
    assert!(warnings.contains("`home` is optional, and will not persist"), "{warnings}");
    folder.start_merged().follow(&[
        ("", FRESH),
        ("temp1 150", ONCE),
        ("temp1 8", SECOND),
        ("temp1 150", "xp 2250 home 3 wave -1 share 20000"),
        ("restart", SECOND),
        ("reconnect", "joins with xp 0"),
        ("map arena", FRESH),
    ]);
}
