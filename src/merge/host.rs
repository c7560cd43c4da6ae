//! The names and numbers by which a host and a progs find each other.

use super::image::{Image, Word};
use crate::analysis::trace::{Access, Site};
use crate::analysis::{Game, Module, Symbol};
use crate::link::Unit;
use crate::target::Target;

/// The builtins that generated code calls.
pub(super) const SET_ORIGIN: (u32, &str) = (2, "setorigin");
pub(super) const SET_MODEL: (u32, &str) = (3, "setmodel");
pub(super) const ERROR: (u32, &str) = (10, "error");
pub(super) const SPAWN: (u32, &str) = (14, "spawn");
pub(super) const REMOVE: (u32, &str) = (15, "remove");
pub(super) const CVAR: (u32, &str) = (45, "cvar");
pub(super) const NEXT_ENTITY: (u32, &str) = (47, "nextent");

/// The numbers of those that it only stands in front of.
pub(super) const PRECACHE_MODEL: [u32; 2] = [20, 75];
pub(super) const PRECACHE_SOUND: [u32; 2] = [19, 76];
pub(super) const MAKE_STATIC: u32 = 69;
pub(super) const CHANGE_LEVEL: u32 = 70;
pub(super) const AMBIENT_SOUND: u32 = 74;

/// The class of a map's first entity.
pub(super) const WORLD: &[u8] = b"worldspawn";

/// The functions by which a host starts a progs.
pub(super) const START_FUNCTIONS: [&str; 3] = ["FTE_init", "init", "initents"];

/// Whether an engine calls a function of this name of its own accord. An addon's must not become the game's.
pub(super) fn is_called_by_host(name: &[u8]) -> bool {
    Target::ALL.iter().any(|engine| engine.calls(name)) || START_FUNCTIONS.iter().any(|start| start.as_bytes() == name)
}

/// The globals that a game shares with its engine, without the components of vectors.
pub(super) fn system_globals(base: &Module) -> impl Iterator<Item = (&[u8], Symbol)> {
    let end = base.system_slots();
    let is_component = |name: &[u8]| matches!(name, [.., b'_', b'x' | b'y' | b'z']);
    base.globals().filter(move |&(name, symbol)| symbol.slot < end && !is_component(name))
}

/// A constant that holds one of the fields that every game has. One that has lost its definitions has id's layout.
pub(super) fn system_field(image: &mut Image, name: &str) -> u32 {
    let progs = &image.progs;
    let declared = progs.field_defs.iter().find(|def| progs.string(def.name) == name.as_bytes()).map(|def| def.offset);
    let usual = || Game::of(progs.crc).system_fields().find(|field| field.0 == name).map(|(.., offset)| offset);
    let offset = declared.or_else(usual).unwrap_or(0);
    image.constant(&[Word::Field(offset)])
}

/// What a function does, if it is a declaration of one of the multiprogs builtins.
pub(super) fn multiprogs_builtin(module: &Module, function: u32) -> Option<Access> {
    Access::ALL.into_iter().find(|access| module.declares_builtin(function, access.builtin()))
}

/// A builtin of this host that generated code stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    SendMessage,
    AddonNumber,
}

impl Service {
    pub(super) fn of(module: &Module, function: u32) -> Option<Self> {
        match module.function_name(function) {
            _ if module.progs().functions[function as usize].entry != 0 => None,
            b"send_message" => Some(Self::SendMessage),
            b"addon_number" => Some(Self::AddonNumber),
            _ => None,
        }
    }
}

/// How many arguments a call passes once it is linked.
pub(super) fn passed_arguments(unit: &Unit, site: Site) -> usize {
    unit.adapted_call(site.statement).map_or_else(|| argument_count(&unit.module, site), |call| call.count.into())
}

pub(super) fn argument_count(module: &Module, site: Site) -> usize {
    module.code()[site.statement as usize].meaning().call_arguments().unwrap_or(0).into()
}
