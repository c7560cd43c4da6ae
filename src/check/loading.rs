//! Finds out what a run would load, and reports what it would refuse.

use std::cell::RefCell;
use std::sync::Arc;

use super::files::Files;
use super::input::Input;
use super::report::{Finding, Location};
use super::rule::Rule;
use crate::analysis::Module;
use crate::analysis::trace::{CallGraph, Reference, Site};
use crate::link::mutator::{self, Addon, AddonError, Builtins, Origin};
use crate::link::{LinkError, ProgsId, Refusal, Used};
use crate::load::{Cause, Failure, Finder, Forecast};
use crate::text::Shown;

/// Gives the forecast and each progs in it, by number. There is none if the base cannot be linked.
pub(super) fn forecast(
    files: &dyn Files,
    base: &Arc<Input>,
    addons: &[(Arc<Input>, Arc<Addon>)],
    lacks_any: bool,
    builtins: &dyn Builtins,
    findings: &mut Vec<Finding>,
) -> Option<(Forecast, Vec<Arc<Input>>)> {
    let (mut inputs, listed): (Vec<_>, Vec<_>) = addons.iter().cloned().unzip();
    inputs.insert(0, base.clone());
    let opened = Opened { files, inputs: RefCell::new(inputs) };
    let made = Forecast::of(&base.module, listed, builtins, &opened);
    let (mut forecast, failures) = made.map_err(|error| findings.push(of_link(&error, None))).ok()?;
    if lacks_any {
        (forecast.settled, forecast.is_open) = (Some(1), true);
    }
    let numbers = (0..forecast.loader.next_number()).map(ProgsId);
    let inputs: Vec<_> = numbers.map(|progs| opened.input(forecast.module(progs))).collect();
    findings.extend(failures.into_iter().filter_map(|failure| opened.finding(failure, &inputs)));
    Some((forecast, inputs))
}

/// An addon whose manifest or declarations are refused goes on without them, so that its other faults are found too.
pub(super) fn declare(input: &Input, origin: Origin, findings: &mut Vec<Finding>) -> Arc<Addon> {
    let mut report = |error| findings.push(of_addon(&error, Some(input)));
    let (module, manifest) = (input.module.clone(), Addon::manifest_of(&input.module).map_err(&mut report));
    let addon = Addon::new(module.clone(), manifest.unwrap_or_default(), origin).map_err(report);
    Arc::new(addon.unwrap_or_else(|()| Addon { origin, ..Addon::plain(module) }))
}

/// What one check has taken from the game folders.
struct Opened<'a> {
    files: &'a dyn Files,
    inputs: RefCell<Vec<Arc<Input>>>,
}

impl Opened<'_> {
    fn input(&self, module: &Arc<Module>) -> Arc<Input> {
        let inputs = self.inputs.borrow();
        let input = inputs.iter().find(|input| Arc::ptr_eq(&input.module, module));
        input.expect("a forecast holds only what it was given").clone()
    }

    fn finding(&self, failure: Failure<Option<Box<Finding>>>, inputs: &[Arc<Input>]) -> Option<Finding> {
        Some(match failure.cause {
            Cause::NotFound(Some(unreadable)) => *unreadable,
            Cause::NotFound(None) => {
                let (requester, site, name) = failure.request?;
                let message = format!("addprogs cannot find \"{}\"{}", Shown(&name), self.files.suggest(&name));
                Finding::new(Rule::MissingProgs, inputs[requester.0 as usize].at(site, &name), message)
            }
            Cause::Link(error) => {
                let opened = self.inputs.borrow();
                of_link(
                    &error,
                    opened.iter().rfind(|input| input.module.file_name() == error.file).map(|input| &**input),
                )
            }
            Cause::Addon(error) => {
                let opened = self.inputs.borrow();
                let blamed = opened.iter().find(|input| error.is_about(&input.module));
                of_addon(&error, blamed.map(|input| &**input))
            }
        })
    }
}

