//! Finds what a probe stands for.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::isa::Meaning;
use crate::isa::probe::{is_call, stretches};
use crate::vm::{Machine, ProgsId};

/// Statements that run in a row, of which only the last may jump or call.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub progs: ProgsId,
    pub function: u32,
    pub statements: Range<u32>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Call,
    Jump,
    Branch,
    Other,
}

/// The stretches of a VM, by their first of all the statements.
#[derive(Debug, Default)]
pub(super) struct Stretches {
    by_start: HashMap<u32, Stretch>,
    listed: HashSet<u32>,
}

impl Stretches {
    /// Gives `None` for a progs whose loading was undone.
    #[inline]
    pub fn at(&mut self, machine: &Machine, start: u32) -> Option<&Stretch> {
        if !self.by_start.contains_key(&start) {
            self.list_progs_at(machine, start);
        }
        self.by_start.get(&start)
    }

    #[cold]
    fn list_progs_at(&mut self, machine: &Machine, start: u32) {
        let (unit, _) = machine.plan().locate_statement(start);
        if !self.listed.insert(unit.first_statement) {
            return;
        }
        let code = unit.module.code();
        for function in 0..unit.module.progs().functions.len() as u32 {
            for statements in unit.module.blocks(function).iter().flat_map(|block| stretches(block.clone(), code)) {
                let last = &code[statements.end as usize - 1];
                let ending = match last.meaning() {
                    _ if is_call(last) => Ending::Call,
                    Meaning::Goto | Meaning::Switch(_) => Ending::Jump,
                    _ if last.jump_target().is_some() => Ending::Branch,
                    _ => Ending::Other,
                };
                let start = unit.first_statement + statements.start;
                self.by_start.entry(start).or_insert(Stretch { progs: unit.id, function, statements, ending });
            }
        }
    }
}
