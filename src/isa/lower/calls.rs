//! Lowers a call, once its arguments are in their globals.

use super::adapted::Argument;
use super::builder::Lowering;
use super::context::Context;
use crate::isa::ir::Inst;
use crate::isa::{Kind, argument_slot};

impl<C: Context> Lowering<'_, C> {
    pub(super) fn call(&mut self, callee: u32, passed: u8) {
        let context = self.context;
        let adapted = context.adapted_call(self.statement);
        for &(position, argument) in adapted.iter().flat_map(|call| &call.moves) {
            let to = argument_slot(position);
            match argument {
                Argument::Passed(from) => self.copy_words(argument_slot(from), to, Kind::Vector),
                Argument::Number(number) => {
                    self.assign(to, Kind::Vector, self.zero);
                    if number != 0.0 {
                        let number = self.constant(number.to_bits());
                        self.assign(to, Kind::Float, number);
                    }
                }
            }
        }
        self.emit(Inst::Call { callee: self.place(callee), arguments: adapted.map_or(passed, |call| call.count) });
    }
}
