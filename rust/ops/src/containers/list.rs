//! TensorFlow 2's tensor list: a value in a variant, which an op changes in place when it holds
//! the only copy.

use super::{Slots, add};
use crate::array::zeros_like;
use crate::prelude::*;

/// How deep lists of lists nest. Adding and zeroing them recurse.
const MAX_DEPTH: usize = 64;

#[derive(Clone)]
pub(crate) struct TensorList {
    pub(super) dtype: DType,
    pub(super) element_shape: PartialShape,
    /// The most elements that it may hold.
    pub(super) capacity: usize,
    /// An element that was never set reads as zeros.
    pub(super) items: Slots<Option<Tensor>>,
    /// At least how many lists nest in this one.
    depth: usize,
}

impl TensorList {
    pub(super) fn new(dtype: DType, element_shape: PartialShape, len: usize) -> Result<Self> {
        let mut items = Slots::default();
        items.resize(len)?;
        Ok(Self { dtype, element_shape, capacity: usize::MAX, items, depth: 0 })
    }

    /// The list in a variant, whose elements must be `dtype`.
    #[inline]
    pub(super) fn of(variant: &Tensor, dtype: DType) -> Result<&Self> {
        let list = variant.object::<Self>()?;
        list.expect_dtype(dtype)?;
        Ok(list)
    }

    /// The list in a variant, copied first if it is shared.
    #[inline]
    pub(super) fn of_mut(variant: &mut Tensor) -> Result<&mut Self> {
        if !variant.is_unique() {
            budget::check(size_of_val(&*variant.object::<Self>()?.items))?;
        }
        variant.object_mut()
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
        if self.dtype == DType::Variant && item.object::<crate::sparse::Ragged>().is_err() {
            let depth = item.object::<Self>()?.depth + 1;
            ensure!(depth < MAX_DEPTH, "tensor lists are nested past the limit of {MAX_DEPTH}");
            self.depth = self.depth.max(depth);
        }
        if position >= self.items.len() {
            self.items.resize(position + 1)?;
        }
        self.items[position] = Some(item.into_unborrowed()?);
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
        let mut items = Slots::default();
        items.resize(self.items.len())?;
        for (zeros, item) in items.iter_mut().zip(self.items.iter()) {
            *zeros = item.as_ref().map(zeros_like).transpose()?;
        }
        Ok(Self { items, element_shape: self.element_shape.clone(), ..*self })
    }

    /// The element-wise sum of two variants that hold lists.
    pub(crate) fn add(mut left: Tensor, right: &Tensor) -> Result<Tensor> {
        let sum = Self::of_mut(&mut left)?;
        let other = Self::of(right, sum.dtype)?;
        let (ours, theirs) = (sum.items.len(), other.items.len());
        ensure!(ours == theirs, "cannot add lists of {ours} and {theirs} elements");
        sum.element_shape = sum.element_shape.merge(&other.element_shape)?;
        sum.depth = sum.depth.max(other.depth);
        for (item, other) in sum.items.iter_mut().zip(other.items.iter()) {
            *item = match (item.take(), other) {
                (Some(item), Some(other)) => Some(add(item, other)?),
                (item, other) => item.or_else(|| other.clone()),
            };
        }
        Ok(left)
    }
}
