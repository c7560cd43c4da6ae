//! `--strict`.

use multiprogs::vm::Engine;
use multiprogs::world::{Settings, Source};

use super::{Folder, Match, assert_has};
use crate::support::{corpus_folder, own, shared_map};
use crate::vm::ENGINES;

fn strict() -> Folder {
    let mut folder = Folder::new(&[]);
    folder.settings.config.strict = true;
    folder
}

#[test]
fn each_use_of_a_removed_entity_is_reported_once_with_its_removal() {
    let folder = strict();
    for &engine in ENGINES {
        let mut game = Match::start(folder.settings.clone(), engine);
        game.call("make_stale");
        for (function, action) in [
            ("read_stale", "reads .health of"),
            ("write_stale", "writes .frags of"),
            ("move_stale", "calls setorigin on"),
            ("remove_stale", "calls remove on"),
        ] {
            game.call(function);
            let user = format!("strict: {function} (game.qc:");
            assert_has(game.warnings(), &[&user, action, "(rocket, removed)", "removed at 1.", "by dispose (game.qc:"]);
            game.call(function);
            assert_eq!(game.warnings(), "");
        }
        game.call("read_at_once");
        assert_has(game.warnings(), &["reads .count of", "by read_at_once"]);
    }
}

#[test]
fn asking_about_a_removed_entity_and_reading_a_removed_self_are_no_misuse() {
    let folder = strict();
    let mut game = folder.start();
    for function in ["make_stale", "ask_about_stale", "read_removed_self"] {
        game.call(function);
    }
    assert_eq!(game.warnings(), "");
}

#[test]
fn nothing_is_reported_without_it() {
    let folder = Folder::new(&[]);
    let mut game = folder.start();
    for function in ["make_stale", "read_stale", "write_stale", "move_stale"] {
        game.call(function);
    }
    assert_eq!(game.warnings(), "");
}

#[test]
fn a_stale_reference_is_caught_long_after_its_place_would_have_been_reused() {
    let folder = strict();
    let mut game = folder.start();
    game.call("make_stale");
    game.frames(4000);
    assert!(game.server.game.entity_count() < 150, "of some 2000 that were spawned");
    game.call("read_stale");
    assert_has(game.warnings(), &["reads .health of", "(rocket, removed)", "by dispose"]);
}

#[test]
fn a_reuse_that_the_limit_forces_is_reported() {
    let mut folder = strict();
    folder.settings.config.limits.entities = 64;
    let mut game = folder.start();
    game.call("make_stale");
    game.call("fill_up");
    assert_has(game.warnings(), &["is reused, as no other is free, while something refers to it", "by dispose"]);
}

fn reports(base: Source, map: Option<std::path::PathBuf>) -> Vec<String> {
    let mut settings = Settings { bots: 4, map, ..Settings::new(base) };
    settings.config.strict = true;
    let mut game = Match::start(settings, Engine::Auto);
    game.frames(3000);
    game.transcript.warnings().into_iter().filter(|warning| warning.starts_with("strict")).collect()
}

#[test]
fn the_sample_game_is_clean() {
    assert_eq!(reports(Source::File(own("progs/arena/progs.dat")), None), [""; 0]);
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS, and MULTIPROGS_SHARED"]
fn ids_deathmatch_in_the_corpus_is_clean() {
    assert_eq!(reports(Source::File(corpus_folder().join("id1.dat")), Some(shared_map("lqdm11"))), [""; 0]);
}
