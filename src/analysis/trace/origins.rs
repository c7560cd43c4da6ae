//! Follows a value back to where it was made.

use foldhash::HashSet;

use super::reaching::{Source, passed_slot};
use super::site::{Call, MAX_HELPERS, Site};
use super::tracer::{READ_STEPS, Tracer};
use crate::analysis::Usage;
use crate::isa::{Kind, MAX_ARGUMENTS, Meaning, RESERVED_SLOTS, RETURN_SLOT, Role, argument_slot};
use crate::value::Type;

/// How many sets of callers one call is told apart for.
const MAX_CALLS: usize = 1 << 14;

/// One of the things that a value can be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Origin {
    /// What the global in this slot holds at the start. The host or another progs may have set it, if it has a name.
    Constant(u32),
    /// The result of a builtin, or of a call through a variable.
    Result(Call),
    /// An argument of a function that is called from outside.
    Argument {
        function: u32,
        index: usize,
    },
    /// What this statement computes or loads.
    Computed(Site),
    /// An argument that its call left out.
    Omitted,
    Unknown,
}

/// A read of a global, on behalf of some callers.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Read {
    slot: u32,
    by: Call,
    /// Whether the callers lead back to those of the call that was asked about.
    is_anchored: bool,
}

struct Walk<'a> {
    tracer: &'a Tracer<'a>,
    /// Whether an int and the float made from it count as one value.
    through_conversions: bool,
    /// Whether it stops at variables, and at callers that the question does not name.
    is_shallow: bool,
    pending: Vec<Read>,
    seen: HashSet<Read>,
    origins: Vec<Origin>,
    /// Whether the answer depends on a caller that the question left open.
    needs_caller: bool,
}

impl<'a> Tracer<'a> {
    pub(crate) fn argument(&self, call: &Call, index: usize) -> Vec<Origin> {
        self.walk(false).argument(call, index).origins
    }

    /// Like [`Self::argument`], but an int and the float made from it count as one value.
    pub(super) fn number_argument(&self, call: &Call, index: usize) -> Vec<Origin> {
        self.walk(true).argument(call, index).origins
    }

    /// Like [`Self::argument`], but it gives a variable or a parameter itself, and not all that is assigned to it.
    /// That is enough to tell a type, and far quicker.
    pub(crate) fn nearest_origins(&self, call: &Call, index: usize) -> Vec<Origin> {
        Walk { is_shallow: true, ..self.walk(false) }.argument(call, index).origins
    }

    /// What the global in `slot` can hold just before the statement of `by`, which need not be a call.
    pub(crate) fn origins(&self, by: &Call, slot: u32) -> Vec<Origin> {
        let mut walk = self.walk(false);
        walk.read(slot, by.clone(), true);
        walk.run().origins
    }

    /// Like [`Self::origins`], but it stops where [`Self::nearest_origins`] does.
    pub(crate) fn nearest_origins_of(&self, by: &Call, slot: u32) -> Vec<Origin> {
        let mut walk = Walk { is_shallow: true, ..self.walk(false) };
        walk.read(slot, by.clone(), true);
        walk.run().origins
    }

    pub(crate) fn callees(&self, call: &Call) -> Vec<Origin> {
        self.origins(call, self.instruction(call.site).operands[0])
    }

    /// Tells a call apart by its callers, as far as the given arguments come from them.
    pub(crate) fn split_by_callers(&self, site: Site, arguments: impl Iterator<Item = usize> + Clone) -> Vec<Call> {
        let (mut calls, mut pending) = (Vec::new(), vec![Call::at(site)]);
        while let Some(call) = pending.pop() {
            let function = call.outermost().function;
            let callers = self.graph.callers(function);
            let is_recursive = call.callers.iter().chain([&site]).filter(|s| s.function == function).count() > 1;
            let may_split = call.callers.len() < MAX_HELPERS && calls.len() + pending.len() + callers.len() < MAX_CALLS;
            let needs_caller = |index| self.walk(true).argument(&call, index).needs_caller;
            if !may_split || is_recursive || !arguments.clone().any(needs_caller) {
                calls.push(call);
                continue;
            }
            let on_behalf_of = |&caller| Call { callers: [&call.callers[..], &[caller]].concat(), ..call.clone() };
            pending.extend(callers.iter().rev().map(on_behalf_of));
            if self.has_outside_callers(function) {
                calls.push(Call { from_outside: true, ..call });
            }
        }
        calls
    }

