//! Copies functions into the merged progs: all of the base's, and those of the addons that something refers to.

use std::ops::Range;

use foldhash::HashMap;

use super::assembler::{Code, Label};
use super::engines::Compatibility;
use super::error::Reason;
use super::events::{provide_numbers, provide_sending};
use super::externs::ExternCall;
use super::host::{Service, multiprogs_builtin};
use super::image::{Pool, Word};
use super::layout::{extent, frame, operands};
use super::lookup::Lookups;
use super::merger::Merger;
use super::placer::Placer;
use super::slow_arrays::{needed_blocks, switch_leads_to};
use crate::analysis::trace::Site;
use crate::analysis::{CopiedWords, Usage};
use crate::isa::lower::{AdaptedCall, Argument};
use crate::isa::{Meaning, RESERVED_SLOTS, Role, argument_slot};
use crate::link::{ProgsId, Unit};
use crate::value::Type;

/// The function that is being copied: where its blocks and its pooled globals are.
struct Body<'a> {
    unit: &'a Unit,
    labels: HashMap<u32, Label>,
    /// There are none unless its progs is packed.
    copied: Option<CopiedWords<'a>>,
    /// Its parameters and locals, and the first of them in the merged progs.
    frame: (Range<u32>, u32),
    /// Its temporaries in ascending order, and the first of them in the merged progs.
    temporaries: (Vec<u32>, u32),
}

impl<'a> Body<'a> {
    fn new(placer: &mut Placer, code: &mut Code, unit: &'a Unit, function: u32) -> Self {
        let labels = unit.module.blocks(function).iter().map(|block| (block.start, code.label())).collect();
        if !placer.is_packed(unit) {
            return Self { unit, labels, copied: None, frame: (0..0, 0), temporaries: (Vec::new(), 0) };
        }
        let (module, frame) = (&unit.module, frame(&unit.module, function));
        let first_local = match frame.start {
            _ if frame.is_empty() => 0,
            // A frame among the arguments, which no compiler makes, is left there.
            first if first < RESERVED_SLOTS => first,
            first if placer.is_stored(unit, first) => placer.storage(unit, first),
            _ => placer.image.pool(Pool::Locals, frame.len() as u32),
        };
        let is_temporary = |slot: u32| {
            let is_written = module.usage(slot).contains(Usage::WRITTEN);
            slot >= RESERVED_SLOTS && is_written && !frame.contains(&slot) && !placer.is_stored(unit, slot)
        };
        let spans = operands(module, function).map(|(.., span)| span);
        let mut temporaries: Vec<u32> = spans.filter(|span| is_temporary(span.start)).flatten().collect();
        temporaries.sort_unstable();
        temporaries.dedup();
        let first_temporary = placer.image.pool(Pool::Temporaries, temporaries.len() as u32);
        let copied = Some(module.copied_words(function));
        Self { unit, labels, copied, frame: (frame, first_local), temporaries: (temporaries, first_temporary) }
    }

    fn operand(&self, Merger { placer, diagnostics, .. }: &mut Merger, site: Site, position: usize) -> u32 {
        let Self { unit, copied, frame: (frame, first_local), temporaries: (temporaries, first_temporary), .. } = self;
        let (role, slot) = unit.module.code()[site.statement as usize].roles()[position];
        if slot < RESERVED_SLOTS {
            return slot;
        }
        let Some(copied) = copied.as_ref().filter(|_| role != Role::Array) else { return placer.storage(unit, slot) };
        let words = extent(&unit.module, site, position, copied);
        if !placer.is_stored(unit, slot) && unit.module.usage(slot).contains(Usage::WRITTEN) {
            return match frame.contains(&slot) {
                true => first_local + (slot - frame.start),
                false => first_temporary + temporaries.partition_point(|&other| other < slot) as u32,
            };
        }
        let (owner, first) = placer.home(unit, slot);
        let is_apart = |word: u32| matches!(placer.home(unit, slot + word), (other, at) if (other.id, at) != (owner.id, first + word));
        if role != Role::ReadAny && (1..words).any(is_apart) {
            diagnostics.refuse(unit, site, Reason::SplitVector);
        }
        placer.place(unit, slot, words)
    }
}

/// Copies code, and expands the calls of multiprogs builtins in it.
pub(super) struct Copier<'a> {
    /// It is shown each statement that is copied.
    pub compatibility: Compatibility<'a>,
    lookups: Lookups,
}

impl<'a> Copier<'a> {
    pub(super) fn new(compatibility: Compatibility<'a>) -> Self {
        Self { compatibility, lookups: Lookups::default() }
    }

    /// Adds everything that has been referred to, and what that refers to.
    pub(super) fn copy_pending(&mut self, merger: &mut Merger<'a>) {
        while let Some((unit, function, value)) = merger.placer.next_to_copy() {
            self.copy_function(merger, unit, function, value);
        }
    }

