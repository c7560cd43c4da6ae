//! A ready-made host without a world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Channel, Services, State, register};
use crate::analysis::Module;
use crate::text::Shown;
use crate::value::Entity;
use crate::vm::{Host, Linker};

/// How much of each kind of text is kept. What comes later is dropped, until the embedder takes some away.
const MAX_COLLECTED_BYTES: usize = 64 << 20;
/// How many of the first warnings are kept, and at least how many of the latest.
const KEPT_WARNINGS: usize = 1000;

/// A host for QuakeC that needs no map or players. It collects what the QuakeC prints and asks of the console.
///
/// ```
/// use std::sync::Arc;
/// use multiprogs::{analysis::Module, builtins::Standalone, vm::{Config, ProgsId, Vm}};
///
/// let file = std::fs::read("tests/fixtures/builtins/strings.dat")?;
/// let module = Arc::new(Module::load("strings.dat", &file, None)?);
/// let mut vm = Vm::new(module, Standalone::linker(), Config::default(), Standalone::default())?;
/// vm.create_world(0)?;
/// vm.call(vm.function(ProgsId::BASE, "worldspawn").ok_or("no worldspawn")?)?;
/// assert!(vm.host.printed.starts_with(b"> ftos"));
/// assert_eq!(vm.host.commands, b"quit\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Standalone {
    /// The cvars, the random generator and the data folder.
    pub state: State,
    /// What has been printed, as raw Quake text.
    pub printed: Vec<u8>,
    /// What `localcmd` has queued. Nothing runs it.
    pub commands: Vec<u8>,
    /// The VM's warnings. Of more than a few thousand, the first and the latest are kept.
    pub warnings: Vec<String>,
    /// The progs that `addprogs` can load, by the name that it is given.
    pub addons: BTreeMap<Vec<u8>, Arc<Module>>,
}

impl Standalone {
    /// A linker with every builtin that needs no world.
    pub fn linker() -> Arc<Linker<Self>> {
        let mut linker = Linker::new();
        register(&mut linker);
        Arc::new(linker)
    }
}

impl Host for Standalone {
    fn warn(&mut self, message: &str) {
        if self.warnings.len() >= 3 * KEPT_WARNINGS {
            self.warnings.drain(KEPT_WARNINGS..2 * KEPT_WARNINGS);
        }
        self.warnings.push(message.to_owned());
    }

    fn find_progs(&mut self, name: &[u8]) -> Result<Arc<Module>, String> {
        self.addons.get(name).cloned().ok_or_else(|| format!("the host has no addon named {}", Shown(name)))
    }

    fn checkpoint(&self) -> Box<dyn FnOnce(&mut Self)> {
        let (restore_state, queued) = (self.state.checkpoint(), self.commands.len());
        Box::new(move |host| {
            host.commands.truncate(queued);
            restore_state(&mut host.state).iter().for_each(|failure| host.warn(failure));
        })
    }

    fn checkpoint_cost(&self) -> usize {
        self.state.checkpoint_cost()
    }

    fn forget_entities(&mut self, is_gone: &dyn Fn(Entity) -> bool) {
        self.state.forget_entities(is_gone);
    }
}

impl Services for Standalone {
    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn print(&mut self, _: Channel, text: &[u8]) {
        collect(&mut self.printed, text);
    }

    fn queue_command(&mut self, text: &[u8]) {
        collect(&mut self.commands, text);
    }
}

fn collect(collected: &mut Vec<u8>, text: &[u8]) {
    collected.extend_from_slice(&text[..text.len().min(MAX_COLLECTED_BYTES.saturating_sub(collected.len()))]);
}
