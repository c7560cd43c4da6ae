//! Writes generated code as expressions and blocks, where [`Code`] would need each temporary named.

use crate::isa::Opcode::{self, ADDRESS, LOAD_F, STOREP_F};
use crate::isa::{RETURN_SLOT, argument_slot};
use crate::merge::assembler::Code;
use crate::merge::host::system_field;
use crate::merge::image::{Image, Pool};
use crate::value::Type;

/// How many results are kept before the first is overwritten. None outlasts a call.
const TEMPORARIES: u32 = 16;

/// Each `u32` is a global, as in [`Code`].
pub(super) struct Script<'a> {
    pub image: &'a mut Image,
    pub code: &'a mut Code,
    results: u32,
}

impl<'a> Script<'a> {
    pub(super) fn new(image: &'a mut Image, code: &'a mut Code) -> Self {
        Self { image, code, results: 0 }
    }

    /// Adds a function, and gives a constant that holds it. `body` is given its arguments, and then one-word locals.
    pub(super) fn function<const N: usize>(
        image: &mut Image,
        name: &str,
        arguments: usize,
        body: impl FnOnce(&mut Script, [u32; N]),
    ) -> u32 {
        image.routine(name, arguments, (N - arguments) as u32, |image, code, first| {
            let slots = std::array::from_fn(|index| first + (index + 2 * index.min(arguments)) as u32);
            body(&mut Script::new(image, code), slots);
            code.leave();
        })
    }

    pub(super) fn number(&mut self, number: f32) -> u32 {
        self.image.number(number)
    }

    pub(super) fn op(&mut self, opcode: Opcode, a: u32, b: u32) -> u32 {
        let result = self.image.pool(Pool::Temporaries, TEMPORARIES) + self.results % TEMPORARIES;
        self.results += 1;
        self.code.op(opcode, a, b, result);
        result
    }

    /// An operation on a float and a number.
    pub(super) fn with(&mut self, opcode: Opcode, a: u32, number: f32) -> u32 {
        let number = self.number(number);
        self.op(opcode, a, number)
    }

    pub(super) fn assign(&mut self, global: u32, number: f32) {
        self.code.copy(Type::Float, self.image.number(number), global);
    }

    /// A constant that holds one of the fields that every game has.
    pub(super) fn field(&mut self, name: &str) -> u32 {
        system_field(self.image, name)
    }

    /// Reads such a field, if it is a float.
    pub(super) fn get(&mut self, entity: u32, name: &str) -> u32 {
        let field = self.field(name);
        self.op(LOAD_F, entity, field)
    }

    pub(super) fn set(&mut self, entity: u32, field: u32, float: u32) {
        let pointer = self.op(ADDRESS, entity, field);
        self.code.op(STOREP_F, float, pointer, 0);
    }

    pub(super) fn when(&mut self, condition: u32, body: impl FnOnce(&mut Self)) {
        let end = self.code.label();
        self.code.goto_unless(condition, end);
        body(self);
        self.code.place(end);
    }

    pub(super) fn unless(&mut self, condition: u32, body: impl FnOnce(&mut Self)) {
        let end = self.code.label();
        self.code.goto_if(condition, end);
        body(self);
        self.code.place(end);
    }

    pub(super) fn leave_if(&mut self, condition: u32) {
        self.code.when(condition, Code::leave);
    }

    /// Calls a function that takes entities, and gives its result.
    pub(super) fn call(&mut self, function: u32, entities: &[u32]) -> u32 {
        entities.iter().enumerate().for_each(|(index, &own)| self.code.copy(Type::Entity, own, argument_slot(index)));
        self.code.call(function, entities.len());
        RETURN_SLOT
    }

    pub(super) fn call_with(&mut self, function: u32, arguments: &[(Type, u32)]) -> u32 {
        self.code.call_with(function, arguments);
        RETURN_SLOT
    }

    pub(super) fn call_builtin(&mut self, builtin: (u32, &str), arguments: &[(Type, u32)]) -> u32 {
        let function = self.image.builtin(builtin);
        self.call_with(function, arguments)
    }
}
