//! The entities of a frame. Each is encoded once, and copied to every viewer who may see it.

use std::ops::Range;

use super::catalog::Catalog;
use super::look::Look;
use crate::value::{Entity, Vec3};
use crate::vm::Host;
use crate::world::map::Leaf;
use crate::world::{Bounds, Game};

/// A view bobs, so it sees what can be seen from anywhere this near to the eyes.
const SWAY: f32 = 8.0;

#[derive(Default)]
pub struct Scene {
    is_current: bool,
    items: Vec<Item>,
    updates: Vec<u8>,
    /// By entity number, and kept from frame to frame, since most things stand still.
    places: Vec<Place>,
}

/// An entity that can be seen.
struct Item {
    number: u32,
    update: Range<usize>,
}

#[derive(Default)]
struct Place {
    bounds: Option<Bounds>,
    leaves: Vec<Leaf>,
}

impl Scene {
    /// Notes that a frame has run. Nothing is worked out until somebody looks.
    pub fn outdate(&mut self) {
        self.is_current = false;
    }

    fn survey(&mut self, game: &mut Game, catalog: &Catalog) {
        self.is_current = true;
        self.items.clear();
        self.updates.clear();
        let most = catalog.protocol.limits().entities;
        if game.entity_count() > most {
            game.host.warn(&catalog.excess(most as usize, "entities"));
        }
        self.places.resize_with(game.entity_count().min(most) as usize, Place::default);
        for (number, place) in (0..).zip(&mut self.places).skip(1) {
            let Some(entity) = game.entity(number) else { break };
            let Some(look) = Look::of(game, entity, catalog) else { continue };
            let bounds = game.extent(entity);
            if place.bounds.replace(bounds) != Some(bounds) {
                place.leaves.clear();
                game.host.level.map.visibility().add_leaves_in(bounds, &mut place.leaves);
            }
            let start = self.updates.len();
            look.add_update(number, &catalog.baseline(number), &mut self.updates);
            self.items.push(Item { number, update: start..self.updates.len() });
        }
    }

    /// Appends a player's own entity and those that it may see, until `out` is `room` bytes long.
    pub fn add_seen_by(&mut self, game: &mut Game, player: Entity, catalog: &Catalog, room: usize, out: &mut Vec<u8>) {
        if !self.is_current {
            self.survey(game, catalog);
        }
        let (own, eyes) = (game.number(player), game.eyes(player));
        Look::regardless(game, player, catalog).add_update(own, &catalog.baseline(own), out);

        let seen = game.host.level.map.visibility().seen_from(Bounds::cube(SWAY).moved(eyes));
        let place = |item: &Item| &self.places[item.number as usize];
        let shows = |item: &&Item| item.number != own && place(item).leaves.iter().any(|&leaf| seen.contains(leaf));
        let mut visible: Vec<&Item> = self.items.iter().filter(shows).collect();
        if out.len() + visible.iter().map(|item| item.update.len()).sum::<usize>() > room {
            // Players matter most, and then what is near.
            let distance = |item: &Item| place(item).bounds.map_or(0, |bounds| gap(eyes, bounds) as u32);
            visible.sort_by_cached_key(|item| (item.number as usize > catalog.slots, distance(item)));
        }
        for item in visible {
            if out.len() + item.update.len() > room {
                break;
            }
            out.extend_from_slice(&self.updates[item.update.clone()]);
        }
    }
}

/// How far a point is from the nearest part of a box.
fn gap(point: Vec3, bounds: Bounds) -> f32 {
    let beyond = |offset: Vec3| offset.map(|part| part.max(0.0));
    (beyond(bounds.min - point) + beyond(point - bounds.max)).length()
}
