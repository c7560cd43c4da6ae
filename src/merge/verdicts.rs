//! What `check`'s rules say of the game and its addons, on each engine that a merged progs is for.

use super::environment::Environment;
use super::error::Refusal;
use super::loading::Loaded;
use crate::check::{self, Finding, Rule, Severity};
use crate::target::Target;

/// The engines of the report, the least capable first.
pub(super) const ENGINES: [Target; 8] = [
    Target::Vanilla,
    Target::QuakeSpasm,
    Target::QuakeSpasm096,
    Target::Ironwail,
    Target::VkQuake,
    Target::Qss,
    Target::DarkPlaces,
    Target::Fte,
];

#[derive(Default)]
pub(super) struct Verdicts {
    target: Option<Target>,
    reports: Vec<(Target, check::Report)>,
}

impl Verdicts {
    pub(super) fn of(loaded: &Loaded, environment: &Environment) -> Self {
        let Environment { target, builtins, has_file, has_maps, flaw_of_model, ref levels, .. } = *environment;
        let engines: Vec<Target> = ENGINES.into_iter().chain(target.filter(|own| !ENGINES.contains(own))).collect();
        let (loading, files) = ((&loaded.forecast, &*loaded.failures), (has_file, has_maps));
        let mut reports =
            check::for_merging(loading, &loaded.analyses, builtins, files, flaw_of_model, &engines, levels);
        // The format and the size that count are those of the result.
        let is_about_file = |finding: &Finding| {
            finding.rule == Rule::TargetFormat
                || (finding.rule == Rule::TargetLimit && finding.location.function.is_none())
        };
        for findings in reports.iter_mut().flat_map(|report| [&mut report.findings, &mut report.game]) {
            findings.retain(|finding| !is_about_file(finding));
        }
        Self { target, reports: engines.into_iter().zip(reports).collect() }
    }

    fn report(&self, engine: Target) -> Option<&check::Report> {
        self.reports.iter().find(|(own, _)| *own == engine).map(|(_, report)| report)
    }

    /// The first error on an engine, be it an addon's or the game's own.
    pub(super) fn obstacle(&self, engine: Target) -> Option<String> {
        self.report(engine)?.obstacle().map(|finding| Refusal::of_finding(finding).to_string())
    }

    /// How many things about the addons could not be checked.
    pub(super) fn unchecked(&self, engine: Target) -> usize {
        self.report(engine).map_or(0, |report| report.counts.unchecked)
    }

    /// The addons' errors on the target. Without one, only a builtin that no engine has is refused.
    pub(super) fn refusals(&self) -> impl Iterator<Item = Refusal> {
        self.findings(|report| &report.findings).filter(|finding| self.refuses(finding)).map(|finding| {
            let mut finding = finding.clone();
            finding.message += if self.target.is_none() { ", as do the other engines" } else { "" };
            Refusal::of_finding(&finding)
        })
    }

    /// The rest of what is wrong with the addons, and the errors that the game has by itself.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        // Loading has said what becomes of such a call.
        let is_told =
            |finding: &&Finding| finding.severity != Severity::Unchecked && finding.rule != Rule::MissingProgs;
        let own = self.findings(|report| &report.findings).filter(is_told).filter(|finding| !self.refuses(finding));
        let of_game = self.findings(|report| &report.game).filter(|finding| finding.severity == Severity::Error);
        let of_game = of_game.take(1).map(|finding| format!("{}, even unmerged", Refusal::of_finding(finding)));
        own.map(|finding| Refusal::of_finding(finding).to_string()).chain(of_game)
    }

    fn refuses(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error && (self.target.is_some() || finding.rule == Rule::MissingBuiltin)
    }

    /// Those on the target, or else those that every engine has.
    fn findings(&self, list: fn(&check::Report) -> &Vec<Finding>) -> impl Iterator<Item = &Finding> {
        let is_everywhere = move |finding: &Finding| {
            let is_same = |other: &Finding| (other.rule, &other.location) == (finding.rule, &finding.location);
            self.reports.iter().all(|(_, report)| list(report).iter().any(is_same))
        };
        let first = self.report(self.target.unwrap_or(Target::DarkPlaces)).into_iter().flat_map(list);
        first.filter(move |finding| self.target.is_some() || is_everywhere(finding))
    }
}
