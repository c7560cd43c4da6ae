//! What a check finds. All text in it is safe to print.

use std::ops::Range;

use serde::Serialize;

use super::rule::{Levels, Rule, Severity};
use crate::analysis::Module;
use crate::link::mutator::ManifestSpan;
use crate::target::Target;
use crate::text::{Shown, plain_text, shown_path};

/// One thing that was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// Its weight.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where.
    pub location: Location,
    /// Further facts.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: String,
    /// A command that shows it happening.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    /// Whether the game has it wrong by itself. A rule may say so; otherwise the location decides.
    #[serde(skip)]
    pub(super) is_of_game: Option<bool>,
}

impl Finding {
    pub(super) fn new(rule: Rule, location: Location, message: impl Into<String>) -> Self {
        let (severity, help) = (rule.severity(), rule.fix().to_owned());
        Self {
            rule,
            severity,
            message: message.into(),
            location,
            notes: Vec::new(),
            help,
            replay: None,
            is_of_game: None,
        }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.notes.push(note.into());
        self
    }

    /// Replaces the rule's general advice.
    pub(super) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = help.into();
        self
    }

    /// What two findings have in common if they are one fault, perhaps seen among different addons.
    pub(super) fn key(&self) -> (Rule, &Location, &str) {
        (self.rule, &self.location, &self.message)
    }

    /// Like comparing keys, but what is said of one statement may be worded differently among other addons.
    pub(super) fn is_same_fault(&self, other: &Self) -> bool {
        (self.rule, &self.location) == (other.rule, &other.location)
            && (self.location.statement.is_some() || self.message == other.message)
    }
}

#[derive(Default)]
pub(super) struct Findings(pub Vec<Finding>);

impl Findings {
    pub(super) fn add(&mut self, rule: Rule, location: Location, message: String) -> &mut Finding {
        self.0.push_mut(Finding::new(rule, location, message))
    }
}

/// A place in a progs or a manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The progs or the manifest.
    pub file: String,
    /// The function.
    pub function: Option<String>,
    /// The statement.
    pub statement: Option<u32>,
    /// The line of QuakeC or of the manifest, if it is known.
    pub source: Option<SourceLine>,
    /// The number of the function in its progs.
    #[serde(skip)]
    pub(super) function_index: Option<u32>,
}

impl Location {
    pub(super) fn of_file(file: &str) -> Self {
        Self { file: shown_path(file), ..Self::default() }
    }

    /// A part of the manifest of `addon`.
    pub(super) fn in_manifest(place: &ManifestSpan, addon: Option<&Module>) -> Self {
        let location = Self::of_file(&place.file);
        let text = addon.and_then(Module::manifest).map(plain_text).unwrap_or_default();
        let line =
            text.split(|&byte| byte == b'\n').nth(place.line.saturating_sub(1) as usize).filter(|_| !text.is_empty());
        let text = line.map(|line| Shown(line).to_string());
        let length = text.as_ref().map_or(0, String::len);
        let start = (place.column as usize).saturating_sub(1).min(length);
        let span = start..(start + place.span.len()).min(length);
        Self { source: Some(SourceLine { file: location.file.clone(), line: place.line, text, span }), ..location }
    }
}

/// A line of a text file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct SourceLine {
    /// Where the file was found, or else the name that the compiler gave it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// What it says, if the file was found.
    pub text: Option<String>,
    /// The bytes of `text` that are meant.
    #[serde(skip)]
    pub span: Range<usize>,
}

/// The answer in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing was found.
    Fits,
    /// Nothing was found, but not everything could be checked.
    Unchecked,
    /// There are warnings.
    Warnings,
    /// There are errors.
    Fails,
}

/// How many findings there are of each weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct Counts {
    pub errors: usize,
    pub warnings: usize,
    pub unchecked: usize,
    /// Those that were left out because their rules are allowed.
    pub allowed: usize,
}

impl Counts {
    pub(super) fn of(findings: &[Finding]) -> Self {
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let [errors, warnings, unchecked] = [Severity::Error, Severity::Warning, Severity::Unchecked].map(count);
        Self { errors, warnings, unchecked, allowed: 0 }
    }
}

/// The outcome of a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The answer in a word.
    pub verdict: Verdict,
    /// The engine that it is about.
    pub target: &'static str,
    /// Whether it is about the progs that `merge` would write, as the engine cannot load these addons.
    #[serde(rename = "merged")]
    pub is_merged: bool,
    /// The files of the game and its addons, in the order of loading. Those that `addprogs` loads are among them.
    pub progs: Vec<String>,
    /// How many findings there are.
    pub counts: Counts,
    /// The findings, errors first.
    pub findings: Vec<Finding>,
    /// What the game has wrong by itself, errors first, if there are addons. It is in neither the verdict nor the counts.
    pub game: Vec<Finding>,
}

impl Report {
    pub(super) fn new(target: Target, progs: Vec<String>, found: &[Finding], levels: &Levels) -> Self {
        let (is_merged, counts, findings, game) = Default::default();
        let mut report =
            Self { verdict: Verdict::Fits, target: target.name(), is_merged, progs, counts, findings, game };
        let mut seen = foldhash::HashSet::default();
        for finding in found.iter().filter(|finding| seen.insert(finding.key())) {
            match (levels.severity(finding.rule), finding.is_of_game == Some(true)) {
                (Some(severity), false) => report.findings.push(Finding { severity, ..finding.clone() }),
                (None, false) => report.counts.allowed += 1,
                (Some(_), true) => report.game.push(finding.clone()),
                (None, true) => {}
            }
        }
        report.findings.sort_by_key(|finding| finding.severity);
        report.game.sort_by_key(|finding| finding.severity);
        report.retain(|_| true);
        report
    }

    /// The first error, be it an addon's or the game's own.
    pub fn obstacle(&self) -> Option<&Finding> {
        self.findings.iter().chain(&self.game).find(|finding| finding.severity == Severity::Error)
    }

    /// Drops findings, and brings the counts and the verdict up to date.
    pub(super) fn retain(&mut self, keep: impl FnMut(&Finding) -> bool) {
        self.findings.retain(keep);
        self.counts = Counts { allowed: self.counts.allowed, ..Counts::of(&self.findings) };
        self.verdict = match self.findings.first().map(|worst| worst.severity) {
            Some(Severity::Error) => Verdict::Fails,
            Some(Severity::Warning) => Verdict::Warnings,
            Some(Severity::Unchecked) => Verdict::Unchecked,
            None => Verdict::Fits,
        };
    }
}

/// Joins items as `a, b and c`, and cuts a long list short.
pub(super) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    const NAMED: usize = 6;
    let mut items = items.into_iter();
    let mut named: Vec<String> = items.by_ref().take(NAMED).map(|item| item.to_string()).collect();
    let last = match items.count() {
        0 => named.pop().unwrap_or_default(),
        rest => format!("{rest} more"),
    };
    if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
