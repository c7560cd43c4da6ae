//! Finds the entities near a box.
//!
//! The map is cut into slabs along x and along y. For each slab there is a bit set of the entities that start at or
//! before it, and one of those that end at or after it. A search of any size is the AND of four such sets, and a move
//! flips one bit for each slab that an edge crosses.

use super::Bounds;

const SLABS: usize = 64;
const BLOCK_ENTITIES: usize = 256;
/// About how many nanoseconds a search spends on a block, or on an entity that is in the right slabs.
const STEP_COST: u32 = 3;
type Bits = [u64; BLOCK_ENTITIES / 64];

/// What an entity was to others when it was last linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Presence {
    /// It blocks movement.
    Solid,
    /// It is told of those that enter it.
    Trigger,
    /// Neither, but doors and lifts still move it.
    Passive,
}

/// As what, where and when an entity was last linked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub presence: Presence,
    pub bounds: Bounds,
    /// Greater for later links.
    pub serial: u64,
}

#[derive(Clone)]
struct Block {
    /// For each edge and slab, the entities whose edge is in that slab or an earlier one.
    reached: [[Bits; SLABS]; 4],
    members: [Bits; 3],
}

#[derive(Clone, Copy)]
struct Slot {
    link: Option<Link>,
    /// The slabs recorded in the block, which stay when the entity is unlinked.
    edges: [u8; 4],
}

/// The places of all linked entities, by their numbers.
#[derive(Clone)]
pub struct Areas {
    map: Bounds,
    slabs_per_unit: [f32; 2],
    blocks: Vec<Block>,
    slots: Vec<Slot>,
    serial: u64,
}

impl Areas {
    /// An index for a map of this extent. Entities may also be outside it.
    pub fn new(map: Bounds) -> Self {
        let slabs_per_unit = [0, 1].map(|axis| SLABS as f32 / map.size()[axis].max(1.0));
        Self { map, slabs_per_unit, blocks: Vec::new(), slots: Vec::new(), serial: 0 }
    }

    /// Records where an entity now is. It gives about how many nanoseconds the crossing of slabs has added.
    #[inline]
    pub fn link(&mut self, number: u32, presence: Presence, bounds: Bounds) -> u32 {
        let index = number as usize;
        if index >= self.slots.len() {
            self.grow(index);
        }
        let [left, front, right, back] = self.slabs(bounds);
        let edges = [left, front, mirrored(right), mirrored(back)];
        let (slot, block) = (&mut self.slots[index], &mut self.blocks[index / BLOCK_ENTITIES]);
        let (word, bit) = bit_of(index);
        let mut crossed = 0;
        if slot.edges != edges {
            for ((rows, old), new) in block.reached.iter_mut().zip(slot.edges).zip(edges) {
                rows[old.min(new).into()..old.max(new).into()].iter_mut().for_each(|row| row[word] ^= bit);
                crossed += u32::from(old.abs_diff(new));
            }
        }
        if let Some(old) = &slot.link {
            block.members[old.presence as usize][word] &= !bit;
        }
        block.members[presence as usize][word] |= bit;
        self.serial += 1;
        *slot = Slot { link: Some(Link { presence, bounds, serial: self.serial }), edges };
        crossed
    }

    /// Makes an entity's link count as old as an earlier one.
    pub(super) fn backdate(&mut self, number: u32, serial: u64) {
        if let Some(link) = self.slots.get_mut(number as usize).and_then(|slot| slot.link.as_mut()) {
            link.serial = serial;
        }
    }

    pub fn unlink(&mut self, number: u32) {
        let index = number as usize;
        if let Some(old) = self.slots.get_mut(index).and_then(|slot| slot.link.take()) {
            let (word, bit) = bit_of(index);
            self.blocks[index / BLOCK_ENTITIES].members[old.presence as usize][word] &= !bit;
        }
    }

    /// Every link with its entity's number, the oldest first. Linking them again in this order restores the index.
    pub(super) fn links(&self) -> Vec<(u32, Link)> {
        let mut links: Vec<_> =
            (0..).zip(&self.slots).filter_map(|(number, slot)| Some((number, slot.link?))).collect();
        links.sort_by_key(|(_, link)| link.serial);
        links
    }

