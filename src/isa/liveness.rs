//! Which registers hold a value that is still needed.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::Kind;
use super::ir::{Body, Inst, Place};

/// The most bits that the sets of one function may take. A function that needs more is not optimised.
const MAX_BITS: usize = 1 << 28;
/// How many passes the sets get to settle. Compiled code needs as many as its loops are deep.
const MAX_PASSES: usize = 24;

/// The live registers at each label, and at one point that moves backwards through the code.
pub(super) struct Liveness {
    pub at_label: Vec<FixedBitSet>,
    pub here: FixedBitSet,
    /// The registers that a backtrace shows, which are live from when they are written.
    at_return: FixedBitSet,
    effect: Effect,
}

/// Makes of the set after an instruction the set before it, leaving aside where it jumps.
type Effect = fn(&Inst, &mut FixedBitSet);

impl Liveness {
    /// Solves the function, unless that would take long.
    pub fn of(body: &Body) -> Option<Self> {
        let mut at_return = FixedBitSet::with_capacity(body.registers.len());
        at_return.extend(body.arguments.iter().map(|&register| register as usize));
        Self::solve(body, at_return, |inst, live| {
            inst.written().into_iter().for_each(|(place, kind)| live.remove_range(registers_of(place, kind)));
            inst.for_each_read(|place, kind| live.insert_range(registers_of(place, kind)));
        })
    }

    /// Like [`Self::of`], for another meaning of live.
    pub fn solve(body: &Body, at_return: FixedBitSet, effect: Effect) -> Option<Self> {
        if at_return.len().saturating_mul(body.steps.len()) > MAX_BITS {
            return None;
        }
        let empty = FixedBitSet::with_capacity(at_return.len());
        let mut liveness = Self { at_label: vec![empty.clone(); body.labels as usize], here: empty, at_return, effect };
        let loops = body.steps.iter().any(|step| matches!(step.inst, Inst::Loop { .. }));
        for _ in 0..MAX_PASSES {
            let changed = body.steps.iter().rev().fold(false, |changed, step| liveness.cross(&step.inst) | changed);
            if !(changed && loops) {
                return Some(liveness);
            }
        }
        None
    }

    /// Moves from after an instruction to before it, and tells whether that changed a label's set.
    pub fn cross(&mut self, inst: &Inst) -> bool {
        match *inst {
            Inst::Label(label) => {
                let label = label as usize;
                if self.at_label.len() <= label {
                    self.at_label.resize(label + 1, FixedBitSet::new());
                }
                let changed = self.at_label[label] != self.here;
                self.at_label[label].clone_from(&self.here);
                return changed;
            }
            Inst::Jump(to) => self.here.clone_from(&self.at_label[to as usize]),
            Inst::Loop { to, .. } => {
                self.here.clone_from(&self.at_label[to as usize]);
                self.here.union_with(&self.at_return);
            }
            Inst::Branch { to, .. } => self.here.union_with(&self.at_label[to as usize]),
            Inst::Return => self.here.clone_from(&self.at_return),
            _ => {}
        }
        (self.effect)(inst, &mut self.here);
        false
    }
}

/// The registers that a value takes, if it is not in memory.
pub(super) fn registers_of(place: Place, kind: Kind) -> Range<usize> {
    match place {
        Place::Register(first) => first as usize..(first + kind.words()) as usize,
        Place::Global(_) => 0..0,
    }
}
