//! Our verdicts on the small games against the engines', and the table of that in docs/engines.md.

use std::path::Path;
use std::process::{Command, Output};

use multiprogs::target::Target;
use rayon::prelude::*;
use tempfile::TempDir;

use super::games::{COMMON, Outcome, outcomes, unpack};
use super::hold_row_current;
use crate::check::text;
use crate::support::{own, program, shared};

/// As the engines played them.
const PLAY: &str = "--map room --frames 20 --bots 0 --set deathmatch=1";
/// What `run` does not foretell. docs/engines.md counts these as misses, and says why.
const KNOWN_MISSES: [&str; 5] =
    ["entity-as-text", "tenth-in-a-field", "cvar-with-exponent", "world-removed-then-read", "picture-for-a-monster"];
/// These fail as they should, but without the engine's own message.
const UNWORDED: [&str; 2] = ["hash-of-no-table", "write-entity-of-number"];

/// What one command made of a case.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Fits,
    /// A warning, or something that could not be checked.
    Doubts,
    Fails,
}

/// The ways to ask for a verdict.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Run,
    Check,
    CheckAndRun,
}

impl Way {
    fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Check => "check",
            Self::CheckAndRun => "check --run",
        }
    }

    fn ask(self, games: &Path, target: Target, case: &str) -> Output {
        let options = match self {
            Self::Run => format!("{PLAY} --players 8"),
            Self::Check => "--format json".to_owned(),
            Self::CheckAndRun => format!("{PLAY} --seeds 1 --format json"),
        };
        let line = format!("{} --game {COMMON} --game {case} --target {} {options}", self.name(), target.name());
        program().args(line.split(' ')).arg(format!("{case}/progs.dat")).current_dir(games).output().unwrap()
    }

    fn verdict(self, output: &Output) -> Option<Verdict> {
        let report = serde_json::from_slice::<serde_json::Value>(&output.stdout).ok();
        match (output.status.code()?, report.as_ref().and_then(|report| report["verdict"].as_str())) {
            (0, None | Some("fits")) => Some(Verdict::Fits),
            (0, _) => Some(Verdict::Doubts),
            (1, _) => Some(Verdict::Fails),
            _ => None,
        }
    }

    /// Only what plays the game has to find every failure.
    fn disagreement(self, outcome: &Outcome, output: &Output) -> Option<String> {
        // Past a number, messages differ with where things are in memory.
        let stem = outcome.message.split(|letter: char| letter.is_ascii_digit() || letter == '(').next().unwrap();
        match (self.verdict(output), outcome.plays) {
            (None, _) => Some(format!("no verdict: {}", text(&output.stderr).lines().next().unwrap_or_default())),
            (Some(Verdict::Fails), true) => Some("a false alarm".to_owned()),
            (Some(Verdict::Fails), false) if UNWORDED.contains(&&*outcome.case) => None,
            (Some(Verdict::Fails), false) if self == Self::Run && !text(&output.stderr).contains(stem.trim()) => {
                Some(format!("the engine's message is missing: {}", outcome.message))
            }
            (Some(Verdict::Fits | Verdict::Doubts), false)
                if self != Self::Check && !KNOWN_MISSES.contains(&&*outcome.case) =>
            {
                Some(format!("a miss: {}", outcome.message))
            }
            _ => None,
        }
    }
}

fn agrees(target: Target) {
    let (games, outcomes) = (TempDir::new().unwrap(), outcomes(target));
    unpack(games.path());
    let (mut disagreements, mut rows) = (String::new(), Vec::new());
    for way in [Way::Run, Way::Check, Way::CheckAndRun] {
        let outputs: Vec<_> = outcomes.par_iter().map(|outcome| way.ask(games.path(), target, &outcome.case)).collect();
        let results = || outcomes.iter().zip(&outputs);
        for (outcome, output) in results() {
            if let Some(what) = way.disagreement(outcome, output) {
                disagreements += &format!("{} --target {}: {}: {what}\n", way.name(), target.name(), outcome.case);
            }
        }
        let counts = [false, true].map(|plays| {
            [Verdict::Fails, Verdict::Doubts, Verdict::Fits].map(|verdict| {
                results()
                    .filter(|(outcome, output)| outcome.plays == plays && way.verdict(output) == Some(verdict))
                    .count()
            })
        });
        rows.push((format!("| `{}` | `{}` |", target.name(), way.name()), counts));
    }
    assert!(disagreements.is_empty(), "{disagreements}");
    rows.iter().for_each(|(start, counts)| hold_row_current("Verdicts", start, counts.as_flattened()));
}

#[test]
fn quakespasm_has_our_verdicts() {
    agrees(Target::QuakeSpasm);
}

#[test]
fn darkplaces_has_our_verdicts() {
    agrees(Target::DarkPlaces);
}

#[test]
fn fte_has_our_verdicts() {
    agrees(Target::Fte);
}

#[test]
fn quakespasm_0_96_has_our_verdicts() {
    agrees(Target::QuakeSpasm096);
}

#[test]
fn ironwail_has_our_verdicts() {
    agrees(Target::Ironwail);
}

#[test]
fn vkquake_has_our_verdicts() {
    agrees(Target::VkQuake);
}

#[test]
fn qss_has_our_verdicts() {
    agrees(Target::Qss);
}

fn does_as_recorded(target: Target) {
    let mut tool = Command::new(own("tools/record-verdicts"));
    let output = tool.arg("compare").arg(shared("")).arg(target.name()).arg(super::program(target)).output().unwrap();
    assert!(output.status.success(), "{target}: {}", text(&output.stderr));
}

#[test]
#[ignore = "needs quakespasm, python3, unshare and MULTIPROGS_SHARED"]
fn outside_quakespasm_does_as_recorded() {
    does_as_recorded(Target::QuakeSpasm);
}

#[test]
#[ignore = "needs darkplaces-server, python3, unshare and MULTIPROGS_SHARED"]
fn outside_darkplaces_does_as_recorded() {
    does_as_recorded(Target::DarkPlaces);
}

#[test]
#[ignore = "needs FTE's dedicated server in MULTIPROGS_FTE, python3, cc, unshare and MULTIPROGS_SHARED"]
fn corpus_fte_does_as_recorded() {
    does_as_recorded(Target::Fte);
}

#[test]
#[ignore = "needs QuakeSpasm's forks in MULTIPROGS_ENGINES, python3, unshare and MULTIPROGS_SHARED"]
fn corpus_forks_do_as_recorded() {
    super::FORKS.into_iter().for_each(does_as_recorded);
}
