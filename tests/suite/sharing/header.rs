//! `multiprogs inspect --header`.

use std::collections::BTreeMap;
use std::fs;

use multiprogs::Module;
use multiprogs::format::{Def, Progs};
use multiprogs::inspect::declarations;
use multiprogs::value::Type;

use super::{Desk, GAME, assert_has, both_compilers};
use crate::support::{corpus, corpus_folder, own};

fn header(progs: Progs) -> String {
    declarations(&Module::new("game.dat", progs).unwrap())
}

/// The sample game, with fields, variables and constants that no source could have.
fn odd_game() -> Progs {
    let mut progs = Progs::parse(GAME).unwrap();
    let mut intern = |text: &[u8]| {
        progs.strings.extend([text, b"\0"].concat());
        (progs.strings.len() - text.len() - 1) as u32
    };
    let long = [b'x'; 60];
    let names: [&[u8]; 11] = [
        b"switch",
        b"dump",
        b"a;void()b",
        b"a\n#error",
        b"ends\\",
        b"\x1b[2J\xff",
        b"1st",
        b"pair.left",
        b"health",
        b"__LINE__",
        &long,
    ];
    let names = names.map(&mut intern);
    let constants = [
        (intern(b"QUOTE"), Type::String, intern(b"\"; void() evil; //")),
        (intern(b"HUGE"), Type::Float, 1e30_f32.to_bits()),
        (intern(b"NOT_A_NUMBER"), Type::Float, f32::NAN.to_bits()),
        (intern(b"TENTH"), Type::Float, 0.1_f32.to_bits()),
        (intern(b"scores[0]"), Type::Float, 0),
        (intern(b"scores[2]"), Type::Float, 0),
    ];
    for (name, ty, value) in names.map(|name| (name, Type::Float, 0)).into_iter().chain(constants) {
        let def = Def { ty, saved: names.contains(&name), shared: false, offset: progs.globals.len() as u32, name };
        progs.global_defs.push(def);
        progs.globals.push(value);
        progs.field_defs.extend(def.saved.then_some(Def { offset: progs.entity_words, saved: false, ..def }));
        progs.entity_words += 1;
    }
    progs
}

#[test]
fn the_sample_game_is_declared_as_its_source_has_it() {
    let header = header(Progs::parse(GAME).unwrap());
    assert_has(&header, &["entity self;", ".vector origin;", "void end_sys_fields;", "#define FL_CLIENT 8\n"]);
    assert_has(&header, &["entity() spawn = #14;", "var void() game__worldspawn;", "var void() game__StartFrame;"]);
    let damage = header.lines().find(|line| line.ends_with(" game__T_Damage;")).unwrap();
    assert_eq!((damage.matches("entity ").count(), damage.matches("float ").count()), (3, 1), "{damage}");
}

#[test]
fn names_and_text_from_the_progs_stay_text() {
    let header = header(odd_game());
    assert!(header.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)));
    assert!(!header.contains("evil") && !header.contains("\\\n"));
    for odd in ["void()b", "#error", "pair", " switch;", " dump;"] {
        assert!(header.lines().all(|line| line.starts_with("//") || !line.contains(odd)), "{odd}");
    }
    assert_has(&header, &["float game__switch;", "string game__QUOTE;", "float game__HUGE;", "float game__scores[3];"]);
    assert_has(&header, &["#define TENTH 0.1\n", "//   switch\n"]);
}

/// Compiles the header of a progs with multiprogs.qh and some code, and gives the result.
fn compile(desk: &Desk, compiler: &str, game: Progs, code: &str) -> Progs {
    desk.write("mine/game.qh", header(game));
    desk.write("mine/mine.qc", code);
    desk.write("mine/multiprogs.qh", fs::read(own("progs/include/multiprogs.qh")).unwrap());
    desk.write("mine/progs.src", "mine.dat\ngame.qh\nmultiprogs.qh\nmine.qc\n");
    desk.compile(compiler, "mine");
    Progs::parse(&desk.read("mine/mine.dat")).unwrap()
}

#[test]
#[ignore = "needs fteqcc"]
fn outside_a_mutator_calls_the_game_through_its_header() {
    let code = r#"
        void() on__PutClientInServer = {
            self.armorvalue = 0;
            game__T_Damage(self, world, world, 300 * TENTH);
            bprint("left with ", ftos(rint(self.health)), "\n");
        };"#;
    let desk = Desk::new();
    assert_eq!(compile(&desk, "fteqcc", odd_game(), code).crc, 5927);
    assert_has(&desk.run("run id1 --addon mine/mine.dat --bots 1 --frames 2"), &["left with 70"]);
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, fteqcc and FTEQCC_CURRENT"]
fn corpus_headers_compile_cleanly_and_have_their_crc() {
    let paths = fs::read_dir(corpus_folder()).unwrap().map(|entry| entry.unwrap().path());
    let games = paths.filter(|path| path.extension() == Some("dat".as_ref()));
    let games = Vec::from_iter(games.map(|path| Progs::parse(&fs::read(path).unwrap()).unwrap()).chain([odd_game()]));
    assert!(games.len() > 20);
    for (game, compiler) in games.iter().flat_map(|game| both_compilers().map(|compiler| (game, compiler))) {
        assert_eq!(compile(&Desk::new(), &compiler, game.clone(), "").crc, game.crc);
    }
}

/// The type of each function, without the names of its parameters.
fn signatures(game: &str) -> BTreeMap<String, String> {
    let header = header(Progs::parse(&fs::read(corpus(game)).unwrap()).unwrap());
    let functions = header.lines().filter_map(|line| line.strip_prefix("noref var ")?.rsplit_once(") game__"));
    let types = |signature: &str| {
        let (result, parameters) = signature.split_once('(').unwrap();
        let parameters = parameters.split(", ").map(|own| own.split(' ').next().unwrap());
        format!("{result}({})", Vec::from_iter(parameters).join(", "))
    };
    functions.map(|(signature, name)| (name.trim_end_matches(';').to_owned(), types(signature))).collect()
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS"]
fn corpus_signatures_are_those_of_ids_source_however_it_was_compiled() {
    let source = [
        ("T_Damage", "void(entity, entity, entity, float)"),
        ("T_RadiusDamage", "void(entity, entity, float, entity)"),
        ("CanDamage", "float(entity, entity)"),
        ("SelectSpawnPoint", "entity()"),
        ("SUB_CalcMove", "void(vector, float, void())"),
        ("ThrowGib", "void(string, float)"),
        ("VelocityForDamage", "vector(float)"),
        ("spawn_field", "entity(vector, vector)"),
        ("knight_pain", "void(entity, float)"),
        ("W_Attack", "void()"),
    ];
    for game in ["id1", "id1-O3", "id1-fte", "id1-oldqcc", "reaper"] {
        let signatures = signatures(game);
        source.iter().for_each(|(name, expected)| assert_eq!(signatures[*name], *expected, "{name} of {game}"));
    }
}
