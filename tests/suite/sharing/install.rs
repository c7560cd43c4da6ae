//! `multiprogs install`.

use std::collections::BTreeMap;
use std::fs;

use super::{Desk, GAME, MOON, assert_has, moon, zip};
use crate::world::files::pak;

/// The game is in a pak, as it is sold.
fn desk() -> Desk {
    let desk = Desk::new();
    fs::remove_file(desk.at("id1/progs.dat")).unwrap();
    desk.write("id1/pak0.pak", pak(&[("progs.dat", GAME)]));
    desk.write("moon.pk3", zip(&moon()));
    desk
}

fn other_pak() -> Vec<u8> {
    pak(&[("maps/other.lit", b"other")])
}

/// Reads a pak by id's description of the format.
fn unpak(pak: &[u8]) -> BTreeMap<&str, &[u8]> {
    let extent = |at: &[u8]| {
        let [start, length] = [0, 4].map(|word| i32::from_le_bytes(at[word..word + 4].try_into().unwrap()) as usize);
        &pak[start..start + length]
    };
    assert!(pak.starts_with(b"PACK"));
    let name = |entry| std::ffi::CStr::from_bytes_until_nul(entry).unwrap().to_str().unwrap();
    extent(&pak[4..]).chunks(64).map(|entry| (name(&entry[..56]), extent(&entry[56..]))).collect()
}

#[test]
fn one_pak_is_written_replaced_and_removed() {
    let desk = desk();
    let before = desk.files();
    let printed = desk.run("install id1 moon.pk3 vampire");
    assert_has(&printed, &["Installed moon, vampire in id1", "quakespasm -basedir ", "install id1 --remove"]);
    let (first, mut after) = (desk.read("id1/pak1.pak"), desk.files());
    after.remove(&desk.at("id1/pak1.pak"));
    assert!(after == before && desk.is_on_the_moon("id1"));
    assert_eq!(unpak(&first)["progs/moon.mdl"], b"IDPO model");
    assert_eq!(unpak(&first)["sound/moon/jump.wav"], b"RIFF sound");

    desk.run("install id1 vampire");
    assert!(!desk.is_on_the_moon("id1") && !unpak(&desk.read("id1/pak1.pak")).contains_key("progs/moon.mdl"));
    desk.run("install . moon.pk3 vampire");
    assert!(desk.read("id1/pak1.pak") == first);
    desk.refuses("install id1 absent", "no built-in mutator has that name");

    assert_has(&desk.run("install id1 --remove"), &["pak1.pak is removed"]);
    assert_has(&desk.run("install id1 --remove"), &["Nothing is installed"]);
    assert!(desk.files() == before);
}

#[test]
fn the_files_of_an_earlier_install_do_not_count() {
    let desk = desk();
    desk.run("install id1 moon.pk3");
    desk.write("bare.pk3", zip(&moon()[..2]));
    desk.refuses("install id1 bare.pk3", "progs/moon.mdl");
}

#[test]
fn a_setting_gets_its_default() {
    let desk = desk();
    desk.run("install id1 grapple --set grapple_pull=900");
    assert_has(&desk.run("run id1 --frames 1 --exec grapple_pull"), &["\"900"]);
    desk.refuses("install id1 grapple --set grapple_pul=900", "grapple_pull");
}

#[test]
fn other_commands_do_not_apply_an_installed_mutator_twice() {
    let desk = desk();
    let header = desk.run("inspect id1 --header");
    desk.run("merge id1 --mutator vampire -o first/progs.dat");
    desk.run("install id1 moon.pk3 vampire");
    assert!(desk.is_on_the_moon("id1 --mutator instagib") && !desk.is_on_the_moon("id1 --mutator vampire"));
    assert_has(&desk.run("check id1 moon.pk3"), &["holds moon already"]);
    desk.run("merge id1 --mutator vampire -o second/progs.dat");
    assert!(desk.read("first/progs.dat") == desk.read("second/progs.dat"));
    assert!(desk.run("inspect id1 --header") == header);
}

#[test]
fn the_console_does_not_enable_an_installed_mutator_again() {
    let desk = desk();
    desk.run("install id1 vampire");
    let printed = desk.run("run id1 --frames 2 --exec mutators enable vampire instagib");
    assert_has(&printed, &["progs.dat already holds vampire", "instagib is enabled"]);
}

