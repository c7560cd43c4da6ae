//! Chooses the number of the new pak, and says what each engine will make of it.

use super::folder::{Folder, pak_name};
use super::order::{Layer, Order};
use crate::text::{Shown, shown_path};

/// How one kind of engine gets at the progs in a pak.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Direct,
    /// Only under a second name.
    ByAlias,
    /// It does not, for this reason.
    Blocked(String),
}

pub(super) struct Placement<'a> {
    folder: &'a Folder,
    progs: &'a str,
    pub number: u32,
}

impl<'a> Placement<'a> {
    /// The best of our own earlier number, the first that is free, and the one after all others.
    pub(super) fn choose(folder: &'a Folder, order: Order, progs: &'a str) -> Self {
        let last = folder.numbered.keys().next_back().map(|last| last + 1);
        let numbers = folder.own.keys().copied().chain([folder.first_free()]).chain(last);
        let rank = |&number: &u32| match (Self { folder, progs, number }).access(order) {
            Access::Direct => 0,
            Access::ByAlias => 1,
            Access::Blocked(_) => 2,
        };
        Self { folder, progs, number: numbers.min_by_key(rank).unwrap_or_default() }
    }

    pub(super) fn access(&self, order: Order) -> Access {
        let Some(mut hidden) = self.folder.hidden(order, self.number, &[self.progs.as_bytes()]) else {
            return Access::Blocked("it stops at an earlier pak that is missing or empty".to_owned());
        };
        match hidden.pop_first() {
            None => Access::Direct,
            Some(_) if order.has_sv_progs() => Access::ByAlias,
            Some((name, layer)) => Access::Blocked(format!("it prefers {}", describe(name, &layer))),
        }
    }

    /// Whether the pak with the next number was there first.
    pub(super) fn fills_gap(&self) -> bool {
        let has_next = self.folder.numbered.contains_key(&(self.number + 1));
        self.folder.own.get(&self.number).map_or(has_next, |record| record.fills_gap && has_next)
    }

    /// What a player should know, whose engine has one of these orders.
    pub(super) fn warnings(&self, orders: &[(&str, Order)], assets: &[&[u8]]) -> Vec<String> {
        let (mut warnings, own) = (Vec::new(), self.folder.name_of(self.number));
        if orders.iter().any(|&(_, order)| order == Order::Numbered) {
            if self.fills_gap() && !self.folder.own.contains_key(&self.number) {
                let next = shown_path(self.folder.name_of(self.number + 1));
                warnings
                    .push(format!("{own} fills a gap in the numbers, so engines that stopped there now load {next}"));
            }
            let earlier = self.folder.numbered.range(..self.number);
            let unseen = earlier.filter(|&(&number, _)| !self.folder.path.join(pak_name(number)).exists());
            let changes = Vec::from_iter(unseen.map(|(&number, name)| format!("{name} to {}", pak_name(number))));
            if !changes.is_empty() {
                let changes = changes.join(", ");
                warnings.push(format!("on this disk, most engines find only names in lower case: rename {changes}"));
            }
        }
        for &(engine, order) in orders.iter().filter(|_| !assets.is_empty()) {
            let hidden = self.folder.hidden(order, self.number, assets).unwrap_or_default();
            if let Some((name, layer)) = hidden.first_key_value() {
                let more =
                    if hidden.len() > 1 { format!(", and so for {} more", hidden.len() - 1) } else { String::new() };
                warnings.push(format!("{engine} prefers {} to the mutator's{more}", describe(name, layer)));
            }
        }
        warnings
    }
}

fn describe(name: &[u8], layer: &Layer) -> String {
    match layer {
        Layer::Loose => format!("the loose {}", Shown(name)),
        Layer::Archive(archive) => format!("the {} in {}", Shown(name), shown_path(archive)),
    }
}
