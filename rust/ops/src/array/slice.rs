//! A box cut out of a tensor.

use super::arguments::*;
use super::window::Window;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[Op::new(
    "Slice(input: T, begin: Index, size: Index) -> output: T; Index: index",
    slice_shape,
    |_| kernel(slice),
)];

fn slice_shape(infer: &mut Infer) -> Result<()> {
    let rank = merge_dims(vector_length(infer, 1)?, vector_length(infer, 2)?)?;
    let Some(rank) = rank.or(infer.shape(0).rank()) else { return Ok(()) };
    let dims = dims_of_rank(infer.shape(0), rank)?;
    let begin = dims_of_rank(&infer.inputs[1].as_shape()?, rank)?;
    let wanted = infer.inputs[2].ints().unwrap_or_else(|| vec![None; rank]);
    let size = |axis: usize| match (wanted[axis], dims[axis], begin[axis]) {
        (Some(-1), Some(size), Some(first)) => {
            ensure!(first <= size, "begin[{axis}] is {first}, but the size is {size}");
            Ok(Some(size - first))
        }
        (Some(-1) | None, ..) => Ok(None),
        (Some(size), ..) => to_size(size, "a size other than -1").map(Some),
    };
    let sizes = (0..rank).map(size).collect::<Result<Vec<_>>>()?;
    infer.output(PartialShape::new(sizes.iter().copied()))?;
    if let ([Some(first)], [Some(len)], [Some(size)]) = (&begin[..], &sizes[..], &dims[..])
        && first + len <= *size
    {
        carry_ints(infer, *first..first + len);
    }
    Ok(())
}

fn slice(call: &mut Call) -> Result<Tensor> {
    let (input, shape) = (&call.inputs[0], call.inputs[0].shape());
    let (begin, size) =
        (int_vector(&call.inputs[1], "begin")?, int_vector(&call.inputs[2], "size")?);
    let outside =
        || invalid!("the slice at {begin:?} of size {size:?} does not fit shape {shape:?}");
    if begin.len() != shape.len() || size.len() != shape.len() {
        return Err(outside());
    }
    let (mut corner, mut sizes) = (Shape::new(), Shape::new());
    for ((&first, &len), &limit) in begin.iter().zip(&size).zip(shape) {
        // A negative number wraps to a huge one.
        let room = limit.checked_sub(first as usize).ok_or_else(outside)?;
        let len = if len == -1 { room } else { len as usize };
        if len > room {
            return Err(outside());
        }
        corner.push(first as usize);
        sizes.push(len);
    }
    Window::boxed(shape, &corner, &sizes).read(input, &sizes, call.pool)
}
