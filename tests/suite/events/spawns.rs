//! `spawns`.

use super::{Folder, Script, fixture};
use crate::support::corpus;

pub(super) const SCRIPT: &Script = &[
    ("", ""),
    ("temp1 7", "monsters 0"),
    ("temp1 160", "dog spawned, has health 1000, deathmatch 0"),
    ("temp1 161", "dog spawned, has health 1000, deathmatch 0"),
    ("temp1 162", "player killed monster_dog"),
    ("deathmatch 1; restart", ""),
    ("temp1 160", "dog spawned, has health 1000, deathmatch 1000"),
];

#[test]
fn a_class_is_precached_unseen_and_spawns_later_even_in_deathmatch() {
    let folder = Folder::new(&fixture("game.dat"), &["breeder"], &[]);
    folder.play(&[SCRIPT, &[("save here", ""), ("load here", ""), SCRIPT[SCRIPT.len() - 1]]].concat());
    let game = folder.start().unwrap().server.game;
    let level = game.host.level();
    assert!(level.models().ends_with(&[
        b"progs/player.mdl".into(),
        b"progs/dog.mdl".into(),
        b"progs/h_dog.mdl".into()
    ]));
    assert_eq!(level.sounds()[1..], [b"dog/idle.wav"]);
    assert_eq!(game.entity_count() as usize, 1 + game.host.slots());
}

#[test]
fn a_class_that_the_game_lacks_is_refused_unless_it_is_optional() {
    let folder = Folder::new(&fixture("game.dat"), &["breeder"], &[]);
    folder.write("mutators/breeder.toml", "spawns = [\"monster_hog\"]");
    let refusal = folder.start().err().unwrap().to_string();
    assert!(refusal.contains("the game has no class monster_hog to spawn; did you mean monster_dog"), "{refusal}");
    folder.write("mutators/breeder.toml", "spawns = [\"monster_hog\"]\noptional = [\"monster_hog\"]");
    assert!(folder.start().is_ok());
}

/// What a real game does in mid-level, on a map with only a start.
pub(super) const REAL_SCRIPT: &Script = &[
    ("", ""),
    ("impulse 60", "has health 1000, deathmatch 0"),
    ("", ""),
    ("impulse 62", "player killed monster_dog"),
    ("impulse 62", ""),
];

#[test]
#[ignore = "needs MULTIPROGS_CORPUS"]
fn corpus_games_need_no_more_files_for_a_late_dog() {
    for name in ["id1", "id1-O3", "hipnotic", "copper", "ad", "rr-id1", "progs_dump"] {
        let folder = Folder::new(&corpus(name), &["breeder"], &["info_player_start origin 0,0,64"]);
        let mut game = folder.start().unwrap();
        game.run("");
        let files = |game: &super::Match| {
            (game.server.game.host.level().models().len(), game.server.game.host.level().sounds().len())
        };
        let before = files(&game);
        game.follow(REAL_SCRIPT);
        assert_eq!(files(&game), before, "{name}");
    }
}
