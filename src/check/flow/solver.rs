//! Raises the chances of steps and the values of cells until nothing changes.

use std::collections::VecDeque;

use bstr::ByteSlice;
use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::Chance;
use super::entries::{early_writers, entries, listed_classes, unwritten_fields};
use super::links::{Callee, Hook, Links};
use super::state::{BuiltinCall, Cell, Flow, Place, Unit};
use super::values::Values;
use crate::analysis::outline::{Action, Holder, Outline, Value};
use crate::check::loaded::{Function, Loaded};
use crate::check::search::Search;
use crate::link::ProgsId;

/// How many steps the questions of the rules may take: for any progs, and for each of its steps.
const BASE_BUDGET: usize = 1 << 21;
const BUDGET_PER_STEP: usize = 32;
/// How often a function is gone through before its cells are given up on, so that no chain of them takes quadratic time.
const MAX_ROUNDS: u8 = 40;
/// `walkmove` and `movetogoal`, which run the `touch` of the triggers that they come to.
const MOVES: [u32; 2] = [32, 67];

/// What holds a function: a field of some progs, or else anything.
type FieldOrOther = Option<(ProgsId, u32)>;

struct Solver<'a> {
    flow: Flow<'a>,
    pending: VecDeque<Function>,
    /// For each progs and function.
    is_pending: Vec<FixedBitSet>,
    rounds: Vec<Vec<u8>>,
    /// The functions to go through again when a cell changes.
    readers: HashMap<Cell, Vec<Function>>,
    read: Vec<Cell>,
    callees: Vec<(Callee, Chance)>,
    /// For each holder: the chance that it is called while the map loads, and the functions that it has been given.
    held: HashMap<FieldOrOther, (Chance, Vec<Function>)>,
}

impl<'a> Flow<'a> {
    pub(in crate::check) fn new(loaded: &Loaded<'a>, searches: &[Search], hooks: &[Hook]) -> Self {
        let (mut units, mut is_pending, mut rounds) = (Vec::new(), Vec::new(), Vec::new());
        for (progs, input) in loaded.all() {
            let (outline, functions) = (Outline::new(&input.module, &input.graph), input.module.functions().len());
            let own_hooks: Vec<_> = hooks.iter().filter(|hook| hook.progs == progs).collect();
            units.push(Unit {
                input,
                chances: vec![Chance::NEVER; outline.steps().len()],
                entered: vec![Chance::NEVER; functions],
                from_outside: vec![Chance::NEVER; functions],
                early_writers: early_writers(input, &outline, &own_hooks),
                unwritten: unwritten_fields(loaded, progs, &outline),
                outline,
            });
            is_pending.push(FixedBitSet::with_capacity(functions));
            rounds.push(vec![0; functions]);
        }
        let budget =
            (BASE_BUDGET + BUDGET_PER_STEP * units.iter().map(|unit| unit.chances.len()).sum::<usize>()).into();
        let (links, listed_classes) = (Links::new(loaded, searches, hooks), listed_classes(loaded));
        let (cells, callers, assignments, parameter_tests, builtin_calls) = Default::default();
        let flow =
            Self { units, links, cells, callers, assignments, parameter_tests, budget, builtin_calls, listed_classes };
        let (pending, readers, read, callees, held) = Default::default();
        let mut solver = Solver { flow, pending, is_pending, rounds, readers, read, callees, held };
        entries(loaded, searches, hooks).into_iter().for_each(|(function, chance)| solver.start(function, chance));
        while let Some(function) = solver.pending.pop_front() {
            solver.go_through(function);
        }
        solver.flow.indexed()
    }

    fn indexed(mut self) -> Self {
        let (mut callers, mut assignments) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        let mut builtin_calls = Vec::new();
        for (place, action) in self.steps() {
            match *action {
                Action::Assign(slot, _) => {
                    self.variable(place.progs, slot)
                        .into_iter()
                        .for_each(|cell| assignments.entry(cell).or_default().push(place));
                }
                Action::Call { .. } => self.callees(place, |callee, chance| {
                    let builtin @ (progs, index) = callee.function();
                    match self.module(progs).builtin_number(index) {
                        None => callers.entry(builtin).or_default().push(place),
                        Some(_) if matches!(callee, Callee::Detached(_)) => {}
                        Some(number) => builtin_calls.push(BuiltinCall { place, builtin, number, chance }),
                    }
                }),
                _ => {}
            }
        }
        (self.callers, self.assignments, self.builtin_calls) = (callers, assignments, builtin_calls);
        self
    }
}

