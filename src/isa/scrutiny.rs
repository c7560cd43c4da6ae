//! The checks that a function gains while a game plays by another engine's rules.

/// What an engine counts to stop an endless loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counted {
    Statements,
    /// Jumps that are taken.
    Jumps,
    /// Jumps, taken or not, with calls and returns.
    Branches,
}

/// The checks that an engine's interpreter makes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checks {
    pub counted: Counted,
    /// The most that one call from the engine may count.
    pub most: u32,
    pub has_only_ids_opcodes: bool,
    pub checks_world_writes: bool,
    pub checks_strings: bool,
    /// Whether a field of what is no entity reads as zero and ignores writes, as does what is no field.
    pub forgives_fields: bool,
    /// Whether a division by zero gives zero.
    pub divides_by_zero: bool,
    /// Whether `if` takes a negative zero for false.
    pub ignores_sign_in_tests: bool,
    /// A field whose assignments are to be noted.
    pub watched_field: Option<u32>,
}

/// [`Checks`], with what they need to know of the VM.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scrutiny {
    pub checks: Checks,
    /// The addresses of the count, of a value below which all pass for entities, and of a vector that nothing reads.
    pub count: u32,
    pub plain_entities: u32,
    pub spare: u32,
    /// Every number below this passes for a field.
    pub plain_fields: u32,
}

/// What [`Service::Referee`](super::ir::Service::Referee) is asked, and about what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Question {
    /// This function begins.
    Enter,
    Leave,
    /// The count has passed its limit.
    Overrun,
    /// This opcode is not one of id's.
    Opcode,
    WorldWrite,
    /// This value is used as a string.
    String,
    /// This value is used as an entity. The answer is whether it is one.
    Entity,
    /// This value is used as a field. The answer is whether it is one.
    Field,
    /// The watched field of this entity is assigned.
    Watched,
}

impl Question {
    /// Each at the position that is its number.
    pub(crate) const ALL: [Self; 9] = {
        use Question::*;
        [Enter, Leave, Overrun, Opcode, WorldWrite, String, Entity, Field, Watched]
    };
}
