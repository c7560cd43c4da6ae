//! The built-in mutators, each by its effect on the sample game and on others.

mod grapple;
mod horde;
mod runes;

use std::path::Path;

use multiprogs::value::{Entity, Str, Value, Vec3};
use multiprogs::vm::ProgsId;
use multiprogs::world::Source;
use multiprogs::world::clients::Driver;

use super::{ENGINES, Folder, Match, assert_has};
use crate::support::corpus;

const ENTITIES: &str = r#"{ "classname" "worldspawn" }
{ "classname" "info_player_start" "origin" "0 0 32" }
{ "classname" "info_player_deathmatch" "origin" "-200 0 32" }
{ "classname" "info_player_deathmatch" "origin" "200 0 32" }
{ "classname" "item_artifact_invulnerability" "origin" "400 -400 32" }
{ "classname" "func_forcefield" "origin" "0 300 32" "dmg" "7" }"#;

/// A deathmatch in which two players stand still, without armour.
struct Duel {
    game: Match,
    players: [Entity; 2],
}

fn duel(base: &Path, mutator: &str, test: impl Fn(&mut Duel)) {
    let folder = Folder::new(&[]).enabling(&[mutator]).setting("deathmatch", "1");
    let folder = folder.with(|settings| settings.base = Source::File(base.to_owned()));
    folder.write("maps/arena.ent", ENTITIES);
    for &engine in ENGINES {
        let mut game = folder.start(engine).unwrap();
        let players = [("Ann", -200.0), ("Bob", 200.0)].map(|(name, x)| {
            let slot = game.server.game.connect(name.as_bytes(), Driver::Remote).unwrap().unwrap();
            game.server.game.admit(slot).unwrap();
            let player = game.server.game.player(slot);
            game.frames(10);
            join_as_soldier(&mut game, player, slot as f32 + 1.0);
            put(&mut game, player, "origin", Vec3::new(x, -100.0, 32.0));
            player
        });
        game.frames(80);
        players.iter().for_each(|&player| {
            ["armorvalue", "armortype"].into_iter().for_each(|name| put(&mut game, player, name, 0.0f32))
        });
        test(&mut Duel { game, players });
    }
}

/// In Team Fortress, a player only watches until it has a team and a class.
fn join_as_soldier(game: &mut Match, player: Entity, team: f32) {
    let vm = &mut game.server.game;
    for (name, choice) in [("TeamFortress_TeamSet", team), ("TeamFortress_ChangeClass", 3.0)] {
        if let Some(function) = vm.function(ProgsId::BASE, name) {
            vm.set_arg(0, choice);
            vm.call_on(function, player, Entity::WORLD).unwrap();
        }
    }
}

fn put<T: Value>(game: &mut Match, entity: Entity, field: &str, value: T) {
    let vm = &mut game.server.game;
    let field = vm.field(field).unwrap();
    vm.set(entity, field, value);
}

impl Duel {
    fn get<T: Value>(&self, player: usize, field: &str) -> T {
        self.field_of(self.players[player], field)
    }

    fn field_of<T: Value>(&self, entity: Entity, field: &str) -> T {
        self.game.server.game.get(entity, self.game.server.game.field(field).unwrap())
    }

    /// The entities that have this text in a field.
    fn all(&self, field: &str, text: &str) -> Vec<Entity> {
        let vm = &self.game.server.game;
        vm.entities().filter(|&entity| vm.string(self.field_of::<Str>(entity, field)) == text.as_bytes()).collect()
    }

    fn hurt(&mut self, victim: Entity, attacker: Entity, damage: f32) {
        let vm = &mut self.game.server.game;
        [victim, attacker, attacker].into_iter().enumerate().for_each(|(index, entity)| vm.set_arg(index, entity));
        [(3, damage), (4, 0.0)].into_iter().for_each(|(index, number)| vm.set_arg(index, number));
        vm.call_on(vm.function(ProgsId::BASE, "T_Damage").unwrap(), attacker, Entity::WORLD).unwrap();
    }

    /// The first player hurts the second. Gives the health of both.
    fn hit(&mut self, damage: f32) -> [f32; 2] {
        self.hurt(self.players[1], self.players[0], damage);
        [0, 1].map(|player| self.get(player, "health"))
    }

    /// Lets both into a new level, one after the other.
    fn admit_again(&mut self) {
        for (slot, x) in [(0, -200.0), (1, 200.0)] {
            self.game.server.game.admit(slot).unwrap();
            self.game.frames(5);
            put(&mut self.game, self.players[slot], "origin", Vec3::new(x, -400.0, 32.0));
            self.game.frames(1);
        }
    }

    /// How far the first player falls in half a second.
    fn fall(&mut self) -> f32 {
        put(&mut self.game, self.players[0], "origin", Vec3::new(0.0, -200.0, 180.0));
        put(&mut self.game, self.players[0], "velocity", Vec3::default());
        self.game.frames(10);
        180.0 - self.get::<Vec3>(0, "origin").z
    }

    /// What the second player loses by stepping into the force field.
    fn shock(&mut self) -> f32 {
        let before: f32 = self.get(1, "health");
        put(&mut self.game, self.players[1], "origin", Vec3::new(10.0, 300.0, 32.0));
        self.game.frames(15);
        before - self.get::<f32>(1, "health")
    }
}

