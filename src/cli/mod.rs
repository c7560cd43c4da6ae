//! The `multiprogs` command: one module for each subcommand, and what they share.

mod check;
mod inspect;
mod install;
mod limits;
mod locate;
mod merge;
mod new;
mod outcome;
mod pack;
mod play;
mod profile;
mod record;
mod run;
mod serve;
mod summary;
mod terminal;
mod test;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::PossibleValue;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

use crate::target::Target;

/// Loads a Quake game's progs.dat together with addons that hook its functions
#[derive(Parser)]
#[command(name = "multiprogs", version, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Test(test::Test),
    Check(check::Check),
    Serve(serve::Serve),
    Profile(profile::ProfileCommand),
    Merge(merge::Merge),
    Inspect(inspect::Inspect),
    New(new::New),
    Pack(pack::Pack),
    Install(install::Install),
    /// Print a script that lets a shell complete this command
    #[command(
        after_help = "Example:\n  multiprogs completions bash > ~/.local/share/bash-completion/completions/multiprogs"
    )]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Run(command) => command.execute(),
        Command::Test(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Serve(command) => command.execute(),
        Command::Profile(command) => command.execute(),
        Command::Merge(command) => command.execute(),
        Command::Inspect(command) => command.execute(),
        Command::New(command) => command.execute(),
        Command::Pack(command) => command.execute(),
        Command::Install(command) => command.execute(),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.unwrap_or_else(|error| match error.downcast::<clap::Error>() {
        Ok(wrong_call) => wrong_call.exit(),
        Err(error) => {
            terminal::report_error(&error);
            ExitCode::FAILURE
        }
    })
}

fn print_completions(shell: Shell) -> outcome::Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "multiprogs", &mut script);
    io::stdout().write_all(&script).or_else(terminal::ignore_closed_pipe)?;
    Ok(ExitCode::SUCCESS)
}
