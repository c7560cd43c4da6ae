//! `on__map_entity`, `on__map_ready` and `on__impulse`.

use super::{Folder, Script, fixture};

pub(super) const ENTITIES: [&str; 9] = [
    "item_bread health 2",
    "item_stone",
    "item_twig",
    "item_cake spawnflags 512",
    "item_unheard_of",
    "item_unmentioned",
    "item_loaf health 4",
    "item_cakeXL",
    "item_tart",
];

pub(super) const SCRIPT: &Script = &[
    (
        "",
        "entity item_bread, cake spawned 3000, entity item_stone, entity item_twig, entity item_unheard_of, \
         cake spawned 1000, entity item_loaf, bread spawned 4000, entity item_cakeXL, large cake spawned, \
         entity item_tart, pie spawned, ready at 1000",
    ),
    ("temp1 140", "impulse 40000"),
    ("temp1 140", "impulse 40000"),
    ("temp1 107", "impulse 7000, game has impulse 7000"),
    ("temp1 107", "impulse 7000, game has impulse 7000"),
    // The game leaves this one in its field until the weapon is ready.
    ("temp1 207", "impulse 7000"),
    ("save waiting", ""),
    ("temp1 9", "game has impulse 7000"),
    ("temp1 240", "impulse 40000"),
    ("temp1 9", ""),
];

#[test]
fn entities_are_changed_or_dropped_and_each_impulse_is_offered_once() {
    let script = [SCRIPT, &[("load waiting", ""), ("temp1 9", "game has impulse 7000")]].concat();
    Folder::new(&fixture("game.dat"), &["witness"], &ENTITIES).play(&script);
    Folder::new(&fixture("optimised.dat"), &["witness"], &ENTITIES).start_merged().follow(&script);
}

#[test]
fn only_the_events_show_among_the_hooks() {
    let mut game = Folder::new(&fixture("game.dat"), &["witness", "breeder"], &[]).start().unwrap();
    game.run("hooks");
    let listing = game.transcript.printed();
    assert!(listing.contains("on__death") && !listing.contains("Killed") && !listing.contains("precache"), "{listing}");
}
