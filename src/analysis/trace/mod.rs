//! Follows constants through a progs, to tell which names, progs numbers and functions reach a call.
//!
//! Each question is answered on demand, by walking from a read back to the writes that reach it, or the other way.
//! All walks draw on one budget that grows with the progs. Once it is spent, every answer is "only known at run time".

mod conditions;
mod effects;
mod graph;
mod guards;
mod origins;
mod reaching;
mod references;
mod uses;

use std::cell::{Cell, OnceCell};

pub use conditions::Conditional;
pub use effects::Effects;
pub use graph::CallGraph;
pub use guards::Unguarded;
pub use origins::Origin;
pub use references::{Access, Name, ProgsNumber, Reference};
pub use uses::Use;

use super::Module;
use crate::isa::Instruction;
use reaching::{Accesses, Edges};

/// How many steps the walks may take: for any progs, and for each of its statements.
const BASE_STEPS: usize = 1 << 22;
const STEPS_PER_STATEMENT: usize = 64;
/// One question may take this share of those steps, so that it cannot starve the rest.
const SHARES: usize = 16;
/// Through how many helper functions a value is followed.
const MAX_HELPERS: usize = 8;

/// A statement, and the function that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Site {
    pub function: u32,
    pub statement: u32,
}

/// A call, as made on behalf of particular callers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    /// The statement that calls.
    pub site: Site,
    /// The call of the function that `site` is in, then the call of that one's caller, and so on, as far as it matters.
    pub callers: Vec<Site>,
    /// Whether the outermost function was entered by the host, by another progs or through a variable.
    pub from_outside: bool,
}

impl Call {
    /// The call at a statement, whoever its callers are.
    pub fn at(site: Site) -> Self {
        Self { site, callers: Vec::new(), from_outside: false }
    }

    /// The statement that supplies the constants, which is the one that a report should point to.
    pub fn outermost(&self) -> Site {
        self.callers.last().copied().unwrap_or(self.site)
    }

    /// Whether the two can be one and the same call.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.site == other.site && self.callers.iter().zip(&other.callers).all(|(own, theirs)| own == theirs)
    }
}

/// Answers questions about where the values of one progs come from, and where they go.
#[derive(Debug)]
pub struct Tracer<'a> {
    module: &'a Module,
    graph: CallGraph,
    accesses: OnceCell<Accesses>,
    edges: Vec<OnceCell<Edges>>,
    /// Where the system globals end.
    system_slots: u32,
    steps_left: Cell<usize>,
}

impl<'a> Tracer<'a> {
    /// Builds the call graph. The rest is worked out when it is asked for.
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            graph: CallGraph::new(module),
            accesses: OnceCell::new(),
            edges: vec![OnceCell::new(); module.progs().functions.len()],
            system_slots: module.game().system_globals().last().map_or(0, |(_, _, slot)| slot + 1),
            steps_left: Cell::new(budget(module)),
        }
    }

    /// The progs.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// Who calls whom.
    pub fn graph(&self) -> &CallGraph {
        &self.graph
    }

    /// Keeps the call graph alone.
    pub fn into_graph(self) -> CallGraph {
        self.graph
    }

    /// How many arguments the call at a statement passes.
    pub fn argument_count(&self, site: Site) -> usize {
        self.instruction(site).meaning().call_arguments().unwrap_or(0).into()
    }

    fn instruction(&self, site: Site) -> &'a Instruction {
        &self.module.code()[site.statement as usize]
    }

    /// Gives a test of whether the question that starts now is still within its share.
    fn allowance(&self) -> impl Fn() -> bool {
        let floor = self.steps_left.get().saturating_sub(budget(self.module) / SHARES);
        move || self.steps_left.get() >= floor
    }

    /// Takes steps from the budget, if it has that many.
    fn spend(&self, steps: usize) -> Option<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop)
    }
}

fn budget(module: &Module) -> usize {
    BASE_STEPS + STEPS_PER_STATEMENT * module.code().len()
}
