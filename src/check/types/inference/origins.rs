//! The type that a value has by where it was made.

use super::Types;
use crate::analysis::Usage;
use crate::analysis::trace::Origin;
use crate::check::types::value::Value;
use crate::isa::{Kind, Meaning};
use crate::link::ProgsId;
use crate::link::mutator::Target;
use crate::value::Type;

impl Types<'_, '_> {
    pub(super) fn declared(&self, progs: ProgsId, slot: u32) -> Option<Type> {
        let input = self.context.loaded.get(progs);
        let is_shared_local = input.module.usage(slot).contains(Usage::OVERLAPPED);
        match input.widths().component(slot).filter(|_| !is_shared_local) {
            Some(0) => Some(Type::Vector),
            Some(_) => Some(Type::Float),
            None => input.graph.declared_type(slot),
        }
    }

    /// The x of a vector has the vector's slot, so a definition there does not tell which of them is meant.
    pub(super) fn sole_declared(&self, progs: ProgsId, slot: u32) -> Option<Type> {
        let usage = self.context.loaded.get(progs).module.usage(slot);
        let is_literal = usage.contains(Usage::FROZEN);
        self.declared(progs, slot)
            .filter(|&ty| !usage.contains(Usage::OVERLAPPED) && (ty != Type::Vector || is_literal))
    }

    pub(super) fn value(&self, progs: ProgsId, origins: &[Origin]) -> Value {
        let mut value = Value::default();
        for origin in origins {
            match self.types_of(progs, origin) {
                Some(types) => value.types.extend(types),
                None => value.is_untold = true,
            }
        }
        value
    }

    /// The types that whatever made a value may have had. Zero has none.
    fn types_of(&self, progs: ProgsId, origin: &Origin) -> Option<Vec<Type>> {
        let (input, tracer) = (self.context.loaded.get(progs), self.context.loaded.tracer(progs));
        let ty = match *origin {
            Origin::Constant(slot) => return self.types_of_global(progs, slot),
            Origin::Argument { function, index } => {
                let own = Target::Function(progs, function);
                let given = |target| self.signature(target)?.parameter(index)?.ty;
                self.hooked.get(&(progs, function)).copied().and_then(given).or_else(|| given(&own))
            }
            Origin::Result(ref call) => match self.found.get(&(progs, call.site.statement, call.outermost().statement))
            {
                Some(&found) => found,
                None => {
                    return self
                        .callee(progs, call)?
                        .result
                        .clone()
                        .filter(|all| !all.types.is_empty())
                        .map(|all| all.types);
                }
            },
            Origin::Computed(site) => {
                let instruction = &input.module.code()[site.statement as usize];
                match instruction.meaning() {
                    Meaning::Compare(.., Kind::Float) | Meaning::Not(_, Kind::Float) => Some(Type::Float),
                    // Compilers load a field with the opcode of any type of its size.
                    Meaning::LoadField(kind) => {
                        let ty = input.field_type(input.module.constant(instruction.operands[1])?)?;
                        Value::of_type(ty).type_for(kind.words())
                    }
                    _ => tracer.type_of(origin),
                }
            }
            Origin::Omitted | Origin::Unknown => None,
        };
        ty.map(|ty| vec![ty])
    }

    fn types_of_global(&self, progs: ProgsId, slot: u32) -> Option<Vec<Type>> {
        let module = &self.context.loaded.get(progs).module;
        let (bits, usage, declared) = (module.initial(slot), module.usage(slot), self.declared(progs, slot));
        let is_variable = usage.contains(Usage::WRITTEN)
            || (1..module.system_slots()).contains(&slot)
            || self.context.loaded.get(progs).is_variable(slot);
        match declared {
            _ if bits == 0 && !is_variable && declared != Some(Type::Vector) => Some(Vec::new()),
            Some(Type::Vector) if (slot..slot + 3).all(|word| module.initial(word) == 0) && !is_variable => {
                Some(Vec::new())
            }
            Some(ty) => Some(vec![ty]),
            None if is_variable => None,
            // No string, function or field has a number this large, and no float that anybody writes is this small.
            None if f32::from_bits(bits).abs() > 1e-20 => Some(vec![Type::Float, Type::Vector, Type::Int]),
            None if usage.contains(Usage::AS_FUNCTION) => Some(vec![Type::Function]),
            None => Some(vec![Type::String, Type::Function, Type::Field, Type::Int]),
        }
    }
}