    pub(super) fn copy_function(&mut self, merger: &mut Merger<'a>, unit: &'a Unit, function: u32, value: u32) {
        let (module, mut code, blocks) = (&unit.module, Code::default(), needed_blocks(&unit.module, function));
        if blocks.is_empty() {
            return replace_builtin(merger, unit, function, value);
        }
        let body = Body::new(&mut merger.placer, &mut code, unit, function);
        let entry = module.progs().functions[function as usize].entry as u32;
        if blocks[0].start != entry {
            code.goto(body.labels[&entry]);
        }
        let is_shortened = blocks.len() < module.blocks(function).len();
        for block in blocks {
            code.place(body.labels[&block.start]);
            for statement in block.clone() {
                match is_shortened.then(|| switch_leads_to(module, statement)).flatten() {
                    Some(next) => code.goto(body.labels[&next]),
                    None => self.copy_statement(merger, &mut code, &body, Site { function, statement }),
                }
            }
        }
        let placer = &mut merger.placer;
        if placer.is_packed(unit) {
            // Parameters that a compiler left out of the count are not restored, and old games rely on that.
            let (frame, first_local) = &body.frame;
            let is_pooled = !frame.is_empty() && !placer.is_stored(unit, frame.start);
            let locals =
                if is_pooled { frame.len() as u32 } else { module.progs().functions[function as usize].locals };
            let record = &mut placer.image.progs.functions[value as usize];
            (record.first_local, record.locals) = (*first_local, locals);
            record.param_count = module.parameter_slots(function).count() as i32;
        }
        placer.image.define(value, code);
    }

    fn copy_statement(&mut self, merger: &mut Merger<'a>, code: &mut Code, body: &Body<'a>, site: Site) {
        let (unit, instruction) = (body.unit, &body.unit.module.code()[site.statement as usize]);
        if instruction.is_call() {
            let count = |Merger { placer, precaches, .. }: &mut Merger, code: &mut Code, change| {
                let lent = precaches.as_ref().filter(|precaches| precaches.is_lent(unit, site));
                lent.inspect(|precaches| precaches.count_lent_call(&mut placer.image, code, change));
            };
            count(merger, code, 1.0);
            self.copy_call(merger, code, body, site);
            return count(merger, code, -1.0);
        }
        self.compatibility.check_statement(&mut merger.diagnostics, unit, site);
        let mut operands = [0; 3];
        for (position, (role, operand)) in instruction.roles().into_iter().enumerate() {
            match role {
                Role::Unused => {}
                Role::Number => operands[position] = operand,
                Role::Jump => code.aim(position, body.labels[&operand]),
                _ => operands[position] = body.operand(merger, site, position),
            }
        }
        if unit.id != ProgsId::BASE && matches!(instruction.meaning(), Meaning::LoadGlobal(_) | Meaning::StoreGlobal(_))
        {
            merger.diagnostics.refuse(unit, site, Reason::ComputedGlobal { opcode: instruction.opcode });
        }
        let [a, b, c] = operands;
        code.op(instruction.opcode, a, b, c);
    }

    fn copy_call(&mut self, merger: &mut Merger<'a>, code: &mut Code, body: &Body<'a>, site: Site) {
        let (unit, instruction) = (body.unit, &body.unit.module.code()[site.statement as usize]);
        let (request, adapted) =
            (merger.placer.survey.requests.get(&(unit.id, site)), unit.adapted_call(site.statement));
        let mut operand =
            |position: usize| instruction.roles()[position].0.is_global().then(|| body.operand(merger, site, position));
        // Hexen II's calls have their first arguments as operands.
        let arguments = [1, 2].map(&mut operand);
        if request.is_some() || adapted.is_some() {
            for (index, argument) in arguments.into_iter().enumerate() {
                argument.inspect(|&argument| code.copy(Type::Vector, argument, argument_slot(index)));
            }
        }
        if let Some(request) = request {
            return ExternCall { unit, site, request }.expand(merger, &mut self.lookups, code);
        }
        let function = operand(0).unwrap_or(0);
        let Merger { placer, chains, diagnostics, .. } = merger;
        self.compatibility.check_statement(diagnostics, unit, site);
        chains.counts.announce(placer, code, unit, site);
        match adapted {
            Some(AdaptedCall { moves, count }) => {
                for &(to, from) in moves {
                    let from = match from {
                        Argument::Passed(from) => argument_slot(from),
                        Argument::Number(number) => placer.image.constant(&[number.to_bits(), 0, 0].map(Word::Bits)),
                    };
                    code.copy(Type::Vector, from, argument_slot(to));
                }
                code.call(function, usize::from(*count));
            }
            None => code.op(instruction.opcode, function, arguments[0].unwrap_or(0), arguments[1].unwrap_or(0)),
        }
    }
}

/// Gives code to a declaration of a builtin that no engine is to be asked for.
fn replace_builtin(merger: &mut Merger, unit: &Unit, function: u32, value: u32) {
    let Placer { image, inputs, .. } = &mut merger.placer;
    // No code that is left calls a multiprogs builtin.
    if multiprogs_builtin(&unit.module, function).is_some() {
        let mut code = Code::default();
        code.leave();
        image.progs.functions[value as usize].param_count = 0;
        image.define(value, code);
    } else if let Some(service) = Service::of(&unit.module, function) {
        let name = image.unique_name(&inputs.of(unit).label, format!("{service:?}").as_bytes());
        image.progs.functions[value as usize].name = name;
        match service {
            Service::SendMessage => provide_sending(merger, unit, value),
            Service::AddonNumber => provide_numbers(merger, unit, value),
        }
    }
}
