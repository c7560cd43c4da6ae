//! Finds the files that spawn functions need, by running them in a VM of their own that has no world.
//!
//! Games name files through fields, helpers and tables, which only running them follows. Nothing that they do there
//! reaches the real game, and the answer depends on the progs alone.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::{Standalone, register};
use crate::analysis::{Module, class_of};
use crate::link::ProgsId;
use crate::link::mutator::spawns::{LateSpawn, PRECACHE_MODEL, PRECACHE_SOUND};
use crate::sync::locked;
use crate::value::{Entity, Func, Str, Vec3};
use crate::vm::{Config, Engine, Limits, Linker, Vm};

const SET_MODEL: (u32, &str) = (3, "setmodel");
/// No engine's precache lists are longer, and none takes a longer name.
const MAX_FILES: usize = 4096;
const MAX_NAME_BYTES: usize = 63;
/// How many statements a call may run, and how many calls are made.
const CALL_BUDGET: u64 = 200_000;
const MAX_CALLS: usize = 1 << 14;
/// How often a class is spawned plainly, since it may choose its looks at random.
const DRAWS: usize = 12;
/// The bits of `spawnflags` that are the game's. The others leave an entity out of a skill or of deathmatch.
const FLAG_BITS: [std::ops::Range<u32>; 2] = [0..8, 12..24];

/// Files to precache.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub models: BTreeSet<Vec<u8>>,
    pub sounds: BTreeSet<Vec<u8>>,
}

/// One thing that differs from a plain entity in a single-player game.
#[derive(Clone, Copy)]
enum Variation {
    Plain,
    Flags(u32),
    WorldType(f32),
    /// A cvar, and the global of that name.
    Rule(&'static str, f32),
}

/// What some spawn functions of a game precache, under any single spawnflag, skill, mode or type of world.
pub(crate) fn needs(game: &Arc<Module>, spawns: &[LateSpawn]) -> Needs {
    let noted = Arc::default();
    let stage = (!spawns.is_empty()).then(|| Stage::new(game, &noted)).flatten();
    let Some(mut stage) = stage else { return Needs::default() };
    // A game may precache in `worldspawn` only in deathmatch, or only outside it, as for its monsters.
    stage.spawn_world(1.0);
    let mut always: Needs = std::mem::take(&mut *locked(&noted));
    stage.spawn_world(0.0);
    always.models.retain(|name| locked(&noted).models.contains(name));
    always.sounds.retain(|name| locked(&noted).sounds.contains(name));
    let calls = variations().flat_map(|variation| spawns.iter().map(move |spawn| (spawn.function, variation)));
    calls.take(MAX_CALLS).for_each(|(function, variation)| stage.spawn(function, variation));
    let needs: Needs = std::mem::take(&mut *locked(&noted));
    Needs { models: &needs.models - &always.models, sounds: &needs.sounds - &always.sounds }
}

fn variations() -> impl Iterator<Item = Variation> {
    let rules = [("skill", 0.0), ("skill", 2.0), ("skill", 3.0), ("coop", 1.0), ("deathmatch", 1.0)];
    std::iter::repeat_n(Variation::Plain, DRAWS)
        .chain(FLAG_BITS.into_iter().flatten().map(|bit| Variation::Flags(1 << bit)))
        .chain([1.0, 2.0].map(Variation::WorldType))
        .chain(rules.map(|(name, value)| Variation::Rule(name, value)))
}

struct Stage(Vm<Standalone>);

impl Stage {
    fn new(game: &Arc<Module>, noted: &Arc<Mutex<Needs>>) -> Option<Self> {
        let limits = Limits { loop_budget: CALL_BUDGET, ..Limits::default() };
        let config = Config { engine: Engine::Interp, limits, ..Config::default() };
        let mut stage = Self(Vm::new(game.clone(), Arc::new(linker(game, noted)), config, Standalone::default()).ok()?);
        stage.0.create_world(1).ok()?;
        stage.0.set_time(1.0);
        for (name, value) in [("skill", 1.0), ("registered", 1.0), ("pr_checkextension", 0.0)] {
            stage.set_rule(name, value);
        }
        Some(stage)
    }

