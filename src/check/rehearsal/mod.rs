//! Follows a hook with one of its inputs fixed, to tell which of its statements can run then.
//!
//! All else that the hook reads is unknown, so a branch on it goes both ways. Two statements exclude each other if,
//! for some input, no value lets both run.

mod conditions;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::input::Input;
use crate::analysis::trace::Site;
use crate::analysis::{GAME_PREFIX, Usage, name_at};
use crate::isa::{Kind, Meaning, RESERVED_SLOTS, RETURN_SLOT, argument_slot, block_of};
use crate::value::Type;

const MAX_DEPTH: usize = 8;
/// How many statements one rehearsal may take.
const MAX_STEPS: usize = 1 << 14;
const CVAR: (u32, &str) = (45, "cvar");

/// Something that every hook on a function sees alike.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Given<'a> {
    Parameter(usize),
    Global(&'a [u8]),
    Cvar(&'a [u8]),
    Field(Box<Given<'a>>, &'a [u8]),
}

/// What is known of a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Known<'a> {
    /// A constant's bits.
    Bits(u32),
    /// The bits of what is known to be a float.
    Number(u32),
    Text(&'a [u8]),
    /// An input other than the one that is fixed.
    Given(Given<'a>),
    /// The pointer that this statement makes to a field.
    Address(Site),
}

type State<'a> = BTreeMap<u32, Known<'a>>;

/// The entity whose field a statement writes, and the value, where they are always the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Store<'a> {
    pub entity: Option<Known<'a>>,
    pub value: Option<Known<'a>>,
}

/// The names that a progs has for what hooks see alike.
pub(super) struct Stage<'a> {
    input: &'a Input,
    globals: HashMap<u32, &'a [u8]>,
    fields: HashMap<u32, &'a [u8]>,
    /// The default of each number that a user can set, and that is not zero.
    settings: HashMap<u32, f32>,
}

/// What came of following a hook.
#[derive(Default)]
pub(super) struct Rehearsal<'a> {
    /// The statements that ran, and write a field or a global or make a call.
    pub reached: BTreeSet<Site>,
    pub stores: HashMap<Site, Store<'a>>,
    /// The inputs that were compared, tested or computed with, and the constants that were met there.
    pub inputs: BTreeSet<Given<'a>>,
    pub constants: BTreeSet<Known<'a>>,
    /// Whether the input was fixed as text and read as a number, or the reverse. Then it tells nothing.
    pub is_misread: bool,
    steps: usize,
}

struct Run<'s, 'a> {
    stage: &'s Stage<'a>,
    fixed: Option<(&'s Given<'a>, &'s Known<'a>)>,
    so_far: Rehearsal<'a>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        let module = &input.module;
        let is_common = |name: &[u8], slot| slot < module.system_slots() || name.starts_with(GAME_PREFIX);
        let globals =
            module.globals().filter(|(name, symbol)| symbol.ty != Type::Vector && is_common(name, symbol.slot));
        let fields = module.fields().iter().filter(|field| field.ty != Type::Vector);
        let settings = module.globals().filter(|&(name, symbol)| {
            let is_setting = symbol.cvar(name).is_some() || module.constant(symbol.slot).is_some();
            symbol.ty == Type::Float && module.initial(symbol.slot) != 0 && is_setting && !is_common(name, symbol.slot)
        });
        Self {
            input,
            settings: settings.map(|(_, symbol)| (symbol.slot, f32::from_bits(module.initial(symbol.slot)))).collect(),
            globals: globals.map(|(name, symbol)| (symbol.slot, name)).collect(),
            fields: fields.map(|field| (field.offset, &*field.name)).collect(),
        }
    }

    /// There is no answer if the hook is a builtin, is too long, or its calls go too deep.
    pub(super) fn rehearse(&self, function: u32, fixed: Option<(&Given<'a>, &Known<'a>)>) -> Option<Rehearsal<'a>> {
        self.input.module.has_code(function).then_some(())?;
        let mut run = Run { stage: self, fixed, so_far: Rehearsal::default() };
        let count = self.input.module.parameter_slots(function).count();
        let arguments: Vec<_> = (0..count).map(|index| Some(run.given(Given::Parameter(index)))).collect();
        run.call(function, &arguments, 0)?;
        Some(run.so_far)
    }
}

