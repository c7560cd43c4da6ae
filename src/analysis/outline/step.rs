//! The steps of a progs, and the values in them.

use std::ops::Range;

use crate::analysis::trace::Site;
use crate::isa::{Arith, Comparison, Kind};

/// One word, named after where it came from. A vector goes by its first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Unknown,
    /// What the literal, constant or variable in this slot holds.
    Global(u32),
    /// The function's parameter with this index.
    Parameter(u32),
    /// What some entity holds in the field with this offset.
    Field(u32),
    /// The result of the call in this step.
    Result(u32),
    /// The [`Term`] with this index.
    Term(u32),
}

impl Value {
    pub(crate) const fn global(self) -> Option<u32> {
        if let Self::Global(slot) = self { Some(slot) } else { None }
    }
}

/// A value that is made of others.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Term {
    Operation(Operator, Value, Value),
    /// `latest` was assigned just before the step `when`, which may have been skipped.
    Either {
        latest: Value,
        when: u32,
        earlier: Value,
    },
    /// The address of an entity's field.
    Address(Value, Option<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    /// On floats.
    Arith(Arith),
    /// Of two values of one kind, giving a float.
    Compare(Comparison, Kind),
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Call {
        callee: Value,
        arguments: Range<u32>,
    },
    /// Writes the variable in this slot.
    Assign(u32, Value),
    /// Writes a field, which is not known if a variable names it.
    Store {
        entity: Value,
        field: Option<u32>,
        value: Value,
    },
    /// Uses a function as a value.
    Mention(u32, Holder),
    /// Goes to the step `ways[1]` if the test is true, and else to `ways[0]`. They meet again at `join`, if at all.
    Branch {
        test: Value,
        ways: [u32; 2],
        join: Option<u32>,
    },
    Jump(u32),
    Return(Value),
    /// Follows a call of `error`.
    Stop,
}

/// Where a function that is used as a value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Field(u32),
    Argument,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub site: Site,
    pub action: Action,
}

/// The steps of one function, which are in the order of its statements.
#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub steps: Range<u32>,
    pub entry: u32,
}

/// The steps of all the functions of a progs.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub(super) steps: Vec<Step>,
    pub(super) bodies: Vec<Body>,
    pub(super) terms: Vec<Term>,
    pub(super) arguments: Vec<Value>,
}

impl Outline {
    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(crate) fn steps_of(&self, function: u32) -> Range<u32> {
        self.bodies[function as usize].steps.clone()
    }

    pub(crate) fn entry(&self, function: u32) -> u32 {
        self.bodies[function as usize].entry
    }

    /// The first step at or after a statement. It runs whenever that statement does, since each block ends in one.
    pub(crate) fn step_from(&self, site: Site) -> u32 {
        let Range { start, end } = self.steps_of(site.function);
        let own = &self.steps[start as usize..end as usize];
        start + own.partition_point(|step| step.site.statement < site.statement) as u32
    }

    pub(crate) fn term(&self, index: u32) -> Term {
        self.terms[index as usize]
    }

    /// The arguments of a step. Only a call has any.
    pub(crate) fn arguments(&self, step: u32) -> &[Value] {
        match &self.steps[step as usize].action {
            Action::Call { arguments, .. } => &self.arguments[arguments.start as usize..arguments.end as usize],
            _ => &[],
        }
    }

    /// Whether any of the plain values that a value is made of passes a test.
    pub(crate) fn involves(&self, value: Value, test: &impl Fn(Value) -> bool) -> bool {
        let mut passes = false;
        self.for_each_part(value, &mut |part| passes |= test(part));
        passes
    }

    pub(crate) fn for_each_part(&self, value: Value, visit: &mut impl FnMut(Value)) {
        let Value::Term(index) = value else { return visit(value) };
        match self.term(index) {
            Term::Operation(_, a, b) | Term::Either { latest: a, earlier: b, .. } => {
                self.for_each_part(a, visit);
                self.for_each_part(b, visit);
            }
            Term::Address(entity, _) => self.for_each_part(entity, visit),
        }
    }
}
