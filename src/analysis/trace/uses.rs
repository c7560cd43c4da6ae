//! Follows the result of a call to where it is used.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::origins::type_of_kind;
use super::reaching::{Source, overwrites, passed_slot};
use super::tracer::{READ_STEPS, Tracer};
use super::{Call, Origin, Site};
use crate::analysis::Usage;
use crate::isa::{Comparison, Kind, MAX_ARGUMENTS, Meaning, RETURN_SLOT, Role};
use crate::value::Type;

/// One of the things that is done with a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    /// It is tested for truth, or compared with zero.
    Tested,
    /// It, or a comparison of it, decides the branch at this statement.
    Decides(Site),
    Called(Call),
    /// It is computed with, or stored, as a value of this type.
    As(Type),
    /// It is kept in the global with this slot.
    Kept(u32),
    /// It is stored in the field with this offset.
    InField(u32),
    /// It is this argument of a builtin, or of a call through a variable.
    Passed(Call, usize),
    /// It goes where it cannot be followed, such as an array.
    Lost,
}

/// A value that is in `slot` after the statement of `at`, or from the start of its function if it is a parameter.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Holder {
    slot: u32,
    at: Call,
    is_parameter: bool,
    /// Whether it is only the outcome of a test of the value.
    is_outcome: bool,
    /// Whether it has been copied as a single word, and so is at most one component of a vector that holds it.
    is_one_word: bool,
}

/// Where a walk starts, and how far it goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// After a statement, and on through variables.
    Whole,
    /// After a statement, and up to variables.
    Nearest,
    /// At a function's start, and up to variables.
    Parameter,
}

struct Walk<'a> {
    tracer: &'a Tracer<'a>,
    /// The nearest come first, in case not all can be followed.
    pending: VecDeque<Holder>,
    /// Whether it follows a value into the variables that it is kept in.
    enters_variables: bool,
    seen: HashSet<Holder>,
    uses: Vec<Use>,
    /// These two are as in the holder that is being followed.
    is_outcome: bool,
    is_one_word: bool,
}

impl Tracer<'_> {
    pub(crate) fn uses(&self, call: &Call) -> Vec<Use> {
        self.follow_forward(RETURN_SLOT, call.clone(), Extent::Whole)
    }

    /// Like [`Self::uses`], short of what becomes of the variables that the result is kept in.
    pub(crate) fn nearest_uses(&self, call: &Call) -> Vec<Use> {
        self.follow_forward(RETURN_SLOT, call.clone(), Extent::Nearest)
    }

    /// What is done with the value that a statement writes to `slot`.
    pub(crate) fn uses_after(&self, site: Site, slot: u32) -> Vec<Use> {
        self.follow_forward(slot, Call::at(site), Extent::Whole)
    }

    /// What a function does with the parameter in `slot`, short of what becomes of the variables that it is kept in.
    pub(crate) fn parameter_uses(&self, function: u32, slot: u32) -> Vec<Use> {
        self.follow_forward(slot, Call::at(Site::entry(self.module, function)), Extent::Parameter)
    }

    fn follow_forward(&self, slot: u32, at: Call, extent: Extent) -> Vec<Use> {
        let (pending, seen, uses) = Default::default();
        let mut walk = Walk {
            tracer: self,
            pending,
            seen,
            uses,
            is_outcome: false,
            is_one_word: false,
            enters_variables: extent == Extent::Whole,
        };
        walk.hold(slot, at, extent == Extent::Parameter);
        let may_go_on = self.within_share();
        while let Some(holder) = walk.pending.pop_front() {
            let known = walk.uses.len();
            (walk.is_outcome, walk.is_one_word) = (holder.is_outcome, holder.is_one_word);
            if !may_go_on() || walk.follow(&holder).is_none() {
                walk.uses.push(Use::Lost);
                break;
            }
            if holder.is_outcome {
                walk.uses.extract_if(known.., |found| !matches!(found, Use::Decides(_))).for_each(drop);
            }
        }
        walk.uses
    }
}

