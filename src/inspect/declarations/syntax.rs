//! Types and values as QuakeC spells them.

use super::names::{Names, identifier};
use crate::analysis::Module;
use crate::analysis::inference::Inferred;
use crate::isa::MAX_ARGUMENTS;
use crate::value::Type;

const MAX_TEXT_BYTES: usize = 200;

pub(super) struct Syntax<'a> {
    module: &'a Module,
    inferred: Inferred,
}

impl<'a> Syntax<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        Self { module, inferred: Inferred::of(module) }
    }

    /// The type of a variable or a field, whose global is `slot`. There is none for one that cannot be declared.
    pub(super) fn of_variable(&self, ty: Type, slot: Option<u32>) -> Option<String> {
        let example = slot.filter(|_| ty == Type::Function).and_then(|slot| self.inferred.stored.get(&slot));
        example.map(|&function| self.signature(function)).or_else(|| simple(ty).map(str::to_owned))
    }

    /// A function's type. A word whose type nothing shows is a float, and a result may be left unused.
    pub(super) fn signature(&self, function: u32) -> String {
        let (record, found) =
            (&self.module.progs().functions[function as usize], &self.inferred.signatures[function as usize]);
        let declared = if self.module.has_code(function) { self.module.parameters(function) } else { Vec::new() };
        // Optimisers drop a builtin's parameters, and a variadic one's count may be negative.
        let (fewest, most) = found.arguments.filter(|_| !self.module.has_code(function)).unwrap_or_default();
        let count = if record.param_count < 0 { !record.param_count } else { record.param_count } as usize;
        let count = if count == 0 { fewest } else { count }.min(MAX_ARGUMENTS);

        let mut names = Names::empty();
        let parameter = |index: usize| {
            let ty = match (record.param_sizes[index], found.parameters[index]) {
                (3, _) => Type::Vector,
                (1, Some(Type::Vector)) | (_, None) => Type::Float,
                (_, Some(ty)) => ty,
            };
            // A name in capitals could be a macro, and one that starts with `arg` could be made up below.
            let own = declared.get(index).and_then(|own| identifier(own.declared?.0));
            let own = own.filter(|name| name.bytes().any(|byte| byte.is_ascii_lowercase()) && !name.starts_with("arg"));
            let own = own.and_then(|name| names.claim(name.as_bytes(), ty == Type::Vector));
            format!("{} {}", portable(ty), own.map_or_else(|| format!("arg{}", index + 1), str::to_owned))
        };
        let mut parameters: Vec<String> = (0..count).map(parameter).collect();
        if count < MAX_ARGUMENTS && (record.param_count < 0 || most > count) {
            parameters.push("...".to_owned());
        }
        let result = match found.result {
            Some(Type::Function) => "game_function",
            Some(Type::Field) => "game_field",
            other => other.map_or("void", portable),
        };
        format!("{result}({})", parameters.join(", "))
    }

    /// Whether some statement calls a function by its name.
    pub(super) fn is_called(&self, function: u32) -> bool {
        self.inferred.signatures[function as usize].arguments.is_some()
    }

    /// The value that a global starts with, if both compilers read it back exactly.
    pub(super) fn value(&self, ty: Type, slot: u32) -> Option<String> {
        let number = |slot| {
            let number = f32::from_bits(self.module.initial(slot));
            // The compilers gather a number's digits in a 32-bit integer, and know no exponent.
            (number == 0.0 || (1e-6..2e9).contains(&number.abs()))
                .then(|| if number.fract() == 0.0 { (number as i32).to_string() } else { number.to_string() })
        };
        match ty {
            Type::Float => number(slot),
            Type::Vector => Some(format!("'{} {} {}'", number(slot)?, number(slot + 1)?, number(slot + 2)?)),
            Type::String => {
                let text = str::from_utf8(self.module.progs().string(self.module.initial(slot))).ok()?;
                // In a macro, the compilers give a meaning to comments and `#` even between quotes.
                let is_plain = |own: char| own == '\n' || (' '..='~').contains(&own) && !"\"\\#".contains(own);
                let has_comment = text.contains("//") || text.contains("/*");
                (text.len() <= MAX_TEXT_BYTES && text.chars().all(is_plain) && !has_comment)
                    .then(|| format!("\"{}\"", text.replace('\n', "\\n")))
            }
            _ => None,
        }
    }
}

/// Whether only a current fteqcc knows a type.
pub(super) fn is_extended(ty: Type) -> bool {
    matches!(ty, Type::Int | Type::Uint | Type::Int64 | Type::Uint64 | Type::Double)
}

fn simple(ty: Type) -> Option<&'static str> {
    Some(match ty {
        Type::Float => "float",
        Type::Vector => "vector",
        Type::String => "string",
        Type::Entity => "entity",
        Type::Field => ".float",
        Type::Function => "void()",
        Type::Int => "__int",
        Type::Uint => "__uint",
        Type::Int64 => "__int64",
        Type::Uint64 => "__uint64",
        Type::Double => "__double",
        Type::Void | Type::Pointer | Type::Other(_) => return None,
    })
}

/// The type of a parameter or a result.
fn portable(ty: Type) -> &'static str {
    if ty == Type::Int { "game_int" } else { simple(ty).filter(|_| !is_extended(ty)).unwrap_or("float") }
}
