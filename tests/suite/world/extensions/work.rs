//! What the world does for QuakeC counts against the loop budget.

use multiprogs::link::ProgsId;
use multiprogs::vm::{self, FaultKind};
use multiprogs::world::{Error, OnFault, Settings};

use super::{in_room, with_addon};
use crate::world::{Match, folder_with};

const BUDGET: u64 = 20_000_000;

/// How many rounds of an endless loop run before it is stopped.
fn rounds(mut settings: Settings) -> u64 {
    settings.config.limits.loop_budget = BUDGET;
    let mut played = Match::start(settings);
    let error = (0..10).find_map(|_| played.server.frame(0.05).err()).unwrap();
    assert!(matches!(&error, Error::Vm(vm::Error::Fault(fault)) if fault.kind() == FaultKind::Runaway), "{error}");
    let game = &played.server.game;
    game.read(game.global::<f32>(ProgsId::BASE, "rounds").unwrap()) as u64
}

#[test]
fn a_crowd_costs_in_proportion() {
    // The kind of work, and the least that a round takes for each of the crowd, in nanoseconds.
    for (kind, least) in [(1, 50), (2, 20), (3, 20), (4, 20 * 500)] {
        let rounds = rounds(in_room("crowds", &format!("temp1={kind} scratch1=500")));
        assert!(rounds > 0 || kind == 4, "{kind}");
        assert!(rounds * 500 * least <= BUDGET, "{kind}: {rounds}");
    }
}

#[test]
fn a_message_costs_by_its_length() {
    assert!((1..BUDGET / 1000).contains(&rounds(in_room("crowds", "temp1=5 scratch1=4000"))));
}

#[test]
fn a_trace_costs_by_the_nodes_that_it_passes() {
    const DEPTH: i16 = 10_000;
    // The room gets a chain of further nodes above its root, all in the plane of its floor.
    let mut map = std::fs::read(in_room("crowds", "").map.unwrap()).unwrap();
    let word = |map: &[u8], at: usize| u32::from_le_bytes(map[at..at + 4].try_into().unwrap()) as usize;
    let (nodes, models) = (4 + 5 * 8, word(&map, 4 + 14 * 8));
    let mut lump = map[word(&map, nodes)..][..word(&map, nodes + 4)].to_vec();
    let first = (lump.len() / 24) as i16;
    for next in (first + 1..first + DEPTH).chain([0]) {
        lump.extend([&5_i32.to_le_bytes()[..], &next.to_le_bytes(), &[0xff; 2], &[0; 16]].concat());
    }
    for (at, value) in [(nodes, map.len()), (nodes + 4, lump.len()), (models + 36, first as usize)] {
        map[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
    }
    let folder = folder_with(&[("deep.bsp", &[map, lump].concat())]);
    let rounds = rounds(Settings { map: Some(folder.path().join("deep.bsp")), ..in_room("crowds", "temp1=6") });
    assert!((1..=BUDGET / DEPTH as u64).contains(&rounds), "{rounds}");
}

#[test]
fn a_runaway_in_physics_alone_switches_off_the_owner_of_the_crowd() {
    let settings = Settings { on_fault: OnFault::Disable, ..with_addon(in_room("ids", ""), "heap") };
    let mut played = Match::start(settings);
    let warnings = played.command("scratch1 1").play(2).transcript.warnings().concat();
    assert!(warnings.contains("heap is switched off") && warnings.contains("one frame took more than"), "{warnings}");
    assert!(played.server.game.entities().count() < 100);
}

#[test]
fn an_honest_crowd_is_left_alone() {
    let mut played = Match::start(in_room("crowds", "temp1=7 scratch1=3600"));
    assert!(played.play(20).server.game.entity_count() > 3600);
}
