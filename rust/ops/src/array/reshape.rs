//! Ops that read or change a shape and leave the elements alone.

use super::arguments::*;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new("Shape(input: T) -> output: out_type; out_type: index = int32", shape_facts, shape),
    Op::new(
        "ShapeN(input: N * T) -> output: N * out_type; out_type: index = int32",
        shape_facts,
        shape_n,
    ),
    Op::new("Size(input: T) -> output: out_type; out_type: index = int32", size_fact, size),
    Op::new("Rank(input: T) -> output: int32", rank_fact, |_| {
        kernel(|call| Ok(Tensor::scalar(call.inputs[0].rank() as i32)))
    }),
    Op::new(
        "Reshape(tensor: T, shape: Tshape) -> output: T; Tshape: index = int32",
        reshape_shape,
        |_| kernel(reshape),
    ),
    Op::new(
        "ExpandDims(input: T, dim as axis: Tdim) -> output: T; Tdim: index = int32",
        expand_dims_shape,
        |_| kernel(expand_dims),
    ),
    Op::new(
        "Squeeze(input: T) -> output: T; squeeze_dims as axis: list(int) = []",
        squeeze_shape,
        squeeze,
    ),
];

fn shape_facts(infer: &mut Infer) -> Result<()> {
    for (output, input) in infer.outputs.iter_mut().zip(infer.inputs) {
        output.shape = PartialShape::new([input.shape.rank()]);
        if let Some(dims) = input.shape.dims() {
            output.set_ints(known_ints(dims.iter().copied()));
        }
    }
    Ok(())
}

fn shape(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| size_vector(dtype, call.inputs[0].shape()))
}

fn shape_n(setup: &Setup) -> KernelResult {
    let dtype = setup.attrs.dtype("out_type")?;
    kernel(move |call| {
        call.inputs
            .iter()
            .map(|input| size_vector(dtype, input.shape()))
            .collect::<Result<Vec<_>>>()
    })
}

fn scalar_fact(infer: &mut Infer, value: Dim) -> Result<()> {
    shapes::scalar(infer)?;
    infer.outputs[0].set_ints(known_ints([value]));
    Ok(())
}

fn size_fact(infer: &mut Infer) -> Result<()> {
    scalar_fact(infer, infer.shape(0).element_count())
}

fn rank_fact(infer: &mut Infer) -> Result<()> {
    scalar_fact(infer, infer.shape(0).rank())
}

fn size(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| Tensor::from_ints(dtype, &[], &[call.inputs[0].len() as i64]))
}

/// Gives the output this shape and the first input's elements.
fn same_elements(infer: &mut Infer, shape: PartialShape) -> Result<()> {
    let count = shape.element_count().unwrap_or(0);
    infer.output(shape)?;
    carry_ints(infer, 0..count);
    Ok(())
}

/// The product of the known sizes, and how many are unknown.
fn known_part(dims: &[Dim]) -> Result<(usize, usize)> {
    let known: Shape = dims.iter().flatten().copied().collect();
    Ok((element_count(&known)?, dims.len() - known.len()))
}

fn reshape_shape(infer: &mut Infer) -> Result<()> {
    let wanted = shape_input(infer, 1)?;
    let free = infer.ints(1).map_or(0, |sizes| sizes.iter().filter(|&&size| size == -1).count());
    ensure!(free <= 1, "only one size of the shape may be -1, not {free}");
    let (Some(from), Some(to)) = (infer.shape(0).dims(), wanted.dims()) else {
        return infer.output(wanted);
    };
    let ((count, open), (product, missing)) = (known_part(from)?, known_part(to)?);
    let mut to = to.to_vec();
    match (open, missing) {
        (0, 0) => {
            ensure!(
                count == product,
                "Cannot reshape a tensor with {count} elements to shape {wanted}"
            );
        }
        (0, 1) if product > 0 => {
            let size = divide_dim(Some(count), product)?;
            to.iter_mut().for_each(|dim| *dim = dim.or(size));
        }
        (0, _) if product == 0 => {
            ensure!(count == 0, "Cannot reshape a tensor with {count} elements to shape {wanted}");
        }
        (1, 0) if count > 0 => drop(divide_dim(Some(product), count)?),
        _ => {}
    }
    same_elements(infer, PartialShape::new(to))
}

