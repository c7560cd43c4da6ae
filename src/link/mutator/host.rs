//! What a host has for mutators to hook: builtins and events.

use crate::value::Type;

/// The builtins of a host.
pub trait Builtins {
    /// The standard name of the builtin that a declaration gets. The number is 0 to ask by name alone.
    fn standard_name(&self, number: u32, name: &[u8]) -> Option<&str>;
    /// Every name that is known, in any order.
    fn names(&self) -> Vec<&[u8]>;
}

/// Something that the host tells mutators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HostEvent {
    /// The mutator itself was switched on.
    Enable,
    /// The mutator itself is about to be switched off.
    Disable,
    /// A player says something.
    Chat,
    /// A player or the console gives a command.
    Command,
    /// Another progs sent this one a message.
    Receive,
    /// One of the map's entities is about to spawn.
    MapEntity,
    /// The last of them has spawned.
    MapReady,
    /// A player has given an impulse.
    Impulse,
    /// A player or a monster dies.
    Death,
}

impl HostEvent {
    pub(crate) const ALL: [Self; 9] = [
        Self::Enable,
        Self::Disable,
        Self::Chat,
        Self::Command,
        Self::Receive,
        Self::MapEntity,
        Self::MapReady,
        Self::Impulse,
        Self::Death,
    ];

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Enable => "enable",
            Self::Disable => "disable",
            Self::Chat => "chat",
            Self::Command => "command",
            Self::Receive => "receive",
            Self::MapEntity => "map_entity",
            Self::MapReady => "map_ready",
            Self::Impulse => "impulse",
            Self::Death => "death",
        }
    }

    /// What its hooks are passed. A message may bring more.
    pub(crate) const fn parameters(self) -> &'static [Type] {
        match self {
            Self::Enable | Self::Disable | Self::MapEntity | Self::MapReady => &[],
            Self::Chat | Self::Receive => &[Type::String, Type::Float],
            Self::Command => &[Type::String],
            Self::Impulse => &[Type::Float],
            Self::Death => &[Type::Entity, Type::Entity],
        }
    }

    pub(crate) fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.name().as_bytes() == name)
    }

    /// Whether it goes to one progs alone, and so has no chain.
    pub(crate) const fn is_private(self) -> bool {
        matches!(self, Self::Enable | Self::Disable | Self::Receive)
    }
}
