//! Says which addon, function and line costs the frame.
//!
//! A [`Profiler`] follows a VM, or one after another as levels change, and gives a [`Profile`]: what each stack of
//! calls cost. A [`Report`] sums that up, and an [`Export`] writes it for other tools. None of it needs a world.
//!
//! ```
//! use std::sync::Arc;
//! use multiprogs::profile::{Mode, Profiler, Span};
//! use multiprogs::{analysis::Module, vm::{Config, Linker, ProgsId, Vm}};
//!
//! let game = Module::load("progs.dat", &std::fs::read("progs/arena/progs.dat")?, None)?;
//! let mut vm = Vm::new(Arc::new(game), Arc::new(Linker::new()), Config::default(), ())?;
//! let set_parms = vm.function(ProgsId::BASE, "SetNewParms").unwrap();
//!
//! let mut profiler = Profiler::new(Mode::Exact);
//! profiler.attach(&mut vm);
//! profiler.begin(Span::Frame(1));
//! vm.call(set_parms)?;
//! profiler.end(&mut vm);
//! profiler.detach(&mut vm);
//! assert_eq!(profiler.profile().report().functions[0].name, "SetNewParms");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod compare;
mod counter;
mod coverage;
mod export;
mod histogram;
mod limits;
mod report;
mod resolve;
mod sampler;
mod stacks;
mod stretches;
mod table;
mod text;
mod tree;

use std::any::Any;
use std::time::{Duration, Instant};

pub use compare::{Change, Comparison, Incomparable};
use counter::Counter;
pub use export::{Export, UnknownExport};
pub use limits::{EntryPoint, Nearness, Peaks};
pub use report::{Frames, Report, Row, Unit};
use resolve::Resolver;
use sampler::Sampler;
pub use stacks::Profile;

use crate::vm::{Host, Machine, Vm};

/// How costs are measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// In time, by looking where the game stands about this often.
    Sampling(Duration),
    /// In statements and calls, which are the same on every run.
    Exact,
}

impl Mode {
    /// The usual time between samples.
    pub const INTERVAL: Duration = Duration::from_millis(1);
}

/// A part of a run that is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// The frame with this number.
    Frame(u64),
    /// Work that counts towards the shares, but is no frame.
    Loading,
}

/// What a host does while no QuakeC runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Phase {
    Other,
    Loading,
    Players,
    Physics,
    Collision,
    Compiling,
}

impl Phase {
    /// Tells a sampler that this phase runs from now on, and gives the one before. It is one test if there is none.
    #[inline]
    pub fn enter(self, machine: &Machine) -> Self {
        Self::from_number(machine.replace_phase(self as u32))
    }

    #[inline]
    fn from_number(number: u32) -> Self {
        const OF_HOST: [Phase; 5] = [Phase::Other, Phase::Loading, Phase::Players, Phase::Physics, Phase::Collision];
        OF_HOST.get(number as usize).copied().unwrap_or(Self::Compiling)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Loading => "loading",
            Self::Players => "player input",
            Self::Physics => "physics",
            Self::Collision => "collision",
            Self::Compiling => "compiling",
        }
    }
}

/// Gathers a [`Profile`].
#[derive(Debug)]
pub struct Profiler {
    profile: Profile,
    sampler: Option<Sampler>,
    running: Option<(Span, Instant)>,
}

impl Profiler {
    /// A profiler that follows no VM yet.
    pub fn new(mode: Mode) -> Self {
        Self { profile: Profile::new(mode), sampler: None, running: None }
    }

    /// Starts to follow a VM in which no QuakeC is running. It must be [detached](Self::detach) before another is.
    pub fn attach(&mut self, machine: &mut Machine) {
        match self.profile.mode {
            Mode::Sampling(interval) => self.sampler = Some(Sampler::start(machine.keep_trail(), interval)),
            Mode::Exact => machine.observe(Box::<Counter>::default()),
        }
    }

    /// Adds what a VM has done to the profile, and leaves that VM running its plain code.
    pub fn detach<H: Host>(&mut self, vm: &mut Vm<H>) {
        let counter = vm.remove_probes().and_then(|observer| (observer as Box<dyn Any>).downcast::<Counter>().ok());
        let mut resolver = Resolver::new(vm, &mut self.profile);
        if let Some(sampler) = self.sampler.take() {
            resolver.add_samples(sampler.finish());
        }
        if let Some(counter) = counter {
            resolver.add_counts(*counter);
        }
    }

    /// Starts a span. Time outside of spans is not sampled.
    #[inline]
    pub fn begin(&mut self, span: Span) {
        self.sampler.iter_mut().for_each(Sampler::begin);
        self.running = Some((span, Instant::now()));
    }

    /// Ends the span.
    #[inline]
    pub fn end(&mut self, machine: &mut Machine) {
        let Some((span, started)) = self.running.take() else { return };
        if let Some(sampler) = &mut self.sampler {
            let elapsed = started.elapsed();
            self.profile.elapsed += elapsed;
            sampler.end(self.profile.add_span(span, elapsed.as_nanos() as u64));
        } else if let Some(counter) = machine.observer::<Counter>() {
            let is_worst = self.profile.add_span(span, counter.take_statements());
            counter.tree.end_span(is_worst);
        }
    }

    /// What was gathered up to the last [`Self::detach`].
    pub fn profile(&self) -> &Profile {
        &self.profile
    }
}
