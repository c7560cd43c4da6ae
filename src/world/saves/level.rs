//! The level in a save: its map, its clock, what it has loaded, and where its entities are linked.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::SaveError;
use crate::text::Shown;
use crate::value::Vec3;
use crate::vm::{RestoreError, ensure};
use crate::world::areas::Presence;
use crate::world::assets::Names;
use crate::world::entity_text::EntityText;
use crate::world::level::{LIGHT_STYLES, Watch};
use crate::world::messages::{Fixture, Messages};
use crate::world::settings::Stage;
use crate::world::{Bounds, Game, Server};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedLevel {
    map: BString,
    /// The keys and values of the entities that it started with, for a restart.
    entities: Vec<Vec<(BString, BString)>>,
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
    watch: (u32, f64, Vec3),
    sign_on: BString,
    fixtures: Vec<Fixture>,
}

impl SavedLevel {
    pub fn of(game: &Game, stage: &Stage) -> Self {
        let (level, messages) = (&game.host.level, &game.host.session.messages);
        let text = |text: &Vec<u8>| BString::from(&text[..]);
        let names = |names: &Names| names.list().iter().map(text).collect();
        let pairs = |entity: &EntityText| entity.pairs.iter().map(|(key, value)| (text(key), text(value))).collect();
        let mut links: Vec<_> =
            (0..game.entity_count()).filter_map(|number| Some((number, level.areas.link_of(number)?))).collect();
        links.sort_by_key(|(_, link)| link.serial);
        Self {
            map: text(&level.name),
            entities: stage.entities.iter().map(pairs).collect(),
            time: level.time,
            frame_time: level.frame_time,
            next_map: level.next_map.as_ref().map(text),
            links: links
                .iter()
                .map(|(number, link)| (*number, link.presence, link.bounds.min, link.bounds.max))
                .collect(),
            map_models: 1 + level.map.models().len(),
            models: names(&level.assets.model_names),
            sounds: names(&level.assets.sound_names),
            effects: names(&level.assets.effect_names),
            light_styles: level.light_styles.iter().map(text).collect(),
            watch: (level.watch.player, level.watch.since, level.watch.eyes),
            sign_on: messages.sign_on.bytes().unwrap_or_default().into(),
            fixtures: messages.fixtures.clone(),
        }
    }

    /// Finds its map.
    pub fn stage(&self, server: &Server) -> Result<Stage, SaveError> {
        let name = format!("{:.64}", Shown(&self.map));
        let found = server.stage_named(&self.map);
        let found = found.map_err(|error| SaveError::MissingMap { name: name.clone(), cause: error.to_string() })?;
        if 1 + found.map.models().len() != self.map_models {
            let cause = "the one that is here has other doors and lifts".to_owned();
            return Err(SaveError::MissingMap { name, cause });
        }
        let entity = |pairs: &Vec<(BString, BString)>| EntityText {
            pairs: pairs.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect(),
        };
        Ok(Stage {
            name: self.map.to_vec(),
            map: found.map,
            entities: found.entities.holding(self.entities.iter().map(entity).collect()),
        })
    }

    /// Fills in a new level whose entities are there already.
    pub fn restore(&self, game: &mut Game) -> Result<(), RestoreError> {
        for (number, name) in self.models.iter().enumerate().skip(self.map_models) {
            ensure(usize::from(game.host.use_model(name)?) == number, "models")?;
        }
        let (count, level) = (game.entity_count(), &mut game.host.level);
        for (kind, names, saved) in [
            ("sound", &mut level.assets.sound_names, &self.sounds),
            ("particle effect", &mut level.assets.effect_names, &self.effects),
        ] {
            for (number, name) in saved.iter().enumerate() {
                ensure(usize::from(names.add(kind, name)?) == number, "sounds or effects")?;
            }
        }
        for &(number, presence, min, max) in &self.links {
            ensure(number < count, "links")?;
            level.areas.link(number, presence, Bounds::new(min, max));
        }
        let (player, since, eyes) = self.watch;
        ensure(self.light_styles.len() == LIGHT_STYLES, "light styles")?;
        ensure(self.time.is_finite() && self.frame_time.is_finite(), "clocks")?;
        level.light_styles = self.light_styles.iter().map(|style| style.to_vec()).collect();
        level.watch = Watch { player, since, eyes, seen: None };
        (level.time, level.frame_time) = (self.time, self.frame_time);
        level.next_map = self.next_map.as_ref().map(|name| name.to_vec());
        Ok(())
    }

    /// Puts back what clients are told when they join.
    pub fn restore_sign_on(&self, messages: &mut Messages) {
        messages.sign_on.raw(&self.sign_on);
        self.fixtures.iter().for_each(|&fixture| messages.add_fixture(fixture));
    }
}
