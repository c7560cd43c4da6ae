//! `multiprogs check`, on progs that are cut from the fixtures. Their README says how.

mod addons;
mod command;
mod compilers;
mod engines;
mod generated;
mod proofs;
mod real;
mod rules;
mod scale;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use multiprogs::format::{Format, Progs};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{own, program, write_file};

const SEPARATOR: &str = "___";

fn fixtures() -> PathBuf {
    own("tests/fixtures/check")
}

fn read(path: &Path) -> Progs {
    Progs::parse(&fs::read(path).unwrap()).unwrap()
}

/// Keeps one case of a fixture, or several that are joined by `+`.
fn cut(mut progs: Progs, cases: &str) -> Progs {
    let source = progs.clone();
    // Gives `Some(None)` for the name of another case.
    let chosen = |name: u32| {
        let (case, own) = str::from_utf8(source.string(name)).unwrap().split_once(SEPARATOR)?;
        Some(
            cases
                .split('+')
                .any(|wanted| wanted == case)
                .then(|| name + (case.len() + SEPARATOR.len()) as u32)
                .map(|at| (at, own)),
        )
    };
    let end = source.statements.len() as i32 - 1;
    for function in &mut progs.functions {
        match chosen(function.name) {
            Some(Some((name, _))) => function.name = name,
            Some(None) => (function.entry, function.name) = (end, 0),
            None => {}
        }
    }
    for def in progs.global_defs.iter_mut().chain(&mut progs.field_defs) {
        if let Some(Some((name, own))) = chosen(def.name) {
            def.name = name;
            if let Some(bare) = own.strip_prefix("extern_") {
                def.name += "extern_".len() as u32;
                progs.externs.push(bare.into());
                progs.format = Format::Fte16;
            }
        }
        def.shared = source.string(def.name).starts_with(b"shared_");
    }
    progs
}

/// A folder with `progs.dat` and some addons.
struct Scene {
    folder: TempDir,
    /// The files to give after the game.
    addons: Vec<String>,
}

impl Scene {
    /// The game, with an addon for each of some cases, which are separated by spaces.
    fn of(addons: &str) -> Self {
        Self::built_from(&fixtures(), "game", addons)
    }

    fn built_from(fixtures: &Path, game: &str, addons: &str) -> Self {
        let mut scene = Self { folder: TempDir::new().unwrap(), addons: Vec::new() };
        scene.put("progs.dat", &cut(read(&fixtures.join("game.dat")), game));
        for case in addons.split_whitespace() {
            scene.put(&format!("{case}.dat"), &cut(read(&fixtures.join("cases.dat")), case));
            scene.addons.push(format!("{case}.dat"));
        }
        scene
    }

    /// A copy of a conformance case.
    fn conformance(case: &str) -> Self {
        let (source, folder) = (own("tests/conformance").join(case), TempDir::new().unwrap());
        for entry in fs::read_dir(&source).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        let addons = fs::read_to_string(source.join("addons.txt")).unwrap_or_default();
        Self { folder, addons: addons.lines().map(str::to_owned).collect() }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    fn put(&self, file: &str, progs: &Progs) {
        self.write(file, progs.to_bytes().unwrap());
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        write_file(&self.path(file), content);
    }

    fn with(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(file, content);
        self
    }

    /// Adds a case as a file that is not listed.
    fn with_case(self, file: &str, case: &str) -> Self {
        self.put(file, &cut(read(&fixtures().join("cases.dat")), case));
        self
    }

    fn changed(self, file: &str, change: impl FnOnce(&mut Progs)) -> Self {
        let mut progs = read(&self.path(file));
        change(&mut progs);
        self.put(file, &progs);
        self
    }

    fn command<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Output {
        program().current_dir(&self.folder).args(arguments).output().unwrap()
    }

    fn check(&self, options: &str) -> Output {
        let addons = self.addons.iter().map(String::as_str);
        self.command(["check", "progs.dat"].into_iter().chain(addons).chain(options.split_whitespace()))
    }

    fn report(&self, options: &str) -> Value {
        let output = self.check(&format!("--format json {options}"));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(output.status.code(), Some((report["counts"]["errors"] != 0).into()), "{report:#}");
        report
    }

    /// Each finding as `rule: message`, with its notes and help on further lines.
    fn findings(&self, options: &str) -> Vec<String> {
        self.report(options)["findings"].as_array().unwrap().iter().map(describe).collect()
    }

    /// The numbers that a run shows, or nothing if it fails.
    fn play(&self) -> Option<Vec<String>> {
        let addons = self.addons.iter().flat_map(|addon| ["--addon", addon]);
        let output =
            self.command(["run", "progs.dat", "--frames", "2", "--set", "developer=1"].into_iter().chain(addons));
        output.status.success().then(|| shown(&text(&output.stdout)))
    }
}

fn describe(finding: &Value) -> String {
    let parts = [&finding["message"]].into_iter().chain(finding["notes"].as_array().unwrap()).chain([&finding["help"]]);
    let lines: Vec<&str> = parts.map(|part| part.as_str().unwrap()).collect();
    format!("{}: {}", finding["rule"].as_str().unwrap(), lines.join("\n"))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What a game printed after `> `.
fn shown(printed: &str) -> Vec<String> {
    printed.lines().filter_map(|line| Some(line.strip_prefix("> ")?.trim().to_owned())).collect()
}

/// Gives a function more locals, which lie after all the globals.
fn grow_locals(progs: &mut Progs, name: &str, words: u32) {
    let index = progs.functions.iter().position(|function| progs.string(function.name) == name.as_bytes()).unwrap();
    let first = progs.globals.len() as u32;
    progs.globals.resize((first + words) as usize, 0);
    (progs.functions[index].first_local, progs.functions[index].locals) = (first, words);
}
