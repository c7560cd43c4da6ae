//! Generates the chains of mutators' hooks.
//!
//! A hooked function's value is given to a dispatcher, so that stored copies are caught too, and its code moves to a new
//! value. The dispatcher calls through a variable. As each mutator starts, its `parent__NAME` takes what that variable
//! holds, and the variable takes its wrapper. So one that is left out costs nothing, and wrappers call each other directly.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::arguments::{ArgumentCounts, Calls};
use super::assembler::Code;
use super::error::{Diagnostics, Reason};
use super::image::{Image, Pool, Word};
use super::inputs::Found;
use super::placer::Placer;
use super::system::System;
use crate::analysis::trace::{Access, Site};
use crate::isa::Opcode::{AND_F, EQ_FNC, NOT_F};
use crate::isa::RETURN_SLOT;
use crate::link::mutator::{Chain, HostEvent, Target};
use crate::link::{ProgsId, Unit};
use crate::value::Type;

/// The place that one progs' raw hooks have in a chain, under the wrappers of later ones.
#[derive(Clone, Copy, Debug)]
struct HookPoint {
    /// The variable that they take for the function's global.
    variable: u32,
    /// The function's own value, and that of the whole chain, which its global gets once it has a raw hook.
    own: u32,
    whole: u32,
}

/// What is decided about a chain before any code is copied.
#[derive(Debug)]
pub(super) struct PreparedChain<'a> {
    calls: Calls<'a>,
    /// The hook points, each with how many wrappers are under it, in ascending order.
    hook_points: Vec<(usize, HookPoint)>,
}

/// What the chains need of the start-up code, and of the code that looks their functions up.
#[derive(Debug, Default)]
pub(super) struct Chains {
    pub counts: ArgumentCounts,
    /// By the progs that hooks and the word of the plan that it hooks.
    hook_points: HashMap<(ProgsId, u32), HookPoint>,
    /// What each progs copies, from and to, to attach its hooks.
    attachments: HashMap<ProgsId, Vec<(u32, u32)>>,
    /// What is copied before anything is loaded.
    pub events: Vec<(u32, u32)>,
    /// The function value of the dispatcher of each host event that generated code raises.
    host_events: HashMap<HostEvent, u32>,
    /// For each progs that generated code asks about, the variable that is set once its hooks are attached.
    attached: HashMap<ProgsId, u32>,
    /// The hook points' variables with their names, and the function values that they may hold.
    pub variables: Vec<(Vec<u8>, u32)>,
    pub values: Vec<u32>,
}

impl PreparedChain<'_> {
    /// The values of the functions that the chain hooks.
    pub(super) fn function_values(&self, placer: &mut Placer) -> Vec<u32> {
        let (inputs, functions) = (placer.inputs, self.calls.chain.functions.iter());
        functions.map(|&(progs, index)| placer.function_value(inputs.unit(progs), index)).collect()
    }
}

impl Chains {
    /// Gives the function value that will run the chain of a host event. Any other such chain is refused.
    pub(super) fn reserve_for(&mut self, image: &mut Image, event: HostEvent) -> u32 {
        *self.host_events.entry(event).or_insert_with(|| image.reserve(format!("event_{}", event.name())))
    }

    fn reserved_for(&self, chain: &Chain) -> Option<u32> {
        let Target::Host(event) = chain.target else { return None };
        self.host_events.get(&event).copied()
    }

