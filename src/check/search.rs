//! Works out what each lookup by name finds among the progs that are loaded.

use super::cast::Cast;
use super::lookup::Lookup;
use super::subject::bare;
use crate::analysis::Symbol;
use crate::analysis::trace::{Access, Name, ProgsNumber};
use crate::vm::progs_number;

/// The progs numbers that are no progs: the caller, the first that has the name, and the last.
pub(super) const CALLER: i32 = -1;
const FIRST: i32 = -2;
const LAST: i32 = -3;

/// One lookup of one name.
pub(super) struct Search<'a> {
    /// The member that looks.
    pub member: usize,
    pub lookup: &'a Lookup,
    /// Without any `&`.
    pub name: &'a [u8],
    pub by_address: bool,
    /// The members that it may look in.
    pub searched: Vec<usize>,
    /// What it may find, each with its member.
    pub found: Vec<(usize, Symbol)>,
    /// A number that it is given and that no progs has.
    pub vacant_number: Option<i32>,
    /// Whether it is not known which of the members it looks in.
    pub is_vague: bool,
    /// Whether it may look in a progs that is no member.
    pub is_open: bool,
    /// Whether it may be given the result of an `addprogs` that fails, which is reported on its own.
    pub follows_failure: bool,
}

impl<'a> Search<'a> {
    /// Every search, by member and then by statement.
    pub fn all(cast: &'a Cast) -> Vec<Self> {
        let mut searches = Vec::new();
        for (member, own) in cast.members.iter().enumerate() {
            for lookup in own.subject.lookups.iter().filter(|lookup| lookup.access() != Access::Load) {
                searches.extend(lookup.names().map(|name| Self::new(cast, member, lookup, name)));
            }
        }
        searches
    }

    fn new(cast: &Cast, member: usize, lookup: &'a Lookup, spelling: &'a [u8]) -> Self {
        let name = if lookup.access() == Access::Read { bare(spelling) } else { spelling };
        let (searched, found, vacant_number, is_vague, is_open, follows_failure) = Default::default();
        let by_address = name.len() < spelling.len();
        let mut search = Self {
            member,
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
        lookup.reference.progs.iter().for_each(|number| search.look(cast, number));
        search.searched.sort_unstable();
        search.searched.dedup();
        search.found.sort_unstable_by_key(|&(member, _)| member);
        search.found.dedup();
        search
    }

    fn look(&mut self, cast: &Cast, number: &ProgsNumber) {
        let count = cast.members.len();
        match number {
            ProgsNumber::Own => self.look_in(cast, self.member..=self.member),

            ProgsNumber::Loaded(Name::Known(file)) => match cast.loaded.get(file) {
                Some(&Some(member)) => self.look_in(cast, member..=member),
                _ => self.follows_failure = true,
            },
            ProgsNumber::Loaded(Name::RunTime) => self.guess(cast, 1),
            ProgsNumber::RunTime => self.guess(cast, 0),
            &ProgsNumber::Bits(bits) => match (progs_number(bits), cast.settled) {
                (CALLER, _) => self.look_in(cast, self.member..=self.member),
                (FIRST, _) => self.look_until_found(cast, 0..count),
                (LAST, _) => self.look_until_found(cast, (0..count).rev()),
                (number @ 0.., Some(settled)) if number as usize >= settled => self.guess(cast, settled),
                (number @ 0.., _) if (number as usize) < count => self.look_in(cast, number as usize..=number as usize),
                (number, _) => self.vacant_number = Some(number),
            },
        }
    }

    fn look_in(&mut self, cast: &Cast, members: impl Iterator<Item = usize>) {
        for member in members {
            self.searched.push(member);
            self.found.extend(cast.members[member].subject.module.global(self.name).map(|symbol| (member, symbol)));
        }
    }

    fn look_until_found(&mut self, cast: &Cast, members: impl Iterator<Item = usize>) {
        let known = self.found.len();
        for member in members {
            self.look_in(cast, member..=member);
            if self.found.len() > known {
                return;
            }
        }
        self.is_open |= cast.is_open;
    }

    /// The progs may be any from `first` on.
    fn guess(&mut self, cast: &Cast, first: usize) {
        self.look_in(cast, first..cast.members.len());
        self.is_vague = true;
        self.is_open |= cast.is_open;
    }

    /// What it finds, if that is sure.
    pub fn sole(&self) -> Option<(usize, Symbol)> {
        match self.found[..] {
            [only] if !self.is_vague && !self.is_open => Some(only),
            _ => None,
        }
    }

    pub fn access(&self) -> Access {
        self.lookup.access()
    }
}
