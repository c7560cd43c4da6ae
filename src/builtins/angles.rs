//! Directions and angles, rounded as Quake rounds them.

use std::f64::consts::PI;

use crate::value::Vec3;

/// The three directions of something that is turned by some angles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Axes {
    pub forward: Vec3,
    pub right: Vec3,
    pub up: Vec3,
}

/// The axes for a pitch, yaw and roll in degrees: what `makevectors` computes.
#[inline]
pub(crate) fn angle_vectors(angles: Vec3) -> Axes {
    let ((sp, cp), (sy, cy), (sr, cr)) = (sin_cos(angles.x), sin_cos(angles.y), sin_cos(angles.z));
    Axes {
        forward: Vec3::new(cp * cy, cp * sy, -sp),
        right: Vec3::new(cr * sy - sr * sp * cy, -(sr * sp * sy) - cr * cy, -(sr * cp)),
        up: Vec3::new(cr * sp * cy + sr * sy, cr * sp * sy - sr * cy, cr * cp),
    }
}

/// The compass direction of a vector in whole degrees, from 0 to 359: what `vectoyaw` computes.
#[inline]
pub(crate) fn vector_yaw(direction: Vec3) -> f32 {
    if direction.x == 0.0 && direction.y == 0.0 { 0.0 } else { whole_degrees(direction.y, direction.x) }
}

/// The pitch and yaw of a vector in whole degrees: what `vectoangles` computes. As for models, pitch is upward.
#[inline]
pub(crate) fn vector_angles(direction: Vec3) -> Vec3 {
    let Vec3 { x, y, z } = direction;
    if x == 0.0 && y == 0.0 {
        return Vec3::new(if z > 0.0 { 90.0 } else { 270.0 }, 0.0, 0.0);
    }
    Vec3::new(whole_degrees(z, (x * x + y * y).sqrt()), whole_degrees(y, x), 0.0)
}

/// The pitch, yaw and roll of something whose forward and up directions are given. They are not rounded.
pub(crate) fn orientation(forward: Vec3, up: Vec3) -> Vec3 {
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

/// The angle of a point, truncated and then made positive. An estimate decides, unless it is too near a whole degree.
#[inline]
fn whole_degrees(y: f32, x: f32) -> f32 {
    const MARGIN: f32 = 0.002;
    let estimate = estimate_degrees(y.abs(), x);
    let whole = estimate as i32;
    let is_clear = (MARGIN..1.0 - MARGIN).contains(&(estimate - whole as f32)) || estimate < MARGIN;
    let degrees = if !is_clear {
        exact_degrees(y, x)
    } else if y < 0.0 {
        -whole
    } else {
        whole
    };
    (if degrees < 0 { degrees + 360 } else { degrees }) as f32
}

/// The angle of a point above the x axis, to within 0.001 degrees (Abramowitz and Stegun, 4.4.47).
#[inline]
fn estimate_degrees(y: f32, x: f32) -> f32 {
    const SERIES: [f32; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let is_steep = y > x.abs();
    let slope = if is_steep { x.abs() / y } else { y / x.abs() };
    let octant = (slope * SERIES.into_iter().fold(0.0, |sum, term| sum * (slope * slope) + term)).to_degrees();
    let quadrant = if is_steep { 90.0 - octant } else { octant };
    if x < 0.0 { 180.0 - quadrant } else { quadrant }
}

#[cold]
fn exact_degrees(y: f32, x: f32) -> i32 {
    (libm::atan2(y.into(), x.into()) * 180.0 / PI) as i32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtins::Random;

    #[test]
    fn the_estimate_never_changes_an_angle() {
        let mut random = Random::new(2);
        let edges = [0.0, -0.0, 1.0, -1.0, 1e-45, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        for round in 0..1_000_000 {
            let [y, x] = [(); 2].map(|()| match round % 8 {
                0 => edges[random.below(edges.len() as u32) as usize],
                1 => f32::from_bits(random.bits()),
                _ => random.fraction() - 0.5,
            });
            assert_eq!(whole_degrees(y, x), exact_degrees(y, x).rem_euclid(360) as f32, "{y:e}, {x:e}");
        }
    }
}
