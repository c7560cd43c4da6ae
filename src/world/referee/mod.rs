//! Plays by another engine's rules: the game fails wherever that engine stops, and gets what that engine gives.
//!
//! A level has a [`Referee`] only if [`Settings::target`] names another engine. What that engine does is data, in its
//! [`Rules`], and [`Game::forbid`] is the one way to ask. The referee sits in three places: the VM has
//! [one of its own](rulebook) for the interpreter, each builtin runs [inside a guard](binding), and
//! [physics] calls it at a few points.

mod assets;
mod binding;
mod cvars;
mod guards;
mod messages;
mod models;
mod physics;
mod rulebook;
mod start;
mod texts;

use std::fmt::Display;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use self::messages::Messages;
pub(crate) use self::models::flaw_of_model;
pub(super) use self::start::config_for;
use super::{Bounds, Game, Settings};
use crate::target::Target;
use crate::target::capacity::Capacity;
use crate::target::rules::{Hazard, Rules};
use crate::value::Entity;
use crate::vm::{Fault, FaultKind, Result};

/// An engine's rules, and what it would have kept track of in this level.
#[derive(Clone)]
pub(super) struct Referee {
    rules: Rules,
    capacity: Capacity,
    /// Whether there are addons. On most engines they run once merged, and so that is what is foretold.
    has_addons: bool,
    /// Whether the map's entities have spawned.
    has_spawned: bool,
    messages: Messages,
    /// The player slots that somebody has had.
    used_slots: FixedBitSet,
    /// The entities that may have become triggers since they were linked as solids.
    changed_solids: Vec<Entity>,
    /// The box around each animated model that has been read.
    real_sizes: HashMap<Vec<u8>, Bounds>,
}

impl Referee {
    fn new(rules: Rules, settings: &Settings) -> Self {
        Self {
            rules,
            capacity: rules.target.capacity(),
            has_addons: !settings.addons.is_empty(),
            has_spawned: false,
            messages: Messages::default(),
            used_slots: FixedBitSet::new(),
            changed_solids: Vec::new(),
            real_sizes: HashMap::default(),
        }
    }
}

impl Game {
    #[inline]
    pub(super) fn has_referee(&self) -> bool {
        self.host.level.referee.is_some()
    }

    /// The rules that the game plays by. Without a referee they forbid nothing.
    pub(super) fn rules(&self) -> Rules {
        let own = || Target::Multiprogs.rules(self.progs()[0].module.game());
        self.host.level.referee.as_ref().map_or_else(own, |referee| referee.rules)
    }

    /// Faults if the engine stops on a hazard. `problem` is our own account, and `details` fill the engine's message.
    #[cold]
    pub(super) fn forbid(&self, hazard: Hazard, details: &[&dyn Display], problem: impl Display) -> Result<()> {
        let rules = self.rules();
        let is_spared = rules.spares_developers(hazard) && self.cvar(|c| c.developer) != 0.0;
        let objection = rules.objection(hazard, details).filter(|_| !is_spared);
        objection.map_or(Ok(()), |objection| Err(Fault::of(FaultKind::Target, problem).with_objection(&objection)))
    }

    /// For what runs only in a level that has one.
    fn referee(&self) -> &Referee {
        self.host.level.referee.as_ref().expect("only a referee's level is judged")
    }

    fn referee_mut(&mut self) -> &mut Referee {
        self.host.level.referee.as_mut().expect("only a referee's level is judged")
    }
}
