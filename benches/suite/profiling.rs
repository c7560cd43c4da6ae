//! What sampling costs on compiled code: each basic kernel, and matches.
//!
//! Each `sampled` time has its `plain` one beside it. As a machine's speed drifts by more than they differ, the two also
//! run in turns, and the median ratio of those is printed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use criterion::Criterion;
use multiprogs::analysis::Module;
use multiprogs::builtins::Standalone;
use multiprogs::profile::{Mode, Profiler, Span};
use multiprogs::vm::{Config, ProgsId, Vm};
use multiprogs::world::{Settings, Source};

use crate::matches::{TICK, sample_game, start};

const SAMPLING: Mode = Mode::Sampling(Mode::INTERVAL);
const TURNS: usize = 31;
const TURN: Duration = Duration::from_millis(10);
/// FrikBot X puts eight bots of its own into a match with these cvars.
const FRIKBOT_CVARS: [(&str, &str); 4] =
    [("deathmatch", "1"), ("saved1", "1"), ("scratch1", "255"), ("scratch2", "43690")];

/// Does this many rounds of some work, sampled or not, and gives how long they took.
type Work = Box<dyn FnMut(bool, u64) -> Duration>;

pub fn bench(criterion: &mut Criterion) {
    for name in ["arith", "calls", "vectors", "strings", "game", "builtins"] {
        compare(criterion, name, || kernel(name));
    }
    compare(criterion, "arena", || game(&sample_game(8)));
    if let Some(corpus) = std::env::var_os("MULTIPROGS_CORPUS") {
        let base = Source::File(std::path::Path::new(&corpus).join("frikbot-x.dat"));
        let cvars = FRIKBOT_CVARS.map(|(name, value)| (name.into(), value.into())).into();
        let map = std::env::var_os("MULTIPROGS_MAP").map(Into::into);
        compare(criterion, "frikbot-x", || {
            game(&Settings { cvars, map, expects_clients: true, ..Settings::new(base) })
        });
    }
}

fn compare(criterion: &mut Criterion, name: &str, make: impl FnOnce() -> Work) {
    let (mut make, mut work) = (Some(make), None);
    for (label, is_sampled) in [("plain", false), ("sampled", true)] {
        criterion.bench_function(&format!("profiling/{name}/{label}"), |bencher| {
            let work = work.get_or_insert_with(|| make.take().expect("it is made once")());
            bencher.iter_custom(|rounds| work(is_sampled, rounds));
        });
    }
    if let Some(work) = &mut work {
        println!("profiling/{name}: sampling adds {:.1}%\n", 100.0 * (median_ratio(work) - 1.0));
    }
}

fn median_ratio(work: &mut Work) -> f64 {
    let rounds = (0..).map(|power| 1 << power).find(|&rounds| work(false, rounds) > TURN).unwrap_or(1);
    let mut ratios: Vec<f64> = (0..TURNS).map(|_| work(true, rounds).div_duration_f64(work(false, rounds))).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[TURNS / 2]
}

fn timed(rounds: u64, mut round: impl FnMut()) -> Duration {
    let started = Instant::now();
    (0..rounds).for_each(|_| round());
    started.elapsed()
}

fn kernel(name: &str) -> Work {
    let module = Module::load("progs.dat", &std::fs::read(crate::own("benches/kernels/progs.dat")).unwrap(), None);
    let mut vm =
        Vm::new(Arc::new(module.unwrap()), Standalone::linker(), Config::default(), Standalone::default()).unwrap();
    let [fill, round] = ["fill_crowd", &format!("k_{name}")].map(|name| vm.function(ProgsId::BASE, name).unwrap());
    vm.create_world(0).unwrap();
    vm.call(fill).unwrap();
    Box::new(move |is_sampled, rounds| {
        let mut profiler = Profiler::new(SAMPLING);
        if is_sampled {
            profiler.attach(&mut vm);
            profiler.begin(Span::Loading);
        }
        let took = timed(rounds, || vm.call(round).unwrap());
        profiler.detach(&mut vm);
        took
    })
}

fn game(settings: &Settings) -> Work {
    let mut server = start(settings);
    Box::new(move |is_sampled, frames| {
        if is_sampled {
            server.start_profile(SAMPLING);
        }
        let took = timed(frames, || server.frame(TICK).unwrap());
        server.stop_profile();
        took
    })
}
