//! Gamma and Poisson draws. Each sample has its own stretch of the stream, since it takes any
//! number of tries.

use super::distributions::{normal_f64, unit_f64};
use super::philox::Philox;
use super::source::{BLOCKS_PER_SAMPLE, Source, expect_seed};
use crate::array::arguments::{joined, shape_input};
use crate::math::cast;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "RandomGamma(shape: S, alpha: T) -> output: T; seed: int = 0; seed2: int = 0; S: index;
         T: {float16, float32, float64}",
        outer_shape,
        |setup| sample(setup, Source::stream(setup)?, gamma),
    )
    .stateful(),
    Op::new(
        "RandomPoisson(shape: S, rate: dtype) -> output: dtype; seed: int = 0; seed2: int = 0;
         S: index; dtype: {float16, float32, float64}",
        outer_shape,
        |setup| sample(setup, Source::stream(setup)?, poisson),
    )
    .stateful(),
    Op::new(
        "RandomPoissonV2(shape: S, rate: R) -> output: dtype; seed: int = 0; seed2: int = 0;
         S: index; R: {float16, float32, float64, index} = float64;
         dtype: {float16, float32, float64, index} = int64",
        outer_shape,
        |setup| sample(setup, Source::stream(setup)?, poisson),
    )
    .stateful(),
    Op::new(
        "StatelessRandomGammaV2(shape: T, seed: Tseed, alpha: dtype) -> output: dtype;
         dtype: {float16, float32, float64}; T: index; Tseed: index = int64",
        seeded_shape,
        |setup| sample(setup, Source::Seed(1), gamma),
    ),
    Op::new(
        "StatelessRandomGammaV3(shape: shape_dtype, key: uint64, counter: uint64, alg: int32,
         alpha: dtype) -> output: dtype; dtype: {float16, float32, float64};
         shape_dtype: index = int32",
        |infer| infer.output(shape_input(infer, 0)?),
        |setup| sample(setup, Source::KeyCounter, gamma),
    ),
    Op::new(
        "StatelessRandomPoisson(shape: T, seed: Tseed, lam: Rtype) -> output: dtype;
         Rtype: {float16, float32, float64, index}; dtype: {float16, float32, float64, index};
         T: index; Tseed: index = int64",
        seeded_shape,
        |setup| sample(setup, Source::Seed(1), poisson),
    ),
];

fn outer_shape(infer: &mut Infer) -> Result<()> {
    infer.output(shape_input(infer, 0)?.concat(infer.shape(1)))
}

fn seeded_shape(infer: &mut Infer) -> Result<()> {
    expect_seed(infer, 1)?;
    infer.output(shape_input(infer, 0)?)
}

/// The numbers of one sample. As in TensorFlow, those of a block are used last first.
struct Draws {
    generator: Philox,
    uniforms: smallvec::SmallVec<[f64; 4]>,
    normals: smallvec::SmallVec<[f64; 4]>,
}

impl Draws {
    fn block(&mut self) -> [u32; 4] {
        let block = self.generator.block();
        self.generator = self.generator.skipped(1);
        block
    }

    fn uniform(&mut self) -> f64 {
        if self.uniforms.is_empty() {
            let [a, b, c, d] = self.block();
            self.uniforms.extend([unit_f64(a, b), unit_f64(c, d)]);
        }
        self.uniforms.pop().unwrap_or_default()
    }

    fn normal(&mut self) -> f64 {
        if self.normals.is_empty() {
            let pair = normal_f64(self.block());
            self.normals.extend(pair);
        }
        self.normals.pop().unwrap_or_default()
    }
}

/// By the method of Marsaglia and Tsang (2000).
fn gamma(alpha: f64, draws: &mut Draws) -> f64 {
    if !alpha.is_finite() || alpha <= 0.0 {
        return if alpha >= 0.0 { alpha } else { f64::NAN };
    } else if alpha == 1.0 {
        return -(1.0 - draws.uniform()).ln();
    }
    let d = alpha + if alpha < 1.0 { 2.0 / 3.0 } else { -1.0 / 3.0 };
    loop {
        let x = draws.normal();
        let v = (1.0 + x / (3.0 * d.sqrt())).powi(3);
        if v <= 0.0 {
            continue;
        }
        let u = draws.uniform();
        if u < 1.0 - 0.0331 * x.powi(4) || u.ln() < 0.5 * x * x + d * (1.0 - v + v.ln()) {
            return d * v * if alpha < 1.0 { draws.uniform().powf(alpha.recip()) } else { 1.0 };
        }
    }
}

/// By Knuth's products for a small rate, or else by Hörmann's transformed rejection (1993).
fn poisson(rate: f64, draws: &mut Draws) -> f64 {
    if rate.is_nan() || rate == f64::INFINITY {
        return rate;
    } else if rate < 10.0 {
        let (mut product, mut count) = (draws.uniform(), 0.0);
        while product > (-rate).exp() {
            (product, count) = (product * draws.uniform(), count + 1.0);
        }
        return count;
    }
    let b = 0.931 + 2.53 * rate.sqrt();
    let a = -0.059 + 0.02483 * b;
    loop {
        let (u, v) = (draws.uniform() - 0.5, draws.uniform());
        let margin = 0.5 - u.abs();
        let count = ((2.0 * a / margin + b) * u + rate + 0.43).floor();
        if margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
            return count;
        } else if count < 0.0 || (margin < 0.013 && v > margin) {
            continue;
        }
        let height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
        if height.ln() <= count * rate.ln() - rate - libm::lgamma(count + 1.0) {
            return count;
        }
    }
}

/// The last input holds the parameters. A stateless op's shape already ends in theirs.
fn sample(setup: &Setup, source: Source, draw: fn(f64, &mut Draws) -> f64) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let [shape, .., given] = &*call.inputs else { unreachable!() };
        shape.dims::<1>("shape")?;
        let (mut shape, inner) = (shape.to_shape()?, given.shape());
        if matches!(source, Source::Stream(_)) {
            shape = joined(&[&shape, inner]);
        }
        ensure!(shape.ends_with(inner), "shape {shape:?} must end in the parameters' {inner:?}");
        let mut samples = Tensor::scratch(DType::F64, &shape)?;
        let (total, kinds) = (samples.len(), given.len());
        let start = source.reserve(call.inputs, BLOCKS_PER_SAMPLE.wrapping_mul(total as u64))?;
        let parameters = cast(given.clone(), DType::F64)?;
        for (at, sample) in samples.values_mut().iter_mut().enumerate() {
            let place = at % kinds * (total / kinds) + at / kinds;
            let generator = start.skipped(BLOCKS_PER_SAMPLE * place as u64);
            let (uniforms, normals) = Default::default();
            let draws = &mut Draws { generator, uniforms, normals };
            *sample = draw(parameters.values()[at % kinds], draws);
        }
        cast(samples, dtype)
    })
}
