//! Ops that pick the largest or smallest values along an axis.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use tinytf_compute::Pool;

use super::number::{by_type, wide};
use super::rows::row_width;
use super::segment::{given_count, known_count};
use super::{TASK, cast};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "ArgMax(input: T, dimension: Tidx) -> output: output_type; T: {real, bool};
         Tidx: {index, int16} = int32; output_type: {index, int16, uint16} = int64",
        position_shape,
        |setup| position(setup, Ordering::Greater),
    ),
    Op::new(
        "ArgMin(input: T, dimension: Tidx) -> output: output_type; T: {real, bool};
         Tidx: index = int32; output_type: index = int64",
        position_shape,
        |setup| position(setup, Ordering::Less),
    ),
    Op::new(
        "TopKV2(input: T, k: Tk) -> values: T, indices: index_type; sorted: bool = true; T: real;
         Tk: {index, int16} = int32; index_type: {index, int16} = int32",
        top_shape,
        top,
    ),
    Op::new(
        "InTopK(predictions: float32, targets: T) -> precision: bool; k: int; T: index = int32",
        in_top_shape,
        in_top,
    ),
    Op::new(
        "InTopKV2(predictions: float32, targets: T, k: T) -> precision: bool; T: index = int32",
        in_top_shape,
        in_top,
    ),
    Op::new(
        "NthElement(input: T, n: int32) -> values: T; reverse: bool = false; T: real",
        nth_shape,
        nth_element,
    ),
];

fn position_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(1).with_rank::<0>()?;
    let Some(mut dims) = infer.shape(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    match infer.int(1) {
        Some(axis) if dims.len() > 1 => {
            dims.remove(resolve_axis(axis, dims.len())?);
            infer.output(PartialShape::new(dims))
        }
        _ => infer.output(PartialShape::of_rank(dims.len().saturating_sub(1))),
    }
}

/// Writes the first position of the best value on the middle axis. NaN is never the best.
fn best_positions<T: Scalar + Copy + PartialOrd>(
    values: &[T],
    [count, inner]: [usize; 2],
    out: &mut [i64],
    pool: Pool,
    beats: impl Fn(T, T) -> bool + Sync,
) {
    let chunk = TASK.div_ceil(count);
    pool.for_chunks(out, chunk, |index, out| {
        for (out, at) in out.iter_mut().zip(index * chunk..) {
            let line = &values[at / inner * count * inner + at % inner..];
            let mut candidates = (0..count).map(|position| (position, line[position * inner]));
            let first = candidates.find(|(_, value)| value.partial_cmp(value).is_some());
            let (mut position, mut best) = first.unwrap_or((0, line[0]));
            for (candidate, value) in candidates {
                if beats(value, best) {
                    (position, best) = (candidate, value);
                }
            }
            *out = position as i64;
        }
    });
}

fn position(setup: &Setup, wanted: Ordering) -> KernelResult {
    let dtype = setup.output_dtype(0);
    wide(setup, move |call| {
        let (x, [], pool) = (&call.inputs[0], call.inputs[1].dims("the axis")?, call.pool);
        let axis = resolve_axis(call.inputs[1].to_int()?, x.rank())?;
        let mut shape = Shape::from_slice(x.shape());
        let sizes @ [count, _] = [shape.remove(axis), shape[axis..].iter().product()];
        ensure!(count > 0, "Reduction axis {axis} is empty in shape {:?}", x.shape());
        Tensor::from_ints(dtype, &[], &[count as i64 - 1])?;
        let mut result = Tensor::scratch(DType::I64, &shape)?;
        let out = result.values_mut();
        dispatch!(x.dtype(), [f32, f64, i32, i64, u64, bool], T => {
            match wanted {
                Ordering::Less => best_positions(x.values(), sizes, out, pool, |a: T, b| a.lt(&b)),
                _ => best_positions(x.values(), sizes, out, pool, |a: T, b| a.gt(&b)),
            }
            Ok(())
        })?;
        cast(result, dtype)
    })
}

/// Integers that sort as the values do, with NaN above all others.
fn sort_keys(x: &Tensor) -> Result<Vec<i64>> {
    let key = |value: f64| {
        // Adding zero makes -0 equal to 0.
        let bits = (value + 0.0).to_bits() as i64;
        if value.is_nan() { i64::MAX } else { bits ^ ((bits >> 63) & i64::MAX) }
    };
    match x.dtype() {
        DType::F32 => Ok(x.values::<f32>().iter().map(|&value| key(value.into())).collect()),
        DType::F64 => Ok(x.values::<f64>().iter().copied().map(key).collect()),
        DType::U64 => Ok(x.values::<u64>().iter().map(|&value| value as i64 ^ i64::MIN).collect()),
        _ => x.to_ints(),
    }
}

/// A value's inverted key and its position, so that the best entry is the least.
type Entry = (i64, i64);

/// The best `k` of more entries, in heap order.
///
/// Starting from `k + 1` entries, and popping before each push, gives the order that TensorFlow's
/// unsorted results have.
fn keep_best(mut entries: impl Iterator<Item = Entry>, k: usize) -> Vec<Entry> {
    let mut heap: BinaryHeap<_> = entries.by_ref().take(k + 1).collect();
    heap.pop();
    for entry in entries {
        if heap.peek().is_some_and(|worst| entry < *worst) {
            heap.pop();
            heap.push(entry);
        }
    }
    heap.into_vec()
}

