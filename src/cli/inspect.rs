//! `multiprogs inspect`.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::locate::{files_of, locate, original_game};
use super::outcome::Outcome;
use super::terminal::{Format, ignore_closed_pipe, print, report_warning};
use crate::analysis::Module;
use crate::format::{Progs, SizeLimits};
use crate::inspect::{FunctionRow, Listing, declarations};
use crate::link::mutator::BuiltIn;
use crate::load::ProgsFiles;
use crate::text::{shown_path, suggestion};
use crate::world::{self, Source, files::GameFiles};

/// Show a progs: header, definitions, functions, builtins and disassembly
#[derive(Args)]
#[command(after_help = "\
Examples:
  multiprogs inspect progs.dat --only header,builtins
  multiprogs inspect progs.dat --function T_Damage
  multiprogs inspect id1 --header > game.qh")]
pub(super) struct Inspect {
    /// The progs, a game folder, or a mutator's pk3 or folder. Line numbers are taken from the .lno file beside it
    file: PathBuf,
    /// Show only these parts
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    only: Vec<Part>,
    /// Disassemble only this function, and show nothing else unless --only asks; repeatable
    #[arg(long, value_name = "NAME or NUMBER")]
    function: Vec<String>,
    /// Write the game's declarations as a QuakeC header, to compile a mutator without its source
    #[arg(long, conflicts_with_all = ["only", "function", "format"])]
    header: bool,
    /// How to write the listing
    #[arg(long, value_enum, default_value_t, hide_possible_values = true, value_name = "text|json")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Header,
    Globals,
    Fields,
    Functions,
    Builtins,
    Disassembly,
}

impl Inspect {
    pub(super) fn execute(self) -> Outcome {
        if self.header {
            let mutator = || Ok(Arc::new(self.read()?.verify(SizeLimits::default())?));
            print(declarations(&*original_game(&self.file).or_else(|_| -> Outcome<_> { mutator() })?))?;
            return Ok(ExitCode::SUCCESS);
        }
        let ProgsFiles { name, progs, lines, .. } = self.read()?;
        let in_file = |error: &dyn Display| format!("{}: {error}", name.escape_debug());
        let mut progs = Progs::parse(&progs).map_err(|error| in_file(&error))?;
        let lno_path = Path::new(&name).with_extension("lno");
        if let Some(error) = lines.and_then(|lno| progs.read_lines(&lno).err()) {
            report_warning(&format_args!("{} is ignored: {error}", lno_path.display().to_string().escape_debug()));
        }

        let listing = Listing::new(&progs);
        let disassembled = self.selection(&listing).map_err(|error| in_file(&error))?;
        let report = Report { listing, parts: self.parts(), disassembled };
        let mut out = BufWriter::new(io::stdout().lock());
        let written = match self.format {
            Format::Text => report.write_text(&mut out),
            Format::Json => {
                serde_json::to_writer_pretty(&mut out, &report).map_err(io::Error::from).and_then(|()| writeln!(out))
            }
        };
        written.and_then(|()| out.flush()).or_else(ignore_closed_pipe)?;
        // A progs that would not load is shown all the same, since that is when its code is wanted.
        Module::new(&name, progs)?;
        Ok(ExitCode::SUCCESS)
    }

    /// The progs' files, named by their path.
    fn read(&self) -> Outcome<ProgsFiles> {
        let (source, folders) = locate(&self.file, &[])?;
        let source = match source {
            Source::File(path) if !path.exists() => self.as_mutator().unwrap_or(Source::File(path)),
            found => found,
        };
        Ok(match source {
            Source::InGame(_) => {
                let files = files_of(&folders)?;
                let read = source.read(&files)?;
                let folder = &folders[files.rank(read.name.as_bytes()).unwrap_or(1) - 1];
                ProgsFiles { name: shown_path(folder.join(&read.name)), ..read }
            }
            _ => source.read(&GameFiles::default())?,
        })
    }