#[test]
fn removal_leaves_no_gap_before_a_later_pak() {
    let desk = desk();
    desk.run("install id1 moon.pk3");
    desk.write("id1/pak2.pak", other_pak());
    assert_has(&desk.run("install id1 --remove"), &["pak1.pak is emptied and kept", "pak2.pak"]);
    assert!(unpak(&desk.read("id1/pak1.pak")).len() == 1 && !desk.is_on_the_moon("id1"));
    assert_has(&desk.run("install id1 moon.pk3"), &["pak1.pak"]);
    fs::remove_file(desk.at("id1/pak2.pak")).unwrap();
    desk.run("install id1 --remove");
    assert!(!desk.at("id1/pak1.pak").exists());
}

#[test]
fn the_pak_moves_behind_an_update_of_the_game() {
    let desk = desk();
    desk.run("install id1 moon.pk3");
    desk.write("id1/pak2.pak", pak(&[("progs.dat", GAME)]));
    assert_has(&desk.run("install id1 moon.pk3"), &["pak3.pak", "The earlier pak1.pak is emptied"]);
    assert!(desk.is_on_the_moon("id1"));
}

#[test]
fn a_gap_is_filled_and_opened_again() {
    let desk = desk();
    desk.write("id1/pak2.pak", other_pak());
    let before = desk.files();
    assert_has(&desk.run("install id1 moon.pk3"), &["pak1.pak fills a gap"]);
    desk.run("install id1 vampire");
    desk.run("install id1 --remove");
    assert!(desk.files() == before);

    desk.write("id1/pak2.pak", pak(&[("progs.dat", GAME)]));
    desk.refuses("install id1 moon.pk3", "it prefers the progs.dat in pak2.pak");
    assert_has(&desk.run("install id1 moon.pk3 --target darkplaces"), &["pak3.pak"]);
}

#[test]
fn paks_are_counted_in_any_letter_case() {
    let desk = desk();
    desk.write("id1/PAK1.PAK", other_pak());
    let printed = desk.run("install id1 moon.pk3");
    assert_has(&printed, &["pak2.pak"]);
    assert_eq!(printed.contains("rename PAK1.PAK to pak1.pak"), !desk.at("id1/pak1.pak").exists());
}

#[test]
fn a_loose_progs_wins_on_some_engines() {
    let desk = desk();
    desk.write_all("my mod", &[("progs.dat", GAME), ("progs/moon.mdl", b"the mod's")]);
    let mut command = crate::support::program();
    let (_, printed) = super::outcome(command.current_dir(desk.at("my mod")).args(["install", ".", "../moon.pk3"]));
    assert_has(&printed, &["my mod", " +sv_progs mutated.dat\n", "it prefers the loose progs.dat"]);
    assert_has(&printed, &["prefers the loose progs/moon.mdl to the mutator's"]);
    let installed = desk.read("my mod/pak0.pak");
    assert!(unpak(&installed)["mutated.dat"] == unpak(&installed)["progs.dat"]);

    desk.write("loose/progs.dat", GAME);
    desk.refuses("install loose moon.pk3 --target qss", "it prefers the loose progs.dat");
}

#[test]
fn a_folder_of_maps_gets_the_game_beneath_it() {
    let desk = desk();
    desk.run("install id1 vampire");
    desk.write("maps_only/maps/a.bsp", "");
    assert_has(&desk.run("install maps_only moon.pk3 vampire"), &["-game maps_only"]);
    assert!(desk.is_on_the_moon("maps_only"));
    desk.write("elsewhere/empty/readme.txt", "");
    desk.refuses("install elsewhere/empty moon.pk3", "is no game folder");
    desk.refuses("install moon.pk3 id1", "name its game first");
}

#[test]
fn the_shareware_game_is_not_made_unplayable() {
    let (desk, names) = (desk(), Vec::from_iter((1..339).map(|number| format!("sound/{number}.wav"))));
    fs::remove_file(desk.at("id1/gfx/pop.lmp")).unwrap();
    assert_has(&desk.run("install id1 moon.pk3"), &["no gfx/pop.lmp"]);
    let files = names.iter().map(|name| (name.as_str(), &b""[..])).chain([("progs.dat", GAME)]);
    desk.write("id1/pak0.pak", pak(&Vec::from_iter(files)));
    desk.refuses("install id1 moon.pk3", "is the shareware game");
    desk.run("install id1 moon.pk3 --target darkplaces");
}

#[test]
fn mutators_may_share_a_file_but_not_a_name() {
    let desk = desk();
    desk.write("mars.pk3", zip(&[("mars.dat", MOON), ("progs/moon.mdl", b"IDPO model")]));
    desk.run("install id1 moon.pk3 mars.pk3");
    desk.write("mars.pk3", zip(&[("mars.dat", MOON), ("progs/MOON.mdl", b"another")]));
    desk.refuses("install id1 moon.pk3 mars.pk3", "each bring their own progs/moon.mdl");
}

