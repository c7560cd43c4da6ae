//! Finds every progs that takes part, those that `addprogs` brings in included, and links them.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Environment, Location, MergeError, Reason, Refusal};
use crate::analysis::Module;
use crate::analysis::trace::{Access, CallGraph, Name, Reference, Tracer};
use crate::format::Def;
use crate::link::mutator::{self, Addon, Chain, Lineup, Origin};
use crate::link::{Plan, ProgsId, Unit};
use crate::text::Shown;

/// How much of an addon's name goes in front of the names of its functions and variables.
const LONGEST_LABEL: usize = 20;

/// When a progs is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// At every map's start.
    Always,
    /// At a map's start, unless it is switched off.
    Switched,
    /// When `addprogs` asks for it.
    Requested,
}

#[derive(Debug)]
pub(super) struct Member {
    /// The base has none.
    pub addon: Option<Arc<Addon>>,
    pub presence: Presence,
    /// What its names start with in the merged progs.
    pub label: String,
    pub graph: CallGraph,
    pub references: Vec<Reference>,
    /// The definitions of the globals that can be found by name, in the order of their slots.
    pub variables: Vec<Def>,
}

#[derive(Debug)]
pub(super) struct Roster {
    pub plan: Plan,
    /// One for each unit of the plan.
    members: Vec<Member>,
    /// The listed addons, in the order of loading.
    pub listed: Vec<ProgsId>,
    /// All the addons, in the order of their hooks.
    order: Vec<ProgsId>,
    /// What each name that `addprogs` may be given stands for.
    pub files: IndexMap<Vec<u8>, Option<ProgsId>, RandomState>,
    pub chains: Vec<Chain>,
    pub warnings: Vec<String>,
}

impl Roster {
    pub fn gather(base: Arc<Module>, addons: Vec<Addon>, environment: &Environment) -> Result<Self, MergeError> {
        let mut given: Vec<mutator::Member> = Vec::new();
        for addon in addons {
            if !base.is_same_as(&addon.module)
                && !given.iter().any(|other| other.addon.module.is_same_as(&addon.module))
            {
                given.push(mutator::Member { progs: ProgsId(given.len() as u32 + 1), addon: Arc::new(addon) });
            }
        }
        // Manifests move hooks, and not progs numbers.
        let mut ordered = given.clone();
        ordered.sort_by_cached_key(|mutator::Member { addon, .. }| {
            (addon.origin, (addon.origin == Origin::Named).then(|| addon.name().to_ascii_lowercase()))
        });
        let (listed, order, files, chains, warnings) = Default::default();
        let members = vec![Member::new(&base, None, Presence::Always)];
        let mut roster = Self { plan: Plan::new(base.clone())?, members, listed, order, files, chains, warnings };

        // What a progs loads follows it at once, so that the `extern` functions of later addons can bind to it.
        let mut followed = roster.follow_loads(0, &given, environment)?;
        for mutator::Member { progs, addon } in ordered {
            let id =
                roster.add(addon.clone(), if addon.is_mutator() { Presence::Switched } else { Presence::Always })?;
            roster.listed.push(id);
            given[progs.0 as usize - 1].progs = id;
            followed = roster.follow_loads(followed, &given, environment)?;
        }
        roster.match_listed_files(&given, environment);

        let requested = roster.units().filter(|&unit| roster.member(unit).presence == Presence::Requested);
        given
            .extend(requested.filter_map(|unit| {
                Some(mutator::Member { progs: unit.id, addon: roster.member(unit).addon.clone()? })
            }));
        given.sort_by_key(|member| member.progs);
        let lineup = Lineup::new(base, given)?;
        let problems = |member| lineup.problems(member, environment.builtins, environment.has_file);
        let mut problems: Vec<_> = lineup.members().iter().flat_map(problems).collect();
        problems.dedup();
        roster.order = lineup.members().iter().map(|member| member.progs).collect();
        roster.chains = lineup.chains(environment.builtins);
        if problems.is_empty() { Ok(roster) } else { Err(MergeError::Addons(problems)) }
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.plan.units().iter()
    }

    /// The base, and then the addons in the order of their hooks.
    pub fn in_order(&self) -> impl Iterator<Item = &Unit> {
        [ProgsId::BASE].iter().chain(&self.order).map(|&progs| self.unit(progs))
    }

    pub fn unit(&self, progs: ProgsId) -> &Unit {
        &self.plan.units()[progs.0 as usize]
    }

    pub fn member(&self, unit: &Unit) -> &Member {
        &self.members[unit.id.0 as usize]
    }

    /// Whether one progs' hooks are inside another's.
    pub fn precedes(&self, one: ProgsId, other: ProgsId) -> bool {
        let place = |progs| self.order.iter().position(|&member| member == progs);
        place(one) < place(other)
    }

    pub fn calls_addprogs(&self) -> bool {
        self.members.iter().flat_map(|member| &member.references).any(|reference| reference.access == Access::Load)
    }

