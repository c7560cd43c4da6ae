//! A report as people read it.

use std::fmt::{self, Display, Formatter};

use super::limits::EntryPoint;
use super::numbers::percent;
use super::report::{Report, Row, Unit};
use crate::target::Target;

/// The engines that have a column in the table of limits. QuakeSpasm stands for its forks, so that a row fits a line.
const COLUMNS: [Target; 5] = [Target::Multiprogs, Target::Fte, Target::QuakeSpasm, Target::DarkPlaces, Target::Vanilla];

/// How many rows of each list are shown, unless the format's precision says otherwise.
pub(super) const USUAL_ROWS: usize = 10;
/// With fewer samples, a share may be more than 3 points off.
const ENOUGH_SAMPLES: u64 = 1000;

impl Unit {
    pub(super) fn show(self, cost: f64) -> String {
        match (self, cost) {
            (Self::Statements, _) => figure(cost),
            (Self::Microseconds, 999_500.0..) => format!("{} s", figure(cost / 1e6)),
            (Self::Microseconds, 999.5..) => format!("{} ms", figure(cost / 1e3)),
            (Self::Microseconds, 0.9995..) => format!("{} us", figure(cost)),
            (Self::Microseconds, _) => format!("{:.0} ns", cost * 1e3),
        }
    }

    /// The same in a sentence.
    pub(super) fn in_words(self, cost: f64) -> String {
        self.show(cost) + if self == Self::Statements { " statements" } else { "" }
    }
}

/// The precision, as in `{:.20}`, is how many rows each list gets.
impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let top = f.precision().unwrap_or(USUAL_ROWS);
        self.write_heading(f)?;
        let world = self.world.iter().map(|row| Row { name: format!("(world) {}", row.name), ..row.clone() });
        self.write_rows(f, "Game or addon", &self.progs.iter().cloned().chain(world).collect::<Vec<_>>(), usize::MAX)?;
        self.write_rows(f, "Function", &self.functions, top)?;
        self.write_rows(f, "Line", &self.lines, top)?;
        self.write_rows(f, "Builtin", &self.builtins, top)?;
        if self.unit == Unit::Statements {
            self.write_rows(f, "Builtin, by line", &self.builtin_calls, top)?;
        }
        self.write_worst_frame(f, top.div_ceil(2))?;
        self.write_limits(f, top)?;
        if self.lines.iter().take(top).any(|row| row.line.as_ref().is_some_and(|line| line.starts_with('@'))) {
            writeln!(
                f,
                "\n@N is a statement, as `multiprogs inspect` numbers them. For lines, keep the .lno beside the progs."
            )?;
        }
        Ok(())
    }
}

impl Report {
    /// A cost's average over the frames.
    pub(super) fn per_frame(&self, cost: f64) -> f64 {
        cost / self.frames.count.max(1) as f64
    }

