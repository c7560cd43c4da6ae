//! What the tests have come to, worded as `cargo test` would.

use std::fmt::{self, Display};
use std::sync::Mutex;
use std::time::Duration;

use clap::builder::styling::AnsiColor;
use serde::Serialize;

use crate::sync::locked;
use crate::text::console_text;
use crate::world::Output;

/// How much of the end of a test's output is kept, at least.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub(super) struct Case {
    pub name: String,
    pub failure: Option<String>,
    pub output: String,
    pub seconds: f64,
}

#[derive(Serialize)]
pub(super) struct Report {
    pub tests: Vec<Case>,
    pub passed: usize,
    pub failed: usize,
    pub seconds: f64,
    #[serde(skip)]
    shows_all_output: bool,
}

pub(super) fn heading(tests: usize) -> String {
    format!("\nrunning {tests} test{}\n", if tests == 1 { "" } else { "s" })
}

fn verdict(has_passed: bool) -> String {
    let (word, color) = if has_passed { ("ok", AnsiColor::Green) } else { ("FAILED", AnsiColor::Red) };
    format!("{0}{word}{0:#}", color.on_default())
}

impl Case {
    pub(super) fn line(&self) -> String {
        format!("test {} ... {}\n", self.name, verdict(self.failure.is_none()))
    }
}

impl Report {
    pub(super) fn new(tests: Vec<Case>, elapsed: Duration, shows_all_output: bool) -> Self {
        let failed = tests.iter().filter(|case| case.failure.is_some()).count();
        Self { passed: tests.len() - failed, failed, tests, seconds: elapsed.as_secs_f64(), shows_all_output }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failures, successes): (Vec<_>, Vec<_>) = self.tests.iter().partition(|case| case.failure.is_some());
        let successes = if self.shows_all_output { successes } else { Vec::new() };
        for (title, cases) in [("successes", successes), ("failures", failures)] {
            if cases.is_empty() {
                continue;
            }
            writeln!(f, "\n{title}:")?;
            for Case { name, failure, output, .. } in &cases {
                write!(f, "\n---- {name} ----\n{output}")?;
                failure.iter().try_for_each(|failure| writeln!(f, "{}", failure.trim_end()))?;
            }
            writeln!(f, "\n{title}:")?;
            cases.iter().try_for_each(|case| writeln!(f, "    {}", case.name))?;
        }
        let Self { passed, failed, seconds, .. } = self;
        writeln!(
            f,
            "\ntest result: {}. {passed} passed; {failed} failed; finished in {seconds:.2}s\n",
            verdict(*failed == 0)
        )
    }
}

/// What one test's game prints and warns of, in order.
#[derive(Default)]
pub(super) struct Log(Mutex<String>);

impl Log {
    pub(super) fn take(&self) -> String {
        self.end_line();
        std::mem::take(&mut locked(&self.0))
    }

    fn end_line(&self) {
        let mut text = locked(&self.0);
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    }
}

impl Output for Log {
    fn print(&self, text: &[u8]) {
        self.print_unicode(&console_text(text));
    }

    fn print_unicode(&self, more: &str) {
        let mut text = locked(&self.0);
        text.push_str(more);
        if text.len() > 2 * KEPT_BYTES {
            let cut = text.floor_char_boundary(text.len() - KEPT_BYTES);
            text.replace_range(..cut, "[earlier output is left out]\n");
        }
    }

    fn warn(&self, message: &str) {
        self.end_line();
        self.print_unicode(&format!("warning: {message}\n"));
    }
}
