//! Ops that send slices to the places that indices name.

use super::arguments::*;
use super::gather::{flat_positions, ignores_bad_indices};
use super::number::Number;
use super::runs::{ABSENT, Picks, filled, take};
use crate::prelude::*;

macro_rules! tensor_scatter {
    ($name:literal, $indices:literal, $combine:ident) => {
        Op::new(
            concat!(
                $name,
                "(tensor: T, indices: Tindices, updates: T) -> output: T; Tindices: ",
                $indices,
                "; bad_indices_policy: string = ''"
            ),
            |infer| scatter_shape(infer, infer.shape(0).clone(), 1),
            |setup| tensor_scatter(setup, Combine::$combine),
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "ScatterNd(indices: Tindices, updates: T, shape: Tindices) -> output: T;
         Tindices: {index, int16}; bad_indices_policy: string = ''",
        |infer| scatter_shape(infer, shape_input(infer, 2)?, 0),
        scatter_nd,
    ),
    tensor_scatter!("TensorScatterUpdate", "{index, int16, uint16}", Replace),
    tensor_scatter!("TensorScatterAdd", "index", Add),
    tensor_scatter!("TensorScatterSub", "index", Subtract),
    tensor_scatter!("TensorScatterMin", "index", Min),
    tensor_scatter!("TensorScatterMax", "index", Max),
    Op::new(
        "OneHot(indices: TI, depth: int32, on_value: T, off_value: T) -> output: T; axis: int = -1;
         TI: {index, int8, uint8} = int64",
        one_hot_shape,
        one_hot,
    ),
    Op::new(
        "DynamicPartition(data: T, partitions: int32) -> outputs: num_partitions * T",
        partition_shape,
        partition,
    ),
    Op::new("DynamicStitch(indices: N * int32, data: N * T) -> merged: T", stitch_shape, |_| {
        kernel(stitch)
    }),
    Op::new(
        "ParallelDynamicStitch(indices: N * int32, data: N * T) -> merged: T",
        stitch_shape,
        |_| kernel(stitch),
    ),
];

#[derive(Clone, Copy)]
enum Combine {
    Replace,
    Add,
    Subtract,
    Min,
    Max,
}

/// `indices` is the position of that input, and the updates come next.
fn scatter_shape(infer: &mut Infer, shape: PartialShape, indices: usize) -> Result<()> {
    if let Some([outer @ .., depth]) = dims_from_rank(infer.shape(indices), 1)?
        && let Some(depth) = *depth
        && infer.shape(indices + 1).element_count() != Some(0)
    {
        let expected = PartialShape::new(outer.iter().copied()).concat(&shape.skip(depth)?);
        expected.merge(infer.shape(indices + 1))?;
    }
    infer.output(shape)
}

fn combine_runs<T: Element>(
    target: &mut Tensor,
    positions: &[usize],
    updates: &Tensor,
    combine: impl Fn(T, T) -> T,
) -> Result<()> {
    if updates.is_empty() {
        return Ok(());
    }
    let (target, run_len) = (target.values_mut::<T>(), updates.len() / positions.len());
    for (&position, run) in positions.iter().zip(updates.values::<T>().chunks_exact(run_len)) {
        if position != ABSENT {
            let pairs = target[position * run_len..].iter_mut().zip(run);
            pairs.for_each(|(value, update)| *value = combine(value.clone(), update.clone()));
        }
    }
    Ok(())
}

/// Adds each of the equal runs of `updates` to the run of `target` at its position.
pub(crate) fn add_runs(target: &mut Tensor, positions: &[usize], updates: &Tensor) -> Result<()> {
    match updates.dtype() {
        DType::Bool => combine_runs(target, positions, updates, |a: bool, b| a | b),
        DType::String => {
            combine_runs(target, positions, updates, |a: ByteString, b| [a, b].concat().into())
        }
        dtype => dispatch!(dtype, number, T => combine_runs(target, positions, updates, T::plus)),
    }
}

fn scatter(
    target: &mut Tensor,
    [indices, updates]: [&Tensor; 2],
    combine: Combine,
    lenient: bool,
) -> Result<()> {
    let (shape, index_shape, given) = (target.shape(), indices.shape(), updates.shape());
    ensure!(
        !index_shape.is_empty() && !given.is_empty(),
        "indices and updates must not be scalars"
    );
    let (outer, depth) =
        (&index_shape[..index_shape.len() - 1], index_shape[index_shape.len() - 1]);
    if outer.is_empty() && indices.is_empty() && updates.is_empty() {
        return Ok(());
    }
    ensure!(
        (1..=shape.len()).contains(&depth) && !outer.is_empty(),
        "indices of shape {index_shape:?} must be rows of coordinates in shape {shape:?}"
    );
    let (indexed, inner) = shape.split_at(depth);
    let expected = joined(&[outer, inner]);
    ensure!(given == &expected[..], "updates must have shape {expected:?}, not {given:?}");
    let positions = &flat_positions(indices, product(outer), indexed, lenient)?;
    let (limit, run_len, dtype) = (product(indexed), product(inner), updates.dtype());
    match combine {
        Combine::Replace => Picks { positions, limit, run_len, fill: None }.write(target, updates),
        Combine::Add => add_runs(target, positions, updates),
        Combine::Subtract => {
            dispatch!(dtype, number, T => combine_runs(target, positions, updates, T::minus))
        }
        Combine::Min | Combine::Max => {
            let wants_less = matches!(combine, Combine::Min);
            dispatch!(dtype, real, T => combine_runs(target, positions, updates, |old: T, new| {
                if (wants_less && new < old) || (!wants_less && new > old) { new } else { old }
            }))
        }
    }
}

fn scatter_nd(setup: &Setup) -> KernelResult {
    let lenient = ignores_bad_indices(setup)?;
    kernel(move |call| {
        let [indices, updates, shape] = &*call.inputs else { unreachable!() };
        shape.dims::<1>("shape")?;
        let mut output = Tensor::zeros(updates.dtype(), &shape.to_shape()?)?;
        scatter(&mut output, [indices, updates], Combine::Add, lenient)?;
        Ok(output)
    })
}

fn tensor_scatter(setup: &Setup, combine: Combine) -> KernelResult {
    let lenient = ignores_bad_indices(setup)?;
    kernel(move |call| {
        let mut output = call.take(0).into_unique()?;
        scatter(&mut output, [&call.inputs[1], &call.inputs[2]], combine, lenient)?;
        Ok(output)
    })
}

fn one_hot_axis(axis: i64, index_rank: usize) -> Result<usize> {
    ensure!(axis >= -1, "axis must be at least -1, not {axis}");
    resolve_axis(axis, index_rank + 1)
}

fn one_hot_shape(infer: &mut Infer) -> Result<()> {
    let (axis, depth) = (infer.attrs.int("axis")?, size_input(infer, 1, "depth")?);
    one_hot_axis(axis, MAX_RANK)?;
    let Some(mut dims) = infer.shape(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    dims.insert(one_hot_axis(axis, dims.len())?, depth);
    infer.output(PartialShape::new(dims))
}

fn one_hot(setup: &Setup) -> KernelResult {
    let axis = setup.attrs.int("axis")?;
    kernel(move |call| {
        let [indices, depth, on, off] = &*call.inputs else { unreachable!() };
        ensure!(on.rank() + off.rank() == 0, "on_value and off_value must be scalars");
        let depth = to_size(int_scalar(depth, "depth")?, "depth")?;
        let (mut shape, axis) =
            (Shape::from_slice(indices.shape()), one_hot_axis(axis, indices.rank())?);
        let inner = product(&shape[axis..]);
        shape.insert(axis, depth);
        let (mut output, classes) = (filled(&shape, off)?, ints(indices)?);
        let hot = classes.iter().enumerate().filter(|&(_, &class)| (class as usize) < depth);
        let hot =
            hot.map(|(at, &class)| (at / inner * depth + class as usize) * inner + at % inner);
        let positions: &Positions = &hot.collect();
        let picks = Picks { positions, limit: output.len(), run_len: 1, fill: None };
        picks.write(&mut output, &filled(&[positions.len()], on)?)?;
        Ok(output)
    })
}

/// The shape of `data` after the axes of `indices`, with which it must start.
fn static_suffix(data: &PartialShape, indices: &PartialShape) -> Result<PartialShape> {
    let Some(rank) = indices.rank() else { return Ok(PartialShape::unknown()) };
    let suffix = data.skip(rank)?;
    indices.concat(&suffix).merge(data)?;
    Ok(suffix)
}

fn suffix<'a>(data: &'a Tensor, indices: &Tensor) -> Result<&'a [usize]> {
    let (shape, prefix) = (data.shape(), indices.shape());
    let suffix = shape.strip_prefix(prefix);
    suffix.ok_or_else(|| {
        invalid!("the data's shape {shape:?} must start with that of its indices, {prefix:?}")
    })
}

