//! What must hold for any generated program.

use multiprogs::value::{Entity, Pointer};
use multiprogs::vm::{Field, Limits, ProgsId};

use super::generators::{FUNCTIONS, NAMED_WORDS, Typed, wild_program};
use super::harness::{ENGINES, call, start};
use super::reference::Reference;

pub fn typed_program_runs_as_on_the_reference(choices: Vec<u16>) {
    let typed = Typed::program(choices);
    let (module, progs) = (typed.code.module("typed.dat"), &typed.code.progs);
    let mut reference = Reference::new(&[progs]);
    (0..2).for_each(|_| reference.run("run").unwrap());
    for &engine in ENGINES {
        let mut vm = start(&module, engine, Limits::default());
        (0..2).for_each(|_| _ = call(&mut vm, "run").unwrap());
        let (_, Pointer(first)) = vm.global_info(ProgsId::BASE, b"first").unwrap();
        for word in 0..NAMED_WORDS {
            let ours = u32::from_ne_bytes(vm.bytes(Pointer(first + 4 * word), 4).unwrap().try_into().unwrap());
            assert!(reference.globals()[(typed.named + word) as usize].allows(ours), "{engine:?}: global {word}");
        }
        for (offset, &theirs) in (0..).zip(&reference.entities[0]) {
            assert!(theirs.allows(vm.get(Entity::WORLD, Field::at(offset))), "{engine:?}: field {offset}");
        }
    }
}

pub fn wild_program_ends_alike_on_every_engine(choices: Vec<u16>) {
    let module = wild_program(choices).module("wild.dat");
    let outcomes: Vec<_> = ENGINES
        .iter()
        .map(|&engine| {
            let mut vm = start(&module, engine, Limits { loop_budget: 100_000, depth: 20, ..Limits::default() });
            let this = vm.spawn().unwrap();
            vm.set_this(this);
            vm.protect_world(true);
            let faults: Vec<_> =
                (0..2 * FUNCTIONS).map(|index| call(&mut vm, &format!("f{}", index % FUNCTIONS)).err()).collect();
            (faults, vm.fingerprint())
        })
        .collect();
    for outcome in &outcomes[1..] {
        assert_eq!(outcome, &outcomes[0]);
    }
}
