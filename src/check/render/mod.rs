//! Reports as text for people, and as SARIF for tools.

mod sarif;
mod text;

pub use sarif::sarif;
pub use text::Styled;
