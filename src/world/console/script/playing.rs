//! Plays one script, a frame at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::super::commands::{self, frames_to_wait};
use super::super::queue::Author;
use super::super::words::Words;
use super::expectation::Expectation;
use super::{Command, Failure, Script, read, split};
use crate::target::Target;
use crate::text::{Shown, shown_path};
use crate::value::Type;
use crate::world::Server;
use crate::world::eval::{Value, setting};
use crate::world::server::FRAME_TIME_FACTOR;

/// How long a script may take, in seconds of the game, if no number of frames is given.
const USUAL_SECONDS: f64 = 120.0;
/// How many commands aliases and `exec` may add in all, and how many bytes those may have.
const MAX_ADDED: usize = 200_000;
const MAX_ADDED_BYTES: usize = 32 << 20;

/// How far a script has got.
#[derive(Clone, Debug)]
pub(crate) struct Playing {
    name: String,
    folder: PathBuf,
    /// The commands to come, the next one last.
    pending: Vec<Command>,
    current: Option<Command>,
    added: (usize, usize),
    frames: u64,
    most_frames: Option<u64>,
    first_second: Option<f64>,
    frames_to_wait: u32,
    awaited: Option<Expectation>,
    has_expected: bool,
    /// The settings that it has changed on an engine without autocvars, and the level that has those values.
    settings: BTreeMap<Vec<u8>, Vec<u8>>,
    level: u64,
}

impl Playing {
    /// `name` stands for the whole script in a failure. It fails if it needs more than `most_frames`.
    pub(crate) fn new(name: &str, script: Script, most_frames: Option<u64>) -> Self {
        Self {
            name: name.to_owned(),
            folder: script.folder,
            pending: script.commands.into_iter().rev().collect(),
            current: None,
            added: (0, 0),
            frames: 0,
            most_frames,
            first_second: None,
            frames_to_wait: 0,
            awaited: None,
            has_expected: false,
            settings: BTreeMap::new(),
            level: 0,
        }
    }

    /// Plays it to its end, with frames as long as `frame_time` says.
    pub(crate) fn finish(mut self, server: &mut Server, frame_time: impl Fn(&Server) -> f32) -> Result<(), Failure> {
        while self.step(server)? {
            server.frame(frame_time(server).into()).map_err(|error| self.failure(error))?;
        }
        Ok(())
    }

    /// A failure at the command that it has got to, such as a fault in a frame.
    fn failure(&self, message: impl ToString) -> Failure {
        match &self.current {
            Some(command) => command.failure(message),
            None => Failure { place: self.name.clone(), message: message.to_string() },
        }
    }

    /// Runs commands until one needs a frame to pass, and says so, or until the test has passed.
    fn step(&mut self, server: &mut Server) -> Result<bool, Failure> {
        let first_second = *self.first_second.get_or_insert(server.seconds());
        loop {
            self.renew_settings(server)?;
            if let Some(awaited) = &self.awaited
                && awaited.is_met(server)?
            {
                self.awaited = None;
            }
            let waits = self.awaited.is_some() || self.frames_to_wait > 0;
            if server.has_quit() && (waits || !self.pending.is_empty()) {
                return Err(self.failure("the game has quit, so the script never reaches its end"));
            } else if waits {
                break;
            }
            self.current = self.pending.pop();
            match self.current.clone() {
                Some(command) => server.timed(FRAME_TIME_FACTOR, |server| self.run(server, &command))?,
                None if self.has_expected => return Ok(false),
                None => return Err(self.failure("the script expects nothing")),
            }
        }
        if self.most_frames.map_or(server.seconds() - first_second >= USUAL_SECONDS, |most| self.frames >= most) {
            let frames = self.frames;
            return Err(
                self.failure(format!("the script has not reached its end in {frames} frames; --frames allows more"))
            );
        }
        (self.frames, self.frames_to_wait) = (self.frames + 1, self.frames_to_wait.saturating_sub(1));
        Ok(true)
    }

    fn run(&mut self, server: &mut Server, command: &Command) -> Result<(), Failure> {
        let words = Words::split(&command.text);
        let is_own = commands::ALL.iter().any(|own| own.is_named(words.get(0)));
        let alias = server.game.host.session.console.aliases.get(&words.get(0).to_ascii_lowercase());
        let assignment = if words.is("set") || words.is("seta") { words.tail(1) } else { words.tail(0) };
        if words.is("expect") {
            (self.awaited, self.has_expected) = (Some(Expectation::new(command, server.seconds())?), true);
        } else if words.is("wait") {
            self.frames_to_wait = frames_to_wait(&words).map_err(|failure| command.failure(failure))?;
        } else if words.is("exec") && words.argument_count() == 1 {
            let path = self.folder.join(&*words.get(1).to_str_lossy());
            let in_game = || server.game.host.files().require(words.get(1)).map_err(|error| error.to_string());
            let file = if path.is_file() { read(&path) } else { in_game() }.map_err(|cause| command.failure(cause))?;
            let name = if path.is_file() { shown_path(&path) } else { Shown(words.get(1)).to_string() };
            self.insert(&name, &file, None)?;
        } else if let Some(text) = alias.filter(|_| !is_own && words.argument_count() == 0) {
            self.insert("", text, Some(command))?;
        } else if words.is("mutators") && words.argument_count() > 1 && server.settings.target != Target::Multiprogs {
            return Err(command.failure("a merged game has only the mutators that the script's first lines enable"));
        } else if assignment.argument_count() == 1 && setting(&server.game, assignment.get(0)).is_some() {
            self.settings.insert(assignment.get(0).to_ascii_lowercase(), assignment.get(1).to_vec());
            self.level = 0;
        } else {
            server.game.host.session.console.author = Author::Operator;
            server.execute(&words, command.indent).map_err(|failure| command.failure(failure))?;
            self.frames_to_wait = std::mem::take(&mut server.game.host.session.console.waiting).into();
        }
        Ok(())
    }

    /// An alias's commands stand where it is used.
    fn insert(&mut self, name: &str, text: &[u8], user: Option<&Command>) -> Result<(), Failure> {
        let commands = split(name, text).map_err(|full| self.failure(full))?;
        self.added = (self.added.0 + commands.len(), self.added.1 + text.len());
        if self.added.0 > MAX_ADDED || self.added.1 > MAX_ADDED_BYTES {
            return Err(self.failure("the script never reaches its end: does an alias or a file run itself?"));
        }
        let placed = |own: Command| user.map_or(own.clone(), |user| Command { text: own.text, ..user.clone() });
        self.pending.extend(commands.into_iter().rev().map(placed));
        Ok(())
    }

    /// Such a setting is a global, which each level starts anew.
    fn renew_settings(&mut self, server: &mut Server) -> Result<(), Failure> {
        if std::mem::replace(&mut self.level, server.levels()) == server.levels() {
            return Ok(());
        }
        for (name, text) in &self.settings {
            let Some(place) = setting(&server.game, name) else { continue };
            let value = if place.ty() == Type::String { Value::text(text) } else { Value::of_cvar(text) };
            let outcome = place.assign(&mut server.game, &value);
            outcome.map_err(|cause| self.failure(format!("{}: {cause}", Shown(name))))?;
        }
        Ok(())
    }
}
