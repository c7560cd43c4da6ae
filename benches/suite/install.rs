//! Checking and installing mutators, from the files on the disk to the pak on the disk.

use std::path::PathBuf;
use std::{env, fs};

use criterion::Criterion;
use multiprogs::check::{Checker, Levels, Library, Verdict};
use multiprogs::share::Install;
use multiprogs::target::Target;
use multiprogs::world::Source;

const MUTATORS: [&str; 3] = ["grapple", "horde", "runes"];

pub fn bench(criterion: &mut Criterion) {
    let mut games = vec![("arena", crate::own("progs/arena/progs.dat"), &MUTATORS[..1])];
    if let Some(corpus) = env::var_os("MULTIPROGS_CORPUS").map(PathBuf::from) {
        games.extend(["id1", "ad"].map(|name| (name, corpus.join(name).with_extension("dat"), &MUTATORS[..])));
    }
    let mut group = criterion.benchmark_group("install");
    for (name, progs, mutators) in games {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(progs, folder.path().join("progs.dat")).unwrap();
        let mutators: Vec<Source> = mutators.iter().map(|&name| Source::Mutator(name.to_owned())).collect();
        group.bench_function(format!("check/{name}"), |bencher| {
            bencher.iter(|| {
                let (library, game) =
                    (Library::new(vec![folder.path().into()]).unwrap(), Source::InGame("progs.dat".into()));
                let report = Checker::new(Target::default(), Levels::default()).check(&library, &game, &mutators);
                assert_ne!(report.verdict, Verdict::Fails);
            })
        });
        // It checks for every engine, merges, and flushes the pak to the disk.
        group
            .bench_function(name, |bencher| bencher.iter(|| Install::default().run(folder.path(), &mutators).unwrap()));
    }
}
