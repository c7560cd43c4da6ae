//! Plays a game with its addons, to find what the files do not tell.

use std::path::Path;
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::context::Context;
use super::hook_flags::HookFlags;
use super::input::Input;
use super::report::{Findings, counted};
use super::{Checker, Finding, Library, Location, Report, Rule, Severity};
use crate::analysis::trace::Site;
use crate::disk::Disk;
use crate::link::ProgsId;
use crate::link::mutator::{HostEvent, Target};
use crate::sync::locked;
use crate::text::{Shown, shown_path};
use crate::vm::{self, Fault, FaultKind};
use crate::world::{Error, Output, Server, Settings, Source};

/// One match to play. It reads the folders for data and saves, and what it writes there stays in memory.
#[derive(Clone)]
pub(crate) struct Trial {
    /// What to play. Its game and addons must be those that are checked.
    pub settings: Settings,
    /// Console lines to run once the map is up.
    pub exec: Vec<String>,
    pub frames: u64,
    /// How long each frame is, in seconds, unless the cvars are to say.
    pub tick: Option<f32>,
    /// The command that plays the same match, but for its number of frames.
    pub command: String,
}

/// What came of a [`Trial`].
struct Outcome {
    /// How many frames were started.
    frames: u64,
    error: Option<Error>,
    warnings: IndexSet<String>,
    /// For each of the context's hooks, whether it ran.
    fired: Vec<bool>,
}

impl Outcome {
    fn fault(&self) -> Option<&Fault> {
        if let Some(Error::Vm(vm::Error::Fault(fault))) = &self.error { Some(fault) } else { None }
    }
}

/// Keeps a game's warnings, and drops what it prints.
#[derive(Default)]
struct Warnings(Mutex<IndexSet<String>>);

impl Output for Warnings {
    fn print(&self, _: &[u8]) {}

    fn warn(&self, message: &str) {
        locked(&self.0).insert(message.to_owned());
    }
}

impl Checker {
    /// Like [`Self::check`], and also plays matches, in parallel. It reports their faults, and hooks that never ran.
    pub(crate) fn play(&self, library: &Library, base: &Source, addons: &[Source], trials: &[Trial]) -> Report {
        self.examine(library, base, addons, |context, known| {
            let flags = HookFlags::new(context);
            let outcomes: Vec<Outcome> = trials.par_iter().map(|trial| play(trial, &flags)).collect();
            let mut findings = Findings::default();
            let has_errors = known.iter().any(|finding| finding.severity == Severity::Error);
            let alone = faults_alone(trials, &outcomes, &flags);
            for (trial, outcome) in trials.iter().zip(&outcomes) {
                let is_of_game = outcome.fault().map(|fault| alone.iter().any(|own| is_same_fault(own, fault)));
                report(context, trial, outcome, has_errors, is_of_game, &mut findings);
            }
            if !trials.is_empty() && outcomes.iter().all(|outcome| outcome.error.is_none()) {
                idle_hooks(context, trials, &outcomes, &mut findings);
            }
            findings.0
        })
    }
}

fn play(trial: &Trial, flags: &HookFlags) -> Outcome {
    let warnings = Arc::new(Warnings::default());
    let (mut frames, mut fired) = (0, flags.untracked());
    let mut run = || {
        let settings = Settings { stand_ins: flags.stand_ins.clone(), ..trial.settings.clone() };
        let mut server = Server::start_on(Disk::dry(), settings, warnings.clone())?;
        trial.exec.iter().try_for_each(|line| server.queue(line.as_bytes()))?;
        server.run_console()?;
        // A level's globals end with it, so they are read after every frame.
        flags.read(&server.game, &mut fired);
        while frames < trial.frames && !server.has_quit() {
            frames += 1;
            server.frame(trial.tick.unwrap_or_else(|| server.frame_time()).into())?;
            flags.read(&server.game, &mut fired);
        }
        Ok(())
    };
    let error = run().err();
    let warnings = std::mem::take(&mut *locked(&warnings.0));
    Outcome { frames, error, warnings, fired }
}

/// The faults that the game has with no addon, if any match with addons has one. Addons change the course of a
/// match, so every one is played again.
fn faults_alone(trials: &[Trial], outcomes: &[Outcome], flags: &HookFlags) -> Vec<Fault> {
    let has_faults = outcomes.iter().any(|outcome| outcome.fault().is_some());
    let bare =
        |trial: &Trial| Trial { settings: Settings { addons: Vec::new(), ..trial.settings.clone() }, ..trial.clone() };
    let trials = trials.par_iter().filter(|trial| has_faults && !trial.settings.addons.is_empty());
    trials.filter_map(|trial| play(&bare(trial), flags).fault().cloned()).collect()
}

