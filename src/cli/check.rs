//! `multiprogs check`.

use std::ffi::OsString;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, ValueEnum, value_parser};
use serde::Serialize;

use super::locate::{addons_in, game_for, locate, progs_in};
use super::outcome::{Outcome, wrong_call};
use super::play::PlayOptions;
use super::terminal::{print, quote};
use crate::analysis::Module;
use crate::check::sarif::sarif;
use crate::check::{Checker, Installation, Levels, Library, Rule, Selector, Severity, Trial, Verdict};
use crate::link::mutator::{Addon, Builtins};
use crate::merge::{Environment, attempt};
use crate::target::Target;
use crate::world::Source;
use crate::world::files::{GameFiles, Package};

/// Say whether addons fit a game and each other
#[derive(Args)]
#[command(after_help = "\
Examples:
  multiprogs check id1/progs.dat double_damage.dat force_field.dat
  multiprogs check id1 --mutator instagib --run
  multiprogs check id1 --mutator vampire --target quakespasm
  multiprogs check id1/progs.dat addon.dat --target fte --deny warnings
  multiprogs check --matrix old/progs.dat new/progs.dat addons/")]
pub(super) struct Check {
    /// The game: a progs.dat or its folder
    #[arg(required_unless_present = "rules")]
    base: Option<PathBuf>,
    /// Its addons, in the order of loading
    #[arg(value_name = "ADDON")]
    addons: Vec<PathBuf>,

    /// A game folder, with its pak and pk3 files; repeatable, later ones win [default: the folder of BASE]
    #[arg(long, value_name = "DIR")]
    game: Vec<PathBuf>,
    /// One more addon, as in run; repeatable
    #[arg(long, value_name = "FILE")]
    addon: Vec<PathBuf>,
    /// Enable mutators/NAME.dat from the game folders, or a built-in one; repeatable
    #[arg(long, value_name = "NAME")]
    mutator: Vec<String>,
    /// The engine that is to run it. Addons that it cannot load are judged as merge would join them
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    target: Target,
    /// Take the arguments as several games and a folder of addons, and try each addon and each pair on each game
    #[arg(long, conflicts_with = "run")]
    matrix: bool,

    /// Leave a rule's findings out; also `warnings` or `unchecked`; repeatable
    #[arg(short = 'A', long, value_name = "RULE", value_delimiter = ',', help_heading = "The report")]
    allow: Vec<Selector>,
    /// Make a rule's findings errors; also `warnings` or `unchecked`; repeatable
    #[arg(short = 'D', long, value_name = "RULE", value_delimiter = ',', help_heading = "The report")]
    deny: Vec<Selector>,
    /// How the report is written
    #[arg(long, value_enum, default_value_t, help_heading = "The report")]
    format: Format,
    /// List the rules
    #[arg(long, exclusive = true, help_heading = "The report")]
    rules: bool,

    #[command(flatten)]
    playing: Playing,
}

#[derive(Args)]
#[command(next_help_heading = "Playing")]
struct Playing {
    /// Also play with bots, and report faults and hooks that never run
    #[arg(long)]
    run: bool,
    /// How many matches, each with another seed
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u64).range(1..=1000), requires = "run")]
    seeds: u64,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 0, requires = "run")]
    seed: u64,
    /// The length of each match
    #[arg(long, value_name = "N", default_value_t = 2400, requires = "run")]
    frames: u64,
    /// Simulated players
    #[arg(long, value_name = "N", default_value_t = 4, requires = "run")]
    bots: u8,
    /// A BSP file, or a map in the game folders; repeatable, each is played with every seed [default: the built-in arena]
    #[arg(long, value_name = "NAME|FILE", requires = "run")]
    map: Vec<OsString>,
    /// An entity list that replaces the map's
    #[arg(long, value_name = "FILE", requires = "run")]
    entities: Option<OsString>,
    /// Set a cvar before loading; repeatable
    #[arg(long, value_name = "CVAR=VALUE", requires = "run")]
    set: Vec<OsString>,
    /// Run a console line once the map is up; repeatable
    #[arg(long, value_name = "LINE", requires = "run")]
    exec: Vec<OsString>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
    /// For editors and code scanning
    Sarif,
}

