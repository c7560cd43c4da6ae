//! `on__death`.

use std::sync::Arc;

use multiprogs::vm::Engine;
use multiprogs::world::{OnFault, Server, Settings, Source, Transcript};

use super::{Folder, Match, Script, fixture};
use crate::support::{corpus, own};

pub(super) const ENTITIES: [&str; 3] = ["monster_dog", "monster_rat", "misc_crate"];
const START: (&str, &str) =
    ("", "entity monster_dog, dog spawned, entity monster_rat, entity misc_crate, ready at 1000");

/// The witness says the attacker's frags and the victim's height, and gives the attacker ten.
pub(super) const SCRIPT: &Script = &[
    START,
    ("temp1 1", ""),
    ("temp1 1", "death of monster_dog by player with frags 0 at 0"),
    // A corpse does not die again, and a crate never does.
    ("temp1 1", ""),
    ("temp1 3", ""),
    ("temp1 2", "death of monster_rat by player with frags 12 at 0"),
    ("kill", "death of player by player with frags 23 at 0"),
    ("kill", "death of player by player with frags 31 at 0"),
    ("temp1 6", "frags 39000"),
    // The game refuses this suicide.
    ("temp1 201", "impulse 1000"),
    ("kill", ""),
    ("temp1 4", "death of player by worldspawn with frags 0 at 0"),
    ("temp1 4", ""),
    ("restart", START.1),
    // The game only takes its health away.
    ("temp1 5", "death of monster_dog by worldspawn with frags 0 at 0"),
];

#[test]
fn each_death_is_told_once_before_it_is_scored_whatever_the_game_calls_its_functions() {
    for game in ["game.dat", "own_ways.dat", "optimised.dat"] {
        Folder::new(&fixture(game), &["witness"], &ENTITIES).play(&[SCRIPT, &[("reconnect", "")]].concat());
    }
}

#[test]
fn a_touch_that_does_its_own_damage_kills_for_its_owner() {
    let script = [START, ("temp1 10", "death of monster_dog by player with frags 0 at 0"), ("temp1 6", "frags 11000")];
    Folder::new(&fixture("own_ways.dat"), &["witness"], &ENTITIES).play(&script);
}

#[test]
fn what_dies_while_the_mutator_is_off_is_not_told_later() {
    Folder::new(&fixture("game.dat"), &["witness"], &ENTITIES).start().unwrap().follow(&[
        START,
        ("mutators disable witness; temp1 5", ""),
        ("mutators enable witness; temp1 1", ""),
        ("save here", ""),
        ("load here", ""),
        ("temp1 2", "death of monster_rat by player with frags 1 at 0"),
    ]);
}

/// The server counts deaths by itself, from the players' health.
fn agrees_with_the_tally(game: &std::path::Path) {
    let transcript = Arc::new(Transcript::default());
    let settings = Settings {
        bots: 6,
        addons: vec![Source::File(fixture("witness.dat"))],
        cvars: vec![("developer".into(), "1".into())],
        ..Settings::new(Source::File(game.into()))
    };
    let mut server = Server::start(settings, transcript.clone()).unwrap();
    (0..600).for_each(|_| server.frame(0.05).unwrap());
    let deaths: u64 = server.game.scores().iter().filter_map(|score| score.tally).map(|tally| tally.deaths).sum();
    let told = transcript.printed().matches("> death of player").count() as u64;
    assert!(deaths > 0 && told == deaths, "{}: {told} of {deaths}", game.display());
}

#[test]
fn every_death_of_a_match_is_told() {
    agrees_with_the_tally(&own("progs/arena/progs.dat"));
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS"]
fn corpus_matches_have_every_death_told() {
    for game in ["id1", "id1-O3", "hipnotic", "copper", "ad", "rr-id1", "progs_dump", "qwprogs", "reaper", "frogbot"] {
        agrees_with_the_tally(&corpus(game));
    }
}

#[test]
fn a_listener_that_faults_is_switched_off_and_the_death_goes_on() {
    let folder = Folder::new(&fixture("game.dat"), &["clumsy"], &ENTITIES);
    let mut game = Match::start(Settings { on_fault: OnFault::Disable, ..folder.settings() }, Engine::Interp).unwrap();
    game.follow(&[("", "dog spawned"), ("temp1 2", ""), ("temp1 6", "frags 1000")]);
    assert!(game.transcript.warnings().iter().any(|warning| warning.starts_with("clumsy is switched off")));
}
