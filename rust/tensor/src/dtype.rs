//! Element types, numbered as in TensorFlow's `DataType` enum.

use std::fmt;

use crate::{Result, status};

macro_rules! dtypes {
    ($($(#[$doc:meta])* $variant:ident = $number:literal, $name:literal, $width:literal;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum DType {
            $($(#[$doc])* $variant = $number,)*
        }

        impl DType {
            pub const ALL: &[DType] = &[$(Self::$variant),*];

            /// The name that Python shows, such as `float32`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Bytes in one element; 0 for strings, resources and variants.
            #[inline]
            pub const fn width(self) -> usize {
                match self { $(Self::$variant => $width,)* }
            }

            /// The dtype with this number. A reference type gives its base type.
            pub fn from_number(number: i32) -> Result<Self> {
                match if number > Self::REF_OFFSET { number - Self::REF_OFFSET } else { number } {
                    $($number => Ok(Self::$variant),)*
                    _ => Err(status!(Unimplemented, "dtype number {number} is not supported")),
                }
            }
        }
    };
}

dtypes! {
    /// The dtype of an unsupported op's output.
    #[default]
    Unknown = 0, "unknown", 0;
    F32 = 1, "float32", 4;
    F64 = 2, "float64", 8;
    I32 = 3, "int32", 4;
    U8 = 4, "uint8", 1;
    I16 = 5, "int16", 2;
    I8 = 6, "int8", 1;
    String = 7, "string", 0;
    C64 = 8, "complex64", 8;
    I64 = 9, "int64", 8;
    Bool = 10, "bool", 1;
    QI8 = 11, "qint8", 1;
    QU8 = 12, "quint8", 1;
    QI32 = 13, "qint32", 4;
    BF16 = 14, "bfloat16", 2;
    QI16 = 15, "qint16", 2;
    QU16 = 16, "quint16", 2;
    U16 = 17, "uint16", 2;
    C128 = 18, "complex128", 16;
    F16 = 19, "float16", 2;
    Resource = 20, "resource", 0;
    Variant = 21, "variant", 0;
    U32 = 22, "uint32", 4;
    U64 = 23, "uint64", 8;
}

impl DType {
    /// What a reference type adds to the number of its base type.
    pub const REF_OFFSET: i32 = 100;

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.name() == name)
    }

    pub const fn number(self) -> i32 {
        self as i32
    }

    /// Whether elements are plain bytes.
    #[inline]
    pub const fn is_plain(self) -> bool {
        self.width() != 0
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }

    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub const fn is_integer(self) -> bool {
        self.is_unsigned() || matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn is_quantized(self) -> bool {
        matches!(self, Self::QI8 | Self::QU8 | Self::QI16 | Self::QU16 | Self::QI32)
    }

    /// The integer type that holds a quantized type; any other type itself.
    #[inline]
    pub const fn storage(self) -> Self {
        match self {
            Self::QI8 => Self::I8,
            Self::QU8 => Self::U8,
            Self::QI16 => Self::I16,
            Self::QU16 => Self::U16,
            Self::QI32 => Self::I32,
            other => other,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
