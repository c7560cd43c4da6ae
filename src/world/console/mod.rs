//! The console: a queue of commands from the user and the game, which runs between frames.

mod acting;
mod commands;
mod player;
mod puppet;
mod queue;
pub(crate) mod script;
mod words;

use self::commands::Failure;
pub(super) use self::player::standard_player_command;
pub(super) use self::puppet::Puppet;
pub use self::queue::ConsoleFull;
use self::queue::MAX_BYTES;
pub(super) use self::queue::{Author, Console, SavedConsole};
pub(crate) use self::words::Words;
use super::server::FRAME_TIME_FACTOR;
use super::{Error, OnFault, Server};
use crate::text::{Shown, suggestion};
use crate::value::Entity;
use crate::vm::{Fault, Host};

/// An alias that runs itself without a `wait` is stopped after this much text.
const MAX_BYTES_PER_FRAME: usize = 2 * MAX_BYTES;

impl Server {
    /// Queues a line of commands. They run before the next frame.
    pub fn queue(&mut self, line: &[u8]) -> Result<(), ConsoleFull> {
        self.game.host.session.console.append(Author::Operator, &[b"\n", line, b"\n"].concat())
    }

    /// Runs a line that a person has typed, at once.
    pub fn run_typed(&mut self, line: &[u8]) -> Result<(), Error> {
        self.queue_typed(line)?;
        self.run_console()
    }

    /// Queues a line that a person has typed, ahead of what is waiting.
    pub fn queue_typed(&mut self, line: &[u8]) -> Result<(), ConsoleFull> {
        let console = &mut self.game.host.session.console;
        (console.author, console.is_typed) = (Author::Operator, true);
        console.insert(line)
    }

    /// Runs the queued commands, up to a `wait`. Each frame starts with this.
    #[inline]
    pub fn run_console(&mut self) -> Result<(), Error> {
        self.timed(FRAME_TIME_FACTOR, Self::run_commands)
    }

    #[inline]
    fn run_commands(&mut self) -> Result<(), Error> {
        let (mut bytes_run, is_typed) = (0, std::mem::take(&mut self.game.host.session.console.is_typed));
        self.game.host.session.console.saves_and_loads = 0;
        while !self.has_quit
            && let Some(command) = self.game.host.session.console.next_command()
        {
            bytes_run += command.len() + 8;
            self.check_console_time()?;
            let overruns = self.game.overruns();
            match self.execute(&Words::split(&command), 0) {
                Ok(()) => {}
                Err(Failure::Refused(reason) | Failure::Failed(reason)) if is_typed => {
                    self.game.host.output.warn(&reason);
                }
                Err(Failure::Refused(reason)) => self.game.host.warn(&reason),
                Err(Failure::Failed(reason)) => self.game.host.report(&reason),
                Err(Failure::Fatal(error)) => self.survive(Err::<(), _>(error))?,
            }
            let console = &mut self.game.host.session.console;
            if bytes_run > MAX_BYTES_PER_FRAME {
                console.queue.clear();
                self.game.host.warn("the console's commands are dropped, as they never end: does an alias run itself?");
            } else if std::mem::take(&mut console.waiting) || self.game.overruns() != overruns {
                break;
            }
        }
        Ok(())
    }

    /// Drops the commands once they have taken all of the frame's time. Nothing tells which addon queued them.
    fn check_console_time(&mut self) -> Result<(), Error> {
        let Err(fault) = self.game.check_time() else { return Ok(()) };
        self.game.host.session.console.queue.clear();
        let fault = Fault::of(fault.kind(), format!("{}, in the console: does an alias run itself?", fault.message()));
        if self.settings.on_fault == OnFault::Stop {
            return Err(fault.into());
        }
        self.game.host.warn(&format!("the console's commands are dropped: {fault}"));
        Ok(())
    }

    fn execute(&mut self, words: &Words<'_>, indent: usize) -> Result<(), Failure> {
        let (name, session) = (words.get(0), &mut self.game.host.session);
        if words.rest(0).is_empty() {
            return Ok(());
        }
        session.console.indent = indent;
        // Games count on engines to ignore surplus words.
        let has_more_than = |count| words.argument_count() > count && session.console.author == Author::Operator;
        let (has_arguments, has_several) = (has_more_than(0), has_more_than(1));
        if let Some(command) = commands::ALL.iter().find(|command| command.is_named(name)) {
            return command.run(self, words);
        }
        if let Some(text) = session.console.aliases.get(&name.to_ascii_lowercase()).cloned() {
            if has_arguments {
                return commands::refuse(format!("the alias {:.64} takes no arguments", Shown(name)));
            }
            return Ok(session.console.insert(&text)?);
        }
        if let Some(id) = session.state.cvars.find(name) {
            if has_several {
                return commands::refuse(format!("{} takes one value; put it in quotes", Shown(name)));
            } else if words.argument_count() > 0 {
                session.state.cvars.set(name, words.get(1))?;
            } else {
                let line = bstr::concat([name, b" is \"", session.state.cvars.text(id), b"\"\n"]);
                self.game.host.output.print(&line);
            }
            return Ok(());
        }
        if acting::is_command(words) {
            let first = self.game.taken_slots().first().copied();
            return acting::act_as(&mut self.game, first, words);
        }
        if self.game.raise_command(Entity::WORLD, &words.line())? {
            return Ok(());
        }
        if words.is("expect") {
            return commands::refuse("expect works in the scripts that `multiprogs test` plays");
        }
        let cvars = self.game.host.session.state.cvars.iter().map(|cvar| &*cvar.name);
        let commands = commands::ALL
            .iter()
            .map(|command| command.name())
            .chain(player::names())
            .chain(["expect"])
            .map(|name| name.as_bytes());
        let hint = suggestion(name, commands.chain(cvars).take(500));
        Err(Failure::Refused(format!("there is no console command or cvar {:.64}{hint}", Shown(name))))
    }
}
