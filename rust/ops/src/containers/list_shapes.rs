//! Shape functions of the ops on tensor lists.

use super::{element_shape, set_element};
use crate::array::arguments::vector_length;
use crate::prelude::*;

/// The first output is a new list, whose element shape is the input at `SHAPE`.
pub(super) fn new_list<const SHAPE: usize>(infer: &mut Infer) -> Result<()> {
    let (dtype, shape) = (infer.attrs.dtype("element_dtype")?, infer.inputs[SHAPE].as_shape()?);
    set_element(&mut infer.outputs[0], dtype, shape);
    shapes::scalar(infer)
}

/// The first output is a list like the first input.
pub(super) fn same_list(infer: &mut Infer) -> Result<()> {
    infer.outputs[0].content = infer.inputs[0].content.clone();
    shapes::scalar(infer)
}

/// The shape of the first input's elements, which must agree with `other` and the op's dtype.
fn merged_element(infer: &Infer, other: &PartialShape) -> Result<PartialShape> {
    let dtype = infer.attrs.dtype("element_dtype")?;
    let held = infer.inputs[0].content.as_ref().map_or(dtype, |content| content.dtype);
    ensure!(held == dtype, "the list holds {held}, not {dtype}");
    element_shape(infer.inputs[0]).merge(other)
}

/// The same, where the last input is an element shape.
fn hinted_element(infer: &Infer) -> Result<PartialShape> {
    merged_element(infer, &infer.inputs[infer.inputs.len() - 1].as_shape()?)
}

pub(super) fn from_tensor(infer: &mut Infer) -> Result<()> {
    infer.shape(0).skip(1)?.merge(&infer.inputs[1].as_shape()?)?;
    new_list::<1>(infer)
}

/// The last input becomes an element.
pub(super) fn with_item(infer: &mut Infer) -> Result<()> {
    merged_element(infer, infer.shape(infer.inputs.len() - 1))?;
    same_list(infer)
}

pub(super) fn item(infer: &mut Infer) -> Result<()> {
    infer.output(hinted_element(infer)?)
}

pub(super) fn pop_back(infer: &mut Infer) -> Result<()> {
    same_list(infer)?;
    infer.outputs[1].shape = merged_element(infer, &PartialShape::unknown())?;
    Ok(())
}

pub(super) fn stack(infer: &mut Infer) -> Result<()> {
    let count = usize::try_from(infer.attrs.int("num_elements")?).ok();
    infer.output(PartialShape::new([count]).concat(&hinted_element(infer)?))
}

pub(super) fn gather(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::new([vector_length(infer, 1)?]).concat(&hinted_element(infer)?))
}

pub(super) fn concat(infer: &mut Infer) -> Result<()> {
    let hint = match infer.inputs.get(1) {
        Some(fact) => fact.as_shape()?,
        None => infer.attrs.shape("element_shape")?.clone(),
    };
    let (rows, row) = (PartialShape::of_rank(1), merged_element(infer, &hint)?.skip(1)?);
    infer.outputs([rows.concat(&row), rows])
}

pub(super) fn shape_of_element(infer: &mut Infer) -> Result<()> {
    let rank = element_shape(infer.inputs[0]).rank();
    infer.output(rank.map(|rank| PartialShape::known(&[rank])).unwrap_or_default())
}
