use std::path::Path;

use multiprogs::value::Vec3;

use super::{Duel, duel, put};

const STRENGTH: f32 = 1.0;
const RESISTANCE: f32 = 2.0;
const THORNS: f32 = 3.0;
const REGENERATION: f32 = 4.0;

pub(super) fn test(base: &Path) {
    duel(base, "runes", |duel| {
        // Runes appear at the starts, so the players keep away from those.
        for (player, x) in duel.players.into_iter().zip([-480.0, 480.0]) {
            put(&mut duel.game, player, "origin", Vec3::new(x, -480.0, 32.0));
        }
        assert_eq!(blow(duel, [0.0, 0.0]), [100.0, 80.0]);
        assert_eq!(blow(duel, [STRENGTH, 0.0]), [100.0, 60.0]);
        assert_eq!(blow(duel, [0.0, RESISTANCE]), [100.0, 90.0]);
        assert_eq!(blow(duel, [0.0, THORNS]), [90.0, 80.0]);
        duel.game.console("runes_power 4");
        assert_eq!(blow(duel, [STRENGTH, RESISTANCE]), [100.0, 80.0]);
        assert_eq!(blow(duel, [0.0, REGENERATION]), [100.0, 80.0]);
        duel.game.frames(40);
        assert!((90.0..=96.0).contains(&duel.get::<f32>(1, "health")));
        assert_eq!(lying(duel), [STRENGTH, RESISTANCE, THORNS]);

        duel.game.console("as 2 impulse 21");
        duel.game.frames(2);
        assert_eq!((carried(duel), lying(duel).len()), ([0.0, 0.0], 4));

        // The first player comes upon it where it has landed.
        put(&mut duel.game, duel.players[1], "origin", Vec3::new(-480.0, 480.0, 32.0));
        duel.game.frames(40);
        let rune = duel.all("model", "progs/end4.mdl")[0];
        let place: Vec3 = duel.field_of(rune, "origin");
        put(&mut duel.game, duel.players[0], "origin", place);
        duel.game.frames(2);
        assert_eq!(carried(duel)[0], REGENERATION);

        duel.game.console("changelevel arena");
        duel.admit_again();
        duel.game.frames(40);
        assert!(carried(duel)[0] == REGENERATION && !lying(duel).contains(&REGENERATION));
        duel.hurt(duel.players[0], duel.players[1], 500.0);
        assert!(carried(duel)[0] == 0.0 && lying(duel).contains(&REGENERATION));
    });
}

/// Gives the health of both after the first has dealt the second 20 points.
fn blow(duel: &mut Duel, runes: [f32; 2]) -> [f32; 2] {
    for (player, rune) in duel.players.into_iter().zip(runes) {
        put(&mut duel.game, player, "runes_carried", rune);
        put(&mut duel.game, player, "health", 100.0f32);
    }
    duel.hit(20.0)
}

fn carried(duel: &Duel) -> [f32; 2] {
    [0, 1].map(|player| duel.get(player, "runes_carried"))
}

fn lying(duel: &Duel) -> Vec<f32> {
    let shown = duel.all("classname", "runes_rune").into_iter().filter(|&it| duel.field_of::<f32>(it, "solid") != 0.0);
    shown.map(|rune| duel.field_of(rune, "runes_kind")).collect()
}
