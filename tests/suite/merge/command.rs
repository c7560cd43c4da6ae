//! The command: its refusals, its report and the file that it writes.

use std::fs;

use multiprogs::format::{Def, Progs, Statement};
use multiprogs::value::Type;

use super::{GAMEPLAY, fit, fixtures, merge, multiprogs, said, text, try_merge, with_option};
use crate::support::own;

fn refusal(inputs: &[&str]) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("progs.dat");
    fs::write(&output, "the last good one").unwrap();
    let outcome = try_merge(&fixtures(), inputs, &output);
    assert_eq!(outcome.status.code(), Some(1));
    assert_eq!(fs::read_to_string(&output).unwrap(), "the last good one");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
    text(&outcome.stderr)
}

#[test]
fn each_refusal_names_its_function_and_line() {
    let message = refusal(&["game.dat", "refused.dat"]);
    for part in [
        "function joined (refused.qc:6): externvalue joins a name at run time",
        "function pointer (refused.qc:7): it asks for the pointer \"&strength\"",
        "function indirect (refused.qc:8): it uses the builtin addprogs as a value",
        "function initents (refused.qc:9): DarkPlaces lacks the builtin no_such_builtin, as do the other engines",
        "function on__chat (refused.qc:10): it hooks the event `chat`",
    ] {
        assert!(message.contains(&format!("error: refused.dat: {part}")), "{message}");
    }
}

#[test]
fn a_target_refuses_the_builtins_that_it_lacks() {
    let scratch = tempfile::tempdir().unwrap();
    let message = refusal(&["game.dat", "extended.dat", "--target", "quakespasm"]);
    assert!(
        message.contains("function initents") && message.contains("QuakeSpasm lacks the builtin sin (#60)"),
        "{message}"
    );
    let report =
        merge(&fixtures(), &["game.dat", "extended.dat", "--format", "json"], &scratch.path().join("progs.dat"));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let fitting = report["engines"].as_array().unwrap().iter().filter(|engine| engine["obstacle"].is_null());
    assert_eq!(
        fitting.map(|engine| engine["target"].as_str().unwrap()).collect::<Vec<_>>(),
        ["ironwail", "vkquake", "qss", "darkplaces", "fte"]
    );
}

#[test]
fn a_builtin_that_is_asked_for_first_is_let_through() {
    let scratch = tempfile::tempdir().unwrap();
    let report =
        merge(&fixtures(), &["game.dat", "guarded.dat", "--target", "vanilla"], &scratch.path().join("progs.dat"));
    assert!(fit(&report, "vanilla").starts_with("yes"), "{report}");
}

#[test]
fn unmet_requirements_are_refused() {
    assert!(refusal(&["game.dat", "gamma.dat"]).contains("gamma.toml:1"));
    assert!(refusal(&["game.dat", "--mutator", "vampire"]).contains("wrap__T_Damage"));
}

