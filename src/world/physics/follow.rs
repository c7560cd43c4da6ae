//! Things that are fixed to another entity.

use super::attachment::with_pitch_reversed;
use crate::builtins::angle_vectors;
use crate::value::{Entity, Vec3};
use crate::world::Game;
use crate::world::field::*;

impl Game {
    /// Puts an entity at `view_ofs` from its `aiment`, swung round by as much as that has turned from `punchangle`.
    pub(super) fn follow(&mut self, follower: Entity) {
        let (leader, first_angles) = (self.at(follower, AIMENT), self.at(follower, PUNCHANGLE));
        let (mut offset, angles) = (self.at(follower, VIEW_OFS), self.at(leader, ANGLES));
        if angles != first_angles {
            let [x, y, z] = model_axes(first_angles);
            let unturned = x * offset.x + y * offset.y + z * offset.z;
            offset = model_axes(angles).map(|axis| axis.dot(unturned)).into();
        }
        self.put(follower, ORIGIN, self.at(leader, ORIGIN) + offset);
        self.put(follower, ANGLES, angles + self.at(follower, V_ANGLE));
    }
}

fn model_axes(angles: Vec3) -> [Vec3; 3] {
    let axes = angle_vectors(with_pitch_reversed(angles));
    [axes.forward, axes.right, axes.up]
}
