#![no_main]

use multiprogs_fuzz::agreement;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let choices: Vec<u16> = input.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    agreement::typed_program_runs_as_on_the_reference(choices.clone());
    agreement::untyped_program_runs_as_on_the_reference(choices.clone());
    agreement::wild_program_ends_alike_on_every_engine(choices);
});
