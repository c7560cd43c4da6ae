//! The `multiprogs` command.

fn main() -> std::process::ExitCode {
    multiprogs::cli::main()
}
