//! Every real NetQuake game, with the built-in mutators.

use std::fs;
use std::sync::Arc;

use multiprogs::analysis::{Game, Module};
use multiprogs::link::Refusal;
use multiprogs::merge::{MergeError, Merged, Options};
use multiprogs::target::Target;
use multiprogs::world::Source;

use super::quake::{Engine, MAP, Quake};
use super::{GAMEPLAY, text};
use crate::support::{corpus, corpus_folder};

/// The built-in mutators that call the game by its names.
const LARGER: [&str; 3] = ["grapple", "horde", "runes"];

fn merge(game: &Arc<Module>, mutators: &[&str], target: Option<Target>) -> Result<Merged, MergeError> {
    let mut options = Options::default();
    options.target = target;
    let addons: Vec<Source> = mutators.iter().map(|&name| Source::Mutator(name.into())).collect();
    options.merge_from(&[], &Source::Loaded(game.clone()), &addons)
}

fn load(name: &str) -> Arc<Module> {
    Arc::new(Module::load(name, &fs::read(corpus(name)).unwrap(), None).unwrap())
}

fn engines(merged: &Merged) -> Vec<&str> {
    merged.report.engines.iter().filter(|fit| fit.obstacle.is_none()).map(|fit| fit.target).collect()
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS"]
fn corpus_games_merge_for_the_engines_that_run_them_unmerged() {
    let paths = fs::read_dir(corpus_folder()).unwrap().map(|entry| entry.unwrap().path());
    let names = paths.filter_map(|path| Some(path.file_name()?.to_str()?.strip_suffix(".dat")?.to_owned()));
    let games: Vec<_> = names.map(|name| load(&name)).filter(|game| game.game() == Game::NetQuake).collect();
    assert!(games.len() >= 20);
    let mut faults = Vec::new();
    for game in games {
        // Only FTE has the opcodes of one of them.
        let target = (game.name() == "id1-fte").then_some(Target::Fte);
        let alone = merge(&game, &[], target).unwrap();
        assert!(!engines(&alone).is_empty(), "{}", alone.report);
        let fault = |mutators: &[&str]| match merge(&game, mutators, target) {
            Ok(merged) if engines(&merged) == engines(&alone) => None,
            // `force_field` looks this up as it runs, and two games lack it.
            Ok(merged) => {
                let report = merged.report.to_string();
                Some((!report.contains("has no T_Damage"), report))
            }
            Err(error @ MergeError::Addons(_)) => {
                Some((!error.to_string().contains("matches no function"), error.to_string()))
            }
            Err(MergeError::Link(error)) => {
                Some((!matches!(*error.refusal, Refusal::AbsentName { .. }), error.to_string()))
            }
            Err(error) => Some((true, error.to_string())),
        };
        // Most games take them all at once. The others lack what some hook or call.
        let all = [&GAMEPLAY[..], &LARGER].concat();
        if fault(&all).is_none() {
            continue;
        }
        for mutator in all {
            if let Some((true, message)) = fault(&[mutator]) {
                faults.push(format!("{} with {mutator}: {message}", game.name()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED, MULTIPROGS_FTE and Debian's quakespasm and darkplaces-server"]
fn corpus_games_run_merged_on_three_engines() {
    for name in ["id1", "hipnotic", "copper", "ad", "rr-id1", "rr-rogue", "progs_dump", "librequake", "reaper"] {
        let (quake, game) = (Quake::new(), load(name));
        for (target, engine) in [
            (Target::QuakeSpasm, Engine::QuakeSpasm),
            (Target::DarkPlaces, Engine::DarkPlaces),
            (Target::Fte, Engine::Fte),
        ] {
            let merged = merge(
                &game,
                &["double_damage", "force_field", "grapple", "horde", "low_gravity", "runes", "vampire"],
                Some(target),
            )
            .unwrap();
            fs::write(quake.file("progs.dat"), &merged.bytes).unwrap();
            quake.stand_in_for_models();
            let printed = text(&quake.run(engine, &format!("deathmatch 1; map {MAP}; frames; sv_gravity")));
            let is_low = printed.lines().any(|line| line.contains("\"sv_gravity\" is") && line.contains("200"));
            let has_run = is_low && !printed.contains("Host_Error") && !printed.contains("SV_Error");
            let is_foretold = engines(&merged).contains(&target.name());
            assert!(has_run || !is_foretold, "{name} on {engine:?}: {printed}");
            // The re-release's games print through builtins that DarkPlaces lacks.
            assert!(is_foretold || name.starts_with("rr-"), "{}", merged.report);
        }
    }
}
