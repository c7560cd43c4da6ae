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
pub(crate) mod compare;
mod costs;
mod counter;
mod export;
mod histogram;
mod limits;
mod mode;
mod numbers;
mod profiler;
mod report;
mod sampler;
mod segments;
mod symbolizer;
mod text;
mod tree;

pub use costs::Profile;
pub(crate) use export::LineCoverage;
pub use export::{Export, UnknownExport};
pub use limits::{EntryPoint, Peaks, PercentOfLimits};
pub(crate) use mode::Phase;
pub use mode::{Mode, Span};
pub use profiler::Profiler;
pub use report::{Frames, Report, Row, Unit};
