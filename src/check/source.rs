//! Finds the line of text that a finding is about.

use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::report::SourceLine;
use crate::sync::locked;
use crate::text::{Shown, plain_text, shown_path};
use crate::world::files::read_file;

/// A progs can name any file as its source, and only these are shown.
const EXTENSIONS: [&str; 4] = ["qc", "qh", "hc", "h"];
const LONGEST_LINE: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Sources {
    folders: Vec<PathBuf>,
    files: Mutex<HashMap<Vec<u8>, Option<SourceFile>>>,
}

#[derive(Debug)]
struct SourceFile {
    path: String,
    lines: Vec<Vec<u8>>,
}

impl Sources {
    /// Looks where the sources of a progs in this folder are usually kept.
    pub(super) fn near(folder: &Path) -> Self {
        let folders = ["", "src", "qc", "source", "qcsrc"].iter().map(|name| folder.join(name));
        // A mutator is built into the `mutators` of the folder that holds its source.
        let above = folder.parent().filter(|_| folder.ends_with("mutators")).map(Path::to_owned);
        Self { folders: folders.chain(above).chain([PathBuf::new()]).collect(), files: Mutex::default() }
    }

    /// A line, with `word` marked in it. Compilers can be a line off, so a neighbour that has `word` wins.
    pub(super) fn line(&self, name: &[u8], line: u32, word: &[u8]) -> SourceLine {
        self.search(name, line, [0, -1, 1].into_iter(), word)
    }

    /// The line that names a function, whose first statement is at `line`.
    pub(super) fn head(&self, name: &[u8], line: u32, function: &[u8]) -> SourceLine {
        const LONGEST_HEAD: i32 = 40;
        self.search(name, line, (-LONGEST_HEAD..=0).rev(), function)
    }

    fn search(&self, name: &[u8], line: u32, distances: impl Iterator<Item = i32>, word: &[u8]) -> SourceLine {
        let mut files = locked(&self.files);
        let Some(file) = files.entry(name.to_vec()).or_insert_with(|| self.read(name)) else {
            return SourceLine { file: Shown(name).to_string(), line, text: None, span: 0..0 };
        };
        let text_of = |line: u32| file.lines.get((line as usize).checked_sub(1)?);
        let near = distances.filter_map(|distance| line.checked_add_signed(distance));
        let mut hits = near.filter(|&line| text_of(line).is_some_and(|text| find_word(text, word).is_some()));
        let line = hits.next().unwrap_or(line);
        let Some(text) = text_of(line) else {
            return SourceLine { file: file.path.clone(), line, text: None, span: 0..0 };
        };
        let whole = text.len() - text.trim_ascii_start().len()..text.len();
        let span = find_word(text, word).map_or(whole, |start| start..start + word.len());
        // Every byte is shown as one character, so the span stays right.
        SourceLine { file: file.path.clone(), line, text: Some(Shown(text).to_string()), span }
    }

    fn read(&self, name: &[u8]) -> Option<SourceFile> {
        // On Windows, two slashes start the name of another machine, which a progs must not make us contact.
        let name = PathBuf::from(Some(name.to_str().ok()?.replace('\\', "/")).filter(|name| !name.starts_with("//"))?);
        let extension = name.extension()?;
        EXTENSIONS.iter().find(|known| extension.eq_ignore_ascii_case(known))?;
        let path = self.folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file())?;
        let shortened = |line: &[u8]| line[..line.len().min(LONGEST_LINE)].trim_ascii_end().replace("\t", "    ");
        let lines = plain_text(&read_file(&path).ok()?).lines().map(shortened).collect();
        let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        Some(SourceFile { path: shown_path(path), lines })
    }
}

fn find_word(text: &[u8], word: &[u8]) -> Option<usize> {
    let is_in_word = |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let stands_alone = |&start: &usize| !is_in_word(start.wrapping_sub(1)) && !is_in_word(start + word.len());
    text.find_iter(word).filter(|_| !word.is_empty()).find(stands_alone)
}
