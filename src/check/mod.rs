//! Says whether addons fit a game and each other, from their files alone.
//!
//! ```
//! use multiprogs::check::{Checker, Library, Verdict};
//! use multiprogs::world::Source;
//!
//! let library = Library::new(vec!["progs/arena".into()])?;
//! let (base, addon) = (Source::File("progs/arena/progs.dat".into()), Source::File("progs/addons/double_damage.dat".into()));
//! assert_eq!(Checker::default().check(&library, &base, &[addon]).verdict, Verdict::Fits);
//! # Ok::<(), multiprogs::world::files::FileError>(())
//! ```

mod checker;
mod context;
mod crossing;
mod files;
mod flow;
mod hook;
mod hook_flags;
mod input;
mod library;
mod loaded;
mod loading;
mod lookup;
mod matrix;
mod merging;
mod reach;
mod rehearsal;
mod report;
mod risks;
mod rule;
mod rules;
pub(crate) mod sarif;
mod search;
mod source;
mod subject;
mod text;
mod trial;
mod types;

pub use checker::Checker;
pub(crate) use input::Input;
pub(crate) use library::Installation;
pub use library::Library;
pub(crate) use merging::{FlawOfModel, for_merging};
pub use report::{Counts, Finding, Location, Report, SourceLine, Verdict};
pub use rule::{Levels, Rule, Selector, Severity, UnknownRule};
pub(crate) use trial::Trial;
