//! TensorFlow 2's tensor list: a value in a variant, which an op changes in place when it holds
//! the only copy.

use super::{add, resize};
use crate::array::zeros_like;
use crate::prelude::*;

#[derive(Clone)]
pub(crate) struct TensorList {
    pub(super) dtype: DType,
    pub(super) element_shape: PartialShape,
    /// The most elements that it may hold.
    pub(super) capacity: usize,
    /// An element that was never set reads as zeros.
    pub(super) items: Vec<Option<Tensor>>,
}

impl TensorList {
    pub(super) fn new(dtype: DType, element_shape: PartialShape, len: usize) -> Result<Self> {
        let mut list = Self { dtype, element_shape, capacity: usize::MAX, items: Vec::new() };
        resize(&mut list.items, len)?;
        Ok(list)
    }

    /// The list in a variant, whose elements must be `dtype`.
    #[inline]
    pub(super) fn of(variant: &Tensor, dtype: DType) -> Result<&Self> {
        let list = variant.object::<Self>()?;
        list.expect_dtype(dtype)?;
        Ok(list)
    }

    #[inline]
    pub(super) fn expect_dtype(&self, dtype: DType) -> Result<()> {
        ensure!(dtype == self.dtype, "the list holds {}, not {dtype}", self.dtype);
        Ok(())
    }

    #[inline]
    pub(super) fn position(&self, index: i64) -> Result<usize> {
        let len = self.items.len();
        ensure!((index as usize) < len, "index {index} is outside a list of {len} elements");
        Ok(index as usize)
    }

    /// Sets an element, and grows the list to hold it.
    #[inline]
    pub(super) fn set(&mut self, position: usize, item: Tensor) -> Result<()> {
        self.expect_dtype(item.dtype())?;
        let (shape, expected) = (item.shape(), &self.element_shape);
        ensure!(expected.admits(shape), "the list's elements have shape {expected}, not {shape:?}");
        if position >= self.items.len() {
            resize(&mut self.items, position + 1)?;
        }
        self.items[position] = Some(item);
        Ok(())
    }

    /// The shape of every element, from `hint` or else from the elements `known`.
    pub(super) fn common_shape<'a>(
        &self,
        hint: &PartialShape,
        known: impl IntoIterator<Item = &'a Option<Tensor>>,
    ) -> Result<Shape> {
        let mut shape = self.element_shape.merge(hint)?;
        if shape.to_shape().is_none() {
            for item in known.into_iter().flatten() {
                shape = shape.merge(&PartialShape::known(item.shape()))?;
            }
        }
        shape.to_shape().ok_or_else(|| {
            invalid!("a list with no element set needs a fully defined element_shape, not {shape}")
        })
    }

    pub(crate) fn zeros_like(&self) -> Result<Self> {
        let items = self.items.iter().map(|item| item.as_ref().map(zeros_like).transpose());
        let (items, element_shape) = (items.collect::<Result<_>>()?, self.element_shape.clone());
        Ok(Self { items, element_shape, ..*self })
    }

    /// The element-wise sum of two variants that hold lists.
    pub(crate) fn add(mut left: Tensor, right: &Tensor) -> Result<Tensor> {
        let sum = left.object_mut::<Self>()?;
        let other = Self::of(right, sum.dtype)?;
        let (ours, theirs) = (sum.items.len(), other.items.len());
        ensure!(ours == theirs, "cannot add lists of {ours} and {theirs} elements");
        sum.element_shape = sum.element_shape.merge(&other.element_shape)?;
        for (item, other) in sum.items.iter_mut().zip(&other.items) {
            *item = match (item.take(), other) {
                (Some(item), Some(other)) => Some(add(item, other)?),
                (item, other) => item.or_else(|| other.clone()),
            };
        }
        Ok(left)
    }
}
