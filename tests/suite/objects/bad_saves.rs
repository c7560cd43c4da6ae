//! Files that are no good, and names that lead elsewhere.

use std::fs;

use ciborium::Value;
use multiprogs::builtins::Random;
use multiprogs::vm::ProgsId;
use multiprogs::world::saves::{Save, SaveError};

use super::{Folder, assert_has};

const HEADER_BYTES: usize = 28;

#[test]
fn a_bad_file_is_explained_and_changes_nothing() {
    let folder = Folder::new(&["tally"]);
    let (mut game, mut undisturbed) = (folder.start(), folder.start());
    let good = game.state();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    for (bytes, cause) in [
        (b"5\nThe Slipgate Complex".to_vec(), "it is no saved game of multiprogs"),
        (Vec::new(), "it is cut short"),
        (good[..good.len() - 1].to_vec(), "it is cut short"),
        (changed(16), "it is in version 3 of the format, and this multiprogs reads only up to 1"),
        (changed(good.len() / 2), "it is damaged"),
        ([&good[..], b"\n"].concat(), "it is damaged"),
    ] {
        folder.write("saves/bad.sav", bytes);
        game.console("load bad");
        assert_has(game.warnings(), &["cannot load ", "bad.sav: ", cause]);
    }
    game.console("load bat");
    assert_has(game.warnings(), &["there is no such save; did you mean bad?"]);
    assert_eq!(game.frames(20), undisturbed.frames(20));
}

#[test]
fn lengths_and_depths_are_not_believed() {
    let inside_vm = |value: &[u8]| [b"\xa1\x62vm\xa1", value].concat();
    for body in [
        inside_vm(b"\x67globals\x5b\x7f\xff\xff\xff\xff\xff\xff\xff"),
        inside_vm(b"\x65progs\x9b\x7f\xff\xff\xff\xff\xff\xff\xff"),
        inside_vm(&[&b"\x61x"[..], &[0x81; 100_000]].concat()),
    ] {
        assert!(matches!(Save::parse_body(&body), Err(SaveError::Damaged(_))));
    }
    let many = inside_vm(&[&b"\x61x\x9f"[..], &vec![0; 1 << 24]].concat());
    assert!(matches!(Save::parse_body(&many), Err(SaveError::TooLarge)));
}

/// Changes one part of a tree, which is chosen on the way down so that small tables are hit as often as large ones.
fn spoil(value: &mut Value, random: &mut Random) {
    let mut below = |bound: usize| random.below(bound as u32) as usize;
    match value {
        Value::Map(pairs) if !pairs.is_empty() => {
            // Half of all changes go to the VM, which is first.
            let at = if pairs[0].0.as_text() == Some("vm") && below(2) == 0 { 0 } else { below(pairs.len()) };
            spoil(&mut pairs[at].1, random);
        }
        Value::Array(items) if !items.is_empty() => match (below(items.len()), below(8)) {
            (at, 0) => drop(items.remove(at)),
            (at, 1) => items.push(items[at].clone()),
            (at, _) => spoil(&mut items[at], random),
        },
        Value::Integer(number) => {
            let old = u32::try_from(*number).unwrap_or(0);
            let choices = [0, 1, 2, old.wrapping_add(1), old.wrapping_sub(1), old ^ 64, 70_000, 1 << 30, u32::MAX];
            *number = choices[below(choices.len())].into();
        }
        Value::Bytes(bytes) if below(2) == 0 => bytes.resize(below(2 * bytes.len() + 8), 0xff),
        Value::Bytes(bytes) => bytes.iter_mut().for_each(|byte| *byte ^= if below(64) == 0 { 0x81 } else { 0 }),
        Value::Float(number) => *number = [f64::NAN, f64::INFINITY, -1e30, 0.0][below(4)],
        Value::Bool(truth) => *truth = !*truth,
        _ => *value = [Value::Null, 1.into()][below(2)].clone(),
    }
}

