//! Starts a VM without a world, on each engine.

use std::sync::Arc;

use multiprogs::analysis::Module;
use multiprogs::builtins::Standalone;
use multiprogs::vm::{Config, Engine, Limits, ProgsId, Result, Vm};

pub const ENGINES: &[Engine] =
    if cfg!(feature = "jit") { &[Engine::Interp, Engine::Jit, Engine::Auto] } else { &[Engine::Interp] };

/// A VM whose world exists.
pub fn start(base: &Arc<Module>, engine: Engine, limits: Limits) -> Vm<Standalone> {
    let mut vm =
        Vm::new(base.clone(), Standalone::linker(), Config { engine, limits, strict: false }, Standalone::default())
            .unwrap();
    vm.create_world(0).unwrap();
    vm
}

/// Calls a function of the base, and gives its result as a float.
pub fn call(vm: &mut Vm<Standalone>, name: &str) -> Result<f32> {
    vm.call(vm.function(ProgsId::BASE, name).unwrap()).map(|()| vm.result())
}
