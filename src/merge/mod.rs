//! Links a game and its addons into one version 6 progs that needs no extension.
//!
//! The base keeps the numbers of its fields, functions and strings, since an optimised one does not say which of its
//! constants hold them, and of its globals while there is room. An addon's code is added as something refers to it, so
//! what is dead never is. What a host does for addons is done by generated functions.
//!
//! `loading`, `inputs` and `survey` say what there is to merge, and `verdicts` what `check` thinks of it.
//! `placer` decides where it goes in the `image`, and `functions`
//! copies the code. Most other modules each generate one of the things that a host would do. `build` gives the order.
//!
//! ```
//! use std::sync::Arc;
//! use multiprogs::analysis::Module;
//! use multiprogs::builtins::Standalone;
//! use multiprogs::link::mutator::{Addon, Origin};
//! use multiprogs::merge::{Environment, merge};
//!
//! let load = |path: &str| -> Result<_, Box<dyn std::error::Error>> {
//!     Ok(Arc::new(Module::load(path, &std::fs::read(path)?, None)?))
//! };
//! let (game, linker) = (load("progs/arena/progs.dat")?, Standalone::linker());
//! let addon = Addon::new(load("progs/addons/double_damage.dat")?, None, Origin::Listed)?;
//! let merged = merge(game.clone(), vec![addon], &Environment::new(&linker.resolver(game.game())))?;
//! assert!(merged.report.engines.iter().all(|engine| engine.obstacle.is_none()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adoption;
mod arguments;
mod assembler;
mod assets;
mod chains;
mod engines;
mod entries;
mod environment;
mod error;
mod events;
mod externs;
mod frames;
mod functions;
mod host;
mod hosted;
mod image;
mod inputs;
mod layout;
mod lending;
mod loaders;
mod loading;
mod lookup;
mod merger;
mod model_numbers;
mod numbering;
mod placer;
mod precaches;
mod report;
mod saves;
mod settings;
mod slow_arrays;
mod strays;
mod survey;
mod switches;
mod system;
mod verdicts;
mod world_fields;

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;

pub use assets::Asset;
pub use engines::{Fit, Size};
pub use environment::Environment;
pub use error::{MergeError, Refusal};
pub use hosted::Store;
pub use report::Report;
pub use settings::Setting;
pub use switches::{Switch, Switches};

use crate::analysis::{Module, Usage};
use crate::check::Levels;
use crate::isa::RESERVED_SLOTS;
use crate::link::mutator::Addon;
use crate::target::Target;
use crate::text::Shown;
use crate::world::files::GameFiles;
use crate::world::{self, Source};
use engines::Compatibility;
use entries::Entries;
use error::Diagnostics;
use functions::Copier;
use hosted::Stores;
use image::Image;
use inputs::Inputs;
use loading::Loaded;
use merger::Merger;
use placer::Placer;
use settings::Settings;
use survey::Survey;
use switches::is_spare;
use system::PARMS;
use verdicts::Verdicts;

/// What is asked of a merge whose progs are still to be read. Each field is as in [`Environment`].
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct Options {
    pub target: Option<Target>,
    pub settings: Vec<(String, String)>,
    pub levels: Levels,
}

impl Options {
    /// Reads a game and its addons, and [merges](merge) them. Of the game folders, later ones win.
    pub fn merge_from(&self, folders: &[PathBuf], base: &Source, addons: &[Source]) -> Result<Merged, MergeError> {
        let mut files = GameFiles::default();
        let opened = folders.iter().try_for_each(|folder| files.add_folder(folder));
        opened.map_err(|error| MergeError::Unreadable(Box::new(error.into())))?;
        self.merge(&files, base, addons)
    }

    pub(crate) fn merge(&self, files: &GameFiles, base: &Source, addons: &[Source]) -> Result<Merged, MergeError> {
        let unreadable = |error| MergeError::Unreadable(Box::new(error));
        let (base, linker) = (base.module(files).map_err(unreadable)?, world::linker());
        let addons = addons.iter().map(|source| source.addon(files)).collect::<Result<_, _>>().map_err(unreadable)?;
        let environment = Environment {
            target: self.target,
            settings: &self.settings,
            levels: self.levels.clone(),
            builtins: &linker.resolver(base.game()),
            find_progs: &|name| Source::InGame(name.to_vec()).module(files).map_err(|error| error.to_string()),
            has_file: &|name| files.contains(name.as_bytes()),
            has_maps: !files.names_in(b"maps/").is_empty(),
            flaw_of_model: &|name| world::flaw_of_model(files, name),
        };
        merge(base, addons, &environment)
    }
}

/// A game and its addons as one progs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The contents of the file.
    pub bytes: Vec<u8>,
    /// What went into it, and where it runs.
    pub report: Report,
    /// What was merged as asked, and is probably not what its author meant.
    pub warnings: Vec<String>,
}

