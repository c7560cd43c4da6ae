//! What a function takes and gives, as far as that can be told.

use std::fmt::{self, Display};

use super::value::Value;
use crate::check::report::counted;
use crate::value::Type;

pub(in crate::check) struct Parameter {
    pub words: u32,
    /// As declared, or else as the code uses it.
    pub ty: Option<Type>,
    pub name: String,
    /// Whether a call that leaves it out goes wrong.
    pub is_needed: bool,
    /// Whether its type makes a difference to the function, which it does not if it is only tested or passed on.
    pub is_used: bool,
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Some(ty) => f.write_str(format!("{ty} {}", self.name).trim_end()),
            None => write!(f, "{}", counted(self.words as usize, "word")),
        }
    }
}

pub(in crate::check) struct Signature {
    pub name: String,
    /// Who has it, for a sentence.
    pub owner: String,
    pub parameters: Vec<Parameter>,
    /// Whether further arguments are like the last.
    pub repeats: bool,
    /// Whether callers may pass more than its parameters.
    pub is_open: bool,
    /// There is none if it returns nothing.
    pub result: Option<Value>,
}

impl Signature {
    pub(super) fn of_host(name: &str, parameters: impl Iterator<Item = Type>, result: Option<Type>) -> Self {
        let parameter = |ty: Type| Parameter {
            words: ty.words(),
            ty: Some(ty),
            name: String::new(),
            is_needed: false,
            is_used: true,
        };
        let (name, owner, parameters) = (name.to_owned(), "the host".to_owned(), parameters.map(parameter).collect());
        Self { name, owner, parameters, repeats: false, is_open: false, result: result.map(Value::of_type) }
    }

    pub(in crate::check) fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.get(index).or(self.parameters.last().filter(|_| self.repeats))
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{} has {}({})", self.owner, self.name, parameters.join(", "))
    }
}
