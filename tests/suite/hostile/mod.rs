//! Good inputs with seeded damage, through the same targets as the fuzzer in fuzz/.

mod limits;
mod targets;

use std::{env, fs};

use multiprogs::builtins::Random;

use crate::sharing;
use crate::world::{files, maps};

const ROUNDS: usize = 150;

/// With FUZZ_SEEDS set, it also leaves the good input in that folder, for the fuzzer to start from.
fn survives_damage(name: &str, target: fn(&[u8]) -> bool, good: &[u8]) {
    assert!(target(good), "the good input is refused");
    if let Some(seeds) = env::var_os("FUZZ_SEEDS") {
        let folder = std::path::Path::new(&seeds).join(name);
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("seed"), good)).unwrap();
    }
    let mut random = Random::new(5927);
    let damaged = (0..ROUNDS).map(|_| {
        let mut input = good.to_vec();
        for _ in 0..1 + random.below(6) {
            let at = random.below(input.len() as u32) as usize;
            input[at] = [0, 1, 0x7f, 0xff, input[at] ^ 1, random.bits() as u8][random.below(6) as usize];
        }
        input
    });
    let accepted = damaged.filter(|input| target(input)).count();
    assert!((1..ROUNDS).contains(&accepted), "{accepted} were accepted, so one outcome was never tried");
}

#[test]
fn progs() {
    survives_damage("progs", targets::progs, include_bytes!("../../../progs/mutators/admin.dat"));
}

#[test]
fn map() {
    survives_damage("map", targets::map, &maps::bsp(false, "{}"));
}

#[test]
fn pak() {
    survives_damage("pak", targets::pak, &files::pak(&[("a", b"first"), ("B.txt", b"other")]));
}

#[test]
fn package() {
    survives_damage("package", targets::package, &sharing::zip(&sharing::moon()));
}

#[test]
fn entities() {
    let text = r#"{ "classname" "worldspawn" "message" "a\nb" } // the world
        { "classname" "info_player_deathmatch" "origin" "0 0 24" "angle" "90" }
        { "classname" "item_health" "origin" "8 0 24" "spawnflags" "2" "think" "main" "owner" "1" "nextthink" "0.2" }
        { "classname" "func_door" "model" "*0" "movetype" "7" "velocity" "1 2 3" "mins" "-1 -1 -1" }"#;
    survives_damage("entities", targets::entities, text.as_bytes());
}

#[test]
fn expression() {
    let text = r#"entity(1).frags += [1, .5, 0x2i] * '1 2 3' ? vlen(player(1).origin) : "a long text, in which damage is harmless""#;
    survives_damage("expression", targets::expression, text.as_bytes());
}

#[test]
fn save() {
    const HEADER_BYTES: usize = 28;
    let mut settings = targets::sample_game();
    (settings.bots, settings.addons) = (1, vec![multiprogs::world::Source::Mutator("vampire".to_owned())]);
    let mut server = targets::start(settings).unwrap();
    server.frame(0.05).unwrap();
    survives_damage("save", targets::save, &server.capture().unwrap().to_bytes().unwrap()[HEADER_BYTES..]);
}

#[test]
fn packets() {
    let packets: [(u8, &[u8]); 8] = [
        (1, b"\x02QUAKE\0\x03"),
        (1, b"\x01QUAKE\0\x03"),
        (3, b"\x04prespawn\0"),
        (3, b"\x04name \"someone\"\0\x04color 3 4\0\x04spawn\0"),
        (3, b"\x04begin\0"),
        (2, b"\x03\0\0\0\0\0\x10\0\x20\0\0\x90\x01\0\0\0\0\x01\x07"),
        (3, b"\x04say hello\0\x04kill\0\x04status\0"),
        (1, b"\x04deathmatch\0"),
    ];
    let script = packets.map(|(sort, data)| [&[sort, data.len() as u8], data].concat()).concat();
    survives_damage("packets", targets::packets, &script);
}