fn double_damage(base: &Path) {
    duel(base, "double_damage", |duel| {
        assert_eq!(duel.hit(10.0), [100.0, 80.0]);
        duel.game.console("mutators disable double_damage");
        assert_eq!(duel.hit(10.0), [100.0, 70.0]);
    });
}

fn instagib(base: &Path) {
    duel(base, "instagib", |duel| {
        duel.game.console("as 1 give 7; as 1 give r 10; as 1 give s 0; as 1 impulse 7");
        duel.game.frames(20);
        assert_eq!([duel.get::<f32>(0, "weapon"), duel.get(0, "ammo_shells")], [1.0, 25.0]);
        assert!(duel.hit(1.0)[1] <= 0.0);
    });
}

fn vampire(base: &Path) {
    duel(base, "vampire", |duel| {
        assert_eq!(duel.hit(20.0), [110.0, 80.0]);
        duel.game.console("mutators enable double_damage");
        assert_eq!(duel.hit(10.0), [120.0, 60.0]);
        assert_eq!(duel.hit(500.0)[0], 150.0);
    });
}

fn low_gravity(base: &Path) {
    duel(base, "low_gravity", |duel| {
        let low = duel.fall();
        duel.game.console("mutators disable low_gravity");
        assert!((duel.fall() / low - 4.0).abs() < 0.01);
        duel.game.console("mutators enable low_gravity; restart");
        assert_has(&duel.game.console("sv_gravity; mutators disable low_gravity; sv_gravity"), &["200", "800"]);
    });
}

fn force_field(base: &Path) {
    duel(base, "force_field", |duel| {
        assert_eq!(duel.shock(), 7.0);
        assert!(duel.get::<Vec3>(1, "origin").x > 100.0);
        duel.game.console("mutators disable force_field");
        assert_eq!(duel.shock(), 0.0);
        assert!(!duel.game.console("edicts").contains("func_forcefield"));
    });
}

fn admin(base: &Path) {
    duel(base, "admin", |duel| {
        duel.hit(500.0);
        let game = &mut duel.game;
        assert_has(&game.console("stats"), &["Ann: 1 kills, 0 deaths, best streak 1", "Bob: 0 kills, 1 deaths"]);
        assert_eq!(game.console("as 1 say !stats; as 1 say \"!vote nowhere;quit\""), "");
        assert_has(&game.console("as 1 say !shrug"), &["Ann: !shrug"]);
        assert_has(&game.console("as 1 say !VOTE arena; as 1 say !yes"), &["1 of 2 want arena"]);
        game.frames(2);
        assert_eq!(game.server.levels(), 1);
        assert_has(&game.console("as 2 yes"), &["The vote has passed"]);
        game.frames(2);
        assert_eq!((game.server.levels(), game.running()), (2, vec!["admin"]));
    });
}

/// It takes a tenth off all damage, and has its own rules for ammunition.
#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_team_fortress_plays_with_them() {
    let base = &corpus("classic-fortress");
    [admin, force_field, low_gravity].into_iter().for_each(|test| test(base));
    duel(base, "double_damage", |duel| assert_eq!(duel.hit(10.0), [100.0, 82.0]));
    duel(base, "vampire", |duel| assert_eq!(duel.hit(20.0), [109.0, 82.0]));
    duel(base, "instagib", |duel| assert!(duel.hit(1.0)[1] <= 0.0));
}

const SAMPLE: &str = "progs/arena/progs.dat";
const OLDER: [&str; 7] = ["id1", "hipnotic", "copper", "frikbot-x", "qwprogs", "fte-basemod", "frikbot-x-qw"];
const NETQUAKE: [&str; 5] = ["id1", "hipnotic", "copper", "ad", "rr-id1"];
const BOTH_FAMILIES: [&str; 6] = ["id1", "hipnotic", "copper", "ad", "rr-id1", "qwprogs"];

macro_rules! on_each_game {
    ($($name:ident: $test:expr, $sample:expr, $real:expr;)+) => {
        mod on_the_sample_game {
            use super::*;
            $(#[test]
            fn $name() {
                $test(&crate::support::own($sample));
            })+
        }

        mod on_the_corpus {
            use super::*;
            $(#[test]
            #[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
            fn $name() {
                $real.into_iter().inspect(|game| println!("{game}")).for_each(|game| $test(&corpus(game)));
            })+
        }
    };
}

on_each_game! {
    admin: super::admin, SAMPLE, OLDER;
    double_damage: super::double_damage, SAMPLE, OLDER;
    force_field: super::force_field, SAMPLE, OLDER;
    grapple: super::grapple::test, SAMPLE, BOTH_FAMILIES;
    horde: super::horde::test, "tests/fixtures/horde/game.dat", NETQUAKE;
    instagib: super::instagib, SAMPLE, OLDER;
    low_gravity: super::low_gravity, SAMPLE, OLDER;
    runes: super::runes::test, SAMPLE, BOTH_FAMILIES;
    vampire: super::vampire, SAMPLE, OLDER;
}