    fn write_heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (unit, frames) = (self.unit, &self.frames);
        write!(f, "Profile   {} in {} frames", unit.in_words(self.total), with_commas(frames.count as f64))?;
        match (unit, self.samples) {
            (Unit::Statements, _) => writeln!(f, ", counted exactly")?,
            (_, 0) => writeln!(f, ": too short for a sample; play more frames, or count exactly")?,
            (_, samples) => {
                // Twice the standard error of a share of a half, which has the greatest.
                let margin = 100.0 / (samples as f64).sqrt();
                writeln!(f, ", from {} samples: shares are within {margin:.1} points", with_commas(samples as f64))?;
                if samples < ENOUGH_SAMPLES {
                    writeln!(f, "          More frames would make them surer.")?;
                }
            }
        }
        let [median, p99, worst] = [frames.median, frames.p99, frames.worst].map(|cost| unit.show(cost));
        match frames.count {
            0 => Ok(()),
            _ => writeln!(f, "Frames    median {median}, 99th percentile {p99}, worst {worst}"),
        }
    }

    fn write_rows(&self, f: &mut Formatter<'_>, title: &str, rows: &[Row], top: usize) -> fmt::Result {
        // A builtin runs no statements of its own, so only its calls say anything.
        let has_cost = self.unit != Unit::Statements || rows.iter().any(|row| row.own > 0.0);
        let cells = |row: &Row| {
            let costs = [
                format!("{:.1}%", row.own_percent),
                self.unit.show(row.own),
                self.unit.show(self.per_frame(row.own)),
                format!("{:.1}%", row.total_percent),
                self.unit.show(row.total),
            ];
            let calls = row.calls.map(|calls| calls as f64);
            let calls =
                [calls.map(with_commas), calls.filter(|_| !has_cost).map(|calls| figure(self.per_frame(calls)))];
            let costs = costs.map(|cell| if has_cost { cell } else { String::new() });
            [&costs[..], &calls.map(Option::unwrap_or_default), &[describe(row), builtins_of(row)]].concat()
        };
        let headings =
            (&["Self", "", "A frame", "Total", "", "Calls", "A frame"][..], &[title, "Of self, in builtins"][..]);
        write_table(f, headings, rows.iter().take(top).map(cells).collect(), rows.len().saturating_sub(top))
    }

    fn write_worst_frame(&self, f: &mut Formatter<'_>, top: usize) -> fmt::Result {
        let (rows, number) = (&self.frames.in_worst, self.frames.worst_number);
        if rows.is_empty() && self.frames.count > 0 && self.samples > 0 {
            return writeln!(f, "\nNo sample fell in the worst frame, number {number}.");
        }
        let cells = |row: &Row| {
            let name = if row.progs.is_some() { describe(row) } else { format!("(world) {}", row.name) };
            vec![format!("{:.1}%", row.own_percent), self.unit.show(row.own), name, builtins_of(row)]
        };
        let title = format!("In the worst frame, number {number}");
        let headings = (&["Self", ""][..], &[&title[..], "Of self, in builtins"][..]);
        write_table(f, headings, rows.iter().take(top).map(cells).collect(), rows.len().saturating_sub(top))
    }

    fn write_limits(&self, f: &mut Formatter<'_>, top: usize) -> fmt::Result {
        let (shown, omitted) = (self.entry_points.iter().take(top), self.entry_points.len().saturating_sub(top));
        if shown.len() == 0 {
            return Ok(());
        }
        write!(
            f,
            "\nThe most that one call did, and that as a percentage of each engine's limits: runaway/depth/entities."
        )?;
        let cells = |entry: &EntryPoint| {
            let peaks =
                [entry.peaks.statements, entry.peaks.depth, entry.peaks.entities].map(|peak| with_commas(peak as f64));
            let shares = COLUMNS.map(|target| entry.peaks.percent_of_limits(target));
            let shares =
                shares.map(|percent| format!("{:.0}/{:.0}/{:.0}", percent.runaway, percent.depth, percent.entities));
            [&peaks[..], &shares, &[name_of(&entry.name, Some(&entry.progs), None)]].concat()
        };
        let numbers = [&["Statements", "Depth", "Entities"][..], &COLUMNS.map(Target::name)].concat();
        write_table(f, (&numbers, &["Entry point"]), shown.map(cells).collect(), omitted)?;
        let forks: Vec<_> = Target::ALL.into_iter().filter(|fork| !COLUMNS.contains(fork)).map(Target::name).collect();
        writeln!(f, "These allow at least as much as quakespasm: {}.", forks.join(", "))?;
        Target::ALL.into_iter().try_for_each(|target| self.write_excesses(f, target))
    }

    fn write_excesses(&self, f: &mut Formatter<'_>, target: Target) -> fmt::Result {
        let shares = self.entry_points.iter().map(|entry| (entry, entry.peaks.percent_of_limits(target)));
        let shares = shares.map(|(entry, share)| (entry, [share.runaway, share.depth, share.entities]));
        for (index, limit) in ["runaway", "depth", "entity"].into_iter().enumerate() {
            if let Some((entry, _)) = shares.clone().find(|(_, shares)| shares[index] > 100.0) {
                writeln!(f, "{} ({}) goes past the {limit} limit of {target}.", entry.name, entry.progs)?;
            }
        }
        Ok(())
    }
}

fn describe(row: &Row) -> String {
    name_of(&row.name, row.progs.as_deref(), row.line.as_deref())
}

pub(super) fn name_of(name: &str, progs: Option<&str>, line: Option<&str>) -> String {
    match (progs, line) {
        (Some(progs), Some(line)) => format!("{name} ({progs}, {line})"),
        (Some(progs), None) => format!("{name} ({progs})"),
        _ => name.to_owned(),
    }
}

/// The costliest of a row's builtins.
fn builtins_of(row: &Row) -> String {
    let mut shares: Vec<_> = row.builtins.iter().map(|(name, &cost)| (name, percent(cost, row.own))).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let notable = shares.iter().take(2).filter(|(_, share)| *share >= 5.0);
    notable.map(|(name, share)| format!("{name} {share:.0}%")).collect::<Vec<_>>().join(", ")
}

/// Writes rows under their headings, after an empty line, and nothing if there are none. The columns of numbers come
/// first, so that a long name moves none of them. `omitted` is how many rows are left out.
pub(super) fn write_table(
    f: &mut fmt::Formatter<'_>,
    (numbers, texts): (&[&str], &[&str]),
    rows: Vec<Vec<String>>,
    omitted: usize,
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let headings: Vec<String> = numbers.iter().chain(texts).map(|&heading| heading.to_owned()).collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(String::len).max().unwrap_or(0);
    let columns: Vec<_> = (0..headings.len()).filter(|&column| width(column) > 0).collect();
    let widths: Vec<_> = (0..headings.len()).map(|column| width(column).max(headings[column].len()).max(7)).collect();
    writeln!(f)?;
    for row in [&headings].into_iter().chain(&rows) {
        let cells = columns.iter().filter_map(|&column| {
            let (cell, width) = (row.get(column)?, widths[column]);
            Some(if column < numbers.len() { format!("{cell:>width$}") } else { format!("{cell:width$}") })
        });
        writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    if omitted > 0 { writeln!(f, "  and {} more", with_commas(omitted as f64)) } else { Ok(()) }
}

fn with_commas(number: f64) -> String {
    let digits = format!("{number:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A number that is not negative, to about three figures.
fn figure(number: f64) -> String {
    match number {
        _ if number >= 99.95 || number.fract() == 0.0 => with_commas(number),
        9.995.. => format!("{number:.1}"),
        _ => format!("{number:.2}"),
    }
}
