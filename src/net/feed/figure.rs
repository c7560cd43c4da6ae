//! Where an entity is shown, and to whom.

use super::catalog::Catalog;
use super::look::Look;
use crate::value::Entity;
use crate::world::field::*;
use crate::world::{Bounds, Game};

/// How many entities may be attached one to the next. A ring of them is not shown.
const MAX_CARRIERS: usize = 16;

pub struct Figure {
    pub look: Look,
    /// It is sent to those who may see some of this space.
    pub bounds: Bounds,
    pub audience: Audience,
}

/// Who is shown an entity. The world stands for nobody in particular.
#[derive(Clone, Copy, Default)]
pub struct Audience {
    only: Entity,
    except: Entity,
    /// What it is attached to. A player does not see what it wears.
    wearer: Entity,
}

impl Audience {
    pub fn includes(self, player: Entity) -> bool {
        (self.only == Entity::WORLD || self.only == player) && self.except != player && self.wearer != player
    }
}

impl Figure {
    /// An entity's figure, if it can be seen.
    #[inline]
    pub fn of(game: &Game, entity: Entity, catalog: &Catalog) -> Option<Self> {
        let look = Look::of(game, entity, catalog)?;
        let (only, except) = (game.at(entity, DRAWONLYTOCLIENT), game.at(entity, NODRAWTOCLIENT));
        let own =
            Self { look, bounds: game.extent(entity), audience: Audience { only, except, wearer: Entity::WORLD } };
        if game.carrier(entity).is_some() { own.attached(game, entity, catalog) } else { Some(own) }
    }

    /// Stock clients know nothing of attachments, so they are told where one ends up. It is seen if its carrier is.
    #[cold]
    fn attached(self, game: &Game, entity: Entity, catalog: &Catalog) -> Option<Self> {
        let (mut wearer, mut origin, mut angles) = (entity, game.at(entity, ORIGIN), game.at(entity, ANGLES));
        for _ in 0..=MAX_CARRIERS {
            let Some(carrier) = game.carrier(wearer) else {
                let (look, audience) = (self.look.placed(origin, angles), Audience { wearer, ..self.audience });
                return Some(Self { look, bounds: game.extent(wearer), audience });
            };
            Look::of(game, carrier, catalog)?;
            (wearer, (origin, angles)) = (carrier, game.carried(carrier, origin, angles));
        }
        None
    }
}