/// `SPOILT_SAVES` sets how many are tried.
#[test]
fn a_save_that_contradicts_itself_never_panics() {
    let mut folder = Folder::new(&["tally", "plain", "kinds"]);
    folder.settings.config.limits.loop_budget = 1_000_000;
    let mut game = folder.start();
    folder.install("tally_2", "mutators/tally.dat");
    game.console("mutators enable broken; mutators reload tally; mutators enable keeper; mutators disable plain");
    game.call("keeper.groups");
    game.frames(40);
    let good: Value = ciborium::from_reader(&game.state()[HEADER_BYTES..]).unwrap();
    folder.install("game_2", "progs.dat");
    let (mut games, mut refused) = ([game, folder.start_bare()], 0);
    let cases = std::env::var("SPOILT_SAVES").map_or(400, |count| count.parse().unwrap());
    for seed in 0..cases {
        println!("seed {seed}");
        let (mut spoilt, mut body, game) = (good.clone(), Vec::new(), &mut games[seed as usize % 2]);
        spoil(&mut spoilt, &mut Random::new(seed));
        ciborium::into_writer(&spoilt, &mut body).unwrap();
        let before = game.server.game.fingerprint();
        if Save::parse_body(&body).and_then(|save| game.server.restore(&save)).is_err() {
            assert_eq!(game.server.game.fingerprint(), before);
            refused += 1;
        } else {
            // The QuakeC may well fault.
            _ = game.server.frame(0.05).and(game.server.frame(0.05));
            _ = game
                .server
                .run_typed(b"hooks; mutators; groups; dump 1; mutators enable plain; mutators disable tally");
            _ = game.server.capture();
        }
    }
    assert!((cases / 10..cases).contains(&refused), "{refused} were refused");
}

#[test]
fn quakec_cannot_save_outside_the_folder() {
    let folder = Folder::new(&[]);
    let mut game = folder.start();
    let (outside, long) = (folder.path("outside").display().to_string(), "a".repeat(65));
    for name in ["../progs.dat", "..", &outside, "a/b", "a\\b", "c:a", "nul", ".hidden", "\"\"", "a b", &long] {
        let vm = &mut game.server.game;
        let (motto, text) = (vm.global(ProgsId::BASE, "motto").unwrap(), vm.intern(name.as_bytes()).unwrap());
        vm.write(motto, text);
        game.call("save_as_asked");
        game.frames(1);
        assert_has(game.warnings(), &["cannot save", "has no folder in it"]);
    }
    assert!(!folder.path("saves").exists());
}

#[test]
fn a_save_replaces_only_a_save_and_leaves_nothing_else() {
    let folder = Folder::new(&[]);
    let mut game = folder.start();
    folder.write("saves/quakes.sav", "5\nQuake's own");
    game.console("save Mine; save MINE.sav; save progs.dat");
    assert_eq!(game.warnings(), "");
    assert_has(game.server.save(b"quakes").unwrap_err(), &["is no save", "left alone"]);
    assert_eq!(fs::read(folder.path("saves/quakes.sav")).unwrap(), b"5\nQuake's own");
    let mut names: Vec<_> =
        fs::read_dir(folder.path("saves")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["mine.sav", "progs.dat.sav", "quakes.sav"]);
}

#[cfg(unix)]
#[test]
fn a_save_is_replaced_in_one_step_and_no_link_is_followed() {
    let folder = Folder::new(&[]);
    let mut game = folder.start();
    game.console("save a");
    fs::hard_link(folder.path("saves/a.sav"), folder.path("old")).unwrap();
    std::os::unix::fs::symlink(folder.path("old"), folder.path("saves/link.sav")).unwrap();
    let old = fs::read(folder.path("old")).unwrap();
    game.frames(5);
    game.console("save a; save link");
    assert_has(game.warnings(), &["link.sav", "left alone"]);
    assert!(fs::read(folder.path("old")).unwrap() == old && fs::read(folder.path("saves/a.sav")).unwrap() != old);
}
