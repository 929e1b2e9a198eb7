use std::f64::consts::SQRT_2;

use super::rows::{Statistic, Transform};
use super::{Activation, Binary, Operand, Unary};
use crate::Isa;

const SPECIAL: [f32; 9] =
    [0.0, -0.0, 1.0, -1.0, 2.5, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// Values of both signs, spread over all normal exponents and densely over the usual range.
fn arguments() -> Vec<f32> {
    let spread = (0x0080_0000..0x7f80_0000).step_by(300_007).map(f32::from_bits);
    let dense = (1..10_000).map(|step| step as f32 * 0.00937);
    spread.chain(dense).flat_map(|x| [x, -x]).chain(SPECIAL).collect()
}

fn noise(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at * 7919 % 1009) as f32 / 100.0 - 4.0).collect()
}

#[track_caller]
fn assert_close(got: f32, exact: f64, [relative, absolute]: [f64; 2], what: impl std::fmt::Debug) {
    let is_near = (f64::from(got) - exact).abs() <= relative * exact.abs() + absolute;
    let is_same = got == exact as f32 || (got.is_nan() && exact.is_nan());
    assert!(is_same || (is_near && exact.is_finite()), "{what:?}: {got:e} is not {exact:e}");
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[test]
fn functions_are_accurate() {
    // Subnormal results may be flushed to zero.
    const TIGHT: [f64; 2] = [5e-7, 2e-38];
    const EXACT: [f64; 2] = [0.0; 2];
    let of = Unary::Activation;
    type Case = (Unary, fn(f64) -> f64, [f64; 2]);
    let cases: &[Case] = &[
        (Unary::Round, f64::round_ties_even, EXACT),
        (Unary::Floor, f64::floor, EXACT),
        (Unary::Ceil, f64::ceil, EXACT),
        (Unary::Rsqrt, |x| 1.0 / x.sqrt(), TIGHT),
        (Unary::Exp, f64::exp, TIGHT),
        (Unary::Expm1, f64::exp_m1, TIGHT),
        (Unary::Log, f64::ln, TIGHT),
        (Unary::Log1p, f64::ln_1p, TIGHT),
        (Unary::Erf, libm::erf, TIGHT),
        (Unary::Erfc, libm::erfc, [5e-6, 2e-38]),
        (Unary::Softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p(), TIGHT),
        (of(Activation::Relu6), |x| x.clamp(0.0, 6.0), EXACT),
        (of(Activation::LeakyRelu(0.25)), |x| if x > 0.0 { x } else { x / 4.0 }, TIGHT),
        (of(Activation::Elu), |x| if x < 0.0 { x.exp_m1() } else { x }, TIGHT),
        (of(Activation::Tanh), f64::tanh, TIGHT),
        (of(Activation::Sigmoid), sigmoid, TIGHT),
        (of(Activation::Swish), |x| x * sigmoid(x), [5e-7, 1e-36]),
        (of(Activation::HardSwish), |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0, TIGHT),
        (of(Activation::Gelu), |x| x / 2.0 * libm::erfc(-x / SQRT_2), [5e-7, 1e-6]),
        (
            of(Activation::GeluTanh),
            |x| x / 2.0 * (1.0 + (0.7978845608028654 * (x + 0.044715 * x.powi(3))).tanh()),
            [5e-7, 1e-7],
        ),
    ];
    let arguments = arguments();
    let mut results = arguments.clone();
    for isa in Isa::available() {
        for &(function, exact, tolerance) in cases {
            function.apply(isa, Some(&arguments), &mut results);
            for (&x, &y) in arguments.iter().zip(&results) {
                assert_close(y, exact(x.into()), tolerance, (isa, function, x));
            }
        }
    }
}

#[test]
fn extremes_pass_on_nan_from_either_side() {
    let width = SPECIAL.len();
    let operands = [Operand::Splats(&SPECIAL[..], 1), Operand::Rows(&SPECIAL[..], 0)];
    let mut table = vec![0.0; width * width];
    for isa in Isa::available() {
        for function in [Binary::Maximum, Binary::Minimum] {
            function.apply(isa, operands, &mut table, width);
            for (at, &got) in table.iter().enumerate() {
                let (a, b) = (SPECIAL[at / width], SPECIAL[at % width]);
                let exact = if function == Binary::Maximum { a.max(b) } else { a.min(b) };
                let exact = if a.is_nan() || b.is_nan() { f32::NAN } else { exact };
                assert_close(got, exact.into(), [0.0; 2], (isa, function, a, b));
            }
        }
    }
}

#[test]
fn statistics_cover_every_width() {
    for (isa, width) in Isa::available().into_iter().flat_map(|isa| (1..150).map(move |w| (isa, w)))
    {
        let values = noise(3 * width);
        for statistic in [Statistic::Sum, Statistic::Max, Statistic::Min] {
            let exact = |line: &mut dyn Iterator<Item = &f32>| {
                let combine = |a: f64, b| match statistic {
                    Statistic::Sum => a + b,
                    Statistic::Max => a.max(b),
                    Statistic::Min => a.min(b),
                };
                line.map(|&x| f64::from(x)).reduce(combine).unwrap()
            };
            let (mut rows, mut columns) = ([0.0; 3], vec![0.0; width]);
            statistic.of_rows(isa, &values, width, &mut rows);
            statistic.of_columns(isa, &values, width, &mut columns);
            for (got, row) in rows.into_iter().zip(values.chunks(width)) {
                assert_close(got, exact(&mut row.iter()), [1e-6, 1e-5], (isa, statistic, width));
            }
            for (at, got) in columns.into_iter().enumerate() {
                let exact = exact(&mut values[at..].iter().step_by(width));
                assert_close(got, exact, [1e-6, 1e-6], (isa, statistic, width));
            }
        }
    }
}

#[test]
fn transforms_cover_every_width() {
    for (isa, width) in Isa::available().into_iter().flat_map(|isa| (1..150).map(move |w| (isa, w)))
    {
        let row: Vec<_> = noise(width).iter().map(|x| x - 200.0).collect();
        let exact = || row.iter().map(|&x| f64::from(x));
        let (scale, offset) = (&noise(width)[..], &vec![0.5; width][..]);
        let total: f64 = exact().map(f64::exp).sum();
        let mean = exact().sum::<f64>() / width as f64;
        let variance = exact().map(|x| (x - mean).powi(2)).sum::<f64>() / width as f64;
        for transform in [
            Transform::Softmax,
            Transform::LogSoftmax,
            Transform::LayerNorm { scale, offset, epsilon: 0.25 },
            Transform::Affine { scale, offset },
        ] {
            let mut results = row.repeat(2);
            transform.apply(isa, None, &mut results, width);
            for ((x, &got), &scale) in exact().zip(&results[width..]).zip(scale) {
                let affine = |x: f64| x * f64::from(scale) + 0.5;
                let (exact, absolute) = match transform {
                    Transform::Softmax => (x.exp() / total, 0.0),
                    Transform::LogSoftmax => (x - total.ln(), 1e-6),
                    Transform::LayerNorm { .. } => {
                        (affine((x - mean) / (variance + 0.25).sqrt()), 1e-4)
                    }
                    Transform::Affine { .. } => (affine(x), 1e-6),
                };
                assert_close(got, exact, [2e-6, absolute], (isa, width));
            }
        }
    }
}
