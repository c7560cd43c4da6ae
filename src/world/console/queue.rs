//! The text that waits to be run, and the aliases.

use std::collections::{BTreeMap, VecDeque};

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::vm::{RestoreError, ensure};

/// How much text may wait to be run, and how much all aliases may take.
pub(super) const MAX_BYTES: usize = 4 << 20;

/// There is no room for more console text.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the console drops text beyond its limit of {} MiB", MAX_BYTES >> 20)]
pub struct ConsoleFull;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Author {
    Game,
    #[default]
    Operator,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Console {
    pub(super) queue: VecDeque<(u8, Author)>,
    /// That of the running command, and so of what it inserts.
    pub(super) author: Author,
    /// How many have run since the last frame.
    pub(super) saves_and_loads: u32,
    pub(super) aliases: BTreeMap<Vec<u8>, Vec<u8>>,
    alias_bytes: usize,
    /// The rest of the queue is for the next frame.
    pub(super) waiting: bool,
    /// A person has typed the next commands, and is told of a mistake even if it is not the first time.
    pub(super) is_typed: bool,
    /// A player's command has passed the mutators and the game, and is none of the server's either.
    pub(super) has_unknown_command: bool,
    /// The frame in which a `wait` put back what was left of it.
    pub(super) waited_in: Option<u64>,
    /// How many bytes precede the running command on its line, if it is a script's.
    pub(super) indent: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedConsole {
    /// What the game has queued. The operator's commands are left out, or loading `save a; quit` would quit.
    queue: BString,
    aliases: Vec<(BString, BString)>,
}

impl Console {
    /// Adds text to the end of the queue. A command ends at a line feed or a semicolon.
    pub(crate) fn append(&mut self, author: Author, text: &[u8]) -> Result<(), ConsoleFull> {
        self.check_room(text)?;
        self.queue.extend(text.iter().map(|&byte| (byte, author)));
        Ok(())
    }

    pub(crate) fn insert(&mut self, text: &[u8]) -> Result<(), ConsoleFull> {
        self.check_room(text)?;
        self.queue.push_front((b'\n', self.author));
        text.iter().rev().for_each(|&byte| self.queue.push_front((byte, self.author)));
        Ok(())
    }

    /// Lets the whole commands that the game has queued last go ahead of the operator's.
    pub(super) fn let_game_go_first(&mut self) {
        if self.queue.back() == Some(&(b'\n', Author::Game)) {
            let games = self.queue.iter().rev().take_while(|(_, author)| *author == Author::Game).count();
            self.queue.rotate_right(games);
        }
    }

    fn check_room(&self, text: &[u8]) -> Result<(), ConsoleFull> {
        if self.queue.len() + self.alias_bytes + text.len() > MAX_BYTES { Err(ConsoleFull) } else { Ok(()) }
    }

    /// Defines an alias, or removes it.
    pub(super) fn set_alias(&mut self, name: &[u8], text: Option<Vec<u8>>) -> Result<(), ConsoleFull> {
        let size = |text: &[u8]| 64 + name.len() + text.len();
        if let Some(old) = self.aliases.remove(&name.to_ascii_lowercase()) {
            self.alias_bytes -= size(&old);
        }
        if let Some(text) = text {
            self.check_room(&text)?;
            self.alias_bytes += size(&text);
            self.aliases.insert(name.to_ascii_lowercase(), text);
        }
        Ok(())
    }

    /// Takes the next command off the queue, without its comment.
    pub(super) fn next_command(&mut self) -> Option<Vec<u8>> {
        let mut byte;
        (byte, self.author) = self.queue.pop_front()?;
        let (mut command, mut is_quoted, mut is_comment) = (Vec::new(), false, false);
        loop {
            let starts_word = command.last().is_none_or(|&last: &u8| last <= b' ' || last == b'"');
            match byte {
                b'\n' => break,
                _ if is_comment => {}
                b';' if !is_quoted => break,
                b'/' if !is_quoted && starts_word && matches!(self.queue.front(), Some((b'/', _))) => is_comment = true,
                _ => {
                    is_quoted ^= byte == b'"';
                    command.push(byte);
                }
            }
            byte = self.queue.pop_front().map_or(b'\n', |(byte, _)| byte);
        }
        Some(command)
    }

    pub(crate) fn save(&self) -> SavedConsole {
        let Self {
            queue,
            aliases,
            alias_bytes: _,
            author: _,
            saves_and_loads: _,
            waiting: _,
            is_typed: _,
            has_unknown_command: _,
            waited_in: _,
            indent: _,
        } = self;
        SavedConsole {
            queue: queue.iter().filter(|(_, author)| *author == Author::Game).map(|&(byte, _)| byte).collect(),
            aliases: aliases.iter().map(|(name, text)| (name[..].into(), text[..].into())).collect(),
        }
    }

    /// This console with a saved game's commands in place of the present game's, ahead of the operator's.
    pub(crate) fn restored(&self, saved: &SavedConsole) -> Result<Self, RestoreError> {
        let mut console = Self { queue: Default::default(), ..self.clone() };
        let has_aliases = saved.aliases.iter().all(|(name, text)| console.set_alias(name, Some(text.to_vec())).is_ok());
        ensure(has_aliases && console.append(Author::Game, &saved.queue).is_ok(), "console commands")?;
        let mut operators = self.queue.iter().filter(|(_, author)| *author == Author::Operator).peekable();
        console.queue.extend(operators.peek().map(|_| (b'\n', Author::Operator)));
        console.queue.extend(operators);
        Ok(console)
    }
}
