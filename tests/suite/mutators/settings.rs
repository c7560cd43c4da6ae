//! A mutator's autocvars, with the descriptions and ranges in its manifest.

use super::game_names::folder;
use super::{Folder, assert_has};

const MANIFEST: &str = "[settings.speed]\ndescription = 'How fast'\nrange = [1, 10]\n[settings.tint]\nmax = 1";

fn described(mutator: &str) -> Folder {
    folder("game", mutator).manifest("m", MANIFEST)
}

#[test]
fn they_are_listed_and_set() {
    for mutator in ["settings", "settings_current"] {
        described(mutator).setting("motto", "hi").play(|game| {
            assert_eq!(game.call("m.read"), "5 5,10 hi");
            game.console("speed 7");
            assert_eq!(game.call("m.read"), "7 5,10 hi");
            let lines = [
                "      speed \"7\" (from 1 to 10, default \"5\"): How fast\n",
                "      tint \"0.5 0.5 1\" (at most 1)\n",
                "      motto \"hi\" (default \"hello\")\n",
            ];
            assert_has(&game.console("mutators"), &lines);
            game.console("restart");
            assert_eq!(game.call("m.read"), "7 5,10 hi");
        });
    }
}

#[test]
fn a_value_out_of_range_counts_as_the_nearest_and_is_reported() {
    described("settings").play(|game| {
        game.console("speed 50; tint \"-1 0 3\"");
        assert_eq!(game.call("m.read"), "10 -10,10 hello");
        assert_has(&game.warnings(), &["speed must be from 1 to 10, so m takes 50 as 10", "takes -1 0 3 as -1 0 1"]);
        assert_has(&game.console("mutators"), &["speed \"50\" (out of range: from 1 to 10"]);
    });
}

#[test]
fn a_reload_applies_a_new_range_and_a_new_default() {
    let folder = described("settings");
    folder.play(|game| {
        folder.copy("../names/settings_2", "mutators/m.dat");
        game.console("mutators reload m");
        assert_eq!(game.call("m.read"), "6 5,10 hello");
        game.console("speed 9");
        folder.copy("../names/settings", "mutators/m.dat");
        game.console("mutators reload m");
        assert_eq!(game.call("m.read"), "9 5,10 hello");
        folder.write("mutators/m.toml", "settings.speed.max = 8");
        game.console("mutators reload m");
        assert_eq!(game.call("m.read"), "8 5,10 hello");
        assert_has(&game.warnings(), &["takes 9 as 8"]);
        folder.write("mutators/m.toml", MANIFEST);
    });
}

#[test]
fn a_manifest_that_does_not_fit_the_progs_is_refused() {
    for (manifest, message) in [
        ("[settings.sped]", "m.toml:1:11: mutators/m.dat has no autocvar_sped; did you mean speed?"),
        ("settings.motto.min = 1", "motto is a string, so it cannot have a range"),
        ("settings.speed.min = 6", "speed must be at least 6, and its default in mutators/m.dat is 5"),
    ] {
        assert_has(&folder("game", "settings").manifest("m", manifest).refusal(), &[message]);
    }
}

#[test]
fn a_string_setting_does_not_hide_that_literals_were_stripped() {
    assert_has(&folder("game", "settings_o3").refusal(), &["the definitions of its strings were stripped"]);
}
