//! A call through a mutator's hook, beside the same call through one of the game's own functions. `game-name` is the
//! loop of `unhooked` in a mutator, which calls by `game__NAME`.

use std::sync::Arc;

use criterion::{BenchmarkId, Criterion, Throughput};
use multiprogs::analysis::Module;
use multiprogs::builtins::Standalone;
use multiprogs::vm::{Config, Engine, Vm};

/// How many calls each of the game's loops makes.
const CALLS: u64 = 100_000;

fn fixture(name: &str) -> Arc<Module> {
    let file = std::fs::read(crate::own(&format!("tests/fixtures/mutators/{name}.dat"))).unwrap();
    Arc::new(Module::load(name, &file, None).unwrap())
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("hooks");
    group.throughput(Throughput::Elements(CALLS));
    for (label, engine) in [("jit", Engine::Jit), ("interp", Engine::Interp)] {
        for (case, function, mutator, is_on) in [
            ("local", "run_local", None, false),
            ("wrapper", "run_hooked", Some("fast_wrapper"), true),
            ("listener", "run_hooked", Some("fast_listener"), true),
            ("unhooked", "run_hooked", None, false),
            ("switched-off", "run_hooked", Some("fast_listener"), false),
            ("game-name", "run_hooked", Some("../names/caller"), true),
        ] {
            let config = Config { engine, ..Config::default() };
            let mut vm = Vm::new(fixture("game"), Standalone::linker(), config, Standalone::default()).unwrap();
            mutator.iter().for_each(|name| _ = vm.load_addon(fixture(name)).unwrap());
            vm.create_world(0).and_then(|()| vm.init_entities()).unwrap();
            let function = vm.running_progs().iter().rev().find_map(|&progs| vm.function(progs, function)).unwrap();
            vm.call(function).unwrap();
            mutator.iter().filter(|_| !is_on).for_each(|name| vm.disable(name).unwrap());
            group.bench_function(BenchmarkId::new(label, case), |bencher| bencher.iter(|| vm.call(function).unwrap()));
        }
    }
}
