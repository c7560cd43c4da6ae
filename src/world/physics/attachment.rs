//! Entities that are shown fixed to others. Physics takes no notice of that.

use crate::value::{Entity, Vec3};
use crate::vm::Result;
use crate::world::Game;
use crate::world::field::*;
#[cfg(feature = "net")]
use crate::{builtins::angle_vectors, world::collision::Pose};

/// The dynamic field that stands in for `tag_entity` in a game without it.
const CARRIER: &[u8] = b"tag_entity";

impl Game {
    /// Fixes an entity to another, or with the world frees it. Quake's models have no tags, so the index is 0.
    pub(in crate::world) fn attach(&mut self, entity: Entity, carrier: Entity) -> Result<()> {
        self.put(entity, TAG_INDEX, 0.0);
        if self.has(TAG_ENTITY) {
            self.put(entity, TAG_ENTITY, carrier);
            return Ok(());
        }
        let number = if carrier == Entity::WORLD { String::new() } else { self.number(carrier).to_string() };
        self.set_dynamic_field(entity, CARRIER, number.as_bytes())
    }
}

#[cfg(feature = "net")]
impl Game {
    /// What an entity is fixed to.
    #[inline]
    pub(crate) fn carrier(&self, entity: Entity) -> Option<Entity> {
        let carrier = match self.dynamic_field(entity, CARRIER) {
            Some(number) => self.entity(str::from_utf8(number).ok()?.parse().ok()?)?,
            None => self.at(entity, TAG_ENTITY),
        };
        (carrier != Entity::WORLD).then_some(carrier)
    }

    /// The origin and angles of a model that has these relative to `carrier`.
    pub(crate) fn carried(&self, carrier: Entity, origin: Vec3, angles: Vec3) -> (Vec3, Vec3) {
        let is_brush = self.host.level.assets.model(self.at(carrier, MODELINDEX)).is_some_and(|it| it.brush.is_some());
        let outer = self.at(carrier, ANGLES);
        let pose = Pose::new(self.at(carrier, ORIGIN), if is_brush { outer } else { with_pitch_reversed(outer) });
        let own = angle_vectors(with_pitch_reversed(angles));
        let [forward, right, up] = [own.forward, own.right, own.up].map(|axis| pose.direction(axis));
        let (level, degrees) = (libm::hypotf(forward.x, forward.y), |y, x| libm::atan2f(y, x).to_degrees());
        // Straight up or down, yaw and roll are the same turn.
        let (yaw, roll) = match level > 1e-4 {
            true => (degrees(forward.y, forward.x), degrees(-right.z, up.z)),
            false => (degrees(right.x, -right.y), 0.0),
        };
        (pose.global(origin), Vec3::new(degrees(forward.z, level), yaw, roll))
    }
}

/// An animated model's pitch is the reverse of a view's, and of a brush model's.
pub(super) fn with_pitch_reversed(angles: Vec3) -> Vec3 {
    Vec3 { x: -angles.x, ..angles }
}
