//! `game__NAME`, from each compiler and on games from each. The progs are in tests/fixtures/names.

use multiprogs::analysis::Module;
use multiprogs::builtins::Standalone;
use multiprogs::format::Progs;
use multiprogs::link::mutator::Addon;
use multiprogs::vm::{Config, ProgsId, Vm};

use super::{Folder, assert_has};
use crate::support::own;

const USERS: [&str; 4] = ["user", "user_o2", "user_current", "user_fte"];
const AT_FIRST: &str = "1 '1 2 3'2 old 4'4 5 6'crate 10 11 12 13 '1 1 1' 12";
const CALLED: &str = "12'3 3 3'00 widget '2 4 6'5";

/// A game, with a mutator `m` that is enabled.
pub(super) fn folder(game: &str, mutator: &str) -> Folder {
    let folder = Folder::new(&[&format!("m=../names/{mutator}")]).enabling(&["m"]);
    folder.copy(&format!("../names/{game}"), "progs.dat");
    folder
}

/// The same, where the mutator's `game__FROM` has become `game__TO`.
fn renamed(game: &str, mutator: &str, from: &str, to: &str) -> Folder {
    let folder = folder(game, mutator);
    let mut progs = Progs::parse(&std::fs::read(folder.path("mutators/m.dat")).unwrap()).unwrap();
    let Progs { strings, global_defs, field_defs, functions, .. } = &mut progs;
    let defs = global_defs.iter_mut().chain(field_defs).map(|def| &mut def.name);
    for name in defs.chain(functions.iter_mut().map(|function| &mut function.name)) {
        let old = String::from_utf8_lossy(strings[*name as usize..].split(|&byte| byte == 0).next().unwrap());
        let new = old.replace(&format!("game__{from}"), &format!("game__{to}"));
        *name = strings.len() as u32;
        strings.extend(new.bytes().chain([0]));
    }
    folder.write("mutators/m.dat", progs.to_bytes().unwrap());
    folder
}

/// Without the zeros and padding that `vtos` adds.
fn plain(text: String) -> String {
    text.replace(".000000", "").split_whitespace().collect::<Vec<_>>().join(" ").replace("' ", "'")
}

#[track_caller]
fn assert_prints(printed: String, expected: &str) {
    assert_eq!(plain(printed), plain(expected.to_owned()));
}

#[test]
fn each_kind_of_name_is_read_written_and_called() {
    for (game, user) in ["game", "game_current"].into_iter().flat_map(|game| USERS.map(|user| (game, user))) {
        println!("{user} on {game}");
        folder(game, user).play(|game| {
            assert_prints(game.call("m.read"), AT_FIRST);
            assert_prints(game.call("m.call"), CALLED);
            assert_prints(game.call("m.call_kept"), "12'3 3 3'00");
            game.call("m.write");
            assert_prints(game.call("show"), "2 6 7 '7 8 0' new 5'6 5 4'box 20 21 12 23 '1 1 1' own");
        });
    }
}

#[test]
fn a_game_without_the_names_of_its_functions_globals_and_builtins_is_reached() {
    for user in USERS {
        folder("game_o3", user).manifest("m", "optional = 'handler'").play(|game| {
            assert_prints(game.call("m.read"), AT_FIRST);
            assert_prints(game.call("m.call"), CALLED);
        });
    }
}

#[test]
fn a_constant_is_read() {
    folder("game", "constant").play(|game| assert_eq!(game.call("m.read"), "77"));
}

#[test]
fn a_call_goes_through_wrappers_listeners_and_raw_hooks_as_they_come_and_go() {
    let folder = Folder::new(&["a=raw", "b=wrapper", "c=listener", "m=../names/user"]);
    folder.copy("../names/game", "progs.dat");
    let folder = folder.manifest("b", "optional = ['five', 'ask']").manifest("c", "optional = ['five', 'ask']");
    folder.listing(&["a"]).enabling(&["b", "c", "m"]).play(|game| {
        assert_eq!(game.call("m.call_greet"), "b( a[ game ] ) c!");
        game.console("mutators disable a b");
        assert_eq!(game.call("m.call_greet"), "game c!");
    });
}

