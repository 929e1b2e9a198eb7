//! Ops on ragged tensors, whose rows are given by splits: row `i` holds the items from `splits[i]`
//! up to `splits[i + 1]`.

use num_traits::{AsPrimitive, Float};

use crate::array::arguments::*;
use crate::array::number::Number;
use crate::array::runs::take;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "RaggedRange(starts: T, limits: T, deltas: T) -> rt_nested_splits: Tsplits,
         rt_dense_values: T; T: {index, bfloat16, float32, float64} = int32;
         Tsplits: index = int64",
        range_shape,
        range,
    ),
    Op::new(
        "RaggedTensorToSparse(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T)
         -> sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64;
         Tsplits: index = int64",
        to_sparse_shape,
        |_| kernel(to_sparse),
    ),
    Op::new(
        "RaggedGather(params_nested_splits: PARAMS_RAGGED_RANK * Tsplits,
         params_dense_values: Tvalues, indices: Tindices)
         -> output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, output_dense_values: Tvalues;
         Tindices: index; Tsplits: index = int64",
        gather_shape,
        gather,
    ),
];

/// Splits that divide `items` into rows.
pub(super) fn row_splits(splits: &Tensor, items: usize) -> Result<Shape> {
    splits.dims::<1>("row splits")?;
    let splits = sizes(splits, "a row split")?;
    ensure!(
        splits.first() == Some(&0) && splits.last() == Some(&items) && splits.is_sorted(),
        "row splits must rise from 0 to {items}, the number of items that they divide"
    );
    Ok(splits)
}

/// The splits of each ragged axis, outermost first.
pub(super) fn nested_splits(splits: &[Tensor], values: &Tensor) -> Result<Vec<Shape>> {
    ensure!(!splits.is_empty(), "there must be at least one vector of splits");
    let innermost =
        *values.shape().first().ok_or_else(|| invalid!("the values must not be a scalar"))?;
    let items =
        |level: usize| splits.get(level + 1).map_or(innermost, |next| next.len().saturating_sub(1));
    (0..splits.len()).map(|level| row_splits(&splits[level], items(level))).collect()
}

/// The number of rows that the vectors among the bounds agree on.
fn range_rows<'a>(shapes: impl IntoIterator<Item = &'a PartialShape>) -> Result<Dim> {
    let mut vectors = shapes.into_iter().filter(|shape| shape.rank() != Some(0)).peekable();
    let scalars = vectors.peek().is_none().then_some(1);
    vectors.try_fold(scalars, |rows, shape| merge_dims(rows, shape.with_rank::<1>()?[0]))
}

fn range_shape(infer: &mut Infer) -> Result<()> {
    let rows = range_rows(infer.inputs.iter().map(|fact| &fact.shape))?;
    infer.outputs([PartialShape::new([add_dims(rows, Some(1))]), PartialShape::of_rank(1)])
}

fn integer_count(start: i64, limit: i64, delta: i64) -> Option<usize> {
    usize::try_from(start.abs_diff(limit).div_ceil(delta.unsigned_abs())).ok()
}

fn float_count<T: Float>(start: T, limit: T, delta: T) -> Option<usize> {
    ((limit - start) / delta).abs().ceil().to_usize()
}

fn ranges<T: Number + PartialOrd>(
    inputs: &[Tensor],
    rows: usize,
    count: impl Fn(T, T, T) -> Option<usize>,
) -> Result<(Vec<usize>, Tensor)> {
    let bounds = |row: usize| [0, 1, 2].map(|at| inputs[at].values::<T>()[row * inputs[at].rank()]);
    let mut splits = vec![0usize];
    for row in 0..rows {
        let ([start, limit, delta], zero) = (bounds(row), T::default());
        ensure!(delta != zero, "the delta of row {row} must not be 0");
        let is_empty = if delta > zero { limit < start } else { limit > start };
        let len = if is_empty { Some(0) } else { count(start, limit, delta) };
        let end = len.and_then(|len| splits[row].checked_add(len));
        splits.push(end.ok_or_else(|| invalid!("the range of row {row} is too long"))?);
    }
    let mut output = Tensor::scratch(T::DTYPE, &[splits[rows]])?;
    for (row, ends) in splits.windows(2).enumerate() {
        let [mut next, _, delta] = bounds(row);
        for value in &mut output.values_mut::<T>()[ends[0]..ends[1]] {
            (*value, next) = (next, next.plus(delta));
        }
    }
    Ok((splits, output))
}

