//! Reads BSP29 and BSP2 files, and checks everything that collision later relies on.

use byteorder::{ByteOrder, LE};

use super::hull::{Contents, Node, Plane};
use super::{BrushModel, Map, Visibility};
use crate::value::Vec3;
use crate::world::Bounds;

/// Walks of a tree recurse, so this bounds their use of the stack. Large real maps reach a few hundred.
const MAX_DEPTH: u32 = 1024;
/// Compilers may share subtrees. Without a bound, a small file could unfold into an endless tree.
const MAX_SHARING: u64 = 32;

/// Why a file is not a usable map.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum BspError {
    #[error("not a Quake map: it starts with {0:02x?}, which is neither version 29 nor BSP2")]
    Version(Vec<u8>),
    #[error("the {0} lump lies beyond the end of the file, which may be cut short")]
    Truncated(&'static str),
    #[error("the {lump} lump has {bytes} bytes, which is no multiple of {record}")]
    Size { lump: &'static str, bytes: usize, record: usize },
    #[error("the models lump is empty")]
    NoModels,
    #[error("record {index} of the {lump} lump {problem}")]
    Record { lump: &'static str, index: usize, problem: &'static str },
}

/// A section of the file: its place in the header, and its name.
#[derive(Clone, Copy)]
struct Lump(usize, &'static str);

const ENTITIES: Lump = Lump(0, "entities");
const PLANES: Lump = Lump(1, "planes");
const VISIBILITY: Lump = Lump(4, "visibility");
const NODES: Lump = Lump(5, "nodes");
const CLIP_NODES: Lump = Lump(9, "clip nodes");
const LEAVES: Lump = Lump(10, "leaves");
const MODELS: Lump = Lump(14, "models");

impl Lump {
    fn bytes(self, file: &[u8]) -> Result<&[u8], BspError> {
        let extent = file.get(4 + self.0 * 8..).and_then(|entry| entry.get(..8));
        let bytes = extent.and_then(|extent| match LE::read_u32(&extent[4..]) as usize {
            0 => Some(&[][..]),
            length => file.get(LE::read_u32(extent) as usize..)?.get(..length),
        });
        bytes.ok_or(BspError::Truncated(self.1))
    }

    fn records<T>(
        self,
        file: &[u8],
        record: usize,
        parse: impl Fn(&[u8]) -> Result<T, &'static str>,
    ) -> Result<Vec<T>, BspError> {
        let bytes = self.bytes(file)?;
        if bytes.len() % record != 0 {
            return Err(BspError::Size { lump: self.1, bytes: bytes.len(), record });
        }
        let parse = |(index, bytes)| parse(bytes).map_err(|problem| self.error(index, problem));
        bytes.chunks_exact(record).enumerate().map(parse).collect()
    }

    fn error(self, index: usize, problem: &'static str) -> BspError {
        BspError::Record { lump: self.1, index, problem }
    }

    /// Reads a lump of nodes, each of which starts with a plane's number and two children.
    fn tree(self, file: &[u8], record: usize, wide: bool, planes: &[Node]) -> Result<Vec<Node>, BspError> {
        let count = (self.bytes(file)?.len() / record) as i32;
        let nodes = self.records(file, record, |bytes| {
            let plane = planes.get(LE::read_u32(bytes) as usize).ok_or("names a plane that does not exist")?;
            let children = [0, 1].map(|side| match wide {
                true => LE::read_i32(&bytes[4 + 4 * side..]),
                // Large maps use the sign bit for nodes, too.
                false => match i32::from(LE::read_u16(&bytes[4 + 2 * side..])) {
                    node if node < count => node,
                    leaf => leaf - 0x1_0000,
                },
            });
            let exist = children.iter().all(|&child| child < count);
            exist.then_some(Node { children, ..*plane }).ok_or("names a node that does not exist")
        })?;
        check_shape(&nodes).map_err(|(index, problem)| self.error(index, problem))?;
        Ok(nodes)
    }
}

impl Map {
    /// Reads a BSP29 or BSP2 file.
    pub fn parse(file: &[u8]) -> Result<Self, BspError> {
        let (wide, node_bytes, leaf_bytes) = match &file[..file.len().min(4)] {
            [29, 0, 0, 0] => (false, 24, 28),
            b"2PSB" => (true, 32, 32),
            b"BSP2" => (true, 44, 44),
            other => return Err(BspError::Version(other.to_vec())),
        };
        let planes = PLANES.records(file, 20, plane)?;
        let leaves = LEAVES.records(file, leaf_bytes, |bytes| {
            Ok((contents(LE::read_i32(bytes))?, usize::try_from(LE::read_i32(&bytes[4..])).ok()))
        })?;
        let leaf_tree = NODES.tree(file, node_bytes, wide, &planes)?;
        let clip_tree = CLIP_NODES.tree(file, if wide { 12 } else { 8 }, wide, &planes)?;

        // Both trees go into one list, with contents at their leaves.
        let point_child = |child: i32| match child {
            ..0 => leaves.get(!child as usize).map(|leaf| leaf.0).ok_or("names a leaf that does not exist"),
            _ if (child as usize) < leaf_tree.len() => Ok(child),
            _ => Err("names a node that does not exist"),
        };
        let clip_child = |child: i32| match child {
            ..0 => contents(child),
            _ if (child as usize) < clip_tree.len() => Ok(child + leaf_tree.len() as i32),
            // What compilers write for a model that only points can hit.
            _ if child as usize == clip_tree.len() => Ok(Contents::EMPTY.0),
            _ => Err("names a clip node that does not exist"),
        };
        let mut nodes = renumbered(NODES, &leaf_tree, point_child)?;
        nodes.extend(renumbered(CLIP_NODES, &clip_tree, clip_child)?);

        let models = MODELS.records(file, 64, |bytes| {
            let root = |hull: usize| LE::read_i32(&bytes[36 + 4 * hull..]);
            Ok(BrushModel {
                bounds: Bounds::new(vector(bytes)?, vector(&bytes[12..])?).grown(1.0),
                roots: [point_child(root(0))?, clip_child(root(1))?, clip_child(root(2))?],
            })
        })?;
        let world = MODELS.bytes(file)?.get(..64).ok_or(BspError::NoModels)?;
        let visibility = Visibility {
            nodes: leaf_tree,
            root: LE::read_i32(&world[36..]),
            rows: leaves.iter().map(|leaf| leaf.1).collect(),
            world_leaves: leaves.len().min(LE::read_u32(&world[52..]) as usize),
            packed: VISIBILITY.bytes(file)?.to_vec(),
        };
        Ok(Self { nodes, models, visibility, entities: ENTITIES.bytes(file)?.to_vec() })
    }
}

fn vector(bytes: &[u8]) -> Result<Vec3, &'static str> {
    let components = [0, 4, 8].map(|at| LE::read_f32(&bytes[at..]));
    components
        .iter()
        .all(|number| number.is_finite())
        .then_some(components.into())
        .ok_or("holds a number that is not finite")
}

/// A plane, as a node that has no children yet.
fn plane(bytes: &[u8]) -> Result<Node, &'static str> {
    let (normal, distance) = (vector(bytes)?, vector(&bytes[4..])?.z);
    Ok(match LE::read_u32(&bytes[16..]) {
        axis @ ..Node::SLANTED => Node::axial(axis as usize, distance, [0; 2]),
        _ => Node { plane: Plane { normal, distance }, children: [0; 2], axis: Node::SLANTED },
    })
}

