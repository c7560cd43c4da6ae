//! What QuakeC's pointers can reach, and the heap that it allocates from.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::native::Trap;
use super::{Fault, FaultKind, Machine, Result};
use crate::isa::{Kind, Words};
use crate::value::{Pointer, Str, Value};

const ALIGNMENT: u32 = 8;
/// The time that entering a block in the books and taking it out again take.
const BLOCK_COST: u32 = 128;

/// The heap's books. They are kept outside VM memory, where QuakeC cannot damage them.
#[derive(Clone, Debug, Default)]
pub(super) struct Heap {
    /// The length of each block that is in use, by its offset.
    pub blocks: BTreeMap<u32, u32>,
    /// The length and offset of each gap between them.
    pub gaps: BTreeSet<(u32, u32)>,
    /// Where the last block ends.
    pub top: u32,
}

impl Heap {
    fn allocate(&mut self, length: u32, capacity: u32) -> Option<u32> {
        let offset = match self.gaps.range((length, 0)..).next().copied() {
            Some((gap, offset)) => {
                self.gaps.remove(&(gap, offset));
                self.gaps.extend((gap > length).then_some((gap - length, offset + length)));
                offset
            }
            None if length <= capacity - self.top => {
                self.top += length;
                self.top - length
            }
            None => return None,
        };
        self.blocks.insert(offset, length);
        Some(offset)
    }

    fn free(&mut self, offset: u32) -> Option<()> {
        let end = offset + self.blocks.remove(&offset)?;
        let gap_start = self.blocks.range(..offset).next_back().map_or(0, |(offset, length)| offset + length);
        self.gaps.remove(&(offset - gap_start, gap_start));
        match self.blocks.range(end..).next() {
            Some((&gap_end, _)) => {
                self.gaps.remove(&(gap_end - end, end));
                self.gaps.insert((gap_end - gap_start, gap_start));
            }
            None => self.top = gap_start,
        }
        Some(())
    }
}

impl Machine {
    /// The bytes that a pointer leads to. A string can be read this way too.
    pub fn bytes(&self, pointer: Pointer, length: usize) -> Result<&[u8]> {
        let bytes = match self.reach(pointer, length) {
            Some(range) => Some(self.memory.bytes(range.start, range.len())),
            None => self.strings.terminated(Str(pointer.0)).and_then(|text| text.get(..length)),
        };
        bytes.ok_or_else(|| bad_pointer("read", pointer.0))
    }

    /// The bytes that a pointer leads to, for writing.
    pub fn bytes_mut(&mut self, pointer: Pointer, length: usize) -> Result<&mut [u8]> {
        let range = self.reach(pointer, length).ok_or_else(|| bad_pointer("write", pointer.0))?;
        Ok(self.memory.bytes_mut(range.start, range.len()))
    }

    /// Allocates zeroed memory that QuakeC's pointers can reach.
    pub fn alloc(&mut self, length: usize) -> Result<Pointer> {
        let capacity = self.config.limits.heap_bytes;
        let rounded = u32::try_from(length.max(1)).ok().and_then(|length| length.checked_next_multiple_of(ALIGNMENT));
        let Some((offset, length)) = rounded.and_then(|length| Some((self.heap.allocate(length, capacity)?, length)))
        else {
            return Err(Fault::limit(format!("there is no room for {length} more bytes in a heap of {capacity}")));
        };
        let address = self.memory.layout.heap + offset;
        self.memory.bytes_mut(address, length as usize).fill(0);
        self.charge(BLOCK_COST + length / 16);
        Ok(Pointer(address))
    }

    /// The length of the block that [`Self::alloc`] gave at this pointer, rounded up.
    pub fn allocated_length(&self, pointer: Pointer) -> Option<usize> {
        self.heap.blocks.get(&pointer.0.checked_sub(self.memory.layout.heap)?).map(|&length| length as usize)
    }

    /// Frees what [`Self::alloc`] gave. A null pointer is ignored.
    pub fn free(&mut self, pointer: Pointer) -> Result<()> {
        let freed = pointer.0 == 0 || self.heap.free(pointer.0.wrapping_sub(self.memory.layout.heap)).is_some();
        let not_allocated =
            || Fault::of(FaultKind::BadPointer, format!("{:#x} is freed, but is not allocated", pointer.0));
        freed.then_some(()).ok_or_else(not_allocated)
    }

    fn reach(&self, pointer: Pointer, length: usize) -> Option<Range<u32>> {
        let (layout, end) = (&self.memory.layout, pointer.0.checked_add(u32::try_from(length).ok()?)?);
        (pointer.0 >= layout.entities && end <= layout.classes).then_some(pointer.0..end)
    }

    /// Reads through a pointer that is really a string. Gives `None` if it has raised a fault.
    pub(super) fn read_text(&mut self, kind: Kind, string: Str, offset: u32) -> Option<Words> {
        let (length, mut bytes) = (kind.bytes() as usize, [0; 12]);
        // A string of the file is followed by the rest of its table, and can be reached from any other.
        let (string, offset) =
            if self.strings.is_static(string) { (Str(string.0.wrapping_add(offset)), 0) } else { (string, offset) };
        let Some(text) = self.strings.terminated(string).and_then(|text| text.get(offset as usize..)?.get(..length))
        else {
            self.trap(Trap::Read, string.0.wrapping_add(offset));
            return None;
        };
        bytes[..length].copy_from_slice(text);
        Some(widen(kind, [0, 4, 8].map(|at| u32::read(&bytes[at..at + 4]))))
    }
}

/// The value that starts the words which were read from memory.
#[inline]
pub(super) fn widen(kind: Kind, words: Words) -> Words {
    let [first, second, ..] = words[0].to_ne_bytes();
    let word = match kind {
        Kind::Int8 => first as i8 as u32,
        Kind::Uint8 => first.into(),
        Kind::Int16 => i16::from_ne_bytes([first, second]) as u32,
        Kind::Uint16 => u16::from_ne_bytes([first, second]).into(),
        _ => words[0],
    };
    [word, words[1], words[2]]
}

pub(super) fn bad_pointer(access: &str, address: u32) -> Fault {
    let what = if address == 0 { "a null pointer".to_owned() } else { format!("the pointer {address:#x}") };
    Fault::of(
        FaultKind::BadPointer,
        format!("{access} through {what}, which leads to nothing that QuakeC may {access}"),
    )
}
