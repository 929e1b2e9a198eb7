//! Elementary functions of f64, and the rarer ones of f32, as plain loops that the compiler vectorises.
//!
//! Each has a series for ordinary arguments, and leaves the others to the system's library.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, PI};

use num_traits::Float;

use crate::Isa;
use crate::simd::{Simd, SimdJob};

/// Adding this rounds to an integer, and leaves that in the lowest bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// Constants in parts, whose first ones are short enough to be multiplied exactly.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
const HALF_PI: [f64; 3] =
    [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
/// The values that are checked together for an unusual one.
const BLOCK: usize = 128;

/// The coefficients `sign^i / d(first + step * i)`, where `d` is the factorial or the identity.
const fn coefficients(first: usize, step: usize, sign: f64, factorial: bool) -> [f64; 22] {
    let (mut all, mut index, mut numerator) = ([0.0; 22], 0, 1.0);
    while index < all.len() {
        let mut factor = first + step * index;
        let mut divisor = factor as f64;
        while factorial && factor > 2 {
            factor -= 1;
            divisor *= factor as f64;
        }
        (all[index], numerator, index) = (numerator / divisor, numerator * sign, index + 1);
    }
    all
}

/// A float type, which decides how many terms of a series matter.
pub trait Real: Float + Into<f64> + Send + Sync {
    const IS_DOUBLE: bool;
    fn rounded(value: f64) -> Self;
}

impl Real for f32 {
    const IS_DOUBLE: bool = false;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const IS_DOUBLE: bool = true;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
}

/// The series, for results of type `T` on the instruction set `S`.
struct Series<T, S>(std::marker::PhantomData<(T, S)>);

impl<T: Real, S: Simd> Series<T, S> {
    #[inline(always)]
    fn mul_add<F: Float>(a: F, b: F, c: F) -> F {
        if S::FUSES { a.mul_add(b, c) } else { a * b + c }
    }

    /// The first terms of a power series: so many for f32, or for f64. The even and the odd ones
    /// are summed apart, which halves the latency.
    #[inline(always)]
    fn sum<F: Real>(x: F, coefficients: [f64; 22], terms: [usize; 2]) -> F {
        let mut index = terms[usize::from(T::IS_DOUBLE)] - 1;
        let mut sums = [F::rounded(coefficients[index]), F::rounded(coefficients[index - 1])];
        while index > 1 {
            index -= 1;
            sums = [sums[1], Self::mul_add(sums[0], x * x, F::rounded(coefficients[index - 1]))];
        }
        Self::mul_add(sums[0], x, sums[1])
    }

    /// A power of two and a small excess, such that `exp(x) = power * (1 + excess)`.
    #[inline(always)]
    fn split_exp(x: f64) -> (f64, f64) {
        let shifted = Self::mul_add(x, LOG2_E, ROUNDER);
        let count = shifted - ROUNDER;
        let r = Self::mul_add(count, -LN_2[1], Self::mul_add(count, -LN_2[0], x));
        let tail = Self::sum(r, const { coefficients(2, 1, 1.0, true) }, [7, 12]);
        (f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52), Self::mul_add(tail, r * r, r))
    }

    #[inline(always)]
    fn exp(x: f64) -> f64 {
        let (power, excess) = Self::split_exp(x);
        Self::mul_add(power, excess, power)
    }

    #[inline(always)]
    fn expm1(x: f64) -> f64 {
        let (power, excess) = Self::split_exp(x);
        Self::mul_add(power, excess, power - 1.0).copysign(x)
    }

    /// It has no unusual arguments. In two loops, more values are under way at once.
    #[inline(always)]
    fn tanh(values: &mut [T]) {
        let mut powers = [0.0; BLOCK];
        for block in values.chunks_mut(BLOCK) {
            for (power, &x) in powers.iter_mut().zip(&*block) {
                let size: f64 = x.abs().into();
                *power = Self::expm1(2.0 * if size > 20.0 { 20.0 } else { size });
            }
            for (x, power) in block.iter_mut().zip(powers) {
                *x = T::rounded(power / (power + 2.0)).copysign(*x);
            }
        }
    }

    #[inline(always)]
    fn log(x: f64) -> f64 {
        // Splits into a power of two and a mantissa between sqrt(1/2) and sqrt(2).
        let field = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
        let power = f64::from_bits(ROUNDER.to_bits() + field) - (ROUNDER + 1023.0);
        let mantissa = f64::from_bits(x.to_bits().wrapping_sub(field.wrapping_sub(1023) << 52));
        let (r, s) = (mantissa - 1.0, (mantissa - 1.0) / (mantissa + 1.0));
        let tail = Self::sum(s * s, const { coefficients(3, 2, 1.0, false) }, [5, 10]);
        let small = Self::mul_add(s, Self::mul_add(2.0 * s * s, tail, -r), power * LN_2[1]);
        Self::mul_add(power, LN_2[0], r + small)
    }

    #[inline(always)]
    fn log1p(x: f64) -> f64 {
        // What the sum lost is put back.
        let sum = 1.0 + x;
        (Self::log(sum) + (x - (sum - 1.0)) / sum).copysign(x)
    }

    #[inline(always)]
    fn sin_cos(x: f64) -> (f64, f64) {
        let shifted = Self::mul_add(x, FRAC_2_PI, ROUNDER);
        let (count, quarter) = (shifted - ROUNDER, shifted.to_bits());
        let r = Self::mul_add(count, -HALF_PI[1], Self::mul_add(count, -HALF_PI[0], x));
        let r = Self::mul_add(count, -HALF_PI[2], r);
        let t = r * r;
        let sine =
            Self::mul_add(-t, Self::sum(t, const { coefficients(3, 2, -1.0, true) }, [4, 8]), 1.0);
        let cosine =
            Self::mul_add(-t, Self::sum(t, const { coefficients(2, 2, -1.0, true) }, [5, 8]), 1.0);
        let (sine, cosine) = if quarter & 1 == 0 { (r * sine, cosine) } else { (cosine, r * sine) };
        let signed =
            |value: f64, quarter: u64| f64::from_bits(value.to_bits() ^ quarter >> 1 << 63);
        (signed(sine, quarter), signed(cosine, quarter.wrapping_add(1)))
    }

    #[inline(always)]
    fn atan2(y: T, x: T) -> T {
        let constant = T::rounded;
        let is_steep = y.abs() > x.abs();
        let (low, high) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
        // Past an eighth of a half turn, the angle is measured from the diagonal.
        let is_wide = low > constant(0.414_213_562) * high;
        let s = if is_wide { low - high } else { low } / if is_wide { low + high } else { high };
        let tail = Self::sum(s * s, const { coefficients(3, 2, -1.0, false) }, [8, 20]);
        let angle = Self::mul_add(-s * s * s, tail, s);
        let angle = if is_wide { angle + constant(FRAC_PI_4) } else { angle };
        let angle = if is_steep { constant(FRAC_PI_2) - angle } else { angle };
        if x < T::zero() { constant(PI) - angle } else { angle }.copysign(y)
    }
}

