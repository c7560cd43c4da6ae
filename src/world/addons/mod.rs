//! The addons of a server, which outlast its levels: where they come from, and which are to be on.

pub(super) mod lasting;
mod listing;
mod saving;
mod spawns;
mod watch;

use std::sync::Arc;

pub(super) use saving::{Finder, SavedListing};
pub(super) use spawns::precache_for_spawns;
pub(super) use watch::Watch;

use super::held::refuse_if_held;
use super::session::played_for;
use super::source::mutator_stem;
use super::{Error, Game, OnFault, Server, Session, Source};
use crate::link::mutator::{Addon, BuiltIn, Origin};
use crate::load::{Listed, ProgsFiles};
use crate::vm::{self, Host, Loaded};

/// The time that looking for an addon's files takes, and that verifying and linking a byte of them does.
const SEARCH_COST: usize = 100_000;
const COST_PER_BYTE: usize = 16;

/// An addon that the server was given, or that came with the map.
#[derive(Clone, Debug)]
pub(super) struct ListedAddon {
    source: Source,
    origin: Origin,
    /// The version that last worked.
    addon: Option<Arc<Addon>>,
    /// What its files held when they were last read, whether or not that worked.
    files: Option<ProgsFiles>,
    /// Whether the next level is to load it.
    is_on: bool,
    /// Whether it was switched off by hand, as opposed to by a failure.
    is_dismissed: bool,
}

impl ListedAddon {
    pub(super) fn new(source: Source) -> Self {
        Self { origin: source.origin(), source, addon: None, files: None, is_on: true, is_dismissed: false }
    }

    fn name(&self) -> String {
        self.addon.as_ref().map_or_else(|| self.source.name(), |addon| addon.name().to_owned())
    }

    /// QuakeC can ask for this through the console, so it is charged for.
    fn read_charged(&mut self, game: &mut Game) -> Result<Arc<Addon>, Error> {
        let addon = self.read(&game.host.session);
        game.charge_for(SEARCH_COST + self.files.as_ref().map_or(0, |files| COST_PER_BYTE * files.progs.len()));
        addon
    }

    fn read(&mut self, session: &Session) -> Result<Arc<Addon>, Error> {
        self.files = None;
        let verify = |read| Ok::<_, Error>(Arc::new(self.files.insert(read).verify(session.files.sizes())?));
        let module = played_for(&session.stand_ins, self.source.module_by(&session.files, verify)?);
        Ok(Arc::new(Addon::of(module, self.origin)?))
    }

    /// What the present level has of it.
    fn loaded<'a>(&self, game: &'a Game) -> Option<&'a Loaded> {
        game.addon(game.find_loaded(&self.addon.as_ref()?.module)?)
    }
}

impl Listed for ListedAddon {
    fn listed_name(&self) -> String {
        self.name()
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn wanted(&self) -> Option<&Arc<Addon>> {
        self.addon.as_ref().filter(|_| self.is_on)
    }
}

impl Server {
    /// Enables an addon that was listed, or else the mutator of this name, from its present files.
    /// If that fails, nothing has changed.
    pub fn enable_addon(&mut self, name: &str) -> Result<(), Error> {
        let Some(at) = self.find_listed(name) else {
            if let Some(loaded) = self.game.addon_named(name) {
                let addon = loaded.addon.clone();
                return self.change_addons(|game| game.enable(addon));
            }
            self.addons.push(ListedAddon::new(Source::Mutator(name.to_owned())));
            let restore_files = self.game.host.session.files.checkpoint();
            return self.enable_listed(self.addons.len() - 1).inspect_err(|_| {
                self.addons.pop();
                restore_files(&self.game.host.session.files);
            });
        };
        self.enable_listed(at)
    }

    /// Switches an addon off, for this level and the next ones.
    pub fn disable_addon(&mut self, name: &str) -> Result<(), Error> {
        let Some(at) = self.find_listed(name) else { return Ok(self.game.disable(name)?) };
        if self.addons[at].loaded(&self.game).is_some() {
            self.game.disable(&self.addons[at].name())?;
        }
        (self.addons[at].is_on, self.addons[at].is_dismissed) = (false, true);
        Ok(())
    }

    /// Reads an addon's files again, and [replaces](crate::vm::Vm::reload) it. If that fails, nothing has changed.
    pub fn reload_addon(&mut self, name: &str) -> Result<(), Error> {
        let Some(at) = self.find_listed(name) else {
            // A progs has loaded it.
            let loaded = self.game.addons.require(name)?;
            let addon = ListedAddon::new(Source::InGame(loaded.addon.module.file_name().into()))
                .read_charged(&mut self.game)?;
            return self.change_addons(|game| game.reload(addon));
        };
        self.reload_listed(at)
    }

    /// Even a change that fails may have brought new fields.
    fn change_addons<T>(&mut self, change: impl FnOnce(&mut Game) -> Result<T, vm::Error>) -> Result<(), Error> {
        let outcome = change(&mut self.game);
        self.game.find_fields()?;
        outcome?;
        Ok(precache_for_spawns(&mut self.game)?)
    }

    fn find_listed(&self, name: &str) -> Option<usize> {
        let position = |name: &str| self.addons.iter().position(|listed| listed.name().eq_ignore_ascii_case(name));
        let name = mutator_stem(name);
        let is_own = || self.game.host.has_file(&format!("mutators/{name}.dat"));
        position(name).or_else(|| position(BuiltIn::named(name).filter(|_| !is_own())?.name))
    }

