//! Brings progs from their files into a VM, and runs their start-up functions.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::functions::Dispatch;
use super::linker::{Body, Definition};
use super::objects::checking;
use super::{Error, Host, Machine, Result, Vm};
use crate::analysis::{Module, SPAWN_PREFIX};
use crate::format::SizeLimits;
use crate::isa::Meaning;
use crate::link::mutator::{Addon, Manifest, Origin};
use crate::link::{ProgsId, Relocation, Sharing};
use crate::load::ProgsFiles;
use crate::text::Shown;
use crate::value::{Func, Str, Type};

/// What `FTE_init` is told the engine's version is.
pub(crate) const ENGINE_VERSION: u32 = 1;
const RANDOM_BUILTIN: u32 = 7;

impl<H: Host> Vm<H> {
    /// [Vets](Self::vet) and [loads](Self::load) an addon that has no manifest.
    pub fn load_addon(&mut self, module: Arc<Module>) -> Result<ProgsId, Error> {
        let addon = Arc::new(Addon::new(module, None, Origin::Listed)?);
        if self.find_loaded(&addon.module).is_none() {
            self.vet(std::slice::from_ref(&addon)).map_err(|refused| refused.error)?;
        }
        self.load(addon)
    }

    /// Makes a new VM ready for a map's entities: runs the game's `init`, loads the addons, creates the world and an
    /// entity for each player, attaches the hooks and runs every `initents`.
    ///
    /// A host that would go on without an addon that fails takes the steps itself: [`init_base`](Self::init_base),
    /// [`vet`](Self::vet), [`load`](Self::load), [`create_world`](super::Machine::create_world) and
    /// [`init_entities`](Self::init_entities).
    pub fn start_game(&mut self, addons: &[Arc<Addon>], players: u32) -> Result<(), Error> {
        if self.entity_count() > 0 {
            return Err(Error::Refused("the game has started already".to_owned()));
        }
        let mut listed = addons.to_vec();
        self.addons.list(&mut listed);
        self.init_base()?;
        self.vet(&listed).map_err(|refused| refused.error)?;
        for addon in listed {
            self.load(addon)?;
        }
        self.create_world(players)?;
        Ok(self.init_entities()?)
    }

    /// Runs the base's `FTE_init` and `init`.
    pub fn init_base(&mut self) -> Result<()> {
        self.init_progs(ProgsId::BASE)
    }

    /// Links a new addon, or the next version of the one with the number `replaced`.
    pub(super) fn link_addon(
        &mut self,
        sharing: Sharing,
        addon: Arc<Addon>,
        replaced: Option<u32>,
    ) -> Result<ProgsId, Error> {
        let mut plan = self.machine.plan.clone();
        let progs = plan.add(&addon, sharing)?;
        let unit = &plan.units()[progs.0 as usize];
        let mut strings = Vec::new();
        for &(_, relocation) in &unit.relocations {
            if let Relocation::String(offset) = relocation {
                strings.push(self.intern_for_good(unit.module.progs().string(offset))?);
            }
        }
        self.machine.plan = plan;
        let number = self.addons.add(progs, addon, replaced);
        self.install(progs, strings);
        let Machine { plan, memory, globals, .. } = &mut **self;
        globals.watch_all(plan, memory, &plan.units()[progs.0 as usize]);
        for earlier in [number - 1, number] {
            if let [Some(earlier), Some(next)] = [earlier, earlier + 1].map(|own| self.addons.loader().numbered(own)) {
                set_progs_number(self, earlier, b"nextaddon", next);
            }
        }
        Ok(progs)
    }

    /// Runs the `FTE_init` and `init` of a progs that the host has linked.
    pub(super) fn init_progs(&mut self, progs: ProgsId) -> Result<()> {
        let previous = self.addons.begin_init(progs);
        self.run_first_init(progs)?;
        call_with_number(self, progs, "init", self.addons.number_of(previous))
    }

    /// Runs the `initents` of one progs.
    pub(super) fn init_entities_of(&mut self, progs: ProgsId) -> Result<()> {
        self.entry_point(progs, "initents").map_or(Ok(()), |function| self.call(function))
    }

    /// The function that spawns a class: the first `spawnfunc_CLASS` of any progs, or else the first `CLASS`.
    /// Any other that it shadows is reported, unless both are mutators' own.
    pub fn spawn_function(&mut self, class: &[u8]) -> Option<Func> {
        [&[SPAWN_PREFIX, class].concat()[..], class].into_iter().find_map(|name| {
            let machine = &self.machine;
            let running = machine.running_progs().iter().map(|&progs| machine.unit(progs));
            let mut defined = running.filter_map(|unit| Some((unit, machine.spawner(unit.id, class, name)?)));
            let (first, function) = defined.next()?;
            let shadowed =
                defined.filter(|&(unit, other)| other != function && machine.function_progs(other) == Some(unit.id));
            let is_mutator = |progs: ProgsId| machine.addon(progs).is_some_and(|loaded| loaded.addon.is_mutator());
            let warnings: Vec<String> = shadowed
                .filter(|(unit, _)| !is_mutator(first.id) || !is_mutator(unit.id))
                .map(|(unit, _)| {
                    let (own, winner) =
                        (unit.module.file_name().escape_debug(), first.module.file_name().escape_debug());
                    format!("the spawn function {} of {own} is shadowed by that of {winner}", Shown(name))
                })
                .collect();
            warnings.into_iter().for_each(|warning| self.warn_once(warning));
            Some(function)
        })
    }

