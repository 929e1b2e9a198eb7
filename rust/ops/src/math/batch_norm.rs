//! Batch normalisation and its gradient.
//!
//! The kernels see an input as `[outer, channels, inner]`, and each statistic as a column.

use tinytf_compute::Pool;
use tinytf_compute::vecmath::Binary::{Add, Mul, SquaredDifference, Sub};
use tinytf_compute::vecmath::rows::Transform;

use super::arithmetic::{apply, channels_first, ensure_same_shape};
use super::number::wide;
use super::reduce::{mean, sum};
use super::rows::transform_rows;
use crate::prelude::*;

const ALL_BUT_CHANNELS: &[bool] = &[true, false, true];

pub(super) const OPS: &[Op] = &[
    Op::new(
        "FusedBatchNorm(x: T, scale: T, offset: T, mean: T, variance: T)
         -> y: T, batch_mean: T, batch_variance: T, reserve_space_1: T, reserve_space_2: T;
         T: {float32}; epsilon: float = 0.0001; exponential_avg_factor: float = 1.0;
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; is_training: bool = true",
        forward_shape,
        forward,
    ),
    Op::new(
        "FusedBatchNormV2(x: T, scale: U, offset: U, mean: U, variance: U)
         -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U;
         T: {float16, bfloat16, float32}; U: {float32}; epsilon: float = 0.0001;
         exponential_avg_factor: float = 1.0; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         is_training: bool = true",
        forward_shape,
        forward,
    ),
    Op::new(
        "FusedBatchNormV3(x: T, scale: U, offset: U, mean: U, variance: U)
         -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U,
            reserve_space_3: U;
         T: {float16, bfloat16, float32}; U: {bfloat16, float32}; epsilon: float = 0.0001;
         exponential_avg_factor: float = 1.0;
         data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'; is_training: bool = true",
        forward_shape,
        forward,
    ),
    Op::new(
        "FusedBatchNormGrad(y_backprop: T, x: T, scale: T, reserve_space_1: T, reserve_space_2: T)
         -> x_backprop: T, scale_backprop: T, offset_backprop: T, reserve_space_3: T,
            reserve_space_4: T;
         T: {float32}; epsilon: float = 0.0001; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         is_training: bool = true",
        backward_shape,
        backward,
    ),
    Op::new(
        "FusedBatchNormGradV2(y_backprop: T, x: T, scale: float32, reserve_space_1: U,
            reserve_space_2: U)
         -> x_backprop: T, scale_backprop: U, offset_backprop: U, reserve_space_3: U,
            reserve_space_4: U;
         T: {float16, bfloat16, float32}; U: {float32}; epsilon: float = 0.0001;
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; is_training: bool = true",
        backward_shape,
        backward,
    ),
    Op::new(
        "FusedBatchNormGradV3(y_backprop: T, x: T, scale: float32, reserve_space_1: U,
            reserve_space_2: U, reserve_space_3: U)
         -> x_backprop: T, scale_backprop: U, offset_backprop: U, reserve_space_4: U,
            reserve_space_5: U;
         T: {float16, bfloat16, float32}; U: {float32}; epsilon: float = 0.0001;
         data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'; is_training: bool = true",
        backward_shape,
        backward,
    ),
];

/// The shapes of the first input and of a statistic, given the inputs that are statistics.
fn checked_shapes(infer: &Infer, vectors: std::ops::Range<usize>) -> Result<[PartialShape; 2]> {
    let rank = infer.attrs.text("data_format")?.len();
    let x = infer.shape(0).merge(&PartialShape::of_rank(rank))?;
    let mut dims = x.dims().unwrap_or_default().to_vec();
    let axis = if channels_first(infer.attrs) { 1 } else { rank - 1 };
    for input in vectors {
        let [count] = infer.shape(input).with_rank()?;
        dims[axis] = merge_dims(dims[axis], count)?;
    }
    let vector = PartialShape::new([dims[axis]]);
    Ok([PartialShape::new(dims), vector])
}

fn forward_shape(infer: &mut Infer) -> Result<()> {
    let is_fresh =
        infer.attrs.bool("is_training")? && infer.attrs.float("exponential_avg_factor")? == 1.0;
    let [y, vector] = checked_shapes(infer, 1..if is_fresh { 3 } else { 5 })?;
    infer.outputs(std::iter::once(y).chain(std::iter::repeat_n(vector, 4)))
}

fn backward_shape(infer: &mut Infer) -> Result<()> {
    let [x, vector] = checked_shapes(infer, 2..5)?;
    let empty = PartialShape::known(&[0]);
    infer.outputs([x, vector.clone(), vector, empty.clone(), empty])
}

fn around_channels(shape: &[usize], first: bool) -> Result<[usize; 3]> {
    ensure!(matches!(shape.len(), 4 | 5), "the input must have rank 4 or 5, not shape {shape:?}");
    let axis = if first { 1 } else { shape.len() - 1 };
    Ok([shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()])
}

fn per_channel<'a>(x: &'a Tensor, channels: usize, role: &str) -> Result<&'a [f32]> {
    let [count] = x.dims(role)?;
    ensure!(count == channels, "{role} has {count} values for {channels} channels");
    Ok(x.values())
}

