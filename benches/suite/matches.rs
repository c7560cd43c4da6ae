//! The sample game with eight simulated players.

use std::sync::Arc;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use multiprogs::vm::Engine;
use multiprogs::world::{Output, Server, Settings, Source};

pub const TICK: f64 = 0.05;
/// Enough for every function that is hot to be compiled.
const WARM_UP_FRAMES: usize = 5000;

struct Silence;

impl Output for Silence {
    fn print(&self, _: &[u8]) {}
    fn warn(&self, _: &str) {}
}

pub fn sample_game(bots: usize) -> Settings {
    Settings { bots, ..Settings::new(Source::File(crate::own("progs/arena/progs.dat"))) }
}

pub fn start(settings: &Settings) -> Server {
    Server::start(settings.clone(), Arc::new(Silence)).unwrap()
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("match");
    let mut settings = sample_game(8);
    group.bench_function("start", |bencher| bencher.iter(|| start(&settings).frame(TICK).unwrap()));
    for (label, engine) in [("auto", Engine::Auto), ("interp", Engine::Interp)] {
        settings.config.engine = engine;
        let mut server = start(&settings);
        group.bench_function(format!("frame/{label}"), |bencher| bencher.iter(|| server.frame(TICK).unwrap()));
        // What compiling adds to a frame at worst is the difference between the two engines here.
        group.sampling_mode(SamplingMode::Flat).bench_function(format!("worst-frame/{label}"), |bencher| {
            bencher.iter_custom(|runs| (0..runs).map(|_| worst_frame(start(&settings))).sum());
        });
    }
}

fn worst_frame(mut server: Server) -> Duration {
    let frame = |_| {
        let started = Instant::now();
        server.frame(TICK).unwrap();
        started.elapsed()
    };
    (0..WARM_UP_FRAMES).map(frame).max().unwrap_or_default()
}
