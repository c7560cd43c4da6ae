//! Generates what loads each addon: it gets its progs number and its `extern` functions, and its `FTE_init` runs.

use super::assembler::Code;
use super::image::{Image, Word};
use super::inputs::{Inputs, Presence};
use super::placer::Placer;
use crate::isa::Opcode::{ADD_F, EQ_F, GE_F, LT_F, SUB_F};
use crate::isa::argument_slot;
use crate::link::mutator::Origin;
use crate::link::{ProgsId, Relocation, Unit};
use crate::value::Type;
use crate::vm::ENGINE_VERSION;

#[derive(Debug)]
pub(super) struct Loaders {
    /// The global that holds how many progs are loaded.
    pub count: u32,
    /// For each progs, the global that holds its number, or -1 until it is loaded.
    numbers: Vec<u32>,
    /// For each progs, the function that loads it, once that is needed.
    loaders: Vec<Option<u32>>,
}

impl Loaders {
    pub(super) fn new(inputs: &Inputs, image: &mut Image) -> Self {
        let float = |number: f32| Word::Bits(number.to_bits());
        let count = image.variable(float(1.0));
        let mut numbers = vec![image.number(0.0)];
        for input in inputs.units().skip(1).map(|unit| inputs.of(unit)) {
            let number = *numbers.push_mut(image.variable(float(-1.0)));
            // It may have been loaded long after the map's start.
            if input.presence == Presence::Requested {
                image.save(number, &input.label, b"progs number");
            }
        }
        if inputs.units().any(|unit| inputs.of(unit).presence == Presence::Requested) {
            image.save(count, "merge", b"progs count");
        }
        Self { count, loaders: vec![None; numbers.len()], numbers }
    }

    pub(super) fn number(&self, unit: &Unit) -> u32 {
        self.numbers[unit.id.0 as usize]
    }

    /// Visits those of some progs whose numbers are below the global `count`, in the order of their hooks or in
    /// reverse. They are given in that order.
    pub(super) fn each_loaded(
        &self,
        placer: &mut Placer,
        code: &mut Code,
        units: Vec<&Unit>,
        count: u32,
        is_reversed: bool,
        mut visit: impl FnMut(&mut Placer, &mut Code, &Unit),
    ) {
        // Only a run tells what `addprogs` loads first. Where no manifest moves anything, the numbers give the order.
        let inputs = placer.inputs;
        let is_named = |unit: &&Unit| inputs.of(unit).addon.iter().any(|addon| addon.origin == Origin::Named);
        let unnamed = units.iter().position(is_named).unwrap_or(units.len());
        let goes_by_number = inputs.calls_addprogs() && units[..unnamed].is_sorted_by_key(|unit| unit.id);
        let (numbered, rest) = units.split_at(if goes_by_number { unnamed } else { 0 });
        let mut turns: Vec<&[&Unit]> = [numbered].into_iter().chain(rest.chunks(1)).collect();
        if is_reversed {
            turns.reverse();
        }
        let (test, zero, one) = (placer.image.temporary(), placer.image.number(0.0), placer.image.number(1.0));
        let is_number = |code: &mut Code, number: u32| {
            code.when_true(GE_F, number, zero, test, |code| code.op(LT_F, number, count, test));
        };
        for turn in turns {
            match *turn {
                [] => {}
                [unit] if unit.id == ProgsId::BASE => visit(placer, code, unit),
                [unit] => {
                    is_number(code, self.number(unit));
                    code.when(test, |code| visit(placer, code, unit));
                }
                _ => {
                    let (number, again) = (placer.image.allocate(1), code.label());
                    code.op(SUB_F, if is_reversed { count } else { one }, one, number);
                    code.place(again);
                    for &unit in turn {
                        code.when_true(EQ_F, self.number(unit), number, test, |code| visit(placer, code, unit));
                    }
                    code.op(if is_reversed { SUB_F } else { ADD_F }, number, one, number);
                    is_number(code, number);
                    code.goto_if(test, again);
                }
            }
        }
    }

    /// Gives a global that is true if a progs is loaded, unless it always is once the map has started.
    pub(super) fn test_loaded(&self, placer: &mut Placer, code: &mut Code, unit: &Unit) -> Option<u32> {
        (placer.inputs.of(unit).presence != Presence::Always).then(|| {
            let test = placer.image.temporary();
            code.op(GE_F, self.number(unit), placer.image.number(0.0), test);
            test
        })
    }

