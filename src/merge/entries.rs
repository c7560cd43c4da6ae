//! Makes the engine's ways into the game lead to the right code.
//!
//! Every engine finds spawn functions by their names in the function table, and DarkPlaces finds the entry points so
//! too, while a raw hook changes a global. So the name passes to a function that calls through the global, and the
//! function that had it is renamed. Its value stays, and so does that of a `think` which was saved before the hook.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::assembler::Code;
use super::frames;
use super::functions::Copier;
use super::host::{REMOVE, START_FUNCTIONS, WORLD, is_called_by_host, system_globals};
use super::hosted::{EntryPoint, MapEntities};
use super::inputs::{Found, Inputs, Presence};
use super::merger::Merger;
use super::placer::Placer;
use super::system::PARMS;
use crate::analysis::{Module, SPAWN_PREFIX, Symbol, class_of};
use crate::format::Function;
use crate::isa::RETURN_SLOT;
use crate::link::{ProgsId, Unit};
use crate::value::Type;

const LEVEL_END: &[u8] = b"SV_Shutdown";

pub(super) fn has_worldspawn(module: &Module) -> bool {
    [WORLD, &[SPAWN_PREFIX, WORLD].concat()].iter().any(|name| module.global(name).is_some())
}

/// The names that are being handed out.
#[derive(Default)]
pub(super) struct Entries {
    /// The base's functions by name.
    functions: HashMap<Box<[u8]>, Vec<u32>>,
    /// The positions of the definitions of its function globals, by name.
    defs: HashMap<Box<[u8]>, Vec<usize>>,
    /// The entry points that generated code has to see before any hook does, with the base's slots for them.
    intercepted: Vec<(EntryPoint, u32)>,
    /// Further names for function values.
    aliases: Vec<(Vec<u8>, u32)>,
}

impl Entries {
    /// Gives QuakeC its own variable for each entry point that is intercepted. It must precede the copying of code.
    pub(super) fn prepare(merger: &mut Merger) -> Self {
        let needs_frames = frames::has_work(merger);
        let Merger { placer, system, hosted, .. } = merger;
        let (base, progs) = (&placer.inputs.base().module, &placer.image.progs);
        let mut entries = Self::default();
        for function in base.functions().skip(1) {
            entries.functions.entry(base.function_name(function).into()).or_default().push(function);
        }
        for (at, def) in progs.global_defs.iter().enumerate().filter(|(_, def)| def.ty == Type::Function) {
            entries.defs.entry(progs.string(def.name).into()).or_default().push(at);
        }
        for entry in EntryPoint::ALL {
            let is_needed = hosted.surrounds(entry)
                || (entry == EntryPoint::StartFrame && needs_frames)
                || (entry == EntryPoint::ClientConnect && system.has_copies(PARMS));
            if let Some(symbol) = base.global(&entry.name()).filter(|_| is_needed) {
                placer.redirect_entry_point(symbol.slot);
                entries.intercepted.push((entry, symbol.slot));
            }
        }
        entries
    }

    /// Adds the ways in, which keep alive whatever a map may spawn. `startup` holds the function to run first.
    pub(super) fn add_spawn_functions(&mut self, merger: &mut Merger, startup: u32) {
        let (inputs, base) = (merger.placer.inputs, merger.placer.inputs.base());
        let mut classes = BTreeSet::from([WORLD]);
        for unit in inputs.units().skip(1) {
            let names = unit.module.globals().filter(|&(name, symbol)| may_spawn(inputs, unit, name, symbol));
            classes.extend(names.map(|(name, _)| class_of(name)));
        }
        if merger.hosted.map_entities.is_some() {
            let names = MapEntities::classes(inputs).into_iter();
            classes.extend(names.map(class_of));
        }
        classes.retain(|class| !class.is_empty() && !is_called_by_host(class));
        let system: Vec<&[u8]> = system_globals(&base.module).map(|(name, _)| name).collect();
        classes.retain(|class| !system.contains(class));
        let add = |class| self.add_class(merger, class, (class == WORLD).then_some(startup));
        let (taken, placer): (BTreeSet<_>, _) = (classes.into_iter().flat_map(add).collect(), &mut merger.placer);
        // A host that has multiprogs would run these a second time.
        for name in START_FUNCTIONS.map(str::as_bytes) {
            self.rename(placer, name, true);
        }
        for (name, symbol) in base.module.globals().filter(|(_, symbol)| symbol.ty == Type::Function) {
            let is_intercepted = self.intercepted.iter().any(|&(_, slot)| slot == symbol.slot);
            let has_code = |&function: &u32| base.module.has_code(function);
            let is_found = self.functions.get(name).is_some_and(|functions| functions.iter().any(has_code));
            if is_found && !is_intercepted && !taken.contains(name) && placer.survey.is_set_by_name(base, symbol.slot) {
                self.forward(placer, name, Code::default(), symbol.slot, |_, _| ());
            }
        }
    }

