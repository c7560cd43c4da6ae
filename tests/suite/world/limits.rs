//! The limits on strings and on time, in a whole game.

use std::sync::Arc;

use multiprogs::vm::{self, Config, FaultKind, Limits};
use multiprogs::world::{Error, OnFault, Server, Settings, Source, Transcript};

use super::{Match, SAMPLE_GAME, settings};
use crate::support::own;
use crate::vm::ENGINES;

fn with_addon(game: &str, addon: &str) -> Settings {
    Settings { addons: vec![Source::File(own(&format!("tests/fixtures/limits/{addon}.dat")))], ..settings(game, "") }
}

#[test]
fn a_call_that_reaches_a_limit_on_strings_keeps_those_that_are_held() {
    let expected = "passed 1, local 0\npassed 2, local 1\npassed 3, local 2\nheard 4\nfield 1, global 2\nlength 17000";
    for limits in [Limits { strings: 500, ..Limits::default() }, Limits { string_bytes: 60_000, ..Limits::default() }] {
        let states = ENGINES.iter().map(|&engine| {
            let config = Config { engine, limits, strict: false };
            let game = Match::start(Settings { config, ..with_addon("tests/fixtures/limits/strings.dat", "listener") });
            assert_eq!(game.printed(), expected, "{engine:?}");
            game.server.game.fingerprint()
        });
        let states: Vec<u32> = states.collect();
        assert!(states.iter().all(|&state| state == states[0]), "{states:?}");
    }
}

#[test]
fn a_frame_of_many_long_calls_is_a_runaway_of_their_addon() {
    let mut game = Match::start(Settings { on_fault: OnFault::Disable, ..with_addon(SAMPLE_GAME, "many_calls") });
    // A level that starts within a frame is timed too.
    let warnings = game.command("restart").transcript.warnings().concat();
    assert!(
        warnings.contains("many_calls is switched off") && warnings.contains("one frame took more than"),
        "{warnings}"
    );
}

#[test]
fn console_commands_without_end_are_a_runaway() {
    let mut server = Server::start(with_addon(SAMPLE_GAME, "console_loop"), Arc::new(Transcript::default())).unwrap();
    let Err(Error::Vm(vm::Error::Fault(fault))) = server.frame(0.05) else { panic!("the frame ends") };
    assert_eq!(fault.kind(), FaultKind::Runaway);
}
