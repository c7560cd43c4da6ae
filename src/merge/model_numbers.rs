//! Finds the globals and fields in which a game keeps the numbers of models, such as id's `modelindex_player`.
//!
//! Those are the ones that get a value from `.modelindex`, by any number of copies, and are given nothing else but zero.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use crate::analysis::trace::{CallGraph, Site};
use crate::analysis::{Module, Usage};
use crate::isa::{Instruction, Kind, Meaning, RETURN_SLOT};
use crate::value::Type;

/// NetQuake's first field.
const MODEL_INDEX: u32 = 0;

/// What holds model numbers in a saved game, besides `.modelindex`.
pub(super) struct Holders {
    pub globals: Vec<u32>,
    pub fields: Vec<u32>,
}

/// Something that a value is copied from or to. The globals are numbered first, then the fields, then the results of
/// functions, and last comes whatever is computed.
type Node = u32;

struct Copies<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    /// From and to.
    edges: Vec<(Node, Node)>,
    /// For each global, the block that wrote it last, and what it copied there.
    latest: Vec<(u32, Node)>,
    block: u32,
    /// The fields that the pointers of one function lead to.
    pointers: HashMap<u32, u32>,
}

impl Holders {
    pub(super) fn of(module: &Module, graph: &CallGraph) -> Self {
        let latest = vec![(u32::MAX, 0); module.slot_count() as usize];
        let mut copies = Copies { module, graph, edges: Vec::new(), latest, block: 0, pointers: HashMap::default() };
        module.functions().for_each(|function| copies.add_function(function));
        let (source, computed) = (copies.field(MODEL_INDEX), copies.computed());
        // Most edges bring a computed value, and those need no sorting.
        let (given_other, mut edges): (Vec<_>, Vec<_>) =
            copies.edges.drain(..).filter(|&(_, to)| to != source).partition(|&(from, _)| from == computed);
        edges.sort_unstable();
        copies.edges = edges;

        let of_engine = module.game().system_fields().flat_map(|(_, ty, offset)| offset..offset + ty.words());
        let of_engine = of_engine.map(|offset| copies.field(offset)).chain(1..module.system_slots());
        let literals = (0..module.slot_count()).filter(|&slot| module.initial(slot) != 0);
        let others =
            of_engine.chain(literals).chain(given_other.into_iter().map(|(_, to)| to)).filter(|&node| node != source);
        let mut holders = copies.reached_from(vec![source]);
        holders.difference_with(&copies.reached_from(others.collect()));

        let saved = module.progs().global_defs.iter().filter(|def| def.saved && def.ty == Type::Float);
        let mut globals: Vec<u32> =
            saved.map(|def| def.offset).filter(|&slot| holders.contains(slot as usize)).collect();
        globals.retain(|&slot| slot < module.slot_count() && !module.usage(slot).contains(Usage::LOCAL));
        globals.sort_unstable();
        globals.dedup();
        let fields = (1..module.entity_words()).filter(|&offset| holders.contains(copies.field(offset) as usize));
        Self { globals, fields: fields.collect() }
    }
}

impl Copies<'_> {
    fn field(&self, offset: u32) -> Node {
        self.module.slot_count() + offset
    }

    fn result(&self, function: u32) -> Node {
        self.field(self.module.entity_words()) + function
    }

    fn computed(&self) -> Node {
        self.result(self.module.functions().end)
    }

    fn add_function(&mut self, function: u32) {
        let (module, computed) = (self.module, self.computed());
        self.pointers.clear();
        self.edges.extend(module.parameter_slots(function).flatten().map(|slot| (computed, slot)));
        for block in module.blocks(function) {
            self.block = block.start;
            for statement in block.clone() {
                self.add_statement(Site { function, statement }, &module.code()[statement as usize]);
            }
        }
    }

    fn add_statement(&mut self, site: Site, instruction: &Instruction) {
        let (module, [a, b, c]) = (self.module, instruction.operands);
        let offset = || Some(module.initial(b)).filter(|&offset| offset < module.entity_words());
        let is_variable = |slot| module.usage(slot).contains(Usage::WRITTEN);
        match instruction.meaning() {
            Meaning::Assign(Kind::Float, Kind::Float) => self.write(b, self.read(a)),
            Meaning::LoadField(Kind::Float) if !is_variable(b) => {
                self.write(c, offset().map_or(self.computed(), |offset| self.field(offset)));
            }
            Meaning::FieldAddress => match offset().filter(|_| !is_variable(b)) {
                Some(offset) => _ = self.pointers.insert(c, offset),
                None => _ = self.pointers.remove(&c),
            },
            Meaning::StorePointer(_, kind) => self.store(self.pointers.get(&b).copied(), kind, self.read(a)),
            Meaning::UpdatePointer(.., kind) => self.store(self.pointers.get(&b).copied(), kind, self.computed()),
            Meaning::StoreField(kind) => self.store(offset().filter(|_| !is_variable(b)), kind, self.read(c)),
            Meaning::Return => self.edges.push((self.read(a), self.result(site.function))),
            Meaning::Call(_) | Meaning::CallWith(_) => {
                let callee = self.graph.callee(site).filter(|&callee| module.has_code(callee));
                self.write(RETURN_SLOT, callee.map_or(self.computed(), |callee| self.result(callee)));
            }
            _ => instruction.written().for_each(|slot| self.write(slot, self.computed())),
        }
    }

    /// Temporaries serve for all kinds of values, so one that this block has written stands for what it was given.
    fn read(&self, slot: u32) -> Node {
        self.latest.get(slot as usize).filter(|&&(block, _)| block == self.block).map_or(slot, |&(_, node)| node)
    }

    fn write(&mut self, slot: u32, from: Node) {
        if let Some(latest) = self.latest.get_mut(slot as usize) {
            *latest = (self.block, from);
            self.edges.push((from, slot));
        }
    }

    fn store(&mut self, offset: Option<u32>, kind: Kind, from: Node) {
        let (words, from) = if kind == Kind::Vector { (3, self.computed()) } else { (1, from) };
        for offset in offset.into_iter().flat_map(|first| first..(first + words).min(self.module.entity_words())) {
            self.edges.push((from, self.field(offset)));
        }
    }

    /// The edges must be sorted.
    fn reached_from(&self, mut pending: Vec<Node>) -> FixedBitSet {
        let mut reached = FixedBitSet::new();
        while let Some(node) = pending.pop() {
            if !reached.contains(node as usize) {
                reached.grow_and_insert(node as usize);
                let from = &self.edges[self.edges.partition_point(|&(from, _)| from < node)..];
                pending.extend(from.iter().take_while(|&&(from, _)| from == node).map(|&(_, to)| to));
            }
        }
        reached
    }
}