/// Overwrites each value with `$usual` where `$is_usual`, and else with `$exact`.
macro_rules! each {
    ($values:expr, $others:expr, $x:ident, $y:pat => $is_usual:expr, $usual:expr, $exact:expr) => {
        for (block, others) in $values.chunks_mut(BLOCK).zip($others) {
            let mut is_ordinary = true;
            for (value, &other) in block.iter().zip(others) {
                let ($x, $y) = (*value, other);
                is_ordinary &= $is_usual;
            }
            if is_ordinary {
                for (value, &other) in block.iter_mut().zip(others) {
                    let ($x, $y) = (*value, other);
                    *value = $usual;
                }
                continue;
            }
            for (value, &other) in block.iter_mut().zip(others) {
                let ($x, $y) = (*value, other);
                *value = if $is_usual { $usual } else { $exact };
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smooth {
    Sqrt,
    Rsqrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sigmoid,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

impl Smooth {
    /// Overwrites each value.
    pub fn apply<T: Real>(self, isa: Isa, values: &mut [T]) {
        isa.run(Apply(self, values));
    }
}

struct Apply<'a, T>(Smooth, &'a mut [T]);

impl<T: Real> SimdJob for Apply<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        type F<T, S> = Series<T, S>;
        // Each row is the open range of usual arguments, the series and the library's function.
        macro_rules! functions {
            ($x:ident, $own:ident; $($name:ident: $low:expr, $high:expr => $usual:expr, $exact:expr;)*) => {
                match self.0 {Smooth::Tanh => F::<T, S>::tanh(self.1), $(Smooth::$name => each!(
                    self.1, std::iter::repeat(&[(); BLOCK]), $own, _ =>
                    ($own > T::rounded($low)) & ($own < T::rounded($high)),
                    { #[allow(unused_variables)] let $x: f64 = $own.into(); T::rounded(Into::<f64>::into($usual)) },
                    { let exact: fn(f64) -> f64 = $exact; T::rounded(exact($own.into())) }
                ),)*}
            };
        }
        let cathetus = |x: T| ((T::one() - x) * (T::one() + x)).sqrt();
        functions! { x, own;
            Sqrt: -1.0, 1e300 => x.sqrt(), f64::sqrt;
            Rsqrt: -1.0, 1e300 => x.sqrt().recip(), |x: f64| x.sqrt().recip();
            Exp: -700.0, 700.0 => F::<T, S>::exp(x), f64::exp;
            Expm1: -700.0, 700.0 => F::<T, S>::expm1(x), f64::exp_m1;
            Log: 1e-300, 1e300 => F::<T, S>::log(x), f64::ln;
            Log1p: -1.0, 1e300 => F::<T, S>::log1p(x), f64::ln_1p;
            Sigmoid: -700.0, 700.0 => (1.0 + F::<T, S>::exp(-x)).recip(), |x: f64| (1.0 + (-x).exp()).recip();
            Sin: -1e6, 1e6 => F::<T, S>::sin_cos(x).0, f64::sin;
            Cos: -1e6, 1e6 => F::<T, S>::sin_cos(x).1, f64::cos;
            Tan: -1e6, 1e6 => { let (a, b) = F::<T, S>::sin_cos(x); a / b }, f64::tan;
            Asin: -1.0, 1.0 => F::<T, S>::atan2(own, cathetus(own)), f64::asin;
            Acos: -1.0, 1.0 => F::<T, S>::atan2(cathetus(own), own), f64::acos;
            Atan: -1e30, 1e30 => F::<T, S>::atan2(own, T::one()), f64::atan;
            Sinh: -700.0, 700.0 => {
                let e = F::<T, S>::expm1(x.abs());
                (0.5 * (e + e / (e + 1.0))).copysign(x)
            }, f64::sinh;
            Cosh: -700.0, 700.0 => { let e = F::<T, S>::exp(x); 0.5 * (e + 1.0 / e) }, f64::cosh;
            Asinh: -1e30, 1e30 => {
                F::<T, S>::log1p(x.abs() + x * x / (1.0 + (1.0 + x * x).sqrt())).copysign(x)
            }, |x: f64| (x.abs().ln() + std::f64::consts::LN_2).copysign(x);
            Acosh: 1.0, 1e30 => F::<T, S>::log1p(x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()),
                |x: f64| if x > 1.0 { x.ln() + std::f64::consts::LN_2 } else { x.acosh() };
            Atanh: -1.0, 1.0 => {
                (0.5 * F::<T, S>::log1p(2.0 * x.abs() / (1.0 - x.abs()))).copysign(x)
            }, f64::atanh;
        }
    }
}

/// Overwrites each `y` with the angle of the point `(x, y)`.
pub fn atan2<T: Real>(isa: Isa, ys: &mut [T], xs: &[T]) {
    struct Angles<'a, T>(&'a mut [T], &'a [T]);

    impl<T: Real> SimdJob for Angles<'_, T> {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, _: S) {
            each!(self.0, self.1.chunks(BLOCK), y, x =>
                {
                    let size = x.abs() + y.abs();
                    (size > T::rounded(1e-30)) & (size < T::rounded(1e30))
                },
                Series::<T, S>::atan2(y, x),
                y.atan2(x)
            );
        }
    }
    isa.run(Angles(ys, xs));
}
