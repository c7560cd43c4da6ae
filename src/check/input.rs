//! One progs, with all that can be known about it alone. Any number of checks share it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::lookup::{Invocation, Lookup};
use super::report::Location;
use super::source::Sources;
use super::types::width::Widths;
use crate::analysis::trace::{CallGraph, Conditional, Effects, Name, Reference, Site, Tracer};
use crate::analysis::{Module, Usage, name_at};
use crate::isa::{Kind, Role};
use crate::text::Shown;
use crate::value::Type;
use crate::world::files::Package;
use crate::world::folder_of;

/// What runs before entities exist.
pub(super) const STARTUP: [&str; 2] = ["FTE_init", "init"];
/// How the classnames in maps begin.
const CLASS_PREFIXES: [&str; 16] = [
    "spawnfunc_",
    "worldspawn",
    "info_",
    "item_",
    "weapon_",
    "ammo_",
    "monster_",
    "func_",
    "trigger_",
    "light",
    "misc_",
    "path_",
    "trap_",
    "ambient_",
    "target_",
    "env_",
];
/// How the names of functions that some engine calls begin.
const CALLBACK_PREFIXES: [&str; 5] = ["SV_", "CSQC_", "m_", "GameCommand", "ConsoleCmd"];

const ISFUNCTION: (u32, &str) = (607, "isfunction");

#[derive(Debug)]
pub(crate) struct Input {
    pub module: Arc<Module>,
    pub is_compressed: bool,
    /// The package that it came in.
    pub(super) package: Option<Arc<Package>>,
    pub graph: CallGraph,
    /// In the order of their statements.
    pub(super) lookups: Vec<Lookup>,
    /// The calls of its `extern` functions, each with the name.
    pub(super) extern_calls: Vec<(Vec<u8>, Invocation)>,
    /// The names whose presence the progs tests, and so can do without, each with the test.
    pub tested_names: Vec<(Vec<u8>, Site)>,
    sources: Sources,
    widths: OnceLock<Widths>,
    /// The type of the field at each offset, unless fields of several types lie there.
    field_types: OnceLock<HashMap<u32, Option<Type>>>,
    /// The slots of the globals that a saved game holds.
    variables: OnceLock<HashSet<u32>>,
    effects: Vec<OnceLock<Effects>>,
    conditional: Vec<OnceLock<Conditional>>,
}

impl Input {
    pub(super) fn new(module: Arc<Module>, sources: Sources) -> Self {
        let tracer = Tracer::new(&module);
        let lookups = Lookup::all(&tracer);
        let tested = lookups.iter().filter(|lookup| lookup.is_tested);
        let mut tested_names: Vec<_> =
            tested.flat_map(|lookup| lookup.names().map(|name| (bare(name).to_vec(), lookup.site()))).collect();
        for &site in tracer.builtins(ISFUNCTION).flat_map(|builtin| tracer.graph().callers(builtin)) {
            for call in tracer.split_by_callers(site, 0..1) {
                let known = |name| if let Name::Known(name) = name { Some((name, call.outermost())) } else { None };
                tested_names.extend(tracer.names(&call, 0..1).into_iter().filter_map(known));
            }
        }
        let functions = module.progs().functions.len();
        Self {
            is_compressed: false,
            package: None,
            extern_calls: Invocation::of_externs(&tracer),
            graph: tracer.into_graph(),
            lookups,
            tested_names,
            widths: OnceLock::new(),
            field_types: OnceLock::new(),
            variables: OnceLock::new(),
            sources,
            effects: (0..functions).map(|_| OnceLock::new()).collect(),
            conditional: (0..functions).map(|_| OnceLock::new()).collect(),
            module,
        }
    }

    /// Analyses a progs that has been read already.
    pub(crate) fn of(module: Arc<Module>) -> Self {
        let sources = Sources::near(folder_of(Path::new(module.file_name())));
        Self::new(module, sources)
    }