/// Whether two faults have one cause, though their entities and the calls that led to them may differ.
fn is_same_fault(a: &Fault, b: &Fault) -> bool {
    let place = |fault: &Fault| fault.frames().iter().find_map(|frame| frame.position.clone());
    let gist = |fault: &Fault| fault.message().replace(|letter: char| letter.is_ascii_digit(), "");
    // A loop that never ends is stopped wherever it happens to be.
    gist(a) == gist(b) && (place(a) == place(b) || a.kind() == FaultKind::Runaway && a.progs() == b.progs())
}

fn replay(trial: &Trial, frames: u64) -> Option<String> {
    Some(format!("{} --frames {frames}", trial.command))
}

fn report(
    context: &Context,
    trial: &Trial,
    outcome: &Outcome,
    has_errors: bool,
    is_of_game: Option<bool>,
    findings: &mut Findings,
) {
    for warning in &outcome.warnings {
        let names = |file: &str| warning.contains(file.rsplit(['/', '\\']).next().unwrap_or(file));
        if let Some((_, addon)) = context.loaded.all().skip(1).find(|(_, addon)| names(addon.module.file_name())) {
            findings.add(Rule::RunWarning, addon.whole(), warning.clone()).replay = replay(trial, outcome.frames);
        }
    }
    let finding: &mut Finding = match &outcome.error {
        Some(Error::Vm(vm::Error::Fault(fault))) => {
            if let Some((_, addon)) = context.loaded.all().nth(1).filter(|_| is_of_game == Some(true)) {
                let message = "the game has a fault of its own, which ended a match early".to_owned();
                findings.add(Rule::RunCutShort, addon.whole(), message).replay = replay(trial, outcome.frames);
            }
            let finding = findings.add(Rule::RunFault, locate(context, fault), fault.message().to_owned());
            finding.is_of_game = is_of_game;
            let backtrace = fault.to_string();
            let lines = backtrace.strip_prefix(fault.message()).unwrap_or_default().trim().lines();
            let when =
                if outcome.frames == 0 { "as the map loads".into() } else { format!("in frame {}", outcome.frames) };
            let map = trial.settings.map.as_deref().map(|map| format!(" on {}", shown_path(map))).unwrap_or_default();
            finding.note(format!("with seed {}{map}, {when}", trial.settings.seed));
            finding.note(Vec::from_iter(lines.map(str::trim)).join("\n"))
        }
        // Whatever keeps an addon from loading has been reported.
        Some(Error::Vm(_) | Error::Load(_) | Error::File(_) | Error::NotFound { .. }) if has_errors => return,
        Some(error) => {
            findings.add(Rule::RunFault, context.loaded.base().whole(), format!("the game cannot be played: {error}"))
        }
        None => return,
    };
    finding.replay = replay(trial, outcome.frames);
}

/// The innermost statement of an addon, or else of the game.
fn locate(context: &Context, fault: &Fault) -> Location {
    let mut places = fault.frames().iter().filter_map(|frame| {
        let position = frame.position.as_ref()?;
        // A file in a game folder goes by its name there in a run, and by its path here.
        let is_it = |input: &Input| Path::new(input.module.file_name()).ends_with(&position.file);
        let (progs, input) = context.loaded.all().find(|(_, input)| is_it(input))?;
        // The first statement of a hook has been moved to the end.
        let moved = || Some(Site::entry(&input.module, input.function(frame.name.as_bytes())?).statement);
        let statement =
            Some(position.statement).filter(|&own| (own as usize) < input.module.code().len()).or_else(moved)?;
        Some((progs, input, Site { function: input.module.function_at(statement)?, statement }))
    });
    let blamed = places.clone().find(|&(progs, ..)| progs != ProgsId::BASE).or_else(|| places.next());
    blamed.map_or_else(|| context.loaded.base().whole(), |(_, input, site)| input.at(site, b""))
}

fn idle_hooks(context: &Context, trials: &[Trial], outcomes: &[Outcome], findings: &mut Findings) {
    let seeds: IndexSet<u64> = trials.iter().map(|trial| trial.settings.seed).collect();
    // Simulated players neither chat nor give commands, and nothing is switched off.
    let needs_people = |target: &Target| matches!(target, Target::Host(event) if *event != HostEvent::Enable);
    for (index, hook) in context.hooks.iter().enumerate().filter(|(_, hook)| !needs_people(&hook.target)) {
        if !outcomes.iter().any(|outcome| outcome.fired[index]) {
            let (name, hooked) = (context.loaded.get(hook.progs).name_of(hook.function), Shown(hook.name));
            let finding =
                findings.add(Rule::IdleHook, context.at_hook(hook), format!("the hook {name} on {hooked} never ran"));
            let frames = counted(outcomes.iter().map(|outcome| outcome.frames as usize).sum(), "frame");
            finding.note(format!("{frames} were played, with {}", counted(seeds.len(), "seed")));
            finding.replay = replay(&trials[0], outcomes[0].frames);
        }
    }
}
