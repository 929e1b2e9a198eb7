//! Sorting values into bins, and counting them.

use super::arithmetic::ensure_same_shape;
use super::cast;
use super::number::{Number, by_type};
use super::segment::{given_count, known_count};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "Bincount(arr: int32, size: int32, weights: T) -> bins: T; T: {index, float32, float64}",
        |infer| infer.output(PartialShape::new([known_count(infer, 1)?])),
        |_| kernel(|call| count(call, &[], false)),
    ),
    Op::new(
        "DenseBincount(input: Tidx, size: Tidx, weights: T) -> output: T; Tidx: index;
         T: {index, float32, float64}; binary_output: bool = false",
        dense_shape,
        dense_count,
    ),
    Op::new(
        "Bucketize(input: T) -> output: int32; T: {index, float32, float64};
         boundaries: list(float)",
        shapes::unchanged,
        bucketize,
    ),
    Op::new(
        "HistogramFixedWidth(values: T, value_range: T, nbins: int32) -> out: dtype;
         T: {index, float32, float64}; dtype: index = int32",
        histogram_shape,
        histogram,
    ),
];

/// One set of bins for each of `rows`, which is empty or the first size of the input.
fn count(call: &Call, rows: &[usize], is_binary: bool) -> Result<Tensor> {
    let (x, bins, weights) = (&call.inputs[0], given_count(&call.inputs[1])?, &call.inputs[2]);
    if !weights.is_empty() {
        ensure_same_shape(x, weights)?;
    }
    let mut result = Tensor::zeros(weights.dtype(), &[rows, &[bins]].concat())?;
    let width: usize = x.shape()[rows.len()..].iter().product();
    by_type!(weights.dtype(), real, T => {
        let (totals, weights, one) = (result.values_mut::<T>(), weights.values::<T>(), T::of(1.0));
        let x = cast(x.clone(), DType::I64)?;
        for (row, values) in x.values::<i64>().chunks(width.max(1)).enumerate() {
            let totals = &mut totals[row * bins..][..bins];
            for (at, &bin) in (row * width..).zip(values) {
                ensure!(bin >= 0, "the values to count must be non-negative, but one is {bin}");
                if let Some(total) = totals.get_mut(bin as usize) {
                    *total = if is_binary { one } else { total.plus(*weights.get(at).unwrap_or(&one)) };
                }
            }
        }
        Ok(result)
    })
}

fn dense_shape(infer: &mut Infer) -> Result<()> {
    let bins = known_count(infer, 1)?;
    match infer.shape(0).dims() {
        Some([_, _, _, ..]) => Err(invalid!("Shape must be at most rank 2")),
        Some([] | [_]) => infer.output(PartialShape::new([bins])),
        Some(&[rows, _]) => infer.output(PartialShape::new([rows, bins])),
        None => Ok(()),
    }
}

fn dense_count(setup: &Setup) -> KernelResult {
    let is_binary = setup.attrs.bool("binary_output")?;
    kernel(move |call| {
        let shape = call.inputs[0].shape();
        ensure!(shape.len() <= 2, "the input must have at most rank 2, not shape {shape:?}");
        count(call, &shape[..shape.len() / 2], is_binary)
    })
}

fn bucketize(setup: &Setup) -> KernelResult {
    let boundaries = setup.attrs.floats("boundaries")?;
    ensure!(boundaries.is_sorted(), "Expected sorted boundaries, not {boundaries:?}");
    kernel(move |call| {
        // Integers meet the boundaries as float32, and NaN goes into the last bucket.
        let dtype = if call.inputs[0].dtype() == DType::F64 { DType::F64 } else { DType::F32 };
        let x = cast(call.take(0), dtype)?;
        by_type!(dtype, float, T => {
            let values = x.values::<T>();
            Tensor::from_fn(x.shape(), |at| {
                let x = values[at];
                boundaries.partition_point(|&edge| x >= T::from(edge) || x.is_nan()) as i32
            })
        })
    })
}

fn histogram_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(1).merge(&PartialShape::known(&[2]))?;
    let bins = known_count(infer, 2)?;
    ensure!(bins != Some(0), "nbins must be positive");
    infer.output(PartialShape::new([bins]))
}

/// Values outside the range count for the bin at that end.
fn histogram(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let (x, range) = (cast(call.take(0), DType::F64)?, cast(call.take(1), DType::F64)?);
        let (&[low, high], 1) = (range.values::<f64>(), range.rank()) else {
            return Err(invalid!("value_range must have shape [2], not {:?}", range.shape()));
        };
        let bins = given_count(&call.inputs[2])?;
        ensure!(low < high, "value_range must rise, but is [{low}, {high}]");
        ensure!(bins > 0, "nbins must be positive");
        let mut result = Tensor::zeros(DType::I64, &[bins])?;
        let (counts, step) = (result.values_mut::<i64>(), (high - low) / bins as f64);
        for &value in x.values::<f64>() {
            ensure!(!value.is_nan(), "Histogram values must not contain NaN");
            counts[(((value - low) / step) as usize).min(bins - 1)] += 1;
        }
        cast(result, dtype)
    })
}
