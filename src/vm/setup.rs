//! The short way from files to a running game.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Error, Host, Vm};
use crate::analysis::Module;
use crate::companion::{companion, lines_beside};
use crate::format::SizeLimits;
use crate::link::mutator::{Addon, Manifest, Origin};

impl<H: Host> Vm<H> {
    /// Makes a new VM ready for a map's entities: runs the game's `init`, loads the addons, creates the world and an
    /// entity for each player, attaches the hooks and runs every `initents`.
    ///
    /// A host that would go on without an addon that fails takes the steps itself: [`init_base`](Self::init_base),
    /// [`vet`](Self::vet), [`load`](Self::load), [`create_world`](super::Machine::create_world) and
    /// [`init_entities`](Self::init_entities).
    pub fn start_game(&mut self, addons: &[Arc<Addon>], players: u32) -> Result<(), Error> {
        if self.entity_count() > 0 {
            return Err(Error::Refused("the game has started already".to_owned()));
        }
        let mut new: Vec<Arc<Addon>> = Vec::new();
        self.init_base()?;
        for addon in addons.iter().filter(|addon| self.find_loaded(&addon.module).is_none()) {
            if !new.iter().any(|other| other.is_called(addon.name()) && other.module.progs() == addon.module.progs()) {
                new.push(addon.clone());
            }
        }
        self.vet(&new).map_err(|refused| refused.error)?;
        for addon in new {
            self.load(addon)?;
        }
        self.create_world(players)?;
        Ok(self.init_entities()?)
    }
}

impl Module {
    /// Reads and verifies a progs, with the line numbers in the `.lno` file beside it if there is one.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Arc<Self>, Error> {
        let path = path.as_ref();
        let (name, lines) = (path.file_name().unwrap_or_default(), lines_beside(path));
        Ok(Arc::new(Self::load(&name.to_string_lossy(), &read(path)?, lines.as_deref())?))
    }
}

impl Addon {
    /// Reads an addon or a mutator, with the manifest in the `.toml` file beside it if there is one.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Arc<Self>, Error> {
        let module = Module::from_file(&path)?;
        let manifest = companion(path.as_ref(), "toml").map(|path| read(&path)).transpose()?;
        Self::from_module(module, manifest.as_deref())
    }

    /// Makes an addon of a progs and the text of its manifest.
    pub fn from_module(module: Arc<Module>, manifest: Option<&[u8]>) -> Result<Arc<Self>, Error> {
        let manifest = manifest.map(|text| Manifest::parse(&format!("{}.toml", module.name()), text)).transpose()?;
        Ok(Arc::new(Self::new(module, manifest, Origin::Listed)?))
    }
}

/// Stops one byte past the limit, for the parser to refuse.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match File::open(path)
        .and_then(|file| file.take(SizeLimits::current().progs_bytes() as u64 + 1).read_to_end(&mut bytes))
    {
        Ok(_) => Ok(bytes),
        Err(cause) => Err(Error::File { path: path.to_owned(), cause }),
    }
}