#[test]
fn ids_engine_has_room_for_half_the_globals() {
    let scratch = tempfile::tempdir().unwrap();
    let mut progs = Progs::parse(&fs::read(fixtures().join("game.dat")).unwrap()).unwrap();
    for offset in progs.globals.len() as u32..32_760 {
        let name = progs.strings.len() as u32;
        progs.strings.extend(format!("variable{offset}\0").bytes());
        progs.global_defs.push(Def { ty: Type::Float, saved: true, shared: false, offset, name });
        progs.globals.push(0);
    }
    let large = scratch.path().join("large.dat");
    fs::write(&large, progs.to_bytes().unwrap()).unwrap();
    let inputs = [large.to_str().unwrap(), "alpha.dat", "beta.dat", "raw.dat", "--target"];
    assert!(refusal(&[&inputs[..], &["vanilla"]].concat()).contains("globals, and id's Quake has room for 32768"));
    let report = merge(&fixtures(), &[&inputs[..], &["quakespasm"]].concat(), &scratch.path().join("progs.dat"));
    assert!(fit(&report, "vanilla").starts_with("no: the merged progs needs"), "{report}");
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::create_dir(folder.join("mutators")).unwrap();
    let copies = [("game.dat", "progs.dat"), ("raw.dat", "raw.dat"), ("alpha.dat", "mutators/Alpha.dat")];
    copies.iter().for_each(|(from, to)| _ = fs::copy(fixtures().join(from), folder.join(to)).unwrap());
    for (base, (original, output)) in ["progs.dat", "."].into_iter().flat_map(|base| copies.map(|copy| (base, copy))) {
        let outcome =
            try_merge(folder, &[base, "raw.dat", "--mutator", "alpha"], &folder.join("mutators/..").join(output));
        assert!(text(&outcome.stderr).contains("is one of the inputs") && !outcome.status.success(), "{base} {output}");
        assert_eq!(fs::read(folder.join(output)).unwrap(), fs::read(fixtures().join(original)).unwrap());
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let scratch = tempfile::tempdir().unwrap();
    let bytes = |prefix: &str| {
        let inputs = ["game", "raw", "names", "alpha", "beta", "gamma"].map(|name| format!("{prefix}{name}.dat"));
        merge(&fixtures(), &inputs.each_ref().map(String::as_str), &scratch.path().join("new/progs.dat"));
        fs::read(scratch.path().join("new/progs.dat")).unwrap()
    };
    assert!(bytes("") == bytes("") && bytes("") == bytes("../merge/"));
}

#[test]
fn the_base_keeps_its_numbers_and_names_and_addons_take_little_room() {
    let scratch = tempfile::tempdir().unwrap();
    let (game, output) = (own("progs/arena/progs.dat"), scratch.path().join("progs.dat"));
    merge(&fixtures(), &[&[game.to_str().unwrap()], &with_option("--mutator", &GAMEPLAY)[..]].concat(), &output);
    let [base, merged] = [game, output].map(|path| Progs::parse(&fs::read(path).unwrap()).unwrap());
    assert_eq!(merged.crc, base.crc);
    assert!(merged.globals.starts_with(&base.globals) && merged.strings.starts_with(&base.strings));
    assert!(merged.field_defs.starts_with(&base.field_defs));
    let saved = |progs: &Progs| {
        progs.global_defs.iter().copied().filter(|def| def.saved && def.ty != Type::Function).collect::<Vec<_>>()
    };
    assert!(saved(&merged).iter().zip(saved(&base)).all(|(own, theirs)| *own == theirs));
    let names: Vec<&[u8]> = merged.functions.iter().map(|function| merged.string(function.name)).collect();
    assert!(base.functions.iter().all(|function| names.contains(&base.string(function.name))));
    assert!(merged.statements.iter().all(|&Statement { op, .. }| op <= 65));

    // Any one of them has more than this in its system definitions alone.
    assert!(merged.globals.len() - base.globals.len() < 220, "{}", merged.globals.len() - base.globals.len());
}

#[test]
fn the_table_says_no_wherever_check_does() {
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("progs.dat");
    for addon in ["names.dat", "extended.dat", "guarded.dat", "alpha.dat"] {
        let report = merge(&fixtures(), &["game.dat", addon], &output);
        for engine in ["vanilla", "quakespasm", "vkquake", "darkplaces"] {
            let fits = multiprogs(&fixtures(), &["check", "game.dat", addon, "--target", engine]).status.success();
            assert_eq!(fit(&report, engine).starts_with("yes"), fits, "{addon} on {engine}: {report}");
            assert_eq!(
                try_merge(&fixtures(), &["game.dat", addon, "--target", engine], &output).status.success(),
                fits
            );
        }
    }
    assert!(refusal(&["game.dat", "names.dat", "--target", "fte"]).contains("has no absent"));
    merge(&fixtures(), &["game.dat", "names.dat", "--target", "fte", "--allow", "missing-name"], &output);
}

#[test]
fn the_table_says_no_if_addprogs_is_given_a_progs_that_it_refuses() {
    let (folder, scratch) = (own("tests/conformance/load-crc-mismatch"), tempfile::tempdir().unwrap());
    assert!(!multiprogs(&folder, &["check", "progs.dat", "--target", "darkplaces"]).status.success());
    let report = merge(&folder, &["progs.dat"], &scratch.path().join("progs.dat"));
    assert!(fit(&report, "darkplaces").contains("[crc-mismatch]"), "{report}");

    fs::copy(folder.join("progs.dat"), scratch.path().join("game.dat")).unwrap();
    fs::write(scratch.path().join("good.dat"), "damaged").unwrap();
    let report = merge(scratch.path(), &["game.dat"], &scratch.path().join("progs.dat"));
    assert!(fit(&report, "darkplaces").contains("[unreadable]"), "{report}");
}

#[test]
fn the_table_says_no_where_the_cvars_that_persist_cannot_be_made() {
    let (scratch, keeper) = (tempfile::tempdir().unwrap(), own("tests/fixtures/events/keeper.dat"));
    let inputs = ["no_spare_cvar.dat", keeper.to_str().unwrap(), "--target", "fte"];
    let report = merge(&fixtures(), &inputs, &scratch.path().join("progs.dat"));
    assert!(fit(&report, "fte").starts_with("yes") && fit(&report, "quakespasm").contains("new cvars"), "{report}");
}

#[test]
fn a_function_that_an_earlier_merge_hooked_keeps_its_signature() {
    let scratch = tempfile::tempdir().unwrap();
    let (game, [once, twice]) =
        (own("progs/arena/progs.dat"), ["a.dat", "b.dat"].map(|name| scratch.path().join(name)));
    merge(&fixtures(), &[game.to_str().unwrap(), "--mutator", "vampire"], &once);
    merge(&fixtures(), &[once.to_str().unwrap(), "--mutator", "instagib", "--target", "quakespasm"], &twice);
}

#[test]
fn the_games_dead_code_refuses_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let inputs = ["dead_code.dat", "--mutator", "low_gravity", "--target", "quakespasm"];
    let report = merge(&fixtures(), &inputs, &scratch.path().join("progs.dat"));
    assert!(fit(&report, "quakespasm").starts_with("yes"), "{report}");
}

