//! What a manifest's `persist` names: the fields of players and the globals that outlast a level.

use super::{Addon, AddonError, Cause, Entry};
use crate::analysis::{Module, Usage};
use crate::text::suggestion;
use crate::value::Type;

/// How many numbers an engine keeps for each player.
const PARMS: u32 = 16;

/// One name of `persist`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lasting<'a> {
    pub entry: &'a Entry,
    /// A float or a vector.
    pub ty: Type,
    /// Its slot in the mutator, unless it is a field.
    pub global: Option<u32>,
}

impl Addon {
    /// What it makes last in a game.
    pub(crate) fn lasting(&self, game: &Module) -> impl Iterator<Item = Lasting<'_>> {
        self.entries(|manifest| &manifest.persist).iter().filter_map(|entry| self.find_lasting(entry, game).ok()?)
    }

    pub(super) fn cannot_last(&self, game: &Module) -> impl Iterator<Item = AddonError> {
        self.entries(|manifest| &manifest.persist).iter().filter_map(|entry| {
            let cause =
                format!("`{}` cannot persist: {}", entry.text.escape_debug(), self.find_lasting(entry, game).err()?);
            Some(self.error_at(entry, Cause::Manifest(cause)))
        })
    }

    /// Whether its manifest's `optional` has an entry of another list too.
    pub(crate) fn can_do_without(&self, entry: &Entry) -> bool {
        self.entries(|manifest| &manifest.optional).iter().any(|optional| optional.text == entry.text)
    }

    fn find_lasting<'a>(&self, entry: &'a Entry, game: &Module) -> Result<Option<Lasting<'a>>, String> {
        let (name, own) = (entry.text.as_bytes(), &*self.module);
        let field = |module: &Module| module.fields().iter().find(|field| *field.name == *name).map(|field| field.ty);
        let (ty, global) = match (field(own), own.global(name), field(game)) {
            (Some(ty), ..) | (None, None, Some(ty)) => (ty, None),
            (None, Some(symbol), _) => (symbol.ty, Some(symbol.slot)),
            (None, None, None) if self.can_do_without(entry) => return Ok(None),
            (None, None, None) => {
                let near = suggestion(name, own.globals().map(|(name, _)| name));
                return Err(format!("the mutator has no such field or global{near}"));
            }
        };
        match (ty, global) {
            (Type::Float | Type::Vector, Some(slot)) if !own.usage(slot).is_settable() => {
                Err("it is a constant; declare it `var`".to_owned())
            }
            (Type::Float | Type::Vector, _) => Ok(Some(Lasting { entry, ty, global })),
            _ => Err(format!("its type is {ty}, and engines carry only floats and vectors from level to level")),
        }
    }
}

impl Module {
    /// The slots of `parm1` to `parm16`, each with whether this progs' code uses it.
    pub(crate) fn parms(&self) -> impl Iterator<Item = (u32, bool)> {
        let slots = || (1..=PARMS).filter_map(|number| Some(self.global(format!("parm{number}").as_bytes())?.slot));
        // An index may lead from one to any other.
        let is_indexed = slots().any(|slot| self.usage(slot).contains(Usage::ADDRESSED));
        slots().map(move |slot| (slot, is_indexed || self.usage(slot).intersects(Usage::READ | Usage::WRITTEN)))
    }
}