fn partition_shape(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::of_rank(1).concat(&static_suffix(infer.shape(0), infer.shape(1))?))
}

fn partition(setup: &Setup) -> KernelResult {
    let count = setup.outputs.len();
    kernel(move |call| {
        let (data, partitions) = (&call.inputs[0], &call.inputs[1]);
        let rows =
            data.clone().reshape(&joined(&[&[partitions.len()], suffix(data, partitions)?]))?;
        let mut groups = vec![Vec::new(); count];
        for (row, group) in positions(partitions, count, "partitions")?.into_iter().enumerate() {
            groups[group].push(row);
        }
        groups.iter().map(|group| take(&rows, 0, group, call.pool)).collect::<Result<Vec<_>>>()
    })
}

/// One more than the largest index.
fn stitched_rows<'a>(indices: impl IntoIterator<Item = &'a Tensor>) -> usize {
    let largest = indices.into_iter().flat_map(Tensor::values::<i32>).max();
    largest.map_or(0, |&index| usize::try_from(i64::from(index) + 1).unwrap_or(0))
}

fn stitch_shape(infer: &mut Infer) -> Result<()> {
    let (indices, data) = infer.inputs.split_at(infer.inputs.len() / 2);
    ensure!(!data.is_empty() && data.len() == indices.len(), "each data tensor needs its indices");
    let mut row = PartialShape::unknown();
    for (indices, data) in indices.iter().zip(data) {
        row = row.merge(&static_suffix(&data.shape, &indices.shape)?)?;
    }
    let values: Option<Vec<_>> = indices.iter().map(|fact| fact.value.as_ref()).collect();
    infer.output(PartialShape::new([values.map(stitched_rows)]).concat(&row))
}

fn stitch(call: &mut Call) -> Result<Tensor> {
    let (indices, data) = call.inputs.split_at(call.inputs.len() / 2);
    let (limit, row) = (stitched_rows(indices), suffix(&data[0], &indices[0])?);
    let mut output = Tensor::zeros(data[0].dtype(), &joined(&[&[limit], row]))?;
    for (indices, data) in indices.iter().zip(data) {
        let other = suffix(data, indices)?;
        ensure!(other == row, "cannot stitch slices of shapes {row:?} and {other:?}");
        let positions = &positions(indices, limit, "indices")?;
        Picks { positions, limit, run_len: product(row), fill: None }.write(&mut output, data)?;
    }
    Ok(output)
}
