//! What a word of QuakeC's memory may hold.

/// Null strings, functions and pointers and the world are `Bits(0)`. The base's strings and functions are `Bits` too,
/// as every engine numbers them as the file does. So is a field that has lost its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Bits(u32),
    /// A float that is no number. Its other bits are the processor's choice.
    Nan,
    /// Either half of such a double.
    DoubleNan,
    Text(usize),
    Entity(usize),
    /// So many words into an entity.
    Field(u32),
    Function {
        progs: usize,
        index: u32,
    },
    /// So many bytes into an area.
    Pointer(Area, u32),
    /// Anything.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Globals(usize),
    Entity(usize),
    Stack,
}

impl Word {
    pub const ZERO: Self = Self::Bits(0);

    pub fn float(value: f32) -> Self {
        if value.is_nan() { Self::Nan } else { Self::Bits(value.to_bits()) }
    }

    /// Whether an engine may have these bits in its place.
    pub fn allows(self, bits: u32) -> bool {
        match self {
            Self::Bits(own) => own == bits,
            Self::Nan => f32::from_bits(bits).is_nan(),
            Self::Unknown | Self::DoubleNan | Self::Field(_) | Self::Pointer(..) => true,
            Self::Text(_) | Self::Entity(_) | Self::Function { .. } => bits != 0,
        }
    }

    /// Whether any bit is set, if that is known.
    pub(super) fn is_set(self) -> Option<bool> {
        (!matches!(self, Self::Unknown | Self::DoubleNan)).then_some(self != Self::ZERO)
    }

    /// Whether two words have the same bits, if that is known.
    pub(super) fn equals(self, other: Self) -> Option<bool> {
        match (self, other) {
            (Self::ZERO, word) | (word, Self::ZERO) => word.is_set().map(|is_set| !is_set),
            (Self::Bits(_), Self::Bits(_))
            | (Self::Entity(_), Self::Entity(_))
            | (Self::Field(_), Self::Field(_))
            | (Self::Function { .. }, Self::Function { .. } | Self::Bits(_))
            | (Self::Bits(_), Self::Function { .. })
            | (Self::Pointer(..), Self::Pointer(..)) => Some(self == other),
            _ => None,
        }
    }
}
