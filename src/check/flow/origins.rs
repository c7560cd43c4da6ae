//! Follows a value back through parameters, results and variables, to the steps that supply it.

use foldhash::HashSet;

use super::Chance;
use super::links::{Binding, Callee};
use super::state::{Cell, Flow, Place};
use crate::analysis::outline::{Action, Term, Value};
use crate::check::loaded::Function;
use crate::link::ProgsId;

/// One of the things that a value can be.
#[derive(Clone, Copy, Debug)]
pub(in crate::check) struct Origin {
    pub source: Source,
    /// The step that supplies it, which is the one that a report should point to.
    pub place: Place,
    /// That it gets from there to the step that was asked about.
    pub chance: Chance,
    /// Whether a step that hands it on runs in only some calls of its function.
    pub is_guarded: bool,
    /// Whether a local that held it may have been assigned something else.
    pub is_replaced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Source {
    /// These bits, as this progs means them.
    Constant(ProgsId, u32),
    /// What the builtin that is called here gives.
    Builtin(Place),
    /// What some entity holds in this field of this progs.
    Field(ProgsId, u32),
    Unknown,
}

struct Walk<'f, 'a> {
    flow: &'f Flow<'a>,
    /// Values that are yet to be followed, each with the step that reads it and with what is known so far.
    pending: Vec<(Place, Value, Origin)>,
    seen: HashSet<(Cell, Chance)>,
    origins: Vec<Origin>,
}

impl Flow<'_> {
    pub(in crate::check) fn origins(&self, place: Place, value: Value) -> Vec<Origin> {
        let origin = Origin {
            source: Source::Unknown,
            place,
            chance: self.chance(place),
            is_guarded: false,
            is_replaced: false,
        };
        let mut walk = Walk { flow: self, pending: Vec::new(), seen: HashSet::default(), origins: Vec::new() };
        walk.follow(place, value, origin);
        while let Some((place, value, origin)) = walk.pending.pop() {
            walk.follow(place, value, origin);
        }
        walk.origins
    }

    pub(in crate::check) fn is_conditional(&self, place: Place) -> bool {
        self.input(place.progs).is_conditional(self.step(place).site)
    }

    /// Whether the caller's arguments may decide if a step runs.
    fn follows_parameter_test(&self, place: Place) -> bool {
        let (function, outline) = (self.function(place), self.outline(place.progs));
        let is_parameter = |value| matches!(value, Value::Parameter(_));
        let tests =
            |action: &Action| matches!(*action, Action::Branch { test, .. } if outline.involves(test, &is_parameter));
        let first = || self.steps_of(function).find(|(_, action)| tests(action)).map(|(test, _)| test.step);
        self.parameter_tests.borrow_mut().entry(function).or_insert_with(first).is_some_and(|test| test < place.step)
    }
}

impl Walk<'_, '_> {
    fn follow(&mut self, place: Place, value: Value, origin: Origin) {
        let (flow, progs) = (self.flow, place.progs);
        let source = match value {
            Value::Unknown => Source::Unknown,
            Value::Field(offset) => Source::Field(progs, offset),
            Value::Global(slot) => match flow.fixed(progs, slot) {
                Some(bits) => Source::Constant(progs, bits),
                None => return self.variable(place, slot, origin),
            },
            Value::Parameter(index) => return self.parameter(place, index, origin),
            Value::Result(step) => match flow.sole_callee(Place { progs, step }) {
                Some((owner, builtin)) if !flow.module(owner).has_code(builtin) => {
                    Source::Builtin(Place { progs, step })
                }
                Some(function) if flow.hooks_on(function).is_empty() => return self.result(function, origin),
                _ => Source::Unknown,
            },
            Value::Term(index) => match flow.outline(progs).term(index) {
                Term::Either { latest, when, earlier } => {
                    let unsure = Origin { chance: origin.chance & Chance::MAYBE, is_guarded: true, ..origin };
                    let chance = unsure.chance & flow.chance(Place { progs, step: when }).at_any_time();
                    return self.pending.extend([
                        (place, latest, Origin { chance, ..unsure }),
                        (place, earlier, Origin { is_replaced: true, ..unsure }),
                    ]);
                }
                _ => flow.constant(place, value).map_or(Source::Unknown, |bits| Source::Constant(progs, bits)),
            },
        };
        self.add(source, origin);
    }

    fn add(&mut self, source: Source, origin: Origin) {
        if !origin.chance.is_never() {
            self.origins.push(Origin { source, ..origin });
        }
    }

