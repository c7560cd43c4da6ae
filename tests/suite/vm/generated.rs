//! Generated programs: every engine must agree with the others, and with the reference.

use multiprogs::analysis::Module;
use multiprogs::builtins::Random;
use multiprogs::vm::Limits;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::generators::{FUNCTIONS, wild_program};
use super::{ENGINES, agreement, start};

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(5927), failure_persistence: None, ..ProptestConfig::default() }
}

#[test]
fn untyped_programs_run_as_on_the_reference() {
    let cases = config(200).cases;
    let compared = (0..cases).map(|seed| {
        let mut random = Random::new(seed.into());
        let choices = (0..random.below(500)).map(|_| random.bits() as u16).collect();
        agreement::untyped_program_runs_as_on_the_reference(choices)
    });
    let (compared, made) = (compared.sum::<usize>(), cases as usize * 2 * FUNCTIONS);
    assert!(compared > made * 3 / 4, "only {compared} of {made} calls are defined");
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn typed_programs_run_as_on_the_reference(choices in vec(any::<u16>(), 0..1500)) {
        agreement::typed_program_runs_as_on_the_reference(choices);
    }

    #[test]
    fn wild_programs_end_alike_on_every_engine(choices in vec(any::<u16>(), 0..800)) {
        agreement::wild_program_ends_alike_on_every_engine(choices);
    }

    #[test]
    fn damaged_programs_are_refused_or_run_safely(choices in vec(any::<u16>(), 0..400), damage in vec(any::<(usize, u8)>(), 1..12)) {
        let mut bytes = wild_program(choices).progs.to_bytes().unwrap();
        for (position, byte) in damage {
            let position = position % bytes.len();
            bytes[position] = byte;
        }
        let Ok(module) = Module::load("damaged.dat", &bytes, None).map(std::sync::Arc::new) else { return Ok(()) };
        let limits = Limits { loop_budget: 100_000, ..Limits::default() };
        let mut functions = Vec::new();
        for &engine in ENGINES {
            let mut vm = start(&module, engine, limits);
            let _ = vm.link(module.clone(), Default::default());
            let all = (0..2 * module.progs().functions.len() as u32 + 2).map(multiprogs::value::Func);
            functions.push(all.map(|function| vm.call(function).map_err(|fault| fault.kind())).collect::<Vec<_>>());
        }
        prop_assert!(functions.iter().all(|outcomes| *outcomes == functions[0]));
    }
}
