//! Elementary functions of one vector, each within a few units in the last place.
//!
//! The coefficients, highest power first, are minimax fits for relative error on the stated range.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use crate::simd::Simd;

/// ln 2 in two parts. The first is short, so its product with an exponent is exact.
const LN_2: [f32; 2] = [355.0 / 512.0, -2.1219444e-4];

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(s: S, x: S::Vector, coefficients: [f32; N]) -> S::Vector {
    let mut sum = s.splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = s.mul_add(sum, x, s.splat(coefficient));
    }
    sum
}

#[inline(always)]
pub fn abs<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.and_bits(x, s.splat(f32::from_bits(0x7fff_ffff)))
}

#[inline(always)]
pub fn neg<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.xor_bits(x, s.splat(-0.0))
}

/// NaN stays NaN.
#[inline(always)]
pub fn clamp<S: Simd>(s: S, x: S::Vector, low: f32, high: f32) -> S::Vector {
    s.min(s.splat(high), s.max(s.splat(low), x))
}

/// The larger; NaN if either is.
#[inline(always)]
pub fn maximum<S: Simd>(s: S, a: S::Vector, b: S::Vector) -> S::Vector {
    // Only infinity and NaN fail the comparison, and the sum is right for both.
    s.if_less(a, s.splat(f32::INFINITY), s.max(a, b), s.add(a, abs(s, b)))
}

/// The smaller; NaN if either is.
#[inline(always)]
pub fn minimum<S: Simd>(s: S, a: S::Vector, b: S::Vector) -> S::Vector {
    s.if_less(s.splat(f32::NEG_INFINITY), a, s.min(a, b), s.sub(a, abs(s, b)))
}

/// Halves go to the even neighbour.
#[inline(always)]
pub fn round<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    // From 2^23 on, every float is whole.
    let (size, whole) = (abs(s, x), s.splat(8_388_608.0));
    let rounded = s.xor_bits(s.sub(s.add(size, whole), whole), s.xor_bits(x, size));
    s.if_less(size, whole, rounded, x)
}

#[inline(always)]
pub fn floor<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let nearest = round(s, x);
    s.if_less(x, nearest, s.sub(nearest, s.splat(1.0)), nearest)
}

/// `exp(r) - 1` for `|r| <= ln(2) / 2`.
#[inline(always)]
fn expm1_near_zero<S: Simd>(s: S, r: S::Vector) -> S::Vector {
    let tail = polynomial(s, r, [0.0013901307, 0.008363164, 0.041666854, 0.16666578, 0.5]);
    s.mul_add(tail, s.mul(r, r), r)
}

/// Subnormal results are flushed to zero, as in TensorFlow.
#[inline(always)]
pub fn exp<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    // Adding 1.5 * 2^23 rounds to an integer and leaves it in the lowest bits.
    let rounder = s.splat(12_582_912.0);
    let shifted = s.mul_add(x, s.splat(LOG2_E), rounder);
    let power = s.sub(shifted, rounder);
    let rest = s.mul_add(power, s.splat(-LN_2[1]), s.mul_add(power, s.splat(-LN_2[0]), x));
    let mantissa = s.add(expm1_near_zero(s, rest), s.splat(1.0));
    let normal = s.add_bits(mantissa, s.to_exponent(shifted));
    let infinity_or_nan = s.add(x, s.splat(f32::INFINITY));
    let value = s.if_less(x, s.splat(88.72284), normal, infinity_or_nan);
    s.if_less(x, s.splat(-87.33654), s.splat(0.0), value)
}

#[inline(always)]
pub fn expm1<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.if_less(abs(s, x), s.splat(0.3466), expm1_near_zero(s, x), s.sub(exp(s, x), s.splat(1.0)))
}

