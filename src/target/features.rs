//! What an engine's description says of it, but for builtins.

use std::fmt::{self, Display};

use super::Target;
use super::capacity::Capacity;
use super::description::{Games, NewCvars};
use super::inventory::Inventory;
use crate::analysis::Game;
use crate::format::Format;
use crate::isa::Opcode;

impl Target {
    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        self.description().name
    }

    pub(super) fn inventory(self) -> &'static Inventory {
        (self.description().inventory)()
    }

    pub(crate) fn capacity(self) -> Capacity {
        (self.description().capacity)()
    }

    /// Whether it loads addons beside a game, and has the builtins for that.
    pub(crate) const fn loads_addons(self) -> bool {
        self.description().has_multiprogs
    }

    pub(crate) fn reads(self, format: Format) -> bool {
        format == Format::V6 || self.loads_addons()
    }

    /// Whether it reads a file whose sections are compressed.
    pub(crate) fn reads_compressed(self) -> bool {
        self.description().reads_compressed
    }

    /// Whether it starts a server's progs whose header has this game's CRC.
    pub(crate) fn accepts(self, game: Game) -> bool {
        match self.description().games {
            Games::NetQuake => game == Game::NetQuake,
            Games::NetQuakeAndQuakeWorld => !matches!(game, Game::Other(_)),
            Games::Any => true,
        }
    }

    pub(crate) fn runs(self, opcode: Opcode) -> bool {
        opcode.is_vanilla() || self.loads_addons()
    }

    /// The functions that it calls by itself, if the game has them. Those that a map names are not among them.
    pub(crate) fn callbacks(self) -> impl Iterator<Item = &'static str> {
        self.inventory().entry_points.iter().map(|(name, ())| name)
    }

    pub(crate) fn calls(self, function: &[u8]) -> bool {
        self.inventory().entry_points.get(function, false).is_some()
    }

    /// What its `checkextension` answers, and false if it has none.
    pub(crate) fn has_extension(self, name: &[u8]) -> bool {
        self.inventory().extensions.get(name, self.description().ignores_case_of_extensions).is_some()
    }

    /// The default of a cvar that its dedicated server has.
    pub(crate) fn cvar(self, name: &[u8]) -> Option<&'static str> {
        self.inventory().cvars.get(name, self.description().ignores_case_of_cvars)
    }

    /// The cvars of its dedicated server, with their defaults.
    pub(crate) fn cvars(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.inventory().cvars.iter()
    }

    /// Whether any of its builds has a cvar. A game that a player hosts can use those of the client too.
    pub(crate) fn knows_cvar(self, name: &[u8]) -> bool {
        self.cvar(name).is_some() || self.inventory().other_cvars.get(name, false).is_some()
    }

    pub(crate) fn has_autocvars(self) -> bool {
        self.description().new_cvars >= NewCvars::ByAutocvar
    }

    /// Whether the console's `set` makes a cvar.
    pub(crate) fn makes_cvars(self) -> bool {
        self.description().new_cvars >= NewCvars::BySet
    }

    pub(crate) fn cvar_set_makes_cvars(self) -> bool {
        self.description().new_cvars >= NewCvars::ByUse
    }
}

/// The engine's name in a sentence.
impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.description().title)
    }
}
