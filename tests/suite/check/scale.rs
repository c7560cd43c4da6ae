//! Damaged and outsized input gets an answer.

use clap::ValueEnum;
use multiprogs::check::{Checker, Levels, Library, Rule, Verdict};
use multiprogs::format::{Progs, Statement};
use multiprogs::internals::tools::sarif;
use multiprogs::target::Target;
use multiprogs::world::Source;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Scene, cut, fixtures, read};

const BUSY_CASES: &str = "twice+tests_field+asks_early+wraps+early_by_name+binds+crate+frame+loads";

fn check(scene: &Scene, target: Target) -> multiprogs::check::Report {
    let library = Library::new(vec![scene.path("")]).unwrap();
    let addons: Vec<Source> = scene.addons.iter().map(|addon| Source::File(scene.path(addon))).collect();
    Checker::new(target, Levels::default()).check(&library, &Source::File(scene.path("progs.dat")), &addons)
}

fn damage(progs: &mut Progs, (kind, place, value): (u8, usize, u32)) {
    let (globals, statements) = (progs.globals.len() as u32, progs.statements.len());
    let (function, def) = (place % progs.functions.len(), place % progs.global_defs.len());
    match kind {
        0 => progs.statements[place % statements].op = (value % 282) as u16,
        1 => progs.statements[place % statements].a = value % globals,
        2 => progs.statements[place % statements].b = value % 40,
        3 => progs.statements[place % statements].c = value % globals,
        4 => progs.globals[place % globals as usize] = value >> (place % 32),
        5 => progs.functions[function].entry = (value % statements as u32) as i32 - 20,
        6 => progs.functions[function].param_count = (value % 12) as i32 - 2,
        7 => progs.functions[function].locals = value % 64,
        8 => progs.global_defs[def].offset = value % (globals + 4),
        _ => progs.statements[place % statements] = progs.statements[value as usize % statements],
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_is_reported_and_never_a_panic(
        file in prop::sample::select(vec!["progs.dat", "hurts.dat", "heals.dat"]),
        target in prop::sample::select(Target::value_variants()),
        changes in prop::collection::vec((0..10u8, any::<usize>(), any::<u32>()), 1..24),
    ) {
        let scene = Scene::of("hurts heals").with_case("heals.dat", BUSY_CASES);
        let scene = scene.changed(file, |progs| changes.into_iter().for_each(|change| damage(progs, change)));
        let report = check(&scene, target);
        prop_assert!(!report.to_string().contains('\x1b'));
        prop_assert_eq!(sarif(&report.findings, [])["runs"][0]["results"].as_array().unwrap().len(), report.findings.len());
    }
}

#[test]
fn code_that_is_too_tangled_to_follow_is_never_an_error() {
    // Each of these lookups takes its name from a variable that is assigned at the far end of the function.
    let mut progs = cut(read(&fixtures().join("cases.dat")), "in_turn");
    let init = progs.functions.iter().position(|function| progs.string(function.name) == b"init").unwrap();
    let body = progs.statements[progs.functions[init].entry as usize..].iter().copied();
    let body: Vec<Statement> = body.take_while(|statement| statement.op != 0).collect();
    let (assignment, lookup) = (body[0], &body[1..body.len() / 2]);
    progs.functions[init].entry = progs.statements.len() as i32;
    progs.statements.push(assignment);
    (0..20_000).for_each(|_| progs.statements.extend(lookup));
    progs.statements.push(Statement::default());
    let scene = Scene::of("in_turn");
    scene.put("in_turn.dat", &progs);
    let report = check(&scene, Target::Multiprogs);
    assert_eq!(report.verdict, Verdict::Unchecked);
    assert!(report.findings.iter().any(|finding| finding.rule == Rule::RunTimeName));
}

#[test]
fn progs_that_load_each_other_are_loaded_once() {
    let scene = Scene::of("loads").with_case("child.dat", "child+loads_again").changed("child.dat", |progs| {
        let init = progs.global_defs.iter().position(|def| progs.string(def.name) == b"init").unwrap();
        progs.global_defs[init].name = progs.strings.len() as u32;
        progs.strings.extend(b"FTE_init\0");
    });
    let report = check(&scene, Target::Multiprogs);
    assert_eq!((report.verdict, report.progs.len()), (Verdict::Fits, 3), "{report}");
}
