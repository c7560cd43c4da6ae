//! Works out what each call of a multiprogs builtin may name, and from that which globals can change.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use super::host::{argument_count, is_called_by_host, system_globals};
use super::inputs::{Inputs, Presence};
use crate::analysis::trace::{Access, Name, Reference, Site};
use crate::analysis::{AXES, Module, Symbol, Usage};
use crate::isa::{Meaning, RESERVED_SLOTS, Role, argument_slot};
use crate::link::{ProgsId, Relocation, Unit};
use crate::load::Scope;
use crate::value::Type;

/// What `externcall` calls in place of a function that is absent.
pub(super) const FALLBACK: &[u8] = b"MissingFunc";

/// The names that a call may be given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Names {
    One(Vec<u8>),
    /// Those that the callers of a helper pass, or that a variable is given.
    Among(BTreeSet<Vec<u8>>),
    Any,
    /// Several strings, not all constant, are put together.
    Joined,
}

impl Names {
    pub(super) fn known(&self) -> Vec<&[u8]> {
        match self {
            Self::One(name) => vec![name],
            Self::Among(names) => names.iter().map(Vec::as_slice).collect(),
            Self::Any | Self::Joined => Vec::new(),
        }
    }

    /// The globals of a progs that have one of the names.
    pub(super) fn symbols(&self, module: &Module) -> Vec<(Vec<u8>, Symbol)> {
        let find = |name: Vec<u8>| module.global(&name).map(|symbol| (name, symbol));
        if *self != Self::Any {
            return self.known().into_iter().map(Vec::from).filter_map(find).collect();
        }
        let vectors = module.globals().filter(|(_, symbol)| symbol.ty == Type::Vector);
        let components = vectors.flat_map(|(name, _)| AXES.map(|axis| [name, axis].concat()));
        let names: BTreeSet<Vec<u8>> = module.globals().map(|(name, _)| name.to_vec()).chain(components).collect();
        names.into_iter().filter_map(find).collect()
    }
}

/// One call of a multiprogs builtin.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub access: Access,
    /// The progs number, if it is constant.
    pub number: Option<Scope>,
    pub names: Names,
}

#[derive(Debug)]
pub(super) struct Survey<'a> {
    pub inputs: &'a Inputs,
    pub requests: BTreeMap<(ProgsId, Site), Request>,
    /// The words of the plan that something other than their own progs' statements writes.
    assigned: FixedBitSet,
    /// Those of them that `externset` or a `game__NAME` may write.
    set_by_name: FixedBitSet,
    /// The words that any request or `game__NAME` may reach.
    named: FixedBitSet,
    /// The progs up to this one always get the number that they have in the plan.
    last_fixed: ProgsId,
}

impl<'a> Survey<'a> {
    pub(super) fn of(inputs: &'a Inputs) -> Self {
        let none = FixedBitSet::with_capacity(inputs.plan.global_words() as usize);
        let fixed = inputs.units().take_while(|&unit| inputs.of(unit).presence == Presence::Always);
        let last_fixed = fixed.last().filter(|_| !inputs.calls_addprogs()).map_or(ProgsId::BASE, |unit| unit.id);
        let assigned = written_by_host(inputs);
        let mut survey =
            Self { inputs, requests: BTreeMap::new(), assigned, set_by_name: none.clone(), named: none, last_fixed };
        for bound in inputs.units().flat_map(|unit| &unit.game_names) {
            let words = bound.game as usize..bound.game as usize + bound.own.len();
            survey.named.extend(words.clone());
            survey.set_by_name.extend(words.filter(|_| bound.is_written));
        }
        // A name is constant unless an `externset` changes it, and what that changes depends on its own name.
        loop {
            let before = (survey.assigned.count_ones(..), survey.named.count_ones(..));
            survey.requests = inputs.units().flat_map(|unit| survey.requests_of(unit)).collect();
            survey.mark_targets();
            if before == (survey.assigned.count_ones(..), survey.named.count_ones(..)) {
                return survey;
            }
        }
    }

    pub(super) fn varies(&self, unit: &Unit, slot: u32) -> bool {
        unit.module.usage(slot).intersects(Usage::WRITTEN | Usage::ADDRESSED) || self.is_assigned(unit, slot)
    }

    pub(super) fn is_assigned(&self, unit: &Unit, slot: u32) -> bool {
        slot < unit.module.slot_count() && self.assigned.contains(unit.word(slot) as usize)
    }

