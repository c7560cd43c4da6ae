//! Calls of the game's functions and builtins.

use super::error::Error;
use super::evaluator::{Evaluator, type_of};
use super::names::{Operand, declared_function};
use super::pure;
use super::signature::Signature;
use super::syntax::{Kind, Name, Node};
use super::value::{Value, one};
use crate::isa::MAX_ARGUMENTS;
use crate::value::{Func, Type, Vec3};
use crate::vm;
use crate::world::Game;

impl Evaluator<'_> {
    pub(super) fn call(&mut self, callee: &Node, arguments: &[Node]) -> Result<Value, Error> {
        if let Some(name) = self.pure_function(callee) {
            return pure::call(name, &self.values(arguments)?, self.game).map_err(|error| error.at(&callee.span));
        }
        let operand = self.operand(callee)?;
        let declared = if let Operand::Place(place) = &operand { declared_function(self.game, place) } else { None };
        let function = match self.read(operand).settled(self.game, Type::Function) {
            Value::Function(Func::NULL) => return Err(Error::at(&callee.span, "this function is null")),
            Value::Function(function) => function,
            other => return Err(Error::at(&callee.span, format!("this is {}, not a function", one(other.ty())))),
        };
        let values = self.values(arguments)?;
        let game = &mut *self.game;
        let declared = declared.unwrap_or(function);
        let (name, signature) = (game.describe_function(declared), Signature::of(game, declared));
        let name = name.strip_prefix("inner::").unwrap_or(&name);
        let most = signature.parameters.as_ref().map_or(MAX_ARGUMENTS, |all| all.len().min(MAX_ARGUMENTS));
        if let Some(surplus) = arguments.get(most) {
            return Err(Error::at(&surplus.span, format!("this is one argument too many: {name} takes {most}")));
        }
        let mut words = [Vec3::ZERO; MAX_ARGUMENTS];
        for (index, (value, node)) in values.iter().zip(arguments).enumerate() {
            let ty = signature.parameters.as_ref().and_then(|all| all[index]).unwrap_or(value.ty());
            let mismatch = || Error::at(&node.span, format!("{name} takes {} here, not {}", one(ty), one(value.ty())));
            words[index] = Vec3::from_bits(value.words(game, ty)?.ok_or_else(mismatch)?);
        }
        let result = invoke(game, function, words, values.len())?;
        Ok(signature.result.map_or(Value::Untyped(result), |ty| Value::of(game, ty, &result)))
    }

    fn values(&mut self, nodes: &[Node]) -> Result<Vec<Value>, Error> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    /// The name of the language's own function, if that is what a call means. A function of the game's that has the
    /// same name wins, if it is no builtin.
    fn pure_function(&self, callee: &Node) -> Option<&'static str> {
        let Kind::Name(name @ Name { progs: None, .. }) = &callee.kind else { return None };
        let own = pure::NAMES.into_iter().find(|own| own.as_bytes() == name.name)?;
        let theirs = self.find(name, &callee.span).ok().flatten().filter(|it| type_of(it) == Type::Function);
        let has_code = |function| {
            self.game.plan().locate_function(function).is_some_and(|(unit, index)| unit.module.has_code(index))
        };
        let is_overridden = matches!(theirs.map(|it| self.read(it)), Some(Value::Function(it)) if has_code(it));
        (!is_overridden || matches!(own, "player" | "entity")).then_some(own)
    }
}

fn invoke(game: &mut Game, function: Func, arguments: [Vec3; MAX_ARGUMENTS], count: usize) -> vm::Result<[u32; 3]> {
    arguments.into_iter().enumerate().for_each(|(index, argument)| game.set_arg(index, argument));
    game.set_result(Vec3::ZERO);
    game.call_passing(function, count).map(|()| game.result::<Vec3>().to_bits())
}
