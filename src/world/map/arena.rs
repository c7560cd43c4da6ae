//! The built-in map: one closed, empty room.

use std::fmt::Write;

use super::hull::{Contents, Node};
use super::lumps::Format;
use super::{BrushModel, HullSize, Map, Visibility};
use crate::value::Vec3;
use crate::world::Bounds;

/// A player at the origin stands on the floor.
const ROOM: Bounds = Bounds::new(Vec3::new(-512.0, -512.0, -24.0), Vec3::new(512.0, 512.0, 296.0));

/// Player starts along the walls, each with the angle that faces the middle.
const STARTS: [(i32, i32, i32); 8] = [
    (-384, -384, 45),
    (384, 384, 225),
    (384, -384, 135),
    (-384, 384, 315),
    (0, -384, 90),
    (0, 384, 270),
    (384, 0, 180),
    (-384, 0, 0),
];

impl Map {
    /// The built-in arena. Its only entities are the world and, if asked for, starts for every game mode.
    pub fn arena(with_starts: bool) -> Self {
        let mut nodes = Vec::new();
        let roots = HullSize::ALL.map(|size| {
            let (shape, first) = (size.shape(), nodes.len() as i32);
            let space = Bounds::new(ROOM.min - shape.min, ROOM.max - shape.max);
            nodes.extend(Node::enclosing(space, first, Contents::EMPTY.0, Contents::SOLID.0));
            first
        });
        let visibility = Visibility {
            nodes: Node::enclosing(ROOM, 0, !1, !0).to_vec(),
            root: 0,
            rows: Vec::new(),
            world_leaves: 1,
            packed: Vec::new(),
        };
        let mut entities = String::from("{ classname worldspawn }\n");
        if with_starts {
            for (kind, count) in [("start", 1), ("deathmatch", STARTS.len()), ("coop", STARTS.len())] {
                for (x, y, angle) in &STARTS[..count] {
                    _ = writeln!(entities, "{{ classname info_player_{kind} origin \"{x} {y} 1\" angle {angle} }}");
                }
            }
        }
        Self {
            nodes,
            models: vec![BrushModel { bounds: ROOM.grown(16.0), roots, first_face: 0, faces: 0 }],
            visibility,
            entities: entities.into(),
            flaws: Vec::new(),
            file: Vec::new(),
            format: Format::Id,
        }
    }
}
