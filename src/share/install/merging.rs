//! Merges for the engine that the player has, or most likely has.
//!
//! A file that the game lacks by itself is no obstacle, only a warning: the player's engine may know more folders than
//! we do, and the mutators make nothing worse.

use super::order::Order;
use crate::check::{Levels, Rule, Selector};
use crate::merge::{MergeError, Merged, Options, Report};
use crate::share::error::ShareError;
use crate::target::Target;
use crate::world::Source;
use crate::world::files::GameFiles;

pub(super) struct Merging<'a> {
    pub files: &'a GameFiles,
    pub game: Source,
    pub mutators: &'a [Source],
    pub settings: &'a [(String, String)],
}

impl Merging<'_> {
    pub(super) fn for_engine(&self, target: Target) -> Result<Merged, MergeError> {
        let mut merged = self.with_mutators(Some(target))?;
        // The mutators' errors have been refused, so this one is the game's.
        let own = merged.report.engines.iter_mut().find(|fit| fit.target == target.name() && fit.obstacle.is_some());
        if let Some(fit) = own {
            fit.obstacle = obstacle(&self.alone(Some(target))?, target).map(str::to_owned);
        }
        Ok(merged)
    }

    /// A player who names no engine most likely has the first that runs the game, and must not lose the game. Gives the
    /// engines that the result is meant for, which is only that one if the game needs it.
    pub(super) fn for_usual_engine(&self, order: Order) -> Result<(Merged, Vec<Target>), ShareError> {
        let (merged, engines) = (self.with_mutators(None), by_popularity(order));
        let plays = |engine| merged.as_ref().is_ok_and(|merged| obstacle(&merged.report, engine).is_none());
        let usual = if plays(engines[0]) { None } else { self.first_that_runs(&engines) };
        let Some(usual) = usual.filter(|&usual| !plays(usual)) else { return Ok((merged?, engines)) };
        let error = match self.for_engine(usual) {
            Ok(merged) => return Ok((merged, vec![usual])),
            Err(error) => error,
        };
        let others = Vec::from_iter(engines.into_iter().filter(|&engine| plays(engine)).map(Target::name)).join(", ");
        Err(match others.is_empty() {
            true => error.into(),
            false => ShareError::NeedsTarget { engine: usual.name(), reason: error.to_string(), others },
        })
    }

    fn first_that_runs(&self, engines: &[Target]) -> Option<Target> {
        // A game with extended opcodes merges only for an engine that has them.
        let alone = self.alone(None).or_else(|_| self.alone(Some(Target::Fte))).ok()?;
        engines.iter().copied().find(|&engine| obstacle(&alone, engine).is_none())
    }

    fn with_mutators(&self, target: Option<Target>) -> Result<Merged, MergeError> {
        let options = Options { target, settings: self.settings.to_vec(), ..Options::default() };
        options.merge(self.files, &self.game, self.mutators)
    }

    fn alone(&self, target: Option<Target>) -> Result<Report, MergeError> {
        let mut levels = Levels::default();
        levels.allow(Selector::Rule(Rule::MissingFile));
        Ok(Options { target, levels, ..Options::default() }.merge(self.files, &self.game, &[])?.report)
    }
}

/// The engines that find a game which was read in this order. QuakeSpasm and its nearest kin are first, and id's own is
/// last.
fn by_popularity(order: Order) -> Vec<Target> {
    let finds_game =
        |&it: &Target| it != Target::Multiprogs && (order == Order::Numbered || Order::of(it) != Order::Numbered);
    let mut targets: Vec<Target> = Target::ALL.into_iter().filter(finds_game).collect();
    targets.sort_by_key(|&it| (it != Target::QuakeSpasm, it == Target::Vanilla, Order::of(it) != Order::Numbered));
    targets
}

pub(super) fn obstacle(report: &Report, target: Target) -> Option<&str> {
    report.engines.iter().find(|fit| fit.target == target.name())?.obstacle.as_deref()
}
