//! What hooks catch, and in which order they run.

use super::{Folder, assert_has};

#[test]
fn the_last_wrapper_is_outermost_and_listeners_follow_in_order() {
    let folder = Folder::new(&["a=wrapper", "b=listener", "c=wrapper", "d=listener"]).enabling(&["d", "c", "b", "a"]);
    folder.play(|game| assert_eq!(game.call("call_greet"), "c( a( game ) ) b! d!"));
}

#[test]
fn listed_addons_keep_their_order_and_precede_mutators() {
    let folder =
        Folder::new(&["a=wrapper", "b=wrapper", "c=raw", "d=wrapper"]).enabling(&["a"]).listing(&["d", "c", "b"]);
    folder.play(|game| assert_eq!(game.call("call_greet"), "a( b( c[ d( game ) ] ) )"));
}

#[test]
fn six_is_printed_whichever_was_enabled_first() {
    for [first, second] in [["bar", "baz"], ["baz", "bar"]] {
        Folder::new(&["bar", "baz"]).enabling(&[first, second]).play(|game| assert_eq!(game.call("set_value"), "6"));
        Folder::new(&["bar", "baz"]).enabling(&[first]).play(|game| {
            game.console(&format!("mutators enable {second}"));
            assert_eq!(game.call("set_value"), "6");
        });
    }
}

#[test]
fn the_first_result_that_is_not_zero_stands_and_every_listener_runs() {
    Folder::new(&["a=listener", "b=listener"]).enabling(&["a", "b"]).play(|game| {
        for (line, result) in [("", 0), ("set b 3", 3), ("set a 2", 2), ("set answer 9", 9)] {
            game.console(line);
            assert_eq!(game.call("call_ask"), format!("a? b? {result}"));
        }
    });
}

#[test]
fn listeners_run_even_if_a_wrapper_does_not_call_on() {
    let folder = Folder::new(&["a=listener", "b=wrapper", "direct"]).enabling(&["a", "b", "direct"]);
    folder.play(|game| assert_eq!(game.call("call_greet"), "instead a!"));
}

#[test]
fn a_listener_cannot_disturb_self_other_or_the_results_of_builtins() {
    Folder::new(&["a=listener"]).enabling(&["a"]).play(|game| assert_eq!(game.call("aim_and_greet"), "game a! 11160"));
}

#[test]
fn a_hook_catches_a_value_that_was_stored_before_it() {
    Folder::new(&["a=wrapper", "b=listener"]).play(|game| {
        assert_eq!(game.call("touch_thing"), "game");
        game.console("mutators enable a b");
        assert_eq!(game.call("touch_thing"), "a( game ) b!");
    });
}

#[test]
fn the_parameters_that_a_hook_does_not_declare_pass_through() {
    let rest = "'3.0 3.0 3.0'45";
    let printed =
        |game: &mut super::Match| game.call("call_five").replace("00000", "").replace("  ", "").replace("' ", "'");
    Folder::new(&["direct"]).enabling(&["direct"]).play(|game| assert_eq!(printed(game), format!("92{rest}")));
    Folder::new(&["a=listener", "b=listener", "direct", "partial"]).enabling(&["a", "b", "direct", "partial"]).play(
        |game| {
            assert_eq!(printed(game), format!("98{rest} 92{rest} a12 b12"));
        },
    );
}

#[test]
fn a_builtin_is_hooked_by_number_for_the_game_only_and_keeps_its_further_arguments() {
    for base in ["game", "game_2"] {
        let folder = Folder::new(&["direct", "partial"]).enabling(&["direct", "partial"]);
        folder.copy(base, "progs.dat");
        folder.play(|game| assert_eq!(game.call("call_builtin"), "> ONE two three\nheard two"));
    }
}

#[test]
fn spawn_functions_are_hooked_by_class_and_a_mutator_shares_the_system_globals() {
    let folder = Folder::new(&["direct"]).enabling(&["direct"]).setting("teamplay", "2");
    folder.write("maps/arena.ent", r#"{ "classname" "item_thing" } { "classname" "ticker" }"#);
    folder.play(|game| assert_eq!(game.opening, "before spawned ticker in team mode 2"));
}

#[test]
fn functions_of_one_name_in_two_mutators_never_collide() {
    let folder = Folder::new(&["a=rival", "b=rival"]).enabling(&["a", "b"]);
    folder.write("maps/arena.ent", r#"{ "classname" "func_rival" }"#);
    folder.play(|game| assert_eq!(game.opening, "a spawns"));
}

#[test]
fn a_mutator_from_the_current_compiler_works_in_ftes_format() {
    let folder = Folder::new(&["a=current"]).enabling(&["a"]);
    folder.play(|game| assert_eq!(game.call("call_greet"), "a( game ) base got hello from 1"));
}

#[test]
fn addons_keep_working_when_the_base_is_upgraded() {
    let folder = Folder::new(&["a=raw", "b=wrapper", "c=listener"]).listing(&["a"]).enabling(&["b", "c"]);
    folder.copy("game_2", "progs.dat");
    folder.play(|game| assert_eq!(game.call("touch_thing"), "b( a[ game ] ) c!"));
}

#[test]
fn a_stripped_parent_is_refused_naming_the_option() {
    assert_has(
        &Folder::new(&["stripped"]).enabling(&["stripped"]).refusal(),
        &["stripped.dat", "parent__greet", "-O3"],
    );
}

#[test]
fn a_maps_progs_comes_first_and_goes_with_the_map() {
    let folder = Folder::new(&["a=listener"]).listing(&["a"]);
    folder.copy("level", "maps/arena.dat");
    folder.write("maps/arena.ent", r#"{ "classname" "func_mapped" }"#);
    folder.play(|game| {
        assert_eq!((&*game.opening, game.running()), ("mapped", vec!["arena", "a"]));
        assert_eq!(game.call("call_greet"), "game map! a!");
        std::fs::rename(folder.path("maps/arena.dat"), folder.path("aside")).unwrap();
        game.console("restart");
        assert_has(&game.warnings(), &["func_mapped"]);
        assert_eq!(game.call("call_greet"), "game a!");
        std::fs::rename(folder.path("aside"), folder.path("maps/arena.dat")).unwrap();
    });
}

#[test]
fn a_map_key_names_a_function_of_the_map_or_else_the_base_and_never_a_mutator() {
    for (function, printed) in [("level_hook", "map's hook"), ("base_hook", "only the base's"), ("rival_hook", "none")]
    {
        let folder = Folder::new(&["a=rival"]).listing(&["a"]);
        folder.copy("level", "maps/arena.dat");
        folder.write("maps/arena.ent", format!(r#"{{ "classname" "item_thing" "on_use" "{function}" }}"#));
        folder.play(|game| {
            assert_eq!(game.call("use_thing"), printed);
            assert_eq!(game.warnings().contains(function), printed == "none");
        });
    }
}

#[test]
fn the_first_element_of_a_constant_array_is_the_mutators_own() {
    Folder::new(&["tables"]).enabling(&["tables"]).play(|game| assert_has(&game.opening, &["first one second two"]));
}