    pub(super) fn prepare<'a>(
        &mut self,
        placer: &mut Placer<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Vec<PreparedChain<'a>> {
        let (inputs, mut prepared) = (placer.inputs, Vec::new());
        for chain in &inputs.chains {
            let is_raised = !chain.raisers.is_empty() || self.reserved_for(chain).is_some();
            if let (Target::Host(event), false) = (&chain.target, is_raised) {
                for link in chain.wrappers.iter().chain(&chain.listeners) {
                    let unit = inputs.unit(link.progs);
                    let site = Site::entry(&unit.module, link.hook.function);
                    diagnostics.refuse(unit, site, Reason::HostEvent { event: event.name() });
                }
            } else if is_raised || !chain.functions.is_empty() {
                let calls = self.counts.count_arguments(inputs, chain);
                prepared.push(PreparedChain { calls, hook_points: self.place_raw_hooks(placer, chain) });
            }
        }
        self.counts.count_messages(inputs);
        prepared
    }

    /// Raw hooks that are outside the whole chain need no hook point: they find the dispatcher in the function's global.
    fn place_raw_hooks(&mut self, placer: &mut Placer, chain: &Chain) -> Vec<(usize, HookPoint)> {
        let (inputs, survey) = (placer.inputs, placer.survey);
        let mut attachers: BTreeSet<(usize, ProgsId, u32)> = BTreeSet::new();
        let Some(&(progs, function)) = chain.functions.first() else { return Vec::new() };
        let owner = inputs.unit(progs);
        for (&(caller, _), request) in survey.requests.iter().filter(|(_, request)| request.access == Access::Write) {
            if survey.scope(caller, request.number).iter().any(|unit| unit.id == progs) {
                let slots = request.names.symbols(&owner.module).into_iter().map(|(_, symbol)| symbol.slot);
                let under = chain.wrappers.iter().filter(|link| inputs.precedes(link.progs, caller)).count();
                let hooked = slots.filter(|&slot| inputs.function_in(owner, slot) == Some(function));
                attachers.extend(hooked.map(|slot| (under, caller, owner.word(slot))));
            }
        }
        if attachers.first().is_none_or(|&(under, ..)| under == chain.wrappers.len() && chain.listeners.is_empty()) {
            return Vec::new();
        }
        let (own, whole) =
            (placer.function_value(owner, function), placer.image.reserve([b"all_", &*chain.name].concat()));
        self.values.push(whole);
        let mut hook_points: Vec<(usize, HookPoint)> = Vec::new();
        for (under, caller, word) in attachers {
            if hook_points.last().is_none_or(|&(last, _)| last != under) {
                let variable = placer.image.allocate(1);
                self.variables.push(([&*chain.name, format!(" {under}").as_bytes()].concat(), variable));
                hook_points.push((under, HookPoint { variable, own, whole }));
            }
            self.hook_points.insert((caller, word), hook_points[hook_points.len() - 1].1);
        }
        hook_points
    }

    fn hook_point(&self, caller: &Unit, (owner, symbol): Found) -> Option<HookPoint> {
        self.hook_points.get(&(caller.id, owner.word(symbol.slot))).copied()
    }

    pub(super) fn has_hook_points(&self, caller: &Unit) -> bool {
        self.hook_points.keys().any(|&(progs, _)| progs == caller.id)
    }

    /// Like the builtin, this leaves a constant as it is.
    pub(super) fn write_symbol(&self, placer: &mut Placer, code: &mut Code, caller: &Unit, found: Found, value: u32) {
        let (owner, symbol) = found;
        if owner.module.usage(symbol.slot).is_settable() {
            let global = placer.place_symbol(owner, symbol);
            let Some(point) = self.hook_point(caller, found) else {
                return code.copy(symbol.ty, value, global);
            };
            // Calls through the global reach a raw hook from now on, even if no mutator is on.
            let test = placer.image.temporary();
            code.copy(Type::Function, value, point.variable);
            code.when_true(EQ_FNC, global, placer.image.function(point.own), test, |code| {
                code.copy(Type::Function, placer.image.function(point.whole), global);
            });
        }
    }

    /// The global that a read finds. `is_displaced` asks for the part of a chain that is under the caller's raw hooks.
    pub(super) fn read_symbol(&self, placer: &mut Placer, caller: &Unit, found: Found, is_displaced: bool) -> u32 {
        match self.hook_point(caller, found).filter(|_| is_displaced) {
            Some(point) => point.variable,
            None => placer.place_symbol(found.0, found.1),
        }
    }

    /// The code of the functions that it hooks must have been copied.
    pub(super) fn generate(&mut self, placer: &mut Placer, system: &System, prepared: &PreparedChain) {
        let (calls, chain) = (&prepared.calls, prepared.calls.chain);
        let values = prepared.function_values(placer);
        let originals: Vec<u32> = values.iter().map(|&value| placer.displace(value)).collect();
        let innermost = self.counts.innermost(placer, calls, originals.first().copied());
        // A global that holds the outermost function so far.
        let mut head = placer.image.function(innermost);
        let (mut is_constant, mut is_open) = (true, false);
        let mut hook_points = prepared.hook_points.iter().peekable();
        for under in 0..=chain.wrappers.len() {
            if let Some((_, point)) = hook_points.next_if(|&&(at, _)| at == under) {
                placer.image.progs.globals[point.variable as usize] = self.value_for(placer, chain, head, is_constant);
                (head, is_constant, is_open) = (point.variable, false, false);
            }
            let Some(link) = chain.wrappers.get(under) else { break };
            if !is_open {
                let below = self.value_for(placer, chain, head, is_constant);
                (head, is_constant, is_open) = (placer.image.variable(Word::Function(below)), false, true);
            }
            let copies = self.counts.attach_wrapper(placer, calls, link, head);
            self.attachments.entry(link.progs).or_default().extend(copies);
        }

        let raised = (!chain.raisers.is_empty()).then(|| placer.image.reserve([b"event_", &*chain.name].concat()));
        let raised = raised.or(self.reserved_for(chain));
        match prepared.hook_points.first() {
            None => values.iter().chain(&raised).for_each(|&value| self.dispatch(placer, system, chain, value, head)),
            Some(&(_, HookPoint { whole, .. })) => {
                self.dispatch(placer, system, chain, whole, head);
                values.iter().for_each(|&value| self.define_stored(placer, chain, value, whole, innermost));
            }
        }
        for (&(progs, slot), raised) in chain.raisers.iter().zip(raised.into_iter().cycle()) {
            let copy = (placer.image.function(raised), placer.storage(placer.inputs.unit(progs), slot));
            self.events.push(copy);
        }
    }

    /// A function value that runs whatever a global holds at the time.
    fn value_for(&mut self, placer: &mut Placer, chain: &Chain, global: u32, is_constant: bool) -> u32 {
        let value = match is_constant {
            true => placer.image.progs.globals[global as usize],
            false => {
                let mut code = Code::default();
                code.tail_call(global, chain.arguments);
                placer.image.add([b"rest_", &*chain.name].concat(), code)
            }
        };
        self.values.push(value);
        value
    }

    /// A value that was stored before a raw hook passes that hook by, unless a mutator makes it run the whole chain.
    fn define_stored(&mut self, placer: &mut Placer, chain: &Chain, value: u32, whole: u32, innermost: u32) {
        let mut code = Code::default();
        let locals = take_arguments(placer, &mut code, chain);
        for link in chain.wrappers.iter().chain(&chain.listeners) {
            let whole = placer.image.function(whole);
            code.when(self.attached_flag(placer, link.progs), |code| code.tail_call(whole, chain.arguments));
        }
        code.tail_call(placer.image.function(innermost), chain.arguments);
        placer.image.define_with_arguments(value, code, chain.arguments, locals);
    }

    /// The variable that is set once a progs' hooks are attached.
    fn attached_flag(&mut self, placer: &mut Placer, progs: ProgsId) -> u32 {
        *self.attached.entry(progs).or_insert_with(|| placer.image.allocate(1))
    }

    pub(super) fn attach_hooks(&mut self, placer: &mut Placer, code: &mut Code, unit: &Unit) {
        for (from, to) in self.attachments.remove(&unit.id).unwrap_or_default() {
            code.copy(Type::Function, from, to);
        }
        if let Some(&flag) = self.attached.get(&unit.id) {
            code.copy(Type::Float, placer.image.number(1.0), flag);
        }
    }

    /// Defines a function value that calls what `head` holds, and then each listener that is attached.
    fn dispatch(&mut self, placer: &mut Placer, system: &System, chain: &Chain, value: u32, head: u32) {
        let mut code = Code::default();
        if chain.listeners.is_empty() {
            let locals = take_arguments(placer, &mut code, chain);
            code.tail_call(head, chain.arguments);
            return placer.image.define_with_arguments(value, code, chain.arguments, locals);
        }
        let context = system.context(placer);
        let (argument_words, context_words) =
            (3 * chain.arguments as u32, context.iter().map(|(ty, _)| ty.words()).sum::<u32>());
        let first = placer.image.pool(Pool::Locals, argument_words + 3 + context_words);
        let (result, test, zero) = (first + argument_words, placer.image.temporary(), placer.image.number(0.0));
        code.restore_arguments(first, 0..chain.arguments);
        code.call(head, chain.arguments);
        code.copy(Type::Vector, RETURN_SLOT, result);
        let kept = code.save(&context, result + 3);
        for link in &chain.listeners {
            let listener = placer.hook_function(link);
            code.when(self.attached_flag(placer, link.progs), |code| {
                code.restore_arguments(first, 0..chain.arguments);
                // A function that returns nothing may leave the last result where it is.
                code.copy(Type::Float, zero, RETURN_SLOT);
                code.call(listener, chain.arguments);
                code.op(NOT_F, result, 0, test);
                code.when_true(AND_F, test, RETURN_SLOT, test, |code| code.copy(Type::Vector, RETURN_SLOT, result));
                code.restore(&kept);
            });
        }
        code.leave_with(result);
        placer.image.define_with_arguments(value, code, chain.arguments, first..result + 3 + context_words);
    }
}

/// Starts a function that only passes a chain's arguments on. It declares them, so that it can be hooked in turn.
fn take_arguments(placer: &mut Placer, code: &mut Code, chain: &Chain) -> Range<u32> {
    let words = 3 * chain.arguments as u32;
    let first = placer.image.pool(Pool::Locals, words);
    code.restore_arguments(first, 0..chain.arguments);
    first..first + words
}
