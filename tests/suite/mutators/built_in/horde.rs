use std::path::Path;

use multiprogs::value::Entity;

use super::{Duel, assert_has, duel};

pub(super) fn test(base: &Path) {
    duel(base, "horde", |duel| {
        // A monster that one of them sees could kill another.
        let protect = "as 1 god; as 2 god; as 1 notarget; as 2 notarget";
        duel.game.console("horde_size 3; horde_rest 1; restart");
        duel.admit_again();
        duel.game.console(protect);
        assert_has(&duel.game.frames(140), &["Wave 1 is coming"]);
        assert_eq!((alive(duel).len(), duel.game.global::<f32>("total_monsters")), (3, 3.0));

        for monster in alive(duel) {
            duel.hurt(monster, duel.players[0], 500.0);
        }
        assert_eq!(duel.get::<f32>(0, "horde_kills"), 3.0);
        assert_has(&duel.game.frames(15), &["Wave 1 is over"]);
        assert_has(&duel.game.frames(25), &["Wave 2 is coming"]);
        assert_eq!(duel.all("horde_mark", "horde"), alive(duel));

        duel.game.console("changelevel arena");
        duel.admit_again();
        duel.game.console(protect);
        assert_has(&duel.game.frames(160), &["Wave 2 is coming"]);
        assert_eq!(alive(duel).len(), 5);
        let count = |class| duel.all("classname", class).len();
        assert_eq!((count("item_artifact_invulnerability"), count("item_artifact_super_damage")), (0, 1));
    });
}

fn alive(duel: &Duel) -> Vec<Entity> {
    duel.all("horde_mark", "horde").into_iter().filter(|&it| duel.field_of::<f32>(it, "health") > 0.0).collect()
}
