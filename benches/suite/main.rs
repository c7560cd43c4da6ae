//! The benchmarks, as one binary. `cargo bench -- NAME` runs a group.

#[allow(dead_code)]
#[path = "../../tests/suite/vm/assembler.rs"]
mod assembler;
mod calls;
mod check;
mod growth;
mod hooks;
mod install;
mod kernels;
mod matches;
mod merge;
mod profiling;
#[cfg(target_os = "linux")]
mod serving;
#[allow(dead_code)]
#[path = "../../tests/suite/support.rs"]
mod support;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use support::own;

fn brief() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
}

criterion_group! {
    name = benches;
    config = brief();
    targets =
        kernels::bench,
        calls::bench,
        matches::bench,
        growth::bench,
        hooks::bench,
        profiling::bench,
        merge::bench,
        check::bench,
        install::bench,
}
#[cfg(target_os = "linux")]
criterion_group! {
    name = on_linux;
    config = brief();
    targets = serving::bench,
}
#[cfg(target_os = "linux")]
criterion_main!(benches, on_linux);
#[cfg(not(target_os = "linux"))]
criterion_main!(benches);
