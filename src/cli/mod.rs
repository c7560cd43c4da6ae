//! The `multiprogs` command: one module for each subcommand, and what they share.

mod check;
mod completions;
mod inspect;
mod limits;
mod locate;
mod merge;
mod play;
mod profile;
mod record;
mod run;
mod serve;
mod summary;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// What a subcommand comes to. An error is printed and gives status 1, or 2 if it is a [`clap::Error`].
type Outcome<T = ExitCode> = Result<T, Box<dyn std::error::Error>>;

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
    Check(check::Check),
    Serve(serve::Serve),
    Profile(profile::ProfileCommand),
    Merge(merge::Merge),
    Inspect(inspect::Inspect),
    Completions(completions::Completions),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Run(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Serve(command) => command.execute(),
        Command::Profile(command) => command.execute(),
        Command::Merge(command) => command.execute(),
        Command::Inspect(command) => command.execute(),
        Command::Completions(command) => command.execute(),
    };
    outcome.unwrap_or_else(|error| match error.downcast::<clap::Error>() {
        Ok(wrong_call) => wrong_call.exit(),
        Err(error) => {
            terminal::report_error(&error);
            ExitCode::FAILURE
        }
    })
}

/// An error in how the command was called, which only shows once its options are seen together.
fn wrong_call(message: impl std::fmt::Display) -> Box<dyn std::error::Error> {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}