    fn enable_listed(&mut self, at: usize) -> Result<(), Error> {
        if !self.addons[at].loaded(&self.game).is_some_and(Loaded::is_enabled) {
            let addon = self.addons[at].read_charged(&mut self.game)?;
            refuse_if_held(&self.game.unit(vm::ProgsId::BASE).module, &addon.module)?;
            self.change_addons(|game| game.enable(addon.clone()))?;
            check_offers(&mut self.game, &addon);
            self.addons[at].addon = Some(addon);
        }
        (self.addons[at].is_on, self.addons[at].is_dismissed) = (true, false);
        Ok(())
    }

    fn reload_listed(&mut self, at: usize) -> Result<(), Error> {
        let addon = self.addons[at].read_charged(&mut self.game)?;
        if self.addons[at].loaded(&self.game).is_some() {
            self.change_addons(|game| game.reload(addon.clone()))?;
            check_offers(&mut self.game, &addon);
        }
        self.addons[at].addon = Some(addon);
        Ok(())
    }

    /// Notes which addons the level has lost to faults, and lets the others undo what would outlast it.
    pub(super) fn leave_addons(&mut self) {
        self.game.end_level();
        for listed in &mut self.addons {
            listed.is_on &= listed.loaded(&self.game).is_none_or(Loaded::is_enabled);
        }
    }

    /// Starts the base of a new level, and loads the map's progs and the addons that are on.
    pub(super) fn load_progs(&mut self) -> Result<(), Error> {
        self.list_map_progs();
        let mut new = Vec::new();
        for at in 0..self.addons.len() {
            if self.addons[at].is_on && self.addons[at].addon.is_none() {
                match self.addons[at].read(&self.game.host.session) {
                    Ok(addon) => new.push(self.addons[at].addon.insert(addon).clone()),
                    Err(error) => self.leave_out(at, error)?,
                }
            }
        }
        self.game.addons.list(&mut self.addons);
        self.game.init_base()?;
        self.game.contain_faults(self.settings.on_fault == OnFault::Disable);
        self.vet_addons(&new)?;
        for (at, addon) in self.wanted() {
            let lost = addon.required_addons().find(|entry| self.has_lost(&entry.text)).map(|entry| entry.text.clone());
            match lost {
                Some(lost) => self.leave_out(at, vm::Error::Refused(format!("it requires {lost}")).into())?,
                None => match self.game.load(addon.clone()) {
                    Ok(_) => check_offers(&mut self.game, &addon),
                    Err(error) => self.leave_out(at, error.into())?,
                },
            }
        }
        Ok(())
    }

    /// A map's progs that has faulted stays off while that map is played again.
    fn list_map_progs(&mut self) {
        let file = [b"maps/", &self.game.host.level.name[..], b".dat"].concat();
        let stays =
            |listed: &ListedAddon| !listed.is_on && matches!(&listed.source, Source::InGame(name) if *name == file);
        self.addons.retain(|listed| listed.origin != Origin::Map || stays(listed));
        if self.game.host.session.files.contains(&file) && self.addons.iter().all(|listed| listed.origin != Origin::Map)
        {
            self.addons.push(ListedAddon { origin: Origin::Map, ..ListedAddon::new(Source::InGame(file)) });
        }
    }

    /// An addon that has been accepted once goes on to every map, even if what it hooks does not.
    fn vet_addons(&mut self, new: &[Arc<Addon>]) -> Result<(), Error> {
        let (mut places, mut addons): (Vec<usize>, Vec<Arc<Addon>>) = self.wanted().into_iter().unzip();
        while !new.is_empty()
            && let Err(refused) = self.game.vet(&addons)
        {
            let (at, addon) = (places.remove(refused.index), addons.remove(refused.index));
            if new.iter().any(|other| Arc::ptr_eq(other, &addon)) {
                self.leave_out(at, refused.error.into())?;
            }
        }
        Ok(())
    }

    fn wanted(&self) -> Vec<(usize, Arc<Addon>)> {
        self.addons.iter().enumerate().filter_map(|(at, listed)| Some((at, listed.wanted()?.clone()))).collect()
    }

    fn has_lost(&self, name: &str) -> bool {
        self.find_listed(name).is_some_and(|at| !self.addons[at].is_on)
    }

    fn leave_out(&mut self, at: usize, error: Error) -> Result<(), Error> {
        if self.settings.on_fault == OnFault::Stop {
            return Err(error);
        }
        self.addons[at].is_on = false;
        self.addons[at].addon.iter().for_each(|addon| self.game.addons.give_up(addon));
        let name = self.addons[at].name();
        self.game.host.output.warn(&format!("the addon {name} is left out: {error}"));
        // `addprogs` may have loaded it already, and what requires it may have had its turn.
        if let Some(progs) = self.addons[at].loaded(&self.game).map(|loaded| loaded.progs) {
            self.game.expel_because(progs, "it is left out");
        }
        for loaded in self.game.addons().to_vec() {
            if loaded.addon.required_addons().any(|entry| entry.text.eq_ignore_ascii_case(&name)) {
                self.game.expel_because(loaded.progs, &format!("it requires {}", name.escape_debug()));
            }
        }
        Ok(())
    }
}

fn check_offers(game: &mut Game, addon: &Addon) {
    for entry in addon.entries(|manifest| &manifest.offers) {
        if !game.host.has_file(&entry.text) {
            let (place, name, file) = (&entry.place, addon.name().escape_debug(), &entry.text);
            game.host.warn(&format!("{place}: {name} offers {file}, which is in no game folder"));
        }
    }
}
