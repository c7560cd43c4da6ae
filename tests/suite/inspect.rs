//! `multiprogs inspect`.

use std::fs;
use std::process::{Command, Output, Stdio};

use multiprogs::builtins::{Random, Standalone};
use multiprogs::format::Progs;
use multiprogs::inspect::Listing;
use serde_json::{Value, json};

use crate::support::{own, program};

const SAMPLE: &str = "tests/fixtures/formats/v6.dat";

fn command(arguments: &[&str]) -> Command {
    let mut command = program();
    command.current_dir(own("")).arg("inspect").args(arguments);
    command
}

/// The exit status, standard output and standard error.
fn inspect(arguments: &[&str]) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command(arguments).output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// Inspects the sample after a change, with the sample's line numbers beside it.
fn inspect_changed(change: impl FnOnce(&mut Progs), arguments: &[&str]) -> (i32, String, String) {
    let (folder, mut progs) = (tempfile::tempdir().unwrap(), Progs::parse(&fs::read(SAMPLE).unwrap()).unwrap());
    change(&mut progs);
    let path = folder.path().join("changed.dat");
    fs::write(&path, progs.to_bytes().unwrap()).unwrap();
    fs::copy(SAMPLE.replace(".dat", ".lno"), path.with_extension("lno")).unwrap();
    inspect(&[&[path.to_str().unwrap()], arguments].concat())
}

fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_function_reads_like_its_source() {
    let (status, out, errors) = inspect(&[SAMPLE, "--function", "countdown"]);
    assert_eq!((status, errors.as_str()), (0, ""));
    let expected = [
        "Disassembly",
        "2 countdown statements: 8, parameters: 2, local words: 2 sample.qc:14",
        "1 IFNOT count, -> 6 sample.qc:14",
        "2 LOAD_F e, origin_z, @38 sample.qc:15",
        "3 ADD_F total, @38, total sample.qc:15",
        "4 SUB_F count, 1, count sample.qc:16",
        "5 GOTO -> 1 sample.qc:17",
        "6 STORE_F greeting, arg0 sample.qc:18",
        "7 CALL1 dprint sample.qc:18",
        "8 DONE 0 sample.qc:22",
    ];
    assert_eq!(squeezed(&out), expected);
}

#[test]
fn json_has_every_part() {
    let report: Value =
        serde_json::from_str(&inspect(&["tests/fixtures/formats/fte16.dat", "--format", "json"]).1).unwrap();
    assert_eq!(report["header"]["externs"], json!(["elsewhere"]));
    assert!(report["globals"].as_array().unwrap().iter().any(|def| def["name"] == "total" && def["value"] == "42"));
    assert_eq!((&report["fields"][0]["name"], &report["fields"][0]["type"]), (&json!("origin"), &json!("vector")));
    assert_eq!(report["functions"][0]["builtin"], 25);
    assert_eq!(report["builtins"], json!([{ "number": 25, "name": "dprint", "calls": 1, "provided_as": "dprint" }]));
    assert_eq!(report["disassembly"][0]["code"][5]["operands"], json!(["dprint", "greeting"]));
}

#[test]
fn a_builtin_that_we_lack_is_marked() {
    let rename = |progs: &mut Progs| (progs.functions[1].entry, progs.functions[1].name) = (-263, 0);
    let (status, out, _) = inspect_changed(rename, &["--only", "builtins"]);
    assert_eq!(
        (status, squeezed(&out)),
        (0, vec!["Builtins: 1 called, 1 missing".into(), "#263 (nameless) calls: 1 MISSING".into()])
    );
}

#[test]
fn a_broken_progs_is_shown_and_then_refused() {
    let (status, out, errors) = inspect_changed(|progs| progs.statements[3].op = 9999, &[]);
    assert_eq!(status, 1);
    assert!(out.contains("OP_9999") && errors.contains("changed.dat: function countdown, statement 3"), "{errors}");
}

#[test]
fn stale_line_numbers_are_reported_and_not_shown() {
    let (status, out, errors) = inspect_changed(|progs| progs.globals.push(0), &[]);
    assert!(status == 0 && errors.contains("changed.lno is ignored") && !out.contains("sample.qc:"), "{errors}");
}

#[test]
fn mistakes_get_a_hint() {
    let (status, _, errors) = inspect(&[SAMPLE, "--function", "CountDown"]);
    assert!(status == 1 && errors.contains("did you mean countdown?"), "{errors}");
    let (status, _, errors) = inspect(&["tests/fixtures/formats/sample.qc"]);
    assert!(status == 1 && errors.contains("sample.qc: not a compiled progs"), "{errors}");
}

#[test]
fn a_closed_pipe_is_no_error() {
    for format in ["text", "json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(&[SAMPLE, "--format", format]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty());
    }
}

#[test]
fn any_damage_lists_as_plain_text() {
    let (whole, linker, mut random) =
        (fs::read("tests/fixtures/formats/kk7.dat").unwrap(), Standalone::linker(), Random::new(5));
    for _ in 0..1000 {
        let mut file = whole.clone();
        for _ in 0..40 {
            file[92 + random.below(whole.len() as u32 - 92) as usize] =
                [0, 0x1b, 0xff, random.bits() as u8][random.below(4) as usize];
        }
        let progs = Progs::parse(&file).unwrap();
        let listing = Listing::new(&progs);
        let mut rows: Vec<String> = listing.globals().chain(listing.fields()).map(|row| row.to_string()).collect();
        rows.extend(listing.builtins(&linker).iter().map(ToString::to_string));
        for function in listing.functions() {
            rows.push(listing.function(function).to_string());
            rows.extend(listing.statements(function).map(|row| row.to_string()));
        }
        assert!(rows.concat().bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{rows:?}");
    }
}
