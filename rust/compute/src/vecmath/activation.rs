//! The functions that a fused kernel can apply to its result.

use std::f32::consts::FRAC_1_SQRT_2;

use super::Unary;
use super::functions::{clamp, erf, expm1, sigmoid, tanh, times_sigmoid};
use crate::Isa;
use crate::simd::Simd;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Activation {
    #[default]
    None,
    Relu,
    Relu6,
    /// With the slope for negative values.
    LeakyRelu(f32),
    Elu,
    Sigmoid,
    Tanh,
    Swish,
    HardSwish,
    HardSigmoid,
    Gelu,
    GeluTanh,
}

impl Activation {
    /// Each call inlines every function, so call it in a loop rather than on unrolled registers.
    #[inline(always)]
    pub fn apply<S: Simd>(self, s: S, x: S::Vector) -> S::Vector {
        let zero = s.splat(0.0);
        match self {
            Self::None => x,
            Self::Relu => s.max(zero, x),
            Self::Relu6 => clamp(s, x, 0.0, 6.0),
            Self::LeakyRelu(slope) => s.if_less(zero, x, x, s.mul(x, s.splat(slope))),
            Self::Elu => s.if_less(x, zero, expm1(s, x), x),
            Self::Sigmoid => sigmoid(s, x),
            Self::Tanh => tanh(s, x),
            Self::Swish => times_sigmoid(s, x, x),
            Self::HardSwish => s.mul(x, hard_sigmoid(s, x)),
            Self::HardSigmoid => hard_sigmoid(s, x),
            Self::Gelu => {
                let half = s.mul(x, s.splat(0.5));
                s.mul_add(half, erf(s, s.mul(x, s.splat(FRAC_1_SQRT_2))), half)
            }
            Self::GeluTanh => {
                // (1 + tanh(u)) / 2 is sigmoid(2u), and this is 2 * sqrt(2 / pi).
                const SLOPE: f32 = 1.595_769_2;
                let factor = s.mul_add(s.mul(x, x), s.splat(0.044715 * SLOPE), s.splat(SLOPE));
                times_sigmoid(s, x, s.mul(x, factor))
            }
        }
    }

    /// Overwrites each value.
    pub fn apply_slice(self, isa: Isa, values: &mut [f32]) {
        if self != Self::None {
            Unary::Activation(self).apply(isa, None, values);
        }
    }
}

#[inline(always)]
fn hard_sigmoid<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.mul(clamp(s, s.add(x, s.splat(3.0)), 0.0, 6.0), s.splat(1.0 / 6.0))
}
