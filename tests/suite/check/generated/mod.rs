//! Sets of addons that are written at random and compiled. A sound set draws no error and no warning, and a fault that
//! is planted in it is caught, or else marked as something that could not be checked.

mod addon;
mod faults;
mod games;
mod values;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use multiprogs::builtins::Random;
use multiprogs::check::{Checker, Finding, Library, Report, Severity};
use multiprogs::world::Source;
use tempfile::TempDir;

use super::text;
use crate::support::{corpus, own};
use addon::Addon;
use faults::Fault;
use games::Game;
use values::Dice;

/// Builds of id's game and of its first mission pack, which all have the functions of [`Game::ids`].
const REAL_GAMES: [&str; 5] = ["id1", "id1-O3", "id1-fte", "id1-oldqcc", "hipnotic"];

struct Compiler {
    program: OsString,
    /// The options that an addon may be built with. A game may also have `-O3`.
    options: &'static [&'static str],
}

impl Compiler {
    fn debians() -> Self {
        Self { program: "fteqcc".into(), options: &["-O0", "-O1", "-O2"] }
    }

    fn current() -> Self {
        Self {
            program: env::var_os("FTEQCC_CURRENT").unwrap(),
            options: &["-O0", "-O1", "-O2", "-O0 -Tfte", "-O2 -Tfte"],
        }
    }

    fn compile(&self, folder: &Path, name: &str, options: &str, source: &str) -> PathBuf {
        let output = folder.join(format!("{name}.dat"));
        let headers = ["system", "builtins", "multiprogs"]
            .map(|name| own(&format!("progs/include/{name}.qh")).display().to_string());
        let prelude = if name == "progs" { "#define BASE_GAME\n" } else { "" };
        fs::write(folder.join("prelude.qh"), prelude).unwrap();
        fs::write(folder.join(format!("{name}.qc")), format!("// {:?} {options}\n{source}", self.program)).unwrap();
        fs::write(folder.join("progs.src"), format!("{name}.dat\nprelude.qh\n{}\n{name}.qc\n", headers.join("\n")))
            .unwrap();
        _ = fs::remove_file(&output);
        let log = Command::new(&self.program).current_dir(folder).args(options.split(' ')).output().unwrap();
        assert!(output.exists() && !text(&log.stdout).contains(": error"), "{}\n{source}", text(&log.stdout));
        output
    }
}

#[derive(Default)]
struct Tally {
    sets: usize,
    /// The sound sets in which something could not be checked.
    unchecked: usize,
    /// For each kind of fault, how many were caught and how many only marked.
    faults: BTreeMap<Fault, [usize; 2]>,
    failures: Vec<String>,
}

impl Tally {
    /// Tries the set with this seed, first sound and then with a fault.
    fn add(&mut self, seed: u64, compilers: &[Compiler], real_games: &[&str], checker: &Checker) {
        let (mut dice, scratch) = (Dice(Random::new(seed)), TempDir::new().unwrap());
        let folder = scratch.path();
        let (game, base) = if !real_games.is_empty() && dice.one_in(4) {
            (Game::ids(), corpus(dice.pick(real_games)))
        } else {
            let (game, compiler) = (Game::random(&mut dice), dice.pick_ref(compilers));
            let options = if dice.one_in(4) { "-O3" } else { dice.pick(compiler.options) };
            let base = compiler.compile(folder, "progs", options, &game.source(&mut dice));
            (game, base)
        };
        let fault = Fault::ALL[seed as usize % Fault::ALL.len()];
        let count = 2 + dice.below(2);
        let mut addons: Vec<Addon> =
            (0..count).map(|index| Addon::random(&mut dice, &game, index, fault.needs_mutator())).collect();
        let builds: Vec<(&Compiler, &str)> = (0..count)
            .map(|_| dice.pick_ref(compilers))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|own| (own, dice.pick(own.options)))
            .collect();
        let check = |addons: &[Addon]| {
            let compile = |(addon, (compiler, options)): (&Addon, &(&Compiler, &str))| {
                Source::File(compiler.compile(folder, &addon.name, options, &addon.source()))
            };
            let sources: Vec<Source> = addons.iter().zip(&builds).map(compile).collect();
            checker.check(&Library::new(Vec::new()).unwrap(), &Source::File(base.clone()), &sources)
        };

        let sound = check(&addons);
        self.sets += 1;
        self.unchecked += usize::from(sound.counts.unchecked > 0);
        if sound.counts.errors + sound.counts.warnings > 0 {
            return self.fail(seed, "a false alarm", &sound, scratch);
        }
        fault.plant(&mut dice, &game, &mut addons);
        let faulty = check(&addons);
        let is_new = |new: &&Finding| !sound.findings.iter().any(|old| old.message == new.message);
        if faulty.findings.iter().any(|finding| fault.rules().contains(&finding.rule)) {
            self.faults.entry(fault).or_default()[0] += 1;
        } else if faulty.findings.iter().filter(is_new).any(|finding| finding.severity == Severity::Unchecked) {
            self.faults.entry(fault).or_default()[1] += 1;
        } else {
            self.fail(seed, &format!("{fault:?} was missed"), &faulty, scratch);
        }
    }

    fn fail(&mut self, seed: u64, what: &str, report: &Report, scratch: TempDir) {
        self.failures.push(format!("set {seed}, kept in {}: {what}\n{report}", scratch.keep().display()));
    }
}

/// `MULTIPROGS_SETS` names other seeds, as in `0..50,187`.
fn try_sets(count: u64, compilers: &[Compiler], real_games: &[&str]) {
    let range = |text: &str| match text.split_once("..") {
        Some((first, end)) => first.parse().unwrap()..=end.parse::<u64>().unwrap() - 1,
        None => text.parse().unwrap()..=text.parse().unwrap(),
    };
    let seeds = env::var("MULTIPROGS_SETS").unwrap_or(format!("0..{count}"));
    let (mut tally, checker) = (Tally::default(), Checker::default());
    seeds.split(',').flat_map(range).for_each(|seed| tally.add(seed, compilers, real_games, &checker));
    let [caught, marked] = [0, 1].map(|column| tally.faults.values().map(|row| row[column]).sum::<usize>());
    println!("{} sets, of which {} have something that could not be checked", tally.sets, tally.unchecked);
    println!("{caught} faults caught, {marked} marked; by kind: {:?}", tally.faults);
    assert!(tally.failures.is_empty(), "{} failures:\n{}", tally.failures.len(), tally.failures.join("\n"));
    // A few sets that are replayed are no sample.
    let is_sharp = tally.unchecked * 2 <= tally.sets && marked * 10 <= caught;
    assert!(is_sharp || tally.sets < 2 * Fault::ALL.len(), "too much could not be checked");
}

#[test]
#[ignore = "needs fteqcc"]
fn outside_sound_sets_fit_and_planted_faults_show() {
    try_sets(2 * Fault::ALL.len() as u64, &[Compiler::debians()], &[]);
}

#[test]
#[ignore = "needs fteqcc, a current one in FTEQCC_CURRENT, and the corpus in MULTIPROGS_CORPUS"]
fn corpus_a_thousand_sound_sets_fit_and_planted_faults_show() {
    try_sets(1000, &[Compiler::debians(), Compiler::current()], &REAL_GAMES);
}
