//! Takes the steps that a host takes to start a level, without running any QuakeC.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::loader::{Found, Loader, Numbered};
use super::requests::{Request, Requests};
use crate::analysis::Module;
use crate::analysis::trace::{CallGraph, Name, Reference, Site, Tracer};
use crate::link::mutator::{Addon, AddonError, Builtins, Lineup, Origin};
use crate::link::{LinkError, Plan, ProgsId};

pub(crate) trait Finder {
    type Error;

    fn find_progs(&self, name: &[u8]) -> Result<Arc<Module>, Self::Error>;

    fn has_file(&self, name: &str) -> bool;

    /// Who calls whom in a progs, and its calls of the multiprogs builtins.
    fn trace(&self, module: &Arc<Module>) -> (CallGraph, Vec<Reference>) {
        let tracer = Tracer::new(module);
        let references = tracer.references();
        (tracer.into_graph(), references)
    }

    /// Gives a test of whether a function of this progs may run once the level has started.
    fn may_run(&self, module: &Arc<Module>) -> impl Fn(u32) -> bool;
}

#[derive(Clone, Debug)]
pub(crate) struct Expected {
    progs: ProgsId,
    pub(crate) addon: Arc<Addon>,
    /// The progs and the statement that load it, unless the host does.
    pub(crate) requester: Option<(ProgsId, Site)>,
    pub(crate) is_early: bool,
}

impl Numbered for Expected {
    fn progs(&self) -> ProgsId {
        self.progs
    }

    fn addon(&self) -> &Arc<Addon> {
        &self.addon
    }

    fn is_enabled(&self) -> bool {
        true
    }
}

pub(crate) struct Failure<E> {
    /// The call of `addprogs` that gives -1 for it, with the name. Without one, the game does not start.
    pub(crate) request: Option<(ProgsId, Site, Vec<u8>)>,
    pub(crate) cause: Cause<E>,
}

type Failures<F> = Vec<Failure<<F as Finder>::Error>>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause<E> {
    #[error("{0}")]
    NotFound(E),
    #[error("{0}")]
    Addon(AddonError),
    #[error("{0}")]
    Link(LinkError),
}

/// What a run would load. Each [`ProgsId`] here is a progs number.
#[derive(Debug)]
pub(crate) struct Forecast {
    pub(crate) loader: Loader<Expected>,
    pub(crate) lineup: Lineup,
    /// It lacks the listed addons that do not link. They keep their numbers, so that their other faults can be found.
    pub(crate) plan: Plan,
    pub(crate) listed: Vec<ProgsId>,
    /// What `addprogs` gives for each name that it is known to be called with.
    pub(crate) files: IndexMap<Vec<u8>, Option<ProgsId>, RandomState>,
    /// The calls of `addprogs` whose names are made at run time.
    pub(crate) unknown_files: Vec<(ProgsId, Site)>,
    /// Whether more progs may be loaded than can be known.
    pub(crate) is_open: bool,
    /// For each progs, how many there are once its `FTE_init` and `init` have run.
    pub(crate) peers_at_startup: Vec<usize>,
    /// How many progs are sure to have their numbers, if it is not all of them.
    pub(crate) settled: Option<usize>,
}

impl Forecast {
    /// Fails only if the base cannot be linked. It goes on past every other failure, and gives them all.
    pub(crate) fn of<F: Finder>(
        base: &Arc<Module>,
        mut listed: Vec<Arc<Addon>>,
        builtins: &dyn Builtins,
        finder: &F,
    ) -> Result<(Self, Failures<F>), LinkError> {
        let mut loader = Loader::new(base.clone());
        loader.list(&mut listed);
        let (lineup, plan, listed) = (loader.lineup(|_| true), Plan::new(base.clone())?, loader.pending().to_vec());
        let (files, unknown_files, is_open, peers_at_startup, settled) = Default::default();
        let forecast =
            Self { loader, lineup, plan, listed: Vec::new(), files, unknown_files, is_open, peers_at_startup, settled };
        let mut start =
            Start { forecast, builtins, finder, requests: Vec::new(), failures: Vec::new(), is_early: true };
        start.initialise(base, &["FTE_init", "init"]);
        start.load_listed(&listed);
        start.play();
        Ok((start.forecast, start.failures))
    }

    /// The addon with this number. The base has none.
    pub(crate) fn expected(&self, progs: ProgsId) -> Option<&Expected> {
        self.loader.loaded().get((progs.0 as usize).checked_sub(1)?)
    }

    pub(crate) fn module(&self, progs: ProgsId) -> &Arc<Module> {
        self.expected(progs).map_or(self.lineup.base(), |expected| &expected.addon.module)
    }
}

struct Start<'a, F: Finder> {
    forecast: Forecast,
    builtins: &'a dyn Builtins,
    finder: &'a F,
    /// By progs number.
    requests: Vec<Option<Rc<Requests>>>,
    failures: Failures<F>,
    is_early: bool,
}

