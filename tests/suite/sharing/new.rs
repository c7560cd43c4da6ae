//! `multiprogs new`.

use super::{Desk, assert_has, both_compilers};
use crate::support::corpus;

#[test]
fn the_folder_has_all_that_its_source_list_names() {
    let desk = Desk::new();
    for (line, name) in [("new my-mod", "my-mod"), ("new other --game id1", "other")] {
        assert_has(&desk.run(line), &["fteqcc", &format!("{name}.test --game ."), "multiprogs install"]);
        let list = String::from_utf8(desk.read(&format!("{name}/progs.src"))).unwrap();
        let mut files = list.split_whitespace();
        assert_eq!(files.next(), Some(&*format!("mutators/{name}.dat")));
        assert!(files.all(|file| desk.at(name).join(file).is_file()));
        desk.refuses(&format!("pack {name}"), "run fteqcc in it first");
    }
}

#[test]
fn nothing_is_overwritten_and_a_name_stays_a_name() {
    let desk = Desk::new();
    desk.write("file", "mine");
    desk.refuses("new id1", "is there already");
    desk.refuses("new file", "is there already");
    desk.refuses("new mine --game absent", "absent");
    for name in ["progs", "a;quit", "a\"b", "a.b", "..", &"a".repeat(33)] {
        desk.refuses(&format!("new {name}"), "cannot name a mutator");
    }
}

#[test]
fn an_empty_working_folder_names_the_mutator() {
    let desk = Desk::new();
    std::fs::create_dir(desk.at("mine")).unwrap();
    assert!(super::outcome(crate::support::program().current_dir(desk.at("mine")).args(["new", "."])).0);
    assert!(desk.at("mine/mine.qc").is_file());
}

/// `game` is what `new` is given, and `played` what the result is tried on.
fn builds_and_works(compiler: &str, game: &str, played: &str) {
    let desk = Desk::new();
    desk.run(format!("new My-mod {game}").trim_end());
    desk.compile(compiler, "My-mod");
    let printed = desk.run(&format!("test {played} My-mod/My-mod.test --game My-mod --show-output"));
    assert_has(&printed, &["1 passed", "My-mod: a kill heals by 25"]);
    desk.run(&format!("check {played} My-mod"));
}

#[test]
#[ignore = "needs fteqcc"]
fn outside_a_new_mutator_builds_and_works() {
    builds_and_works("fteqcc", "", "id1");
    builds_and_works("fteqcc", "--game id1", "id1");
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, fteqcc and FTEQCC_CURRENT"]
fn corpus_games_take_a_new_mutator() {
    for (compiler, name) in both_compilers().iter().cycle().zip(["id1-O3", "qwprogs", "copper"]) {
        let game = corpus(name).display().to_string();
        builds_and_works(compiler, &format!("--game {game}"), &game);
    }
}
