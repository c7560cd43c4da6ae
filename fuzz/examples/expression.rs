#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    multiprogs_fuzz::targets::expression(input);
});
