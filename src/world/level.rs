//! The state that ends with a level.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::areas::Areas;
use super::assets::Assets;
use super::bots::{Ground, Planner};
use super::clients::Client;
use super::collision::Hit;
use super::field::Layout;
use super::globals::Globals;
use super::map::{LeafSet, Map, Shortcuts};
use super::physics::Conventions;
use super::settings::Stage;
use crate::value::{Entity, Vec3};

/// How many light styles a client knows.
pub const LIGHT_STYLES: usize = 64;
/// What a level's clock shows while it spawns.
pub(super) const START_TIME: f64 = 1.0;

/// The state that ends with a level.
pub struct Level {
    /// The map's name, without folder or extension.
    pub name: Vec<u8>,
    /// The map.
    pub map: Arc<Map>,
    /// Seconds on the game's clock, which starts at 1.
    pub time: f64,
    /// The length of the current frame.
    pub frame_time: f64,
    /// Whether the game follows QuakeWorld's rules rather than NetQuake's.
    pub quakeworld: bool,
    /// Where the entities are.
    pub areas: Areas,
    /// The models and sounds in use.
    pub assets: Assets,
    /// The flicker pattern of each light style.
    pub light_styles: Vec<Vec<u8>>,
    /// The player whom monsters currently look for.
    pub watch: Watch,
    /// The map that the game has asked to go on to.
    pub next_map: Option<Vec<u8>>,
    /// Whether an addon's fault has cut a spawn function short, so that the level must start again without it.
    pub(super) is_spoilt: bool,
    /// The players of a loaded game who wait for a remote client in their slot.
    pub(super) awaited: BTreeMap<usize, Client>,
    pub(super) shortcuts: Shortcuts,
    pub(super) planner: Planner,
    pub(super) layout: Layout,
    /// How many fields the progs had when `layout` was found.
    pub(super) field_count: usize,
    pub(super) globals: Globals,
    pub(super) conventions: Conventions,
    /// Sorted pairs of a `groundentity` other than the world, and the number of an entity that began the frame with it.
    pub(super) riders: Vec<(Entity, u32)>,
    pub(super) spare: Spare,
}

/// `checkclient` offers monsters one player at a time.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// That player's entity number.
    pub player: u32,
    /// When it was chosen.
    pub since: f64,
    /// Where its eyes were then.
    pub eyes: Vec3,
    /// What can be seen from there, once a monster has asked.
    pub(super) seen: Option<LeafSet>,
}

/// Lists that are empty between uses and kept for their memory.
#[derive(Default)]
pub(super) struct Spare {
    pub obstacles: Vec<u32>,
    /// These two begin with an entity's [rank](Areas::rank).
    pub hits: Vec<((u32, u64), Hit)>,
    pub triggers: Vec<((u32, u64), u32)>,
    pub nearby: Vec<u32>,
    /// Bodies that a pusher has moved, with the origin and yaw that they had.
    pub carried: Vec<(Entity, Vec3, f32)>,
}

impl Level {
    pub(super) fn new(stage: &Stage, quakeworld: bool) -> Self {
        let (name, map) = (&stage.name, stage.map.clone());
        Self {
            name: name.clone(),
            time: START_TIME,
            frame_time: 0.0,
            quakeworld,
            areas: Areas::new(map.world().bounds),
            assets: Assets::new(name, &map),
            light_styles: vec![Vec::new(); LIGHT_STYLES],
            watch: Watch::default(),
            next_map: None,
            is_spoilt: false,
            awaited: BTreeMap::new(),
            shortcuts: Shortcuts::new(&map),
            planner: Planner::new(Ground::new(&map, &stage.entities)),
            layout: Layout::EMPTY,
            field_count: 0,
            globals: Globals::default(),
            conventions: Conventions::default(),
            riders: Vec::new(),
            spare: Spare::default(),
            map,
        }
    }
}
