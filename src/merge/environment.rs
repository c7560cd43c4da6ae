//! What a merge is given besides its progs.

use std::sync::Arc;

use crate::analysis::Module;
use crate::check::{FlawOfModel, Levels};
use crate::link::mutator::Builtins;
use crate::target::Target;

type ProgsOrReason = Result<Arc<Module>, String>;

/// What a merge is for, and how it finds things.
#[non_exhaustive]
pub struct Environment<'a> {
    /// The engine to refuse anything else for. Without one, the result has only id's opcodes, and the addons may use
    /// the builtins that any engine has.
    pub target: Option<Target>,
    /// New defaults for the addons' settings, each as the name of a cvar and its value.
    pub settings: &'a [(String, String)],
    /// Which of `check`'s rules are allowed or denied.
    pub levels: Levels,
    /// The standard names of builtins, by which mutators hook them.
    pub builtins: &'a dyn Builtins,
    /// Gives the progs that `addprogs` would load, or why there is none.
    pub find_progs: &'a dyn Fn(&[u8]) -> ProgsOrReason,
    /// Whether the game folders have a file.
    pub has_file: &'a dyn Fn(&str) -> bool,
    pub(crate) has_maps: bool,
    pub(crate) flaw_of_model: FlawOfModel<'a>,
}

impl<'a> Environment<'a> {
    /// No target, and no files.
    pub fn new(builtins: &'a dyn Builtins) -> Self {
        Self {
            target: None,
            settings: &[],
            levels: Levels::default(),
            builtins,
            find_progs: &|_| Err("it is not listed".to_owned()),
            has_file: &|_| false,
            has_maps: true,
            flaw_of_model: &|_| None,
        }
    }
}
