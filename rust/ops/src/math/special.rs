//! Special functions that `libm` lacks.

use std::f64::consts::{FRAC_2_SQRT_PI, PI, SQRT_2};

use tinytf_tensor::c128;

/// The Bernoulli numbers B2, B4, ... B14.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];
/// From here on, the series over those numbers are exact in f64.
const ASYMPTOTIC: f64 = 15.0;

fn is_pole(x: f64) -> bool {
    x <= 0.0 && x == x.floor()
}

pub fn digamma(mut x: f64) -> f64 {
    if is_pole(x) {
        return if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    }
    if x < 0.0 {
        return digamma(1.0 - x) - PI / (PI * (x - x.round())).tan();
    }
    let mut sum = 0.0;
    while x < ASYMPTOTIC {
        (sum, x) = (sum - 1.0 / x, x + 1.0);
    }
    let terms = BERNOULLI.iter().zip(1..).map(|(b, k)| b / f64::from(2 * k) / x.powi(2 * k));
    sum + x.ln() - 0.5 / x - terms.sum::<f64>()
}

/// Hurwitz's zeta function, by the Euler-Maclaurin formula.
pub fn zeta(s: f64, mut q: f64) -> f64 {
    let is_whole = s == s.floor();
    if s == 1.0 {
        return f64::INFINITY;
    } else if s < 1.0 || (q <= 0.0 && !is_whole) {
        return f64::NAN;
    } else if is_pole(q) {
        return if s % 2.0 == 0.0 { f64::INFINITY } else { f64::NAN };
    } else if q < -ASYMPTOTIC {
        // The terms below zero mirror a range of terms above it.
        let (fraction, sign) = (q - q.floor(), if s % 2.0 == 0.0 { 1.0 } else { -1.0 });
        return zeta(s, fraction) + sign * (zeta(s, 1.0 - fraction) - zeta(s, 1.0 - q));
    }
    let mut sum = 0.0;
    for _ in 0..3 * ASYMPTOTIC as usize {
        (sum, q) = (sum + q.powf(-s), q + 1.0);
    }
    let power = q.powf(-s);
    if power == 0.0 {
        return sum;
    }
    sum += power * (q / (s - 1.0) + 0.5);
    let mut factor = power * s / (2.0 * q);
    for (b, k) in BERNOULLI.iter().zip(1..) {
        let order = f64::from(2 * k);
        sum += b * factor;
        factor *= (s + order - 1.0) * (s + order) / ((order + 1.0) * (order + 2.0) * q * q);
    }
    sum
}

pub fn polygamma(order: f64, x: f64) -> f64 {
    if order == 0.0 {
        digamma(x)
    } else if order < 0.0 || order != order.floor() {
        f64::NAN
    } else {
        let sign = if order % 2.0 == 0.0 { -1.0 } else { 1.0 };
        sign * libm::tgamma(order + 1.0) * zeta(order + 1.0, x)
    }
}

/// The x at which `erfc` is `tail`, for a tail of at most 1.
fn inverse_erfc(tail: f64) -> f64 {
    if tail == 0.0 {
        return f64::INFINITY;
    }
    // Newton's method on the logarithm, which is concave, descends from this upper bound.
    (0..8).fold((-tail.ln()).sqrt(), |x, _| {
        let value = libm::erfc(x);
        x + (value / tail).ln() * value / (FRAC_2_SQRT_PI * (-x * x).exp())
    })
}

pub fn erfinv(y: f64) -> f64 {
    if y.abs() >= 0.5 {
        return inverse_erfc(1.0 - y.abs()).copysign(y);
    }
    (0..5).fold(y / FRAC_2_SQRT_PI, |x, _| x - (libm::erf(x) - y) * (x * x).exp() / FRAC_2_SQRT_PI)
}

/// The quantile function of the standard normal distribution.
pub fn ndtri(p: f64) -> f64 {
    SQRT_2 * if p < 0.25 { -inverse_erfc(2.0 * p) } else { erfinv(2.0 * p - 1.0) }
}

/// Far from the imaginary axis, the textbook formula divides infinities.
pub fn complex_tanh(z: c128) -> c128 {
    if z.re.abs() > 20.0 { z.re.signum().into() } else { z.tanh() }
}

/// The modified Bessel function of the first kind and of order 0 or 1, over `exp(|x|)`.
pub fn scaled_bessel(order: f64, x: f64) -> f64 {
    let (size, sign) = (x.abs(), if order == 0.0 { 1.0 } else { x.signum() });
    let series = |terms: u32, ratio: &dyn Fn(f64) -> f64| {
        (1..=terms).rev().fold(1.0, |rest, k| 1.0 + rest * ratio(k.into()))
    };
    sign * if size < 20.0 {
        let rising = series(40, &|k| size * size / (4.0 * k * (k + order)));
        (size / 2.0).powf(order) * rising * (-size).exp()
    } else {
        let falling = series(30, &|k| ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k * size));
        falling / (2.0 * PI * size).sqrt()
    }
}
