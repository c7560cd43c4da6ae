//! One engine's rules, and what they say of a hazard.

use std::fmt::{Display, Write};

use super::hazard::Hazard;
use super::servers::*;
use super::table;
use crate::analysis::Game;
use crate::target::Target;

/// How one engine treats one kind of game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub target: Target,
    pub game: Game,
    server: Servers,
}

impl Target {
    /// Its rules for a game. Those of [`Self::Multiprogs`] stop on nothing.
    pub(crate) fn rules(self, game: Game) -> Rules {
        let server = match self {
            Self::Multiprogs => Servers::empty(),
            Self::Vanilla if game == Game::QuakeWorld => QUAKEWORLD,
            Self::Vanilla => NETQUAKE,
            Self::QuakeSpasm => Servers::QUAKESPASM_95,
            Self::QuakeSpasm096 => Servers::QUAKESPASM_96,
            Self::Ironwail => IRONWAIL,
            Self::VkQuake => VKQUAKE,
            Self::Qss => QSS,
            Self::DarkPlaces => DARKPLACES,
            Self::Fte => FTE,
        };
        Rules { target: self, game, server }
    }
}

impl Rules {
    /// Whether a hazard ends the game.
    pub(crate) fn stops_on(self, hazard: Hazard) -> bool {
        self.message(hazard).is_some()
    }

    /// If a hazard ends the game, a clause that says so, such as `QuakeSpasm stops with "no precache: a.mdl"`.
    /// `details` are those that the [`Hazard`] lists, in order. One that is left out shows as dots.
    pub(crate) fn objection(self, hazard: Hazard, details: &[&dyn Display]) -> Option<String> {
        let message = self.message(hazard)?;
        if message == table::CRASH {
            return Some(format!("{} crashes", self.target));
        }
        let mut pieces = message.split("{}");
        let first = pieces.next().unwrap_or_default();
        let (mut text, mut details) = (format!("{} stops with \"{first}", self.target), details.iter().copied());
        for piece in pieces {
            _ = write!(text, "{}{piece}", details.next().unwrap_or(&"..."));
        }
        Some(text + "\"")
    }

    fn message(self, hazard: Hazard) -> Option<&'static str> {
        table::messages(hazard).iter().find(|(servers, _)| self.is(*servers)).map(|&(_, message)| message)
    }

    pub(super) fn is(self, servers: Servers) -> bool {
        servers.intersects(self.server)
    }
}
