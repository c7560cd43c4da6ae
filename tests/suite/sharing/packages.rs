//! A mutator as one archive or folder, in every command.

use std::io::Cursor;
use std::sync::Arc;

use bstr::ByteSlice;
use multiprogs::world::{Server, Settings, Source, Transcript};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Desk, GAME, MANIFEST, MOON, assert_has, moon, zip};

#[test]
fn every_command_takes_an_archive_or_a_folder_by_its_path() {
    let desk = Desk::new();
    desk.write("moon-1.0.pk3", zip(&moon()));
    desk.write_all("moon", &moon());
    for path in ["moon-1.0.pk3", "moon"] {
        for option in ["--mutator", "--addon"] {
            assert!(desk.is_on_the_moon(&format!("id1 {option} {path}")));
            desk.run(&format!("check id1 {option} {path}"));
        }
        desk.run(&format!("check id1 {path} --run --seeds 1 --frames 2"));
        desk.run(&format!("profile id1 --mutator {path} --frames 2"));
        assert_has(&desk.run(&format!("check --matrix id1 {path}")), &["moon"]);
        assert_has(&desk.run(&format!("inspect {path} --only functions")), &["lower_gravity"]);
        desk.run(&format!("merge id1 {path} -o merged/progs.dat"));
        assert!(desk.is_on_the_moon("merged"));
    }
    desk.refuses("run id1 --addon moon/mutators/moon.dat", "progs/moon.mdl");
}

#[test]
#[cfg(feature = "net")]
fn a_served_package_is_saved_and_needed_to_load() {
    let desk = Desk::new();
    desk.write("moon-1.0.pk3", zip(&moon()));
    let serve = "serve id1 --listen 127.0.0.1:0";
    assert_has(&desk.run(&format!("{serve} --mutator moon-1.0.pk3 --exec sv_gravity; save it; quit")), &["\"200"]);
    desk.refuses("run id1 --load it --frames 1", "needs the addon moon");
    assert_has(&desk.run(&format!("{serve} --mutator moon-1.0.pk3 --load it --exec mutators; quit")), &["Jump high"]);
}

#[test]
fn a_package_in_a_game_folder_goes_by_its_own_name_and_by_its_mutators() {
    for (file, name) in
        [("Moon.PK3", "moon"), ("moon-1.0.zip", "moon"), ("moon-1.0.pk3", "moon-1.0"), ("moon/", "MOON")]
    {
        let (desk, path) = (Desk::new(), format!("id1/mutators/{file}"));
        if file.ends_with('/') {
            desk.write_all(&path, &moon())
        } else {
            desk.write(&path, zip(&moon()))
        }
        assert!(desk.is_on_the_moon(&format!("id1 --mutator {name}")));
        let printed =
            desk.run(&format!("run id1 --frames 1 --exec mutators; mutators enable {name}; sv_gravity; save it"));
        assert_has(&printed, &["available  Jump high", "\"200"]);
        assert_has(&desk.run("run id1 --load it --frames 1 --exec mutators"), &["on         Jump high"]);
    }
}

#[test]
fn a_folder_of_addons_may_hold_packages() {
    let desk = Desk::new();
    desk.write("addons/moon.pk3", zip(&moon()));
    desk.write_all("addons/mars", &[("mars.dat", MOON)]);
    desk.write("addons/venus.dat", MOON);
    assert_has(&desk.run("check --matrix id1 addons"), &["moon", "mars", "venus"]);
}

#[test]
fn the_console_reads_no_package_outside_the_game_folders() {
    let desk = Desk::new();
    desk.write("moon.pk3", zip(&moon()));
    desk.write_all("moon", &moon());
    for name in ["moon", "moon.pk3", "./moon.pk3", "../../moon.pk3", "../../moon"] {
        assert_has(&desk.run(&format!("run id1 --frames 1 --exec mutators enable {name}; sv_gravity")), &["\"800"]);
    }
}

#[test]
fn only_a_package_that_is_enabled_adds_its_files() {
    let desk = Desk::new();
    let manifest: &[u8] = b"requires = \"absent\"";
    desk.write("id1/mutators/a.pk3", zip(&[("a.dat", MOON), ("a.toml", manifest), ("progs/moon.mdl", b"")]));
    desk.write_all("id1/mutators", &[("b.dat", MOON), ("b.toml", b"requires = \"progs/moon.mdl\"")]);
    let printed = desk.run("run id1 --frames 1 --exec mutators; mutators enable a; mutators enable b; sv_gravity");
    assert_has(&printed, &["absent", "progs/moon.mdl", "\"800"]);
}

#[test]
fn a_changed_package_is_reloaded() {
    let (desk, transcript) = (Desk::new(), Arc::new(Transcript::default()));
    desk.write("moon.pk3", zip(&moon()));
    let game = Source::File(desk.at("id1/progs.dat"));
    let settings = Settings { addons: vec![Source::File(desk.at("moon.pk3"))], ..Settings::new(game) };
    let mut server = Server::start(settings, transcript).unwrap();
    let has_rock = |server: &Server| multiprogs::Host::has_file(&server.game.host, "progs/rock.mdl");
    server.reload_changed_addons();
    assert!(!has_rock(&server));
    desk.write("moon.pk3", zip(&[moon(), vec![("progs/rock.mdl", b"")]].concat()));
    server.reload_changed_addons();
    assert!(has_rock(&server));
}