    /// Some engines call this function when a level ends without `changelevel`.
    pub(super) fn add_level_end(&mut self, placer: &mut Placer, end: u32) {
        let base = placer.inputs.base();
        let Some(symbol) = base.module.global(LEVEL_END) else {
            return self.aliases.push((LEVEL_END.to_vec(), end));
        };
        let mut code = Code::default();
        code.call(placer.image.function(end), 0);
        if symbol.ty == Type::Function {
            let function = placer.place_symbol(base, symbol);
            code.when(function, |code| code.call(function, 0));
        }
        code.leave();
        self.rename(placer, LEVEL_END, true);
        self.aliases.push((LEVEL_END.to_vec(), placer.image.add("shutdown", code)));
    }

    /// Makes a class lead to the first `spawnfunc_CLASS` that is there, or else the first `CLASS`. Gives the names
    /// that this took from the base.
    fn add_class(&mut self, merger: &mut Merger, class: &[u8], first: Option<u32>) -> Vec<Vec<u8>> {
        let (placer, prefixed) = (&mut merger.placer, [SPAWN_PREFIX, class].concat());
        let base = &placer.inputs.base().module;
        let mut candidates: Vec<Found> = Vec::new();
        for name in [&prefixed, class] {
            let declared =
                placer.inputs.in_order().filter_map(|unit| Some((unit, placer.function_symbol(unit, name)?)));
            candidates.extend(declared.filter(|&found| !placer.inputs.is_multiprogs_builtin(found)));
        }
        let is_certain = |&(unit, symbol): &Found| {
            placer.inputs.of(unit).presence == Presence::Always && !placer.survey.varies(unit, symbol.slot)
        };
        candidates.truncate(candidates.iter().position(is_certain).map_or(usize::MAX, |at| at + 1));
        let winner = candidates.first().copied().filter(is_certain).filter(|_| first.is_none());
        let is_shown = merger.hosted.map_entities.is_some() && first.is_none();
        let mut value = match winner {
            Some((unit, _)) if unit.id == ProgsId::BASE && !is_shown => return Vec::new(),
            Some((unit, symbol)) => placer.initial(unit, symbol.slot).bits(),
            None => choose_spawn_function(merger, class, &candidates, first),
        };
        if let Some(map_entities) = merger.hosted.map_entities.as_mut().filter(|_| is_shown) {
            value = map_entities.stub(&mut merger.placer.image, class, value);
        }
        // A host that looks among the globals would stop at one of this name that is no function.
        let is_hidden = base.global(class).is_some_and(|symbol| symbol.ty != Type::Function);
        let is_prefixed = is_hidden || base.global(&prefixed).is_some();
        let names: Vec<Vec<u8>> = [class.to_vec()].into_iter().chain(is_prefixed.then_some(prefixed)).collect();
        for name in &names {
            self.rename(&mut merger.placer, name, true);
            self.aliases.push((name.clone(), value));
        }
        names
    }

