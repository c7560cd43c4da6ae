//! Calls whose arguments linking changes, as the function takes others than its caller was compiled to pass.

/// Where an argument comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Argument {
    /// What is in this position.
    Passed(usize),
    /// This float, and then two zeros.
    Number(f32),
}

/// What happens to a call's arguments once all of them are in their globals.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AdaptedCall {
    /// Each position that is written, in the order of writing.
    pub moves: Vec<(usize, Argument)>,
    /// How many arguments a builtin is told of.
    pub count: u8,
}
