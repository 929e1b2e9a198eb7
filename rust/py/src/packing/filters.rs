//! Which Python values each dtype takes, and what they become.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyComplex, PyFloat, PyInt, PyString, PyTuple};
use tinytf_tensor::{ByteString, DType, Scalar, bf16, c64, c128, f16};

/// A value of one of Python's own scalar classes. Python turns subclasses into these first.
#[derive(Clone, Copy)]
pub enum Leaf<'a> {
    Bool(bool),
    Int(i64),
    /// Beyond `i64`: exactly if it fits in `u64`, and as a float.
    LargeInt(Option<u64>, f64),
    Float(f64),
    Complex(f64, f64),
    String(&'a [u8]),
    Other,
}

impl<'a> Leaf<'a> {
    #[inline(always)]
    pub fn of_float(value: &Bound<'_, PyAny>) -> Option<Self> {
        // SAFETY: the class has just been checked.
        let read = || Self::Float(unsafe { pyo3::ffi::PyFloat_AS_DOUBLE(value.as_ptr()) });
        value.is_exact_instance_of::<PyFloat>().then(read)
    }

    #[inline(always)]
    pub fn of(value: &'a Bound<'_, PyAny>) -> Self {
        if let Some(float) = Self::of_float(value) {
            float
        } else if value.is_exact_instance_of::<PyInt>() {
            value.extract().map_or_else(|_| Self::of_large_int(value), Self::Int)
        } else if let Ok(bytes) = value.cast_exact::<PyBytes>() {
            Self::String(bytes.as_bytes())
        } else {
            Self::of_rarer(value)
        }
    }

    #[cold]
    fn of_large_int(value: &Bound<'_, PyAny>) -> Self {
        Self::LargeInt(value.extract().ok(), value.extract().unwrap_or(f64::NAN))
    }

    fn of_rarer(value: &'a Bound<'_, PyAny>) -> Self {
        if let Ok(text) = value.cast_exact::<PyString>() {
            text.to_str().map_or(Self::Other, |text| Self::String(text.as_bytes()))
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            Self::Bool(flag.is_true())
        } else if let Ok(complex) = value.cast_exact::<PyComplex>() {
            Self::Complex(complex.real(), complex.imag())
        } else {
            Self::Other
        }
    }

    /// The dtype that this value gets when none is asked for.
    pub fn natural_dtype(self) -> Option<DType> {
        Some(match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(value) if i32::try_from(value).is_ok() => DType::I32,
            Self::Int(_) => DType::I64,
            Self::LargeInt(..) => DType::U64,
            Self::Float(_) => DType::F32,
            Self::Complex(..) => DType::C128,
            Self::String(_) => DType::String,
            Self::Other => return None,
        })
    }
}

/// The next dtype to try when `dtype`, which was a guess, refuses `leaf`.
pub fn widen(dtype: DType, leaf: Leaf<'_>) -> Option<DType> {
    use DType::{Bool, C128, F32, I32, I64, U64};
    let width = |dtype| [Bool, I32, I64, U64, F32, C128].iter().position(|&step| step == dtype);
    let wanted = leaf.natural_dtype()?;
    (width(wanted)? > width(dtype)?).then_some(wanted)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    Bool,
    Integer,
    Real,
    Complex,
    String,
    /// Each element stands alone in a tuple, as in numpy's record types.
    Tuple,
}

/// What an element of `dtype` must pass.
#[inline(always)]
pub const fn filters(dtype: DType) -> &'static [Filter] {
    match dtype {
        DType::Bool => &[Filter::Bool],
        DType::String => &[Filter::String],
        _ if dtype.is_quantized() => &[Filter::Tuple, Filter::Integer],
        _ if dtype.is_complex() => &[Filter::Complex],
        _ if dtype.is_float() => &[Filter::Real],
        _ => &[Filter::Integer],
    }
}

impl Filter {
    #[inline(always)]
    fn admits(self, leaf: Leaf<'_>) -> bool {
        match leaf {
            Leaf::Bool(_) => self != Self::String,
            Leaf::Int(_) | Leaf::LargeInt(..) => !matches!(self, Self::Bool | Self::String),
            Leaf::Float(_) => matches!(self, Self::Real | Self::Complex),
            Leaf::Complex(..) => self == Self::Complex,
            Leaf::String(_) => self == Self::String,
            Leaf::Other => false,
        }
    }
}

/// The tuple filter: what the tuple holds.
pub fn unwrap_tuple<'a, 'py>(value: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, PyAny>> {
    match value.cast::<PyTuple>().ok()?.as_slice() {
        [only] => Some(only),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    WrongType,
    NoTuple,
    OutOfRange,
    Ragged,
}

/// An element type that Python values can become.
pub trait Packable: Scalar {
    /// None if a value that has passed the filters is out of range.
    fn convert(leaf: Leaf<'_>) -> Option<Self>;

    #[inline(always)]
    fn pack(leaf: Leaf<'_>) -> Result<Self, Refusal> {
        if !const { filters(Self::DTYPE)[0] }.admits(leaf) {
            return Err(Refusal::WrongType);
        }
        Self::convert(leaf).ok_or(Refusal::OutOfRange)
    }
}

macro_rules! packable {
    ($($type:ty),+: $leaf:ident => $convert:expr) => {$(
        impl Packable for $type {
            #[inline(always)]
            #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
            #[allow(clippy::unnecessary_fallible_conversions)]
            fn convert($leaf: Leaf<'_>) -> Option<Self> {
                $convert
            }
        }
    )+};
}

packable!(i8, i16, i32, i64, u8, u16, u32, u64: leaf => match leaf {
    Leaf::Bool(flag) => Some(flag.into()),
    Leaf::Int(value) => value.try_into().ok(),
    Leaf::LargeInt(value, _) => value?.try_into().ok(),
    _ => None,
});
packable!(f32, f64: leaf => match leaf {
    Leaf::Float(value) => Some(value as Self),
    Leaf::Int(value) => Some(value as Self),
    Leaf::Bool(flag) => Some(flag.into()),
    Leaf::LargeInt(_, value) => (!value.is_nan()).then_some(value as Self),
    _ => None,
});
packable!(c64, c128: leaf => match leaf {
    Leaf::Complex(re, im) => Some(Self::new(re as _, im as _)),
    _ => Some(Self::new(Packable::convert(leaf)?, 0.0)),
});
packable!(f16: leaf => f64::convert(leaf).map(|value| f16::from_f32(round_to_odd(value))));
packable!(bf16: leaf => f32::convert(leaf).map(bf16::from_f32));
packable!(bool: leaf => Some(matches!(leaf, Leaf::Bool(true))));
packable!(ByteString: leaf => match leaf {
    Leaf::String(string) => Some(ByteString::copy_from_slice(string)),
    _ => None,
});

/// A float32 whose last bit says whether anything was cut off, so that rounding it again to a
/// narrower type gives what rounding once would.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if !near.is_finite() || f64::from(near) == value {
        return near;
    }
    f32::from_bits((near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1)
}
