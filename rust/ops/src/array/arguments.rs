//! Reads the small integer inputs that steer an op, without allocating, and checks static ranks.

use smallvec::SmallVec;

use crate::prelude::*;

pub(crate) type Ints = SmallVec<[i64; 8]>;
/// Indices that are known to be in range.
pub(crate) type Positions = SmallVec<[usize; 8]>;

/// The elements of a tensor of any integer dtype.
#[inline]
pub(crate) fn ints(tensor: &Tensor) -> Result<Ints> {
    match tensor.dtype() {
        DType::I32 => Ok(tensor.values::<i32>().iter().map(|&value| value.into()).collect()),
        DType::I64 => Ok(Ints::from_slice(tensor.values())),
        _ => tensor.to_ints().map(Ints::from_vec),
    }
}

/// The elements of an integer vector; `role` names it in the error.
#[inline]
pub(crate) fn int_vector(tensor: &Tensor, role: &str) -> Result<Ints> {
    tensor.dims::<1>(role)?;
    ints(tensor)
}

#[inline]
pub(crate) fn int_scalar(tensor: &Tensor, role: &str) -> Result<i64> {
    tensor.dims::<0>(role)?;
    tensor.to_int()
}

#[inline]
pub(crate) fn to_size(value: i64, role: &str) -> Result<usize> {
    usize::try_from(value).map_err(|_| invalid!("{role} must be at least 0, not {value}"))
}

/// The elements of an integer vector or scalar, none of which is negative.
#[inline]
pub(crate) fn sizes(tensor: &Tensor, role: &str) -> Result<Shape> {
    ensure!(tensor.rank() <= 1, "{role} must be a vector, not of shape {:?}", tensor.shape());
    ints(tensor)?.iter().map(|&size| to_size(size, role)).collect()
}

/// Indices, each of which must be below `limit`.
pub(crate) fn positions(indices: &Tensor, limit: usize, role: &str) -> Result<Positions> {
    // A negative index wraps to a huge one.
    let positions: Positions = match indices.dtype() {
        DType::I32 => indices.values::<i32>().iter().map(|&index| index as usize).collect(),
        DType::I64 => indices.values::<i64>().iter().map(|&index| index as usize).collect(),
        _ => indices.to_ints()?.iter().map(|&index| index as usize).collect(),
    };
    match positions.iter().position(|&position| position >= limit) {
        None => Ok(positions),
        Some(at) => {
            let (place, index) = (coordinates(at, indices.shape()), positions[at] as i64);
            Err(invalid!("{role}{place:?} = {index} is not in [0, {limit})"))
        }
    }
}

/// The index on each axis of a flat position.
pub(crate) fn coordinates(mut position: usize, shape: &[usize]) -> Shape {
    let mut place = Shape::from_slice(shape);
    for index in place.iter_mut().rev() {
        (*index, position) = (position % *index, position / *index);
    }
    place
}

/// Sizes or positions as an integer vector.
pub(crate) fn size_vector(dtype: DType, sizes: &[usize]) -> Result<Tensor> {
    let values: Ints = sizes.iter().map(|&size| size as i64).collect();
    Tensor::from_ints(dtype, &[values.len()], &values)
}

#[inline]
pub(crate) fn product(sizes: &[usize]) -> usize {
    sizes.iter().product()
}

/// The sizes of several shapes, one after the other.
#[inline]
pub(crate) fn joined(parts: &[&[usize]]) -> Shape {
    parts.iter().flat_map(|part| part.iter().copied()).collect()
}

pub(crate) fn known_ints(values: impl IntoIterator<Item = Dim>) -> Vec<Option<i64>> {
    values.into_iter().map(|size| i64::try_from(size?).ok()).collect()
}

pub(crate) fn add_dims(left: Dim, right: Dim) -> Dim {
    left?.checked_add(right?)
}

pub(crate) fn multiply_dims(left: Dim, right: Dim) -> Dim {
    if left == Some(0) || right == Some(0) { Some(0) } else { left?.checked_mul(right?) }
}

/// A size divided by a number that must divide it.
pub(crate) fn divide_dim(size: Dim, divisor: usize) -> Result<Dim> {
    let Some(size) = size else { return Ok(None) };
    ensure!(
        divisor > 0 && size.is_multiple_of(divisor),
        "Dimension size must be evenly divisible by {divisor} but is {size}"
    );
    Ok(Some(size / divisor))
}

/// The sizes of a shape that must have this rank.
pub(crate) fn dims_of_rank(shape: &PartialShape, rank: usize) -> Result<Vec<Dim>> {
    ensure!(rank <= MAX_RANK, "rank {rank} is over the limit of {MAX_RANK}");
    let dims = shape.dims().map_or_else(|| vec![None; rank], <[Dim]>::to_vec);
    ensure!(dims.len() == rank, "Shape must be rank {rank} but is rank {}", dims.len());
    Ok(dims)
}

/// The sizes, if the rank is known, of a shape that must have at least `rank` axes.
pub(crate) fn dims_from_rank(shape: &PartialShape, rank: usize) -> Result<Option<&[Dim]>> {
    shape.skip(rank)?;
    Ok(shape.dims())
}

pub(crate) fn expect_scalars(infer: &Infer, inputs: &[usize]) -> Result<()> {
    inputs.iter().try_for_each(|&input| infer.shape(input).with_rank::<0>().map(drop))
}

/// The length of an input that must be a vector.
pub(crate) fn vector_length(infer: &Infer, input: usize) -> Result<Dim> {
    Ok(infer.shape(input).with_rank::<1>()?[0])
}

/// The shape that an input holds, which must be a vector with no negative size.
pub(crate) fn shape_input(infer: &Infer, input: usize) -> Result<PartialShape> {
    vector_length(infer, input)?;
    infer.inputs[input].as_shape()
}

/// The size that a scalar input holds.
pub(crate) fn size_input(infer: &Infer, input: usize, role: &str) -> Result<Dim> {
    expect_scalars(infer, &[input])?;
    infer.int(input).map(|size| to_size(size, role)).transpose()
}

/// Records the first output's elements, which are those of the first input at `positions`.
pub(crate) fn carry_ints(infer: &mut Infer, positions: impl IntoIterator<Item = usize>) {
    let Some(ints) = infer.inputs[0].ints() else { return };
    let picked = positions.into_iter().map(|position| ints.get(position).copied());
    if let Some(picked) = picked.collect() {
        infer.outputs[0].set_ints(picked);
    }
}
