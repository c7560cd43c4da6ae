//! What the globals hold while a function is read from top to bottom.
//!
//! An assignment holds until a jump from above it lands, since from there on it may have been skipped. That needs no
//! merging of states, and so takes linear time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Value;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Assignment {
    slot: u32,
    /// There is none where what the slot holds has been forgotten.
    pub value: Option<Value>,
    /// The step that follows it.
    pub step: u32,
    /// The first statement that can be reached without it.
    until: u32,
    earlier: u32,
}

#[derive(Default)]
pub(super) struct Locals {
    assignments: Vec<Assignment>,
    /// For each slot, its latest assignment. An entry that is left from another function matches no assignment.
    latest: Vec<u32>,
    landings: BinaryHeap<Reverse<u32>>,
    statement: u32,
    /// The end of the present loop, and how many assignments came before that loop.
    in_loop: (u32, usize),
    /// How many assignments came before the latest head of a loop.
    before_head: usize,
}

impl Locals {
    pub(super) fn new(slots: u32) -> Self {
        Self { latest: vec![NONE; slots as usize], ..Self::default() }
    }

    pub(super) fn start_function(&mut self) {
        self.assignments.clear();
        self.landings.clear();
        (self.statement, self.in_loop, self.before_head) = (0, (0, 0), 0);
    }

    pub(super) fn start_block(&mut self, statement: u32) {
        self.statement = statement;
        while self.landings.peek().is_some_and(|&Reverse(landing)| landing <= statement) {
            self.landings.pop();
        }
    }

    /// Forgets what a loop writes, which an earlier round may have changed.
    pub(super) fn start_loop(&mut self, statements: &Range<u32>, written: impl Iterator<Item = u32>) {
        written.for_each(|slot| self.forget(slot));
        self.before_head = self.assignments.len();
        self.in_loop = (statements.end, self.before_head);
    }

    /// Forgets what the loop has assigned so far, since a jump from further down lands here.
    pub(super) fn pass_head(&mut self) {
        for index in self.before_head..self.assignments.len() {
            self.forget(self.assignments[index].slot);
        }
        self.before_head = self.assignments.len();
    }

    pub(super) fn jump(&mut self, target: u32) {
        self.landings.push(Reverse(target));
    }

    pub(super) fn assign(&mut self, slot: u32, value: Value, step: u32) {
        let until = self.landings.peek().map_or(NONE, |&Reverse(landing)| landing);
        self.push(Assignment { slot, value: Some(value), step, until, earlier: self.index(slot).unwrap_or(NONE) });
    }

    fn forget(&mut self, slot: u32) {
        if self.history(slot).next().is_some_and(|(latest, _)| latest.value.is_some()) {
            self.push(Assignment { slot, value: None, step: 0, until: NONE, earlier: NONE });
        }
    }

    fn push(&mut self, assignment: Assignment) {
        self.latest[assignment.slot as usize] = self.assignments.len() as u32;
        self.assignments.push(assignment);
    }

    fn index(&self, slot: u32) -> Option<u32> {
        let index = self.latest[slot as usize];
        self.assignments.get(index as usize).filter(|assignment| assignment.slot == slot).map(|_| index)
    }

    /// The assignments of a slot, the latest first, each with whether it is sure to have run.
    pub(super) fn history(&self, slot: u32) -> impl Iterator<Item = (Assignment, bool)> {
        let earlier = |&index: &u32| Some(self.assignments[index as usize].earlier).filter(|&index| index != NONE);
        std::iter::successors(self.index(slot), earlier).map(|index| {
            let (assignment, (loop_end, before_loop)) = (self.assignments[index as usize], self.in_loop);
            let may_enter_loop_past_it = (index as usize) < before_loop && assignment.until < loop_end;
            (assignment, self.statement < assignment.until && !may_enter_loop_past_it)
        })
    }
}
