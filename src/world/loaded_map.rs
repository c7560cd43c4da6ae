//! Finds a map and the entities that go with it.

use std::sync::Arc;

use crc::{CRC_16_IBM_3740, Crc};

use super::entity_text::{EntityList, Reading};
use super::files::GameFiles;
use super::map::Map;
use super::settings::{Settings, folder_of};
use super::source::prefer_path_error;
use super::{Error, Session};
use crate::builtins::Cvars;
use crate::target::Target;
use crate::text::{Shown, shown_path};

const ARENA: &[u8] = b"arena";
/// The cvar that lets `.ent` files count.
const EXTERNAL_ENTS: &str = "external_ents";

#[derive(Clone)]
pub(super) struct LoadedMap {
    pub name: Vec<u8>,
    pub map: Arc<Map>,
    pub entities: EntityList,
}

impl LoadedMap {
    /// The map on which a game starts. The folder of one that is given as a file supplies its item boxes and sequels.
    pub(super) fn first(settings: &Settings, session: &mut Session) -> Result<Self, Error> {
        for (name, value) in settings.cvars.iter().filter(|(name, _)| name == EXTERNAL_ENTS.as_bytes()) {
            session.state.cvars.set(name, value)?;
        }
        let given = settings.entities.as_deref();
        let given = given.map(|path| {
            Ok::<_, Error>(EntityList::read(shown_path(path), &session.files.read_path(path)?, Reading::Forgiving))
        });
        let given = given.transpose()?;
        match &settings.map {
            None => Self::new(ARENA, "the arena", Map::arena(settings.has_players()), given, session),
            Some(path) if path.is_file() => {
                let (name, file) = (path.file_stem().unwrap_or_default().as_encoded_bytes(), shown_path(path));
                let (map, mut beside) =
                    (parse_map(&file, session.files.read_path(path)?)?, GameFiles::within(settings.sizes));
                beside.add_map_folder(folder_of(path));
                session.files.add_map_folder(folder_of(path));
                let entities =
                    if given.is_some() { given } else { external_entities(&beside, &session.state.cvars, name, &map)? };
                Self::new(name, &file, map, entities, session)
            }
            Some(name) => Self::find(name.as_os_str().as_encoded_bytes(), session, given)
                .map_err(|error| prefer_path_error(error, name, &session.files)),
        }
    }

    /// A map from the game folders. Its entities are those given, or those of its `.ent` file, or its own.
    pub(super) fn find(name: &[u8], session: &Session, given: Option<EntityList>) -> Result<Self, Error> {
        let lower = name.to_ascii_lowercase();
        let name = &name[..lower.strip_suffix(b".bsp").unwrap_or(&lower).len()];
        let name = if lower.starts_with(b"maps/") { name.get(5..).unwrap_or_default() } else { name };
        let path = in_maps(name, ".bsp");
        let file = Shown(&path).to_string();
        let (name, map) = match name.eq_ignore_ascii_case(ARENA) && !session.files.contains(&path) {
            true => (ARENA, Map::arena(true)),
            false => (name, parse_map(&file, session.files.require(&path)?)?),
        };
        let entities =
            if given.is_some() { given } else { external_entities(&session.files, &session.state.cvars, name, &map)? };
        Self::new(name, &file, map, entities, session)
    }

    fn new(name: &[u8], file: &str, map: Map, entities: Option<EntityList>, session: &Session) -> Result<Self, Error> {
        let own = || EntityList::read(format!("{file}, entities lump"), &map.entities, Reading::Exact);
        let mut entities = entities.unwrap_or_else(own);
        // What another engine makes of the damage is for its referee to say.
        if let Some((file, cause)) = entities.damage.take_if(|_| session.target == Target::Multiprogs) {
            return Err(Error::Entities { file, cause });
        }
        Ok(Self { name: name.to_vec(), entities, map: Arc::new(map) })
    }
}

fn in_maps(name: &[u8], suffix: &str) -> Vec<u8> {
    [b"maps/", name, suffix.as_bytes()].concat()
}

fn parse_map(file: &str, bytes: Vec<u8>) -> Result<Map, Error> {
    Map::parse(bytes).map_err(|cause| Error::Map { file: file.to_owned(), cause })
}

/// The `.ent` file for this very version of a map, or else for its name. One from a lower game folder than the map's
/// was made for the map that this one replaces.
fn external_entities(files: &GameFiles, cvars: &Cvars, name: &[u8], map: &Map) -> Result<Option<EntityList>, Error> {
    // The checksum leaves out the lump's last byte, which is usually a NUL.
    let version = map.entities.split_last().map_or(0, |(_, text)| Crc::<u16>::new(&CRC_16_IBM_3740).checksum(text));
    let paths = [in_maps(name, &format!("@{version:04x}.ent")), in_maps(name, ".ent")];
    let path = paths.iter().find(|path| files.contains(path)).filter(|_| cvars.value_of(EXTERNAL_ENTS) != 0.0);
    let path = path.filter(|path| files.rank(path) >= files.rank(&in_maps(name, ".bsp")));
    path.map(|path| Ok(EntityList::read(Shown(path).to_string(), &files.require(path)?, Reading::Exact))).transpose()
}