#[inline(always)]
pub fn log<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let (zero, least_normal) = (s.splat(0.0), s.splat(f32::MIN_POSITIVE));
    let normal = s.if_less(x, least_normal, s.mul(x, s.splat(8_388_608.0)), x);
    // Splits into a power of two and a mantissa between sqrt(1/2) and sqrt(2).
    let bits = s.add_bits(normal, s.splat(f32::from_bits(FRAC_1_SQRT_2.to_bits().wrapping_neg())));
    let power = s.sub(s.exponent_field(bits), s.if_less(x, least_normal, s.splat(23.0), zero));
    let fraction = s.and_bits(bits, s.splat(f32::from_bits(0x007f_ffff)));
    let r = s.sub(s.add_bits(fraction, s.splat(FRAC_1_SQRT_2)), s.splat(1.0));
    #[rustfmt::skip]
    let tail = polynomial(s, r, [
        -0.07779603, 0.12779288, -0.13114382, 0.14195916, -0.16627039, 0.20001644, -0.2500078,
        0.33333325, -0.49999997,
    ]);
    let small = s.mul_add(tail, s.mul(r, r), s.mul(power, s.splat(LN_2[1])));
    let value = s.mul_add(power, s.splat(LN_2[0]), s.add(small, r));
    let undefined = s.if_less(x, zero, s.splat(f32::NAN), s.splat(f32::NEG_INFINITY));
    s.if_less(x, s.splat(f32::INFINITY), s.if_less(zero, x, value, undefined), x)
}

#[inline(always)]
pub fn log1p<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let one = s.splat(1.0);
    let sum = s.add(one, x);
    // Near zero, what the sum lost is put back.
    let (plain, lost) = (log(s, sum), s.div(s.sub(x, s.sub(sum, one)), sum));
    s.if_less(abs(s, x), one, s.add(plain, lost), plain)
}

/// `value` up to `|x| = limit`, and the sign of `x` beyond.
#[inline(always)]
fn saturate<S: Simd>(s: S, x: S::Vector, limit: f32, value: S::Vector) -> S::Vector {
    clamp(s, s.if_less(s.splat(limit), abs(s, x), x, value), -1.0, 1.0)
}

#[inline(always)]
pub fn tanh<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let t = s.mul(x, x);
    let above = polynomial(s, t, [1.3354592e-8, 2.0609039e-5, 0.0034955859, 0.13381024, 1.0]);
    let below = polynomial(s, t, [7.776532e-7, 0.0003285631, 0.025876975, 0.4671434, 1.0]);
    saturate(s, x, 8.5, s.div(s.mul(x, above), below))
}

/// `numerator * sigmoid(x)`.
#[inline(always)]
pub fn times_sigmoid<S: Simd>(s: S, numerator: S::Vector, x: S::Vector) -> S::Vector {
    s.div(numerator, s.add(s.splat(1.0), exp(s, neg(s, x))))
}

#[inline(always)]
pub fn sigmoid<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    times_sigmoid(s, s.splat(1.0), x)
}

#[inline(always)]
pub fn erf<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let (t, slope) = (s.mul(x, x), std::f32::consts::FRAC_2_SQRT_PI);
    let above = [2.0664559e-6, 0.00028506204, 0.003738376, 0.052668173, 0.18966763, slope];
    let below = [3.8269834e-5, 0.0011573819, 0.014914338, 0.11381928, 0.50142133, 1.0];
    saturate(s, x, 3.85, s.div(s.mul(x, polynomial(s, t, above)), polynomial(s, t, below)))
}

#[inline(always)]
pub fn erfc<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    // The result is zero from here on.
    let size = s.min(s.splat(9.5), abs(s, x));
    let above = polynomial(s, size, [0.032252643, 0.22662145, 0.7261469, 1.2331896, 1.0]);
    let below = polynomial(s, size, [0.05716553, 0.40170512, 1.3151824, 2.390884, 2.3615692, 1.0]);
    // The exponential would magnify the rounding of the square, so that is put back.
    let exponent = neg(s, s.mul(size, size));
    let correction = s.sub(s.splat(1.0), s.mul_add(size, size, exponent));
    let tail = s.mul(exp(s, exponent), s.div(s.mul(above, correction), below));
    s.if_less(x, s.splat(0.0), s.sub(s.splat(2.0), tail), tail)
}

#[inline(always)]
pub fn softplus<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.add(s.max(s.splat(0.0), x), log1p(s, exp(s, neg(s, abs(s, x)))))
}
