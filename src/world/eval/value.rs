//! What an expression computes with.

use crate::text::Shown;
use crate::value::{Entity, Func, Str, Type, Vec3};
use crate::vm::{self, Machine};

/// How much of a string is shown.
const SHOWN_BYTES: usize = 4096;

/// A string is held as its text, so a value needs nothing of the VM to stay alive.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Void,
    Float(f32),
    Double(f64),
    /// A whole number of any width, or a pointer.
    Int(i64),
    Vector(Vec3),
    /// `None` is the null string.
    String(Option<Vec<u8>>),
    Entity(Entity),
    /// A field's offset, and the type of what it holds.
    Field(u32, Type),
    Function(Func),
    /// The result of a function whose type cannot be told. It takes the type that its use asks for.
    Untyped([u32; 3]),
}

impl Value {
    pub(crate) fn text(text: &[u8]) -> Self {
        Self::String(Some(text.to_vec()))
    }

    pub(super) fn truth(holds: bool) -> Self {
        Self::Float(holds.into())
    }

    /// What these words of the VM's mean. Those that are missing count as zero.
    pub(crate) fn of(machine: &Machine, ty: Type, words: &[u32]) -> Self {
        let words: [u32; 3] = std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
        let (word, wide) = (words[0], u64::from(words[0]) | u64::from(words[1]) << 32);
        match ty {
            Type::Void => Self::Void,
            Type::Float => Self::Float(f32::from_bits(word)),
            Type::Double => Self::Double(f64::from_bits(wide)),
            Type::Int => Self::Int((word as i32).into()),
            Type::Uint | Type::Pointer | Type::Other(_) => Self::Int(word.into()),
            Type::Int64 | Type::Uint64 => Self::Int(wide as i64),
            Type::Vector => Self::Vector(Vec3::from_bits(words)),
            Type::String => Self::String((word != 0).then(|| machine.string(Str(word)).to_vec())),
            Type::Entity => Self::Entity(Entity(word)),
            Type::Function => Self::Function(Func(word)),
            Type::Field => {
                let field = machine.fields().iter().find(|field| field.offset == word);
                Self::Field(word, field.map_or(Type::Void, |field| field.ty))
            }
        }
    }

    /// A cvar is a float or a vector if its text is one.
    pub(crate) fn of_cvar(text: &[u8]) -> Self {
        let number = |word: &str| word.parse::<f32>().ok().filter(|number| number.is_finite());
        let numbers: Option<Vec<f32>> = String::from_utf8_lossy(text).split_whitespace().map(number).collect();
        match numbers.as_deref() {
            Some(&[number]) => Self::Float(number),
            Some(&[x, y, z]) => Self::Vector(Vec3::new(x, y, z)),
            _ => Self::text(text),
        }
    }

    pub(crate) fn ty(&self) -> Type {
        match self {
            Self::Void => Type::Void,
            Self::Float(_) | Self::Untyped(_) => Type::Float,
            Self::Double(_) => Type::Double,
            Self::Int(_) => Type::Int,
            Self::Vector(_) => Type::Vector,
            Self::String(_) => Type::String,
            Self::Entity(_) => Type::Entity,
            Self::Field(..) => Type::Field,
            Self::Function(_) => Type::Function,
        }
    }

    /// Itself, with this type if it has none yet.
    pub(super) fn settled(self, machine: &Machine, ty: Type) -> Self {
        if let Self::Untyped(words) = self { Self::of(machine, ty, &words) } else { self }
    }

    pub(super) fn number(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            Self::Int(number) => Some(number as f64),
            Self::Untyped([word, ..]) => Some(f32::from_bits(word).into()),
            _ => None,
        }
    }

    pub(super) fn bytes(&self) -> Option<&[u8]> {
        if let Self::String(text) = self { Some(text.as_deref().unwrap_or_default()) } else { None }
    }

    /// The opposite of what QuakeC's `!` gives.
    pub(crate) fn is_true(&self) -> bool {
        match self {
            Self::Void => false,
            Self::Vector(vector) => *vector != Vec3::ZERO,
            Self::String(_) => self.bytes() != Some(b""),
            Self::Entity(Entity(word)) | Self::Function(Func(word)) | Self::Field(word, _) => *word != 0,
            _ => self.number() != Some(0.0),
        }
    }

    /// Its words as a value of some type, if it can be one. Numbers convert, and 0 is also the null function.
    pub(super) fn words(&self, machine: &mut Machine, ty: Type) -> vm::Result<Option<[u32; 3]>> {
        let wide = |bits: u64| [bits as u32, (bits >> 32) as u32, 0];
        let whole = if let Self::Int(whole) = *self { Some(whole) } else { self.number().map(|number| number as i64) };
        Ok(match (self, ty) {
            (Self::Untyped(words), _) => Some(*words),
            (_, Type::Float) => self.number().map(|number| [(number as f32).to_bits(), 0, 0]),
            (_, Type::Double) => self.number().map(|number| wide(number.to_bits())),
            (_, Type::Int | Type::Uint | Type::Pointer) => whole.map(|whole| [whole as u32, 0, 0]),
            (_, Type::Int64 | Type::Uint64) => whole.map(|whole| wide(whole as u64)),
            (Self::Vector(vector), Type::Vector) => Some(vector.to_bits()),
            (Self::String(Some(text)), Type::String) => Some([machine.intern(text)?.0, 0, 0]),
            (Self::String(None), Type::String) => Some([0; 3]),
            (_, Type::Function) if self.number() == Some(0.0) => Some([0; 3]),
            (&Self::Entity(Entity(word)), Type::Entity)
            | (&Self::Function(Func(word)), Type::Function)
            | (&Self::Field(word, _), Type::Field) => Some([word, 0, 0]),
            _ => None,
        })
    }

    /// As people read it, on one line that is safe to print.
    pub(crate) fn show(&self, machine: &Machine) -> String {
        match *self {
            Self::Void => "void".to_owned(),
            Self::Float(number) => number.to_string(),
            Self::Double(number) => number.to_string(),
            Self::Int(number) => number.to_string(),
            Self::Vector(vector) => machine.describe(Type::Vector, &vector.to_bits()),
            Self::String(_) => {
                let text = self.bytes().unwrap_or_default();
                format!("\"{:.SHOWN_BYTES$}\"{}", Shown(text), if text.len() > SHOWN_BYTES { "..." } else { "" })
            }
            Self::Field(offset, ty) => match machine.fields().iter().find(|it| (it.offset, it.ty) == (offset, ty)) {
                Some(field) => format!(".{}", Shown(&field.name)),
                None => machine.describe(Type::Field, &[offset]),
            },
            Self::Entity(Entity(word)) | Self::Function(Func(word)) | Self::Untyped([word, ..]) => {
                machine.describe(self.ty(), &[word])
            }
        }
    }
}

/// `a float`, `an entity`.
pub(super) fn one(ty: Type) -> String {
    match ty {
        Type::Void => "no value".to_owned(),
        Type::Entity | Type::Int | Type::Uint | Type::Int64 => format!("an {ty}"),
        _ => format!("a {ty}"),
    }
}
