//! What a mutator's statements do with each of its globals.
//!
//! Only the first word of an operand counts here. Compilers copy three words for an argument of any type, and that is
//! no use of its neighbours.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::analysis::trace::Site;
use crate::analysis::{AXES, FieldDecl, Module, Usage};
use crate::isa::{Instruction, Kind, Meaning, RESERVED_SLOTS, Role};

/// The fields whose functions are called without arguments.
const CALLBACKS: [&[u8]; 4] = [b"think", b"touch", b"use", b"blocked"];

/// The first statement that does each thing with a global.
#[derive(Clone, Debug, Default)]
pub(super) struct SlotUses {
    pub any: Option<Site>,
    pub write: Option<Site>,
    /// Copies its value, as opposed to calling, testing or comparing it.
    pub copy: Option<Site>,
    /// The variables that it is copied to.
    pub holders: Vec<u32>,
    /// Whether its value is stored in one of the [`CALLBACKS`].
    pub is_callback: bool,
    /// Whether it is called with arguments.
    pub takes_arguments: bool,
    /// If it is a field's number, the kinds of value that are loaded and stored there.
    pub field_kinds: Vec<Kind>,
}

#[derive(Debug, Default)]
pub(in crate::link) struct Uses {
    slots: BTreeMap<u32, SlotUses>,
    /// Each call, with the global that it calls and how many arguments it passes.
    pub(super) calls: Vec<(Site, u32, usize)>,
}

impl Uses {
    pub(in crate::link) fn of(module: &Module) -> Self {
        let callbacks: HashSet<u32> = CALLBACKS.iter().filter_map(|name| Some(module.global(name)?.slot)).collect();
        let mut uses = Self::default();
        for function in module.functions() {
            // For each global that holds the address of a field, the one that has the field's number.
            let mut addresses = HashMap::default();
            for (statement, instruction) in module.instructions(function) {
                uses.note_operands(Site { function, statement }, instruction);
                let [a, b, c] = instruction.operands;
                let access = match instruction.meaning() {
                    // Current fteqcc loads any one word into an argument as a float.
                    Meaning::LoadField(Kind::Float) if c < RESERVED_SLOTS => None,
                    Meaning::LoadField(kind) => Some((b, kind, None)),
                    Meaning::StoreField(kind) => Some((b, kind, Some(c))),
                    Meaning::StorePointer(_, kind) => addresses.get(&b).map(|&field| (field, kind, Some(a))),
                    _ => None,
                };
                if let Some((field, kind, stored)) = access {
                    let kinds = &mut uses.slots.entry(field).or_default().field_kinds;
                    kinds.extend((!kinds.contains(&kind)).then_some(kind));
                    if let Some(stored) = stored.filter(|_| callbacks.contains(&field)) {
                        uses.slots.entry(stored).or_default().is_callback = true;
                    }
                }
                instruction.written().for_each(|slot| _ = addresses.remove(&slot));
                addresses.extend((instruction.meaning() == Meaning::FieldAddress).then_some((c, b)));
            }
        }
        uses
    }

    fn note_operands(&mut self, site: Site, instruction: &Instruction) {
        let meaning = instruction.meaning();
        let only_looks = matches!(meaning, Meaning::Not(..) | Meaning::If(..) | Meaning::Compare(..));
        for (position, (role, slot)) in instruction.roles().into_iter().enumerate().filter(|(_, own)| own.0.is_global())
        {
            let own = self.slots.entry(slot).or_default();
            own.any.get_or_insert(site);
            match (role, meaning.call_arguments()) {
                (Role::Write(_) | Role::Modify(_), _) => _ = own.write.get_or_insert(site),
                (_, Some(count)) if position == 0 => {
                    own.takes_arguments |= count > 0;
                    self.calls.push((site, slot, count.into()));
                }
                _ if only_looks => {}
                _ => {
                    own.copy.get_or_insert(site);
                    own.is_callback |= meaning == Meaning::State && position == 1;
                    own.holders.extend(matches!(meaning, Meaning::Assign(..)).then_some(instruction.operands[1]));
                }
            }
        }
    }

    pub(super) fn at(&self, slot: u32) -> Option<&SlotUses> {
        self.slots.get(&slot)
    }

    pub(super) fn first_write(&self, slots: Range<u32>) -> Option<Site> {
        self.slots.range(slots).find_map(|(_, own)| own.write)
    }

    /// A statement that uses one of some globals, by name or through an index.
    pub(super) fn first(&self, module: &Module, slots: Range<u32>) -> Option<Site> {
        let by_name = self.slots.range(slots.clone()).find_map(|(_, own)| own.any);
        let is_indexed = module.usage(slots.start).contains(Usage::ADDRESSED);
        by_name.or_else(|| self.slots.range(..slots.start).next_back().filter(|_| is_indexed)?.1.any)
    }

    /// A statement that uses a field, or one of its components.
    pub(super) fn of_field(&self, module: &Module, field: &FieldDecl) -> Option<Site> {
        let suffixes = [&b""[..]].into_iter().chain(AXES).take(field.ty.words() as usize + 1);
        let mut globals = suffixes.filter_map(|suffix| module.global(&[&field.name, suffix].concat()));
        globals.find_map(|global| self.at(global.slot)?.any)
    }
}
