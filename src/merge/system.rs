//! The system globals of plain addons: what the engine writes is seen by every progs, and what QuakeC assigns is not.
//!
//! Most are never assigned, and are simply the base's. The others get a copy that generated code keeps up.

use std::ops::Range;

use super::assembler::{Code, Saved};
use super::host::system_globals;
use super::image::Pool;
use super::placer::Placer;
use crate::analysis::{Symbol, Usage};
use crate::isa::Opcode::OR_F;
use crate::isa::RETURN_SLOT;
use crate::link::Unit;
use crate::value::Type;

/// The starts of the names of the system globals that are written together.
const AXES: &str = "v_";
const TRACE: &str = "trace_";
pub(super) const PARMS: &str = "parm";
pub(super) const FRAME_TIME: &str = "frametime";
pub(super) const RETOUCH: &str = "force_retouch";
const RECIPIENT: &str = "msg_entity";

/// A builtin that uses system globals.
struct Effect {
    numbers: &'static [u32],
    arguments: usize,
    reads: Option<&'static str>,
    writes: Option<&'static str>,
}

const EFFECTS: [Effect; 10] = [
    // makevectors, vectorvectors; rotatevectorsbyangle; rotatevectorsbyvectors; gettaginfo; aim
    Effect { numbers: &[1, 432], arguments: 1, reads: None, writes: Some(AXES) },
    Effect { numbers: &[235], arguments: 1, reads: Some(AXES), writes: Some(AXES) },
    Effect { numbers: &[236], arguments: 3, reads: Some(AXES), writes: Some(AXES) },
    Effect { numbers: &[452], arguments: 2, reads: None, writes: Some(AXES) },
    Effect { numbers: &[44], arguments: 2, reads: Some(AXES), writes: None },
    // traceline; tracetoss; tracebox
    Effect { numbers: &[16], arguments: 4, reads: None, writes: Some(TRACE) },
    Effect { numbers: &[64], arguments: 2, reads: None, writes: Some(TRACE) },
    Effect { numbers: &[90], arguments: 6, reads: None, writes: Some(TRACE) },
    // setspawnparms; WriteByte and its kin
    Effect { numbers: &[78], arguments: 1, reads: None, writes: Some(PARMS) },
    Effect { numbers: &[52, 53, 54, 55, 56, 57, 58, 59, 280, 456], arguments: 2, reads: Some(RECIPIENT), writes: None },
];

/// A plain addon's own copy of a system global.
#[derive(Clone, Copy, Debug)]
struct OwnCopy<'a> {
    name: &'a [u8],
    unit: &'a Unit,
    own: Symbol,
    base_slot: u32,
}

#[derive(Debug, Default)]
pub(super) struct System<'a> {
    copies: Vec<OwnCopy<'a>>,
}

impl<'a> System<'a> {
    pub(super) fn new(placer: &mut Placer<'a>) -> Self {
        let (inputs, survey) = (placer.inputs, placer.survey);
        let (base, mut system) = (inputs.base(), Self::default());
        let assigns = |unit: &Unit, symbol: Symbol| {
            let is_written = |slot| unit.module.usage(slot).intersects(Usage::WRITTEN | Usage::ADDRESSED);
            symbol.slots().any(|slot| is_written(slot) || survey.is_set_by_name(unit, slot))
        };
        for (name, theirs) in system_globals(&base.module).filter(|(_, symbol)| symbol.ty != Type::Function) {
            let declared = inputs.units().filter_map(|unit| Some((unit, unit.module.global(name)?)));
            let (sharers, others): (Vec<_>, Vec<_>) = declared
                .filter(|(_, own)| own.ty == theirs.ty)
                .partition(|(unit, own)| unit.word(own.slot) == theirs.slot);
            let is_assigned = sharers.into_iter().any(|(unit, own)| assigns(unit, own));
            for (unit, own) in others {
                let is_used = |slot| unit.module.usage(slot).contains(Usage::READ) || survey.is_named(unit, slot);
                if !is_assigned && !assigns(unit, own) && !own.shared {
                    placer.aliases.extend(own.slots().map(|slot| unit.word(slot)).zip(theirs.slot..));
                } else if assigns(unit, own) || own.slots().any(is_used) {
                    system.copies.push(OwnCopy { name, unit, own, base_slot: theirs.slot });
                }
            }
        }
        system
    }

    pub(super) fn has_copies(&self, group: &str) -> bool {
        self.copies.iter().any(|copy| copy.name.starts_with(group.as_bytes()))
    }

