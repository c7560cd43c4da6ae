//! Standard output and standard error: what goes where, and the progress bar among it.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;

use clap::ValueEnum;
use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::sync::locked;
use crate::text::{console_text, shown_path};
use crate::world::Output;

/// A line that grows beyond this is written out before its end.
const LONGEST_LINE: usize = 1 << 16;

/// How a report is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// For people
    #[default]
    Text,
    /// For programs; what the QuakeC prints goes to standard error
    Json,
}

/// Takes a game's output, and the report that follows it.
pub(super) struct Terminal {
    pub format: Format,
    /// It shows only on a terminal, and only once it is moved.
    pub progress: ProgressBar,
    stream: Mutex<Stream>,
}

#[derive(Default)]
struct Stream {
    /// The start of a line that the game has not finished.
    line: String,
    has_printed: bool,
    failure: Option<io::Error>,
}

impl Terminal {
    pub(super) fn new(format: Format) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {human_pos} of {human_len} frames, {eta} left");
        let progress = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self { format, progress, stream: Mutex::default() }
    }

    /// Whether nothing more can be printed, as when the reader of a pipe has gone.
    pub(super) fn is_closed(&self) -> bool {
        locked(&self.stream).failure.is_some()
    }

    /// Ends the game's output: its last line, and the progress bar.
    pub(super) fn finish(&self) {
        if !locked(&self.stream).line.is_empty() {
            self.print(b"\n");
        }
        self.progress.finish_and_clear();
    }

    /// Ends the game's output, and writes a report to standard output.
    pub(super) fn report(&self, report: &(impl Display + Serialize)) -> io::Result<()> {
        self.finish();
        let mut stream = locked(&self.stream);
        let gap = if stream.has_printed { "\n" } else { "" };
        let written = stream.failure.take().map_or(Ok(()), Err).and_then(|()| match self.format {
            Format::Text => write!(io::stdout(), "{gap}{report}"),
            Format::Json => writeln!(io::stdout(), "{}", serde_json::to_string_pretty(report)?),
        });
        written.or_else(ignore_closed_pipe)
    }
}

impl Output for Terminal {
    fn print(&self, text: &[u8]) {
        self.print_unicode(&console_text(text));
    }

    fn print_unicode(&self, text: &str) {
        let stream = &mut *locked(&self.stream);
        stream.line.push_str(text);
        let unfinished = text.rfind('\n').map(|last| text.len() - last - 1);
        let Some(kept) = unfinished.or((stream.line.len() > LONGEST_LINE).then_some(0)) else { return };
        let lines = stream.line.drain(..stream.line.len() - kept);
        let written = self.progress.suspend(|| match self.format {
            Format::Text => io::stdout().write_all(lines.as_str().as_bytes()),
            Format::Json => io::stderr().write_all(lines.as_str().as_bytes()),
        });
        stream.has_printed = true;
        if let Err(failure) = written {
            stream.failure = Some(failure);
        }
    }

    fn warn(&self, message: &str) {
        self.progress.suspend(|| report_warning(&message));
    }

    fn note(&self, message: &str) {
        self.progress.suspend(|| report_note(&message));
    }
}

/// Writes to standard output, without the colours if that is no terminal.
pub(super) fn print(text: impl Display) -> io::Result<()> {
    anstream::stdout().write_all(text.to_string().as_bytes()).or_else(ignore_closed_pipe)
}

/// A word as a shell reads it back.
pub(super) fn quote(word: &str) -> String {
    let word = shown_path(word);
    let is_plain = |own: char| own.is_alphanumeric() || "_-./=:,+".contains(own) || cfg!(windows) && own == '\\';
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word,
        false if cfg!(windows) => format!("\"{word}\""),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// A reader that has had enough, such as `head`, is no failure.
pub(super) fn ignore_closed_pipe(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

pub(super) fn report_warning(warning: &dyn Display) {
    complain("warning", AnsiColor::Yellow, warning);
}

pub(super) fn report_note(note: &dyn Display) {
    complain("note", AnsiColor::Cyan, note);
}

pub(super) fn report_error(error: &dyn Display) {
    complain("error", AnsiColor::Red, error);
}

fn complain(level: &str, color: AnsiColor, message: &dyn Display) {
    let style = Style::new().bold().fg_color(Some(color.into()));
    let line = format!("{style}{level}:{style:#} {}\n", message.to_string().trim_end());
    // There is nowhere left to report a failure of standard error.
    _ = anstream::stderr().write_all(line.as_bytes());
}