impl<'a> Run<'_, 'a> {
    fn given(&self, given: Given<'a>) -> Known<'a> {
        self.fixed.filter(|(fixed, _)| **fixed == given).map_or(Known::Given(given), |(_, value)| value.clone())
    }

    fn read(&self, state: &State<'a>, slot: u32) -> Option<Known<'a>> {
        let input = self.stage.input;
        if let Some(name) = self.stage.globals.get(&slot).filter(|_| !state.contains_key(&slot)) {
            return Some(self.given(Given::Global(name)));
        }
        let is_fixed =
            slot >= RESERVED_SLOTS && !input.module.usage(slot).contains(Usage::ADDRESSED) && !input.is_variable(slot);
        state.get(&slot).cloned().or_else(|| input.module.constant(slot).filter(|_| is_fixed).map(Known::Bits))
    }

    /// Gives the function's result, if that is known. The outer option is for giving up.
    fn call(&mut self, function: u32, arguments: &[Option<Known<'a>>], depth: usize) -> Option<Option<Known<'a>>> {
        let module = &self.stage.input.module;
        let (blocks, entry) = (module.blocks(function), Site::entry(module, function).statement);
        let parameters = module.parameter_slots(function).zip(arguments);
        let first: State = parameters.filter_map(|(slots, value)| Some((slots.start, value.clone()?))).collect();
        let (mut states, mut pending) = (HashMap::from_iter([(entry, first)]), BTreeSet::from([entry]));
        let mut results = BTreeSet::new();
        while let Some(start) = pending.pop_first().filter(|_| depth < MAX_DEPTH) {
            let (mut state, end) = (states[&start].clone(), blocks[block_of(blocks, start)].end);
            for statement in start..end {
                self.so_far.steps += 1 + state.len() / 16;
                (self.so_far.steps < MAX_STEPS).then_some(())?;
                self.step(&mut state, Site { function, statement }, depth)?;
            }
            let last = &module.code()[end as usize - 1];
            if last.meaning() == Meaning::Return {
                results.insert(self.read(&state, last.operands[0]));
            }
            let jumps = self.jumps(&mut state, last);
            let is_taken = |&next: &u32| {
                jumps.is_none_or(|jumps| if jumps { last.jump_target() == Some(next) } else { next == end })
            };
            for next in last.successors(end).filter(is_taken) {
                let known = states.get(&next).map(BTreeMap::len);
                let joined = states.entry(next).or_insert_with(|| state.clone());
                joined.retain(|slot, value| state.get(slot) == Some(value));
                pending.extend((known != Some(joined.len())).then_some(next));
            }
        }
        (depth < MAX_DEPTH).then(|| results.pop_first().filter(|_| results.is_empty()).flatten())
    }

    fn step(&mut self, state: &mut State<'a>, site: Site, depth: usize) -> Option<()> {
        let instruction = &self.stage.input.module.code()[site.statement as usize];
        let [a, b, c] = instruction.operands;
        let value = match instruction.meaning() {
            Meaning::Call(count) | Meaning::CallWith(count) => return self.step_into(state, site, count, depth),
            Meaning::Assign(from, to) if from == to => self.read(state, a),
            Meaning::LoadField(_) => self.load(state, a, b),
            Meaning::FieldAddress => {
                self.store(site, Some(self.read(state, a)), None);
                Some(Known::Address(site))
            }
            Meaning::StoreField(_) => self.store(site, Some(self.read(state, a)), Some(self.read(state, c))),
            Meaning::StorePointer(_, kind) => match self.read(state, b) {
                Some(Known::Address(made)) => {
                    self.store(made, None, Some(self.read(state, a).filter(|_| kind == Kind::Float)))
                }
                _ => None,
            },
            meaning => self.compute(state, meaning, a, b).map(|number| Known::Number(number.to_bits())),
        };
        let written = instruction.written();
        if self.stage.globals.contains_key(&written.start) {
            self.so_far.reached.insert(site);
        }
        written.clone().for_each(|slot| _ = state.remove(&slot));
        state.extend(value.filter(|_| !written.is_empty()).map(|value| (written.start, value)));
        Some(())
    }

    fn load(&self, state: &State<'a>, entity: u32, field: u32) -> Option<Known<'a>> {
        let (Known::Given(entity), Known::Bits(offset)) = (self.read(state, entity)?, self.read(state, field)?) else {
            return None;
        };
        Some(self.given(Given::Field(Box::new(entity), self.stage.fields.get(&offset)?)))
    }

    /// Records the entity or the value of a store. What differs from one pass to the next is unknown.
    fn store(
        &mut self,
        site: Site,
        entity: Option<Option<Known<'a>>>,
        value: Option<Option<Known<'a>>>,
    ) -> Option<Known<'a>> {
        self.so_far.reached.insert(site);
        let is_first = !self.so_far.stores.contains_key(&site);
        let store = self.so_far.stores.entry(site).or_insert(Store { entity: None, value: Some(Known::Address(site)) });
        if let Some(entity) = entity {
            store.entity = entity.filter(|own| is_first || store.entity.as_ref() == Some(own));
        }
        if let Some(value) = value {
            store.value =
                value.filter(|own| store.value.as_ref().is_some_and(|old| old == own || *old == Known::Address(site)));
        }
        None
    }

    fn step_into(&mut self, state: &mut State<'a>, site: Site, count: u8, depth: usize) -> Option<()> {
        let input = self.stage.input;
        let (module, instruction) = (&input.module, &input.module.code()[site.statement as usize]);
        let slot = |index: usize| match instruction.meaning() {
            Meaning::CallWith(_) if index < 2 => instruction.operands[1 + index],
            _ => argument_slot(index),
        };
        let arguments: Vec<_> = (0..count.into()).map(|index| self.read(state, slot(index))).collect();
        let callee = input.graph.callee(site);
        let result = match (callee, &arguments[..]) {
            (Some(callee), _) if module.has_code(callee) => self.call(callee, &arguments, depth + 1)?,
            (Some(callee), &[Some(Known::Bits(name))]) if module.declares_builtin(callee, CVAR) => {
                Some(self.given(Given::Cvar(name_at(module.progs(), name))))
            }
            _ => None,
        };
        self.so_far.reached.insert(site);
        // Other code may change any global but the caller's locals, and a builtin only the arguments.
        let is_builtin = callee.is_some_and(|callee| !module.has_code(callee));
        state.retain(|&slot, _| slot >= RESERVED_SLOTS && (is_builtin || module.usage(slot).contains(Usage::LOCAL)));
        state.extend(result.map(|result| (RETURN_SLOT, result)));
        Some(())
    }
}
