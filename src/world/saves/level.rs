//! The level in a save: its map, its clock, what it has loaded, and where its entities are linked.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::error::SaveError;
use crate::text::Shown;
use crate::value::Vec3;
use crate::vm::{RestoreError, ensure};
use crate::world::areas::Presence;
use crate::world::entity_text::EntityText;
use crate::world::events::{Events, Static};
use crate::world::level::{CheckClient, LIGHT_STYLES};
use crate::world::loaded_map::LoadedMap;
use crate::world::{Bounds, Game, Level, Server};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedLevel {
    map: BString,
    /// The entities that it started with, for a restart.
    entities: Vec<EntityText>,
    time: f64,
    frame_time: f64,
    next_map: Option<BString>,
    /// Each entity that is linked, the longest linked first, and the two corners of its box.
    links: Vec<(u32, Presence, Vec3, Vec3)>,
    /// How many of the models are the map's own, the empty one included.
    map_models: usize,
    models: Vec<BString>,
    sounds: Vec<BString>,
    effects: Vec<BString>,
    light_styles: Vec<BString>,
    /// The player whom monsters look for, since when, and where its eyes were.
    #[serde(rename = "watch")]
    check_client: (u32, f64, Vec3),
    sign_on: BString,
    #[serde(rename = "fixtures")]
    statics: Vec<Static>,
}

impl SavedLevel {
    /// The patterns name every field, so that none is forgotten.
    pub(super) fn of(level: &Level, events: &Events, loaded: &LoadedMap) -> Self {
        #[rustfmt::skip]
        let Level {
            name, map, time, frame_time, areas, assets, light_styles, check_client, next_map, family: _, must_restart: _, referee: _,
            hull_cache: _, planner: _, layout: _, globals: _, conventions: _, pushers: _, scratch: _,
        } = level;
        let Events { sign_on, statics, everyone: _, players: _, sprites: _, multicast: _ } = events;
        let CheckClient { player, since, eyes, seen: _ } = *check_client;
        let text = |text: &Vec<u8>| BString::from(&text[..]);
        let [models, sounds, effects] = assets.names().map(|names| names.list().iter().map(text).collect());
        let links = areas.links().into_iter().map(|(number, it)| (number, it.presence, it.bounds.min, it.bounds.max));
        Self {
            map: text(name),
            entities: loaded.entities.to_vec(),
            time: *time,
            frame_time: *frame_time,
            next_map: next_map.as_ref().map(text),
            links: links.collect(),
            map_models: 1 + map.models().len(),
            models,
            sounds,
            effects,
            light_styles: light_styles.iter().map(text).collect(),
            check_client: (player, since, eyes),
            sign_on: sign_on.written().into(),
            statics: statics.clone(),
        }
    }

    pub(super) fn map(&self, server: &Server) -> Result<LoadedMap, SaveError> {
        let name = format!("{:.64}", Shown(&self.map));
        let found = server.find_map(&self.map);
        let found = found.map_err(|error| SaveError::MissingMap { name: name.clone(), cause: error.to_string() })?;
        if 1 + found.map.models().len() != self.map_models {
            let cause = "the one that is here has other doors and lifts".to_owned();
            return Err(SaveError::MissingMap { name, cause });
        }
        Ok(LoadedMap { name: self.map.to_vec(), map: found.map, entities: found.entities.holding(&self.entities) })
    }

    /// Fills in a new level whose entities are there already.
    pub(super) fn restore(&self, game: &mut Game) -> Result<(), RestoreError> {
        let (count, level) = (game.entity_count(), &mut game.host.level);
        for (what, names, saved, first) in [
            ("models", &mut level.assets.model_names, &self.models, self.map_models),
            ("sounds or effects", &mut level.assets.sound_names, &self.sounds, 0),
            ("sounds or effects", &mut level.assets.effect_names, &self.effects, 0),
        ] {
            for (number, name) in saved.iter().enumerate().skip(first) {
                ensure(usize::from(names.add(name)?) == number, what)?;
            }
        }
        for &(number, presence, min, max) in &self.links {
            ensure(number < count, "links")?;
            level.areas.link(number, presence, Bounds::new(min, max));
        }
        ensure(self.light_styles.len() == LIGHT_STYLES, "light styles")?;
        ensure(self.time.is_finite() && self.frame_time.is_finite(), "clocks")?;
        level.light_styles = self.light_styles.iter().map(|style| style.to_vec()).collect();
        let (player, since, eyes) = self.check_client;
        level.check_client = CheckClient { player, since, eyes, seen: None };
        (level.time, level.frame_time) = (self.time, self.frame_time);
        level.next_map = self.next_map.as_ref().map(|name| name.to_vec());
        game.host.load_models();
        Ok(())
    }

    /// Puts back what clients are told when they join.
    pub(super) fn restore_sign_on(&self, events: &mut Events) {
        events.sign_on.write(&self.sign_on);
        self.statics.iter().for_each(|&thing| events.add_static(thing));
    }
}
