//! Test scripts: console commands, and `expect`.
//!
//! A script is [played](Playing) beside the console's queue and not through it. So each command keeps its line, and
//! what the game queues still runs while the script waits.

mod expectation;
mod playing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
pub(crate) use playing::Playing;

use super::queue::{Author, Console, ConsoleFull, MAX_BYTES};
use super::words::Words;
use crate::disk::Disk;
use crate::text::{plain_text, shown_path};
use crate::world::folder_of;

#[derive(Clone, Debug)]
pub(crate) struct Script {
    /// Where `exec` looks before the game folders.
    folder: PathBuf,
    /// The names in the `mutators enable` commands that it opens with. The game is to start with those.
    pub mutators: Vec<String>,
    commands: Vec<Command>,
}

/// One command, and where it stands.
#[derive(Clone, Debug)]
struct Command {
    file: Arc<str>,
    line: usize,
    /// How many bytes precede it on its line.
    indent: usize,
    text: Arc<[u8]>,
}

/// Why a test has failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub(crate) struct Failure {
    /// A file, and its line if one is to blame.
    pub place: String,
    pub message: String,
}

impl Script {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let failure = |message| Failure { place: shown_path(path), message };
        Self::parse(path, &read(path).map_err(failure)?).map_err(|full| failure(full.to_string()))
    }

    pub(crate) fn parse(path: &Path, file: &[u8]) -> Result<Self, ConsoleFull> {
        let mut commands = split(&shown_path(path), file)?;
        let mut mutators = Vec::new();
        let opening = commands.iter().map(|command| Words::split(&command.text)).take_while(|words| {
            words.is("mutators") && words.get(1).eq_ignore_ascii_case(b"enable") && words.argument_count() > 1
        });
        let mut taken = 0;
        for words in opening {
            mutators.extend((2..=words.argument_count()).map(|index| words.get(index).to_str_lossy().into_owned()));
            taken += 1;
        }
        commands.drain(..taken);
        Ok(Self { folder: folder_of(path).to_owned(), mutators, commands })
    }

    /// Puts the lines of `--exec` ahead of its own.
    pub(crate) fn prepend(&mut self, lines: &[String]) -> Result<(), ConsoleFull> {
        self.commands.splice(..0, split("--exec", lines.join("\n").as_bytes())?);
        Ok(())
    }

    pub(crate) fn adds_players(&self) -> bool {
        self.commands.iter().any(|command| Words::split(&command.text).is("addplayer"))
    }
}

impl Command {
    fn failure(&self, message: impl ToString) -> Failure {
        Failure { place: format!("{}:{}", self.file, self.line), message: message.to_string() }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    match Disk::default().read(path, MAX_BYTES + 1) {
        Ok(file) if file.len() > MAX_BYTES => Err(format!("a script may have {} MiB", MAX_BYTES >> 20)),
        file => file.map_err(|error| error.to_string()),
    }
}

/// The commands of a file, as the console would take them.
fn split(name: &str, file: &[u8]) -> Result<Vec<Command>, ConsoleFull> {
    let (name, mut commands, mut console) = (Arc::<str>::from(name), Vec::new(), Console::default());
    for (line, text) in (1..).zip(plain_text(file).lines()) {
        console.append(Author::Operator, text)?;
        let mut indent = 0;
        while let Some(text) = console.next_command() {
            if !text.trim_ascii().is_empty() {
                commands.push(Command { file: name.clone(), line, indent, text: text[..].into() });
            }
            indent += text.len() + 1;
        }
    }
    Ok(commands)
}