    /// What holds no game may be a mutator's folder, or the name of a built-in one.
    fn as_mutator(&self) -> Option<Source> {
        let name = self.file.to_str().filter(|name| BuiltIn::named(name).is_some());
        let folder = self.file.is_dir().then(|| Source::File(self.file.clone()));
        folder.or(name.map(|name| Source::Mutator(name.to_owned())))
    }

    fn parts(&self) -> Vec<Part> {
        let is_wanted = |part: &Part| match self.function[..] {
            [] => self.only.is_empty() || self.only.contains(part),
            _ => *part == Part::Disassembly || self.only.contains(part),
        };
        Part::value_variants().iter().copied().filter(is_wanted).collect()
    }

    /// The numbers of the functions to disassemble.
    fn selection(&self, listing: &Listing<'_>) -> Result<Vec<u32>, String> {
        if self.function.is_empty() {
            return Ok(listing.functions_with_code().collect());
        }
        let mut selected = Vec::new();
        for wanted in &self.function {
            let before = selected.len();
            selected.extend(listing.functions_named(wanted.as_bytes()));
            selected.extend(wanted.parse().ok().filter(|number| listing.functions().contains(number)));
            if selected.len() == before {
                let near =
                    suggestion(wanted.as_bytes(), listing.functions().map(|number| listing.function_name(number)));
                return Err(format!("there is no function {}{near}", wanted.escape_debug()));
            }
        }
        Ok(selected)
    }
}

/// What was asked for. It is written row by row, so a large progs takes no more memory than a small one.
struct Report<'a> {
    listing: Listing<'a>,
    parts: Vec<Part>,
    disassembled: Vec<u32>,
}

impl Report<'_> {
    fn functions(&self) -> impl Iterator<Item = FunctionRow> {
        self.listing.functions().map(|number| self.listing.function(number))
    }

    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        fn rows(out: &mut impl Write, title: impl Display, rows: impl IntoIterator<Item: Display>) -> io::Result<()> {
            writeln!(out, "{title}")?;
            rows.into_iter().try_for_each(|row| writeln!(out, "{row}"))
        }
        let listing = &self.listing;
        for (position, part) in self.parts.iter().enumerate() {
            out.write_all(if position == 0 { b"" } else { b"\n" })?;
            match part {
                Part::Header => rows(out, "Header", [listing.header()])?,
                Part::Globals => rows(out, "Globals", listing.globals())?,
                Part::Fields => rows(out, "Fields", listing.fields())?,
                Part::Functions => rows(out, "Functions", self.functions())?,
                Part::Builtins => {
                    let builtins = listing.builtins(&world::linker());
                    let missing = builtins.iter().filter(|builtin| builtin.provided_as.is_none()).count();
                    rows(out, format_args!("Builtins: {} called, {missing} missing", builtins.len()), &builtins)?;
                }
                Part::Disassembly => {
                    write!(out, "Disassembly")?;
                    for &number in &self.disassembled {
                        rows(out, format_args!("\n{}", listing.function(number)), listing.statements(number))?;
                    }
                    out.write_all(if self.disassembled.is_empty() { b"\n" } else { b"" })?;
                }
            }
        }
        Ok(())
    }
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (listing, mut map) = (&self.listing, serializer.serialize_map(None)?);
        let code =
            |&number: &u32| Code { function: listing.function(number), code: Rows(move || listing.statements(number)) };
        for part in &self.parts {
            match part {
                Part::Header => map.serialize_entry("header", &listing.header()),
                Part::Globals => map.serialize_entry("globals", &Rows(|| listing.globals())),
                Part::Fields => map.serialize_entry("fields", &Rows(|| listing.fields())),
                Part::Functions => map.serialize_entry("functions", &Rows(|| self.functions())),
                Part::Builtins => map.serialize_entry("builtins", &listing.builtins(&world::linker())),
                Part::Disassembly => map.serialize_entry("disassembly", &Rows(|| self.disassembled.iter().map(code))),
            }?;
        }
        map.end()
    }
}

#[derive(serde::Serialize)]
struct Code<C> {
    #[serde(flatten)]
    function: FunctionRow,
    code: C,
}

/// An array whose rows are made as it is written.
struct Rows<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Rows<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
