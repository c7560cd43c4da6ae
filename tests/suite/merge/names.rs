//! The game's names, settings and mutators of the other family, each against what it does live.

use std::fs;
use std::sync::Arc;

use multiprogs::format::Progs;
use multiprogs::world::clients::Driver;
use multiprogs::world::events::Event;
use multiprogs::world::{Server, Settings, Source, Transcript};
use tempfile::TempDir;

use super::{crowd, merge, multiprogs, text, try_merge};
use crate::support::{own, write_file};

/// A folder with `game.dat`, the mutator `m.dat`, and a map whose entities call these functions.
fn folder(game: &str, mutator: &str, calls: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [(game, "game.dat"), (mutator, "m.dat")] {
        fs::copy(own(&format!("tests/fixtures/names/{from}.dat")), folder.path().join(to)).unwrap();
    }
    let entities = format!("worldspawn {calls}")
        .split(' ')
        .map(|class| format!("{{ \"classname\" \"{class}\" }}\n"))
        .collect::<String>();
    write_file(&folder.path().join("calls.ent"), entities);
    folder
}

fn play(folder: &TempDir, arguments: &str) -> String {
    let arguments = format!("run --frames 1 --entities calls.ent {arguments}");
    let output = multiprogs(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
    assert!(output.status.success(), "{arguments}: {}", text(&output.stderr));
    // The summary that follows names the files.
    text(&output.stdout).split("\nGame ").next().unwrap().to_owned()
}

fn merge_here(folder: &TempDir, arguments: &str) -> String {
    merge(folder.path(), &arguments.split(' ').collect::<Vec<_>>(), &folder.path().join("merged.dat"))
}

#[test]
fn each_kind_of_name_is_read_written_and_called() {
    let calls = "item_thing read call call_kept write show store_greet is_greeting store_ring think_after_a_call";
    for (game, user) in [("game", "user"), ("game_current", "user_o2"), ("game", "user_current"), ("game", "user_fte")]
    {
        let folder = folder(game, user, calls);
        let live = play(&folder, "game.dat --addon m.dat");
        assert!(live.contains("widget") && live.contains("ring0"), "{live}");
        merge_here(&folder, if user == "user_fte" { "game.dat m.dat --target fte" } else { "game.dat m.dat" });
        assert_eq!(play(&folder, "merged.dat"), live, "{user} on {game}");
    }
}

#[test]
fn a_stripped_game_is_reached() {
    let folder = folder("game_o3", "user", "item_thing read call");
    write_file(&folder.path().join("m.toml"), "optional = 'handler'");
    merge_here(&folder, "game.dat m.dat");
    assert_eq!(play(&folder, "merged.dat"), play(&folder, "game.dat --addon m.dat"));
}

#[test]
fn a_packed_game_is_reached() {
    for game in ["../merge/game", "../merge/optimised"] {
        let folder = folder(game, "../merge/borrower", "item_crate");
        let live = play(&folder, "game.dat --addon m.dat --set developer=1");
        assert!(live.contains("> borrowed wind 1 2 3\n> hit 6\n> hit's fifth 0 0 0\n"), "{live}");
        crowd(&folder.path().join("game.dat"), folder.path());
        assert!(merge_here(&folder, "game.dat m.dat --target vanilla").contains("were packed"));
        assert_eq!(play(&folder, "merged.dat --set developer=1"), live);
    }
}

#[test]
fn a_call_goes_through_hooks_and_takes_the_games_own_statement() {
    let folder = folder("game", "user", "call_greet");
    for (from, to) in [("raw", "a"), ("wrapper", "b"), ("listener", "c")] {
        fs::copy(own(&format!("tests/fixtures/mutators/{from}.dat")), folder.path().join(format!("{to}.dat"))).unwrap();
    }
    ["b.toml", "c.toml"].iter().for_each(|name| write_file(&folder.path().join(name), "optional = ['five', 'ask']"));
    merge_here(&folder, "game.dat a.dat b.dat c.dat m.dat");
    assert!(play(&folder, "merged.dat").contains("b( a[ game ] ) c!"));

    let merged = Progs::parse(&fs::read(folder.path().join("merged.dat")).unwrap()).unwrap();
    let caller = merged.functions.iter().find(|function| merged.string(function.name) == b"m::call_greet").unwrap();
    let greet = merged.global_defs.iter().find(|def| merged.string(def.name) == b"greet").unwrap();
    assert_eq!(merged.statements[caller.entry as usize].a, greet.offset);
}

#[test]
fn settings_get_new_defaults_and_stay_autocvars_within_their_ranges() {
    for mutator in ["settings", "settings_current"] {
        let folder = folder("game", mutator, "read");
        write_file(&folder.path().join("m.toml"), "[settings.speed]\nrange = [1, 10]\n[settings.tint]\nmax = 1");
        let inputs = ["game.dat", "m.dat", "--set", "SPEED=7", "--set", "tint=0 0 0.2", "--set", "motto=a=b"];
        let report = merge(folder.path(), &inputs, &folder.path().join("merged.dat"));
        assert!(report.contains("speed = 7") && report.contains("motto = a=b"), "{report}");
        for (options, expected) in
            [("", "7 0,2 a=b"), (" --set speed=3", "3 0,2 a=b"), (" --set speed=50", "10 0,2 a=b")]
        {
            let printed = play(&folder, &format!("merged.dat{options}"));
            assert!(printed.contains(expected), "{printed}");
        }
        for (setting, message) in [
            ("speed=11", "speed must be from 1 to 10, not `11`"),
            ("speed=fast", "speed must be a number"),
            ("sped=1", "has a setting sped; did you mean speed?"),
            ("speed", "expected NAME=VALUE"),
        ] {
            let outcome =
                try_merge(folder.path(), &["game.dat", "m.dat", "--set", setting], &folder.path().join("no.dat"));
            assert!(text(&outcome.stderr).contains(message) && !folder.path().join("no.dat").exists(), "{setting}");
        }
    }
}

#[test]
fn a_mutator_for_either_family_merges_with_both() {
    for game in ["game", "../world/quakeworld/qwprogs"] {
        for mutator in ["either", "either_qw"] {
            let folder = folder(game, mutator, "");
            write_file(&folder.path().join("maps/arena.ent"), r#"{ "classname" "worldspawn" }"#);
            merge_here(&folder, "game.dat m.dat --target vanilla --allow missing-builtin");
            let mut settings = Settings::new(Source::File(folder.path().join("merged.dat")));
            settings.folders = vec![folder.path().into()];
            let game = &mut Server::start(settings, Arc::new(Transcript::default())).unwrap().game;
            game.host.listen();
            let slot = game.connect(b"ranger", Driver::Remote).unwrap().unwrap();
            game.admit(slot).unwrap();
            assert_eq!(game.get::<f32>(game.player(slot), game.field("armorvalue").unwrap()), 33.0);
            let mail = game.host.events().players[slot].reliable.get().unwrap();
            assert!(mail.contains(&Event::Print("you, Ann\n".into())), "{mutator}: {mail:?}");
        }
    }
}
