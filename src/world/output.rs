//! Where a game's words go.

use std::sync::Mutex;

use crate::sync::locked;
use crate::text::console_text;

/// Takes what a game has to say.
pub trait Output: Send + Sync {
    /// Takes what the QuakeC or the console prints: raw Quake text, in pieces that need not be whole lines.
    fn print(&self, text: &[u8]);
    /// Takes what the console prints that is Unicode and not Quake text. Its only control characters are line feeds.
    fn print_unicode(&self, text: &str) {
        self.print(text.as_bytes());
    }
    /// Takes a warning, which is safe to show as it is.
    fn warn(&self, message: &str);
    /// Takes news of what the server has done, which is safe to show as it is.
    fn note(&self, _message: &str) {}
}

/// An [`Output`] that keeps everything.
#[derive(Debug, Default)]
pub struct Transcript {
    printed: Mutex<String>,
    warnings: Mutex<Vec<String>>,
}

impl Transcript {
    /// What has been printed, as ASCII.
    pub fn printed(&self) -> String {
        locked(&self.printed).clone()
    }

    /// The warnings so far.
    pub fn warnings(&self) -> Vec<String> {
        locked(&self.warnings).clone()
    }
}

impl Output for Transcript {
    fn print(&self, text: &[u8]) {
        locked(&self.printed).push_str(&console_text(text));
    }

    fn warn(&self, message: &str) {
        locked(&self.warnings).push(message.to_owned());
    }
}