    /// A constant that holds the function which loads a progs, unless it is loaded, and returns its number.
    pub(super) fn loader(&mut self, placer: &mut Placer, unit: &Unit) -> u32 {
        if let Some(loader) = self.loaders[unit.id.0 as usize] {
            return loader;
        }
        let (mut code, test, one) = (Code::default(), placer.image.temporary(), placer.image.number(1.0));
        let (number, count) = (self.number(unit), self.count);
        if unit.id != ProgsId::BASE {
            code.when_true(GE_F, number, placer.image.number(0.0), test, |code| code.leave_with(number));
            code.copy(Type::Float, count, number);
            code.op(ADD_F, count, one, count);
            for &(slot, relocation) in &unit.relocations {
                if let Relocation::Extern(owner, theirs) = relocation {
                    let mut bound = placer.place(placer.inputs.unit(owner), theirs, 1);
                    if let Some(zeroing) = unit.zeroing.iter().find(|zeroing| zeroing.own == slot) {
                        let base = placer.inputs.base();
                        let name = base.module.function_name(placer.inputs.function_in(base, theirs).unwrap_or(0));
                        bound = pass_zeros(&mut placer.image, name, bound, zeroing.parameters);
                    }
                    code.copy(Type::Function, bound, placer.storage(unit, slot));
                }
            }
            for earlier in placer.inputs.units().filter(|other| other.module.global(b"nextaddon").is_some()) {
                code.op(SUB_F, number, one, test);
                code.op(EQ_F, self.number(earlier), test, test);
                code.when(test, |code| self.set_number(placer, code, earlier, b"nextaddon", number));
            }
            self.first_init(placer, &mut code, unit);
        }
        code.leave_with(number);
        let loader = placer.image.generate(format!("load_{}", placer.inputs.of(unit).label), code);
        *self.loaders[unit.id.0 as usize].insert(loader)
    }

    pub(super) fn first_init(&self, placer: &mut Placer, code: &mut Code, unit: &Unit) {
        self.set_number(placer, code, unit, b"thisprogs", self.number(unit));
        let version = placer.image.number(ENGINE_VERSION as f32);
        self.call_with_number(placer, code, unit, "FTE_init", version);
    }

    pub(super) fn call_with_number(&self, placer: &mut Placer, code: &mut Code, unit: &Unit, name: &str, number: u32) {
        let Some(symbol) = placer.function_symbol(unit, name.as_bytes()) else { return };
        let index = placer.inputs.function_in(unit, symbol.slot);
        let declared = index.and_then(|index| Some(unit.module.parameters(index).first()?.declared?.1));
        let function = placer.place_symbol(unit, symbol);
        code.when(function, |code| {
            self.convert_number(placer, code, number, declared.unwrap_or(Type::Float), argument_slot(0));
            code.call(function, 1);
        });
    }

    fn set_number(&self, placer: &mut Placer, code: &mut Code, unit: &Unit, name: &[u8], number: u32) {
        if let Some(symbol) = unit.module.global(name) {
            let global = placer.storage(unit, symbol.slot);
            self.convert_number(placer, code, number, symbol.ty, global);
        }
    }

    /// Stores a progs number in a declared type. No plain opcode makes an int, so each is tried.
    fn convert_number(&self, placer: &mut Placer, code: &mut Code, number: u32, ty: Type, to: u32) {
        if ty == Type::Float {
            return code.copy(ty, number, to);
        }
        for int in 0..=placer.inputs.units().count() as u32 {
            let test = placer.image.temporary();
            code.op(EQ_F, number, placer.image.number(int as f32), test);
            code.when(test, |code| code.copy(Type::Int, placer.image.constant(&[Word::Bits(int)]), to));
        }
    }
}

/// Generates what an engine can call, as a `think`, in place of a function that has parameters.
fn pass_zeros(image: &mut Image, name: &[u8], function: u32, parameters: usize) -> u32 {
    let mut code = Code::default();
    code.call_with(function, &vec![(Type::Vector, image.zeros()); parameters]);
    code.leave();
    image.generate([b"call_", name].concat(), code)
}
