//! Lowers a function of the linked image.

use std::ops::Range;

use super::Machine;
use super::functions::Probing;
use crate::analysis::CopiedWords;
use crate::isa::Instruction;
use crate::isa::ir::Body;
use crate::isa::lower::{AdaptedCall, Context, Home, lower};
use crate::isa::scrutiny::Scrutiny;
use crate::link::Unit;
use crate::value::Func;

/// Gives `None` for a value that is no QuakeC function.
pub(super) fn translate(machine: &Machine, routine: Func) -> Option<Body> {
    let (unit, index) = machine.plan.locate_function(routine)?;
    let linked = || Linked { machine, unit, index, copied: unit.module.copied_words(index) };
    unit.module.has_code(index).then(|| lower(&linked()))
}

struct Linked<'a> {
    machine: &'a Machine,
    unit: &'a Unit,
    index: u32,
    copied: CopiedWords<'a>,
}

impl Context for Linked<'_> {
    fn code(&self) -> &[Instruction] {
        self.unit.module.code()
    }

    fn blocks(&self) -> &[Range<u32>] {
        self.unit.module.blocks(self.index)
    }

    fn entry(&self) -> u32 {
        self.unit.module.progs().functions[self.index as usize].entry as u32
    }

    fn function(&self) -> u32 {
        self.unit.function(self.index).0
    }

    fn parameters(&self) -> Vec<Range<u32>> {
        self.unit.module.parameter_slots(self.index).collect()
    }

    fn has_locals_in_memory(&self) -> bool {
        self.unit.module.locals_in_memory(self.index).next().is_some()
    }

    fn home(&self, slot: u32) -> Home {
        if self.unit.module.is_in_memory(self.index, slot) || self.unit.is_alias(slot) {
            Home::Memory(self.address(slot))
        } else {
            Home::Register(self.machine.globals.linked(self.unit.first_global + slot))
        }
    }

    fn is_addressed(&self, slot: u32) -> bool {
        self.unit.module.is_addressed(self.index, slot)
    }

    fn address(&self, slot: u32) -> u32 {
        self.machine.memory.layout.slot(self.unit, slot)
    }

    fn initial(&self, slot: u32) -> u32 {
        self.unit.module.initial(slot)
    }

    fn slot_count(&self) -> u32 {
        self.unit.module.progs().globals.len() as u32
    }

    fn copied_words(&self, statement: u32, position: usize) -> u32 {
        self.copied.at(statement, position)
    }

    fn adapted_call(&self, statement: u32) -> Option<&AdaptedCall> {
        self.unit.adapted_call(statement)
    }

    fn global_named(&self, name: &str) -> Option<u32> {
        let module = &self.unit.module;
        module.global(name.as_bytes()).map(|symbol| symbol.slot).filter(|&slot| module.usage(slot).is_in_memory())
    }

    fn field_named(&self, name: &str) -> Option<u32> {
        self.machine.plan.fields().find(name.as_bytes()).map(|field| field.offset)
    }

    fn is_fixed_field(&self, field: u32) -> bool {
        self.machine.memory.layout.is_fixed_field(field)
    }

    fn has_probes(&self) -> bool {
        self.machine.functions.probing() != Probing::Off
    }

    fn strict_statements(&self) -> Option<u32> {
        self.machine.config.strict.then_some(self.unit.first_statement)
    }

    fn scrutiny(&self) -> Option<Scrutiny> {
        self.machine.scrutiny()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Module;
    use crate::builtins::Standalone;
    use crate::isa::ir::Inst;
    use crate::link::ProgsId;
    use crate::link::mutator::Addon;
    use crate::vm::{Config, Vm};

    #[test]
    fn a_call_by_the_games_name_is_lowered_as_the_games_own_is() {
        let fixture = |name: &str| format!("{}/tests/fixtures/{name}.dat", env!("CARGO_MANIFEST_DIR"));
        let game = Module::from_file(fixture("mutators/game")).unwrap();
        let mut vm = Vm::new(game, Standalone::linker(), Config::default(), Standalone::default()).unwrap();
        vm.start_game(&[Addon::from_file(fixture("names/caller")).unwrap()], 0).unwrap();
        let [own, by_name] = [ProgsId::BASE, ProgsId(1)].map(|progs| {
            let body = translate(&vm, vm.function(progs, "run_hooked").unwrap()).unwrap();
            let calls = body.steps.iter().map(|step| step.inst).filter(|inst| matches!(inst, Inst::Call { .. }));
            (body.steps.len(), Vec::from_iter(calls))
        });
        assert_eq!((own.1.len(), &own), (1, &by_name));
    }
}