impl Check {
    pub(super) fn execute(self) -> Outcome {
        let Some(base) = &self.base else {
            print(rule_list())?;
            return Ok(ExitCode::SUCCESS);
        };
        let checker = Checker::new(self.target, self.levels()?).merging_with(try_merge);
        let verdict = if self.matrix {
            let (bases, addons) = self.sort_out(base)?;
            let bases = bases.iter().map(|base| self.open(base)).collect::<Outcome<Vec<_>>>()?;
            let matrix = checker.matrix(&bases, &self.wanted(&addons));
            self.write(&matrix, || sarif(matrix.findings(), matrix.of_games()))?;
            matrix.verdict
        } else {
            let ((wanted, library), addons) = (self.open(base)?, self.wanted(&self.addons));
            if addons.is_empty() && wanted.addon(&GameFiles::default()).is_ok_and(|base| !base.hooks.is_empty()) {
                return Err(wrong_call("BASE is a mutator: name its game first, as in `check id1 mine.dat`"));
            }
            let report = match self.playing.run {
                true => checker.play(&library, &wanted, &addons, &self.trials(base)?),
                false => checker.check(&library, &wanted, &addons),
            };
            self.write(&report, || sarif(&report.findings, &report.game))?;
            report.verdict
        };
        Ok(if verdict == Verdict::Fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn levels(&self) -> Outcome<Levels> {
        if self.allow.iter().any(|selector| self.deny.contains(selector)) {
            return Err(wrong_call("one rule is given to both --allow and --deny"));
        }
        let mut levels = Levels::default();
        self.allow.iter().for_each(|&selector| levels.allow(selector));
        self.deny.iter().for_each(|&selector| levels.deny(selector));
        Ok(levels)
    }

    fn wanted(&self, files: &[PathBuf]) -> Vec<Source> {
        let files = files.iter().chain(&self.addon).cloned().map(Source::File);
        files.chain(self.mutator.iter().cloned().map(Source::MutatorOrPath)).collect()
    }

    /// A game, and its folders.
    fn open(&self, base: &Path) -> Outcome<(Source, Library)> {
        let (source, folders) = locate(base, &self.game)?;
        let listed = if self.matrix { Vec::new() } else { self.wanted(&self.addons) };
        Ok((game_for(source, &folders, &listed)?, Library::new(folders)?))
    }

    /// The games and the addons of a matrix. A folder that holds no game, or else the last, is one of addons.
    fn sort_out(&self, first: &Path) -> Outcome<(Vec<PathBuf>, Vec<PathBuf>)> {
        let all = [first.to_owned()].into_iter().chain(self.addons.clone());
        let holds_game = |folder: &PathBuf| matches!(progs_in(std::slice::from_ref(folder)), Ok(Some(_)));
        let (mut folders, mut bases): (Vec<PathBuf>, Vec<PathBuf>) =
            all.partition(|path| Package::is_at(path) && !holds_game(path));
        let has_others = !(self.addon.is_empty() && self.mutator.is_empty());
        if folders.is_empty() && !has_others {
            folders.extend(bases.pop_if(|last| last.is_dir()));
        }
        if bases.is_empty() || (folders.is_empty() && !has_others) {
            return Err(wrong_call("--matrix needs one or more games, and then a folder of addons"));
        }
        let addons = folders.iter().map(|path| addons_in(path, &bases)).collect::<Outcome<Vec<_>>>()?.concat();
        Ok((bases, addons))
    }

    /// A match is set up from the very arguments that replay it.
    fn trials(&self, base: &Path) -> Outcome<Vec<Trial>> {
        let playing = &self.playing;
        let mut words: Vec<OsString> = vec!["run".into(), base.into()];
        let mut add = |option: &str, values: Vec<OsString>| {
            words.extend(values.into_iter().flat_map(|value| [option.into(), value]));
        };
        add("--game", self.game.iter().map(Into::into).collect());
        add("--addon", self.addons.iter().chain(&self.addon).map(Into::into).collect());
        add("--mutator", self.mutator.iter().map(Into::into).collect());
        add("--target", Vec::from_iter((self.target != Target::Multiprogs).then(|| self.target.name().into())));
        add("--entities", playing.entities.clone().into_iter().collect());
        add("--set", playing.set.clone());
        add("--exec", playing.exec.clone());
        add("--bots", vec![playing.bots.to_string().into()]);
        let trial = |(map, offset): (&[OsString], u64)| {
            let seed = ["--seed".into(), playing.seed.wrapping_add(offset).to_string().into()];
            let words = [&words[..], map, &seed].concat();
            let options = PlayOptions::try_parse_from(&words)?;
            let settings = options.settings()?;
            let quoted = words.iter().map(|word| quote(&word.to_string_lossy()));
            let command = format!("multiprogs {}", Vec::from_iter(quoted).join(" "));
            Ok(Trial { settings, exec: options.exec, frames: playing.frames, tick: options.tick, command })
        };
        let mut maps: Vec<Vec<OsString>> = playing.map.iter().map(|map| vec!["--map".into(), map.clone()]).collect();
        maps.resize(maps.len().max(1), Vec::new());
        maps.iter().flat_map(|map| (0..playing.seeds).map(move |offset| (&map[..], offset))).map(trial).collect()
    }

    fn write(&self, report: &(impl Display + Serialize), log: impl FnOnce() -> serde_json::Value) -> io::Result<()> {
        match self.format {
            Format::Text => print(format_args!("{report:#}")),
            Format::Json => print(serde_json::to_string_pretty(report)? + "\n"),
            Format::Sarif => print(format_args!("{:#}\n", log())),
        }
    }
}

fn try_merge(
    base: Arc<Module>,
    addons: Vec<Addon>,
    target: Target,
    builtins: &dyn Builtins,
    files: &Installation,
) -> Result<(), String> {
    let (find_progs, has_file) = (&|name: &[u8]| files.module(name), &|name: &str| files.has_file(name));
    let environment = Environment { target: Some(target), find_progs, has_file, ..Environment::new(builtins) };
    attempt(base, addons, &environment).map_err(|error| error.to_string())
}

fn rule_list() -> String {
    let mut list = String::new();
    for rules in Rule::ALL.chunk_by(|a, b| a.severity() == b.severity()) {
        list += match rules[0].severity() {
            Severity::Error => "Errors\n",
            Severity::Warning => "\nWarnings\n",
            Severity::Unchecked => "\nCould not check\n",
        };
        list.extend(rules.iter().map(|rule| format!("  {rule:22}{}\n", rule.summary())));
    }
    list
}
