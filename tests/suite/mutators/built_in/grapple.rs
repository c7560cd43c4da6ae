use std::path::Path;

use multiprogs::value::Vec3;

use super::{Duel, duel, put};

/// The first player stands at x = -200, facing the second at x = 200 and the wall at x = 512.
pub(super) fn test(base: &Path) {
    duel(base, "grapple", |duel| {
        duel.game.console("grapple_damage 7; as 1 impulse 22");
        duel.game.frames(10);
        assert_eq!((duel.get::<f32>(1, "health"), hooks(duel)), (93.0, 0));

        put(&mut duel.game, duel.players[1], "origin", Vec3::new(200.0, 200.0, 32.0));
        duel.game.console("grapple_range 300; as 1 impulse 22");
        duel.game.frames(20);
        assert_eq!((duel.get::<Vec3>(0, "origin").x, hooks(duel)), (-200.0, 0));

        duel.game.console("grapple_range 1500; as 1 impulse 22");
        duel.game.frames(50);
        assert!(duel.get::<Vec3>(0, "origin").x > 480.0 && hooks(duel) == 1);
        duel.game.console("as 1 impulse 23");
        duel.game.frames(2);
        assert_eq!(hooks(duel), 0);

        duel.game.console("as 1 impulse 22");
        duel.game.frames(5);
        assert_eq!(hooks(duel), 1);
        // As a teleporter does.
        put(&mut duel.game, duel.players[0], "fixangle", 1.0f32);
        duel.game.frames(1);
        assert_eq!(hooks(duel), 0);

        duel.game.console("as 1 impulse 22");
        duel.game.frames(5);
        assert_eq!(hooks(duel), 1);
        duel.hurt(duel.players[0], duel.players[1], 500.0);
        duel.game.frames(2);
        assert_eq!(hooks(duel), 0);
    });
}

fn hooks(duel: &Duel) -> usize {
    duel.all("classname", "grapple").len()
}
