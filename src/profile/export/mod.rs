//! Writes a profile for other tools.

mod firefox;
mod flame;
mod lcov;

use std::collections::BTreeMap;
use std::fmt::Write;

use super::stacks::{Place, Profile};

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// A flame graph, as SVG.
    FlameGraph,
    /// The Firefox Profiler's processed format.
    Firefox,
    /// One stack a line, as flame graph tools read them.
    Folded,
    /// The [`Report`](super::Report).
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

/// One box of a flame graph: a function, or a builtin at one line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    text: String,
    owner: Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// The progs at this position.
    Progs(usize),
    Builtin,
    World,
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
    pub fn progs_without_lines(&self) -> impl Iterator<Item = &str> {
        self.coverage
            .iter()
            .map(|coverage| &coverage.module)
            .filter(|module| module.progs().lines.is_none())
            .map(|module| module.name())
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

    /// The labels in order, and the samples or statements of each stack of them. A function's lines are merged.
    fn labelled_stacks(&self) -> (Vec<Label>, BTreeMap<Vec<u32>, f64>) {
        let costly = || self.stacks.iter().filter(|(_, cost)| cost.amount > 0.0);
        let mut labels = BTreeMap::new();
        for step in costly().flat_map(|(stack, _)| self.steps(stack)) {
            labels.entry(step).or_insert_with(|| self.label(step));
        }
        let mut sorted: Vec<Label> = labels.values().cloned().collect();
        sorted.sort();
        sorted.dedup();
        let mut stacks = BTreeMap::new();
        for (stack, cost) in costly() {
            let positions = self.steps(stack).map(|step| sorted.partition_point(|label| *label < labels[&step]) as u32);
            *stacks.entry(positions.collect()).or_default() += cost.amount;
        }
        (sorted, stacks)
    }

    /// Each place of a stack, and for a builtin also its caller.
    fn steps(&self, stack: &[u32]) -> impl Iterator<Item = (u32, Option<u32>)> {
        let callers = [None].into_iter().chain(stack.iter().copied().map(Some));
        let is_builtin = |place| matches!(self.place(place), Place::Builtin(_));
        stack.iter().zip(callers).map(move |(&place, caller)| (place, caller.filter(|_| is_builtin(place))))
    }

    fn label(&self, (place, caller): (u32, Option<u32>)) -> Label {
        let (text, owner) = match (self.place(place), caller.map(|caller| self.place(caller))) {
            (Place::Code { progs, function, .. }, _) => {
                (format!("{function} ({progs})"), Owner::Progs(self.progs.get_index_of(progs).unwrap_or(0)))
            }
            (Place::Builtin(name), Some(Place::Code { line: Some(line), .. })) => {
                (format!("{name} ({line})"), Owner::Builtin)
            }
            (Place::Builtin(name), _) => (name.clone(), Owner::Builtin),
            (Place::World(name), _) => (format!("{name} (world)"), Owner::World),
            (Place::Elided, _) => ("(other callers)".to_owned(), Owner::World),
        };
        Label { text, owner }
    }

    /// Who a box can belong to, and their names.
    fn owners(&self) -> impl Iterator<Item = (Owner, &str)> {
        let progs = self.progs.iter().enumerate().map(|(position, name)| (Owner::Progs(position), &name[..]));
        progs.chain([(Owner::Builtin, "builtins"), (Owner::World, "world")])
    }
}
