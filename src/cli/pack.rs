//! `multiprogs pack`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::outcome::Outcome;
use super::terminal::print;
use crate::share::{Packed, pack};
use crate::text::shown_path;

/// Make one .pk3 of a mutator's folder, with its manifest, models and sounds
#[derive(Args)]
#[command(after_help = "Example:\n  multiprogs pack bounty")]
pub(super) struct Pack {
    /// The folder that has the compiled mutator
    folder: PathBuf,
    /// The file to write [default: NAME.pk3 beside the folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Pack {
    pub(super) fn execute(self) -> Outcome {
        let Packed { path, bytes, files } = pack(&self.folder, self.output.as_deref())?;
        let list: String = files.iter().map(|file| format!("  {}\n", shown_path(file))).collect();
        print(format_args!("Packed\n{list}\nWrote {} ({bytes} bytes)\n", shown_path(path)))?;
        Ok(ExitCode::SUCCESS)
    }
}
