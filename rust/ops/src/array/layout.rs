//! Ops that permute, reverse or repeat whole axes.

use tinytf_compute::Pool;

use super::arguments::*;
use super::window::{Window, broadcast_to};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("Transpose(x: T, perm: Tperm) -> y: T; Tperm: index = int32", transpose_shape, |_| {
        kernel(transpose)
    }),
    Op::new(
        "ConjugateTranspose(x: T, perm: Tperm) -> y: T; Tperm: index = int32",
        transpose_shape,
        |_| kernel(|call| conjugate(transpose(call)?)),
    ),
    Op::new(
        "Tile(input: T, multiples: Tmultiples) -> output: T; Tmultiples: index = int32",
        tile_shape,
        |_| kernel(tile),
    ),
    Op::new(
        "BroadcastTo(input: T, shape: Tidx) -> output: T; Tidx: index = int32",
        broadcast_to_shape,
        |_| {
            kernel(|call| {
                broadcast_to(&call.inputs[0], &sizes(&call.inputs[1], "shape")?, call.pool)
            })
        },
    ),
    Op::new(
        "Reverse(tensor: T, dims: bool) -> output: T; T: {number, bool, string}",
        reverse_shape,
        |_| kernel(reverse),
    ),
    Op::new(
        "ReverseV2(tensor: T, axis: Tidx) -> output: T; Tidx: index = int32;
         T: {number, bool, string}",
        reverse_v2_shape,
        |_| kernel(reverse_v2),
    ),
];

/// Axes that may count from the end, none of which may come twice.
fn distinct_axes(axes: &[i64], rank: usize) -> Result<Positions> {
    let mut resolved = Positions::new();
    for &axis in axes {
        let axis = resolve_axis(axis, rank)?;
        ensure!(!resolved.contains(&axis), "axis {axis} comes more than once in {axes:?}");
        resolved.push(axis);
    }
    Ok(resolved)
}

fn transpose_shape(infer: &mut Infer) -> Result<()> {
    let count = vector_length(infer, 1)?;
    let Some(rank) = infer.shape(0).rank().or(count) else { return Ok(()) };
    let dims = dims_of_rank(infer.shape(0), rank)?;
    merge_dims(count, Some(rank))?;
    let Some(order) = infer.ints(1) else { return infer.output(PartialShape::of_rank(rank)) };
    let sizes = order.iter().map(|&axis| Ok(dims[resolve_axis(axis, rank)?]));
    infer.output(PartialShape::new(sizes.collect::<Result<Vec<_>>>()?))
}

fn transpose(call: &mut Call) -> Result<Tensor> {
    let (input, order) = (call.take(0), int_vector(&call.inputs[1], "perm")?);
    let shape = input.shape();
    ensure!(order.len() == shape.len(), "perm {order:?} must name each axis of shape {shape:?}");
    permute(&input, &distinct_axes(&order, shape.len())?, call.pool)
}

/// `input` with its axes in `order`, which is a permutation.
pub(crate) fn permute(input: &Tensor, order: &[usize], pool: Pool) -> Result<Tensor> {
    let shape: Shape = order.iter().map(|&axis| input.shape()[axis]).collect();
    Window::permuted(input.shape(), order).read(input, &shape, pool)
}

/// The complex conjugate; any other dtype is its own.
pub(crate) fn conjugate(input: Tensor) -> Result<Tensor> {
    if !input.dtype().is_complex() {
        return Ok(input);
    }
    let mut output = input.into_unique()?;
    dispatch!(output.dtype(), [c64, c128], T => {
        output.values_mut::<T>().iter_mut().for_each(|value| value.im = -value.im);
        Ok(output)
    })
}

fn tile_shape(infer: &mut Infer) -> Result<()> {
    let multiples = shape_input(infer, 1)?;
    let Some(rank) = infer.shape(0).rank().or(multiples.rank()) else { return Ok(()) };
    let pairs =
        dims_of_rank(infer.shape(0), rank)?.into_iter().zip(dims_of_rank(&multiples, rank)?);
    infer.output(PartialShape::new(pairs.map(|(size, count)| multiply_dims(size, count))))
}

fn tile(call: &mut Call) -> Result<Tensor> {
    let (input, given) = (&call.inputs[0], call.inputs[0].shape());
    call.inputs[1].dims::<1>("multiples")?;
    let counts = sizes(&call.inputs[1], "multiples")?;
    ensure!(counts.len() == given.len(), "multiples {counts:?} must match the rank of {given:?}");
    let shape: Shape = given.iter().zip(&counts).map(|(size, n)| size.saturating_mul(*n)).collect();
    let strides = strides(given);
    let axes = (0..given.len()).flat_map(|at| [(counts[at], 0), (given[at], strides[at] as isize)]);
    Window::new(0, axes).read(input, &shape, call.pool)
}

fn broadcast_to_shape(infer: &mut Infer) -> Result<()> {
    let (given, wanted) = (infer.shape(0), shape_input(infer, 1)?);
    let (Some(from), Some(to)) = (given.dims(), wanted.dims()) else { return infer.output(wanted) };
    ensure!(from.len() <= to.len(), "cannot broadcast shape {given} to {wanted}");
    let mut to = to.to_vec();
    for (dim, &size) in to.iter_mut().rev().zip(from.iter().rev()) {
        *dim = merge_dims(*dim, size.filter(|&size| size > 1))?;
    }
    infer.output(PartialShape::new(to))
}

fn flip(input: &Tensor, is_flipped: impl Fn(usize) -> bool, pool: Pool) -> Result<Tensor> {
    let (shape, strides) = (input.shape(), strides(input.shape()));
    let flipped = (0..shape.len()).filter(|&axis| is_flipped(axis));
    let start = flipped.map(|axis| shape[axis].saturating_sub(1) * strides[axis]).sum();
    let stride = |axis: usize| strides[axis] as isize * if is_flipped(axis) { -1 } else { 1 };
    let axes = (0..shape.len()).map(|axis| (shape[axis], stride(axis)));
    Window::new(start, axes).read(input, shape, pool)
}

fn reverse_shape(infer: &mut Infer) -> Result<()> {
    match vector_length(infer, 1)? {
        Some(rank) => infer.output(PartialShape::new(dims_of_rank(infer.shape(0), rank)?)),
        None => shapes::unchanged(infer),
    }
}

fn reverse(call: &mut Call) -> Result<Tensor> {
    let (input, flags) = (call.take(0), &call.inputs[1]);
    let rank = input.rank();
    ensure!(rank == 0 || flags.shape() == [rank], "dims must hold {rank} flags, one for each axis");
    flip(&input, |axis| flags.values::<bool>()[axis], call.pool)
}

fn reverse_v2_shape(infer: &mut Infer) -> Result<()> {
    vector_length(infer, 1)?;
    if let (Some(rank), Some(axes)) = (infer.shape(0).rank(), infer.ints(1)) {
        distinct_axes(&axes, rank)?;
    }
    shapes::unchanged(infer)
}

fn reverse_v2(call: &mut Call) -> Result<Tensor> {
    let input = call.take(0);

    let axes = distinct_axes(&int_vector(&call.inputs[1], "axis")?, input.rank())?;
    flip(&input, |axis| axes.contains(&axis), call.pool)
}