    pub(super) fn is_set_by_name(&self, unit: &Unit, slot: u32) -> bool {
        self.set_by_name.contains(unit.word(slot) as usize)
    }

    pub(super) fn is_named(&self, unit: &Unit, slot: u32) -> bool {
        self.named.contains(unit.word(slot) as usize)
    }

    /// Whether an addon calls one of these builtins, or can have the game do so.
    pub(super) fn addons_reach(&self, builtins: &[u32]) -> bool {
        self.inputs.units().skip(1).any(|unit| self.inputs.uses_builtin(unit, builtins)) || {
            let leading = self.inputs.callers_of(self.inputs.base(), builtins);
            self.borrowed_functions().any(|function| leading.contains(function as usize))
        }
    }

    /// The game's functions and builtins that an addon can call, other than by calling on from a hook.
    fn borrowed_functions(&self) -> impl Iterator<Item = u32> {
        let (inputs, base) = (self.inputs, self.inputs.base());
        let named = base.module.globals().map(|(_, symbol)| symbol.slot).filter(|&slot| self.is_named(base, slot));
        let bound = inputs.units().flat_map(|unit| &unit.relocations).filter_map(|(_, relocation)| match *relocation {
            Relocation::Extern(ProgsId::BASE, slot) => Some(slot),
            _ => None,
        });
        let aliased = inputs.units().flat_map(|unit| &unit.game_names).map(|bound| bound.game);
        named.chain(bound).chain(aliased).filter_map(|slot| inputs.function_in(base, slot))
    }

    /// Whether a progs always gets the number that it has in the plan.
    pub(super) fn has_fixed_number(&self, progs: ProgsId) -> bool {
        progs <= self.last_fixed
    }

    /// The progs that a number may stand for.
    pub(super) fn scope(&self, caller: ProgsId, number: Option<Scope>) -> Vec<&'a Unit> {
        let may_be = |unit: &&Unit| match number {
            None | Some(Scope::First | Scope::Last) => true,
            Some(Scope::Caller) => unit.id == caller,
            Some(Scope::Number(number)) if self.has_fixed_number(unit.id) => unit.id.0 as i32 == number,
            Some(Scope::Number(number)) => number > self.last_fixed.0 as i32,
        };
        self.inputs.units().filter(may_be).collect()
    }

    fn requests_of(&self, unit: &Unit) -> Vec<((ProgsId, Site), Request)> {
        let mut by_site: BTreeMap<Site, Vec<&Reference>> = BTreeMap::new();
        for reference in self.inputs.of(unit).analysis.references() {
            by_site.entry(reference.call.site).or_default().push(reference);
        }
        let is_open = !by_site.is_empty() && self.takes_names_from_outside(unit);
        let request = |(site, references): (Site, Vec<&Reference>)| {
            let (module, access) = (&unit.module, references[0].access);
            let constant = |index| self.constant_argument(unit, site, index).map(|slot| module.initial(slot));
            let parts = access.name_arguments(argument_count(module, site));
            let texts = parts.clone().map(|index| constant(index).map(|offset| module.progs().string(offset)));
            let traced = references.iter().flat_map(|reference| &reference.names).map(|name| match name {
                Name::Known(name) if !is_open => Some(name.clone()),
                _ => None,
            });
            let names = match texts.collect::<Option<Vec<_>>>() {
                Some(texts) => Names::One(texts.concat()),
                None if parts.len() > 1 => Names::Joined,
                // A string that has not been assigned yet is empty.
                None => traced.chain([Some(Vec::new())]).collect::<Option<_>>().map_or(Names::Any, Names::Among),
            };
            // A helper that nothing calls is given no names, unless another progs calls it.
            let is_dead = !is_open && is_never_called(self.inputs, unit, site.function);
            let names = if names == Names::Any && is_dead { Names::Among(BTreeSet::new()) } else { names };
            ((unit.id, site), Request { access, number: constant(0).map(Scope::of), names })
        };
        by_site.into_iter().map(request).collect()
    }

    /// The constant that the statements just before a call pass to it. Unlike the tracer's answers, this is certain
    /// whatever other progs do.
    pub(super) fn constant_argument(&self, unit: &Unit, site: Site, index: usize) -> Option<u32> {
        let (module, wanted) = (&unit.module, argument_slot(index));
        let call = &module.code()[site.statement as usize];
        let blocks = module.blocks(site.function);
        let block = &blocks[blocks.partition_point(|block| block.end <= site.statement)];
        let before = module.code()[block.start as usize..site.statement as usize].iter().rev();
        let mut since_last_call = before.take_while(|earlier| !earlier.is_call());
        let source = match call.meaning() {
            Meaning::CallWith(count) if index < usize::from(count.min(2)) => call.operands[1 + index],
            _ => {
                let writes = |&(role, first): &(Role, u32)| wanted.wrapping_sub(first) < role.words_written();
                let store = since_last_call.find(|earlier| earlier.roles().iter().any(writes))?;
                let copies = matches!(store.meaning(), Meaning::Assign(from, to) if from == to);
                (copies && store.operands[1] == wanted).then_some(store.operands[0])?
            }
        };
        ((source == 0 || source >= RESERVED_SLOTS) && !self.varies(unit, source)).then_some(source)
    }

    /// Whether another progs can hand this one a string, which the tracer would not see.
    fn takes_names_from_outside(&self, unit: &Unit) -> bool {
        let (inputs, module) = (self.inputs, &unit.module);
        let is_bound = |slot| {
            let mut relocations = inputs.units().flat_map(|other| &other.relocations);
            relocations.any(|&(_, relocation)| relocation == Relocation::Extern(unit.id, slot))
        };
        let has_externs = inputs.units().any(|other| !other.module.progs().externs.is_empty());
        let may_take_string = |function| {
            let parameters = module.parameters(function);
            parameters.iter().any(|parameter| parameter.declared.is_none_or(|(_, ty)| ty == Type::String))
        };
        let is_hooked = |function| inputs.chains.iter().any(|chain| chain.functions.contains(&(unit.id, function)));
        module.globals().any(|(_, symbol)| match symbol.ty {
            Type::String => symbol.shared || self.is_set_by_name(unit, symbol.slot),
            Type::Function => inputs.function_in(unit, symbol.slot).is_some_and(|function| {
                (self.is_named(unit, symbol.slot) || is_hooked(function) || (has_externs && is_bound(symbol.slot)))
                    && may_take_string(function)
            }),
            _ => false,
        })
    }

    fn mark_targets(&mut self) {
        let mut seen = foldhash::HashSet::default();
        for (&(caller, _), Request { access, number, names }) in &self.requests {
            for unit in self.scope(caller, *number) {
                if *access == Access::Load || !seen.insert((unit.id, *access == Access::Write, names)) {
                    continue;
                }
                for (_, symbol) in names.symbols(&unit.module) {
                    let words = symbol.slots().map(|slot| unit.word(slot) as usize);
                    self.named.extend(words.clone());
                    if *access == Access::Write && unit.module.usage(symbol.slot).is_settable() {
                        self.set_by_name.extend(words);
                    }
                }
            }
        }
        self.assigned.union_with(&self.set_by_name);
    }
}

