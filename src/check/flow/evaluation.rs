//! What a value can be and what a call can run, by the cells as they stand.

use super::Chance;
use super::links::{Binding, Callee};
use super::state::{Cell, Flow, Place};
use super::values::Values;
use crate::analysis::Usage;
use crate::analysis::outline::{Action, Term, Value};
use crate::check::loaded::Function;
use crate::isa::{RESERVED_SLOTS, RETURN_SLOT};
use crate::link::ProgsId;
use crate::target::Target;

const CVAR: u32 = 45;
const CHECKEXTENSION: u32 = 99;
/// The other builtins by which a progs asks what its engine has.
const QUESTIONS: [(u32, &str); 3] = [(0, "checkbuiltin"), (100, "builtin_find"), (294, "checkcommand")];

impl Flow<'_> {
    /// The constant that a value always is.
    pub(in crate::check) fn constant(&self, place: Place, value: Value) -> Option<u32> {
        self.evaluate(self.function(place), value, &mut Vec::new()).sole()
    }

    /// What a global holds, if nothing ever changes it.
    pub(in crate::check) fn fixed(&self, progs: ProgsId, slot: u32) -> Option<u32> {
        let module = self.module(progs);
        let may_change = module.usage(slot).intersects(Usage::WRITTEN | Usage::ADDRESSED | Usage::ADDRESSED_LOCAL);
        let is_passed = (RETURN_SLOT..RESERVED_SLOTS).contains(&slot);
        (!may_change && !is_passed && self.links.binding(progs, slot).is_none()).then(|| module.initial(slot))
    }

    /// Whether the host or another progs may put anything in a global.
    pub(in crate::check) fn is_set_outside(&self, progs: ProgsId, slot: u32) -> bool {
        self.variable(progs, slot).is_none()
    }

    /// The cell of a variable, unless the variable can be anything in any case.
    pub(super) fn variable(&self, progs: ProgsId, slot: u32) -> Option<Cell> {
        match self.links.binding(progs, slot) {
            Some(&Binding::Alias(theirs)) => self.variable(ProgsId::BASE, theirs),
            Some(Binding::Functions(_) | Binding::Outside(Chance::SURE)) => None,
            _ => Some(Cell::Variable(progs, slot)),
        }
    }

    /// `read` gets the cells that the answer depends on.
    pub(super) fn evaluate(&self, function: Function, value: Value, read: &mut Vec<Cell>) -> Values {
        let progs = function.0;
        match value {
            // Only a map can set it.
            Value::Field(offset) if self.unit(progs).unwritten.contains(&offset) => {
                let mut values = Values::any(Chance::MAYBE);
                values.add(0, Chance::SURE);
                values
            }
            Value::Unknown | Value::Field(_) => Values::any(Chance::SURE),
            Value::Global(slot) => self.global(progs, slot, function, read),
            Value::Parameter(index) => self.cell(Cell::Parameter(function, index), read),
            Value::Result(step) => self.result(Place { progs, step }, read),
            Value::Term(index) => match self.outline(progs).term(index) {
                Term::Operation(operator, a, b) => {
                    Values::apply(operator, &self.evaluate(function, a, read), &self.evaluate(function, b, read))
                }
                Term::Either { latest, when, earlier } => {
                    let (mut values, chance) = (Values::default(), self.chance(Place { progs, step: when }));
                    values.include(&self.evaluate(function, latest, read), chance.at_any_time());
                    // Every way here may pass a later assignment.
                    values.include(&self.evaluate(function, earlier, read), Chance::MAYBE);
                    values
                }
                Term::Address(..) => Values::any(Chance::SURE),
            },
        }
    }

    fn cell(&self, cell: Cell, read: &mut Vec<Cell>) -> Values {
        let values = self.cells.get(&cell).copied().unwrap_or_default();
        if values.any != Chance::SURE {
            read.push(cell);
        }
        values
    }

    fn global(&self, progs: ProgsId, slot: u32, reader: Function, read: &mut Vec<Cell>) -> Values {
        if let Some(bits) = self.fixed(progs, slot) {
            return Values::constant(bits, Chance::SURE);
        }
        let outside = match self.links.binding(progs, slot) {
            Some(&Binding::Alias(theirs)) => return self.global(ProgsId::BASE, theirs, reader, read).blurred(),
            Some(Binding::Functions(_) | Binding::Outside(Chance::SURE)) => return Values::any(Chance::SURE),
            Some(&Binding::Outside(chance)) => chance,
            None => Chance::NEVER,
        };
        let mut values = self.cell(Cell::Variable(progs, slot), read);
        values.any |= outside;
        values.add(self.module(progs).initial(slot), self.chance_of_initial(progs, slot, reader));
        values
    }

    /// What is assigned as a level or a frame starts has probably lost its first value by the time that others read it.
    fn chance_of_initial(&self, progs: ProgsId, slot: u32, reader: Function) -> Chance {
        match self.unit(progs).early_writers.get(&slot) {
            Some(&writer) if writer.map(|writer| (progs, writer)) != Some(reader) => Chance::MAYBE,
            _ => Chance::SURE,
        }
    }

    fn result(&self, call: Place, read: &mut Vec<Cell>) -> Values {
        let Some(function @ (progs, index)) = self.sole_callee(call) else { return Values::any(Chance::SURE) };
        let module = self.module(progs);
        match module.builtin_number(index) {
            _ if !self.hooks_on(function).is_empty() => Values::any(Chance::SURE),
            None if progs == call.progs => self.cell(Cell::Result(function), read),
            None => self.cell(Cell::Result(function), read).blurred(),
            Some(CVAR) => cvar(self.literal_argument(call)),
            _ if module.declares_builtin(index, (CHECKEXTENSION, "checkextension")) => {
                extension(self.literal_argument(call))
            }
            _ if QUESTIONS.iter().any(|&known| module.declares_builtin(index, known)) => Values::any(Chance::MAYBE),
            _ => Values::any(Chance::SURE),
        }
    }

    fn literal_argument(&self, call: Place) -> Option<&[u8]> {
        let &Value::Global(slot) = self.arguments(call).first()? else { return None };
        self.text(call.progs, self.fixed(call.progs, slot)?)
    }

    /// The function or builtin that a call always runs, with the call's own arguments.
    pub(in crate::check) fn sole_callee(&self, call: Place) -> Option<Function> {
        let Action::Call { callee: Value::Global(slot), .. } = self.step(call).action else { return None };
        if let Some(Binding::Functions(callees)) = self.links.binding(call.progs, slot) {
            return if let [Callee::Direct(function)] = callees[..] { Some(function) } else { None };
        }
        self.function_with(call.progs, self.fixed(call.progs, slot)?)
    }

    fn function_with(&self, progs: ProgsId, bits: u32) -> Option<Function> {
        (bits != 0 && self.module(progs).functions().contains(&bits)).then_some((progs, bits))
    }

    /// Gives each thing that a call is known to run, with its chance.
    pub(in crate::check) fn callees(&self, call: Place, mut visit: impl FnMut(Callee, Chance)) {
        let (step, chance) = (self.step(call), self.chance(call));
        let Action::Call { callee, .. } = step.action else { return };
        for &function in self.links.looked_up.get(&(call.progs, step.site.statement)).into_iter().flatten() {
            visit(Callee::Detached(function), chance);
        }
        if let Some(function) = self.sole_callee(call) {
            return visit(Callee::Direct(function), chance);
        }
        if let Value::Global(slot) = callee
            && let Some(Binding::Functions(callees)) = self.links.binding(call.progs, slot)
        {
            return callees.iter().for_each(|&callee| visit(callee, chance));
        }
        let values = self.evaluate(self.function(call), callee, &mut Vec::new());
        // What holds several functions may well hold a different one at each time.
        let limit =
            if values.constants().filter(|&(bits, _)| bits != 0).count() > 1 { Chance::MAYBE } else { Chance::SURE };
        for (bits, own) in values.constants() {
            self.function_with(call.progs, bits)
                .into_iter()
                .for_each(|to| visit(Callee::Direct(to), chance & own & limit));
        }
    }
}

/// Engines tell what they are by cvars that start with `pr_`. The rest are settings.
fn cvar(name: Option<&[u8]>) -> Values {
    let Some(name) = name.filter(|name| name.starts_with(b"pr_")) else { return Values::any(Chance::SOMETIMES) };
    by_engine(|target| target.cvar(name).and_then(|default| default.parse().ok()).unwrap_or(0.0))
}

fn extension(name: Option<&[u8]>) -> Values {
    name.map_or(Values::any(Chance::MAYBE), |name| by_engine(|target| u8::from(target.has_extension(name)).into()))
}

/// What our own host has is up to whoever embeds it.
fn by_engine(answer: impl Fn(Target) -> f32) -> Values {
    let mut values = Values::any(Chance::on(Target::Multiprogs) & Chance::MAYBE);
    for target in Target::ALL.into_iter().filter(|&target| target != Target::Multiprogs) {
        values.add(answer(target).to_bits(), Chance::on(target));
    }
    values
}
