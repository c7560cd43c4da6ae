//! Finds out what a host would load, and analyses each progs once, for the rules and for the merge.

use std::cell::RefCell;
use std::sync::Arc;

use super::environment::Environment;
use super::error::{Location, MergeError};
use crate::analysis::Module;
use crate::analysis::trace::{CallGraph, Reference};
use crate::check::Input as Analysis;
use crate::link::ProgsId;
use crate::link::mutator::{Addon, Declared, HostEvent};
use crate::load::{Cause, Failure, Finder, Forecast};
use crate::text::Shown;
use crate::world::held::is_held;

pub(super) struct Loaded {
    pub forecast: Forecast,
    /// The files that `addprogs` finds and refuses, which leaves the game running.
    pub failures: Vec<Failure<String>>,
    /// By progs number.
    pub analyses: Vec<Arc<Analysis>>,
    pub warnings: Vec<String>,
}

impl Loaded {
    pub(super) fn of(base: &Arc<Module>, addons: Vec<Addon>, environment: &Environment) -> Result<Self, MergeError> {
        if let Some(addon) = addons.iter().find(|addon| is_held(base, &addon.module)) {
            let [base, addon] = [base, &addon.module].map(|module| module.file_name().escape_debug().to_string());
            return Err(MergeError::AlreadyHeld { base, addon });
        }
        let mut warnings = Vec::new();
        let addons = addons.into_iter().map(|addon| Arc::new(drop_optional_events(addon, &mut warnings))).collect();
        let analyser = Analyser { environment, done: RefCell::default() };
        let (forecast, failures) = Forecast::of(base, addons, environment.builtins, &analyser)?;
        let (mut failures, fatal): (Vec<_>, _) = failures.into_iter().partition(|failure| failure.request.is_some());
        refuse(fatal)?;
        warnings.extend(explain(&forecast, &failures));
        let is_there = |name: &[u8]| str::from_utf8(name).is_ok_and(environment.has_file);
        failures.retain(|Failure { request, cause }| {
            !matches!(cause, Cause::NotFound(_)) || request.as_ref().is_some_and(|(.., name)| is_there(name))
        });
        let numbers = (0..forecast.loader.next_number()).map(ProgsId);
        let analyses = numbers.map(|progs| analyser.analyse(forecast.module(progs))).collect();
        Ok(Self { forecast, failures, analyses, warnings })
    }
}

/// Takes out the hooks on events that only multiprogs raises, where the manifest says that they can be done without.
fn drop_optional_events(mut addon: Addon, warnings: &mut Vec<String>) -> Addon {
    let is_dropped = |hook: &Declared| {
        matches!(HostEvent::named(&hook.name), Some(HostEvent::Chat | HostEvent::Command)) && addon.is_optional(hook)
    };
    let (dropped, kept): (Vec<_>, _) = addon.hooks.iter().cloned().partition(is_dropped);
    warnings.extend(dropped.iter().map(|hook| {
        let (file, name) = (addon.module.file_name().escape_debug(), Shown(addon.module.function_name(hook.function)));
        format!("{file}: {name} is optional, and is left out: only multiprogs raises `{}`", Shown(&hook.name))
    }));
    addon.hooks = kept;
    addon
}

/// A listed addon that fails ends the merge.
fn refuse(failures: Vec<Failure<String>>) -> Result<(), MergeError> {
    let mut problems = Vec::new();
    for failure in failures {
        match failure.cause {
            Cause::Link(error) => return Err(error.into()),
            Cause::Addon(problem) => problems.push(problem),
            Cause::NotFound(_) => {}
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(MergeError::Addons(problems)) }
}

/// What `addprogs` cannot load draws a warning, as it does from a host.
fn explain(forecast: &Forecast, failures: &[Failure<String>]) -> impl Iterator<Item = String> {
    let at = |by, site| Location::of(forecast.module(by), site);
    let failed = failures.iter().filter_map(move |Failure { request, cause }| {
        let &(by, site, ref name) = request.as_ref()?;
        Some(format!("{}: addprogs(\"{}\") will return -1: {cause}", at(by, site), Shown(name)))
    });
    failed.chain(forecast.unknown_files.iter().map(move |&(by, site)| {
        format!("{}: addprogs is given a name at run time, and will find only the progs merged here", at(by, site))
    }))
}

struct Analyser<'a> {
    environment: &'a Environment<'a>,
    done: RefCell<Vec<Arc<Analysis>>>,
}

impl Analyser<'_> {
    fn analyse(&self, module: &Arc<Module>) -> Arc<Analysis> {
        let mut done = self.done.borrow_mut();
        let known = done.iter().find(|analysis| Arc::ptr_eq(&analysis.module, module)).cloned();
        known.unwrap_or_else(|| done.push_mut(Arc::new(Analysis::of(module.clone()))).clone())
    }
}

impl Finder for Analyser<'_> {
    type Error = String;

    fn find_progs(&self, name: &[u8]) -> Result<Arc<Module>, String> {
        (self.environment.find_progs)(name)
    }

    fn has_file(&self, name: &str) -> bool {
        (self.environment.has_file)(name)
    }

    fn trace(&self, module: &Arc<Module>) -> (CallGraph, Vec<Reference>) {
        let analysis = self.analyse(module);
        (analysis.graph.clone(), analysis.references().cloned().collect())
    }

    /// Another progs may call any function, and a file that was left out could not be loaded then.
    fn may_run(&self, _: &Arc<Module>) -> impl Fn(u32) -> bool {
        |_| true
    }
}