fn is_never_called(inputs: &Inputs, unit: &Unit, function: u32) -> bool {
    let (graph, name) = (inputs.graph(unit), unit.module.function_name(function));
    let is_hook = inputs.of(unit).is_hook(function);
    unit.module.has_parameters(function) && graph.is_unreferenced(function) && !(is_hook || is_called_by_host(name))
}

/// The words that the engine, the generated start-up code or another progs that shares them writes.
fn written_by_host(inputs: &Inputs) -> FixedBitSet {
    let mut words = FixedBitSet::with_capacity(inputs.plan.global_words() as usize);
    let base = &inputs.base().module;
    // The host only reads the entry points.
    let system = system_globals(base).filter(|(_, symbol)| symbol.ty != Type::Function);
    let system: Vec<&[u8]> = system.map(|(name, _)| name).collect();
    for unit in inputs.units() {
        let module = &unit.module;
        let names = system.iter().copied().chain([&b"thisprogs"[..], b"nextaddon"]);
        let shared = module.globals().map(|(_, symbol)| symbol).filter(|symbol| symbol.shared);
        let symbols = names.filter_map(|name| module.global(name)).chain(shared);
        let addon = inputs.of(unit).addon.iter();
        let parents = addon.clone().flat_map(|addon| &addon.hooks).filter_map(|hook| hook.parent);
        let events = addon.flat_map(|addon| &addon.events).map(|event| event.slot);
        let externs = unit.relocations.iter().filter(|(_, relocation)| matches!(relocation, Relocation::Extern(..)));
        let slots = symbols.flat_map(|symbol| symbol.slots());
        let slots = slots.chain(parents).chain(events).chain(externs.map(|&(slot, _)| slot));
        words.extend(slots.map(|slot| unit.word(slot) as usize));
    }
    words
}
