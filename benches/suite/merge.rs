//! Checking and merging a game with five mutators, from the bytes of the inputs to those of the output.

use std::sync::Arc;
use std::{env, fs};

use criterion::Criterion;
use multiprogs::analysis::Module;
use multiprogs::internals::world::built_in;
use multiprogs::merge::{Environment, merge};
use multiprogs::world;

const MUTATORS: [&str; 5] = ["double_damage", "force_field", "instagib", "low_gravity", "vampire"];

pub fn bench(criterion: &mut Criterion) {
    let mut games = vec![("arena", crate::own("progs/arena/progs.dat"))];
    if let Some(corpus) = env::var_os("MULTIPROGS_CORPUS").map(std::path::PathBuf::from) {
        games.extend(["id1", "copper", "ad"].map(|name| (name, corpus.join(name).with_extension("dat"))));
    }
    let mut group = criterion.benchmark_group("merge");
    for (name, path) in games {
        let bytes = fs::read(path).unwrap();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let (base, linker) = (Arc::new(Module::load(name, &bytes, None).unwrap()), world::linker());
                let addons = MUTATORS.map(built_in);
                merge(base.clone(), addons.into(), &Environment::new(&linker.resolver(base.game()))).unwrap()
            })
        });
    }
}
