//! The little arithmetic that scatters and sparse ops need. Integers wrap, as in TensorFlow.

use std::ops::{Add, Sub};

use crate::prelude::*;

pub(crate) trait Number: Scalar + Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($plus:ident, $minus:ident: $($type:ty),*) => {$(
        impl Number for $type {
            #[inline]
            fn plus(self, other: Self) -> Self {
                self.$plus(other)
            }

            #[inline]
            fn minus(self, other: Self) -> Self {
                self.$minus(other)
            }
        }
    )*};
}

numbers!(add, sub: f16, bf16, f32, f64, c64, c128);
numbers!(wrapping_add, wrapping_sub: i8, i16, i32, i64, u8, u16, u32, u64);
