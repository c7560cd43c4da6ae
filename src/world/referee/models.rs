//! What engines read of a model's file that our own server does not.

use byteorder::{ByteOrder, LE};

use crate::target::rules::Hazard;
use crate::value::Vec3;
use crate::world::Bounds;
use crate::world::files::GameFiles;

const HEADER_BYTES: usize = 84;
/// The bytes of a vertex's place in the skin, and of a triangle.
const SKIN_VERTEX_BYTES: usize = 12;
const TRIANGLE_BYTES: usize = 16;
/// A pose starts with its box and its name, and a group of poses with its box.
const POSE_HEADER_BYTES: usize = 24;
const BOX_BYTES: usize = 8;

/// What some engine has against the start of a model's file, with the number that it objects to.
pub(super) fn flaw(file: &[u8]) -> Option<(Hazard, i32)> {
    let word = |at: usize| file.get(at..at + 4).map_or(0, LE::read_i32);
    match file.get(..4).unwrap_or_default() {
        b"IDPO" => (word(4) != 6).then_some((Hazard::ModelVersion, word(4))),
        b"IDSP" => (word(4) != 1).then_some((Hazard::SpriteVersion, word(4))),
        b"\x1d\0\0\0" | b"BSP2" | b"2PSB" | b" 46Q" => None,
        _ => Some((Hazard::NoModel, word(0))),
    }
}

/// What some engine has against a model of the game folders. Engines find a file only as it is spelled.
pub(crate) fn flaw_of_model(files: &GameFiles, name: &[u8]) -> Option<(Hazard, i32)> {
    if files.is_spelled_so(name) { flaw(&files.read(name).ok()??) } else { Some((Hazard::MissingModel, 0)) }
}

/// The box around every pose of an animated model.
pub(super) fn animated_size(file: &[u8]) -> Option<Bounds> {
    let (header, rest) = file.split_at_checked(HEADER_BYTES).filter(|_| file.starts_with(b"IDPO"))?;
    let vector = |at: usize| Vec3::from_bits([0, 4, 8].map(|axis| LE::read_u32(&header[at + axis..])));
    let [skins, width, height, vertices, triangles, frames] =
        [48, 52, 56, 60, 64, 68].map(|at| LE::read_u32(&header[at..]) as usize);
    let mut rest = Rest(rest);
    for _ in 0..skins {
        let pictures = rest.group(0)?;
        rest.take(pictures, width.checked_mul(height)?)?;
    }
    rest.take(vertices, SKIN_VERTEX_BYTES)?;
    rest.take(triangles, TRIANGLE_BYTES)?;
    let (mut least, mut most) = ([u8::MAX; 3], [0; 3]);
    for _ in 0..frames {
        for _ in 0..rest.group(BOX_BYTES)? {
            rest.take(1, POSE_HEADER_BYTES)?;
            for vertex in rest.take(vertices, 4)?.chunks_exact(4) {
                least = std::array::from_fn(|axis| least[axis].min(vertex[axis]));
                most = std::array::from_fn(|axis| most[axis].max(vertex[axis]));
            }
        }
    }
    let (scale, origin) = (vector(8), vector(20));
    let place = |[x, y, z]: [u8; 3]| Vec3::new(f32::from(x) * scale.x, f32::from(y) * scale.y, f32::from(z) * scale.z);
    (least <= most).then(|| Bounds::spanning(place(least) + origin, place(most) + origin))
}

/// What is still to be read of a file.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn take(&mut self, count: usize, bytes: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count.checked_mul(bytes)?)
    }

    fn number(&mut self) -> Option<usize> {
        self.take(1, 4).map(|bytes| LE::read_u32(bytes) as usize)
    }

    /// Reads up to the first of some skins or poses, and says how many there are. A group has a time for each.
    fn group(&mut self, extra_bytes: usize) -> Option<usize> {
        if self.number()? == 0 {
            return Some(1);
        }
        let count = self.number()?;
        self.take(1, extra_bytes).and_then(|_| self.take(count, 4)).map(|_| count)
    }
}
