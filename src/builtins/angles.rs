//! Directions and angles, rounded as Quake rounds them.

use std::f64::consts::PI;

use crate::value::Vec3;

/// The three directions of something that is turned by some angles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Axes {
    pub forward: Vec3,
    pub right: Vec3,
    pub up: Vec3,
}

/// The axes for a pitch, yaw and roll in degrees: what `makevectors` computes.
#[inline]
pub fn angle_vectors(angles: Vec3) -> Axes {
    let ((sp, cp), (sy, cy), (sr, cr)) = (sin_cos(angles.x), sin_cos(angles.y), sin_cos(angles.z));
    Axes {
        forward: Vec3::new(cp * cy, cp * sy, -sp),
        right: Vec3::new(cr * sy - sr * sp * cy, -(sr * sp * sy) - cr * cy, -(sr * cp)),
        up: Vec3::new(cr * sp * cy + sr * sy, cr * sp * sy - sr * cy, cr * cp),
    }
}

/// The compass direction of a vector in whole degrees, from 0 to 359: what `vectoyaw` computes.
#[inline]
pub fn vector_yaw(direction: Vec3) -> f32 {
    if direction.x == 0.0 && direction.y == 0.0 { 0.0 } else { whole_degrees(direction.y, direction.x) }
}

/// The pitch and yaw of a vector in whole degrees: what `vectoangles` computes. As for models, pitch is upward.
#[inline]
pub fn vector_angles(direction: Vec3) -> Vec3 {
    let Vec3 { x, y, z } = direction;
    if x == 0.0 && y == 0.0 {
        return Vec3::new(if z > 0.0 { 90.0 } else { 270.0 }, 0.0, 0.0);
    }
    Vec3::new(whole_degrees(z, (x * x + y * y).sqrt()), whole_degrees(y, x), 0.0)
}

/// The pitch, yaw and roll of something whose forward and up directions are given. They are not rounded.
pub(super) fn orientation(forward: Vec3, up: Vec3) -> Vec3 {
    let atan2 = |y: f32, x: f32| libm::atan2(y.into(), x.into()).to_degrees() as f32;
    let angles = if forward.x != 0.0 || forward.y != 0.0 {
        let (pitch, yaw) = (atan2(forward.z, libm::hypotf(forward.x, forward.y)), atan2(forward.y, forward.x));
        let level = angle_vectors(Vec3::new(-pitch, yaw, 0.0));
        Vec3::new(pitch, yaw, atan2(up.dot(level.right), up.dot(level.up)))
    } else if forward.z > 0.0 {
        Vec3::new(90.0, atan2(-up.y, -up.x), 0.0)
    } else {
        Vec3::new(-90.0, atan2(up.y, up.x), 0.0)
    };
    angles.map(|angle| if angle < 0.0 { angle + 360.0 } else { angle })
}

impl Axes {
    /// Axes that look along `direction`, without roll.
    pub(super) fn along(direction: Vec3) -> Self {
        let forward = direction.normalized();
        let right = if forward.x != 0.0 || forward.y != 0.0 {
            Vec3::new(forward.y, -forward.x, 0.0).normalized()
        } else {
            Vec3::new(0.0, if forward.z == 0.0 { 0.0 } else { -1.0 }, 0.0)
        };
        Self { forward, right, up: right.cross(forward) }
    }

    /// These axes, taken as relative to `parent`.
    pub(super) fn within(self, parent: Self) -> Self {
        let place = |axis: Vec3| parent.forward * axis.x - parent.right * axis.y + parent.up * axis.z;
        Self { forward: place(self.forward), right: place(self.right), up: place(self.up) }
    }
}

#[inline]
fn sin_cos(degrees: f32) -> (f32, f32) {
    // Roll is nearly always zero, and pitch often is.
    if degrees == 0.0 {
        return (degrees, 1.0);
    }
    let radians = (f64::from(degrees) * (PI / 180.0)) as f32;
    let (sin, cos) = libm::sincos(radians.into());
    (sin as f32, cos as f32)
}

fn whole_degrees(y: f32, x: f32) -> f32 {
    let degrees = (libm::atan2(y.into(), x.into()) * 180.0 / PI) as i32;
    (if degrees < 0 { degrees + 360 } else { degrees }) as f32
}
