//! The sets of engines that a rule holds for.

use bitflags::bitflags;

bitflags! {
    /// A set of servers. id wrote two, and [`Target::Vanilla`] is whichever the game is for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Servers: u16 {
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

pub(super) const NETQUAKE: Servers = Servers::NETQUAKE;
pub(super) const QUAKEWORLD: Servers = Servers::QUAKEWORLD;
pub(super) const IRONWAIL: Servers = Servers::IRONWAIL;
pub(super) const VKQUAKE: Servers = Servers::VKQUAKE;
pub(super) const QSS: Servers = Servers::QSS;
pub(super) const DARKPLACES: Servers = Servers::DARKPLACES;
pub(super) const FTE: Servers = Servers::FTE;
pub(super) const ID: Servers = NETQUAKE.union(QUAKEWORLD);
pub(super) const QUAKESPASM: Servers = Servers::QUAKESPASM_95.union(Servers::QUAKESPASM_96);
/// QuakeSpasm and the fork that has kept its server as strict.
pub(super) const SPASM: Servers = QUAKESPASM.union(IRONWAIL);
/// The forks with Spike's extended server.
pub(super) const SPIKED: Servers = QSS.union(VKQUAKE);
/// Every server that is still mostly id's.
pub(super) const CLASSIC: Servers = ID.union(SPASM).union(SPIKED);
