//! What ends a game on each engine, and the other ways in which engines take the same QuakeC differently.
//!
//! A [`Hazard`] is something that a game can do, and that some engine does not survive. One table says which engines
//! stop on each, and with what message. `run --target` asks it as the game plays, and `check` and `merge` ask it about
//! what they can prove from the files. An engine's limits are in its [capacity](Target::capacity).

mod arguments;
mod habits;
mod hazard;
mod table;

use std::fmt::{Display, Write};

use bitflags::bitflags;

pub(crate) use self::habits::{Digits, ModelSize, TextLife};
pub(crate) use self::hazard::Hazard;
use super::Target;
use crate::analysis::Game;

bitflags! {
    /// A set of servers. id wrote two, and [`Target::Vanilla`] is whichever the game is for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Servers: u16 {
        const NETQUAKE = 1;
        const QUAKEWORLD = 1 << 1;
        const QUAKESPASM_95 = 1 << 2;
        const QUAKESPASM_96 = 1 << 3;
        const IRONWAIL = 1 << 4;
        const VKQUAKE = 1 << 5;
        const QSS = 1 << 6;
        const DARKPLACES = 1 << 7;
        const FTE = 1 << 8;
    }
}

const NETQUAKE: Servers = Servers::NETQUAKE;
const QUAKEWORLD: Servers = Servers::QUAKEWORLD;
const IRONWAIL: Servers = Servers::IRONWAIL;
const VKQUAKE: Servers = Servers::VKQUAKE;
const QSS: Servers = Servers::QSS;
const DARKPLACES: Servers = Servers::DARKPLACES;
const FTE: Servers = Servers::FTE;
const ID: Servers = NETQUAKE.union(QUAKEWORLD);
const QUAKESPASM: Servers = Servers::QUAKESPASM_95.union(Servers::QUAKESPASM_96);
/// QuakeSpasm and the fork that has kept its server as strict.
const SPASM: Servers = QUAKESPASM.union(IRONWAIL);
/// The forks with Spike's extended server.
const SPIKED: Servers = QSS.union(VKQUAKE);
/// Every server that is still mostly id's.
const CLASSIC: Servers = ID.union(SPASM).union(SPIKED);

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

    fn is(self, servers: Servers) -> bool {
        servers.intersects(self.server)
    }
}