    /// Its calls of the multiprogs builtins.
    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.lookups.iter().map(|lookup| &lookup.reference)
    }

    /// Its file's name, for a sentence.
    pub(super) fn file(&self) -> String {
        self.whole().file
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = u32> + use<'_> {
        self.module.functions().filter(|&function| self.module.has_code(function))
    }

    /// The function or builtin that a name stands for.
    pub(super) fn function(&self, name: &[u8]) -> Option<u32> {
        self.graph.function_in(&self.module, self.module.global(name)?.slot)
    }

    pub(super) fn functions_named<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = u32> + 'a {
        names.iter().filter_map(|name| self.function(name.as_bytes()))
    }

    /// The name of a function, for a sentence.
    pub(super) fn name_of(&self, function: u32) -> String {
        match self.module.function_name(function) {
            b"" => format!("function {function}"),
            name => Shown(name).to_string(),
        }
    }

    pub(super) fn effects(&self, function: u32) -> &Effects {
        self.effects[function as usize].get_or_init(|| Effects::of(&self.module, function))
    }

    pub(super) fn widths(&self) -> &Widths {
        self.widths.get_or_init(|| Widths::of(&self.module))
    }

    /// The type of the field at an offset. That of a vector's x is the vector's.
    pub(super) fn field_type(&self, offset: u32) -> Option<Type> {
        let types = self.field_types.get_or_init(|| {
            let mut types = HashMap::default();
            for field in self.module.fields() {
                let known = types.entry(field.offset).or_insert(Some(field.ty));
                *known = match (*known, field.ty) {
                    (Some(Type::Float), Type::Vector) | (Some(Type::Vector), Type::Float) => Some(Type::Vector),
                    (known, own) => known.filter(|&known| known == own),
                };
            }
            types
        });
        *types.get(&offset)?
    }

    /// Whether a global was declared as a variable, even if no statement assigns it.
    pub(super) fn is_variable(&self, slot: u32) -> bool {
        let saved = self.module.progs().global_defs.iter().filter(|def| def.saved);
        self.variables
            .get_or_init(|| saved.flat_map(|def| def.offset..def.offset.saturating_add(def.ty.words())).collect())
            .contains(&slot)
    }

    /// Whether a statement runs in only some calls of its function.
    pub(super) fn is_conditional(&self, Site { function, statement }: Site) -> bool {
        let all = || Conditional::of(&self.module, function, |_| true);
        self.conditional[function as usize].get_or_init(all).contains(statement)
    }

    /// Whether a map could name a function as a class, or some engine call it.
    pub(super) fn may_be_entered(&self, function: u32) -> bool {
        self.graph.is_unreferenced(function) && (!self.module.has_parameters(function) || self.is_callback(function))
    }

    /// Whether a function is named like one that some engine calls.
    pub(super) fn is_callback(&self, function: u32) -> bool {
        let name = self.module.function_name(function);
        CALLBACK_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    }

    /// Whether it calls one of these builtins, each given by its number and standard name.
    pub(super) fn calls_any(&self, builtins: &[(u32, &str)]) -> bool {
        let is_one = |&function: &u32| builtins.iter().any(|&builtin| self.module.declares_builtin(function, builtin));
        self.module.functions().skip(1).filter(is_one).any(|builtin| !self.graph.callers(builtin).is_empty())
    }

    /// Whether a function is named like a class, or else is unused here and works on `self`.
    pub(super) fn is_spawn_function(&self, function: u32) -> bool {
        let name = self.module.function_name(function);
        let works_on_self = || {
            let this = self.module.global(b"self").map(|symbol| (Role::Read(Kind::Entity), symbol.slot));
            !name.iter().any(u8::is_ascii_uppercase)
                && self.module.instructions(function).any(|(_, instruction)| Some(instruction.roles()[0]) == this)
        };
        self.is_named_like_class(function) || (self.may_be_entered(function) && works_on_self())
    }

    pub(super) fn is_named_like_class(&self, function: u32) -> bool {
        let name = self.module.function_name(function);
        CLASS_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes())) && !self.module.has_parameters(function)
    }

    /// All that is reachable from its start-up functions, and from those that something outside may enter.
    pub(super) fn reachable_alone(&self) -> FixedBitSet {
        let roots = self.functions().filter(|&function| self.may_be_entered(function));
        self.graph.reachable_from(roots.chain(self.functions_named(&STARTUP)))
    }

    /// Whether any statement assigns a part of a global.
    pub(super) fn assigns(&self, slot: u32, ty: Type) -> bool {
        (slot..slot + ty.words()).any(|slot| self.module.usage(slot).intersects(Usage::WRITTEN | Usage::ADDRESSED))
    }

    pub(super) fn whole(&self) -> Location {
        Location::of_file(self.module.file_name())
    }

    /// A statement, with `word` marked in its line of source.
    pub(super) fn at(&self, site: Site, word: &[u8]) -> Location {
        let source = self.module.source_line(site.function, site.statement);
        Location {
            function: Some(self.name_of(site.function)),
            function_index: Some(site.function),
            statement: Some(site.statement),
            source: source.filter(|&(_, line)| line > 0).map(|(file, line)| self.sources.line(file, line, word)),
            ..self.whole()
        }
    }

    pub(super) fn at_function(&self, function: u32) -> Location {
        let record = &self.module.progs().functions[function as usize];
        let mut location = self.at(Site::entry(&self.module, function), b"");
        if let Some(first) = &location.source {
            let (file, name) = (name_at(self.module.progs(), record.file), self.module.function_name(function));
            location.source = Some(self.sources.head(file, first.line, name));
        }
        location
    }
}

/// A name without the `&` that asks for its address.
pub(super) fn bare(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"&").unwrap_or(name)
}
