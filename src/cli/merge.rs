//! `multiprogs merge`.

use std::fmt::{self, Display};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use super::locate::{files_of, game_for, locate};
use super::outcome::{Outcome, wrong_call};
use super::terminal::{Format, Terminal, report_error, report_warning};
use crate::check::Selector;
use crate::disk::Disk;
use crate::load::companion;
use crate::merge::{Options, Report};
use crate::target::Target;
use crate::text::shown_path;
use crate::world::{Source, folder_of};

/// Write one ordinary progs.dat that holds a game and its addons
#[derive(Args)]
#[command(after_help = "\
Examples:
  multiprogs merge id1/progs.dat grapple.dat -o mymod/progs.dat
  multiprogs merge id1 --mutator instagib --mutator vampire --target quakespasm -o mymod/progs.dat")]
pub(super) struct Merge {
    /// The game: a progs.dat or its folder
    base: PathBuf,
    /// Its addons, in order. Those that they load with addprogs are found in the game folders
    #[arg(value_name = "ADDON")]
    addons: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// One more addon, as in run; repeatable
    #[arg(long, value_name = "FILE")]
    addon: Vec<PathBuf>,
    /// Add mutators/NAME.dat from the game folders, or a built-in mutator; repeatable
    #[arg(long, value_name = "NAME")]
    mutator: Vec<String>,
    /// A game folder, with its pak and pk3 files; repeatable, later ones win [default: the folder of BASE]
    #[arg(long, value_name = "DIR")]
    game: Vec<PathBuf>,
    /// Refuse what this engine lacks or has no room for [default: report on each engine]
    #[arg(long, value_name = "ENGINE", ignore_case = true)]
    target: Option<Target>,
    /// Fix the default of a mutator's setting; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Merge in spite of what one of check's rules finds; also `warnings`; repeatable
    #[arg(short = 'A', long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Selector>,
    /// How the report is written
    #[arg(long, value_enum, default_value_t, hide_possible_values = true, value_name = "text|json")]
    format: Format,
}

impl Merge {
    pub(super) fn execute(mut self) -> Outcome {
        self.addons.append(&mut self.addon);
        let output = self.output.display().to_string();
        if is_archive(&self.output) {
            let advice = "name it progs.dat, or make a pak with `multiprogs install`";
            return Err(wrong_call(format!(
                "{} would be a bare progs, and no archive; {advice}",
                output.escape_debug()
            )));
        }
        let (base, folders) = locate(&self.base, &self.game)?;
        let listed = self.addons.iter().cloned().map(Source::File);
        let addons: Vec<Source> = listed.chain(self.mutator.iter().cloned().map(Source::MutatorOrPath)).collect();
        let base = game_for(base, &folders, &addons)?;
        let mut options = Options { target: self.target, settings: self.set.clone(), ..Options::default() };
        self.allow.iter().for_each(|&selector| options.levels.allow(selector));

        let merged = match options.merge_from(&folders, &base, &addons) {
            Ok(merged) => merged,
            Err(error) => {
                error.to_string().lines().for_each(|line| report_error(&line));
                return Ok(ExitCode::FAILURE);
            }
        };
        if self.is_input(&folders, &merged.report.files) {
            return Err(wrong_call(format!("{} is one of the inputs; write to another file", output.escape_debug())));
        }
        merged.warnings.iter().chain(&hiding_archive(&self.output)).for_each(|warning| report_warning(warning));
        write_output(&self.output, &merged.bytes).map_err(|error| format!("{}: {error}", output.escape_debug()))?;
        Terminal::new(self.format).report(&Written { output, bytes: merged.bytes.len(), report: merged.report })?;
        Ok(ExitCode::SUCCESS)
    }

    /// Whether the output is a progs that was read, or a file that goes with one.
    fn is_input(&self, folders: &[PathBuf], loaded: &[String]) -> bool {
        let Ok(output) = fs::canonicalize(&self.output) else { return false };
        let on_disk = |path: &PathBuf| [Some(path.to_owned()), companion(path, "lno"), companion(path, "toml")];
        let is_same = |path: PathBuf| fs::canonicalize(path).is_ok_and(|path| path == output);
        if self
            .addons
            .iter()
            .chain([&self.base])
            .cloned()
            .chain(loaded.iter().map(PathBuf::from).filter(|path| path.components().count() > 1))
            .flat_map(|path| on_disk(&path))
            .flatten()
            .any(is_same)
        {
            return true;
        }
        // Names in a game folder match in any letter case.
        let with_companions = |path: &Path| [path.to_owned(), path.with_extension("lno"), path.with_extension("toml")];
        let is_given = |name: &&String| {
            self.addons.iter().chain([&self.base]).any(|path| path == Path::new(name) && path.exists())
        };
        let found: Vec<PathBuf> =
            loaded.iter().filter(|name| !is_given(name)).flat_map(|name| with_companions(Path::new(name))).collect();
        folders.iter().filter_map(|folder| fs::canonicalize(folder).ok()).any(|folder| {
            found
                .iter()
                .map(|name| folder.join(name))
                .any(|path| path.as_os_str().eq_ignore_ascii_case(&output) || is_same(path))
        })
    }
}

pub(super) fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Whether engines would take a file of this name for an archive.
fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|own| ["pak", "pk3", "pk4", "zip"].iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// The warning, if an archive beside the output has a file of its name. Most engines prefer that to a loose one.
fn hiding_archive(output: &Path) -> Option<String> {
    let (folder, name) = (Some(folder_of(output)).filter(|folder| folder.is_dir())?, output.file_name()?);
    let files = match files_of(&[folder.to_owned()]) {
        Ok(files) => files,
        Err(error) => return Some(format!("cannot tell whether an archive hides {}: {error}", shown_path(name))),
    };
    let (archive, name) = (shown_path(files.archive_of(name.as_encoded_bytes())?), shown_path(name));
    Some(format!(
        "{archive} also has a {name}, which QuakeSpasm and its kin load in place of this one; \
         write to a folder of its own, or use `multiprogs install`"
    ))
}

/// Writes the merged progs. Its folder is made if need be.
fn write_output(path: &Path, contents: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file; name the file to write, such as progs.dat"));
    }
    let disk = Disk::default();
    disk.make_folders(folder_of(path))?;
    disk.tidy(folder_of(path));
    disk.replace(path, contents, true)
}

#[derive(Serialize)]
struct Written {
    output: String,
    bytes: usize,
    #[serde(flatten)]
    report: Report,
}

impl Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nWrote {} ({} bytes)\n", self.report, self.output.escape_debug(), self.bytes)
    }
}
