//! What NetQuake and QuakeWorld do not have in common, for a mutator that was compiled for the other one.

use super::binder::{Binder, Name};
use crate::analysis::trace::Site;
use crate::analysis::{Game, Module};
use crate::link::error::Refusal;
use crate::link::mutator::Declared;
use crate::link::unit::Relocation;
use crate::text::Shown;

/// The builtins that take a level in QuakeWorld: the number, the name, and the level's position among the arguments.
const LEVELLED: [(u32, &[u8], usize); 2] = [(23, b"bprint", 0), (24, b"sprint", 1)];
const PARTICLE: u32 = 48;
/// QuakeWorld's own builtins. Its `stof`, #81, is that in NetQuake's engines too.
const QUAKEWORLD_ONLY: [(u32, &[u8]); 3] = [(79, b"logfrag"), (80, b"infokey"), (82, b"multicast")];

/// Whether one is for NetQuake and the other for QuakeWorld.
pub(in crate::link) fn are_siblings(one: &Module, other: &Module) -> bool {
    matches!((one.game(), other.game()), (Game::NetQuake, Game::QuakeWorld) | (Game::QuakeWorld, Game::NetQuake))
}

/// The position of the level in QuakeWorld's form of the function of this name.
pub(super) fn level_of_name(name: &[u8]) -> Option<usize> {
    LEVELLED.iter().find(|(_, known, _)| *known == name).map(|&(.., position)| position)
}

pub(super) fn level_of_builtin(number: u32, name: &[u8]) -> Option<usize> {
    let by_number = LEVELLED.iter().find(|&&(known, ..)| known == number).map(|&(.., position)| position);
    if number == 0 { level_of_name(name) } else { by_number }
}

impl Binder<'_> {
    pub(super) fn is_for_sibling(&self) -> bool {
        are_siblings(self.own, self.lookup.game)
    }

    pub(super) fn check_family(&mut self) -> Result<(), Refusal> {
        if self.is_for_sibling() {
            self.bind_system_globals()?;
            self.check_system_fields()?;
            self.check_builtins()?;
            self.check_hooks()?;
        }
        Ok(())
    }

    /// A game may have, as an ordinary global, what is a system global in the other family, such as `deathmatch`.
    fn bind_system_globals(&mut self) -> Result<(), Refusal> {
        let game = self.lookup.game;
        let is_common = |name| game.game().system_globals().any(|(theirs, ..)| theirs == name);
        for (name, ..) in self.own.game().system_globals().filter(|&(name, ..)| !is_common(name)) {
            let Some(symbol) = self.own.global(name.as_bytes()) else { continue };
            let Some(site) = self.uses.first(self.own, symbol.slots()) else { continue };
            if game.global(name.as_bytes()).is_none() && !self.is_optional(name.as_bytes()) {
                return Err(self.lacks(format!("the global {name}"), site));
            }
            self.bind_global(Name { name: name.as_bytes(), prefix: b"", symbol, site })?;
        }
        Ok(())
    }

    fn check_system_fields(&self) -> Result<(), Refusal> {
        let names = self.own.game().system_fields().map(|(name, ..)| name.as_bytes());
        for name in names.filter(|name| self.game_field(name).is_none() && !self.is_optional(name)) {
            let field = self.own.fields().iter().find(|field| *field.name == *name);
            if let Some(site) = field.and_then(|field| self.uses.of_field(self.own, field)) {
                return Err(self.lacks(format!("the field .{}", Shown(name)), site));
            }
        }
        Ok(())
    }

    fn check_builtins(&self) -> Result<(), Refusal> {
        for (slot, number, name) in self.builtins() {
            let Some(site) = self.uses.at(slot).and_then(|uses| uses.any) else { continue };
            let quakeworlds = QUAKEWORLD_ONLY.iter().find(|&&(own, _)| own == number);
            let is_lacking = match self.lookup.game.game() {
                Game::QuakeWorld => number == PARTICLE || quakeworlds.is_some_and(|(_, known)| !name.ends_with(known)),
                _ => quakeworlds.is_some(),
            };
            if is_lacking {
                return Err(self.lacks(format!("the builtin #{number} {}", Shown(name)).trim_end().to_owned(), site));
            }
        }
        Ok(())
    }

    /// A hook gets the game's arguments, so it may declare only those before the level.
    fn check_hooks(&self) -> Result<(), Refusal> {
        let sees_level =
            |hook: &&Declared| level_of_name(&hook.name).is_some_and(|position| hook.parameters(self.own) > position);
        let Some(hook) = self.addon.hooks.iter().find(sees_level) else { return Ok(()) };
        let what = format!("{}'s arguments of {}", self.own.game(), Shown(&hook.name));
        Err(self.lacks(what, Site::entry(self.own, hook.function)))
    }

    /// Each global that holds a builtin, with the builtin's number and name.
    pub(super) fn builtins(&self) -> impl Iterator<Item = (u32, u32, &[u8])> {
        self.bound.relocations.iter().filter_map(|(&slot, &relocation)| {
            let Relocation::Function(index) = relocation else { return None };
            Some((slot, self.own.builtin_number(index)?, self.own.function_name(index)))
        })
    }

    pub(super) fn lacks(&self, what: String, site: Site) -> Refusal {
        let game = self.lookup.game;
        Refusal::OtherFamily { what, used: self.used(site), game: game.game(), base_file: game.file_name().to_owned() }
    }
}
