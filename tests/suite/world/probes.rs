//! Collision and movement on real maps, against what QuakeSpasm printed.

use std::fs;

use multiprogs::value::Vec3;
use multiprogs::world::Settings;
use multiprogs::world::clients::Input;

use super::{Match, settings};
use crate::support::{own, shared_map};

fn start(probe: &str, map: &str, cvars: &str) -> Match {
    let progs = format!("tests/fixtures/world/{probe}/progs.dat");
    Match::start(Settings { map: Some(shared_map(map)), ..settings(progs, &format!("developer=1 {cvars}")) })
}

/// Every line has to agree, each number to within 1.
fn assert_prints(mut probe: Match, recording: &str) {
    probe.play(10_000);
    assert!(probe.server.has_quit(), "{recording}");
    let expected = fs::read_to_string(own(&format!("tests/fixtures/world/{recording}.txt"))).unwrap();
    let printed = probe.printed();
    let printed: Vec<_> = printed.lines().filter(|line| line.starts_with("> ")).collect();
    assert_eq!(printed.len(), expected.lines().count(), "{recording}");
    let words_agree = |(a, b): (&str, &str)| match (a.parse::<f32>(), b.parse::<f32>()) {
        (Ok(a), Ok(b)) => (a - b).abs() <= 1.0,
        _ => a == b,
    };
    let lines = expected.lines().zip(printed);
    let differing: Vec<_> = lines.filter(|(a, b)| !a.split(' ').zip(b.split(' ')).all(words_agree)).collect();
    assert!(differing.is_empty(), "{recording}: {differing:#?}");
}

fn assert_moves_alike(name: &str, number: u32, maps: [&str; 2]) {
    for map in maps {
        assert_prints(start("movement", map, &format!("temp1={number}")), &format!("movement/{name}-{map}"));
    }
}

#[test]
#[ignore = "needs the maps in ../shared"]
fn outside_traces_drops_steps_and_throws_match_quakespasm() {
    for map in ["lq1m1", "lq_e0m7", "lqdm11"] {
        assert_prints(start("collision", map, "deathmatch=1 temp1=7"), &format!("collision/{map}"));
    }
}

#[test]
#[ignore = "needs the maps in ../shared"]
fn outside_doors_lifts_and_trains_match_quakespasm() {
    assert_moves_alike("pushers", 1, ["lq_e0m2", "lq1m1"]);
}

#[test]
#[ignore = "needs the maps in ../shared"]
fn outside_water_matches_quakespasm() {
    assert_moves_alike("water", 2, ["lq_e0m2", "lq_e0m7"]);
}

#[test]
#[ignore = "needs the maps in ../shared"]
fn outside_pursuit_matches_quakespasm() {
    assert_moves_alike("monsters", 3, ["lq_e0m2", "lq1m1"]);
}

#[test]
#[ignore = "needs the maps in ../shared"]
fn outside_player_movement_matches_quakespasm() {
    for map in ["lq_e0m2", "lq_e0m7"] {
        let mut probe = start("movement", map, "temp1=4");
        let slot = probe.play(100).join("probe");
        probe.server.game.set_input(slot, Input { keys: Vec3::new(400.0, 120.0, 0.0), impulse: 1, ..Input::default() });
        assert_prints(probe, &format!("movement/player-{map}"));
    }
}