fn range(setup: &Setup) -> KernelResult {
    let (splits_dtype, dtype) = (setup.output_dtype(0), setup.output_dtype(1));
    kernel(move |call| {
        let shapes = [0, 1, 2].map(|input| PartialShape::known(call.inputs[input].shape()));
        let rows = range_rows(&shapes)?.unwrap_or_default();
        let (splits, values) = match dtype.is_float() {
            true => {
                dispatch!(dtype, [f32, f64, bf16], T => ranges::<T>(call.inputs, rows, float_count))
            }
            false => dispatch!(dtype, [i32, i64], T => {
                ranges::<T>(call.inputs, rows, |start, limit, delta| {
                    integer_count(start.as_(), limit.as_(), delta.as_())
                })
            }),
        }?;
        Ok([size_vector(splits_dtype, &splits)?, values])
    })
}

fn to_sparse_shape(infer: &mut Infer) -> Result<()> {
    let levels = infer.inputs.len() - 1;
    (0..levels).try_for_each(|level| vector_length(infer, level).map(drop))?;
    let rank = dims_from_rank(infer.shape(levels), 1)?.map(|dims| dims.len() + levels);
    super::entries::sparse_outputs(infer, [infer.shape(levels).element_count(), rank])
}

fn to_sparse(call: &mut Call) -> Result<[Tensor; 3]> {
    let (values, splits) = call.inputs.split_last().expect("the values are an input");
    let levels = nested_splits(splits, values)?;
    let longest =
        |splits: &Shape| splits.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
    let widths: Shape = levels.iter().map(longest).collect();
    let (inner, depth) = (&values.shape()[1..], levels.len());
    let shape = joined(&[&[levels[0].len() - 1], &widths, inner]);
    let mut indices = Tensor::scratch(DType::I64, &[values.len(), shape.len()])?;
    let (run_len, mut rows) = (product(inner), Positions::from_elem(0, depth));
    for (position, place) in indices.values_mut::<i64>().chunks_exact_mut(shape.len()).enumerate() {
        let mut item = position / run_len;
        for (level, (splits, row)) in levels.iter().zip(&mut rows).enumerate().rev() {
            while splits[*row + 1] <= item {
                *row += 1;
            }
            (place[level + 1], item) = ((item - splits[*row]) as i64, *row);
        }
        place[0] = item as i64;
        let within = coordinates(position % run_len, inner);
        place[depth + 1..].iter_mut().zip(within).for_each(|(index, at)| *index = at as i64);
    }
    Ok([indices, values.clone().reshape(&[values.len()])?, size_vector(DType::I64, &shape)?])
}

fn gather_shape(infer: &mut Infer) -> Result<()> {
    let (levels, count) = (infer.inputs.len() - 2, infer.outputs.len() - 1);
    let index_rank = (count + 1)
        .checked_sub(levels)
        .ok_or_else(|| invalid!("OUTPUT_RAGGED_RANK is too small"))?;
    dims_of_rank(infer.shape(levels + 1), index_rank)?;
    infer.output(PartialShape::of_rank(1))?;
    infer.outputs[count].shape = PartialShape::of_rank(1).concat(&infer.shape(levels).skip(1)?);
    Ok(())
}

fn gather(setup: &Setup) -> KernelResult {
    let (dtype, count) = (setup.attrs.dtype("Tsplits")?, setup.outputs.len() - 1);
    kernel(move |call| {
        let [splits @ .., values, indices] = &*call.inputs else { unreachable!() };
        let (levels, outer) = (nested_splits(splits, values)?, indices.shape());
        ensure!(
            outer.len() + levels.len() == count + 1,
            "indices of shape {outer:?} do not give {count} ragged axes"
        );
        let mut items = positions(indices, levels[0].len() - 1, "indices")?;
        let mut outputs = Vec::new();
        for axis in 1..outer.len() {
            let uniform: Vec<_> =
                (0..=product(&outer[..axis])).map(|row| row * outer[axis]).collect();
            outputs.push(size_vector(dtype, &uniform)?);
        }
        for (level, splits) in levels.iter().enumerate() {
            let (rows, mut ends) = (std::mem::take(&mut items), vec![0]);
            for row in rows {
                items.extend(splits[row]..splits[row + 1]);
                ends.push(items.len());
            }
            // A scalar index drops the outermost axis.
            if level > 0 || !outer.is_empty() {
                outputs.push(size_vector(dtype, &ends)?);
            }
        }
        outputs.push(take(values, 0, &items, call.pool)?);
        Ok(outputs)
    })
}
