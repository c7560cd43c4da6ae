//! `multiprogs pack`.

use std::fs::File;
use std::time::SystemTime;

use zip::ZipArchive;

use super::{Desk, moon};

#[test]
fn the_same_files_give_the_same_bytes() {
    let desk = Desk::new();
    desk.write_all("one/moon", &moon());
    desk.write_all("two/moon", &Vec::from_iter(moon().into_iter().rev()));
    let model = File::options().write(true).open(desk.at("two/moon/progs/moon.mdl")).unwrap();
    model.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    desk.run("pack one/moon");
    desk.run("pack two/moon/ -o two/moon/inside.pk3");
    desk.run("pack two/moon/progs/..");
    desk.write_all("moon-main", &moon());
    desk.run("pack moon-main -o dist/");
    assert!(desk.read("one/moon.pk3") == desk.read("dist/moon.pk3"));
    assert!(desk.read("one/moon.pk3") == desk.read("two/moon.pk3"));
    assert!(desk.is_on_the_moon("id1 --mutator one/moon.pk3"));
}

#[test]
fn only_what_a_player_needs_is_packed() {
    let desk = Desk::new();
    desk.write_all("moon", &moon());
    for name in [
        "README.md",
        "moon.qc",
        "src/more.qc",
        "fteqcc.log",
        "moon.test",
        ".git/HEAD",
        "saves/a.sav",
        "data/b.cfg",
        "config.cfg",
        "screenshots/a.png",
    ] {
        desk.write(&format!("moon/{name}"), "text");
    }
    desk.run("pack moon");
    let archive = ZipArchive::new(File::open(desk.at("moon.pk3")).unwrap()).unwrap();
    let names: Vec<_> = archive.file_names().map(Result::unwrap).collect();
    assert_eq!(
        names,
        ["README.md", "mutators/moon.dat", "mutators/moon.toml", "progs/moon.mdl", "sound/moon/jump.wav"]
    );
}

#[test]
fn files_that_compress_too_well_still_give_a_package() {
    let desk = Desk::new();
    desk.write_all("moon", &moon());
    desk.write("moon/sound/silence.wav", vec![0; 17 << 20]);
    desk.run("pack moon");
    desk.run("check id1 moon.pk3");
}

#[test]
fn nothing_but_an_earlier_package_is_replaced() {
    let desk = Desk::new();
    desk.write_all("moon", &moon());
    desk.run("pack moon");
    desk.run("pack moon");
    desk.refuses("pack moon -o moon/mutators/moon.dat", "is there already");
    desk.write("moon/mutators/moon.toml", "nmae = 1");
    desk.refuses("pack moon", "unknown key `nmae`");
}
