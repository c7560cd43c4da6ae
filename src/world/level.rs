//! The state that ends with a level.

use std::sync::Arc;

use super::areas::Areas;
use super::assets::Assets;
use super::bots::{Ground, Planner};
use super::collision::Scratch;
use super::family::Family;
use super::field::Layout;
use super::globals::Globals;
use super::loaded_map::LoadedMap;
use super::map::{HullCache, LeafSet, Map};
use super::physics::{Conventions, Pushers};
use super::referee::Referee;
use crate::value::Vec3;

pub(super) const LIGHT_STYLES: usize = 64;
/// What a level's clock shows while it spawns.
pub(super) const START_TIME: f64 = 1.0;

/// The state that ends with a level.
pub struct Level {
    pub(super) name: Vec<u8>,
    pub(super) map: Arc<Map>,
    pub(super) family: Family,
    pub(super) time: f64,
    /// The length of the current frame, or of the current command.
    pub(super) frame_time: f64,
    pub(super) areas: Areas,
    pub(super) assets: Assets,
    pub(super) light_styles: Vec<Vec<u8>>,
    pub(super) check_client: CheckClient,
    /// The map that the game has asked to go on to.
    pub(super) next_map: Option<Vec<u8>>,
    /// An addon's fault has cut a spawn function short, so the level is to start again without it.
    pub(super) must_restart: bool,
    pub(super) referee: Option<Box<Referee>>,
    // The rest can be worked out again from the map, the progs and the entities.
    pub(super) hull_cache: HullCache,
    pub(super) planner: Planner,
    pub(super) layout: Layout,
    pub(super) globals: Globals,
    pub(super) conventions: Conventions,
    pub(super) pushers: Pushers,
    pub(super) scratch: Scratch,
}

/// The one player whom `checkclient` offers to monsters for now.
#[derive(Clone, Debug, Default)]
pub(super) struct CheckClient {
    /// The number of its entity, when it was chosen, and where its eyes were then.
    pub player: u32,
    pub since: f64,
    pub eyes: Vec3,
    /// What can be seen from there, once a monster has asked.
    pub seen: Option<LeafSet>,
}

impl Level {
    pub(super) fn new(LoadedMap { name, map, entities }: &LoadedMap, family: Family) -> Self {
        Self {
            name: name.clone(),
            map: map.clone(),
            family,
            time: START_TIME,
            frame_time: 0.0,
            areas: Areas::new(map.world().bounds),
            assets: Assets::new(name, map),
            light_styles: vec![Vec::new(); LIGHT_STYLES],
            check_client: CheckClient::default(),
            next_map: None,
            must_restart: false,
            referee: None,
            hull_cache: HullCache::new(map),
            planner: Planner::new(Ground::new(map, entities)),
            layout: Layout::EMPTY,
            globals: Globals::default(),
            conventions: Conventions::default(),
            pushers: Pushers::default(),
            scratch: Scratch::default(),
        }
    }

    /// The map's name, without folder or extension.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Seconds on the game's clock, which starts at 1.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The names of the models by their numbers. Number 1 is the map, and its doors and lifts follow.
    pub fn models(&self) -> &[Vec<u8>] {
        self.assets.model_names.list()
    }

    /// The names of the sounds by their numbers, without the `sound/` in front.
    pub fn sounds(&self) -> &[Vec<u8>] {
        self.assets.sound_names.list()
    }

    /// The pattern of each light style.
    pub fn light_styles(&self) -> &[Vec<u8>] {
        &self.light_styles
    }

    /// Whether the entity with this number can be met.
    #[cfg(feature = "internals")]
    #[doc(hidden)]
    pub fn is_linked(&self, number: u32) -> bool {
        self.areas.link_of(number).is_some()
    }

    pub(crate) fn is_rerelease(&self) -> bool {
        self.conventions.is_rerelease
    }

    /// What puts back all that builtins can change. The pattern names every field, so that none is forgotten.
    pub(super) fn checkpoint(&self) -> impl FnOnce(&mut Self) + use<> {
        #[rustfmt::skip]
        let Self {
            areas, assets, light_styles, check_client, next_map,
            name: _, map: _, family: _, time: _, frame_time: _, must_restart: _, referee: _,
            hull_cache: _, planner: _, layout: _, globals: _, conventions: _, pushers: _, scratch: _,
        } = self;
        let kept = (areas.clone(), assets.clone(), light_styles.clone(), check_client.clone(), next_map.clone());
        move |level| (level.areas, level.assets, level.light_styles, level.check_client, level.next_map) = kept
    }

    pub(crate) fn map(&self) -> &Map {
        &self.map
    }

    pub(crate) fn assets(&self) -> &Assets {
        &self.assets
    }

    pub(crate) fn family(&self) -> Family {
        self.family
    }
}