    /// The type of a value, where the progs tells it.
    pub(crate) fn type_of(&self, origin: &Origin) -> Option<Type> {
        match *origin {
            Origin::Constant(slot) => self.graph.declared_type(slot),
            Origin::Argument { function, index } => Some(self.module.parameters(function).get(index)?.declared?.1),
            Origin::Computed(site) => match self.instruction(site).meaning() {
                Meaning::Binary(.., kind) => type_of_kind(kind),
                Meaning::Dot => Some(Type::Float),
                // Compilers load ints and pointers with the opcodes of other types, and anything as a vector.
                Meaning::LoadField(kind @ (Kind::Float | Kind::String | Kind::Entity | Kind::Function)) => {
                    let offset = self.module.constant(self.instruction(site).operands[1])?;
                    let mut declared = self.module.fields().iter().filter(|field| field.offset == offset);
                    type_of_kind(kind).filter(|&ty| {
                        self.spend(self.module.fields().len() / 8).is_some() && declared.any(|field| field.ty == ty)
                    })
                }
                _ => None,
            },
            Origin::Result(_) | Origin::Omitted | Origin::Unknown => None,
        }
    }

    pub(super) fn has_outside_callers(&self, function: u32) -> bool {
        self.graph.callers(function).is_empty() || self.graph.is_mentioned(function)
    }

    fn walk(&'a self, through_conversions: bool) -> Walk<'a> {
        let (pending, seen, origins) = Default::default();
        Walk { tracer: self, through_conversions, is_shallow: false, pending, seen, origins, needs_caller: false }
    }
}

/// The type that only values of this kind have. Ints are left out, as pointers are computed with the same opcodes.
pub(super) fn type_of_kind(kind: Kind) -> Option<Type> {
    match kind {
        Kind::Float => Some(Type::Float),
        Kind::Vector => Some(Type::Vector),
        Kind::String => Some(Type::String),
        Kind::Entity => Some(Type::Entity),
        Kind::Field => Some(Type::Field),
        Kind::Function => Some(Type::Function),
        _ => None,
    }
}

impl Walk<'_> {
    fn argument(mut self, call: &Call, index: usize) -> Self {
        self.passed(call.clone(), index, 0, true);
        self.run()
    }

    fn run(mut self) -> Self {
        let may_go_on = self.tracer.within_share();
        while let Some(read) = self.pending.pop() {
            if !may_go_on() || self.follow(&read).is_none() {
                self.origins.push(Origin::Unknown);
                break;
            }
        }
        self.origins.sort_unstable();
        self.origins.dedup();
        self
    }

    fn read(&mut self, slot: u32, by: Call, is_anchored: bool) {
        let read = Read { slot, by, is_anchored };
        if self.seen.insert(read.clone()) {
            self.pending.push(read);
        }
    }

    fn passed(&mut self, call: Call, index: usize, word: u32, is_anchored: bool) {
        match passed_slot(self.tracer.instruction(call.site), index) {
            Some(slot) => self.read(slot + word, call, is_anchored),
            None => self.origins.push(Origin::Omitted),
        }
    }

    fn follow(&mut self, read: &Read) -> Option<()> {
        let (tracer, slot) = (self.tracer, read.slot);
        let usage = tracer.module.usage(slot);
        tracer.spend(READ_STEPS)?;
        if usage.contains(Usage::ADDRESSED) && (usage.contains(Usage::WRITTEN) || tracer.module.initial(slot) == 0) {
            self.origins.push(Origin::Unknown);
        }
        if !(RETURN_SLOT..RESERVED_SLOTS).contains(&slot) && !usage.contains(Usage::WRITTEN) {
            self.origins.push(Origin::Constant(slot));
            return Some(());
        }
        for source in tracer.sources(read.by.site, slot)? {
            match source {
                Source::Statement(statement) => {
                    let by = Call { site: Site { statement, ..read.by.site }, ..read.by.clone() };
                    self.written(slot, by, read.is_anchored)?;
                }
                _ if tracer.is_variable(read.by.site.function, slot) => self.variable(slot)?,
                _ => self.at_entry(read)?,
            }
        }
        Some(())
    }

