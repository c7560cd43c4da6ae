//! What the name in a hook stands for.

use super::{Builtins, HostEvent, Lineup, Origin};
use crate::analysis::{Module, other_spawn_name};
use crate::link::ProgsId;
use crate::text::suggestion;
use crate::value::Type;

/// What a hook is on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The function with this index, in the base or in an addon that is no mutator.
    Function(ProgsId, u32),
    /// The builtin with this standard name, as the base and the map's progs call it.
    Builtin(String),
    /// An event of the host.
    Host(HostEvent),
    /// An event that mutators raise.
    Event(Box<[u8]>),
}

impl Target {
    /// What a hook on the builtin with this standard name is on. The re-release's forms of printing count as id's.
    pub(crate) fn builtin(standard: &str) -> Self {
        Self::Builtin(hooked_name(standard).to_owned())
    }
}

impl Lineup {
    /// What a hook on `name` is on: a host event, a function, a spawn function, a mutator's event or a builtin.
    pub fn resolve(&self, name: &[u8], builtins: &dyn Builtins) -> Option<Target> {
        let event = || self.event_names().any(|raised| raised == name).then(|| Target::Event(name.into()));
        let builtin = || builtins.standard_name(0, name).map(Target::builtin);
        let as_declared = || {
            let (progs, index) = self.declaration(name)?;
            let standard = standard_name(self.module(progs)?, index, builtins);
            Some(standard.map_or(Target::Function(progs, index), Target::builtin))
        };
        let host = HostEvent::named(name).map(Target::Host);
        host.or_else(|| self.game_function(name)).or_else(event).or_else(builtin).or_else(as_declared)
    }

    /// The functions whose calls a hook on this target catches, each by its progs and index.
    pub(crate) fn functions(&self, target: &Target, builtins: &dyn Builtins) -> Vec<(ProgsId, u32)> {
        match target {
            &Target::Function(progs, index) => vec![(progs, index)],
            Target::Builtin(name) => {
                let declarations = self.base_and(|addon| addon.origin == Origin::Map).flat_map(|(progs, module)| {
                    let indices = module.functions().skip(1);
                    indices.filter_map(move |index| Some((standard_name(module, index, builtins)?, (progs, index))))
                });
                let mut found: Vec<_> = declarations.filter(|&(standard, _)| hooked_name(standard) == name).collect();
                // A chain ends in the first, and the re-release's form prints what id's does and more.
                found.sort_by_key(|&(standard, _)| standard == name);
                found.into_iter().map(|(_, function)| function).collect()
            }
            Target::Host(_) | Target::Event(_) => Vec::new(),
        }
    }

    pub(super) fn suggest(&self, name: &[u8], builtins: &dyn Builtins) -> String {
        let globals = self.hookable().flat_map(|(_, module)| module.globals());
        let functions = globals.filter(|(_, symbol)| symbol.ty == Type::Function).map(|(name, _)| name);
        let host = HostEvent::ALL.map(|event| event.name().as_bytes());
        suggestion(name, functions.chain(self.event_names()).chain(host).chain(builtins.names()))
    }

    /// The QuakeC function of this name, or the spawn function of this class.
    pub(super) fn game_function(&self, name: &[u8]) -> Option<Target> {
        [name, &other_spawn_name(name)].into_iter().find_map(|name| {
            let (progs, index) = self.declaration(name)?;
            self.module(progs)?.has_code(index).then_some(Target::Function(progs, index))
        })
    }

    fn declaration(&self, name: &[u8]) -> Option<(ProgsId, u32)> {
        self.hookable().find_map(|(progs, module)| {
            let index = module.initial(module.global(name).filter(|symbol| symbol.ty == Type::Function)?.slot);
            (1..module.progs().functions.len()).contains(&(index as usize)).then_some((progs, index))
        })
    }

    /// A mutator's functions are its own affair.
    fn hookable(&self) -> impl Iterator<Item = (ProgsId, &Module)> {
        self.base_and(|addon| addon.origin == Origin::Map || !addon.is_mutator())
    }

    fn event_names(&self) -> impl Iterator<Item = &[u8]> {
        self.members().iter().flat_map(|member| &member.addon.events).map(|event| &*event.name)
    }
}

fn hooked_name(standard: &str) -> &str {
    standard.strip_prefix("ex_").filter(|bare| matches!(*bare, "bprint" | "sprint" | "centerprint")).unwrap_or(standard)
}

fn standard_name<'a>(module: &Module, index: u32, builtins: &'a dyn Builtins) -> Option<&'a str> {
    builtins.standard_name(module.builtin_number(index)?, module.function_name(index))
}