#[test]
fn archives_are_read_as_people_make_them() {
    let respell: [fn(&str) -> String; 8] = [
        |name| format!("Moon 1.0/{name}"),
        |name| format!("download/moon/{}", name.trim_start_matches("mutators/")),
        |name| name.replace('/', "\\"),
        |name| name.to_uppercase(),
        |name| format!("./{name}"),
        |name| name.replace("mutators/", ""),
        |name| name.replace("mutators/", "build/"),
        |name| name.replace("mutators/moon.toml", "moon.toml"),
    ];
    let desk = Desk::new();
    for respell in respell {
        let mut files: Vec<_> = moon().into_iter().map(|(name, contents)| (respell(name), contents)).collect();
        let others =
            ["__MACOSX/mutators/._moon.dat", "._moon.dat", ".DS_Store", "Thumbs.db", "Read me.txt", "src/progs.src"];
        files.extend(others.map(|name| (name.to_owned(), &b"litter"[..])));
        let odd =
            ["Icon\r", "moon.dat:Zone.Identifier", "pictures/Screenshot of the moon at 14.22.31, from the tower.png"];
        files.extend(odd.map(|name| (name.to_owned(), &b"litter"[..])));
        desk.write("download.ZIP", zip(&files));
        assert_has(&desk.run("run id1 --mutator download.ZIP --frames 1 --exec mutators"), &["Jump high"]);
        assert!(desk.is_on_the_moon("id1 --mutator download.ZIP"), "{}", files[0].0);
    }
}

/// Each bad archive, with a part of the reason why it is refused.
fn bad_archives() -> Vec<(Vec<u8>, &'static str)> {
    let with = |name: &str, contents: &[u8]| zip(&[moon(), vec![(name, contents)]].concat());
    let mut link = ZipWriter::new_append(Cursor::new(zip(&moon()))).unwrap();
    link.add_symlink("progs/link.mdl", "../../id1/progs.dat", SimpleFileOptions::default()).unwrap();
    let many: Vec<_> = (0..10_001).map(|number| (format!("a/{number}"), &b""[..])).collect();
    vec![
        (with("../outside.wav", b""), "leads outside"),
        (with("sound\\..\\..\\outside.wav", b""), "leads outside"),
        (with("/sound/absolute.wav", b""), "leads outside"),
        (with("C:\\drive.wav", b""), "leads outside"),
        (with("progs/\x1b[2J.mdl", b""), "progs/.[2J.mdl has a control character"),
        (with("PROGS.DAT", GAME), "may not bring a game's progs"),
        (with("id1/csprogs.dat", GAME), "may not bring a game's progs"),
        (with("autoexec.cfg", b"quit"), "may not bring a config"),
        (with("maps/start.CFG.", b"quit"), "may not bring a config"),
        (with("quake.rc", b"quit"), "may not bring a config"),
        (with("Progs/Moon.mdl", b"other"), "one name to the game"),
        (with("progs/noon.mdl", b"other").replace("noon", "moon"), "have the same name"),
        (with(&format!("progs/{}.mdl", "x".repeat(46)), b""), "has 56 bytes, and the limit is 55"),
        (with("sound/silence.wav", &vec![0; 17 << 20]), "would unpack to"),
        (link.finish().unwrap().into_inner(), "is a link"),
        (zip(&many), "more than 10000 files"),
        (zip(&[("a.dat", MOON), ("b.dat", MOON)]), "several mutators"),
        (with("../a:Zone.Identifier", b""), "leads outside"),
        (with("progs/moon.mdl:stream", b""), "leads outside"),
        (zip(&[("moon.pk3", &zip(&moon()))]), "but the archive moon.pk3"),
        (zip(&[("moon-main/progs.src", b"")]), "run fteqcc"),
        (zip(&[("moon.toml", MANIFEST)]), "no NAME.dat"),
        (zip(&[("moon.dat", b"no progs")]), "bad.pk3/moon.dat"),
        (zip(&moon())[..900].to_vec(), "cannot be read as a pk3"),
        (Vec::new(), "cannot be read as a pk3"),
    ]
}

#[test]
fn a_bad_archive_is_refused_with_nothing_written() {
    let desk = Desk::new();
    for (archive, reason) in bad_archives() {
        desk.write("bad.pk3", archive);
        desk.refuses("install id1 bad.pk3", reason);
        desk.refuses("run id1 --mutator bad.pk3", reason);
    }
}

#[test]
fn a_file_that_is_not_what_its_archive_says_is_refused() {
    /// Where an entry of the central directory has its checksum and its size, counted back from its name.
    const CHECKSUM: usize = 30;
    const SIZE: usize = 22;
    let desk = Desk::new();
    for place in [CHECKSUM, SIZE] {
        let mut archive = zip(&moon());
        let name = archive.rfind("sound/moon/jump.wav").unwrap();
        archive[name - place] ^= 2;
        desk.write("bad.pk3", archive);
        desk.refuses("install id1 bad.pk3", "bad.pk3/sound/moon/jump.wav");
    }
}

#[test]
#[cfg(unix)]
fn a_link_in_a_folder_is_not_followed() {
    let desk = Desk::new();
    desk.write_all("moon", &moon());
    std::os::unix::fs::symlink(desk.at("id1/progs.dat"), desk.at("moon/progs/link.mdl")).unwrap();
    desk.refuses("pack moon", "progs/link.mdl is a link");
    std::fs::remove_file(desk.at("moon/progs/link.mdl")).unwrap();
    std::os::unix::fs::symlink(desk.at("id1/progs.dat"), desk.at("moon/system.qh")).unwrap();
    desk.run("pack moon");
}

#[test]
fn a_mutators_name_need_not_be_ascii() {
    let desk = Desk::new();
    desk.write("mond.zip", zip(&[("m\u{e5}ne.dat", MOON)]));
    assert_has(&desk.run("install id1 mond.zip"), &["Installed m\u{e5}ne in"]);
    assert_has(&desk.run("check id1 mond.zip"), &["holds m\u{e5}ne already"]);
}