fn column(channels: usize, value: impl Fn(usize) -> f32) -> Result<Tensor> {
    Tensor::from_fn(&[channels, 1], value)
}

/// `x * scale + offset`.
fn affine(x: Tensor, scale: Tensor, offset: Tensor, pool: Pool) -> Result<Tensor> {
    if let [_, channels @ (16..), 1] = *x.shape() {
        let transform = Transform::Affine { scale: scale.values(), offset: offset.values() };
        return transform_rows(x, channels, transform, pool);
    }
    apply(Add, apply(Mul, x, scale, pool)?, offset, pool)
}

fn forward(setup: &Setup) -> KernelResult {
    let (epsilon, first) = (setup.attrs.float("epsilon")?, channels_first(setup.attrs));
    let is_training = setup.attrs.bool("is_training")?;
    let (rate, output_count) = (setup.attrs.float("exponential_avg_factor")?, setup.outputs.len());
    wide(setup, move |call| {
        let (shape, pool) = (Shape::from_slice(call.inputs[0].shape()), call.pool);
        let sizes @ [outer, channels, inner] = around_channels(&shape, first)?;
        let x = call.take(0).reshape(&sizes)?;
        let input = |input: usize, role| per_channel(&call.inputs[input], channels, role);
        let (scale, offset) = (input(1, "scale")?, input(2, "offset")?);
        let (average, spread) = if is_training {
            let average = mean(x.clone(), ALL_BUT_CHANNELS, pool)?;
            let squares = apply(SquaredDifference, x.clone(), average.clone(), pool)?;
            let spread = mean(squares, ALL_BUT_CHANNELS, pool)?;
            (average.reshape(&[channels])?, spread.reshape(&[channels])?)
        } else {
            input(3, "mean").and(input(4, "variance"))?;
            (call.inputs[3].clone(), call.inputs[4].clone())
        };
        let (means, variances) = (average.values::<f32>(), spread.values::<f32>());
        let factor = |at: usize| scale[at] / (variances[at] + epsilon).sqrt();
        let shift = column(channels, |at| offset[at] - means[at] * factor(at))?;
        let y = affine(x, column(channels, factor)?, shift, pool)?.reshape(&shape)?;

        let running = |batch: &Tensor, correction: f32, position, role| {
            if !is_training {
                return Ok(batch.clone());
            }
            let old = if rate == 1.0 { None } else { Some(input(position, role)?) };
            Tensor::from_fn(&[channels], |at| {
                let new = batch.values::<f32>()[at] * correction;
                old.map_or(new, |old| (1.0 - rate) * old[at] + rate * new)
            })
        };
        // The running variance is the unbiased estimate.
        let count = (outer * inner) as f32;
        let running_mean = running(&average, 1.0, 3, "mean")?;
        let running_variance = running(&spread, count / (count - 1.0).max(1.0), 4, "variance")?;
        let mut outputs = vec![y, running_mean, running_variance, average, spread];
        outputs.resize_with(output_count, Tensor::default);
        Ok(outputs)
    })
}

fn backward(setup: &Setup) -> KernelResult {
    let (epsilon, first) = (setup.attrs.float("epsilon")?, channels_first(setup.attrs));
    let is_training = setup.attrs.bool("is_training")?;
    wide(setup, move |call| {
        ensure_same_shape(&call.inputs[0], &call.inputs[1])?;
        let (shape, pool) = (Shape::from_slice(call.inputs[0].shape()), call.pool);
        let sizes @ [outer, channels, inner] = around_channels(&shape, first)?;
        let (dy, x) = (call.take(0).reshape(&sizes)?, call.take(1).reshape(&sizes)?);
        let input = |input: usize, role| per_channel(&call.inputs[input], channels, role);
        let (scale, means) = (input(2, "scale")?, input(3, "reserve_space_1")?);
        let variances = input(4, "reserve_space_2")?;

        let centred = apply(Sub, x, column(channels, |at| means[at])?, pool)?;
        let moment = sum(apply(Mul, centred.clone(), dy.clone(), pool)?, ALL_BUT_CHANNELS, pool)?;
        let offset_gradient = sum(dy.clone(), ALL_BUT_CHANNELS, pool)?.reshape(&[channels])?;
        let (moments, totals) = (moment.values::<f32>(), offset_gradient.values::<f32>());
        let precision = |at: usize| 1.0 / (variances[at] + epsilon);
        // An empty batch has no variance.
        let scale_gradient = Tensor::from_fn(&[channels], |at| match outer * inner {
            0 => 0.0,
            _ => moments[at] * precision(at).sqrt(),
        })?;
        let dy = if is_training {
            // Takes out what only moves the batch's own mean and variance.
            let count = (outer * inner) as f32;
            let slope = column(channels, |at| moments[at] * precision(at) / count)?;
            let level = column(channels, |at| totals[at] / count)?;
            apply(Sub, dy, affine(centred, slope, level, pool)?, pool)?
        } else {
            dy
        };
        let dx = apply(Mul, dy, column(channels, |at| scale[at] * precision(at).sqrt())?, pool)?;
        let empty = Tensor::zeros(DType::F32, &[0])?;
        Ok([dx.reshape(&shape)?, scale_gradient, offset_gradient, empty.clone(), empty])
    })
}
