//! What can be read and assigned: variables, elements, members, components, fields and what pointers point to.

use super::types::{Storage, Ty, Variable};
use super::{Dialect, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// With an operator.
    Update,
    Address,
}

impl Access {
    fn suits(self, variable: &Variable) -> bool {
        match variable.storage {
            Storage::Variable => true,
            Storage::Field => self != Self::Address || variable.length.is_none(),
            Storage::Constant => self == Self::Read,
            Storage::Bits(_) | Storage::Narrow(_) => matches!(self, Self::Read | Self::Write),
        }
    }
}

impl Writer {
    /// The deeper it may be, the more its indices and entities compute.
    pub(super) fn place(&mut self, ty: Ty, access: Access, depth: u32) -> String {
        let holders: Vec<_> = self.scope.iter().filter(|variable| self.holds(variable, ty, access)).cloned().collect();
        // The later of two is more often a local.
        let count = holders.len() as u32;
        let variable = &holders[self.below(count).max(self.below(count)) as usize];
        if ty == Ty::Float
            && depth > 0
            && access != Access::Address
            && self.types.contains(&Ty::Field)
            && self.one_in(12)
        {
            let (entity, field) = (self.entity(depth), self.expression(Ty::Field, depth - 1));
            return format!("{entity}.({field})");
        }
        let entity = if variable.storage == Storage::Field {
            self.entity(if access == Access::Address { 0 } else { depth })
        } else {
            String::new()
        };
        let index = variable.length.map(|length| self.index(length, variable.ty, depth));
        let whole = variable.spelt(&entity, index.as_deref());
        if variable.ty == Ty::Vector && ty == Ty::Float && index.is_none() && self.is_suffixed() {
            return whole + self.pick(&["_x", "_y", "_z"]);
        }
        self.part(whole, variable.ty, ty, access, depth)
    }

    /// A global, a static or a local that is no parameter, as the compiler wants for `__out`.
    pub(super) fn plain_variable(&mut self, ty: Ty) -> String {
        let is_plain = |known: &&Variable| {
            known.ty == ty
                && known.length.is_none()
                && known.storage == Storage::Variable
                && !known.name.starts_with('p')
        };
        self.pick(&self.scope.iter().filter(is_plain).map(|known| known.name.clone()).collect::<Vec<_>>())
    }

    /// Every value that a variable holds, in these entities if it is a field.
    pub(super) fn elements(&self, variable: &Variable, entities: &[&str]) -> Vec<String> {
        let entities = if variable.storage == Storage::Field { entities } else { &[""] };
        let suffix = if self.has(Dialect::INTS | Dialect::MODERN) { "i" } else { "" };
        let indices =
            variable.length.map_or(vec![None], |length| (0..length).map(|at| Some(format!("{at}{suffix}"))).collect());
        entities
            .iter()
            .flat_map(|entity| indices.iter().map(|index| variable.spelt(entity, index.as_deref())))
            .collect()
    }

    fn is_suffixed(&mut self) -> bool {
        !self.has(Dialect::MODERN) || self.one_in(2)
    }

    fn entity(&mut self, depth: u32) -> String {
        match depth > 0 && self.has(Dialect::MODERN) && self.one_in(3) {
            true => format!("({})", self.expression(Ty::Entity, depth - 1)),
            false => self.pick(&["first", "first", "second", "self", "the_entity"]).to_owned(),
        }
    }

    fn holds(&self, variable: &Variable, ty: Ty, access: Access) -> bool {
        let has_component = variable.ty == Ty::Vector && variable.length.is_none() && ty == Ty::Float;
        access.suits(variable) && (has_component || self.contains(variable.ty, ty, access))
    }

    fn contains(&self, outer: Ty, inner: Ty, access: Access) -> bool {
        match outer {
            _ if outer == inner => true,
            Ty::Vector => inner == Ty::Float && access != Access::Address && self.has(Dialect::MODERN | Dialect::INTS),
            Ty::Pointer(&target) => self.contains(target, inner, access),
            Ty::Struct(index) => self.structs[index].iter().any(|member| self.leads_to(member, inner, access)),
            _ => false,
        }
    }

    fn leads_to(&self, member: &Variable, ty: Ty, access: Access) -> bool {
        access.suits(member) && self.contains(member.ty, ty, access)
    }

    fn part(&mut self, whole: String, outer: Ty, inner: Ty, access: Access, depth: u32) -> String {
        match outer {
            _ if outer == inner => whole,
            Ty::Vector if self.has(Dialect::POINTERS) && self.one_in(4) => {
                format!("{whole}[{}]", self.index(3, inner, depth))
            }
            Ty::Vector => whole + self.pick(&[".x", ".y", ".z"]),
            Ty::Pointer(&target) => {
                let is_indexed = self.has(Dialect::MODERN) && self.one_in(2);
                let pointee = if is_indexed { format!("{whole}[0]") } else { format!("(*{whole})") };
                self.part(pointee, target, inner, access, depth)
            }
            Ty::Struct(index) => {
                let members = self.structs[index].iter().filter(|member| self.leads_to(member, inner, access));
                let member = self.pick(&members.cloned().collect::<Vec<_>>());

                let index = member.length.map(|length| self.index(length, member.ty, depth));
                self.part(format!("{whole}.{}", member.spelt("", index.as_deref())), member.ty, inner, access, depth)
            }
            _ => unreachable!(),
        }
    }

    /// Where it has ints, the compiler scales a float index of a wide element and then forgets to convert it.
    fn index(&mut self, length: u32, element: Ty, depth: u32) -> String {
        let is_int = self.has(Dialect::INTS | Dialect::MODERN) && (self.words(element) > 1 || self.one_in(2));
        let mask = if length == 3 { self.pick(&[1, 2]) } else { length - 1 };
        if depth == 0 || self.one_in(3) {
            format!("{}{}", self.below(length), if is_int { "i" } else { "" })
        } else if is_int {
            format!("{} & {mask}i", self.expression(Ty::Int, depth - 1))
        } else {
            format!("{} & {mask}", self.expression(Ty::Float, depth - 1))
        }
    }
}
