//! The entities of a frame. Each is encoded once, and copied to every viewer who may see it.

use std::ops::Range;

use super::catalog::Catalog;
use super::figure::{Audience, Figure};
use super::look::Look;
use super::sprites::Sprites;
use crate::value::{Entity, Vec3};
use crate::vm::Host;
use crate::world::map::Leaf;
use crate::world::{Bounds, Game};

/// A view bobs, so it sees what can be seen from anywhere this near to the eyes.
const SWAY: f32 = 8.0;
/// An entity that reaches into this many leaves is sent to everybody, which is cheaper than finding them all.
const MAX_LEAVES: usize = 256;
/// So are those whose turn comes after this many of the map's nodes have been visited in one frame.
const MAX_VISITED: u64 = 1 << 24;

#[derive(Default)]
pub struct Scene {
    is_current: bool,
    items: Vec<Item>,
    updates: Vec<u8>,
    /// By entity number, and kept from frame to frame, since most things stand still.
    places: Vec<Place>,
    visited: u64,
    sprites: Sprites,
}

/// An entity that can be seen.
struct Item {
    number: u32,
    update: Range<usize>,
    audience: Audience,
}

#[derive(Default)]
struct Place {
    bounds: Option<Bounds>,
    leaves: Vec<Leaf>,
    is_everywhere: bool,
}

impl Scene {
    /// Notes that a frame has run. Little is worked out until somebody looks.
    pub fn advance(&mut self, game: &Game, catalog: &Catalog) {
        self.is_current = false;
        self.sprites.update(game, catalog.protocol.limits().entities);
    }

    fn survey(&mut self, game: &mut Game, catalog: &Catalog) {
        (self.is_current, self.visited) = (true, 0);
        self.items.clear();
        self.updates.clear();
        let most = catalog.protocol.limits().entities;
        if game.entity_count() > most {
            game.host.warn(&catalog.excess(most as usize, "entities"));
        }
        for number in 1..game.entity_count().min(most) {
            if let Some(figure) = game.entity(number).and_then(|entity| Figure::of(game, entity, catalog)) {
                self.add(game, number, &figure, catalog);
            }
        }
        let sprites = std::mem::take(&mut self.sprites);
        for (number, sprite, frame) in sprites.shown(game.host.level.time) {
            if let Some(look) = Look::of_sprite(sprite, frame, catalog) {
                let shape = game.host.level.assets.model(sprite.model.into()).map_or(Bounds::POINT, |it| it.bounds);
                let figure = Figure { look, bounds: shape.moved(sprite.origin), audience: Audience::default() };
                self.add(game, number, &figure, catalog);
            }
        }
        self.sprites = sprites;
    }

    fn add(&mut self, game: &Game, number: u32, figure: &Figure, catalog: &Catalog) {
        if self.places.len() <= number as usize {
            self.places.resize_with(number as usize + 1, Place::default);
        }
        let Place { bounds, leaves, is_everywhere } = &mut self.places[number as usize];
        if bounds.replace(figure.bounds) != Some(figure.bounds) {
            leaves.clear();
            *is_everywhere = self.visited > MAX_VISITED
                || game.host.level.map.visibility().any_leaf_in(figure.bounds, &mut self.visited, |leaf| {
                    leaves.push(leaf);
                    leaves.len() == MAX_LEAVES
                });
        }
        let start = self.updates.len();
        figure.look.add_update(number, &catalog.baseline(number), &mut self.updates);
        self.items.push(Item { number, update: start..self.updates.len(), audience: figure.audience });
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
        let is_seen = |place: &Place| place.is_everywhere || place.leaves.iter().any(|&leaf| seen.contains(leaf));
        let shows = |item: &&Item| item.number != own && item.audience.includes(player) && is_seen(place(item));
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
