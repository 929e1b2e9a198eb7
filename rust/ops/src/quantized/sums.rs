//! Quantized sums and normalisation.

use super::products::{apply, in_doubles};
use super::range::{Range, map_levels, same_shape, shape_like};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "QuantizedBiasAdd(input: T1, bias: T2, min_input: float32, max_input: float32,
         min_bias: float32, max_bias: float32) -> output: out_type, min_out: float32,
         max_out: float32; T1: quantized; T2: quantized; out_type: {qint32}",
        |infer| shape_like(infer, "BiasAdd"),
        |setup| sum(in_doubles(setup, "BiasAdd")?, 17),
    ),
    Op::new(
        "QuantizedAdd(x: T1, y: T2, min_x: float32, max_x: float32, min_y: float32, max_y: float32)
         -> z: Toutput, min_z: float32, max_z: float32; T1: quantized; T2: quantized;
         Toutput: {qint32} = qint32",
        |infer| shape_like(infer, "AddV2"),
        |setup| sum(in_doubles(setup, "AddV2")?, 14),
    ),
    Op::new(
        "QuantizedBatchNormWithGlobalNormalization(t: Tinput, t_min: float32, t_max: float32,
         m: Tinput, m_min: float32, m_max: float32, v: Tinput, v_min: float32, v_max: float32,
         beta: Tinput, beta_min: float32, beta_max: float32, gamma: Tinput, gamma_min: float32,
         gamma_max: float32) -> result: out_type, result_min: float32, result_max: float32;
         Tinput: quantized; out_type: {qint32}; variance_epsilon: float;
         scale_after_normalization: bool",
        same_shape,
        batch_norm,
    ),
    Op::new(
        "QuantizedInstanceNorm(x: T, x_min: float32, x_max: float32)
         -> y: T, y_min: float32, y_max: float32; T: quantized; output_range_given: bool = false;
         given_y_min: float = 0; given_y_max: float = 0; variance_epsilon: float = 1e-05;
         min_separation: float = 0.001",
        same_shape,
        instance_norm,
    ),
];

/// The result's range is that of the operands, times 2 to the power of `headroom`.
fn sum(add: Box<dyn Kernel>, headroom: u32) -> KernelResult {
    kernel(move |call| {
        let ranges = [Range::of(call.inputs, 0, 2)?, Range::of(call.inputs, 1, 4)?];
        let reach = ranges[0].reach().max(ranges[1].reach()) * (1 << headroom) as f32;
        let step = f64::from(reach) / f64::from(1u32 << 31);
        let widened = |input: usize| {
            let value = |level| f64::from(ranges[input].to_float(level));
            map_levels(&call.inputs[input], |level| (value(level) / step).round())
        };
        let sums = apply(&*add, [widened(0)?, widened(1)?], call)?;
        Range::new(DType::QI32, -reach, reach).results(&sums)
    })
}

fn batch_norm(setup: &Setup) -> KernelResult {
    /// The result's range is fixed, so that this many levels make 1.
    const ONE: f64 = 2048.0;
    const REACH: f32 = (1 << 20) as f32;
    let epsilon = f64::from(setup.attrs.float("variance_epsilon")?);
    let is_scaled = setup.attrs.bool("scale_after_normalization")?;
    kernel(move |call| {
        let [.., channels] = call.inputs[0].dims::<4>("t")?;
        let floats = |input: usize| {
            let (range, shape) =
                (Range::of(call.inputs, input, input + 1)?, call.inputs[input].shape());
            ensure!(input == 0 || shape == [channels], "shape {shape:?} is not [{channels}]");
            map_levels(&call.inputs[input], |level| range.to_float(level).into())
        };
        let (mut levels, parts) = (floats(0)?, [floats(3)?, floats(6)?, floats(9)?, floats(12)?]);
        let [mean, variance, beta, gamma] = parts.each_ref().map(Tensor::values::<f64>);
        for (value, at) in levels.values_mut::<f64>().iter_mut().zip((0..channels).cycle()) {
            let scale = if is_scaled { gamma[at] } else { 1.0 } / (variance[at] + epsilon).sqrt();
            let [x, factor, shift] =
                [*value, scale, beta[at] - mean[at] * scale].map(|value| (value * ONE).round());
            *value = (x * factor / ONE).trunc() + shift;
        }
        Range::new(DType::QI32, -REACH, REACH).results(&levels)
    })
}

fn instance_norm(setup: &Setup) -> KernelResult {
    let (attrs, dtype) = (setup.attrs, setup.output_dtype(0));
    let given = [attrs.float("given_y_min")?, attrs.float("given_y_max")?];
    let given = attrs.bool("output_range_given")?.then_some(given);
    ensure!(given.is_none_or(|[min, max]| min < max), "given_y_min must be below given_y_max");
    let (epsilon, separation) = (attrs.float("variance_epsilon")?, attrs.float("min_separation")?);
    kernel(move |call| {
        let [_, height, width, channels] = call.inputs[0].dims("x")?;
        let range = Range::of(call.inputs, 0, 1)?;
        ensure!(range.min < range.max, "x_min {} must be below x_max {}", range.min, range.max);
        let mut levels = map_levels(&call.inputs[0], |level| level * f64::from(range.step()))?;
        let (values, pixels) = (levels.values_mut::<f64>(), (height * width) as f64);
        for image in values.chunks_mut((height * width * channels).max(1)) {
            let mut sums = vec![[0.0; 2]; channels];
            for (value, at) in image.iter().zip((0..channels).cycle()) {
                sums[at] = [sums[at][0] + value, sums[at][1] + value * value];
            }
            for [mean, scale] in &mut sums {
                *mean /= pixels;
                *scale = (*scale / pixels - *mean * *mean + f64::from(epsilon)).sqrt().recip();
            }
            for (value, [mean, scale]) in image.iter_mut().zip(sums.iter().cycle()) {
                *value = (*value - mean) * scale;
            }
        }
        let end = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
        let [min, max] = given.unwrap_or_else(|| [end(f64::min) as f32, end(f64::max) as f32]);
        let range = Range::new(dtype, min, max.max(min + separation));
        values.iter_mut().for_each(|value| *value = range.to_level(*value as f32));
        range.results(&levels)
    })
}
