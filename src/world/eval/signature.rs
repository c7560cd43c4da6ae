//! The types of a function's parameters and result, as far as its progs shows them.

use crate::value::{Func, Type};
use crate::vm::Machine;

#[derive(Default)]
pub(super) struct Signature {
    /// A builtin may take any number.
    pub parameters: Option<Vec<Option<Type>>>,
    pub result: Option<Type>,
}

impl Signature {
    pub(super) fn of(machine: &Machine, function: Func) -> Self {
        let Some((unit, index)) = machine.plan().locate_function(function) else { return Self::default() };
        let module = &unit.module;
        let declared = module.parameters(index).into_iter().map(|it| it.declared.map(|(_, ty)| ty));
        Self { parameters: module.has_code(index).then(|| declared.collect()), result: module.result_type(index) }
    }
}
