//! Gives each of the game's names that a mutator uses its place in the game, or says why it has none.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::lookup::Lookup;
use super::uses::Uses;
use crate::analysis::trace::Site;
use crate::analysis::{FieldDecl, GAME_PREFIX, Module, Symbol, Usage, vector_of};
use crate::isa::Kind;
use crate::isa::lower::AdaptedCall;
use crate::link::error::{Refusal, Used};
use crate::link::fields::{FieldInfo, Fields};
use crate::link::mutator::{Addon, is_stripped_variable};
use crate::link::unit::{BoundName, ProgsId, Relocation, Zeroing};
use crate::text::{Shown, suggestion};
use crate::value::Type;

/// What binding changes in a mutator.
#[derive(Debug, Default)]
pub(in crate::link) struct Bound {
    pub relocations: BTreeMap<u32, Relocation>,
    pub names: Vec<BoundName>,
    pub zeroing: Vec<Zeroing>,
    /// By statement.
    pub calls: HashMap<u32, AdaptedCall>,
}

pub(in crate::link) struct Binder<'a> {
    pub(super) addon: &'a Addon,
    pub(super) own: &'a Module,
    pub(super) uses: &'a Uses,
    pub(super) lookup: Lookup<'a>,
    fields: &'a Fields,
    pub(super) bound: Bound,
}

impl<'a> Binder<'a> {
    pub(in crate::link) fn new(addon: &'a Addon, uses: &'a Uses, game: &'a Module, fields: &'a Fields) -> Self {
        Self { addon, own: &addon.module, uses, lookup: Lookup::new(game), fields, bound: Bound::default() }
    }

