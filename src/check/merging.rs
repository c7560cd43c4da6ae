//! Applies the rules for `merge`, which has read its files and made its forecast already.

use std::sync::Arc;

use super::files::{Files, Opened};
use super::input::Input;
use super::loading::of_refusal;
use super::report::Report;
use super::rule::Levels;
use super::subject::{Subject, no_more};
use crate::link::mutator::Builtins;
use crate::load::{Failure, Forecast};
use crate::target::Target;
use crate::target::rules::Hazard;

pub(crate) type FlawOfModel<'a> = &'a dyn Fn(&[u8]) -> Option<(Hazard, i32)>;

/// Judges a game and its addons as they will be once merged, for each of some engines. `inputs` are by progs number.
pub(crate) fn for_merging(
    (forecast, failures): (&Forecast, &[Failure<String>]),
    inputs: &[Arc<Input>],
    builtins: &dyn Builtins,
    (has_file, has_maps): (&dyn Fn(&str) -> bool, bool),
    flaw_of_model: FlawOfModel,
    targets: &[Target],
    levels: &Levels,
) -> Vec<Report> {
    let files = &Given { forecast, inputs, has_file, has_maps, flaw_of_model };
    let has_addons = !forecast.listed.is_empty();
    let subject = Subject { files, builtins, targets, levels, has_addons, is_merged: true };
    subject.judge(forecast, inputs, failures.iter().filter_map(of_refusal).collect(), no_more)
}

struct Given<'a> {
    forecast: &'a Forecast,
    inputs: &'a [Arc<Input>],
    has_file: &'a dyn Fn(&str) -> bool,
    has_maps: bool,
    flaw_of_model: FlawOfModel<'a>,
}

impl Files for Given<'_> {
    fn contains(&self, name: &[u8]) -> bool {
        str::from_utf8(name).is_ok_and(self.has_file)
    }

    fn has_maps(&self) -> bool {
        self.has_maps
    }

    fn flaw_of_model(&self, name: &[u8]) -> Option<(Hazard, i32)> {
        (self.flaw_of_model)(name)
    }

    fn find_progs(&self, name: &[u8]) -> Option<Opened> {
        self.forecast.files.get(name)?.map(|progs| Ok(self.inputs[progs.0 as usize].clone()))
    }
}