impl<F: Finder> Start<'_, F> {
    fn load_listed(&mut self, listed: &[Arc<Addon>]) {
        let problems = self.problems(listed).into_iter().map(Cause::Addon);
        self.failures.extend(problems.map(|cause| Failure { request: None, cause }));
        for addon in listed {
            let progs = self.forecast.loader.find(&addon.module).unwrap_or_else(|| {
                let refusal = self.forecast.plan.add(addon, addon.sharing()).err();
                self.failures.extend(refusal.map(|error| Failure { request: None, cause: Cause::Link(error) }));
                self.add(addon.clone(), None)
            });
            self.forecast.listed.push(progs);
        }
    }

    /// Follows the calls that are made once entities exist.
    fn play(&mut self) {
        self.is_early = false;
        self.forecast.loader.reorder().progs().for_each(|progs| self.call(progs, "initents"));
        self.call(ProgsId::BASE, "worldspawn");
        let mut progs = ProgsId::BASE;
        while let Some(requests) = self.requests.get(progs.0 as usize).cloned() {
            if let Some(requests) = requests {
                let (finder, module) = (self.finder, self.forecast.module(progs).clone());
                let may_run = finder.may_run(&module);
                requests.all.iter().filter(|own| may_run(own.site.function)).for_each(|own| self.request(progs, own));
            }
            progs.0 += 1;
        }
        self.forecast.is_open = !self.forecast.unknown_files.is_empty();
        self.forecast.lineup = self.forecast.loader.reorder();
    }

    fn add(&mut self, addon: Arc<Addon>, requester: Option<(ProgsId, Site)>) -> ProgsId {
        let (progs, module) = (ProgsId(self.forecast.loader.next_number()), addon.module.clone());
        self.forecast.loader.push(Expected { progs, addon, requester, is_early: self.is_early });
        self.initialise(&module, if requester.is_some() { &["FTE_init"] } else { &["FTE_init", "init"] });
        progs
    }

    /// Follows the start-up functions of the progs that was numbered last.
    fn initialise(&mut self, module: &Arc<Module>, functions: &[&str]) {
        let number = self.requests.len();
        self.requests.push(Requests::of(module, || self.finder.trace(module)).map(Rc::new));
        self.forecast.peers_at_startup.push(0);
        functions.iter().for_each(|function| self.call(ProgsId(number as u32), function));
        self.forecast.peers_at_startup[number] = self.requests.len();
    }

    fn call(&mut self, progs: ProgsId, function: &str) {
        let module = self.forecast.module(progs);
        let made = self.requests[progs.0 as usize].as_ref().map(|requests| requests.made_by(module, function));
        made.iter().flatten().for_each(|request| self.request(progs, request));
    }

    fn request(&mut self, by: ProgsId, &Request { site, ref names, is_sure }: &Request) {
        for name in names {
            if matches!(name, Name::Known(name) if self.forecast.files.contains_key(name)) {
                continue;
            }
            if !is_sure || names.len() > 1 || *name == Name::RunTime {
                self.forecast.settled.get_or_insert(self.requests.len());
            }
            match name {
                Name::Known(name) => {
                    let progs = self.add_progs(name, (by, site)).map_err(|causes| {
                        let failure = |cause| Failure { request: Some((by, site, name.clone())), cause };
                        self.failures.extend(causes.into_iter().map(failure));
                    });
                    self.forecast.files.insert(name.clone(), progs.ok());
                }
                Name::RunTime if self.forecast.unknown_files.contains(&(by, site)) => {}
                Name::RunTime => self.forecast.unknown_files.push((by, site)),
            }
        }
    }

    fn add_progs(&mut self, name: &[u8], requester: (ProgsId, Site)) -> Result<ProgsId, Vec<Cause<F::Error>>> {
        let found = self.forecast.loader.resolve(name, || self.finder.find_progs(name));
        let addon = match found.map_err(|error| vec![Cause::NotFound(error)])? {
            Found::Loaded(progs) => return Ok(progs),
            Found::Listed(addon) => addon,
            Found::New(module) => Arc::new(Addon::of(module, Origin::Listed).map_err(|own| vec![Cause::Addon(own)])?),
        };
        let problems = self.problems(std::slice::from_ref(&addon));
        if !problems.is_empty() {
            return Err(problems.into_iter().map(Cause::Addon).collect());
        }
        self.forecast.plan.add(&addon, addon.sharing()).map_err(|error| vec![Cause::Link(error)])?;
        Ok(self.add(addon, Some(requester)))
    }

    /// In the order of the candidates. A conflict is held against both sides, and is given once.
    fn problems(&self, candidates: &[Arc<Addon>]) -> Vec<AddonError> {
        let has_file = |name: &str| self.finder.has_file(name);
        let mut found: Vec<_> = self.forecast.loader.problems(candidates, None, self.builtins, &has_file).collect();
        found.sort_by_key(|&(index, _)| index);
        let distinct: IndexSet<AddonError, RandomState> = found.into_iter().map(|(_, own)| own).collect();
        distinct.into_iter().collect()
    }
}
