//! A failing and a passing fixture for each rule. An error's failing fixture must also fail when it is run.

use std::collections::BTreeSet;
use std::fs;

use clap::ValueEnum;
use multiprogs::check::{Rule, Severity};
use multiprogs::format::{Format, Progs};
use multiprogs::internals::tools::capacity;
use multiprogs::target::Target;

use super::{Scene, grow_locals};
use crate::support::own;

pub(super) struct Pair {
    pub rule: Rule,
    pub options: &'static str,
    /// A part of the finding.
    says: &'static str,
    pub failing: Scene,
    pub passing: Scene,
}

fn pair(rule: Rule, failing: Scene, passing: Scene, says: &'static str) -> Pair {
    Pair { rule, options: "", says, failing, passing }
}

fn on(options: &'static str, pair: Pair) -> Pair {
    Pair { options, ..pair }
}

fn cases(rule: Rule, failing: &str, passing: &str, says: &'static str) -> Pair {
    pair(rule, Scene::of(failing), Scene::of(passing), says)
}

/// Those that need no more than the two fixture files, however those were compiled.
pub(super) fn code_pairs(scene: &dyn Fn(&str) -> Scene) -> Vec<Pair> {
    use Rule::*;
    let cases = |rule, failing, passing, says| pair(rule, scene(failing), scene(passing), says);
    vec![
        cases(FieldType, "charge_string", "charge_float", "charge has type string here, and float in progs.dat"),
        cases(MissingName, "typo", "doubles", "progs.dat has no scroe; did you mean score?"),
        cases(MissingName, "sets_typo", "sets", "did you mean bonus?"),
        cases(MissingName, "sets_vacant", "sets_joined", "there is no progs 7 to have bonus"),
        cases(MissingName, "calls_typo", "tests_first", "did you mean set_bonus?\nexterncall faults"),
        cases(MissingName, "helpers_typo", "helpers", "has no bonos"),
        cases(MissingName, "helpers_global", "tests_field", "has no bonuses"),
        cases(MissingName, "needs offers", "offers needs", "List offers.dat before needs.dat"),
        cases(
            MissingName,
            "wraps_typo",
            "wraps",
            "wrap__scroe matches no function, builtin or event; did you mean score?",
        ),
        cases(WrongSignature, "swapped", "first", "parameter 1 of the hook hook is `entity"),
        cases(WrongSignature, "longer", "doubles", "has 3 parameters, and score has only 2"),
        cases(WrongSignature, "no_result", "doubles", "returns nothing, and the callers of score use its result"),
        cases(WrongSignature, "calls_short", "calls_surplus", "set_bonus is given 0 arguments, and takes 1"),
        cases(WrongSignature, "wraps_string", "wraps_all", "parameter 1 of the hook wrap__score is `string"),
        cases(
            WrongType,
            "sets_string",
            "in_turn",
            "bonus has type float in progs.dat, and is given a value of type string",
        ),
        cases(
            WrongType,
            "sets_function",
            "sets",
            "score has type function in progs.dat, and is given a value of type float",
        ),
        cases(WrongType, "reads_function", "reads", "is read as type float"),
        cases(WrongType, "calls_float", "calls", "and is called"),
        cases(ConstantWrite, "sets_field", "sets", "charge is a constant of progs.dat"),
        cases(DoubleHook, "twice", "once", "attached to score twice"),
        cases(RecursiveHook, "backwards", "doubles", "finds the hook double itself"),
        cases(EarlyEntities, "early", "in_time", "FTE_init -> make_marker calls spawn"),
        cases(EarlyEntities, "early_field", "in_time", "init touches a field"),
        cases(EarlyEntities, "early_by_name", "calls", "FTE_init -> spawn_with_bonus calls spawn"),
        cases(MissingBuiltin, "lacks", "unreachable", "\nit is called from use_rare_builtin"),
        cases(SilencedHook, "doubles replaces", "replaces doubles", "list replaces.dat before doubles.dat"),
        cases(SilencedHook, "wraps wraps_all", "wraps_all wraps", "silences wrap__score of wraps.dat"),
        cases(ShadowedSpawn, "crate", "barrel", "item_crate of crate.dat is shadowed by that of progs.dat"),
        cases(UnusedEntryPoint, "frame", "empty_frame", "nothing calls the StartFrame of frame.dat"),
        cases(StaleGlobal, "by_teamplay", "wraps_teamplay", "teamplay is always zero in by_teamplay.dat"),
        cases(CompetingWrites, "heals hurts", "heals spawns", "both write the field health in their hooks on score"),
        cases(BorrowedField, "borrows", "keeps", "the game's field charge"),
        cases(NullFunction, "own_function", "games_function", "set_bonus is called, and nothing assigns it"),
        cases(NullFunction, "own_function", "tests_own", "Name it game__set_bonus"),
        cases(WrongSignature, "no_answer", "games_function", "set_bonus returns nothing, and its result is used"),
        cases(WrongSignature, "games_string", "games_function", "argument 1 of set_bonus has type string"),
        cases(
            WrongSignature,
            "returns_text",
            "wraps_all",
            "the hook wrap__score returns type string, and score type float",
        ),
        cases(PrivateCopy, "reads_own", "keeps_own", "bonus is always zero in reads_own.dat"),
        cases(PrivateCopy, "writes_own", "games_global", "writes its own bonus, which nothing reads"),
        cases(UnwrittenField, "misspells", "remembers", "chrage, which nothing writes; did you mean charge?"),
        cases(UnwrittenField, "misspells", "keyed", "chrage"),
        cases(TakenParm, "last_parm", "new_player", "writes parm16, in which progs.dat keeps its own state"),
        cases(UncalledHook, "too_late", "on_class", "progs.dat never calls old_rules"),
        cases(
            CompetingWrites,
            "first_impulse any_impulse",
            "first_impulse second_impulse",
            "both write the field frags in",
        ),
        cases(UnknownType, "stores", "calls", "set_bonus is handed on"),
        cases(UntracedHook, "unknown_hook", "doubles", "which function replaces ClientKill cannot be told"),
        cases(RunTimeName, "sets_built", "sets_joined", "the name given to externset is built at run time"),
        cases(RunTimeProgs, "sets_anywhere", "sets", "the progs that should have bonus"),
        cases(UntracedResult, "hands_on", "tests_first", "has no handicap"),
        cases(UncertainPath, "asks", "unreachable", "which may not be needed"),
        cases(UncertainPath, "asks_early", "unreachable", "which may not be needed"),
        cases(UncertainPath, "careful", "in_time", "init of careful.dat may use entities"),
    ]
}

