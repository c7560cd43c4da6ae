//! `multiprogs new`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::locate::original_game;
use super::outcome::Outcome;
use super::terminal::{print, quote};
use crate::share::create;

/// Start a mutator: make a folder with its source, manifest, headers and test script
#[derive(Args)]
#[command(after_help = "\
Examples:
  multiprogs new bounty
  multiprogs new bounty --game ~/quake/id1")]
pub(super) struct New {
    /// The folder to make, which names the mutator
    name: PathBuf,
    /// Declare the fields, constants and functions of this game, a folder or a progs [default: what every game has]
    #[arg(long, value_name = "DIR")]
    game: Option<PathBuf>,
}

impl New {
    pub(super) fn execute(self) -> Outcome {
        let module = self.game.as_deref().map(original_game).transpose()?;
        let name = create(&self.name, module.as_deref())?;
        let folder = quote(&self.name.to_string_lossy());
        let game = self.game.map(std::path::absolute).transpose()?.map(|game| quote(&game.to_string_lossy()));
        let (played, installed) = game.map_or((String::new(), "GAME".to_owned()), |game| (format!("{game} "), game));
        print(format_args!(
            "Made {folder}. Its code is in {name}.qc, and its manifest is mutators/{name}.toml.\n\n\
             Compile it, and test it:\n  cd {folder}\n  fteqcc\n  multiprogs test {played}{name}.test --game .\n\n\
             Put it into a game folder, or make one file to share:\n  multiprogs install {installed} .\n  multiprogs pack .\n"
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}