/// Merges, plays a frame, and gives the warnings, the report and what the game says.
fn merge_and_play(inputs: &[&str]) -> (String, String, Vec<String>) {
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("progs.dat");
    let outcome = try_merge(&fixtures(), inputs, &output);
    assert!(outcome.status.success(), "{}", text(&outcome.stderr));
    let options = ["--frames", "1", "--set", "developer=1", "--set", "gamecfg=0"];
    let played = multiprogs(&fixtures(), &[&["run", output.to_str().unwrap()], &options[..]].concat());
    (text(&outcome.stderr), text(&outcome.stdout), said(&played.stdout))
}

#[test]
fn with_no_spare_cvar_mutators_are_always_on() {
    let (warnings, report, printed) = merge_and_play(&["no_spare_cvar.dat", "talker.dat"]);
    assert!(warnings.contains("the mutators are always on") && !report.contains("To leave"), "{warnings}{report}");
    assert_eq!(printed[0], "talker is on");
}

#[test]
fn an_optional_host_event_is_dropped_with_its_code() {
    let (warnings, _, printed) = merge_and_play(&["game.dat", "talker.dat", "--target", "quakespasm"]);
    assert!(warnings.contains("talker.dat: on__chat is optional, and is left out"), "{warnings}");
    assert_eq!(printed[0], "talker is on");
}

#[test]
fn the_report_lists_the_files_that_the_game_does_not_use() {
    let scratch = tempfile::tempdir().unwrap();
    let game = own("progs/arena/progs.dat");
    let inputs = [game.to_str().unwrap(), "queued.dat", "talker.dat", "--format", "json"];
    let report: serde_json::Value =
        serde_json::from_str(&merge(&fixtures(), &inputs, &scratch.path().join("progs.dat"))).unwrap();
    let assets = report["assets"].as_array().unwrap().iter();
    assert_eq!(
        assets.map(|asset| (asset["name"].as_str().unwrap(), asset["is_required"] == true)).collect::<Vec<_>>(),
        [
            ("progs/soldier.mdl", true),
            ("progs/v_spike.mdl", true),
            ("sound/mine/hum.wav", true),
            ("sound/talker/ping.wav", false)
        ]
    );
}

#[test]
fn an_addon_that_the_game_holds_is_refused_under_any_name() {
    let scratch = tempfile::tempdir().unwrap();
    let [once, renamed, newer] = ["once.dat", "other.dat", "ALPHA.dat"].map(|name| scratch.path().join(name));
    merge(&fixtures(), &["game.dat", "alpha.dat"], &once);
    fs::copy(fixtures().join("alpha.dat"), &renamed).unwrap();
    fs::copy(fixtures().join("wide.dat"), &newer).unwrap();
    for addon in ["alpha.dat", renamed.to_str().unwrap(), newer.to_str().unwrap()] {
        assert!(refusal(&[once.to_str().unwrap(), addon]).contains("already holds"), "{addon}");
    }
}

#[test]
fn a_bare_progs_is_not_named_like_an_archive() {
    let scratch = tempfile::tempdir().unwrap();
    for name in ["pak1.pak", "PAK2.PAK", "mod.pk3"] {
        let outcome = try_merge(&fixtures(), &["game.dat", "alpha.dat"], &scratch.path().join(name));
        assert!(!outcome.status.success() && text(&outcome.stderr).contains("would be a bare progs"), "{name}");
    }
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn a_pak_that_would_hide_the_result_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    // A header, and one entry for an empty file.
    let mut pak = [&b"PACK"[..], &12u32.to_le_bytes(), &64u32.to_le_bytes(), b"progs.dat"].concat();
    pak.resize(12 + 64, 0);
    fs::write(scratch.path().join("pak0.pak"), pak).unwrap();
    for (name, is_hidden) in [("progs.dat", true), ("other.dat", false)] {
        let outcome = try_merge(&fixtures(), &["game.dat", "alpha.dat"], &scratch.path().join(name));
        assert!(outcome.status.success());
        assert_eq!(text(&outcome.stderr).contains("pak0.pak also has a"), is_hidden);
    }
    fs::write(scratch.path().join("pak1.pak"), "damaged").unwrap();
    let outcome = try_merge(&fixtures(), &["game.dat", "alpha.dat"], &scratch.path().join("progs.dat"));
    assert!(outcome.status.success() && text(&outcome.stderr).contains("cannot tell whether an archive hides"));
}
