//! Shows the collector of strings what a function holds in registers while it calls.
//!
//! Registers have no types, and those of native code cannot be searched. So a value that may be a string, and that is
//! still needed as one after a call, is also written to a *root*. Both engines write the same roots, so they collect
//! the same strings.

use fixedbitset::FixedBitSet;

use super::Kind;
use super::ir::{Body, Inst, Place, Step};
use super::liveness::Liveness;

/// Adds the writes to roots, and counts the roots. It follows the optimiser.
pub(super) fn keep_strings(body: &mut Body) {
    let mut kept = needed_after_calls(body);
    kept.intersect_with(&copied_in(body));
    if kept.is_clear() {
        return;
    }
    let registers: Vec<usize> = kept.ones().collect();
    for step in std::mem::take(&mut body.steps) {
        body.steps.push(step);
        for register in copied_to(body, &step.inst) {
            if let Ok(root) = registers.binary_search(&register) {
                let inst = Inst::Keep { root: root as u32, src: Place::Register(register as u32) };
                body.steps.push(Step { inst, ..step });
            }
        }
    }
    body.roots = registers.len() as u32;
}

/// The registers whose values are copied or read as text after some call.
fn needed_after_calls(body: &Body) -> FixedBitSet {
    let mut needed = FixedBitSet::with_capacity(body.registers.len());
    let crossing = (0..).zip(&body.registers).filter(|(_, register)| register.written && register.crosses_call);
    needed.extend(crossing.map(|(index, _)| index));
    if !needed.is_clear()
        && let Some(mut liveness) = Liveness::of(body, &[], may_read_string)
    {
        needed.clear();
        for step in body.steps.iter().rev() {
            if step.inst.calls() {
                needed.union_with(&liveness.here);
            }
            liveness.cross(&step.inst);
        }
    }
    needed
}

/// Whether an instruction may do more with an operand of this kind than compute with it.
fn may_read_string(inst: &Inst, place: Place, kind: Kind) -> bool {
    match *inst {
        Inst::Move { .. } | Inst::Service { .. } => true,
        Inst::StoreField { src: string, .. } | Inst::Store { src: string, .. } | Inst::Load { pointer: string, .. } => {
            place == string
        }
        _ => kind == Kind::String,
    }
}

/// The registers that some instruction copies a value to.
fn copied_in(body: &Body) -> FixedBitSet {
    body.steps.iter().flat_map(|step| copied_to(body, &step.inst)).collect()
}

/// The registers that an instruction gives a value which is neither computed nor constant.
fn copied_to(body: &Body, inst: &Inst) -> std::ops::Range<usize> {
    let copies = match *inst {
        Inst::Move { kind, src, .. } => (0..kind.words()).any(|word| body.constant(src.word(word)).is_none()),
        _ => matches!(inst, Inst::LoadField { .. } | Inst::Load { .. } | Inst::Service { .. }),
    };
    match inst.written() {
        Some((Place::Register(first), kind)) if copies => first as usize..(first + kind.words()) as usize,
        _ => 0..0,
    }
}
