//! The limits that an engine sets.

/// What a file's signed counts allow, where an engine sets no limit of its own.
pub(crate) const UNLIMITED: u32 = i32::MAX as u32;

/// How much an engine has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// Words of globals in a progs, in the widest format that the engine reads.
    pub globals: u32,
    pub statements: u32,
    pub entity_words: u32,
    pub string_bytes: u32,
    /// Progs loaded at once, the base included.
    pub progs: u32,
    /// QuakeC functions running at once.
    pub depth: u32,
    /// Words of locals that those functions may have together, if the engine limits that.
    pub locals_stack: Option<u32>,
    /// How much one call from the engine may do.
    pub runaway: Runaway,
    /// Entities, the world and the player slots included.
    pub entities: u32,
    /// Slots for precached models. The first is left empty, and the map takes one for each of its parts.
    pub models: u32,
    /// Slots for precached sounds. The first is left empty.
    pub sounds: u32,
    /// Static entities that its client takes.
    pub statics: u32,
    pub light_styles: u32,
    /// Bytes that one frame may write to `MSG_BROADCAST`.
    pub datagram: u32,
    /// Bytes that one frame may write to `MSG_ALL`.
    pub reliable: u32,
    /// Bytes that a map may send to each client that joins.
    pub signon: u32,
}

/// What an engine counts to stop an endless loop, and up to where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runaway {
    /// Every statement.
    Statements(u64),
    /// Jumps that are taken.
    Jumps(u64),
    /// Calls and branches, taken or not.
    Branches(u64),
}
