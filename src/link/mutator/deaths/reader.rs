//! Tells from a function's code whom it deals with.

use std::cell::OnceCell;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::analysis::Module;
use crate::isa::{Arith, Instruction, Kind, Meaning, Role, argument_slot};
use crate::value::Type;

/// Where a function has an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Who {
    This,
    Other,
    /// The `owner` of `self`, or `self` if it has none.
    Owner,
    Argument(usize),
    /// It has none, which stands for the attacker of the blow that the victim is taking, or else for the world.
    Nobody,
}

/// The victim and the attacker.
pub(crate) type Parties = (Who, Who);

pub(super) struct Reader<'a> {
    game: &'a Module,
    /// The slot of `self`.
    this: u32,
    /// For each function, the positions of the parameters that it shows to be entities by itself.
    evident: Vec<OnceCell<Vec<usize>>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(game: &'a Module, this: u32) -> Self {
        Self { game, this, evident: vec![OnceCell::new(); game.progs().functions.len()] }
    }

    /// The slot of the entity and the offset of the field that a statement writes.
    pub(super) fn written(&self, instruction: &Instruction) -> Option<(u32, u32)> {
        let [entity, field, _] = instruction.operands;
        matches!(instruction.meaning(), Meaning::FieldAddress | Meaning::StoreField(_))
            .then(|| Some((entity, self.game.constant(field)?)))?
    }

    pub(super) fn writes(&self, function: u32) -> impl Iterator<Item = (u32, u32)> {
        self.game.instructions(function).filter_map(|(_, instruction)| self.written(instruction))
    }

    /// The positions of the parameters that are entities, or that it passes on as entities.
    fn entities(&self, function: u32) -> Vec<usize> {
        let (game, mut entities, mut copies) = (self.game, self.evident(function).to_vec(), HashMap::default());
        for (_, instruction) in game.instructions(function) {
            let [a, b, _] = instruction.operands;
            if matches!(instruction.meaning(), Meaning::Assign(..)) {
                copies.insert(b, a);
            } else if instruction.is_call() {
                let callee = game.constant(a).filter(|&own| game.functions().contains(&own) && game.has_code(own));
                let wanted = callee.into_iter().flat_map(|callee| self.evident(callee));
                let passed = wanted.filter_map(|&index| copies.get(&argument_slot(index)));
                entities.extend(passed.filter_map(|&slot| self.position(function, slot)));
                copies = HashMap::default();
            }
        }
        entities.sort_unstable();
        entities.dedup();
        entities
    }

    fn evident(&self, function: u32) -> &[usize] {
        self.evident[function as usize].get_or_init(|| self.find_evident(function))
    }

    /// An optimised progs tells a parameter's type only by how it uses it.
    fn find_evident(&self, function: u32) -> Vec<usize> {
        let reads_entity =
            |instruction: &Instruction, slot: u32| instruction.roles().contains(&(Role::Read(Kind::Entity), slot));
        let parameters = self.game.parameters(function).into_iter().zip(self.game.parameter_slots(function));
        let entities = parameters.enumerate().filter(|(_, (parameter, slots))| match parameter.declared {
            Some((_, ty)) => ty == Type::Entity,
            None => self.game.instructions(function).any(|(_, own)| reads_entity(own, slots.start)),
        });
        entities.map(|(index, _)| index).collect()
    }

    /// Of the other entities that a function is passed, the one whose name says so, or else the last.
    fn attacker(&self, function: u32, victim: Who) -> Who {
        let (parameters, mut others) = (self.game.parameters(function), self.entities(function));
        others.retain(|&index| Who::Argument(index) != victim);
        let is_named = |&&index: &&usize| {
            parameters[index].declared.is_some_and(|(name, _)| matches!(name, b"attacker" | b"killer"))
        };
        others.iter().find(is_named).or(others.last()).map_or(Who::Nobody, |&index| Who::Argument(index))
    }

    /// Those of a function whose victim is the first entity that it is passed, unless that is the attacker.
    pub(super) fn parties(&self, function: u32) -> Parties {
        let is_victim = |&index: &usize| {
            let name = self.game.parameters(function)[index].declared.map(|(name, _)| name);
            !matches!(name, Some(b"attacker" | b"killer" | b"inflictor"))
        };
        let victim = self.entities(function).into_iter().find(is_victim).map_or(Who::This, Who::Argument);
        (victim, self.attacker(function, victim))
    }

    pub(super) fn suspects(&self, function: u32) -> Vec<Parties> {
        let mut suspects = vec![self.parties(function), (Who::This, self.attacker(function, Who::This))];
        suspects.dedup();
        suspects
    }

    fn position(&self, function: u32, slot: u32) -> Option<usize> {
        self.game.parameter_slots(function).position(|slots| slots.start == slot)
    }

    /// The position of the parameter that a global is. `self` is the first that the function assigns to it.
    fn parameter_in(&self, function: u32, slot: u32) -> Option<usize> {
        if slot != self.this {
            return self.position(function, slot);
        }
        let copies = self.game.instructions(function).filter(|(_, own)| matches!(own.meaning(), Meaning::Assign(..)));
        copies.filter(|(_, own)| own.operands[1] == slot).find_map(|(_, own)| self.position(function, own.operands[0]))
    }

    /// The functions that subtract and write the health of a parameter or of `self`. One that is not told the attacker
    /// is a helper, whose callers count too. A touch that does so to `other` acts for its owner.
    pub(super) fn blows(&self, health: u32) -> Vec<(u32, Parties)> {
        let (game, mut blows) = (self.game, Vec::new());
        let subtracts = |(_, own): (u32, &Instruction)| {
            use Meaning::{Binary, Update, UpdatePointer};
            matches!(own.meaning(), Binary(Arith::Sub, ..) | Update(Arith::Sub, ..) | UpdatePointer(Arith::Sub, ..))
        };
        let other = game.global(b"other").map(|symbol| symbol.slot);
        for function in game.functions() {
            let who = |slot: u32| match self.parameter_in(function, slot) {
                Some(index) => Some(Who::Argument(index)),
                None if !game.has_parameters(function) => (Some(slot) == other).then_some(Who::Other),
                None => (slot == self.this).then_some(Who::This),
            };
            let writes = self.writes(function).filter(|&(_, field)| field == health);
            let victim = writes
                .map(|(entity, _)| entity)
                .collect::<IndexSet<u32, RandomState>>()
                .into_iter()
                .filter_map(who)
                .min_by_key(|&victim| victim == Who::This);
            if let Some(victim) = victim.filter(|_| game.instructions(function).any(subtracts)) {
                let attacker = if victim == Who::Other { Who::Owner } else { self.attacker(function, victim) };
                blows.push((function, (victim, attacker)));
            }
        }
        let helpers: foldhash::HashSet<u32> =
            blows.iter().filter(|(_, (_, attacker))| *attacker == Who::Nobody).map(|&(helper, _)| helper).collect();
        let calls_helper =
            |(_, own): (u32, &Instruction)| own.is_call() && helpers.contains(&game.initial(own.operands[0]));
        let callers =
            game.functions().filter(|&own| game.has_parameters(own) && game.instructions(own).any(calls_helper));
        blows.extend(callers.map(|own| (own, self.parties(own))).filter(|(_, (_, attacker))| *attacker != Who::Nobody));
        blows
    }
}