    /// Renames the base's functions of this name, and its global too if a look-up must no longer end there.
    fn rename(&mut self, placer: &mut Placer, name: &[u8], with_global: bool) {
        let functions = self.functions.remove(name).unwrap_or_default();
        let defs = with_global.then(|| self.defs.remove(name)).flatten().unwrap_or_default();
        if !(functions.is_empty() && defs.is_empty()) {
            let renamed = placer.image.unique_name("base", name);
            functions.into_iter().for_each(|function| placer.image.progs.functions[function as usize].name = renamed);
            defs.into_iter().for_each(|at| placer.image.progs.global_defs[at].name = renamed);
        }
    }

    /// Passes a name to a function that runs `code`, calls what one of the base's globals holds, and runs what `after` adds.
    fn forward(
        &mut self,
        placer: &mut Placer,
        name: &[u8],
        mut code: Code,
        slot: u32,
        after: impl FnOnce(&mut Placer, &mut Code),
    ) -> u32 {
        self.rename(placer, name, false);
        let function = placer.storage(placer.inputs.base(), slot);
        code.when(function, |code| code.call(function, 0));
        after(placer, &mut code);
        code.leave_with(RETURN_SLOT);
        let value = placer.image.add("entry", code);
        placer.image.progs.functions[value as usize].name = placer.image.string(name);
        value
    }

    /// Adds what has to wait until every function is in its final form.
    pub(super) fn finish<'a>(mut self, merger: &mut Merger<'a>, copier: &mut Copier<'a>) {
        for (entry, slot) in std::mem::take(&mut self.intercepted) {
            let mut code =
                if entry == EntryPoint::StartFrame { frames::generate(merger, copier) } else { Code::default() };
            let Merger { placer, system, hosted, .. } = merger;
            if entry == EntryPoint::ClientConnect {
                system.publish(placer, &mut code, |name| name.starts_with(PARMS.as_bytes()));
            }
            hosted.before(placer, &mut code, entry);
            let after = |placer: &mut Placer, code: &mut Code| hosted.after(placer, code, entry);
            placer.image.progs.globals[slot as usize] = self.forward(placer, &entry.name(), code, slot, after);
        }
        copier.copy_pending(merger);
        merger.hosted.map_entities.as_ref().inspect(|map_entities| map_entities.finish(&mut merger.placer));
        let placer = &mut merger.placer;
        for (name, value) in self.aliases {
            let name = placer.image.string(&name);
            placer.image.push_function(Function { name, ..placer.image.progs.functions[value as usize] });
        }
    }
}

/// Whether a map could name this global of an addon as a class.
fn may_spawn(inputs: &Inputs, unit: &Unit, name: &[u8], symbol: Symbol) -> bool {
    let function = inputs.function_in(unit, symbol.slot).filter(|_| symbol.ty == Type::Function);
    function.is_some_and(|function| {
        let is_plain = unit.module.has_code(function) && !inputs.of(unit).is_hook(function);
        is_plain && (!unit.module.has_parameters(function) || name.starts_with(SPAWN_PREFIX))
    })
}

fn choose_spawn_function(merger: &mut Merger, class: &[u8], candidates: &[Found], first: Option<u32>) -> u32 {
    let Merger { placer, loaders, precaches, .. } = merger;
    let mut code = Code::default();
    let done = code.label();
    first.inspect(|&first| code.call(first, 0));
    for &(unit, symbol) in candidates {
        let (function, is_loaded) = (placer.place_symbol(unit, symbol), loaders.test_loaded(placer, &mut code, unit));
        code.when(is_loaded, |code| {
            code.when(function, |code| {
                code.call(function, 0);
                code.goto(done);
            });
        });
    }
    if let Some(this) = placer.inputs.base().module.global(b"self").filter(|_| first.is_none()) {
        code.call_with(placer.image.builtin(REMOVE), &[(Type::Entity, this.slot)]);
    }
    code.place(done);
    if let Some(precaches) = precaches.as_ref().filter(|_| first.is_some()) {
        code.call(placer.image.function(precaches.release), 0);
    }
    code.leave_with(RETURN_SLOT);
    placer.image.add([b"spawn_", class].concat(), code)
}
