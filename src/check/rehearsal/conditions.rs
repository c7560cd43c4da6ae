//! Works out a rehearsal's tests and sums, and notes the inputs and constants that they meet.

use super::{Given, Known, Run, State};
use crate::analysis::name_at;
use crate::isa::{Arith, Comparison, Instruction, Kind, Meaning};

/// Where the subject of a `switch` is kept.
const SWITCHED: u32 = u32::MAX;

/// A number that stands for a cvar's value, which the files do not tell. It is far from those that code compares with.
fn stand_in(cvar: &[u8]) -> f32 {
    const RANGE: u32 = 1 << 22;
    let hash = cvar.iter().fold(0, |hash, &byte| (hash * 257 + u32::from(byte)) % (RANGE - 3));
    (RANGE + hash) as f32
}

impl<'a> Run<'_, 'a> {
    /// Reads an operand of a test or a computation.
    fn operand(&mut self, state: &State<'a>, slot: u32, kind: Kind) -> Option<Known<'a>> {
        let value = match (self.read(state, slot)?, kind) {
            (Known::Text(_), Kind::Float) | (Known::Number(_), Kind::String) => {
                self.so_far.is_misread = true;
                return None;
            }
            (Known::Bits(bits), Kind::Float) => Known::Number(bits),
            (Known::Given(given), Kind::Float | Kind::String) => return self.so_far.inputs.replace(given).and(None),
            (Known::Bits(bits), Kind::String) => Known::Text(name_at(self.stage.input.module.progs(), bits)),
            (value @ Known::Number(_), Kind::Float) | (value @ Known::Text(_), Kind::String) => value,
            _ => return None,
        };
        self.so_far.constants.insert(value.clone());
        Some(value)
    }

    fn number(&mut self, state: &State<'a>, slot: u32) -> Option<f32> {
        if let Known::Number(bits) = self.operand(state, slot, Kind::Float)? {
            Some(f32::from_bits(bits))
        } else {
            None
        }
    }

    /// The default of a setting that says which value of an input is meant, as one for the number of an impulse does.
    fn chosen(&mut self, state: &State<'a>, slot: u32, compared: u32) -> Option<f32> {
        let compared = self.read(state, compared).filter(|own| matches!(own, Known::Given(_) | Known::Number(_)))?;
        let input = match &compared {
            Known::Given(input) => Some(input),
            number => self.fixed.filter(|&(_, value)| value == number).map(|(input, _)| input),
        };
        let default = match self.read(state, slot) {
            Some(Known::Given(Given::Cvar(name))) if !matches!(input?, Given::Cvar(_)) => stand_in(name),
            _ => *self.stage.settings.get(&slot)?,
        };
        self.so_far.constants.insert(Known::Number(default.to_bits()));
        Some(default)
    }

    fn truth(&mut self, state: &State<'a>, slot: u32, kind: Kind) -> Option<bool> {
        match kind {
            Kind::String => self.operand(state, slot, kind).map(|text| text != Known::Text(b"")),
            // id's branches test the bits of a value of any type.
            Kind::Int if matches!(self.read(state, slot), Some(Known::Text(_))) => None,
            Kind::Float | Kind::Int => self.number(state, slot).map(|number| number != 0.0),
            _ => None,
        }
    }

    /// Whether a branch is taken, if that is known.
    pub(super) fn jumps(&mut self, state: &mut State<'a>, last: &Instruction) -> Option<bool> {
        let [a, ..] = last.operands;
        match last.meaning() {
            Meaning::If(kind, when) => Some(self.truth(state, a, kind)? == when),
            Meaning::Switch(kind) => {
                state.remove(&SWITCHED);
                let subject = self.operand(state, a, kind)?;
                state.insert(SWITCHED, subject).and(None)
            }
            Meaning::Case => {
                let is_text = matches!(state.get(&SWITCHED), Some(Known::Text(_)));
                let case = self.operand(state, a, if is_text { Kind::String } else { Kind::Float })?;
                Some(*state.get(&SWITCHED)? == case)
            }
            _ => None,
        }
    }

    pub(super) fn compute(&mut self, state: &State<'a>, meaning: Meaning, a: u32, b: u32) -> Option<f32> {
        use Comparison::*;
        let truth = match meaning {
            Meaning::Not(kind, Kind::Float) => !self.truth(state, a, kind)?,
            Meaning::Compare(both @ (And | Or), left, right, Kind::Float) => {
                let (sides, decisive) = ([self.truth(state, a, left), self.truth(state, b, right)], both == Or);
                if sides.contains(&Some(decisive)) { decisive } else { sides[0].and(sides[1])? }
            }
            Meaning::Compare(equal @ (Eq | Ne), Kind::String, Kind::String, _) => {
                let [left, right] = [a, b].map(|slot| self.operand(state, slot, Kind::String));
                (left? == right?) == (equal == Eq)
            }
            Meaning::Compare(comparison, Kind::Float, Kind::Float, Kind::Float) => {
                let [left, right] = [(a, b), (b, a)].map(|(slot, other)| {
                    let chosen = matches!(comparison, Eq | Ne).then(|| self.chosen(state, slot, other)).flatten();
                    chosen.or_else(|| self.number(state, slot))
                });
                let order = left?.partial_cmp(&right?)?;
                match comparison {
                    Eq => order.is_eq(),
                    Ne => order.is_ne(),
                    Lt => order.is_lt(),
                    Le => order.is_le(),
                    Gt => order.is_gt(),
                    _ => order.is_ge(),
                }
            }
            Meaning::Binary(arith, Kind::Float, Kind::Float, Kind::Float) => {
                let [left, right] = [a, b].map(|slot| self.number(state, slot));
                return match (arith, left?, right?) {
                    (Arith::Add, left, right) => Some(left + right),
                    (Arith::Sub, left, right) => Some(left - right),
                    (Arith::And, left, right) => Some((left as i32 & right as i32) as f32),
                    (Arith::Or, left, right) => Some((left as i32 | right as i32) as f32),
                    _ => None,
                };
            }
            _ => return None,
        };
        Some(truth.into())
    }
}
