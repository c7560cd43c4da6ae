//! The hooks that mutators declare, and those that `externset` attaches.

use super::loaded::Loaded;
use super::search::Search;
use crate::analysis::trace::Access;
use crate::link::ProgsId;
use crate::link::mutator::{HookKind, Target};

/// A function of one progs that runs in place of, or after, something of another.
pub(super) struct Hook<'a> {
    pub progs: ProgsId,
    pub function: u32,
    pub kind: HookKind,
    pub target: Target,
    /// The name that it has for its target.
    pub name: &'a [u8],
    /// The index of the search that attaches it, if it is not declared.
    pub raw: Option<usize>,
    /// The global `parent__NAME`, if it is declared with one.
    pub parent: Option<u32>,
}

impl<'a> Hook<'a> {
    /// All that can be told from the files, in the order of the lineup.
    pub(super) fn all(loaded: &Loaded<'a>, searches: &[Search<'a>]) -> Vec<Self> {
        let mut hooks = Vec::new();
        for (index, search) in searches.iter().enumerate().filter(|(_, search)| search.access() == Access::Write) {
            let Some(hooked) = search.function(loaded).filter(|_| search.is_paired()) else { continue };
            let (progs, name, kind, raw) = (search.progs, search.name, HookKind::Wrapper, Some(index));
            let target = match hooked {
                (ProgsId::BASE, _) => loaded.target(hooked),
                (owner, function) => Target::Function(owner, function),
            };
            let hook = |&function| Self { progs, function, kind, target: target.clone(), name, raw, parent: None };
            hooks.extend(search.lookup.functions.iter().map(hook));
        }
        for (progs, _) in loaded.all() {
            for hook in loaded.declared(progs) {
                let Some(target) = loaded.forecast.lineup.resolve(&hook.name, loaded.builtins) else { continue };
                let (function, kind, name, parent) = (hook.function, hook.kind, &*hook.name, hook.parent);
                hooks.push(Self { progs, function, kind, target, name, raw: None, parent });
            }
        }
        hooks.sort_by_cached_key(|hook| loaded.forecast.lineup.progs().position(|own| own == hook.progs));
        hooks
    }
}
