//! Carries a call's arguments along a chain of hooks.
//!
//! Plain bytecode cannot ask how many arguments a call passed. Where that matters, to a builtin or behind a wrapper that
//! declares too few, the caller says so in a variable.

use std::collections::BTreeSet;

use super::assembler::Code;
use super::host::{Service, passed_arguments};
use super::image::Word;
use super::inputs::Inputs;
use super::placer::Placer;
use crate::analysis::trace::Site;
use crate::isa::Opcode::{AND_F, EQ_F, GT_F, LE_F, NE_F};
use crate::link::mutator::{Chain, Link, Target};
use crate::link::{ProgsId, Unit};
use crate::value::Type;

/// The count of arguments after a call that did not give one.
pub(super) const UNCOUNTED: f32 = -1.0;

/// A chain, and how many arguments its calls pass. Only a builtin's calls are counted.
#[derive(Debug)]
pub(super) struct Calls<'a> {
    pub chain: &'a Chain,
    counts: BTreeSet<usize>,
}

#[derive(Debug, Default)]
pub(super) struct ArgumentCounts {
    /// The globals whose calls must say how many arguments they pass, by their words of the plan.
    counted: BTreeSet<u32>,
    /// The variable that they say it in.
    variable: Option<u32>,
}

impl ArgumentCounts {
    /// `send_message` has to know how many arguments it is given.
    pub(super) fn count_messages(&mut self, inputs: &Inputs) {
        for unit in inputs.units() {
            let sends = |&function: &u32| Service::of(&unit.module, function) == Some(Service::SendMessage);
            let calls = unit.module.functions().skip(1).filter(sends).flat_map(|own| inputs.graph(unit).callers(own));
            self.counted.extend(calls.map(|&site| unit.word(callee_slot(unit, site))));
        }
    }

