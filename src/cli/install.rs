//! `multiprogs install`.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use super::merge::setting;
use super::outcome::Outcome;
use super::terminal::{Format, Terminal, quote, report_error, report_warning};
use crate::share::{self, Installed, Removed, ShareError, uninstall};
use crate::target::Target;
use crate::world::Source;

/// Put mutators into a game, as one new pak that any engine plays
#[derive(Args)]
#[command(after_help = "\
Examples:
  multiprogs install ~/quake/id1 bounty.pk3 vampire
  multiprogs install ~/quake/ad grapple --target ironwail --set grapple_speed=1000
  multiprogs install ~/quake/id1 --remove")]
pub(super) struct Install {
    /// The game folder, such as id1
    game: PathBuf,
    /// All the mutators to play with: each a .pk3, a folder, a .dat, or a name as for --mutator
    #[arg(value_name = "MUTATOR", required_unless_present_any = ["remove", "mutator"])]
    mutators: Vec<String>,
    /// One more mutator, as in run; repeatable
    #[arg(long, value_name = "NAME")]
    mutator: Vec<String>,
    /// Refuse what this engine would not play [default: QuakeSpasm, if that runs the game, with a report on each]
    #[arg(long, value_name = "ENGINE", ignore_case = true)]
    target: Option<Target>,
    /// Give a mutator's setting another default; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Take the installed mutators away
    #[arg(long, conflicts_with_all = ["mutators", "mutator", "set"])]
    remove: bool,
    /// How the report is written
    #[arg(long, value_enum, default_value_t, hide_possible_values = true, value_name = "text|json")]
    format: Format,
}

impl Install {
    pub(super) fn execute(self) -> Outcome {
        let terminal = Terminal::new(self.format);
        if self.remove {
            terminal.report(&uninstall(&self.game)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let mutators: Vec<Source> = self.mutators.into_iter().chain(self.mutator).map(Source::MutatorOrPath).collect();
        let installed = match (share::Install { target: self.target, settings: self.set }).run(&self.game, &mutators) {
            Err(error @ (ShareError::Merge(_) | ShareError::NeedsTarget { .. })) => {
                error.to_string().lines().for_each(|line| report_error(&line));
                return Ok(ExitCode::FAILURE);
            }
            outcome => outcome?,
        };
        installed.warnings.iter().for_each(|warning| report_warning(warning));
        terminal.report(&Report { game: quote(&self.game.to_string_lossy()), installed })?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Serialize)]
struct Report {
    #[serde(skip)]
    game: String,
    #[serde(flatten)]
    installed: Installed,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Installed { pak, mutators, assets, engines, retired, .. } = &self.installed;
        write!(f, "Installed {} in {pak}", mutators.join(", "))?;
        match assets {
            0 => writeln!(f)?,
            1 => writeln!(f, ", with 1 file")?,
            _ => writeln!(f, ", with {assets} files")?,
        }
        retired.iter().try_for_each(|sentence| writeln!(f, "The earlier {sentence}"))?;
        writeln!(f, "\nStart the game with{}", if engines.len() > 1 { " one of these" } else { "" })?;
        let (playing, others): (Vec<_>, Vec<_>) = engines.iter().partition(|launch| launch.obstacle.is_none());
        let commands: indexmap::IndexSet<_> = playing.iter().map(|launch| &launch.command).collect();
        for command in commands {
            writeln!(f, "  {}", Vec::from_iter(command.iter().map(|word| quote(word))).join(" "))?;
        }
        if !others.is_empty() {
            writeln!(f, "\nThese engines do not play it")?;
        }
        for launch in others {
            writeln!(f, "  {:<16} {}", launch.target, launch.obstacle.as_deref().unwrap_or_default())?;
        }
        writeln!(f, "\nTo take it away: multiprogs install {} --remove", self.game)
    }
}

impl Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.retired.is_empty() {
            return writeln!(f, "Nothing is installed in {}", self.folder);
        }
        self.retired.iter().try_for_each(|sentence| writeln!(f, "In {}, {sentence}", self.folder))
    }
}
