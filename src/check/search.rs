//! Works out what each lookup by name finds among the progs that are loaded.

use super::input::bare;
use super::loaded::{Function, Loaded};
use super::lookup::Lookup;
use crate::analysis::Symbol;
use crate::analysis::trace::{Access, Name, ProgsNumber};
use crate::link::ProgsId;
use crate::load::{Forecast, Scope};

/// One lookup of one name.
pub(super) struct Search<'a> {
    /// The progs that looks.
    pub progs: ProgsId,
    pub lookup: &'a Lookup,
    /// Without any `&`.
    pub name: &'a [u8],
    pub by_address: bool,
    /// The progs that it may look in.
    pub searched: Vec<ProgsId>,
    /// What it may find, each with its progs.
    pub found: Vec<(ProgsId, Symbol)>,
    /// A number that it is given and that no progs has.
    pub vacant_number: Option<i32>,
    /// Whether it is not known which of the progs it looks in.
    pub is_vague: bool,
    /// Whether it may look in a progs that is not known.
    pub is_open: bool,
    /// Whether it may be given the result of an `addprogs` that fails, which is reported on its own.
    pub follows_failure: bool,
}

impl<'a> Search<'a> {
    /// Every search, by progs and then by statement.
    pub(super) fn all(loaded: &Loaded<'a>) -> Vec<Self> {
        let mut searches = Vec::new();
        for (progs, input) in loaded.all() {
            for lookup in input.lookups.iter().filter(|lookup| lookup.access() != Access::Load) {
                searches.extend(lookup.names().map(|name| Self::new(loaded.forecast, progs, lookup, name)));
            }
        }
        searches
    }

    fn new(forecast: &Forecast, progs: ProgsId, lookup: &'a Lookup, spelling: &'a [u8]) -> Self {
        let name = if lookup.access() == Access::Read { bare(spelling) } else { spelling };
        let (searched, found, vacant_number, is_vague, is_open, follows_failure) = Default::default();
        let by_address = name.len() < spelling.len();
        let mut search = Self {
            progs,
            lookup,
            name,
            by_address,
            searched,
            found,
            vacant_number,
            is_vague,
            is_open,
            follows_failure,
        };
        lookup.reference.progs.iter().for_each(|number| search.look(forecast, number));
        search.searched.sort_unstable();
        search.searched.dedup();
        search.found.sort_unstable_by_key(|&(progs, _)| progs);
        search.found.dedup();
        search
    }

    fn look(&mut self, forecast: &Forecast, number: &ProgsNumber) {
        match number {
            ProgsNumber::Own => self.look_in(forecast, Scope::Caller),
            ProgsNumber::Loaded(Name::Known(file)) => match forecast.files.get(file) {
                Some(&Some(progs)) => self.look_in(forecast, Scope::Number(progs.0.cast_signed())),
                _ => self.follows_failure = true,
            },
            ProgsNumber::Loaded(Name::RunTime) => self.guess(forecast, 1),
            ProgsNumber::RunTime => self.guess(forecast, 0),
            &ProgsNumber::Bits(bits) => match (Scope::of(bits), forecast.settled) {
                (Scope::Number(number @ 0..), Some(settled)) if number as usize >= settled => {
                    self.guess(forecast, settled);
                }
                (scope, _) => self.look_in(forecast, scope),
            },
        }
    }

    fn look_in(&mut self, forecast: &Forecast, scope: Scope) {
        let (caller, searched) = (self.progs, self.searched.len());
        let ask = |progs: ProgsId| {
            self.searched.push(progs);
            Some((progs, forecast.module(progs).global(self.name)?))
        };
        match forecast.loader.search(scope, || caller, ask) {
            Some(found) => self.found.push(found),
            None if self.searched.len() == searched => self.vacant_number = Some(scope.number()),
            None => self.is_open |= scope.is_search() && forecast.is_open,
        }
    }

    /// The progs may be any from `first` on.
    fn guess(&mut self, forecast: &Forecast, first: usize) {
        (first as i32..forecast.loader.next_number() as i32).for_each(|own| self.look_in(forecast, Scope::Number(own)));
        self.is_vague = true;
        self.is_open |= forecast.is_open;
    }

    /// What it finds, if that is sure.
    pub(super) fn sole(&self) -> Option<(ProgsId, Symbol)> {
        match self.found[..] {
            [only] if !self.is_vague && !self.is_open => Some(only),
            _ => None,
        }
    }

    /// The function that it finds, if that is sure.
    pub(super) fn function(&self, loaded: &Loaded) -> Option<Function> {
        loaded.function_in(self.sole()?)
    }

    /// With several names and several functions to write, it is not known which goes with which.
    pub(super) fn is_paired(&self) -> bool {
        self.lookup.functions.len() == 1 || self.lookup.reference.names.len() == 1
    }

    pub(super) fn access(&self) -> Access {
        self.lookup.access()
    }
}

/// The searches whose names one function supplies.
pub(super) fn searches_in<'s, 'a>(
    all: &'s [Search<'a>],
    loaded: &Loaded,
    (progs, function): Function,
) -> impl Iterator<Item = &'s Search<'a>> + use<'s, 'a> {
    let blocks = loaded.get(progs).module.blocks(function);
    let place = |search: &Search| (search.progs, search.lookup.site().statement);
    let (start, end) = (blocks.first().map_or(0, |block| block.start), blocks.last().map_or(0, |block| block.end));
    let rest = &all[all.partition_point(|search| place(search) < (progs, start))..];
    let within = rest.iter().take_while(move |search| place(search) < (progs, end));
    within.filter(move |search| search.lookup.site().function == function)
}
