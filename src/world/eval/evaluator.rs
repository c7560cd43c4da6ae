//! Walks an expression's tree.

use super::error::{Error, Span};
use super::names::{self, Operand};
use super::place::Place;
use super::syntax::{Kind, Name, Node, Operator};
use super::value::{Value, one};
use super::{operators, pure};
use crate::text::{Shown, suggestion};
use crate::value::{Type, Vec3};
use crate::world::Game;

type Result<T = Value> = std::result::Result<T, Error>;

pub(super) struct Evaluator<'a> {
    pub game: &'a mut Game,
    /// If they are wanted, the values that conditions have looked at, each after its role and its source.
    pub operands: Option<Vec<(&'static str, Span, String)>>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(game: &'a mut Game) -> Self {
        // Between frames, `time` is still that of the last call into the game.
        game.sync_time();
        Self { game, operands: None }
    }

    pub(super) fn value(&mut self, node: &Node) -> Result {
        self.operand(node).map(|operand| self.read(operand))
    }

    pub(super) fn read(&self, operand: Operand) -> Value {
        match operand {
            Operand::Place(place) => place.read(self.game),
            Operand::Value(value) => value,
        }
    }

    pub(super) fn place(&mut self, node: &Node) -> Result<Place> {
        match self.operand(node)? {
            Operand::Place(place) => Ok(place),
            Operand::Value(_) => Err(Error::at(&node.span, "this is no variable, and no field of an entity")),
        }
    }

    pub(super) fn condition(&mut self, node: &Node) -> Result<bool> {
        let value = self.value(node)?;
        match &node.kind {
            _ if value == Value::Void => return Err(Error::at(&node.span, "this has no value")),
            Kind::Binary(operator, ..) if operator.compares() || matches!(operator.0, "&&" | "||") => {}
            Kind::Unary(Operator("!", _), _) => {}
            _ => self.note("value", node, &value),
        }
        Ok(value.is_true())
    }

    fn note(&mut self, role: &'static str, node: &Node, value: &Value) {
        if let Some(operands) = &mut self.operands {
            operands.push((role, node.span.clone(), value.show(self.game)));
        }
    }

    fn typed(&mut self, node: &Node, ty: Type) -> Result {
        Ok(self.value(node)?.settled(self.game, ty))
    }

    fn number(&mut self, node: &Node) -> Result<f64> {
        let value = self.value(node)?;
        value.number().ok_or_else(|| Error::at(&node.span, format!("expected a number, not {}", one(value.ty()))))
    }

    pub(super) fn operand(&mut self, node: &Node) -> Result<Operand> {
        let value = match &node.kind {
            Kind::Name(name) => return self.named(name, &node.span),
            Kind::Member(owner, name, span) => return self.member(owner, name, span),
            Kind::Index(array, index) => return self.element(array, index),
            Kind::Indirect(owner, field) => {
                let (entity, field_value) = (self.value(owner)?, self.typed(field, Type::Field)?);
                return self.field(entity, &owner.span, field_value, &field.span);
            }
            Kind::Literal(value) => value.clone(),
            Kind::Vector(parts) => {
                let parts = parts.iter().map(|part| self.number(part)).collect::<Result<Vec<_>>>()?;
                Value::Vector(Vec3::from(std::array::from_fn(|axis| parts[axis] as f32)))
            }
            Kind::Call(callee, arguments) => self.call(callee, arguments)?,
            Kind::Unary(Operator("!", _), operand) => Value::truth(!self.condition(operand)?),
            Kind::Unary(Operator(sign, span), operand) => {
                operators::unary(sign, self.typed(operand, Type::Float)?).map_err(|cause| Error::at(span, cause))?
            }
            Kind::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Kind::Choice(test, then, otherwise) => {
                let chosen = if self.condition(test)? { then } else { otherwise };
                return self.operand(chosen);
            }
            Kind::Assign(operator, target, source) => self.assign(operator.as_ref(), target, source)?,
            Kind::Step(operator, target) => {
                let place = self.place(target)?;
                let old = self.read(Operand::Place(place.clone()));
                self.store(&place, &target.span, apply(operator, &old, &Value::Float(1.0))?)?;
                old
            }
            Kind::Sequence(first, last) => return self.value(first).and_then(|_| self.operand(last)),
        };
        Ok(Operand::Value(value))
    }

    pub(super) fn find(&self, name: &Name, span: &Span) -> Result<Option<Operand>> {
        names::find(self.game, name).map_err(|cause| Error::at(span, cause))
    }

    fn named(&self, name: &Name, span: &Span) -> Result<Operand> {
        let absence = || names::absence(self.game, name, &pure::NAMES);
        self.find(name, span)?.ok_or_else(|| Error::at(span, absence()))
    }

    /// A compiler names each member of a struct, as `owner.name`.
    fn member(&mut self, owner: &Node, name: &[u8], span: &Span) -> Result<Operand> {
        if let Kind::Name(whole) = &owner.kind
            && let Some(member) = self.find(&suffixed(whole, &[b".", name].concat()), span)?
        {
            return Ok(member);
        }
        let operand = self.operand(owner)?;
        if let (Type::Vector, &[axis @ b'x'..=b'z']) = (type_of(&operand), name) {
            return Ok(self.component(operand, (axis - b'x').into()));
        }
        let game = &*self.game;
        let field = game.field_info(name).map(|field| Value::Field(field.offset, field.ty)).or_else(|| {
            let variable = self.find(&Name { progs: None, name: name.to_vec() }, span).ok()??;
            (type_of(&variable) == Type::Field).then(|| self.read(variable))
        });
        let field = field.ok_or_else(|| {
            let near = suggestion(name, game.fields().iter().map(|field| &*field.name));
            Error::at(span, format!("there is no field named {:.64}{near}", Shown(name)))
        })?;
        self.field(self.read(operand), &owner.span, field, span)
    }

    fn field(&self, owner: Value, owner_span: &Span, field: Value, span: &Span) -> Result<Operand> {
        match (owner.settled(self.game, Type::Entity), field) {
            (Value::Entity(entity), _) if !self.game.is_entity(entity) => {
                Err(Error::absent(owner_span, format!("{:#x} is not an entity", entity.0)))
            }
            (Value::Entity(entity), Value::Field(offset, ty)) if ty != Type::Void => {
                Ok(Operand::Place(Place::Field { entity, offset, ty }))
            }
            (Value::Entity(_), _) => Err(Error::at(span, "this is not a field")),
            (other, _) => {
                Err(Error::at(owner_span, format!("this is {}, and only entities have fields", one(other.ty()))))
            }
        }
    }

    /// A compiler names each element of an array, as `array[1]`.
    fn element(&mut self, array: &Node, index: &Node) -> Result<Operand> {
        let number = self.number(index)?;
        let suffix = format!("[{}]", number.floor());
        let found = match &array.kind {
            Kind::Name(whole) => self.find(&suffixed(whole, suffix.as_bytes()), &array.span)?,
            Kind::Member(owner, name, span) => {
                let name = [name, suffix.as_bytes()].concat();
                self.game.field_info(&name).is_some().then(|| self.member(owner, &name, span)).transpose()?
            }
            _ => None,
        };
        let is_array = |this: &Self, whole| matches!(this.find(&suffixed(whole, b"[1]"), &array.span), Ok(Some(_)));
        let is_array = matches!(&array.kind, Kind::Name(whole) if is_array(self, whole));
        let operand = match found {
            Some(found) if is_array || !matches!(array.kind, Kind::Name(_)) => return Ok(found),
            _ => self.operand(array)?,
        };
        match type_of(&operand) {
            Type::Vector if !is_array && (0.0..3.0).contains(&number) => Ok(self.component(operand, number as u32)),
            _ if number == 0.0 && matches!(operand, Operand::Place(_)) => Ok(operand),
            _ => Err(Error::at(&index.span, format!("there is no element {number}"))),
        }
    }

    fn component(&self, vector: Operand, axis: u32) -> Operand {
        match vector {
            Operand::Place(place) => Operand::Place(place.component(axis)),
            Operand::Value(Value::Vector(vector)) => Operand::Value(Value::Float(vector[axis as usize])),
            other => other,
        }
    }

    fn binary(&mut self, operator: &Operator, left: &Node, right: &Node) -> Result {
        match operator.0 {
            "&&" => return Ok(Value::truth(self.condition(left)? && self.condition(right)?)),
            "||" => return Ok(Value::truth(self.condition(left)? || self.condition(right)?)),
            _ => {}
        }
        let (a, b) = (self.value(left)?, self.value(right)?);
        let a = a.settled(self.game, b.ty());
        let b = b.settled(self.game, a.ty());
        if operator.compares() {
            self.note("left", left, &a);
            self.note("right", right, &b);
        }
        apply(operator, &a, &b)
    }

    fn assign(&mut self, operator: Option<&Operator>, target: &Node, source: &Node) -> Result {
        let place = self.place(target)?;
        let mut value = self.value(source)?;
        if let Some(operator) = operator {
            let old = self.read(Operand::Place(place.clone()));
            value = apply(operator, &old, &value.settled(self.game, old.ty()))?;
        }
        self.store(&place, &target.span, value)?;
        Ok(self.read(Operand::Place(place)))
    }

    fn store(&mut self, place: &Place, span: &Span, value: Value) -> Result<()> {
        place.assign(self.game, &value).map_err(|cause| Error::at(span, cause))
    }
}

fn apply(Operator(sign, span): &Operator, left: &Value, right: &Value) -> Result {
    operators::binary(sign, left, right).map_err(|cause| Error::at(span, cause))
}

pub(super) fn type_of(operand: &Operand) -> Type {
    match operand {
        Operand::Place(place) => place.ty(),
        Operand::Value(value) => value.ty(),
    }
}

fn suffixed(whole: &Name, suffix: &[u8]) -> Name {
    Name { progs: whole.progs.clone(), name: [&whole.name, suffix].concat() }
}
