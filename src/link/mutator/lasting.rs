//! What a manifest's `persist` names: the fields of players and the globals that outlast a level.

use super::{Addon, AddonError, Cause, Entry};
use crate::analysis::{AUTOCVAR_PREFIX, GAME_PREFIX, Module, Usage};
use crate::text::suggestion;
use crate::value::Type;

/// How many numbers an engine keeps for each player.
const PARMS: u32 = 16;

/// One name of `persist`.
#[derive(Clone, Debug)]
pub(crate) struct Lasting<'a> {
    pub entry: &'a Entry,
    /// Whether its words are strings. Otherwise they are floats.
    pub is_text: bool,
    pub words: Words<'a>,
}

/// Where the words of a value are, or of each element of an array.
#[derive(Clone, Debug)]
pub(crate) enum Words<'a> {
    /// By their slots in the mutator.
    Globals(Vec<u32>),
    /// By the names of the fields that hold them.
    Fields(Vec<&'a [u8]>),
}

impl Addon {
    /// What it makes last in a game.
    pub(crate) fn lasting<'a>(&'a self, game: &'a Module) -> impl Iterator<Item = Lasting<'a>> {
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

    fn find_lasting<'a>(&'a self, entry: &'a Entry, game: &'a Module) -> Result<Option<Lasting<'a>>, String> {
        let (name, own) = (entry.text.as_bytes(), &*self.module);
        let found = match name.strip_prefix(GAME_PREFIX) {
            Some(theirs) => {
                game.lasting_fields(theirs).or_else(|| own.lasting_globals(name).filter(|(ty, _)| *ty != Type::Field))
            }
            None => {
                own.lasting_fields(name).or_else(|| own.lasting_globals(name)).or_else(|| game.lasting_fields(name))
            }
        };
        let Some((ty, words)) = found else {
            let near = || suggestion(name, own.globals().map(|(name, _)| name));
            let absent = || Err(format!("the mutator has no such field or global{}", near()));
            return if self.can_do_without(entry) { Ok(None) } else { absent() };
        };
        match (ty, &words) {
            (_, Words::Globals(_)) if name.starts_with(AUTOCVAR_PREFIX) => {
                Err("it is a setting, which follows its cvar".to_owned())
            }
            (Type::Float | Type::Vector | Type::String, Words::Globals(slots)) if !own.is_variable(slots[0]) => {
                Err("it is a constant; declare it `var`".to_owned())
            }
            (Type::Float | Type::Vector | Type::String, _) => {
                Ok(Some(Lasting { entry, is_text: ty == Type::String, words }))
            }
            _ => Err(format!("its type is {ty}, and only floats, vectors and strings can outlast a level")),
        }
    }
}

/// What is found for a name, or for each element if it is an array's. Compilers differ on what to call the first.
fn elements<T>(name: &[u8], find: impl Fn(&[u8]) -> Option<T>) -> Vec<T> {
    let element = |index: u32| find(&[name, format!("[{index}]").as_bytes()].concat());
    let first = element(0).or_else(|| find(name));
    first.map_or_else(Vec::new, |first| [first].into_iter().chain((1..).map_while(element)).collect())
}

impl Module {
    fn lasting_fields(&self, name: &[u8]) -> Option<(Type, Words<'_>)> {
        let fields = elements(name, |name| self.fields().iter().find(|field| *field.name == *name));
        let ty = fields.first()?.ty;
        Some((ty, Words::Fields(fields.iter().filter(|own| own.ty == ty).map(|own| &*own.name).collect())))
    }

    fn lasting_globals(&self, name: &[u8]) -> Option<(Type, Words<'_>)> {
        if let Some((first, length)) = self.old_array(name) {
            return Some((first.ty, Words::Globals((first.slot..first.slot + length * first.ty.words()).collect())));
        }
        let globals = elements(name, |name| self.global(name));
        let ty = globals.first()?.ty;
        Some((ty, Words::Globals(globals.iter().filter(|own| own.ty == ty).flat_map(|own| own.slots()).collect())))
    }

    fn is_variable(&self, slot: u32) -> bool {
        self.usage(slot).is_settable() || self.usage(slot).contains(Usage::WRITTEN)
    }

    /// The slots of `parm1` to `parm16`, each with whether this progs' code uses it.
    pub(crate) fn parms(&self) -> impl Iterator<Item = (u32, bool)> {
        let slots = || (1..=PARMS).filter_map(|number| Some(self.global(format!("parm{number}").as_bytes())?.slot));
        // An index may lead from one to any other.
        let is_indexed = slots().any(|slot| self.usage(slot).contains(Usage::ADDRESSED));
        slots().map(move |slot| (slot, is_indexed || self.usage(slot).intersects(Usage::READ | Usage::WRITTEN)))
    }
}