fn loading_pairs() -> Vec<Pair> {
    use Rule::*;
    let with_crc = |crc| Scene::of("doubles").changed("doubles.dat", |progs| progs.crc = crc);
    let stripped = fs::read(own("tests/conformance/fte-quirks/opt-high-addon/addon.dat")).unwrap();
    let manifest = |text: &str| Scene::of("wraps listens").with("wraps.toml", text);
    let child = |case| Scene::of("loads").with_case("child.dat", case);
    vec![
        pair(Unreadable, Scene::of("sets").with("sets.dat", [6, 0, 0, 0, 1]), Scene::of("sets"), "sets.dat: "),
        pair(CrcMismatch, with_crc(54730), with_crc(0), "54730 (QuakeWorld), and progs.dat for CRC 5927"),
        cases(SharedType, "round_string", "round_float", "shared_round has type string here"),
        pair(StrippedDefinitions, Scene::of("sets").with("sets.dat", stripped), Scene::of("sets"), "-O2"),
        cases(UnresolvedExtern, "binds_typo", "binds", "did you mean set_bonus?"),
        cases(NoRoom, "split", "charge_float", "the vector field spot needs its words side by side"),
        cases(WrongSignature, "calls_string", "calls", "argument 1 of set_bonus has type string"),
        // Once the names of the source files are stripped, it may be a helper that both progs include.
        cases(PrivateCopy, "overrides", "wraps", "nothing calls the set_bonus of overrides.dat"),
        cases(BadMutator, "orphan", "wraps", "it has parent__score, but no wrap__score"),
        pair(BadManifest, manifest("require = []"), manifest("requires = []"), "did you mean requires?"),
        pair(UnmetRequirement, manifest("requires = ['x']"), manifest("requires = ['listens']"), "the mutator x"),
        pair(
            UnmetRequirement,
            manifest("requires = ['a.wav']"),
            manifest("requires = ['a.wav']").with("a.wav", ""),
            "a.wav",
        ),
        pair(
            Conflict,
            manifest("conflicts = ['listens']"),
            manifest("conflicts = ['x']"),
            "wraps conflicts with listens",
        ),
        pair(
            OrderCycle,
            manifest("after = ['listens']").with("listens.toml", "after = ['wraps']"),
            manifest("after = ['listens']"),
            "listens comes before wraps",
        ),
        pair(MissingOffer, manifest("offers = ['a.wav']"), manifest("offers = ['a.wav']").with("a.wav", ""), "a.wav"),
        pair(MissingProgs, Scene::of("loads").with("chlid.dat", ""), child("child"), "did you mean chlid.dat?"),
        pair(MissingName, child("barrel"), child("child"), "child.dat has no visit"),
        pair(FieldType, child("child+charge_string"), child("child"), "child.dat: the field charge"),
        on("--target vanilla", cases(TargetAddons, "reads_chat", "wraps", "loads no addons, and merging fails")),
        on(
            "--run --frames 5",
            pair(RunCutShort, Scene::built_from(&super::fixtures(), "probe", "sets"), Scene::of("sets"), ""),
        ),
        on("--run --frames 5", cases(RunFault, "crashes", "doubles", "with seed 0, as the map loads")),
        on("--run --frames 5", cases(IdleHook, "idle", "doubles", "the hook hook on item_crate never ran")),
        on("--run --frames 5 -A unchecked", {
            let renamed = |progs: &mut Progs| {
                let def = progs.global_defs.iter().position(|def| progs.string(def.name) == b"bonus").unwrap();
                progs.global_defs[def].name += 1;
            };
            pair(
                RunWarning,
                Scene::of("sets_built").changed("progs.dat", renamed),
                Scene::of("sets_built"),
                "changes nothing",
            )
        }),
    ]
}

