//! A file that QuakeC has open.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use bstr::ByteSlice;

use super::folder::{Folder, MAX_FILE_BYTES, Name};
use crate::builtins::support::Quota;

/// An open file. It is held in memory, unless it is being appended to.
#[derive(Debug)]
pub struct OpenFile {
    pub name: Name,
    pub position: usize,
    pub contents: Vec<u8>,
    pub mode: Mode,
}

#[derive(Debug)]
pub enum Mode {
    ReadLines,
    /// `fgets` returns all of it at once.
    ReadWhole,
    /// Replaces the file on disk when it is closed.
    Write,
    Append(File),
    /// A write has failed, so what there is must not replace the file on disk.
    Failed,
}

impl OpenFile {
    /// Opens a file in one of FRIK_FILE's modes.
    pub fn open(folder: &mut Folder<'_>, name: Name, mode: f32, quota: &mut Quota) -> io::Result<Self> {
        let (mode, contents) = match mode {
            0.0 => (Mode::ReadLines, folder.read(&name)?),
            1.0 => (Mode::Append(folder.append(&name)?), Vec::new()),
            2.0 => folder.check_writable(&name).map(|()| (Mode::Write, Vec::new()))?,
            4.0 => (Mode::ReadWhole, folder.read(&name)?),
            _ => return Err(io::Error::new(ErrorKind::Unsupported, format!("mode {mode} is not supported"))),
        };
        quota.resize(0, contents.len()).map_err(|_| ErrorKind::OutOfMemory)?;
        let position = if let Mode::Append(file) = &mode { file.metadata()?.len() as usize } else { 0 };
        Ok(Self { name, position, contents, mode })
    }

    pub fn close(self, folder: &mut Folder<'_>, quota: &mut Quota) -> io::Result<()> {
        quota.release(self.contents.len());
        if matches!(self.mode, Mode::Write) { folder.write(&self.name, &self.contents) } else { Ok(()) }
    }

    pub fn size(&self) -> usize {
        if let Mode::Append(file) = &self.mode {
            file.metadata().map_or(0, |file| file.len() as usize)
        } else {
            self.contents.len()
        }
    }

    /// Takes up to `length` bytes.
    pub fn read(&mut self, length: usize) -> &[u8] {
        let rest = self.contents.get(self.position..).unwrap_or_default();
        let taken = &rest[..length.min(rest.len())];
        self.position += taken.len();
        taken
    }

    /// Takes a line without its end, or nothing at the end of the file.
    pub fn read_line(&mut self) -> Option<&[u8]> {
        const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
        if self.position == 0 && self.contents.starts_with(BYTE_ORDER_MARK) {
            self.position = BYTE_ORDER_MARK.len();
        }
        let length = self.contents.get(self.position..)?.lines_with_terminator().next()?.len();
        Some(match self.mode {
            Mode::ReadWhole => self.read(usize::MAX),
            _ => self.read(length).trim_end_with(|character| matches!(character, '\r' | '\n')),
        })
    }

    pub fn write(&mut self, bytes: &[u8], folder: &mut Folder<'_>, quota: &mut Quota) -> io::Result<()> {
        let end = self.position.saturating_add(bytes.len());
        match &mut self.mode {
            Mode::Append(file) => {
                folder.grow(0, bytes.len() as u64, 0)?;
                file.write_all(bytes)?;
            }
            Mode::Write => {
                let size = end.max(self.contents.len());
                if size > MAX_FILE_BYTES || quota.resize(self.contents.len(), size).is_err() {
                    self.mode = Mode::Failed;
                    return Err(io::Error::new(
                        ErrorKind::FileTooLarge,
                        "the file is too large, and will not be saved",
                    ));
                }
                self.contents.resize(size, 0);
                self.contents[self.position..end].copy_from_slice(bytes);
            }
            _ => return Err(io::Error::new(ErrorKind::Unsupported, "the file is not open for writing")),
        }
        self.position = end;
        Ok(())
    }
}
