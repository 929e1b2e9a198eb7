//! Sequences of tensors that loops build up: arrays, stacks and lists.

mod array;
mod array_ops;
mod list;
mod list_ops;
mod list_shapes;
mod slots;
mod stack;

use std::sync::Arc;

use tinytf_compute::Pool;

pub(crate) use list::TensorList;
use slots::Slots;
pub(crate) use slots::release;

use crate::array::arguments::{ints, joined, sizes, to_size};
use crate::array::number::Number;
use crate::array::{concat, cut};
use crate::prelude::*;

pub(crate) const FAMILIES: &[&[Op]] = &[array_ops::OPS, stack::OPS, list_ops::OPS];

/// The sum of two tensors of one dtype and shape.
fn add(left: Tensor, right: &Tensor) -> Result<Tensor> {
    let (ours, theirs) = (left.shape(), right.shape());
    ensure!(ours == theirs, "cannot add elements of shapes {ours:?} and {theirs:?}");
    if left.dtype() == DType::Variant {
        return TensorList::add(left, right);
    }
    let mut sum = left.into_unique()?;
    dispatch!(sum.dtype(), number, T => {
        let pairs = sum.values_mut::<T>().iter_mut().zip(right.values::<T>());
        pairs.for_each(|(sum, &value)| *sum = sum.plus(value));
        Ok(sum)
    })
}

/// The number of rows of a tensor that is cut into elements.
fn row_count(value: &Tensor) -> Result<usize> {
    value.shape().first().copied().ok_or_else(|| invalid!("the value must not be a scalar"))
}

/// The indices that the rows of `value` go to.
fn row_indices(indices: &Tensor, value: &Tensor) -> Result<Vec<usize>> {
    let (rows, given) = (row_count(value)?, indices.shape());
    ensure!(given == [rows], "{rows} rows need a vector of as many indices, not shape {given:?}");
    ints(indices)?.iter().map(|&index| to_size(index, "an index")).collect()
}

/// `value` cut into groups of rows.
fn split_rows(value: &Tensor, lengths: &Tensor) -> Result<Vec<Tensor>> {
    lengths.dims::<1>("lengths")?;
    let (rows, lengths) = (row_count(value)?, sizes(lengths, "lengths")?);
    let total = lengths.iter().fold(0, |sum, len| len.saturating_add(sum));
    ensure!(total == rows, "the lengths add up to {total}, but the value has {rows} rows");
    let mut groups = Vec::new();
    cut(value, 0, lengths, Pool::INLINE, &mut groups)?;
    Ok(groups)
}

/// The rows of one or more elements in one tensor, and how many each gave.
fn concat_rows(elements: &[Tensor], pool: Pool) -> Result<[Tensor; 2]> {
    let value = concat(elements, 0, pool)?;
    Ok([value, Tensor::from_fn(&[elements.len()], |index| elements[index].shape()[0] as i64)?])
}

/// A tensor with no rows, if the shape of a row is known.
fn no_rows(dtype: DType, row: &PartialShape) -> Option<Result<Tensor>> {
    Some(Tensor::zeros(dtype, &joined(&[&[0], &row.to_shape()?])))
}

/// What is known of the shape of each element.
fn element_shape(container: &Fact) -> PartialShape {
    container.content.as_ref().map(|content| content.shape.clone()).unwrap_or_default()
}

fn set_element(container: &mut Fact, dtype: DType, shape: PartialShape) {
    container.content = Some(Arc::new(Fact::new(dtype, shape)));
}