fn reshape(call: &mut Call) -> Result<Tensor> {
    let (input, wanted) = (call.take(0), &call.inputs[1]);
    ensure!(wanted.rank() <= 1, "the shape must be a vector, not of shape {:?}", wanted.shape());
    let wanted = ints(wanted)?;
    let (mut shape, mut missing) = (Shape::new(), None);
    for (axis, &size) in wanted.iter().enumerate() {
        if size == -1 {
            ensure!(missing.is_none(), "only one size of shape {wanted:?} may be -1");
            missing = Some(axis);
        }
        shape.push(if size == -1 { 1 } else { to_size(size, "a size")? });
    }
    if let Some(axis) = missing {
        let nonzero = |sizes: &[usize]| sizes.iter().map(|&size| size.max(1)).product::<usize>();
        shape[axis] = match element_count(&shape)? {
            0 => nonzero(input.shape()) / nonzero(&shape),
            product => input.len() / product,
        };
        let count = input.len();
        ensure!(
            product(&shape) == count,
            "cannot reshape {:?} ({count} elements) to {wanted:?}",
            input.shape()
        );
    }
    input.reshape(&shape)
}

fn expand_dims_shape(infer: &mut Infer) -> Result<()> {
    let (Some(dims), Some(axis)) = (infer.shape(0).dims(), infer.value(1)) else { return Ok(()) };
    let mut dims = dims.to_vec();
    dims.insert(resolve_axis(axis.to_int()?, dims.len() + 1)?, Some(1));
    same_elements(infer, PartialShape::new(dims))
}

fn expand_dims(call: &mut Call) -> Result<Tensor> {
    let mut shape = Shape::from_slice(call.inputs[0].shape());
    shape.insert(resolve_axis(call.inputs[1].to_int()?, shape.len() + 1)?, 1);
    call.take(0).reshape(&shape)
}

/// Whether `axis` goes: it is among `axes`, or they are empty and its size is 1.
fn is_squeezed(axes: &[i64], axis: usize, rank: usize, size: Dim) -> Result<bool> {
    if axes.is_empty() {
        return Ok(size == Some(1));
    }
    let named = axes.contains(&(axis as i64)) || axes.contains(&(axis as i64 - rank as i64));
    let size = size.unwrap_or(1);
    ensure!(
        !named || size == 1,
        "Can not squeeze dim[{axis}], expected a dimension of 1, got {size}"
    );
    Ok(named)
}

fn squeeze_shape(infer: &mut Infer) -> Result<()> {
    let axes = infer.attrs.ints("squeeze_dims")?;
    let Some(dims) = infer.shape(0).dims() else { return Ok(()) };
    axes.iter().try_for_each(|&axis| resolve_axis(axis, dims.len()).map(drop))?;
    if axes.is_empty() && dims.contains(&None) {
        return Ok(());
    }
    let mut kept = Vec::new();
    for (axis, &size) in dims.iter().enumerate() {
        if !is_squeezed(&axes, axis, dims.len(), size)? {
            kept.push(size);
        }
    }
    same_elements(infer, PartialShape::new(kept))
}

fn squeeze(setup: &Setup) -> KernelResult {
    let axes = setup.attrs.ints("squeeze_dims")?;
    kernel(move |call| {
        let (input, mut kept) = (call.take(0), Shape::new());
        axes.iter().try_for_each(|&axis| resolve_axis(axis, input.rank()).map(drop))?;
        for (axis, &size) in input.shape().iter().enumerate() {
            if !is_squeezed(&axes, axis, input.rank(), Some(size))? {
                kept.push(size);
            }
        }
        input.reshape(&kept)
    })
}
