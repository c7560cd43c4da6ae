//! Finds what a game and its addons do that some engine does not survive, or gets wrong.
//!
//! A [`Risk`] is found once, for all engines. Its chance tells where it can happen, and the engines' own
//! [table](crate::target::rules) what comes of it there.

mod arguments;
mod cvars;
mod endless;
mod entities;
mod files;
mod late;
mod limits;
mod numbers;
mod order;
mod physics;
mod precaches;
mod preview;
mod risk;
mod strings;
mod untested;

pub(super) use risk::Risk;

use self::risk::Risks;
use super::files::Files;
use super::flow::Flow;
use super::loaded::Loaded;

pub(super) fn find<'a>(flow: &Flow<'a>, loaded: &Loaded<'a>, files: &dyn Files) -> Vec<Risk> {
    let mut risks = Risks::new(flow, loaded);
    late::find(&mut risks);
    files::find(&mut risks, files);
    [arguments::find, entities::find, physics::find, strings::find, cvars::find, limits::find, endless::find]
        .iter()
        .for_each(|find| find(&mut risks));
    risks.found
}
