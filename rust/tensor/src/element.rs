//! The Rust types that a tensor's elements can be viewed as, and dispatch from a dtype to them.

use crate::ByteString;

use crate::{DType, bf16, c64, c128, f16};

/// A type that elements can be viewed as.
///
/// # Safety
/// `views(dtype)` may be true only if the type has the layout of that dtype's elements.
pub unsafe trait Element: Clone + Default + Send + Sync + 'static {
    fn views(dtype: DType) -> bool;
}

/// An [`Element`] that is the natural type of one dtype.
pub trait Scalar: Element + PartialEq + std::fmt::Debug {
    const DTYPE: DType;
}

macro_rules! scalars {
    ($($type:ty => $dtype:ident),*) => {$(
        // SAFETY: each pair below names a dtype and the type that has its layout.
        unsafe impl Element for $type {
            #[inline]
            fn views(dtype: DType) -> bool {
                dtype.storage() == DType::$dtype
            }
        }

        impl Scalar for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

scalars!(
    f16 => F16, bf16 => BF16, f32 => F32, f64 => F64, c64 => C64, c128 => C128,
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64,
    bool => Bool, ByteString => String
);

/// An element known only by its width, for kernels that move data without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word<const WIDTH: usize>([u8; WIDTH]);

impl<const WIDTH: usize> Default for Word<WIDTH> {
    fn default() -> Self {
        Self([0; WIDTH])
    }
}

// SAFETY: a word is any `WIDTH` bytes, and needs no alignment.
unsafe impl<const WIDTH: usize> Element for Word<WIDTH> {
    #[inline]
    fn views(dtype: DType) -> bool {
        WIDTH != 0 && dtype.width() == WIDTH
    }
}

/// Evaluates a `Result` expression with `T` set to the dtype's type, or fails for another dtype.
///
/// ```
/// # use tinytf_tensor::{DType, Result, dispatch};
/// let size: Result<usize> = dispatch!(DType::F64, [f32, f64], T => Ok(size_of::<T>()));
/// assert_eq!(size, Ok(8));
/// ```
///
/// In place of the list stands one of `float`, `integer`, `real` (both), `number` (with complex)
/// or `any` (with bool and string).
#[macro_export]
macro_rules! dispatch {
    ($dtype:expr, float, $($rest:tt)+) => {
        $crate::dispatch!($dtype, [f32, f64, $crate::f16, $crate::bf16], $($rest)+)
    };
    ($dtype:expr, integer, $($rest:tt)+) => {
        $crate::dispatch!($dtype, [i32, i64, i8, i16, u8, u16, u32, u64], $($rest)+)
    };
    ($dtype:expr, real, $($rest:tt)+) => {
        $crate::dispatch!($dtype, [
            f32, i32, i64, f64, $crate::f16, $crate::bf16, i8, i16, u8, u16, u32, u64
        ], $($rest)+)
    };
    ($dtype:expr, number, $($rest:tt)+) => {
        $crate::dispatch!($dtype, [
            f32, i32, i64, f64, $crate::f16, $crate::bf16, i8, i16, u8, u16, u32, u64,
            $crate::c64, $crate::c128
        ], $($rest)+)
    };
    ($dtype:expr, any, $($rest:tt)+) => {
        $crate::dispatch!($dtype, [
            f32, i32, i64, f64, $crate::f16, $crate::bf16, i8, i16, u8, u16, u32, u64,
            $crate::c64, $crate::c128, bool, $crate::ByteString
        ], $($rest)+)
    };
    ($dtype:expr, [$($type:ty),+], $T:ident => $body:expr) => {{
        let dtype: $crate::DType = $dtype;
        match dtype.storage() {
            $(<$type as $crate::Scalar>::DTYPE => {
                type $T = $type;
                $body
            })+
            _ => Err($crate::invalid!("dtype {dtype} is not supported here")),
        }
    }};
}

/// Like [`dispatch!`], for data movement: `T` is a [`Word`] of the dtype's width, or `ByteString`.
#[macro_export]
macro_rules! by_width {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::by_width!(@ $dtype, $T, $body, 4 8 1 2 16)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $($width:literal)+) => {{
        let dtype: $crate::DType = $dtype;
        match dtype.width() {
            $($width => {
                type $T = $crate::Word<$width>;
                $body
            })+
            _ if dtype == $crate::DType::String => {
                type $T = $crate::ByteString;
                $body
            }
            _ => Err($crate::invalid!("dtype {dtype} is not supported here")),
        }
    }};
}
