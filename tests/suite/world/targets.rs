//! Sound games under other engines' rules. The verdicts in `check` hold small games to real engines' outcomes.

use multiprogs::target::Target;
use multiprogs::vm::{Config, Engine};
use multiprogs::world::{Settings, Source};

use super::{Match, SAMPLE_GAME, settings};
use crate::support::{corpus, program, shared_map};

const COMPILING: Engine = if cfg!(feature = "jit") { Engine::Jit } else { Engine::Auto };
const MEASURED: [Target; 3] = [Target::QuakeSpasm, Target::DarkPlaces, Target::Fte];

#[test]
fn a_match_with_a_mutator_is_the_same_interpreted_and_compiled() {
    for target in MEASURED {
        let [interpreted, compiled] = [Engine::Interp, COMPILING].map(|engine| {
            let (config, addons) = (Config { engine, ..Config::default() }, vec![Source::Mutator("vampire".into())]);
            let mut game = Match::start(Settings { target, config, addons, bots: 2, ..settings(SAMPLE_GAME, "") });
            game.play(100).server.game.fingerprint()
        });
        assert_eq!(interpreted, compiled, "{target}");
    }
}

#[test]
fn a_profile_counts_the_same_statements_under_a_target() {
    let statements = |target: &str| {
        let line = format!("profile --exact --frames 5 --bots 0 --format json --target {target}");
        let output = program().args(line.split(' ')).output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        report["total"].as_f64().filter(|&total| total > 0.0).unwrap()
    };
    assert_eq!(statements("fte"), statements("multiprogs"));
}

#[test]
fn set_makes_a_cvar_only_where_the_engine_has_that_command() {
    for (target, value) in [(Target::QuakeSpasm, 0.0), (Target::DarkPlaces, 3.0), (Target::Multiprogs, 3.0)] {
        let mut game = Match::start(Settings { target, ..settings(SAMPLE_GAME, "") });
        assert_eq!(game.command("set mine 3").server.game.host.cvars().value_of("mine"), value, "{target}");
    }
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_games_play_by_the_rules_of_the_engines_that_run_them() {
    for name in ["id1", "hipnotic", "copper", "rr-id1", "ad", "frikbot-x"] {
        for target in MEASURED {
            let map = Some(shared_map("lqdm11"));
            let mut game = Match::start(Settings { target, map, bots: 3, ..settings(corpus(name), "deathmatch=1") });
            assert_eq!(game.play(100).server.frames(), 100, "{name} on {target}");
        }
    }
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_quakeworld_plays_with_a_mutator_where_it_loads() {
    for target in [Target::Fte, Target::Vanilla] {
        let (map, addons) = (Some(shared_map("lqdm11")), vec![Source::Mutator("vampire".into())]);
        let mut game = Match::start(Settings { target, map, addons, bots: 3, ..settings(corpus("qwprogs"), "") });
        assert_eq!(game.play(100).server.frames(), 100, "{target}");
    }
}