/// For each row, the positions that have the given ranks. Equal values rank by position.
fn ranked(x: &Tensor, ranks: Range<usize>, is_sorted: bool, pool: Pool) -> Result<Tensor> {
    let (width, keys, count) = (row_width(x)?, sort_keys(x)?, ranks.len());
    let mut shape = Shape::from_slice(x.shape());
    shape[x.rank() - 1] = count;
    let mut result = Tensor::scratch(DType::I64, &shape)?;
    if result.is_empty() {
        return Ok(result);
    }
    let rows = (TASK / 4).div_ceil(width);
    pool.for_chunks(result.values_mut::<i64>(), rows * count, |index, out| {
        for (out, keys) in out.chunks_mut(count).zip(keys[index * rows * width..].chunks(width)) {
            let entries = keys.iter().map(|key| !key).zip(0..);
            let mut best =
                if ranks.end < width { keep_best(entries, ranks.end) } else { entries.collect() };
            if is_sorted || ranks.end == width {
                best.sort_unstable();
            }
            out.iter_mut().zip(&best[ranks.clone()]).for_each(|(out, entry)| *out = entry.1);
        }
    });
    Ok(result)
}

/// The values at the positions that [`ranked`] gave.
fn pick(x: &Tensor, positions: &Tensor) -> Result<Tensor> {
    let (width, count, columns) = (row_width(x)?, row_width(positions)?, positions.values::<i64>());
    by_type!(x.dtype(), real, T => {
        let values = x.values::<T>();
        Tensor::from_fn(positions.shape(), |at| values[at / count * width + columns[at] as usize])
    })
}

fn top_shape(infer: &mut Infer) -> Result<()> {
    let (shape, k) = (infer.shape(0), known_count(infer, 1)?);
    shape.skip(1)?;
    if let (Some(k), Some(width)) = (k, shape.dim(-1)) {
        ensure!(k <= width, "k is {k}, but the last axis has size {width}");
    }
    let Some([rows @ .., _]) = shape.dims() else { return Ok(()) };
    infer.output(PartialShape::new(rows.iter().copied().chain([k])))
}

fn top(setup: &Setup) -> KernelResult {
    let (dtype, is_sorted) = (setup.output_dtype(1), setup.attrs.bool("sorted")?);
    wide(setup, move |call| {
        let (x, k) = (&call.inputs[0], given_count(&call.inputs[1])?);
        let width = row_width(x)?;
        ensure!(k <= width, "k is {k}, but the last axis has size {width}");
        Tensor::from_ints(dtype, &[], &[width as i64 - 1])?;
        let positions = ranked(x, 0..k, is_sorted, call.pool)?;
        Ok([pick(x, &positions)?, cast(positions, dtype)?])
    })
}

fn nth_shape(infer: &mut Infer) -> Result<()> {
    let ([], shape) = (infer.shape(1).with_rank()?, infer.shape(0));
    shape.skip(1)?;
    if let Some(n) = infer.int(1) {
        let fits = n >= 0 && shape.dim(-1).is_none_or(|width| (n as usize) < width);
        ensure!(fits, "n is {n}, which is outside the last axis");
    }
    let Some([rows @ .., _]) = shape.dims() else { return Ok(()) };
    infer.output(PartialShape::new(rows.iter().copied()))
}

fn nth_element(setup: &Setup) -> KernelResult {
    let from_largest = setup.attrs.bool("reverse")?;
    wide(setup, move |call| {
        let (x, [], n) = (&call.inputs[0], call.inputs[1].dims("n")?, call.inputs[1].to_int()?);
        let width = row_width(x)?;
        ensure!((0..width as i64).contains(&n), "n is {n}, but the last axis has size {width}");
        let rank = if from_largest { n as usize } else { width - 1 - n as usize };
        pick(x, &ranked(x, rank..rank + 1, true, call.pool)?)?.reshape(&x.shape()[..x.rank() - 1])
    })
}

fn in_top_shape(infer: &mut Infer) -> Result<()> {
    let ([rows, _], [targets]) = (infer.shape(0).with_rank()?, infer.shape(1).with_rank()?);
    infer.output(PartialShape::new([merge_dims(rows, targets)?]))
}

/// A target that is out of range, or a row that is not finite, gives false.
fn in_top(setup: &Setup) -> KernelResult {
    let attribute = setup.attrs.int("k").ok();
    kernel(move |call| {
        let (scores, targets) = (&call.inputs[0], &call.inputs[1]);
        let k = attribute.map_or_else(|| call.inputs[2].to_int(), Ok)?;
        let ([rows, classes], [count]) = (scores.dims("predictions")?, targets.dims("targets")?);
        ensure!(rows == count, "there are {count} targets for {rows} rows of predictions");
        let (scores, targets) = (scores.values::<f32>(), targets.to_ints()?);
        Tensor::from_fn(&[rows], |row| {
            let scores = &scores[row * classes..][..classes];
            scores.get(targets[row] as usize).is_some_and(|own| {
                let better = scores.iter().filter(|&score| score > own).count();
                (better as i64) < k && scores.iter().all(|score| score.is_finite())
            })
        })
    })
}