#[test]
fn a_pak_has_no_more_files_than_engines_read() {
    let (desk, names) = (desk(), Vec::from_iter((0..2047).map(|number| format!("sound/{number}.wav"))));
    let files =
        Vec::from_iter([("many.dat", MOON)].into_iter().chain(names.iter().map(|name| (name.as_str(), &b""[..]))));
    desk.write("many.pk3", zip(&files));
    desk.refuses("install id1 many.pk3", "2049 files, and engines read up to 2048");
}

#[test]
fn two_downloads_of_one_mutator_are_refused() {
    let desk = desk();
    desk.write("moon-1.1.pk3", zip(&[("moon.dat", include_bytes!("../../../progs/mutators/vampire.dat"))]));
    desk.refuses("install id1 moon.pk3 moon-1.1.pk3", "are both the mutator moon");
}

#[test]
fn replacing_a_file_of_the_game_is_told() {
    let desk = desk();
    desk.write_all("id1", &[("progs/moon.mdl", b"the game's"), ("sound/moon/jump.wav", b"RIFF sound")]);
    assert_has(&desk.run("install id1 moon.pk3"), &["replace the game's own progs/moon.mdl\n"]);
}

#[test]
fn what_no_engine_loads_is_in_nobodys_way() {
    let desk = desk();
    desk.write("id1/._pak0.pak", [0; 100]);
    assert!(!desk.is_on_the_moon("id1"));
    desk.write("id1/broken.pk3", [0; 100]);
    assert_has(&desk.run("install id1 moon.pk3"), &["pak1.pak"]);
}

#[test]
fn a_game_in_a_pk3_is_offered_only_to_engines_that_read_those() {
    let desk = desk();
    desk.write("zipped/data.pk3", zip(&[("progs.dat", GAME)]));
    let printed = desk.run("install zipped moon.pk3");
    assert!(printed.contains("darkplaces -basedir") && !printed.contains("quakespasm -basedir"), "{printed}");
}

#[test]
fn a_file_that_the_game_lacks_by_itself_is_only_a_warning() {
    let desk = desk();
    desk.write("id1/progs/player.mdl", "");
    for target in ["", " --target quakespasm"] {
        let printed = desk.run(&format!("install id1 moon.pk3{target}"));
        assert_has(&printed, &["is in no game folder [missing-file], even unmerged", "quakespasm -basedir"]);
    }
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS"]
fn corpus_a_game_with_extended_opcodes_is_installed_for_an_engine_that_has_them() {
    let desk = desk();
    desk.write("extended/progs.dat", fs::read(crate::support::corpus("id1-fte")).unwrap());
    assert_has(&desk.run("install extended moon.pk3"), &["fteqw -basedir"]);
    desk.refuses("install extended moon.pk3 --target quakespasm", "which QuakeSpasm lacks");
}

#[test]
fn an_author_who_has_installed_a_mutator_goes_on_with_the_original_game() {
    let desk = desk();
    desk.write_all("moon", &moon());
    desk.run("install id1 moon");
    desk.write("other/readme.txt", "");
    assert!(!desk.is_on_the_moon("id1 --game moon") && desk.is_on_the_moon("id1 --game other"));
}

#[test]
fn every_command_finds_a_game_as_install_does() {
    let desk = desk();
    desk.write_all("id1", &moon()[2..]);
    desk.write("bare.pk3", zip(&moon()[..2]));
    desk.write("mod/progs.dat", GAME);
    desk.write("maps_only/maps/a.bsp", "");
    desk.write("id1/progs.lno", "another game's");
    assert!(!desk.run("inspect mod --only header").contains("progs.lno"));
    for game in [".", "mod", "mod/progs.dat", "maps_only"] {
        assert!(desk.is_on_the_moon(&format!("{game} --mutator bare.pk3")));
        desk.run(&format!("check {game} bare.pk3 vampire"));
        desk.run(&format!("merge {game} bare.pk3 vampire -o merged.dat"));
        assert_has(&desk.run(&format!("inspect {game} --header")), &["game__T_Damage"]);
    }
}

#[test]
fn a_game_may_be_named_by_the_quake_folder_or_from_inside() {
    let desk = Desk::new();
    desk.write("episode/maps/start.bsp", "");
    desk.write("sum.test", "expect 1 + 1 == 2");
    desk.run("inspect episode/maps/.. --only functions");
    assert_has(&desk.run("test . sum.test"), &["1 passed"]);
}
