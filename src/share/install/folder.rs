//! One game folder: the archives that it has, and which of them `install` wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::order::{Layer, Order};
use super::pak::Pak;
use super::record::Record;
use crate::disk::{Disk, Entry};
use crate::share::error::ShareError;
use crate::world::files::archive::{PAK_HEADER_BYTES, is_archive_of_kind};
use crate::world::files::{FileError, GameFiles};

#[derive(Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// The names of its paks and pk3 files. Engines take an empty pak for a missing one, so it is not among them.
    archives: Vec<String>,
    /// The name of whatever is called like a numbered pak, by that number.
    pub numbered: BTreeMap<u32, String>,
    /// The numbers of our own paks.
    pub own: BTreeMap<u32, Record>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, FileError> {
        path.read_dir().map_err(FileError::at(path))?;
        let mut folder =
            Self { path: path.to_owned(), archives: Vec::new(), numbered: BTreeMap::new(), own: BTreeMap::new() };
        for (name, entry) in Disk::default().list(path) {
            let Ok(name) = name.into_string() else { continue };
            let (lower, file) = (name.to_ascii_lowercase(), path.join(&name));
            let number = lower.trim_matches(|own: char| !own.is_ascii_digit()).parse::<u16>().ok().map(u32::from);
            if let Some(number) = number.filter(|&number| lower == pak_name(number)) {
                // Of two that differ in case, engines load the one in lower case, which is listed last.
                folder.numbered.insert(number, name.clone());
                folder.own.remove(&number);
                folder
                    .own
                    .extend(Record::in_pak(&file).filter(|_| matches!(entry, Entry::File(_))).map(|it| (number, it)));
            }
            let has_files = || file.metadata().is_ok_and(|it| it.is_file() && it.len() > PAK_HEADER_BYTES as u64);
            if [".pak", ".pk3"].iter().any(|kind| is_archive_of_kind(lower.as_bytes(), kind)) && has_files() {
                folder.archives.push(name);
            }
        }
        Ok(folder)
    }

    /// The name that the pak of a number has, or would have.
    pub(super) fn name_of(&self, number: u32) -> String {
        self.numbered.get(&number).cloned().unwrap_or_else(|| pak_name(number))
    }

    pub(super) fn first_free(&self) -> u32 {
        (0..).find(|number| !self.numbered.contains_key(number)).unwrap_or_default()
    }

    /// Adds what an engine would load if nothing were installed.
    pub(super) fn add_original(&self, order: Order, files: &mut GameFiles) -> Result<(), FileError> {
        order
            .layers(&self.archives)
            .iter()
            .filter(|layer| !self.is_own(layer))
            .try_for_each(|layer| self.add(layer, files))
    }

    /// Whether an engine would load the pak of a number. If so, it gives those of `names` that it would find
    /// elsewhere first, each with where.
    pub(super) fn hidden<'a>(
        &self,
        order: Order,
        number: u32,
        names: &[&'a [u8]],
    ) -> Option<BTreeMap<&'a [u8], Layer>> {
        let archives: BTreeSet<String> = self.archives.iter().cloned().chain([self.name_of(number)]).collect();
        let layers = order.layers(&Vec::from_iter(archives));
        let at = layers.iter().position(|layer| *layer == Layer::Archive(self.name_of(number)))?;
        let mut hidden = BTreeMap::new();
        for layer in layers[at + 1..].iter().filter(|layer| !self.is_own(layer)) {
            let mut files = GameFiles::default();
            // An archive that cannot be read hides nothing.
            _ = self.add(layer, &mut files);
            hidden.extend(names.iter().filter(|name| files.contains(name)).map(|&name| (name, layer.clone())));
        }
        Some(hidden)
    }

    pub(super) fn write(&mut self, number: u32, pak: &[u8]) -> Result<PathBuf, FileError> {
        let (disk, path) = (Disk::default(), self.path.join(self.name_of(number)));
        disk.tidy(&self.path);
        disk.replace(&path, pak, true).map_err(FileError::at(&path))?;
        self.numbered.insert(number, self.name_of(number));
        self.own.remove(&number);
        Ok(path)
    }

    /// Takes our own paks away, and gives a sentence on each. One that a later pak has come to follow is only emptied,
    /// since most engines stop at the first number that is missing.
    pub(super) fn retire(&mut self) -> Result<Vec<String>, ShareError> {
        let mut done = Vec::new();
        while let Some((number, record)) = self.own.pop_last() {
            let (name, next) = (self.name_of(number), self.numbered.get(&(number + 1)).cloned());
            if let Some(next) = next.as_ref().filter(|_| !record.fills_gap) {
                let mut pak = Pak::new();
                pak.add([Record::FILE], &Record::default().to_bytes());
                self.write(number, &pak.finish()?)?;
                done.push(format!("{name} is emptied and kept, since most engines would not load {next} without it"));
            } else {
                let path = self.path.join(&name);
                Disk::default().remove(&path).map_err(FileError::at(&path))?;
                self.numbered.remove(&number);
                let gap = next.map(|next| format!("; as before it was installed, most engines do not load {next}"));
                done.push(format!("{name} is removed{}", gap.unwrap_or_default()));
            }
        }
        Ok(done)
    }

    fn is_own(&self, layer: &Layer) -> bool {
        self.own.keys().any(|&number| *layer == Layer::Archive(self.name_of(number)))
    }

    fn add(&self, layer: &Layer, files: &mut GameFiles) -> Result<(), FileError> {
        match layer {
            Layer::Loose => files.add_loose_files(&self.path),
            Layer::Archive(name) => files.add_archive(&self.path.join(name))?,
        }
        Ok(())
    }
}

pub(super) fn pak_name(number: u32) -> String {
    format!("pak{number}.pak")
}
