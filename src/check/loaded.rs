//! The progs that a run would load, by their numbers.

use std::cell::OnceCell;
use std::sync::Arc;

use super::input::{Input, STARTUP};
use crate::analysis::Symbol;
use crate::analysis::trace::Tracer;
use crate::link::ProgsId;
use crate::link::mutator::{self, Addon, Builtins, Declared};
use crate::load::{Expected, Forecast};
use crate::target::Target;
use crate::value::Type;

/// A function, by its progs and its index there.
pub(super) type Function = (ProgsId, u32);

/// A game and all that is loaded beside it.
pub(super) struct Loaded<'a> {
    pub forecast: &'a Forecast,
    pub builtins: &'a dyn Builtins,
    inputs: &'a [Arc<Input>],
    tracers: Vec<OnceCell<Tracer<'a>>>,
    /// Whether they are merged even for an engine that could load them.
    is_always_merged: bool,
}

impl<'a> Loaded<'a> {
    pub(super) fn new(
        forecast: &'a Forecast,
        inputs: &'a [Arc<Input>],
        builtins: &'a dyn Builtins,
        is_always_merged: bool,
    ) -> Self {
        Self { forecast, builtins, inputs, tracers: inputs.iter().map(|_| OnceCell::new()).collect(), is_always_merged }
    }

    pub(super) fn get(&self, progs: ProgsId) -> &'a Input {
        &self.inputs[progs.0 as usize]
    }

    pub(super) fn base(&self) -> &'a Input {
        &self.inputs[0]
    }

    /// How a progs comes to be loaded, unless it is the base.
    pub(super) fn expected(&self, progs: ProgsId) -> Option<&'a Expected> {
        self.forecast.expected(progs)
    }

    /// What a progs is as an addon. The base is none.
    pub(super) fn addon(&self, progs: ProgsId) -> Option<&'a Addon> {
        self.expected(progs).map(|expected| &*expected.addon)
    }

    pub(super) fn declared(&self, progs: ProgsId) -> &'a [Declared] {
        self.addon(progs).map_or(&[], |addon| &addon.hooks)
    }

    /// Whether they reach an engine as one merged progs, since it would not load them, or not as mutators.
    pub(super) fn is_merged(&self, target: Target) -> bool {
        let needs_merge =
            |addon: &Addon| !target.loads_addons() || (target != Target::Multiprogs && !addon.hooks.is_empty());
        self.is_always_merged || self.forecast.listed.iter().filter_map(|&progs| self.addon(progs)).any(needs_merge)
    }

    /// Whether a progs is the base, or one that the base loads by itself.
    pub(super) fn is_part_of_game(&self, progs: ProgsId) -> bool {
        let requester = |&progs: &ProgsId| Some(self.expected(progs)?.requester?.0);
        std::iter::successors(Some(progs), requester).all(|progs| !self.forecast.listed.contains(&progs))
    }

    /// Whether a progs is loaded before entities exist.
    pub(super) fn is_early(&self, progs: ProgsId) -> bool {
        self.expected(progs).is_none_or(|expected| expected.is_early)
    }

    /// The start-up functions that a progs gets a call of, before entities exist.
    pub(super) fn startup(&self, progs: ProgsId) -> &'static [&'static str] {
        match self.expected(progs) {
            Some(Expected { is_early: false, .. }) => &[],
            Some(Expected { requester: Some(_), .. }) => &STARTUP[..1],
            _ => &STARTUP,
        }
    }

    /// Every progs with its number, the base first.
    pub(super) fn all(&self) -> impl Iterator<Item = (ProgsId, &'a Input)> + use<'a> {
        (0..).map(ProgsId).zip(self.inputs.iter().map(|input| &**input))
    }

    /// The progs that are loaded before this one.
    pub(super) fn before(&self, progs: ProgsId) -> impl Iterator<Item = (ProgsId, &'a Input)> + use<'a> {
        self.all().take(progs.0 as usize)
    }

    /// The names of the functions that the engine calls in the game.
    pub(super) fn entry_points(&self) -> impl Iterator<Item = &'static str> {
        let system = self.base().module.game().system_globals();
        system.filter(|&(name, ty, _)| ty == Type::Function && name != "main").map(|(name, ..)| name)
    }

    /// Whether some engine calls a function by its name.
    pub(super) fn is_called_by_host(&self, (progs, function): Function) -> bool {
        let name = self.get(progs).module.function_name(function);
        let others = STARTUP.into_iter().chain(["initents", "MissingFunc", "EndFrame", "RestoreGame"]);
        self.entry_points().chain(others).any(|own| own.as_bytes() == name) || name.starts_with(b"Spectator")
    }

    /// The standard name of the builtin that a function declares, if it is one that this host has.
    pub(super) fn builtin_name(&self, progs: ProgsId, function: u32) -> Option<&'a str> {
        let module = &self.get(progs).module;
        self.builtins.standard_name(module.builtin_number(function)?, module.function_name(function))
    }

    /// What a hook on a function or builtin would be on.
    pub(super) fn target(&self, (progs, function): Function) -> mutator::Target {
        self.builtin_name(progs, function).map_or(mutator::Target::Function(progs, function), mutator::Target::builtin)
    }

    pub(super) fn tracer(&self, progs: ProgsId) -> &Tracer<'a> {
        self.tracers[progs.0 as usize].get_or_init(|| Tracer::new(&self.get(progs).module))
    }

    /// The function or builtin that a global holds at the start.
    pub(super) fn function_in(&self, (progs, symbol): (ProgsId, Symbol)) -> Option<Function> {
        let input = self.get(progs);
        Some((progs, input.graph.function_in(&input.module, symbol.slot).filter(|_| symbol.ty == Type::Function)?))
    }

    /// The function that an `extern` function of a progs is bound to.
    pub(super) fn find_extern(&self, progs: ProgsId, name: &[u8]) -> Option<Function> {
        self.before(progs).find_map(|(owner, input)| Some((owner, input.function(name)?)))
    }
}
