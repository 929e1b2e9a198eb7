//! Ops that make one tensor of several.

use tinytf_compute::Pool;

use super::arguments::*;
use super::runs::join;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("Pack(values: N * T) -> output: T; axis: int = 0", pack_shape, pack),
    Op::new(
        "Concat(concat_dim: int32, values: N * T) -> output: T",
        |infer| concat_shape(infer, 0, &infer.inputs[1..]),
        |_| kernel(|call| concat(&call.inputs[1..], call.inputs[0].to_int()?, call.pool)),
    ),
    Op::new(
        "ConcatV2(values: N * T, axis: Tidx) -> output: T; Tidx: index = int32",
        |infer| {
            let count = infer.inputs.len() - 1;
            concat_shape(infer, count, &infer.inputs[..count])
        },
        |_| {
            kernel(|call| {
                let (axis, parts) = call.inputs.split_last().expect("the axis is an input");
                concat(parts, axis.to_int()?, call.pool)
            })
        },
    ),
    Op::new(
        "ConcatOffset(concat_dim: int32, shape: N * shape_type) -> offset: N * shape_type;
         shape_type: index = int32",
        |infer| infer.outputs(infer.inputs[1..].iter().map(|fact| fact.shape.clone())),
        |_| kernel(concat_offset),
    ),
];

/// Records that the output's elements are those of `parts`, one after the other.
fn chain_ints(infer: &mut Infer, parts: &[&Fact]) {
    if infer.outputs[0].ints().is_some()
        && let Some(ints) = parts.iter().map(|part| part.ints()).collect::<Option<Vec<_>>>()
    {
        infer.outputs[0].set_ints(ints.concat());
    }
}

fn pack_shape(infer: &mut Infer) -> Result<()> {
    ensure!(!infer.inputs.is_empty(), "there must be at least 1 tensor to stack");
    shapes::all_equal(infer)?;
    let Some(mut dims) = infer.outputs[0].shape.dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    let axis = resolve_axis(infer.attrs.int("axis")?, dims.len() + 1)?;
    dims.insert(axis, Some(infer.inputs.len()));
    infer.output(PartialShape::new(dims))?;
    if axis == 0 {
        chain_ints(infer, infer.inputs);
    }
    Ok(())
}

fn pack(setup: &Setup) -> KernelResult {
    let axis = setup.attrs.int("axis")?;
    kernel(move |call| stack(call.inputs, axis, call.pool))
}

/// Joins one or more tensors of one shape along a new axis.
pub(crate) fn stack(parts: &[Tensor], axis: i64, pool: Pool) -> Result<Tensor> {
    let first = parts[0].shape();
    let axis = resolve_axis(axis, first.len() + 1)?;
    for (index, other) in parts.iter().map(Tensor::shape).enumerate().skip(1) {
        ensure!(
            other == first,
            "cannot stack shapes {first:?} (tensor 0) and {other:?} (tensor {index})"
        );
    }
    let mut shape = Shape::from_slice(first);
    shape.insert(axis, parts.len());
    join(parts, &shape, axis, pool)
}

fn concat_shape(infer: &mut Infer, axis_input: usize, parts: &[&Fact]) -> Result<()> {
    ensure!(parts.len() >= 2, "there must be at least 2 tensors to concatenate");
    expect_scalars(infer, &[axis_input])?;
    let Some(rank) = parts.iter().find_map(|part| part.shape.rank()) else { return Ok(()) };
    ensure!(rank > 0, "Can't concatenate scalars (use tf.stack instead)");
    let axis = infer.int(axis_input).map(|axis| resolve_axis(axis, rank)).transpose()?;
    let mut dims: Vec<_> = (0..rank).map(|other| (Some(other) == axis).then_some(0)).collect();
    for part in parts {
        let sizes = dims_of_rank(&part.shape, rank)?;
        let Some(axis) = axis else { continue };
        for (other, (dim, size)) in dims.iter_mut().zip(sizes).enumerate() {
            *dim = if other == axis { add_dims(*dim, size) } else { merge_dims(*dim, size)? };
        }
    }
    infer.output(PartialShape::new(dims))?;
    if axis == Some(0) {
        chain_ints(infer, parts);
    }
    Ok(())
}

/// Adds a part's size on `axis` to `total`, with which its other sizes must agree.
#[inline]
fn extend_shape(total: &mut Shape, part: &[usize], axis: usize) -> Result<()> {
    let agrees = total.len() == part.len()
        && (0..part.len()).all(|other| other == axis || total[other] == part[other]);
    ensure!(agrees, "cannot concatenate shapes {total:?} and {part:?} along axis {axis}");
    total[axis] = total[axis].saturating_add(part[axis]);
    Ok(())
}

/// Joins one or more tensors along an axis that they have.
pub(crate) fn concat(parts: &[Tensor], axis: i64, pool: Pool) -> Result<Tensor> {
    let mut shape = Shape::from_slice(parts[0].shape());
    ensure!(!shape.is_empty(), "Can't concatenate scalars (use tf.stack instead)");
    let axis = resolve_axis(axis, shape.len())?;
    parts[1..].iter().try_for_each(|part| extend_shape(&mut shape, part.shape(), axis))?;
    join(parts, &shape, axis, pool)
}

fn concat_offset(call: &mut Call) -> Result<Vec<Tensor>> {
    let shapes = &call.inputs[1..];
    let Some(first) = shapes.first() else { return Ok(Vec::new()) };
    let mut total = sizes(first, "a shape")?;
    let axis = resolve_axis(int_scalar(&call.inputs[0], "concat_dim")?, total.len())?;
    total[axis] = 0;
    let offset = |shape: &Tensor| {
        shape.dims::<1>("a shape")?;
        let mut corner = Shape::from_elem(0, total.len());
        corner[axis] = total[axis];
        extend_shape(&mut total, &sizes(shape, "a shape")?, axis)?;
        size_vector(shape.dtype(), &corner)
    };
    shapes.iter().map(offset).collect()
}
