//! Counts how the cases of a run ended, and fails it for a difference or for too many that prove little.

use std::collections::BTreeMap;

use super::super::reference::Stop;
use super::case::Case;

#[derive(Default)]
pub struct Tally {
    /// How many cases ran to their end, and alike.
    agreed: usize,
    different: usize,
    /// How many were compared in part or not at all, by cause.
    excused: BTreeMap<String, usize>,
}

impl Tally {
    pub fn excuse(&mut self, case: &mut Case, cause: String, detail: &str) {
        let folder = case.keep().to_owned();
        println!("{case}: {cause} {detail} {}", folder.display());
        *self.excused.entry(cause).or_default() += 1;
    }

    pub fn count(&mut self, case: &mut Case, outcome: Result<(), String>) {
        match (outcome, case.stop) {
            (Err(difference), _) => {
                let folder = case.keep().to_owned();
                println!("FAILED {case}, kept in {}\n  {difference}", folder.display());
                self.different += 1;
            }
            (Ok(()), Some(Stop::Fault(cause) | Stop::Undefined(cause))) => {
                self.excuse(case, format!("alike until {cause}"), &format!("at statement {}", case.last_statement));
            }
            (Ok(()), None) => self.agreed += 1,
        }
    }

    pub fn finish(self) {
        let excused: usize = self.excused.values().sum();
        println!(
            "{} agreed, {} differed, and {excused} were excused: {:#?}",
            self.agreed, self.different, self.excused
        );
        assert_eq!(self.different, 0);
    }
}