/// The games alone that the engines' own tests are given too.
pub(super) fn target_pairs(options: &'static str) -> Vec<Pair> {
    use Rule::*;
    let game = |change: &dyn Fn(&mut Progs)| Scene::of("").changed("progs.dat", change);
    let extended = |progs: &mut Progs| {
        let play = progs.functions.iter().find(|function| progs.string(function.name) == b"play").unwrap();
        let store = progs.statements[play.entry as usize..].iter_mut().find(|statement| statement.op == 31).unwrap();
        store.op = 113;
    };
    let capacity = capacity(Target::from_str(options.rsplit(' ').next().unwrap(), false).unwrap());
    let stack = capacity.locals_stack.unwrap();
    let locals = |outer: u32, inner: u32| {
        game(&|progs| {
            [("worldspawn", outer), ("play", inner)]
                .into_iter()
                .for_each(|(name, words)| grow_locals(progs, name, words))
        })
    };
    let pairs = [
        pair(TargetFormat, game(&|progs| progs.format = Format::Fte16), Scene::of(""), "FTE version 7, 16-bit"),
        pair(TargetFormat, game(&extended), Scene::of(""), "lacks: STORE_I"),
        pair(TargetLimit, locals(0, stack + 1), locals(0, stack - 8), "words of locals"),
        pair(
            TargetStack,
            locals(stack / 2, stack / 2 + 1),
            locals(stack / 2, stack / 2 - 8),
            "from worldspawn down to",
        ),
        pair(MissingBuiltin, Scene::built_from(&super::fixtures(), "probe", ""), Scene::of(""), "(#999)"),
    ];
    pairs.map(|pair| on(options, pair)).into()
}

/// Each rule with the quirk that FTE was recorded on, and a case that it runs as intended.
pub(super) const FTE_CASES: [(Rule, &str, &str, &str); 15] = [
    (Rule::FteEarlyAddprogs, "addprogs-in-base-init", "load-late", "kills FTE"),
    (Rule::FteLateField, "load-late-new-field", "load-late", "brand_new"),
    (Rule::FteWrongReturn, "externcall-wrong-return", "call-externcall", "greet makes a call"),
    (Rule::FteSixthArgument, "externcall-sixth-argument", "call-externcall", "six"),
    (Rule::FteCurrentProgs, "current-progs-in-addon", "progs-numbers", "externset with progs -1"),
    (Rule::FteIntegerProgs, "thisprogs-int", "init-order", "thisprogs is an int"),
    (Rule::FteStateSelf, "state-stale-self", "state-addon", "leap animates"),
    (Rule::FteFrameCycle, "h2-cstate-addon", "h2-cstate", "spin"),
    (Rule::FteVectorWrite, "externset-vector", "progs-numbers", "only the x of plain"),
    (Rule::FteLocalName, "extern-finds-locals", "progs-numbers", "a local named speed"),
    (Rule::FteDroppedGlobal, "hook-unreferenced", "hook-double-damage", "no definition of item_crate"),
    (Rule::FteSharedOffset, "shared-by-offset", "keyword-shared", "different offsets"),
    (Rule::FteStaleGlobal, "builtin-results-in-base", "hook-double-damage", "v_forward is always zero"),
    (Rule::FteNestedLoad, "initents-nested-order", "init-order", "grandchild.dat gets initents before child.dat"),
    (Rule::FteStringOrder, "vm-string-not-equal", "str-basics", "used as a number"),
];

