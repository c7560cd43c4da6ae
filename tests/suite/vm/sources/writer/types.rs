//! QuakeC's types, variables and signatures, and how they are spelt.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Float,
    Vector,
    String,
    Entity,
    /// `.float`.
    Field,
    /// `float(float, vector)`.
    Function,
    Int,
    Unsigned,
    Int64,
    Unsigned64,
    Double,
    Struct(usize),
    Pointer(&'static Ty),
}

impl Ty {
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Unsigned | Self::Int64 | Self::Unsigned64)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || matches!(self, Self::Float | Self::Double)
    }

    /// Whether any bits are a value of it.
    pub fn is_plain(self) -> bool {
        self.is_number() || self == Self::Vector
    }

    /// Whether a variable must be assigned before it is used.
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Entity | Self::Field | Self::Function | Self::Pointer(_))
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Float => "float",
            Self::Vector => "vector",
            Self::String => "string",
            Self::Entity => "entity",
            Self::Field => "field_t",
            Self::Function => "function_t",
            Self::Int => "int",
            Self::Unsigned => "unsigned_t",
            Self::Int64 => "__int64",
            Self::Unsigned64 => "__uint64",
            Self::Double => "__double",
            Self::Struct(index) => return write!(f, "struct{index}_t"),
            Self::Pointer(target) => return write!(f, "to_{target}"),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Variable,
    /// It is only read.
    Constant,
    Field,
    /// A bit field of this width.
    Bits(u32),
    /// An array whose elements are of this narrower type, and have no address of the variable's type.
    Narrow(&'static str),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    /// How many elements it has, if it is an array.
    pub length: Option<u32>,
    pub storage: Storage,
}

impl Variable {
    pub fn new(name: impl Into<String>, ty: Ty, storage: Storage) -> Self {
        Self { name: name.into(), ty, length: None, storage }
    }

    pub fn declaration(&self) -> String {
        let Self { name, ty, .. } = self;
        let length = self.length.map_or(String::new(), |length| format!("[{length}]"));
        match self.storage {
            Storage::Field => format!(".{ty} {name}{length}"),
            Storage::Bits(width) => format!("{ty} {name} : {width}"),
            Storage::Narrow(element) => format!("{element} {name}{length}"),
            Storage::Variable | Storage::Constant => format!("{ty} {name}{length}"),
        }
    }

    /// The variable, or its element at an index, in an entity if it is a field.
    pub fn spelt(&self, entity: &str, index: Option<&str>) -> String {
        match (self.storage, index) {
            (Storage::Field, Some(index)) => format!("{entity}.({}[{index}])", self.name),
            (Storage::Field, None) => format!("{entity}.{}", self.name),
            (_, Some(index)) => format!("{}[{index}]", self.name),
            (_, None) => self.name.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Optional,
    Out,
    InOut,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub result: Option<Ty>,
    pub parameters: Vec<(Ty, Passing)>,
    /// Whether any number of floats may follow.
    pub is_variadic: bool,
}

impl Signature {
    pub fn new(name: impl Into<String>, result: Option<Ty>, parameters: &[Ty]) -> Self {
        let parameters = parameters.iter().map(|&ty| (ty, Passing::Value)).collect();
        Self { name: name.into(), result, parameters, is_variadic: false }
    }

    pub fn renamed(&self, prefix: &str) -> Self {
        Self { name: format!("{prefix}{}", self.name), ..self.clone() }
    }

    /// Whether a call needs only the globals that all progs share.
    pub fn crosses_progs(&self) -> bool {
        let is_common = |ty| !matches!(ty, Ty::Struct(_) | Ty::Pointer(_));
        self.parameters.len() <= 8
            && !self.is_variadic
            && self.parameters.iter().all(|&(ty, passing)| is_common(ty) && passing == Passing::Value)
            && self.result.is_none_or(is_common)
    }

    pub fn types(&self) -> impl Iterator<Item = Ty> {
        self.parameters.iter().map(|parameter| parameter.0).chain(self.result)
    }
}

/// The declaration, with parameters named `p0` and so on.
impl Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().enumerate().map(|(index, (ty, passing))| match passing {
            Passing::Value => format!("{ty} p{index}"),
            Passing::Optional => format!("optional {ty} p{index}"),
            Passing::Out => format!("__out {ty} p{index}"),
            Passing::InOut => format!("__inout {ty} p{index}"),
        });
        let parameters: Vec<_> = parameters.chain(self.is_variadic.then(|| "...count".to_owned())).collect();
        let result = self.result.map_or("void".to_owned(), |ty| ty.to_string());
        write!(f, "{result}({}) {}", parameters.join(", "), self.name)
    }
}
