//! One round of each basic kernel, once it is warm. tools/compare-engines times them beside other engines.

use std::sync::Arc;

use criterion::Criterion;
use multiprogs::analysis::Module;
use multiprogs::builtins::Standalone;
use multiprogs::vm::{Config, Engine, ProgsId, Vm};

pub fn bench(criterion: &mut Criterion) {
    let file = std::fs::read(crate::own("benches/kernels/progs.dat")).unwrap();
    let module = Arc::new(Module::load("progs.dat", &file, None).unwrap());
    let mut group = criterion.benchmark_group("kernels");
    for kernel in ["arith", "calls", "vectors", "strings", "game", "builtins"] {
        for (label, engine) in [("auto", Engine::Auto), ("interp", Engine::Interp)] {
            let config = Config { engine, ..Config::default() };
            let mut vm = Vm::new(module.clone(), Standalone::linker(), config, Standalone::default()).unwrap();
            let [fill, round] =
                ["fill_crowd", &format!("k_{kernel}")].map(|name| vm.function(ProgsId::BASE, name).unwrap());
            vm.create_world(0).unwrap();
            vm.call(fill).unwrap();
            group.bench_function(format!("{kernel}/{label}"), |bencher| bencher.iter(|| vm.call(round).unwrap()));
        }
    }
}
