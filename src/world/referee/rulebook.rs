//! What the VM's own referee needs to know of an engine.

use std::fmt::Display;

use crate::analysis::SPAWN_PREFIX;
use crate::isa::Opcode;
use crate::isa::scrutiny::{Checks, Counted};
use crate::target::capacity::Runaway;
use crate::target::rules::{Hazard, Rules};
use crate::vm::{Offence, Rulebook};

/// The functions by which a merged game starts its progs, on any engine.
const START_FUNCTIONS: [&[u8]; 3] = [b"FTE_init", b"init", b"initents"];

pub(super) struct Interpreter {
    pub rules: Rules,
    pub has_addons: bool,
    /// The offset of the field `solid`.
    pub solid: u32,
}

impl Rulebook for Interpreter {
    fn checks(&self) -> Checks {
        let rules = self.rules;
        let (counted, most) = match rules.target.capacity().runaway {
            Runaway::Statements(most) => (Counted::Statements, most),
            Runaway::Jumps(most) => (Counted::Jumps, most),
            Runaway::Branches(most) => (Counted::Branches, most),
        };
        Checks {
            counted,
            most: most as u32,
            has_only_ids_opcodes: !rules.target.runs(Opcode::ADD_I),
            checks_world_writes: rules.stops_on(Hazard::WorldWrite),
            checks_strings: rules.stops_on(Hazard::BadString) || rules.stops_on(Hazard::FreedString),
            forgives_fields: !rules.stops_on(Hazard::BadEntity),
            divides_by_zero: rules.divides_by_zero(),
            ignores_sign_in_tests: rules.ignores_sign_in_tests(),
            watched_field: rules.stops_on(Hazard::UnlinkedTrigger).then_some(self.solid),
        }
    }

    fn stack(&self) -> (u32, u32) {
        let capacity = self.rules.target.capacity();
        (capacity.depth, capacity.locals_stack.unwrap_or(u32::MAX))
    }

    fn objection(&self, offence: Offence, detail: &dyn Display) -> Option<String> {
        let hazard = match offence {
            Offence::BadOpcode => Hazard::BadOpcode,
            Offence::NullCall => Hazard::NullCall,
            Offence::BadFunction => Hazard::BadFunction,
            Offence::WorldWrite => Hazard::WorldWrite,
            Offence::BadEntity => Hazard::BadEntity,
            Offence::BadField => Hazard::BadField,
            Offence::BadPointer => Hazard::BadPointer,
            Offence::BadIndex => Hazard::BadIndex,
            Offence::BadString => Hazard::BadString,
            Offence::FreedString => Hazard::FreedString,
            Offence::Depth => Hazard::Depth,
            Offence::Locals => Hazard::Locals,
            Offence::Runaway => Hazard::Runaway,
            Offence::Entities => Hazard::Entities,
        };
        self.rules.objection(hazard, &[detail])
    }

    fn calls(&self, function: &[u8]) -> bool {
        if function.starts_with(SPAWN_PREFIX) {
            return self.rules.has_spawn_prefix();
        }
        self.rules.target.calls(function) || self.has_addons && START_FUNCTIONS.contains(&function)
    }

    fn reuses_entities_early(&self) -> bool {
        self.rules.reuses_entities_early()
    }
}
