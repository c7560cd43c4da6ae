//! The prefixes that give a name a meaning.

/// A mutator's variable of this name is the game's global or function.
pub(crate) const GAME_PREFIX: &[u8] = b"game__";
/// A variable of this name follows a cvar.
pub(crate) const AUTOCVAR_PREFIX: &[u8] = b"autocvar_";
/// A function of this name and a class's takes precedence over one of the class's own name.
pub(crate) const SPAWN_PREFIX: &[u8] = b"spawnfunc_";

/// The class that a function of this name spawns.
pub(crate) fn class_of(function: &[u8]) -> &[u8] {
    function.strip_prefix(SPAWN_PREFIX).unwrap_or(function)
}

/// A spawn function's name with the prefix if it lacks it, and without if it has it.
pub(crate) fn other_spawn_name(name: &[u8]) -> Vec<u8> {
    name.strip_prefix(SPAWN_PREFIX).map_or_else(|| [SPAWN_PREFIX, name].concat(), <[u8]>::to_vec)
}
