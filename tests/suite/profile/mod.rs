//! The profiler, on tests/fixtures/profile: a game and an addon whose costs are known.

mod command;
mod exact;
mod sampling;

use std::sync::Arc;

use multiprogs::profile::{Mode, Report, Row};
use multiprogs::vm::Engine;
use multiprogs::world::{Server, Settings, Source, Transcript};

use crate::support::own;

const TICK: f64 = 0.05;
/// A level runs `StartFrame` twice as it loads.
const SETTLING_FRAMES: u64 = 2;

/// What the game does in each frame, by its cvar temp1.
#[derive(Clone, Copy)]
enum Job {
    TwoFunctions = 1,
    ThreeLines,
    Searches,
    Dive,
    Spike,
    Fault,
}

fn settings(job: Job, engine: Engine, mode: Mode) -> Settings {
    let mut settings = Settings::new(Source::File(own("tests/fixtures/profile/game.dat")));
    settings.cvars.push(("temp1".into(), (job as u8).to_string().into()));
    (settings.config.engine, settings.profile) = (engine, Some(mode));
    settings
}

fn with_addon(settings: Settings) -> Settings {
    Settings { addons: vec![Source::File(own("tests/fixtures/profile/addon.dat"))], ..settings }
}

fn start(settings: Settings) -> Server {
    Server::start(settings, Arc::new(Transcript::default())).unwrap()
}

fn play(server: &mut Server, frames: u64) {
    (0..frames).for_each(|_| server.frame(TICK).unwrap());
}

fn report_of(server: &mut Server) -> Report {
    server.profile().unwrap().report()
}

/// The row with this name or at this line.
#[track_caller]
fn row<'a>(rows: &'a [Row], name: &str) -> &'a Row {
    let found = rows.iter().find(|row| row.name == name || row.line.as_deref() == Some(name));
    found.unwrap_or_else(|| panic!("{name} is not in {rows:#?}"))
}
