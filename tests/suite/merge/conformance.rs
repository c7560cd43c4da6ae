//! The conformance cases that have addons, merged.

use std::fs;
use std::path::{Path, PathBuf};

use multiprogs::analysis::Module;
use multiprogs::format::Format;
use multiprogs::internals::isa::Opcode;

use super::{multiprogs, said, text, try_merge};
use crate::support::own;

/// The cases that are refused for any target, each with a part of the reason.
const REFUSED: [(&str, &str); 2] =
    [("extern-address", "asks for the pointer"), ("fields-type-clash", "has type string here")];
/// The cases whose progs use opcodes that only FTE has.
const EXTENDED: [&str; 8] = [
    "extern-unresolved",
    "extern-value",
    "format-32bit",
    "h2-cstate-addon",
    "keyword-extern",
    "keyword-shared",
    "shared-by-offset",
    "thisprogs-int",
];

pub struct Case {
    pub name: String,
    pub folder: PathBuf,
    /// What it is to print.
    pub target: Vec<String>,
    pub faults: bool,
}

impl Case {
    fn in_folder(folder: PathBuf) -> Self {
        let intended = fs::read(folder.join("intended.txt")).ok();
        let faults = intended.is_none() && folder.join("outcome.txt").exists();
        let target = said(&intended.unwrap_or_else(|| fs::read(folder.join("expected.txt")).unwrap()));
        Self { name: folder.file_name().unwrap().to_str().unwrap().to_owned(), folder, target, faults }
    }

    pub fn merge(&self, options: &[&str], output: &Path) -> std::process::Output {
        let addons = fs::read_to_string(self.folder.join("addons.txt")).unwrap_or_default();
        try_merge(&self.folder, &[&["progs.dat"], &addons.lines().collect::<Vec<_>>()[..], options].concat(), output)
    }

    /// Whether it uses only id's opcodes, and is not refused.
    pub fn is_plain(&self) -> bool {
        !EXTENDED.contains(&&*self.name) && REFUSED.iter().all(|(name, _)| *name != self.name)
    }

    fn check(&self, merged: &Path) {
        let entities: &[&str] =
            if self.folder.join("entities.txt").exists() { &["--entities", "entities.txt"] } else { &[] };
        let output =
            multiprogs(&self.folder, &[&["run", merged.to_str().unwrap(), "--frames", "100"], entities].concat());
        let context = format!("{}\n{}", self.name, text(&output.stderr));
        assert_eq!(said(&output.stdout), self.target, "{context}");
        assert_eq!(output.status.code(), Some(self.faults.into()), "{context}");
    }
}

pub fn cases() -> Vec<Case> {
    let folders = ["tests/conformance", "tests/conformance/fte-quirks"].map(own);
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let is_progs = |file: &fs::DirEntry| file.path().extension().is_some_and(|extension| extension == "dat");
    let has_addons =
        |case: &PathBuf| fs::read_dir(case).is_ok_and(|files| files.flatten().filter(is_progs).count() > 1);
    let cases: Vec<Case> = entries.filter(has_addons).map(Case::in_folder).collect();
    assert_eq!(cases.len(), 48);
    cases
}

#[test]
fn plain_cases_print_their_target_and_need_no_extension() {
    let scratch = tempfile::tempdir().unwrap();
    let merged = scratch.path().join("merged.dat");
    for case in cases().into_iter().filter(Case::is_plain) {
        let outcome = case.merge(&[], &merged);
        assert!(outcome.status.success(), "{}: {}", case.name, text(&outcome.stderr));
        case.check(&merged);

        let module = Module::load("merged.dat", &fs::read(&merged).unwrap(), None).unwrap();
        assert_eq!(module.progs().format, Format::V6);
        let is_vanilla = |op| Opcode::from_number(op).is_some_and(Opcode::is_vanilla);
        assert!(module.progs().statements.iter().all(|statement| is_vanilla(statement.op)), "{}", case.name);
        assert!(module.progs().functions.iter().all(|function| !(-204..=-201).contains(&function.entry)));
    }
}

#[test]
fn extended_opcodes_are_merged_only_for_fte() {
    let scratch = tempfile::tempdir().unwrap();
    let merged = scratch.path().join("merged.dat");
    for case in cases().into_iter().filter(|case| EXTENDED.contains(&&*case.name)) {
        let refusal = case.merge(&[], &merged);
        assert!(text(&refusal.stderr).contains("it uses the opcode") && !merged.exists(), "{}", case.name);
        // Two cases make a mistake on purpose, to show what comes of it.
        let allowed: &[&str] = match &*case.name {
            "extern-unresolved" => &["--allow", "unresolved-extern"],
            "extern-value" => &["--allow", "missing-name"],
            _ => &[],
        };
        let outcome = case.merge(&[&["--target", "fte"], allowed].concat(), &merged);
        assert!(outcome.status.success(), "{}: {}", case.name, text(&outcome.stderr));
        case.check(&merged);
        fs::remove_file(&merged).unwrap();
    }
}

#[test]
fn the_rest_are_refused_with_the_reason() {
    let scratch = tempfile::tempdir().unwrap();
    for (name, reason) in REFUSED {
        let case = cases().into_iter().find(|case| case.name == name).unwrap();
        let outcome = case.merge(&["--target", "fte"], &scratch.path().join("merged.dat"));
        assert_eq!(outcome.status.code(), Some(1));
        assert!(text(&outcome.stderr).contains(reason), "{name}: {}", text(&outcome.stderr));
    }
}
