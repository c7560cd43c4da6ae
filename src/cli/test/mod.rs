//! `multiprogs test`.

mod junit;
mod report;
mod scripts;
mod setup;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use rayon::prelude::*;

use self::report::{Case, Log, Report};
use self::setup::prepare;
use super::outcome::{Outcome, wrong_call};
use super::play::PlayOptions;
use super::terminal::{Format, Terminal, print, report_warning};
use crate::disk::Disk;
use crate::profile::{LineCoverage, Mode};
use crate::text::shown_path;
use crate::world::script::Failure;
use crate::world::{Server, folder_of};

/// As much as the main thread has, so that QuakeC may recurse as deeply as in `run`.
const STACK_BYTES: usize = 8 << 20;

/// Play console scripts, each in a fresh game, and check what they expect
#[derive(Args)]
#[command(mut_arg("progs", |progs| progs.index(1).value_name("SCRIPT").required(true).help(
    "A script, or a folder of *.test files. A progs.dat or a game's folder may come first"
)))]
#[command(after_help = "\
Examples:
  multiprogs test tests
  multiprogs test id1 bounty.test --mutator bounty --target quakespasm --junit report.xml")]
pub(super) struct Test {
    #[command(flatten)]
    options: PlayOptions,
    /// More scripts or folders
    #[arg(index = 2, value_name = "SCRIPT")]
    scripts: Vec<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write the line coverage of all the tests, for the progs that have a .lno
    #[arg(long, visible_alias = "coverage", value_name = "FILE", help_heading = "Reports")]
    lcov: Option<PathBuf>,
    /// Show what the tests that pass have printed, too
    #[arg(long, help_heading = "Reports")]
    show_output: bool,
}

impl Test {
    pub(super) fn execute(mut self) -> Outcome {
        let scripts = scripts::find(&mut self.options.progs, &self.scripts)?;
        let is_script = |file: &&PathBuf| scripts::is_script(file) || scripts.contains(file);
        if let Some(file) = self.junit.iter().chain(&self.lcov).find(is_script) {
            return Err(wrong_call(format!("{} is a script; write the report to another file", shown_path(file))));
        }
        // What is wrong with the options is said once.
        self.options.settings()?;
        let (is_text, started) = (self.options.format == Format::Text, Instant::now());
        if is_text {
            print(report::heading(scripts.len()))?;
        }
        let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
        let play = |script: &PathBuf| {
            let (case, coverage) = self.play(script);
            let printed = if is_text { print(case.line()) } else { Ok(()) };
            printed.map(|()| (case, coverage))
        };
        let played: Result<Vec<_>, _> = threads.install(|| scripts.par_iter().with_max_len(1).map(play).collect());
        let (cases, coverage): (Vec<_>, Vec<_>) = played?.into_iter().unzip();
        let report = Report::new(cases, started.elapsed(), self.show_output);
        match self.options.format {
            Format::Text => print(&report)?,
            Format::Json => Terminal::new(Format::Json).report(&report)?,
        }
        if let Some(file) = &self.junit {
            write(file, &junit::write(&report))?;
        }
        if let Some(file) = &self.lcov {
            let text = coverage.into_iter().fold(LineCoverage::default(), LineCoverage::and).lcov();
            if text.is_empty() {
                report_warning(&"there is no coverage: it needs a progs with a .lno beside it, and no --target");
            }
            write(file, &text)?;
        }
        Ok(if report.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// What the game writes stays in memory, so that no test sees another's files.
    fn play(&self, script: &Path) -> (Case, LineCoverage) {
        let (name, log, started) = (shown_path(script), Arc::new(Log::default()), Instant::now());
        let mut coverage = LineCoverage::default();
        let outcome = prepare(&self.options, script).and_then(|(options, mut settings, playing)| {
            settings.profile = self.lcov.is_some().then_some(Mode::Exact);
            let server = options.start(Disk::dry(), settings, log.clone());
            let mut server = server.map_err(|error| Failure { place: name.clone(), message: error.to_string() })?;
            let outcome = playing.finish(&mut server, |server: &Server| options.frame_time(server));
            coverage = server.stop_profile().map(LineCoverage::of).unwrap_or_default();
            outcome
        });
        let failure = outcome.err().map(|failure| failure.to_string());
        (Case { name, failure, output: log.take(), seconds: started.elapsed().as_secs_f64() }, coverage)
    }
}

fn write(file: &Path, text: &str) -> Outcome<()> {
    let written = std::fs::create_dir_all(folder_of(file)).and_then(|()| std::fs::write(file, text));
    Ok(written.map_err(|error| format!("{}: {error}", shown_path(file)))?)
}