    /// Copies the system globals with these names from the base to the addons.
    pub(super) fn publish(&self, placer: &mut Placer, code: &mut Code, is_wanted: impl Fn(&[u8]) -> bool) {
        for copy in self.copies.iter().filter(|copy| is_wanted(copy.name)) {
            code.copy(copy.own.ty, copy.base_slot, placer.storage(copy.unit, copy.own.slot));
        }
    }

    /// Publishes what the engine has written since the last frame.
    pub(super) fn start_frame(&self, placer: &mut Placer, code: &mut Code) {
        self.publish(placer, code, |name| name == FRAME_TIME.as_bytes());
        // The engine writes this one only while it counts down.
        if let Some(copy) = self.copies.iter().find(|copy| copy.name == RETOUCH.as_bytes()) {
            let (before, test) = (placer.image.allocate(1), placer.image.temporary());
            code.when_true(OR_F, copy.base_slot, before, test, |code| {
                self.publish(placer, code, |name| name == copy.name);
            });
            code.copy(Type::Float, copy.base_slot, before);
        }
    }

    /// The globals that are restored after a listener: `self`, `other`, `v_*` and `trace_*`, and the copies of those.
    pub(super) fn context(&self, placer: &mut Placer) -> Vec<(Type, u32)> {
        let is_restored = |name: &[u8]| {
            name == b"self" || name == b"other" || [AXES, TRACE].iter().any(|group| name.starts_with(group.as_bytes()))
        };
        let own = system_globals(&placer.inputs.base().module).filter(|&(name, _)| is_restored(name));
        let mut words: Vec<u32> = own.flat_map(|(_, symbol)| symbol.slots()).collect();
        for copy in self.copies.iter().filter(|copy| is_restored(copy.name)) {
            let first = placer.storage(copy.unit, copy.own.slot);
            words.extend(first..first + copy.own.ty.words());
        }
        words.sort_unstable();
        // Three words that lie together are moved by one statement, whatever their types.
        let pieces = words.chunk_by(|&word, &next| word + 1 == next).flat_map(|run| run.chunks(3));
        pieces
            .flat_map(|piece| match *piece {
                [first, _, _] => vec![(Type::Vector, first)],
                _ => piece.iter().map(|&word| (Type::Entity, word)).collect(),
            })
            .collect()
    }

    /// Copies what a listener may change to the locals of a function that has no others. Gives each copy.
    pub(super) fn save_context(&self, placer: &mut Placer, code: &mut Code) -> (Saved, Range<u32>) {
        let context = self.context(placer);
        let words = context.iter().map(|(ty, _)| ty.words()).sum();
        let first = placer.image.pool(Pool::Locals, words);
        (code.save(&context, first), first..first + words)
    }

    /// Wraps each declaration of a builtin that writes a global of which there are copies, or reads its caller's.
    pub(super) fn wrap_builtins(&self, placer: &mut Placer) {
        for effect in &EFFECTS {
            for (unit, value) in placer.declarations_of(effect.numbers) {
                self.wrap_builtin(placer, unit, value, effect);
            }
        }
    }

    fn wrap_builtin(&self, placer: &mut Placer, unit: &Unit, value: u32, effect: &Effect) {
        let is_in = |group: Option<&str>, name: &[u8]| group.is_some_and(|group| name.starts_with(group.as_bytes()));
        let copies = self.copies.iter().copied();
        let lent: Vec<OwnCopy> =
            copies.filter(|copy| copy.unit.id == unit.id && is_in(effect.reads, copy.name)).collect();
        if lent.is_empty() && !effect.writes.is_some_and(|group| self.has_copies(group)) {
            return;
        }
        let (mut code, builtin) = (Code::default(), placer.image.displace(value));
        let kept: Vec<u32> = lent.iter().map(|copy| placer.image.allocate(copy.own.ty.words())).collect();
        for (copy, &kept) in lent.iter().zip(&kept) {
            code.copy(copy.own.ty, copy.base_slot, kept);
            code.copy(copy.own.ty, placer.storage(unit, copy.own.slot), copy.base_slot);
        }
        code.call(placer.image.function(builtin), effect.arguments);
        for (copy, &kept) in lent.iter().zip(&kept).filter(|(copy, _)| !is_in(effect.writes, copy.name)) {
            code.copy(copy.own.ty, kept, copy.base_slot);
        }
        self.publish(placer, &mut code, |name| is_in(effect.writes, name));
        code.leave_with(RETURN_SLOT);
        placer.image.define(value, code);
    }
}
