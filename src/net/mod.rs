//! Shows a game to stock Quake clients: live, over NetQuake's UDP protocol, or later, as a demo.
//!
//! A [`Gateway`] is the whole server side of the protocol, without a socket or a clock: it is given packets and the
//! time, and hands packets back. [`Socket`] joins it to the network. A [`Recorder`] writes what one player would be
//! sent to a file. Everything that comes from the network is read by [`packet`].

mod allowance;
mod channel;
mod commands;
mod demo;
mod feed;
mod gateway;
mod lobby;
mod outbox;
pub mod packet;
mod peer;
mod protocol;
mod queries;
mod socket;

use std::net::SocketAddr;

pub use demo::Recorder;
pub use gateway::Gateway;
pub use protocol::{Dialect, MAX_PLAYERS, Protocol};
pub use socket::Socket;

use crate::world::Game;

/// Packets that wait to be sent, each with its address.
pub type Outgoing = Vec<(SocketAddr, Vec<u8>)>;

/// Why a game cannot be shown to clients.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(
        "{0} is a QuakeWorld game, whose messages NetQuake clients cannot read: it can be run, but not served or recorded"
    )]
    QuakeWorld(String),
    #[error("a Quake client takes from 1 to {MAX_PLAYERS} player slots, and the game has {0}")]
    Slots(usize),
}

/// Refuses a game that neither a [`Gateway`] nor a [`Recorder`] takes.
pub fn check_can_be_shown(game: &Game) -> Result<(), Error> {
    if game.host.level.quakeworld {
        return Err(Error::QuakeWorld(game.progs()[0].module.file_name().to_owned()));
    }
    if game.host.session.clients.is_empty() { Err(Error::Slots(0)) } else { Ok(()) }
}
