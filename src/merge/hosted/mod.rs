//! Generates what a host does for `map_entity`, `map_ready`, `impulse` and `death`, and for `persist` and `spawns`.
//!
//! Each part exists only if some mutator uses it. What surrounds a function of the game lies under all its hooks, as in
//! a live game. What surrounds an entry point is seen by the engine alone.

mod deaths;
mod entry_point;
mod impulses;
mod lasting;
mod late_spawns;
mod map_entities;
mod script;

pub(super) use entry_point::EntryPoint;
pub use lasting::Store;
pub(super) use lasting::Stores;
pub(super) use map_entities::MapEntities;

use self::impulses::Impulses;
use self::lasting::Carrier;
use self::script::Script;
use super::assembler::Code;
use super::chains::Chains;
use super::loaders::Loaders;
use super::placer::Placer;
use super::precaches::Precaches;
use super::system::System;
use crate::isa::{RETURN_SLOT, argument_slot};
use crate::link::mutator::{HostEvent, Target};
use crate::value::Type;

/// The events that a merged game raises.
const EVENTS: [HostEvent; 4] = [HostEvent::MapEntity, HostEvent::MapReady, HostEvent::Impulse, HostEvent::Death];

#[derive(Default)]
pub(super) struct Hosted {
    /// Set from the first frame on, if anything needs to know.
    has_loaded: Option<u32>,
    pub map_entities: Option<MapEntities>,
    raise_ready: Option<u32>,
    impulses: Option<Impulses>,
    /// The function that raises `death`, and the variable that says whether a mutator that hooks it is on.
    deaths: Option<(u32, u32)>,
    carrier: Option<Carrier>,
}

impl Hosted {
    pub(super) fn new(placer: &mut Placer, system: &System, chains: &mut Chains, stores: &Stores) -> Self {
        let Some(this) = placer.inputs.base().module.global(b"self").map(|symbol| symbol.slot) else {
            return Self::default();
        };
        let [entity, ready, impulse, death] = EVENTS.map(|event| generate_raising(placer, system, chains, event));
        let needs_flag = entity.is_some() || ready.is_some() || !placer.inputs.late_spawns.is_empty();
        let has_loaded = needs_flag.then(|| placer.image.allocate(1));
        Self {
            has_loaded,
            map_entities: entity.zip(has_loaded).map(|(raise, flag)| MapEntities::new(placer, this, raise, flag)),
            raise_ready: ready,
            impulses: impulse.map(|raise| Impulses::new(&mut placer.image, this, raise)),
            deaths: death.map(|raise| (raise, placer.image.allocate(1))),
            carrier: Carrier::new(placer, this, stores),
        }
    }

    /// It must follow the copying of the game's code, and precede the chains.
    pub(super) fn watch_game(&self, placer: &mut Placer, precaches: Option<&Precaches>) {
        if let Some((raise, is_on)) = self.deaths {
            deaths::watch(placer, raise, is_on);
        }
        if let Some((has_loaded, precaches)) = self.has_loaded.zip(precaches) {
            late_spawns::watch(placer, has_loaded, precaches.modes.is_too_late);
        }
    }

    /// Follows every `init`, and precedes every `initents`.
    pub(super) fn start(&self, placer: &mut Placer, loaders: &Loaders, code: &mut Code) {
        let inputs = placer.inputs;
        if let Some((_, is_on)) = self.deaths {
            let chains = inputs.chains.iter().filter(|chain| chain.target == Target::Host(HostEvent::Death));
            for link in chains.flat_map(|chain| chain.wrappers.iter().chain(&chain.listeners)) {
                let is_loaded = loaders.test_loaded(placer, code, inputs.unit(link.progs));
                code.when(is_loaded, |code| code.copy(Type::Float, placer.image.number(1.0), is_on));
            }
        }
        self.carrier.as_ref().inspect(|carrier| carrier.start(&mut Script::new(&mut placer.image, code)));
    }

    /// A constant with the function to run after the game has called `changelevel`, and every `on__disable` has run.
    pub(super) fn level_end(&self) -> Option<u32> {
        self.carrier.as_ref()?.carry_globals()
    }

    pub(super) fn surrounds(&self, entry: EntryPoint) -> bool {
        let is_own = match entry {
            EntryPoint::StartFrame => self.has_loaded.is_some(),
            EntryPoint::PlayerPreThink | EntryPoint::PlayerPostThink => self.impulses.is_some(),
            _ => false,
        };
        is_own || self.carrier.as_ref().is_some_and(|carrier| carrier.surrounds(entry))
    }

    pub(super) fn before(&self, placer: &mut Placer, code: &mut Code, entry: EntryPoint) {
        let script = &mut Script::new(&mut placer.image, code);
        if let Some(has_loaded) = self.has_loaded.filter(|_| entry == EntryPoint::StartFrame) {
            script.unless(has_loaded, |script| {
                script.assign(has_loaded, 1.0);
                let world = script.image.zeros();
                self.raise_ready.inspect(|&raise| _ = script.call(raise, &[world; 3]));
            });
        }
        self.impulses.inspect(|impulses| impulses.before(script, entry));
        self.carrier.as_ref().inspect(|carrier| carrier.before(script, entry));
    }

    pub(super) fn after(&self, placer: &mut Placer, code: &mut Code, entry: EntryPoint) {
        let script = &mut Script::new(&mut placer.image, code);
        self.impulses.inspect(|impulses| impulses.after(script, entry));
        self.carrier.as_ref().inspect(|carrier| carrier.after(script, entry));
    }
}

/// If an event is hooked, gives a constant with the function that raises it. That takes the event's two arguments and
/// then its `self`, and gives the chain's result.
fn generate_raising(placer: &mut Placer, system: &System, chains: &mut Chains, event: HostEvent) -> Option<u32> {
    let chain = placer.inputs.chains.iter().find(|chain| chain.target == Target::Host(event))?;
    let (dispatcher, mut code) = (chains.reserve_for(&mut placer.image, event), Code::default());
    let (kept, locals) = system.save_context(placer, &mut code);
    for (name, value) in [(&b"self"[..], argument_slot(2)), (b"other", placer.image.zeros())] {
        placer.inputs.base().module.global(name).inspect(|symbol| code.copy(Type::Entity, value, symbol.slot));
    }
    code.call(placer.image.function(dispatcher), chain.arguments);
    code.restore(&kept);
    code.leave_with(RETURN_SLOT);
    let value = placer.image.reserve(format!("raise_{}", event.name()));
    placer.image.define_with_arguments(value, code, 0, locals);
    Some(placer.image.function(value))
}
