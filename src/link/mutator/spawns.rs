//! The classes that a mutator spawns in mid-level, and those that it expects in maps.
//!
//! Once the map has loaded, a call of the spawn function of a class in `spawns` is *late*. The game's precaching does
//! nothing during it, since the files were precached with the map, and a monster does not learn of a deathmatch.

use super::deaths::is_monster_class;
use super::{Addon, AddonError, Cause, HostEvent};
use crate::analysis::{Module, SPAWN_PREFIX, class_of};
use crate::text::suggestion;
use crate::value::Type;

/// The builtins that precache.
pub(crate) const PRECACHE_MODEL: [(u32, &str); 2] = [(20, "precache_model"), (75, "precache_model2")];
pub(crate) const PRECACHE_SOUND: [(u32, &str); 2] = [(19, "precache_sound"), (76, "precache_sound2")];

/// A spawn function of the game that may be called late.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LateSpawn {
    pub function: u32,
    /// Whether it sees `deathmatch` as 0, since games remove their monsters otherwise.
    pub hides_deathmatch: bool,
}

/// What some addons spawn, each once.
pub(crate) fn late_spawns<'a>(game: &Module, addons: impl IntoIterator<Item = &'a Addon>) -> Vec<LateSpawn> {
    let mut found = Vec::new();
    for entry in addons.into_iter().flat_map(|addon| addon.entries(|manifest| &manifest.spawns)) {
        let (class, functions) = find_class(game, &entry.text);
        found.extend(functions.map(|function| LateSpawn { function, hides_deathmatch: is_monster_class(class) }));
    }
    found.sort_unstable();
    found.dedup_by_key(|spawn| spawn.function);
    found
}

/// A game's declarations of the builtins that precache.
pub(crate) fn precaching(game: &Module) -> impl Iterator<Item = u32> {
    let builtins = || PRECACHE_MODEL.into_iter().chain(PRECACHE_SOUND);
    game.functions().filter(move |&function| builtins().any(|builtin| game.declares_builtin(function, builtin)))
}

fn find_class<'a>(game: &Module, name: &'a str) -> (&'a [u8], impl Iterator<Item = u32>) {
    let class = class_of(name.as_bytes());
    let functions = [&[SPAWN_PREFIX, class].concat(), class].map(|name| game.function_named(name));
    (class, functions.into_iter().flatten())
}

impl Addon {
    pub(super) fn cannot_spawn(&self, game: &Module) -> impl Iterator<Item = AddonError> {
        let needed = self.entries(|manifest| &manifest.spawns).iter().filter(|entry| !self.can_do_without(entry));
        needed.filter(|entry| find_class(game, &entry.text).1.next().is_none()).map(|entry| {
            let functions = game.globals().filter(|(_, symbol)| symbol.ty == Type::Function).map(|(name, _)| name);
            let (class, near) = (entry.text.escape_debug(), suggestion(entry.text.as_bytes(), functions));
            self.error_at(entry, Cause::Manifest(format!("the game has no class {class} to spawn{near}")))
        })
    }

    /// The classes for which it hears `map_entity` even if nothing can spawn them: the words among its strings.
    /// An engine runs no QuakeC for any other, so a merged game could not raise the event.
    pub(crate) fn awaited_classes(&self) -> impl Iterator<Item = &[u8]> {
        let listens = self.hooks.iter().any(|hook| HostEvent::named(&hook.name) == Some(HostEvent::MapEntity));
        let (module, progs) = (&self.module, self.module.progs());
        let strings = progs.global_defs.iter().filter(move |def| listens && def.ty == Type::String);
        let is_word =
            |text: &&[u8]| !text.is_empty() && text.iter().all(|&own| own.is_ascii_alphanumeric() || own == b'_');
        strings.map(|def| progs.string(module.initial(def.offset))).filter(is_word)
    }
}
