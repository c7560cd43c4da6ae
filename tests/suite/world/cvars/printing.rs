//! What printing and look-ups take from the loop budget.

use multiprogs::vm::{Config, FaultKind, Limits, ProgsId};
use multiprogs::world::{Error, Settings};

use super::{Match, probe};

/// How often the probe does a deed with a budget of a hundredth of a second.
fn rounds(deed: u32, players: usize) -> f32 {
    let config = Config { limits: Limits { loop_budget: 10_000_000, ..Limits::default() }, ..Config::default() };
    let mut game = Match::start(Settings { config, players, ..probe("noisy", &format!("deed={deed}")) });
    game.join("ranger");
    let outcome = game.server.frame(0.05);
    let is_runaway =
        |error: &Error| matches!(error, Error::Vm(multiprogs::vm::Error::Fault(it)) if it.kind() == FaultKind::Runaway);
    assert!(outcome.as_ref().is_err_and(is_runaway), "{outcome:?}");
    let vm = &game.server.game;
    vm.read(vm.global(ProgsId::BASE, "rounds").unwrap())
}

/// A line takes a terminal microseconds, and so does a pass over ten kilobytes.
#[test]
fn a_line_or_a_long_text_costs_microseconds() {
    for deed in 0..10 {
        let rounds = rounds(deed, 8);
        assert!((10.0..3000.0).contains(&rounds), "deed {deed} was done {rounds} times");
    }
}

#[test]
fn a_broadcast_costs_more_with_each_client() {
    assert!(2.0 * rounds(1, 255) < rounds(1, 1));
}
