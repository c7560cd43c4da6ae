//! Checks many addons against many games, alone and in pairs.

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::checker::Checker;
use super::library::{Library, name_of};
use super::report::{Finding, Report, Verdict};
use crate::link::mutator::Addon;
use crate::world::Source;

/// Which addons fit which games.
#[derive(Serialize)]
pub(crate) struct Matrix {
    /// The worst verdict on an addon.
    pub verdict: Verdict,
    pub addons: Vec<String>,
    pub bases: Vec<Column>,
}

/// The results for one game.
#[derive(Serialize)]
pub(crate) struct Column {
    pub file: String,
    /// What is found with no addon.
    pub alone: Report,
    /// What each addon adds to that. There are none if the game cannot be read.
    pub addons: Vec<Combination>,
    /// The pairs of addons that fit alone, and have errors or warnings together.
    pub clashes: Vec<Combination>,
}

/// One or two addons on a game.
#[derive(Serialize)]
pub(crate) struct Combination {
    pub addons: Vec<String>,
    /// What is found only with all of them.
    #[serde(flatten)]
    pub report: Report,
}

impl Column {
    pub(super) fn is_readable(&self) -> bool {
        !self.alone.progs.is_empty()
    }
}

impl Matrix {
    /// Those that decide the verdict. A game's own is among them only if no addon could be tried on it.
    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.bases.iter().flat_map(|base| {
            let unreadable = Some(&base.alone).filter(|_| !base.is_readable());
            unreadable.into_iter().chain(base.addons.iter().chain(&base.clashes).map(|one| &one.report))
        })
    }

    /// Every finding but the games' own. One that holds on several games comes once.
    pub(crate) fn findings(&self) -> impl Iterator<Item = &Finding> {
        let mut seen = foldhash::HashSet::default();
        let findings = self.reports().flat_map(|report| &report.findings);
        findings.filter(move |finding| seen.insert(finding.key()))
    }

    /// What the games have wrong by themselves.
    pub(crate) fn of_games(&self) -> impl Iterator<Item = &Finding> {
        self.bases.iter().filter(|base| base.is_readable()).flat_map(|base| &base.alone.findings)
    }
}

impl Checker {
    /// Checks each addon, and each pair of them, on each game, in parallel. A game comes with its own folders.
    pub(crate) fn matrix(&self, bases: &[(Source, Library)], addons: &[Source]) -> Matrix {
        let bases = bases.par_iter().map(|(base, library)| self.column(library, base, addons)).collect();
        let mut matrix = Matrix { verdict: Verdict::Fits, addons: addons.iter().map(name_of).collect(), bases };
        matrix.verdict = matrix.reports().map(|report| report.verdict).max().unwrap_or(Verdict::Fits);
        matrix
    }

    fn column(&self, library: &Library, base: &Source, addons: &[Source]) -> Column {
        let alone = self.check(library, base, &[]);
        let addons = if alone.progs.is_empty() { &[] } else { addons };
        let combine = |chosen: &[usize], is_known: &dyn Fn(&Finding) -> bool| {
            let mut report = self.check(library, base, &with_requirements(library, addons, chosen));
            report.retain(|finding| !is_known(finding));
            report.game.clear();
            Combination { addons: chosen.iter().map(|&index| name_of(&addons[index])).collect(), report }
        };
        let singles: Vec<_> = (0..addons.len()).into_par_iter().map(|one| combine(&[one], &|_| false)).collect();
        let fitting = || (0..addons.len()).filter(|&one| singles[one].report.verdict != Verdict::Fails);
        let pairs: Vec<_> = fitting().flat_map(|a| fitting().filter(move |&b| a < b).map(move |b| (a, b))).collect();
        let clashes = pairs.into_par_iter().filter_map(|(a, b)| {
            // What is said of one addon may be worded differently when another is there.
            let known = || [&singles[a].report, &singles[b].report].into_iter().flat_map(|own| &own.findings);
            let is_known = |new: &Finding| known().any(|old| old.rule == new.rule && old.location == new.location);
            let [forward, backward] = [[a, b], [b, a]].map(|pair| combine(&pair, &is_known));
            let worse = if backward.report.verdict > forward.report.verdict { backward } else { forward };
            (worse.report.verdict >= Verdict::Warnings).then_some(worse)
        });
        let clashes = clashes.collect();
        Column { file: alone.progs.first().cloned().unwrap_or_else(|| name_of(base)), alone, addons: singles, clashes }
    }
}

/// The chosen addons, after those of the others that their manifests require.
fn with_requirements(library: &Library, addons: &[Source], chosen: &[usize]) -> Vec<Source> {
    let mut all: IndexSet<usize> = chosen.iter().copied().collect();
    let mut next = 0;
    while let Some(&index) = all.get_index(next) {
        let manifest = library.open(&addons[index]).ok().and_then(|input| Addon::manifest_of(&input.module).ok()?);
        for required in manifest.iter().flat_map(|manifest| &manifest.requires) {
            let has_name =
                |addon| library.open(addon).is_ok_and(|own| own.module.name().eq_ignore_ascii_case(&required.text));
            all.extend(addons.iter().position(has_name));
        }
        next += 1;
    }
    all.iter().skip(chosen.len()).rev().chain(chosen).map(|&index| addons[index].clone()).collect()
}
