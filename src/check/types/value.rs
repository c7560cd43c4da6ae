//! What is known of the type of one value.

use super::width::Width;
use crate::analysis::trace::Use;
use crate::value::Type;

/// Whether a value can stand where some type is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Fit {
    Yes,
    Unknown,
    /// It has this other type.
    No(Type),
}

/// A value with no type at all is zero, which is a fine value of every type.
#[derive(Clone, Debug, Default)]
pub(in crate::check) struct Value {
    /// The types that it may have, the likeliest first.
    pub(super) types: Vec<Type>,
    /// Whether it may come from somewhere that tells no type.
    pub(super) is_untold: bool,
    /// Whether a float may be the x of a vector that goes with it, or a vector be there only for its x.
    pub(super) is_width_untold: bool,
    /// Whether it starts with a float and has three words, as a vector that was put together has.
    pub(super) is_assembled: bool,
}

impl Value {
    pub(in crate::check) fn of_type(ty: Type) -> Self {
        Self { types: vec![ty], ..Self::default() }
    }

    /// The types so far are those of whatever made its first word. This corrects them by how many words go with it.
    pub(super) fn with_width(mut self, width: Width) -> Self {
        match width {
            Width::One => self.types.iter_mut().filter(|ty| **ty == Type::Vector).for_each(|ty| *ty = Type::Float),
            Width::Three | Width::MaybeThree if self.types.contains(&Type::Float) => {
                self.types.push(Type::Vector);
                self.is_assembled = true;
            }
            Width::Three | Width::AsDeclared => {}
            Width::MaybeThree | Width::Untold => self.is_width_untold = true,
        }
        self
    }

    pub(in crate::check) fn fit(&self, wanted: Type) -> Fit {
        match self.types.first() {
            _ if self.is_assembled && wanted == Type::Float => Fit::Unknown,
            _ if self.types.iter().any(|&own| agree(own, wanted)) => Fit::Yes,
            Some(_) if is_numbers(wanted) && self.may_be_float_or_vector() => Fit::Unknown,
            Some(&ty) => Fit::No(ty),
            None if self.is_untold => Fit::Unknown,
            None => Fit::Yes,
        }
    }

    /// Like [`Self::fit`], for a use that calls for `wanted` of a result of which the caller has `taken` some words.
    ///
    /// A vector's x is a float, and a float may fill a vector, but only a caller that knows the type does either.
    pub(super) fn fit_use(&self, found: &Use, wanted: Type, taken: Width) -> Fit {
        let (other, width) = match wanted {
            Type::Float => (Type::Vector, Width::Three),
            Type::Vector if !matches!(found, Use::As(_)) => (Type::Float, Width::One),
            _ => return self.fit(wanted),
        };
        match self.fit(wanted) {
            fit if fit == Fit::Yes || self.fit(other) != Fit::Yes => fit,
            _ if taken == width => Fit::Yes,
            _ => Fit::Unknown,
        }
    }

    /// The one type that it has, given that it is used as these. What is made as a float may be used as a vector.
    pub(in crate::check) fn sole_type(&self, used_as: &[Type]) -> Option<Type> {
        let is_vector = used_as.contains(&Type::Vector) && self.types.iter().all(|ty| *ty != Type::Float);
        let used = used_as.iter().copied().find(|&ty| self.types.is_empty() || self.types.contains(&ty));
        if is_vector { Some(Type::Vector) } else { used.or(self.types.first().copied()) }
    }

    /// Whether it is known to be one of the two, and not which.
    pub(in crate::check) fn may_be_float_or_vector(&self) -> bool {
        self.is_assembled || self.is_width_untold && self.types.iter().copied().any(is_numbers)
    }

    pub(in crate::check) fn is_zero(&self) -> bool {
        self.types.is_empty() && !self.is_untold
    }

    /// The type of a parameter of this size that takes it.
    pub(super) fn type_for(&self, words: u32) -> Option<Type> {
        let first = self.types.first().map(|&ty| if (ty, words) == (Type::Vector, 1) { Type::Float } else { ty });
        let vector = Some(Type::Vector).filter(|vector| self.types.contains(vector));
        first.filter(|ty| ty.words() == words).or(vector.filter(|_| words == 3))
    }
}

pub(in crate::check) fn is_numbers(ty: Type) -> bool {
    matches!(ty, Type::Float | Type::Vector)
}

/// Whether a value of one type can stand for one of the other.
pub(in crate::check) fn agree(a: Type, b: Type) -> bool {
    use Type::*;
    let are_among = |family: &[Type]| family.contains(&a) && family.contains(&b);
    a == b
        || [a, b].iter().any(|ty| matches!(ty, Void | Other(_)))
        || [&[Int, Uint, Pointer][..], &[Pointer, String], &[Int64, Uint64]].into_iter().any(are_among)
}