/// Merges a game with its addons, which then behave as they do when a host loads them in this order.
pub fn merge(base: Arc<Module>, addons: Vec<Addon>, environment: &Environment) -> Result<Merged, MergeError> {
    let loaded = Loaded::of(&base, addons, environment)?;
    let (inputs, &Environment { target, settings, .. }) = (Inputs::new(&loaded, environment.builtins)?, environment);
    // The rules take twice as long as the joining, which needs their verdicts only near its end.
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let joining = scope.spawn(move || join(&inputs, target, settings, || receiver.recv().unwrap_or_default()));
        _ = sender.send(Verdicts::of(&loaded, environment));
        joining.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

/// Tells whether [`merge`] could express these addons, for a caller that applies `check`'s rules itself.
pub(crate) fn attempt(base: Arc<Module>, addons: Vec<Addon>, environment: &Environment) -> Result<(), MergeError> {
    let inputs = Inputs::new(&Loaded::of(&base, addons, environment)?, environment.builtins)?;
    join(&inputs, environment.target, environment.settings, Verdicts::default).map(drop)
}

fn join(
    inputs: &Inputs,
    target: Option<Target>,
    given: &[(String, String)],
    verdicts: impl FnOnce() -> Verdicts,
) -> Result<Merged, MergeError> {
    let (base, mut warnings) = (&inputs.base().module, inputs.warnings.clone());
    if !inputs.units().any(|unit| entries::has_worldspawn(&unit.module)) {
        return Err(MergeError::NoWorldspawn { file: base.file_name().escape_debug().to_string() });
    }
    let survey = Survey::of(inputs);
    let stores = Stores::choose(&survey, target, &mut warnings)?;
    let switches = Switches::choose(inputs, |cvar| stores.takes(cvar), &mut warnings)?;
    let settings = Settings::of(inputs, target, given, &mut warnings)?;
    let makes_cvars = stores.listed.iter().any(|store| !store.name.starts_with(PARMS) && !is_spare(&store.name));
    let attempt = |kept| {
        let compatibility = Compatibility::new(inputs, target, makes_cvars)?;
        let merger = Merger::new(Placer::new(&survey, kept), &settings, &stores);
        Ok::<_, MergeError>(build(merger, compatibility, switches.as_ref()))
    };
    let (mut merger, mut compatibility) = attempt(base.padded_slots())?;
    let fits = |merger: &Merger| merger.placer.image.progs.globals.len() <= compatibility.room_for_globals();
    if !fits(&merger) && can_be_packed(base) {
        let packed = attempt(base.system_slots())?;
        if fits(&packed.0) || compatibility.sizes(&merger.placer.image.progs).is_err() {
            (merger, compatibility) = packed;
        }
    }
    let (is_packed, Image { progs, overlong, .. }) = (merger.placer.is_packed(inputs.base()), merger.placer.image);
    // All that takes time comes before the wait for the verdicts.
    let (bytes, assets, verdicts) = (progs.to_bytes(), assets::of(inputs), verdicts());
    let Diagnostics { mut refusals, warnings: of_code, .. } = merger.diagnostics;
    refusals.extend(verdicts.refusals());
    warnings.extend(of_code.into_iter().chain(verdicts.warnings()));
    if !refusals.is_empty() {
        refusals.sort_by_key(|Refusal { location, .. }| (location.file.clone(), location.statement));
        return Err(MergeError::Inexpressible(refusals));
    }
    if let Some(function) = overlong.map(|value| progs.functions[value as usize]) {
        return Err(MergeError::LongJump { function: Shown(progs.string(function.name)).to_string() });
    }
    let (sizes, engines) = (compatibility.sizes(&progs)?, compatibility.fits(&progs, &verdicts));
    let files = inputs.units().map(|unit| unit.module.file_name().to_owned()).collect();
    let (target, settings, stores) = (target.map(Target::name), settings.listed.clone(), stores.listed.clone());
    let report = Report { files, target, sizes, is_packed, switches, settings, stores, assets, engines };
    Ok(Merged { bytes: bytes?, report, warnings })
}

/// Whether a game reaches its globals only through operands, which can be changed, and the engine's are known.
fn can_be_packed(base: &Module) -> bool {
    (RESERVED_SLOTS..base.padded_slots()).contains(&base.system_slots())
        && base.code().iter().all(|instruction| instruction.opcode.is_vanilla())
        && (0..base.slot_count()).all(|slot| !base.usage(slot).contains(Usage::ADDRESSED))
}

fn build<'a>(
    mut merger: Merger<'a>,
    compatibility: Compatibility<'a>,
    switches: Option<&Switches>,
) -> (Merger<'a>, Compatibility<'a>) {
    let (inputs, mut copier) = (merger.placer.inputs, Copier::new(compatibility));
    merger.placer.offer_base_constants();
    merger.placer.place_base_names();
    copier.copy_pending(&mut merger);
    merger.placer.place_autocvars(&mut merger.diagnostics.warnings);
    let mut entries = Entries::prepare(&mut merger);
    let chains = merger.chains.prepare(&mut merger.placer, &mut merger.diagnostics);

    for function in inputs.base().module.functions().skip(1) {
        copier.copy_function(&mut merger, inputs.base(), function, function);
    }
    merger.hosted.watch_game(&mut merger.placer, merger.precaches.as_ref());
    for chain in &chains {
        chain.function_values(&mut merger.placer);
        copier.copy_pending(&mut merger);
        merger.chains.generate(&mut merger.placer, &merger.system, chain);
    }
    let startup = events::generate_startup(&mut merger, switches);
    entries.add_spawn_functions(&mut merger, startup);
    copier.copy_pending(&mut merger);

    if let Some(end) = events::generate_level_end(&mut merger) {
        copier.copy_pending(&mut merger);
        let function = merger.placer.image.function(end);
        events::wrap_changelevel(&mut merger.placer, function);
        entries.add_level_end(&mut merger.placer, end);
    }
    merger.hosted.level_end().inspect(|&end| events::wrap_changelevel(&mut merger.placer, end));
    merger.system.wrap_builtins(&mut merger.placer);
    merger.precaches.as_ref().inspect(|precaches| precaches.wrap_builtins(&mut merger.placer));
    entries.finish(&mut merger, &mut copier);
    merger.settings.set_defaults(&mut merger.placer);
    merger.placer.image.finish();
    (merger, copier.compatibility)
}