impl Solver<'_> {
    /// Enters a function with arguments that are not known.
    fn start(&mut self, function @ (progs, index): Function, chance: Chance) {
        if self.flow.units[progs.0 as usize].from_outside[index as usize].raise(chance) {
            self.pass_unknown(function, 0, chance);
            self.enter(function, chance);
        }
    }

    fn pass_unknown(&mut self, function @ (progs, index): Function, first: u32, chance: Chance) {
        for parameter in first..self.flow.module(progs).parameter_slots(index).count() as u32 {
            self.include(Cell::Parameter(function, parameter), &Values::any(Chance::SURE), chance);
        }
    }

    fn enter(&mut self, function: Function, chance: Chance) {
        let mut entered = vec![function];
        while let Some(function @ (progs, index)) = entered.pop() {
            if self.flow.units[progs.0 as usize].entered[index as usize].raise(chance) {
                self.schedule(function);
                for hook in self.flow.hooks_on(function).to_vec() {
                    self.pass_unknown(hook, 0, chance);
                    entered.push(hook);
                }
            }
        }
    }

    fn schedule(&mut self, function @ (progs, index): Function) {
        if self.flow.module(progs).has_code(index) && !self.is_pending[progs.0 as usize].put(index as usize) {
            self.pending.push_back(function);
        }
    }

    fn include(&mut self, cell: Cell, values: &Values, chance: Chance) {
        if self.flow.cells.entry(cell).or_default().include(values, chance.at_any_time()) {
            self.readers.remove(&cell).into_iter().flatten().for_each(|reader| self.schedule(reader));
        }
    }

    fn go_through(&mut self, function @ (progs, index): Function) {
        self.is_pending[progs.0 as usize].remove(index as usize);
        let rounds = &mut self.rounds[progs.0 as usize][index as usize];
        *rounds = rounds.saturating_add(1);
        let outline = self.flow.outline(progs);
        let (steps, entry) = (outline.steps_of(index), outline.entry(index));
        self.raise(Place { progs, step: entry }, self.flow.chance_of_entry(function));
        // A step that has been passed is taken again as soon as a jump back raises its chance.
        let mut again = Vec::new();
        for step in steps {
            let mut next = Some(step);
            while let Some(at) = next.take().or_else(|| again.pop()) {
                let raised = self.take(function, Place { progs, step: at });
                again.extend(raised.into_iter().flatten().filter(|&to| to <= step));
            }
        }
    }

    fn raise(&mut self, Place { progs, step }: Place, chance: Chance) -> Option<u32> {
        self.flow.units[progs.0 as usize].chances[step as usize].raise(chance).then_some(step)
    }

    fn evaluate(&mut self, function: Function, value: Value) -> Values {
        let mut values = self.flow.evaluate(function, value, &mut self.read);
        let is_given_up = self.rounds[function.0.0 as usize][function.1 as usize] > MAX_ROUNDS;
        for cell in self.read.drain(..) {
            let readers = self.readers.entry(cell).or_default();
            if is_given_up {
                values.any |= Chance::MAYBE;
            } else if readers.last() != Some(&function) {
                readers.push(function);
            }
        }
        values
    }

    /// Applies one step, and gives the steps whose chances that has raised.
    fn take(&mut self, function: Function, place @ Place { progs, step }: Place) -> [Option<u32>; 3] {
        let chance = self.flow.chance(place);
        if chance.is_never() {
            return [None; 3];
        }
        let at = |step| Place { progs, step };
        match self.flow.step(place).action {
            Action::Branch { test, ways, join } => {
                let [no, yes] = self.evaluate(function, test).truth();
                // However unsure the test is, what follows both ways is as sure as the branch.
                let join = join.and_then(|join| self.raise(at(join), chance & (no | yes).if_possible()));
                return [self.raise(at(ways[0]), chance & no), self.raise(at(ways[1]), chance & yes), join];
            }
            Action::Jump(to) => return [self.raise(at(to), chance), None, None],
            Action::Stop => return [None; 3],
            Action::Return(value) => {
                self.assign(function, Cell::Result(function), value, chance);
                return [None; 3];
            }
            Action::Assign(slot, value) => {
                self.flow.variable(progs, slot).into_iter().for_each(|cell| self.assign(function, cell, value, chance));
            }
            Action::Mention(mentioned, holder) => self.mention((progs, mentioned), holder, chance),
            Action::Call { callee, .. } => self.call(function, place, callee),
            Action::Store { .. } => {}
        }
        [self.raise(at(step + 1), chance), None, None]
    }

    fn assign(&mut self, function: Function, cell: Cell, value: Value, chance: Chance) {
        if self.flow.cells.get(&cell).is_some_and(|values| values.any.covers(chance)) {
            return;
        }
        let values = self.evaluate(function, value);
        let (Cell::Variable(owner, _) | Cell::Parameter((owner, _), _) | Cell::Result((owner, _))) = cell;
        self.include(cell, &if owner == function.0 { values } else { values.blurred() }, chance);
    }

    fn call(&mut self, function: Function, place: Place, value: Value) {
        let mut callees = std::mem::take(&mut self.callees);
        if self.flow.sole_callee(place).is_none() {
            self.evaluate(function, value);
            let field = if let Value::Field(offset) = value { Some((place.progs, offset)) } else { None };
            let is_bound = matches!(value, Value::Global(slot) if self.flow.links.binding(place.progs, slot).is_some());
            if !is_bound {
                self.call_held(field, self.flow.chance(place));
            }
        }
        self.flow.callees(place, |callee, chance| callees.push((callee, chance)));
        for (callee, chance) in callees.drain(..) {
            let to @ (progs, index) = callee.function();
            if self.flow.module(progs).has_code(index) {
                let passed = if let Callee::Detached(_) = callee { 0 } else { self.flow.arguments(place).len() };
                for at in 0..passed {
                    self.assign(function, Cell::Parameter(to, at as u32), self.flow.arguments(place)[at], chance);
                }
                self.pass_unknown(to, passed as u32, chance);
            } else if self.flow.module(progs).builtin_number(index).is_some_and(|number| MOVES.contains(&number)) {
                self.touch(place.progs, chance);
            }
            if !self.flow.chance_of_entry(to).covers(chance) {
                self.enter(to, chance);
            }
        }
        self.callees = callees;
    }

    /// A function that is stored or passed on is taken to run later. It may run while the map loads, too, if something
    /// then calls what holds it.
    fn mention(&mut self, function: Function, holder: Holder, chance: Chance) {
        let (key, limit) = match holder {
            // A hook that is attached by hand runs when its target does.
            Holder::Argument | Holder::Other if self.flow.is_hook(function) => return,
            Holder::Field(offset) if self.is_games_method(function) => (Some((function.0, offset)), Chance::MAYBE),
            Holder::Field(offset) => (Some((function.0, offset)), Chance::SURE),
            Holder::Argument => (None, Chance::SURE),
            Holder::Other => (None, Chance::MAYBE),
        };
        let later = chance.at_any_time() & limit & Chance::LATER;
        self.start(function, later);
        if !(chance & Chance::LOADING).is_never() {
            let (loading, functions) = self.held.entry(key).or_default();
            functions.push(function);
            let loading = *loading & chance;
            self.start(function, loading);
        }
    }

    /// Every object is given all the methods of its class, also those that only a debugger calls.
    fn is_games_method(&self, (progs, function): Function) -> bool {
        progs == ProgsId::BASE && self.flow.module(progs).function_name(function).contains_str("::")
    }

    fn touch(&mut self, progs: ProgsId, chance: Chance) {
        if (chance & Chance::LOADING).is_never() {
            return;
        }
        let mut fields = self.flow.module(progs).game().system_fields();
        if let Some((_, _, offset)) = fields.find(|&(name, ..)| name == "touch") {
            self.call_held(Some((progs, offset)), chance.if_possible());
        }
    }

    fn call_held(&mut self, key: FieldOrOther, chance: Chance) {
        let (loading, functions) = self.held.entry(key).or_default();
        if loading.raise(chance & Chance::LOADING & Chance::MAYBE) {
            let loading = *loading;
            for function in functions.clone() {
                self.start(function, loading & self.flow.chance_from_outside(function).at_any_time());
            }
        }
    }
}