fn contents(number: i32) -> Result<i32, &'static str> {
    match number {
        // Water with a current, which id's engine never gave an effect.
        -14..=-9 => Ok(Contents::WATER.0),
        -255..0 => Ok(number),
        _ => Err("has contents of no known kind"),
    }
}

fn renumbered(
    lump: Lump,
    nodes: &[Node],
    renumber: impl Fn(i32) -> Result<i32, &'static str>,
) -> Result<Vec<Node>, BspError> {
    let convert =
        |node: &Node| Ok(Node { children: [renumber(node.children[0])?, renumber(node.children[1])?], ..*node });
    nodes.iter().enumerate().map(|(index, node)| convert(node).map_err(|problem| lump.error(index, problem))).collect()
}

/// Checks that every walk from every node ends, and soon. A cycle shows as a tree that is too deep.
fn check_shape(nodes: &[Node]) -> Result<(), (usize, &'static str)> {
    #[derive(Clone, Copy, Default)]
    struct Shape {
        depth: u32,
        unfolded: u64,
    }
    const TOO_DEEP: &str = "is part of a cycle, or of a tree more than 1024 nodes deep";

    let mut shapes: Vec<Option<Shape>> = vec![None; nodes.len()];
    let mut path = Vec::new();
    // Children usually follow their parents, so going backwards finds them measured already.
    for start in (0..nodes.len()).rev() {
        path.push(start);
        while let Some(&at) = path.last() {
            let children = nodes[at].children.map(|child| child as usize);
            let [front, back] = children.map(|child| shapes.get(child).copied().unwrap_or(Some(Shape::default())));
            let (Some(front), Some(back)) = (front, back) else {
                path.push(children[usize::from(front.is_some())]);
                if path.len() > MAX_DEPTH as usize {
                    return Err((at, TOO_DEEP));
                }
                continue;
            };
            let shape = Shape { depth: front.depth.max(back.depth) + 1, unfolded: front.unfolded + back.unfolded + 1 };
            if shape.depth > MAX_DEPTH {
                return Err((at, TOO_DEEP));
            }
            if shape.unfolded > nodes.len() as u64 * MAX_SHARING {
                return Err((at, "reaches the same nodes by too many paths"));
            }
            shapes[at] = Some(shape);
            path.pop();
        }
    }
    Ok(())
}
