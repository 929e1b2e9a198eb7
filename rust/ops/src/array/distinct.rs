//! Ops that treat tensors as sets.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use tinytf_compute::Pool;

use super::arguments::*;
use super::join::concat;
use super::layout::permute;
use super::number::Number;
use super::runs::take;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("Unique(x: T) -> y: T, idx: out_idx; out_idx: index = int32", unique_shape, unique),
    Op::new(
        "UniqueV2(x: T, axis: Taxis) -> y: T, idx: out_idx; Taxis: index = int64;
         out_idx: index = int32",
        unique_shape,
        unique,
    ),
    Op::new(
        "UniqueWithCounts(x: T) -> y: T, idx: out_idx, count: out_idx; out_idx: index = int32",
        unique_shape,
        unique,
    ),
    Op::new(
        "UniqueWithCountsV2(x: T, axis: Taxis) -> y: T, idx: out_idx, count: out_idx;
         Taxis: index = int64; out_idx: index = int32",
        unique_shape,
        unique,
    ),
    Op::new(
        "ListDiff(x: T, y: T) -> out: T, idx: out_idx; out_idx: index = int32",
        |infer| {
            vector_length(infer, 0).and(vector_length(infer, 1))?;
            infer.output(PartialShape::of_rank(1))
        },
        list_diff,
    ),
];

/// For each key, the position of the first that equals it.
fn first_equals<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = K>) -> Result<Vec<usize>> {
    let (mut firsts, mut seen) = (budget::with_room(keys.len())?, FxHashMap::default());
    firsts.extend(keys.enumerate().map(|(position, key)| *seen.entry(key).or_insert(position)));
    Ok(firsts)
}

/// The same without hashing, for ids that are not much larger than their number.
fn first_equal_ids<T: Copy + Into<i64>>(ids: &[T]) -> Option<Result<Vec<usize>>> {
    let largest = ids.iter().map(|&id| id.into() as u64).max()?;
    (largest < 32 * ids.len() as u64 && ids.len() < u32::MAX as usize).then(|| {
        budget::check(largest as usize * size_of::<u32>())?;
        // Each is one more than the first position, or 0.
        let (mut firsts, mut seen) = (budget::with_room(ids.len())?, vec![0; largest as usize + 1]);
        firsts.extend((1u32..).zip(ids).map(|(number, &id)| {
            let first = &mut seen[id.into() as usize];
            *first = std::hint::select_unpredictable(*first == 0, number, *first);
            *first as usize - 1
        }));
        Ok(firsts)
    })
}

/// The same for a tensor's elements. Both zeros are equal, and a NaN equals nothing.
fn first_equal_elements(input: &Tensor) -> Result<Vec<usize>> {
    if let Some(firsts) =
        dispatch!(input.dtype(), [i32, i64], T => Ok(first_equal_ids::<T>(input.values())))
            .ok()
            .flatten()
    {
        return firsts;
    }
    let (dtype, mut values, mut nans) = (input.dtype(), input.clone(), Vec::new());
    if dtype.is_float() || dtype.is_complex() {
        values = values.into_unique()?;
        dispatch!(dtype, [f32, f64, f16, bf16, c64, c128], T => {
            for (position, value) in values.values_mut::<T>().iter_mut().enumerate() {
                *value = value.plus(T::default());
                nans.extend(value.is_nan().then_some(position));
            }
            Ok(())
        })?;
    }
    let mut firsts = by_width!(dtype, T => first_equals(values.values::<T>().iter()))?;
    nans.into_iter().for_each(|position| firsts[position] = position);
    Ok(firsts)
}

/// The same for the slices along `axis`.
fn first_equal_slices(input: &Tensor, axis: usize, pool: Pool) -> Result<Vec<usize>> {
    if input.rank() == 1 {
        return first_equal_elements(input);
    }
    let order: Positions =
        [axis].into_iter().chain((0..input.rank()).filter(|&at| at != axis)).collect();
    let (elements, count) =
        (first_equal_elements(&permute(input, &order, pool)?)?, input.shape()[axis]);
    let len = elements.len().checked_div(count).unwrap_or(0);
    first_equals((0..count).map(|slice| &elements[slice * len..][..len]))
}

/// The axis whose slices are compared. Without one, the input must be a vector.
fn unique_axis(axis: Option<&Tensor>, rank: usize) -> Result<usize> {
    match axis.map(|axis| int_vector(axis, "axis")).transpose()?.unwrap_or_default()[..] {
        [] if rank == 1 => Ok(0),
        [] => Err(invalid!("without an axis, the input must be a vector, not of rank {rank}")),
        [axis] => resolve_axis(axis, rank),
        ref axes => Err(invalid!("axis must hold at most one axis, not {axes:?}")),
    }
}

fn unique_shape(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::of_rank(1))?;
    if infer.inputs.len() == 1 {
        vector_length(infer, 0)?;
        infer.outputs[1].shape = infer.shape(0).clone();
        return Ok(());
    }
    infer.outputs[0].shape = infer.shape(0).rank().map(PartialShape::of_rank).unwrap_or_default();
    if let (Some(dims), Some(axis)) = (infer.shape(0).dims(), infer.value(1)) {
        infer.outputs[1].shape = PartialShape::new([dims[unique_axis(Some(axis), dims.len())?]]);
    }
    Ok(())
}

fn unique(setup: &Setup) -> KernelResult {
    let (dtype, has_counts) = (setup.output_dtype(1), setup.outputs.len() == 3);
    kernel(move |call| {
        let input = &call.inputs[0];
        let axis = unique_axis(call.inputs.get(1), input.rank())?;
        let mut labels = first_equal_slices(input, axis, call.pool)?;
        let (mut kept, mut counts) = (Vec::new(), Vec::new());
        for position in 0..labels.len() {
            if labels[position] == position {
                labels[position] = kept.len();
                kept.push(position);
                counts.push(0);
            } else {
                labels[position] = labels[labels[position]];
            }
            counts[labels[position]] += 1;
        }
        let mut outputs = vec![take(input, axis, &kept, call.pool)?, size_vector(dtype, &labels)?];
        outputs.extend(has_counts.then(|| size_vector(dtype, &counts)).transpose()?);
        Ok(outputs)
    })
}

fn list_diff(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(1);
    kernel(move |call| {
        let (x, y) = (&call.inputs[0], &call.inputs[1]);
        let ([count], [excluded]) = (x.dims("x")?, y.dims("y")?);
        let firsts = first_equal_elements(&concat(&[y.clone(), x.clone()], 0, call.pool)?)?;
        let kept: Vec<_> = (0..count).filter(|at| firsts[excluded + at] >= excluded).collect();
        Ok([take(x, 0, &kept, call.pool)?, size_vector(dtype, &kept)?])
    })
}
