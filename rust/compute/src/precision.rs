//! The number formats in which products with constant weights can be computed.

/// Weights, and the values that they multiply, are rounded to this. Sums always have 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Float32,
    Bfloat16,
    Int8,
}

impl Precision {
    pub const ALL: [Self; 3] = [Self::Float32, Self::Bfloat16, Self::Int8];

    pub fn name(self) -> &'static str {
        match self {
            Self::Float32 => "float32",
            Self::Bfloat16 => "bfloat16",
            Self::Int8 => "int8",
        }
    }

    /// How many values share a word of 32 bits.
    pub(crate) const fn per_word(self) -> usize {
        match self {
            Self::Float32 => 1,
            Self::Bfloat16 => 2,
            Self::Int8 => 4,
        }
    }

    /// This, unless a matrix of this shape is too small to repay rounding what it multiplies.
    /// Shallow layers also come first in a network, where an error in the weights costs the most.
    pub fn for_matrix(self, [depth, columns]: [usize; 2]) -> Self {
        if depth >= 128 && columns >= 48 { self } else { Self::Float32 }
    }
}