    /// The fields that get no place: those named `game__NAME`, and those that no code uses and that would clash with
    /// the game's, as a header that was written for another game may have.
    pub(in crate::link) fn idle_fields(&self) -> HashSet<&'a [u8]> {
        let clashes = |field: &FieldDecl| self.fields.find(&field.name).is_some_and(|known| known.ty != field.ty);
        let is_idle = |field: &&FieldDecl| {
            field.name.starts_with(GAME_PREFIX) || (clashes(field) && self.uses.of_field(self.own, field).is_none())
        };
        let vectors: HashSet<&[u8]> = self
            .own
            .fields()
            .iter()
            .filter(|field| field.ty == Type::Vector)
            .filter(is_idle)
            .map(|own| &*own.name)
            .collect();
        let is_component = |field: &&FieldDecl| vector_of(&field.name).is_some_and(|vector| vectors.contains(vector));
        self.own.fields().iter().filter(|own| is_idle(own) || is_component(own)).map(|own| &*own.name).collect()
    }

    /// `relocations` are those that it would have as a plain addon.
    pub(in crate::link) fn bind(mut self, relocations: BTreeMap<u32, Relocation>) -> Result<Bound, Refusal> {
        self.bound.relocations = relocations;
        self.check_stripped()?;
        let fields = self.own.fields().iter();
        let field_types: HashMap<&[u8], Type> =
            fields.filter_map(|field| Some((field.name.strip_prefix(GAME_PREFIX)?, field.ty))).collect();
        let mut seen = HashSet::default();
        // A vector field shares its global with its first component.
        for (name, symbol) in self.own.game_names().filter(|(_, symbol)| seen.insert(symbol.slot)) {
            let Some(site) = self.uses.first(self.own, symbol.slots()) else { continue };
            let name = Name { name, prefix: GAME_PREFIX, symbol, site };
            if symbol.ty == Type::Field {
                self.bind_field(name, field_types.get(name.name).copied())?;
            } else if self.own.initial(symbol.slot) != 0 || self.own.usage(symbol.slot).contains(Usage::FROZEN) {
                return Err(Refusal::NotAVariable { name: name.shown() });
            } else {
                self.bind_global(name)?;
            }
        }
        self.check_family()?;
        self.adapt_calls()?;
        Ok(self.bound)
    }

    /// The old compiler drops the name of a `var` function at -O3, and leaves a null that nothing assigns.
    fn check_stripped(&self) -> Result<(), Refusal> {
        let stripped = self.uses.calls.iter().find(|&&(_, callee, _)| is_stripped_variable(self.own, callee));
        stripped.map_or(Ok(()), |&(site, ..)| Err(Refusal::StrippedVariable { used: self.used(site) }))
    }

    pub(super) fn bind_global(&mut self, name: Name) -> Result<(), Refusal> {
        let own = name.symbol;
        let field = self.game_field(name.name).map(|field| format!("a .{} field", field.ty));
        let theirs = match (self.lookup.global(name.name), field) {
            (Some(theirs), _) if theirs.ty == own.ty => theirs,
            (_, Some(field)) => return Err(self.wrong_type(name, described(own.ty), field)),
            (Some(theirs), _) => return Err(self.wrong_type(name, described(own.ty), described(theirs.ty))),
            (None, None) => return self.absent(name),
        };
        let write = self.uses.first_write(own.slots());
        if let Some(site) = write.filter(|_| self.lookup.is_constant(name.name, theirs)) {
            return Err(self.constant_written(Name { site, ..name }));
        }
        let is_indexed = self.own.usage(own.slot).contains(Usage::ADDRESSED);
        if let Some(last) = self.bound.names.last().filter(|last| is_indexed && last.own.end == own.slot)
            && root(&last.name) == root(name.name)
            && last.game + last.own.len() as u32 != theirs.slot
        {
            let (ty, other_ty) = ("a part of a struct".to_owned(), "laid out in another way".to_owned());
            return Err(self.wrong_type(name, ty, other_ty));
        }
        let is_written = write.is_some() || is_indexed;
        self.bound.names.push(BoundName { name: name.name.into(), own: own.slots(), game: theirs.slot, is_written });
        Ok(())
    }

    /// Only the old compiler says what type of value a `var` field has. Otherwise its loads and stores tell.
    fn bind_field(&mut self, name: Name, declared: Option<Type>) -> Result<(), Refusal> {
        let slot = name.symbol.slot;
        self.bound.relocations.remove(&slot);
        let global = self.lookup.global(name.name);
        let is_variable = |global: Symbol| global.ty == Type::Field && self.lookup.game.constant(global.slot).is_none();
        let field = self.game_field(name.name);
        let Some(field) = field.filter(|_| !global.is_some_and(is_variable)) else {
            self.bound.relocations.insert(slot, Relocation::Field(0));
            return self.bind_global(name);
        };
        let kinds = self.uses.at(slot).into_iter().flat_map(|uses| &uses.field_kinds);
        // A vector's first component is loaded by the vector's number.
        let mut used =
            kinds.filter_map(|&kind| type_of(kind)).filter(|&ty| (ty, field.ty) != (Type::Float, Type::Vector));
        if let Some(ty) = declared.or_else(|| used.find(|&ty| ty != field.ty)).filter(|&ty| ty != field.ty) {
            return Err(self.wrong_type(name, format!("a .{ty} field"), format!("a .{} field", field.ty)));
        }
        if let Some(site) = self.uses.first_write(name.symbol.slots()) {
            return Err(self.constant_written(Name { site, ..name }));
        }
        self.bound.relocations.insert(slot, Relocation::Field(field.offset));
        Ok(())
    }

    pub(super) fn game_field(&self, name: &[u8]) -> Option<&'a FieldInfo> {
        self.fields.find(name).filter(|field| field.progs == ProgsId::BASE)
    }

    /// An optional name keeps a global of its own, which is zero.
    fn absent(&self, name: Name) -> Result<(), Refusal> {
        if self.is_optional(name.name) {
            return Ok(());
        }
        let game = self.lookup.game;
        let known = game.globals().map(|(name, _)| name).chain(game.fields().iter().map(|field| &*field.name));
        Err(Refusal::AbsentName {
            name: Shown(name.name).to_string(),
            used: self.used(name.site),
            base_file: game.file_name().to_owned(),
            suggestion: suggestion(name.name, known),
        })
    }

    pub(super) fn is_optional(&self, name: &[u8]) -> bool {
        let wholes = [name, root(name), vector_of(name).unwrap_or(name)];
        let optional = self.addon.entries(|manifest| &manifest.optional).iter().map(|entry| entry.text.as_bytes());
        optional.map(|text| text.strip_prefix(GAME_PREFIX).unwrap_or(text)).any(|text| wholes.contains(&text))
    }

    fn wrong_type(&self, name: Name, ty: String, other_ty: String) -> Refusal {
        let (used, base_file) = (self.used(name.site), self.lookup.game.file_name().to_owned());
        Refusal::NameType { name: name.shown(), used, ty, other_ty, base_file }
    }

    fn constant_written(&self, name: Name) -> Refusal {
        let (used, base_file) = (self.used(name.site), self.lookup.game.file_name().to_owned());
        let hook =
            (name.symbol.ty == Type::Function).then(|| format!("; to replace it, define wrap__{}", Shown(name.name)));
        Refusal::ConstantWritten { name: name.shown(), used, base_file, help: hook.unwrap_or_default() }
    }

    pub(super) fn used(&self, site: Site) -> Used {
        Used::at(self.own, site)
    }
}

/// A global of the mutator's that stands for one of the game's.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    /// What the game calls it.
    pub name: &'a [u8],
    /// What the mutator puts before that.
    pub prefix: &'a [u8],
    pub symbol: Symbol,
    pub site: Site,
}

impl Name<'_> {
    fn shown(self) -> String {
        format!("{}{}", Shown(self.prefix), Shown(self.name))
    }
}

/// The array or the struct that a name is a part of.
fn root(name: &[u8]) -> &[u8] {
    name.split(|byte| b".[".contains(byte)).next().unwrap_or(name)
}

fn described(ty: Type) -> String {
    let article = if ty.to_string().starts_with(['e', 'i', 'u']) { "an" } else { "a" };
    format!("{article} {ty}")
}

/// The other kinds are each loaded and stored by the opcodes of several types.
fn type_of(kind: Kind) -> Option<Type> {
    match kind {
        Kind::Float => Some(Type::Float),
        Kind::Vector => Some(Type::Vector),
        Kind::String => Some(Type::String),
        Kind::Entity => Some(Type::Entity),
        _ => None,
    }
}
