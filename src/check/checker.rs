//! Reads a game and its addons, and has them judged for one engine.

use std::sync::Arc;

use super::context::Context;
use super::input::Input;
use super::library::{Installation, Library};
use super::loading;
use super::report::{Finding, Report};
use super::rule::{Levels, Rule, Severity};
use super::subject::{Subject, no_more};
use crate::analysis::Module;
use crate::link::mutator::{Addon, Builtins};
use crate::target::Target;
use crate::vm::Linker;
use crate::world::{self, Source, World};

/// Merges a game and its addons for an engine, and gives only the reasons why that fails, one to a line.
pub(crate) type TryMerge = fn(Arc<Module>, Vec<Addon>, Target, &dyn Builtins, &Installation) -> Result<(), String>;

/// What to check against, and how strictly.
#[derive(Debug)]
pub struct Checker {
    target: Target,
    levels: Levels,
    linker: Linker<World>,
    try_merge: Option<TryMerge>,
}

impl Default for Checker {
    fn default() -> Self {
        Self::new(Target::default(), Levels::default())
    }
}

impl Checker {
    /// A checker for an engine.
    pub fn new(target: Target, levels: Levels) -> Self {
        Self { target, levels, linker: world::linker(), try_merge: None }
    }

    /// Makes it also try the merge that its engine needs.
    pub(crate) fn merging_with(self, try_merge: TryMerge) -> Self {
        Self { try_merge: Some(try_merge), ..self }
    }

    /// Checks a game with its addons, and with whatever those load.
    ///
    /// Addons that the engine cannot load are judged as they will be once merged, as [`Report::is_merged`] tells.
    /// Whether they can be merged is for `merge` to say.
    pub fn check(&self, library: &Library, base: &Source, addons: &[Source]) -> Report {
        self.examine(library, base, addons, no_more)
    }

    /// `further` sees the findings, and adds its own.
    pub(super) fn examine(
        &self,
        library: &Library,
        base: &Source,
        sources: &[Source],
        mut further: impl FnMut(&Context, &[Finding]) -> Vec<Finding>,
    ) -> Report {
        let base = match library.open(base) {
            Ok(base) => base,
            Err(unreadable) => return Report::new(self.target, Vec::new(), &[*unreadable], &self.levels),
        };
        let (mut known, mut addons) = (Vec::new(), Vec::new());
        for source in sources {
            match library.open(source) {
                Ok(input) => addons.push((input.clone(), loading::declare(&input, source.origin(), &mut known))),
                Err(unreadable) => known.push(*unreadable),
            }
        }
        let packages = addons.iter().filter_map(|(input, _)| input.package.clone()).collect();
        let files = &Installation { library, packages };
        let (builtins, lacks_addons) = (&self.linker.resolver(base.module.game()), addons.len() < sources.len());
        let Some((forecast, inputs)) = loading::forecast(files, &base, &addons, lacks_addons, builtins, &mut known)
        else {
            return Report::new(self.target, Vec::new(), &known, &self.levels);
        };
        let (targets, levels, has_addons) = (&[self.target], &self.levels, !sources.is_empty());
        let subject = Subject { files, builtins, targets, levels, has_addons, is_merged: false };
        let mut reports = subject.judge(&forecast, &inputs, known, |context, found| {
            // An error that an addon has already would only be found again.
            let has_error = found.iter().any(|one| one.severity == Severity::Error && one.location.file != base.file());
            let tries = context.loaded.is_merged(self.target) && !has_error;
            let refusals = if tries { self.refusals(files, builtins, &base, &addons) } else { Vec::new() };
            [further(context, found), refusals].concat()
        });
        reports.remove(0)
    }

    /// Why the addons cannot be merged.
    fn refusals(
        &self,
        files: &Installation,
        builtins: &dyn Builtins,
        base: &Input,
        addons: &[(Arc<Input>, Arc<Addon>)],
    ) -> Vec<Finding> {
        let Some((try_merge, (first, _))) = self.try_merge.zip(addons.first()) else { return Vec::new() };
        let listed = addons.iter().map(|(_, addon)| Addon::clone(addon)).collect();
        let outcome = try_merge(base.module.clone(), listed, self.target, builtins, files);
        let lack = if self.target.loads_addons() { "attaches no declared hooks" } else { "loads no addons" };
        let finding = |reason: &str| {
            let blamed = addons.iter().map(|(input, _)| input).find(|input| reason.contains(&input.file()));
            let message = format!("{} {lack}, and merging fails: {reason}", self.target);
            Finding::new(Rule::TargetAddons, blamed.unwrap_or(first).whole(), message)
        };
        outcome.err().iter().flat_map(|reasons| reasons.lines()).map(finding).collect()
    }
}
