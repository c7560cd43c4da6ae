//! One mutator for NetQuake and QuakeWorld.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use multiprogs::analysis::Module;
use multiprogs::builtins::Standalone;
use multiprogs::link::mutator::Addon;
use multiprogs::vm::{Config, Linker, ProgsId, Vm};
use multiprogs::world::clients::Driver;
use multiprogs::world::events::Event;

use super::assert_has;
use super::game_names::folder;
use crate::support::own;

const QUAKEWORLD: &str = "../world/quakeworld/qwprogs";

#[test]
fn a_mutator_for_either_plays_on_both() {
    for (base, mutator) in ["game", QUAKEWORLD].into_iter().flat_map(|base| [(base, "either"), (base, "either_qw")]) {
        let folder = folder(base, mutator);
        folder.write("maps/arena.ent", r#"{ "classname" "worldspawn" }"#);
        folder.play(|game| {
            let vm = &mut game.server.game;
            vm.host.listen();
            let slot = vm.connect(b"ranger", Driver::Remote).unwrap().unwrap();
            vm.admit(slot).unwrap();
            assert_eq!(vm.get::<f32>(vm.player(slot), vm.field("armorvalue").unwrap()), 33.0);
            let mail = vm.host.events().players[slot].reliable.get().unwrap();
            assert!(mail.contains(&Event::Print("you, Ann\n".into())), "{mutator} on {base}: {mail:?}");
            assert_eq!((game.printed().as_str(), game.global::<f32>("parm16")), ("all of 33", 5.0));
        });
    }
}

#[test]
fn a_quakeworld_host_is_given_the_level_that_every_player_sees() {
    let (mut linker, calls) = (Linker::<Standalone>::new(), Arc::new(AtomicU32::new(0)));
    linker.builtin(26, "ftos", |_| Ok(()));
    for (number, name, position) in [(23, "bprint", 0), (24, "sprint", 1)] {
        let counter = calls.clone();
        linker.builtin(number, name, move |vm| {
            // PRINT_HIGH, and then the three or four strings.
            assert_eq!((vm.arg::<f32>(position), vm.arg_count()), (2.0, 5));
            counter.fetch_add(1, Relaxed);
            Ok(())
        });
    }
    let game = Module::from_file(own("tests/fixtures/world/quakeworld/qwprogs.dat")).unwrap();
    let mut vm = Vm::new(game, linker.into(), Config::default(), Standalone::default()).unwrap();
    vm.start_game(&[Addon::from_file(own("tests/fixtures/names/either.dat")).unwrap()], 1).unwrap();
    vm.call(vm.function(ProgsId(1), "on__PutClientInServer").unwrap()).unwrap();
    assert_eq!(calls.load(Relaxed), 2);
}

#[test]
fn what_the_other_family_lacks_is_refused_with_its_place() {
    for (base, mutator, optional, parts) in [
        (QUAKEWORLD, "one_family", "[]", ["on__StartFrame", "the global coop, which the QuakeWorld game"]),
        (QUAKEWORLD, "one_family", "['coop']", ["on__PlayerPreThink", "the field .punchangle"]),
        (QUAKEWORLD, "one_family", "['coop', 'punchangle']", ["on__PlayerPostThink", "the builtin #48 particle"]),
        (QUAKEWORLD, "levelled_hook", "[]", ["on__bprint", "NetQuake's arguments of bprint"]),
        ("game", "one_family_qw", "[]", ["on__StartFrame", "the global newmis, which the NetQuake game"]),
        ("game", "one_family_qw", "['newmis']", ["on__PlayerPreThink", "the field .lastruntime"]),
        ("game", "one_family_qw", "['newmis', 'lastruntime']", ["on__PlayerPostThink", "the builtin #82 multicast"]),
    ] {
        assert_has(&folder(base, mutator).manifest("m", &format!("optional = {optional}")).refusal(), &parts);
    }
}

#[test]
fn a_plain_addons_crc_must_match() {
    assert_has(&folder(QUAKEWORLD, "plain").refusal(), &["compiled for CRC 5927 (NetQuake)"]);
}
