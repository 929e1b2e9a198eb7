//! Ops that choose among given things.

use num_traits::AsPrimitive;
use tinytf_compute::Isa;
use tinytf_compute::vecmath::Smooth;

use super::distributions::unit_f64;
use super::source::{BLOCKS_PER_SAMPLE, Source, expect_seed};
use crate::array::arguments::*;
use crate::array::runs::take;
use crate::math::fold_row;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Multinomial(logits: T, num_samples: int32) -> output: output_dtype; seed: int = 0;
         seed2: int = 0; T: real; output_dtype: index = int64",
        multinomial_shape,
        |setup| multinomial(setup, Source::stream(setup)?),
    )
    .stateful(),
    Op::new(
        "StatelessMultinomial(logits: T, num_samples: int32, seed: Tseed) -> output: output_dtype;
         T: real; Tseed: index = int64; output_dtype: index = int64",
        |infer| expect_seed(infer, 2).and_then(|()| multinomial_shape(infer)),
        |setup| multinomial(setup, Source::Seed(2)),
    ),
    Op::new(
        "RandomShuffle(value: T) -> output: T; seed: int = 0; seed2: int = 0",
        shapes::unchanged,
        |setup| shuffle(Source::stream(setup)?),
    )
    .stateful(),
    Op::new(
        "StatelessShuffle(value: T, key: uint64, counter: uint64, alg: int32) -> output: T",
        shapes::unchanged,
        |_| shuffle(Source::KeyCounter),
    ),
];

fn multinomial_shape(infer: &mut Infer) -> Result<()> {
    let [batch, _] = infer.shape(0).with_rank()?;
    infer.output(PartialShape::new([batch, size_input(infer, 1, "num_samples")?]))
}

/// Turns logits into running sums of weights. One that is not finite has no weight.
fn accumulate_weights(logits: &mut [f64]) {
    logits.iter_mut().for_each(|x| *x = if x.is_finite() { *x } else { f64::NEG_INFINITY });
    let largest = fold_row(logits, |a, b| if a > b { a } else { b }).max(f64::MIN);
    logits.iter_mut().for_each(|logit| *logit -= largest);
    Smooth::Exp.apply(Isa::current(), logits);
    let mut total = 0.0;
    for weight in logits {
        total += *weight;
        *weight = total;
    }
}

fn multinomial(setup: &Setup, source: Source) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let (logits, [batch, classes]) = (&call.inputs[0], call.inputs[0].dims("logits")?);
        let count = to_size(int_scalar(&call.inputs[1], "num_samples")?, "num_samples")?;
        ensure!(classes > 0, "logits must have at least one class");
        let mut samples = budget::with_room(element_count(&[batch, count])?)?;
        // A sample takes two words.
        let reserved = batch * count.next_multiple_of(4) * 2;
        let mut words = source.reserve(call.inputs, BLOCKS_PER_SAMPLE * reserved as u64)?.words();
        let mut weights: Vec<f64> = dispatch!(logits.dtype(), float, T => {
            Ok(logits.values::<T>().iter().map(|logit| logit.as_()).collect())
        })?;
        for row in weights.chunks_exact_mut(classes) {
            accumulate_weights(row);
            samples.extend((0..count).map(|_| {
                let point = unit_f64(words.draw(), words.draw()) * row[classes - 1];
                row.partition_point(|&sum| sum <= point) as i64
            }));
        }
        Tensor::from_ints(dtype, &[batch, count], &samples)
    })
}

fn shuffle(source: Source) -> KernelResult {
    kernel(move |call| {
        let value = call.take(0);
        if value.len() <= 1 {
            return Ok(value);
        }
        let rows = value.shape()[0];
        let mut words = source.reserve(call.inputs, (rows as u64 - 1).div_ceil(4))?.words();
        let mut order: Vec<_> = (0..rows).collect();
        (0..rows - 1).for_each(|row| order.swap(row, row + words.draw() as usize % (rows - row)));
        take(&value, 0, &order, call.pool)
    })
}