impl Walk<'_> {
    fn hold(&mut self, slot: u32, at: Call, is_parameter: bool) {
        let holder = Holder { slot, at, is_parameter, is_outcome: self.is_outcome, is_one_word: self.is_one_word };
        if self.seen.insert(holder.clone()) {
            self.pending.push_back(holder);
        }
    }

    fn follow(&mut self, holder: &Holder) -> Option<()> {
        let (tracer, Holder { slot, at, .. }) = (self.tracer, holder);
        let (function, slot) = (at.site.function, *slot);
        let own = if holder.is_parameter { Source::Entry } else { Source::Statement(at.site.statement) };
        let is_variable = tracer.is_variable(function, slot);
        if tracer.module.usage(slot).contains(Usage::ADDRESSED) {
            self.uses.push(Use::Lost);
        }
        if is_variable {
            self.uses.push(Use::Kept(slot));
            // Every function reads `self`.
            if !self.enters_variables || tracer.is_system_global(slot) {
                self.uses.push(Use::Lost);
                return Some(());
            }
        }
        let readers = if is_variable { tracer.readers(slot).to_vec() } else { self.local_readers(holder)? };
        for site in readers {
            let sources = tracer.sources(site, slot)?;
            if site.function == function && sources.contains(&own) {
                self.read(slot, Call { site, ..at.clone() })?;
            } else if is_variable && sources.iter().any(|source| !matches!(source, Source::Statement(_))) {
                self.read(slot, Call::at(site))?;
            }
        }
        Some(())
    }

    /// Most values die within their block, and then the rest of the function need not be searched.
    fn local_readers(&self, Holder { slot, at, is_parameter, .. }: &Holder) -> Option<Vec<Site>> {
        let (tracer, function, code) = (self.tracer, at.site.function, self.tracer.module.code());
        let blocks = tracer.module.blocks(function);
        let rest = at.site.statement + 1..blocks[tracer.block_at(at.site) as usize].end;
        let death = rest.clone().find(|&statement| overwrites(&code[statement as usize], *slot));
        let own_block = death.filter(|_| !is_parameter).map(|death| rest.start..death + 1);
        let searched = own_block.as_ref().map_or(blocks, std::slice::from_ref);
        tracer.spend(searched.iter().map(ExactSizeIterator::len).sum())?;
        let reads = |&statement: &u32| {
            let instruction = &code[statement as usize];
            instruction.roles().iter().any(|&(role, first)| first == *slot && role.words_read() > 0)
                || (0..MAX_ARGUMENTS).map_while(|index| passed_slot(instruction, index)).any(|passed| passed == *slot)
        };
        Some(searched.iter().cloned().flatten().filter(reads).map(|statement| Site { function, statement }).collect())
    }

    fn read(&mut self, slot: u32, by: Call) -> Option<()> {
        let (module, instruction) = (self.tracer.module, self.tracer.instruction(by.site));
        let [a, b, c] = instruction.operands;
        // A result is no constant, though no statement writes it.
        let is_zero = |other| other != slot && module.constant(other) == Some(0);
        self.tracer.spend(READ_STEPS)?;
        match instruction.meaning() {
            Meaning::Assign(from, to) if from == to => {
                let outer = self.is_one_word;
                self.is_one_word |= from.words() == 1;
                self.hold(b + (slot - a), by, false);
                self.is_one_word = outer;
            }
            Meaning::If(..) => self.uses.extend([Use::Tested, Use::Decides(by.site)]),
            Meaning::Not(..) | Meaning::Compare(Comparison::And | Comparison::Or, ..) => {
                self.tested(c, by, Use::Tested)
            }
            Meaning::Compare(..) if is_zero(a) || is_zero(b) => self.tested(c, by, Use::Tested),
            // Compilers compare ints with the opcodes for entities and functions.
            Meaning::Compare(_, Kind::String, ..) => self.tested(c, by, Use::As(Type::String)),
            Meaning::Compare(_, Kind::Float, Kind::Float, _) => self.tested(c, by, Use::As(Type::Float)),
            Meaning::Compare(..) => self.tested(c, by, None),
            Meaning::Call(_) | Meaning::CallWith(_) => self.called(slot, &by),
            Meaning::Return => self.returned(by)?,
            Meaning::StoreField(_) if slot == c => self.uses.push(self.in_field(b)),
            Meaning::StorePointer(..) if slot == a => {
                for pointer in self.tracer.origins(&by, b) {
                    let made =
                        if let Origin::Computed(site) = pointer { Some(self.tracer.instruction(site)) } else { None };
                    let address = made.filter(|made| made.meaning() == Meaning::FieldAddress);
                    self.uses.push(address.map_or(Use::Lost, |address| self.in_field(address.operands[1])));
                }
            }
            Meaning::StoreGlobal(_) | Meaning::State => self.uses.push(Use::Lost),
            _ => self.uses.extend(instruction.roles().into_iter().filter_map(|operand| match operand {
                (Role::Read(Kind::Vector), first) if first == slot && self.is_one_word => Some(Use::As(Type::Float)),
                (Role::Read(kind), first) if first == slot => type_of_kind(kind).map(Use::As),
                _ => None,
            })),
        }
        Some(())
    }

    fn tested(&mut self, outcome: u32, by: Call, found: impl Into<Option<Use>>) {
        self.uses.extend(found.into());
        let outer = std::mem::replace(&mut self.is_outcome, true);
        self.hold(outcome, by, false);
        self.is_outcome = outer;
    }

    fn in_field(&self, slot: u32) -> Use {
        self.tracer.module.constant(slot).map_or(Use::Lost, Use::InField)
    }

    fn called(&mut self, slot: u32, call: &Call) {
        let (tracer, instruction) = (self.tracer, self.tracer.instruction(call.site));
        if instruction.operands[0] == slot {
            self.uses.push(Use::Called(call.clone()));
        }
        let callee = tracer.graph.callee(call.site).filter(|&callee| tracer.module.has_code(callee));
        for index in (0..MAX_ARGUMENTS).filter(|&index| passed_slot(instruction, index) == Some(slot)) {
            let Some(function) = callee else {
                self.uses.push(Use::Passed(call.clone(), index));
                continue;
            };
            match (tracer.module.parameter_slots(function).nth(index), call.enter(Site::entry(tracer.module, function)))
            {
                (Some(slots), Some(inside)) => self.hold(slots.start, inside, true),
                _ => self.uses.push(Use::Lost),
            }
        }
    }

    fn returned(&mut self, by: Call) -> Option<()> {
        if let Some(caller) = by.caller() {
            self.hold(RETURN_SLOT, caller, false);
            return Some(());
        }
        let callers = self.tracer.graph.callers(by.site.function);
        if self.tracer.has_outside_callers(by.site.function) {
            self.uses.push(Use::Lost);
        }
        self.tracer.spend(callers.len())?;
        callers.iter().for_each(|&site| self.hold(RETURN_SLOT, Call::at(site), false));
        Some(())
    }
}
