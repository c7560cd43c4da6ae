//! Writes a pak that every engine reads.

use crate::share::error::ShareError;
use crate::world::files::archive::{MAX_PAK_NAME_BYTES, PAK_ENTRY_BYTES, PAK_HEADER_BYTES};

/// id's engine and most of its descendants stop at a pak with more.
const MAX_FILES: usize = 2048;
/// Offsets are signed.
const MAX_BYTES: usize = i32::MAX as usize;

#[derive(Debug)]
pub(super) struct Pak {
    /// Room for the header, and then the files.
    body: Vec<u8>,
    directory: Vec<u8>,
}

impl Pak {
    pub(super) fn new() -> Self {
        Self { body: vec![0; PAK_HEADER_BYTES], directory: Vec::new() }
    }

    /// Adds a file under each of some names, which share its bytes. None may be longer than [`MAX_PAK_NAME_BYTES`].
    pub(super) fn add(&mut self, names: impl IntoIterator<Item: AsRef<[u8]>>, contents: &[u8]) {
        for name in names {
            let mut field = name.as_ref().to_vec();
            debug_assert!(field.len() <= MAX_PAK_NAME_BYTES);
            field.resize(MAX_PAK_NAME_BYTES + 1, 0);
            self.directory.extend(field.into_iter().chain(extent(self.body.len(), contents.len())));
        }
        self.body.extend_from_slice(contents);
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, ShareError> {
        let Self { mut body, directory } = self;
        let sizes = [
            ("files", directory.len() / PAK_ENTRY_BYTES, MAX_FILES),
            ("bytes", body.len() + directory.len(), MAX_BYTES),
        ];
        if let Some((what, count, limit)) = sizes.into_iter().find(|(_, count, limit)| count > limit) {
            return Err(ShareError::PakTooLarge { what, count, limit });
        }
        let header = b"PACK".iter().copied().chain(extent(body.len(), directory.len()));
        body.splice(..PAK_HEADER_BYTES, header);
        body.extend(directory);
        Ok(body)
    }
}

fn extent(start: usize, length: usize) -> impl Iterator<Item = u8> {
    [start, length].into_iter().flat_map(|number| (number as u32).to_le_bytes())
}
