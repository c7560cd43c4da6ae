//! Writes a profile for other tools.

mod firefox;
mod flame;
mod labels;
mod lcov;

use std::fmt::Write;

pub(crate) use self::lcov::LineCoverage;
use super::costs::Profile;

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// A flame graph, as SVG.
    FlameGraph,
    /// The Firefox Profiler's processed format.
    Firefox,
    /// One stack a line, as flame graph tools read them.
    Folded,
    /// The [`Report`](crate::profile::Report).
    Json,
    /// Line coverage. It is empty unless the counts are exact.
    Lcov,
}

/// A file's name does not say what to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected a name that ends in .svg (flame graph), .firefox.json (Firefox Profiler), .folded or .txt (folded \
     stacks), .json (the report), or .info or .lcov (line coverage)"
)]
pub struct UnknownExport;

impl Export {
    /// The kind that a file's name asks for.
    pub fn of_file(name: &[u8]) -> Result<Self, UnknownExport> {
        const ENDINGS: [(&str, Export); 7] = [
            (".svg", Export::FlameGraph),
            ("firefox.json", Export::Firefox),
            (".json", Export::Json),
            (".folded", Export::Folded),
            (".txt", Export::Folded),
            (".info", Export::Lcov),
            (".lcov", Export::Lcov),
        ];
        let name = name.to_ascii_lowercase();
        ENDINGS.iter().find(|(ending, _)| name.ends_with(ending.as_bytes())).map(|&(_, kind)| kind).ok_or(UnknownExport)
    }
}

impl Profile {
    /// The contents of a file.
    pub fn export(&self, kind: Export) -> String {
        match kind {
            Export::FlameGraph => flame::draw(self),
            Export::Firefox => firefox::write(self),
            Export::Folded => self.folded(),
            Export::Json => {
                serde_json::to_string_pretty(&self.report()).expect("a report has only texts as keys") + "\n"
            }
            Export::Lcov => lcov::write(&self.coverage),
        }
    }

    /// The progs that line coverage leaves out, because they have no line numbers.
    pub(crate) fn progs_without_lines(&self) -> impl Iterator<Item = &str> {
        let modules = self.coverage.iter().map(|coverage| &coverage.module);
        modules.filter(|module| module.progs().lines.is_none()).map(|module| module.name())
    }

    fn folded(&self) -> String {
        let (labels, stacks) = self.labelled_stacks();
        let mut text = String::new();
        for (stack, amount) in stacks {
            let names: Vec<String> = stack.iter().map(|&label| labels[label as usize].text.replace(';', ":")).collect();
            _ = writeln!(text, "{} {:.0}", names.join(";"), (amount * self.scale()).max(1.0));
        }
        text
    }
}
