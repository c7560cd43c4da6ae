//! Which functions call, and which mention, which others.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::Site;
use crate::analysis::{Module, Usage};
use crate::isa::{Kind, Meaning, RESERVED_SLOTS, Role};
use crate::value::Type;

/// The calls of one progs. A *direct* call names a function or builtin of that progs, and not a variable.
#[derive(Clone, Debug)]
pub(crate) struct CallGraph {
    calls: Vec<Vec<(u32, Option<u32>)>>,
    callers: Vec<Vec<Site>>,
    mentions: Vec<Vec<u32>>,
    mentioned: FixedBitSet,
    types: HashMap<u32, Type>,
    saved: HashSet<u32>,
}

impl CallGraph {
    pub(crate) fn new(module: &Module) -> Self {
        let count = module.progs().functions.len();
        let mut graph = Self {
            calls: vec![Vec::new(); count],
            callers: vec![Vec::new(); count],
            mentions: vec![Vec::new(); count],
            mentioned: FixedBitSet::with_capacity(count),
            types: declared_types(module),
            saved: module.progs().global_defs.iter().filter(|def| def.saved).map(|def| def.offset).collect(),
        };
        module.functions().for_each(|function| graph.add(module, function));
        graph
    }

    fn add(&mut self, module: &Module, function: u32) {
        let mut mentions = Vec::new();
        for (statement, instruction) in module.instructions(function) {
            let mut operands = &instruction.roles()[..];
            if instruction.is_call() {
                let slot = instruction.operands[0];
                let callee = self.function_in(module, slot).filter(|_| !module.usage(slot).contains(Usage::WRITTEN));
                self.calls[function as usize].push((statement, callee));
                if let Some(callee) = callee {
                    self.callers[callee as usize].push(Site { function, statement });
                    operands = &operands[1..];
                }
            }
            for &(role, slot) in operands {
                match role {
                    // A table of functions runs on until something else starts.
                    Role::Array => mentions.extend(self.table_at(module, slot)),
                    Role::Read(Kind::Function) if matches!(instruction.meaning(), Meaning::Compare(..)) => {}
                    Role::Read(_) | Role::ReadAny => mentions.extend(self.function_in(module, slot)),
                    _ => {}
                }
            }
        }
        mentions.sort_unstable();
        mentions.dedup();
        self.mentioned.extend(mentions.iter().map(|&function| function as usize));
        self.mentions[function as usize] = mentions;
    }

    pub(crate) fn table_at(&self, module: &Module, first: u32) -> impl Iterator<Item = u32> {
        const LONGEST: usize = 256;
        (first..)
            .take(LONGEST)
            .take_while(|&slot| module.usage(slot).contains(Usage::ADDRESSED))
            .filter_map(|slot| self.function_in(module, slot))
    }

    /// The function or builtin that a global holds at the start.
    pub(crate) fn function_in(&self, module: &Module, slot: u32) -> Option<u32> {
        let index = module.initial(slot);
        let is_function = || match self.declared_type(slot) {
            Some(Type::Function) => true,
            _ => module.usage(slot).contains(Usage::AS_FUNCTION),
        };
        (slot >= RESERVED_SLOTS && (1..self.calls.len()).contains(&(index as usize)) && is_function()).then_some(index)
    }

    /// The type that the definitions give a global or a literal, unless they give it several.
    pub(crate) fn declared_type(&self, slot: u32) -> Option<Type> {
        self.types.get(&slot).copied().filter(|&ty| ty != Type::Void)
    }

    /// Whether a saved game holds a global, which marks it as a variable.
    pub(super) fn is_saved(&self, slot: u32) -> bool {
        self.saved.contains(&slot)
    }

    /// The calls in a function: each one's statement, and its callee if it is direct.
    pub(crate) fn calls(&self, function: u32) -> &[(u32, Option<u32>)] {
        &self.calls[function as usize]
    }

    /// The callee of a direct call.
    pub(crate) fn callee(&self, site: Site) -> Option<u32> {
        let calls = self.calls(site.function);
        calls[calls.binary_search_by_key(&site.statement, |&(statement, _)| statement).ok()?].1
    }

    /// The direct calls of a function or builtin.
    pub(crate) fn callers(&self, function: u32) -> &[Site] {
        &self.callers[function as usize]
    }

    /// The functions that a function uses as values, to store them or pass them on.
    pub(crate) fn mentions(&self, function: u32) -> &[u32] {
        &self.mentions[function as usize]
    }

    pub(crate) fn is_mentioned(&self, function: u32) -> bool {
        self.mentioned.contains(function as usize)
    }

    pub(crate) fn is_unreferenced(&self, function: u32) -> bool {
        self.callers(function).is_empty() && !self.is_mentioned(function)
    }

    /// The roots, and all that they call directly, however deep.
    pub(crate) fn called_from(&self, roots: impl IntoIterator<Item = u32>) -> FixedBitSet {
        self.closure(roots, false)
    }

    /// The roots, and all that they call or mention, however deep.
    pub(crate) fn reachable_from(&self, roots: impl IntoIterator<Item = u32>) -> FixedBitSet {
        self.closure(roots, true)
    }

    fn closure(&self, roots: impl IntoIterator<Item = u32>, with_mentions: bool) -> FixedBitSet {
        let mut reached = FixedBitSet::with_capacity(self.calls.len());
        let mut pending: Vec<u32> = roots.into_iter().collect();
        while let Some(function) = pending.pop() {
            if !reached.put(function as usize) {
                pending.extend(self.calls(function).iter().filter_map(|&(_, callee)| callee));
                pending.extend(if with_mentions { self.mentions(function) } else { &[] });
            }
        }
        reached
    }
}

/// A slot with several types gets [`Type::Void`]. So does a vector, whose slot is also that of its first component.
fn declared_types(module: &Module) -> HashMap<u32, Type> {
    let defs = module.progs().global_defs.iter().map(|def| (def.offset, def.ty));
    let mut types = HashMap::default();
    for (slot, ty) in defs.chain(module.globals().map(|(_, symbol)| (symbol.slot, symbol.ty))) {
        types.entry(slot).and_modify(|known| *known = if *known == ty { ty } else { Type::Void }).or_insert(ty);
    }
    types
}
