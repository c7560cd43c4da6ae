//! A damaged progs that still loads is merged or refused, and what is merged loads too.

use std::fs;
use std::sync::Arc;

use multiprogs::analysis::Module;
use multiprogs::link::mutator::{Addon, Origin};
use multiprogs::merge::{Environment, merge};
use multiprogs::target::Target;
use multiprogs::world;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::fixtures;

const FILES: [&str; 5] = ["game.dat", "raw.dat", "names.dat", "alpha.dat", "beta.dat"];

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn merging_never_panics(victim in 0..FILES.len(), changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..12)) {
        let mut files = FILES.map(|name| fs::read(fixtures().join(name)).unwrap());
        for (at, byte) in changes {
            // The low byte of an operand or an offset gives another that is in range.
            let at = at.index(files[victim].len() / 2) * 2;
            files[victim][at] = byte;
        }
        let load = |at: usize| Module::load(FILES[at], &files[at], None).ok().map(Arc::new);
        let addons = (1..FILES.len()).filter_map(|at| Addon::new(load(at)?, None, Origin::Listed).ok());
        if let Some(base) = load(0) {
            let linker = world::linker();
            let builtins = linker.resolver(base.game());
            let mut environment = Environment::new(&builtins);
            environment.target = Some(Target::Fte);
            if let Ok(merged) = merge(base, addons.collect(), &environment) {
                Module::load("merged.dat", &merged.bytes, None).unwrap();
            }
        }
    }
}
