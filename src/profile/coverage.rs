//! How often each statement of a progs has run.

use std::sync::Arc;

use crate::analysis::Module;

#[derive(Debug)]
pub(super) struct Coverage {
    pub module: Arc<Module>,
    /// By statement, and by function.
    pub runs: Vec<u64>,
    pub calls: Vec<u64>,
}

impl Coverage {
    /// That of a progs, which goes on from level to level.
    pub fn of<'a>(all: &'a mut Vec<Self>, module: &Arc<Module>) -> &'a mut Self {
        let position = all.iter().position(|coverage| Arc::ptr_eq(&coverage.module, module)).unwrap_or_else(|| {
            let (runs, calls) = (vec![0; module.code().len()], vec![0; module.progs().functions.len()]);
            all.push(Self { module: module.clone(), runs, calls });
            all.len() - 1
        });
        &mut all[position]
    }
}
