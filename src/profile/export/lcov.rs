//! Line coverage, as lcov's tools read it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::analysis::Module;
use crate::isa::Meaning;
use crate::profile::costs::{Coverage, Profile, shortened};
use crate::text::Shown;

#[derive(Default)]
struct Source {
    /// For each function by its name: its first line, and its calls.
    functions: BTreeMap<String, (u32, u64)>,
    /// For each line, the runs of its busiest statement. Compilers give the jump over an `else` to the line after it,
    /// so a jump counts only on a line that has nothing else. The flag is set for other statements.
    lines: BTreeMap<u32, (bool, u64)>,
}

/// The coverage of several games together.
#[derive(Default)]
pub(crate) struct LineCoverage(Vec<Coverage>);

impl LineCoverage {
    pub(crate) fn of(profile: &Profile) -> Self {
        let copy =
            |it: &Coverage| Coverage { module: it.module.clone(), runs: it.runs.clone(), calls: it.calls.clone() };
        Self(profile.coverage.iter().filter(|it| it.module.progs().lines.is_some()).map(copy).collect())
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        for more in other.0 {
            let Some(own) = self.0.iter_mut().find(|own| own.module.is_same_as(&more.module)) else {
                self.0.push(more);
                continue;
            };
            let counts = own.runs.iter_mut().zip(more.runs).chain(own.calls.iter_mut().zip(more.calls));
            counts.for_each(|(own, more)| *own += more);
        }
        self
    }

    pub(crate) fn lcov(&self) -> String {
        write(&self.0)
    }
}

pub(super) fn write(all: &[Coverage]) -> String {
    let mut text = String::new();
    for coverage in all {
        let test: String =
            coverage.module.name().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        for (file, Source { functions, lines }) in sources(coverage) {
            _ = writeln!(text, "TN:{test}\nSF:{}", locate(&coverage.module, file));
            functions.iter().for_each(|(name, (line, _))| _ = writeln!(text, "FN:{line},{name}"));
            functions.iter().for_each(|(name, (_, calls))| _ = writeln!(text, "FNDA:{calls},{name}"));
            let called = functions.values().filter(|(_, calls)| *calls > 0).count();
            _ = writeln!(text, "FNF:{}\nFNH:{called}", functions.len());
            lines.iter().for_each(|(line, (_, runs))| _ = writeln!(text, "DA:{line},{runs}"));
            let run = lines.values().filter(|(_, runs)| *runs > 0).count();
            _ = writeln!(text, "LF:{}\nLH:{run}\nend_of_record", lines.len());
        }
    }
    text
}

fn sources(Coverage { module, runs, calls }: &Coverage) -> BTreeMap<&[u8], Source> {
    let mut sources = BTreeMap::<&[u8], Source>::new();
    for (function, &calls) in (0..).zip(calls) {
        let lines = module.instructions(function).filter_map(|(at, _)| Some((module.source_line(function, at)?, at)));
        let mut first = None;
        for ((file, line), statement) in lines.filter(|((_, line), _)| *line > 0) {
            let busiest = sources.entry(file).or_default().lines.entry(line).or_default();
            let does_work = module.code()[statement as usize].meaning() != Meaning::Goto;
            *busiest = (does_work, runs[statement as usize]).max(*busiest);
            first = first.or(Some((file, line)));
        }
        if let Some((file, line)) = first {
            let name = match module.function_name(function) {
                b"" => format!("function {function}"),
                name => shortened(name).replace(',', "."),
            };
            sources.entry(file).or_default().functions.entry(name).or_insert((line, 0)).1 += calls;
        }
    }
    sources
}

/// A progs names its sources as its compiler did, which usually ran in the progs' folder or in `src` there.
fn locate(module: &Module, file: &[u8]) -> String {
    let name = Shown(file).to_string().replace('\\', "/");
    let folder = Path::new(module.file_name()).parent().unwrap_or(Path::new(""));
    // On Windows, two slashes start the name of another machine, which a progs must not make us contact.
    let is_local_file = |path: &PathBuf| !name.starts_with("//") && path.is_file();
    [folder.join(&name), folder.join("src").join(&name)]
        .into_iter()
        .find(is_local_file)
        .and_then(|path| std::path::absolute(path).ok()?.into_os_string().into_string().ok())
        .filter(|path| !path.contains(char::is_control))
        .unwrap_or(name)
}
