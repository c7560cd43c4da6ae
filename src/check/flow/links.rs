//! What ties the progs to each other and to their host: hooks, and globals that something outside fills.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::Chance;
use crate::analysis::GAME_PREFIX;
use crate::analysis::trace::Access;
use crate::check::input::Input;
use crate::check::loaded::{Function, Loaded};
use crate::check::search::Search;
use crate::link::ProgsId;
use crate::link::mutator::Target;
use crate::value::Type;

/// How the names begin of the globals that some engine writes, besides the system globals.
const WRITTEN_BY_ENGINES: &str = "trace_ gettaginfo_ input_ thisprogs mainprogs nextaddon campaign cheats_allowed \
    dimension_ physics_mode cycle_wrapped startspot clientstate SV_InitCmd maxclients";

/// As much of a hook as tells when it runs.
pub(in crate::check) struct Hook<'a> {
    pub progs: ProgsId,
    pub function: u32,
    pub target: &'a Target,
    /// The name that it has for its target.
    pub name: &'a [u8],
}

/// What a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Callee {
    Direct(Function),
    /// What a wrapper has displaced.
    Parent(Function),
    /// One that gets other arguments than the call's.
    Detached(Function),
}

impl Callee {
    pub(in crate::check) fn function(self) -> Function {
        let (Self::Direct(function) | Self::Parent(function) | Self::Detached(function)) = self;
        function
    }
}

/// How a global gets a value that its own progs does not give it.
pub(super) enum Binding {
    /// From the host or another progs, with this chance.
    Outside(Chance),
    /// It is the game's global in this slot.
    Alias(u32),
    Functions(Vec<Callee>),
}

#[derive(Default)]
pub(super) struct Links {
    bindings: HashMap<(ProgsId, u32), Binding>,
    /// For each progs, the slots that have a binding. Most have none, and this tells that without hashing.
    is_bound: Vec<FixedBitSet>,
    /// The hooks on each function and builtin.
    pub hooks: HashMap<Function, Vec<Function>>,
    /// The functions that are hooks.
    pub hooking: HashSet<Function>,
    /// What the call in a statement finds by name.
    pub looked_up: HashMap<(ProgsId, u32), Vec<Function>>,
}

impl Links {
    pub(super) fn new(loaded: &Loaded, searches: &[Search], hooks: &[Hook]) -> Self {
        let slots = |(_, input): (_, &Input)| FixedBitSet::with_capacity(input.module.slot_count() as usize);
        let mut links = Self { is_bound: loaded.all().map(slots).collect(), ..Self::default() };
        for hook in hooks {
            links.hooking.insert((hook.progs, hook.function));
            for hooked in loaded.forecast.lineup.functions(hook.target, loaded.builtins) {
                links.hooks.entry(hooked).or_default().push((hook.progs, hook.function));
            }
        }
        searches.iter().for_each(|search| links.add_search(loaded, search));
        let writes_any = |(_, input): (_, &Input)| {
            input.lookups.iter().any(|lookup| lookup.access() == Access::Write && lookup.has_run_time_name())
        };
        let is_open = loaded.forecast.is_open || loaded.all().any(writes_any);
        for (progs, _) in loaded.all() {
            links.add_variables(loaded, progs, is_open);
            links.add_functions(loaded, progs, hooks);
        }
        links
    }

    pub(super) fn binding(&self, progs: ProgsId, slot: u32) -> Option<&Binding> {
        self.is_bound[progs.0 as usize].contains(slot as usize).then(|| &self.bindings[&(progs, slot)])
    }

    fn bind(&mut self, progs: ProgsId, slot: u32, binding: Binding) {
        self.is_bound[progs.0 as usize].grow_and_insert(slot as usize);
        self.bindings.insert((progs, slot), binding);
    }

    fn add_search(&mut self, loaded: &Loaded, search: &Search) {
        for &(owner, symbol) in &search.found {
            match loaded.function_in((owner, symbol)) {
                Some(function) => {
                    for invocation in &search.lookup.invocations {
                        let statement = invocation.call.outermost().statement;
                        self.looked_up.entry((search.progs, statement)).or_default().push(function);
                    }
                }
                None if search.access() == Access::Write || search.by_address => {
                    symbol.slots().for_each(|slot| self.bind(owner, slot, Binding::Outside(Chance::SURE)));
                }
                None => {}
            }
        }
    }

    /// `is_open` tells that a progs which is not known, or a name that is not, may set any variable.
    fn add_variables(&mut self, loaded: &Loaded, progs: ProgsId, is_open: bool) {
        let (input, prefixes) = (loaded.get(progs), WRITTEN_BY_ENGINES.split(' ').collect::<Vec<_>>());
        let system_end = input.module.system_slots();
        for (name, symbol) in input.module.globals().filter(|(_, symbol)| symbol.ty != Type::Function) {
            let is_unset = input.module.initial(symbol.slot) == 0;
            let chance = match name.strip_prefix(GAME_PREFIX).and_then(|name| loaded.base().module.global(name)) {
                Some(theirs) if progs != ProgsId::BASE => {
                    for (own, theirs) in symbol.slots().zip(theirs.slots()) {
                        self.bind(progs, own, Binding::Alias(theirs));
                        // It is no constant of the game's any more, since the addon may assign it.
                        if self.binding(ProgsId::BASE, theirs).is_none() {
                            self.bind(ProgsId::BASE, theirs, Binding::Outside(Chance::NEVER));
                        }
                    }
                    continue;
                }
                _ if name == b"world" => continue,
                _ if symbol.slot < system_end || symbol.shared => Chance::SURE,
                _ if symbol.cvar(name).is_some() => Chance::SOMETIMES,
                _ if is_unset && prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes())) => Chance::SURE,
                _ if is_unset && is_open && self.binding(progs, symbol.slot).is_none() => Chance::MAYBE,
                _ => continue,
            };
            symbol.slots().for_each(|slot| self.bind(progs, slot, Binding::Outside(chance)));
        }
    }

    fn add_functions(&mut self, loaded: &Loaded, progs: ProgsId, hooks: &[Hook]) {
        let Some(addon) = loaded.addon(progs) else { return };
        let (module, lineup) = (&addon.module, &loaded.forecast.lineup);
        let named = |name| Some(*lineup.functions(&lineup.resolve(name, loaded.builtins)?, loaded.builtins).first()?);
        let mut bind = |slot, callees| self.bind(progs, slot, Binding::Functions(callees));
        for (hook, slot) in addon.hooks.iter().filter_map(|hook| Some((hook, hook.parent?))) {
            bind(slot, named(&hook.name).map(Callee::Parent).into_iter().collect());
        }
        for event in &addon.events {
            let listeners = hooks.iter().filter(|hook| matches!(hook.target, Target::Event(own) if *own == event.name));
            bind(event.slot, listeners.map(|hook| Callee::Detached((hook.progs, hook.function))).collect());
        }
        for (name, symbol) in module.globals().filter(|(_, symbol)| symbol.ty == Type::Function) {
            if let Some(name) = name.strip_prefix(GAME_PREFIX) {
                let function = loaded.base().function(name).map(|function| (ProgsId::BASE, function));
                match function.or_else(|| named(name)) {
                    Some(function) => bind(symbol.slot, vec![Callee::Direct(function)]),
                    None if loaded.base().module.global(name).is_some() => bind(symbol.slot, Vec::new()),
                    None => {}
                }
            }
        }
        for (name, symbol) in module.progs().externs.iter().filter_map(|name| Some((name, module.global(name)?))) {
            bind(symbol.slot, loaded.find_extern(progs, name).map(Callee::Direct).into_iter().collect());
        }
    }
}