    /// Whether a cell with so many writers is to be followed.
    fn enters(&mut self, cell: Cell, writers: usize, origin: Origin) -> bool {
        if origin.chance.is_never() || !self.seen.insert((cell, origin.chance)) {
            return false;
        }
        let is_affordable = self.flow.spend(writers + 1);
        if !is_affordable {
            self.add(Source::Unknown, origin);
        }
        is_affordable
    }

    fn parameter(&mut self, place: Place, index: u32, mut origin: Origin) {
        let (flow, function) = (self.flow, self.flow.function(place));
        let callers = flow.callers(function);
        if !self.enters(Cell::Parameter(function, index), callers.len(), origin) {
            return;
        }
        if flow.is_started(function) {
            self.add(Source::Unknown, origin);
        }
        // One that is tested and then perhaps replaced is being kept within bounds.
        if origin.is_replaced && flow.follows_parameter_test(place) {
            return self.add(Source::Unknown, origin);
        }
        origin.is_guarded |= flow.is_conditional(place);
        if callers.len() > 1 && flow.follows_parameter_test(place) {
            origin.chance = origin.chance & Chance::MAYBE;
        }
        for &call in callers {
            flow.callees(call, |callee, chance| {
                let passed =
                    flow.arguments(call).get(index as usize).filter(|_| !matches!(callee, Callee::Detached(_)));
                let origin = Origin { place: call, chance: origin.chance & chance, ..origin };
                if callee.function() == function {
                    self.pending.push((call, passed.copied().unwrap_or(Value::Unknown), origin));
                }
            });
        }
    }

    /// Which of several results a caller gets depends on what it passes.
    fn result(&mut self, function: Function, origin: Origin) {
        let flow = self.flow;
        if !self.enters(Cell::Result(function), flow.outline(function.0).steps_of(function.1).len(), origin) {
            return;
        }
        let returned = |(place, action): (Place, &Action)| match *action {
            Action::Return(value) => Some((place, value)),
            _ => None,
        };
        let mut returns: Vec<_> = flow.steps_of(function).filter_map(returned).collect();
        // An array gives zero for an index that it lacks.
        if flow.is_accessor(function) {
            returns.retain(|&(place, value)| flow.constant(place, value) != Some(0));
        }
        for &(place, value) in &returns {
            let is_parameter = flow.outline(place.progs).involves(value, &|part| matches!(part, Value::Parameter(_)));
            let is_sure = returns.len() == 1
                && !flow.is_accessor(function)
                && (!is_parameter || flow.callers(function).len() == 1);
            self.through(place, value, origin, is_sure);
        }
    }

    /// A variable that starts at zero is taken to be assigned before it is read.
    fn variable(&mut self, place: Place, slot: u32, origin: Origin) {
        let flow = self.flow;
        let Some(cell @ Cell::Variable(progs, slot)) = flow.variable(place.progs, slot) else {
            return self.add(Source::Unknown, origin);
        };
        let assignments = flow.assignments.get(&cell).map_or(&[][..], Vec::as_slice);
        if !self.enters(cell, assignments.len(), origin) {
            return;
        }
        let initial = Some(flow.module(progs).initial(slot)).filter(|&bits| bits != 0 || assignments.is_empty());
        let is_sure = assignments.len() + initial.iter().len() == 1;
        if matches!(flow.links.binding(progs, slot), Some(Binding::Outside(chance)) if !chance.is_never()) {
            self.add(Source::Unknown, origin);
        }
        if let Some(bits) = initial {
            let chance = if is_sure { origin.chance } else { origin.chance & Chance::MAYBE };
            self.add(Source::Constant(progs, bits), Origin { chance, ..origin });
        }
        for &place in assignments {
            if let Action::Assign(_, value) = flow.step(place).action {
                self.through(place, value, origin, is_sure);
            }
        }
    }

    /// Goes on with what a step stores or returns, which may be at any time before the use.
    fn through(&mut self, place: Place, value: Value, origin: Origin, is_sure: bool) {
        let limit = self.flow.chance(place).at_any_time() & if is_sure { Chance::SURE } else { Chance::MAYBE };
        let blamed =
            if origin.place.progs == ProgsId::BASE && place.progs != ProgsId::BASE { place } else { origin.place };
        self.pending.push((place, value, Origin { place: blamed, chance: origin.chance & limit, ..origin }));
    }
}
