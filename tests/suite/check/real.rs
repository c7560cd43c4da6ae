//! Sound games and addons draw no errors.

use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use multiprogs::check::{Checker, Finding, Levels, Library, Report, Rule, Severity, Verdict};
use multiprogs::target::Target;
use multiprogs::world::Source;

use super::Scene;
use crate::support::{corpus, corpus_folder, own};

fn check(target: Target, base: &Path, addons: &[PathBuf]) -> Report {
    let library = Library::new(vec![base.parent().unwrap().to_owned()]).unwrap();
    let addons: Vec<Source> = addons.iter().cloned().map(Source::File).collect();
    Checker::new(target, Levels::default()).check(&library, &Source::File(base.to_owned()), &addons)
}

fn progs_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension() == Some("dat".as_ref())).collect()
}

fn shipped_addons() -> Vec<PathBuf> {
    ["progs/addons", "progs/mutators"].iter().flat_map(|folder| progs_in(&own(folder))).collect()
}

fn errors(report: &Report) -> impl Iterator<Item = &multiprogs::check::Finding> {
    report.findings.iter().filter(|finding| finding.severity == Severity::Error)
}

#[test]
fn only_the_conformance_cases_that_show_a_fault_draw_an_error() {
    let faulty = [
        ("call-missing-error", "missing-name"),
        ("extern-value", "missing-name"),
        ("load-crc-mismatch", "crc-mismatch"),
    ];
    let cases = fs::read_dir(own("tests/conformance")).unwrap().map(|entry| entry.unwrap().path());
    let mut found = Vec::new();
    for case in cases.filter(|case| case.join("progs.dat").exists()) {
        let name = case.file_name().unwrap().to_str().unwrap().to_owned();
        for options in ["-A warnings -A unchecked", "-A warnings -A unchecked --target fte"] {
            let findings = Scene::conformance(&name).findings(options);
            found.extend(findings.iter().map(|finding| (name.clone(), finding.split(':').next().unwrap().to_owned())));
        }
    }
    found.sort();
    found.dedup();
    assert_eq!(found, faulty.map(|(case, rule)| (case.to_owned(), rule.to_owned())));
}

#[test]
fn each_shipped_addon_fits_the_sample_game() {
    // The sample game has no monsters.
    for addon in shipped_addons().into_iter().filter(|addon| !addon.ends_with("horde.dat")) {
        let report = check(Target::Multiprogs, &own("progs/arena/progs.dat"), &[addon]);
        assert!(report.verdict <= Verdict::Unchecked, "{report}");
    }
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_shipped_addons_fit_every_build_of_ids_game() {
    for base in ["id1", "id1-O3", "id1-fte", "id1-oldqcc"] {
        for addon in shipped_addons() {
            let report = check(Target::Multiprogs, &corpus(base), &[addon]);
            assert!(report.verdict <= Verdict::Unchecked, "{report}");
        }
    }
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_netquake_games_fit_each_built_in_mutator_whose_hooks_they_have() {
    let is_server = |game: &PathBuf| {
        let progs = super::read(game);
        progs.crc == 5927 && progs.functions.iter().any(|function| progs.string(function.name) == b"worldspawn")
    };
    let (checker, mut fitting, mut failures) = (Checker::default(), 0, Vec::new());
    for game in progs_in(&corpus_folder()).into_iter().filter(is_server) {
        let (library, base) = (Library::new(Vec::new()).unwrap(), Source::File(game));
        for mutator in progs_in(&own("progs/mutators")) {
            let report = checker.check(&library, &base, &[Source::File(mutator)]);
            let lacks_name =
                errors(&report).any(|finding| matches!(finding.rule, Rule::MissingName | Rule::BadManifest));
            match report.verdict {
                Verdict::Fails if lacks_name => println!("{}: {}", report.progs.join(" with "), report.findings[0]),
                Verdict::Fails => failures.push(report.to_string()),
                _ => fitting += 1,
            }
        }
    }
    assert!(failures.is_empty() && fitting > 150, "{fitting} fit\n{}", failures.join("\n"));
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_games_fit_the_engines_that_they_were_made_for() {
    let classics =
        ["id1", "id1-O3", "hipnotic", "copper", "progs_dump", "librequake", "frikbot-x", "reaper", "cronobot"];
    let games =
        classics.into_iter().flat_map(|game| Target::value_variants().iter().map(move |&target| (game, target)));
    let others = [("qwprogs", Target::Vanilla), ("rr-id1", Target::QuakeSpasm), ("nexuiz-progs", Target::DarkPlaces)];
    for (game, target) in games.chain(others) {
        let report = check(target, &corpus(game), &[]);
        // They have small faults of these kinds. id's game plays a sound of the vomitus, which it never precaches.
        let is_small = |rule| matches!(rule, Rule::TargetWarning | Rule::KeptString | Rule::UnknownCvar);
        let is_harmless = |finding: &Finding| finding.severity == Severity::Unchecked || is_small(finding.rule);
        assert!(report.verdict != Verdict::Fails && report.findings.iter().all(is_harmless), "{report}");
    }
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_games_and_addons_lack_nothing_but_builtins() {
    let alone = progs_in(&corpus_folder()).into_iter().filter(|file| {
        !["nuclide-deathmatch", "nuclide-singleplayer", "nuclide-mapdemo", "nuclide-hud", "fte-csaddon"]
            .map(corpus)
            .contains(file)
    });
    let rules = ["nuclide-deathmatch", "nuclide-singleplayer", "nuclide-mapdemo"].map(corpus);
    let nuclide = [Target::Multiprogs, Target::Fte].map(|target| check(target, &corpus("nuclide-progs"), &rules));
    for report in alone.map(|game| check(Target::Multiprogs, &game, &[])).chain(nuclide) {
        assert!(errors(&report).all(|finding| finding.rule == Rule::MissingBuiltin), "{report}");
    }
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_parameter_types_are_told_in_an_optimised_game() {
    // The hook takes a string, where the first parameter of T_Damage is an entity.
    let scene = Scene::of("wraps_string").changed("wraps_string.dat", |progs| {
        let hook = progs.functions.iter().position(|function| progs.string(function.name) == b"wrap__score").unwrap();
        progs.functions[hook].name = progs.strings.len() as u32;
        progs.strings.extend(b"wrap__T_Damage\0");
    });
    let report = check(Target::Multiprogs, &corpus("id1-O3"), &[scene.path("wraps_string.dat")]);
    assert!(report.to_string().contains("has T_Damage(entity, entity, entity, float)"), "{report}");
}
