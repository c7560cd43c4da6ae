//! Generated QuakeC, built by real compilers: our engines, the reference and FTE must all print the same.

mod case;
mod compiler;
#[cfg(feature = "world")]
mod fte;
mod tally;
mod writer;

use std::env;

use super::ENGINES;
use case::Case;
use compiler::Compiler;
use tally::Tally;

const BOTH: &[Compiler] = &[Compiler::Debian, Compiler::Current, Compiler::Current, Compiler::Current];

fn setting(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// Builds so many programs, and has them judged in batches.
fn compare(compilers: &[Compiler], count: usize, judge: impl Fn(&[Case]) -> Vec<Result<(), String>>) {
    let (first, count) = (setting("GENERATED_SEED", 0) as u64, setting("GENERATED_PROGRAMS", count));
    let mut tally = Tally::default();
    for seeds in Vec::from_iter((first..).take(count)).chunks(50) {
        let mut cases = Vec::new();
        for mut case in seeds.iter().map(|&seed| Case::new(seed, compilers)) {
            match case.build() {
                Ok(()) => cases.push(case),
                Err(complaint) => tally.excuse(&mut case, "not compiled".to_owned(), &complaint),
            }
        }
        for (outcome, case) in judge(&cases).into_iter().zip(&mut cases) {
            tally.count(case, outcome);
        }
    }
    tally.finish();
}

fn on_our_engines(case: &Case) -> Result<(), String> {
    ENGINES
        .iter()
        .take(setting("GENERATED_ENGINES", 3))
        .try_for_each(|&engine| case.run(engine).map_err(|difference| format!("{engine:?}: {difference}")))
}

#[test]
#[ignore = "needs fteqcc"]
fn outside_programs_run_as_on_the_reference() {
    compare(&[Compiler::Debian], 40, |cases| cases.iter().map(on_our_engines).collect());
}

#[test]
#[ignore = "needs fteqcc, and a current one in FTEQCC_CURRENT"]
fn corpus_programs_run_as_on_the_reference() {
    compare(BOTH, 200, |cases| cases.iter().map(on_our_engines).collect());
}

#[test]
#[cfg(feature = "world")]
#[ignore = "needs fteqcc, FTEQCC_CURRENT, FTE's dedicated server in MULTIPROGS_FTE, unshare and MULTIPROGS_SHARED"]
fn corpus_programs_run_as_on_fte() {
    compare(BOTH, 200, |cases| {
        let on_fte = |(case, printed): (&Case, String)| {
            let said = printed.lines().filter(|line| !line.starts_with("> ")).collect::<Vec<_>>().join("\n");
            case.compare(&printed).map_err(|difference| format!("FTE: {difference}\n{said}"))?;
            on_our_engines(case)
        };
        cases.iter().zip(fte::run(cases)).map(on_fte).collect()
    });
}