    pub(super) fn run_first_init(&mut self, progs: ProgsId) -> Result<()> {
        self.follow_cvars()?;
        call_with_number(self, progs, "FTE_init", ENGINE_VERSION)
    }

    /// Fills in the globals and functions of the progs that was just added to the plan.
    pub(super) fn install(&mut self, progs: ProgsId, strings: Vec<Str>) {
        let Machine { plan, memory, globals, autocvars, .. } = &mut **self;
        globals.install(plan, memory, progs, strings);
        autocvars.add(memory, &plan.units()[progs.0 as usize]);
        set_progs_number(self, progs, b"thisprogs", progs);
        let (linker, module) = (self.linker.clone(), self.unit(progs).module.clone());
        let resolver = linker.resolver(self.progs()[0].module.game());
        self.machine.functions.push(&mut self.machine.memory, Dispatch::Invalid);
        for index in 1..module.progs().functions.len() as u32 {
            let builtin =
                module.builtin_number(index).map(|number| resolver.resolve(number, module.function_name(index)));
            let dispatch = builtin.map_or(Dispatch::Unlowered, |definition| dispatch_for(self, definition));
            self.machine.functions.push(&mut self.machine.memory, dispatch);
        }
        self.rebind_builtins(progs);
        let draws = || module.code().iter().any(|instruction| matches!(instruction.meaning(), Meaning::Random(..)));
        if self.random_builtin.is_none()
            && draws()
            && let Some(random) = resolver.resolve(RANDOM_BUILTIN, b"random")
        {
            let dispatch = dispatch_for(self, Some(random));
            self.random_builtin = self.add_routine(b"random"[..].into(), dispatch).ok();
        }
    }
}

/// The bits of a number in a declared type.
fn number_as(ty: Type, number: u32) -> u32 {
    if ty == Type::Float { (number as f32).to_bits() } else { number }
}

fn call_with_number<H: Host>(vm: &mut Vm<H>, progs: ProgsId, name: &str, number: u32) -> Result<()> {
    let Some(function) = vm.entry_point(progs, name) else { return Ok(()) };
    let located = vm.machine.plan.locate_function(function);
    let declared = located.and_then(|(unit, index)| Some(unit.module.parameters(index).first()?.declared?.1));
    vm.set_arg(0, number_as(declared.unwrap_or(Type::Float), number));
    vm.call(function)
}

fn dispatch_for<H: Host>(vm: &mut Vm<H>, definition: Option<&Definition<H>>) -> Dispatch {
    let Some(definition) = definition else { return Dispatch::Missing };
    match &definition.body {
        Body::Closure(closure) => {
            let closure = closure.clone();
            vm.builtins.push(if vm.config.strict { checking(definition, closure) } else { closure });
            Dispatch::Builtin(vm.builtins.len() as u32 - 1)
        }
        &Body::Intrinsic(intrinsic) => Dispatch::Intrinsic(intrinsic),
    }
}

fn set_progs_number(machine: &mut Machine, progs: ProgsId, name: &[u8], number: ProgsId) {
    if let Some((symbol, address)) = machine.find_global(progs, name) {
        machine.memory.write(address, number_as(symbol.ty, machine.addons.number_of(number)));
    }
}

impl Module {
    /// Reads and verifies a progs, with the line numbers in the `.lno` file and the manifest in the `.toml` file
    /// beside it, if there are any.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Arc<Self>, Error> {
        let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Arc::new(ProgsFiles::at(name, path.as_ref(), read)?.verify(SizeLimits::default())?))
    }
}

impl Addon {
    /// Reads an addon or a mutator, as [`Module::from_file`] does.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self::of(Module::from_file(path)?, Origin::Listed)?))
    }

    /// Makes an addon of a progs and the text of its manifest.
    pub fn from_module(module: Arc<Module>, manifest: Option<&[u8]>) -> Result<Arc<Self>, Error> {
        let manifest = manifest.map(|text| Manifest::beside(&module, text)).transpose()?;
        Ok(Arc::new(Self::new(module, manifest, Origin::Listed)?))
    }
}

/// Stops one byte past the limit, for the parser to refuse.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let most = SizeLimits::default().progs_bytes() as u64 + 1;
    let outcome = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    outcome.map(|_| bytes).map_err(|cause| Error::File { path: path.to_owned(), cause })
}
