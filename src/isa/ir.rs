//! The intermediate representation that both engines run: one linked function as a list of instructions.

use super::probe::Probe;
use super::{Kind, Operation, Relation};

/// Where a value is. One of several words continues in the places that follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// A word that belongs to one call of the function, and that nothing else can see.
    Register(u32),
    /// A global, by its byte address.
    Global(u32),
}

impl Place {
    pub(crate) const fn word(self, words: u32) -> Self {
        match self {
            Self::Register(register) => Self::Register(register + words),
            Self::Global(address) => Self::Global(address + 4 * words),
        }
    }

    /// Whether a value of `kind` here shares a word with one of `other_kind` at `other`.
    pub(crate) fn overlaps(self, kind: Kind, other: Self, other_kind: Kind) -> bool {
        (0..kind.words()).any(|word| (0..other_kind.words()).any(|theirs| self.word(word) == other.word(theirs)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldRef {
    /// The field at this word, which is known to lie inside entity memory for any entity.
    Fixed(u32),
    /// The field whose number this place holds.
    Variable(Place),
}

/// `a relation b`, or its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub relation: Relation,
    pub kind: Kind,
    pub a: Place,
    pub b: Place,
    pub negated: bool,
}

impl Condition {
    pub(crate) const fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

/// Rare work that the runtime does for either engine. It takes two words and gives one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Service {
    /// Sets aside those locals of the function `a` that live in memory.
    SaveLocals,
    /// Undoes the last [`Self::SaveLocals`], which was for the function `a`, and each [`Self::Reserve`] since.
    RestoreLocals,
    /// A pointer to `a` words of stack.
    Reserve,
    /// A float from 0 to 1.
    Random,
    /// The string `a` without its first `b` bytes.
    TextOffset,
    /// How many bytes into the string `b` the string `a` starts.
    TextDistance,
    /// Reports it if the entity `a` has been removed. `b` is the statement that uses it, among those of all progs.
    CheckEntity,
    /// Faults, because the opcode `a` needs a system definition that the progs lacks.
    Unsupported,
    /// Puts the [question](super::scrutiny::Question) `b` about `a` to the VM's referee.
    Referee,
}

pub(crate) type Label = u32;

/// One instruction. It reads all of its operands before it writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inst {
    Label(Label),
    /// Goes forward.
    Jump(Label),
    /// Goes forward if the condition holds.
    Branch {
        condition: Condition,
        to: Label,
    },
    /// Goes back, which nothing else does, and takes `cost` from the loop budget.
    Loop {
        to: Label,
        cost: u32,
    },
    Move {
        kind: Kind,
        dst: Place,
        src: Place,
    },
    /// An operation with one operand ignores `b`.
    Compute {
        operation: Operation,
        dst: Place,
        a: Place,
        b: Place,
    },
    /// Writes 1 or 0, as a float or an int.
    Test {
        condition: Condition,
        kind: Kind,
        dst: Place,
    },
    LoadField {
        kind: Kind,
        dst: Place,
        entity: Place,
        field: FieldRef,
    },
    StoreField {
        kind: Kind,
        entity: Place,
        field: FieldRef,
        src: Place,
    },
    FieldAddress {
        dst: Place,
        entity: Place,
        field: FieldRef,
    },
    /// Reads at `pointer + index * kind.step()`.
    Load {
        kind: Kind,
        dst: Place,
        pointer: Place,
        index: Place,
    },
    /// Writes at `pointer + index * kind.step()`.
    Store {
        kind: Kind,
        pointer: Place,
        index: Place,
        src: Place,
    },
    /// Faults unless `index` is one of the `count` ints from `first` on.
    CheckIndex {
        index: Place,
        first: i32,
        count: u32,
    },
    Service {
        service: Service,
        dst: Place,
        a: Place,
        b: Place,
    },
    /// The arguments and the result travel in their globals.
    Call {
        callee: Place,
        arguments: u8,
    },
    /// Copies a word that may be a string to one of the call's roots, where the collector of strings sees it.
    Keep {
        root: u32,
        src: Place,
    },
    Probe(Probe),
    Return,
}

impl Inst {
    /// Visits each place that it names and reads.
    pub(crate) fn for_each_read(&self, mut visit: impl FnMut(Place, Kind)) {
        let mut field_of = |entity: Place, field: FieldRef| {
            visit(entity, Kind::Entity);
            if let FieldRef::Variable(place) = field {
                visit(place, Kind::Field);
            }
        };
        match *self {
            Self::LoadField { entity, field, .. } | Self::FieldAddress { entity, field, .. } => field_of(entity, field),
            Self::StoreField { kind, entity, field, src } => {
                field_of(entity, field);
                visit(src, kind);
            }
            Self::Branch { condition, .. } | Self::Test { condition, .. } => {
                visit(condition.a, condition.kind);
                visit(condition.b, condition.kind);
            }
            Self::Move { kind, src, .. } => visit(src, kind),
            Self::Compute { operation, a, b, .. } => {
                let (_, a_kind, b_kind) = operation.signature();
                visit(a, a_kind);
                b_kind.into_iter().for_each(|kind| visit(b, kind));
            }
            Self::Load { pointer: a, index: b, .. } | Self::Service { a, b, .. } => {
                visit(a, Kind::Int);
                visit(b, Kind::Int);
            }
            Self::Store { kind, pointer, index, src } => {
                visit(pointer, Kind::Int);
                visit(index, Kind::Int);
                visit(src, kind);
            }
            Self::CheckIndex { index, .. } => visit(index, Kind::Int),
            Self::Keep { src, .. } => visit(src, Kind::Float),
            Self::Call { callee, .. } => visit(callee, Kind::Function),
            Self::Label(_) | Self::Jump(_) | Self::Loop { .. } | Self::Probe(_) | Self::Return => {}
        }
    }

    /// The place that it names and writes.
    pub(crate) fn written(&self) -> Option<(Place, Kind)> {
        let mut copy = *self;
        copy.written_mut().map(|(place, kind)| (*place, kind))
    }

    pub(super) fn written_mut(&mut self) -> Option<(&mut Place, Kind)> {
        match self {
            Self::Move { kind, dst, .. }
            | Self::Test { kind, dst, .. }
            | Self::LoadField { kind, dst, .. }
            | Self::Load { kind, dst, .. } => Some((dst, *kind)),
            Self::Compute { operation, dst, .. } => Some((dst, operation.signature().0)),
            Self::FieldAddress { dst, .. } | Self::Service { dst, .. } => Some((dst, Kind::Int)),
            _ => None,
        }
    }

    pub(crate) fn target(&self) -> Option<Label> {
        match *self {
            Self::Jump(to) | Self::Branch { to, .. } | Self::Loop { to, .. } => Some(to),
            _ => None,
        }
    }

    pub(crate) fn falls_through(&self) -> bool {
        !matches!(self, Self::Jump(_) | Self::Loop { .. } | Self::Return)
    }

    /// Whether other code runs before the next instruction.
    pub(crate) fn calls(&self) -> bool {
        matches!(self, Self::Call { .. } | Self::Service { .. })
    }

    /// Whether it may write globals that it does not name.
    pub(crate) fn clobbers_globals(&self) -> bool {
        matches!(self, Self::Store { .. }) || self.calls()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub inst: Inst,
    pub statement: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Register {
    /// Its value until it is first written.
    pub initial: u32,
    /// Whether anything writes it. If nothing does, it is a constant.
    pub written: bool,
    /// Whether its value is needed after some label.
    pub crosses_label: bool,
    /// Whether its value is needed after some call.
    pub crosses_call: bool,
}

/// A function. No path reads a register that is not constant before it writes it, or runs off the end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub steps: Vec<Step>,
    pub registers: Vec<Register>,
    /// The registers that hold each word of the arguments throughout, for a backtrace.
    pub arguments: Vec<u32>,
    pub labels: u32,
    pub roots: u32,
    /// What a call takes from the loop budget. It is 0 for a small function that neither loops nor calls, and then
    /// the call does not count towards the depth either.
    pub entry_cost: u32,
}

impl Body {
    /// The value of a word that never changes.
    pub(crate) fn constant(&self, place: Place) -> Option<u32> {
        let Place::Register(register) = place else { return None };
        self.registers.get(register as usize).filter(|register| !register.written).map(|register| register.initial)
    }

    /// How many steps it has without its probes and roots, so that those change no decision to compile or inline.
    pub(crate) fn size(&self) -> usize {
        self.steps.iter().filter(|step| !matches!(step.inst, Inst::Probe(_) | Inst::Keep { .. })).count()
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    /// Adds registers in a row, and gives the first.
    pub(super) fn new_registers(&mut self, initial: &[u32], written: bool) -> Place {
        let first = Place::Register(self.registers.len() as u32);
        self.registers.extend(initial.iter().map(|&initial| Register { initial, written, ..Register::default() }));
        first
    }
}