    /// A variable is taken to be assigned before it is read, unless it starts with a value of its own.
    fn variable(&mut self, slot: u32) -> Option<()> {
        let tracer = self.tracer;
        if self.is_shallow || tracer.module.initial(slot) != 0 || tracer.is_system_global(slot) {
            self.origins.push(Origin::Constant(slot));
        }
        if self.is_shallow {
            return Some(());
        }
        tracer.spend(tracer.writers(slot).len())?;
        tracer.writers(slot).iter().try_for_each(|&site| self.written(slot, Call::at(site), false))
    }

    fn written(&mut self, slot: u32, by: Call, is_anchored: bool) -> Option<()> {
        let instruction = self.tracer.instruction(by.site);
        let [a, b, _] = instruction.operands;
        match instruction.meaning() {
            Meaning::Assign(from, to) if from == to => self.read(a + (slot - b), by, is_anchored),
            Meaning::Assign(..) | Meaning::Convert(..) if self.through_conversions => self.read(a, by, is_anchored),
            Meaning::Call(_) | Meaning::CallWith(_) if slot >= argument_slot(0) => self.origins.push(Origin::Unknown),
            Meaning::Call(_) | Meaning::CallWith(_) => self.returned(slot - RETURN_SLOT, by, is_anchored)?,
            _ => self.origins.push(Origin::Computed(by.site)),
        }
        Some(())
    }

    fn returned(&mut self, word: u32, call: Call, is_anchored: bool) -> Option<()> {
        let (tracer, module) = (self.tracer, self.tracer.module);
        let Some(function) = tracer.graph.callee(call.site).filter(|&callee| module.has_code(callee)) else {
            self.origins.push(Origin::Result(call));
            return Some(());
        };
        let Some(inside) = call.enter(Site::entry(module, function)) else {
            self.origins.push(Origin::Unknown);
            return Some(());
        };
        tracer.spend(module.blocks(function).len())?;
        for statement in module.blocks(function).iter().map(|block| block.end - 1) {
            let last = &module.code()[statement as usize];
            // A function that only falls off its end names the null word.
            if let (Meaning::Return, (Role::ReadAny, slot @ 1..)) = (last.meaning(), last.roles()[0]) {
                self.read(slot + word, Call { site: Site { function, statement }, ..inside.clone() }, is_anchored);
            } else if last.meaning() == Meaning::Return {
                self.origins.push(Origin::Constant(0));
            }
        }
        Some(())
    }

    fn at_entry(&mut self, read: &Read) -> Option<()> {
        let (tracer, function, slot) = (self.tracer, read.by.site.function, read.slot);
        let passed_on = (0..MAX_ARGUMENTS).map(|index| argument_slot(index)..argument_slot(index + 1)).enumerate();
        let mut parameters = tracer.module.parameter_slots(function).enumerate().chain(passed_on);
        let Some((index, slots)) = parameters.find(|(_, slots)| slots.contains(&slot)) else {
            let is_local = tracer.module.locals(function).contains(&slot);
            // A local that starts at zero is taken to be assigned before it is read.
            if !is_local || tracer.module.initial(slot) != 0 {
                self.origins.push(if is_local { Origin::Constant(slot) } else { Origin::Unknown });
            }
            return Some(());
        };
        let word = slot - slots.start;
        if let Some(caller) = read.by.caller() {
            self.passed(caller, index, word, read.is_anchored);
            return Some(());
        }
        self.needs_caller |= read.is_anchored;
        if self.is_shallow || tracer.has_outside_callers(function) {
            self.origins.push(Origin::Argument { function, index });
        }
        if !read.by.from_outside && !self.is_shallow {
            tracer.spend(tracer.graph.callers(function).len())?;
            tracer.graph.callers(function).iter().for_each(|&site| self.passed(Call::at(site), index, word, false));
        }
        Some(())
    }
}
