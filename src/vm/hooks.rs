//! The record of raw hooks: what each `externset` on a function displaced.

use super::{Fault, Loaded, Machine};
use crate::link::ProgsId;
use crate::text::Shown;
use crate::value::{Func, Pointer};

/// How many hooks are recorded. Any more still work.
const MAX_HOOKS: usize = 1 << 14;
/// The time that each recorded hook adds to recording another.
const HOOK_COST: usize = 16;

/// A function that a progs has put in place of another, by writing that one's global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// The name of the global.
    pub name: Box<[u8]>,
    /// The progs that has it.
    pub target: ProgsId,
    /// Where it is.
    pub global: Pointer,
    /// The progs that wrote it.
    pub by: ProgsId,
    /// What it held before.
    pub displaced: Func,
    /// What it held before any hook.
    pub original: Func,
    /// What was written.
    pub installed: Func,
    /// Whether it was written again while it was in place. If the hook saved what it found, it now calls itself.
    pub attached_twice: bool,
    /// Whether it was attached while its addon started, and so is attached anew by a reload.
    pub is_from_init: bool,
    /// Higher for a hook that was attached later.
    pub sequence: u32,
}

impl Machine {
    /// The raw hooks that are in place, in the order that they were attached.
    pub fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    /// Notes a write to a function's global. Gives a warning if it attaches a hook for the second time.
    pub(super) fn record_hook(&mut self, mut new: Hook) -> Option<String> {
        self.roster.is_stale = true;
        let suspended: usize = self.addons().iter().map(|loaded| 1 + loaded.suspended.len()).sum();
        self.charge_for(HOOK_COST * (self.hooks.len() + suspended));
        let all = self.hooks.iter().chain(self.addons().iter().flat_map(|loaded| &loaded.suspended));
        new.sequence = all.clone().map(|hook| hook.sequence.saturating_add(1)).max().unwrap_or(0);
        new.original =
            all.into_iter().find(|hook| hook.global == new.global).map_or(new.original, |hook| hook.original);
        let chain = || self.hooks.iter().enumerate().filter(|(_, hook)| hook.global == new.global);
        let restored = chain().find(|(_, hook)| hook.displaced == new.installed).map(|(at, hook)| (at, hook.by));
        let repeated = chain().find(|(_, hook)| hook.installed == new.installed && hook.by == new.by).map(|(at, _)| at);
        // An addon that returns may attach a hook anew which another has saved in the meantime.
        let was_its_own = |loaded: &Loaded| loaded.suspended.iter().any(|hook| hook.installed == new.installed);
        let restored = restored.filter(|_| !self.addon(new.by).is_some_and(was_its_own));
        match (restored, repeated) {
            (Some((first, by)), _) if by == new.by || repeated.is_none() => {
                let later = self.hooks.split_off(first);
                self.hooks.extend(later.into_iter().filter(|hook| hook.global != new.global));
            }
            (_, Some(at)) => {
                let first_time = !std::mem::replace(&mut self.hooks[at].attached_twice, true);
                return first_time.then(|| self.describe_double_hook(&self.hooks[at]));
            }
            _ if new.installed != new.displaced && self.hooks.len() < MAX_HOOKS => self.hooks.push(new),
            _ => {}
        }
        None
    }

    /// Names the cause of an endless recursion, if that is a hook which was attached twice.
    pub(super) fn explain_double_hook(&self, fault: &mut Fault) {
        let recurses =
            |hook: &&Hook| fault.frames().iter().filter(|frame| frame.function == hook.installed).count() > 1;
        if let Some(hook) = self.hooks.iter().filter(|hook| hook.attached_twice).find(recurses) {
            fault.0.message = format!("{}, so it calls itself ({})", self.describe_double_hook(hook), fault.message());
        }
    }

    fn describe_double_hook(&self, hook: &Hook) -> String {
        let file = self.progs()[hook.by.0 as usize].module.file_name().escape_debug();
        format!("{file} attached its hook {} to {} twice", self.describe_function(hook.installed), Shown(&hook.name))
    }
}
