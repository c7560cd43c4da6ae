//! Loads a game and its addons as a run would, but without running them.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::library::Library;
use super::lookup::Lookup;
use super::rules::refusals;
use super::subject::{STARTUP, Subject};
use super::{Finding, Rule};
use crate::analysis::trace::{Access, Site};
use crate::link::mutator::{self, Addon, Lineup, Manifest, Origin};
use crate::link::{MAX_PROGS, Plan, ProgsId, Sharing};
use crate::text::Shown;
use crate::world::Source;

type Listed = (Arc<Subject>, Arc<Addon>);

/// One progs that is loaded.
pub(super) struct Member {
    pub subject: Arc<Subject>,
    /// What it declares. The base declares nothing.
    pub addon: Arc<Addon>,
    /// The member and the statement that load it, unless the host does.
    pub loader: Option<(usize, Site)>,
    /// Whether it is loaded before entities exist.
    pub is_early: bool,
    /// How many members there are once its start-up functions have run.
    pub peers_at_startup: usize,
}

impl Member {
    /// The start-up functions that it gets a call of, before entities exist.
    pub fn startup(&self) -> &'static [&'static str] {
        match (self.is_early, self.loader) {
            (false, _) => &[],
            (true, Some(_)) => &STARTUP[..1],
            (true, None) => &STARTUP,
        }
    }
}

/// A game and all that is loaded beside it. A member's index is its progs number.
pub(super) struct Cast {
    pub members: Vec<Member>,
    pub lineup: Lineup,
    pub plan: Plan,
    /// The member that `addprogs` gives for each name that it is known to be called with.
    pub loaded: HashMap<Vec<u8>, Option<usize>>,
    /// How many of the members are sure to have their numbers, if it is not all of them.
    pub settled: Option<usize>,
    /// Whether more progs may be loaded than can be known.
    pub is_open: bool,
}

impl Cast {
    /// Gives nothing if the base cannot be loaded.
    pub fn assemble(library: &Library, base: &Source, addons: &[Source], findings: &mut Vec<Finding>) -> Option<Self> {
        let base = library.open(base).map_err(|finding| findings.push(*finding)).ok()?;
        let plan = Plan::new(base.module.clone()).map_err(|error| findings.push(refusals::of_link(&error))).ok()?;
        let mut listed: Vec<Listed> = Vec::new();
        let mut is_open = false;
        for source in addons {
            match library.open(source) {
                Ok(subject) if listed.iter().any(|(known, _)| is_same(known, &subject)) => {}
                Ok(subject) => {
                    let refuse = |error| findings.push(refusals::of_addon(error, Some(&subject)));
                    let manifest = subject.manifest.as_ref().map_err(refuse).ok().cloned().flatten();
                    listed.push((subject.clone(), declare(&subject, manifest, source.origin(), findings)));
                }
                Err(finding) => {
                    findings.push(*finding);
                    is_open = true;
                }
            }
        }
        let order = line_up(&base, &listed, findings)?;
        let (members, loaded) = Default::default();
        let cast = Self { members, lineup: order.clone(), plan, loaded, settled: is_open.then_some(1), is_open };
        let mut loading = Loading { cast, library, findings, is_early: true };
        loading.start(base.clone(), plain(&base), None);
        for member in order.members() {
            let (subject, addon) = listed[member.progs.0 as usize - 1].clone();
            if !loading.cast.members.iter().any(|known| is_same(&known.subject, &subject)) {
                // One that is refused stays, so that its other faults are found too.
                loading.link(&subject, addon.sharing());
                loading.start(subject, addon, None);
            }
        }
        loading.load_late();
        let mut cast = loading.cast;
        let all: Vec<Listed> = cast.members[1..].iter().map(|own| (own.subject.clone(), own.addon.clone())).collect();
        cast.lineup = line_up(&base, &all, &mut Vec::new())?;
        Some(cast)
    }
}

struct Loading<'a> {
    cast: Cast,
    library: &'a Library,
    findings: &'a mut Vec<Finding>,
    is_early: bool,
}

