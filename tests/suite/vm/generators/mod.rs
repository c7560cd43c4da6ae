//! Makes programs out of lists of numbers, for property tests and for the fuzzer.

mod typed;
mod untyped;
mod wild;

pub use typed::{NAMED_WORDS, Typed};
pub use untyped::Untyped;
pub use wild::wild_program;

pub const FUNCTIONS: usize = 4;

/// Spends a list of numbers on choices, so that a shorter or smaller list makes a simpler program.
struct Choices(std::vec::IntoIter<u16>);

impl Choices {
    fn below(&mut self, limit: u32) -> u32 {
        u32::from(self.0.next().unwrap_or(0)) % limit
    }

    fn of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize]
    }
}