    fn add(&mut self, addon: Arc<Addon>, presence: Presence) -> Result<ProgsId, MergeError> {
        let id = self.plan.add(addon.module.clone(), addon.sharing())?;
        self.members.push(Member::new(&addon.module.clone(), Some(addon), presence));
        Ok(id)
    }

    /// Links what the progs from `first` on load, and what those load. Gives how many there are then.
    fn follow_loads(
        &mut self,
        first: usize,
        listed: &[mutator::Member],
        environment: &Environment,
    ) -> Result<usize, MergeError> {
        let mut next = first;
        while let Some(unit) = self.plan.units().get(next) {
            let loads = self.member(unit).references.iter().filter(|reference| reference.access == Access::Load);
            let located = loads.flat_map(|load| {
                load.names.iter().map(|name| (name.clone(), Location::of(&unit.module, load.call.outermost())))
            });
            for (name, location) in located.collect::<Vec<_>>() {
                match name {
                    Name::Known(name) if self.files.contains_key(&name) => {}
                    Name::Known(name) => {
                        let progs = self.follow(&name, location, listed, environment)?;
                        self.files.insert(name, progs);
                    }
                    Name::RunTime => self.warnings.push(format!(
                        "{location}: addprogs is given a name at run time, and will find only the progs merged here"
                    )),
                }
            }
            next += 1;
        }
        Ok(next)
    }

    /// A listed addon is left to be linked in its turn.
    fn follow(
        &mut self,
        name: &[u8],
        location: Location,
        listed: &[mutator::Member],
        environment: &Environment,
    ) -> Result<Option<ProgsId>, MergeError> {
        if is_file(&self.unit(ProgsId::BASE).module, name) {
            return Ok(Some(ProgsId::BASE));
        }
        if name.is_empty() || find_listed(name, listed, environment).is_some() {
            return Ok(None);
        }
        let failure = match (environment.find_progs)(name) {
            Ok(addon) => match self.plan.units().iter().find(|unit| unit.module.is_same_as(&addon.module)) {
                Some(unit) => return Ok(Some(unit.id)),
                None if addon.is_mutator() => {
                    let reason = Reason::LoadsMutator { name: Shown(name).to_string() };
                    return Err(MergeError::Inexpressible(vec![Refusal { location, reason }]));
                }
                None => match self.add(Arc::new(Addon { origin: Origin::Listed, ..addon }), Presence::Requested) {
                    Ok(progs) => return Ok(Some(progs)),
                    Err(error) => error.to_string(),
                },
            },
            Err(cause) => cause,
        };
        self.warnings.push(format!("{location}: addprogs(\"{}\") will return -1: {failure}", Shown(name)));
        Ok(None)
    }

    fn match_listed_files(&mut self, listed: &[mutator::Member], environment: &Environment) {
        for (name, progs) in self.files.iter_mut().filter(|(name, progs)| progs.is_none() && !name.is_empty()) {
            *progs = find_listed(name, listed, environment).map(|member| member.progs);
        }
        for unit in self.plan.units() {
            self.files.entry(last_part(unit.module.file_name().as_bytes()).to_vec()).or_insert(Some(unit.id));
        }
    }
}

impl Member {
    fn new(module: &Module, addon: Option<Arc<Addon>>, presence: Presence) -> Self {
        let progs = module.progs();
        let is_found = |def: &Def| module.global(progs.string(def.name)).is_some_and(|found| found.slot == def.offset);
        let mut variables: Vec<Def> = progs.global_defs.iter().copied().filter(is_found).collect();
        variables.sort_by_key(|def| def.offset);
        // An engine's saved game has no way to escape a quote or a brace.
        let tame = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let label = addon.as_ref().map_or("base", |addon| addon.name()).chars().map(tame).take(LONGEST_LABEL).collect();
        let tracer = Tracer::new(module);
        Self { addon, presence, label, references: tracer.references(), graph: tracer.into_graph(), variables }
    }
}

/// The listed addon that `addprogs` means: the one at that path, the same progs, or else one of that file name.
fn find_listed<'a>(
    name: &[u8],
    listed: &'a [mutator::Member],
    environment: &Environment,
) -> Option<&'a mutator::Member> {
    let find = |is_it: &dyn Fn(&Module) -> bool| listed.iter().find(|member| is_it(&member.addon.module));
    find(&|module| is_file(module, name)).or_else(|| match (environment.find_progs)(name) {
        Ok(found) => find(&|module| module.is_same_as(&found.module)),
        Err(_) => find(&|module| is_file(module, last_part(name))),
    })
}

/// Whether the path that a progs was loaded under ends with this one.
fn is_file(module: &Module, name: &[u8]) -> bool {
    let parts = |path: &[u8]| path.to_ascii_lowercase().split(|byte| b"/\\".contains(byte)).map(Vec::from).collect();
    let (own, wanted): (Vec<_>, Vec<_>) = (parts(module.file_name().as_bytes()), parts(name));
    own.ends_with(&wanted)
}

fn last_part(path: &[u8]) -> &[u8] {
    &path[path.rfind_byteset("/\\").map_or(0, |separator| separator + 1)..]
}
