//! Derives what runs for each hooked function, builtin or event.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Builtins, Declared, HookKind, Lineup, Target};
use crate::analysis::GAME_PREFIX;
use crate::isa::MAX_ARGUMENTS;
use crate::link::ProgsId;

/// One hook in a chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The progs that declares it.
    pub progs: ProgsId,
    /// The hook.
    pub hook: Declared,
}

/// Everything that is declared on one target.
///
/// A call runs the last wrapper, whose parent is the wrapper before it, and so on down to the target. When that
/// returns, each listener runs with the call's arguments. The first result that is not zero stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    /// What is hooked.
    pub target: Target,
    /// The name that its first hook has for it.
    pub name: Box<[u8]>,
    /// The functions whose calls it catches, each by its progs and index: one, a builtin's declarations, or none.
    pub(crate) functions: Vec<(ProgsId, u32)>,
    /// For a mutator's event, the `event__NAME` globals that raise it, each by its progs and slot.
    pub(crate) raisers: Vec<(ProgsId, u32)>,
    /// How many arguments a call can bring.
    pub(crate) arguments: usize,
    /// The innermost first.
    pub wrappers: Vec<Link>,
    /// In the order that they run.
    pub listeners: Vec<Link>,
}

impl Lineup {
    /// A chain for each target that is hooked, and for each event that is raised. Hooks that match nothing are left
    /// out, and so are those on `enable`, `disable` and `receive`, which go to one progs alone.
    pub fn chains(&self, builtins: &dyn Builtins) -> Vec<Chain> {
        let mut chains: IndexMap<Target, Chain, RandomState> = IndexMap::default();
        for member in self.members() {
            for hook in &member.addon.hooks {
                let target = self.resolve(&hook.name, builtins);
                let Some(target) = target.filter(|target| !matches!(target, Target::Host(event) if event.is_private()))
                else {
                    continue;
                };
                let chain = chains.entry(target).or_insert_with_key(|target| self.chain(target, &hook.name, builtins));
                let links = if hook.kind == HookKind::Wrapper { &mut chain.wrappers } else { &mut chain.listeners };
                links.push(Link { progs: member.progs, hook: hook.clone() });
            }
            for event in &member.addon.events {
                let target = Target::Event(event.name.clone());
                let chain = chains.entry(target).or_insert_with_key(|target| self.chain(target, &event.name, builtins));
                chain.raisers.push((member.progs, event.slot));
            }
        }
        chains.into_values().collect()
    }

    fn chain(&self, target: &Target, name: &[u8], builtins: &dyn Builtins) -> Chain {
        let functions = self.functions(target, builtins);
        let most = functions.iter().map(|&(progs, index)| self.most_arguments(progs, index)).max();
        let is_builtin = matches!(target, Target::Builtin(_));
        let most = most.map(|most| if is_builtin { most.max(self.most_passed_by_name(name)) } else { most });
        Chain {
            target: target.clone(),
            name: name.into(),
            functions,
            raisers: Vec::new(),
            arguments: most.unwrap_or(MAX_ARGUMENTS),
            wrappers: Vec::new(),
            listeners: Vec::new(),
        }
    }

    /// Mutators call the game's builtins too, as `game__NAME`.
    fn most_passed_by_name(&self, name: &[u8]) -> usize {
        let global = [GAME_PREFIX, name].concat();
        let callers = self.members().iter().map(|member| &member.addon.module);
        let calls = callers
            .filter_map(|module| Some((module, module.global(&global)?.slot)))
            .flat_map(|(module, slot)| module.code().iter().filter(move |call| call.operands[0] == slot));
        calls.filter_map(|call| call.meaning().call_arguments()).max().map_or(0, usize::from)
    }

    /// A builtin may be passed more than it declares, so its calls are looked at.
    fn most_arguments(&self, progs: ProgsId, index: u32) -> usize {
        let Some(module) = self.module(progs) else { return MAX_ARGUMENTS };
        let function = &module.progs().functions[index as usize];
        if module.has_code(index) {
            return module.parameter_slots(index).count();
        }
        let calls = module.code().iter().filter_map(|call| {
            call.meaning().call_arguments().filter(|_| module.initial(call.operands[0]) == index).map(usize::from)
        });
        calls.fold(function.param_count.clamp(0, MAX_ARGUMENTS as i32) as usize, usize::max)
    }
}