impl Loading<'_> {
    fn link(&mut self, subject: &Subject, sharing: Sharing) -> bool {
        let outcome = self.cast.plan.add(subject.module.clone(), sharing);
        outcome.map_err(|error| self.findings.push(refusals::of_link(&error))).is_ok()
    }

    /// Adds a member, and loads what its start-up functions do.
    fn start(&mut self, subject: Arc<Subject>, addon: Arc<Addon>, loader: Option<(usize, Site)>) -> usize {
        let index = self.cast.members.len();
        let member = Member { subject, addon, loader, is_early: self.is_early, peers_at_startup: usize::MAX };
        let startup = member.startup();
        self.cast.members.push(member);
        self.load_from(index, startup);
        self.cast.members[index].peers_at_startup = self.cast.members.len();
        index
    }

    fn load_late(&mut self) {
        self.is_early = false;
        (0..self.cast.members.len()).for_each(|member| self.load_from(member, &["initents"]));
        self.load_from(0, &["worldspawn"]);
        let mut member = 0;
        while let Some(subject) = self.cast.members.get(member).map(|member| member.subject.clone()) {
            let mut loads = subject.lookups.iter().filter(|lookup| lookup.access() == Access::Load).peekable();
            let reachable = loads.peek().map(|_| subject.reachable_alone()).unwrap_or_default();
            for lookup in loads.filter(|lookup| reachable.contains(lookup.site().function as usize)) {
                self.load(member, lookup, false);
            }
            member += 1;
        }
    }

    /// Follows each `addprogs` that some functions lead to, in the order of the calls.
    fn load_from(&mut self, member: usize, roots: &[&str]) {
        let subject = self.cast.members[member].subject.clone();
        let loads = subject.lookups.iter().filter(|lookup| lookup.access() == Access::Load);
        let loads: HashMap<Site, &Lookup> = loads.map(|lookup| (lookup.site(), lookup)).collect();
        let mut seen = FixedBitSet::with_capacity(subject.module.progs().functions.len());
        for root in subject.functions_named(roots).filter(|_| !loads.is_empty()) {
            let mut stack = vec![(root, subject.graph.calls(root).iter(), true)];
            while let Some((function, calls, is_sure)) = stack.last_mut() {
                let Some(&(statement, callee)) = calls.next() else {
                    stack.pop();
                    continue;
                };
                let site = Site { function: *function, statement };
                let is_sure = *is_sure && !subject.is_conditional(site);
                if let Some(lookup) = loads.get(&site) {
                    self.load(member, lookup, is_sure);
                }
                if let Some(callee) = callee.filter(|&callee| !seen.put(callee as usize)) {
                    stack.push((callee, subject.graph.calls(callee).iter(), is_sure));
                }
            }
        }
    }

    fn load(&mut self, loader: usize, lookup: &Lookup, is_sure: bool) {
        let is_new = lookup.has_run_time_name() || lookup.names().any(|name| !self.cast.loaded.contains_key(name));
        if is_new && (!is_sure || lookup.has_run_time_name() || lookup.reference.names.len() > 1) {
            self.cast.settled.get_or_insert(self.cast.members.len());
        }
        self.cast.is_open |= lookup.has_run_time_name();
        for name in lookup.names() {
            if !self.cast.loaded.contains_key(name) {
                // It is entered first, so that progs which load each other come to an end.
                self.cast.loaded.insert(name.to_vec(), Some(self.cast.members.len()));
                let member = self.add_progs(name, loader, lookup.site());
                self.cast.loaded.insert(name.to_vec(), member);
            }
        }
    }

    fn add_progs(&mut self, name: &[u8], loader: usize, site: Site) -> Option<usize> {
        let is_named = |member: &Member| {
            let file = member.subject.module.file_name().as_bytes();
            file.strip_suffix(name).is_some_and(|folder| matches!(folder.last(), None | Some(b'/' | b'\\')))
        };
        let subject = match self.library.in_game(name) {
            Ok(Some(subject)) => subject,
            Ok(None) => {
                let listed = self.cast.members.iter().position(is_named).filter(|_| !name.is_empty());
                if listed.is_none() {
                    let location = self.cast.members[loader].subject.at(site, name);
                    let message = format!("addprogs cannot find \"{}\"{}", Shown(name), self.library.suggest(name));
                    self.findings.push(Finding::new(Rule::MissingProgs, location, message));
                }
                return listed;
            }
            Err(finding) => {
                self.findings.push(*finding);
                return None;
            }
        };
        let known = self.cast.members.iter().position(|member| is_same(&member.subject, &subject));
        known.or_else(|| {
            let addon = declare(&subject, None, Origin::Listed, self.findings);
            let is_linked = self.cast.members.len() <= MAX_PROGS && self.link(&subject, addon.sharing());
            is_linked.then(|| self.start(subject.clone(), addon, Some((loader, site))))
        })
    }
}

fn is_same(a: &Arc<Subject>, b: &Arc<Subject>) -> bool {
    Arc::ptr_eq(a, b) || (a.module.name().eq_ignore_ascii_case(b.module.name()) && a.module.progs() == b.module.progs())
}

fn plain(subject: &Subject) -> Arc<Addon> {
    let (hooks, events) = Default::default();
    Arc::new(Addon { module: subject.module.clone(), manifest: None, origin: Origin::Listed, hooks, events })
}

/// An addon whose declarations are refused goes on as a plain one.
fn declare(subject: &Subject, manifest: Option<Manifest>, origin: Origin, findings: &mut Vec<Finding>) -> Arc<Addon> {
    Addon::new(subject.module.clone(), manifest, origin).map(Arc::new).unwrap_or_else(|error| {
        findings.push(refusals::of_addon(&error, Some(subject)));
        plain(subject)
    })
}

/// Numbers addons from 1 and orders them. If their manifests make that impossible, they are ordered without.
fn line_up(base: &Subject, listed: &[Listed], findings: &mut Vec<Finding>) -> Option<Lineup> {
    let lineup = |adjust: fn(&Arc<Addon>) -> Arc<Addon>| {
        let member =
            |(number, (_, addon)): (u32, &Listed)| mutator::Member { progs: ProgsId(number), addon: adjust(addon) };
        Lineup::new(base.module.clone(), (1..).zip(listed).map(member).collect())
    };
    let ordered = lineup(Arc::clone).or_else(|cycle| {
        let blamed = listed.iter().find(|(subject, _)| subject.module.file_name() == cycle.file);
        findings.push(refusals::of_addon(&cycle, blamed.map(|(subject, _)| &**subject)));
        lineup(without_order)
    });
    ordered.ok()
}

fn without_order(addon: &Arc<Addon>) -> Arc<Addon> {
    let mut addon = Addon::clone(addon);
    addon.manifest.iter_mut().for_each(|manifest| (manifest.before, manifest.after) = Default::default());
    Arc::new(addon)
}
