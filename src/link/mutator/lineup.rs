//! A game and the addons that are enabled on it.

use std::sync::Arc;

use super::{Addon, AddonError, Builtins, Cause, HostEvent, Member, order};
use crate::analysis::Module;
use crate::link::ProgsId;
use crate::text::Shown;

const MAX_UNMATCHED: usize = 32;

/// A game and the addons that are enabled on it, in order.
#[derive(Clone, Debug)]
pub struct Lineup {
    base: Arc<Module>,
    members: Vec<Member>,
}

impl Lineup {
    /// Puts members in order, which fails only on a cycle. Those that were listed must come as they were given.
    pub fn new(base: Arc<Module>, members: Vec<Member>) -> Result<Self, AddonError> {
        let (lineup, cycle) = Self::despite_cycle(base, members);
        cycle.map_or(Ok(lineup), Err)
    }

    /// Like [`Self::new`], but a cycle only keeps the manifests from moving anything.
    pub(crate) fn despite_cycle(base: Arc<Module>, mut members: Vec<Member>) -> (Self, Option<AddonError>) {
        let cycle = order::sort(&mut members).err();
        (Self { base, members }, cycle)
    }

    /// The base, and then the members.
    pub(crate) fn progs(&self) -> impl Iterator<Item = ProgsId> {
        self.base_and(|_| true).map(|(progs, _)| progs)
    }

    pub(super) fn base_and(&self, counts: impl Fn(&Addon) -> bool) -> impl Iterator<Item = (ProgsId, &Module)> {
        let members = self.members.iter().filter(move |member| counts(&member.addon));
        [(ProgsId::BASE, &*self.base)].into_iter().chain(members.map(|member| (member.progs, &*member.addon.module)))
    }

    /// The game.
    pub fn base(&self) -> &Arc<Module> {
        &self.base
    }

    /// The addons. Listeners run in this order, and among wrappers the last is outermost.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The base or a member, by its number.
    pub(crate) fn module(&self, progs: ProgsId) -> Option<&Arc<Module>> {
        let member = || self.members.iter().find(|member| member.progs == progs).map(|member| &member.addon.module);
        if progs == ProgsId::BASE { Some(&self.base) } else { member() }
    }

    /// Everything for which a member is refused: unmet requirements, conflicts, and hooks that match nothing.
    /// A conflict is held against both sides, whichever declares it.
    pub fn problems(
        &self,
        member: &Member,
        builtins: &dyn Builtins,
        has_file: &dyn Fn(&str) -> bool,
    ) -> Vec<AddonError> {
        let mut problems = self.unmet_requirements(&member.addon, has_file);
        for other in self.members.iter().filter(|other| other.progs != member.progs) {
            problems.extend(conflict(&member.addon, &other.addon).or_else(|| conflict(&other.addon, &member.addon)));
        }
        problems.extend(self.hidden_events(&member.addon));
        problems.extend(member.addon.cannot_last(&self.base).chain(member.addon.cannot_spawn(&self.base)));
        problems.extend(self.unmatched_hooks(&member.addon, builtins));
        problems
    }

    fn unmet_requirements(&self, addon: &Addon, has_file: &dyn Fn(&str) -> bool) -> Vec<AddonError> {
        let unmet = addon.entries(|manifest| &manifest.requires).iter().filter_map(|entry| {
            let (name, required) = (addon.name().escape_debug().to_string(), entry.text.clone());
            let cause = match entry.is_file() {
                _ if self.members.iter().any(|member| member.addon.is_called(&entry.text)) => return None,
                true if has_file(&entry.text) => return None,
                true => Cause::MissingFile { addon: name, required },
                false => Cause::MissingAddon { addon: name, required },
            };
            Some(addon.error_at(entry, cause))
        });
        unmet.collect()
    }

    fn hidden_events(&self, addon: &Addon) -> impl Iterator<Item = AddonError> {
        addon.events.iter().filter_map(|event| {
            let host = HostEvent::named(&event.name).map(|_| "a host event");
            let rival = host.or_else(|| self.game_function(&event.name).map(|_| "one of the game's functions"))?;
            Some(AddonError::new(&addon.module, Cause::HiddenEvent { name: Shown(&event.name).to_string(), rival }))
        })
    }

    fn unmatched_hooks(&self, addon: &Addon, builtins: &dyn Builtins) -> impl Iterator<Item = AddonError> {
        let unmatched = addon.hooks.iter().filter(|hook| self.resolve(&hook.name, builtins).is_none());
        unmatched.filter(|hook| !addon.is_optional(hook)).take(MAX_UNMATCHED).map(|hook| {
            let cause = Cause::NoTarget {
                hook: Shown(addon.module.function_name(hook.function)).to_string(),
                suggestion: self.suggest(&hook.name, builtins),
            };
            AddonError::in_function(&addon.module, hook.function, cause)
        })
    }
}

fn conflict(addon: &Addon, other: &Addon) -> Option<AddonError> {
    let entry = addon.entries(|manifest| &manifest.conflicts).iter().find(|entry| other.is_called(&entry.text))?;
    let name = |addon: &Addon| addon.name().escape_debug().to_string();
    Some(addon.error_at(entry, Cause::Conflict { addon: name(addon), other: name(other) }))
}