impl Finder for Opened<'_> {
    /// Why a file that is there cannot be read.
    type Error = Option<Box<Finding>>;

    fn find_progs(&self, name: &[u8]) -> Result<Arc<Module>, Self::Error> {
        let input = self.files.find_progs(name).ok_or(None)??;
        self.inputs.borrow_mut().push(input.clone());
        Ok(input.module.clone())
    }

    fn has_file(&self, name: &str) -> bool {
        self.files.contains(name.as_bytes())
    }

    fn trace(&self, module: &Arc<Module>) -> (CallGraph, Vec<Reference>) {
        let input = self.input(module);
        (input.graph.clone(), input.references().cloned().collect())
    }

    fn may_run(&self, module: &Arc<Module>) -> impl Fn(u32) -> bool {
        let reachable = self.input(module).reachable_alone();
        move |function| reachable.contains(function as usize)
    }
}

/// The finding on a progs that is there, and that `addprogs` refuses.
pub(super) fn of_refusal(failure: &Failure<String>) -> Option<Finding> {
    match &failure.cause {
        Cause::NotFound(reason) => {
            let file = Shown(&failure.request.as_ref()?.2).to_string();
            Some(Finding::new(Rule::Unreadable, Location::of_file(&file), reason.clone()))
        }
        Cause::Link(error) => Some(of_link(error, None)),
        Cause::Addon(error) => Some(of_addon(error, None)),
    }
}

/// `input` is the progs that is refused.
fn of_link(error: &LinkError, input: Option<&Input>) -> Finding {
    let (rule, used) = match &*error.refusal {
        Refusal::Crc { .. } => (Rule::CrcMismatch, None),
        Refusal::FieldType { .. } => (Rule::FieldType, None),
        Refusal::SharedType { .. } => (Rule::SharedType, None),
        Refusal::StrippedStrings | Refusal::StrippedExtern { .. } => (Rule::StrippedDefinitions, None),
        Refusal::StrippedVariable { used } => (Rule::StrippedDefinitions, Some(used)),
        Refusal::UnresolvedExtern { .. } => (Rule::UnresolvedExtern, None),
        Refusal::AbsentName { used, .. } => (Rule::MissingName, Some(used)),
        Refusal::NameType { used, .. } => (Rule::WrongType, Some(used)),
        Refusal::ConstantWritten { used, .. } => (Rule::ConstantWrite, Some(used)),
        Refusal::NotAVariable { .. } => (Rule::BadMutator, None),
        Refusal::OtherFamily { used, .. } => (Rule::CrcMismatch, Some(used)),
        Refusal::FieldSplit { .. } | Refusal::FieldRoom { .. } | Refusal::TooLarge { .. } => (Rule::NoRoom, None),
    };
    let Some((&Used { function, statement, .. }, input)) = used.zip(input) else {
        return Finding::new(rule, Location::of_file(&error.file), error.to_string());
    };
    Finding::new(rule, input.at(Site { function, statement }, b""), error.refusal.to_string())
}

/// `input` is the addon that is at fault.
fn of_addon(error: &AddonError, input: Option<&Input>) -> Finding {
    let rule = match *error.cause {
        mutator::Cause::Manifest(_) => Rule::BadManifest,
        mutator::Cause::StrippedParent { .. } => Rule::StrippedDefinitions,
        mutator::Cause::NoTarget { .. } => Rule::MissingName,
        mutator::Cause::MissingAddon { .. } | mutator::Cause::MissingFile { .. } => Rule::UnmetRequirement,
        mutator::Cause::Conflict { .. } => Rule::Conflict,
        mutator::Cause::Cycle(_) => Rule::OrderCycle,
        _ => Rule::BadMutator,
    };
    match (&error.place, error.function.zip(input)) {
        (Some(place), _) => {
            Finding::new(rule, Location::in_manifest(place, input.map(|own| &*own.module)), error.cause.to_string())
        }
        (_, Some((function, input))) => Finding::new(rule, input.at_function(function), error.cause.to_string()),
        _ => Finding::new(rule, Location::of_file(&error.file), error.to_string()),
    }
}
