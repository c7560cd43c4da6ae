//! Counts how the cases of a run ended.

use std::collections::BTreeMap;

use super::super::reference::Stop;
use super::case::Case;

const NOT_COMPILED: &str = "not compiled";

#[derive(Default)]
pub struct Tally {
    /// How many cases ran to their end, and alike.
    agreed: usize,
    differed: usize,
    /// How many were compared in part or not at all, by cause.
    excused: BTreeMap<String, usize>,
}

impl Tally {
    pub fn not_compiled(&mut self, case: &Case, complaint: &str) {
        println!("{case}: {complaint}");
        self.excuse(NOT_COMPILED);
    }

    pub fn excuse(&mut self, cause: &str) {
        *self.excused.entry(cause.to_owned()).or_default() += 1;
    }

    pub fn count(&mut self, case: &mut Case, outcome: Result<(), String>) {
        match (outcome, case.stop) {
            (Err(difference), _) => {
                let folder = case.keep().to_owned();
                println!("FAILED {case}, kept in {}\n  {difference}", folder.display());
                self.differed += 1;
            }
            (Ok(()), Some(Stop::Fault(cause) | Stop::Undefined(cause))) => self.excuse(&format!("alike until {cause}")),
            (Ok(()), None) => self.agreed += 1,
        }
    }

    /// Fails for a difference, or for too many cases that prove little.
    pub fn finish(self) {
        let Self { agreed, differed, excused } = self;
        let all = agreed + differed + excused.values().sum::<usize>();
        println!("Of {all} programs, {agreed} agreed to their end and {differed} differed. The rest: {excused:#?}");
        assert_eq!(differed, 0);
        assert!(excused.get(NOT_COMPILED).is_none_or(|&count| count <= 1 + all / 50), "too few were compiled");
        assert!(agreed >= all * 3 / 4, "too few ran to their end");
    }
}
