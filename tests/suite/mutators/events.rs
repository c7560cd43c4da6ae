//! The host's events, mutators' own, and messages.

use super::{Folder, assert_has};

#[test]
fn hooks_attach_between_init_and_initents_and_enable_and_disable_pair_up() {
    Folder::new(&["a=host_events", "b=host_events"]).enabling(&["a"]).play(|game| {
        assert_eq!(game.opening, "init initents game hooked a on spawned");
        assert_eq!(game.console("mutators enable b"), "init initents game hooked hooked b on");
        assert_eq!(game.console("mutators disable a"), "a off");
        assert_eq!(game.console("mutators enable a"), "initents game hooked hooked a on");
        assert_eq!(game.console("mutators enable a; mutators disable b; mutators disable b"), "b off");
        assert_eq!(game.console("restart"), "a off init initents game hooked a on spawned");
    });
}

#[test]
fn chat_that_is_handled_is_not_shown() {
    Folder::new(&["a=host_events"]).enabling(&["a"]).with(|settings| settings.bots = 1).play(|game| {
        assert_eq!(
            game.console("as 1 say hello"),
            "{bot1:say hello}\n<bot1:hello:0>\n.bot1: hello".replace("\n.", "\n")
        );
        assert_eq!(game.console("as 1 say secret"), "{bot1:say secret}\n<bot1:secret:0>");
        assert_has(&game.console("teamplay 1; as 1 say_team secret"), &["<bot1:secret:1>"]);
        assert_eq!(game.console("say secret"), "<:secret:0>");
    });
}

#[test]
fn a_command_that_is_handled_skips_the_default() {
    Folder::new(&["a=host_events"]).enabling(&["a"]).with(|settings| settings.bots = 1).play(|game| {
        game.server.game.player_command(0, b"name Mallory").unwrap();
        assert_eq!(game.server.game.client(0).unwrap().name, b"bot1");
        game.server.game.player_command(0, b"name Alice").unwrap();
        assert_eq!(game.server.game.client(0).unwrap().name, b"Alice");
        game.printed();
        assert_eq!(
            (game.console("dance \"all night\""), game.warnings()),
            ("{:dance \"all night\"}".into(), "".into())
        );
        game.console("sing");
        assert_has(&game.warnings(), &["no console command or cvar sing"]);
    });
}

#[test]
fn a_mutator_raises_an_event_for_any_others_to_hook() {
    Folder::new(&["a=hearer", "b=raiser", "c=hearer"]).enabling(&["b"]).play(|game| {
        assert_eq!(game.call("b.score"), "0");
        game.console("mutators enable c a");
        assert_eq!(game.call("b.score"), "wrapped wrapped a heard c heard 6");
        game.console("mutators disable b a; mutators enable a; restart");
        game.frames(1);
        game.console("mutators enable b");
        assert_eq!(game.call("b.score"), "wrapped wrapped a heard c heard 6");
    });
    assert_has(&Folder::new(&["a=hearer"]).enabling(&["a"]).refusal(), &["on__scored matches no"]);
}

#[test]
fn a_message_goes_to_one_progs_only() {
    Folder::new(&["a=raiser", "b=raiser"]).enabling(&["a", "b"]).play(|game| {
        assert_eq!(game.call("b.send_own"), "b got own 0 from 2 1");
        assert_eq!(game.call("b.send"), "base got hello from 2 7");
        game.console("set to 1");
        assert_eq!(game.call("b.send"), "a got hello 42 from 2 1");
        for line in ["mutators disable a", "set to 99", "set to -5"] {
            game.console(line);
            assert_eq!(game.call("b.send"), "0");
        }
    });
}
