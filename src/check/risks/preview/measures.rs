//! What a stretch of code has needed.

/// The most that a stretch has needed of something, and the statement of its own function at which it did.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::check::risks) struct Peak {
    pub amount: u64,
    pub statement: u32,
}

#[derive(Debug, Default)]
pub(in crate::check::risks) struct Measures {
    pub statements: u64,
    pub jumps: u64,
    pub branches: u64,
    /// The statement of its own function at which it last looped.
    pub busiest: u32,
    /// Whether it was still going when it was left, and whether nothing that changes kept it going.
    pub is_unfinished: bool,
    pub is_endless: bool,
    /// The statement of its own function at which an array refused an index.
    pub bad_index: Option<u32>,
    pub depth: Peak,
    /// Words of locals, in a recursion.
    pub locals: Peak,
    pub entities: Peak,
    /// By `MSG_*` number.
    pub bytes: [Peak; 4],
    /// How many short-lived strings were made after one that was then used.
    pub text_age: Peak,
}

impl Peak {
    pub(super) fn raise(&mut self, amount: u64, statement: u32) {
        if amount > self.amount {
            *self = Self { amount, statement };
        }
    }
}
