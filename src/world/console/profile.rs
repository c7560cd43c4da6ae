//! The console's command for profiling a live game.

use super::{Failure, Words};
use crate::profile::{Export, Mode};
use crate::text::Shown;
use crate::world::Server;

const USAGE: &str = "usage: profile start, profile exact, profile report [FILE]... or profile stop [FILE]...";

pub(super) fn run(server: &mut Server, words: &Words<'_>) -> Result<(), Failure> {
    let mode = match (&words.get(1).to_ascii_lowercase()[..], words.argument_count()) {
        (b"start", 1) => Mode::Sampling(Mode::INTERVAL),
        (b"exact", 1) => Mode::Exact,
        (b"" | b"report", _) => return report(server, words, false),
        (b"stop", _) => return report(server, words, true),
        _ => return Err(Failure::Refused(USAGE.to_owned())),
    };
    server.start_profile(mode);
    server.game.host.output.print(b"Profiling until `profile stop`.\n");
    Ok(())
}

/// The game can give commands too, so the files go where it may write anyway.
fn report(server: &mut Server, words: &Words<'_>, stops: bool) -> Result<(), Failure> {
    let refusal = |name: &[u8], cause: &dyn ToString| {
        Failure::Refused(format!("profile: {:.64}: {}", Shown(name), cause.to_string()))
    };
    let names = (2..=words.argument_count()).map(|index| words.get(index));
    let kinds = names.clone().map(|name| Export::of_file(name).map_err(|error| refusal(name, &error)));
    let kinds = kinds.collect::<Result<Vec<_>, _>>()?;
    let output = server.game.host.output.clone();
    let profile = if stops { server.stop_profile() } else { server.profile() };
    let profile = profile.ok_or_else(|| Failure::Refused(format!("there is no profile yet; {USAGE}")))?;
    output.print(profile.report().to_string().as_bytes());
    for (name, kind) in names.zip(kinds) {
        let contents = server.profile().map(|profile| profile.export(kind)).unwrap_or_default();
        if contents.is_empty() && kind == Export::Lcov {
            return Err(refusal(name, &"line coverage needs `profile exact`, and a progs with line numbers"));
        }
        server.game.host.session.state.write_file(name, contents.as_bytes()).map_err(|error| refusal(name, &error))?;
        output.print(format!("Wrote {} in the data folder.\n", Shown(name)).as_bytes());
    }
    Ok(())
}
