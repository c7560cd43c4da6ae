//! Switching addons off and on in a running game.

use std::collections::BTreeSet;

use multiprogs::builtins::Random;
use multiprogs::vm::ProgsId;

use super::{Folder, Match, assert_has};

/// What `greet` prints when these addons are around it, the innermost first.
fn nested<'a>(addons: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let (mut text, mut listeners) = ("game".to_owned(), String::new());
    for (name, fixture) in addons {
        match fixture {
            "listener" => listeners += &format!(" {name}!"),
            "wrapper" => text = format!("{name}( {text} )"),
            _ => text = format!("{name}[ {text} ]"),
        }
    }
    text + &listeners
}

#[test]
fn any_mix_of_addons_can_leave_and_return_in_any_order() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let mut random = Random::new(5);
    let mut pick = |count: usize| random.below(count as u32) as usize;
    for round in 0..40 {
        let raw = if round % 2 == 0 { "raw" } else { "raw_late" };
        let kinds = NAMES.map(|_| [raw, raw, "wrapper", "listener"][pick(4)]);
        let given = [0, 1, 2, 3].map(|at| format!("{}={}", NAMES[at], kinds[at]));
        Folder::new(&given.each_ref().map(String::as_str)).listing(&NAMES).play(|game| {
            let mut on = BTreeSet::from([0, 1, 2, 3]);
            for _ in 0..16 {
                let at = pick(4);
                let verb = if on.remove(&at) { "disable" } else { ["enable"][usize::from(!on.insert(at))] };
                game.console(&format!("mutators {verb} {}", NAMES[at]));
                let expected = nested(on.iter().map(|&at| (NAMES[at], kinds[at])));
                assert_eq!(game.call("call_greet"), expected, "{given:?}");
                let stored = game.call("touch_thing");
                let declared = on.iter().filter(|&&at| kinds[at] != raw);
                declared.for_each(|&at| {
                    assert!(stored.contains(&format!("{}(", NAMES[at])) || stored.contains(&format!("{}!", NAMES[at])))
                });
                (0..4)
                    .filter(|at| !on.contains(at))
                    .for_each(|off| assert!(!stored.replace("game", "").contains(NAMES[off])));
            }
        });
    }
}

#[test]
fn a_raw_hook_that_the_game_has_stored_steps_aside_and_comes_back() {
    Folder::new(&["a=raw"]).listing(&["a"]).play(|game| {
        game.console("mutators disable a");
        assert_eq!(game.call("touch_thing"), "game");
        game.console("mutators enable a");
        assert_eq!(game.call("touch_thing"), "a[ game ]");
    });
}

#[test]
fn a_raw_hook_that_hides_what_it_saved_still_follows_switching() {
    Folder::new(&["a=raw", "b=raw_hidden", "c=wrapper"]).listing(&["a", "b"]).enabling(&["c"]).play(|game| {
        assert_eq!(game.call("call_greet"), "c( b[ a[ game ] ] )");
        game.console("mutators disable a");
        assert_eq!(game.call("call_greet"), "c( b[ game ] )");
        game.console("mutators enable a; mutators disable c");
        assert_eq!(game.call("call_greet"), "b[ a[ game ] ]");
    });
}

#[test]
fn a_plain_addon_can_still_unhook_and_hook_itself_under_a_mutator() {
    Folder::new(&["a=raw", "b=wrapper"]).listing(&["a"]).enabling(&["b"]).play(|game| {
        for _ in 0..2 {
            game.call("a.detach");
            assert_eq!(game.call("call_greet"), "b( game )");
            game.call("a.attach");
            assert_eq!(game.call("call_greet"), "b( a[ game ] )");
        }
    });
}

#[test]
fn hooks_lists_each_chain_in_order() {
    Folder::new(&["a=raw", "b=wrapper", "c=listener"]).listing(&["a"]).enabling(&["c", "b"]).play(|game| {
        let words = |game: &mut Match, line: &str| game.console(line).split_whitespace().collect::<Vec<_>>().join(" ");
        let expected = "greet (function) a raw hook my_greet b wraps wrap__greet c listens on__greet";
        assert_eq!(words(game, "hooks greet"), expected);
        assert_has(&words(game, "hooks"), &["ask (function) c listens on__ask five", expected]);
        assert_eq!(words(game, "mutators disable a b c; hooks"), "no hooks");
    });
}

#[test]
fn a_mutator_that_is_off_leaves_nothing_in_the_way() {
    Folder::new(&["a=raw", "b=wrapper", "counter"]).listing(&["a"]).enabling(&["b", "counter"]).play(|game| {
        let entities = game.server.game.entities().count();
        game.console("mutators disable a b counter");
        let vm = &game.server.game;
        assert_eq!(vm.function_progs(vm.function(ProgsId::BASE, "greet").unwrap()), Some(ProgsId::BASE));
        assert_eq!(vm.entities().count(), entities - 1);
        assert_eq!(game.call("call_greet"), "game");
    });
}

#[test]
fn a_mutator_returns_with_its_globals() {
    Folder::new(&["counter"]).enabling(&["counter"]).play(|game| {
        assert_eq!(game.call("call_greet"), "game v1 1");
        game.console("mutators disable counter; mutators enable COUNTER.dat");
        assert_eq!(game.call("call_greet"), "game v1 2");
    });
}

#[test]
fn what_is_on_and_what_is_off_survive_a_change_of_level() {
    Folder::new(&["a=raw", "b=wrapper", "c=raw", "d=wrapper"]).listing(&["a", "b", "c"]).play(|game| {
        game.console("mutators enable d; mutators disable a; changelevel arena");
        assert_eq!(game.call("call_greet"), "d( c[ b( game ) ] )");
        game.console("mutators enable a");
        assert_eq!(game.call("call_greet"), "d( c[ b( a[ game ] ) ] )");
    });
}

#[test]
fn a_wrong_command_is_explained_and_changes_nothing() {
    Folder::new(&["wrapper"]).enabling(&["wrapper"]).play(|game| {
        for (line, cause) in [
            ("mutators enable vampyre", "did you mean vampire?"),
            ("mutators enable ../progs", "is in none of the game folders"),
            ("mutators disable wraper", "did you mean wrapper?"),
            ("mutators reload nothing", "no addon named nothing"),
            ("mutators enable", "usage: mutators"),
        ] {
            game.console(line);
            assert_has(&game.warnings(), &[cause]);
        }
        assert_eq!(game.running(), ["wrapper"]);
    });
}
