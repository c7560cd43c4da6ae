//! Applies the rules to a game and its addons, and tells the game's own faults from those of the addons.
//!
//! A finding is the game's own if it lies in the game's files. An addon can lead the game into an error there, so an
//! error is the game's only if it is found without the addons too.

use std::cell::OnceCell;
use std::sync::Arc;

use super::context::Context;
use super::files::Files;
use super::input::Input;
use super::loaded::Loaded;
use super::report::{Finding, Report};
use super::rule::{Levels, Severity};
use super::{loading, rules};
use crate::link::mutator::Builtins;
use crate::load::Forecast;
use crate::target::Target;

/// What is asked about a game.
pub(super) struct Subject<'a> {
    pub files: &'a dyn Files,
    pub builtins: &'a dyn Builtins,
    pub targets: &'a [Target],
    pub levels: &'a Levels,
    /// Whether any addon is listed, even one that cannot be read.
    pub has_addons: bool,
    /// Whether the addons are merged even for an engine that could load them.
    pub is_merged: bool,
}

impl Subject<'_> {
    /// Gives a report for each engine. `common` was found in loading the files. `further` sees the findings for each
    /// engine, and adds its own.
    pub(super) fn judge(
        &self,
        forecast: &Forecast,
        inputs: &[Arc<Input>],
        mut common: Vec<Finding>,
        mut further: impl FnMut(&Context, &[Finding]) -> Vec<Finding>,
    ) -> Vec<Report> {
        let loaded = Loaded::new(forecast, inputs, self.builtins, self.is_merged);
        let mut context = Context::new(loaded, self.files, self.targets.first().copied().unwrap_or_default());
        common.extend(rules::general(&context));
        let alone = OnceCell::new();
        let judge = |(index, &target): (usize, &Target)| {
            context.target = target;
            let mut findings = [common.clone(), rules::for_engine(&context)].concat();
            findings.extend(further(&context, &findings));
            self.blame(&context.loaded, &mut findings, || alone.get_or_init(|| self.judge_game(&inputs[0])).get(index));
            let progs = context.loaded.all().map(|(_, input)| input.file()).collect();
            let is_merged = self.has_addons && context.loaded.is_merged(target);
            Report { is_merged, ..Report::new(target, progs, &findings, self.levels) }
        };
        self.targets.iter().enumerate().map(judge).collect()
    }

    fn judge_game(&self, base: &Arc<Input>) -> Vec<Report> {
        let (game, mut common) = (Subject { has_addons: false, levels: &Levels::default(), ..*self }, Vec::new());
        let loaded = loading::forecast(self.files, base, &[], false, self.builtins, &mut common);
        loaded.map(|(forecast, inputs)| game.judge(&forecast, &inputs, common, no_more)).unwrap_or_default()
    }

    /// Marks the findings that are the game's own. A game that is checked alone answers for them itself.
    fn blame<'r>(&self, loaded: &Loaded, findings: &mut [Finding], alone: impl Fn() -> Option<&'r Report>) {
        let of_game = loaded.all().filter(|&(progs, _)| loaded.is_part_of_game(progs));
        let files: Vec<String> = of_game.map(|(_, input)| input.file()).collect();
        for finding in findings {
            let is_found_alone =
                || alone().iter().flat_map(|alone| &alone.findings).any(|own| own.is_same_fault(finding));
            let lies_in_game =
                || files.contains(&finding.location.file) && (finding.severity != Severity::Error || is_found_alone());
            finding.is_of_game = Some(self.has_addons && finding.is_of_game.unwrap_or_else(lies_in_game));
        }
    }
}

/// For a check that goes no further than the rules.
pub(super) fn no_more(_: &Context, _: &[Finding]) -> Vec<Finding> {
    Vec::new()
}
