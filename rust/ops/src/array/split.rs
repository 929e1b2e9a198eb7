//! Ops that cut a tensor into several along one axis.

use tinytf_compute::Pool;

use super::arguments::*;
use super::window::Window;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("Unpack(value: T) -> output: num * T; axis: int = 0", unpack_shape, |setup| {
        Ok(Box::new(Unpack { count: setup.outputs.len(), axis: setup.attrs.int("axis")? }))
    }),
    Op::new(
        "Split(split_dim as axis: int32, value: T) -> output: num_split * T",
        split_shape,
        |setup| Ok(Box::new(Split { count: setup.outputs.len() })),
    ),
    Op::new(
        "SplitV(value: T, size_splits: Tlen, split_dim as axis: int32) -> output: num_split * T;
         Tlen: {index, int8} = int64",
        split_v_shape,
        |setup| Ok(Box::new(SplitV { count: setup.outputs.len() })),
    ),
];

/// The `len` slices of `axis` from `first` on, as a tensor of `shape`.
#[inline]
fn section(
    value: &Tensor,
    axis: usize,
    (first, len): (usize, usize),
    shape: &[usize],
    pool: Pool,
) -> Result<Tensor> {
    let sizes = value.shape();
    let (outer, inner) = (product(&sizes[..axis]), product(&sizes[axis + 1..]));
    let axes = [(outer, (sizes[axis] * inner) as isize), (len * inner, 1)];
    Window::new(first * inner, axes).read(value, shape, pool)
}

/// Cuts `axis` into pieces of `lengths`, which add up to its size.
pub(crate) fn cut(
    value: &Tensor,
    axis: usize,
    lengths: impl IntoIterator<Item = usize>,
    pool: Pool,
    outputs: &mut Vec<Tensor>,
) -> Result<()> {
    let (mut shape, mut first) = (Shape::from_slice(value.shape()), 0);
    for len in lengths {
        shape[axis] = len;
        outputs.push(section(value, axis, (first, len), &shape, pool)?);
        first += len;
    }
    Ok(())
}

fn unpack_shape(infer: &mut Infer) -> Result<()> {
    let Some(mut dims) = infer.shape(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    let axis = resolve_axis(infer.attrs.int("axis")?, dims.len())?;
    merge_dims(dims.remove(axis), Some(infer.outputs.len()))?;
    infer.output(PartialShape::new(dims))?;
    if let Some(ints) = infer.inputs[0].ints().filter(|ints| axis == 0 && !ints.is_empty()) {
        let rows = ints.chunks(ints.len() / infer.outputs.len());
        infer.outputs.iter_mut().zip(rows).for_each(|(output, row)| output.set_ints(row.to_vec()));
    }
    Ok(())
}

struct Unpack {
    count: usize,
    axis: i64,
}

impl Kernel for Unpack {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (value, count) = (&call.inputs[0], self.count);
        let axis = resolve_axis(self.axis, value.rank())?;
        let mut shape = Shape::from_slice(value.shape());
        let size = shape.remove(axis);
        ensure!(size == count, "axis {axis} of shape {:?} must have size {count}", value.shape());
        for index in 0..count {
            outputs.push(section(value, axis, (index, 1), &shape, call.pool)?);
        }
        Ok(())
    }
}

/// The static sizes of the value and the axis to cut. If either is unknown, the outputs get just
/// the value's rank.
fn static_cut(infer: &mut Infer, value: usize, axis: usize) -> Result<Option<(Vec<Dim>, usize)>> {
    ensure!(!infer.outputs.is_empty(), "num_split must be at least 1");
    let Some(dims) = infer.shape(value).dims() else { return Ok(None) };
    infer.output(PartialShape::of_rank(dims.len()))?;
    let Some(axis) = infer.value(axis) else { return Ok(None) };
    Ok(Some((dims.to_vec(), resolve_axis(int_scalar(axis, "the axis")?, dims.len())?)))
}

fn split_shape(infer: &mut Infer) -> Result<()> {
    let Some((mut dims, axis)) = static_cut(infer, 1, 0)? else { return Ok(()) };
    dims[axis] = divide_dim(dims[axis], infer.outputs.len())?;
    infer.output(PartialShape::new(dims))
}

struct Split {
    count: usize,
}

impl Kernel for Split {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (value, count) = (&call.inputs[1], self.count);
        let axis = resolve_axis(int_scalar(&call.inputs[0], "the axis")?, value.rank())?;
        let shape = value.shape();
        ensure!(
            count > 0 && shape[axis].is_multiple_of(count),
            "axis {axis} of shape {shape:?} does not split evenly into {count}"
        );
        cut(value, axis, std::iter::repeat_n(shape[axis] / count, count), call.pool, outputs)
    }
}

/// The length that a -1 among `lengths` stands for, once they are checked against `size`.
fn remaining_length(lengths: &[i64], count: usize, size: Dim) -> Result<Dim> {
    ensure!(lengths.len() == count, "size_splits must have {count} sizes, not {lengths:?}");
    let open = lengths.iter().filter(|&&len| len == -1).count();
    ensure!(
        open <= 1 && lengths.iter().all(|&len| len >= -1),
        "size_splits {lengths:?} may hold one -1 and no other negative size"
    );
    let Some(size) = size else { return Ok(None) };
    let used = lengths.iter().fold(0usize, |sum, &len| sum.saturating_add(len.max(0) as usize));
    ensure!(
        used == size || (open == 1 && used < size),
        "size_splits {lengths:?} do not add up to {size}"
    );
    Ok(Some(size - used))
}

fn split_v_shape(infer: &mut Infer) -> Result<()> {
    let Some((mut dims, axis)) = static_cut(infer, 0, 2)? else { return Ok(()) };
    let size = dims[axis].take();
    let Some(lengths) = infer.ints(1) else { return infer.output(PartialShape::new(dims)) };
    let remaining = remaining_length(&lengths, infer.outputs.len(), size)?;
    infer.outputs(lengths.iter().map(|&len| {
        dims[axis] = usize::try_from(len).ok().or(remaining);
        PartialShape::new(dims.iter().copied())
    }))
}

struct SplitV {
    count: usize,
}

impl Kernel for SplitV {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (value, lengths) = (&call.inputs[0], int_vector(&call.inputs[1], "size_splits")?);
        let axis = resolve_axis(call.inputs[2].to_int()?, value.rank())?;
        let remaining = remaining_length(&lengths, self.count, Some(value.shape()[axis]))?;
        let lengths = lengths.iter().filter_map(|&len| usize::try_from(len).ok().or(remaining));
        cut(value, axis, lengths, call.pool, outputs)
    }
}
