//! Reports in the manner of rustc.

use std::fmt::{self, Display};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::matrix::Matrix;
use super::report::{Counts, Finding, Location, Report, SourceLine, Verdict, counted, list};
use super::rule::Severity;

const WIDTH: usize = 140;
/// How many of a game's own faults are named.
const MOST_OF_GAME: usize = 5;

/// One line: the message and its place.
impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Location { file, function, source, .. } = &self.location;
        f.write_str(&self.message)?;
        match (source, function) {
            (Some(source), _) => write!(f, " ({}:{})", source.file, source.line),
            (None, Some(function)) => write!(f, " (in {function}, {file})"),
            (None, None) => Ok(()),
        }
    }
}

/// What a game has wrong by itself, in a few lines. What could not be checked is only counted.
fn write_own_faults(f: &mut fmt::Formatter<'_>, game: &str, findings: &[Finding]) -> fmt::Result {
    if findings.is_empty() {
        return Ok(());
    }
    writeln!(f, "By itself, {game} has {}. Check it alone for the details.", tally(Counts::of(findings)))?;
    for finding in findings.iter().filter(|finding| finding.severity != Severity::Unchecked).take(MOST_OF_GAME) {
        writeln!(f, "  {}: {finding}", finding.rule)?;
    }
    writeln!(f)
}

fn tally(counts: Counts) -> String {
    let parts = [
        (counts.errors, counted(counts.errors, "error")),
        (counts.warnings, counted(counts.warnings, "warning")),
        (counts.unchecked, format!("{} that could not be checked", counted(counts.unchecked, "thing"))),
        (counts.allowed, format!("{} allowed", counts.allowed)),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|&(count, _)| count > 0).map(|(_, text)| text).collect();
    if parts.is_empty() { "nothing found".to_owned() } else { parts.join(", ") }
}

fn write_finding(f: &mut fmt::Formatter<'_>, finding: &Finding) -> fmt::Result {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Unchecked => Level::INFO.with_name("could not check"),
    };
    let location = &finding.location;
    let mut group = Group::with_title(level.primary_title(&finding.message).id(finding.rule.id()));
    let within = location.function.as_ref().map(|function| format!("in {function}, {}", location.file));
    group = match &location.source {
        Some(source @ SourceLine { text: Some(text), .. }) => group.element(
            Snippet::source(text)
                .path(&source.file)
                .line_start(source.line as usize)
                .annotation(AnnotationKind::Primary.span(source.span.clone()).label(within)),
        ),
        Some(source) => group
            .element(Origin::path(&source.file).line(source.line as usize))
            .elements(within.map(|within| Level::NOTE.message(within))),
        None => group.element(Origin::path(match location.function.as_ref().zip(location.statement) {
            Some((function, statement)) => format!("{}, in {function}, statement {statement}", location.file),
            None => location.file.clone(),
        })),
    };
    let group = group
        .elements(finding.notes.iter().map(|note| Level::NOTE.message(note)))
        .element(Level::HELP.message(&finding.help))
        .elements(finding.replay.iter().map(|command| Level::HELP.with_name("replay").message(command)));
    let renderer = if f.alternate() { Renderer::styled() } else { Renderer::plain() };
    writeln!(f, "{}\n", renderer.term_width(WIDTH).render(&[group]))
}

/// `{:#}` adds a terminal's colours.
impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| write_finding(f, finding))?;
        let tally = tally(self.counts);
        let verdict = if self.verdict == Verdict::Fails { "Does not fit" } else { "Fits" };
        match &self.progs[..] {
            [] => writeln!(f, "{verdict}: {tally}."),
            [base] => writeln!(f, "{verdict}: {base} on {}; {tally}.", self.target),
            [base, addons @ ..] => {
                write_own_faults(f, base, &self.game)?;
                let once = if self.is_merged { ", once merged" } else { "" };
                writeln!(f, "{verdict}: {base} with {} on {}{once}; {tally}.", list(addons), self.target)
            }
        }
    }
}

impl Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings().try_for_each(|finding| write_finding(f, finding))?;
        for base in self.bases.iter().filter(|base| base.is_readable()) {
            write_own_faults(f, &base.file, &base.alone.findings)?;
        }
        let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
        let mut rows = vec![
            row("", self.bases.iter().map(|base| base.file.clone()).collect()),
            row("(no addon)", self.bases.iter().map(|base| cell(&base.alone)).collect()),
        ];
        for (index, addon) in self.addons.iter().enumerate() {
            let cells =
                self.bases.iter().map(|base| base.addons.get(index).map_or("-".to_owned(), |fit| cell(&fit.report)));
            rows.push(row(addon, cells.collect()));
        }
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
        for row in &rows {
            let line: String = row.iter().zip(&widths).map(|(text, width)| format!("{text:width$}  ")).collect();
            writeln!(f, "{}", line.trim_end())?;
        }
        writeln!(f)?;
        for base in &self.bases {
            if base.clashes.is_empty() {
                writeln!(f, "No pair clashes on {}.", base.file)?;
            } else {
                writeln!(f, "Pairs that clash on {}:", base.file)?;
            }
            for clash in &base.clashes {
                writeln!(f, "  {}  {}", clash.addons.join(" + "), cell(&clash.report))?;
            }
        }
        Ok(())
    }
}

/// A verdict, with the rules that led to it.
fn cell(report: &Report) -> String {
    let worst = report.findings.iter().take_while(|finding| finding.severity == report.findings[0].severity);
    let rules: indexmap::IndexSet<&str> = worst.map(|finding| finding.rule.id()).collect();
    let word = match report.verdict {
        Verdict::Fits => return "fits".to_owned(),
        Verdict::Unchecked => "unchecked",
        Verdict::Warnings => "warning",
        Verdict::Fails => "FAILS",
    };
    format!("{word}: {}", Vec::from_iter(rules).join(", "))
}
