//! `persist`.

use super::{Folder, Script, fixture};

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
        ("title", "its type is string"),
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
