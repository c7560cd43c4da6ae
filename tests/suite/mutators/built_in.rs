//! The built-in mutators, each by its scripts in progs/mutators, on the sample game and on others.
//!
//! `NAME.test` holds for a merged game too. `NAME.live.test` switches mutators, which only a live one can.

use std::path::{Path, PathBuf};

use multiprogs::vm::Engine;
use multiprogs::world::Source;

use super::{ENGINES, Folder, assert_has};
use crate::support::{corpus, own, program};

fn pass(base: &Path, scripts: &[PathBuf], options: &[&str]) {
    let folder = Folder::new(&[]);
    folder.write("maps/arena.ent", include_str!("../../../progs/mutators/duel.ent"));
    let mut command = program();
    command.arg("test").arg(base).args(scripts).args(["--map", "arena", "--set", "deathmatch=1"]).args(options);
    let output = command.arg("--game").arg(folder.path("")).output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{} {options:?}: {}", base.display(), String::from_utf8_lossy(&printed));
}

fn script(name: &str) -> PathBuf {
    own(&format!("progs/mutators/{name}.test"))
}

fn pass_live(base: &Path, name: &str) {
    let live = Some(script(&format!("{name}.live"))).filter(|live| live.exists());
    let scripts = Vec::from_iter(live.into_iter().chain([script(name)]));
    for &engine in ENGINES {
        let engine = match engine {
            Engine::Interp => "interp",
            Engine::Jit => "jit",
            _ => "auto",
        };
        pass(base, &scripts, &["--engine", engine]);
    }
}

/// No other engine tells a progs of commands and chat, so admin cannot be merged.
fn pass_merged(base: &Path, name: &str) {
    if name != "admin" {
        pass(base, &[script(name)], &["--target", "quakespasm"]);
    }
}

/// A script cannot expect what is printed.
fn admin_answers_chat(base: &Path) {
    let folder = Folder::new(&[]).enabling(&["admin"]).setting("deathmatch", "1");
    let folder = folder.with(|settings| settings.base = Source::File(base.to_owned()));
    folder.write("maps/arena.ent", include_str!("../../../progs/mutators/duel.ent"));
    let game = &mut folder.start(Engine::Auto).unwrap();
    game.console(include_str!("../../../progs/mutators/duel.cfg"));
    game.frames(110);
    game.console("eval T_Damage(player(2), player(1), player(1), 500)");
    assert_has(&game.console("stats"), &["Ann: 1 kills, 0 deaths, best streak 1", "Bob: 0 kills, 1 deaths"]);
    assert_eq!(game.console("as 1 say !stats; as 1 say \"!vote nowhere;quit\""), "");
    assert_has(&game.console("as 1 say !shrug"), &["Ann: !shrug"]);
    assert_has(&game.console("as 1 say !VOTE arena; as 1 say !yes"), &["1 of 2 want arena"]);
    game.frames(2);
    assert_eq!(game.server.levels(), 1);
    assert_has(&game.console("as 2 yes"), &["The vote has passed"]);
    game.frames(2);
    assert_eq!((game.server.levels(), game.running()), (2, vec!["admin"]));
}

#[test]
fn admin_answers_chat_in_the_sample_game() {
    admin_answers_chat(&own(SAMPLE));
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_games_let_admin_answer_chat() {
    OLDER.into_iter().for_each(|game| admin_answers_chat(&corpus(game)));
}

/// It takes a tenth off all damage, and has its own rules for ammunition. A player only watches until it has a team and
/// a class.
#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn corpus_team_fortress_plays_with_them() {
    let (folder, read) = (Folder::new(&[]), |path| std::fs::read_to_string(path).unwrap());
    let join = |number: u32| {
        format!(
            "eval self = player({number}), TeamFortress_TeamSet({number}), TeamFortress_ChangeClass(3); as {number} setpos"
        )
    };
    let duel = read(own("progs/mutators/duel.cfg"));
    folder.write("duel.cfg", duel.replace("as 1 setpos", &join(1)).replace("as 2 setpos", &join(2)));
    let changes = [("health == 80", "health == 82"), ("== 110", "== 109"), ("expect player(1).weapon", "// ")];
    let names = "admin double_damage force_field force_field.live instagib low_gravity low_gravity.live vampire";
    let scripts = names.split(' ').map(|name| {
        let file = format!("{name}.test");
        folder.write(&file, changes.iter().fold(read(script(name)), |text, (old, new)| text.replace(old, new)));
        folder.path(&file)
    });
    pass(&corpus("classic-fortress"), &Vec::from_iter(scripts), &[]);
}

const SAMPLE: &str = "progs/arena/progs.dat";
const OLDER: [&str; 7] = ["id1", "hipnotic", "copper", "frikbot-x", "qwprogs", "fte-basemod", "frikbot-x-qw"];
const NETQUAKE: [&str; 5] = ["id1", "hipnotic", "copper", "ad", "rr-id1"];
const BOTH_FAMILIES: [&str; 6] = ["id1", "hipnotic", "copper", "ad", "rr-id1", "qwprogs"];

macro_rules! on_each_game {
    ($($name:ident: $sample:expr, $real:expr;)+) => {
        mod on_the_sample_game {
            use super::*;
            $(#[test]
            fn $name() {
                pass_live(&own($sample), stringify!($name));
                pass_merged(&own($sample), stringify!($name));
            })+
        }

        mod on_the_corpus {
            use super::*;
            $(#[test]
            #[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
            fn $name() {
                $real.into_iter().for_each(|game| pass_live(&corpus(game), stringify!($name)));
                pass_merged(&corpus("id1"), stringify!($name));
            })+
        }
    };
}

on_each_game! {
    admin: SAMPLE, OLDER;
    double_damage: SAMPLE, OLDER;
    force_field: SAMPLE, OLDER;
    grapple: SAMPLE, BOTH_FAMILIES;
    horde: "tests/fixtures/horde/game.dat", NETQUAKE;
    instagib: SAMPLE, OLDER;
    low_gravity: SAMPLE, OLDER;
    runes: SAMPLE, BOTH_FAMILIES;
    vampire: SAMPLE, OLDER;
}