#[test]
fn a_hook_on_a_builtin_passes_on_more_arguments_than_the_game_ever_gives() {
    let folder = Folder::new(&["m=../names/printer"]).enabling(&["m"]);
    folder.play(|game| assert_eq!(game.call("m.call"), "> abcde"));
}

#[test]
fn a_stored_function_is_the_games_own_and_gets_zeros_if_it_takes_arguments() {
    for user in USERS {
        folder("game", user).play(|game| {
            game.call("m.store_greet");
            assert_eq!(game.call("is_greeting"), "1");
            game.call("m.store_ring");
            assert_prints(game.call("think_after_a_call"), "99'9 9 9'99 ring0'0 0 0'");
        });
    }
}

#[test]
fn names_hold_through_switching_reloading_and_saving() {
    let folder = folder("game", "user");
    let saves = folder.path("saves");
    let folder = folder.with(|settings| settings.saves_folder = Some(saves));
    folder.play(|game| {
        folder.copy("../names/user", "mutators/m.dat");
        game.call("m.write");
        game.call("m.store_ring");
        let written = game.call("m.read");
        game.console("mutators disable m; mutators enable m");
        assert_eq!(game.call("m.read"), written);
        game.console("save one");
        game.call("m.write");
        game.console("load one");
        assert_eq!(game.call("m.read"), written);
        assert_prints(game.call("think_after_a_call"), "99'9 9 9'99 ring0'0 0 0'");
        folder.copy("../names/user_current", "mutators/m.dat");
        game.console("load one");
        assert_eq!(game.call("m.read"), written);
        folder.copy("../names/user_o2", "mutators/m.dat");
        game.console("mutators reload m");
        assert_eq!(game.call("m.read"), written);
        assert_prints(game.call("think_after_a_call"), "99'9 9 9'99 ring0'0 0 0'");
    });
}

#[test]
fn a_host_with_no_world_binds_them_and_counts_their_addon_as_a_mutator() {
    let game = Module::from_file(own("tests/fixtures/mutators/game.dat")).unwrap();
    let caller = Addon::from_file(own("tests/fixtures/names/caller.dat")).unwrap();
    assert!(caller.is_mutator());
    let mut vm = Vm::new(game, Standalone::linker(), Config::default(), Standalone::default()).unwrap();
    vm.start_game(&[caller], 0).unwrap();
    vm.call(vm.function(ProgsId(1), "run_hooked").unwrap()).unwrap();
    // The fixed point of x / 2 + 1.
    assert_eq!(vm.result::<f32>(), 2.0);
}

#[test]
fn an_absent_name_is_refused_with_the_nearest_unless_it_is_optional() {
    let message = "call_greet (user.qc:";
    assert_has(&renamed("game", "user", "greet", "gret").refusal(), &[message, "game__gret", "did you mean greet?"]);
    for user in USERS {
        assert_has(&renamed("game", user, "charge", "energy_left").refusal(), &["has no energy_left", "`optional`"]);
        renamed("game", user, "greet", "gret")
            .manifest("m", "optional = ['game__gret']")
            .play(|game| assert_eq!(game.call("m.try_greet"), "lacks it"));
        renamed("game", user, "table", "nothing")
            .manifest("m", "optional = ['nothing']")
            .play(|game| assert_has(&game.call("m.read"), &["crate 0 0 0 0 "]));
    }
}

#[test]
fn a_wrong_type_and_a_write_to_a_constant_are_refused() {
    for (from, to, message) in [
        ("count", "title", "uses game__title as a float, and in progs.dat it is a string"),
        ("count", "label", "as a float, and in progs.dat it is a .string field"),
        ("charge", "classname", "uses game__classname as a .float field, and in progs.dat it is a .string field"),
        ("table", "frametime", "has no frametime[1]"),
        ("count", "LIMIT", "writes game__LIMIT, which is a constant in progs.dat"),
        ("handler", "show", "writes game__show, which is a constant in progs.dat; to replace it, define wrap__show"),
    ] {
        for user in USERS {
            assert_has(&renamed("game", user, from, to).refusal(), &[message]);
        }
    }
}

#[test]
fn a_mutator_whose_names_were_stripped_is_refused() {
    let folder = Folder::new(&["m=../names/caller_o3"]).manifest("m", "").enabling(&["m"]);
    assert_has(&folder.refusal(), &["run_hooked calls a `var` function whose definition was stripped", "-O2"]);
}
