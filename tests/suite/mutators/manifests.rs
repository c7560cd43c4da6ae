//! What a manifest demands, and what is refused.

use multiprogs::world::OnFault;

use super::{Folder, assert_has};

fn three() -> Folder {
    Folder::new(&["a=listener", "b=listener", "c=listener"])
}

#[test]
fn before_and_after_move_the_mutator_that_asks() {
    for (name, text, order) in [
        ("c", "before = ['a']", "c! a! b!"),
        ("a", "after = ['C', 'absent']", "b! c! a!"),
        ("b", "after = ['c']\nbefore = ['a']", "c! b! a!"),
    ] {
        let folder = three().manifest(name, text).enabling(&["a", "b", "c"]);
        folder.play(|game| assert_eq!(game.call("call_greet"), format!("game {order}")));
    }
}

#[test]
fn a_mutator_can_go_under_a_plain_addon() {
    let folder = Folder::new(&["a=raw", "b=wrapper"]).manifest("b", "before = 'a'").listing(&["a"]).enabling(&["b"]);
    folder.play(|game| assert_eq!(game.call("call_greet"), "a[ b( game ) ]"));
}

#[test]
fn a_cycle_is_refused_with_each_of_its_demands() {
    let folder =
        three().manifest("a", "before = ['b']").manifest("b", "\nbefore = ['c']").manifest("c", "before = ['a']");
    let demands = [
        "cycle",
        "a comes before b (mutators/a.toml:1:11)",
        "b comes before c (mutators/b.toml:2:11)",
        "c comes before a",
    ];
    let folder = folder.enabling(&["a", "b"]);
    folder.play(|game| {
        game.console("mutators enable c");
        assert_has(&game.warnings(), &demands);
        assert_eq!(game.running(), ["a", "b"]);
    });
    assert_has(&folder.enabling(&["c"]).refusal(), &demands);
}

#[test]
fn requirements_must_be_met_and_stay_met() {
    let folder = || three().manifest("a", "requires = ['b', 'sound/horn.ogg']");
    assert_has(&folder().enabling(&["a"]).refusal(), &["a.toml:1:13: a requires the mutator b, which is not enabled"]);
    let folder = folder().enabling(&["a", "b"]);
    assert_has(&folder.refusal(), &["a requires the file sound/horn.ogg"]);
    folder.write("sound/horn.ogg", "");
    folder.play(|game| {
        game.console("mutators disable b");
        assert_has(&game.warnings(), &["a requires b; disable it first"]);
        game.console("mutators disable a b");
        assert!(game.running().is_empty());
    });
}

#[test]
fn a_conflict_refuses_whichever_comes_second() {
    for [first, second] in [["a", "b"], ["b", "a"]] {
        three().manifest("a", "conflicts = ['b']").enabling(&[first]).play(|game| {
            game.console(&format!("mutators enable {second}"));
            assert_has(&game.warnings(), &["a conflicts with b"]);
            assert_eq!(game.running(), [first]);
        });
    }
}

#[test]
fn a_hook_that_matches_nothing_is_refused_at_its_line_unless_it_is_optional() {
    let folder = Folder::new(&["misspelt"]).enabling(&["misspelt"]);
    assert_has(&folder.refusal(), &["misspelt.dat (misspelt.qc:4): on__gret matches no", "did you mean greet"]);
    folder.manifest("misspelt", "optional = ['gret']").play(|game| assert_eq!(game.call("call_greet"), "game fine"));
}

#[test]
fn the_list_shows_names_versions_and_offers() {
    let text = "\u{feff}name = 'Horns'\r\nversion = '2.1'\r\noffers = ['gfx/here.lmp', 'gfx/gone.lmp']\r\n";
    let folder = three().manifest("b", text).enabling(&["b", "c"]);
    folder.write("gfx/here.lmp", "");
    folder.play(|game| {
        assert_has(&game.warnings(), &["b offers gfx/gone.lmp, which is in no game folder"]);
        let list = game.console("mutators disable c; mutators");
        let lines: Vec<String> =
            list.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        assert_eq!(
            lines[..5],
            ["1 b on Horns 2.1", "offers gfx/here.lmp", "offers gfx/gone.lmp (missing)", "c off", "a available"]
        );
        assert_has(&list, &["vampire"]);
    });
}

#[test]
fn what_is_refused_is_left_out_with_what_requires_it_if_faults_only_disable() {
    let folder = Folder::new(&["a=listener", "b=listener", "misspelt"]).manifest("a", "requires = ['misspelt']");
    folder.write("mutators/junk.dat", "not a progs");
    let folder = folder
        .enabling(&["a", "b", "misspelt", "junk", "absent"])
        .with(|settings| settings.on_fault = OnFault::Disable);
    folder.play(|game| {
        assert_eq!(game.running(), ["b"]);
        assert_has(
            &game.warnings(),
            &["a is left out", "misspelt is left out", "junk is left out", "absent is left out"],
        );
    });
}
