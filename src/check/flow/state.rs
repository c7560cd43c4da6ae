//! What is known of each progs, and the questions that the rules ask of it.

use std::cell::{Cell as Counter, RefCell};

use foldhash::{HashMap, HashSet};

use super::Chance;
use super::links::Links;
use super::values::Values;
use crate::analysis::outline::{Action, Outline, Step, Value};
use crate::analysis::trace::Site;
use crate::analysis::{Module, name_at};
use crate::check::input::Input;
use crate::check::loaded::Function;
use crate::check::report::Location;
use crate::link::ProgsId;

/// A step of some progs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::check) struct Place {
    pub progs: ProgsId,
    pub step: u32,
}

/// Something that holds values, whichever call or frame they come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Variable(ProgsId, u32),
    Parameter(Function, u32),
    Result(Function),
}

/// A call of a builtin that can run.
#[derive(Clone, Copy)]
pub(in crate::check) struct BuiltinCall {
    pub place: Place,
    /// Its declaration, which for a call of a parent is the game's.
    pub builtin: Function,
    /// It is 0 for one that is found by name.
    pub number: u32,
    pub chance: Chance,
}

pub(super) struct Unit<'a> {
    pub input: &'a Input,
    pub outline: Outline,
    /// For each step.
    pub chances: Vec<Chance>,
    /// For each function: that it runs, and that something other than a known call starts it.
    pub entered: Vec<Chance>,
    pub from_outside: Vec<Chance>,
    /// The variables that are assigned as a level or a frame starts, each with the function if only one does that.
    pub early_writers: HashMap<u32, Option<u32>>,
    /// The fields of an addon that no code assigns.
    pub unwritten: HashSet<u32>,
}

pub(in crate::check) struct Flow<'a> {
    pub(super) units: Vec<Unit<'a>>,
    pub(super) links: Links,
    pub(super) cells: HashMap<Cell, Values>,
    /// The steps that can run, by the function that they call or the variable that they assign.
    pub(super) callers: HashMap<Function, Vec<Place>>,
    pub(super) assignments: HashMap<Cell, Vec<Place>>,
    /// For each function that has been asked about, its first step that tests a parameter.
    pub(super) parameter_tests: RefCell<HashMap<Function, Option<u32>>>,
    /// How many more steps those who ask may take.
    pub(super) budget: Counter<usize>,
    /// In the order of their steps.
    pub builtin_calls: Vec<BuiltinCall>,
    /// The game's spawn functions that a manifest lists under `spawns`.
    pub listed_classes: Vec<Function>,
}

impl<'a> Flow<'a> {
    pub(super) fn unit(&self, progs: ProgsId) -> &Unit<'a> {
        &self.units[progs.0 as usize]
    }

    pub(in crate::check) fn progs(&self) -> impl Iterator<Item = ProgsId> + use<> {
        (0..self.units.len() as u32).map(ProgsId)
    }

    pub(in crate::check) fn input(&self, progs: ProgsId) -> &'a Input {
        self.unit(progs).input
    }

    pub(in crate::check) fn module(&self, progs: ProgsId) -> &'a Module {
        &self.input(progs).module
    }

    pub(in crate::check) fn outline(&self, progs: ProgsId) -> &Outline {
        &self.unit(progs).outline
    }

    pub(in crate::check) fn step(&self, place: Place) -> &Step {
        &self.outline(place.progs).steps()[place.step as usize]
    }

    pub(in crate::check) fn function(&self, place: Place) -> Function {
        (place.progs, self.step(place).site.function)
    }

    pub(in crate::check) fn arguments(&self, place: Place) -> &[Value] {
        self.outline(place.progs).arguments(place.step)
    }

    pub(in crate::check) fn chance(&self, place: Place) -> Chance {
        self.unit(place.progs).chances[place.step as usize]
    }

    /// The step that runs whenever a statement does.
    pub(in crate::check) fn place(&self, progs: ProgsId, site: Site) -> Place {
        Place { progs, step: self.outline(progs).step_from(site) }
    }

    pub(in crate::check) fn chance_of_entry(&self, (progs, function): Function) -> Chance {
        self.unit(progs).entered[function as usize]
    }

    /// The chance that an engine, a map or a stored value starts a function.
    pub(in crate::check) fn chance_from_outside(&self, (progs, function): Function) -> Chance {
        self.unit(progs).from_outside[function as usize]
    }

    pub(in crate::check) fn callers(&self, function: Function) -> &[Place] {
        self.callers.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(in crate::check) fn hooks_on(&self, function: Function) -> &[Function] {
        self.links.hooks.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(in crate::check) fn is_hook(&self, function: Function) -> bool {
        self.links.hooking.contains(&function)
    }

    /// Whether something other than a known call starts a function.
    pub(in crate::check) fn is_started(&self, function: Function) -> bool {
        self.is_hook(function) || !self.chance_from_outside(function).is_never()
    }

    /// Each function that has hooks, with those.
    pub(in crate::check) fn hooked(&self) -> impl Iterator<Item = (Function, &[Function])> {
        self.links.hooks.iter().map(|(&function, hooks)| (function, &hooks[..]))
    }

    /// The steps of a function that can run.
    pub(in crate::check) fn steps_of(
        &self,
        (progs, function): Function,
    ) -> impl DoubleEndedIterator<Item = (Place, &Action)> {
        self.live(progs, self.outline(progs).steps_of(function))
    }

    /// Every step that can run.
    pub(in crate::check) fn steps(&self) -> impl Iterator<Item = (Place, &Action)> {
        self.progs().flat_map(|progs| self.steps_in(progs))
    }

    pub(in crate::check) fn steps_in(&self, progs: ProgsId) -> impl Iterator<Item = (Place, &Action)> {
        self.live(progs, 0..self.unit(progs).chances.len() as u32)
    }

    fn live(&self, progs: ProgsId, steps: std::ops::Range<u32>) -> impl DoubleEndedIterator<Item = (Place, &Action)> {
        let places = steps.map(move |step| Place { progs, step });
        places.filter(|&place| !self.chance(place).is_never()).map(|place| (place, &self.step(place).action))
    }

    /// The call of a builtin in a step, if it is one and can run.
    pub(in crate::check) fn builtin_call(&self, place: Place) -> Option<&BuiltinCall> {
        self.builtin_calls.binary_search_by_key(&place, |call| call.place).ok().map(|at| &self.builtin_calls[at])
    }

    /// Whether a function is one that a compiler has made to read or write an array.
    pub(in crate::check) fn is_accessor(&self, (progs, function): Function) -> bool {
        let name = self.module(progs).function_name(function);
        name.starts_with(b"ArrayGet*") || name.starts_with(b"ArraySet*")
    }

    /// Takes some steps from the budget, unless it is spent.
    pub(in crate::check) fn spend(&self, steps: usize) -> bool {
        self.budget.set(self.budget.get().saturating_sub(steps));
        !self.has_given_up()
    }

    /// Whether some question has gone unanswered, for lack of time.
    pub(in crate::check) fn has_given_up(&self) -> bool {
        self.budget.get() == 0
    }

    /// The string with this value, if a progs has one.
    pub(in crate::check) fn text(&self, progs: ProgsId, bits: u32) -> Option<&'a [u8]> {
        let progs = self.module(progs).progs();
        ((bits as usize) < progs.strings.len()).then(|| name_at(progs, bits))
    }

    /// A step, with `word` marked in its line of source.
    pub(in crate::check) fn locate(&self, place: Place, word: &[u8]) -> Location {
        self.input(place.progs).at(self.step(place).site, word)
    }
}
