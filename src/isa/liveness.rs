//! Which registers hold a value that is still needed.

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
    counts: Counts,
}

/// Whether an instruction's use of an operand makes that live.
type Counts = fn(&Inst, Place, Kind) -> bool;

impl Liveness {
    /// Solves the function, unless that would take long.
    pub fn of(body: &Body, shown: &[u32], counts: Counts) -> Option<Self> {
        let registers = body.registers.len();
        if registers.saturating_mul(body.steps.len()) > MAX_BITS {
            return None;
        }
        let empty = FixedBitSet::with_capacity(registers);
        let mut at_return = empty.clone();
        at_return.extend(shown.iter().map(|&register| register as usize));
        let mut liveness = Self { at_label: vec![empty.clone(); body.labels as usize], here: empty, at_return, counts };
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
        if let Some((Place::Register(first), kind)) = inst.written() {
            self.here.remove_range(first as usize..(first + kind.words()) as usize);
        }
        inst.for_each_read(|place, kind| {
            if let Place::Register(first) = place
                && (self.counts)(inst, place, kind)
            {
                self.here.insert_range(first as usize..(first + kind.words()) as usize);
            }
        });
        false
    }
}