    fn spawn_world(&mut self, deathmatch: f32) {
        self.set_rule("deathmatch", deathmatch);
        if let Some(function) = self.0.spawn_function(b"worldspawn") {
            self.call(function, Entity::WORLD);
        }
    }

    fn spawn(&mut self, index: u32, variation: Variation) {
        let Ok(entity) = self.0.spawn() else { return };
        let function = self.0.unit(ProgsId::BASE).function(index);
        let name = self.0.function_name(function).to_vec();
        let class = self.0.intern(class_of(&name)).unwrap_or_default();
        self.0.field("classname").into_iter().for_each(|field| self.0.set(entity, field, class));
        let usual = self.vary(entity, variation);
        self.call(function, entity);
        self.vary(entity, usual);
        self.0.remove(entity);
    }

    /// Gives what undoes it.
    fn vary(&mut self, entity: Entity, variation: Variation) -> Variation {
        let mut set =
            |entity, name, value: f32| self.0.field(name).into_iter().for_each(|own| self.0.set(entity, own, value));
        match variation {
            Variation::Plain => {}
            Variation::Flags(flags) => set(entity, "spawnflags", flags as f32),
            Variation::WorldType(kind) => {
                set(Entity::WORLD, "worldtype", kind);
                return Variation::WorldType(0.0);
            }
            Variation::Rule(name, value) => return Variation::Rule(name, self.set_rule(name, value)),
        }
        Variation::Plain
    }

    /// Gives the value that it had.
    fn set_rule(&mut self, name: &str, value: f32) -> f32 {
        let before = self.0.host.state.cvars.value_of(name);
        self.0.host.state.cvars.set(name, value.to_string()).ok();
        self.0.global(ProgsId::BASE, name).into_iter().for_each(|global| self.0.write(global, value));
        before
    }

    /// A spawn function may well fail without a map. What it had precached by then still counts.
    fn call(&mut self, function: Func, this: Entity) {
        self.0.set_this(this);
        self.0.call(function).ok();
        self.0.host.printed.clear();
    }
}

/// The builtins that need a world give zero, and those that name files note them.
fn linker(game: &Module, noted: &Arc<Mutex<Needs>>) -> Linker<Standalone> {
    let mut linker = Linker::new();
    register(&mut linker);
    let resolver = linker.resolver(game.game());
    let declared = game.functions().filter_map(|own| Some((game.builtin_number(own)?, game.function_name(own))));
    let missing: Vec<_> = declared.filter(|&(number, name)| resolver.resolve(number, name).is_none()).collect();
    for (number, name) in missing {
        linker.func(number, &String::from_utf8_lossy(name), |_: &mut Vm<Standalone>| Ok(Vec3::ZERO));
    }
    let models = PRECACHE_MODEL.into_iter().chain([SET_MODEL]).map(|builtin| (builtin, true));
    for (builtin @ (number, name), is_model) in models.chain(PRECACHE_SOUND.map(|builtin| (builtin, false))) {
        let noted = Arc::clone(noted);
        linker.builtin(number, name, move |vm| {
            let (name, mut needs): (Str, _) = (vm.arg(usize::from(builtin == SET_MODEL)), locked(&noted));
            let (file, files) = (vm.string(name), if is_model { &mut needs.models } else { &mut needs.sounds });
            // A name that starts with `*` is one of the map's own models.
            if matches!(file, [b'!'..=b')' | b'+'.., ..]) && file.len() <= MAX_NAME_BYTES && files.len() < MAX_FILES {
                files.insert(file.to_vec());
            }
            vm.set_result(name);
            Ok(())
        });
    }
    linker
}