fn fte_pairs() -> Vec<Pair> {
    let recorded = FTE_CASES.into_iter().map(|(rule, failing, passing, says)| {
        pair(rule, Scene::conformance(&format!("fte-quirks/{failing}")), Scene::conformance(passing), says)
    });
    let child = |case| Scene::of(case).with_case("child.dat", "barrel+empty_frame");
    let for_hexen2 = |scene: Scene| {
        ["progs.dat", "by_name.dat"].iter().fold(scene, |scene, file| scene.changed(file, |progs| progs.crc = 38488))
    };
    let others = [
        pair(Rule::FteDoubleLoad, child("loads_again"), Scene::of("doubles"), "as two progs"),
        pair(Rule::UnknownBuiltin, for_hexen2(Scene::of("by_name")), Scene::of("doubles"), "found_by_name"),
        pair(
            Rule::TargetFormat,
            Scene::conformance("fte-quirks/format-compressed"),
            Scene::conformance("format-32bit"),
            "compressed",
        ),
    ];
    recorded.chain(others).map(|pair| on("--target fte", pair)).collect()
}

pub(super) fn assert_verdicts(pair: &Pair, context: &str) {
    let (id, found) = (format!("{}: ", pair.rule), pair.failing.findings(pair.options));
    let context = format!("{context} {:?}", pair.failing.addons);
    assert!(
        found.iter().any(|one| one.starts_with(&id) && one.contains(pair.says)),
        "{context}: {id}{}: {found:#?}",
        pair.says
    );
    assert_eq!(pair.passing.findings(pair.options), [""; 0], "{context} {:?}", pair.passing.addons);
}

fn assert_alone_and_real(pair: &Pair) {
    assert_verdicts(pair, "");
    let (rule, found) = (pair.rule, pair.failing.findings(pair.options));
    assert_eq!(found.len(), 1, "one mistake is one finding: {found:#?}");
    let intended = pair.passing.play().unwrap_or_else(|| panic!("{:?} does not run", pair.passing.addons));
    if rule.severity() == Severity::Error {
        assert!(intended == ["22"] || intended == ["11"], "{:?} shows {intended:?}", pair.passing.addons);
        assert_ne!(pair.failing.play(), Some(intended), "{rule} is no failure in {:?}", pair.failing.addons);
    }
}

#[test]
fn faults_in_code_are_found_and_are_real() {
    code_pairs(&Scene::of).iter().for_each(assert_alone_and_real);
}

#[test]
fn faults_in_loading_are_found_and_are_real() {
    loading_pairs().iter().for_each(assert_alone_and_real);
}

#[test]
fn other_engines_add_their_own_findings() {
    for pair in target_pairs("--target vanilla").iter().chain(&fte_pairs()) {
        assert_verdicts(pair, "");
        let here = pair.failing.findings("");
        let is_general = matches!(pair.rule, Rule::MissingBuiltin | Rule::UnknownBuiltin);
        assert!(is_general || here.is_empty(), "{}: {here:#?}", pair.rule);
    }
}

/// The rules whose fixtures are in tests/suite/proofs.rs.
const OF_ENGINES: [Rule; 14] = {
    use Rule::*;
    [
        OtherBuiltin,
        LatePrecache,
        NotPrecached,
        MissingFile,
        OutOfRange,
        BadEntity,
        NullThink,
        BadString,
        StaleString,
        Runaway,
        TargetWarning,
        KeptString,
        UnknownCvar,
        UncertainFile,
    ]
};

#[test]
fn every_rule_has_fixtures_and_an_entry_in_the_manual() {
    let pairs = [code_pairs(&Scene::of), loading_pairs(), target_pairs("--target vanilla"), fte_pairs()];
    let tested: BTreeSet<Rule> = pairs.iter().flatten().map(|pair| pair.rule).chain(OF_ENGINES).collect();
    assert_eq!(Vec::from_iter(tested), Rule::ALL);
    let manual = fs::read_to_string(own("docs/check.md")).unwrap();
    for rule in Rule::ALL {
        let entry = format!("| `{rule}` | {} | {} |", rule.summary(), rule.fix());
        assert!(manual.contains(&entry), "docs/check.md lacks {entry}");
    }
}