    /// An entity's last link.
    pub fn link_of(&self, number: u32) -> Option<&Link> {
        self.slots.get(number as usize)?.link.as_ref()
    }

    /// Visits, by rising number, each entity of one presence that was linked in touch with `bounds`. It gives about how
    /// many nanoseconds the search itself takes.
    #[inline]
    pub fn search(&self, presence: Presence, bounds: Bounds, mut visit: impl FnMut(u32)) -> u32 {
        let [left, front, right, back] = self.slabs(bounds);
        let rows = [right, back, mirrored(left), mirrored(front)].map(|slab| usize::from(slab) % SLABS);
        let mut steps = self.blocks.len() as u32;
        for (block_index, block) in self.blocks.iter().enumerate() {
            let mut found = block.members[presence as usize];
            for (edge, row) in block.reached.iter().zip(rows) {
                found = std::array::from_fn(|word| found[word] & edge[row][word]);
            }
            if found == Bits::default() {
                continue;
            }
            for (word, mut bits) in found.into_iter().enumerate() {
                while bits != 0 {
                    let index = block_index * BLOCK_ENTITIES + word * 64 + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    steps += 1;
                    if self.slots[index].link.is_some_and(|link| link.bounds.touches(bounds)) {
                        visit(index as u32);
                    }
                }
            }
        }
        steps * STEP_COST
    }

    /// Sorts by the order in which id's engine meets entities, which decides ties and which trigger fires first.
    ///
    /// It halves the map four times, keeps each entity in the smallest part that holds it, and goes through a part
    /// before its halves, and through one part's entities from the longest linked on.
    pub fn rank(&self, number: u32) -> (u32, u64) {
        let Some(link) = self.link_of(number) else { return (0, 0) };
        (self.part_for(link.bounds).1, link.serial)
    }

    /// Whether id's engine looks at an entity for a move within `path`, as it goes through the part that holds it.
    pub(super) fn is_passed(&self, number: u32, path: Bounds) -> bool {
        let Some((part, _)) = self.link_of(number).map(|link| self.part_for(link.bounds)) else { return false };
        // A part at the map's edge also holds what is beyond it.
        (0..2).all(|axis| {
            (part.min[axis] == self.map.min[axis] || path.max[axis] > part.min[axis])
                && (part.max[axis] == self.map.max[axis] || path.min[axis] < part.max[axis])
        })
    }

    /// The smallest part of the map that holds a box, and its position among all.
    #[inline]
    fn part_for(&self, bounds: Bounds) -> (Bounds, u32) {
        let (mut part, mut position) = (self.map, 0);
        for parts_in_half in [15, 7, 3, 1] {
            let axis = usize::from(part.size().x <= part.size().y);
            let middle = part.center()[axis];
            if bounds.min[axis] > middle {
                (part.min[axis], position) = (middle, position + 1);
            } else if bounds.max[axis] < middle {
                (part.max[axis], position) = (middle, position + 1 + parts_in_half);
            } else {
                break;
            }
        }
        (part, position)
    }

    /// The slabs of a box's low x, low y, high x and high y.
    #[inline]
    fn slabs(&self, bounds: Bounds) -> [u8; 4] {
        let (low, high, [across, along]) = (bounds.min - self.map.min, bounds.max - self.map.min, self.slabs_per_unit);
        [low.x * across, low.y * along, high.x * across, high.y * along].map(|slab| (slab as u8).min(SLABS as u8 - 1))
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        let empty = Block { reached: [[Bits::default(); SLABS]; 4], members: Default::default() };
        self.blocks.resize(index / BLOCK_ENTITIES + 1, empty);
        self.slots.resize(self.blocks.len() * BLOCK_ENTITIES, Slot { link: None, edges: [SLABS as u8; 4] });
    }
}

/// Counts slabs from the far side, which makes "at or after" into "at or before".
fn mirrored(slab: u8) -> u8 {
    SLABS as u8 - 1 - slab
}

fn bit_of(index: usize) -> (usize, u64) {
    (index % BLOCK_ENTITIES / 64, 1 << (index % 64))
}

/// What the loop budget is charged for sorting a list of entities.
pub(super) fn sorting_cost(length: usize) -> u32 {
    length as u32 * 2 * (length as u32 + 1).ilog2()
}