    /// Finds how many arguments a builtin's calls pass, and has the calls say so where a shim needs to know.
    pub(super) fn count_arguments<'a>(&mut self, inputs: &Inputs, chain: &'a Chain) -> Calls<'a> {
        let parent = |link: &Link| Some((inputs.unit(link.progs), link.hook.parent?));
        let bypassed = chain.wrappers.iter().filter(|link| needs_bypass(inputs, chain, link)).filter_map(parent);
        self.counted.extend(bypassed.map(|(unit, slot)| unit.word(slot)));
        let mut counts = BTreeSet::new();
        if matches!(chain.target, Target::Builtin(_)) {
            let mut calls: Vec<(&Unit, Site)> = Vec::new();
            for &(progs, index) in &chain.functions {
                let unit = inputs.unit(progs);
                calls.extend(inputs.graph(unit).callers(index).iter().map(|&site| (unit, site)));
            }
            let is_hooked = |function| chain.functions.contains(&(ProgsId::BASE, function));
            let borrowed = inputs.units().flat_map(|unit| {
                let names = unit.game_names.iter();
                let hooked = names.filter(|bound| inputs.function_in(inputs.base(), bound.game).is_some_and(is_hooked));
                hooked.map(move |bound| (unit, bound.own.start))
            });
            for (unit, slot) in chain.wrappers.iter().filter_map(parent).chain(borrowed) {
                let sites = unit.module.functions().flat_map(|function| {
                    inputs.graph(unit).calls(function).iter().map(move |&(statement, _)| Site { function, statement })
                });
                calls.extend(sites.filter(|&site| callee_slot(unit, site) == slot).map(|site| (unit, site)));
            }
            counts.extend(calls.iter().map(|&(unit, site)| passed_arguments(unit, site)));
            counts.insert(chain.arguments);
            if counts.len() > 1 {
                self.counted.extend(calls.into_iter().map(|(unit, site)| unit.word(callee_slot(unit, site))));
            }
        }
        Calls { chain, counts }
    }

    pub(super) fn variable(&mut self, placer: &mut Placer) -> u32 {
        *self.variable.get_or_insert_with(|| placer.image.variable(Word::Bits(UNCOUNTED.to_bits())))
    }

    /// Precedes a call.
    pub(super) fn announce(&mut self, placer: &mut Placer, code: &mut Code, unit: &Unit, site: Site) {
        if self.counted.contains(&unit.word(callee_slot(unit, site))) {
            let count = placer.image.number(passed_arguments(unit, site) as f32);
            code.copy(Type::Float, count, self.variable(placer));
        }
    }

    /// The function value that a chain ends in.
    pub(super) fn innermost(
        &mut self,
        placer: &mut Placer,
        Calls { chain, counts }: &Calls,
        original: Option<u32>,
    ) -> u32 {
        let mut code = Code::default();
        match original {
            None => code.leave_with(placer.image.zeros()),
            Some(original) if counts.is_empty() => return original,
            Some(builtin) => {
                let builtin = placer.image.function(builtin);
                if counts.len() > 1 {
                    let count = placer.image.temporary();
                    code.copy(Type::Float, self.variable(placer), count);
                    code.copy(Type::Float, placer.image.number(UNCOUNTED), self.variable(placer));
                    for &fewer in counts.iter().filter(|&&other| other != chain.arguments) {
                        code.op(EQ_F, count, placer.image.number(fewer as f32), count + 1);
                        code.when(count + 1, |code| code.tail_call(builtin, fewer));
                    }
                }
                code.tail_call(builtin, chain.arguments);
            }
        }
        placer.image.add([b"end_", &*chain.name].concat(), code)
    }

    /// The copies that put a wrapper around what `head` holds.
    pub(super) fn attach_wrapper(
        &mut self,
        placer: &mut Placer,
        calls: &Calls,
        link: &Link,
        head: u32,
    ) -> Vec<(u32, u32)> {
        let Calls { chain, counts } = calls;
        let (unit, wrapper) = (placer.inputs.unit(link.progs), placer.hook_function(link));
        let Some(parent) = link.hook.parent.map(|slot| placer.storage(unit, slot)) else {
            return vec![(wrapper, head)];
        };
        if !needs_bypass(placer.inputs, chain, link) {
            return vec![(head, parent), (wrapper, head)];
        }
        // The entry keeps the arguments in locals that no other function has, so the exit finds the innermost call's.
        let (declared, is_counted) = (link.hook.parameters(&unit.module), counts.len() > 1);
        let (kept, below) = (placer.image.allocate(3 * chain.arguments as u32 + 1), placer.image.allocate(1));
        let (kept_count, passed, test) =
            (kept + 3 * chain.arguments as u32, self.variable(placer), placer.image.temporary());
        let (mut entry, mut exit) = (Code::default(), Code::default());
        let all = placer.image.number(chain.arguments as f32);
        entry.copy(Type::Float, all, kept_count);
        if is_counted {
            entry.op(NE_F, passed, placer.image.number(UNCOUNTED), test);
            entry.when(test, |code| code.copy(Type::Float, passed, kept_count));
        }
        entry.restore_arguments(kept, 0..declared);
        entry.tail_call(wrapper, declared);
        for index in declared..chain.arguments {
            exit.op(LE_F, passed, placer.image.number(index as f32), test);
            exit.when(test, |code| code.restore_arguments(kept, index..index + 1));
        }
        if is_counted {
            exit.op(GT_F, kept_count, passed, test);
            exit.op(GT_F, kept_count, placer.image.number(declared as f32), test + 1);
            exit.when_true(AND_F, test, test + 1, test, |code| code.copy(Type::Float, kept_count, passed));
        } else {
            exit.copy(Type::Float, placer.image.number(UNCOUNTED), passed);
        }
        exit.tail_call(below, chain.arguments);

        let value = placer.image.reserve([b"enter_", &*chain.name].concat());
        placer.image.define_with_arguments(value, entry, chain.arguments, kept..kept_count + 1);
        let exit = placer.image.generate([b"parent_", &*chain.name].concat(), exit);
        vec![(head, below), (exit, parent), (placer.image.function(value), head)]
    }
}

fn callee_slot(unit: &Unit, site: Site) -> u32 {
    unit.module.code()[site.statement as usize].operands[0]
}

/// Whether a wrapper declares too few parameters, so that the rest have to be carried past it.
fn needs_bypass(inputs: &Inputs, chain: &Chain, Link { progs, hook }: &Link) -> bool {
    let module = &inputs.unit(*progs).module;
    let is_builtin = matches!(chain.target, Target::Builtin(_));
    hook.parameters(module) < chain.arguments && (is_builtin || !hook.leaves_further_arguments(module))
}
